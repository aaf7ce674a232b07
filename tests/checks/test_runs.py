"""Choosing, scheduling, retrying and interrupting runs, with the store on SQLite and Postgres."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
import sqlalchemy as sa
from support.postgres import execute

from report import ReportError, build_report
from report.checks import execution
from report.checks.execution import is_due
from report.checks.model import Suite
from report.checks.runner import Runner
from report.store import open_store

FILLED = {"type": "min_row_count", "min": 1}
FAILING = {"type": "not_null", "column": "id"}
BROKEN = {"type": "sql", "sql": "select nope"}


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, monkeypatch):
    place = "kept.db" if request.param == "sqlite" else request.getfixturevalue("postgres_server").create_database()
    monkeypatch.setenv("DQREPORT_STORE", place)

    def query(sql):
        with open_store(place) as opened, opened.reading() as connection:
            return connection.scalars(sa.text(sql)).all()

    return query


def test_choosing_and_exit_codes(shop, run):
    shop.write(FILLED, FAILING | {"severity": "warn"}, name="good")
    shop.write(FAILING, BROKEN, name="bad", enabled=False)

    def ran(*flags):
        result = run("check", *shop.flags, *flags)
        return result.exit_code, [line.split()[1] for line in result.stdout.splitlines() if ".c" in line[:20]]

    assert ran() == (0, ["good.c0", "good.c1"])
    assert ran("--suite=BAD") == (3, ["bad.c0", "bad.c1"])
    assert ran("--check=bad.c1", "--check=check.good.c0") == (3, ["bad.c1", "good.c0"])
    assert ran("--due") == (0, [])
    assert "Did you mean good?" in run("check", *shop.flags, "--suite=god").stderr


@pytest.mark.parametrize(
    ("cron", "start", "expected"),
    [
        ("30 2 * * *", "2027-03-27", ["27 02:30 CET", "28 03:00 CEST", "29 02:30 CEST"]),
        ("30 2 * * *", "2026-10-24", ["24 02:30 CEST", "25 02:30 CEST", "26 02:30 CET"]),
        ("0 6 * * *", "2026-10-24", ["24 06:00 CEST", "25 06:00 CET", "26 06:00 CET"]),
        (
            "0 * 25 10 *",
            "2026-10-24",
            ["25 00:00 CEST", "25 01:00 CEST", "25 02:00 CEST", "25 02:00 CET", "25 03:00 CET"],
        ),
    ],
)
def test_due_across_daylight_saving(cron, start, expected):
    suite = Suite(name="s", path=Path(), checks=(), cron=cron, timezone=ZoneInfo("Europe/Amsterdam"))
    last = first = datetime.fromisoformat(start).replace(tzinfo=UTC).timestamp() + 7
    runs = []
    for now in range(int(first), int(first) + 3 * 86400 - 7200, 600):
        if is_due(suite, last, now):
            last = now
            runs.append(f"{datetime.fromtimestamp(now, suite.timezone):%d %H:%M %Z}")
    assert runs[:5] == expected


def test_due_counts_only_complete_runs_and_retention_is_asked_for(shop, store):
    shop.write(FILLED, FAILING, schedule={"cron": "0 6 * * *"})

    def ran(as_of, **settings):
        return len(shop.check(as_of=f"2027-01-{as_of}", **settings))

    assert [ran("01T05:00", due=True), ran("01T05:59", due=True), ran("01T06:01", check="c0")] == [2, 0, 1]
    assert [ran("01T06:02", due=True), ran("01T06:03", due=True), ran("20T00:00", due=True)] == [2, 0, 2]
    assert store("select count(*) from dqreport_check_results") == [7]
    shop.write(FILLED)
    ran("22T00:00", retention_days=3)
    assert store("select count(*) from dqreport_check_results") == [3]
    ran("30T00:00", retention_days=3)
    assert [store(f"select count(*) from dqreport_{name}") for name in ("check_runs", "statements")] == [[1], [1]]


def test_retries_rerun_only_errors(postgres_shop, shop_url, monkeypatch):
    pauses = []

    def pause(seconds):
        pauses.append(seconds)
        execute(shop_url, "create table gold.late as select 1 as id" if seconds == 2 else "select 1")
        execute(shop_url, "alter table gold.late add later int default 0" if seconds == 4 else "select 1")

    monkeypatch.setattr(execution, "time", type("Time", (), {"time": time.time, "sleep": pause}))
    late = {"table": "DB.gold.late"}
    postgres_shop.write(FAILING, BROKEN, FILLED | late, FAILING | late | {"column": "later"}, schedule={"retries": 2})
    found = [(each.status, each.attempts) for each in postgres_shop.check()]
    assert found == [("fail", 1), ("error", 3), ("pass", 2), ("pass", 3)]
    assert pauses == [0, 2, 4]


@pytest.mark.parametrize("due", [False, True])
def test_runs_at_once_run_a_suite_once(shop, store, monkeypatch, due):
    original = Runner.run
    monkeypatch.setattr(Runner, "run", lambda *arguments: time.sleep(0.3) or original(*arguments))
    shop.write(FAILING, schedule={"cron": "0 6 * * *"})
    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(lambda _: [each.status for each in shop.check(due=due)], range(3)))
    assert sorted(outcomes) == ([[], [], ["fail"]] if due else [["fail"]] * 3)
    assert store("select state from dqreport_check_runs") == ["finished"]


def test_a_run_whose_lock_has_run_out_stops_and_stores_no_more(shop, store, monkeypatch):
    original, ran = Runner.run, []

    def run_slowly(runner, batch):
        ran.append(batch)
        with open_store(os.environ["DQREPORT_STORE"]) as opened, opened.writing() as connection:
            connection.execute(sa.text("update dqreport_locks set expires_at = 0"))
        return original(runner, batch)

    monkeypatch.setattr(Runner, "run", run_slowly)
    with pytest.raises(ReportError, match="ran out"):
        shop.check(FILLED, {"type": "unique", "column": "id"})
    assert (len(ran), build_report(**shop.settings).totals["error"]) == (1, 2)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_is_aborted_and_keeps_what_had_finished(shop, store, run, stop):
    endless = (
        "select a.n from generate_series(1, 999999) as a(n), generate_series(1, 99999999) as b(n) where a.n + b.n < 0"
    )
    shop.write(
        FILLED, {"type": "sql", "sql": endless}, {"type": "unique", "column": "id"}, schedule={"cron": "0 6 1 1 *"}
    )

    def states():
        return [
            line.split()[line.startswith("orders:")]
            for line in run("check", "--status", *shop.flags).stdout.splitlines()
        ]

    # A shell starts a background job with SIGINT ignored, which its children inherit unless it has a handler.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([sys.executable, "-m", "report", "check", *shop.flags]) as process:
        signal.signal(signal.SIGINT, inherited)
        try:
            assert any(time.sleep(0.1) or states() == ["running,", "pass", "running", "queued"] for _ in range(300))
            during = build_report(**shop.settings)
            assert (during.totals["error"], "still running" in " ".join(during.notices)) == (0, True)
            process.send_signal(stop)
            process.wait(30)
        finally:
            process.kill()
    assert states() == ["aborted,", "pass", "aborted", "aborted"]
    assert [build_report(**shop.settings).totals[status] for status in ("pass", "error")] == [1, 2]
    shop.write(FILLED, schedule={"cron": "0 6 1 1 *"})
    assert len(shop.check(due=True, as_of=datetime.now(UTC) + timedelta(seconds=1))) == 1
    assert store("select state from dqreport_check_runs order by started_at") == ["aborted", "finished"]
