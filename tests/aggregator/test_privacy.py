"""What is withheld is looked for in the inflated bytes of every output."""

import re

import pytest
from support.outputs import every_output
from support.scenario import points

from report.model.withholding import safe_sql


@pytest.fixture(autouse=True)
def known_tags(scenario):
    scenario.keep_samples_visible()


def fail_quoting(scenario, test, word, **columns):
    """The word reaches the warehouse in last night's sample and in the error of the night before."""
    scenario.night(1).result(test, "error", message=f"Database Error in test\n  bad value MESSAGE-{word}", **columns)
    scenario.night().result(test, "fail", sample=[{"renamed": f"SAMPLE-{word}"}], **columns)


def given_away(text):
    return set(re.findall(r"(?:SAMPLE|MESSAGE|DIMENSION)-\w+", text))


def shown(*words):
    return {f"{place}-{word}" for word in words for place in ("SAMPLE", "MESSAGE")}


def test_each_mark_of_personal_data_withholds_samples_and_messages_even_when_samples_are_asked_for(scenario):
    plain, tagged = scenario.model("plain"), scenario.model("tagged", tags=["PII"])
    by_column, by_meta = scenario.source("by_column"), scenario.seed("by_meta")
    scenario.column(by_column, "email", tags=["Pii"])
    scenario.column(by_meta, "email", meta={"pii": True})
    tests = {
        "plain": scenario.test("plain", plain),
        "enabled": scenario.test("enabled", plain, meta={"disable_test_samples": False}),
        "own_tag": scenario.test("own_tag", plain, tags=["pii"]),
        "own_meta": scenario.test("own_meta", plain, meta={"PII": "yes"}),
        "table": scenario.test("table", tagged, model_tags=[]),
        "other_table": scenario.test("relationships", plain, tagged, column="id", model_tags=[]),
        "column": scenario.test("not_null", by_column, column="id"),
        "column_meta": scenario.test("column_meta", by_meta),
        "switch": scenario.test("switch", plain, meta={"disable_test_samples": True}),
    }
    for word, test in tests.items():
        fail_quoting(scenario, test, word)
    fail_quoting(scenario, scenario.test("result_row", plain), "result_row", tags=["pii"])
    assert given_away(scenario.text()) == shown("plain", "enabled")
    assert given_away(scenario.text(disable_samples=False)) == shown("plain", "enabled")


def test_the_list_of_tags_is_configurable(scenario):
    for tag in ("pii", "secret"):
        fail_quoting(scenario, scenario.test(tag, scenario.model(tag, tags=[tag])), tag)
    assert given_away(scenario.text(pii_tags=["SECRET"])) == shown("pii")


def test_the_kind_of_error_and_the_counts_are_kept_and_the_report_says_what_was_withheld(scenario):
    people = scenario.model("people", tags=["pii"])
    failing, broken = scenario.test("failing", people), scenario.test("broken", people)
    scenario.night().result(failing, "fail", failures=3, failed_row_count=6, sample=[{"id": 1}])
    scenario.night().result(broken, "error")
    failing, broken = (scenario.findings().tests[test] for test in (failing, broken))
    assert (failing.message, failing.summary, failing.detail.sample) == ("Got 3 results.", "6 rows fail.", None)
    assert broken.message.startswith("Database Error.") and "withheld" in broken.message
    assert failing.withheld and failing.withheld in scenario.text()


def test_errors_of_personal_tables_their_readers_unit_tests_and_freshness_checks_are_withheld(scenario):
    source = scenario.source("people", freshness=True, tags=["pii"])
    reader, people = scenario.model("reader", source), scenario.model("people", tags=["pii"])
    for word, model in (("reader", reader), ("own", people), ("plain", scenario.model("plain"))):
        scenario.night(1).build(model, "error", message=f"Database Error\n  MESSAGE-{word}")
    scenario.night().build(people).result(scenario.unit_test("masks", people), "fail")
    scenario.rows["dbt_run_results"][-1]["message"] = "actual differs: MESSAGE-unit"
    scenario.night().freshness(source, "runtime error", error="bad date MESSAGE-source")
    assert given_away(scenario.text()) == {"MESSAGE-plain"}


def test_dimension_values_and_extremes_of_personal_tables_are_withheld_but_counts_are_charted(scenario):
    people = scenario.model("people", tags=["pii"])
    split, sweep = scenario.test("dimension_anomalies", people), scenario.test("column_anomalies", people, column="pay")
    quoting = {"message": "Odd: DIMENSION-told", "test_results_query": "select 'DIMENSION-sql'"}
    stored = points([100, 5], dimension="email", dimension_value="DIMENSION-value")
    scenario.night().result(split, "warn", test_sub_type="dimension", sample=stored, **quoting)
    scenario.night().result(sweep, "warn", test_sub_type="max", sample=points([100, 987654]), message="Was 987654")
    text = scenario.text()
    assert given_away(text) == set()
    assert not re.search("987,?654", text)
    assert scenario.findings().tests[split].detail.series[0].values == [100, 5]


