"""Whole reports through Microsoft's drivers and the stand-in.

After a deliberate change to a query, rewrite the golden file: UPDATE_GOLDEN=1 pytest tests/warehouse -k golden
"""

import json
import re
from functools import cache
from pathlib import Path

import pytest
from support.captures import CAPTURE_SCHEMA
from support.golden import assert_golden, readable_tsql
from support.tds import profile_output
from support.tsql_lint import traps_in

from report import build_report
from report.model.errors import ReportError
from report.reader.elementary.fingerprint import fingerprint
from report.warehouse import connect

GOLDEN = Path(__file__).with_name("golden_tsql.sql")
# Elementary 0.16 knows no T-SQL, so each installation on Fabric chose its own types for times.
LAYOUTS = [("harbor-0.25", None), ("harbor-0.16", "datetime2"), ("harbor-0.16", "varchar")]


def report_json(folder, **connection):
    paths = {"file_path": folder / "report.html", "json_path": folder / "report.json"}
    build_report(**connection, **paths, schema=CAPTURE_SCHEMA, as_of="2027-01-01", days_back=9)
    return json.loads(paths["json_path"].read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def duckdb_json(capture_duckdb, tmp_path_factory):
    return cache(lambda name: report_json(tmp_path_factory.mktemp("duckdb"), url=f"duckdb:///{capture_duckdb(name)}"))


@pytest.fixture(scope="module")
def fabric_database(tds_server, capture_duckdb):
    return cache(lambda name, times: tds_server.add_database(f"{name} {times}", capture_duckdb(name), times))


@pytest.fixture
def fabric_json(stand_in, fabric_database, write_profile, tmp_path):
    def build(driver, name, times):
        profiles_dir = write_profile(profile_output(stand_in, driver, fabric_database(name, times)))
        return report_json(tmp_path, profiles_dir=profiles_dir)

    return build


@pytest.mark.parametrize(("name", "times"), LAYOUTS)
def test_report_equals_duckdbs(fabric_json, duckdb_json, stand_in, driver, name, times):
    found = fabric_json(driver, name, times)
    assert found["tests"]
    assert found == duckdb_json(name)
    assert {tsql: traps for tsql, values in stand_in.statements() if (traps := traps_in(tsql, values))} == {}


def test_faults_along_the_way_change_nothing(fabric_json, duckdb_json, stand_in, driver):
    stand_in.fail_queries(None, "drop", None, (24804, "Try again."), None, None, None, "drop")
    assert fabric_json(driver, "harbor-0.25", None) == duckdb_json("harbor-0.25")


def test_lost_connection_leaves_the_last_report(fabric_json, stand_in, driver, tmp_path):
    (tmp_path / "report.html").write_text("last night")
    stand_in.fail_queries(None, *["drop"] * 100)
    with pytest.raises(ReportError, match="the connection was lost"):
        fabric_json(driver, "harbor-0.25", None)
    assert (tmp_path / "report.html").read_text() == "last night"


def test_statements_match_the_golden_file(fabric_json, stand_in):
    sections, seen = [], set()
    for name, times in LAYOUTS:
        stand_in.reset()
        fabric_json("pyodbc", name, times)
        statements = {readable(tsql) for tsql, _ in stand_in.statements()} - seen
        seen |= statements
        sections += [f"-- {name}, times as {times or 'Elementary stores them'}", *sorted(statements)]
    assert_golden(GOLDEN, sections)


def readable(tsql):
    """With the schema named only after FROM, and each list of values as one mark."""
    tsql = re.sub(r"N'[^']*'(, N'[^']*')*", "?", tsql)
    return re.sub(rf"\[{CAPTURE_SCHEMA}\]\.\[\w+\]\.", "", readable_tsql(tsql))


@pytest.mark.parametrize(("name", "times"), LAYOUTS)
def test_the_fingerprint_is_one_statement(stand_in, fabric_database, write_profile, driver, name, times):
    profiles_dir = write_profile(profile_output(stand_in, driver, fabric_database(name, times)))
    with connect(profiles_dir=profiles_dir, schema=CAPTURE_SCHEMA) as warehouse:
        warehouse.columns()
        before = len(stand_in.statements())
        assert fingerprint(warehouse)
    assert [traps_in(tsql, values) for tsql, values in stand_in.statements()[before:]] == [set()]
