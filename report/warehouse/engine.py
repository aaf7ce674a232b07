"""Any warehouse that has a SQLAlchemy dialect."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import sqlalchemy as sa
from sqlalchemy.sql.visitors import iterate, replacement_traverse

from report.model.errors import QueryError, ReportError, UsageError
from report.warehouse.base import CONNECTIONS, Cursor, ErrorDiagnosis, Row, Statement, T, Warehouse, columns_view
from report.warehouse.identity import Identity, file_identity
from report.warehouse.urls import address_of
from report.warehouse.waits import Attempt, Silence, current_attempt

_EXTRA_OF_MODULE = {"psycopg": "postgres", "mssql_python": "fabric", "azure": "fabric"}
# A borrowed engine may be set to stream, and would then take the first rows from the cursor before we do.
_UNBUFFERED: dict[str, Any] = {"stream_results": False, "yield_per": None}


class EngineWarehouse(Warehouse):
    """SQLAlchemy compiles, binds and pools; rows come straight from the driver's cursor."""

    # A borrowed engine is the caller's, so it is left open and its settings unchanged.
    is_borrowed = False
    # How many parameters one statement may have.
    max_parameters = math.inf
    # A login may wait this much longer for a person at a browser.
    sign_in_seconds = 300

    def __init__(self, engine: sa.Engine, description: str | None = None) -> None:
        super().__init__(description or describe_url(engine.url), address_of(engine.url))
        self.kind, self.dialect = engine.dialect.name, engine.dialect
        self._engine = engine

    def close(self) -> None:
        if not self.is_borrowed:
            self._engine.dispose()

    def identity(self, store_folder: Path | None) -> Identity:
        if self.kind == "duckdb" and (path := Path(self._engine.url.database or "")).is_file():
            return file_identity(path, store_folder, self.address)
        return super().identity(store_folder)

    def send_login_timeout_as(self, argument: str) -> None:
        def add(dialect: sa.Dialect, record: object, positional: object, named: dict[str, Any]) -> None:
            named[argument] = self.waits.login_seconds

        sa.event.listen(self._engine, "do_connect", add)

    @contextmanager
    def preparing_connections(self) -> Iterator[None]:
        if self.is_borrowed or not self._session_sql():
            yield
            return

        def prepare() -> None:
            with self._connect() as connection:
                current_attempt().allow(self.waits.login_seconds)
                self._set_up(connection)

        def try_to_prepare() -> None:
            # The queries that follow meet the same fault, and report it.
            with suppress(Exception):
                self._attempt(prepare)

        # The first login is alone, as it may ask a person to sign in, or count towards locking the account.
        self._with_retries(lambda: self._connect().close())
        threads = [threading.Thread(target=try_to_prepare, daemon=True) for _ in range(CONNECTIONS - 1)]
        for thread in threads:
            thread.start()
        yield
        for thread in threads:
            thread.join()

    def _session_sql(self) -> str:
        """Return the statement that a connection of our own needs once, if any."""
        return ""

    def _needs_set_up(self, connection: sa.Connection) -> bool:
        return not self.is_borrowed and bool(self._session_sql()) and "is_set_up" not in connection.info

    def _set_up(self, connection: sa.Connection) -> None:
        if self._needs_set_up(connection):
            connection.exec_driver_sql(self._session_sql()).close()
            connection.info["is_set_up"] = True

    def _prepare_retry(self) -> None:
        self.close()

    def _attempt(self, action: Callable[[], T]) -> T:
        attempt = Attempt(action, self.waits.login_seconds + self.sign_in_seconds)
        try:
            return attempt.result(cancel_on_silence=self._cancels_on_silence())
        except Silence:
            self._abandon_connection()
            stage, field = ("a query", "query_timeout") if attempt.handles else ("the login", "login_timeout")
            message = f"Cannot read {self.description}: it did not answer {stage} in time."
            fix = f"Check the server and the network, or raise {field}."
            raise QueryError(f"{message} {fix}", message, timed_out=True) from None

    def _cancels_on_silence(self) -> bool:
        return True

    def _abandon_connection(self) -> None:
        """See to it that a connection which is stuck in its driver cannot keep the process from ending."""

    def _chunks(self, cursor: Cursor, size: int, deadline: float = math.inf) -> Iterator[Sequence[Row]]:
        for chunk in super()._chunks(cursor, size, deadline):
            current_attempt().allow()
            yield chunk

    def _connect(self) -> sa.Connection:
        return self._engine.connect()

    @contextmanager
    def _execute(self, statement: "Statement | str", timeout: float | None) -> Iterator[Cursor]:
        with self._connect() as connection:
            attempt = current_attempt()
            attempt.allow(timeout or self.waits.query_seconds)
            attempt.handles.append(connection.connection.driver_connection)
            sa.event.listen(connection, "before_cursor_execute", lambda _, cursor, *__: attempt.handles.append(cursor))
            try:
                with self._query(connection, statement, timeout) as cursor:
                    yield cursor
            except self._driver_errors():
                # SQLAlchemy does not see the raw cursor's errors, and would roll back on a dead connection.
                connection.invalidate()
                raise

    @contextmanager
    def _query(
        self, connection: sa.Connection, statement: "Statement | str", timeout: float | None
    ) -> Iterator[Cursor]:
        self._set_up(connection)
        with self._prepared(connection, timeout), self._result(connection, statement) as cursor:
            yield cursor

    @contextmanager
    def _prepared(self, connection: sa.Connection, timeout: float | None) -> Iterator[None]:
        """Set up the transaction in which one statement runs."""
        if timeout:
            raise ReportError(f"Checks cannot run on {self.kind}, since dqreport could not stop one at its timeout.")
        yield

    @contextmanager
    def _result(self, connection: sa.Connection, statement: "Statement | str") -> Iterator[Cursor]:
        if isinstance(statement, str):
            # Otherwise a driver would take the % of a LIKE for a parameter.
            result = connection.exec_driver_sql(statement, execution_options=_UNBUFFERED | {"no_parameters": True})
        else:
            result = connection.execute(self._within_limit(statement), execution_options=_UNBUFFERED)
        with result:
            yield result.cursor

    def _within_limit(self, statement: Statement) -> Statement:
        """Have the dialect write the values into the SQL, if they are too many to be sent as parameters."""
        parameters = (each for each in iterate(statement) if isinstance(each, sa.BindParameter))
        total = sum(len(each.value or ()) if each.expanding else 1 for each in parameters)
        return statement if total <= self.max_parameters else with_values_written(statement)

    def column_catalog(self, database: str | None = None) -> sa.FromClause:
        return columns_view(self._information_schema(database))

    def _information_schema(self, database: str | None) -> str:
        return f"{self.quote(database)}.INFORMATION_SCHEMA" if database else "INFORMATION_SCHEMA"

    def _driver_errors(self) -> tuple[type[Exception], ...]:
        return (sa.exc.DBAPIError, sa.exc.TimeoutError, self._engine.dialect.loaded_dbapi.Error)

    def _diagnose(self, error: Exception) -> ErrorDiagnosis:
        return ErrorDiagnosis(
            "the query failed", "Check the connection settings and the right to SELECT from the schema."
        )


