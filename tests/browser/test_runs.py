from playwright.sync_api import expect

LAST_NIGHT = "#/run/7d5fb2fb-0c61-4781-adc4-53392a29da0d"


def test_every_invocation_is_listed_and_its_counts_lead_to_its_results(harbor):
    page = harbor("#/runs")
    expect(page.locator("#list-size")).to_have_text("40 runs, and 1 missed")
    assert "dbt test --select stg_customers · prod" in page.inner_text("tr[data-row='0']")
    page.click("tr[data-row='1'] >> [title='6 skipped']")
    expect(page.locator("#view h2").last).to_have_text("Results: 6")


def test_a_missed_night_is_listed_among_the_runs_and_leads_to_its_incident(harbor):
    page = harbor()
    page.click("#warnings li:has-text('missed 1 night: 21 Dec') a")
    expect(page.locator("tr[data-row]")).to_contain_text(["21 Dec, 02:00"])
    page.click("tr[data-row] a.title")
    expect(page.locator(".result")).to_contain_text("It missed 1 run.")


def test_a_run_shows_its_job_link_and_commit(visit, demo_report):
    row = visit(demo_report, "#/runs?q=nightly").locator("tr[data-row='0']")
    assert "example.com" in row.get_by_text("Open job").get_attribute("href")
    assert len(row.locator("code").inner_text()) == 7


def test_the_latest_run_of_a_job_has_a_timeline_with_its_critical_path(harbor):
    page = harbor("#/runs?q=build on:2026-12-20")
    page.click("tr[data-row] a.title")
    expect(page.locator("#no-timeline")).to_contain_text("only the latest run of each job")
    page.click("#no-timeline a")
    expect(page.locator(".lane")).to_have_count(2)
    assert page.url.endswith(LAST_NIGHT)
    assert page.locator(".lane i").count() == 53
    path = page.locator("#critical-path a").all_inner_texts()
    assert [step for step in path if " on " not in step] == ["brz_orders", "stg_orders", "fct_orders"]
    assert page.locator(".lane .critical").count() == len(path)


def test_a_model_shows_its_durations_against_the_median_and_its_sql(harbor):
    page = harbor("#/builds?q=is:slower")
    expect(page.locator("tr[data-row]")).to_contain_text("Skipped, likely because of accepted_range")
    page.click("tr[data-row] a.title")
    section = page.locator("section", has_text="Build time")
    section.scroll_into_view_if_needed()
    expect(section).to_contain_text("The dotted line is the median, 0.05 s.")
    expect(section.locator(".shapelayer path")).to_have_count(1)
    assert "Latest 4.1 s" in section.inner_text()
    assert "fct_orders" in page.inner_text(".card > pre")


def test_the_slowest_tests_come_first(harbor):
    medians = harbor("#/slowest").locator("tr[data-row] td:nth-child(5)").all_inner_texts()
    seconds = [float(text.removesuffix(" s")) for text in medians]
    assert len(seconds) == 47
    assert seconds == sorted(seconds, reverse=True)


def test_names_are_whole_on_a_tablet(harbor):
    for view in ("builds", "slowest"):
        titles = harbor(f"#/{view}", width=900).locator("tr[data-row] .title")
        room = titles.evaluate_all("all => all.map((title) => title.closest('td').clientWidth - title.offsetWidth)")
        assert min(room) > 0


def test_a_result_shows_the_error_itself_and_not_dbts_heading(harbor):
    page = harbor("#/run/7d5fb2fb-0c61-4781-adc4-53392a29da0d?q=status:error")
    assert page.inner_text("tr[data-row] .note").startswith('column "view_count" does not exist')
