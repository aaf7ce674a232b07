"""Snowflake, through snowflake-sqlalchemy."""

import base64
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import snowflake.sqlalchemy  # noqa: F401
import sqlalchemy as sa
from cryptography.hazmat.primitives import serialization

from report.model.errors import ReportError
from report.warehouse.base import ELEMENTARY_TABLES, Filter, T, Warehouse, columns_view
from report.warehouse.engine import create_engine
from report.warehouse.target import Target
from report.warehouse.traits import TypeTraits
from report.warehouse.vendor import VendorWarehouse, unreadable_key

_DRIVER_FIELDS = (
    *("warehouse", "role", "authenticator", "token", "host", "protocol", "proxy_host"),
    *("workload_identity_provider", "workload_identity_entra_resource"),
)
_TIME_LIMIT = "STATEMENT_TIMEOUT_IN_SECONDS"


class Snowflake(VendorWarehouse):
    product = "Snowflake"
    identity_sql = "CURRENT_REGION(), CURRENT_ACCOUNT(), CURRENT_DATABASE()"
    type_traits = TypeTraits(default_time_digits=9)

    @contextmanager
    def _prepared(self, connection: sa.Connection, timeout: float | None) -> Iterator[None]:
        # Only checks bring a timeout. The limit for other queries is sent with the login.
        if not timeout:
            yield
            return
        if self.is_borrowed:
            connection.detach()  # The engine's owner may have set a timeout, which ours must not replace.
        connection.exec_driver_sql(f"ALTER SESSION SET {_TIME_LIMIT} = {math.ceil(timeout)}")
        try:
            yield
        finally:
            if not connection.invalidated:
                connection.exec_driver_sql("ROLLBACK")
                connection.exec_driver_sql(f"ALTER SESSION SET {_TIME_LIMIT} = {self.waits.query_seconds}")

    def elementary_schemas(self) -> list[str]:
        tables = self._table_catalog(None).c
        query = sa.select(tables.table_schema).where(tables.table_name.in_(_usual_spellings(*ELEMENTARY_TABLES)))
        return sorted(name for (name,) in self.rows(query.distinct()))

    def search_catalog(
        self, schema: str, table: str | None, database: str | None, read: Callable[[sa.FromClause, Filter], list[T]]
    ) -> list[T]:
        """Compare bare names, since LOWER() makes Snowflake list every column of the database, or give up."""
        catalog = self.column_catalog(database)

        def read_spelled(schemas: list[str], names: list[str]) -> list[T]:
            has_name = [catalog.c.table_name.in_(names)] if table else []
            return read(catalog, sa.and_(catalog.c.table_schema.in_(schemas), *has_name))

        if found := read_spelled(_usual_spellings(schema), _usual_spellings(table or "")):
            return found
        # A quoted name may be in mixed case. The list of tables is far shorter than that of columns.
        tables = self._table_catalog(database)
        query = sa.select(tables.c.table_schema, tables.c.table_name).where(self._is_named(tables, schema, table))
        stored = self.rows(query)
        return read_spelled(sorted({row[0] for row in stored}), sorted({row[1] for row in stored})) if stored else []

    def _table_catalog(self, database: str | None) -> sa.FromClause:
        return columns_view(self._information_schema(database), "TABLES")

    def _information_schema(self, database: str | None) -> str:
        # Snowflake keeps a name that needs no quotes in capitals.
        is_plain = database and re.fullmatch(r"[A-Za-z_][\w$]*", database, re.ASCII)
        return super()._information_schema(database.upper() if database and is_plain else database)


def _usual_spellings(*names: str) -> list[str]:
    return sorted({spelling for name in names for spelling in (name, name.upper(), name.lower())})


def from_url(url: sa.URL, **arguments: Any) -> Warehouse:
    def add_time_limit(dialect: sa.Dialect, record: object, positional: object, named: dict[str, Any]) -> None:
        named["session_parameters"] = {_TIME_LIMIT: warehouse.waits.query_seconds}

    engine = create_engine(url, connect_args={"timezone": "UTC", **arguments})
    sa.event.listen(engine, "do_connect", add_time_limit)
    # SQLAlchemy would follow each query with a ROLLBACK, which only a check's needs.
    vars(engine.dialect).update(do_rollback=lambda connection: None)
    warehouse = Snowflake(engine)
    warehouse.skip_startup_queries()
    return warehouse


def from_target(target: Target) -> Warehouse:
    if target.text("oauth_client_id", "oauth_client_secret"):
        raise ReportError(
            f"{target.where}: dqreport does not support OAuth with a refresh token. "
            "Use a key pair, a password, externalbrowser, or an access token as token."
        )
    arguments: dict[str, Any] = target.given(*_DRIVER_FIELDS)
    numbers = ("port", "proxy_port", "login_timeout")
    arguments |= {name: number for name in numbers if (number := target.number(name, default=0))}
    if authenticator := arguments.get("authenticator"):
        # dbt's jwt is a token from an outside issuer. Without the cache, each connection would ask the user anew.
        arguments["authenticator"] = "oauth" if authenticator.lower() == "jwt" else authenticator
        arguments["client_store_temporary_credential"] = True
    if target.text("private_key", "private_key_path"):
        arguments["private_key"] = _private_key(target)
    url = sa.URL.create(
        "snowflake",
        username=target.text("user"),
        password=target.text("password"),
        host=target.required("account").replace("_", "-"),
        database=target.required("database"),
    )
    return from_url(url, **arguments)


def _private_key(target: Target) -> bytes:
    text, path = target.text("private_key"), target.text("private_key_path")
    if text and path:
        raise ReportError(f"{target.where} has both private_key and private_key_path. Remove one.")
    passphrase = (target.text("private_key_passphrase") or "").encode() or None
    try:
        stored = text.encode() if text else (target.project_dir / Path(path or "").expanduser()).read_bytes()
        key = (
            serialization.load_pem_private_key(stored, passphrase)
            if b"-----" in stored
            else serialization.load_der_private_key(base64.b64decode(stored), passphrase)
        )
    except (OSError, ValueError, TypeError):
        raise unreadable_key(target.where, "private_key" if text else "private_key_path") from None
    return key.private_bytes(
        serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
