import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize(
    ("day", "broken"), [(12, ["Sales dashboard"]), (24, ["Delivery dashboard", "Newsletter", "Sales dashboard"])]
)
def test_the_overviews_line_leads_to_the_broken_dashboards_and_their_verdicts(orchard, day, broken):
    page = orchard(day)
    page.click("#dashboards .fail")
    expect(page.locator("#view a.title")).to_have_text(broken)
    page.click("#view a.title")
    expect(page.locator(".callout.verdict h2")).to_have_text(f"Do not rely on {broken[0]} for now.")
    expect(page.locator("#tabs [aria-current]")).to_have_text("Dashboards")


def test_a_search_finds_a_dashboard_in_every_view(orchard):
    page = orchard(12)
    page.fill("#search", "sales dash")
    for view in ("tests", "incidents", "tables", "lineage", "runs", "slos", "advice"):
        page.click(f"#tabs [data-view={view}]")
        expect(page.locator(f"#tabs [data-view={view}]")).to_have_attribute("aria-current", "page")
        expect(page.locator("#found-dashboards .row")).to_have_text(["Sales dashboardDo not rely on it"])
    page.fill("#search", "status:fail")
    expect(page.locator("#found-dashboards")).to_have_count(0)
