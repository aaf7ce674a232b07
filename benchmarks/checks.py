"""Time `dqreport check` as whole processes: beside a hand-written query and Soda, on wide tables and a full store."""

import argparse
import json
import re
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, nullcontext
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import unquote, urlsplit

from benchmarks import orders
from benchmarks.orders import EMPTY_TABLE, TABLE, Rule
from benchmarks.postgres import temporary_postgres
from benchmarks.timing import DQREPORT, Command, Run, print_heading, print_row, run

PARTS = ("scans", "wide", "memory", "store")
SCAN_COLUMNS = (
    "Warehouse",
    "Case" + " " * 16,
    "check (s)",
    "By hand (s)",
    "Start-up (s)",
    "Ratio",
    "Soda (s)",
    "/ Soda",
)
WIDE_COLUMNS = ("Warehouse", "Columns", "Time (s)", "Store (MB)", "Memory (MB)", "Time ratio", "Store ratio")
MEMORY_COLUMNS = ("Warehouse", "Failing rows", "Time (s)", "Memory (MB)")
STORE_COLUMNS = ("Store   ", "Command                       ", "Time (s)", "Memory (MB)")
CASES = {"None fail": orders.PASSING, "Six fail": orders.FAILING, "Six fail, a text key": orders.TEXT_KEY}
# A table in Postgres has at most 1,600 columns.
WIDTHS = {"DuckDB": (500, 2_000), "Postgres": (400, 1_600)}
FAILED, SODA_FAILED = 3, 1
DAYS, SUITE_COPIES = 90, 10


def main() -> None:
    arguments = parse_arguments()
    with (
        tempfile.TemporaryDirectory() as name,
        nullcontext(arguments.url) if arguments.url else temporary_postgres() as postgres,
    ):
        folder = Path(name)
        warehouses = {"DuckDB": f"duckdb:///{folder}/shop.duckdb", "Postgres": postgres}
        if {"scans", "memory"} & set(arguments.parts):
            for url in warehouses.values():
                apart(orders.load, url, arguments.rows)
        if "scans" in arguments.parts:
            time_scans(warehouses, folder, arguments.runs, arguments.soda)
        if "wide" in arguments.parts:
            time_wide_tables(warehouses, folder, arguments.runs)
        if "memory" in arguments.parts:
            weigh_custom_sql(warehouses, folder, arguments.rows)
        if "store" in arguments.parts:
            time_stores({"SQLite": f"{folder}/full.db", "Postgres": postgres}, folder, arguments.runs)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rows", type=int, default=5_000_000, help="the size of the table")
    parser.add_argument("--runs", type=int, default=3, help="how many runs each median is of")
    parser.add_argument("--url", help="use this scratch database in Postgres, not a temporary server")
    parser.add_argument("--soda", type=lambda path: Path(path).absolute(), help="the soda program of Soda Core 4")
    return parser.parse_args()


def time_scans(warehouses: Mapping[str, str], folder: Path, runs: int, soda: Path | None) -> None:
    print_heading(SCAN_COLUMNS)
    for warehouse, url in warehouses.items():
        for case, rules in CASES.items():
            fails = rules is not orders.PASSING
            query = Path(__file__).with_name("query.py")
            contenders: list[tuple[Command, int]] = [
                (check(url, folder / "orders.yml", orders.suite(rules, TABLE)), FAILED if fails else 0),
                ([sys.executable, query, url, orders.by_hand(rules), "hand.json"], 0),
                (check(url, folder / "empty.yml", orders.suite(rules, EMPTY_TABLE)), 0),
            ]
            if soda:
                contenders.append((soda_verify(soda, url, rules, folder), SODA_FAILED if fails else 0))
            ours, hand, start_up, *theirs = (each.seconds for each in in_turns(contenders, folder, runs))
            require_equal_counts(rules, folder, with_soda=bool(soda))
            figures = [f"{figure:.2f}" for figure in (ours, hand, start_up, (ours - start_up) / hand)]
            beside = [f"{theirs[0]:.2f}", f"{ours / theirs[0]:.2f}"] if soda else ["", ""]
            print_row([warehouse, case, *figures, *beside], SCAN_COLUMNS)
    print()


