"""Each alert reaches each destination once, whatever the destinations do. SEEDS=20 searches for longer."""

import json
import os
import random
import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import pytest
from support.monitoring import heard
from support.scenario import SCHEMA, at
from support.servers import smtp_server

from report.deliver.channels.webhooks import MAX_WEBHOOK_BYTES

# A lone failure whose cause is known is named in the line below the cause.
ENTRY = re.compile(r"^\* (\w+): (?:The data changed .*\n  )?(\w+) on orders", re.MULTILINE)


@pytest.fixture
def server():
    with smtp_server() as server:
        yield server


def mailed(server):
    """Since the last call: each recipient's entries, as "label name"."""
    found = defaultdict(list)
    for mail in server.mails:
        for recipient in mail.recipients:
            found[recipient[0]] += map(" ".join, ENTRY.findall(mail.text))
    server.mails.clear()
    return found


def to(names):
    return f"--email-to={','.join(f'{name}@example.com' for name in names)}"


def fail_many(shop, total):
    for number in range(total):
        shop.night().result(shop.test(f"t{number}", shop.orders), "fail")


def test_a_deferred_recipient_gets_the_alert_later_and_the_others_no_second(monitor, shop, server):
    shop.nights(shop.check, "fail")
    server.deferred.add("b@example.com")
    monitor(to("abc"), *server.flags, to=None, exit_code=1)
    assert "b@example.com: 451" in monitor.result.stderr
    assert len(server.mails) == 1
    assert mailed(server) == {"a": ["Fail ids"], "c": ["Fail ids"]}
    server.deferred.clear()
    monitor(to("abc"), *server.flags, to=None)
    assert mailed(server) == {"b": ["Fail ids"]}


def test_a_new_recipient_changes_nothing_for_the_others(monitor, shop, server):
    shop.nights(shop.check, "fail pass")
    shop.nights(shop.test("other", shop.orders), "fail fail")
    monitor(to("ab"), *server.flags, to=None, days_ago=1)
    mailed(server)
    monitor(to("cA"), *server.flags, to=None)
    assert mailed(server) == {"A": ["Fixed ids"], "c": ["Fail other"]}


def test_a_recipient_of_two_rules_hears_once(monitor, shop, server):
    shop.nights(shop.check, "fail")
    rules = [{"email_to": "a@example.com, b@example.com"}, {"email_to": "b@example.com, c@example.com"}]
    Path("dqreport.yml").write_text(json.dumps({"alerts": {"rules": rules}}))
    monitor(*server.flags, to=None)
    assert mailed(server) == {name: ["Fail ids"] for name in "abc"}


def test_a_destination_that_was_down_from_the_start_misses_nothing(monitor, shop, web):
    shop.nights(shop.check, "fail pass")
    web.fail(500)
    monitor(days_ago=1, exit_code=1)
    assert monitor() == ["passed ids on orders fail"]


@pytest.mark.parametrize("limit", [MAX_WEBHOOK_BYTES, 5000])
def test_a_large_body_is_split_until_it_is_taken(monitor, shop, web, limit):
    fail_many(shop, 200)
    web.refuses = lambda request: 413 if len(request.body) > limit else None
    monitor()
    taken = [alert["title"] for each in web.requests if not web.refuses(each) for alert in each.json["alerts"]]
    assert len(taken) == len(set(taken)) == 200
    assert max(len(each.body) for each in web.requests) <= MAX_WEBHOOK_BYTES
    assert monitor() == []


def test_chat_counts_what_it_has_no_room_for(monitor, shop, web):
    fail_many(shop, 30)
    monitor(f"--slack-webhook={web.url}/slack", to=None)
    [text] = [request.body.decode() for request in web.requests]
    assert ("30 new incidents" in text, "10 more" in text) == (True, True)


