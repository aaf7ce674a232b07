"""Time `dqreport report`, as whole processes, beside the floor and beside edr."""

import argparse
import json
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, date, datetime, timedelta
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from benchmarks.cases import CASES, END, expected_tests, load
from benchmarks.edr import Edr
from benchmarks.postgres import OWN_SCHEMA, parse_with_server, print_cases
from benchmarks.timing import DQREPORT, Command, peak_megabytes, run

COLUMNS = (
    *("Tests", "Floor (s)", "Cold (s)", "Next night (s)", "Cold / floor", "Next night / floor"),
    *("Memory (MB)", "File (MB)", "edr (s)", "edr / next night"),
)
# Beyond these it takes over half an hour.
CASES_FOR_EDR = ("1", "25")


def main() -> None:
    arguments = parse_arguments()
    print_cases(arguments, COLUMNS, partial(measure, arguments))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cases", nargs="+", choices=CASES, default=["1", "25", "250"], help="250 takes 3.4 GB of disk"
    )
    parser.add_argument("--runs", type=int, default=5, help="how many runs each median is of")
    parser.add_argument("--edr", type=Path, help="the edr program, in a virtual environment with dbt-postgres")
    arguments = parse_with_server(parser)
    if arguments.loaded and arguments.edr:
        parser.error("--loaded cannot be given with --edr")
    return arguments


def measure(arguments: argparse.Namespace, name: str, server: str, folder: Path) -> list[str]:
    case, schema = CASES[name], arguments.loaded or OWN_SCHEMA
    target = str(folder / "warehouse.duckdb") if case.on_duckdb else server
    edr = Edr(arguments.edr, server, schema, folder) if arguments.edr and name in CASES_FOR_EDR else None
    if edr:
        edr.create_schema()
    if case.on_duckdb or not arguments.loaded:
        # edr always reads up to now.
        until_today = bool(edr)
        # In a process of its own, which gives its memory back.
        with ProcessPoolExecutor(1, get_context("spawn")) as loader:
            loader.submit(load, case, target, schema, folder, until_today=until_today).result()
    as_of = (datetime.now(UTC) if edr else END).date()
    floor: Command = [sys.executable, Path(__file__).with_name("floor.py").absolute(), server, schema, str(as_of)]

    def report(day: date) -> Command:
        return [
            *(DQREPORT, "report", f"--url={'duckdb:///' * case.on_duckdb}{target}", f"--schema={schema}"),
            *(f"--as-of={day}", f"--days-back={case.days_back}", "--file-path=report.html", "--quiet-logs"),
        ]

    def cache(copy_of: str = "") -> dict[str, str]:
        own = tempfile.mkdtemp(dir=folder)
        return {"XDG_CACHE_HOME": shutil.copytree(copy_of, own, dirs_exist_ok=True) if copy_of else own}

    last_night = cache()
    run(report(as_of - timedelta(days=1)), folder, variables=last_night)
    memory = peak_megabytes(report(as_of), folder, cache())
    run([*report(as_of), "--json-path=report.json"], folder, variables=cache())
    tests = len(json.loads((folder / "report.json").read_bytes())["tests"])
    if expected_tests(case) not in (tests, None):
        sys.exit(f"The report holds {tests} tests, not {expected_tests(case)}.")
    # In turns, so that a busy spell on the machine slows all alike.
    turns = [
        (
            run(report(as_of), folder, variables=cache()).seconds,
            run(report(as_of), folder, variables=cache(*last_night.values())).seconds,
            0 if case.on_duckdb else run(floor, folder).seconds,
        )
        for _ in range(arguments.runs)
    ]
    cold, next_night, least = map(median, zip(*turns, strict=True))
    theirs = edr.report(case.days_back).seconds if edr else None
    return [
        *(f"{tests:,}", f"{least:.2f}" if least else "", f"{cold:.2f}", f"{next_night:.2f}"),
        *(f"{ours / least:.2f}" if least else "" for ours in (cold, next_night)),
        f"{memory:.0f}",
        f"{(folder / 'report.html').stat().st_size / 1e6:.2f}",
        *((f"{theirs:.0f}", f"{theirs / next_night:.0f}") if theirs else ("", "")),
    ]


if __name__ == "__main__":
    main()
