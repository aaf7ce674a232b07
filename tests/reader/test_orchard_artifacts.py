"""The artifacts of real dbt runs give what Elementary's tables of the same runs do."""

import json

import pytest
from support.captures import capture_folder
from support.scenario import findings_of

from fixtures import captures
from report.aggregator import aggregate
from report.commands.tracing import add_lineage
from report.config import given_settings
from report.reader.artifacts.folders import ArtifactFolders
from report.reader.artifacts.source import ArtifactsSource
from report.reader.assembly import assemble
from report.render.summary import render_json

NIGHTS = [night["as_of"] for night in json.loads((capture_folder("orchard") / "expected.json").read_text())["nights"]]
# Nothing happens in the nights before the first fault.
NIGHTS = [*NIGHTS[:15:7], *NIGHTS[15:]]
AFTER_THE_EMPTY_BUILD = "2026-12-31T10:00"


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return ArtifactFolders([captures.unpack_artifacts(tmp_path_factory.mktemp("orchard"))])


def facts(findings):
    summary = json.loads(render_json(findings))
    # The artifacts name no commit, and a story's id is made from its commit.
    stories = [story | {"id": "", "cause": story["cause"] | {"commit": ""}} for story in summary["stories"]]
    return [stories, *(summary[key] for key in ("totals", "incidents", "tests", "signals", "advice"))]


@pytest.mark.parametrize(
    ("as_of", "days_back"), [*((night, 40) for night in NIGHTS), (AFTER_THE_EMPTY_BUILD, 40), (NIGHTS[-1], 2)]
)
def test_both_give_the_same_totals_incidents_and_stories(archive, capture_duckdb, as_of, days_back):
    window = {"as_of": as_of, "days_back": days_back}
    options = given_settings(window, str).options(now=None)
    history = assemble(ArtifactsSource(archive, options), options)
    add_lineage(history, "tests")
    from_tables = findings_of(url=f"duckdb:///{capture_duckdb('orchard')}", schema=captures.SCHEMA, **window)
    assert facts(aggregate(history, options)) == facts(from_tables)
