from playwright.sync_api import expect
from support import harbor as ids


def rows(page):
    return page.locator("#view tr[data-row]")


def test_failures_come_first(harbor):
    statuses = rows(harbor("#/tests")).locator(".status").all_inner_texts()
    assert statuses[:8] == ["Fail"] * 2 + ["Could not run"] + ["Warn"] * 5
    assert statuses[-35:] == ["Pass"] * 35


def test_search_and_filters_narrow_the_list(harbor):
    page = harbor()
    page.fill("#search", "email")
    expect(rows(page)).to_have_count(3)
    page.fill("#search", "email owner:crm")
    expect(rows(page)).to_have_count(2)
    page.fill("#search", "status:fail status:error -layer:bronze")
    expect(rows(page)).to_have_count(2)
    page.fill("#search", "no such thing")
    expect(page.locator("#view .empty")).to_have_text("No test matches the search.")


def test_a_long_list_draws_only_what_is_in_view(visit, demo_report):
    page = visit(demo_report, "#/tests")
    total = int(page.get_attribute("#view table", "aria-rowcount")) - 1
    assert rows(page).count() < 40 < 200 < total
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(page.locator(f"tr[data-row='{total - 1}']")).to_be_in_viewport()


def test_a_failure_shows_its_message_sample_sql_settings_and_history(harbor):
    page = harbor(f"#/test/{ids.NEGATIVE_PAYMENT}")
    text = page.inner_text("#view")
    for fact in (
        "2 rows fail.",
        "Got 2 results",
        "-42",
        "min_value",
        "28 of 29 passed, 1 skipped",
    ):
        assert fact in text
    assert "Cut short" not in text
    page.click("text=Copy SQL")
    assert "not paid >= 0" in page.evaluate("navigator.clipboard.readText()")


def test_a_sample_is_marked_when_cut_short(harbor):
    text = harbor(f"#/test/{ids.ADDRESS}").inner_text("#view")
    assert "Cut short: 5 of 22" in text and "Marketing cannot reach a customer" in text


def test_an_anomaly_test_has_a_chart_with_a_band_for_each_metric(harbor):
    page = harbor(f"#/test/{ids.ADDRESS_ANOMALY}")
    expect(page.locator("#view .chart .scatterlayer")).to_have_count(2)
    traces = page.evaluate("document.querySelector('#view .chart').data")
    assert traces[1]["fill"] == "tonexty"
    assert traces[2]["x"] == sorted(traces[2]["x"])
    assert traces[3]["y"] == [11]


def test_a_dimension_test_has_a_chart_for_each_value(visit, capture_report):
    page = visit(capture_report(as_of="2026-12-20T12:00"), "#/tests?q=type:dimension_anomalies")
    rows(page).click()
    expect(page.locator("#view figcaption").first).to_contain_text("Row count where channel is web")


def test_a_schema_test_lists_each_change(harbor):
    changes = harbor(f"#/test/{ids.BASELINE}").locator("section:has(h2:text-is('Changes'))").locator("tbody tr")
    assert [change.split("\t")[1:3] for change in changes.all_inner_texts()] == [
        ["card_holder", "Column added"],
        ["fee", "Column added"],
    ]


def test_a_freshness_check_shows_age_against_its_thresholds(harbor):
    text = harbor(f"#/test/{ids.STALE_SOURCE}").inner_text("#view")
    for fact in ("Age of the newest row: 3 days", "Warns at 24 h", "Fails at 2 days"):
        assert fact in text


def test_a_skipped_test_shows_its_cause_and_last_verdict(harbor):
    result = harbor(f"#/test/{ids.REFUNDS}").inner_text(".result")
    assert "Last verdict: warn, on 30 Dec, 02:00" in result
    assert "Likely cause: accepted_range on fct_orders.paid" in result


def test_a_test_that_could_not_run_shows_the_error_and_the_broken_sql(harbor):
    page = harbor(f"#/test/{ids.BROKEN_SQL}")
    assert 'column "view_count" does not exist' in page.inner_text(".result")
    assert "view_count <= 0" in page.inner_text(".card > pre")


def test_an_unknown_address_says_so(harbor):
    for fragment in ("#/test/gone%E0", "#/constructor"):
        assert harbor(fragment).inner_text("#view h1") == "Not in this report"