def test_the_sample_that_a_skipped_or_removed_test_left_behind_is_withheld(scenario):
    people = scenario.model("people", tags=["pii"])
    skipped, removed = scenario.test("skipped", people), scenario.test("removed", people)
    for test in (skipped, removed):
        scenario.night(1).result(test, "fail", sample=[{"id": "SAMPLE-old"}], tags=[])
    scenario.night().result(skipped, "skipped", tags=[])
    scenario.forget(removed, changed_at=scenario.night().ended)
    assert given_away(scenario.text(disable_samples=False)) == set()


@pytest.mark.parametrize("table", ["dbt_models", "dbt_tests", "dbt_columns"])
def test_where_tags_cannot_be_known_samples_are_left_out_unless_asked_for(scenario, table):
    fail_quoting(scenario, scenario.test("check", scenario.model("orders")), "a")
    scenario.empty(table)
    text = scenario.text()
    assert given_away(text) == ({"MESSAGE-a"} if table == "dbt_columns" else set())
    assert "--disable-samples false" in text
    assert given_away(scenario.text(disable_samples=False)) == shown("a")


def test_samples_are_left_out_of_a_test_or_table_that_the_metadata_has_not_caught_up_with(scenario):
    orders, new_table = scenario.model("orders"), scenario.source("new_table")
    tests = {name: scenario.test(name, orders) for name in ("known", "new_test")}
    tests["new_table"] = scenario.test("new_table", new_table)
    for word, test in tests.items():
        scenario.night().result(test, "fail", sample=[{"id": f"SAMPLE-{word}"}])
    scenario.forget(tests["new_test"])
    scenario.forget(new_table)
    assert given_away(scenario.text()) == {"SAMPLE-known"}


def test_a_table_without_metadata_is_still_marked_by_its_columns_and_its_tests_results(scenario):
    by_column, by_result = scenario.model("by_column"), scenario.model("by_result", tags=["pii"])
    scenario.column(by_column, "email", tags=["pii"])
    fail_quoting(scenario, scenario.test("a", by_column), "column")
    scenario.night(1).result(scenario.test("b", by_result), "pass")
    for model in (by_column, by_result):
        scenario.night().build(model, "error", message="MESSAGE-build")
    scenario.empty("dbt_models", "dbt_tests")
    assert given_away(scenario.text(disable_samples=False)) == set()


def test_metadata_that_is_cut_short_never_lifts_a_mark(scenario):
    plain, people = scenario.model("plain"), scenario.model("people")
    scenario.column(people, "email", tags=["pii"])
    by_tags, by_meta = scenario.model("by_tags"), scenario.model("by_meta")
    scenario.column(by_tags, "email", tags='["contact", "p')
    scenario.column(by_meta, "email", meta='{"pii": true, "note": "cut sh')
    tests = {
        "plain": scenario.test("plain", scenario.model("wordy", meta='{"note": "cut sh')),
        "before_cut": scenario.test("before_cut", plain, tags='["pii", "fin'),
        "at_cut": scenario.test("at_cut", plain, tags='["finance", "pii'),
        "after_cut": scenario.test("after_cut", plain, tags='["finance", '),
        "switch": scenario.test("switch", plain, meta='{"note": "cut sh'),
        "lineage": scenario.test("lineage", plain, depends_on_nodes=f'["{plain}", "{people[:-2]}'),
        "table_tags": scenario.test("table_tags", scenario.model("cut", tags='["gold", "pi')),
        "table_meta": scenario.test("table_meta", scenario.model("meta", meta='{"tags": ["pii"], "note": "cut')),
        "column_tags": scenario.test("column_tags", by_tags),
        "column_meta": scenario.test("column_meta", by_meta),
    }
    for word, test in tests.items():
        fail_quoting(scenario, test, word)
    text = scenario.text()
    assert given_away(text) == shown("plain")
    assert "could not be read" in scenario.findings().tests[tests["after_cut"]].withheld


def test_a_mark_flows_down_the_lineage_until_a_table_says_that_it_is_clean(scenario):
    people = scenario.model("people", meta={"pii": True})
    inlined = scenario.model("inlined", people, materialization="ephemeral")
    child = scenario.model("child", inlined)
    totals = scenario.model("totals", child, meta={"pii": False})
    again = scenario.source("again", schema_name="analytics", identifier="child")
    tables = {
        "grandchild": scenario.snapshot("grandchild", child),
        "totals": totals,
        "below_totals": scenario.model("below_totals", totals),
        "rejoined": scenario.model("rejoined", totals, child),
        "own_mark": scenario.model("own_mark", totals, tags=["pii"], meta={"pii": False}),
        "same_table": scenario.model("same_table", again),
        "unset": scenario.model("unset", child, meta={"pii": None}),
    }
    for word, table in tables.items():
        fail_quoting(scenario, scenario.test(word, table), word)
        scenario.night(1).build(table, "error", message=f"Database Error\n  MESSAGE-build_{word}")
    # The build of totals still reads personal data.
    assert given_away(scenario.text()) == shown("totals", "below_totals") | {"MESSAGE-build_below_totals"}


