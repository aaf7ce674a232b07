"""Traces small projects, and writes lineage as one line of text."""

import re

from report.lineage.outlines import Outliner
from report.lineage.project import TableSql, trace_project
from report.model.history import Node
from report.model.lineage import Link

_SIGNS = {Link.COPY: "", Link.DERIVED: "~", Link.COUNTED: "#"}
# The columns of `o` and `p` are not known.
SOURCES = {"t": "id a b", "u": "id c d", "o": "", "p": ""}


def project(models, kind="duckdb", sources=SOURCES, **settings):
    """A model's parents are the tables that its SQL names, unless the settings under its name give them."""
    nodes, tables = {}, {}
    for name in (*sources, *models):
        sql = models.get(name, "")
        words = set(re.findall(r"\w+", sql.lower().replace("__dbt__cte__", "")))
        fields = {
            "kind": "model" if name in models else "source",
            "parents": tuple(each for each in nodes if each in words),
        }
        fields |= {"database": "db", "schema": "s", "alias": name} | settings.get(name, {})
        nodes[name] = Node(id=name, name=name, dbt_name=name, **fields)
        columns = sources.get(name, "").split()
        tables[name] = TableSql(sql, kind, columns, has_no_others=bool(columns))
    return nodes, tables


def trace(models, kind="duckdb", **settings):
    return trace_project(*project(models, kind, **settings), Outliner())


def described(lineage):
    """Write `x=t.a,~t.b,#t.c | t.id` if x copies a, is made from b and counts c, and id decides the rows."""
    columns = (
        f"{name}=" + ",".join(f"{_SIGNS[link]}{table}.{column}" for (table, column), link in sorted(origins.items()))
        for name, origins in lineage.columns.items()
    )
    rows = " ".join(f"{table}.{column}" for table, column in sorted(lineage.row_origins))
    return " ".join(columns) + (f" | {rows}" if rows else "")
