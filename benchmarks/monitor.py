"""Time a run of `dqreport monitor` that finds nothing new, beside a full one and a report."""

import argparse
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from statistics import median

import sqlalchemy as sa

from benchmarks.cases import CASES, END, load
from benchmarks.postgres import OWN_SCHEMA, parse_with_server, print_cases
from benchmarks.proxy import proxy
from benchmarks.timing import DQREPORT, Command, run

COLUMNS = ("Full queries", "Quiet queries", "Report (s)", "Full (s)", "Quiet (s)", "Quiet / report")


def main() -> None:
    arguments = parse_arguments()
    with webhook() as hook:
        print_cases(arguments, COLUMNS, partial(measure, arguments, hook))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    on_postgres = [name for name, case in CASES.items() if not case.on_duckdb]
    parser.add_argument("--cases", nargs="+", choices=on_postgres, default=["1", "25", "250"])
    parser.add_argument("--runs", type=int, default=3, help="how many runs each median is of")
    return parse_with_server(parser)


def measure(arguments: argparse.Namespace, hook: str, name: str, server: str, folder: Path) -> list[str]:
    case, schema = CASES[name], arguments.loaded or OWN_SCHEMA
    if not arguments.loaded:
        load(case, server, schema, folder, until_today=False)
    # Without encryption or a password, a login is one request.
    url = sa.make_url(server).update_query_dict({"sslmode": "disable", "gssencmode": "disable"})
    cache = {"XDG_CACHE_HOME": str(folder / "cache")}

    def command(verb: str, where: sa.URL, minutes: int, *flags: str) -> Command:
        window = f"--as-of={(END + timedelta(minutes=minutes)).isoformat()}", f"--days-back={case.days_back}"
        return [DQREPORT, verb, f"--url={where}", f"--schema={schema}", *window, *flags]

    def monitor(where: sa.URL, minutes: int, *flags: str) -> Command:
        return command("monitor", where, minutes, f"--webhook-url={hook}", "--store=store.db", *flags)

    with proxy(url.host or "localhost", url.port or 5432, lambda: None) as traffic:
        totals: list[int] = []
        for minutes in (0, 30):
            run(monitor(url.set(host="127.0.0.1", port=traffic.port), minutes), folder, variables=cache)
            totals.append(sum(traffic.requests) - sum(totals))
    if totals[1] >= totals[0] / 2:
        sys.exit("The second run was not quiet.")
    # These fill the caches, and let the store know the address without the proxy.
    run(monitor(url, 0), folder, variables=cache)
    timed = command("report", url, 30), monitor(url, 30, "--full-read-interval=0"), monitor(url, 30)
    run(timed[0], folder, variables=cache)
    # In turns, so that a busy spell on the machine slows all alike.
    turns = [[run(each, folder, variables=cache) for each in timed] for _ in range(arguments.runs)]
    report, full, quiet = (median(each.seconds for each in runs) for runs in zip(*turns, strict=True))
    return [*map(str, totals), *(f"{each:.2f}" for each in (report, full, quiet, quiet / report))]


@contextmanager
def webhook() -> Iterator[str]:
    """Accept every alert on loopback."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response_only(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


if __name__ == "__main__":
    main()
