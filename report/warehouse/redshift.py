"""Redshift, through sqlalchemy-redshift and Amazon's driver."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import redshift_connector  # noqa: F401
import sqlalchemy as sa
import sqlalchemy_redshift  # noqa: F401

from report.warehouse.base import Statement, Warehouse, columns_view
from report.warehouse.engine import create_engine
from report.warehouse.target import Target
from report.warehouse.vendor import VendorWarehouse

# The driver has only two modes, and dbt maps libpq's onto them in this way.
_TLS: dict[str, dict[str, Any]] = {
    "disable": {"ssl": False},
    **{mode: {"sslmode": "verify-ca"} for mode in ("allow", "prefer", "require", "verify-ca")},
    "verify-full": {"sslmode": "verify-full"},
}


class Redshift(VendorWarehouse):
    product = "Redshift"
    identity_sql = "current_namespace, current_database()"

    def column_catalog(self, database: str | None = None) -> sa.FromClause:
        # information_schema lacks late-binding views and external tables.
        return columns_view(None, "svv_columns")

    def as_text(self, statement: Statement) -> str:
        # The dialect writes text as Postgres reads it, but here a backslash escapes.
        def escaped(quoted: re.Match[str]) -> str:
            return quoted[0].replace("\\", "\\\\") if quoted[0].startswith("'") else quoted[0]

        return re.sub("'[^']*'|\"[^\"]*\"", escaped, super().as_text(statement))

    def _session_sql(self) -> str:
        limit = f"set_config('statement_timeout', '{1000 * self.waits.query_seconds}', false)"
        return f"SELECT set_config('timezone', 'UTC', false), {limit}"

    @contextmanager
    def _prepared(self, connection: sa.Connection, timeout: float | None) -> Iterator[None]:
        # Only checks bring a timeout, and SQL that is not our own.
        if not timeout and not self.is_borrowed:
            yield
            return
        # Only BEGIN makes a transaction read-only, so the driver must not begin its own.
        driver: Any = connection.connection.driver_connection
        previous, driver.autocommit = driver.autocommit, True
        connection.exec_driver_sql("BEGIN READ ONLY")
        try:
            connection.exec_driver_sql("SET LOCAL timezone TO 'UTC'")
            milliseconds = math.ceil(1000 * (timeout or self.waits.query_seconds))
            connection.exec_driver_sql(f"SET LOCAL statement_timeout TO {milliseconds}")
            yield
        except BaseException:
            connection.invalidate()
            raise
        connection.exec_driver_sql("ROLLBACK")
        driver.autocommit = previous

    def _driver_text(self, error: Exception) -> str:
        # The server's errors come as a dictionary of the protocol's fields.
        fields = error.args[0] if error.args else None
        return str(fields.get("M", fields)) if isinstance(fields, dict) else super()._driver_text(error)


def from_url(url: sa.URL, **arguments: Any) -> Warehouse:
    if "+" not in url.drivername:
        url = url.set(drivername="redshift+redshift_connector")
    if url.get_driver_name() == "redshift_connector" and (mode := url.query.get("sslmode")) in _TLS:
        url, arguments = url.difference_update_query(["sslmode"]), _TLS[str(mode)] | arguments
    warehouse = Redshift(create_engine(url, connect_args=arguments, isolation_level="AUTOCOMMIT"))
    warehouse.skip_startup_queries(server_version=(8, 0, 2))
    # The driver has no limit on logging in, so ours is the only one.
    if "credentials_provider" not in {*arguments, *url.query}:
        warehouse.sign_in_seconds = 0
    return warehouse


def from_target(target: Target) -> Warehouse:
    method = target.choice("method", ("database", "iam", "iam_role", "browser_identity_center"), default="database")
    host = target.required("host")
    url = sa.URL.create(
        "redshift",
        username=target.required("user") if method == "database" else None,
        password=target.required("password", "pass") if method == "database" else None,
        host=host,
        port=target.number("port", default=5439),
        database=target.required("dbname", "database"),
        query={"sslmode": target.choice("sslmode", _TLS, default="prefer")},
    )
    return from_url(url, **({} if method == "database" else _federated(target, method, host)))


def _federated(target: Target, method: str, host: str) -> dict[str, Any]:
    is_serverless = target.flag("is_serverless", default="serverless" in host)
    arguments: dict[str, Any] = {"user": "", "password": "", "is_serverless": is_serverless, **target.given("region")}
    if method == "browser_identity_center":
        arguments["credentials_provider"] = "BrowserIdcAuthPlugin"
        return arguments | {name: target.required(name) for name in ("idc_region", "issuer_url")}
    arguments |= {"iam": True, **target.given("access_key_id", "secret_access_key", profile="iam_profile")}
    if is_serverless:
        arguments |= target.given("serverless_work_group", "serverless_acct_id")
    else:
        arguments["cluster_identifier"] = target.required("cluster_id")
    if method == "iam_role":
        return arguments | {"group_federation": not is_serverless}
    groups = target.value("db_groups")
    return arguments | {
        "db_user": target.required("user"),
        "db_groups": groups if isinstance(groups, list) else [],
        "auto_create": target.flag("autocreate", default=False),
    }
