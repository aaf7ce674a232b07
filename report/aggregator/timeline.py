"""Executions as arrays, with the facts about each subject's rhythm that several rules need."""

from datetime import date, datetime, time, timedelta
from functools import cached_property
from zoneinfo import ZoneInfo

import numpy as np
import numpy.typing as npt
import pandas as pd

from report.model.history import Status, is_verdict
from report.model.horizon import Horizon
from report.model.wording import HOUR

Floats = npt.NDArray[np.float64]
Integers = npt.NDArray[np.int64]
Flags = npt.NDArray[np.bool_]

OVERDUE_FROM_DAYS = 3
OVERDUE_GAPS = 3
OVERDUE_AT_LEAST = 36 * HOUR


class Timeline:
    """`executions` is sorted by subject and time, as in History."""

    def __init__(self, executions: pd.DataFrame, zone: ZoneInfo, as_of: float, horizon: Horizon | None = None) -> None:
        self.frame = executions
        self.as_of, self.watch = as_of, (horizon or Horizon()).watch
        self.subjects: list[str] = executions["subject"].cat.categories.tolist()
        self.run_ids: list[str] = executions["run"].cat.categories.tolist()
        self.subject: Integers = executions["subject"].cat.codes.to_numpy().astype(np.int64)
        self.run: Integers = executions["run"].cat.codes.to_numpy().astype(np.int64)
        self.at: Floats = executions["at"].to_numpy()
        self.amount: Floats = executions["amount"].to_numpy()
        self.status: Integers = executions["status"].to_numpy(np.int64)
        edges = np.searchsorted(self.subject, np.arange(len(self.subjects) + 1)).tolist()
        self.rows = {
            subject: range(first, end)
            for subject, first, end in zip(self.subjects, edges, edges[1:], strict=False)
            if first < end
        }
        self.days, self.day_bounds = _days(self.at, zone, as_of)
        self.day: Integers = np.searchsorted(self.day_bounds, self.at, side="right") - 1

    def in_runs(self, run_ids: list[str]) -> Flags:
        wanted = set(run_ids)
        flags: Flags = np.array([run_id in wanted for run_id in self.run_ids], bool).take(self.run)
        return flags

    def passed(self, row: int) -> bool:
        """numpy takes microseconds to compare one of its own numbers with a Status."""
        return bool(self.status.item(row) == Status.PASS)

    def streaks(self, rows: Integers) -> tuple[Integers, Integers, Integers]:
        """Among these rows, each stretch of a subject's that did not pass.

        It gives the row that starts it, its last row, and the pass that ends it or -1.
        """
        subject, bad = self.subject[rows], self.status[rows] != Status.PASS
        is_last = last_in_group(subject)
        firsts = np.flatnonzero(bad & (first_in_group(subject) | ~np.roll(bad, 1)))
        lasts = np.flatnonzero(bad & (is_last | ~np.roll(bad, -1)))
        return rows[firsts], rows[lasts], np.where(is_last[lasts], -1, np.roll(rows, -1)[lasts])

    @cached_property
    def verdicts(self) -> Integers:
        """The positions of the rows that hold a verdict."""
        return np.flatnonzero(is_verdict(self.status))

    @cached_property
    def last_of_day(self) -> Flags:
        return last_in_group(self.subject * len(self.days) + self.day)

    @cached_property
    def usual_gaps(self) -> dict[str, float]:
        follows = ~first_in_group(self.subject)
        gaps = pd.Series(np.diff(self.at, prepend=0)[follows]).groupby(self.subject[follows]).median()
        return {self.subjects[code]: gap for code, gap in zip(gaps.index.tolist(), gaps.tolist(), strict=True)}

    @cached_property
    def overdue(self) -> set[str]:
        days_run = np.bincount(self.subject[self.last_of_day], minlength=len(self.subjects)).tolist()
        return {
            subject
            for subject, days in zip(self.subjects, days_run, strict=True)
            if days >= OVERDUE_FROM_DAYS and self.as_of > self.watch(self._overdue_after(subject))
        }

    def _overdue_after(self, subject: str) -> float:
        return float(self.at[self.rows[subject][-1]]) + max(OVERDUE_GAPS * self.usual_gaps[subject], OVERDUE_AT_LEAST)


def first_in_group(keys: Integers) -> Flags:
    flags = np.ones(len(keys), bool)
    flags[1:] = keys[1:] != keys[:-1]
    return flags


def last_in_group(keys: Integers) -> Flags:
    return np.roll(first_in_group(keys), -1)


def _days(times: Floats, zone: ZoneInfo, as_of: float) -> tuple[list[date], Floats]:
    """Return the days from the first result to the end of the window, and the times at which they begin."""
    if not len(times):
        return [], np.array([as_of])
    first = datetime.fromtimestamp(times.min(), zone).date()
    last = datetime.fromtimestamp(max(as_of - 1, times.max()), zone).date()
    days = [first + timedelta(days=offset) for offset in range((last - first).days + 2)]
    return days[:-1], np.array([datetime.combine(day, time(), zone).timestamp() for day in days])
