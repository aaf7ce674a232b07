"""Gives each table of a History the lineage of its columns."""

import hashlib
import re
from collections import defaultdict

from report.lineage.outlines import Outliner
from report.lineage.project import TableSql, trace_project
from report.lineage.revisions import compare_revisions
from report.model import cache
from report.model.history import History
from report.model.lineage import bare_name

_ONE_NAME = re.compile(r"""\w+|"[^"]+"|\[[^\]]+\]|`[^`]+`""")


def add_lineage(history: History, source: str) -> None:
    """`source` says where the history was read, so that each project has a cache of its own."""
    # A test's column exists, and for a source it is often the only one that is known.
    tested = defaultdict(list)
    for test in history.tests.values():
        if len(test.tables) == 1 and _ONE_NAME.fullmatch(test.column):
            tested[test.tables[0]].append(test.column)
    tables = {
        key: TableSql(
            node.sql,
            history.projects[node.project].warehouse_kind,
            [bare_name(name) for name in (*(column.name for column in node.columns), *tested[key])],
            has_no_others=node.has_all_columns,
        )
        for key, node in history.nodes.items()
    }
    with Outliner(cache.path(f"lineage-{hashlib.sha256(source.encode()).hexdigest()[:16]}")) as outliner:
        for key, lineage in trace_project(history.nodes, tables, outliner).items():
            history.nodes[key].lineage = lineage
        compare_revisions(history, outliner)
