"""The Postgres server of a benchmark: the user's, or one that lasts as long as it does."""

import argparse
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from benchmarks.timing import print_heading, print_row

# Loading empties the tables, so it never uses a name that a real schema would have.
OWN_SCHEMA = "dqreport_benchmark"


@contextmanager
def temporary_postgres() -> Iterator[str]:
    """Start a server on loopback and give its URL."""
    # Postgres refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    # Debian keeps the server's programs off PATH.
    search_path = os.pathsep.join([*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]])
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    with tempfile.TemporaryDirectory() as folder:

        def run(*command: str) -> None:
            environment = os.environ | {"PATH": search_path, "PGDATA": f"{folder}/data"}
            subprocess.run(command, user=user, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)

        if user:
            shutil.chown(folder, user)
        run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "--log=log", f"--options=-h 127.0.0.1 -p {port} -k {folder} -c fsync=off")
        try:
            yield f"postgresql://postgres@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


def parse_with_server(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Add the flags that name another server, and parse the command line."""
    parser.add_argument("--url", help="use this Postgres, which must trust the login; {case} stands for the case")
    parser.add_argument("--loaded", metavar="SCHEMA", help="with --url: load nothing into it, and read this schema")
    arguments = parser.parse_args()
    if arguments.loaded and not arguments.url:
        parser.error("--loaded needs --url")
    return arguments


def print_cases(
    arguments: argparse.Namespace, columns: Sequence[str], measure: Callable[[str, str, Path], list[str]]
) -> None:
    """Print a row for each case. `measure` gets its name, the server's URL and an empty folder."""
    columns = ("Case".ljust(max(map(len, arguments.cases))), *columns)
    print_heading(columns)
    with nullcontext(arguments.url) if arguments.url else temporary_postgres() as server:
        for name in arguments.cases:
            with tempfile.TemporaryDirectory() as folder:
                print_row([name, *measure(name, server.replace("{case}", name), Path(folder))], columns)
