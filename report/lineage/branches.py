"""Compares the SQL of a branch's run with that of its base."""

import re
from typing import NamedTuple

from report.lineage.changes import deciding_columns
from report.lineage.outlines import Outliner
from report.lineage.revisions import find_changes, sql_owner
from report.lineage.targets import TargetNames, without_row_limits
from report.model import limits
from report.model.copying import replace
from report.model.history import History, Revision, Run, readable_tables

_UUID = re.compile(r"[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}")
_UNKNOWN_RUN = "unknown_invocation"


class _Compiled(NamedTuple):
    sql: str
    run: Run


def align_with_base(branch: History, base: History) -> dict[str, Revision]:
    """Give the branch's tables the base's names, and return the two texts of each item that both sides compiled."""
    names, nodes = TargetNames(base.nodes, branch.nodes), base.nodes | branch.nodes
    old, new = _latest_sql(base), _latest_sql(branch)

    def neutral(sql: str, key: str, side: History, *, unwrap: bool) -> str:
        readable = [*([key] if key in nodes else []), *readable_tables(side.read_by(key), side.nodes)]
        return names.rewrite(without_row_limits(sql) if unwrap else sql, readable)

    # SQL that only a manifest holds, as an ephemeral model's, does not tell which run compiled it.
    is_limited = any(run.row_limit for side in (branch, base) for run in side.runs.values())
    revisions = {}
    for key, after in new.items():
        before, node = old.get(key), branch.nodes.get(key)
        unwrap = is_limited or bool(node and node.incremental_strategy == "microbatch")
        sql = neutral(after.sql, key, branch, unwrap=unwrap)
        if node:
            node.sql = sql
        if not before:
            continue
        earlier_sql = neutral(before.sql, key, base, unwrap=unwrap)
        if _UNKNOWN_RUN in (before.run.id, after.run.id) and not (node and node.differs_in_file(base.nodes[key])):
            # The id of the command that compiled it is not known.
            earlier_sql, sql = (_UUID.sub(_UNKNOWN_RUN, each) for each in (earlier_sql, sql))
        # The file's checksum tells, as a commit would, whether the code is the same.
        run, earlier_run = (
            replace(each.run, git_sha=side.nodes[key].checksum if node else "")
            for each, side in ((after, branch), (before, base))
        )
        revisions[key] = Revision(run=run, at=run.started_at, sql=sql, earlier_run=earlier_run, earlier_sql=earlier_sql)
    for key in branch.nodes.keys() & base.nodes.keys():
        node, twin = branch.nodes[key], base.nodes[key]
        node.database, node.schema, node.alias = twin.database, twin.schema, twin.alias
        # A run that selects few models compiles few, and columns must be traced through the others too.
        if not node.sql and not node.differs_in_file(twin):
            node.sql = twin.sql
    return revisions


def compare_with_base(revisions: dict[str, Revision], branch: History, base: History) -> None:
    """Fill in what changed, and the columns that the tests of changed tables read. The branch has been traced."""
    nodes, kind, outliner = base.nodes | branch.nodes, branch.warehouse_kind, Outliner()
    owned = []
    for key, revision in revisions.items():
        tables = readable_tables(base.read_by(key), base.nodes) | readable_tables(branch.read_by(key), nodes)
        owned.append((revision, sql_owner(branch.tests.get(key) or branch.nodes[key], kind, tables)))
    find_changes(owned, outliner)
    changed = {key for each in revisions.values() for key in each.changes} | (branch.nodes.keys() - base.nodes.keys())
    for key, (sql, _) in _latest_sql(branch).items():
        if (test := branch.tests.get(key)) and not test.column and not changed.isdisjoint(test.reads):
            tables = readable_tables(test.reads, nodes)
            sql = TargetNames(tables, {}).rewrite(without_row_limits(sql), list(tables))
            test.inputs = deciding_columns(sql, sql_owner(test, kind, tables), outliner)


def _latest_sql(history: History) -> dict[str, _Compiled]:
    """A build that failed counts too, as its SQL is the newest code."""
    found = {
        key: _Compiled(node.sql, Run(id=_UNKNOWN_RUN, started_at=node.defined_at, completed_at=node.defined_at))
        for key, node in history.nodes.items()
        if node.sql
    }
    ran = [(history.runs[run], key, detail) for (key, run), detail in history.details.items() if run in history.runs]
    for run, key, detail in sorted(ran, key=lambda each: each[0].started_at):
        test = history.tests.get(key)
        sql = detail.uncut_sql or (detail.sql if len(detail.sql) < limits.SQL_CHARACTERS else "")
        # Elementary makes the SQL of its own tests from the data.
        if sql and (test.kind == "data" and test.namespace != "elementary" if test else key in history.nodes):
            found[key] = _Compiled(sql, run)
    return found
