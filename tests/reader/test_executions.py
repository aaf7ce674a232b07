"""Statuses, times and the merging of the result tables."""

import time
from datetime import timedelta

import pytest
from support.scenario import AS_OF, at, night, stamp


@pytest.fixture
def orders(scenario):
    return scenario.model("orders")


def statuses(states, keys):
    return {name: states[key].status for name, key in keys.items()}


def test_each_stored_word_of_a_test_has_its_status_and_the_totals_add_up(scenario, orders):
    words = {word: word for word in ("pass", "warn", "fail", "error", "skipped")}
    words |= {"success": "pass", "FAIL": "fail", " Warn ": "warn", "quarantined": "unknown", None: "unknown"}
    tests = {word: scenario.test(f"t{number}", orders) for number, word in enumerate(words)}
    for word, test in tests.items():
        scenario.night().result(test, word)
    idle = scenario.test("idle", orders)
    findings = scenario.findings()
    assert statuses(findings.tests, tests) == words
    assert "quarantined" in findings.tests[tests["quarantined"]].summary
    assert findings.totals == {"pass": 2, "warn": 2, "fail": 2, "error": 1, "skipped": 1, "unknown": 2}
    assert (findings.score, [state.id for state in findings.never_run]) == (20, [idle])


@pytest.mark.parametrize("lost", [None, "dbt_run_results", "dbt_source_freshness_results"])
def test_a_stale_source_fails_and_one_that_cannot_be_checked_is_an_error(scenario, lost):
    words = {"pass": "pass", "warn": "warn", "error": "fail", "runtime error": "error"}
    sources = {word: scenario.source(word.replace(" ", "_"), freshness=True) for word in words}
    for word, source in sources.items():
        scenario.nights(source, "pass -")
        scenario.night().freshness(source, word)
    for row in scenario.rows["dbt_run_results"]:
        row["rows_affected"] = 1
    scenario.empty(*filter(None, [lost]))
    findings = scenario.findings()
    assert statuses(findings.tests, sources) == words
    assert [len(state.rows) for state in findings.tests.values()] == [2] * 4
    aged = lost != "dbt_source_freshness_results"
    summary = "The newest row was 2.5 days old; the limit is 2 days." if aged else "The source is stale."
    assert findings.tests[sources["error"]].summary == summary


def test_a_source_dated_to_the_year_one_is_empty(scenario):
    source = scenario.source("events", freshness=True)
    scenario.night().freshness(
        source, "error", max_loaded_at="0001-01-01T00:00:00+00:00", max_loaded_at_time_ago_in_s=6.39e10
    )
    assert "The source has no rows." in scenario.text()


def test_builds_keep_dbts_word_and_hooks_and_exposures_that_did_not_fail_are_not_reported(scenario):
    words = {"success": "pass", "error": "error", "partial success": "fail", "skipped": "skipped", "odd": "unknown"}
    models = {word: scenario.model(f"m{number}") for number, word in enumerate(words)}
    for word, model in models.items():
        scenario.night().build(model, word, rows_affected=-1, materialization=None, full_refresh=None)
    scenario.night().build("operation.shop.hook", "success").build(scenario.exposure("board"), "skipped")
    findings = scenario.findings()
    assert statuses(findings.tables, models) == words
    assert [(table.word, table.amount) for table in findings.tables.values()] == [(word, None) for word in words]
    assert (findings.tests, len(findings.executions)) == ({}, 5)


def test_when_nothing_ran_anew_the_earlier_result_stands(scenario, orders):
    failing, unseen = scenario.test("failing", orders), scenario.test("unseen", orders)
    scenario.nights(orders, "error no-op")
    scenario.nights(failing, "fail Reused")
    scenario.nights(unseen, "reused")
    findings = scenario.findings()
    assert (findings.tables[orders].status, findings.tests[unseen].status) == ("error", "not_run")
    assert (findings.tests[failing].status, findings.tests[failing].run) == ("fail", scenario.night(1).id)


