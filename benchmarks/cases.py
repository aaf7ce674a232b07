"""The data that reports are timed on."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import duckdb

import fixtures
from benchmarks import varied
from fixtures import captures
from fixtures.captures.enlarge import HISTORY_TABLES

CAPTURE = captures.FOLDER / "harbor-0.25"
# The capture's last run was on the day before.
END = datetime(2027, 1, 1, tzinfo=UTC)


class Case(NamedTuple):
    copies: int = 1
    months: int = 1
    days_back: int = 32
    # The capture as it is, the capture with a run every hour, or the varied project.
    data: str = "capture"
    # How many more of the varied project's tests fail on its last night.
    failures: int = 500
    on_duckdb: bool = False


CASES = {
    "1": Case(),
    "25": Case(25),
    "250": Case(250),
    "25-long": Case(25, months=10, days_back=311),
    "25-long-short-window": Case(25, months=10),
    "25-hourly": Case(25, data="hourly"),
    "25-duckdb": Case(25, on_duckdb=True),
    "250-duckdb": Case(250, on_duckdb=True),
    "varied": Case(days_back=90, data="varied"),
    "varied-9-days": Case(days_back=9, data="varied"),
    "varied-9-days-50-failures": Case(days_back=9, data="varied", failures=50),
}


def expected_tests(case: Case) -> int | None:
    if case.data == "varied":
        return None
    total: int = sum(json.loads((CAPTURE / "expected.json").read_bytes())["totals"].values())
    return case.copies * total


def load(case: Case, target: str, schema: str, folder: Path, *, until_today: bool) -> None:
    draft = folder / "draft.duckdb"
    if case.data == "varied":
        project = varied.varied_project(case.failures)
        fixtures.build_warehouse(draft, as_of=END, size=varied.SIZE, days=case.days_back, project=project)
    elif case.data == "hourly":
        captures.load(CAPTURE, draft, schema=fixtures.SCHEMA, months=24)
        _turn_days_into_hours(draft)
    capture = CAPTURE if case.data == "capture" else _as_capture(draft)
    days_later = (datetime.now(UTC) - END).days if until_today else 0
    captures.load(capture, target, schema=schema, copies=case.copies, months=case.months, days_later=days_later)


def _turn_days_into_hours(path: Path) -> None:
    end = f"timestamp '{END:%Y-%m-%d}'"
    with duckdb.connect(path) as database:
        for table in (f"{fixtures.SCHEMA}.{name}" for name in HISTORY_TABLES):
            for name, kind, *_ in database.execute(f"describe {table}").fetchall():
                if name.endswith("_at") and name != "max_loaded_at":
                    moved = f"{end} - to_microseconds(date_diff('microsecond', {name}::timestamp, {end}) // 24)"
                    # Most stored times are in whole seconds, and only those of single steps all differ.
                    exact = moved if name.startswith(("execute", "compile")) else f"date_trunc('second', {moved})"
                    database.execute(f"update {table} set {name} = ({exact})::{kind}")


def _as_capture(path: Path) -> Path:
    tables = path.with_suffix("")
    tables.mkdir()
    with duckdb.connect(path) as database:
        for (name,) in database.execute("select table_name from information_schema.tables").fetchall():
            database.table(f"{fixtures.SCHEMA}.{name}").to_parquet(str(tables / f"{name}.parquet"))
    return tables
