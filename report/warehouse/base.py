"""What every warehouse offers: its catalog, and rows for a SELECT."""

import math
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Protocol, Self, TypeAlias, TypeVar

import sqlalchemy as sa
from sqlalchemy.sql.visitors import iterate

from report.model.errors import QueryError
from report.model.redaction import redact
from report.model.wording import series
from report.warehouse.identity import Identity, is_public, spellings
from report.warehouse.traits import TypeTraits
from report.warehouse.waits import Waits

T = TypeVar("T")
Row: TypeAlias = Sequence[Any]
Statement: TypeAlias = "sa.Select[*tuple[Any, ...]] | sa.CompoundSelect[*tuple[Any, ...]]"
Filter: TypeAlias = sa.ColumnElement[bool]

# Larger chunks are slower to decode, as their memory is fetched from the system and given back each time.
CHUNK_ROWS = 10_000
# Users' rows may be wide, and few of them are wanted.
_CHECK_CHUNK_ROWS = 500
RETRY_PAUSES = (0.5, 2.0, 8.0)
# A report sends up to this many queries at once.
CONNECTIONS = 8

# Other dbt packages also have tables such as dbt_models; these names are Elementary's alone.
ELEMENTARY_TABLES = ("elementary_test_results", "dbt_run_results")
READ_TABLES = (
    *ELEMENTARY_TABLES,
    *("test_result_rows", "dbt_source_freshness_results", "dbt_invocations", "dbt_models", "dbt_tests", "dbt_sources"),
    *("dbt_seeds", "dbt_snapshots", "dbt_exposures", "dbt_columns", "dbt_groups", "metadata"),
)
CATALOG_FIELDS = ("table_schema", "table_name", "column_name", "data_type", "ordinal_position")


class Cursor(Protocol):
    @property
    def description(self) -> Sequence[Sequence[Any]] | None: ...

    def fetchmany(self, size: int, /) -> Sequence[Row]: ...


@dataclass(frozen=True)
class ErrorDiagnosis:
    """What a driver's error means to the user."""

    cause: str
    fix: str
    transient: bool = False


LOCKED = ErrorDiagnosis(
    "another session holds a lock", "Run again once it has finished, or raise lock_timeout.", transient=True
)
TIMED_OUT = ErrorDiagnosis("the query timed out", "Raise query_timeout, or lower --days-back.")


class LockedError(QueryError):
    """A query gave up waiting for a lock. The message quotes no data."""


@dataclass
class _StoredTable:
    name: str
    column_types: dict[str, str]
    clause: sa.TableClause | None = None


