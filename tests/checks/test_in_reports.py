"""Checks among dbt's tests: in scores, incidents, gates and alerts, and under the privacy rules."""

import json
import shutil
from pathlib import Path

import pytest
from support.scenario import AS_OF, at, outputs_text, write_outputs

FAILING = {"type": "not_null", "column": "id"}
FILLED = {"type": "min_row_count", "min": 1}
CANARY = "canary@example.com"


@pytest.fixture
def project(scenario, shop):
    """dbt knows orders and people, which is tagged pii, but not strays."""
    scenario.keep_samples_visible()
    place = {"database_name": "scenario", "schema_name": "gold"}
    orders = scenario.model("fct_orders", alias="orders", owner=["@ana"], **place)
    scenario.model("people", tags=["PII"], **place)
    scenario.nights(scenario.test("ids", orders), "pass pass")
    with scenario.connect() as database:
        database.execute(
            "create schema gold; create table gold.orders as select null::int as id, 'plain-cell' as note;"
            f"create table gold.people as select null::int as id, '{CANARY}' as email, 98765 as salary;"
            "create table gold.strays as select null::int as id, 'stray-cell' as note"
        )
    return type(shop)("scenario", url=f"duckdb:///{scenario.write()}", as_of=at(hours=1).isoformat())


def summary(folder=Path(), **settings):
    return json.loads(write_outputs(folder, **settings).with_suffix(".json").read_text())


def test_checks_count_as_tests_of_their_table(project, scenario, run):
    project.write(FILLED, FAILING, {"type": "sql", "sql": "select * from DB.gold.orders"}, owners="@bo")
    found = summary(**project.settings)
    assert (found["totals"]["pass"], len(found["never_run"])) == (1, 3)
    assert any("3 checks have no result" in notice for notice in found["notices"])
    project.check()
    found = summary(**project.settings)
    assert [(test["id"], test["source"], test["status"], test["owners"]) for test in found["tests"]] == [
        ("check.orders.c0", "check", "pass", ["@bo"]),
        ("check.orders.c1", "check", "fail", ["@bo"]),
        ("check.orders.c2", "check", "fail", ["@bo"]),
        ("test.shop.ids", "dbt", "pass", ["@ana"]),
    ]
    assert (found["score"], found["tables"][0]["total"], len(found["incidents"]), found["notices"]) == (50, 4, 2, [])
    assert summary(**project.settings, select="suite:orders")["total"] == 3
    assert run("report", *project.flags, "--fail-on=fail").exit_code == 3


def test_alerts_follow_suites_and_the_category(project, run, web):
    project.write(FAILING, name="a")
    project.write(FAILING, name="b")
    project.check()
    rules = [{"select": "suite:b", "category": "custom SQL", "webhook_url": f"{web.url}/hook"}]
    Path("dqreport.yml").write_text(json.dumps({"alerts": {"rules": rules}}))
    run("monitor", *project.flags)
    project.write(FILLED, name="b")
    project.check(as_of=AS_OF)
    run("monitor", project.flags[0], f"--as-of={AS_OF}")
    alerts = [(alert["subject"], alert["change"]) for request in web.requests for alert in request.json["alerts"]]
    assert alerts == [("check.b.c0", "opened"), ("check.b.c0", "closed")]


def test_personal_data_never_reaches_the_store(project, run):
    joined = "select o.id, p.email as contact from DB.gold.orders o, DB.gold.people p"
    project.write(
        FAILING,
        FAILING | {"table": "DB.gold.people"},
        {"type": "unique", "column": "email", "table": "DB.gold.people"},
        {"type": "sql", "sql": joined, "table": "DB.gold.orders"},
        {"type": "sql", "sql": "select * from DB.gold.people where email::int > 0"},
        {"type": "sql_value", "sql": "select max(salary) from DB.gold.people"},
        FAILING | {"table": "DB.gold.strays"},
    )
    printed = run("check", *project.flags).output
    stored, page = (
        Path(".dqreport/store.db").read_bytes().decode("latin-1"),
        outputs_text(write_outputs(Path(), **project.settings)),
    )
    assert "plain-cell" in stored and "plain-cell" in page and "reads personal data" in page
    assert not [secret for secret in (CANARY, "98,765", "stray-cell") if secret in stored + page + printed]
    run("check", *project.flags, "--disable-samples=false")
    stored = Path(".dqreport/store.db").read_bytes().decode("latin-1")
    assert ("stray-cell" in stored, CANARY in stored) == (True, False)


def test_nor_does_what_is_built_from_it_or_any_value_without_samples(scenario, shop, run):
    scenario.keep_samples_visible()
    place = {"database_name": "scenario", "schema_name": "gold"}
    scenario.model("copied", scenario.model("people", tags=["pii"], **place), **place)
    scenario.model("plain", **place)
    with scenario.connect() as database:
        database.execute(f"create schema gold; create table gold.copied as select null::int id, '{CANARY}' email")
        database.execute("create table gold.plain as from gold.copied")
    for table, flags in (("copied", []), ("plain", ["--disable-samples"])):
        cast = {"type": "sql", "sql": f"select 1 from scenario.gold.{table} where email::int > 0"}
        shop.write(FAILING | {"table": f"gold.{table}"}, cast)
        printed = run("check", f"--url=duckdb:///{scenario.write()}", *flags).output
        assert "1 fail, 1 error" in printed
        assert CANARY not in printed + Path(".dqreport/store.db").read_bytes().decode("latin-1")


