"""Runs the built-in checks. Those on one table share a scan, and only failures cost a second look."""

from collections.abc import Sequence

from report.checks import conditions
from report.checks.bounds import Condition
from report.checks.model import ROW_COUNT_TYPES, Check
from report.checks.results import counted, errored, judged, sample_of
from report.checks.samples import Failure, fetch_samples
from report.model.errors import QueryError, ReportError
from report.model.wording import count
from report.store.checks import Result
from report.warehouse import Warehouse
from report.warehouse.base import Row, Statement
from report.warehouse.tables import UserTable

# A longer scan is not repeated in the SQL of each of its checks.
_MOST_CHARACTERS_OF_SCAN = 4_000


def scan(checks: Sequence[Check], table: UserTable, keys: Sequence[str], warehouse: Warehouse) -> list[Result]:
    """Run checks of one table's rows or row count, which must all have the same timeout."""
    failing: dict[str, Condition] = {}
    results, runnable = [], []
    for check in checks:
        try:
            if check.type not in ROW_COUNT_TYPES:
                failing[check.name] = conditions.failing_condition(check, table)
            runnable.append(check)
        except ReportError as error:
            results.append(errored(check, error))
    return results + (_count(runnable, failing, table, keys, warehouse) if runnable else [])


def _count(
    checks: Sequence[Check], failing: dict[str, Condition], table: UserTable, keys: Sequence[str], warehouse: Warehouse
) -> list[Result]:
    on_rows = [check for check in checks if check.name in failing]
    query = conditions.counting_scan(table, [failing[check.name] for check in on_rows])
    sql = warehouse.as_text(query)
    try:
        [(total, *counts)] = _rows(query, warehouse, checks[0].timeout)
    except QueryError as error:
        if error.timed_out or len(checks) == 1:
            return [errored(check, error, sql) for check in checks]
        # Halving finds the checks that are to blame in few scans.
        halves = checks[: len(checks) // 2], checks[len(checks) // 2 :]
        return [result for half in halves for result in _count(half, failing, table, keys, warehouse)]
    found = [Failure(check, failing[check.name], int(amount)) for check, amount in zip(on_rows, counts, strict=True)]
    wanting = [each for each in found if each.rows_wanted and each.check.status_for(each.failing_rows) != "pass"]
    samples = fetch_samples(wanting, table, keys, warehouse)
    results = [_row_count(check, int(total), sql) for check in checks if check.name not in failing]
    for number, (check, condition, amount) in enumerate(found, start=1):
        own = warehouse.as_text(conditions.failing_rows(table, condition))
        if len(sql) <= _MOST_CHARACTERS_OF_SCAN:
            text = f"-- The rows that fail\n{own};\n\n-- The scan that counted them, as failing_{number}\n{sql};"
        else:
            text = f"-- The rows that fail, which were counted in a scan for {count(len(checks), 'check')}\n{own};"
        results.append(counted(check, amount, text, samples.get(check.name)))
    return results


def _row_count(check: Check, total: int, sql: str) -> Result:
    low, high = (None if bound is None else int(bound) for bound in (check.min, check.max))
    if high is None:
        expected = f"at least {low:,}"
    elif low is None:
        expected = f"at most {high:,}"
    else:
        expected = f"{low:,} to {high:,}"
    holds = (low is None or total >= low) and (high is None or total <= high)
    return judged(check, holds, f"The table has {count(total, 'row')}; expected {expected}.", sql)


def check_unique(check: Check, table: UserTable, warehouse: Warehouse) -> Result:
    query = conditions.repeated_values(check, table)
    sql = warehouse.as_text(query)
    probe = conditions.any_repeat(check, table)
    try:
        is_clean = probe is not None and not _rows(probe, warehouse, check.timeout)
        rows = [] if is_clean else _rows(query, warehouse, check.timeout)
    except QueryError as error:
        return errored(check, error, sql)
    columns = [conditions.stored_column(table, name) for name in check.columns]
    shown = [row[:-1] for row in rows[: check.sample_limit]]
    sample = sample_of([*columns, "rows"], shown, has_more=len(rows) > len(shown))
    return counted(check, int(rows[0][-1]) if rows else 0, sql, sample)


def check_column_type(check: Check, table: UserTable, warehouse: Warehouse) -> Result:
    from report.checks.column_types import is_of_type

    column = conditions.stored_column(table, check.columns[0])
    stored = table.types[column]
    spellings = dict.fromkeys((stored, table.base_types[column]))
    holds = any(is_of_type(each, check.data_type, warehouse, check.timeout) for each in spellings)
    message = f"{column} has the type {stored}; expected {check.data_type}."
    return judged(check, holds, message, "-- The type was read from the warehouse's catalog of columns.")


def _rows(query: Statement, warehouse: Warehouse, timeout: float) -> list[Row]:
    return warehouse.ask(query, lambda _, rows: list(rows), timeout)
