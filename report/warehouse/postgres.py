"""Postgres, through psycopg."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg

from report.model.errors import QueryError
from report.model.wording import series
from report.warehouse.base import CATALOG_FIELDS, CHUNK_ROWS, LOCKED, Cursor, ErrorDiagnosis, Row, Statement, Warehouse
from report.warehouse.engine import EngineWarehouse, create_engine, describe_url
from report.warehouse.identity import Identity, spellings
from report.warehouse.target import Target
from report.warehouse.traits import TypeTraits
from report.warehouse.urls import address_of

# Like json, these types have no equality operator.
_WITHOUT_EQUALITY = ("xml", "point", "polygon", "path", "line", "lseg", "box")
_LIBPQ_FIELDS = ("sslmode", "sslcert", "sslkey", "sslrootcert", "sslpassword", "application_name")
_LIBPQ_DEFAULTS = {
    "application_name": "dqreport",
    "client_encoding": "utf8",
    # Notice a vanished server within minutes, not the system's default of hours.
    "keepalives_idle": "60",
}

_LOST = ErrorDiagnosis("the connection was lost", "Check that the server is up, then run again.", transient=True)
_BUSY = ErrorDiagnosis("the server is busy or restarting", "Run again in a few minutes.", transient=True)
_REBUILT = ErrorDiagnosis(
    "a table vanished while it was being read", "Run again once dbt has finished.", transient=True
)
_BY_SQLSTATE = {
    "08": _LOST,
    "57P": _LOST,
    "40": _BUSY,
    "53300": _BUSY,
    "55P03": LOCKED,
    "42P01": _REBUILT,
    "57014": ErrorDiagnosis("the server cancelled the query", "Raise its statement_timeout, or lower --days-back."),
}
# libpq gives no SQLSTATE for a failure to connect.
_BY_TEXT = {
    "the database system is": _BUSY,
    "too many": _BUSY,
    "password": ErrorDiagnosis("the login was refused", "Check the user name and password."),
    "pg_hba.conf": ErrorDiagnosis(
        "the server does not admit this client", "Check sslmode and the server's pg_hba.conf."
    ),
    'role "': ErrorDiagnosis("the role cannot be used", "Check the user name and the profile's role."),
    'database "': ErrorDiagnosis("the database cannot be opened", "Check its name and the right to CONNECT to it."),
    "closed the connection": _LOST,
    "consuming input failed": _LOST,
    "connection is lost": _LOST,
    "certificate": ErrorDiagnosis("the server's certificate was not accepted", "Check sslmode and sslrootcert."),
    "invalid ": ErrorDiagnosis("a setting was not accepted", "Check the connection settings."),
}


class _PsycopgDialect(PGDialect_psycopg):
    """Less the queries that SQLAlchemy sends on connecting. The server has told at the login all that we need."""

    supports_statement_cache = True

    def initialize(self, connection: sa.Connection) -> None:
        driver: Any = connection.connection.driver_connection
        self.server_version_info = divmod(driver.info.server_version, 10_000)
        self.default_isolation_level = "READ COMMITTED"
        self._backslash_escapes = driver.info.parameter_status("standard_conforming_strings") == "off"
        self._supports_jsonb_subscripting = self.server_version_info >= (14,)


registry.register("postgresql.dqreport_psycopg", __name__, _PsycopgDialect.__name__)


def _read_times_as_text(cursor: Any) -> None:
    """Users' rows may hold times that Python cannot represent, such as infinity and 24:00."""
    from psycopg.types.string import TextLoader

    for name in ("date", "timestamp", "timestamptz", "time", "timetz", "interval"):
        cursor.adapters.register_loader(name, TextLoader)


