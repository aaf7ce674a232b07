import pytest
from playwright.sync_api import expect
from support.captures import CAPTURE_SCHEMA
from support.harbor import FLAKY, NEGATIVE_PAYMENT

from report import send_report

CENTRES = """(points) => points.map((point) => point.getBoundingClientRect())
    .flatMap(({ x, y, width, height }) => [x + width / 2, y + height / 2])"""


def test_the_overview_reads_with_scripts_off(harbor):
    page = harbor(java_script_enabled=False)
    assert page.inner_text("#verdict").startswith(
        "35 of 47 tests pass: 2 fail, 1 could not run, 5 warn, 4 were skipped"
    )
    assert page.inner_text(".big") == "74%"
    assert page.locator("#plain-trend circle").count() == 29
    assert page.locator(".story").count() == 8
    assert "53%" in page.locator("#by-layer li", has_text="Gold").inner_text()
    assert not page.is_visible("#search")


def test_plotly_starts_when_the_trend_is_pointed_at_and_draws_the_same_points(harbor):
    page = harbor()
    plain = page.locator("#plain-trend circle").evaluate_all(CENTRES)
    assert page.evaluate("window.Plotly") is None
    page.hover("#plain-trend [data-day='29']")
    expect(page.locator("#trend .hovertext")).to_contain_text("35 of 47")
    expect(page.locator("#plain-trend")).to_be_hidden()
    assert page.locator("#trend .point").evaluate_all(CENTRES)[: len(plain)] == pytest.approx(plain, abs=1)
    days = page.evaluate("Object.fromEntries(trend.data[0].x.map((day, at) => [day, trend.data[0].y[at]]))")
    assert days["2026-12-21"] is None
    assert days["2026-12-31"] == 100 * 35 / 47
    assert page.locator(".modebar-btn").count() == 0
    assert page.evaluate("trend._context.showSendToCloud") is False

    page.focus(".hero-trend [tabindex]")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#trend .axistext")).to_contain_text("30 Dec")


def test_each_count_leads_to_as_many_rows(harbor):
    page = harbor()
    for status, total in {"pass": 35, "warn": 5, "fail": 2, "error": 1, "skipped": 4, "not_run": 2}.items():
        link = page.locator(f"[data-count={status}]")
        assert link.locator("b").inner_text() == str(total)
        link.click()
        expect(page.locator("#view:visible tr[data-row]")).to_have_count(total)
        page.go_back()


def test_a_cause_has_one_entry_with_its_age_owner_and_reach(harbor):
    page = harbor()
    assert page.locator(".story:has(.new)").count() == 1
    entry = page.inner_text(f"#stories [data-subject='{NEGATIVE_PAYMENT}']")
    for fact in ("31 Dec, 02:00 (22 h)", "@finance-data", "Revenue dashboard", "4 tests were skipped"):
        assert fact in entry
    assert "@marketing" in page.inner_text(".story:has-text('2 tests warn in stg_customers')")
    assert page.is_visible(f"#fixed [data-subject='{FLAKY}']")
    page.click(".story:has(.new) >> text=4 tests")
    expect(page.locator("tr[data-row]")).to_have_count(4)


def test_a_stopped_job_is_on_the_overview_and_leads_to_its_story(visit, capture_report):
    page = visit(capture_report(as_of="2027-01-05"))
    assert "47 tests are overdue" in page.inner_text("#warnings")
    assert "It last ran on 31 Dec, 02:00." in page.inner_text(".problem[data-subject='job.dbt build']")
    page.click(".problem[data-subject='job.dbt build'] a.title")
    expect(page.locator("#view h1")).to_have_text("The job dbt build has stopped")
    expect(page.locator("dt:text-is('Since') + dd")).to_have_text("1 Jan, 02:00 (3.9 days)")


def test_an_old_file_says_so(harbor, visit, capture_report):
    assert not harbor().is_visible("#old-file")
    assert "12 days old" in visit(capture_report(as_of="2026-12-20T12:00")).inner_text("#old-file")


def test_an_empty_window_has_no_score(visit, capture_report):
    page = visit(capture_report(as_of="2027-06-01", days_back=7))
    assert page.inner_text("#verdict") == "No test has a result in this window, and 2 jobs have stopped."
    assert "%" not in page.inner_text("#overview")
    page.click("#tabs >> text=Tables")
    expect(page.locator("tr[data-row] .badge:not(.grey)")).to_have_count(0)
    expect(page.locator("tr[data-row]")).to_have_count(20)


def test_the_readers_zone_and_locale_change_nothing(harbor):
    text = harbor("#/tests", timezone_id="Pacific/Auckland", locale="de-DE").inner_text("#view")
    assert text == harbor("#/tests").inner_text("#view")
    assert "31 Dec, 02:00" in text


def test_row_counts_have_charts_and_unfold_with_scripts_off(harbor):
    entry = harbor(java_script_enabled=False).locator("[data-signal$='.brz_orders']")
    expect(entry.get_by_role("img")).to_be_visible()
    expect(entry.get_by_text("stg_orders grew by 30 rows")).to_be_hidden()
    entry.get_by_text("Also in 2 tables downstream").click()
    expect(entry.get_by_text("stg_orders grew by 30 rows")).to_be_visible()


def test_only_a_sites_pages_link_to_its_archive(chromium, capture_duckdb, tmp_path):
    site, url = tmp_path / "quality", f"duckdb:///{capture_duckdb('harbor-0.25')}"
    options = {"url": url, "schema": CAPTURE_SCHEMA, "publish_to": [site], "file_path": tmp_path / "local.html"}
    send_report(**options, as_of="2027-01-01", days_back=2)

    def serve(route):
        """Like Azure, this answers for a folder without a redirect."""
        path = tmp_path / route.request.url.removeprefix("https://site.test/")
        route.fulfill(path=path / "index.html" if path.is_dir() else path)

    with chromium.new_page() as page:
        page.route("**/*", serve)

        def follow(*paths):
            for path in paths:
                page.goto(f"https://site.test/{path}")
                page.wait_for_selector("html.ready")
                page.click("#archive")
                expect(page).to_have_url("https://site.test/quality/archive/index.html")

        follow("quality", "quality/", "quality/archive/2027-01-01.html")
        # An older report without values puts the archive's copy on the front page.
        send_report(**options, as_of="2026-12-31", days_back=2, disable_samples=True)
        follow("quality/index.html")
        page.goto("https://site.test/local.html")
        expect(page.locator("#verdict")).to_be_visible()
        expect(page.locator("#archive")).to_be_hidden()
