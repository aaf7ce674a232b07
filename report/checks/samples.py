"""Fetches some failing rows for the checks of one scan, in few queries and with few columns of a wide table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from report.checks import conditions
from report.checks.bounds import Condition
from report.checks.model import Check
from report.checks.results import sample_of
from report.model import limits
from report.model.errors import QueryError
from report.model.history import Sample
from report.warehouse import Warehouse
from report.warehouse.base import Row
from report.warehouse.tables import UserTable

# Finding this few rows may take a whole scan, so one query fetches all of them for all such checks.
_RARE_ROWS = 200
# The samples of one scan share this many columns, or a failure in every column would cost the width squared.
_COLUMNS_IN_SCAN = 4_000
_NAMED_AS_KEY = re.compile(r"(?i:(\A|[\W_])(id|uuid|key|pk|sk))\Z|[a-z](Id|ID|Key)\Z")


class Failure(NamedTuple):
    check: Check
    condition: Condition
    failing_rows: int

    @property
    def is_rare(self) -> bool:
        return self.failing_rows <= _RARE_ROWS

    @property
    def rows_wanted(self) -> int:
        return min(self.check.sample_limit, self.failing_rows)


def fetch_samples(
    failures: Sequence[Failure], table: UserTable, keys: Sequence[str], warehouse: Warehouse
) -> dict[str, Sample | None]:
    """Return the samples by check name. `keys` are columns that are known to tell the table's rows apart."""
    if not failures:
        return {}
    width = min(limits.SAMPLE_COLUMNS, _COLUMNS_IN_SCAN // len(failures))
    sampler = _Sampler(table, _common_columns(table, keys, width), warehouse)
    rare, frequent = [each for each in failures if each.is_rare], [each for each in failures if not each.is_rare]
    return dict((*sampler.fetch(rare), *sampler.fetch(frequent)))


def _common_columns(table: UserTable, keys: Sequence[str], width: int) -> set[str]:
    """Choose the columns that best identify a row, and leave room for the one that a check is about."""
    if len(table.types) <= width:
        return set(table.types)
    known = [column for name in keys for column in table.columns_named(name)]
    likely = [name for name in table.types if _NAMED_AS_KEY.search(name)]
    return set(list(dict.fromkeys((*known, *likely[: width // 2], *table.types)))[: width - 1])


@dataclass(frozen=True)
class _Sampler:
    table: UserTable
    common_columns: set[str]
    warehouse: Warehouse

    def fetch(self, failures: Sequence[Failure]) -> Iterator[tuple[str, Sample | None]]:
        """Ask for all the checks at once, and again for those whose rows the others crowded out."""
        if not failures:
            return
        checked = [conditions.stored_column(self.table, each.check.columns[0]) for each in failures]
        selected = self.common_columns.union(checked)
        columns = [name for name in self.table.types if name in selected]
        most = sum(each.failing_rows if each.is_rare else each.rows_wanted for each in failures)
        query = conditions.flagged_rows(self.table, [each.condition for each in failures], columns).limit(most)
        try:
            dealt, total = self.warehouse.ask(query, lambda _, rows: _deal(rows, failures), failures[0].check.timeout)
        except QueryError:
            # The count is a verdict even without examples.
            return
        short = []
        for failure, column, rows in zip(failures, checked, dealt, strict=True):
            if total == most and len(rows) < failure.rows_wanted:
                short.append(failure)
                continue
            shown = {name: n for n, name in enumerate(columns) if name == column or name in self.common_columns}
            cells = ([row[len(failures) + n] for n in shown.values()] for row in rows)
            has_more = failure.failing_rows > len(rows) or len(shown) < len(self.table.types)
            yield failure.check.name, sample_of(list(shown), cells, has_more=has_more)
        # Each query satisfies at least one check, and halving keeps the queries short where it is only one.
        yield from self.fetch(short[: len(short) // 2])
        yield from self.fetch(short[len(short) // 2 :])


def _deal(rows: Iterator[Row], failures: Sequence[Failure]) -> tuple[list[list[Row]], int]:
    """Give each check the first rows that carry its flag. Also return the number of rows."""
    dealt: list[list[Row]] = [[] for _ in failures]
    wanting = {position: each.rows_wanted for position, each in enumerate(failures)}
    total = 0
    for row in rows:
        total += 1
        for position in [each for each in wanting if row[each]]:
            dealt[position].append(row)
            if len(dealt[position]) == wanting[position]:
                del wanting[position]
    return dealt, total
