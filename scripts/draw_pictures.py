"""Redraws the pictures in docs/ from the demo project. `make pictures` runs it."""

import shutil
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

DOCS = Path(__file__).parents[1] / "docs"
# A fixed time keeps the pictures the same until the product changes.
NOW = datetime(2027, 1, 1, 8, tzinfo=UTC)


def main() -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        dqreport(folder, "demo", "--file-path=report.html", "--open-browser=false")
        mail = ["--email-to=data@example.com", "--email-from=quality@example.com", "--smtp-host=127.0.0.1"]
        link = "--report-url=https://intranet.example.com/quality/"
        dqreport(folder, "monitor", "--url=duckdb:///edr_target/demo.duckdb", *mail, link, "--dry-run=alerts")
        report = (folder / "report.html").as_uri()
        alert = min(folder.glob("alerts/*-Fail-Commit-*/mail.html")).as_uri()

        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        draw(browser, report, "overview.png", 1280, 1072)
        draw(browser, f"{report}#/lineage", "lineage.png", 1760, 900)
        draw(browser, alert, "alert.png", 700, 430)


def dqreport(folder: Path, *arguments: str) -> None:
    command = [sys.executable, "-m", "report", *arguments, f"--as-of={NOW.isoformat()}", "--quiet-logs"]
    subprocess.run(command, cwd=folder, check=True)


def draw(browser: Browser, url: str, name: str, width: int, height: int) -> None:
    page = browser.new_page(viewport={"width": width, "height": height}, color_scheme="light")
    page.clock.set_fixed_time(NOW)
    page.goto(url)
    # The page draws its charts once it is idle.
    page.wait_for_timeout(4000)
    page.screenshot(path=DOCS / name)
    page.close()


if __name__ == "__main__":
    main()