def test_a_check_is_private_below_a_mark_whichever_columns_its_table_takes(scenario, shop, run):
    place = {"database_name": "scenario", "schema_name": "gold"}
    people = scenario.model("people", **place)
    scenario.column(people, "email", tags=["pii"])
    notes = scenario.model("notes", people, **place)
    scenario.night(1).build(people, compiled_code="select id, note, email from raw.people")
    scenario.night(1).build(notes, compiled_code="select id, note from scenario.gold.people")
    scenario.night().result(scenario.test("ids", notes), "fail", sample=[{"note": "dbt-cell"}])
    with scenario.connect() as database:
        database.execute("create schema gold; create table gold.notes as select null::int id, 'check-cell' note")
    project = type(shop)("scenario", url=f"duckdb:///{scenario.write()}", as_of=at(hours=1).isoformat())
    project.write(FAILING | {"table": "DB.gold.notes"})
    assert "1 fail" in run("check", *project.flags).output
    page = outputs_text(write_outputs(Path(), **project.settings))
    assert "check-cell" not in page + Path(".dqreport/store.db").read_bytes().decode("latin-1")
    assert "dbt-cell" in page and "or a table that is built from it" in page


def test_sql_may_read_only_known_or_listed_tables(project):
    check = {"type": "sql", "sql": "select 1 from DB.gold.strays, DB.gold.orders, DB.gold.x", "table": "DB.gold.orders"}
    assert "catalog: scenario.gold.strays and scenario.gold.x." in project.check(check)[0].message
    project.write({"type": "sql", "sql": "select 1 from DB.gold.strays"}, allow_tables=["DB.gold.Strays"])
    assert project.check()[0].status == "fail"


def test_only_evidence_removes_a_check(shop):
    shop.write(FILLED, FAILING, name="a")
    shop.write(FAILING, name="b")
    shop.check()
    shop.write(FILLED, name="a")
    assert summary(**shop.settings, suites="checks/a.yml")["removed"] == ["check.a.c1"]
    Path("checks/b.yml").unlink()
    shop.check()
    shutil.rmtree("checks")
    found = summary(**shop.settings)
    assert (found["removed"], found["score"]) == (["check.a.c1", "check.b.c0"], 100)
    assert [incident["removed"] for incident in found["incidents"]] == [True, True]


def test_without_elementary_and_apart_from_other_warehouses(shop, postgres_shop):
    postgres_shop.check(FILLED)
    shop.write(FAILING)
    assert "another server or database" in " ".join(summary(**shop.settings)["notices"])
    shop.check()
    found = summary(**shop.settings)
    assert (found["score"], found["notices"], found["advice"]) == (0, [], [])
    assert [(table["id"], table["layer"]) for table in found["tables"]] == [("table.shop.gold.orders", "gold")]


def test_another_tools_folder_does_not_stop_the_report(project, run):
    Path("checks").mkdir()
    Path("checks/soda.yml").write_text("checks for orders: [row_count > 0]")
    result = run("report", *project.flags)
    assert (result.exit_code, "soda.yml" in result.stderr) == (0, True)
    assert run("report", *project.flags, "--suites=checks").exit_code == 2


@pytest.mark.parametrize("silent_days", [1, 90])
def test_a_scheduled_suite_that_stops_is_an_incident_until_it_runs_or_is_paused(shop, silent_days):
    def stops():
        found = summary(**shop.settings, as_of=AS_OF.isoformat())
        return [(each["subject"], each["opened_at"], each["closed_at"] is None) for each in found["incidents"]]

    schedule = {"cron": "0 2 * * *"}
    shop.write(FILLED, schedule=schedule)
    shop.check(as_of=at(days=silent_days, hours=6).isoformat())
    due = at(days=silent_days - 1, hours=6).isoformat()
    assert stops() == [("job.Suite orders", due, True)]
    shop.write(FILLED, schedule=schedule | {"enabled": False})
    assert stops() == []
    shop.write(FILLED, schedule=schedule)
    shop.check(as_of=at(hours=1).isoformat())
    assert stops() == [("job.Suite orders", due, False)]


def test_a_new_schedule_invents_no_past_outage(shop):
    shop.write(FILLED, schedule={"cron": "0 2 * * 1"})
    for days in (13, 6):
        shop.check(as_of=at(days=days, hours=6).isoformat())
    shop.write(FILLED, schedule={"cron": "0 2 * * *"})
    shop.check(as_of=at(hours=1).isoformat())
    assert summary(**shop.settings, as_of=AS_OF.isoformat())["incidents"] == []
