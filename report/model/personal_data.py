"""Which columns may hold personal data: those that are marked, and those that are made from them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any

from report.model.history import Column, Node, package_of, parents_first
from report.model.lineage import ALL, ColumnId, Link, Origins, bare_name

_META_KEY = "pii"
_NO = ("false", "no", "0")

# For each table that holds any personal data, those of its columns that do, or ALL.
Marks = dict[str, set[str]]


def personal_columns(
    nodes: Mapping[str, Node],
    pii_tags: Collection[str],
    also_marked: Iterable[str] = (),
    in_order: Collection[str] = (),
) -> Marks:
    """A mark follows the values. Where a table's SQL is not traced, a mark on any parent covers all of it.

    `in_order` may give the result of `parents_first`.
    """
    marks = {key: own for key, node in nodes.items() if (own := _own_marks(node, pii_tags))}
    marks |= {key: {ALL} for key in also_marked}
    if not marks:
        return marks
    # What a function reads is not stored, so it may read any marked table.
    marks |= {key: {ALL} for key, node in nodes.items() if node.kind == "function"}
    twins = _twins(nodes)
    order = [nodes[key] for key in in_order or parents_first(nodes) if not _is_cleared(nodes[key])]
    # One round is enough, unless a table is read under another id or without ref().
    has_grown = True
    while has_grown:
        has_grown = False
        for node in order:
            # A twin's columns are not listed alike, so its marks cover the whole table.
            has_marked_twin = node.id in twins and any(key in marks and key != node.id for key in twins[node.id])
            found = {ALL} if has_marked_twin else _inherited_marks(node, nodes, marks)
            if not found <= marks.get(node.id, set()):
                marks[node.id], has_grown = found | marks.get(node.id, set()), True
    return marks


def is_personal(column: ColumnId, nodes: Mapping[str, Node], marks: Marks) -> bool:
    table_id, name = column
    if table_id not in marks:
        return False
    marked, lineage = marks[table_id], nodes[table_id].lineage
    return ALL in marked or name == ALL or name in marked or not lineage or not marked.isdisjoint(lineage.resolve(name))


def has_own_mark(item: Node | Column, pii_tags: Collection[str]) -> bool:
    return bool(item.tags or item.meta) and (has_tag(item.tags, pii_tags) or is_marked(item.meta, pii_tags))


def private_nodes(nodes: Mapping[str, Node], pii_tags: Collection[str], also_marked: Iterable[str] = ()) -> set[str]:
    """Return the ids of the marked tables and of all that are built from them, whichever columns they take."""
    marked = [*(key for key, node in nodes.items() if _own_marks(node, pii_tags)), *also_marked]
    functions = [key for key, node in nodes.items() if node.kind == "function"] if marked else []
    return _with_descendants([*marked, *functions], nodes)


def _own_marks(node: Node, pii_tags: Collection[str]) -> set[str]:
    if node.tags_unreadable or has_own_mark(node, pii_tags):
        return {ALL}
    names = {bare_name(column.name).lower() for column in node.columns if has_own_mark(column, pii_tags)}
    # A mark on a name that the SQL does not give, such as a field of a struct, could be on any column.
    columns = node.lineage.columns if node.lineage else {}
    if not names or any(name not in columns or "." in name for name in names):
        return {ALL} if names else names
    # What a marked column is copied or wholly made from is personal too, and so is all else that the table makes of it.
    origins: set[ColumnId] = set()
    for name in names:
        values = _value_origins(columns[name])
        origins.update(each for each in values if len(values) == 1 or columns[name][each] is Link.COPY)
    siblings = {name for name, own in columns.items() if not origins.isdisjoint(_value_origins(own))}
    return names | (siblings - _cleared_columns(node))


def _value_origins(origins: Origins) -> list[ColumnId]:
    return [column for column, link in origins.items() if link is not Link.COUNTED]


def _is_cleared(item: Node | Column) -> bool:
    return bool(item.meta) and False in _pii_flags(item.meta)


def _cleared_columns(node: Node) -> set[str]:
    return {bare_name(column.name).lower() for column in node.columns if _is_cleared(column)}


def _inherited_marks(node: Node, nodes: Mapping[str, Node], marks: Marks) -> set[str]:
    lineage = node.lineage
    untraced_parents = (
        [*lineage.unread_parents, *(key for key in node.parents if key in nodes and not nodes[key].lineage)]
        if lineage
        else node.parents
    )
    if not marks.keys().isdisjoint(untraced_parents):
        return {ALL}
    cleared = _cleared_columns(node)
    return {
        name
        for name, origins in (lineage.columns.items() if lineage else ())
        for column, link in origins.items()
        if column[0] in marks and link is not Link.COUNTED and name not in cleared and is_personal(column, nodes, marks)
    }


def _twins(nodes: Mapping[str, Node]) -> dict[str, list[str]]:
    """One table can be both a model and a source, and dbt's lineage does not link the two."""
    by_name = defaultdict(list)
    for key, node in nodes.items():
        if node.schema and node.alias and node.materialization != "ephemeral":
            by_name[node.database.lower(), node.schema.lower(), node.alias.lower()].append(key)
    return {key: keys for keys in by_name.values() if len(keys) > 1 for key in keys}


def nodes_with_unknown_marks(nodes: Mapping[str, Node]) -> set[str]:
    """Return the ids of dbt's tables that have no metadata, and of those that are built from them."""
    return _with_descendants([key for key, node in nodes.items() if _lacks_metadata(node)], nodes)


def has_tag(tags: Collection[str], wanted: Iterable[str]) -> bool:
    return bool(tags) and _have_one_in_common(tuple(tags), tuple(wanted))


@lru_cache(maxsize=1024)
def _have_one_in_common(tags: tuple[str, ...], others: tuple[str, ...]) -> bool:
    return not set(map(str.lower, tags)).isdisjoint(map(str.lower, others))


def is_marked(meta: Mapping[str, Any], pii_tags: Collection[str]) -> bool:
    return bool(meta) and True in _pii_flags(meta, pii_tags)


def _lacks_metadata(node: Node) -> bool:
    return (
        not node.in_metadata
        and node.kind in ("source", "model", "seed", "snapshot")
        and package_of(node.id) != "elementary"
    )


def _pii_flags(meta: Mapping[str, Any], tags: Collection[str] = ()) -> set[bool]:
    """Read a `meta` under `pii` and under each PII tag. Any word but a plain no, such as "email", counts as yes."""
    return {
        bool(value) and str(value).strip().lower() not in _NO
        for key, value in meta.items()
        if value not in (None, "", [], {}) and has_tag([key], [_META_KEY, *tags])
    }


def _with_descendants(starts: list[str], nodes: Mapping[str, Node]) -> set[str]:
    """Add the tables downstream of these, but stop at one whose `meta` says that it has no personal data."""
    if not starts:
        return set()
    children = defaultdict(list, {key: list(keys) for key, keys in _twins(nodes).items()})
    for key, node in nodes.items():
        for parent in node.parents:
            children[parent].append(key)
    reached, pending = set(starts), list(starts)
    while pending:
        for child in children[pending.pop()]:
            if child not in reached and not _is_cleared(nodes[child]):
                reached.add(child)
                pending.append(child)
    return reached
