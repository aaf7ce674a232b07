import yaml
from playwright.sync_api import expect
from support.captures import CAPTURE_SCHEMA

from report import build_report

REASON = "</p><img src=x onerror=alert(1)>"


def test_a_copied_entry_acknowledges_its_test_or_story(visit, capture_duckdb, tmp_path):
    def overview(entries):
        where = {"url": f"duckdb:///{capture_duckdb('orchard')}", "schema": CAPTURE_SCHEMA, "as_of": "2026-12-12T03:00"}
        path = build_report(**where, file_path=tmp_path / "report.html", days_back=5, acknowledged=entries).path
        return visit(path)

    def copied(page):
        page.click("text=Copy acknowledgement")
        return yaml.safe_load("acknowledged:\n" + page.evaluate("navigator.clipboard.readText()"))["acknowledged"][0]

    page = overview([])
    page.click("#stories .title")
    story = copied(page)
    page.click("#view tr[data-row] a.title")
    expect(page.locator("#view .steps")).to_have_count(0)
    test = copied(page)
    # It holds for a week from the reader's today, which is 1 January.
    assert (str(story["until"]), story["status"], test["test"][:5]) == ("2027-01-08", "fail", "test.")

    page = overview([test])
    expect(page.locator("#known")).to_have_count(0)
    expect(page.locator("#stories")).to_contain_text("1 of its failures is acknowledged")

    page = overview([story | {"reason": REASON, "ticket": "https://example.com/T-1"}])
    expect(page.locator("#stories .title")).to_have_count(0)
    expect(page.locator("#known")).to_contain_text(REASON)
    page.click("#known .tally")
    page.click("#view a.title")
    expect(page.locator(".acknowledgement")).to_contain_text(REASON)
    page.click("#view tr[data-row] a.title")
    expect(page.locator("#view .steps")).to_have_count(0)
    expect(page.locator(".acknowledgement a")).to_have_attribute("href", "https://example.com/T-1")
