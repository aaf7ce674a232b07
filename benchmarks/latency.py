"""Time `dqreport report` through a proxy that delays each query, as a cloud warehouse does."""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from benchmarks.cases import CASES, END, load
from benchmarks.postgres import OWN_SCHEMA, parse_with_server, print_cases
from benchmarks.proxy import Traffic, proxy
from benchmarks.timing import DQREPORT, run

COLUMNS = ("Connections", "Queries", "Round trips", "No delay (s)", "With delay (s)", "Added / delay")


def main() -> None:
    arguments = parse_arguments()
    print_cases(arguments, COLUMNS, partial(measure, arguments))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    on_postgres = [name for name, case in CASES.items() if not case.on_duckdb]
    parser.add_argument("--cases", nargs="+", choices=on_postgres, default=["1", "25"])
    parser.add_argument("--delay", type=float, default=0.5, help="the seconds that are added to each query")
    parser.add_argument("--runs", type=int, default=3, help="how many runs each median is of")
    return parse_with_server(parser)


def measure(arguments: argparse.Namespace, name: str, server: str, folder: Path) -> list[str]:
    case, schema = CASES[name], arguments.loaded or OWN_SCHEMA
    if not arguments.loaded:
        load(case, server, schema, folder, until_today=False)
    # Without encryption or a password, a login is one request.
    url = sa.make_url(server).update_query_dict({"sslmode": "disable", "gssencmode": "disable"})

    def report(delay: float) -> tuple[float, Traffic]:
        with proxy(url.host or "localhost", url.port or 5432, lambda: time.sleep(delay)) as traffic:
            command = [
                *(str(DQREPORT), "report", f"--url={url.set(host='127.0.0.1', port=traffic.port)}"),
                *(f"--schema={schema}", f"--as-of={END.date()}", f"--days-back={case.days_back}", "--quiet-logs"),
            ]
            return run(command, folder, variables={"XDG_CACHE_HOME": tempfile.mkdtemp(dir=folder)}).seconds, traffic

    turns = [(report(0), report(arguments.delay)) for _ in range(arguments.runs)]
    (direct, _), (delayed, traffic) = (
        sorted(runs, key=lambda each: each[0])[len(runs) // 2] for runs in zip(*turns, strict=True)
    )
    return [
        *map(str, (len(traffic.requests), sum(traffic.requests), traffic.round_trips)),
        *(f"{direct:.2f}", f"{delayed:.2f}", f"{(delayed - direct) / arguments.delay:.1f}"),
    ]


if __name__ == "__main__":
    main()
