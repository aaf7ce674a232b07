"""The questions of a morning on duty, each answered within its clicks."""

from playwright.sync_api import expect
from support import harbor as ids


def test_is_my_data_fine(harbor):
    page = harbor()
    expect(page.locator("#verdict")).to_be_in_viewport()
    assert page.inner_text("#verdict").startswith("35 of 47 tests pass")
    page.click("#tabs >> text=Tests")
    expect(page.locator("#list-size")).to_have_text("47 tests, and 2 tests not run")


def test_what_broke_last_night_and_what_got_fixed(harbor):
    page = harbor()
    for section, title in [
        (".story:has(.new)", "The data changed in shop.payments.amount"),
        ("#fixed", "unique on stg_payments.payment_id"),
    ]:
        expect(page.locator(f"{section} .title")).to_have_text([title])
    expect(page.locator(".story:has(.new)")).to_be_in_viewport()


def test_why_were_two_gold_models_not_built_and_which_dashboard_is_hit(harbor):
    entry = harbor().inner_text(f"[data-subject='{ids.NEGATIVE_PAYMENT}']")
    assert "Likely why agg_daily_revenue and rpt_weekly_revenue were not built" in entry
    assert "Revenue dashboard is affected." in entry


def test_since_when_does_the_address_test_warn_and_who_owns_it(harbor):
    page = harbor()
    page.click("text=2 tests warn")
    page.click("#view a.title:has-text('not_null')")
    expect(page.locator(".result")).to_contain_text("Open since 30 Dec, 02:00")
    expect(page.locator("dt:text-is('Owner') + dd")).to_have_text("@marketing")


def test_which_test_is_flaky_never_runs_or_is_only_noise(harbor):
    page = harbor()
    for link, titles in {
        "1 test is flaky": ["unique on stg_payments.payment_id"],
        "2 tests never ran": ["not_null on shop.orders.order_id", "unique on shop.orders.order_id"],
        "1 test is only noise": ["not_null on agg_daily_revenue.refunds"],
    }.items():
        page.click(f"#watch >> text={link}")
        expect(page.locator("#view .title")).to_have_text(titles)
        page.go_back()


def test_why_did_stg_payments_fail_on_13_december_and_for_how_long(harbor):
    page = harbor()
    page.click("#tabs >> text=Incidents")
    page.click("tr:has-text('13 Dec') >> text=stg_payments")
    expect(page.locator(".result")).to_contain_text("It lasted 5.5 h, from 13 Dec, 02:00 to 13 Dec, 07:30.")
    expect(page.locator(".result")).to_contain_text('invalid input syntax for type numeric: "12,50"')
    expect(page.locator("section", has_text="Skipped, likely because of this")).to_contain_text("fct_orders")


def test_which_model_got_slower(harbor):
    page = harbor()
    page.click("#watch >> text=1 model got slower")
    expect(page.locator("#view .title")).to_have_text(["agg_daily_revenue"])
    expect(page.locator("tr[data-row]")).to_contain_text("4.1 s0.05 s")


def test_did_the_nightly_job_miss_a_night(harbor):
    warnings = harbor().locator("#warnings")
    expect(warnings).to_have_text("dbt build missed 1 night: 21 Dec.")
    expect(warnings).to_be_in_viewport()


def test_send_one_failure_to_a_colleague(harbor, visit, capture_report):
    page = harbor()
    page.click(f"[data-subject='{ids.NEGATIVE_PAYMENT}'] >> text=Copy")
    expect(page.locator("#toast")).to_have_text("Copied")
    ticket = page.evaluate("navigator.clipboard.readText()")
    for fact in ("- Fail: `accepted_range on fct_orders.paid`", "`@finance-data`", "Revenue dashboard", "```sql"):
        assert fact in ticket
    assert "on hold" not in ticket
    fragment = "#" + ticket.partition("Report: <")[2].partition(">")[0].partition("#")[2]
    assert visit(capture_report(), fragment).inner_text("#view h1") == "The data changed in shop.payments.amount"
