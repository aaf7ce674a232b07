"""Microsoft's two drivers against the stand-in."""

import os
import subprocess
import sys
import traceback
from urllib.parse import quote

import pytest
import sqlalchemy as sa
from support.postgres import free_port
from support.tds import odbc_driver_path, profile_output

from report.model.errors import ReportError
from report.warehouse import base, connect

AWKWARD_PASSWORD = "a;b}c={é\\'x "


def select_ids(warehouse):
    return sa.select(warehouse.table("elementary_test_results").c.id)


def test_connecting_sends_the_token_and_one_query(connect_fabric, stand_in, driver):
    with connect_fabric(driver) as warehouse:
        warehouse.columns()
        warehouse.table("elementary_test_results")
    [login] = stand_in.logins()
    assert (login.token, login.user, login.database) == ("stand-in-token", "", "small")
    assert login.application == ("dqreport" if driver == "pyodbc" else "MSSQL-Python|dqreport")
    [(statement, _)] = stand_in.statements()
    assert "INFORMATION_SCHEMA" in statement
    assert (warehouse.kind, warehouse.max_list_length) == ("fabric", 1000)


def test_password_arrives_intact(connect_fabric, stand_in, driver):
    fields = {"type": "sqlserver", "authentication": None, "user": "re;porter", "password": AWKWARD_PASSWORD}
    with connect_fabric(driver, **fields) as warehouse:
        assert warehouse.description == f"SQL Server database small on 127.0.0.1,{stand_in.port()} as re;porter (sql)"
    [login] = stand_in.logins()
    assert (login.user, login.password, login.token) == ("re;porter", AWKWARD_PASSWORD, None)


def test_refused_password_is_neither_retried_nor_shown(connect_fabric, stand_in, driver):
    stand_in.fail_logins((18456, f"Login failed for 'me' with {AWKWARD_PASSWORD}."))
    with pytest.raises(ReportError, match="the login was refused") as failure:
        connect_fabric(driver, authentication="sql", user="me", password=AWKWARD_PASSWORD)
    assert "Login failed for 'me' with *****" in str(failure.value)
    assert "b}c" not in "".join(traceback.format_exception(failure.value))
    assert len(stand_in.logins()) == 1


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"database": "SMALL"}, "the database cannot be opened"),
        ({"trust_cert": "false"}, "certificate is not trusted"),
    ],
)
def test_wrong_setting(connect_fabric, driver, fields, message):
    with pytest.raises(ReportError, match=message):
        connect_fabric(driver, **fields)


def test_server_that_is_down(connect_fabric, driver):
    with pytest.raises(ReportError, match=r"cannot be reached.*1433"):
        connect_fabric(driver, port=free_port(), login_timeout=1)


def test_odbc_driver_that_is_not_installed(write_profile):
    output = {"type": "sqlserver", "driver": "Absent", "server": "127.0.0.1", "database": "x", "windows_login": True}
    with pytest.raises(ReportError, match="the ODBC driver is not installed"):
        connect(profiles_dir=write_profile(output))


def test_fabric_ignores_a_driver_that_is_not_installed(stand_in, small_fabric, write_profile):
    output = profile_output(stand_in, "mssql-python", small_fabric) | {"driver": "ODBC Driver 11 for SQL Server"}
    with connect(profiles_dir=write_profile(output), schema="dq") as warehouse:
        assert len(warehouse.rows(select_ids(warehouse))) == 3000


@pytest.mark.skipif(sys.platform != "linux", reason="The libraries are Linux's.")
def test_missing_system_library_is_named(stand_in, small_fabric, write_profile, tmp_path):
    write_profile(profile_output(stand_in, "mssql-python", small_fabric))
    (tmp_path / "libltdl.so.7").touch()
    command = [sys.executable, "-c", "from report.warehouse import connect; connect()"]
    ended = subprocess.run(command, env=os.environ | {"LD_LIBRARY_PATH": "."}, capture_output=True, text=True)
    assert "apt-get install libltdl7 libkrb5-3 libgssapi-krb5-2" in ended.stderr


def test_table_that_keeps_changing_is_blamed_on_dbt(connect_fabric, stand_in, driver):
    with connect_fabric(driver) as warehouse:
        stand_in.fail_queries(*[(3961, "Snapshot isolation transaction failed.")] * 4)
        with pytest.raises(ReportError, match=r"changed while it was being read \(4 attempts\)\. Run again once dbt"):
            warehouse.rows(select_ids(warehouse))


@pytest.mark.parametrize("text", ["it's ''", "100% %% %(c0)s %s", "? :a @P1 {x} __[POSTCOMPILE_a]", "-- é😀 /* \\"])
def test_a_value_that_is_written_into_a_query_stays_text(connect_fabric, driver, text):
    with connect_fabric(driver) as warehouse:
        assert warehouse.rows(sa.select(sa.literal(text).label("c0"))) == [(text,)]


