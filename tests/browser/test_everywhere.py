import csv
import io
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.programs import missing
from support.scenario import Scenario, points
from support.views import SHOW_VIEW, STORY_LINK, every_view

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
# A list's first rows have its problems, and its last is a pass like all those between.
RUN_AXE = """axe
  .run({ exclude: "tr[data-row]:nth-child(n + 10):not(:last-child)" }, { resultTypes: ["violations"], preload: false })
  .then((found) => found.violations)"""


def views_of(page):
    return every_view(page.get_attribute(STORY_LINK, "href"))


def go(page, fragment):
    page.evaluate(SHOW_VIEW, fragment)
    assert "Not in this report" not in page.inner_text("main")


def exported(page):
    with page.expect_download() as download:
        page.keyboard.press("e")
    return list(csv.reader(io.StringIO(download.value.path().read_bytes().decode("utf-8-sig"))))


def test_one_search_applies_to_every_list_and_survives_back_and_forward(harbor):
    page = harbor("#/tests")
    page.type("#search", "owner:@crm")
    page.click(".chip:has-text('Warn')")
    expect(page.locator("#search")).to_have_value("owner:@crm status:warn")
    expect(page.locator("tr[data-row]")).to_have_count(2)
    for tab in ("Incidents", "Tables", "SLOs"):
        page.click(f"#tabs >> text={tab}")
        expect(page.locator("#view h1")).to_have_text(tab)
        expect(page.locator("tr[data-row]")).to_have_count(2)
    for _ in range(4):
        page.go_back()
    expect(page.locator("#search")).to_have_value("owner:@crm")
    page.go_back()
    expect(page.locator("#search")).to_have_value("")
    page.go_forward()
    page.reload()
    expect(page.locator("tr[data-row]")).to_have_count(7)


def test_a_tab_behaves_as_a_link(harbor):
    page = harbor()
    entries = page.evaluate("history.length")
    for _ in range(2):
        page.click("#tabs >> text=Runs")
    assert page.evaluate("history.length") == entries + 1
    with page.context.expect_page() as opened:
        page.click("#tabs >> text=Tables", modifiers=["ControlOrMeta"])
    expect(opened.value.locator("#view h1")).to_have_text("Tables")
    opened.value.close()
    expect(page.locator("#view h1")).to_have_text("Runs")


def test_a_condition_of_one_list_does_not_empty_another(harbor):
    page = harbor()
    page.click("#by-layer >> text=Gold")
    page.click("#tabs >> text=Tables")
    expect(page.locator("#list-size")).to_have_text("6 tables")
    expect(page.locator(".chip.idle span")).to_have_text("is:scored")
    go(page, "#/tables?q=is:flaky")
    expect(page.locator("#view .title")).to_have_text(["stg_payments"])
    go(page, "#/lineage?q=is:scored")
    expect(page.locator(".heading")).to_contain_text("3 tables with failures")


def test_every_count_on_the_overview_leads_to_as_many_rows(harbor):
    page = harbor()
    links = page.locator("#by-layer a, #by-dimension a, #by-owner a, a.tally, .hero .note a").evaluate_all(
        "all => all.map((link) => [link.hash, link.innerText])"
    )
    assert len(links) > 20
    for fragment, text in links:
        go(page, fragment)
        assert page.locator("tr[data-row], .advice > li").count() == int(
            re.search(r"(\d+)(?: tests?|(?: of \d+)? tables\Z|\Z)", text)[1]
        )


