import duckdb
import numpy as np
import pytest

from report.reader import decode
from report.reader.elementary.columnar import Field, read_frame
from report.reader.elementary.schema import RUN_RESULTS, Table
from report.warehouse import base, connect

GOOD = ["2024-01-15T10:00:00.123456Z", "2024-01-15 19:00:00+09:00", "2024-01-15 10:00:02", None]


@pytest.mark.parametrize("is_common", [False, True])
@pytest.mark.parametrize(
    ("odd", "unreadable"),
    [
        *((time, 0) for time in ("2024-01-15 10:00:01", "", "2024-01-15T10:00:00.123456789Z", "2024-01-15T10:00:00Z")),
        *((time, 3) for time in ("now", "bientôt", "0001-01-01T00:00:00.000000Z", "2024-13-45T10:00:00.123456Z")),
        *((time, 3) for time in ("soon", "0001-01-01T00:00:00Z", "2024-01-15T10:00:00.123456Z and more")),
        *((time, 3) for time in ("2024-02-30 10:00:00", "0001-01-01 00:00:00", "2024-01-15 25:00:00")),
    ],
)
def test_an_odd_time_in_some_chunks_changes_no_other(tmp_path, monkeypatch, is_common, odd, unreadable):
    times = [*GOOD, *GOOD, odd, odd, *GOOD, odd]
    with duckdb.connect(tmp_path / "w.duckdb") as database:
        database.execute(f"create table {RUN_RESULTS} (unique_id varchar, status varchar, generated_at varchar)")
        database.executemany(f"insert into {RUN_RESULTS} values (?, 'pass', ?)", list(enumerate(times)))
    monkeypatch.setattr(base, "CHUNK_ROWS", 3)
    fields = {
        "unique_id": Field("label"),
        "status": Field("label", is_common=True),
        "generated_at": Field("time", is_common=is_common),
    }
    with connect(url=f"duckdb:///{tmp_path / 'w.duckdb'}", schema="main") as warehouse:
        table = Table(warehouse, RUN_RESULTS)
        frame = read_frame(table, fields, {name: table[name] for name in fields})
    assert table.unreadable["generated_at"] == unreadable
    assert frame["unique_id"].tolist() == list(map(str, range(len(times))))
    one_by_one = [table.decode("generated_at", time, decode.run_time, np.nan) for time in times]
    np.testing.assert_array_equal(frame["generated_at"], one_by_one)


@pytest.mark.parametrize("is_common", [False, True])
def test_each_unreadable_number_counts(tmp_path, is_common):
    with duckdb.connect(tmp_path / "w.duckdb") as database:
        database.execute(f"create table {RUN_RESULTS} (unique_id varchar, status varchar, failures varchar)")
        database.executemany(f"insert into {RUN_RESULTS} values ('t', 'fail', ?)", [["n/a"], ["3"], ["n/a"], [None]])
    fields = {"status": Field("label", is_common=True), "failures": Field("number", is_common=is_common)}
    with connect(url=f"duckdb:///{tmp_path / 'w.duckdb'}", schema="main") as warehouse:
        table = Table(warehouse, RUN_RESULTS)
        frame = read_frame(table, fields, {name: table[name] for name in fields})
    assert table.unreadable == {"failures": 2}
    np.testing.assert_array_equal(frame["failures"], [np.nan, 3, np.nan, np.nan])