class Postgres(EngineWarehouse):
    all_columns_aggregate = "COUNT(q.*)"
    concatenates_any_type = True
    identity_sql = (
        "current_database(), system_identifier, timeline_id, pg_is_in_recovery(), pg_postmaster_start_time(),"
        " host(inet_server_addr()), current_setting('port') FROM pg_control_system(), pg_control_checkpoint()"
    )
    type_traits = TypeTraits(
        decimals_with_nan=("numeric",),
        samples_as_text=True,
        finds_repeats_by="counting",
        compared_as={"money": sa.Numeric()},
        grouped_as={"json": JSONB(), **dict.fromkeys(_WITHOUT_EQUALITY, sa.Text())},
    )

    def __init__(self, engine: sa.Engine, *, role: str | None = None) -> None:
        description = describe_url(engine.url, "Postgres") + (f" in role {role}" if role else "")
        super().__init__(engine, description)
        self.kind = "postgres"
        self._role = role

    @contextmanager
    def _query(
        self, connection: sa.Connection, statement: "Statement | str", timeout: float | None
    ) -> Iterator[Cursor]:
        settings, is_psycopg = self._settings(timeout), self.dialect.driver == "psycopg"
        if is_psycopg and not isinstance(statement, str):
            from report.warehouse import pipelining

            if pipelining.is_supported(connection):
                with pipelining.transaction(connection, settings, statement) as cursor:
                    yield cursor
                return
        if self.is_borrowed:
            connection.execution_options(isolation_level="READ COMMITTED")  # It may be set to autocommit.
        connection.execute(settings)
        with self._result(connection, statement) as cursor:
            if is_psycopg and isinstance(statement, str):
                _read_times_as_text(cursor)
            yield cursor

    def _settings(self, timeout: float | None) -> Statement:
        """They end with the transaction, so none leaks into a borrowed engine or through PgBouncer."""
        settings = {"transaction_read_only": "'on'", "TimeZone": "'UTC'", "DateStyle": "'ISO'"}
        limits = {"lock_timeout": self.waits.lock_milliseconds, "statement_timeout": 1000 * self.waits.query_seconds}
        for name, milliseconds in limits.items():
            # A limit that the server, the role or the URL has set is kept.
            settings[name] = f"coalesce(nullif(current_setting('{name}'), '0'), '{milliseconds}')"
        if timeout:
            settings["statement_timeout"] = f"'{math.ceil(1000 * timeout)}'"
        elif (self.dialect.server_version_info or ()) >= (11,):
            # Only checks bring a timeout. Other queries compute little, so compiling them costs more than it saves.
            settings["jit"] = "'off'"
        calls = sa.text(", ".join(f"set_config('{name}', {value}, true)" for name, value in settings.items()))
        return sa.select(calls, *([sa.func.set_config("role", self._role, sa.true())] if self._role else []))

    def _reported_identity(self) -> Identity:
        """Replicas and restored copies share the cluster's identifier, so a primary is known by its server too."""
        database, cluster, timeline, is_replica, started, host, port = self._identity_row()
        cluster_id = f"postgres {cluster} {database}"
        own = address_of(sa.URL.create("", host=host or "localhost", port=int(port), database=database))
        own_ids = (
            f"{cluster_id} started {started}",
            f"{cluster_id} reached at {spellings(self.address)[-1]}",
            f"{cluster_id} {timeline} listening at {spellings(own)[-1]}",
        )
        # Every machine has a loopback address, so that says nothing of where old results came from.
        addresses = (own,) if spellings(own) == (own,) else ()
        return Identity(own_ids, (f"{cluster_id} {timeline}", cluster_id), is_replica, addresses)

    def _blocking_locks(self, sql: str) -> str:
        # Only this mode blocks a SELECT, and it does so even while it is still waiting its turn.
        query = sa.text(
            "DISTINCT n.nspname, t.relname, l.pid, a.usename, a.application_name FROM pg_catalog.pg_locks l"
            " JOIN pg_catalog.pg_class t ON t.oid = l.relation AND t.relkind IN ('r', 'p', 'v', 'm', 'f')"
            " JOIN pg_catalog.pg_namespace n ON n.oid = t.relnamespace"
            " JOIN pg_catalog.pg_stat_activity a ON a.pid = l.pid AND a.datid = l.database"
            " WHERE l.mode = 'AccessExclusiveLock' AND a.datname = current_database() ORDER BY 1, 2, 3"
        )
        locks = self._with_retries(lambda: self._fetch_once(sa.select(query)))
        # A view's own tables are not in the SQL.
        blocking = [lock for lock in locks if lock[1] in sql] or locks
        named = [
            f"on {schema}.{table} ({', '.join(filter(None, (f'process {process}', *owner)))})"
            for schema, table, process, *owner in blocking
        ]
        return series(named, 5)

    def _fetch_once(self, statement: Statement) -> list[Row]:
        """Unlike `rows`, this does not ask in turn which lock it has met."""
        with self._execute(statement, None) as cursor:
            return list(cursor.fetchmany(CHUNK_ROWS))

    def type_named(self, written: str, timeout: float) -> str:
        query = sa.select(sa.cast(sa.func.to_regtype(written), sa.Text))
        return self.ask(query, lambda _, rows: next(rows)[0], timeout) or written

    def as_number(self, text: str, sql: str, timeout: float) -> object:
        # Money arrives as text in the server's locale.
        query = f"SELECT CAST(v AS numeric) FROM (\n{sql}\n) q(v) WHERE pg_typeof(v) = 'money'::regtype"
        with suppress(QueryError):
            return self.ask(query, lambda _, rows: next(rows, [text])[0], timeout)
        return text

    def column_catalog(self, database: str | None = None) -> sa.FromClause:
        # information_schema hides what the role may not read, which would pass for a missing table.
        query = sa.text(
            "SELECT current_database() AS table_catalog, n.nspname AS table_schema, t.relname AS table_name,"
            " a.attname AS column_name, a.attnum AS ordinal_position,"
            " pg_catalog.format_type(a.atttypid, a.atttypmod) AS data_type,"
            " (WITH RECURSIVE chain(id, size) AS (SELECT a.atttypid, a.atttypmod UNION ALL"
            " SELECT d.typbasetype, d.typtypmod FROM chain JOIN pg_catalog.pg_type d ON d.oid = id AND d.typtype = 'd')"
            " SELECT CASE b.typtype WHEN 'e' THEN 'enum' ELSE pg_catalog.format_type(id, size) END"
            " FROM chain JOIN pg_catalog.pg_type b ON b.oid = id AND b.typtype <> 'd') AS base_type"
            " FROM pg_catalog.pg_attribute a"
            " JOIN pg_catalog.pg_class t ON t.oid = a.attrelid"
            " JOIN pg_catalog.pg_namespace n ON n.oid = t.relnamespace"
            " WHERE a.attnum > 0 AND NOT a.attisdropped AND t.relkind IN ('r', 'p', 'v', 'm', 'f')"
        )
        return query.columns(*map(sa.column, CATALOG_FIELDS)).subquery("c")

    def _diagnose(self, error: Exception) -> ErrorDiagnosis:
        text = str(error)
        sqlstate = getattr(error, "sqlstate", None) or getattr(error, "pgcode", None)
        if sqlstate is None:
            unreachable = ErrorDiagnosis("the server cannot be reached", "Check the host, the port and the network.")
            return next((diagnosis for words, diagnosis in _BY_TEXT.items() if words in text), unreachable)
        if 'role "' in text:
            return _BY_TEXT['role "']
        if sqlstate == "42501":
            return ErrorDiagnosis("permission was denied", f"Have the schema's owner run: {self._grants()}")
        known = (diagnosis for prefix, diagnosis in _BY_SQLSTATE.items() if sqlstate.startswith(prefix))
        return next(known, super()._diagnose(error))

    def _grants(self) -> str:
        quote = self._engine.dialect.identifier_preparer.quote
        schema, role = quote(self.schema), quote(self._role or self._engine.url.username or "your_role")
        return f"GRANT USAGE ON SCHEMA {schema} TO {role}; GRANT SELECT ON ALL TABLES IN SCHEMA {schema} TO {role};"


def from_url(url: sa.URL, role: str | None = None) -> Warehouse:
    if "+" not in url.drivername:
        url = url.set(drivername="postgresql+psycopg")
    if url.get_driver_name() != "psycopg":
        return Postgres(create_engine(url), role=role)
    url = url.set(drivername="postgresql+dqreport_psycopg", query={**_LIBPQ_DEFAULTS, **url.query})
    # Prepared statements break behind PgBouncer.
    engine = create_engine(url, connect_args={"prepare_threshold": None}, use_native_hstore=False)
    warehouse = Postgres(engine, role=role)
    if "connect_timeout" not in url.query:
        warehouse.send_login_timeout_as("connect_timeout")
    return warehouse


def from_target(target: Target) -> Warehouse:
    url = sa.URL.create(
        "postgresql",
        username=target.required("user"),
        password=target.text("password", "pass"),
        host=target.required("host"),
        port=target.number("port", default=5432),
        database=target.required("dbname", "database"),
        query=target.given(*_LIBPQ_FIELDS),
    )
    warehouse = from_url(url, target.text("role"))
    warehouse.retries = target.number("retries", default=warehouse.retries)
    return warehouse
