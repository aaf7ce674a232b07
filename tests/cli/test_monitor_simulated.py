"""Through days of random events, `monitor` does with its shortcut exactly what it does without, at every tick.

For a longer search: SEEDS=20 TICKS=40 pytest tests/cli/test_monitor_simulated.py
"""

import json
import os
import shutil
from collections import Counter
from datetime import timedelta
from pathlib import Path
from random import Random

import pytest
from support.postgres import execute
from support.scenario import SCHEMA, Scenario, at, night, stamp
from support.servers.smtp import smtp_server
from support.targets import write_target

from report import record_artifacts

TESTS = ("has_price", "has_id")
# One store is for runs with the shortcut, and one for runs that always read.
INTERVALS = {"quiet.db": 24, "full.db": 0}
SEEDS, TICKS = int(os.environ.get("SEEDS", "1")), int(os.environ.get("TICKS", "8"))


class Warehouse:
    """Two projects on Postgres, where nothing but the rows shows a change."""

    def __init__(self, random, request):
        self.random, self.url = random, request.getfixturevalue("postgres_server").create_database()
        self.flags = [f"--url={self.url}", "--schema=north", "--schema=south", "--notify-exposure-owners"]
        self.projects = {name: Scenario(Path()) for name in ("north", "south")}
        self.runs, self.saved = [], {}
        for name, project in self.projects.items():
            model = project.model(f"{name}_loaves")
            project.exposure(f"{name}_sales", model, owner_email="ana@example.com")
            for test in TESTS:
                project.test(test, model, unique_id=f"test.{name}.{test}")

    def build(self, started, failing, *, is_nightly):
        for name in self.projects if is_nightly else self.random.sample(list(self.projects), 1):
            run = self.projects[name].run(started, project_name=name, selected=[] if is_nightly else ["loaves"])
            self.runs.append(run)
            for test in TESTS:
                run.result(f"test.{name}.{test}", self.random.choice(["warn", "fail"]) if test in failing else "pass")

    def undo(self):
        run = self.runs.pop()
        for rows in run.scenario.rows.values():
            rows[:] = [row for row in rows if row.get("invocation_id") != run.id]

    def edit(self, now):
        row = self.random.choice(self.projects["south"].rows["dbt_tests"])
        row.update(tags=[] if row["tags"] else ["muted"], generated_at=stamp(now))

    def save(self):
        for name, project in self.projects.items():
            script = project.sql().replace(f" {SCHEMA}", f" {name}")
            if script != self.saved.get(name):
                execute(self.url, f"drop schema if exists {name} cascade; {script}")
                self.saved[name] = script


class Artifacts:
    flags = ("--artifacts=copies",)

    def __init__(self, random, request):
        self.runs = []

    def build(self, started, failing, *, is_nightly):
        self.runs.append((f"copies/{started.timestamp():.0f}", started.timestamp()))
        write_target(*self.runs[-1], failing=failing)

    def undo(self):
        shutil.rmtree(self.runs.pop()[0])

    def edit(self, now):
        write_target(*self.runs[-1], failing=TESTS)

    def save(self):
        pass


class Recorded(Artifacts):
    flags = ("--recorded",)

    def build(self, started, failing, *, is_nightly):
        write_target("target", started.timestamp(), failing=failing)
        for store in INTERVALS:
            record_artifacts(artifacts="target", store=store)

    def undo(self):
        """A recorded run stays as it is."""

    def edit(self, now):
        """The same."""


def events(random, source, web):
    """Yields the time of each tick, once all that happened before it has been written."""

    def build(started, *, is_nightly=False):
        source.build(started, random.sample(TESTS, random.randint(0, 2)), is_nightly=is_nightly)

    def configure():
        alerts = {"suppression_interval": random.choice([0, 0, 7, 20]), "excludes": "tags:muted"}
        until = str(now.date() + timedelta(days=random.randint(0, 1)))
        known = [{"test": test, "until": until} for test in random.sample(TESTS, random.randint(0, 2))]
        report = {"days_back": random.choice([2, 4, 30]), "timezone": random.choice(["UTC", "Asia/Kolkata"])}
        Path("dqreport.yml").write_text(json.dumps({"alerts": alerts, "acknowledged": known, "report": report}))

    happenings = [
        lambda: build(now - timedelta(minutes=20)),
        # These arrive late, or from a machine whose clock is ahead.
        lambda: build(now - timedelta(minutes=random.randint(60, 3000))),
        lambda: build(now + timedelta(minutes=random.randint(1, 400))),
        source.undo,
        lambda: source.edit(now),
        configure,
    ]
    for days_ago in range(6, -1, -1):
        build(night(days_ago), is_nightly=True)
    now, due = at(hours=0), night(-1)
    configure()
    for _ in range(TICKS):
        now += timedelta(minutes=random.randint(1, 360))
        if due < now:
            if random.random() < 0.5:
                build(due, is_nightly=True)
            due += timedelta(days=1)
        if random.random() < 0.3:
            random.choice(happenings)()
        web.refuses = lambda request, is_down=random.random() < 0.2: 404 if is_down else None  # noqa: B008
        source.save()
        yield now


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("kind", [Warehouse, Artifacts, Recorded])
def test_the_shortcut_changes_nothing(kind, seed, request, run, web, reads):
    random, totals = Random(f"{kind.__name__} {seed}"), Counter()
    source = kind(random, request)

    def outcome(now, store):
        web.requests.clear()
        smtp.mails.clear()
        own = f"--as-of={now}", f"--store={store}", f"--full-read-interval={INTERVALS[store]}"
        result = run("monitor", *source.flags, *smtp.flags, f"--webhook-url={web.url}", *own)
        assert result.exit_code in (0, 1), result.output
        totals["messages"] += len(web.requests)
        return result.exit_code, result.output, [each.json for each in web.requests], [each.text for each in smtp.mails]

    with smtp_server() as smtp:
        for now in events(random, source, web):
            assert outcome(now, "quiet.db") == outcome(now, "full.db"), now
    assert totals["messages"] > 0
    assert TICKS < reads.call_count < 2 * TICKS