def test_dbts_verdict_holds_unless_it_would_turn_a_bad_result_into_a_pass(scenario, orders):
    outcomes = {
        ("warn", "pass"): "warn",
        ("warn", "fail"): "warn",
        ("error", "fail"): "error",
        ("pass", "skipped"): "pass",
        ("pass", "warn"): "warn",
        ("pass", "fail"): "fail",
        ("pass", "error"): "error",
        ("skipped", "fail"): "fail",
    }
    tests = {pair: scenario.test("_".join(pair), orders) for pair in outcomes}
    for (by_dbt, by_elementary), test in tests.items():
        scenario.night().result(test, by_elementary, dbt={"status": by_dbt})
    findings = scenario.findings()
    assert statuses(findings.tests, tests) == outcomes
    assert len(findings.executions) == len(outcomes)


@pytest.mark.parametrize("lost", ["dbt_run_results", "elementary_test_results"])
def test_either_result_table_alone_is_enough(scenario, orders, lost):
    check = scenario.test("check", orders)
    scenario.nights(check, "pass error -")
    scenario.night().result(check, "fail", failures=7)
    scenario.drop(lost)
    state = scenario.findings().tests[check]
    assert (state.status, state.amount, len(state.rows), state.incident.run) == ("fail", 7, 3, scenario.night(1).id)
    assert state.message.startswith("Got 7 results")
    assert state.detail.sql == "select * from check"


def test_several_rows_of_one_execution_are_one_result_with_the_worst_status(scenario, orders):
    sweep = scenario.test("column_anomalies", orders, column="amount")
    parts = [{"test_sub_type": "min", "status": "pass"}, {"test_sub_type": "max", "status": "fail"}]
    scenario.night(1).result(sweep, "error", dbt=None)
    scenario.night().result(sweep, parts=[*parts, {"test_sub_type": "sum", "status": "warn"}], dbt=None)
    scenario.rows["elementary_test_results"] *= 2
    findings = scenario.findings()
    state = findings.tests[sweep]
    assert (findings.overall.total, state.status, len(state.rows)) == (1, "fail", 2)
    assert [part.name for part in state.detail.parts] == ["max", "sum", "min"]


def test_rows_with_no_invocation_id_still_make_one_point_a_run(scenario, orders):
    by_id, by_time = scenario.test("by_id", orders), scenario.test("by_time", orders)
    for days_ago in (1, 0):
        run = scenario.night(days_ago).result(by_id, "fail", invocation_id=None)
        run.result(by_time, "fail", invocation_id=None, test_execution_id=None, parts=[{}, {}], dbt=None)
    findings = scenario.findings()
    assert [(len(state.rows), bool(state.detail.sql)) for state in findings.tests.values()] == [(2, True)] * 2


def test_a_results_time_is_its_completion_else_its_detection_else_the_end_of_the_run(scenario, orders):
    tests = [scenario.test(name, orders) for name in ("a", "b", "c", "d", "e")]
    run, detected = scenario.night(), night() + timedelta(minutes=5)
    for test, completed in zip(tests, (stamp(night()), None, None, "whenever", "1970-01-01T00:00:00Z"), strict=True):
        parts = [] if test.endswith(".c") else [{}]
        times = {"detected_at": stamp(detected), "created_at": stamp(AS_OF)}
        run.result(test, "fail", dbt={"execute_completed_at": completed}, parts=parts, **times)
    findings = scenario.findings()
    times = [night(), detected, run.ended, detected, detected]
    assert [findings.tests[test].at for test in tests] == [each.timestamp() for each in times]
    assert findings.tests[tests[2]].seconds == 1


