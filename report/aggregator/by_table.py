"""Gathers figures of tests and builds into figures of their tables."""

from collections.abc import Mapping

import numpy as np

from report.aggregator.timeline import Flags, Floats, Integers, Timeline
from report.model.findings import TableState, TestState


class ByTable:
    """An argument has a row for each of the timeline's subjects, and a result has one for each table."""

    def __init__(self, timeline: Timeline, tests: Mapping[str, TestState], tables: Mapping[str, TableState]) -> None:
        self._tests, self._size = tests, len(tables)
        position = {table_id: index for index, table_id in enumerate(tables)}
        links = [
            (code, position[table_id])
            for code, subject in enumerate(timeline.subjects)
            for table_id in self.tables_of(subject)
            if table_id in position
        ]
        self._subject, self._table = np.array(links, np.int64).reshape(-1, 2).T

    def tables_of(self, subject: str) -> tuple[str, ...]:
        return self._tests[subject].test.tables if subject in self._tests else (subject,)

    def count(self, flags: Flags) -> Integers:
        """Count, in each column, the subjects that are flagged."""
        width = flags.shape[1]
        cells = self._table[:, None] * width + np.arange(width)
        return np.bincount(cells[flags[self._subject]], minlength=self._size * width).reshape(self._size, width)

    def least(self, values: Floats) -> Floats:
        """A table without a subject gets infinity."""
        least = np.full(self._size, np.inf)
        np.minimum.at(least, self._table, values[self._subject])
        return least
