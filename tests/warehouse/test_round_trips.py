"""A report's queries come in five waves. A proxy lets none through until the whole of its wave has been sent."""

import threading

import sqlalchemy as sa
from support.tds import profile_output

from benchmarks.proxy import proxy
from report import build_report
from report.reader.elementary.schema import REQUIRED_COLUMNS
from report.warehouse.base import CONNECTIONS, READ_TABLES

# After the catalog: results and metadata, details, the nights before the window, and the SQL.
LATER_WAVES = [5, 6, 3, 1]
# A greeting, two steps of TLS, and the login.
TDS_LOGIN_REQUESTS = 4


def in_waves(sizes):
    gates = iter([gate for gate in map(threading.Barrier, sizes) for _ in range(gate.parties)])
    return lambda: next(gates).wait(timeout=20)


def report(**connection):
    """The window is short, so that an open incident began before it. The schema is left to be found."""
    return build_report(**connection, file_path="report.html", as_of="2027-01-01", days_back=9)


def test_postgres(capture_postgres):
    url, waves = sa.make_url(capture_postgres("harbor-0.25")), [1, *LATER_WAVES]
    with proxy(url.host, url.port, in_waves(waves)) as traffic:
        assert report(url=f"{url.set(port=traffic.port)}?sslmode=disable&gssencmode=disable").totals["fail"]
    assert (traffic.round_trips, sum(traffic.requests)) == (5, sum(waves))
    assert len(traffic.requests) <= CONNECTIONS


def test_fabric(stand_in, capture_duckdb, write_profile):
    database = stand_in.add_database("round trips", capture_duckdb("harbor-0.25"))
    # Each connection sets its lock timeout in the first wave.
    waves = [CONNECTIONS, *LATER_WAVES]
    with proxy("127.0.0.1", stand_in.port(), in_waves(waves), TDS_LOGIN_REQUESTS) as traffic:
        folder = write_profile(profile_output(stand_in, "mssql-python", database, port=traffic.port))
        assert report(profiles_dir=folder).totals["fail"]
    assert (traffic.round_trips, sum(traffic.requests)) == (5, sum(waves))
    assert stand_in.lock_timeouts() == [30_000] * CONNECTIONS


def test_the_search_for_the_schema_reads_the_columns_of_every_table():
    assert set(READ_TABLES) == set(REQUIRED_COLUMNS)
