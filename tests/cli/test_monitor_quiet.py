"""`dqreport monitor` skips its read while nothing has changed, and still sends all that it would have, as early."""

import json
import subprocess
import sys
import time
from bisect import bisect
from datetime import timedelta
from pathlib import Path
from unittest.mock import Mock

import pytest
from support.postgres import execute
from support.scenario import at
from support.servers.smtp import smtp_server

from report import run_checks
from report.commands import fingerprint
from report.model.errors import QueryError
from report.store import open_store
from report.store.locks import locked
from report.store.tables import check_runs

ALL_DAY = "--full-read-interval=24"


@pytest.fixture
def tick(monitor, reads):
    """Runs it so many hours after AS_OF. Gives "quiet", or else the changes that a full read sent."""

    def tick(hours, *flags, **keywords):
        reads.reset_mock()
        alerts = monitor(ALL_DAY, *flags, days_ago=-hours / 24, **keywords)
        return ",".join(each.split()[0] for each in alerts) if reads.called else "quiet"

    return tick


def test_a_job_that_stops_is_noticed_in_the_same_minute(tick, shop):
    shop.nights(shop.check, "pass " * 8)
    first = bisect(range(48 * 60), False, key=lambda each: shop.findings(as_of=str(at(minutes=-each))).jobs[0].overdue)
    told = [tick(minute / 60) for minute in (first - 120, first - 60, first - 1, first, first + 1, first + 2)]
    assert told[:4] == ["", "quiet", "quiet", "opened"] and told[-1] == "quiet"


def test_an_acknowledgement_lapses_at_midnight(tick, shop):
    shop.nights(shop.check, "fail")
    Path("dqreport.yml").write_text("acknowledged: [{test: ids, until: 2027-01-31}]")
    assert [tick(hours) for hours in (0, 15.9, 16)] == ["", "quiet", "opened"]


def test_a_suppressed_alert_is_sent_when_its_interval_ends(tick, shop):
    shop.nights(shop.check, "warn")
    told = [tick(0, "--suppression-interval=5")]
    shop.run(at(hours=-1)).result(shop.check, "fail")
    told += [tick(hours, "--suppression-interval=5") for hours in (2, 4.9, 5)]
    assert told == ["opened", "", "quiet", "worsened"]


def test_a_result_from_a_clock_that_is_ahead_is_sent_once_its_time_has_come(tick, shop):
    shop.nights(shop.check, "pass")
    shop.run(at(hours=-2)).result(shop.check, "fail")
    assert [tick(hours) for hours in (0, 1.9, 2.1)] == ["", "quiet", "opened"]


def test_an_owner_hears_of_an_overdue_test_while_the_job_goes_on(tick, shop):
    shop.exposure("sales", shop.orders, owner_email="ana@example.com")
    shop.nights(shop.check, "pass " * 7 + "- -")
    shop.nights(shop.orders, "success " * 9)
    with smtp_server() as smtp:
        told = [(tick(hours, "--notify-exposure-owners", *smtp.flags), len(smtp.mails)) for hours in (16, 17.9, 18.1)]
    assert told == [("", 0), ("quiet", 0), ("", 1)]


def test_a_failed_send_is_retried_by_every_run(tick, shop, web):
    shop.nights(shop.check, "fail")
    web.fail(400, times=None)
    told = [tick(hours, exit_code=1) for hours in (0, 1)]
    web.recover()
    assert [*told, tick(2), tick(3)] == ["opened", "opened", "opened", "quiet"]


def test_filters_that_nothing_passes_fail_every_run(tick, shop):
    shop.nights(shop.check, "fail")
    assert [tick(hours, "--filters=tags:none", exit_code=1) for hours in (0, 1)] == ["", ""]


def test_a_quiet_run_repeats_the_notices(tick, monitor, shop):
    shop.nights(shop.check, "pass")
    assert tick(0, "--filters=tags:finance,fnance") == ""
    output = monitor.result.output
    assert (tick(1, "--filters=tags:finance,fnance"), monitor.result.output) == ("quiet", output)
    assert "fnance" in output


def test_a_new_secret_in_a_rule_is_a_new_destination(tick, shop, web):
    shop.nights(shop.check, "fail")
    for path in ("/old", "/new"):
        Path("dqreport.yml").write_text(f"alerts: {{rules: [{{webhook_url: '{web.url}{path}'}}]}}")
        assert (tick(0, to=None), len(web.to(path)), tick(0, to=None)) == ("", 1, "quiet")


