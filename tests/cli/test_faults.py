"""The process is killed, the disk fills or the connection drops. The last report and the store stay whole."""

import itertools
import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from support.postgres import execute
from support.scenario import SCHEMA, Scenario, at

from report.deliver.files import draft_in, replace_files
from report.render.plotly_bundle import PlotlyBundle
from report.warehouse import Warehouse, base

FAULTY = Path(__file__).parents[1] / "support" / "faulty.py"
SUITE = {"checks": [{"name": "none", "type": "sql", "sql": "select 1 as x"}]}
OUTPUTS = {
    "report": ["--file-path=out/report.html", "--json-path=out/report.json"],
    "send-report": ["--file-path=out/report.html", "--publish-to=out/site"],
}


@pytest.fixture(scope="module")
def url(postgres_server, tmp_path_factory):
    scenario = Scenario(tmp_path_factory.mktemp("faults"))
    scenario.nights(scenario.test("ids", scenario.model("orders")), "pass fail")
    execute(url := postgres_server.create_database(), scenario.sql())
    return url


@pytest.fixture
def command(url, web, run, verb, monkeypatch):
    """Today's command, after yesterday's has run."""
    monkeypatch.setattr("report.commands.analysis.pack_plotly", lambda: PlotlyBundle("", ""))
    own = OUTPUTS.get(verb) or ["--store=out/store.db", *([f"--webhook-url={web.url}/hook"] * (verb == "monitor"))]
    if verb == "check":
        Path("checks").mkdir()
        Path("checks/suite.yml").write_text(json.dumps(SUITE))
    arguments = [verb, f"--url={url}", f"--schema={SCHEMA}", *own]
    assert run(*arguments, f"--as-of={at(days=1)}").exit_code == usual_exit(verb)
    return [*arguments, f"--as-of={at(days=0)}"]


def usual_exit(verb):
    return 3 * (verb == "check")


def files(folder="out"):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def stored(folder):
    """The store's integrity, and how many rows each of its tables has."""
    with closing(sqlite3.connect(Path(folder, "store.db"))) as store:
        assert store.execute("pragma integrity_check").fetchall() == [("ok",)]
        names = [name for (name,) in store.execute("select name from sqlite_master where type = 'table'")]
        return {name: store.execute(f"select count(*) from {name}").fetchone()[0] for name in names}


@pytest.mark.parametrize("verb", ["report", "send-report", "monitor", "check"])
def test_a_fault_at_any_write_leaves_whole_files_and_the_next_run_no_litter(command, run, verb, monkeypatch):
    before, home = files(), Path.cwd()
    printed = subprocess.run([sys.executable, "-P", FAULTY, *command], capture_output=True, text=True, check=True)
    *faulted, (finished, _, last_exit) = json.loads(printed.stdout.splitlines()[-1])
    assert len(faulted) >= 2 and last_exit == usual_exit(verb)
    assert "Traceback" not in printed.stderr
    finished = home / finished / "out"
    for folder, fault, exit_code in faulted:
        assert exit_code in ([-signal.SIGKILL] if fault == "kill" else [1, usual_exit(verb)])
        monkeypatch.chdir(home / folder)
        if verb in OUTPUTS:
            left, after = files(), files(finished)
            for path in before.keys() | after.keys():
                assert left.get(path) in (before.get(path), after.get(path)) or path.name.startswith("dqreport")
        else:
            stored("out")
        if fault == "full":
            assert not list(Path().rglob("*.tmp"))
            continue
        assert run(*command).exit_code == usual_exit(verb)
        assert files().keys() == files(finished).keys()
        if verb in OUTPUTS:
            assert files() == files(finished)
        elif verb == "monitor":
            assert stored("out") == stored(finished)


def drop_connections(server, url):
    name = url.rpartition("/")[2]
    execute(server.url(), f"select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '{name}'")


@pytest.fixture
def shut_out(postgres_server, url, monkeypatch):
    """Drops the warehouse's connections, and refuses new ones until the test ends."""
    allowing = f"alter database {url.rpartition('/')[2]} allow_connections"

    def shut_out():
        execute(postgres_server.url(), f"{allowing} false")
        drop_connections(postgres_server, url)

    monkeypatch.setattr(base, "RETRY_PAUSES", (0,))
    yield shut_out
    execute(postgres_server.url(), f"{allowing} true")


@pytest.mark.parametrize(("verb", "from_query"), [("report", 0), ("send-report", 6), ("monitor", 1), ("monitor", 9)])
def test_a_warehouse_that_goes_away_changes_nothing(command, run, web, shut_out, from_query, monkeypatch):
    before, queries, fetch = files(), iter(range(100)), Warehouse.fetch

    def fetch_after_a_drop(*arguments):
        if next(queries) == from_query:
            shut_out()
        return fetch(*arguments)

    monkeypatch.setattr(Warehouse, "fetch", fetch_after_a_drop)
    result = run(*command)
    assert (result.exit_code, web.requests) == (1, [])
    assert "Cannot read" in result.stderr
    assert files() == before


@pytest.mark.parametrize("verb", ["check"])
def test_a_check_whose_warehouse_goes_away_is_stored_as_an_error(command, run, shut_out, monkeypatch):
    before, ask = stored("out"), Warehouse.ask
    monkeypatch.setattr(Warehouse, "ask", lambda *arguments, **named: shut_out() or ask(*arguments, **named))
    result = run(*command)
    assert result.exit_code == 3
    assert "Database Error in check none" in result.output
    assert stored("out")["dqreport_check_results"] == before["dqreport_check_results"] + 1


def test_a_store_that_drops_at_any_commit_loses_no_alert(run, url, web, postgres_server, monkeypatch):
    # A lock that could not be given back must run out.
    monkeypatch.setattr("report.store.locks.LEASE_SECONDS", 1)
    monkeypatch.setattr("report.store.locks._RENEWALS_PER_LEASE", 0.01)

    def drop_once(connection):
        if next(commits) == at_commit:
            drop_connections(postgres_server, store)

    sa.event.listen(sa.Engine, "commit", drop_once)
    try:
        for at_commit in itertools.count():
            store, commits = postgres_server.create_database(), itertools.count()
            web.requests.clear()
            flags = [f"--url={url}", f"--schema={SCHEMA}", f"--as-of={at(days=0)}", f"--store={store}"]
            run("monitor", *flags, f"--webhook-url={web.url}/hook")
            if next(commits) <= at_commit:
                break
            assert run("monitor", *flags, f"--webhook-url={web.url}/hook").exit_code == 0
            assert [alert["change"] for each in web.requests for alert in each.json["alerts"]] in (
                ["opened"],
                ["opened"] * 2,
            )
    finally:
        sa.event.remove(sa.Engine, "commit", drop_once)
    assert at_commit > 2


def test_only_drafts_that_no_one_is_writing_are_removed(tmp_path):
    running, elsewhere, old = draft_in(tmp_path), *(tmp_path / f".dqreport-00000000-1-{n * 16}.tmp" for n in "ab")
    foreign = tmp_path / ".dqreport-notes.tmp"
    for path in (running, elsewhere, old, foreign):
        path.touch()
    for path in (old, foreign):
        os.utime(path, (0, time.time() - 3700))
    replace_files({tmp_path / "report.html": b"new"})
    assert set(tmp_path.iterdir()) == {running, elsewhere, foreign, tmp_path / "report.html"}
