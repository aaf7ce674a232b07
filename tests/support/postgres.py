"""A throwaway Postgres server on a loopback port."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from support.programs import missing

# The superuser needs no password; every other role does, so that a wrong one can be tried.
ACCESS_RULES = "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"


class PostgresServer:
    host = "127.0.0.1"

    def __init__(self, port):
        self.port = port
        self._numbers = itertools.count(1)

    def url(self, database="postgres", login="postgres"):
        return f"postgresql://{login}@{self.host}:{self.port}/{database}"

    def create_database(self):
        """The URL of a new, empty database."""
        name = f"test_{next(self._numbers)}"
        execute(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)

    def create_role(self, password):
        """The name of a new role that may log in and do nothing else."""
        name = f"role_{next(self._numbers)}"
        execute(self.url(), f"CREATE ROLE {name} LOGIN PASSWORD '{password}'")
        return name


def execute(url, sql):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running_postgres():
    debian_programs = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    pg_ctl = debian_programs[-1] if debian_programs else shutil.which("pg_ctl") or missing("Postgres")
    # Postgres refuses to run as root, and its own account cannot enter pytest's folders.
    account = "postgres" if os.name == "posix" and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="dqreport-postgres-") as folder:
        if account:
            shutil.chown(folder, account)
        data, port = Path(folder, "data"), free_port()

        def control(*arguments):
            command = [pg_ctl, "--silent", "--pgdata", data, *arguments]
            subprocess.run(command, check=True, cwd=folder, user=account)

        control("initdb", "-o", "--username=postgres --auth=trust --encoding=UTF8 --locale=C --no-sync")
        (data / "pg_hba.conf").write_text(ACCESS_RULES)
        settings = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
        settings += "".join(f" -c {name}=off" for name in ("fsync", "full_page_writes", "autovacuum", "jit"))
        control("start", "--log", Path(folder, "log"), "-o", settings)
        try:
            yield PostgresServer(port)
        finally:
            control("stop", "--mode=immediate")
