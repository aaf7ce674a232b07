"""Stories of the captures, for audiences, and under the privacy rules."""

import json

import pytest
from support.bike_faults import FAULTS
from support.captures import CAPTURE_SCHEMA, capture_folder
from support.scenario import findings_of

from report.aggregator import aggregate
from report.model.copying import replace

NIGHTS = json.loads((capture_folder("orchard") / "expected.json").read_text())["nights"]


@pytest.mark.parametrize("night", [each for each in NIGHTS if each["causes"]], ids=lambda each: each["as_of"][:10])
def test_each_cause_planted_in_orchard_is_one_story(night, capture_duckdb):
    url = f"duckdb:///{capture_duckdb('orchard')}"
    stories = findings_of(url=url, schema=CAPTURE_SCHEMA, as_of=night["as_of"], days_back=40).stories
    assert sum(story.new for story in stories) == len(night["causes"])
    for cause in night["causes"]:
        [story] = [each for each in stories if any(one.subject in cause["subjects"] for one in each.incidents)]
        assert {each.subject for each in story.incidents} == set(cause["subjects"])
        assert story.cause.kind in cause["kinds"]
        assert set() < set(story.cause.nodes) <= set(cause["nodes"])


def test_harbors_drop_in_orders_is_one_story(capture_duckdb):
    url = f"duckdb:///{capture_duckdb('harbor-0.25')}"
    stories = findings_of(url=url, schema=CAPTURE_SCHEMA, as_of="2026-12-19T08:00").stories
    assert [(each.cause.kind, each.cause.nodes, len(each.incidents)) for each in stories if each.new] == [
        ("volume", ("source.harbor.shop.orders",), 5)
    ]


def test_an_audience_gets_the_failures_that_its_edit_caused(tmp_path, monkeypatch):
    project = FAULTS["literal in a view"].plant(tmp_path, "run", True)

    def failures_for(owner):
        with_audience = lambda history, options: aggregate(history, replace(options, within=f"owner:{owner}"))  # noqa: E731
        monkeypatch.setattr("support.scenario.aggregate", with_audience)
        stories = project.scenario.findings(as_of=project.as_of()).stories
        return {each.subject for story in stories for each in story.incidents if each.status == "fail"}

    assert failures_for("@stg_rides") == project.failing != set()
    # This team's edit of the same commit did no harm.
    assert failures_for("@stg_riders") == set()


@pytest.mark.parametrize(
    ("tags", "options", "is_shown"), [([], {}, True), (["pii"], {}, False), ([], {"disable_samples": True}, False)]
)
def test_a_diff_hides_the_strings_of_a_private_table(scenario, tags, options, is_shown):
    scenario.keep_samples_visible()
    people = scenario.model("people", scenario.source("people"), tags=tags)
    check = scenario.test("not_null", people, column="email")
    for days_ago, email, status in ((1, "email", "pass"), (0, "nullif(email, 'ana@example.com')", "fail")):
        sql = f"select {email} as email from analytics.people"
        scenario.night(days_ago).build(people, compiled_code=sql).result(check, status)
    [story] = scenario.findings(**options).stories
    [change] = story.cause.changes
    assert any("nullif" in line.text for line in change.diff)
    assert ("ana@example.com" in repr(story.cause)) is is_shown
