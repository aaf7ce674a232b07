import pytest
from playwright.sync_api import expect
from support.scenario import Scenario
from support.traced import traced_shop

COUNT_UNPACKING = """
  const find = document.getElementById.bind(document);
  window.unpacked = [];
  document.getElementById = (id) => (unpacked.push(id), find(id));
"""


@pytest.fixture(scope="module")
def shop_report(tmp_path_factory):
    return traced_shop(tmp_path_factory.mktemp("shop")).html()


@pytest.fixture
def shop(visit, shop_report):
    return lambda fragment="", **options: visit(shop_report, fragment, **options)


def boxes(page, selector=".node"):
    return sorted(page.locator(selector).evaluate_all("all => all.map((box) => box.title)"))


def rows(page):
    cells = "all => all.map((row) => [...row.cells].map((cell) => cell.innerText.replace(/\\s+/g, ' ').trim()))"
    return page.locator(".by-column tbody tr").evaluate_all(cells)


def test_a_table_lists_its_untested_columns_too(harbor):
    page = harbor("#/table/model.harbor.agg_daily_revenue")
    expect(page.locator(".by-column td:first-child code")).to_have_count(5)
    assert "2 of 5 tested" in page.inner_text("section:has(.by-column) header")
    page = harbor("#/coverage?q=is:partial")
    expect(page.locator("tr", has_text="agg_daily_revenue")).to_contain_text("2 of 5")


def test_each_column_has_its_tests_origins_and_consumers(shop):
    page = shop("#/table/model.shop.orders")
    assert rows(page) == [
        ["id", "unique_combination_of_columns", "staged.id", ""],
        ["paid", "No tests", "staged.paid", "revenue.total derived"],
        ["contact personal", "unique_combination_of_columns", "staged.email", "mailing.contact"],
    ]
    assert page.inner_text(".column-notes") == "Its joins, filters and groups use staged.state."
    page.click("text=revenue.total")
    expect(page.locator("#view h1")).to_have_text("Lineage of revenue.total")


def test_an_incomplete_list_and_an_untraced_table_say_so(visit, tmp_path):
    scenario = traced_shop(tmp_path)
    scored = scenario.model("scored", "model.shop.orders", original_path="models/scored.py")
    scenario.column(scored, "score")
    page = visit(path := scenario.html(), f"#/table/{scored}")
    assert rows(page) == [["score text personal", "No tests", "orders possibly", ""]]
    assert "because it is a Python model. Each may depend on all of each parent" in page.inner_text(".column-notes")
    assert "scored (Whole table)" in boxes(visit(path, "#/lineage/model.shop.staged?column=paid"))
    page = visit(path, "#/table/source.shop.raw.payments")
    assert "It may have more columns" in page.inner_text(".column-notes")
    assert "0 of at least 4 tested" in page.inner_text("section:has(.by-column) header")


def test_a_columns_path_opens_cold_with_its_failing_tests_and_kinds_of_link(shop):
    page = shop("#/lineage/model.shop.orders?column=PAID")
    assert boxes(page) == [
        "board (Dashboard)",
        "cents (raw.payments)",
        "paid (orders)",
        "paid (staged)",
        "state (staged)",
        "total (revenue)",
    ]
    assert boxes(page, ".node.fail") == ["board (Dashboard)", "paid (staged)"]
    kinds = {kind: page.locator(f".sheet path.{kind}").count() for kind in ("copy", "derived", "rows", "possible")}
    assert kinds == {"copy": 1, "derived": 2, "rows": 1, "possible": 1}
    expect(page.locator(".link-legend li")).to_have_count(4)


def test_a_filters_column_reaches_whole_tables(shop):
    page = shop("#/lineage/model.shop.staged?column=state&direction=down")
    assert [name for name in boxes(page) if "Whole" in name] == [
        f"{name} (Whole table)" for name in ("mailing", "orders", "revenue")
    ]


def test_a_column_is_chosen_and_followed_by_keyboard_on_a_phone(shop):
    page = shop("#/lineage/model.shop.staged", width=390)
    page.focus("[aria-label=Column]")
    for name in ("id", "paid"):
        page.keyboard.press("ArrowDown")
        expect(page.locator("#view h1")).to_have_text(f"Lineage of staged.{name}")
    assert page.url.endswith("?column=paid")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.focus(".node[title='total (revenue)']")
    page.keyboard.press("Enter")
    expect(page.locator("#view h1")).to_have_text("Lineage of revenue.total")


def test_a_column_that_has_gone_is_named(shop):
    assert "no known column named fee" in shop("#/lineage/model.shop.orders?column=fee").inner_text(".heading")


def test_a_column_is_searched_for_in_lineage_tables_and_tests(shop):
    assert boxes(shop("#/lineage?q=column:paid"), ".node.focus") == ["paid (orders)", "paid (staged)"]
    assert sorted(shop("#/tables?q=column:paid").locator("#view .title").all_inner_texts()) == ["orders", "staged"]
    page = shop("#/tests")
    page.fill("#search", "column:contact")
    expect(page.locator("#view .title")).to_have_text(["unique_combination_of_columns on orders"])


def test_an_incidents_reach_draws_what_it_counts(shop):
    page = shop("#/tests?q=status:fail")
    page.click("#view .title")
    page.click("#view a[href^='#/reach']")
    expect(page.locator(".heading")).to_contain_text("2 tables and 1 exposure, traced from paid")
    assert boxes(page) == ["board (Dashboard)", "orders (Model)", "revenue (Model)", "staged (Model)"]
    address = page.url
    page.click("text=Open incident")
    page.click(".facts >> text=2 tables")
    assert page.url == address


def test_columns_and_plotly_are_unpacked_only_when_needed(chromium, shop_report):
    page = chromium.new_page()
    page.add_init_script(COUNT_UNPACKING)
    page.goto(f"{shop_report.as_uri()}#/tests")
    # This is the last of the chunks that are unpacked ahead.
    page.wait_for_function("() => window.unpacked.includes('data-timelines')")
    assert {"data-columns", "data-plotly"}.isdisjoint(page.evaluate("window.unpacked"))
    # Drawing views ahead must leave this one whole.
    expect(page.locator(".chip .status")).to_have_text(["Fail", "Pass"])
    page.fill("#search", "column:paid")
    page.wait_for_function("() => window.unpacked.includes('data-columns')")
    page.close()


def test_a_columns_name_stays_text(visit, tmp_path):
    name = "<img src=x onerror=alert(1)> & #?"
    scenario = Scenario(tmp_path)
    table = scenario.model("odd", scenario.source("sales"))
    scenario.night().build(table, compiled_code=f'select id as "{name}" from analytics.sales')
    page = visit(scenario.html(), f"#/table/{table}")
    page.click(".by-column code")
    expect(page.locator(".node.focus b")).to_have_text(name)
    assert page.locator("main img").count() == 0
