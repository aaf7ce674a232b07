"""The page's chunk of columns and their links. static/js/lineage/flow.js reads it."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np

from report.model.findings import Findings, TableState
from report.model.lineage import ALL, UNLISTED, ColumnId, Link, Untraced

# The kinds of link, in the order of LINK_KINDS in flow.js.
_COPY, _DERIVED, _ROWS, _POSSIBLE = _KINDS = range(4)
_KIND_OF = {Link.COPY: _COPY, Link.DERIVED: _DERIVED, Link.COUNTED: _DERIVED}
_OUTSIDE = -1

_WHY_UNTRACED = {
    Untraced.NO_SQL: "no compiled SQL of a successful build is stored for it",
    Untraced.PYTHON: "it is a Python model",
    Untraced.TOO_LONG: "its SQL is too long",
    Untraced.TOO_COMPLEX: "its SQL is nested too deeply",
    Untraced.NOT_PARSED: "its SQL could not be parsed",
}


def why_untraced(table: TableState) -> str:
    lineage = table.node.lineage
    return _WHY_UNTRACED.get(lineage.untraced, "its SQL could not be read") if lineage and lineage.untraced else ""


def column_links(findings: Findings, subject_index: Mapping[str, int]) -> dict[str, Any]:
    """Number the columns table by table. After its own, each table has one for those not listed and one for its rows.

    A link is its origin's number and its kind in one integer, stored as the difference from the link before.
    """
    tables = findings.tables.values()
    keys = [(table.id, key) for table in tables for key in (*(each.key for each in table.columns), UNLISTED, ALL)]
    numbers = {key: number for number, key in enumerate(keys)}
    links = [_links(findings.tables[table_id], key, findings, numbers) for table_id, key in keys]
    listed = [(numbers[table.id, column.key], column) for table in tables for column in table.columns]
    names: dict[str, int] = {}
    return {
        "name": [names.setdefault(column.name, len(names)) for _, column in listed],
        "names": list(names),
        "personal": [number for number, column in listed if column.is_personal],
        "tests": [(number, [subject_index[key] for key in column.tests]) for number, column in listed if column.tests],
        "linkCounts": list(map(len, links)),
        "links": np.diff(np.fromiter(chain.from_iterable(links), np.int64), prepend=0).tolist(),
    }


def _links(table: TableState, key: str, findings: Findings, numbers: dict[ColumnId, int]) -> list[int]:
    lineage = table.node.lineage
    if key == ALL:
        deciding = lineage.row_origins if lineage else [(parent, ALL) for parent in table.node.parents]
        return sorted({_link(origin, _ROWS, findings, numbers) for origin in deciding})
    if lineage and (origins := lineage.columns.get(key)):
        return sorted({_link(origin, _KIND_OF[link], findings, numbers) for origin, link in origins.items()})
    return []


def _link(origin: ColumnId, kind: int, findings: Findings, numbers: dict[ColumnId, int]) -> int:
    parent, name = origin
    if (number := numbers.get(origin)) is not None:
        return number * len(_KINDS) + (_POSSIBLE if name == ALL else kind)
    if parent not in findings.tables:
        return _OUTSIDE
    # The parent lists no such column, so the name may mean any of its columns that it does not list, or any.
    source = findings.tables[parent].node.lineage
    return numbers[parent, ALL if not source or source.is_complete else UNLISTED] * len(_KINDS) + _POSSIBLE
