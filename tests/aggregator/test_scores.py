"""Scores, badges and the verdict."""

import pytest

from report.model.findings import Score


@pytest.mark.parametrize(
    ("passed", "total", "badge"),
    [(9, 10, "green"), (8999, 10_000, "yellow"), (7, 10, "yellow"), (6999, 10_000, "red"), (0, 1, "red")],
)
def test_the_badge_is_judged_on_the_exact_ratio(passed, total, badge):
    assert Score(passed, total).badge == badge


def test_with_no_result_there_is_no_score_and_the_badge_is_grey():
    assert (Score().percent, Score(unbuilt_tables=1).badge) == (None, "grey")


def test_only_a_green_badge_is_held_back():
    assert (Score(1, 2, overdue_tests=1).badge, Score(1, 2, overdue_tests=1).held_back) == ("red", "")


def test_one_formula_serves_the_project_and_each_table_layer_owner_tag_and_dimension(scenario):
    staged = scenario.model("stg_orders", owner=["@ana"], tags=["daily"])
    facts = scenario.model("fct_orders", owner=["@bo"], tags=["daily"])
    untested = scenario.model("dim_dates", owner=["@bo"])
    scenario.model("int_steps", materialization="ephemeral")
    scenario.test("idle", untested)
    for number, status in enumerate(("pass", "pass", "warn")):
        scenario.nights(scenario.test("not_null", staged, column=f"c{number}"), status)
    for number, status in enumerate(("fail", "error", "skipped", "odd")):
        scenario.nights(scenario.test("unique", facts, column=f"c{number}"), status)
    scenario.nights(scenario.test("spanning", staged, facts), "pass")
    document = scenario.json()

    def ratios(kind):
        return {name: (each["passed"], each["total"]) for name, each in document["scores"][kind].items()}

    assert (document["score"], document["badge"], document["coverage"]) == (37.5, "red", {"tested": 2, "tables": 3})
    assert {table["id"]: (table["score"], table["badge"]) for table in document["tables"]} == {
        staged: (75, "yellow"),
        facts: (20, "red"),
        untested: (None, "grey"),
    }
    assert ratios("layer") == {"silver": (3, 4), "gold": (1, 5)}
    assert ratios("owner") == {"@ana": (3, 4), "@bo": (1, 5)}
    assert ratios("tag") == {"daily": (3, 8)}
    assert ratios("dimension").items() >= {"completeness": (2, 3), "uniqueness": (0, 4), "validity": (0, 0)}.items()
    assert document["scores"]["layer"]["gold"]["coverage"] == {"tested": 1, "tables": 2}
    assert document["scores"]["dimension"]["validity"]["coverage"] == {"tested": 0, "tables": 3}
    assert document["scores"]["dimension"]["completeness"]["coverage"]["tables"] == document["coverage"]["tables"]
    assert document["verdict"] == (
        "3 of 8 tests pass: 1 fails, 1 could not run, 1 warns, 1 was skipped and 1 has an unknown status."
    )


def test_a_green_badge_is_yellow_over_a_build_that_failed_was_partial_or_was_skipped(scenario):
    badges = {"success": "green", "error": "yellow", "partial success": "yellow", "skipped": "yellow"}
    for number, status in enumerate(badges):
        model = scenario.model(f"m{number}", owner=[status])
        scenario.night(1).build(model, "error").result(scenario.test(f"t{number}", model))
        scenario.night().build(model, status)
    findings = scenario.findings()
    assert {table.word: table.score.badge for table in findings.tables.values()} == badges
    assert {owner: score.badge for owner, score in findings.groups["owner"].items()} == badges
    assert (findings.score, findings.badge, findings.overall.held_back) == (100, "yellow", "3 tables were not built")
    assert findings.verdict == "All 4 tests pass, but 2 builds failed and 1 more table was not built, from one cause."


def test_a_failed_build_of_an_untested_table_holds_back_the_project(scenario):
    scenario.nights(scenario.test("check", scenario.model("orders")), "pass")
    scenario.nights(scenario.model("untested"), "error")
    assert scenario.findings().badge == "yellow"


def test_a_green_badge_is_yellow_over_an_overdue_test_and_the_page_says_why(scenario):
    late, timely = scenario.model("late"), scenario.model("timely")
    scenario.nights(scenario.test("a", late), "pass pass pass - - - -")
    scenario.nights(scenario.test("b", timely), "pass pass pass pass pass pass pass")
    findings = scenario.findings()
    assert [table.score.badge for table in findings.tables.values()] == ["yellow", "green"]
    assert (findings.score, findings.badge) == (100, "yellow")
    assert "1 test is overdue" in scenario.html().read_text("utf-8")
