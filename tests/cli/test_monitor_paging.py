"""`dqreport monitor` against stand-ins for PagerDuty, Opsgenie and Jira Service Management."""

from pathlib import Path

import pytest
from support.scenario import SCHEMA, at
from support.servers.pagers import GENIE_KEY, JSM, ROUTING_KEY

from report.deliver.channels.pagers import REQUESTS_A_MINUTE

SERVICES = {
    "pagerduty": ("pagerduty_routing_key", ROUTING_KEY, "pagerduty_api_url", ""),
    "opsgenie": ("opsgenie_api_key", GENIE_KEY, "opsgenie_api_url", ""),
    "jsm": ("opsgenie_api_key", GENIE_KEY, "opsgenie_api_url", f"{JSM}/v2/alerts"),
}
# When to page is decided alike for all services, so only tests of what is sent meet each one.
every_service = pytest.mark.parametrize("page", SERVICES, indirect=True)
each_key = pytest.mark.parametrize("page", ["pagerduty", "opsgenie"], indirect=True)


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    for module in ("web", "pagers"):
        monkeypatch.setattr(f"report.deliver.channels.{module}.sleep", taken.append)
    return taken


@pytest.fixture
def page(request, monitor, web, monkeypatch):
    """Runs `monitor` for one service, and gives the pages that are then open."""

    def page(*flags, **options):
        monitor(*flags, to=None, **options)
        return list(web.pagers.open.values())

    page.service = getattr(request, "param", "pagerduty")
    page.setting, page.key, url_setting, path = SERVICES[page.service]
    monkeypatch.setenv(f"DQREPORT_{page.setting.upper()}", page.key)
    monkeypatch.setenv(f"DQREPORT_{url_setting.upper()}", web.url + path)
    return page


def level(page):
    return page.get("priority") or page["payload"]["severity"]


@every_service
def test_one_page_follows_an_incident_from_start_to_end(page, shop, web):
    shop.nights(shop.check, "warn fail pass fail")
    (warned,) = page("--report-url=https://example.com/dq/", days_ago=3)
    assert "shop (prod): Warn: ids on orders" in str(warned) and "https://example.com/dq/#" in str(warned)
    levels = [level(warned)]
    (failed,) = page(days_ago=2)
    expected = {"pagerduty": ["warning", "error"], "opsgenie": ["P3", "P2"], "jsm": ["P3", "P3"]}
    assert [*levels, level(failed)] == expected[page.service]
    assert "Fail: ids on orders" in str(failed)
    assert (page(days_ago=2), web.requests) == ([failed], [])
    assert (page(days_ago=1), len(web.pagers.opened)) == ([], 1)
    assert (len(page()), len(set(web.pagers.opened))) == (1, 2)


@each_key
def test_a_fix_and_a_new_failure_in_one_run_replace_the_page(page, shop, web):
    shop.nights(shop.check, "fail pass fail")
    page(days_ago=2)
    page()
    assert list(web.pagers.open) == web.pagers.opened[1:] != []


@pytest.mark.parametrize("end", ["removed", "withdrawn"])
def test_any_end_resolves(page, shop, end):
    shop.nights(shop.test("other", shop.orders), "pass pass pass")
    shop.nights(shop.check, "pass fail -")
    assert len(page(days_ago=1)) == 1
    if end == "removed":
        shop.forget(shop.check)
    else:
        for rows in shop.rows.values():
            rows[:] = [row for row in rows if row.get("status") != "fail"]
    assert page() == []


def test_what_broke_and_recovered_pages_nobody(page, shop, web):
    shop.nights(shop.check, "pass fail pass")
    assert (page(days_ago=2), page(), web.pagers.opened) == ([], [], [])


def test_a_page_that_arrived_despite_an_error_is_still_resolved(page, shop, web):
    shop.nights(shop.check, "fail pass")
    answer = web.answer
    web.answer = lambda request: answer(request) and (500, "", {})
    assert len(page(days_ago=1, exit_code=1)) == 1
    web.answer = answer
    assert page() == []


def test_each_incident_is_sent_and_recorded_alone(page, shop, web):
    for name in "abc":
        shop.nights(shop.test(name, shop.orders), "fail")
    web.refuses = lambda request: 500 if b"b on orders" in request.body else None
    assert len(page("--group-by=all", exit_code=1)) == 2
    web.refuses = lambda request: None
    assert (len(page("--group-by=all")), len(web.requests)) == (3, 1)


@every_service
def test_the_test_leaves_nothing_open(page, web):
    web.pagers.delay = 2
    page("--test")
    web.pagers.work_off_queue()
    assert (web.pagers.opened, web.pagers.open) == (["dqreport-test"], {})


@every_service
def test_long_text_fits_and_stays_text(page, shop):
    test = shop.test("<b>é" * 900, shop.orders, description="Over **250 euro**. " + "long " * 9000)
    shop.nights(test, "error", message="x" * 100_000)
    (sent,) = page()
    assert "Over 250 euro." in str(sent)
    assert page.service == "pagerduty" or "<b>" not in str(sent)


def test_a_flood_is_paced_and_a_429_is_waited_out(page, shop, web, pauses):
    for number in range(REQUESTS_A_MINUTE + 1):
        shop.nights(shop.test(f"t{number}", shop.orders), "fail")
    web.fail(429)
    assert len(page()) == REQUESTS_A_MINUTE + 1
    assert pauses[0] == 30 and len(pauses) == 2 and pauses[1] <= 60


@each_key
def test_the_key_is_in_no_preview_store_or_error(page, monitor, shop, web, monkeypatch):
    shop.nights(shop.check, "fail pass")
    page("--dry-run=previews", days_ago=1)
    assert (web.requests, len(list(Path("previews").glob("*/1-trigger.json")))) == ([], 1)
    page(days_ago=1)
    files = [file for folder in ("previews", ".dqreport") for file in Path(folder).rglob("*") if file.is_file()]
    assert page.key not in monitor.result.output and not any(page.key.encode() in file.read_bytes() for file in files)
    monkeypatch.setenv(f"DQREPORT_{page.setting.upper()}", "a-wrong-key")
    page("--test", exit_code=1)
    assert "*****" in monitor.result.output and "a-wrong-key" not in monitor.result.output


@each_key
def test_a_rule_pages_for_what_it_matches(page, shop, monkeypatch):
    monkeypatch.delenv(f"DQREPORT_{page.setting.upper()}")
    Path("dqreport.yml").write_text(f"alerts:\n  rules: [{{status: fail, {page.setting}: {page.key}}}]")
    shop.nights(shop.check, "fail")
    shop.nights(shop.test("mild", shop.orders), "warn")
    assert ["ids on orders" in str(each) for each in page()] == [True]


@each_key
def test_send_report_pages_nobody(page, run, shop, web):
    shop.nights(shop.check, "fail")
    command = ["send-report", f"--url=duckdb:///{shop.write()}", f"--schema={SCHEMA}", f"--webhook-url={web.url}/hook"]
    assert (run(*command, "--as-of", str(at(days=0))).exit_code, [each.path for each in web.requests]) == (0, ["/hook"])
    Path("dqreport.yml").write_text(f"audiences: [{{select: orders, {page.setting}: {page.key}}}]")
    assert "a report pages nobody" in run(*command).stderr
