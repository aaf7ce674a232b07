"""Servers and data that many tests share. Under pytest-xdist each worker has its own."""

import gc
import sqlite3
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import duckdb
import pytest
import sqlalchemy as sa

sys.path.insert(0, str(Path(__file__).parent))

from support.captures import load_capture
from support.postgres import running_postgres
from support.tds import running_stand_in

# By default, Python searches all the imported libraries for cycles again and again.
gc.set_threshold(50_000)


def pytest_collection_modifyitems(items):
    """Workers take a file at a time, and finish together if the last files are short."""
    items.sort(key=lambda item: item.path.parent.name == "render")


def pytest_collection_finish():
    gc.freeze()


@sa.event.listens_for(sa.Engine, "connect")
def _skip_waiting_for_the_disk(connection, record):
    """Only a power cut would show the difference."""
    if isinstance(connection, sqlite3.Connection):
        connection.execute("PRAGMA synchronous = OFF")


@pytest.fixture(scope="session", autouse=True)
def cache_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def postgres_server():
    with running_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def capture_duckdb(tmp_path_factory):
    """A function from a capture's name to a DuckDB file. Tests share the file, so copy it before changing it."""

    @cache
    def load(name):
        path = load_capture(name, tmp_path_factory.mktemp("capture") / "harbor.duckdb")
        # While it is held open, those who read it share one running DuckDB.
        held.enter_context(duckdb.connect(path, read_only=True))
        return path

    with ExitStack() as held:
        yield load


@pytest.fixture(scope="session")
def capture_postgres(postgres_server):
    """A function from a capture's name to the URL of a database that tests share."""
    return cache(lambda name: load_capture(name, postgres_server.create_database()))


@pytest.fixture(scope="session")
def tds_server():
    with running_stand_in() as server:
        yield server


@pytest.fixture
def stand_in(tds_server):
    """The Fabric stand-in, with an empty record and no faults waiting."""
    tds_server.reset()
    return tds_server
