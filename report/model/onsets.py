"""The moments at which tests and builds began to fail, and what data they saw then and at their last pass."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from math import inf

import numpy as np
import pandas as pd
from msgspec import Struct

from report.model.history import Node, Status, is_verdict
from report.model.wording import HOUR

# Failures that begin within this time of each other may be of one night.
SAME_NIGHT = 20 * HOUR


class Onset(Struct, frozen=True, order=True, cache_hash=True):
    """A result with which an incident opened or got worse."""

    at: float
    subject: str
    status: Status
    # Its position in the executions, and that of the verdict before it or -1.
    row: int
    earlier_row: int
    # Its incident's times. One that is open closes at infinity.
    opened_at: float
    closed_at: float


class Interval(Struct, frozen=True):
    """From the last sound look at a table to the first that failed."""

    start: float
    end: float
    # The model or test whose SQL reads the table, or holds the table's own if that is ephemeral.
    reader: str = ""


class Results:
    """`executions` is as in History."""

    def __init__(self, executions: pd.DataFrame) -> None:
        self.frame = executions
        self.at, self.status = executions["at"].to_numpy(), executions["status"].to_numpy()
        self._subjects = executions["subject"].cat.categories
        self._runs: list[str] = executions["run"].cat.categories.tolist()
        self._subject, self._run = executions["subject"].cat.codes.to_numpy(), executions["run"].cat.codes.to_numpy()

    def run(self, row: int) -> str:
        return self._runs[self._run.item(row)] if row >= 0 else ""

    def rows(self, subject: str) -> range:
        return self._ranges.get(subject, range(0))

    @cached_property
    def _ranges(self) -> dict[str, range]:
        edges = np.searchsorted(self._subject, np.arange(len(self._subjects) + 1)).tolist()
        return dict(zip(self._subjects.tolist(), map(range, edges, edges[1:]), strict=True))

    def last_pass(self, subject: str, until: float) -> int:
        """Return the row of the subject's last pass or successful build up to this time, or -1."""
        spans, rows, times = self._passes
        first, end = spans.get(subject, (0, 0))
        end = bisect_right(times, until, first, end)
        return rows[end - 1] if end > first else -1

    @cached_property
    def _passes(self) -> tuple[dict[str, tuple[int, int]], Sequence[int], Sequence[float]]:
        """Each subject's span among them, and their rows and times as memoryviews, which are quick to index."""
        rows = np.flatnonzero(self.status == Status.PASS)
        edges = np.searchsorted(self._subject[rows], np.arange(len(self._subjects) + 1)).tolist()
        return dict(zip(self._subjects.tolist(), pairwise(edges), strict=True)), rows.data, self.at[rows].data

    @cached_property
    def onsets(self) -> list[Onset]:
        """Oldest first."""
        rows = np.flatnonzero(is_verdict(self.status))
        subject, status = self._subject[rows].astype(np.int64), self.status[rows]
        is_first = np.diff(subject, prepend=-1) != 0
        before = np.where(is_first, Status.PASS, np.roll(status, 1))
        starts = np.flatnonzero(status > before)
        openings = np.maximum.accumulate(np.where(before[starts] == Status.PASS, starts, 0))
        # An incident ends at the next pass, unless that is another subject's.
        passes = np.flatnonzero(status == Status.PASS)
        ends = np.append(passes, 0)[np.searchsorted(passes, starts)]
        closed_at = np.where((ends > starts) & (subject[ends] == subject[starts]), self.at[rows[ends]], inf)
        columns = (
            self.at[rows[starts]].tolist(),
            self._subjects[subject[starts]].tolist(),
            map(Status, status[starts].tolist()),
            rows[starts].tolist(),
            np.where(is_first[starts], -1, rows[starts - 1]).tolist(),
            self.at[rows[openings]].tolist(),
            closed_at.tolist(),
        )
        return sorted(map(Onset, *columns))

    def interval_of(self, onset: Onset) -> Interval:
        start = self.at.item(onset.earlier_row) if onset.earlier_row >= 0 else onset.at
        return Interval(start, onset.at, onset.subject)

    def upstream(
        self, tables: Iterable[str], interval: Interval, nodes: Mapping[str, Node]
    ) -> Iterator[tuple[Node, Interval, int, int]]:
        """Yield each table whose change could have shown within the interval.

        With it come the interval in which it was read, and the rows of its last builds before both ends of that.
        A stored table shows its parents as they were when it was built, and hides them if it was not built again.
        """
        pending, seen = [(key, interval) for key in tables], set()
        while pending:
            key, interval = pending.pop()
            if key in seen or key not in nodes:
                continue
            seen.add(key)
            node, start, end = nodes[key], interval.start, interval.end
            before, after = self.last_pass(key, start), self.last_pass(key, end)
            yield node, interval, before, after
            if node.materialization != "ephemeral":
                if node.materialization == "view" or after < 0:
                    interval = Interval(start, end, key)
                elif before == after:
                    continue
                else:
                    interval = Interval(self.at.item(before) if before >= 0 else start, self.at.item(after), key)
            for parent in node.parents:
                pending.append((parent, interval))


def with_siblings(onsets: list[Onset], still_open: Iterable[Onset]) -> list[Onset]:
    """Add the onsets of the same nights. Those that have closed since still belong to a story that goes on."""
    times = sorted(onset.at for onset in still_open)
    return [
        onset
        for onset in onsets
        if bisect_right(times, onset.at + SAME_NIGHT) > bisect_right(times, onset.at - SAME_NIGHT)
    ]
