"""The search box and its menus, and the place that the page keeps between views."""

from playwright.sync_api import expect


def search(page, query, rows):
    page.fill("#search", query)
    expect(page.locator("tr[data-row]"), query).to_have_count(rows)


def test_a_search_finds_what_was_meant_or_says_why_not(harbor):
    page = harbor("#/tests")
    hints = page.locator(".hints")
    for query, rows in {
        "owner:@ingestion status: fail": 1,
        "fail": 2,
        "rows fail": 4,
        "owner:@crm, owner:@maria": 17,
        "flaky": 1,
        "status:pass": 35,
        "status:“not run”": 2,
        "anomaly": 9,
        "dbt_utils.accepted_range": 2,
    }.items():
        search(page, query, rows)
        expect(hints).to_have_count(0)
    for query, hint in {
        "ordrs": "Did you mean orders?",
        "staus:fail": "Did you mean status:fail?",
        "@crm skipped": "4 without @crm, and 7 without skipped",
        "13 Dec": "cannot be searched by day",
    }.items():
        search(page, query, 0)
        expect(hints).to_contain_text(hint)

    page.click(".hints >> text=incidents")
    expect(page.locator("tr[data-row]")).to_have_count(3)
    search(page, "3 Mar", 0)
    expect(hints).to_contain_text("covers 2 Dec 2026 to 31 Dec 2026")
    search(page, "failed", 3)
    page.click("#tabs [data-view=runs]")
    search(page, "13 Dec, 06:00", 2)

    page.fill("#search", "owner:@mraia")
    for view in ("incidents", "tables", "lineage", "slos", "advice", "dashboards", "tests"):
        page.click(f"#tabs [data-view={view}]")
        expect(page.locator("#tabs [aria-current]")).to_have_attribute("data-view", view)
        expect(hints).to_contain_text("Did you mean owner:@maria? It can be @crm, ")
    page.click(".hints >> text=owner:@maria")
    expect(page.locator("#search")).to_have_value("owner:@maria")


def test_menus_select_and_tiles_follow_the_search(harbor):
    page = harbor("#/coverage")
    box = page.locator("#search")
    page.focus("[data-focus=owner]")
    for key, query in [("Down", "owner:@crm"), ("Down", "owner:@finance-data"), ("Up", "owner:@crm")]:
        page.keyboard.press(f"Arrow{key}")
        expect(box).to_have_value(query)
        expect(page.locator("[data-focus=owner]")).to_have_value(query.removeprefix("owner:"))
    tile = page.locator(".tiles a:has-text('Uniqueness')")
    covered, _, total, _ = tile.locator("b").inner_text().split()
    expect(page.locator("tr[data-row]")).to_have_count(int(total))
    tile.click()
    expect(box).to_have_value("owner:@crm dimension:uniqueness")
    expect(page.locator("tr[data-row]")).to_have_count(int(covered))
    page.select_option("[data-focus=owner]", "")
    expect(box).to_have_value("dimension:uniqueness")


def test_the_page_keeps_the_readers_place(visit, demo_report):
    page = visit(demo_report, "#/tests?q=status:pass")
    page.mouse.wheel(0, 3000)
    row = page.locator("tr[data-row='60'] a.title")
    row.press("Enter")
    expect(page.locator("#search")).to_have_value("")
    expect(page.locator("#tabs [data-view=tests]")).to_have_attribute("href", "#/tests?q=status:pass")
    page.go_back()
    expect(row).to_be_focused()
    expect(row).to_be_in_viewport()
    page.fill("#search", "e")
    expect(page.locator("tr[data-row='0']")).to_be_in_viewport()

    page.fill("#search", "")
    for view in ("", "incidents", "tables", "lineage", "runs", "slos", "advice"):
        page.click(f"#tabs [data-view='{view}']")
        expect(page.locator("#tabs [aria-current]")).to_have_attribute("data-view", view)
        link = page.locator("main :is(a.title, a.node):visible").nth(1)
        link.press("Enter")
        expect(page.locator("main")).to_be_focused()
        page.go_back()
        expect(link, view).to_be_focused()
