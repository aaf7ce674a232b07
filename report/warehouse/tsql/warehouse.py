"""A T-SQL warehouse through either driver, from a profile, a URL or an engine."""

import atexit
import ctypes
import math
import platform
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa

from report.model.errors import QueryError
from report.warehouse.base import Cursor, ErrorDiagnosis, Row, Statement, Warehouse
from report.warehouse.engine import EngineWarehouse, create_engine, describe_url, with_values_written
from report.warehouse.identity import Identity, spellings
from report.warehouse.target import Target
from report.warehouse.traits import TypeTraits
from report.warehouse.tsql.diagnosis import diagnose
from report.warehouse.tsql.dialects import DIALECT_OF_DRIVER
from report.warehouse.tsql.login import read_login
from report.warehouse.urls import address_of
from report.warehouse.waits import read_waits

_PRODUCTS = {"fabric": "Fabric", "sqlserver": "SQL Server"}
_FABRIC_HOST = re.compile(r"\.fabric\.microsoft\.com|\.pbidedicated\.windows\.net", re.IGNORECASE)
# mssql-python reserves each column's full width for every row asked for: 8 KB a cell for Elementary's text.
_BATCH_ROWS = 100
_VENDOR_PREFIX = re.compile(r"\[(Microsoft|unixODBC)\](\[[^\]]*\])*")
_STATEMENT_KEYWORDS = (
    "backup begin bulk checkpoint commit copy dbcc declare deny disable enable exec execute goto kill opendatasource "
    "openquery openrowset print raiserror reconfigure restore return revert rollback save set setuser shutdown "
    "updatetext use waitfor while writetext"
)
# sqlglot knows few of T-SQL's query options, and not Fabric's FOR TIMESTAMP AS OF.
_QUERY_OPTIONS = re.compile(r"\boption\s*\((?:[^()]|\([^()]*\))*\)\Z", re.IGNORECASE)


