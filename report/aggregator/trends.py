"""Daily scores, from each test's last result of the day."""

import numpy as np

from report.aggregator.by_table import ByTable
from report.aggregator.timeline import Timeline
from report.model.findings import TestState, Trend
from report.model.history import Status


def daily_trend(timeline: Timeline, tests: dict[str, TestState], by_table: ByTable) -> Trend:
    day_count = len(timeline.days)
    is_test = np.array([subject in tests for subject in timeline.subjects], bool)
    rows = np.flatnonzero(timeline.last_of_day & is_test[timeline.subject])
    subject, day, status = timeline.subject[rows], timeline.day[rows], timeline.status[rows]
    counts = np.bincount(day * len(Status) + status, minlength=day_count * len(Status)).reshape(day_count, len(Status))
    totals = counts.sum(axis=1)
    usual = np.quantile(totals[totals > 0], 0.75) if totals.any() else 0

    # A cell stays -1 where the test has no result that day.
    by_test = np.full((len(timeline.subjects), day_count), -1, np.int8)
    by_test[subject, day] = status
    return Trend(
        days=timeline.days,
        bounds=timeline.day_bounds,
        counts=counts,
        thin=((totals > 0) & (totals < usual / 2)).tolist(),
        table_passed=by_table.count(by_test == Status.PASS),
        table_total=by_table.count(by_test >= 0),
    )
