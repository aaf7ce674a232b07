"""The report of what real dbt runs wrote, against answers computed from dbt's own artifacts."""

import json
import shutil
from functools import cache

import duckdb
import pytest
from support.captures import CAPTURE_NAMES, CAPTURE_SCHEMA, capture_folder
from support.scenario import findings_of, outputs_text, write_outputs

from report.model import wording
from report.render.summary import iso_time, render_json

WINDOW = {"schema": CAPTURE_SCHEMA, "as_of": "2027-01-01", "days_back": "32"}
CANARY = "pii.canary@example.com"
ARTIFACTS = "disable_dbt_artifacts_autoupload"
LIKELY_SETTINGS = {
    "elementary_test_results": "disable_tests_results",
    "test_result_rows": "test_sample_row_count",
    "dbt_run_results": "disable_run_results",
    "dbt_source_freshness_results": "disable_freshness_results",
    "dbt_invocations": "disable_dbt_invocation_autoupload",
    "dbt_columns": "columns_upload_strategy",
    **dict.fromkeys(("dbt_models", "dbt_tests", "dbt_sources", "dbt_seeds", "dbt_snapshots"), ARTIFACTS),
    "dbt_exposures": ARTIFACTS,
}


def expected_of(name):
    return json.loads((capture_folder(name) / "expected.json").read_text("utf-8"))


def statuses(document):
    return {test["id"]: test["status"] for test in document["tests"]}


def named(findings, fragment):
    (state,) = [state for state in findings.tests.values() if fragment in state.id]
    return state


def dates(incident):
    return iso_time(incident.opened_at)[:10], incident.closed_at and iso_time(incident.closed_at)[:10]


@pytest.fixture(scope="module")
def findings(capture_duckdb):
    return cache(lambda name: findings_of(url=f"duckdb:///{capture_duckdb(name)}", **WINDOW))


@pytest.fixture
def harbor(findings):
    return findings("harbor-0.25")


@pytest.fixture
def changed(capture_duckdb, tmp_path):
    """The JSON, and all that the outputs give away, after some statements ran on a copy of a capture."""

    def report(name, *statements, **options):
        copy = shutil.copy(capture_duckdb(name), tmp_path / "changed.duckdb")
        with duckdb.connect(copy) as connection:
            connection.execute(";".join([f"use {CAPTURE_SCHEMA}", *statements]))
        page = write_outputs(tmp_path, url=f"duckdb:///{copy}", **WINDOW, **options)
        return json.loads(page.with_suffix(".json").read_bytes()), outputs_text(page)

    return report


@pytest.mark.parametrize("warehouse", ["duckdb", "postgres"])
@pytest.mark.parametrize("name", CAPTURE_NAMES)
def test_the_json_agrees_with_dbt_in_every_entry(name, warehouse, findings, request):
    expected, rendered = expected_of(name), render_json(findings(name))
    if warehouse == "postgres":
        url = request.getfixturevalue("capture_postgres")(name)
        assert render_json(findings_of(url=url, **WINDOW)) == rendered
    document = json.loads(rendered)
    tests = statuses(document)

    def scored(entry):
        return {key: entry[key] for key in ("passed", "total", "badge")}

    def in_order(incidents):
        return sorted(incidents, key=lambda incident: (incident["test_id"], incident["opened_on"]))

    assert document["notices"] == []
    assert document["totals"].pop("unknown") == 0
    assert document["score"] == pytest.approx(100 * expected["project"]["passed"] / expected["project"]["total"])
    assert expected | {"incidents": in_order(expected["incidents"])} == {
        "totals": document["totals"],
        "project": scored(document),
        "tests": tests,
        "never_run": document["never_run"],
        "removed": document["removed"],
        "tables": {table["id"]: scored(table) for table in document["tables"] if table["total"]},
        "builds": {table["id"]: table["build_status"] for table in document["tables"] if table["build_status"]},
        "incidents": in_order(
            {
                "test_id": incident["subject"],
                "opened_on": incident["opened_at"][:10],
                "closed_on": incident["closed_at"] and incident["closed_at"][:10],
            }
            for incident in document["incidents"]
            if incident["subject"] in tests
        ),
    }


def test_a_failed_build_is_one_cause_that_its_retry_closes(harbor):
    (incident,) = [each for each in harbor.incidents if each.is_build]
    assert incident.subject == "model.harbor.stg_payments"
    assert 'invalid input syntax for type numeric: "12,50"' in incident.message
    assert wording.duration(incident.closed_at - incident.opened_at) == "5.5 h"
    skipped = harbor.executions.query("run == @incident.run and word == 'skipped'")
    assert set(incident.stopped) == set(skipped["subject"]) > {"model.harbor.fct_orders"}


def test_the_drop_in_orders_leaves_five_closed_anomaly_incidents(harbor):
    drop = [each for each in harbor.incidents if dates(each)[0] in ("2026-12-19", "2026-12-20")]
    anomalies = [each for each in drop if harbor.tests[each.subject].test.kind == "anomaly"]
    assert len(anomalies) == 5
    assert all(each.closed_at and not each.fixed for each in anomalies)


def test_the_night_without_a_run_is_a_gap_and_a_missed_night(harbor):
    document = json.loads(render_json(harbor))
    assert [day["day"] for day in document["trend"] if not day["total"]] == ["2026-12-21"]
    assert {job["name"]: job["missed"] for job in document["jobs"]}["dbt build"] == ["2026-12-21"]