def require_equal_counts(rules: tuple[Rule, ...], folder: Path, *, with_soda: bool) -> None:
    total, repeated, *counts = json.loads((folder / "hand.json").read_bytes())
    remaining = iter(counts)
    expected = [next(remaining) if rule.failing else repeated if "column" in rule.check else total for rule in rules]
    found = {"dqreport": stored_counts(folder / "store.db", "orders")}
    if with_soda:
        # In Soda's table of results, the first number in a check's row is the one that it judged.
        rows = re.findall(r"\| (c\d{4}) .*\| \w+(?:_count|_tested): (\d+)", (folder / "soda.log").read_text())
        found["Soda"] = [int(number) for _, number in sorted(rows)]
    for contender, numbers in found.items():
        if numbers != expected:
            sys.exit(f"{contender} counted {numbers}, but the hand-written query {expected}.")


def time_wide_tables(warehouses: Mapping[str, str], folder: Path, runs: int) -> None:
    """A failing not_null on each column. The ratios are to the narrower table, so 4 is linear."""
    print_heading(WIDE_COLUMNS)
    for warehouse, url in warehouses.items():
        stores = {width: folder / f"{warehouse}-{width}.db" for width in WIDTHS[warehouse]}
        contenders, sizes = [], []
        for width, store in stores.items():
            apart(orders.load_wide, url, width)
            command = check(url, folder / f"wide{width}.yml", orders.wide_suite(width), str(store))
            contenders.append((command, FAILED))
            run(command, folder, FAILED)
            sizes.append(store.stat().st_size / 1e6)
            if stored_counts(store, f"wide{width}") != [len(orders.nulls_in_wide_column(n)) for n in range(width)]:
                sys.exit(f"dqreport miscounted the nulls of {width} columns.")
        timed = in_turns(contenders, folder, runs)
        for width, size, (seconds, memory, _) in zip(stores, sizes, timed, strict=True):
            figures = f"{seconds:.2f}", f"{size:.1f}", f"{memory:.0f}"
            ratios = f"{seconds / timed[0].seconds:.1f}", f"{size / sizes[0]:.1f}"
            print_row([warehouse, f"{width:,}", *figures, *ratios], WIDE_COLUMNS)
    print()


