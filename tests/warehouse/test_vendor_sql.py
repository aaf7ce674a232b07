"""The SQL that each real dialect compiles. sqlglot reads it in that dialect and translates it, and DuckDB runs it."""

import json
import re
import threading
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import duckdb
import pytest
import sqlalchemy as sa
import sqlglot
from google.cloud import bigquery
from support.captures import CAPTURE_SCHEMA
from support.vendors import OUTPUTS, output_of

from report import build_report, run_checks
from report.model.errors import QueryError
from report.reader.elementary.fingerprint import fingerprint
from report.warehouse import Warehouse, connect
from report.warehouse.tables import find_table
from report.warehouse.target import Target
from report.warehouse.vendor import VendorWarehouse

# What sqlglot cannot translate: above all, each warehouse's catalog of columns.
STAND_INS = {
    r"\S+\.INFORMATION_SCHEMA\.TABLES": "information_schema.tables",
    r"\S+\.INFORMATION_SCHEMA\.COLUMNS|svv_columns": "all_columns",
    r"`system`\.`columns`": "(SELECT table_schema AS database, table_name AS `table`, column_name AS name,"
    " ordinal_position AS position, data_type AS type FROM information_schema.columns)",
    r"CURRENT_(REGION|ACCOUNT)\(\)|current_namespace|current_metastore\(\)|toString\(serverUUID\(\)\)": "'one'",
    r"system\.runtime\.nodes": "(SELECT 'one' AS node_id, 'here' AS http_uri, true AS coordinator)",
    "replaceRegexpOne": "regexp_replace",
    r"toDateTime64\(('.*?'), 6, 'UTC'\)": r"\1",
}


def unconnected(kind):
    return import_module(f"report.warehouse.{output_of(kind)['type']}").from_target(Target(OUTPUTS[kind], "Profile"))


@pytest.fixture(scope="module")
def database(capture_duckdb):
    with duckdb.connect() as database:
        database.execute(f"ATTACH '{capture_duckdb('harbor-0.25')}' AS source (READ_ONLY); ATTACH ':memory:' AS h")
        database.execute("COPY FROM DATABASE source TO h; DETACH source")
        database.execute("CREATE VIEW h.all_columns AS FROM information_schema.columns")
        yield database


@pytest.fixture
def sent(monkeypatch, database):
    statements = []

    @contextmanager
    def execute(warehouse, statement, timeout):
        if not isinstance(statement, str):
            # The form with parameters, which is the one that a driver gets, must compile too.
            warehouse._adapted(statement).compile(
                dialect=warehouse.dialect, compile_kwargs={"render_postcompile": True}
            )
            statement = warehouse.as_text(statement)
        statements.append(statement)
        for pattern, stand_in in STAND_INS.items():
            statement = re.sub(pattern, stand_in, statement)
        with database.cursor() as cursor:
            yield cursor.execute("USE h").execute(sqlglot.transpile(statement, warehouse.kind, "duckdb")[0])

    monkeypatch.setattr(VendorWarehouse, "_execute", execute)
    monkeypatch.setattr(VendorWarehouse, "preparing_connections", Warehouse.preparing_connections)
    monkeypatch.setattr("botocore.client.BaseClient._make_api_call", lambda *_: {"Account": "1"})
    return statements


def report_json(**connection):
    paths = {"file_path": "report.html", "json_path": "report.json"}
    build_report(**connection, **paths, as_of="2027-01-01", days_back=9)
    return json.loads(Path("report.json").read_text(encoding="utf-8"))


duckdb_report_json = cache(report_json)


