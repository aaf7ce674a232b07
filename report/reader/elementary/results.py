"""Elementary's three tables of results, as one frame of plain results."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import sqlalchemy as sa

from report.model.history import TESTED_KINDS
from report.reader import decode
from report.reader.elementary.columnar import Field, concatenate, read_frame
from report.reader.elementary.schema import INVOCATIONS, RUN_RESULTS, Expression, Schema, Table, constant
from report.reader.executions import of_kind
from report.reader.records import ResultRecord
from report.warehouse.functions import Length

_FIELDS = {
    "subject": Field("label"),
    "run": Field("label", decode.run_id, is_common=True),
    "word": Field("label", decode.word, is_common=True),
    "completed_at": Field("time"),
    "observed_at": Field("time", is_common=True),
    "stored_at": Field("time", is_common=True),
    "seconds": Field("number"),
    "failures": Field("number", is_common=True),
    "rows_affected": Field("number"),
    "age": Field("number"),
    "sql_length": Field("number"),
    "thread": Field("label", decode.text, is_common=True),
    "full_refresh": Field("label", lambda value: "yes" if decode.flag(value) else "", is_common=True),
    "tags": Field("label", is_common=True),
    "message": Field("label", decode.message, is_common=True),
}


def run_of(table: Table) -> Expression:
    """Old rows can lack an invocation id, which their execution id starts with."""
    return table.first_of("invocation_id", "test_execution_id", "model_execution_id", "source_freshness_execution_id")


def read_run_results(table: Table, *periods: tuple[float, float]) -> pd.DataFrame:
    columns = {
        "subject": table["unique_id"],
        "run": run_of(table),
        "word": table["status"],
        "completed_at": table["execute_completed_at"],
        "stored_at": table["generated_at"],
        "seconds": table["execution_time"],
        "thread": table["thread_id"],
        "failures": table.unless("failures", "status", "pass"),
        "rows_affected": table.unless("rows_affected", "status", "pass"),
        "full_refresh": table.unless("full_refresh", "status", "pass"),
        "message": table.unless("message", "status", "pass", "success", "no-op"),
    }
    if "compiled_code" in table:
        columns["sql_length"] = sa.case((table["status"] != constant("pass"), Length(table["compiled_code"])))
    return read_frame(table, _FIELDS, columns, _during(table, "generated_at", periods))


def read_test_results(table: Table, *periods: tuple[float, float]) -> pd.DataFrame:
    columns = {
        "subject": table["test_unique_id"],
        "run": run_of(table),
        "word": table["status"],
        "observed_at": table["detected_at"],
        "failures": table.unless("failures", "status", "pass"),
        "message": table.unless("test_results_description", "status", "pass"),
        "tags": table.unless("tags", "status", "pass"),
    }
    return read_frame(table, _FIELDS, columns, _during(table, "detected_at", periods))


def read_freshness(table: Table, *periods: tuple[float, float]) -> pd.DataFrame:
    columns = {
        "subject": table["unique_id"],
        "run": run_of(table),
        "word": table["status"],
        "completed_at": table["execute_completed_at"],
        "stored_at": table["generated_at"],
        "age": table["max_loaded_at_time_ago_in_s"],
        "message": table["error"],
    }
    return read_frame(table, _FIELDS, columns, _during(table, "generated_at", periods))


def _during(table: Table, column: str, periods: Collection[tuple[float, float]]) -> sa.ColumnElement[bool]:
    return sa.or_(*(table.around(column, start, end) for start, end in periods))


def as_results(from_dbt: pd.DataFrame, *from_elementary: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, set[str]]]:
    """Return the rows in the columns of `ResultRecord`, and for each test the tags stored with its bad results."""
    rows = concatenate([from_dbt, *from_elementary], _FIELDS)
    tags: dict[str, set[str]] = defaultdict(set)
    for subject, stored in rows.loc[rows["tags"] != "", ["subject", "tags"]].drop_duplicates().to_numpy().tolist():
        tags[subject].update(decode.names_before_cut(stored))
    is_source, is_built = of_kind(rows, "source"), ~of_kind(rows, *TESTED_KINDS)
    results = rows.assign(
        amount=np.select([is_source, is_built], [rows["age"], rows["rows_affected"]], rows["failures"].to_numpy()),
        full_refresh=rows["full_refresh"] != "",
        is_primary=np.arange(len(rows)) < len(from_dbt),
    )
    return results[list(ResultRecord._fields)], tags


def read_last_passes(
    schema: Schema, subjects: Collection[str], targets: Collection[str], before: float, has_earlier_runs: bool
) -> dict[str, float]:
    table, invocations = schema[RUN_RESULTS], schema[INVOCATIONS]
    if not subjects or "execute_completed_at" not in table:
        return {}
    completed = table["execute_completed_at"]
    conditions = [
        # With more subjects than a list may hold, every subject's last pass is read.
        table["unique_id"].in_(sorted(subjects))
        if len(subjects) <= table.warehouse.max_list_length // 2
        else sa.true(),
        table["status"].in_([constant("pass"), constant("success")]),
        completed < constant(f"{datetime.fromtimestamp(max(before, 0), UTC):%Y-%m-%dT%H:%M:%S}"),
    ]
    if targets and "invocation_id" in table and "target_name" in invocations:
        # Only the results of recorded runs then count.
        if not has_earlier_runs:
            return {}
        on_target = sa.select(invocations["invocation_id"]).where(invocations["target_name"].in_(sorted(targets)))
        conditions.append(table["invocation_id"].in_(on_target))
    query = table.select([table["unique_id"], sa.func.max(completed)], *conditions)
    rows = table.warehouse.rows(query.group_by(table["unique_id"]))
    times = {subject: table.decode("execute_completed_at", at, decode.run_time, None) for subject, at in rows}
    return {subject: at for subject, at in times.items() if at is not None and subject in subjects}
