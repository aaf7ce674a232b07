"""Resolves the names in one outline, given the columns of the tables that it reads."""

from collections.abc import Mapping
from typing import Protocol

from msgspec import Struct

from report.lineage.outline import Cte, Input, Name, Output, Query, Star, Value
from report.lineage.relation import Relation, derived, merged, union
from report.model.lineage import Link, Origins

Ctes = Mapping[str, Relation]
# A recursive CTE can move a value on by one column in each round.
_MOST_ROUNDS = 20
# Stars and recursive CTEs can double the work with each line of SQL. A step is about one column of one SELECT.
_MOST_STEPS = 1_000_000
_STEPS_PER_QUERY = 20
# sqlglot reads these as columns in some dialects.
_BARE_FUNCTIONS = ("sysdate", "user", "current_role", "current_schema", "session_user", "system_user", "default")


class Tables(Protocol):
    """The tables that one model's SQL can name."""

    # Whether a select list or WHERE may use the aliases of the same select list.
    sees_aliases: bool

    def relation(self, name: Name) -> Relation: ...

    def is_model(self, cte_name: str) -> bool:
        """Return whether this CTE is an ephemeral model that dbt put into the SQL."""

    def is_self(self, relation: Relation) -> bool:
        """Return whether this is just the model's own table, which an incremental model may read."""

    def has_column(self, table_id: str, name: str) -> None:
        """Note a column that the SQL proves a table to have."""


class SelectScope(Struct):
    """What the expressions of one SELECT can see."""

    ctes: Ctes
    outer: "SelectScope | None"
    inputs: list[tuple[Input, Relation]] = []
    # The columns that USING has merged.
    shared: dict[str, Origins] = {}
    aliases: dict[str, Origins] = {}
    # The listed columns of a bare star, in their order.
    starred: list[tuple[str, str, Origins]] = []

    def named(self, alias: str) -> Relation | None:
        for each, relation in self.inputs:
            if each.alias == alias:
                return relation
        return self.outer.named(alias) if self.outer else None

    def listed(self, name: str) -> Origins | None:
        if name in self.shared:
            return self.shared[name]
        if len(self.inputs) == 1:
            return self.inputs[0][1].by_name.get(name)
        found = [relation.by_name[name] for _, relation in self.inputs if name in relation.by_name]
        return merged(found) if found else None

    def sees(self, name: str) -> bool:
        return name in self.aliases or self.listed(name) is not None or bool(self.outer and self.outer.sees(name))


