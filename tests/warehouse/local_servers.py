"""Whole reports and checks on Trino, on ClickHouse's engine, and through Redshift's driver on Postgres.

pytest collects this file only when it is named, as `make test-warehouses` does. Trino needs DQ_TRINO_HOME.
"""

import json
import os
from pathlib import Path

import duckdb
import pytest
import sqlalchemy as sa
from support.captures import CAPTURE_SCHEMA, load_capture
from support.postgres import execute

from report import build_report, run_checks
from report.model.errors import QueryError
from report.reader.elementary.fingerprint import fingerprint
from report.warehouse import connect

ORDERS = """
    SELECT 1 AS id, 'it''s 100%' AS note, cast(10.5 AS decimal(10, 2)) AS total, timestamp '2026-01-01 10:00:00' AS seen
    UNION ALL SELECT 1, 'Zoë', cast(-0.01 AS decimal(10, 2)), timestamp '2026-01-01 11:00:00'
    UNION ALL SELECT NULL, 'a%%b', cast(3 AS decimal(10, 2)), timestamp '2026-01-01 12:00:00'
"""
ENDLESS = {
    "clickhouse": "SELECT sum(sipHash64(number)) FROM numbers(1000000000000)",
    "redshift": "SELECT pg_sleep(60)",
    "trino": "SELECT sum(a * b % (c + 1)) FROM "
    + ", ".join(f"UNNEST(sequence(1, 10000)) AS all_{name}({name})" for name in "abc"),
}


def captured_tables(path):
    with duckdb.connect(path, read_only=True) as database:
        for (name,) in database.execute("SELECT table_name FROM information_schema.tables").fetchall():
            yield f"{CAPTURE_SCHEMA}.{name}", database.table(f"{CAPTURE_SCHEMA}.{name}")


@pytest.fixture(scope="module")
def clickhouse(capture_duckdb, tmp_path_factory):
    from support.clickhouse import clickhouse_server

    folder = tmp_path_factory.mktemp("clickhouse")
    with clickhouse_server(folder / "data") as (port, run):
        run(f"CREATE DATABASE {CAPTURE_SCHEMA}")
        for name, table in captured_tables(capture_duckdb("harbor-0.25")):
            table.write_parquet(str(folder / name))
            run(f"CREATE TABLE {name} ORDER BY () AS SELECT * FROM file('{folder / name}', Parquet)")
        run("CREATE DATABASE gold")
        run(f"CREATE TABLE gold.orders ORDER BY () AS SELECT * FROM ({ORDERS}) SETTINGS session_timezone = 'UTC'")
        yield {"type": "clickhouse", "host": "127.0.0.1", "port": port}, "gold.orders"


@pytest.fixture(scope="module")
def trino(capture_duckdb, tmp_path_factory):
    from support.trino import trino_server

    home = os.environ.get("DQ_TRINO_HOME") or pytest.skip("DQ_TRINO_HOME is not set")
    with trino_server(Path(home), tmp_path_factory.mktemp("trino")) as (port, run):
        run(f"CREATE SCHEMA {CAPTURE_SCHEMA}")
        for name, table in captured_tables(capture_duckdb("harbor-0.25")):
            types = [{"FLOAT": "REAL", "TIMESTAMP": "TIMESTAMP(6)"}.get(str(each), str(each)) for each in table.types]
            typed = list(enumerate(zip(table.columns, types, strict=True)))
            run(f"CREATE TABLE {name} (" + ", ".join(f'"{column}" {kind}' for _, (column, kind) in typed) + ")")
            # Trino plans one JSON value much faster than many literals.
            cells = ", ".join(f"cast(cells[{position + 1}] AS {kind})" for position, (_, kind) in typed)
            rows = table.select("columns(*)::varchar").fetchall()
            step = 400_000 // max((len(json.dumps(row)) for row in rows), default=1)
            for start in range(0, len(rows), step):
                source = "UNNEST(cast(json_parse(?) AS array(array(varchar)))) AS loaded(cells)"
                run(f"INSERT INTO {name} SELECT {cells} FROM {source}", [json.dumps(rows[start : start + step])])
        run("CREATE SCHEMA gold")
        run(f"CREATE TABLE gold.orders AS {ORDERS}")
        output = {"type": "trino", "host": "127.0.0.1", "port": port, "user": "me", "database": "memory"}
        yield output, "memory.gold.orders"