def with_values_written(statement: Statement) -> Statement:
    def written_out(element: Any, **_: Any) -> Any:
        if not isinstance(element, sa.BindParameter):
            return None
        # A list has the type of its first value, and T-SQL keeps every letter only in Unicode text.
        is_text = isinstance(element.type, sa.String)
        typed = sa.bindparam(None, element.value, sa.Unicode(), expanding=element.expanding) if is_text else element
        return typed.render_literal_execute()

    return cast("Statement", replacement_traverse(statement, {}, written_out))


def create_engine(url: sa.URL, **options: Any) -> sa.Engine:
    try:
        return sa.create_engine(url, poolclass=sa.QueuePool, pool_size=CONNECTIONS, **options)
    except sa.exc.NoSuchModuleError:
        raise UsageError(
            f"No SQLAlchemy dialect is installed for {url.drivername}://. Check the spelling, or install the dialect."
        ) from None
    except ImportError as error:
        raise missing_package(error) from None
    except (sa.exc.ArgumentError, ValueError):
        raise UsageError(f"The {url.drivername}:// URL has a part that its driver does not accept. Check it.") from None


def missing_package(error: ImportError) -> ReportError:
    module = (error.name or "").partition(".")[0]
    if extra := _EXTRA_OF_MODULE.get(module):
        return ReportError(f"This connection needs the module {module}. Run: pip install 'dqreport[{extra}]'")
    if module == "pyodbc":
        return ReportError(f"pyodbc cannot be loaded ({error}). Install unixODBC, or use mssql-python instead.")
    return ReportError(f"The driver for this connection cannot be loaded ({error}). Install it.")


def describe_url(url: sa.URL, product: str | None = None) -> str:
    """Name the database for a message. The query string is left out, as it may hold tokens and passwords."""
    database = f" database {url.database}" if url.database else ""
    port = f":{url.port}" if url.port else ""
    server = f" on {url.host}{port}" if url.host else ""
    user = f" as {url.username}" if url.username else ""
    return f"{product or url.get_backend_name()}{database}{server}{user}"
