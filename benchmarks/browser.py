"""Time report files in Chromium, from file://: their start, their views and each key. Fail if a target is missed."""

import argparse
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.timing import print_heading, print_row

ANSWERS, LONGEST_TASK, SLOWEST_KEY = "Answers input", "Longest task before a chart", "Slowest key"
# In milliseconds, by the start of a row's name.
TARGETS = {ANSWERS: 400, LONGEST_TASK: 200, SLOWEST_KEY: 50}

VIEWS = (
    *("tests", "incidents", "stories", "tables", "coverage", "lineage", "runs", "builds", "slowest", "slos"),
    *("advice", "dashboards", "tests?sort=Test"),
)
# A table's page and a test's may show a chart, so they come last.
ITEMS = {"run": "runs", "incident": "incidents", "story": "stories", "slo": "slos", "test": "tests", "table": "tables"}
# The slip finds nothing, which makes the page look for what was meant.
KEYS = (*"ordersz", "Backspace", *" status:fail")
# Rows, the theme and the help, and then the other tabs.
SHORTCUTS = (*"3jjktt?", "Escape", *"2456781")

# A frame's timer task runs once that frame has been painted.
WATCH = """
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
  const shown = () => new Promise((done, fail) => {
    addEventListener("viewshown", done, { once: true });
    setTimeout(fail, 30000, new Error("No view was shown."));
  }).then(painted);
  window.readyAt = shown();
  window.tasks = [];
  new PerformanceObserver((seen) => tasks.push(...seen.getEntries())).observe({ type: "longtask", buffered: true });
  addEventListener("keydown", ({ key, target, timeStamp }) => {
    const opensView = target.id === "search" || /\\d/.test(key);
    window.keyTime = (opensView ? shown() : painted()).then((at) => at - timeStamp);
  }, true);
  window.timeOpening = async (fragment) => {
    const started = performance.now();
    location.hash = fragment;
    return (await shown()) - started;
  };
"""
# A reader looks at the overview for at least this many milliseconds before typing.
FIRST_LOOK = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="how many cold loads each median is of")
    arguments = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        timings = [measure(browser, report, arguments.runs) for report in arguments.reports]
    names = list(dict.fromkeys(name for each in timings for name in each))
    columns = ["Median (ms)".ljust(max(map(len, names))), "Target", *(each.stem for each in arguments.reports)]
    print_heading(columns)
    missed = []
    for name in names:
        target = next((limit for start, limit in TARGETS.items() if name.startswith(start)), None)
        cells = [f"{each[name]:.0f}" if name in each else "" for each in timings]
        print_row([name.ljust(len(columns[0])), str(target or ""), *cells], columns)
        if target and any(each.get(name, 0) > target for each in timings):
            missed.append(name)
    if missed:
        sys.exit(f"Over the target: {'; '.join(missed)}.")


def measure(browser: Browser, report: Path, runs: int) -> dict[str, float]:
    """A row of several actions, such as keys, gives the one with the highest median."""
    visits = [dict(one_visit(browser, report)) for _ in range(runs)]
    return {name: max(map(median, zip(*(visit[name] for visit in visits), strict=True))) for name in visits[0]}


def one_visit(browser: Browser, report: Path) -> Iterator[tuple[str, list[float]]]:
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        page.add_init_script(WATCH)
        page.goto(report.absolute().as_uri())
        yield ANSWERS, [page.evaluate("readyAt")]
        yield "Verdict painted", [page.evaluate("performance.getEntriesByName('first-contentful-paint')[0].startTime")]
        page.wait_for_timeout(FIRST_LOOK)
        yield f"{SLOWEST_KEY} in the overview", typed(page)
        page.evaluate("timeOpening", "#/")
        page.focus("#main")
        yield f"{SLOWEST_KEY} among the shortcuts", pressed(page, SHORTCUTS)
        for view in VIEWS:
            yield f"Opening {view}", [page.evaluate("timeOpening", f"#/{view}")]
            yield f"{SLOWEST_KEY} in {view}", typed(page)
        for item, view in ITEMS.items():
            page.evaluate("timeOpening", f"#/{view}")
            # The latest run is often a small one.
            links = page.locator(f"#view a.title[href^='#/{item}/']").all()[:2]
            if links:
                yield f"Opening one {item}", [page.evaluate("timeOpening", links[-1].get_attribute("href"))]
            if links and item == "run":
                yield f"{SLOWEST_KEY} in one run", typed(page)
            if item == "slo":
                # The browser reports no task under 50 ms.
                yield LONGEST_TASK, [page.evaluate("Math.max(50, ...tasks.map(({ duration }) => duration))")]


def typed(page: Page) -> list[float]:
    page.focus("#search")
    return pressed(page, KEYS)


def pressed(page: Page, keys: Iterable[str]) -> list[float]:
    """Return the time from each key's press until its result is painted."""
    times = []
    for key in keys:
        page.keyboard.press(key)
        times.append(page.evaluate("keyTime"))
    return times


if __name__ == "__main__":
    main()
