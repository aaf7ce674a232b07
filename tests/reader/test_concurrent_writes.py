"""dbt writes between the reader's queries, on Postgres."""

import json
import threading
from copy import deepcopy

import pytest
from support.outputs import every_output
from support.postgres import execute
from support.scenario import SCHEMA, at, readable, stamp

from report.reader.elementary.gaps import UPLOAD_NOTICE
from report.warehouse import Warehouse

WRITE_ORDER = ("dbt_run_results", "test_result_rows", "elementary_test_results", "dbt_invocations")
# The queries before this one read the columns, the results, the invocations and the metadata.
AFTER_RESULTS = 6


@pytest.fixture
def read_during(scenario, postgres_server, monkeypatch):
    """Loads `before`, and runs each statement just before the reader's query of that number."""
    url, lock, fetch = postgres_server.create_database(), threading.Lock(), Warehouse.fetch

    def read_during(before, writes, **options):
        def fetch_after_writing(*arguments):
            with lock:
                for _, sql in (write for write in writes if write[0] == read_during.queries):
                    execute(url, sql)
                read_during.queries += 1
                return fetch(*arguments)

        execute(url, f"drop schema if exists {SCHEMA} cascade; {before}")
        read_during.queries = 0
        monkeypatch.setattr(Warehouse, "fetch", fetch_after_writing)
        return scenario.findings(url=url, **options)

    return read_during


def insert(scenario, table, rows):
    only = deepcopy(scenario)
    only.rows, only.shapes = {table: rows}, {table: only.shapes[table]}
    return only.sql().split(";\n")[-2]


def test_a_run_that_is_being_stored_is_counted_once_with_its_own_details(scenario, read_during):
    scenario.keep_samples_visible()
    check = scenario.test("check", scenario.model("orders"))
    scenario.night(1).result(check, "warn", failures=1, sample=[{"from": "warn"}])
    before, known = scenario.sql(), {table: len(scenario.rows[table]) for table in WRITE_ORDER}
    scenario.night().result(check, "fail", failures=2, sample=[{"from": "fail"}] * 2)
    inserts = [insert(scenario, table, scenario.rows[table][known[table] :]) for table in WRITE_ORDER]
    seen = set()
    for first, gap in ((0, 2), (0, 30), (1, 1), (2, 0), (3, 4), (AFTER_RESULTS, 0)):
        findings = read_during(before, [(first + step * gap, sql) for step, sql in enumerate(inserts)])
        state, nights = findings.tests[check], 1 + (findings.tests[check].status == "fail")
        assert (findings.totals[state.status], findings.overall.total, len(findings.incidents)) == (1, 1, 1)
        assert (state.amount, len(state.rows), findings.trend.counts.sum()) == (nights,) * 3
        assert state.run in findings.runs
        assert state.detail.sample is None or state.detail.sample.rows == [[state.status]] * nights
        assert json.loads(every_output(findings)["json"])["tests"][0]["status"] == state.status
        seen.add(state.status)
    assert seen == {"warn", "fail"}


def test_an_invocation_that_is_stored_by_the_time_the_results_are_read_is_found(scenario, read_during):
    check = scenario.test("check", scenario.model("orders"))
    scenario.nights(check, "fail pass")
    invocation = insert(scenario, "dbt_invocations", [scenario.rows["dbt_invocations"].pop()])
    assert read_during(scenario.sql(), []).tests[check].status == "fail"
    assert read_during(scenario.sql(), [(AFTER_RESULTS, invocation)]).tests[check].status == "pass"


@pytest.fixture
def people(scenario):
    """Only one row of dbt_columns tells that the sample is personal."""
    scenario.keep_samples_visible()
    table = scenario.model("people")
    scenario.column(table, "email", tags=["pii"])
    scenario.nights(scenario.test("check", table), "fail", sample=[{"email": "CANARY"}], message="Found CANARY")
    return table


def page_of(findings):
    return readable(every_output(findings)["page"])


@pytest.mark.parametrize("table", ["dbt_columns", "dbt_models", "dbt_tests"])
def test_a_metadata_row_that_is_being_replaced_still_marks_personal_data(scenario, read_during, people, table):
    assert UPLOAD_NOTICE not in read_during(scenario.sql(), []).notices
    row = scenario.rows[table][-1]
    delete = f"delete from {SCHEMA}.{table} where unique_id = '{row['unique_id']}'"
    restore = insert(scenario, table, [row | {"generated_at": stamp(at(minutes=1))}])
    for deleted, restored in ((0, AFTER_RESULTS), (AFTER_RESULTS, -1)):
        findings = read_during(scenario.sql(), [(deleted, delete), (restored, restore)], disable_samples=False)
        assert "CANARY" not in page_of(findings)
        assert findings.tables[people].privacy.is_private
        assert findings.totals["fail"] == findings.overall.total == 1


def test_a_mark_that_arrives_during_the_read_counts(scenario, read_during, people):
    mark = insert(scenario, "dbt_columns", [scenario.rows["dbt_columns"].pop()])
    assert "CANARY" in page_of(read_during(scenario.sql(), []))
    findings = read_during(scenario.sql(), [(AFTER_RESULTS, mark)])
    assert "CANARY" not in page_of(findings)
    assert UPLOAD_NOTICE in findings.notices


def test_samples_are_left_out_until_the_run_that_refills_the_columns_has_ended(scenario, people):
    scenario.rows["dbt_columns"].pop()
    scenario.rows["dbt_columns"][0]["generated_at"] = stamp(at(minutes=15))
    findings = scenario.findings()
    assert ([state.detail.sample for state in findings.tests.values()], findings.notices) == ([None], [UPLOAD_NOTICE])
    scenario.run(at(minutes=20))
    assert all(state.detail.sample for state in scenario.findings().tests.values())
