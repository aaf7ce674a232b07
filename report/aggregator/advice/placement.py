"""Rules on which tests belong in which layer."""

import re
from collections.abc import Iterator

from report.aggregator.advice.context import (
    COLUMN_TESTS,
    NOT_NULL_TESTS,
    UNIQUE_TESTS,
    VOLUME_TESTS,
    AuditContext,
    Finding,
    column_type,
    setting,
)
from report.aggregator.advice.fixes import Properties, TestEntry, column_tests, merged
from report.aggregator.advice.timestamps import likely_timestamp
from report.model.findings import UNOWNED, TableState
from report.model.history import kind_of
from report.model.wording import count, series

_BASELINE_TESTS = ("schema_changes_from_baseline", "schema_changes")
_EXPOSURE_TEST = "exposure_schema_validity"
# The monitors that each layer should have, with the tests that provide them. The first test is the one to suggest.
_WANTED: dict[str, dict[str, tuple[str, ...]]] = {
    "bronze": {"a schema baseline": _BASELINE_TESTS, "volume anomalies": VOLUME_TESTS},
    "silver": {
        "column anomalies": COLUMN_TESTS,
        "freshness anomalies": ("freshness_anomalies", "event_freshness_anomalies", "table_anomalies"),
    },
    "gold": {"volume or dimension anomalies": (*VOLUME_TESTS, "dimension_anomalies")},
}
# A column's kind by its type or, failing that, by the monitors that Elementary chose for it.
_MONITORS = (
    ("boolean", r"bool|\bbit\b|count_true", ["null_percent", "count_true"]),
    ("text", r"char|text|string|_length", ["missing_percent", "average_length"]),
    (
        "numeric",
        r"(?<!po)int(?!erval)|(?<!e)num|dec|float|double|real|money|zero_",
        ["null_percent", "zero_percent", "average"],
    ),
)
_KEY_TESTS = {"unique": TestEntry(), "not_null": TestEntry()}
_AT_WARN = {"severity": "warn"}


def missing_monitor(context: AuditContext) -> Iterator[Finding]:
    own_tests = (test.test for test in context.project.tests.values() if not test.removed)
    if not any(test.kind in ("anomaly", "schema") or test.type == _EXPOSURE_TEST for test in own_tests):
        return
    for table in context.tables:
        layer = context.known_layer(table)
        if layer not in _WANTED or not (table.node.kind == "model" or _is_only_bronze(table, context)):
            continue
        sources = [each for each in context.parents_of(table) if layer == "bronze" and each.node.kind == "source"]
        present = {test.test.type for each in (table, *sources) for test in context.tests_of(each)}
        feeds_exposure = layer == "gold" and "exposure" in map(kind_of, context.children.get(table.id, ()))
        wanted = dict(_WANTED[layer])
        if feeds_exposure:
            wanted["a check of the exposure that it feeds"] = (_EXPOSURE_TEST,)
        if missing := {words: types[0] for words, types in wanted.items() if present.isdisjoint(types)}:
            who = "With its source, it" if sources else "It"
            share = f"{len(wanted) - len(missing)} of the {count(len(wanted), 'monitor')} that {layer} wants"
            message = f"{who} has {share}. Add {', and '.join(missing)}."
            yield Finding(table, message, properties=_adding_monitors(table, list(missing.values()), context))


def _is_only_bronze(table: TableState, context: AuditContext) -> bool:
    """A source in use, with no bronze model to carry its monitors."""
    readers = [
        context.project.tables[key] for key in context.children.get(table.id, ()) if key in context.project.tables
    ]
    carried = any(reader.layers == ("bronze",) and reader.is_stored for reader in readers)
    return table.node.kind == "source" and bool(readers) and not carried


def _adding_monitors(table: TableState, types: list[str], context: AuditContext) -> Properties:
    timestamp = {"timestamp_column": likely_timestamp(table, context) or "TIMESTAMP_COLUMN"}
    properties: Properties = {}
    for name in types:
        on_column = name == "column_anomalies"
        arguments = ({name: ["null_percent"]} if on_column else {}) | (timestamp if name.endswith("_anomalies") else {})
        test = {f"elementary.{name}": TestEntry(arguments, _AT_WARN)}
        properties = merged(properties, column_tests({"COLUMN_THAT_MATTERS": test}) if on_column else {"tests": test})
    # Without a list of columns, each of these two tests passes whatever happens.
    if _BASELINE_TESTS[0] in types:
        properties = merged(properties, {"columns": {"EACH_COLUMN": {"data_type": "ITS_TYPE"}}})
    if _EXPOSURE_TEST in types:
        exposures = [key for key in context.children[table.id] if kind_of(key) == "exposure"]
        properties = merged(properties, {"exposures": exposures})
    return properties


