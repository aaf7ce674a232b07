"""SQL, settings and parts, read only for the executions that a report shows in full."""

from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import cache
from itertools import accumulate, compress

import pandas as pd
import sqlalchemy as sa
from msgspec import Struct, field

from report.model import limits
from report.model.history import Detail, SubResult
from report.reader import decode
from report.reader.dbt import status_of
from report.reader.elementary.result_rows import StoredRows, add_stored_rows, read_stored_rows
from report.reader.elementary.results import run_of
from report.reader.elementary.schema import (
    FRESHNESS,
    RESULT_ROWS,
    TEST_RESULTS,
    Columns,
    Record,
    Schema,
    Table,
    constant,
)
from report.reader.executions import keys_of, of_kind, timed_run
from report.reader.records import ExecutionKey

_RESULT_COLUMNS = (
    *("id", "test_unique_id", "detected_at", "status", "test_type", "test_sub_type", "column_name", "tags"),
    *("test_results_description", "test_params", "failed_row_count", "result_rows"),
    *("model_unique_id", "test_name", "test_short_name", "severity", "owners"),
)
_FRESHNESS_COLUMNS = ("unique_id", "generated_at", "max_loaded_at", "warn_after", "error_after")
_SQL_COLUMNS = ("unique_id", "generated_at", "compiled_code")

_Records = dict[ExecutionKey, list[Record]]


class Details(Struct):
    by_execution: dict[ExecutionKey, Detail] = {}
    # For each test, one row of its newest result and the tags on all the rows that were read.
    result_rows: dict[str, Record] = {}
    result_tags: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # Samples and series are the slowest to come, so the results that they belong to wait here.
    awaited: list[tuple[_Records, Future[StoredRows]]] = []
    # How many executions had more stored points than are charted.
    with_cut_charts: int = 0


def request_details(schema: Schema, wanted: pd.DataFrame, pool: Executor) -> Callable[[Details], None]:
    """Send the queries for these executions, and return a function that adds the answers to the details."""
    is_source = of_kind(wanted, "source")
    tests, sources, results = wanted[wanted["has_secondary"] & ~is_source], wanted[is_source], schema[TEST_RESULTS]
    of_tests = covering(results, "test_unique_id", "detected_at", tests)
    stored_rows = pool.submit(read_stored_rows, schema[RESULT_ROWS], results, of_tests, tests["at"].min())
    # A monitor's SQL is long, is stored again with each of its metrics, and reads tables that are gone.
    sql = results.unless("test_results_query", "test_type", "anomaly_detection", "schema_change")
    test_results = pool.submit(_read, results, "test_unique_id", (*_RESULT_COLUMNS, ("sql", sql)), tests, of_tests)
    of_sources = covering(schema[FRESHNESS], "unique_id", "generated_at", sources)
    freshness = pool.submit(_read, schema[FRESHNESS], "unique_id", _FRESHNESS_COLUMNS, sources, of_sources)

    def add_to(details: Details) -> None:
        _add_results(details, test_results.result(), freshness.result())
        details.awaited.append((test_results.result(), stored_rows))

    return add_to


def add_samples_and_series(schema: Schema, details: Details) -> None:
    while details.awaited:
        executions, stored_rows = details.awaited.pop()
        stored = stored_rows.result()
        for key, rows in executions.items():
            details.with_cut_charts += add_stored_rows(details.by_execution[key], rows, stored, schema[RESULT_ROWS])


def _add_results(details: Details, executions: _Records, freshness: _Records) -> None:
    for key, rows in executions.items():
        details.by_execution[key] = _test_detail(rows)
        details.result_rows[key[0]] = rows[0]
        details.result_tags[key[0]].update(decode.names_before_cut(rows[0]["tags"]))
    for key, (row, *_) in freshness.items():
        details.by_execution[key] = Detail(
            loaded_at=row.get("max_loaded_at", decode.instant, None),
            warn_after=row.get("warn_after", decode.threshold, None),
            error_after=row.get("error_after", decode.threshold, None),
        )


