"""Whatever is copied or exported says what the screen says."""

import csv
import io

import yaml
from playwright.sync_api import expect
from support import harbor as ids
from support.views import SHOW_VIEW

WORDS_BY_ROW = """(rows) => rows.map((row) => [...row.querySelectorAll("td > span.status, .title, .pill, .line.note")]
    .filter((each) => !each.closest(".number")).map((each) => each.textContent.replace(/^Known. /, "")))"""
SHOWN = "#view .callout :is(p, pre), #view .heading > :is(h1, .status, .pill)"


def show(page, fragment):
    if not page.url.endswith(fragment):
        page.evaluate(SHOW_VIEW, fragment)


def exported(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    return download.value.path().read_bytes().decode("utf-8-sig")


def copied(page, button="Copy as Markdown"):
    page.evaluate("document.getElementById('toast').textContent = ''")
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.locator("#toast")).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def test_each_exported_row_has_the_words_of_its_row_on_screen(harbor):
    page, files = harbor(), {}
    for view in ("tests", "tests?q=is:removed", "tables", "incidents", "stories", "builds", "slos", "dashboards"):
        show(page, f"#/{view}")
        on_screen = page.locator("tr[data-row]").evaluate_all(WORDS_BY_ROW)
        files[view] = list(csv.DictReader(io.StringIO(exported(page))))
        assert len(files[view]) == len(on_screen) > 0
        for words, row in zip(on_screen, files[view], strict=True):
            cells = " ".join(row.values())
            assert [word for word in words if word.removeprefix("Likely cause: ") not in cells] == [], view
    assert all(row["Message"] for row in files["incidents"])
    assert "agg_daily_revenue, rpt_weekly_revenue" in [row["Not built"] for row in files["stories"]]
    show(page, f"#/test/{ids.ADDRESS}")
    assert exported(page).splitlines()[1] == "null"


def test_a_ticket_repeats_its_page_and_offers_only_sql_that_runs(harbor, visit, capture_report):
    page = harbor()

    def ticket(fragment):
        show(page, fragment)
        text = copied(page)
        words = " ".join(text.replace("`", "").split())
        assert [each for each in page.locator(SHOWN).all_text_contents() if " ".join(each.split()) not in words] == []
        return text

    assert ticket("#/test/test.harbor.assert_legacy_channel_is_gone").startswith("**Removed:**")
    skipped = ticket(f"#/test/{ids.REFUNDS}")
    assert "dbt skipped it on 31 Dec" in skipped and "its earlier incident (Warn) has been open since" in skipped
    failed = ticket(f"#/test/{ids.NEGATIVE_PAYMENT}")
    assert "Not built: `agg_daily_revenue`, `rpt_weekly_revenue`" in failed and "```sql" in failed
    assert "Owner: `@finance-data`" in failed
    for link in ("Open since", "Story"):
        show(page, f"#/test/{ids.NEGATIVE_PAYMENT}")
        assert "rpt_weekly_revenue" in ticket(page.get_attribute(f"#view .callout p:has-text('{link}') a", "href"))
    assert ticket("#/table/model.harbor.agg_daily_revenue").startswith("**Score 0%, Skipped:**")
    for monitor in (ids.ADDRESS_ANOMALY, ids.BASELINE):
        assert "```sql" not in ticket(f"#/test/{monitor}")
        assert page.get_by_text("Copy SQL").count() == 0
    page = visit(capture_report(disable_samples=True))
    assert "```sql" not in ticket(f"#/test/{ids.ON_HOLD}")
    expect(page.locator("#view .card", has_text="cannot be run").locator("button")).to_have_count(0)


def test_advice_follows_the_filter_and_a_test_has_one_block(harbor):
    page = harbor("#/advice?q=is:flaky")
    expect(page.locator(".advice .title")).to_have_text(["unique on stg_payments.payment_id", "stg_payments"])
    assert page.locator(".chip.idle, .economy").count() == 0
    show(page, "#/advice/default-monitors")
    page.click(".advice .title")
    expect(page.locator(".advice .title")).to_have_count(2)
    page.get_by_text("YAML to paste").click()
    (test,) = yaml.safe_load(copied(page, "Copy"))["models"][0]["columns"][0]["data_tests"]
    assert test["elementary.column_anomalies"]["arguments"].keys() == {"timestamp_column", "column_anomalies"}
