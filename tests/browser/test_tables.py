from playwright.sync_api import expect


def test_tables_are_filtered_by_badge(harbor):
    page = harbor("#/tables")
    page.click(".chip:has(.badge.yellow)")
    row = page.locator("tr[data-row]")
    expect(row).to_have_count(1)
    for fact in ("75%", "fct_orders", "3 of 4", "Built"):
        expect(row).to_contain_text(fact)
    assert page.input_value("#search") == "badge:yellow"


def test_a_table_shows_its_markdown_tests_by_column_and_trend(harbor):
    page = harbor("#/table/model.harbor.stg_orders")
    assert page.inner_text(".prose strong") == "One row per order."
    assert page.get_attribute(".prose a", "href") == "https://example.com/wiki/orders"
    order_id = page.locator(".by-column tr", has_text="Primary key.")
    assert order_id.locator(".column-tests a").all_inner_texts() == ["not_null", "unique"]
    page.locator("#view .chart").first.scroll_into_view_if_needed()
    page.wait_for_selector("#view .scatterlayer")
    assert page.evaluate("document.querySelector('#view .chart').data[0].y.at(-1)") == 90


def test_a_failed_build_shows_its_error(visit, capture_report):
    page = visit(capture_report("harbor-0.16"), "#/table/model.harbor.stg_payments")
    assert "Build failed" in page.inner_text(".heading")
    assert 'invalid input syntax for type numeric: "12,50"' in page.inner_text(".result")


def test_tables_are_browsed_by_folder_schema_and_owner(harbor):
    page = harbor("#/tables")
    for by, branch, total in [("folder", "silver", 4), ("schema", "analytics_gold", 6), ("owner", "@crm", 2)]:
        page.fill("#search", "")
        page.select_option("[aria-label='Browse by']", by)
        link = page.locator(f".tree a[title='{branch}']")
        expect(link).to_have_text(f"{branch}{total}")
        link.click()
        expect(page.locator("tr[data-row]")).to_have_count(total)


def test_untested_tables_and_neighbours(harbor):
    page = harbor("#/tables?q=is:untested")
    assert page.locator("#view .title").all_inner_texts() == ["brz_web_events", "snap_customers"]
    page.click("#view >> text=brz_web_events")
    expect(page.locator("section", has_text="Show graph")).to_contain_text(
        "Upstreamshop.web_eventsDownstreamstg_web_events"
    )


def test_coverage_by_dimension_is_the_same_where_elementary_stored_none(visit, capture_report):
    tiles = [
        visit(capture_report(name), "#/coverage").locator(".tiles li").all_inner_texts()
        for name in ("harbor-0.25", "harbor-0.16")
    ]
    assert tiles[0] == tiles[1]
    assert tiles[0][0] == "Completeness\n11 of 20 tables"
