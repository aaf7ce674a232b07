"""Compares each revision of a history with the SQL before it, and traces the tests that fail."""

from collections.abc import Iterable, Mapping

from report.lineage.changes import EVERYTHING, SqlOwner, compare, deciding_columns
from report.lineage.outlines import Outliner
from report.lineage.project import TableSql
from report.lineage.run_literals import with_earlier_literals
from report.model import limits
from report.model.copying import replace
from report.model.history import History, Node, Revision, Test, readable_tables
from report.model.sql_text import token_keys


def compare_revisions(history: History, outliner: Outliner) -> None:
    stored, tests = [], []
    for subject, revisions in history.revisions.items():
        item = history.tests.get(subject) or history.nodes[subject]
        tables = readable_tables(history.read_by(subject), history.nodes)
        owner = sql_owner(item, history.projects[item.project].warehouse_kind, tables)
        stored += [(each, owner) for each in revisions if each.sql and each.earlier_sql]
        # A generic test of one column says itself what it reads.
        if isinstance(item, Test) and (not item.column or len(item.reads) > 1):
            tests.append((item, revisions[-1].sql, owner))
    find_changes(stored, outliner)
    for test, sql, owner in tests:
        if 0 < len(sql) <= limits.TRACED_SQL_CHARACTERS:
            test.inputs = deciding_columns(sql, owner, outliner)


def sql_owner(item: Node | Test, warehouse_kind: str, tables: Mapping[str, Node]) -> SqlOwner:
    own_name = ""
    if isinstance(item, Node) and item.materialization == "incremental":
        own_name = (item.alias or item.dbt_name).lower()
    return SqlOwner(item.id, TableSql(warehouse_kind=warehouse_kind).dialect, tables, own_name)


def find_changes(revisions: Iterable[tuple[Revision, SqlOwner]], outliner: Outliner) -> None:
    """Fill in each revision's changes."""
    edited = []
    for revision, owner in (each for each in revisions if each[0].sql != each[0].earlier_sql):
        _align_literals(revision, is_incremental=bool(owner.own_name))
        if revision.sql == revision.earlier_sql or token_keys(revision.sql) == token_keys(revision.earlier_sql):
            continue
        if max(len(revision.sql), len(revision.earlier_sql)) > limits.TRACED_SQL_CHARACTERS:
            revision.changes = {owner.id: EVERYTHING}
        else:
            edited.append((revision, owner))
    outliner.prepare(owner.text(sql) for each, owner in edited for sql in (each.earlier_sql, each.sql))
    for each, owner in edited:
        each.changes = compare(each.earlier_sql, each.sql, owner, outliner, has_same_commit=each.has_same_commit)


def _align_literals(revision: Revision, *, is_incremental: bool) -> None:
    if revision.run.started_at >= revision.earlier_run.started_at:
        revision.sql = with_earlier_literals(revision, is_incremental=is_incremental)
        return
    # Production may have run again since the branch did.
    flipped = replace(
        revision, run=revision.earlier_run, sql=revision.earlier_sql, earlier_run=revision.run, earlier_sql=revision.sql
    )
    revision.earlier_sql = with_earlier_literals(flipped, is_incremental=is_incremental)
