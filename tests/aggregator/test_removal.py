"""A test or model is removed only on evidence."""

import pytest
from support.scenario import at, night


@pytest.fixture
def orders(scenario):
    return scenario.model("orders")


@pytest.fixture
def gone(scenario, orders):
    """A test that failed until the night before last, beside one that has not run."""
    scenario.test("sibling", orders)
    gone = scenario.test("gone", orders)
    scenario.nights(gone, "fail fail -")
    return gone


@pytest.mark.parametrize("later", ["model.shop.orders", "test.shop.sibling"])
def test_a_test_is_removed_once_metadata_changed_and_its_table_or_a_sibling_ran_without_it(scenario, gone, later):
    scenario.forget(gone, changed_at=at(hours=12))
    scenario.nights(later, "success")
    assert scenario.json()["removed"] == [gone]


def test_a_removed_test_leaves_totals_and_incidents_but_stays_viewable_and_in_past_trends(scenario, orders, gone):
    scenario.forget(gone, changed_at=at(hours=12))
    scenario.nights("test.shop.sibling", "pass pass pass")
    findings = scenario.findings()
    assert (findings.score, findings.totals["fail"], findings.tables[orders].score.total) == (100, 0, 1)
    assert (findings.problems, findings.never_run) == ([], [])
    (incident,) = findings.incidents
    assert (incident.closed_at, incident.removed, incident.fixed) == (night().timestamp(), True, False)
    assert (findings.tests[gone].status, len(findings.tests[gone].rows)) == ("fail", 2)
    assert findings.trend.counts.sum(axis=1).tolist() == [2, 2, 1]


def test_a_test_newer_than_the_metadata_is_current(scenario, orders, gone):
    scenario.forget(gone, changed_at=night(5))
    scenario.nights(orders, "success")
    assert scenario.findings().totals["fail"] == 1


def test_a_test_is_current_while_only_other_tables_or_other_targets_have_run(scenario, orders, gone):
    scenario.nights(scenario.model("customers"), "success")
    scenario.run(at(hours=1), target_name="dev").build(orders)
    scenario.forget(gone, changed_at=at(hours=12))
    assert scenario.findings().totals["fail"] == 1


def test_a_test_still_in_the_metadata_is_current_however_long_it_has_not_run(scenario, orders, gone):
    scenario.forget("test.shop.sibling", changed_at=at(hours=12))
    scenario.nights(orders, "success")
    assert scenario.findings().totals["fail"] == 1


def test_items_of_a_package_whose_metadata_is_not_uploaded_are_current(scenario, orders):
    scenario.test("own", orders)
    foreign = scenario.test("foreign", orders, unique_id="test.vendor.foreign")
    scenario.nights(foreign, "fail -")
    scenario.nights("model.vendor.accounts", "error -")
    scenario.nights(orders, "success")
    scenario.forget(foreign, changed_at=at(hours=12))
    document = scenario.json()
    assert (document["removed"], len(document["incidents"])) == ([], 2)


def test_a_model_and_its_tests_go_after_any_later_invocation(scenario, orders):
    scenario.nights(scenario.test("kept", orders), "pass -")
    old = scenario.model("old")
    check, unit = scenario.test("check", old), scenario.unit_test("sums", old)
    scenario.night(1).result(unit, "fail").build(old, "error").result(check, "skipped")
    scenario.forget(old)
    scenario.forget(check, changed_at=at(hours=12))
    assert scenario.json()["removed"] == []
    scenario.run(command="seed")
    document = scenario.json()
    assert (document["removed"], document["badge"]) == ([old, check, unit], "green")
    assert [incident["removed"] for incident in document["incidents"]] == [True, True]
    assert [table["id"] for table in document["tables"]] == [orders]


def test_a_deleted_test_goes_though_no_other_row_of_the_metadata_changed(scenario, gone):
    scenario.forget(gone)
    scenario.nights("test.shop.sibling", "pass pass pass")
    assert scenario.json()["removed"] == [gone]


