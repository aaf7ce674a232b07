"""The verbs, and `build_report`, on a real DuckDB warehouse."""

import json
import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import duckdb
import pytest

from report import ReportError, UsageError, build_report

PAGE = Path("edr_target/elementary_report.html")


def test_report_prints_what_it_read_found_and_wrote(run, sample, sample_flags):
    printed = run("report", *sample_flags, "--json-path=findings.json")
    result = build_report(**sample, file_path="python.html")
    assert printed.exit_code == 0
    assert printed.stdout.splitlines() == [
        f"Read {result.source}",
        result.verdict,
        f"Wrote {Path('findings.json').absolute()}",
        f"Wrote {PAGE.absolute()}",
    ]
    assert printed.stderr.splitlines() == [f"Notice: {notice}" for notice in result.notices]
    assert sample["schema"] in result.source
    assert result.path.read_bytes() == PAGE.read_bytes()
    findings = json.loads(Path("findings.json").read_bytes())
    assert (result.score, result.badge, result.totals) == (findings["score"], findings["badge"], findings["totals"])


def test_quiet_logs_prints_nothing_but_notices(run, sample_flags):
    printed = run("report", *sample_flags, "--quiet-logs")
    assert (printed.exit_code, printed.stdout) == (0, "")
    assert PAGE.exists()


def test_a_late_failure_leaves_the_last_report(sample, monkeypatch):
    def fail(findings):
        raise ReportError("Stopped by the test.")

    Path("report.html").write_text("last night")
    monkeypatch.setattr("report.render.summary.render_json", fail)
    with pytest.raises(ReportError, match="Stopped by the test"):
        build_report(**sample, file_path="report.html", json_path="report.json")
    assert {file.name: file.read_text() for file in Path().iterdir()} == {"report.html": "last night"}


def test_mistakes_are_found_before_connecting():
    Path("file").touch()
    with pytest.raises(ReportError, match="Cannot write"):
        build_report(url="duckdb:///absent.duckdb", file_path="file/report.html")
    with pytest.raises(UsageError, match=r"^select is not a valid selector"):
        build_report(url="duckdb:///absent.duckdb", select="colour:red")


def test_a_missing_warehouse_is_one_message(run):
    printed = run("report", "--url=duckdb:///absent.duckdb", "--schema=elementary")
    assert printed.exit_code == 1
    assert printed.stderr.startswith("Error: ")
    assert "absent.duckdb" in printed.stderr
    assert not list(Path().iterdir())


def test_doctor_names_what_is_missing_or_empty(run, sample):
    shutil.copy(sample["url"].removeprefix("duckdb:///"), "damaged.duckdb")
    with duckdb.connect("damaged.duckdb") as database:
        database.execute(f"drop table {sample['schema']}.dbt_exposures")
        database.execute(f"delete from {sample['schema']}.test_result_rows")
    printed = run("doctor", "--url=duckdb:///damaged.duckdb", f"--schema={sample['schema']}", "--as-of=2027-01-01")
    states = dict(line.split()[:2] for line in printed.stdout.splitlines() if line[:1].islower())
    assert printed.exit_code == 0
    assert "damaged.duckdb" in printed.stdout
    assert [states[name] for name in ("dbt_run_results", "dbt_exposures", "test_result_rows")] == [
        "ok",
        "missing",
        "empty",
    ]


def test_doctor_fails_on_a_schema_without_elementary(run):
    duckdb.connect("empty.duckdb").close()
    printed = run("doctor", "--url=duckdb:///empty.duckdb", "--schema=main")
    assert printed.exit_code == 1
    assert "--schema" in printed.stderr


def test_text_that_the_log_cannot_encode_is_escaped(sample_flags, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    printed = subprocess.check_output([sys.executable, "-m", "report", "report", *sample_flags, "--file-path=é✅.html"])
    assert printed.endswith(b"\xe9\\u2705.html\n")


def run_on_terminal(command):
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs), os.fdopen(ours, "rb", 0) as screen:
        os.close(theirs)
        with suppress(OSError):  # How Linux says that the other end has closed.
            while chunk := screen.read(4096):
                shown += chunk
    return shown.decode()


def test_only_a_terminal_gets_progress_and_a_browser(sample_flags, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("BROWSER", "echo opened %s")
    command = [sys.executable, "-m", "report", "report", *sample_flags]

    piped = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=True).stdout
    assert not [word for word in ("opened file:", "Connecting", "\x1b") if word in piped]
    shown = run_on_terminal(command)
    assert "Connecting" in shown
    assert f"opened {PAGE.absolute().as_uri()}" in shown
    assert "opened file:" not in run_on_terminal([*command, "--open-browser", "false"])


def test_the_exit_runs_every_handler_and_keeps_its_code():
    program = "import atexit; atexit.register(print, 'goodbye'); from report.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "no-such-verb"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "goodbye\n")
