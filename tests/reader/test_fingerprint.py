"""What `monitor` sees of a change to Elementary's tables without reading them."""

import pytest
from support.scenario import SCHEMA

from report.reader.elementary.fingerprint import fingerprint
from report.warehouse import connect


@pytest.mark.parametrize(
    "change",
    [
        "insert into dbt_run_results (unique_id, status, generated_at) values ('late', 'success', '2020-01-01')",
        "delete from elementary_test_results where invocation_id = 'run-0001'",
        "update elementary_test_results set status = 'error' where status = 'fail'",
        "update dbt_models set owner = '@bo', generated_at = '2027-01-31 09:00:00'",
        "insert into dbt_invocations (invocation_id) values ('undated')",
        "alter table dbt_tests drop column tags",
        "drop table dbt_exposures",
    ],
)
def test_it_moves(scenario, change):
    scenario.nights(scenario.test("ids", scenario.model("orders")), "pass fail")

    def taken():
        with connect(url=f"duckdb:///{scenario.write()}", schema=SCHEMA) as warehouse:
            return fingerprint(warehouse)

    before = taken()
    assert taken() == before
    with scenario.connect() as database:
        database.execute(f"use {SCHEMA}; {change}")
    assert taken() != before