def test_the_latest_execution_wins_whichever_run_held_it_and_ties_go_to_the_worse(scenario, orders):
    retried, overtaken, untouched, tied, tied_too = (scenario.test(name, orders) for name in "abcde")
    slow = scenario.run().result(retried, "fail").result(untouched, "warn")
    scenario.run(at(hours=5), command="retry").result(retried, "pass").result(overtaken, "pass")
    slow.result(overtaken, "fail", dbt={"execute_completed_at": stamp(at(hours=4))})
    scenario.run(at(hours=1)).result(tied, "fail").result(tied_too, "pass")
    scenario.run(at(hours=1)).result(tied, "pass").result(tied_too, "warn")
    assert [state.status for state in scenario.findings().tests.values()] == ["pass", "fail", "warn", "fail", "warn"]


def test_the_window_is_the_days_that_end_at_as_of(scenario, orders):
    second = timedelta(seconds=1)
    times = {"early": at(days=7) - second, "first": at(days=7), "last": AS_OF, "late": AS_OF + second}
    tests = {name: scenario.test(name, orders) for name in times}
    for name, finished in times.items():
        scenario.run(finished - second).result(tests[name], "fail")
    found = statuses(scenario.findings(days_back=7).tests, tests)
    assert found == {"early": "not_run", "first": "fail", "last": "fail", "late": "not_run"}


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the host's zone cannot be changed here")
def test_neither_the_hosts_zone_nor_the_order_of_rows_changes_a_byte(scenario, orders, monkeypatch):
    for name in ("a", "b"):
        scenario.nights(scenario.test(name, orders), "pass fail - warn", sample=[{"id": 1}, {"id": 2}])
    scenario.nights(scenario.source("events", freshness=True), "warn error")
    scenario.keep_samples_visible()
    page = scenario.html().read_bytes()
    for rows in scenario.rows.values():
        rows.reverse()
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "Asia/Tokyo")
            time.tzset()
            assert scenario.html().read_bytes() == page
    finally:
        time.tzset()


def test_times_stored_as_text_with_offsets_are_placed_rightly(scenario, orders):
    inside, outside = scenario.test("inside", orders), scenario.test("outside", orders)
    scenario.shapes["elementary_test_results"]["detected_at"] = "VARCHAR"
    scenario.night().result(inside, "fail", detected_at="2027-01-29 22:00:00-11", dbt=None)
    scenario.night().result(outside, "fail", detected_at="2027-01-30T16:00:00+09:00", dbt=None)
    tests = scenario.findings(days_back=1).tests
    assert (tests[inside].at, tests[outside].at) == (at(hours=23).timestamp(), None)
    assert tests[inside].detail.sql


def test_a_message_may_hold_the_separator_of_joined_cells(scenario, orders):
    test = scenario.test("t", orders)
    scenario.night().result(test, "error", message="Bad value a\x1fb\x1fc.")
    assert scenario.findings().tests[test].message == "Bad value a\x1fb\x1fc."


def test_runs_that_each_hold_one_test_are_merged_like_any_others(scenario, orders):
    tests = {f"{number}": scenario.test(f"t{number}", orders) for number in range(40)}
    words = {name: "fail" if int(name) % 3 else "pass" for name in tests}
    for number, (name, test) in enumerate(tests.items()):
        scenario.run(at(hours=number + 1)).result(test, words[name])
    findings = scenario.findings()
    assert statuses(findings.tests, tests) == words
    assert len(findings.executions) == len(findings.runs) == 40


def test_a_pass_before_the_window_is_found_when_neither_invocations_nor_their_ids_reach_back(scenario, orders):
    test = scenario.test("t", orders)
    scenario.nights(test, "pass - - - - - fail fail")
    with_all = scenario.findings(days_back=3).tests[test].incident.id
    scenario.drop("dbt_run_results", "invocation_id")
    invocations = scenario.rows["dbt_invocations"]
    invocations[:] = sorted(invocations, key=lambda row: row["generated_at"])[-2:]
    assert scenario.findings(days_back=3).tests[test].incident.id == with_all