class Tsql(EngineWarehouse):
    # A request takes 2,100 parameters, some of which the drivers use.
    max_parameters = 2090
    max_list_length = 1000
    # A derived table may hold no WITH, no ORDER BY and no unnamed column.
    nests_queries = False
    allows_from_first = False
    statement_keywords = tuple(_STATEMENT_KEYWORDS.split())
    sqlglot_dialect = "tsql"
    type_traits = TypeTraits(
        floats_hold_nan=False,
        bit_is_boolean=True,
        default_time_digits=7,
        float_bytes={"real": 4, "float": 8, "double precision": 8},
    )
    identity_sql = (
        "@@SERVERNAME AS server, name, create_date, group_database_id FROM sys.databases WHERE name = DB_NAME()"
    )

    def __init__(self, engine: sa.Engine, kind: str = "", description: str = "") -> None:
        kind = kind or ("fabric" if _FABRIC_HOST.search(str(engine.url)) else "sqlserver")
        super().__init__(engine, description or describe_url(engine.url, _PRODUCTS[kind]))
        self.kind = kind
        # pyodbc gives up the GIL for every cell, so threads that fetch at once run three times slower than in turn.
        self._fetching = threading.Lock()
        self._databases: list[str] = []

    def _reported_identity(self) -> Identity:
        """The replicas of an availability group share an id, which a restored copy lacks."""
        server, database, created, group = self._identity_row()
        shared = (f"availability group {group}",) if group and self.kind == "sqlserver" else ()
        own = f"mssql {server} {database}"
        return Identity((*shared, f"{own} created {created}", f"{own} reached at {spellings(self.address)[-1]}"))

    def database_named(self, written: str, timeout: float) -> str:
        if not self._databases:
            query = sa.select(sa.text("name FROM sys.databases"))
            with suppress(QueryError):
                self._databases = self.ask(query, lambda _, rows: [name for (name,) in rows], timeout)
        alike = [name for name in self._databases if name.lower() == written.lower()]
        return alike[0] if len(alike) == 1 else written

    def without_query_options(self, sql: str) -> str:
        return _QUERY_OPTIONS.sub("", sql)

    def result_columns(self, sql: str, timeout: float) -> list[str]:
        # The SQL is sent as a literal, since pyodbc sends a long parameter as a type that Fabric refuses.
        text = sql.replace("'", "''")

        def names(columns: list[str], rows: Iterator[Row]) -> list[str]:
            return [row[columns.index("name")] or "" for row in rows]

        return self.ask(f"EXEC sp_describe_first_result_set N'{text}'", names, timeout)

    def _session_sql(self) -> str:
        return f"SET LOCK_TIMEOUT {self.waits.lock_milliseconds}" if self.waits.lock_milliseconds else ""

    @contextmanager
    def _query(
        self, connection: sa.Connection, statement: "Statement | str", timeout: float | None
    ) -> Iterator[Cursor]:
        if timeout or isinstance(statement, str) or not (text := self._without_parameters(statement)):
            with super()._query(connection, statement, timeout) as cursor:
                yield cursor
            return
        # A batch is compiled before its SET runs, and compiling waits for a locked table. The catalog's views need no
        # such lock, so only they can share the setting's round trip.
        if "reads_catalog" in statement.get_execution_options() and self._needs_set_up(connection):
            text, connection.info["is_set_up"] = f"{self._session_sql()}; {text}", True
        self._set_up(connection)
        with self._prepared(connection, timeout), self._batch(connection, text) as cursor:
            yield cursor

    def _without_parameters(self, statement: Statement) -> str:
        """The drivers would prepare a query that has parameters, and spend another round trip on releasing it."""
        try:
            text = with_values_written(statement).compile(dialect=self.dialect).construct_expanded_state().statement
        except sa.exc.CompileError:
            # SQLAlchemy writes no value that looks like one of its own placeholders.
            return ""
        return text % {} if "format" in self.dialect.paramstyle else text

    @contextmanager
    def _prepared(self, connection: sa.Connection, timeout: float | None) -> Iterator[None]:
        driver: Any = connection.connection.driver_connection
        previous = driver.timeout
        driver.timeout = math.ceil(timeout or previous or self.waits.query_seconds)
        try:
            with self._lock_timeout(connection):
                yield
        finally:
            if not connection.invalidated:
                driver.timeout = previous

    @contextmanager
    def _lock_timeout(self, connection: sa.Connection) -> Iterator[None]:
        """On a borrowed connection that has none, set it for this statement."""
        is_wanted = self.is_borrowed and self._session_sql()
        if not is_wanted or connection.exec_driver_sql("SELECT @@LOCK_TIMEOUT").scalar_one() >= 0:
            yield
            return
        connection.exec_driver_sql(self._session_sql())
        yield
        # After an error the connection is dropped instead.
        connection.exec_driver_sql("SET LOCK_TIMEOUT -1")

    @contextmanager
    def _result(self, connection: sa.Connection, statement: "Statement | str") -> Iterator[Cursor]:
        is_custom_sql = isinstance(statement, str)
        # T-SQL has no read-only transaction. After an error the connection is dropped, which rolls back too.
        if is_custom_sql:
            connection.exec_driver_sql("BEGIN TRANSACTION")
        with self._batch(connection, statement) as cursor:
            yield cursor
        if is_custom_sql:
            connection.exec_driver_sql("IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION")

    @contextmanager
    def _batch(self, connection: sa.Connection, statement: "Statement | str") -> Iterator[Cursor]:
        try:
            with super()._result(connection, statement) as cursor:
                yield cursor
        except BaseException:
            connection.invalidate()
            raise

    def _cancels_on_silence(self) -> bool:
        """The driver has cancelled at its own limit, and FreeTDS can crash on a second cancel."""
        return False

    def _abandon_connection(self) -> None:
        """At exit, mssql-python waits for each connection, and either driver's destructors can hang or crash on it."""
        if close_all := getattr(self.dialect.loaded_dbapi, "_cleanup_connections", None):
            atexit.unregister(close_all)
        if platform.libc_ver()[0] == "glibc":
            # Once Python has shut down, this ends the process with its own status, before any destructor runs.
            libc = ctypes.CDLL(None)
            libc.on_exit(libc._exit, None)

    def _next_chunk(self, cursor: Cursor, size: int) -> Sequence[Row]:
        chunk: list[Row] = []
        while len(chunk) < size:
            with self._fetching:
                batch = cursor.fetchmany(min(_BATCH_ROWS, size - len(chunk)))
            if not batch:
                break
            # The drivers' own row classes take more memory than tuples, and pandas would convert them anyway.
            chunk += map(tuple, batch)
        return chunk

    def _diagnose(self, error: Exception) -> ErrorDiagnosis:
        return diagnose(error) or super()._diagnose(error)

    def _driver_text(self, error: Exception) -> str:
        # pyodbc's text is the repr of its arguments, whose escapes would hide a secret from redaction.
        text = str(error.args[-1] if error.args else error)
        number = getattr(error, "native_error", None)
        return " ".join(_VENDOR_PREFIX.sub("", text).splitlines()) + (f" ({number})" if number else "")


def from_target(target: Target) -> Warehouse:
    kind = target.required("type").strip().lower()
    login = read_login(target, kind)
    waits = read_waits(target)

    def open_connection() -> Any:
        connection = engine.dialect.loaded_dbapi.connect(
            login.connection_string, autocommit=True, attrs_before=login.attributes(), timeout=waits.login_seconds
        )
        connection.timeout = waits.query_seconds
        return connection

    driver = "pyodbc" if login.odbc_driver else "mssqlpython"
    engine = _create_engine(sa.URL.create(f"mssql+{driver}"), creator=open_connection)
    description = f"{_PRODUCTS[kind]} database {login.database} on {login.server} as {login.identity}"
    warehouse = Tsql(engine, kind, description)
    host, _, port = login.server.partition(",")
    warehouse.address = address_of(
        sa.URL.create("mssql", host=host, port=int(port) if port.isdigit() else None, database=login.database)
    )
    warehouse.retries = target.number("retries", default=warehouse.retries)
    return warehouse


def from_url(url: sa.URL) -> Warehouse:
    if "+" not in url.drivername:
        names_driver = any(key.lower() in ("driver", "odbc_connect") for key in url.query)
        url = url.set(drivername="mssql+pyodbc" if names_driver else "mssql+mssqlpython")
    warehouse = Tsql(_create_engine(url, connect_args={"autocommit": True}))
    warehouse.send_login_timeout_as("timeout")
    return warehouse


def _create_engine(url: sa.URL, **options: Any) -> sa.Engine:
    dialect = DIALECT_OF_DRIVER.get(url.drivername.partition("+")[2], url.drivername)
    # An open transaction holds a schema lock, which would stall dbt.
    options |= {"isolation_level": "AUTOCOMMIT", "skip_autocommit_rollback": True}
    return create_engine(url.set(drivername=dialect), **options)
