"""The latest state of every test and build."""

from collections.abc import Mapping
from math import isnan

import numpy as np

from report.aggregator.timeline import Timeline, last_in_group
from report.model.copying import replace
from report.model.findings import State
from report.model.history import STATUS_NAMES, Detail, Status


def fill_states(states: Mapping[str, State], timeline: Timeline, details: dict[tuple[str, str], Detail]) -> None:
    latest = timeline.frame[last_in_group(timeline.subject)]
    columns = ("subject", "status", "word", "at", "run", "seconds", "amount", "message")
    for subject, status, word, at, run, seconds, amount, message in zip(
        *(latest[column].tolist() for column in columns), strict=True
    ):
        state = states[subject]
        state.status, state.word, state.at, state.run, state.message = STATUS_NAMES[status], word, at, run, message
        state.seconds = None if isnan(seconds) or status == Status.SKIPPED else seconds
        state.amount = None if isnan(amount) else amount
        state.detail, state.detail_at = details.get((subject, run)), at
        state.rows = timeline.rows[subject]
    for subject, status, at, _ in _last_among(timeline.verdicts, timeline):
        states[subject].last_verdict, states[subject].last_verdict_at = STATUS_NAMES[status], at
    real = np.flatnonzero(~np.isin(timeline.status, (Status.SKIPPED, Status.ERROR)))
    for subject, _, at, run in _last_among(real, timeline):
        state = states[subject]
        if run != state.run and (earlier := details.get((subject, run))):
            # The SQL that could not run is the SQL to look at.
            broken_sql = state.detail.sql if state.status == "error" and state.detail else ""
            state.detail, state.detail_at = replace(earlier, sql=broken_sql or earlier.sql), at


def _last_among(rows: np.ndarray, timeline: Timeline) -> list[tuple[str, int, float, str]]:
    last = timeline.frame.take(rows[last_in_group(timeline.subject[rows])])
    return list(zip(*(last[column].tolist() for column in ("subject", "status", "at", "run")), strict=True))
