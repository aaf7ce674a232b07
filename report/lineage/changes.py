"""What changed in meaning between two texts of a query.

A column has changed if other tags or other columns of the parents reach it, so new aliases, CTEs and layout are no
change.
"""

import hashlib
from collections.abc import Mapping
from contextlib import suppress

from msgspec import Struct

from report.lineage.outline import TAG, Name, Query, SqlText, Tagging
from report.lineage.outlines import Outliner
from report.lineage.project import cte_names
from report.lineage.relation import Relation
from report.lineage.resolver import Resolver, SelectScope
from report.model.history import Node
from report.model.lineage import ALL, UNLISTED, ColumnId, Link, Origins, SqlChange

_FILTER = "where"
EVERYTHING = SqlChange(frozenset([ALL]), changes_rows=True)


class SqlOwner(Struct, frozen=True):
    """The model or test whose SQL it is."""

    id: str
    dialect: str
    # The tables that it can read: its parents, and its ephemeral ancestors with theirs.
    tables: Mapping[str, Node]
    # The name of its own table, if it is incremental.
    own_name: str = ""

    def text(self, sql: str, *, in_full: bool = False) -> SqlText:
        return SqlText(sql, self.dialect, Tagging(self.own_name, in_full))


def compare(
    before: str, after: str, owner: SqlOwner, outliner: Outliner, *, has_same_commit: bool
) -> dict[str, SqlChange]:
    """Return the changes of the query and of the ephemeral models in it, by their ids."""
    old, new = _Meaning(before, owner, outliner), _Meaning(after, owner, outliner)
    if old.is_incremental != new.is_incremental:
        # One of the two is a full build.
        old, new = (_Meaning(sql, owner, outliner, in_full=True) for sql in (before, after))
    if not old.results or not new.results:
        return {owner.id: EVERYTHING}
    if old.reads_itself != new.reads_itself and has_same_commit:
        return {}
    changes = {key: _change(old.results[key], result) for key, result in new.results.items() if key in old.results}
    # With no new commit, an incremental model's filter differs by the bound that a macro read from its table.
    rows_count = not (owner.own_name and has_same_commit)
    return {key: change for key, change in changes.items() if change.columns or (change.changes_rows and rows_count)}


def deciding_columns(sql: str, owner: SqlOwner, outliner: Outliner) -> frozenset[ColumnId]:
    """Return the columns that decide which rows a test's query returns."""
    result = _Meaning(sql, owner, outliner).results.get(owner.id, Relation())
    return frozenset((key, name) for key, name in result.rows if key in owner.tables and name)


def _change(old: Relation, new: Relation) -> SqlChange:
    def origins(relation: Relation, name: str) -> set[ColumnId]:
        return set(relation.by_name[name] if name in relation.by_name else relation.unlisted(name))

    names = {*old.by_name, *new.by_name, UNLISTED}
    new_tags = [name for key, name in new.rows - old.rows if key == TAG]
    return SqlChange(
        columns=frozenset(name for name in names if origins(old, name) != origins(new, name)),
        removed=frozenset(name for name in old.by_name if not origins(new, name)),
        changes_rows=old.rows != new.rows,
        only_adds=old.rows < new.rows,
        only_filters=old.rows < new.rows and {name.startswith(_FILTER) for name in new_tags} == {True},
    )


class _Meaning(Resolver):
    """`results` is empty if the SQL cannot be parsed."""

    sees_aliases = False

    def __init__(self, sql: str, owner: SqlOwner, outliner: Outliner, *, in_full: bool = False) -> None:
        super().__init__(self)
        self._owner = owner
        self._ephemeral = cte_names(owner.tables.values())
        self.is_incremental = self.reads_itself = False
        self.results: dict[str, Relation] = {}
        query = outliner.outline(owner.text(sql, in_full=in_full))
        if isinstance(query, Query):
            self._tags, self.is_incremental = query.tags, query.is_incremental
            parts = {self._ephemeral[cte.name]: cte.query for cte in query.ctes if cte.name in self._ephemeral}
            with suppress(RecursionError):
                self.results = {key: self.resolve(part, {}) for key, part in (parts | {owner.id: query}).items()}

    def relation(self, name: Name) -> Relation:
        named = (node for node in self._owner.tables.values() if (node.alias or node.dbt_name).lower() == name[-1])
        fitting = [node for node in named if len(name) == 1 or node.schema.lower() == name[-2]]
        node = self._owner.tables.get(self._ephemeral.get(name[-1], "")) or next(iter(fitting), None)
        key = node.id if node else ".".join(name[-2:])
        self.reads_itself |= not node and name[-1] == self._owner.own_name
        listed = [each for each in node.lineage.columns if each != UNLISTED] if node and node.lineage else []
        # The table stays open, as it may have had other columns then.
        return Relation(
            [(each, each, {(key, each): Link.COPY}) for each in listed], {key: frozenset()}, None, {(key, "")}
        )

    def is_model(self, cte_name: str) -> bool:
        return cte_name in self._ephemeral

    def is_self(self, relation: Relation) -> bool:
        return False

    def has_column(self, table_id: str, name: str) -> None:
        """An old text proves nothing about today's tables."""

    def _reference(self, name: Name, scope: SelectScope) -> Origins:
        if name[0] != TAG:
            return super()._reference(name, scope)
        tag = self._tags[int(name[1])]
        inputs = [sorted(self._reference(each, scope)) for each in tag.columns]
        digest = hashlib.sha256(f"{tag.form} {inputs}".encode(errors="replace")).hexdigest()
        return {(TAG, f"{_FILTER} {digest}" if tag.is_filter else digest): Link.DERIVED}
