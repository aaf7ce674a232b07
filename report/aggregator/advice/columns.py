"""Rules that follow the lineage of columns."""

import re
from collections import defaultdict
from collections.abc import Iterator

from report.aggregator.advice.context import AuditContext, Finding
from report.aggregator.advice.fixes import Properties, TestEntry
from report.model.findings import ColumnState
from report.model.history import kind_of
from report.model.lineage import ColumnId, Link
from report.model.personal_data import has_own_mark
from report.model.wording import count, series

_NAMED = 5
# Loaders and dbt add these for their own bookkeeping.
_BOOKKEEPING = ("_", "dbt_")
_NEEDS_NO_QUOTES = re.compile(r"[^\W\d][\w$]*")


def untested_column(context: AuditContext) -> Iterator[Finding]:
    tested = {
        (table.id, key)
        for table in context.project.tables.values()
        for test in context.tests_of(table)
        for key in ([each.key for each in table.columns] if test.test.type == "all_columns_anomalies" else test.columns)
    }
    for table in context.tables:
        readers = [key for key in context.children.get(table.id, ()) if kind_of(key) == "exposure"]
        lineage = table.node.lineage
        if not readers or not lineage:
            continue
        untested = [
            column
            for column in table.columns
            if column.key in lineage.columns
            and not column.key.startswith(_BOOKKEEPING)
            and not _is_covered((table.id, column.key), tested, context)
        ]
        # What the table itself computes comes first, as no test upstream could vouch for it.
        untested.sort(key=lambda column: set(lineage.columns[column.key].values()) == {Link.COPY})
        if untested:
            fed = series([context.project.graph.nodes[key].name for key in readers], 3)
            message = (
                f"It feeds {fed}, and has {count(len(untested), 'column')} with no test: "
                f"{series([column.name for column in untested], _NAMED)}. "
                "Start with not_null, or with a range where a null can be right."
            )
            yield Finding(table, message, properties=_adding_tests(untested), rank=(len(readers), len(untested)))


def _is_covered(column: ColumnId, tested: set[ColumnId], context: AuditContext) -> bool:
    """A plain copy of a tested column needs no test of its own."""
    pending, seen = [column], {column}
    while pending:
        table_id, name = each = pending.pop()
        if each not in tested:
            lineage = context.project.graph.nodes[table_id].lineage
            origins = lineage.columns.get(name, {}) if lineage else {}
            if set(origins.values()) != {Link.COPY}:
                return False
            pending += origins.keys() - seen
            seen.update(origins)
    return True


def _adding_tests(columns: list[ColumnState]) -> Properties:
    names = [column.name for column in columns[:_NAMED] if not column.is_name_withheld]
    tested = {"tests": {"not_null": TestEntry(config={"severity": "warn"})}}
    entries = {name: tested if _NEEDS_NO_QUOTES.fullmatch(name) else {"quote": True, **tested} for name in names}
    return {"columns": entries} if entries else {}


def untagged_personal_column(context: AuditContext) -> Iterator[Finding]:
    tags, roots = context.options.pii_tags, _marked_origins(context)
    mark = context.fixes.configured(tags=[tags[0]]) if tags else context.fixes.configured(meta={"pii": True})
    for table in context.tables:
        if table.id not in roots or has_own_mark(table.node, tags):
            continue
        own = roots[table.id]
        untagged = [each for each in table.columns if each.key in own and not _has_mark(each, context)]
        if untagged:
            named = series([f"{column.name} (from {own[column.key]})" for column in untagged], _NAMED)
            message = (
                f"It has {count(len(untagged), 'untagged column')} made from personal data: {named}. "
                "Add the tag or, where the value no longer identifies anyone, meta: {pii: false}."
            )
            marks = {column.name: mark for column in untagged if not column.is_name_withheld}
            is_read = any(kind_of(key) == "exposure" for key in context.children.get(table.id, ()))
            yield Finding(table, message, properties={"columns": marks} if marks else {}, rank=(is_read, len(untagged)))


def _has_mark(column: ColumnState, context: AuditContext) -> bool:
    return column.declared is not None and has_own_mark(column.declared, context.options.pii_tags)


def _marked_origins(context: AuditContext) -> dict[str, dict[str, str]]:
    """Name the marked column that each personal column is made from. A mark on a whole table singles out none."""
    roots: dict[str, dict[str, str]] = defaultdict(dict)
    tables = context.project.tables
    has_any = any(column.is_personal for table in tables.values() for column in table.columns)
    for key in context.project.graph.parents if has_any else ():
        if key not in tables or not (lineage := tables[key].node.lineage):
            continue
        for column in (each for each in tables[key].columns if each.is_personal):
            origins = sorted(each for each, link in lineage.columns.get(column.key, {}).items() if link != Link.COUNTED)
            inherited = (roots[parent][name] for parent, name in origins if name in roots.get(parent, ()))
            if root := f"{tables[key].title}.{column.name}" if _has_mark(column, context) else next(inherited, ""):
                roots[key][column.key] = root
    return roots
