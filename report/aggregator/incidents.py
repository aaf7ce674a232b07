"""Incidents: from a subject's first bad verdict to its next pass."""

import hashlib
from collections.abc import Mapping
from datetime import datetime, timedelta
from math import isnan

import numpy as np

from report.aggregator.timeline import Integers, Timeline, first_in_group
from report.model.findings import Incident, Phase, State
from report.model.history import STATUS_NAMES, Status, is_build
from report.model.wording import HOUR

RECENT = 20 * HOUR
RECENT_IF_FREQUENT = 25 * HOUR
# An item with a usual gap up to this runs several times a day.
FREQUENT_GAP = 13 * HOUR
FLAKY_VERDICTS = 30


def incident_id(subject: str, instant: float) -> str:
    return hashlib.sha256(f"{subject} {instant:.0f}".encode()).hexdigest()[:16]


def find_incidents(timeline: Timeline, earlier_passes: Mapping[str, float]) -> tuple[list[Incident], Integers]:
    """Return the incidents, and for each execution the position of its incident or -1."""
    firsts, lasts, passes = timeline.streaks(timeline.verdicts)
    membership = np.full(len(timeline.at), -1)
    bad = np.flatnonzero(timeline.status >= Status.WARN)
    membership[bad] = np.searchsorted(firsts, bad, side="right") - 1
    worst = np.zeros(len(firsts), np.int64)
    np.maximum.at(worst, membership[bad], timeline.status[bad])
    opens_history = np.isin(firsts, timeline.verdicts[first_in_group(timeline.subject[timeline.verdicts])])
    opening = timeline.frame.take(firsts).assign(
        status=np.where(passes < 0, timeline.status[lasts], worst),
        closed_at=np.where(passes < 0, np.nan, timeline.at[passes]),
        at_least=opens_history,
        # An incident is known by the pass before it, which can still be looked up when the window has moved on.
        passed_at=timeline.at[timeline.verdicts[np.searchsorted(timeline.verdicts, firsts) - 1]],
    )
    columns = ("subject", "status", "at", "closed_at", "at_least", "run", "message", "amount", "passed_at")
    incidents = [
        Incident(
            id=incident_id(subject, earlier_passes.get(subject, 0) if at_least else passed_at),
            subject=subject,
            kind="build" if is_build(subject) else "test",
            status=STATUS_NAMES[status],
            opened_at=at,
            closed_at=None if isnan(closed_at) else closed_at,
            at_least=at_least,
            run=run,
            message=message,
            amount=None if isnan(amount) else amount,
        )
        for subject, status, at, closed_at, at_least, run, message, amount, passed_at in zip(
            *(opening[column].tolist() for column in columns), strict=True
        )
    ]
    _add_phases(incidents, membership, bad, timeline)
    return incidents, membership


def _add_phases(incidents: list[Incident], membership: Integers, bad: Integers, timeline: Timeline) -> None:
    starts = bad[first_in_group(membership[bad] * len(Status) + timeline.status[bad])]
    starts = starts[np.bincount(membership[starts])[membership[starts]] > 1]
    for row, message in zip(starts.tolist(), timeline.frame["message"].take(starts).tolist(), strict=True):
        amount = float(timeline.amount[row])
        incidents[membership[row]].phases.append(
            Phase(
                status=STATUS_NAMES[timeline.status[row]],
                at=float(timeline.at[row]),
                message=message,
                amount=None if isnan(amount) else amount,
            )
        )
    for incident in incidents:
        for phase in incident.phases:
            if phase.at == incident.since:
                incident.message, incident.amount = phase.message, phase.amount


def settle_open_incidents(incidents: list[Incident], states: Mapping[str, State]) -> None:
    """Gives each state its open incident, or closes that where the subject has left the project."""
    for incident in incidents:
        state = states[incident.subject]
        if incident.closed_at is None and state.removed:
            incident.closed_at, incident.removed = state.removed_at, True
        elif incident.closed_at is None:
            state.incident = incident


def mark_changes(
    incidents: list[Incident], timeline: Timeline, latest: float, since: timedelta | datetime | None
) -> float:
    """Marks the new and the fixed ones, and gives the time from which they usually count."""
    if isinstance(since, datetime):
        usual = frequent = since.timestamp()
    elif since is not None:
        usual = frequent = latest - since.total_seconds()
    else:
        usual, frequent = latest - RECENT, latest - RECENT_IF_FREQUENT
    for incident in incidents:
        start = frequent if timeline.usual_gaps.get(incident.subject, np.inf) <= FREQUENT_GAP else usual
        incident.new = (incident.worsened_at or incident.opened_at) >= start
        incident.fixed = incident.closed_at is not None and incident.closed_at >= start and not incident.removed
    return usual


def count_recent_incidents(timeline: Timeline, membership: Integers) -> dict[str, int]:
    rows = timeline.verdicts
    subject = timeline.subject[rows]
    verdicts_after = np.cumsum(np.bincount(subject))[subject] - 1 - np.arange(len(rows))
    recent = rows[(verdicts_after < FLAKY_VERDICTS) & (membership[rows] >= 0)]
    incidents = np.bincount(timeline.subject[recent[first_in_group(membership[recent])]])
    return {timeline.subjects[code]: int(incidents[code]) for code in np.flatnonzero(incidents)}
