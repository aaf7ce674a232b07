"""What the warehouses that come as extras share."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime
from typing import Any, ClassVar, cast

import sqlalchemy as sa
from sqlalchemy.sql.visitors import replacement_traverse

from report.model.errors import QueryError, ReportError
from report.warehouse.base import TIMED_OUT, Cursor, ErrorDiagnosis, Row, Statement
from report.warehouse.engine import EngineWarehouse, describe_url
from report.warehouse.traits import TypeTraits
from report.warehouse.urls import address_of
from report.warehouse.waits import current_attempt

_CANCEL_AGAIN_SECONDS = 0.5


class _NotConnected(Exception):
    """Wraps a failure to connect, as credential libraries raise errors of every class."""


class VendorWarehouse(EngineWarehouse):
    """A warehouse whose `kind` is its product's name in lower case, which is also sqlglot's name for it."""

    product: ClassVar[str]
    # What the driver raises during a query, beside the DB-API's errors.
    other_errors: ClassVar[tuple[type[Exception], ...]] = ()
    # Whether the driver turns %% into % even in a statement without parameters.
    halves_percents = False
    # Ids are long, and Athena and ClickHouse take 256 KB of SQL.
    max_list_length = 500

    def __init__(self, engine: sa.Engine, shown: sa.URL | None = None) -> None:
        """`shown` names the server, database and user, where the engine's own URL does not."""
        shown = shown or engine.url
        # After a slash comes a default schema, which is no part of the address.
        shown = shown.set(database=(shown.database or "").partition("/")[0])
        super().__init__(engine, describe_url(shown, self.product))
        self.kind = self.product.lower()
        self.address = address_of(shown)

    def as_text(self, statement: Statement) -> str:
        return super().as_text(self._adapted(statement))

    def skip_startup_queries(self, server_version: tuple[int, ...] = ()) -> None:
        """SQLAlchemy asks for these before our first query, and nothing that we send depends on the answers."""
        vars(self.dialect).update(
            _get_server_version_info=lambda connection: server_version,
            _get_default_schema_name=lambda connection: None,
            get_default_isolation_level=lambda connection: "READ COMMITTED",
        )

    def _connect(self) -> sa.Connection:
        try:
            return super()._connect()
        except Exception as error:
            raise _NotConnected(str(getattr(error, "orig", None) or error)) from None

    @contextmanager
    def _prepared(self, connection: sa.Connection, timeout: float | None) -> Iterator[None]:
        """Cancel the cursor at the timeout, for warehouses that have no limit which any login may set."""
        seconds = timeout or self.waits.query_seconds
        handles = current_attempt().handles
        finished, expired = threading.Event(), threading.Event()

        def watch() -> None:
            # A query cannot be cancelled until the server has named it.
            while not finished.wait(_CANCEL_AGAIN_SECONDS if expired.is_set() else seconds):
                expired.set()
                with suppress(Exception):
                    handles[-1].cancel()

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        except Exception:
            if not expired.is_set():
                raise
        finally:
            finished.set()
        # A cancelled cursor may end early without raising an error.
        if expired.is_set():
            message = f"A query on {self.description} was cancelled at its timeout. {TIMED_OUT.fix}"
            raise QueryError(message, "", timed_out=True)

    @contextmanager
    def _result(self, connection: sa.Connection, statement: "Statement | str") -> Iterator[Cursor]:
        if isinstance(statement, str) and self.halves_percents:
            # The no_parameters option would make BigQuery's dialect drop the job's timeout.
            with connection.exec_driver_sql(statement.replace("%", "%%")) as result:
                yield result.cursor
            return
        adapted = statement if isinstance(statement, str) else self._adapted(statement)
        with super()._result(connection, adapted) as cursor:
            yield cursor

    def _adapted(self, statement: Statement) -> Statement:
        def replace(element: Any, **_: Any) -> Any:
            return self._replacement(element) if isinstance(element, sa.BindParameter) else None

        return cast("Statement", replacement_traverse(statement, {}, replace))

    def _replacement(self, parameter: sa.BindParameter[Any]) -> sa.ColumnElement[Any] | None:
        """Return a substitute for a value that the dialect would send in a form that the warehouse refuses."""
        return None

    def _next_chunk(self, cursor: Cursor, size: int) -> Sequence[Row]:
        # BigQuery's rows are not sequences, and cannot be ordered.
        return list(map(tuple, cursor.fetchmany(size)))

    def _driver_errors(self) -> tuple[type[Exception], ...]:
        return (*super()._driver_errors(), *self.other_errors, OSError, _NotConnected)

    def _diagnose(self, error: Exception) -> ErrorDiagnosis:
        if isinstance(error, _NotConnected):
            return ErrorDiagnosis("the connection could not be opened", "Check the address, the login and the network.")
        return super()._diagnose(error)


class TrinoSql(VendorWarehouse):
    """The SQL that Trino and Athena share."""

    coerces_dates = False
    has_lower_case_catalog = True
    type_traits = TypeTraits(is_nan_function="is_nan", default_time_digits=3)

    def _replacement(self, parameter: sa.BindParameter[Any]) -> sa.ColumnElement[Any] | None:
        # Trino's dialect would leave the type out of the SQL that people are shown.
        if isinstance(value := parameter.value, date):
            return sa.literal_column(f"{'TIMESTAMP' if isinstance(value, datetime) else 'DATE'} '{value}'")
        return None


def backslash_quoted(name: str) -> str:
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def unreadable_key(where: str, field: str) -> ReportError:
    """Return an error to raise instead of the library's own, which may quote the key."""
    return ReportError(f"{where}: the key in {field} cannot be read. Check that it exists, is whole and is unlocked.")