def test_values_beyond_the_limit_on_parameters_are_all_used(connect_fabric, stand_in, driver):
    ids = [*(f"test {n}" for n in range(1, 2200)), "it's 100% é\\"]
    with connect_fabric(driver) as warehouse:
        columns = warehouse.table("elementary_test_results").c
        for wanted, total in ((ids, 2199), (ids[:5], 5)):
            query = sa.select(columns.id).where(sa.column("id").in_(wanted))
            assert len(warehouse.rows(query)) == warehouse.ask(query, lambda _, rows: len(list(rows)), 30) == total
    (of_report, _), (text, none), _, (_, five) = stand_in.statements()[-4:]
    assert of_report == text
    assert (none, five) == ([], ids[:5])
    assert "N'it''s 100% é\\'" in text


def test_transient_login_faults_are_retried(connect_fabric, stand_in, driver):
    stand_in.fail_logins((40613, "Not available."), (18456, "Interrupted by a system update."))
    with connect_fabric(driver) as warehouse:
        assert list(warehouse.columns()) == ["elementary_test_results"]
    assert len(stand_in.logins()) == 3


@pytest.mark.parametrize("number", [3961, 24804, 6005, 1205, 4221, 40143, 40501])
def test_transient_error_is_retried_on_a_new_connection(connect_fabric, stand_in, driver, number):
    with connect_fabric(driver) as warehouse:
        stand_in.fail_queries((number, "Try again."))
        assert len(warehouse.rows(select_ids(warehouse))) == 3000
    assert len(stand_in.logins()) == 2


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ((229, "No."), "permission was denied"),
        ((208, "No."), "a table vanished"),
        ((24800, "The capacity is paused."), "Resume it"),
        ((8134, "Divide by zero."), r"(?s)the query failed.*Divide by zero\. \(8134\)"),
    ],
)
def test_lasting_error_is_not_retried(connect_fabric, stand_in, driver, fault, message):
    with connect_fabric(driver) as warehouse:
        stand_in.fail_queries(fault)
        with pytest.raises(ReportError, match=message):
            warehouse.rows(select_ids(warehouse))


def test_connection_lost_among_the_rows_starts_the_consumer_afresh(connect_fabric, stand_in, driver, monkeypatch):
    monkeypatch.setattr(base, "CHUNK_ROWS", 100)
    rows_by_call = []

    def consume(chunks):
        rows_by_call.append(0)
        for chunk in chunks:
            rows_by_call[-1] += len(chunk)

    with connect_fabric(driver) as warehouse:
        stand_in.fail_queries("drop")
        warehouse.fetch(select_ids(warehouse), consume)
    interrupted, whole = rows_by_call
    assert 0 < interrupted < whole == 3000


def test_retries_end_at_the_profiles_number(connect_fabric, stand_in, driver):
    with connect_fabric(driver, retries="1") as warehouse:
        stand_in.fail_queries("drop", "drop")
        with pytest.raises(ReportError, match=r"the connection was lost \(2 attempts\)"):
            warehouse.rows(select_ids(warehouse))


def test_query_timeout(connect_fabric, stand_in, driver):
    with connect_fabric(driver, query_timeout=1) as warehouse:
        stand_in.fail_queries("hang")
        with pytest.raises(ReportError, match=r"timed out\. Raise query_timeout"):
            warehouse.rows(select_ids(warehouse))


def test_stand_in_is_case_sensitive_like_fabric(connect_fabric):
    with connect_fabric("pyodbc") as warehouse:
        with pytest.raises(ReportError, match="Invalid column name 'ID'"):
            warehouse.rows(sa.select(sa.column("ID")).select_from(warehouse.table("elementary_test_results")))
        with pytest.raises(ReportError, match="Invalid object name"):
            warehouse.rows(sa.select(sa.table("columns", sa.column("TABLE_NAME"), schema="information_schema")))


@pytest.mark.parametrize("form", ["mssql", "mssql+mssqlpython", "mssql+pyodbc", "odbc_connect"])
def test_url(stand_in, small_fabric, form):
    url = f"{form}://me:hunter%3B22@127.0.0.1:{stand_in.port()}/small?TrustServerCertificate=yes"
    if form == "mssql+pyodbc":
        url += f"&driver={quote(odbc_driver_path())}"
    if form == "odbc_connect":
        keywords = f"Driver={odbc_driver_path()};Server=127.0.0.1,{stand_in.port()};Database=small;UID=me"
        url = "mssql+pyodbc:///?odbc_connect=" + quote(keywords + ";PWD={hunter;22};TrustServerCertificate=yes")
    with connect(url=url) as warehouse:
        assert len(warehouse.rows(select_ids(warehouse))) == 3000
        stand_in.fail_queries((50000, "It was hunter;22."))
        with pytest.raises(ReportError, match=r"It was \*+\.") as failure:
            warehouse.rows(select_ids(warehouse))
    assert "hunter" not in str(failure.value)
    assert (warehouse.kind, stand_in.logins()[0].password) == ("sqlserver", "hunter;22")
    assert all(statement.startswith("SELECT") for statement, _ in stand_in.statements())
