"""Every view in Firefox and in WebKit, from a file. `make test-browsers` runs this."""

import shutil
from contextlib import contextmanager

import pytest
from marionette_driver.marionette import Marionette
from selenium import webdriver
from support import harbor as ids
from support.programs import missing
from support.views import SHOW_VIEW, STORY_LINK, every_view

UNTIL = """async (selector) => {
  while (!document.querySelector(selector)) await new Promise((next) => setTimeout(next, 20));
}"""
RECORD_FAULTS = """() => {
  window.faults = [];
  addEventListener("error", (event) => faults.push(event.message));
  addEventListener("unhandledrejection", (event) => faults.push(`${event.reason} ${event.reason.stack}`));
  addEventListener("securitypolicyviolation", (event) => faults.push(`blocked ${event.blockedURI}`));
}"""
LOOK = """() => {
  const page = document.documentElement;
  return { text: document.querySelector("main").innerText, overflow: page.scrollWidth - page.clientWidth, faults };
}"""
SEARCH = """(query) => new Promise((shown) => {
  addEventListener("viewshown", () => shown(document.querySelectorAll("tr[data-row]").length), { once: true });
  Object.assign(document.getElementById("search"), { value: query }).dispatchEvent(new Event("input"));
})"""


def awaited(function):
    """WebDriver passes a script its arguments, and then a callback for the result."""
    return f"const done = [...arguments].pop(); Promise.resolve(({function})(arguments[0])).then(done);"


@contextmanager
def firefox(url, width, folder):
    path = shutil.which("firefox-esr") or shutil.which("firefox") or missing("Firefox")
    browser = Marionette(bin=path, headless=True, port=0, workspace=folder, gecko_log=str(folder / "firefox.log"))
    try:
        browser.start_session()
        browser.set_window_rect(width=width, height=900)
        browser.navigate(url)
        yield lambda function, *given: browser.execute_async_script(awaited(function), given, sandbox=None)
    finally:
        browser.cleanup()


@contextmanager
def webkit(url, width, folder):
    path = shutil.which("WebKitWebDriver") or missing("WebKit")
    service = webdriver.WebKitGTKService(path, log_output=str(folder / "webkit.log"))
    with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as browser:
        browser.set_window_size(width, 900)
        browser.get(url)
        yield lambda function, *given: browser.execute_async_script(awaited(function), *given)


# Neither browser's window gets as narrow as a phone, but 500 px has the same layout.
@pytest.mark.parametrize("width", [1280, 500])
@pytest.mark.parametrize("browser", [firefox, webkit])
def test_every_view_opens_and_charts_and_search_work(capture_report, browser, width, tmp_path):
    with browser(capture_report().as_uri() + "#/tests", width, tmp_path) as run:
        run(UNTIL, "html.ready")
        run(RECORD_FAULTS)
        assert run(SEARCH, "status:fail") == 2

        for fragment in every_view(run("(link) => document.querySelector(link).hash", STORY_LINK)):
            run(SHOW_VIEW, fragment)
            seen = run(LOOK)
            assert (seen["faults"], seen["overflow"]) == ([], 0), fragment
            assert len(seen["text"]) > 100, fragment
            assert "Not in this report" not in seen["text"], fragment

        run(SHOW_VIEW, f"#/test/{ids.ADDRESS_ANOMALY}")
        run("() => document.querySelector('#view .chart').scrollIntoView()")
        run(UNTIL, "#view .scatterlayer .point")
        assert run(LOOK)["faults"] == []