@pytest.fixture(scope="module")
def redshift(postgres_server):
    from support.redshift import SVV_COLUMNS, redshift_front

    url = load_capture("harbor-0.25", postgres_server.create_database())
    execute(url, f"{SVV_COLUMNS}; CREATE SCHEMA gold; CREATE TABLE gold.orders AS {ORDERS}")
    url = sa.make_url(url)
    with redshift_front(url.port) as port:
        output = {"type": "redshift", "host": "127.0.0.1", "port": port, "dbname": url.database, "sslmode": "disable"}
        yield output | {"user": url.username, "password": "unused"}, f"{url.database}.gold.orders"


@pytest.fixture(params=["clickhouse", "redshift", "trino"])
def server(request, write_profile):
    output, orders = request.getfixturevalue(request.param)
    write_profile(output)
    return request.param, orders


def report_json(**connection):
    build_report(**connection, file_path="report.html", json_path="report.json", as_of="2027-01-01", days_back=9)
    return json.loads(Path("report.json").read_text(encoding="utf-8"))


def test_report_equals_duckdbs(server, capture_duckdb):
    found = report_json()
    assert len(found["tests"]) >= 47
    assert found == report_json(url=f"duckdb:///{capture_duckdb('harbor-0.25')}")


def test_the_fingerprint_repeats(server):
    with connect() as warehouse:
        assert fingerprint(warehouse) == fingerprint(warehouse) is not None


def test_checks(server):
    orders = server[1]
    checks = [
        ({"type": "not_null", "column": "ID"}, "fail", 1),
        ({"type": "unique", "column": "id"}, "fail", 2),
        ({"type": "in_set", "column": "note", "values": ["it's 100%", "a%%b", "back\\"]}, "fail", 1),
        ({"type": "between", "column": "total", "min": 0, "max": 10.49}, "fail", 2),
        (
            {"type": "between", "column": "seen", "min": "2026-01-01 10:00:00.5", "max": "2026-01-01 13:00+01"},
            "fail",
            1,
        ),
        ({"type": "column_type", "column": "total", "data_type": "decimal(10,2)"}, "pass", None),
        ({"type": "sql", "sql": f"select * from {orders} where note = 'a%%b' or note like '%ë'"}, "fail", 2),
        ({"type": "sql_value", "sql": f"select count(*) from {orders}", "expect": 3}, "pass", None),
        ({"type": "sql", "sql": f"select absent from {orders}"}, "error", None),
    ]
    entries = [{"name": f"c{number}", "table": orders} | check[0] for number, check in enumerate(checks)]
    Path("checks").mkdir()
    Path("checks/orders.yml").write_text(json.dumps({"allow_tables": [orders], "checks": entries}))
    results = list(run_checks(disable_samples=False, store="store.db").results.values())
    assert [(each.status, each.failing_rows) for each in results] == [check[1:] for check in checks], results
    assert "absent" in results[-1].message
    assert "Zoë" in results[2].sample.rows[0]


def test_timeout_stops_a_query_and_the_next_one_runs(server):
    with connect() as warehouse:
        with pytest.raises(QueryError) as failure:
            warehouse.ask(ENDLESS[server[0]], lambda _, rows: next(rows), 1)
        assert failure.value.timed_out
        assert warehouse.ask("SELECT 1", lambda _, rows: list(rows), 30) == [(1,)]


@pytest.mark.parametrize("server", ["clickhouse", "redshift"], indirect=True)
def test_nothing_can_be_written(server):
    with connect() as warehouse, pytest.raises(QueryError, match=r"read-?only"):
        warehouse.ask("DROP TABLE gold.orders", lambda *_: None, 30)
