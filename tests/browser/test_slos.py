from playwright.sync_api import expect

POINT_AT_EACH_DAY = """(row, length) => Array.from({ length }, (_, day) => {
  const { x, y, width, height } = row.getBoundingClientRect();
  const clientX = x + (width * (day + 0.5)) / length;
  row.dispatchEvent(new PointerEvent("pointermove", { clientX }));
  return [row.title, document.elementFromPoint(clientX, y + height / 2).classList.value];
})"""


def test_uptime_budget_and_heat_map(harbor):
    row = harbor("#/slos").locator("tr[data-row]", has_text="stg_payments")
    # Down for 5.5 of the 718 hours since its first result, with a budget of 7.2.
    for fact in ("Met", "99.23%", "target 99%", "1.7 h left"):
        expect(row).to_contain_text(fact)
    days = row.locator(".heat").evaluate(POINT_AT_EACH_DAY, 30)
    assert len({title for title, _ in days}) == 30
    assert [(title, tone) for title, tone in days if tone != "heat-0"] == [
        ("13 Dec: down for 5.5 h", "heat-2"),
        ("21 Dec: no result", "heat-none"),
    ]


def test_a_configured_target_changes_the_outcome(visit, capture_report):
    page = visit(capture_report(slo="99.5"), "#/slos?q=is:missed")
    expect(page.locator("tr[data-row]", has_text="stg_payments")).to_contain_text("1.9 h over")


def test_tiles_follow_the_search_and_a_miss_leads_to_the_incidents_that_caused_it(harbor):
    page = harbor(width=390)
    expect(page.locator(".hero")).to_contain_text("5 tables miss their SLO.")
    page.click(".hero >> text=5 tables")
    expect(page.locator("tr[data-row]")).to_have_count(5)
    expect(page.locator(".legend")).to_be_visible()
    expect(page.locator(".day-axis:visible")).to_contain_text("14 Dec")
    page.fill("#search", "is:met agg_")
    page.click(".tiles >> text=Miss target")
    expect(page.locator("#search")).to_have_value("agg_ is:missed")
    expect(page.locator(".tiles b")).to_have_text(["0", "2", "2"])

    # Only skipped builds took this table down.
    page.click("#view a.title:text('agg_daily_revenue')")
    expect(page.locator(".downtimes b")).to_have_text(["31 Dec, 02:00 to now", "13 Dec, 02:00 to 13 Dec, 07:30"])
    expect(page.locator(".downtimes a")).to_have_text(["accepted_range on fct_orders.paid", "stg_payments"])
    page.click("text=Open the table")
    expect(page.locator("section:has(h2:text-is('Builds')) header")).to_contain_text("28 of 28 succeeded, 2 skipped")
    page.click("section:has(h2:text-is('Incidents')) a.title:text-is('stg_payments')")
    expect(page.locator("section", has_text="Skipped, likely because of this")).to_contain_text("agg_daily_revenue")
