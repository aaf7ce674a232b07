"""The tutorial's commands work as they are written, and the links in the manual lead somewhere."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.commands import blank_machine, web  # noqa: F401

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def tutorial_steps(webhook, folder):
    """Yield each shell command, after saving the files before it. test_packaging.py covers the installation."""
    text = (CHECKOUT / "docs" / "tutorial.md").read_text("utf-8")
    text = text.replace("https://your-webhook", webhook).replace("/srv/quality", str(folder))
    for language, code in CODE_BLOCK.findall(text):
        lines = code.splitlines()
        if language == "yaml":
            (folder / lines[0].removeprefix("# ")).write_text(code)
        elif language == "sh":
            yield from lines
        elif language == "cron":
            variable, *jobs = lines
            yield f"export {variable}"
            yield from (job.split(maxsplit=5)[5] for job in jobs)


@pytest.mark.slow
def test_the_tutorial_ends_with_a_published_report_and_alerts(web, tmp_path):  # noqa: F811
    (tmp_path / ".venv").symlink_to(sys.prefix)
    environment = os.environ | {"PATH": f"{tmp_path}/.venv/bin{os.pathsep}{os.environ['PATH']}"}
    exports, messages = [], []
    for command in tutorial_steps(f"{web.url}/teams", tmp_path):
        if command.startswith("export "):
            exports.append(command)
            continue
        web.requests.clear()
        subprocess.run(["sh", "-ec", "\n".join([*exports, command])], env=environment, check=True)
        messages.append(len(web.requests))
        if "--dry-run" in command:
            assert not (tmp_path / "site").exists()

    *_, test_message, first_alerts, repeated_alerts, nightly_summary, nightly_alerts = messages
    assert (test_message, repeated_alerts, nightly_summary, nightly_alerts) == (1, 0, 1, 0)
    assert first_alerts > 0
    assert json.loads((tmp_path / "site" / "summary.json").read_bytes())["totals"]["fail"] > 0
    for path in (
        "site/index.html",
        "site/badges/project.svg",
        "edr_target/elementary_report.html",
        ".dqreport/store.db",
    ):
        assert (tmp_path / path).is_file()


def prose(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme, *pages = PAGES
    assert [page.name for page in pages if f"(docs/{page.name})" not in prose(readme)] == []