def test_the_keyboard_reaches_views_rows_help_and_the_theme(harbor):
    page = harbor()
    page.keyboard.press("3")
    expect(page.locator("#view h1")).to_have_text("Tests")
    for key in ("j", "j", "j", "k", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#view h1")).to_have_text("freshness on shop.web_events")
    page.keyboard.press("c")
    assert page.evaluate("navigator.clipboard.readText()") == page.url
    page.keyboard.press("?")
    expect(page.locator("#help")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.press("t")
    assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "dark"
    page.keyboard.press("/")
    page.keyboard.type("refunds")
    expect(page.locator("tr[data-row]")).to_have_count(1)


def test_a_list_is_exported_whole_and_as_filtered(visit, demo_report):
    page = visit(demo_report, "#/tests?q=status:pass")
    headings, *rows = exported(page)
    assert page.inner_text("#list-size") == f"{len(rows)} tests"
    assert len(rows) > page.locator("tr[data-row]").count()
    assert {row[headings.index("Status")] for row in rows} == {"Pass"}


def test_exported_cells_stay_text_in_a_spreadsheet(visit, tmp_path):
    scenario = Scenario(tmp_path)
    test = scenario.test("not_null", scenario.model("orders"), column="id")
    scenario.column("model.shop.orders", "id")
    cells = ["=1+1", "+SUM(A1)", "-2+3", "@x", "\t=1", "-42", 'Zoë, "a"\nb']
    scenario.night().result(test, "fail", sample=[{"=name": cell} for cell in cells])
    assert [cell for (cell,) in exported(visit(scenario.html(), f"#/test/{test}"))] == [
        "'=name",
        *(f"'{cell}" for cell in cells[:5]),
        *cells[5:],
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
def test_no_view_overflows_or_has_a_fault_that_axe_finds(harbor, scheme, width):
    page = harbor("#/tests", color_scheme=scheme, width=width)
    page.evaluate(AXE.read_text() if AXE.exists() else missing("axe-core"))
    faults = []
    for fragment in views_of(page):
        go(page, fragment)
        assert page.evaluate("document.documentElement.scrollWidth") == width, fragment
        violations = page.evaluate(RUN_AXE)
        faults += [
            (fragment, each["id"], each["nodes"][0]["html"], each["nodes"][0]["failureSummary"]) for each in violations
        ]
    assert faults == []


def test_a_phone_shows_the_current_tab_its_buttons_beside_the_title_and_each_tests_table(harbor):
    page = harbor("#/slos", width=320)
    expect(page.locator("#tabs [aria-current]")).to_be_in_viewport(ratio=0.95)
    go(page, "#/tests")
    title, copy = page.locator("#view h1").bounding_box(), page.get_by_role("button", name="Copy link").bounding_box()
    assert copy["y"] < title["y"] + title["height"]
    row = page.locator("tr[data-row]", has_text="schema_changes_from_baseline on brz_payments")
    assert row.locator(".line").first.evaluate("line => line.scrollWidth <= line.clientWidth")


def test_a_long_list_keeps_its_row_height_when_the_screen_turns(visit, demo_report):
    page = visit(demo_report, "#/tests", width=844)
    page.set_viewport_size({"width": 390, "height": 844})
    expect(page.locator(".list")).to_have_css("--row", "74px")
    assert set(page.locator("tr[data-row]").evaluate_all("all => all.map((row) => row.offsetHeight)")) == {74}


def test_exported_incidents_have_their_reach(harbor):
    headings, row = exported(harbor("#/incidents?q=is:new%20is:open"))
    cells = dict(zip(headings, row, strict=True))
    assert (cells["Tables reached"], cells["Exposures reached"]) == ("2", "Revenue dashboard")


def test_the_overview_prints_on_a4_in_light_without_controls(harbor):
    page = harbor(color_scheme="dark")
    page.hover("#plain-trend")
    page.wait_for_selector("#trend .scatterlayer")
    document = page.pdf(prefer_css_page_size=True)
    assert re.search(rb"/MediaBox \[0 0 59[45][.\d]* 84[12]", document)
    assert len(re.findall(rb"/Type /Page\b", document)) <= 2
    page.emulate_media(media="print")
    assert page.is_visible("#plain-trend")
    assert not page.is_visible("#search")
    assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "light"


def test_title_logo_and_accent_are_settings(visit, capture_report, tmp_path):
    logo = tmp_path / "logo.svg"
    logo.write_text('<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><rect width="9" height="9"/></svg>')
    page = visit(capture_report(title="Shop <health>", logo=logo, accent="#006000"))
    assert page.title() == page.inner_text(".brand strong") == "Shop <health>"
    assert page.evaluate("document.querySelector('.brand img').naturalWidth") == 40
    page.hover("#plain-trend")
    assert page.locator("#trend .js-line").first.evaluate("line => line.style.stroke") == "rgb(0, 96, 0)"


def test_axis_labels_never_repeat(visit, tmp_path):
    scenario = Scenario(tmp_path)
    night, tests = scenario.night(), []
    for index, values in enumerate([[981, 1204, 1500, 2000], [1_000_001, 1_000_002], [0.001, 0.0012], [0, 0], [7]]):
        tests.append(scenario.test("volume_anomalies", scenario.model(f"orders_{index}")))
        night.result(tests[-1], sample=points(values, min(values), max(values)))
    page = visit(scenario.html())
    for test in tests:
        go(page, f"#/test/{test}")
        page.wait_for_selector("#view .ytick")
        for axis in ("xtick", "ytick"):
            labels = page.locator(f"#view .{axis} text").all_text_contents()
            assert labels
            assert len(set(labels)) == len(labels), labels
