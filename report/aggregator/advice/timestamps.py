"""Rules on time columns, and the search for the one that dates a table's rows."""

import re
from collections.abc import Iterator

from report.aggregator.advice.context import AuditContext, Finding, setting
from report.aggregator.advice.fixes import TestEntry
from report.model.findings import TableState, TestState
from report.model.wording import count, series

_LIKELY_TIMESTAMPS = ("updated_at", "loaded_at", "created_at")
_FROM = re.compile(r"(?i)\bfrom\b")
_TIME_TYPE = re.compile("(?i)time|date")
_SELECTED_TIME = re.compile(r"(?i)\b(\w+_at)\s*(?:,|\Z)")
# These do not say when a row came, so buckets of them would be nonsense.
_OTHER_TIMES = re.compile(r"(?i)birth|expir|delet|cancel|(?:^|_)(?:dob|due|until)(?:_|$)|valid_to")


def lacks_timestamp(test: TestState) -> bool:
    """Only a result with metrics holds the resolved settings. Event freshness has columns of its own."""
    detail = test.detail
    return (
        detail is not None
        and bool(detail.parts)
        and detail.settings.get("timestamp_column", "unknown") is None
        and test.test.type != "event_freshness_anomalies"
    )


def no_timestamp_column(context: AuditContext) -> Iterator[Finding]:
    for test in filter(lacks_timestamp, context.anomaly_tests):
        table = context.table_of(test)
        column = likely_timestamp(table, context) if table else None
        metrics = count(len(test.detail.parts) if test.detail else 0, "metric")
        remedy = f"{column} looks like the one." if column else "Name the column that dates a row."
        yield Finding(
            test,
            f"Its latest result measured {metrics} over the whole table, since neither the test nor its table sets "
            f"timestamp_column. {remedy}",
            change=TestEntry({"timestamp_column": column or "TIMESTAMP_COLUMN"}),
        )


def likely_timestamp(table: TableState, context: AuditContext) -> str | None:
    for test in context.tests_of(table):
        if named := setting(test, "timestamp_column") or setting(test, "loaded_at_field"):
            return str(named)
    sql, parents = (table.detail.sql if table.detail else ""), context.parents_of(table)
    selected = _FROM.split(sql, maxsplit=1)[0]
    names = [column.name for column in table.node.columns if _TIME_TYPE.search(column.type)]
    names = names or _SELECTED_TIME.findall(selected)
    names = [name for name in names if not _OTHER_TIMES.search(name)]
    if not names and len(parents) == 1 and selected.lower().split() == ["select", "*"] and table.layers == ("bronze",):
        return likely_timestamp(parents[0], context) if parents[0].node.kind == "source" else None
    likeliest = [name for likely in _LIKELY_TIMESTAMPS for name in names if likely in name.lower()]
    return next(iter(likeliest or names), None)


def timestamp_baseline_type(context: AuditContext) -> Iterator[Finding]:
    # Only T-SQL has datetime2, so it also gives away a copy of such a project's tables.
    if context.history.warehouse_kind not in ("fabric", "sqlserver") and not any(
        column.type.lower().startswith("datetime2")
        for node in context.history.nodes.values()
        for column in node.columns
    ):
        return
    for test in context.tests:
        table = context.table_of(test) if test.test.type == "schema_changes_from_baseline" else None
        if table and (names := [each.name for each in table.node.columns if each.type.lower().startswith("timestamp")]):
            yield Finding(
                test,
                f"The baseline says timestamp for {count(len(names), 'column')}: {series(names, 5)}. Use datetime2.",
                properties={"columns": {name: {"data_type": "datetime2"} for name in names}},
            )