class Warehouse(ABC):
    """A read-only connection to one database. Queries may run from several threads at once."""

    kind: str
    dialect: sa.Dialect
    max_list_length = 10_000
    # How many parts a table's full name has.
    name_parts = 3
    # Whether any query can be a subquery in another's FROM clause.
    nests_queries = True
    # Whether a query may start with FROM, as in DuckDB. Most others are left to refuse that themselves.
    allows_from_first = True
    # Words that start a new statement even without a semicolon before them.
    statement_keywords: tuple[str, ...] = ()
    # An aggregate that makes the warehouse compute every column of the subquery q, where one is known.
    all_columns_aggregate = ""
    # Whether a literal without a type, such as '2026-01-01', compares with a timestamp.
    coerces_dates = True
    # Whether CONCAT skips NULL, and writes numbers and times with all their digits.
    concatenates_any_type = False
    # What to SELECT to tell this database from every other, where its address does not.
    identity_sql = ""
    # Whether a new server at this address counts as the same database, as after a failover. None goes by the address.
    is_known_by_address: bool | None = None
    # Whether the catalog has all names in lower case. LOWER() would then only keep the server from filtering early.
    has_lower_case_catalog = False
    type_traits = TypeTraits()
    waits = Waits()

    def __init__(self, description: str, address: str) -> None:
        self.description = description
        # The address names the server and the database, but not the user.
        self.address = address.lower()
        self.schema = ""
        self.schema_origin = ""
        # Where several dbt targets share the schema, this asks for the ones whose runs are read.
        self.dbt_targets: Callable[[], tuple[str, ...]] = tuple
        self.secrets: set[str] = set()
        self.retries = len(RETRY_PAUSES)
        self._catalogs: dict[str, dict[str, _StoredTable]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None:
        """Close every connection."""

    def preparing_connections(self) -> AbstractContextManager[None]:
        """While the block runs, get ready for many queries at once, so that none waits for a session's settings."""
        return nullcontext()

    @property
    def sqlglot_dialect(self) -> str:
        return self.kind

    def identity(self, store_folder: Path | None) -> Identity:
        """Ask the database what identifies it. This needs no right but to log in."""
        addresses = spellings(self.address)
        by_address = f"reached at {addresses[-1]}"
        known = self.is_known_by_address
        if known is None:
            known = is_public(self.address) or not self.identity_sql
        public = (self.address,) if known else ()
        try:
            reported = self._reported_identity()
        except QueryError:
            # A server that does not answer is taken for the one that was found at this address before.
            return Identity(public, (by_address,), is_replica=True, addresses=addresses)
        shared = reported.shared_ids if reported.is_replica else (*reported.shared_ids, by_address)
        return Identity((*reported.own_ids, *public), shared, reported.is_replica, (*addresses, *reported.addresses))

    def _reported_identity(self) -> Identity:
        if not self.identity_sql:
            return Identity(())
        return Identity((" ".join(map(str, (self.kind, *self._identity_row()))),))

    def _identity_row(self) -> Row:
        if not (rows := self.rows(sa.select(sa.text(self.identity_sql)))):
            raise QueryError(f"{self.description} does not say who it is.", "", timed_out=False)
        return rows[0]

    def columns(self) -> dict[str, dict[str, str]]:
        """Return the type of each column of each table in Elementary's schema, all in lower case."""
        return {
            name: {column.lower(): type_name for column, type_name in table.column_types.items()}
            for name, table in self._catalog().items()
        }

    def table(self, name: str) -> sa.TableClause:
        """Return one of the tables in `columns()`, spelled as it is stored but with lower-case keys in `.c`."""
        stored = self._catalog()[name]
        if stored.clause is None:
            columns = (_keyed_column(column, quote=True) for column in stored.column_types)
            quoted = sa.quoted_name(stored.name, quote=True)
            stored.clause = sa.table(quoted, *columns, schema=self._qualify(self.schema))
        return stored.clause

    def elementary_schemas(self) -> list[str]:
        """List every schema of the database that holds Elementary's tables. The same query reads their columns."""
        catalog = self.column_catalog()
        stored = _by_schema(self._read_catalog(catalog, self.lowered(catalog.c.table_name).in_(READ_TABLES)))
        found = {name: tables for name, tables in stored.items() if tables.keys() & ELEMENTARY_TABLES}
        self._catalogs |= found
        return sorted(found)

    def other_schemas(self) -> list[str]:
        """List the schemas with Elementary's tables, apart from the chosen one."""
        return [name for name in self.elementary_schemas() if name != self.schema]

    def rows(self, statement: Statement) -> list[Row]:
        return self.fetch(statement, lambda chunks: list(chain.from_iterable(chunks)))

    def fetch(self, statement: Statement, consume: Callable[[Iterator[Sequence[Row]]], T]) -> T:
        """Hand `consume` the driver's own rows in chunks. After a transient error it is called afresh."""
        return self._run(statement, lambda cursor: consume(self._chunks(cursor, CHUNK_ROWS)))

    def ask(self, statement: "Statement | str", consume: Callable[[list[str], Iterator[Row]], T], timeout: float) -> T:
        """Hand `consume` the columns' names and the rows, of which it need not take all. Text is sent as it is."""

        def read(cursor: Cursor) -> T:
            columns = [str(column[0] or "") for column in cursor.description or ()]
            return consume(columns, chain.from_iterable(self._chunks(cursor, _CHECK_CHUNK_ROWS, deadline)))

        deadline = time.monotonic() + timeout
        return self._run(statement, read, timeout)

    def result_columns(self, sql: str, timeout: float) -> list[str]:
        """Return the names of the columns that a query would give, without reading a row."""
        return self.ask(f"SELECT * FROM (\n{sql}\n) q WHERE 1 = 0", lambda columns, rows: columns, timeout)

    def type_named(self, written: str, timeout: float) -> str:
        """Return the warehouse's own name for a type that a user wrote, where it can be asked."""
        return written

    def as_number(self, text: str, sql: str, timeout: float) -> object:
        """Return the number that a query gave as text because of its type, or else the text itself."""
        return text

    def without_query_options(self, sql: str) -> str:
        """Remove the options at the end of a query, which sqlglot cannot parse."""
        return sql

    def database_named(self, written: str, timeout: float) -> str:
        """Return the spelling under which the warehouse knows a database that a user named in any letter case."""
        return written

    def is_connected_to(self, database: str) -> bool:
        return self.address.endswith(f"/{database.lower()}")

    def as_text(self, statement: Statement) -> str:
        """Return the statement's SQL with its values written out, for people to read."""
        text = str(statement.compile(dialect=self.dialect, compile_kwargs={"literal_binds": True}))
        text = text.replace("%%", "%") if "format" in self.dialect.paramstyle else text
        return text.replace(" \n", "\n")

    def quote(self, name: str) -> str:
        marks = self.dialect.identifier_preparer
        return marks.initial_quote + name.replace(marks.final_quote, 2 * marks.final_quote) + marks.final_quote

    def _chunks(self, cursor: Cursor, size: int, deadline: float = math.inf) -> Iterator[Sequence[Row]]:
        while chunk := self._next_chunk(cursor, size):
            yield chunk
            if time.monotonic() > deadline:
                raise QueryError(f"{self.description} sent rows for too long.", "", timed_out=True)

    def _run(self, statement: "Statement | str", read: Callable[[Cursor], T], timeout: float | None = None) -> T:
        def run() -> T:
            with self._execute(statement, timeout) as cursor:
                return read(cursor)

        try:
            return self._with_retries(run, timeout)
        except LockedError as error:
            elements = () if isinstance(statement, str) else iterate(statement)
            tables = sorted({each.fullname for each in elements if isinstance(each, sa.TableClause)})
            lock = f"on {series(tables, 5) or 'a table that the query reads'}"
            with suppress(QueryError):
                lock = self._blocking_locks(str(statement)) or lock
            message = str(error).replace(LOCKED.cause, f"{LOCKED.cause} {lock}", 1)
            raise LockedError(message, message, timed_out=True) from None

    def _blocking_locks(self, sql: str) -> str:
        """Say which tables are locked and by whom, where any login may ask."""
        return ""

    def _attempt(self, action: Callable[[], T]) -> T:
        return action()

    def _with_retries(self, action: Callable[[], T], timeout: float | None = None) -> T:
        attempts = 0
        while True:
            attempts, started = attempts + 1, time.monotonic()
            try:
                return self._attempt(action)
            except self._driver_errors() as error:
                driver_error = getattr(error, "orig", None) or error
                diagnosis = self._diagnose(driver_error)
                detail = redact(self._driver_text(driver_error), self.secrets)
            timed_out = time.monotonic() - started >= (timeout or self.waits.query_seconds)
            if timed_out and diagnosis is not LOCKED and not timeout:
                diagnosis = TIMED_OUT
            # Raised outside the handler, so that no traceback chains the driver's unredacted text.
            if not diagnosis.transient or timed_out or attempts > self.retries:
                tries = f" ({attempts} attempts)" if attempts > 1 else ""
                # Later lines repeat the statement, with up to thousands of parameters.
                first_line = detail.partition("\n")[0]
                message = f"Cannot read {self.description}: {diagnosis.cause}{tries}. {diagnosis.fix}"
                if diagnosis is LOCKED:
                    raise LockedError(message, detail, timed_out=True)
                raise QueryError(f"{message}\nThe driver said: {first_line}", detail, timed_out=timed_out)
            self._prepare_retry()
            time.sleep(RETRY_PAUSES[min(attempts, len(RETRY_PAUSES)) - 1])

    @abstractmethod
    def _execute(self, statement: "Statement | str", timeout: float | None) -> AbstractContextManager[Cursor]:
        """Run the statement on a connection that no other thread is using, for at most `timeout` seconds."""

    @abstractmethod
    def _driver_errors(self) -> tuple[type[Exception], ...]: ...

    @abstractmethod
    def _diagnose(self, error: Exception) -> ErrorDiagnosis: ...

    @abstractmethod
    def _prepare_retry(self) -> None:
        """Drop idle connections, which the same fault has probably broken."""

    def _next_chunk(self, cursor: Cursor, size: int) -> Sequence[Row]:
        return cursor.fetchmany(size)

    def _driver_text(self, error: Exception) -> str:
        return str(error).strip()

    def _qualify(self, schema: str) -> str:
        return sa.quoted_name(schema, quote=True)

    def column_catalog(self, database: str | None = None) -> sa.FromClause:
        """Return a view of the database's columns, with the fields in `CATALOG_FIELDS`."""
        return columns_view("INFORMATION_SCHEMA")

    def schema_catalog(self, schema: str, database: str | None = None) -> sa.FromClause:
        """Like `column_catalog`, but it need hold only this schema."""
        return self.column_catalog(database)

    def search_catalog(
        self, schema: str, table: str | None, database: str | None, read: Callable[[sa.FromClause, Filter], list[T]]
    ) -> list[T]:
        """Have `read` query the catalog with a filter that matches the schema, and the table, in any letter case."""
        catalog = self.schema_catalog(schema, database)
        return read(catalog, self._is_named(catalog, schema, table))

    def _is_named(self, catalog: sa.FromClause, schema: str, table: str | None) -> Filter:
        names = {"table_schema": schema, "table_name": table}
        # A bare column is compared with a bare value wherever possible, since servers push only that down.
        fold = str.lower if self.has_lower_case_catalog else sa.func.lower
        return sa.and_(*(self.lowered(catalog.c[key]) == fold(name) for key, name in names.items() if name is not None))

    def lowered(self, name: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
        """Return a name from the catalog in lower case."""
        return name if self.has_lower_case_catalog else sa.func.lower(name)

    def _catalog(self) -> dict[str, _StoredTable]:
        """Read the schema's tables once, and adopt the schema's name as the catalog spells it."""
        if self.schema not in self._catalogs:
            found = _by_schema(self.search_catalog(self.schema, None, None, self._read_catalog))
            self.schema = self.schema if self.schema in found else max(found, default=self.schema)
            self._catalogs[self.schema] = found.get(self.schema, {})
        return self._catalogs[self.schema]

    def _read_catalog(self, catalog: sa.FromClause, is_wanted: Filter) -> list[Row]:
        *fields, position = (catalog.c[field] for field in CATALOG_FIELDS)
        return self.rows(sa.select(*fields).where(is_wanted).order_by(position).execution_options(reads_catalog=True))


def _by_schema(catalog_rows: list[Row]) -> dict[str, dict[str, _StoredTable]]:
    schemas: dict[str, dict[str, _StoredTable]] = defaultdict(dict)
    for schema, name, column, type_name in catalog_rows:
        schemas[schema].setdefault(name, _StoredTable(name, {})).column_types[column] = type_name.lower()
    # Lower case sorts last, so Elementary's own spelling wins over a copy that differs only in case.
    return {schema: {name.lower(): tables[name] for name in sorted(tables)} for schema, tables in schemas.items()}


def columns_view(schema: str | None, name: str = "COLUMNS") -> sa.FromClause:
    """Describe a view like INFORMATION_SCHEMA.COLUMNS. The schema and name must be quoted already, if need be."""
    # Unquoted capitals suit both the warehouses that fold names and those that compare them exactly.
    columns = (_keyed_column(field.upper(), quote=False) for field in CATALOG_FIELDS)
    qualifier = sa.quoted_name(schema, quote=False) if schema else None
    return sa.table(sa.quoted_name(name, quote=False), *columns, schema=qualifier).alias("c")


def _keyed_column(name: str, *, quote: bool) -> sa.ColumnClause[Any]:
    column: sa.ColumnClause[Any] = sa.column(sa.quoted_name(name, quote=quote))
    column.key = name.lower()
    return column
