"""A store that a release has written must open in every later one, with all that it held."""

import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
import sqlalchemy as sa
from support.commands import blank_machine, run  # noqa: F401
from support.postgres import execute

from report.model.alerts import Notification, destination_key
from report.model.copying import replace
from report.model.history import Sample
from report.store import migrations, open_store, tables
from report.store.alerts import Ledger
from report.store.checks import CheckLog

CHECKED_AT, SENT_AT = 1_780_293_600, 1_780_297_200
# Only its digest is in the store, and nothing is sent to it here.
WEBHOOK = "http://127.0.0.1:18761/hook"
BAD = {"has_kind": "warn", "has_price": "fail", "has_weight": "error"}


@pytest.fixture(autouse=True)
def format_1(blank_machine):  # noqa: F811
    with closing(sqlite3.connect("old.db")) as database:
        database.executescript(Path(__file__).with_name("format_1.sql").read_text(encoding="utf-8"))


def test_its_checks_are_found():
    with open_store("old.db") as store:
        assert store.format() == migrations.current_format()
        log = CheckLog(store, "bakery.duckdb")
        definitions, latest = log.definitions(), log.latest_run("loaves", complete=True)
        results = {name: result for (_, name), result in log.results_of([latest.id]).items()}
    assert (latest.started_at, latest.finished_at) == (CHECKED_AT, CHECKED_AT)
    assert {name: result.status for name, result in results.items()} == {"has_id": "pass", **BAD}
    assert definitions.keys() == {f"check.loaves.{name}" for name in results}
    defined, failed = definitions["check.loaves.has_price"], results["has_price"]
    assert (defined.type, defined.tables, defined.column) == ("min", (("bakery", "gold", "loaves"),), "price")
    assert (defined.owners, defined.tags, defined.settings) == (("@bakers",), ("daily",), {"min": "0"})
    assert (failed.failing_rows, failed.attempts, round(failed.seconds, 2)) == (1, 1, 0.03)
    assert failed.sample == Sample(["id", "kind", "price"], [["2", "crème", "-1.0"]])
    assert 'WHERE "price" < 0' in failed.sql
    assert results["has_weight"].message == "bakery.gold.loaves has no column weight."


def test_its_alerts_are_found():
    times = {"opened_at": CHECKED_AT, "closed_at": None, "known_until": CHECKED_AT, "sent_at": SENT_AT}
    with open_store("old.db") as store:
        sent = Ledger(store, "Data checks ", destination_key("webhook", WEBHOOK), "").notifications()
    assert set(sent.values()) == {
        Notification(subject=f"check.loaves.{name}", statuses=(status,), **times) for name, status in BAD.items()
    }


def test_its_alerts_are_not_sent_again(run):  # noqa: F811
    duckdb.connect("bakery.duckdb").close()

    def is_silent(webhook):
        flags = ("--url=duckdb:///bakery.duckdb", "--store=old.db", "--as-of=2026-06-01T08:00", "--dry-run")
        result = run("monitor", *flags, f"--webhook-url={webhook}")
        assert result.exit_code == 0, result.output
        return "Nothing has changed" in result.output

    assert (is_silent(WEBHOOK), is_silent(f"{WEBHOOK}/new")) == (True, False)


def test_it_is_upgraded_on_postgres_too(postgres_server):
    script = Path(__file__).with_name("format_1.sql").read_text(encoding="utf-8")
    url = postgres_server.create_database()
    execute(url, for_postgres(script))
    with open_store(url) as store:
        ledger = Ledger(store, "Data checks ", destination_key("webhook", WEBHOOK))
        sent = [replace(each, title="Crème") for each in ledger.notifications().values()]
        ledger.record(sent)
        assert (set(ledger.notifications().values()), len(sent)) == (set(sent), len(BAD))


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_an_upgrade_keeps_every_row_and_gives_the_tables_of_a_new_store(request, version, database):
    script = Path(__file__).with_name(f"format_{version}.sql").read_text(encoding="utf-8")
    if database == "sqlite":
        with closing(sqlite3.connect(place := "store.db")) as file:
            file.executescript(script)
    else:
        place = request.getfixturevalue("postgres_server").create_database()
        execute(place, for_postgres(script))
    with open_store(place) as store, store.reading() as connection:
        found = {name: connection.execute(table.select()).all() for name, table in tables.metadata.tables.items()}
        assert set(sa.inspect(connection).get_table_names()) == found.keys()
    assert found.pop("dqreport_format") == [(each,) for each in range(version, migrations.current_format() + 1)]
    assert {name: len(rows) for name, rows in found.items()} == {
        name: script.count(f'INSERT INTO "{name}"') for name in found
    }


def for_postgres(script):
    script = script.replace(" DOUBLE", " DOUBLE PRECISION").replace("1,'finished'", "true,'finished'")
    return script.replace("',0,1.7", "',false,1.7")