@pytest.mark.parametrize("kind", OUTPUTS)
def test_report_and_checks(kind, sent, monkeypatch, write_profile, capture_duckdb):
    write_profile(output_of(kind, schema=CAPTURE_SCHEMA))
    duckdb_url = f"duckdb:///{capture_duckdb('harbor-0.25')}"
    assert report_json() == duckdb_report_json(url=duckdb_url)
    # DuckDB would take either form.
    assert any(re.search(r"detected_at\W >= DATE '", sql) for sql in sent) == (kind in ("athena", "trino"))
    with connect() as warehouse, connect(url=duckdb_url) as plain:
        assert fingerprint(warehouse)[1] == fingerprint(plain)[1]

    table = f"{CAPTURE_SCHEMA}.elementary_test_results"
    checks = [
        {"type": "in_set", "column": "status", "values": ["pass", "it's 100%\\"]},
        {"type": "max", "column": "detected_at", "max": "2026-12-20 10:00"},
        {"type": "unique", "column": "test_unique_id"},
    ]
    entries = [{"name": each["type"], "table": table} | each for each in checks]
    Path("checks").mkdir()
    Path("checks/own.yml").write_text(json.dumps({"allow_tables": [table], "checks": entries}))
    found, expected = (
        [(result.status, result.failing_rows) for result in run_checks(**connection, store="store.db").results.values()]
        for connection in ({}, {"url": duckdb_url})
    )
    assert found == expected
    assert {status for status, _ in found} == {"fail"}

    whole = table if kind == "clickhouse" else f"h.{table}"
    faulty = {"name": "cast", "type": "sql", "sql": f"select cast(status as int) as n from {whole}", "sample_limit": 0}
    Path("checks/own.yml").write_text(json.dumps({"allow_tables": [table], "checks": [faulty]}))
    monkeypatch.setattr(VendorWarehouse, "_driver_errors", lambda _: (duckdb.Error,))
    [result] = run_checks(store="store.db").results.values()
    assert (result.status, result.message.startswith("Database Error")) == ("error", True)


@pytest.mark.parametrize("kind", OUTPUTS)
def test_quoted_name_is_read_back_whole(kind):
    warehouse, name = unconnected(kind), 'a "b" `c` \\'
    assert warehouse.kind == kind
    assert sqlglot.parse_one(f"SELECT 1 FROM {warehouse.quote(name)}", kind).find(sqlglot.exp.Table).name == name


@pytest.mark.parametrize(
    ("kind", "catalog", "moment"),
    [
        ("athena", '"sales".INFORMATION_SCHEMA.COLUMNS', "TIMESTAMP '2026-01-02 03:04:00'"),
        ("bigquery", "`sales`.`gold`.INFORMATION_SCHEMA.COLUMNS", "'2026-01-02 03:04:00'"),
        ("clickhouse", "`system`.`columns`", "toDateTime64('2026-01-02 03:04:00', 6, 'UTC')"),
        ("databricks", "`sales`.INFORMATION_SCHEMA.COLUMNS", "'2026-01-02 03:04:00'"),
        ("redshift", "svv_columns", "'2026-01-02 03:04:00'"),
        ("snowflake", "SALES.INFORMATION_SCHEMA.COLUMNS", "'2026-01-02 03:04:00.000000'"),
        ("trino", '"sales".INFORMATION_SCHEMA.COLUMNS', "TIMESTAMP '2026-01-02 03:04:00'"),
    ],
)
def test_what_duckdb_cannot_judge(kind, catalog, moment):
    warehouse = unconnected(kind)
    columns = warehouse.schema_catalog("gold", "sales")
    naive = datetime.fromisoformat("2026-01-02 03:04")
    sql = warehouse.as_text(sa.select(columns).where(columns.c.data_type > sa.literal(naive)))
    assert f"FROM {catalog}" in sql
    assert sql.endswith(f" > {moment}")


def test_bigquery_driver_finds_the_dataset_and_sends_the_timeout(monkeypatch, write_profile):
    jobs = []

    class Rows(list):
        schema, total_rows, num_dml_affected_rows = (bigquery.SchemaField("n", "INT64"),), 1, None

        def _should_use_bqstorage(self, *arguments, **options):
            return False

    def query(client, sql, job_config, page_size):
        jobs.append((sql, job_config.job_timeout_ms))
        return Rows([] if "INFORMATION_SCHEMA" in sql else [bigquery.Row((7,), {"n": 0})])

    datasets = [SimpleNamespace(dataset_id=name) for name in ("raw", "dbt_elementary")]
    monkeypatch.setattr(bigquery.Client, "list_datasets", lambda *_: datasets)
    monkeypatch.setattr(bigquery.Client, "get_table", lambda _, table: table)
    monkeypatch.setattr(bigquery.Client, "query_and_wait", query)
    write_profile(output_of("bigquery", execution_project="payer"))
    with connect() as warehouse:
        assert warehouse.schema == "dbt_elementary"
        assert warehouse.ask("SELECT '%%', '%(n)s'", lambda _, rows: list(rows), 1.5) == [(7,)]
        assert warehouse.rows(sa.select(sa.literal_column("7"))) == [(7,)]
    assert "`h`.`dbt_elementary`.INFORMATION_SCHEMA.COLUMNS" in jobs[0][0]
    assert jobs[1:] == [("SELECT '%%', '%(n)s'", "1500"), ("SELECT 7", "1800000")]


