"""The store on the stand-in for a SQL database in Fabric or Azure, through both of Microsoft's drivers."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
import sqlalchemy as sa
from support.commands import blank_machine, run, web  # noqa: F401
from support.tds import DRIVERS, profile_output
from support.tds.writable import WAREHOUSE

from report.model.alerts import Notification, destination_key
from report.model.copying import replace
from report.model.errors import ReportError
from report.model.history import Sample
from report.store import Store, backends, migrations, open_store, retries, tables
from report.store.alerts import Ledger
from report.store.checks import FINISHED, CheckLog, Result
from report.store.database import Conflict
from report.store.locks import locked

pytestmark = pytest.mark.parametrize("driver", DRIVERS)

SENT = Notification(subject="test.a", statuses=("fail",), opened_at=1, closed_at=None, known_until=2, sent_at=3)
PAUSED = (40613, "Database 'state' on server 'x' is not currently available. Please retry the connection later.")


@pytest.fixture
def url(new_tsql_url, driver):
    return new_tsql_url(driver)


@pytest.fixture
def store(url):
    with open_store(url) as opened:
        yield opened


def test_check_monitor_and_report_share_the_profiles_token(
    run,  # noqa: F811
    web,  # noqa: F811
    stand_in,
    sql_server,
    new_tsql_url,
    capture_duckdb,
    driver,
):
    database = stand_in.add_database("harbor", capture_duckdb("harbor-0.25"))
    output = profile_output(stand_in, driver, database)
    Path("profiles.yml").write_text(json.dumps({"elementary": {"outputs": {"default": output}}}))
    Path("checks").mkdir()
    sql = "SELECT 'crème 東京' AS dish"
    Path("checks/menu.yml").write_text(json.dumps({"checks": [{"name": "is_empty", "type": "sql", "sql": sql}]}))
    flags = ("--profiles-dir=.", f"--store={new_tsql_url(login='')}")

    def succeeds(*arguments, code=0):
        result = run(*arguments, *flags)
        assert result.exit_code == code, result.output
        return result.output

    assert "menu.is_empty" in succeeds("check", code=3)
    assert "Nothing has changed" not in succeeds("monitor", f"--webhook-url={web.url}/hook")
    assert "Nothing has changed" in succeeds("monitor", f"--webhook-url={web.url}/hook")
    succeeds("report", "--open-browser=false", "--junit-path=junit.xml")
    assert re.search(r'name="[^"]*is_empty"[^>]*>\s*<failure', Path("junit.xml").read_text(encoding="utf-8"))
    assert {(each.token, each.password) for each in sql_server.logins()} == {("stand-in-token", "")}


def test_the_driver_is_chosen_as_for_a_warehouse(store, driver):
    with store.reading() as connection:
        assert connection.dialect.driver == driver.replace("-", "")


def test_values_come_back_unchanged(store):
    # Some of these look like a date, a GUID or a shape, which a driver may send as one.
    texts = [
        "",
        "2026-01-01",
        "10:30:00",
        "a" * 32,
        "POINT (1 2)",
        "é東😀'" * 30_000,
        "x" * 4001,
        "x" * 8001,
        "😀" * 2001,
    ]
    results = [
        Result(
            name=f"{number:0100}",
            status="fail",
            message=text,
            sql=text,
            failing_rows=[None, 1, 2**53 + 1][number % 3],
            seconds=[0, None, 1_780_293_600.123456][number % 3],
            sample=Sample(["a"], [[text]]) if number % 2 else None,
        )
        for number, text in enumerate(texts)
    ]
    log = CheckLog(store, "shop")
    log.begin("run", "2026-01-01", [each.name for each in results], 1_780_293_600.123456, is_whole=True)
    log.record("run", "2026-01-01", results, 2)
    log.end("run", FINISHED, 3)
    assert log.results_of(["run"]) == {("run", each.name): each for each in results}
    latest = log.latest_run("2026-01-01", complete=True)
    assert (latest.started_at, latest.is_whole) == (1_780_293_600.123456, True)


def test_suites_that_differ_in_case_stay_apart(store):
    log = CheckLog(store, "shop")
    for at, suite in enumerate(("orders", "Orders", "Orders")):
        log.begin(f"run{at}", suite, ["a"], at, is_whole=True)
        log.record(f"run{at}", suite, [Result(name="a", status="pass", sql=f"select {at}")], at)
        log.end(f"run{at}", FINISHED, at)
    log.forget_before("Orders", 2)
    assert log.last_passes(9) == {"check.orders.a": 0, "check.Orders.a": 2}
    assert [row[0] for row in sorted(log.history(0, 9))] == ["run0", "run2"]
    assert {each.sql for each in log.results_of(["run0", "run2"]).values()} == {"select 0", "select 2"}
    assert log.latest_run("orders", having=["A"]) is None


def test_long_lists_keep_to_the_limit_on_parameters(store):
    log, many = CheckLog(store, "shop"), [f"n{number}" for number in range(2200)]
    log.begin("n2199", "orders", ["n0"], 1, is_whole=True)
    assert list(log.results_of(many)) == [("n2199", "n0")]
    assert log.latest_run("orders", having=many).id == "n2199"


def test_format_1_is_upgraded(url):
    with closing(sqlite3.connect("old.db")) as old:
        old.executescript(Path(__file__).with_name("format_1.sql").read_text(encoding="utf-8"))
    source, format_1 = sa.create_engine("sqlite:///old.db"), sa.MetaData()
    format_1.reflect(source)
    with closing(Store(sa.make_url(url))) as store, store.writing() as connection, source.connect() as rows:
        for table in format_1.tables.values():
            # These are the types that 0.1.0 declared, which SQLite does not tell apart.
            for column in table.c:
                column.autoincrement = False
                column.type = sa.UnicodeText() if isinstance(column.type, sa.Text) else column.type.as_generic()
            table.create(connection)
            if found := [row._asdict() for row in rows.execute(table.select())]:
                connection.execute(table.insert(), found)
    source.dispose()
    with open_store(url) as store:
        assert store.format() == migrations.current_format()
        ledger = Ledger(store, "Data checks ", destination_key("webhook", "http://127.0.0.1:18761/hook"))
        sent = {replace(each, title="東京") for each in ledger.notifications().values()}
        ledger.record(sent)
        assert (set(ledger.notifications().values()), len(sent)) == (sent, 3)
        log = CheckLog(store, "bakery.duckdb")
        run_id = log.latest_run("loaves", complete=True).id
        assert log.results_of([run_id])[run_id, "has_price"].sample.rows == [["2", "crème", "-1.0"]]


def test_a_warehouse_is_refused_before_anything_is_written(run, new_tsql_url, sql_server, driver):  # noqa: F811
    duckdb.connect("shop.duckdb").close()
    store = new_tsql_url(driver, edition=WAREHOUSE)
    result = run("monitor", "--url=duckdb:///shop.duckdb", f"--store={store}", "--webhook-url=http://127.0.0.1/unused")
    assert result.exit_code == 2
    assert re.search("it is a Fabric Warehouse.*Use a SQL database in Fabric", " ".join(result.output.split()))
    assert len(sql_server.statements()) == 1


def test_a_paused_database_is_waited_for_but_not_for_ever(url, sql_server, monkeypatch):
    sql_server.fail_logins(PAUSED, PAUSED)
    with open_store(url) as store:
        assert store.format() == migrations.current_format()
    monkeypatch.setattr(retries, "PATIENCE_SECONDS", 0.5)
    sql_server.fail_logins(*[PAUSED] * 50)
    with pytest.raises(ReportError, match=r"not currently available.*Run again"), open_store(url):
        pass


def test_a_refused_login_is_tried_once_and_hides_the_password(url, sql_server):
    sql_server.fail_logins((18456, "Login failed for hunter22."))
    with pytest.raises(ReportError, match="login was refused") as caught, open_store(url):
        pass
    assert ("hunter22" in str(caught.value), len(sql_server.logins())) == (False, 1)


@pytest.mark.parametrize(
    ("words", "fault"), [("INSERT", (1205, "Deadlock victim.")), ("INSERT", "drop"), ("COMMIT", "drop")]
)
def test_an_interrupted_write_happens_once(store, sql_server, words, fault):
    ledger, log = Ledger(store, "shop", "somewhere"), CheckLog(store, "shop")
    sql_server.fail_at(words, fault)
    with locked(store, "a") as token:
        sql_server.fail_at(words, fault)
        ledger.record(each for each in [SENT])
        sql_server.fail_at(words, fault)
        log.begin(token, "orders", ["a"], 1, is_whole=True)
        assert [each.state for each in log.runs_between(0, 2)] == ["running"]
    assert (ledger.notifications(), sql_server.faults_left()) == ({SENT.subject: SENT}, 0)


def test_a_server_that_restarts_is_waited_for(store, sql_server):
    sql_server.fail_at("SELECT", "drop")
    sql_server.fail_logins((18401, "Login failed. The server is in script upgrade mode."))
    assert Ledger(store, "shop", "somewhere").seen_until() is None
    assert len(sql_server.logins()) == 3


def test_a_failed_write_is_rolled_back(store, sql_server):
    ledger = Ledger(store, "shop", "somewhere")
    ledger.mark_seen(1)
    sql_server.fail_at("INSERT", (229, "The INSERT permission was denied on the object."))
    with pytest.raises(ReportError, match="db_datawriter"):
        ledger.mark_seen(2)
    assert ledger.seen_until() == 1


def test_a_commit_that_gets_no_answer_times_out(url, sql_server, monkeypatch):
    monkeypatch.setattr(backends, "STATEMENT_SECONDS", 1)
    with open_store(url) as store:
        sql_server.fail_at("COMMIT", "hang")
        with pytest.raises(ReportError, match="did not answer in time"):
            Ledger(store, "shop", "somewhere").mark_seen(1)


def test_a_duplicate_key_is_a_conflict(store):
    with pytest.raises(Conflict), store.writing() as connection:
        connection.execute(tables.formats.insert().values(version=migrations.current_format()))