def wrong_layer(context: AuditContext) -> Iterator[Finding]:
    for test in context.tests:
        if test.test.type in COLUMN_TESTS and context.known_layer(test) == "bronze":
            remedy = "It watches raw columns in bronze. Drop it here, and watch them in silver"
        elif test.test.type in _BASELINE_TESTS and context.known_layer(test) == "gold":
            remedy = "It watches the schema in gold. Drop it here, and keep a baseline in bronze"
        else:
            continue
        yield Finding(test, f"{remedy}. It ran {count(len(test.rows), 'time')} in this window.", drops=True)


def default_monitors(context: AuditContext) -> Iterator[Finding]:
    for test in context.anomaly_tests:
        # Without any settings, they could not be read.
        if test.test.type != "column_anomalies" or not test.test.settings or setting(test, "column_anomalies"):
            continue
        table, ran = context.table_of(test), [part.name for part in test.detail.parts] if test.detail else []
        clues = column_type(table, test.test.column) or " ".join(ran)
        kind, monitors = next(
            ((kind, monitors) for kind, pattern, monitors in _MONITORS if re.search(pattern, clues)),
            ("", ["null_percent"]),
        )
        yield Finding(
            test,
            f"It lists no monitors, so Elementary runs {f'all {len(ran)} defaults' if ran[1:] else 'its defaults'}. "
            f"{f'For a {kind} column, start' if kind else 'Start'} with {series(monitors)}.",
            change=TestEntry({"column_anomalies": monitors}),
        )


def wide_sweep(context: AuditContext, columns: float) -> Iterator[Finding]:
    for test in context.anomaly_tests:
        if test.test.type != "all_columns_anomalies":
            continue
        table, parts = context.table_of(test), test.detail.parts if test.detail else []
        narrowed = setting(test, "exclude_prefix") or setting(test, "exclude_regexp")
        swept = len({part.column for part in parts} - {""})
        if not swept and table and not narrowed:
            swept = len(table.node.columns)
        is_gold = context.known_layer(test) == "gold"
        if is_gold or swept >= columns:
            size = count(swept, "column") if swept else "every column"
            metrics = f", with {count(len(parts), 'metric')}" if parts else ""
            where = " of a gold table" if is_gold else ""
            yield Finding(
                test, f"It sweeps {size}{where}{metrics}. Put column_anomalies on the few that matter instead."
            )


def fact_without_key(context: AuditContext) -> Iterator[Finding]:
    for table in context.models:
        if not table.title.lower().startswith("fct_"):
            continue
        unique, filled = context.columns_with(table, UNIQUE_TESTS), context.columns_with(table, NOT_NULL_TESTS)
        if unique.isdisjoint(filled):
            counts = f"It tests {count(len(unique), 'column')} for unique and {len(filled):,} for not_null"
            # dbt refuses a second test of the same kind on a column.
            declared = [test.test.column for test in context.tests_of(table) if test.test.type in UNIQUE_TESTS]
            key = min(filter(str.isidentifier, declared), default="")
            yield Finding(
                table,
                f"{counts}, and none for both. Test its key or, if its grain is several columns, name it agg_.",
                properties=column_tests({key: {"not_null": TestEntry()}} if key else {"KEY_COLUMN": _KEY_TESTS}),
            )


def untested(context: AuditContext) -> Iterator[Finding]:
    for table in context.tables:
        if table.layers == ("gold",) and not context.tests_of(table):
            tests = column_tests({"KEY_COLUMN": _KEY_TESTS})
            yield Finding(table, f"It has 0 tests{_readers(table, context)}. Start with its key.", properties=tests)


def unowned(context: AuditContext) -> Iterator[Finding]:
    for table in context.tables:
        if context.known_layer(table) == "gold" and table.owners == (UNOWNED,):
            message = f"It has {count(len(context.tests_of(table)), 'test')} and no owner{_readers(table, context)}."
            yield Finding(table, message, properties={"config": {"meta": {"owner": "@OWNER"}}})


def _readers(table: TableState, context: AuditContext) -> str:
    readers = len(context.children.get(table.id, ()))
    return f", and {count(readers, 'table or exposure reads', 'tables or exposures read')} it" if readers else ""
