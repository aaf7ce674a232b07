"""`dqreport monitor`, night after night, against a webhook and Slack's stand-in."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.monitoring import heard
from support.scenario import AS_OF, at

from report import DeliveryError, send_alerts


def nightly(monitor, nights, *flags):
    return [monitor(*flags, days_ago=days_ago) for days_ago in range(nights - 1, -1, -1)]


@pytest.mark.parametrize(("database", "days_back"), [("sqlite", 1), ("postgres", 30)])
def test_one_alert_on_opening_worsening_and_closing(monitor, shop, request, database, days_back):
    store = request.getfixturevalue("postgres_server").create_database() if database == "postgres" else ""
    shop.nights(shop.check, "pass warn warn fail skipped warn fail pass pass fail")
    assert nightly(monitor, 10, f"--store={store}", f"--days-back={days_back}") == [
        *([], ["opened ids on orders warn"], [], ["worsened ids on orders fail"], [], [], []),
        *(["closed ids on orders fail"], [], ["opened ids on orders fail"]),
    ]
    assert monitor(f"--store={store}") == []
    assert "Nothing has changed" in monitor.result.stdout
    assert Path(".dqreport/store.db").exists() == (database == "sqlite")


def test_an_alert_keeps_its_id_and_start_outside_the_window(monitor, shop, web):
    shop.nights(shop.check, "warn warn warn fail pass")
    records = []
    for days_ago in (4, 1, 0):
        monitor("--days-back=2", days_ago=days_ago)
        records += web.requests[0].json["alerts"]
    assert [record["change"] for record in records] == ["opened", "worsened", "closed"]
    assert len({(record["id"], record["opened_at"]) for record in records}) == 1
    assert (records[0]["owners"], records[0]["subscribers"]) == (["@di", "@ana"], ["@bo", "@cy"])


def test_a_new_store_hears_only_of_open_incidents_and_an_old_one_misses_none(monitor, shop):
    shop.nights(shop.check, "fail pass fail pass fail fail pass warn")
    assert monitor(days_ago=6) == []
    assert monitor(days_ago=4) == ["passed ids on orders fail"]
    assert monitor(days_ago=3) == ["opened ids on orders fail"]
    assert monitor() == ["closed ids on orders fail", "opened ids on orders warn"]
    assert [monitor(days_ago=days_ago) for days_ago in (7, 4, 2, 0)] == [[]] * 4


def test_a_wider_filter_brings_up_no_old_incident(monitor, shop):
    shop.nights(shop.check, "pass warn pass")
    assert nightly(monitor, 3, "--filters=statuses:fail") == [[]] * 3
    assert monitor() == []


def test_a_failed_send_is_retried_for_that_destination_alone(monitor, shop, web):
    shop.nights(shop.check, "fail")
    web.fail(400, times=None, path="/hook")
    monitor(f"--teams-webhook={web.url}/teams", exit_code=1)
    assert "Could not deliver" in monitor.result.stderr
    assert len(web.to("/teams")) == 1
    web.recover()
    assert monitor(f"--teams-webhook={web.url}/teams") == ["opened ids on orders fail"]
    assert web.to("/teams") == []
    assert b"/hook" not in Path(".dqreport/store.db").read_bytes()


def test_one_message_holds_a_cause_and_what_it_led_to(monitor, shop, web):
    source = shop.source("events", freshness=True)
    visits = shop.model("visits", source)
    shop.night().freshness(source, "error").result(shop.test("recent", visits), "fail").result(shop.check, "warn")
    monitor()
    assert [[alert["title"] for alert in request.json["alerts"]] for request in web.requests] == [
        ["freshness on raw.events", "recent on visits"],
        ["ids on orders"],
    ]
    for number, (flag, messages) in enumerate([("--group-by=table", 3), ("--group-alerts-threshold=2", 1)]):
        assert len(monitor(flag, to=f"/other{number}")) == 3
        assert len(web.requests) == messages


@pytest.mark.parametrize(
    ("flags", "titles"),
    [
        ("--filters tags:Finance", "ids orders"),
        ("--filters tags:finance --filters resource_types:test", "ids"),
        ("--filters owners:di,nobody", "ids"),
        ("--filters models:events", "freshness"),
        ("--filters statuses:error", "freshness orders"),
        ("--excludes statuses:warn --excludes resource_types:source_freshness", "orders"),
        ("--select tag:finance", "ids orders"),
    ],
)
def test_edrs_filters(monitor, shop, flags, titles):
    shop.night().freshness(shop.source("events", freshness=True), "error").result(shop.check, "warn")
    shop.run(at(hours=1)).build(shop.orders, "error")
    assert sorted(alert.split()[1] for alert in monitor(*flags.split())) == titles.split()


def test_rules_choose_by_selector_status_and_category(monitor, shop, web):
    volume = shop.test("volume_anomalies", shop.model("visits"))
    shop.night().result(shop.check, "fail").result(volume, "warn").result(shop.test("unheard"), "warn")
    rules = [
        {"select": "tag:finance", "webhook_url": f"{web.url}/finance"},
        {"select": "tag:none_has_this", "webhook_url": f"{web.url}/finance"},
        {"Category": "Anomaly, schema change", "webhook_url": f"{web.url}/anomalies"},
        {"status": ["fail", "error"]},
    ]
    Path("dqreport.yml").write_text(json.dumps({"alerts": {"rules": rules}}))
    assert monitor() == heard(web, "/finance") == ["opened ids on orders fail"]
    assert heard(web, "/anomalies") == ["opened volume_anomalies on visits warn"]


def test_the_suppression_interval_delays_bad_news_only(monitor, shop):
    check = shop.test("flaps", shop.orders, meta={"alerts_config": {"alert_suppression_interval": "84"}})
    shop.nights(check, "fail pass fail pass pass warn fail fail fail fail")
    assert [[alert.split()[0] for alert in night] for night in nightly(monitor, 10)] == [
        *(["opened"], ["closed"], [], [], [], ["opened"], [], [], [], ["worsened"])
    ]


def test_channel_meta_takes_the_place_of_the_default_channel(monitor, shop, web):
    own = shop.test("routed", shop.model("visits", meta={"channel": "#web"}))
    shop.nights(own, "fail pass")
    shop.nights(shop.check, "fail fail")
    Path("dqreport.yml").write_text(json.dumps({"chat": web.slack_settings | {"slack_channel_name": "data"}}))

    def posts(*flags, **when):
        monitor(*flags, to=None, **when)
        return sorted((each.json["channel"].lstrip("#"), each.json["text"]) for each in web.requests)

    assert posts(days_ago=1) == [
        ("data", "shop (prod): Fail: ids on orders"),
        ("web", "shop (prod): Fail: routed on visits"),
    ]
    assert "Owners: @ana, @di" in web.requests[0].body.decode().replace("\\u200b", "").replace("\u200b", "")
    assert posts("--days-back=1") == [("web", "shop (prod): Fixed: routed on visits")]
    assert {channel for channel, _ in posts("-o", "--store=other.db", days_ago=1)} == {"data"}


def test_a_failure_and_a_selector_that_matches_nothing_name_their_rule(monitor, shop, web):
    shop.nights(shop.check, "fail")
    rules = [{"select": "tag:finace"}, {"name": "on call", "teams_webhook": f"{web.url}/teams"}]
    Path("dqreport.yml").write_text(json.dumps({"alerts": {"rules": rules}}))
    web.fail(404)
    monitor(exit_code=1)
    assert "the Teams webhook of rule on call: " in monitor.result.stderr
    assert "tag:finace of alert rule 1 matches no" in monitor.result.stderr


def test_a_token_without_a_channel_says_that_no_one_hears(monitor, shop, web):
    shop.nights(shop.check, "fail")
    Path("dqreport.yml").write_text(json.dumps({"chat": web.slack_settings}))
    monitor(to=None)
    assert "1 open incident has no destination" in monitor.result.stderr
    monitor()
    assert "no destination" not in monitor.result.stderr


def test_disable_samples_keeps_cell_values_out_of_alerts(monitor, shop, web):
    shop.keep_samples_visible()
    shop.night().result(shop.check, "error", message='invalid input syntax for type integer: "ana@example.com"')
    for flags, is_quoted in (([], True), (["--disable-samples", "--store=other.db"], False)):
        monitor(*flags)
        assert (b"ana@example.com" in web.requests[0].body) == is_quoted


def test_a_dry_run_sends_and_records_nothing(monitor, shop):
    shop.nights(shop.check, "fail pass")
    assert monitor("--dry-run=first", days_ago=1) == []
    assert not Path(".dqreport").exists()
    monitor(days_ago=1)
    assert monitor("--dry-run=second") == []
    previews = [next(Path(folder).glob("*/*")).read_text() for folder in ("first", "second")]
    assert [json.loads(preview)["alerts"][0]["change"] for preview in previews] == ["opened", "closed"]
    assert monitor() == ["closed ids on orders fail"]
    monitor("--dry-run=second")
    assert "Nothing has changed" in monitor.result.stdout
    assert not list(Path("second").glob("*/*"))


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_runs_at_once_send_each_alert_once(shop, web, request, database):
    store = request.getfixturevalue("postgres_server").create_database() if database == "postgres" else None
    shop.nights(shop.check, "fail")
    settings = {"url": f"duckdb:///{shop.write()}", "as_of": AS_OF, "webhook_url": f"{web.url}/hook", "store": store}
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: send_alerts(**settings), range(4)))
    assert heard(web, "/hook") == ["opened ids on orders fail"]


def test_a_test_message_needs_no_warehouse(web):
    send_alerts(test=True, webhook_url=f"{web.url}/hook")
    assert web.requests[0].json["event"] == "test"
    web.fail(404)
    with pytest.raises(DeliveryError):
        send_alerts(test=True, webhook_url=f"{web.url}/hook")


def test_ci_needs_a_store_that_lasts(monitor, shop, monkeypatch):
    shop.nights(shop.check, "fail")
    monkeypatch.setenv("TF_BUILD", "True")
    assert monitor(exit_code=2) == []
    assert "--store" in monitor.result.stderr
    assert monitor("--store=kept.db") == ["opened ids on orders fail"]


@pytest.mark.parametrize(
    ("flag", "settings", "message"),
    [
        ("--filters=tag:finance", "", "Did you mean tags?"),
        ("--filters=statuses:failed", "", "Did you mean fail?"),
        ("--suppression-interval=-1", "", "must be a number of hours"),
        ("--store=sqlite://", "", "must outlast the run"),
        ("--env=x", "alerts: {rules: [{name: a, category: anomalies}]}", "in rule a: its category must be among"),
        ("--env=x", "alerts: {rules: [{teams_webhook: ''}]}", "in rule 1: its teams_webhook is empty"),
        ("--env=x", "alerts: {rules: [{selct: a}]}", "Did you mean select?"),
        ("--env=x", "alerts: {rules: [{email_to: a@example.com}]}", "--email-from"),
    ],
)
def test_settings_are_checked_before_the_warehouse_is_read(run, flag, settings, message):
    Path("dqreport.yml").write_text(settings)
    result = run("monitor", "--url=duckdb:///missing.duckdb", "--webhook-url=http://127.0.0.1:9/", flag)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