def read_sql(table: Table, wanted: pd.DataFrame) -> dict[ExecutionKey, str]:
    is_test = of_kind(wanted, "test")
    of_tests, of_others = (covering(table, "unique_id", "generated_at", wanted[rows]) for rows in (is_test, ~is_test))
    if "resource_type" in table:
        # A run may be read whole for its builds. Its tests are then left out.
        of_others &= table["resource_type"].is_(None) | (table["resource_type"] != constant("test"))
    found = _read(table, "unique_id", _SQL_COLUMNS, wanted, of_tests | of_others)
    # Most builds have the SQL of the one before.
    uncut_sql = cache(decode.uncut_sql)
    return {
        key: row.get("compiled_code", uncut_sql, "")[: limits.TRACED_SQL_CHARACTERS + 1]
        for key, (row, *_) in found.items()
    }


def covering(table: Table, subject: str, time: str, wanted: pd.DataFrame) -> sa.ColumnElement[bool]:
    """Return a condition that matches the wanted executions and few others, within the warehouse's limit on lists."""
    if wanted.empty:
        return sa.false()
    recent = table.around(time, wanted["at"].min())
    runs = wanted["run"].tolist()
    sizes = sorted((size, run_id) for run_id, size in Counter(runs).items())
    budget = table.warehouse.max_list_length // 2
    if "invocation_id" not in table or len(sizes) > budget:
        return recent
    # Runs that hold few of them are narrowed to those items. The newest full run is simply read whole.
    totals = zip(sizes, accumulate(size for size, _ in sizes), strict=True)
    narrowed = {run_id for (size, run_id), total in totals if total <= budget and size < len(wanted) / 2}
    whole = sorted(set(runs) - narrowed)
    run = table["invocation_id"]
    alternatives: list[sa.ColumnElement[bool]] = [run.is_(None)]
    if whole:
        alternatives.append(run.in_(whole))
    if narrowed:
        subjects = sorted(set(compress(wanted["subject"].tolist(), map(narrowed.__contains__, runs))))
        alternatives.append(run.in_(sorted(narrowed)) & table[subject].in_(subjects))
    return recent & sa.or_(*alternatives)


def _read(
    table: Table, subject: str, columns: Columns, wanted: pd.DataFrame, chosen: sa.ColumnElement[bool]
) -> _Records:
    """Return the records of each execution, in the order of `wanted`, so that an item's newest execution comes last."""
    records = table.records([*columns, ("run", run_of(table))], chosen) if len(wanted) else []
    groups: _Records = {key: [] for key in keys_of(wanted)}
    for record in records:
        run = record.get("run", decode.run_id, "") or timed_run(
            record.get("detected_at" if record["detected_at"] else "generated_at", decode.instant, 0.0)
        )
        if (group := groups.get((record[subject], run))) is not None:
            group.append(record)
    return {key: group if len(group) == 1 else _distinct(group) for key, group in groups.items() if group}


def _distinct(records: list[Record]) -> list[Record]:
    """Their whole text is long, so it is compared only where they have no distinct ids."""
    by_key = {record["id"]: record for record in records}
    if len(by_key) < len(records):
        by_key = {f"{record['id']} {record.row!r}": record for record in records}
    return [by_key[key] for key in sorted(by_key)]


def _test_detail(rows: list[Record]) -> Detail:
    parts = [
        SubResult(
            row.get("test_sub_type", decode.text, ""),
            row.get("column_name", decode.text, ""),
            status_of("test", row["status"].lower()),
            row.get("test_results_description", decode.message, ""),
        )
        for row in rows
        if row["test_type"] != "dbt_test" and row["test_sub_type"] not in ("", "generic")
    ]
    parts.sort(key=lambda part: (-part.status, part.column, part.name))
    worst = rows[0] if len(rows) == 1 else max(rows, key=lambda row: status_of("test", row["status"].lower()))
    failed_rows = worst.get("failed_row_count", decode.number, None)
    return Detail(
        sql=worst.get("sql", decode.sql, ""),
        settings=worst.get("test_params", decode.mapping, {}),
        failed_rows=None if failed_rows is None else int(failed_rows),
        parts=parts,
    )
