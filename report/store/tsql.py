"""A store in Fabric's SQL database, Azure SQL or SQL Server, on the engine that the reader would use."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

import sqlalchemy as sa

from report.model.copying import replace
from report.model.errors import UsageError
from report.store import backends
from report.warehouse.base import ErrorDiagnosis
from report.warehouse.target import Target
from report.warehouse.tsql.diagnosis import diagnose
from report.warehouse.tsql.sharing import sign_in

# SERVERPROPERTY('EngineEdition') for the engines that have no enforced keys and no indexes.
_WAREHOUSES = {6: "a Synapse SQL pool", 11: "a Fabric Warehouse, a SQL analytics endpoint or a Synapse SQL pool"}
# Without a schema's name, each member of an Entra group that has no default schema would make a store of their own.
_SCHEMA_SQL = "SELECT COALESCE(OBJECT_SCHEMA_NAME(OBJECT_ID('dqreport_format')), SCHEMA_NAME(), 'dbo')"
_DENIED = ErrorDiagnosis(
    "permission was denied", "Give the login the roles db_datareader, db_datawriter and db_ddladmin."
)
_BY_TEXT = {
    "lock request time out": backends.BLOCKED,
    "query timeout": backends.TOO_SLOW,
    "permission was denied": _DENIED,
    "permission denied": _DENIED,
}


class TsqlBackend(backends.Backend):
    def __init__(self, url: sa.URL, readers: Iterable[Target | sa.URL]) -> None:
        warehouse = sign_in(url, readers)
        super().__init__(warehouse._engine, f"the store in {warehouse.description}", warehouse.secrets)
        self.driver_text = warehouse._driver_text  # type: ignore[method-assign]
        self._schema = ""
        sa.event.listen(self.engine, "connect", self._set_up)
        sa.event.listen(self.engine, "do_executemany", _row_by_row)

    def connect(self) -> sa.Connection:
        connection = self.engine.connect()
        return connection.execution_options(schema_translate_map={None: sa.quoted_name(self._schema, quote=True)})

    @contextmanager
    def transaction(self, connection: sa.Connection) -> Iterator[None]:
        # These are statements, as the query timeout does not cover a driver's own commit.
        connection.exec_driver_sql("BEGIN TRANSACTION")
        try:
            yield
            connection.exec_driver_sql("COMMIT TRANSACTION")
        except BaseException:
            # A driver's own pool may keep a closed connection, and with it the locks.
            with suppress(sa.exc.SQLAlchemyError):
                connection.exec_driver_sql("IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION")
            connection.invalidate()
            raise

    def diagnose(self, error: Exception) -> ErrorDiagnosis | None:
        text = str(error).lower()
        found = next((each for words, each in _BY_TEXT.items() if words in text), None) or diagnose(error)
        # A serverless database that is resuming may leave a login unanswered.
        return replace(found, transient=True) if found and "login timeout" in text else found

    def _set_up(self, driver: Any, _: object) -> None:
        driver.timeout = backends.STATEMENT_SECONDS
        with closing(driver.cursor()) as cursor:
            [[edition]] = cursor.execute("SELECT CAST(SERVERPROPERTY('EngineEdition') AS int)").fetchall()
            if edition in _WAREHOUSES:
                raise UsageError(
                    f"Cannot use {self.description}: it is {_WAREHOUSES[edition]}, which cannot enforce the keys that "
                    f"keep two runs apart. Use {backends.FABRIC_STORE}. In Fabric, add an item of the kind SQL "
                    "database, and take both names from its Settings, under Connection strings."
                )
            # With XACT_ABORT, a statement that times out takes its transaction with it.
            cursor.execute(f"SET XACT_ABORT ON; SET LOCK_TIMEOUT {int(1000 * backends.LOCK_WAIT_SECONDS)}")
            [[self._schema]] = cursor.execute(_SCHEMA_SQL).fetchall()


def _row_by_row(cursor: Any, statement: str, rows: Sequence[Any], _: object) -> bool:
    """mssql-python's executemany guesses one type for each column, and has lost rows that held nulls."""
    for row in rows:
        cursor.execute(statement, row)
    return True
