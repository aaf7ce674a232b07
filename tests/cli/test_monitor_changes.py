"""What `dqreport monitor` says when results, tests, jobs or names change after an alert."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.monitoring import heard
from support.scenario import SCHEMA, Scenario, at

OPENED, CLOSED, REMOVED = (f"{change} ids on orders fail" for change in ("opened", "closed", "removed"))


def take_back(shop, invocation):
    for rows in shop.rows.values():
        rows[:] = [row for row in rows if row.get("invocation_id") != invocation.id]


@pytest.mark.parametrize(
    ("truth", "stray", "alerts"),
    [("fail", "pass", [[OPENED], [CLOSED], [OPENED]]), ("pass", "fail", [[], [OPENED], [CLOSED]])],
)
def test_a_result_that_stops_counting_is_put_right(monitor, shop, truth, stray, alerts):
    shop.nights(shop.check, truth)
    told = [monitor()]
    invocation = shop.run(at(hours=1))
    invocation.result(shop.check, stray)
    told.append(monitor())
    take_back(shop, invocation)
    assert [*told, monitor(), monitor()] == [*alerts, []]


def test_a_failure_that_left_the_window_is_not_closed(monitor, shop):
    shop.nights(shop.check, "fail - - -")
    shop.nights(shop.test("other", shop.orders), "- - - pass")
    assert (monitor(days_ago=3), monitor("--days-back=1")) == ([OPENED], [])


@pytest.mark.parametrize("days_back", [30, 1])
def test_a_removed_test_is_removed_and_not_fixed(monitor, shop, web, days_back):
    shop.nights(shop.check, "fail - -")
    shop.nights(shop.test("other", shop.orders), "pass pass pass")
    flags = (f"--days-back={days_back}", f"--slack-webhook={web.url}/slack")
    assert monitor(*flags, days_ago=2) == [OPENED]
    shop.forget(shop.check, changed_at=at(hours=7))
    assert monitor(*flags) == [REMOVED]
    assert web.to("/slack")[0].json["text"] == "shop (prod): Removed: ids on orders"
    assert monitor(*flags) == monitor(to="/new") == []


def test_a_unit_test_outside_the_window_is_removed_only_by_a_build_without_it(monitor, shop):
    shop.night(4).build(shop.unit_test("adds_up", shop.orders), "fail")
    shop.run(at(days=2, hours=1), command="run").build(shop.orders)
    shop.run(at(hours=1), command="build").build(shop.orders)
    changes = [monitor("--days-back=1", days_ago=days_ago) for days_ago in (4, 2, 0)]
    assert [[alert.split()[0] for alert in alerts] for alerts in changes] == [["opened"], [], ["removed"]]


def test_a_selection_hides_no_fix_and_removes_nothing(monitor, shop):
    shop.nights(shop.check, "fail fail pass")
    shop.nights(shop.test("other", shop.model("visits")), "pass pass pass")
    assert monitor(days_ago=2) == [OPENED]
    assert [monitor("--select=visits", days_ago=days_ago) for days_ago in (1, 0)] == [[], [CLOSED]]


def test_a_channel_that_meta_stops_naming_hears_of_the_end(monitor, shop, web):
    own = shop.test("routed", shop.orders, meta={"channel": "web"})
    shop.nights(own, "fail pass")
    Path("dqreport.yml").write_text(json.dumps({"chat": web.slack_settings}))
    monitor(to=None, days_ago=1)
    shop.forget(own)
    shop.test("routed", shop.orders)
    monitor(to=None)
    assert [(each.json["channel"], "Fixed" in each.json["text"]) for each in web.requests] == [("web", True)]


@pytest.mark.parametrize("flags", [["--env=live"], ["--project-name=store"]])
def test_a_new_name_repeats_nothing(monitor, shop, flags):
    shop.nights(shop.check, "fail fail pass")
    assert [monitor(days_ago=2), monitor(*flags, days_ago=1), monitor(*flags)] == [[OPENED], [], [CLOSED]]


def test_warehouses_are_told_apart_by_their_runs(run, shop, web, tmp_path):
    def monitor(path):
        web.requests.clear()
        flags = (f"--url=duckdb:///{path}", f"--schema={SCHEMA}", f"--as-of={at()}", f"--webhook-url={web.url}/hook")
        assert run("monitor", *flags).exit_code == 0
        return heard(web, "/hook")

    shop.nights(shop.check, "fail")
    (tmp_path / "twin").mkdir()
    twin = Scenario(tmp_path / "twin")
    twin.run(at(days=9))
    twin.run(at(hours=1)).result(twin.test("ids", twin.model("orders")), "pass")
    twin.rows["dbt_invocations"].pop(0)
    moved = shutil.copy(shop.write(), tmp_path / "moved.duckdb")
    assert [monitor(path) for path in (shop.write(), twin.write(), shop.write(), moved)] == [[OPENED], [], [], []]


def test_old_rows_are_pruned_unless_they_are_owed_a_closing(monitor, shop):
    other = shop.test("other", shop.orders)
    shop.night(101).result(shop.check, "fail").result(other, "fail")
    shop.night(100).result(other, "pass")
    monitor(days_ago=101)
    monitor(days_ago=100)
    monitor(days_ago=1)
    with closing(sqlite3.connect(".dqreport/store.db")) as store:
        assert store.execute("select subject from dqreport_alerts").fetchall() == [(shop.check,)]
    shop.night().result(shop.check, "pass")
    assert monitor() == [CLOSED]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--filters=tags:finace", "Did you mean finance?"),
        ("--filters=models:orders+", "Only --select takes +"),
        ("--filters=statuses:skipped", "statuses:skipped"),
        ("--filters=tags:finance --filters=models:visits", "No test or build can pass"),
    ],
)
def test_a_filter_that_can_match_nothing_is_refused_and_loses_nothing(monitor, shop, flags, words):
    shop.nights(shop.check, "fail")
    shop.model("visits")
    assert monitor(*flags.split(), exit_code=1) == []
    assert words in monitor.result.stderr
    assert monitor() == [OPENED]


def test_an_unknown_value_beside_good_ones_gets_a_notice(monitor, shop):
    shop.nights(shop.check, "fail")
    assert monitor("--filters=tags:finance,crm", "--excludes=owners:nobody") == [OPENED]
    assert "--filters tags:crm matches nothing" in monitor.result.stderr
    assert "--excludes owners:nobody matches nothing" in monitor.result.stderr


def nights_with_a_gap(shop, missed):
    """The job runs for ten nights, misses some, and runs again last night."""
    for days_ago in (*range(missed + 10, missed, -1), 0):
        shop.night(days_ago).result(shop.check)


def changes(web, path="/hook"):
    return [f"{alert['change']} {alert['category']}" for each in web.to(path) for alert in each.json["alerts"]]


@pytest.mark.parametrize("days_back", [30, 1])
def test_a_stopped_job_alerts_once_however_long_it_lasts(monitor, shop, web, days_back):
    nights_with_a_gap(shop, missed=50)
    told = []
    for days_ago in (51, 49, 48, 25, 1, 0, 0):
        monitor(f"--days-back={days_back}", f"--teams-webhook={web.url}/teams", days_ago=days_ago)
        told.append(changes(web))
        assert len(web.to("/teams")) == len(told[-1])
    assert told == [[], ["opened job"], [], [], [], ["closed job"], []]


@pytest.mark.parametrize(
    ("settings", "is_heard"),
    [
        ({"filters": "tags:finance statuses:fail resource_types:test"}, True),
        ({"filters": "resource_types:job"}, True),
        ({"filters": "models:visits"}, False),
        ({"excludes": "statuses:error resource_types:test"}, True),
        ({"excludes": "resource_types:job"}, False),
        ({"rules": [{"select": "+orders", "status": "fail", "category": "dbt_test"}]}, True),
        ({"rules": [{"select": "visits"}]}, False),
        ({"rules": [{"category": "job"}]}, True),
        ({"rules": [{"category": "dbt_test"}, {"category": "job", "select": "visits"}]}, False),
    ],
)
def test_a_stopped_job_is_routed_by_what_it_runs(monitor, shop, web, settings, is_heard):
    nights_with_a_gap(shop, missed=5)
    shop.model("visits")
    Path("dqreport.yml").write_text(json.dumps({"alerts": settings}))
    monitor(days_ago=2)
    assert changes(web) == ["opened job"] * is_heard


def test_a_failed_function_alerts_and_closes(monitor, shop, web):
    shop.nights(shop.check, "pass pass")
    shop.nights("function.shop.is_even", "error success")
    for days_ago, change in ((1, "opened model"), (0, "closed model")):
        monitor(days_ago=days_ago)
        assert changes(web) == [change]
