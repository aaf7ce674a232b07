"""Real Chromium, on report files opened from file://."""

import shutil
from datetime import UTC, datetime
from functools import cache

import pytest
from playwright.sync_api import sync_playwright
from support.captures import CAPTURE_SCHEMA
from support.programs import missing

from fixtures import SCHEMA, build_warehouse
from report import build_report

NOW = datetime(2027, 1, 1, 8, tzinfo=UTC)
PREPARE_PAGE = f"""if (location.protocol === "file:") {{
  localStorage.clear();
  addEventListener("securitypolicyviolation", (event) => console.error("violation", event.blockedURI));
  const [realNow, shift] = [Date.now, {NOW.timestamp() * 1000} - Date.now()];
  Date.now = () => realNow() + shift;
}}"""


@pytest.fixture(scope="package")
def chromium():
    path = shutil.which("chromium") or missing("Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture(scope="session")
def capture_report(capture_duckdb, tmp_path_factory):
    @cache
    def build(name="harbor-0.25", **options):
        url, path = f"duckdb:///{capture_duckdb(name)}", tmp_path_factory.mktemp("page") / "report.html"
        window = {"as_of": "2027-01-01", "days_back": 32}
        return build_report(url=url, schema=CAPTURE_SCHEMA, file_path=path, **window | options).path

    return build


@pytest.fixture(scope="session")
def demo_report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    build_warehouse(folder / "demo.duckdb", as_of=NOW)
    url = f"duckdb:///{folder / 'demo.duckdb'}"
    return build_report(url=url, schema=SCHEMA, file_path=folder / "report.html", as_of=NOW, days_back=90).path


@pytest.fixture(scope="package")
def tab(chromium):
    """Tests share a tab for each set of browser options, since opening one takes three times as long as a load."""

    @cache
    def open_tab(**options):
        page = chromium.new_page(permissions=["clipboard-read", "clipboard-write"], **options)
        page.set_default_timeout(20_000)
        page.add_init_script(PREPARE_PAGE)
        return page

    return open_tab


@pytest.fixture
def visit(tab):
    """Loads a report, in place of the last. The test fails on a page's error, breach of policy or request."""
    pages, allowed, faults = set(), set(), []
    listeners = {
        "pageerror": lambda error: faults.append(error.stack),
        "console": lambda line: line.type == "error" and faults.append(line.text),
        "request": lambda sent: sent.url.partition("#")[0] in allowed or faults.append(sent.url),
    }

    def open_report(path, fragment="", *, width=1440, height=900, color_scheme="light", **browser_options):
        page = tab(**browser_options)
        if page not in pages:
            pages.add(page)
            for event, listener in listeners.items():
                page.on(event, listener)
        allowed.add(path.as_uri())
        page.goto("about:blank")
        page.mouse.move(0, 0)
        page.set_viewport_size({"width": width, "height": height})
        page.emulate_media(media="null", color_scheme=color_scheme)
        page.goto(path.as_uri() + fragment)
        if browser_options.get("java_script_enabled", True):
            page.wait_for_selector("html.ready")
        return page

    yield open_report
    for page in pages:
        for event, listener in listeners.items():
            page.remove_listener(event, listener)
    assert faults == []


@pytest.fixture
def harbor(visit, capture_report):
    return lambda fragment="", **options: visit(capture_report(), fragment, **options)


@pytest.fixture
def orchard(visit, capture_report):
    def night(day, fragment="", **options):
        return visit(capture_report("orchard", as_of=f"2026-12-{day}T03:00", days_back=40), fragment, **options)

    return night