def test_a_build_reads_what_its_ephemeral_parents_read(scenario):
    people = scenario.model("people", tags=["pii"])
    inlined = scenario.model("inlined", people, materialization="ephemeral", meta={"pii": False})
    scenario.night().build(scenario.model("child", inlined), "error", message="MESSAGE-child")
    assert given_away(scenario.text()) == set()


@pytest.mark.parametrize("tags", [[], ["pii"]])
def test_a_hook_may_quote_any_private_table(scenario, tags):
    scenario.model("people", tags=tags)
    scenario.night().build("operation.shop.hook", "error", message="MESSAGE-hook")
    assert given_away(scenario.text()) == (set() if tags else {"MESSAGE-hook"})


def test_unknown_marks_flow_down_too(scenario):
    source = scenario.source("people")
    child = scenario.model("child", scenario.model("staged", source))
    fail_quoting(scenario, scenario.test("check", child), "a")
    stored = points([100, 5], dimension_value="DIMENSION-a")
    scenario.night().result(scenario.test("dimension_anomalies", child), "warn", sample=stored)
    scenario.forget(source)
    assert given_away(scenario.text()) == set()
    assert given_away(scenario.text(disable_samples=False)) == shown("a") | {"DIMENSION-a"}


def test_a_project_that_describes_no_column_still_says_why_a_build_failed(scenario):
    scenario.night().build(scenario.model("orders"), "error", message="Database Error\n  MESSAGE-why")
    scenario.empty("dbt_columns")
    assert given_away(scenario.text()) == {"MESSAGE-why"}


def test_disable_samples_keeps_every_value_from_every_output_and_keeps_the_counts(scenario):
    source = scenario.source("orders", freshness=True)
    orders = scenario.model("orders", source)
    fail_quoting(scenario, scenario.test("check", orders), "a")
    scenario.night().freshness(source, "runtime error", error="bad date MESSAGE-source")
    pivot = "select sum(case when city = 'SAMPLE-sql' then 1 end) from kept_name"
    scenario.night().build(orders, "error", message="bad MESSAGE-build", compiled_code=pivot)
    scenario.night().result(scenario.unit_test("adds", orders), "fail")
    scenario.rows["dbt_run_results"][-1]["message"] = "actual differs: MESSAGE-unit"
    split = scenario.test("dimension_anomalies", orders)
    quoting = {"message": "Odd: DIMENSION-told", "test_results_query": "select DIMENSION-sql"}
    stored = points([100, 5], dimension_value="DIMENSION-a")
    scenario.night().result(split, "warn", test_sub_type="dimension", sample=stored, **quoting)
    sweep = scenario.test("column_anomalies", orders, column="pay")
    scenario.night().result(sweep, "warn", test_sub_type="max", sample=points([100, 987654]))

    def everything(**options):
        others = every_output(scenario.findings(**options))
        del others["page"]
        return scenario.text(**options) + "".join(others.values())

    # A monitor's own SQL is never shown, as it cannot be run.
    assert len(given_away(everything())) == 8
    text = everything(disable_samples=True)
    assert given_away(text) == set()
    assert not re.search("987,?654", text)
    assert "kept_name" in text
    assert scenario.findings(disable_samples=True).tests[split].detail.series[0].values == [100, 5]


@pytest.mark.parametrize(
    ("sql", "kept"),
    [
        ("a in ('x', 'O''Hara', '') and b = N'y'", "a in ('…', '…', '') and b = N'…'"),
        ("-- it's\nselect 'x' as \"it's\", 'y' /* ' */, '--z'", "-- it's\nselect '…' as \"it's\", '…' /* ' */, '…'"),
        (r"('O\'Hara', '\', 'x')", "('…', '…', '…')"),
        ("select 'cut sh", "select '…'"),
    ],
)
def test_strings_are_taken_out_of_sql(sql, kept):
    assert safe_sql(sql) == kept


def test_charts_of_passing_tests_can_be_left_out(scenario):
    for status in ("pass", "warn"):
        stored = points([100], dimension_value=f"DIMENSION-{status}")
        scenario.night().result(scenario.test("dimension_anomalies"), status, sample=stored)
    assert given_away(scenario.text(disable_passed_test_metrics=True)) == {"DIMENSION-warn"}


@pytest.mark.parametrize("mark", ["column", "cut parents"])
def test_a_mark_in_words_or_a_lost_parent_makes_a_table_private(scenario, mark):
    people = scenario.model("people", **({"depends_on_nodes": '["model.shop.a", "mod'} if mark != "column" else {}))
    scenario.column(people, "email", meta={"pii": "true"} if mark == "column" else {})
    assert scenario.findings().tables[people].privacy.is_private


def test_a_function_may_read_any_marked_table(scenario):
    user = scenario.model("user", "function.shop.email_of")
    assert not scenario.findings().tables[user].privacy.is_private
    scenario.model("people", tags=["pii"])
    assert scenario.findings().tables[user].privacy.is_private


def test_the_columns_of_a_pivot_are_values_too():
    sql = """select sum(who = 'Ann Lee') as "Ann Lee", sum(who = 'Bo') AS total_bo, 1 as boat"""
    assert safe_sql(sql) == """select sum(who = '…') as "…", sum(who = '…') AS "…", 1 as boat"""
