"""Traces a whole project, parents first, so that a star can be expanded through any chain of models."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec import Struct

from report.lineage.outline import Name, Outline, Query, SqlText
from report.lineage.outlines import Outliner
from report.lineage.relation import Relation, derived, merged
from report.lineage.resolver import Resolver
from report.model import limits
from report.model.history import TABLE_KINDS, Node, parents_first, readable_tables
from report.model.lineage import ALL, UNLISTED, ColumnId, Link, Origins, TableLineage, Untraced

_SNAPSHOT_COLUMNS = ("dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")
_WITHOUT_LATERAL_ALIASES = ("tsql", "postgres", "bigquery", "trino", "athena")


# sqlglot's names for the warehouses that it does not call as dqreport does.
_DIALECTS = {"fabric": "tsql", "sqlserver": "tsql"}
_SAME_NAMES = ("athena", "bigquery", "clickhouse", "databricks", "duckdb", "postgres", "redshift", "snowflake", "trino")
_PYTHON_MODEL = re.compile(r"^def model\(", re.MULTILINE)


class TableSql(Struct, frozen=True):
    """What is known of a table beside its node."""

    sql: str = ""
    warehouse_kind: str = ""
    # The columns that it is known to have, and whether those are all, in their order.
    columns: Collection[str] = ()
    has_no_others: bool = False

    @property
    def dialect(self) -> str:
        return self.warehouse_kind if self.warehouse_kind in _SAME_NAMES else _DIALECTS.get(self.warehouse_kind, "")


def trace_project(
    nodes: Mapping[str, Node], tables: Mapping[str, TableSql], outliner: Outliner
) -> dict[str, TableLineage]:
    """Return the lineage of every node that holds rows. It never raises for what the SQL holds."""
    nodes = {key: node for key, node in nodes.items() if node.kind in TABLE_KINDS}
    tables = {key: tables.get(key, TableSql()) for key in nodes}
    reasons = {key: _why_not_parsed(nodes[key], table.sql) for key, table in tables.items()}
    texts = {key: SqlText(table.sql, table.dialect) for key, table in tables.items() if reasons[key] is None}
    outliner.prepare(texts.values())
    return _Project(nodes, tables).trace({key: reasons[key] or outliner.outline(texts[key]) for key in nodes})


def cte_names(tables: Iterable[Node]) -> dict[str, str]:
    """Return the ids of the ephemeral models among these, by the names of the CTEs that dbt makes of them."""
    return {
        f"__dbt__cte__{name.lower()}": node.id
        for node in tables
        if node.materialization == "ephemeral"
        for name in filter(None, (node.alias, node.dbt_name))
    }


def _why_not_parsed(node: Node, sql: str) -> Untraced | None:
    if node.path.endswith(".py") or ("def model(" in sql and _PYTHON_MODEL.search(sql)):
        return Untraced.PYTHON
    if len(sql) > limits.TRACED_SQL_CHARACTERS:
        return Untraced.TOO_LONG
    return None if sql else Untraced.NO_SQL


class _Project:
    def __init__(self, nodes: Mapping[str, Node], tables: Mapping[str, TableSql]) -> None:
        self.nodes, self._tables = nodes, tables
        self.parents = parents_first(nodes)
        self.lineage: dict[str, TableLineage] = {}
        self.by_name = defaultdict(list)
        for node in nodes.values():
            if node.materialization != "ephemeral":
                self.by_name[_table_name(node)[-1]].append(node)
        # For each table, the relation that tells where its unlisted columns come from.
        self._results: dict[str, Relation] = {}

    def trace(self, outlines: dict[str, Outline]) -> dict[str, TableLineage]:
        inlined = dict(self._inlined_models(outlines))
        for key in self.parents:
            own = outlines[key]
            self._trace(self.nodes[key], own if isinstance(own, Query) else inlined.get(key, own), self._tables[key])
        # A column that a later model proved a table to have also reaches that table's other children.
        for key in self.parents:
            for parent, excluded in self._results[key].passes.items():
                for name, written in self.lineage[parent].spellings.items():
                    if name not in excluded:
                        self._add_column(key, written)
        for lineage in self.lineage.values():
            if UNLISTED in lineage.columns:
                lineage.columns[UNLISTED] = lineage.columns.pop(UNLISTED)
        return self.lineage

    def has_column(self, key: str, written: str) -> None:
        """List a column, and list it too in the one parent that it must have come from."""
        while key in self.lineage and self._add_column(key, written):
            result = self._results[key]
            parents = [parent for parent, excluded in result.passes.items() if written.lower() not in excluded]
            if len(parents) != 1 or result.unnamed is not None:
                return
            key = parents[0]

    def _add_column(self, key: str, written: str) -> bool:
        lineage, name = self.lineage[key], written.lower()
        if name in lineage.columns or lineage.is_complete:
            return False
        lineage.columns[name], lineage.spellings[name] = self._results[key].unlisted(name), written
        return True

    def _inlined_models(self, outlines: dict[str, Outline]) -> Iterator[tuple[str, Query]]:
        """An ephemeral model never runs, so its SQL is found only as a CTE in the models that use it."""
        for key, outline in outlines.items():
            if isinstance(outline, Query) and outline.ctes:
                ephemeral = self.inlined_in(key)
                yield from ((ephemeral[cte.name], cte.query) for cte in outline.ctes if cte.name in ephemeral)

    def inlined_in(self, key: str) -> dict[str, str]:
        return cte_names(readable_tables(self.parents[key], self.nodes).values())

    def _trace(self, node: Node, outline: Outline, table: TableSql) -> None:
        lineage = TableLineage()
        every_parent: Origins = {(parent, ALL): Link.DERIVED for parent in self.parents[node.id]}
        result = Relation(unnamed=every_parent, rows=set(every_parent))
        if isinstance(outline, Query):
            try:
                result, lineage.unread_parents = _ModelTables(self, node, table.dialect).resolve(outline)
            except RecursionError:
                lineage.untraced = Untraced.TOO_COMPLEX
        elif node.kind in ("model", "snapshot"):
            lineage.untraced = outline
        if node.kind == "snapshot" and not lineage.untraced:
            # These hold times and a hash of the key, which depend on when any column changed.
            changes = dict.fromkeys(result.everything(), Link.COUNTED)
            result = Relation(
                [*result.columns, *((name, name, changes) for name in _SNAPSHOT_COLUMNS)],
                result.passes,
                result.unnamed,
                result.rows,
            )
        lineage.columns = dict(result.by_name)
        lineage.spellings = {key: written for key, written, _ in reversed(result.columns)}
        lineage.row_origins = result.rows
        if result.is_open:
            lineage.columns[UNLISTED] = result.unlisted()
        self.lineage[node.id], self._results[node.id] = lineage, result
        for written in table.columns:
            self.has_column(node.id, written)
        if table.has_no_others and result.is_open:
            lineage.columns = {name: lineage.columns[name] for name in map(str.lower, table.columns)}


class _ModelTables:
    """The tables as one model's SQL sees them."""

    def __init__(self, project: _Project, node: Node, dialect: str) -> None:
        self.sees_aliases = dialect not in _WITHOUT_LATERAL_ALIASES
        self._project, self._node = project, node
        self._ephemeral = project.inlined_in(node.id)
        self._read: dict[str, Relation] = {}
        self._unknown_tables = 0
        self._unnamed_parents: Origins = {}

    def resolve(self, query: Query) -> tuple[Relation, tuple[str, ...]]:
        """Return the model's result, and the parents that its SQL does not name."""
        result = Resolver(self).resolve(query, {})
        unread = [parent for parent in self._project.parents[self._node.id] if parent not in self._read]
        if unread and self._unknown_tables:
            # The tables that dbt does not know by their names may be these parents under other names.
            self._unnamed_parents = {(parent, ALL): Link.DERIVED for parent in unread}
            result = Resolver(self).resolve(query, {})
        if self._node.id in self._read:
            result = _without_own_columns(result, self._node.id)
        result.rows.update((parent, ALL) for parent in unread)
        return result, tuple(unread)

    def relation(self, name: Name) -> Relation:
        key = self._ephemeral.get(name[0]) if len(name) == 1 and name[0] in self._ephemeral else self._find(name)
        if key is None:
            self._unknown_tables += 1
            return Relation(unnamed=self._unnamed_parents)
        if key not in self._read:
            lineage = self._project.lineage.get(key)
            listed = lineage.spellings if lineage else {}
            columns = [
                (each, listed[each], {(key, each): Link.COPY})
                for each in (lineage.columns if lineage else ())
                if each != UNLISTED
            ]
            self._read[key] = Relation(columns, {} if lineage and lineage.is_complete else {key: frozenset()})
        return self._read[key]

    def _find(self, name: Name) -> str | None:
        """The SQL and the metadata may be of different targets, so a parent is found by as much of its name as fits."""
        candidates = self._project.by_name.get(name[-1], [])
        own = [node for node in candidates if node.id in self._node.parents or node is self._node]
        for length in range(min(len(name), 3), 0, -1):
            if found := [node for node in own if _table_name(node)[-length:] == name[-length:]]:
                # A model and the source that it copies can share a name.
                return min(found, key=lambda node: (node is self._node, node.id)).id
            # A table that is named without ref() is no parent, but its values flow all the same.
            if length > 1 and (found := [node for node in candidates if _table_name(node)[-length:] == name[-length:]]):
                return next((node.id for node in found if node.id in self._project.lineage), None)
        return None

    def is_model(self, cte_name: str) -> bool:
        return cte_name in self._ephemeral

    def is_self(self, relation: Relation) -> bool:
        return relation.passes.keys() == {self._node.id} and not relation.columns

    def has_column(self, table_id: str, name: str) -> None:
        self._project.has_column(table_id, name)


def _table_name(node: Node) -> Name:
    return node.database.lower(), node.schema.lower(), (node.alias or node.dbt_name or node.name).lower()


def _without_own_columns(result: Relation, own_id: str) -> Relation:
    """Replace what an incremental model reads from its own table by what those columns were made from."""

    def replaced(origins: Origins) -> Origins:
        seen: set[tuple[ColumnId, Link]] = set()
        while own := [(column, link) for column, link in origins.items() if column[0] == own_id]:
            parts = [{column: link for column, link in origins.items() if column[0] != own_id}]
            for (_, name), link in set(own) - seen:
                seen.add(((own_id, name), link))
                earlier = result.everything() if name == UNLISTED else result.column(name)
                parts.append(
                    earlier if link is Link.COPY else derived(earlier) if link else dict.fromkeys(earlier, link)
                )
            origins = merged(parts)
        return origins

    return Relation(
        [(key, written, replaced(origins)) for key, written, origins in result.columns],
        {parent: excluded for parent, excluded in result.passes.items() if parent != own_id},
        None if result.unnamed is None and own_id not in result.passes else replaced(result.unnamed or {}),
        set(replaced(dict.fromkeys(result.rows, Link.COUNTED))),
    )