@pytest.mark.parametrize("table", ["Mixed Case", "mixed case", "PLAIN", "plain"])
def test_snowflakes_columns_are_filtered_by_bare_names(sent, database, table):
    database.execute('CREATE SCHEMA IF NOT EXISTS h."GOLD"')
    for name in ("Mixed Case", "PLAIN"):
        database.execute(f'CREATE OR REPLACE TABLE h."GOLD"."{name}" (id int)')
    warehouse = unconnected("snowflake")
    assert list(find_table(warehouse, ("h", "gold", table), 30).types) == ["id"]
    assert len(sent) == (3 if table == "mixed case" else 1)
    assert warehouse.elementary_schemas() == [CAPTURE_SCHEMA]
    warehouse.schema = CAPTURE_SCHEMA
    assert "dbt_models" in warehouse.columns()
    assert not [sql for sql in sent if ".COLUMNS" in sql and "lower(" in sql.lower()]


def test_bigquerys_pseudo_column_can_be_checked(sent, database, monkeypatch, write_profile):
    database.execute("CREATE SCHEMA h.raw; CREATE TABLE h.raw.events AS SELECT NULL::date AS _PARTITIONTIME, 7 AS id")
    position = "CASE WHEN column_name <> '_PARTITIONTIME' THEN ordinal_position END AS ordinal_position"
    database.execute(
        f"CREATE OR REPLACE VIEW h.all_columns AS SELECT * REPLACE ({position}) FROM information_schema.columns"
    )
    write_profile(output_of("bigquery", schema=CAPTURE_SCHEMA))
    check = {"name": "loaded", "type": "not_null", "table": "H.raw.events", "column": "_partitiontime"}
    Path("checks").mkdir()
    Path("checks/own.yml").write_text(json.dumps({"allow_tables": ["h.raw.events"], "checks": [check]}))
    [result] = run_checks(store="store.db", disable_samples=False).results.values()
    assert (result.status, result.sample.columns) == ("fail", ["id", "_PARTITIONTIME"])
    assert "`_PARTITIONTIME` AS " in sent[-1]


@pytest.mark.parametrize(("count", "parameters"), [(255, 256), (256, 0)])
def test_databricks_gets_at_most_256_parameters(count, parameters):
    warehouse, values = unconnected("databricks"), [f"it's {n}% \\ :a" for n in range(count)]
    query = sa.select(sa.column("id")).where(sa.column("id").in_(values), sa.column("n") > 1)
    compiled = warehouse._within_limit(query).compile(dialect=warehouse.dialect).construct_expanded_state()
    assert len(compiled.parameters) == parameters
    literals = sqlglot.parse_one(compiled.statement, "databricks").find_all(sqlglot.exp.Literal)
    assert {*map(str, compiled.parameters.values()), *(each.name for each in literals)} == {*values, "1"}


def test_snowflakes_timeout_lasts_for_one_statement():
    statements = []
    with unconnected("snowflake")._prepared(SimpleNamespace(exec_driver_sql=statements.append, invalidated=False), 1.5):
        assert statements == ["ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 2"]
    assert statements[1:] == ["ROLLBACK", "ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 1800"]


def test_snowflake_gets_nothing_but_the_queries(monkeypatch):
    connect_to_snowflake = MagicMock()
    monkeypatch.setattr("snowflake.connector.connect", connect_to_snowflake)
    session = connect_to_snowflake.return_value
    session.cursor().description, session.cursor().fetchmany.return_value = [("N", 0)], []
    warehouse = unconnected("snowflake")
    for number in "12":
        warehouse.rows(sa.select(sa.literal_column(number)))
    assert [call.args[0] for call in session.cursor().execute.call_args_list] == ["SELECT 1", "SELECT 2"]
    assert not session.rollback.called
    assert connect_to_snowflake.call_args.kwargs["session_parameters"] == {"STATEMENT_TIMEOUT_IN_SECONDS": 1800}


def test_cancelled_query_that_ends_quietly_is_a_timeout(monkeypatch):
    cancelled = threading.Event()
    monkeypatch.setattr("trino.dbapi.Cursor.execute", lambda *_: cancelled.wait(10))
    monkeypatch.setattr("trino.dbapi.Cursor.cancel", lambda _: cancelled.set())
    monkeypatch.setattr("trino.dbapi.Cursor.description", [("n", None)])
    monkeypatch.setattr("trino.dbapi.Cursor.fetchmany", lambda *_: [])
    with pytest.raises(QueryError, match="cancelled at its timeout") as failure:
        unconnected("trino").ask("SELECT 1", lambda _, rows: list(rows), 0.05)
    assert failure.value.timed_out
