"""DuckDB, through its own module: the SQLAlchemy dialects lag behind its file format."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import sqlalchemy as sa
from sqlalchemy.engine.default import DefaultDialect

from report.model.errors import ReportError, UsageError
from report.warehouse.base import Cursor, ErrorDiagnosis, Statement, Warehouse
from report.warehouse.identity import Identity, file_identity
from report.warehouse.target import Target
from report.warehouse.traits import TypeTraits

_LOCKED = ErrorDiagnosis(
    "another program has the file open for writing",
    "Wait for dbt to finish, or close the other program, then run again.",
)
# Left alone, DuckDB caches every block that it scans: a gigabyte for a large project.
_LIMITED = f"SET memory_limit = '160MB'; SET threads = {min(4, os.cpu_count() or 1)}"
_UNLIMITED = "RESET memory_limit; RESET threads"
_BY_TEXT = {
    "Out of Memory": ErrorDiagnosis("it ran out of memory", "Free some, or lower --days-back.", transient=True),
    "set lock": _LOCKED,
    "already open": _LOCKED,
    "used by another process": _LOCKED,
    "different configuration": ErrorDiagnosis(
        "this process has the file open for writing", "Close that connection first."
    ),
    "not a valid DuckDB": ErrorDiagnosis("it is not a DuckDB file", "Check the path."),
    "version number": ErrorDiagnosis("another version of DuckDB wrote it", "Run: pip install --upgrade duckdb"),
    "Permission denied": ErrorDiagnosis("permission was denied", "Check the file's permissions."),
}


class _Dialect(DefaultDialect):
    """Standard SQL is all that DuckDB needs."""

    name = "duckdb"
    supports_native_boolean = True


class DuckDb(Warehouse):
    kind = "duckdb"
    all_columns_aggregate = "MAX(hash(q))"
    concatenates_any_type = True
    type_traits = TypeTraits(
        float_is_single_precision=True,
        long_numbers_as_text=True,
        finds_repeats_by="sorting",
        sized_aliases={"timestamp_s": "timestamp(0)", "timestamp_ms": "timestamp(3)", "timestamp_ns": "timestamp(9)"},
        type_names_have_size=True,
    )

    def __init__(self, path: Path) -> None:
        super().__init__(f"DuckDB file {path}", path.name)
        if not path.is_file():
            raise ReportError(f"There is no DuckDB file at {path.absolute()}. Check the path, or run dbt first.")
        self._path = path
        self.dialect = _Dialect(paramstyle="qmark")
        self._opening = threading.Lock()
        self._database: duckdb.DuckDBPyConnection | None = None
        self._catalog_name = ""
        self._limits_memory = True

    def close(self) -> None:
        """Even a read-only handle keeps dbt from writing."""
        if self._database is not None:
            # Another read-only connection of this process may share these settings.
            with suppress(duckdb.Error):
                self._database.execute(_UNLIMITED)
            self._database.close()
            self._database = None

    def identity(self, store_folder: Path | None) -> Identity:
        return file_identity(self._path, store_folder, self.address)

    def type_named(self, written: str, timeout: float) -> str:
        with self._cursor() as cursor, suppress(duckdb.Error):
            return str(cursor.sqltype(written))
        return written

    def _cursor(self) -> duckdb.DuckDBPyConnection:
        with self._opening:
            if self._database is None:
                self._database = duckdb.connect(self._path, read_only=True)
                [(self._catalog_name,)] = self._database.execute("SELECT current_database()").fetchall()
            return self._database.cursor()

    @contextmanager
    def _execute(self, statement: "Statement | str", timeout: float | None) -> Iterator[Cursor]:
        text, parameters = statement, None
        if not isinstance(statement, str):
            query = statement.compile(dialect=self.dialect).construct_expanded_state()
            text, parameters = query.statement, query.positional_parameters
        with self._cursor() as cursor, ThreadPoolExecutor(1) as worker:
            # Only checks bring a timeout, and their queries may need all the memory there is.
            resources = _LIMITED if timeout is None and self._limits_memory else _UNLIMITED
            cursor.execute(f"SET TimeZone = 'UTC'; SET enable_progress_bar = false; {resources}")
            # DuckDB has no time limit of its own.
            timer = threading.Timer(timeout or self.waits.query_seconds, cursor.interrupt)
            timer.start()
            # A thread that is inside DuckDB may not hear Ctrl-C until the query ends, so this one only waits.
            try:
                yield worker.submit(cursor.execute, str(text), parameters).result()
            finally:
                timer.cancel()
                cursor.interrupt()

    def _qualify(self, schema: str) -> str:
        # A schema named like the file is ambiguous without the catalog.
        return sa.quoted_name(f"{self.quote(self._catalog_name)}.{self.quote(schema)}", quote=False)

    def _driver_errors(self) -> tuple[type[Exception], ...]:
        return (duckdb.Error,)

    def _diagnose(self, error: Exception) -> ErrorDiagnosis:
        other = ErrorDiagnosis(
            "the query failed", "Check that the file is whole and that its views can be read from here."
        )
        return next((diagnosis for words, diagnosis in _BY_TEXT.items() if words in str(error)), other)

    def _prepare_retry(self) -> None:
        self._limits_memory = False


def from_url(url: sa.URL) -> Warehouse:
    if url.host or url.database in (None, "", ":memory:"):
        raise UsageError("A DuckDB URL names a file: duckdb:///relative.duckdb or duckdb:////absolute/path.duckdb.")
    return DuckDb(Path(str(url.database)).expanduser())


def from_target(target: Target) -> Warehouse:
    path = target.required("path")
    if path.startswith((":memory:", "md:", "motherduck:")) or "://" in path:
        raise ReportError(f"{target.where}: path must name a local DuckDB file, the one that dbt writes to.")
    # dbt resolves the path against the folder it runs in, which is normally the project's.
    return DuckDb(target.project_dir / Path(path).expanduser())