class Resolver:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._steps = 0

    def resolve(self, query: Query, ctes: Ctes, outer: SelectScope | None = None) -> Relation:
        """Raise RecursionError if the query is too complex."""
        self._spend(_STEPS_PER_QUERY + len(ctes) * bool(query.ctes) // 10)
        if query.ctes:
            ctes = own = dict(ctes)
            for cte in query.ctes:
                if not self._tables.is_model(cte.name):
                    own[cte.name] = self._cte(cte, ctes, outer)
        result = self._set_operation(query, ctes, outer) if query.branches else self._select(query, ctes, outer)
        if query.is_distinct:
            result.rows.update(result.everything())
        return result

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise RecursionError("The query is too complex to resolve.")

    def _cte(self, cte: Cte, ctes: Ctes, outer: SelectScope | None) -> Relation:
        if not cte.is_recursive or not cte.query.branches:
            return self.resolve(cte.query, ctes, outer).with_aliases(cte.column_aliases)
        anchor = Query(ctes=cte.query.ctes, branches=cte.query.branches[:1])
        result = self.resolve(anchor, ctes, outer).with_aliases(cte.column_aliases)
        for _ in range(_MOST_ROUNDS):
            earlier = result
            result = self.resolve(cte.query, {**ctes, cte.name: earlier}, outer).with_aliases(cte.column_aliases)
            if (result.columns, result.rows) == (earlier.columns, earlier.rows):
                return result
        origins = derived(result.everything())
        result.columns = [(key, written, origins) for key, written, _ in result.columns]
        return result

    def _set_operation(self, query: Query, ctes: Ctes, outer: SelectScope | None) -> Relation:
        branches = [self.resolve(branch, ctes, outer) for branch in query.branches]
        # A model's own earlier rows add nothing to where its columns come from.
        result = union([each for each in branches if not self._tables.is_self(each)] or branches, by_name=query.by_name)
        result.rows.update(*(branch.rows for branch in branches))
        for restriction in (self.resolve(each, ctes, outer) for each in query.restrictions):
            result.rows.update(restriction.rows, restriction.everything())
        return result

    def _select(self, query: Query, ctes: Ctes, outer: SelectScope | None) -> Relation:
        scope, result = SelectScope(ctes, outer), Relation()
        for item in query.inputs:
            self._join(item, scope, result)
        aliases: dict[str, Origins] = {}
        scope.aliases = aliases if self._tables.sees_aliases else {}
        for output in query.outputs:
            self._add_output(output, scope, result)
            if output.name:
                aliases[output.name.lower()] = result.columns[-1][2]
        result.rows.update(self._origins(query.filters, scope))
        if query.groups:
            # An alias comes before a column that is not known to exist. If both exist, either may be meant.
            scope.shared |= {key: merged([each, scope.listed(key) or {}]) for key, each in aliases.items()}
            result.rows.update(self._origins(query.groups, scope))
        for position in query.group_positions:
            is_known = 0 <= position < len(result.columns) and not result.is_open
            result.rows.update(result.columns[position][2] if is_known else result.everything())
        return result

    def _join(self, item: Input, scope: SelectScope, result: Relation) -> None:
        if item.query:
            relation = self.resolve(item.query, scope.ctes, scope if item.is_lateral else scope.outer)
        elif len(item.table) == 1 and item.table[0] in scope.ctes:
            relation = scope.ctes[item.table[0]]
        else:
            relation = self._tables.relation(item.table)
        relation = relation.with_aliases(item.column_aliases)
        self._spend(len(relation.rows) // 10)
        result.rows |= relation.rows
        shared = item.using
        if item.is_natural:
            shared = [key for key in relation.by_name if scope.listed(key) is not None]
            if relation.is_open or any(each.is_open for _, each in scope.inputs):
                result.rows.update(relation.everything(), *(each.everything() for _, each in scope.inputs))
        for name in shared:
            scope.shared[name] = merged([self._unqualified(name, scope), self._column_of(relation, name)])
            result.rows.update(scope.shared[name])
        if not item.only_filters:
            self._spend(len(relation.columns) + len(scope.starred) * bool(shared))
            _extend_star(scope, relation, shared, keeps_order=item.keeps_order)
        scope.inputs.append((item, relation))

    def _add_output(self, output: Output, scope: SelectScope, result: Relation) -> None:
        if output.star:
            self._expand(output.star, scope, result)
        elif output.name:
            result.columns.append((output.name.lower(), output.name, self._origins(output.value, scope)))
        else:
            result.unnamed = merged([result.unnamed or {}, self._origins(output.value, scope)])

    def _expand(self, star: Star, scope: SelectScope, result: Relation) -> None:
        if not star.qualifier:
            relations = [relation for item, relation in scope.inputs if not item.only_filters]
            columns = list(scope.starred)
        elif relation := scope.named(star.qualifier[-1]):
            relations, columns = [relation], list(relation.columns)
        else:
            # This is a star over the fields of a struct.
            result.unnamed = merged([result.unnamed or {}, derived(self._reference(star.qualifier, scope))])
            return
        self._spend(len(columns))
        listed = {key for key, _, _ in columns}
        for key in (*star.replaced, *star.renamed):
            if key not in listed:
                columns.append((key, key, self._reference((*star.qualifier, key), scope)))
        for key, written, origins in columns:
            if key not in star.excluded:
                name = star.renamed.get(key, written)
                own = self._origins(star.replaced[key], scope) if key in star.replaced else origins
                result.columns.append((name.lower(), name, own))
        for relation in relations:
            for parent, excluded in relation.passes.items():
                excluded |= {*star.excluded, *star.renamed}
                result.passes[parent] = excluded & result.passes.get(parent, excluded)
            if relation.unnamed is not None:
                result.unnamed = merged([result.unnamed or {}, relation.unnamed])

    def _origins(self, value: Value | None, scope: SelectScope) -> Origins:
        if value is None:
            return {}
        if value.is_copy and len(value.columns) == 1:
            name = value.columns[0]
            origins = self._reference(name, scope)
            # A longer name picks a field out of a column.
            return origins if len(name) == 1 or scope.named(name[-2]) else derived(origins)
        parts = [self._reference(name, scope) for name in value.columns]
        for name in value.receivers:
            if scope.listed(name[0]) is not None or scope.named(name[0]):
                parts.append(self._reference(name, scope))
        deciding = list(self._origins(value.counted, scope))
        for subquery in (self.resolve(each, scope.ctes, scope) for each in value.subqueries):
            parts.append(subquery.everything())
            deciding += subquery.rows
        return dict.fromkeys(deciding, Link.COUNTED) | derived(merged(parts))

    def _reference(self, name: Name, scope: SelectScope) -> Origins:
        """A name can start with a table's database and schema, and can end with the fields of a struct."""
        self._spend(1 + len(scope.inputs) // 4)
        for position in range(1, len(name)):
            if relation := scope.named(name[position - 1]):
                return relation.everything() if name[position] == "*" else self._column_of(relation, name[position])
        if name[0] == "*":
            return merged(relation.everything() for _, relation in scope.inputs)
        return self._unqualified(name[0], scope)

    def _column_of(self, relation: Relation, name: str) -> Origins:
        if name in relation.by_name:
            return relation.by_name[name]
        return self._unlisted(name, [relation], is_certain=True) if relation.is_open else _missing(name, [relation])

    def _unqualified(self, name: str, scope: SelectScope, *, is_certain: bool = True) -> Origins:
        if (listed := scope.listed(name)) is not None:
            return listed
        others = [scope.aliases[name]] if name in scope.aliases else []
        open_inputs = [relation for _, relation in scope.inputs if relation.is_open]
        if scope.outer:
            # A column that an inner table may have can still be the outer table's.
            others.append(self._unqualified(name, scope.outer, is_certain=is_certain and not open_inputs))
        if not any(others) and (row := scope.named(name)):
            # A table's alias alone stands for its whole row, unless it is also the name of a column.
            others.append(derived(row.everything()))
        is_certain = is_certain and not any(others) and not scope.sees(name)
        if is_certain and not open_inputs:
            return _missing(name, [relation for _, relation in scope.inputs])
        return merged([*others, self._unlisted(name, open_inputs, is_certain=is_certain)])

    def _unlisted(self, name: str, relations: list[Relation], *, is_certain: bool) -> Origins:
        """Return the possible origins of a column that no input lists. If there is only one, the column is there."""
        parents = {parent for each in relations for parent, excluded in each.passes.items() if name not in excluded}
        if is_certain and len(parents) == 1 and all(each.unnamed is None for each in relations):
            self._tables.has_column(min(parents), name)
        return merged(relation.unlisted(name) for relation in relations)


def _missing(name: str, relations: list[Relation]) -> Origins:
    """Return the origins of a column that should not exist, as when a parent has changed since this model was built."""
    if name in _BARE_FUNCTIONS:
        return {}
    return {(parent, name): Link.DERIVED for relation in relations for parent, _ in relation.everything()}


def _extend_star(scope: SelectScope, relation: Relation, shared: list[str], *, keeps_order: bool) -> None:
    if not shared:
        scope.starred += relation.columns
        return
    spellings = {key: written for key, written, _ in (*relation.columns, *scope.starred)}
    keys = {key: (key, spellings.get(key, key), scope.shared[key]) for key in shared}
    left = [
        keys.pop(each[0], each) if keeps_order else each
        for each in scope.starred
        if keeps_order or each[0] not in shared
    ]
    scope.starred = [*keys.values(), *left, *(each for each in relation.columns if each[0] not in shared)]
