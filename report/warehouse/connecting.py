"""Chooses the warehouse and Elementary's schema in it."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType

import sqlalchemy as sa

from report.model.errors import ReportError, UsageError
from report.model.redaction import redact
from report.warehouse.base import Warehouse
from report.warehouse.discovery import find_schema, matching_targets
from report.warehouse.engine import EngineWarehouse, create_engine
from report.warehouse.target import Target
from report.warehouse.urls import parse_url, secrets_in
from report.warehouse.waits import WAIT_FIELDS, read_waits

_VENDORS = ("Athena", "BigQuery", "ClickHouse", "Databricks", "Redshift", "Snowflake", "Trino")
# A vendor's name is that of its class and, in lower case, of its profile type, its module and its extra.
_EXTRAS = tuple(map(str.lower, _VENDORS))
# DuckDB is missing because an engine already holds the file, which rules out a read-only handle of our own.
_CLASS_FOR_ENGINE = {name.lower(): name for name in ("Postgres", "Tsql", *_VENDORS)}
_SAME_NAME = {name: name for name in ("postgres", "duckdb", *_EXTRAS)}
_MODULE_OF_PROFILE_TYPE = {"fabric": "tsql", "sqlserver": "tsql"} | _SAME_NAME
_MODULE_OF_DIALECT = {
    "mssql": "tsql",
    "postgresql": "postgres",
    "awsathena": "athena",
    "clickhousedb": "clickhouse",
} | _SAME_NAME


def connect(
    *,
    url: str | sa.URL | None = None,
    engine: sa.Engine | None = None,
    schema: str | None = None,
    profile: str | None = None,
    profiles_dir: str | Path | None = None,
    target: str | None = None,
    project_dir: str | Path | None = None,
    for_report: bool = False,
    before_login: Callable[[], object] = lambda: None,
) -> Warehouse:
    """Connect through `url` or `engine` if one is given, else through dbt's profiles.yml.

    `before_login` is called once the driver has been imported.
    """
    if url is not None and engine is not None:
        raise UsageError("Give either a URL or an engine, not both.")
    origin = "as given"
    found = None
    if engine is not None:
        warehouse = _from_engine(engine)
    elif url is not None:
        warehouse = _from_url(url)
    else:
        from report.warehouse.profiles import EDR_PROFILE, load_profile

        found = load_profile(profile, _path(profiles_dir), target, _path(project_dir))
        warehouse = _from_target(found.target)
        written = found.target.text("schema", "dataset")
        if found.name == EDR_PROFILE and not schema and written:
            schema, origin = written, f"from the {EDR_PROFILE} profile"
    try:
        before_login()
        with warehouse.preparing_connections() if for_report else nullcontext():
            warehouse.schema, warehouse.schema_origin = (schema, origin) if schema else find_schema(warehouse, found)
            # Fails early on a bad login, and settles the schema's spelling before threads share the warehouse.
            warehouse.columns()
        if found and found.target_was_chosen and not schema:
            warehouse.dbt_targets = partial(matching_targets, warehouse, found)
    except BaseException:
        warehouse.close()
        raise
    return warehouse


def _path(path: str | Path | None) -> Path | None:
    return Path(path).expanduser() if path else None


def _adapter(module: str) -> ModuleType:
    """Import a warehouse's module, which has the functions `from_target` and `from_url`."""
    try:
        return import_module(f"report.warehouse.{module}")
    except ImportError as error:
        if module not in _EXTRAS:
            raise
        raise ReportError(f"The driver cannot be loaded ({error}). Run: pip install 'dqreport[{module}]'") from None


def _from_target(target: Target) -> Warehouse:
    profile_type = target.required("type").strip().lower()
    if profile_type not in _MODULE_OF_PROFILE_TYPE:
        raise ReportError(
            f"{target.where} has type '{profile_type}'; the types that can be read are "
            f"{', '.join(_MODULE_OF_PROFILE_TYPE)}. For another warehouse, give a SQLAlchemy URL with --url."
        )
    warehouse: Warehouse = _adapter(_MODULE_OF_PROFILE_TYPE[profile_type]).from_target(target)
    warehouse.waits = read_waits(target)
    warehouse.secrets |= target.secrets()
    warehouse.description = redact(warehouse.description, target.hidden_values)
    return warehouse


def _from_url(text: str | sa.URL) -> Warehouse:
    url = parse_url(text)
    if url.get_backend_name() == "sqlite":
        raise UsageError("Elementary does not run on SQLite. Give the warehouse with --url, and a store with --store.")
    waits = read_waits(Target(url.query, "The URL"))
    url = url.difference_update_query(WAIT_FIELDS)
    module = _MODULE_OF_DIALECT.get(url.get_backend_name())
    warehouse: Warehouse = _adapter(module).from_url(url) if module else EngineWarehouse(create_engine(url))
    warehouse.waits = waits
    warehouse.secrets |= secrets_in(url)
    return warehouse


def _from_engine(engine: sa.Engine) -> Warehouse:
    module = _MODULE_OF_DIALECT.get(engine.dialect.name, "")
    wrap = getattr(_adapter(module), _CLASS_FOR_ENGINE[module]) if module in _CLASS_FOR_ENGINE else EngineWarehouse
    warehouse: EngineWarehouse = wrap(engine)
    warehouse.is_borrowed = True
    warehouse.waits = read_waits(Target(engine.get_execution_options(), "The engine's execution options"))
    warehouse.secrets |= secrets_in(engine.url)
    return warehouse