def test_the_disabled_test_is_removed_but_not_fixed(harbor):
    state = named(harbor, "assert_legacy_channel_is_gone")
    assert (state.removed, state.status, state.incident) == (True, "warn", None)
    assert not [each for each in harbor.incidents if each.subject == state.id and each.fixed]


def test_markup_in_the_data_is_kept_as_stored(harbor):
    assert named(harbor, "accepted_values_stg_orders").detail.sample.rows[0][0] == "<b>on hold</b></script>"


def test_two_added_columns_are_one_test_with_both_changes(harbor):
    state = named(harbor, "schema_changes_from_baseline")
    assert state.status == "warn"
    assert [part.name for part in state.detail.parts] == ["column_added", "column_added"]
    assert len({part.column for part in state.detail.parts}) == 2


def test_the_stale_source_warns_and_then_fails_in_one_incident(harbor):
    state = harbor.tests["source.harbor.shop.web_events"]
    assert harbor.executions["word"][state.rows].tolist()[-4:] == ["pass", "warn", "error", "error"]
    assert (state.status, dates(state.incident)) == ("fail", ("2026-12-29", None))
    assert state.amount > state.detail.error_after > state.detail.warn_after


def test_missing_addresses_are_charted_and_go_to_the_tests_own_owner(harbor):
    assert named(harbor, "not_null_stg_customers_email").owners == ("@marketing",)
    assert any(any(series.anomalous) for series in named(harbor, "column_anomalies_stg_customers").detail.series)


def test_a_sql_error_is_told_apart_from_bad_data(harbor):
    state = named(harbor, "assert_page_views_are_positive")
    assert (state.status, state.summary) == ("error", 'column "view_count" does not exist')
    assert "view_count" in state.detail.sql


def test_the_negative_payment_is_the_one_new_cause_with_its_reach(harbor):
    (problem,) = [problem for problem in harbor.problems if problem.new]
    assert problem is harbor.problems[0]
    assert problem.incident.subject == named(harbor, "accepted_range_fct_orders_paid").id
    assert problem.skipped_tables == ["model.harbor.agg_daily_revenue", "model.harbor.rpt_weekly_revenue"]
    assert len(problem.skipped_tests) == 4
    assert problem.incident.reach.tables == 2
    assert problem.incident.reach.exposures == ("exposure.harbor.revenue_dashboard",)


def test_the_blind_volume_test_passes_and_shows_its_wide_band(harbor):
    state = named(harbor, "source_volume_anomalies_shop_orders")
    (series,) = state.detail.series
    assert (state.status, series.values[-1]) == ("pass", 30)
    assert series.lows[-1] == 0 and series.highs[-1] > 300


def test_the_small_last_run_leaves_the_whole_projects_state(harbor, capture_duckdb):
    last = findings_of(url=f"duckdb:///{capture_duckdb('harbor-0.25')}", select="last_invocation", **WINDOW)
    assert (last.overall.total, harbor.overall.total) == (5, 47)
    assert last.latest_result_at == harbor.latest_result_at


def test_only_the_test_that_comes_and_goes_is_flaky(harbor):
    assert [state.test.name for state in harbor.tests.values() if state.flaky] == ["unique_stg_payments_payment_id"]


def test_in_the_older_capture_every_skip_folds_under_the_build_that_never_works(findings):
    older = findings("harbor-0.16")
    (problem,) = [problem for problem in older.problems if problem.skipped_tests]
    assert (problem.incident.subject, problem.incident.at_least) == ("model.harbor.stg_payments", True)
    assert len(problem.skipped_tests) == 13


@pytest.mark.parametrize("name", CAPTURE_NAMES)
def test_the_stored_personal_address_is_withheld_even_when_samples_are_asked_for(name, changed):
    assert CANARY not in changed(name, disable_samples=False)[1]
    assert CANARY in changed(name, pii_tags=[])[1]


@pytest.mark.parametrize(
    ("name", "statement", "table"),
    [
        *(("harbor-0.25", "delete from", table) for table in LIKELY_SETTINGS),
        *(("harbor-0.16", "drop table", table) for table in LIKELY_SETTINGS),
        ("harbor-0.16", "delete from", "dbt_exposures"),
    ],
)
def test_without_any_one_table_the_rest_is_reported_with_a_notice(name, table, statement, changed):
    document, text = changed(name, f"{statement} {table}")
    expected = expected_of(name)
    tests = expected["tests"]
    if table == "dbt_run_results":
        tests = {key: status for key, status in tests.items() if not key.startswith("unit_test.")}
    if table == "dbt_tests":
        # Nothing shows that the disabled test is gone.
        tests |= dict.fromkeys(expected["removed"], "warn")
    assert statuses(document) == tests
    assert sum(document["totals"].values()) == len(tests)
    assert CANARY not in text
    if (name, statement, table) == ("harbor-0.16", "delete from", "dbt_exposures"):
        # Many projects have none, and dbt 1.8 writes no result that tells of them.
        assert document["notices"] == []
    else:
        (notice,) = document["notices"]
        assert notice.startswith(table) and LIKELY_SETTINGS[table] in notice


def test_with_no_metadata_at_all_the_result_rows_still_mark_personal_data(changed):
    drops = [f"drop table {table}" for table in ("dbt_models", "dbt_tests", "dbt_sources", "dbt_columns")]
    document, text = changed("harbor-0.25", *drops, disable_samples=False)
    assert statuses(document).items() >= expected_of("harbor-0.25")["tests"].items()
    assert "on hold" in text
    assert CANARY not in text