def weigh_custom_sql(warehouses: Mapping[str, str], folder: Path, rows: int) -> None:
    print_heading(MEMORY_COLUMNS)
    for warehouse, url in warehouses.items():
        database = Path(urlsplit(url).path).stem
        for failing in (10, rows // 2):
            sql = f'select * from "{database}".{TABLE} where id <= {failing}'
            command = check(url, folder / "custom.yml", {"checks": [{"name": "rows", "type": "sql", "sql": sql}]})
            seconds, memory, _ = run(command, folder, FAILED)
            if (found := stored_counts(folder / "store.db", "custom")) != [failing]:
                sys.exit(f"dqreport counted {found}, not {failing}.")
            print_row([warehouse, f"{failing:,}", f"{seconds:.2f}", f"{memory:.0f}"], MEMORY_COLUMNS)
    print()


def time_stores(stores: Mapping[str, str], folder: Path, runs: int) -> None:
    url = f"duckdb:///{folder}/small.duckdb"
    apart(orders.load, url, 1_000)
    suite = orders.suite(orders.FAILING * SUITE_COPIES, TABLE) | {"schedule": {"cron": "0 0 1 1 *"}}
    print_heading(STORE_COLUMNS)
    for kind, store in stores.items():
        checking = check(url, folder / "hourly.yml", suite, store)
        reporting = [DQREPORT, "report", *checking[2:], "--file-path=report.html"]
        run(checking, folder, FAILED)
        commands: dict[str, tuple[Command, int]] = {"check, on a new store": (checking, FAILED)}
        figures = dict(zip(commands, in_turns(list(commands.values()), folder, runs), strict=True))
        apart(repeat_hourly, store, DAYS * 24)
        commands = {
            "check": (checking, FAILED),
            "check --due, with nothing due": ([*checking, "--due"], 0),
            f"check --retention-days {DAYS}": ([*checking, f"--retention-days={DAYS}"], FAILED),
            **{f"report --days-back {days}": ([*reporting, f"--days-back={days}"], 0) for days in (7, DAYS)},
        }
        figures |= zip(commands, in_turns(list(commands.values()), folder, runs), strict=True)
        figures["check --retention-days 1, once"] = run([*checking, "--retention-days=1"], folder, FAILED)
        for command, (seconds, memory, _) in figures.items():
            print_row([kind, command, f"{seconds:.2f}", f"{memory:.0f}"], STORE_COLUMNS)


def repeat_hourly(place: str, hours: int) -> None:
    """Copy the store's latest run, with its results and samples, into each earlier hour."""
    import sqlalchemy as sa

    from report.model.wording import HOUR
    from report.store import open_store
    from report.store.tables import check_results as results
    from report.store.tables import check_runs as runs
    from report.store.tables import key

    with open_store(place) as store, store.writing() as connection:
        latest = connection.execute(runs.select().order_by(runs.c.started_at.desc()).limit(1)).one()._asdict()
        for hour in range(hours, 0, -1):
            run_id, earlier = key(latest["id"], hour), hour * HOUR
            times = {name: latest[name] - earlier for name in ("started_at", "finished_at")}
            connection.execute(runs.insert().values(latest | times | {"id": run_id}))
            changed = {"run_id": sa.literal(run_id), "finished_at": results.c.finished_at - earlier}
            copies = sa.select(*(changed.get(column.name, column) for column in results.c))
            connection.execute(
                results.insert().from_select(results.c.keys(), copies.where(results.c.run_id == latest["id"]))
            )
        connection.exec_driver_sql("ANALYZE dqreport_check_results")
        connection.exec_driver_sql("ANALYZE dqreport_check_runs")


def check(url: str, file: Path, suite: Mapping[str, Any], store: str = "store.db") -> Command:
    file.write_text(json.dumps(suite))
    return [DQREPORT, "check", f"--url={url}", f"--suites={file}", f"--store={store}", "--disable-samples=false"]


def soda_verify(soda: Path, url: str, rules: tuple[Rule, ...], folder: Path) -> Command:
    parts = urlsplit(url)
    kind, database = "duckdb", Path(parts.path).stem
    connection: dict[str, Any] = {"database": parts.path[1:], "read_only": True}
    if parts.scheme != "duckdb":
        kind, database = "postgres", parts.path[1:]
        connection = {"host": parts.hostname, "port": parts.port or 5432, "database": database}
        connection |= {"user": parts.username, "password": unquote(parts.password or "")}
    (folder / "source.yml").write_text(json.dumps({"name": "shop", "type": kind, "connection": connection}))
    (folder / "soda.yml").write_text(json.dumps(orders.contract(rules, f"shop/{database}/{TABLE.replace('.', '/')}")))
    # Soda writes no file of results, so its output is kept.
    script = 'SODA_CORE_TELEMETRY_ENABLED=false exec "$0" contract verify -ds source.yml -c soda.yml > soda.log'
    return ["sh", "-c", script, soda]


def stored_counts(file: Path, suite: str) -> list[int]:
    """Those of its latest run. A check on the number of rows has that number only in its message."""
    latest = "select id from dqreport_check_runs where suite = ? order by started_at desc limit 1"
    query = f"select failing_rows, message from dqreport_check_results where run_id = ({latest}) order by name"
    with closing(sqlite3.connect(file)) as store:
        rows = store.execute(query, [suite]).fetchall()
    return [int(message.split()[3].replace(",", "")) if count is None else count for count, message in rows]


def in_turns(contenders: list[tuple[Command, int]], folder: Path, runs: int) -> list[Run]:
    """Each one's median time and peak memory. In turns, a busy spell on the machine slows all alike."""
    rounds = [[run(command, folder, exit_code) for command, exit_code in contenders] for _ in range(runs)]
    return [
        Run(median(each.seconds for each in own), max(each.peak_megabytes for each in own))
        for own in zip(*rounds, strict=True)
    ]


def apart(function: Callable[..., None], *arguments: object) -> None:
    """Linux counts a parent's peak memory as its child's too, so this process must stay small."""
    with ProcessPoolExecutor(max_workers=1) as pool:
        pool.submit(function, *arguments).result()


if __name__ == "__main__":
    main()