@pytest.mark.parametrize(("total", "status"), [(3, 400), (3, 500), (30, 400), (30, 403)])
def test_a_refused_alert_holds_back_no_other(monitor, shop, web, total, status):
    fail_many(shop, total)
    web.refuses = lambda request: status if b'"t0 on' in request.body else None
    monitor(exit_code=1)
    assert f"answered {status}" in monitor.result.stderr
    assert sum(len(each.json["alerts"]) for each in web.requests if not web.refuses(each)) == total - 1
    web.refuses = lambda request: None
    assert monitor() == ["opened t0 on orders fail"]


def test_a_destination_that_refuses_everything_is_not_flooded(monitor, shop, web):
    fail_many(shop, 100)
    web.fail(400, times=None)
    monitor(exit_code=1)
    assert len(web.requests) < 60
    assert monitor.result.stderr.count("Could not deliver") == 1


def test_a_run_whose_lock_ran_out_stops_and_the_next_sends_the_rest(monitor, shop, web):
    def outlast_the_lock(request):
        with closing(sqlite3.connect(".dqreport/store.db")) as store, store:
            store.execute("update dqreport_locks set expires_at = 0")

    fail_many(shop, 3)
    web.refuses = outlast_the_lock
    assert monitor(exit_code=1) == ["opened t0 on orders fail"]
    assert "its lock" in monitor.result.stderr
    web.refuses = lambda request: None
    assert monitor() == ["opened t1 on orders fail", "opened t2 on orders fail"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "1"))))
def test_each_destination_ends_up_knowing_what_the_report_shows(run, shop, web, server, seed):
    """Tests fail, pass and go, results are taken back, destinations fail, and recipients come and go."""
    chance = random.Random(seed)
    tests = {f"t{number}": shop.test(f"t{number}", shop.orders) for number in range(6)}
    believed, endings, stray = defaultdict(set), 0, None

    def hear(destination, name, *, is_open):
        assert is_open or name in believed[destination], f"{destination} heard of the end of {name} alone"
        assert not is_open or name not in believed[destination], f"{destination} heard of {name} twice"
        believed[destination] ^= {name}

    for step in range(12):
        days_ago, hours_ago = 3 - step // 4, 5 - step % 4
        now = at(days=days_ago, hours=hours_ago)
        if stray:
            for rows in shop.rows.values():
                rows[:] = [row for row in rows if row.get("invocation_id") != stray.id]
            stray = None
        else:
            if chance.random() < 0.2:
                shop.forget(
                    tests.pop(chance.choice(sorted(tests))), changed_at=at(days=days_ago, hours=hours_ago + 0.6)
                )
            invocation = shop.run(at(days=days_ago, hours=hours_ago + 0.5))
            for test in tests.values():
                invocation.result(test, chance.choice(["pass", "fail", "fail", "skipped"]))
            stray = invocation if step and chance.random() < 0.4 else None
        names = chance.sample("abc", chance.randint(1, 3))
        down = {each for each in (*names, "hook") if chance.random() < 0.25}
        server.deferred = {f"{name}@example.com" for name in down}
        web.refuses = lambda request, down=down: 500 if "hook" in down else None
        web.requests.clear()
        where = [f"--url=duckdb:///{shop.write()}", f"--schema={SCHEMA}", f"--as-of={now}", "--group-by=all"]
        result = run("monitor", *where, to(names), *server.flags, f"--webhook-url={web.url}/hook")
        assert down or result.exit_code == 0, result.output

        events = mailed(server)
        events["hook"] = [] if "hook" in down else [" ".join(each.split()[:2]) for each in heard(web, "/hook")]
        for destination, entries in events.items():
            # A mail lists what is new first, though an earlier incident's end came before it.
            for label, name in sorted(map(str.split, entries), key=lambda entry: entry[0] in ("Fail", "opened")):
                is_end = label not in ("Fail", "opened")
                came_and_went = label == "passed" or (label == "Fixed" and name not in believed[destination])
                endings += is_end
                if not came_and_went:
                    hear(destination, name, is_open=not is_end)
        findings = shop.findings(as_of=now.isoformat())
        shown = {state.test.name for state in findings.tests.values() if state.incident}
        for destination in {*names, "hook"} - down:
            assert believed[destination] == shown, (step, destination)
    assert endings
