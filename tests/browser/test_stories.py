import json
import re

from playwright.sync_api import expect
from support.captures import CAPTURE_SCHEMA, capture_folder
from support.scenario import write_outputs
from support.stories import NEW, OLD, changed_column

from fixtures import captures

SCREEN = {"width": 1280, "height": 800}
HOSTILE = "</pre></script><img src=x onerror=window.pwned=1>"


def test_one_commit_is_one_story_that_reads_with_scripts_off(orchard):
    page = orchard(12, java_script_enabled=False)
    expect(page.locator("#stories .title")).to_have_text([re.compile(r"Commit \w{7} changed stg_payments\.amount")])
    assert "/ 100" in page.inner_text(".story del") and "/ 100" not in page.inner_text(".story ins")
    assert "7 tests fail in 4 tables." in page.inner_text(".story")


def test_a_storys_page_opens_cold_and_its_failures_lead_back_to_it(orchard):
    address = orchard(12).get_attribute("#stories .title", "href")
    page = orchard(12, address)
    headline = page.inner_text("#view h1")
    assert "/ 100" in page.inner_text("#view del")
    steps = page.locator(".steps li > div")
    expect(steps).to_contain_text(["Last passed", "New SQL ran", "First failure", "7 incidents still open"])
    expect(page.locator("#view tr[data-row]")).to_have_count(7)
    expect(page.locator(".node.focus b")).to_have_text(["stg_payments"])
    page.click("#view tr[data-row] a.title")
    page.click(".result >> a[href^='#/incident/']")
    expect(page.locator(".crumbs")).to_have_text("Incident")
    page.click(f".result >> text={headline}")
    expect(page.locator("#view h1")).to_have_text(headline)
    page.click(".node.focus")
    expect(page.locator("#view a.title[href^='#/story/']")).to_have_text([headline])
    assert orchard(13, address).inner_text("#view h1") == "This story has ended"


def test_the_first_screen_holds_the_verdict_three_stories_and_the_order_drop(harbor):
    page = harbor(**SCREEN)
    drop = page.locator("#signals .problem .title, #look .problem .title").first
    assert "orders" in drop.inner_text()
    for part in (page.locator("#verdict"), drop, *page.locator(".story").all()[:3]):
        expect(part).to_be_in_viewport(ratio=1)


def test_a_large_project_fits_three_screens_and_more_keeps_the_ranking(visit, tmp_path):
    captures.load(capture_folder("harbor-0.25"), tmp_path / "large.duckdb", copies=16)
    url = f"duckdb:///{tmp_path / 'large.duckdb'}"
    path = write_outputs(tmp_path, url=url, schema=CAPTURE_SCHEMA, as_of="2027-01-01", days_back=32)
    ranked = [f"#/story/{story['id']}" for story in json.loads(path.with_suffix(".json").read_text())["stories"]]
    assert len(ranked) > 50
    page = visit(path, **SCREEN)
    assert page.evaluate("document.documentElement.scrollHeight") <= 3 * SCREEN["height"]
    expect(page.locator(".story").nth(2)).to_be_in_viewport(ratio=1)

    def shown():
        return page.locator("a.title[href^='#/story/']:visible").evaluate_all(
            "all => all.map((a) => decodeURIComponent(a.hash))"
        )

    assert shown() == ranked[:5]
    page.click("#stories summary")
    assert shown() == ranked[:50]
    page.click(".more-signals > summary")
    expect(page.locator(".signal:visible")).to_have_count(int(page.inner_text("#signals .tally")))
    assert page.locator(".signal").count() > page.locator("#signals .signal-chart").count()
    page.click("#stories .tally")
    expect(page.locator("#view h1")).to_have_text("Stories")
    assert shown()[:10] == ranked[:10]


def test_a_story_is_copied_with_its_diff_and_its_sql_stays_text(visit, tmp_path):
    scenario = changed_column(tmp_path, expression=f"length('``` {HOSTILE}')")
    page = visit(scenario.html(repository_url="https://github.com/acme/shop"))
    expect(page.locator(".story ins")).to_contain_text(HOSTILE)
    page.click(".story >> text=Copy")
    expect(page.locator("#toast")).to_have_text("Copied")
    ticket = page.evaluate("navigator.clipboard.readText()")
    for fact in ("`Commit 30ff074 changed payments.amount`", "`check_1 on payments.amount`", "````diff\n", "#/story/"):
        assert fact in ticket
    page.click(".story .title")
    expect(page.locator("#view ins")).to_contain_text(HOSTILE)
    assert page.get_attribute("#view >> text=Commits f780ff1", "href").endswith(f"/compare/{OLD}...{NEW}")
    assert page.locator("main img").count() == 0