def test_what_else_brings_a_full_read(tick, shop, monkeypatch):
    shop.nights(shop.check, "pass")
    assert [tick(1), tick(2), tick(2, "--dry-run"), tick(0), tick(1)] == ["", "quiet", "", "", "quiet"]
    assert [tick(1, "--full-read-interval=0") for _ in "12"] == ["", ""]
    assert [tick(hours, "--full-read-interval=2") for hours in (0, 1.9, 2)] == ["", "quiet", ""]
    monkeypatch.setattr(fingerprint.metadata, "version", lambda name: "99")
    assert [tick(1), tick(1)] == ["", "quiet"]
    tomorrow = time.time() + timedelta(days=1).total_seconds()
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert [tick(1), tick(1)] == ["", "quiet"]
    monkeypatch.setattr(fingerprint, "fingerprint", Mock(side_effect=QueryError("Refused", "", timed_out=False)))
    assert [tick(1), tick(1)] == ["", ""]


def test_a_run_with_other_settings_may_change_what_is_due(tick, shop):
    shop.nights(shop.check, "fail")
    shop.run(at(hours=1), pull_request_id="7", invocation_id="trial").result(shop.check, "pass")
    assert [tick(0), tick(1)] == ["opened", "quiet"]
    assert tick(2, "--select=invocation_id:trial") == "closed"
    assert [tick(3), tick(4)] == ["opened", "quiet"]


def test_checks_are_followed_in_the_store(run, web, reads, postgres_server):
    execute(url := postgres_server.create_database(), "create table orders as select null::int as id")
    table = f"{url.rpartition('/')[2]}.public.orders"
    Path("checks").mkdir()

    def write(**suite):
        checks = [{"name": "has_id", "type": "not_null", "table": table, "column": "id"}]
        Path("checks/orders.yml").write_text(json.dumps({"checks": checks, **suite}))

    def tick(hours):
        reads.reset_mock()
        web.requests.clear()
        result = run("monitor", ALL_DAY, f"--url={url}", f"--as-of={at(hours=-hours)}", f"--webhook-url={web.url}")
        assert result.exit_code == 0, result.output
        alerts = [f"{each['change']} {each['kind']}" for request in web.requests for each in request.json["alerts"]]
        return ",".join(alerts) if reads.called else "quiet"

    write()
    run_checks(url=url, as_of=at(hours=0))
    assert [tick(1), tick(2)] == ["opened test", "quiet"]
    execute(url, "update orders set id = 1")
    run_checks(url=url, as_of=at(hours=-4))
    assert [tick(3), tick(4), tick(5)] == ["quiet", "closed test", "quiet"]
    with open_store(None) as store, locked(store, "a suite") as token:
        with store.writing() as connection:
            run_row = connection.execute(check_runs.select()).first()._asdict()
            connection.execute(check_runs.insert().values(run_row | {"id": token, "state": "running"}))
        assert [tick(5), tick(5)] == ["", ""]
    write(schedule={"cron": "0 12,18 * * *"})
    assert [tick(6), tick(7), tick(20)] == ["", "quiet", "opened job"]
    write(schedule={"cron": "never"})
    assert "opened test" in tick(20)


def test_another_process_is_quiet_too_and_loads_no_pandas(run, shop, web):
    shop.nights(shop.check, "fail")
    Path("dqreport.yml").write_text(
        "acknowledged: [{test: [a, b, c], until: 2027-02-28}]\npii_tags: [a, b, c]\nlayers: {gold: orders}\n"
        "alerts: {rules: [{status: [warn, fail, error], category: [model, job, dbt_test]}], excludes: 'tags:a,b,c'}"
    )
    flags = ["monitor", f"--url=duckdb:///{shop.write()}", f"--as-of={at(hours=0)}", f"--webhook-url={web.url}"]
    assert (run(*flags).exit_code, len(web.requests)) == (0, 1)
    command = [sys.executable, "-X", "importtime", "-c", "from report.cli import dqreport; dqreport()", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Nothing has changed" in done.stdout
    assert "sqlalchemy" in done.stderr and "report.aggregator" not in done.stderr and "pandas" not in done.stderr
