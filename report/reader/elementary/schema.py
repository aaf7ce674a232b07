"""Elementary's schema as it really is: only the tables and columns that exist are asked for."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import sqlalchemy as sa
from msgspec import Struct
from sqlalchemy import ColumnElement

from report.model.errors import ReportError
from report.warehouse import Warehouse

T = TypeVar("T")
Default = TypeVar("Default")
Chunks = Iterator[Sequence[Sequence[Any]]]
Expression = ColumnElement[Any]
# Each is a stored column's name, or a name and an expression.
Columns = Sequence[str | tuple[str, Expression]]

TEST_RESULTS = "elementary_test_results"
RESULT_ROWS = "test_result_rows"
RUN_RESULTS = "dbt_run_results"
FRESHNESS = "dbt_source_freshness_results"
INVOCATIONS = "dbt_invocations"

# A table without these columns cannot be read at all.
REQUIRED_COLUMNS = {
    TEST_RESULTS: ("test_unique_id", "status", "detected_at"),
    RESULT_ROWS: ("elementary_test_results_id", "result_row"),
    RUN_RESULTS: ("unique_id", "status"),
    FRESHNESS: ("unique_id", "status"),
    INVOCATIONS: ("invocation_id",),
    "dbt_models": ("unique_id",),
    "dbt_tests": ("unique_id",),
    "dbt_sources": ("unique_id",),
    "dbt_seeds": ("unique_id",),
    "dbt_snapshots": ("unique_id",),
    "dbt_exposures": ("unique_id",),
    "dbt_columns": ("parent_unique_id", "name"),
    "dbt_groups": ("name",),
    "metadata": ("dbt_pkg_version",),
}
_TEXT_TYPE = re.compile(r"(n?varchar|character varying|text|string)(\(\w+\))?")


def constant(text: str) -> Expression:
    """One of our own words as an untyped literal."""
    return sa.literal_column(f"'{text}'")


class Table:
    """One stored table. It counts the values that could not be decoded."""

    def __init__(self, warehouse: Warehouse, name: str) -> None:
        self.name = name
        self.warehouse = warehouse
        self.types = warehouse.columns().get(name, {})
        self.exists = all(column in self.types for column in REQUIRED_COLUMNS[name])
        self.unreadable: Counter[str] = Counter()
        self.clause = warehouse.table(name) if self.exists else sa.table(name)

    def __contains__(self, column: str) -> bool:
        return self.exists and column in self.types

    def __getitem__(self, column: str) -> Expression:
        return self.clause.c[column] if column in self else sa.null()

    def first_of(self, *columns: str) -> Expression:
        present = [self[column] for column in columns if column in self]
        return sa.func.coalesce(*present) if len(present) > 1 else next(iter(present), sa.null())

    def unless(self, column: str, other: str, *words: str) -> Expression:
        """The column, left in the warehouse for rows that have one of these words in the other."""
        if column not in self or other not in self:
            return self[column]
        return sa.case((self[other].in_([constant(word) for word in words]), sa.null()), else_=self[column])

    def around(self, column: str, start: float, end: float | None = None) -> ColumnElement[bool]:
        """Rows from about that span; the exact cut is made after decoding.

        Whole dates sort rightly against every text form of a time. The margins cover zone offsets,
        and rows that were stamped when a long run ended.
        """
        if column not in self:
            return sa.true()
        stamp = self[column]
        is_text = "time" not in self.types[column] and "date" not in self.types[column]
        is_typed = not is_text and not self.warehouse.coerces_dates
        within = stamp >= _date(start, -timedelta(hours=14 if is_text else 1), is_typed=is_typed)
        if end is not None:
            within &= stamp < _date(end, timedelta(days=3), is_typed=is_typed)
        # Text that starts with no date at all is kept, since another column may tell the row's time.
        undated = [stamp < constant("1"), stamp >= constant("3")] if is_text else []
        return sa.or_(within, stamp.is_(None), *undated)

    def select(self, columns: Iterable[Expression], *conditions: ColumnElement[bool]) -> sa.Select[Any]:
        # Labels are numbered, so that none can be a reserved word or shadow a column.
        labelled = [column.label(f"c{position}") for position, column in enumerate(columns)]
        return sa.select(*labelled).select_from(self.clause).where(*conditions)

    def records(self, columns: Columns, *conditions: ColumnElement[bool]) -> list["Record"]:
        if not self.exists:
            return []
        wanted = dict((column, self[column]) if isinstance(column, str) else column for column in columns)
        present = {name: column for name, column in wanted.items() if not isinstance(column, sa.Null)}
        positions = {name: position for position, name in enumerate(present)}
        return [Record(self, positions, row) for row in self.warehouse.rows(self.select(present.values(), *conditions))]

    def decode(
        self, column: str, value: object, decoder: Callable[[Any], T], default: Default, occurrences: int = 1
    ) -> T | Default:
        if value is None or value == "":
            return default
        try:
            return decoder(value)
        except ValueError:
            self.unreadable[column] += occurrences
            return default


class Record(Struct, eq=False, gc=False):
    """One stored row. An absent column reads as NULL."""

    table: Table
    positions: dict[str, int]
    row: Sequence[Any]

    def __getitem__(self, column: str) -> str:
        position = self.positions.get(column)
        value = None if position is None else self.row[position]
        return "" if value is None else str(value).strip()

    def get(self, column: str, decoder: Callable[[Any], T], default: Default) -> T | Default:
        position = self.positions.get(column)
        value = None if position is None else self.row[position]
        return default if value is None else self.table.decode(column, value, decoder, default)

    def __lt__(self, other: "Record") -> bool:
        """An arbitrary but fixed order, so that ties never depend on the order of rows."""
        return repr(self.row) < repr(other.row)


Schema = dict[str, Table]


class Request(NamedTuple):
    table: Table
    columns: Sequence[str]
    conditions: Sequence[ColumnElement[bool]] = ()


def read_together(requests: Iterable[Request]) -> dict[str, list[Record]]:
    """Return the records of each table. Tables share a query if all that is not text has the same place and type."""
    records: dict[str, list[Record]] = {}
    alike = defaultdict(list)
    for table, columns, conditions in requests:
        records[table.name] = []
        if present := [column for column in columns if column in table]:
            types = enumerate(table.types[column] for column in present)
            other_types = tuple((place, name) for place, name in types if not _TEXT_TYPE.fullmatch(name))
            alike[other_types].append(Request(table, present, conditions))
    with ThreadPoolExecutor(max(len(alike), 1)) as pool:
        for record in chain.from_iterable(pool.map(_read_union, alike.values())):
            records[record.table.name].append(record)
    return records


def _read_union(requests: list[Request]) -> list[Record]:
    """Each row is padded to the same width, and ends with the number of its table."""
    width = max(len(each.columns) for each in requests)
    selects, layouts = [], []
    for number, (table, columns, conditions) in enumerate(requests):
        padding = [constant("") for _ in range(width - len(columns))]
        cells = [*(table[column] for column in columns), *padding, sa.literal_column(str(number))]
        selects.append(table.select(cells, *conditions))
        layouts.append((table, {column: place for place, column in enumerate(columns)}))
    rows = requests[0].table.warehouse.rows(sa.union_all(*selects))
    return [Record(*layouts[row[-1]], row) for row in rows]


def open_schema(warehouse: Warehouse) -> Schema:
    """The tables may be absent, unless another schema shows that the wrong one was named."""
    schema = {name: Table(warehouse, name) for name in REQUIRED_COLUMNS}
    if not is_present(schema) and (others := warehouse.other_schemas()):
        raise ReportError(f"{_has_none(warehouse)} They are in {', '.join(others)}: give that with --schema.")
    return schema


def require_elementary(warehouse: Warehouse) -> None:
    if not warehouse.schema:
        raise ReportError(
            f"No schema of {warehouse.description} shows Elementary's tables. Check the database name and the right "
            "to read them, or create them with: dbt run --select elementary"
        )
    if not is_present(open_schema(warehouse)):
        fix = "Check --schema and the database, or create them with `dbt run --select elementary`."
        raise ReportError(f"{_has_none(warehouse)} {fix}")


def _has_none(warehouse: Warehouse) -> str:
    return f"The schema {warehouse.schema} of {warehouse.description} has no Elementary tables."


def is_present(schema: Schema) -> bool:
    return any(table.exists for name, table in schema.items() if name != "metadata")


def _date(instant: float, margin: timedelta, *, is_typed: bool) -> Expression:
    day = (datetime.fromtimestamp(max(instant, 0), UTC) + margin).date().isoformat()
    return sa.literal_column(f"DATE '{day}'") if is_typed else constant(day)