@pytest.mark.parametrize(("command", "is_removed"), [("build", True), ("run", False)])
def test_a_unit_test_goes_once_its_model_is_built_without_it(scenario, orders, command, is_removed):
    unit = scenario.unit_test("sums", orders)
    scenario.night(1).result(unit, "fail").build(orders, "skipped")
    scenario.run(command=command).build(orders)
    assert scenario.findings().tests[unit].removed is is_removed


def test_a_unit_test_goes_once_the_same_dbt_test_runs_without_it(scenario, orders):
    unit, check = scenario.unit_test("sums", orders), scenario.test("check", orders)
    scenario.run(night(1), command="test").result(unit, "fail").result(check)
    scenario.run(night(), command="test", selected=["check"]).result(check)
    assert scenario.json()["removed"] == []
    scenario.run(at(hours=1), command="test").result(check)
    assert scenario.json()["removed"] == [unit]


def test_a_retry_does_not_remove_the_unit_test_that_had_passed(scenario, orders):
    unit, check = scenario.unit_test("sums", orders), scenario.test("check", orders)
    scenario.night().result(unit).build(orders, "error").result(check, "skipped")
    scenario.run(at(hours=1)).build(orders).result(check)
    assert scenario.json()["removed"] == []


def test_a_freshness_check_goes_with_its_thresholds(scenario, orders):
    source = scenario.source("events", generated_at=f"{night():%F %T}")
    scenario.nights(source, "error -")
    scenario.nights(orders, "success")
    document = scenario.json()
    assert (document["removed"], document["incidents"][0]["removed"]) == ([source], True)
    assert source in [table["id"] for table in document["tables"]]


def test_a_freshness_check_that_is_newer_than_the_metadata_stays(scenario, orders):
    scenario.nights(scenario.source("events"), "error -")
    scenario.nights(orders, "success")
    assert scenario.json()["totals"]["fail"] == 1


def test_a_removed_source_takes_its_freshness_check_along(scenario):
    old, kept = scenario.source("old", freshness=True), scenario.source("kept", freshness=True)
    scenario.nights(old, "error -")
    scenario.nights(kept, "pass pass")
    scenario.forget(old, changed_at=at(hours=12))
    document = scenario.json()
    assert (document["removed"], document["score"], len(document["tables"])) == ([old], 100, 1)


def test_a_deleted_model_goes_once_its_job_has_run_without_it(build):
    kept, broken = build.model("kept"), build.model("broken")
    build.nights(kept, "success success")
    build.nights(broken, "error -")
    build.delete(broken)
    assert build.findings().tables[broken].removed


@pytest.mark.parametrize(("target", "is_removed"), [("dev", False), ("prod", True)])
def test_metadata_that_another_target_wrote_removes_nothing(build, target, is_removed):
    orders, other = build.model("orders"), build.model("other")
    check = build.test("check", orders)
    build.test("kept", other)
    build.nights(check, "fail")
    build.run(at(hours=4), [orders], command="run")
    build.run(at(hours=2), [other], target=target)
    build.delete(check, changed_at=at(hours=2))
    assert build.findings().tests[check].removed is is_removed


def test_a_unit_test_stays_when_a_varying_selection_passes_it_over(build):
    unit, shared = "unit_test.shop.orders.sums", build.model("shared")
    build.model("orders")
    build.run(at(hours=4), {unit: "fail", shared: "success"}, selection="state:modified+")
    build.run(at(hours=2), [shared], selection="state:modified+")
    assert not build.findings().tests[unit].removed


def test_builds_that_always_exclude_unit_tests_remove_none(build):
    unit, orders = "unit_test.shop.orders.sums", build.model("orders")
    for days in (1, 0):
        build.run(at(days=days, hours=7), {unit: "fail"}, command="test")
        build.run(night(days), [orders])
    assert not build.findings().tests[unit].removed
