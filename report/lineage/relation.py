"""A table or the result of a query, in terms of the columns of the dbt parents that it is made from."""

from collections.abc import Iterable

from msgspec import Struct

from report.model.lineage import UNLISTED, ColumnId, Link, Origins


class Relation(Struct):
    """Origins are shared between relations, and so are never changed in place."""

    # Each column's name in lower case, as it is written, and its origins. Names can repeat.
    columns: list[tuple[str, str, Origins]] = []
    # The parents whose unlisted columns pass through under their own names, each with the names that do not.
    passes: dict[str, frozenset[str]] = {}
    # What any further columns are made from, or None if there are none.
    unnamed: Origins | None = None
    rows: set[ColumnId] = set()
    _by_name: dict[str, Origins] | None = None

    @property
    def is_open(self) -> bool:
        """Whether it may have columns that are not listed."""
        return bool(self.passes) or self.unnamed is not None

    @property
    def by_name(self) -> dict[str, Origins]:
        if self._by_name is None:
            self._by_name = {}
            for key, _, origins in self.columns:
                self._by_name[key] = merged([self._by_name[key], origins]) if key in self._by_name else origins
        return self._by_name

    def unlisted(self, name: str = UNLISTED) -> Origins:
        """Return the origins of a column that is not listed."""
        passed = {(parent, name): Link.COPY for parent, excluded in self.passes.items() if name not in excluded}
        return merged([passed, self.unnamed or {}])

    def column(self, name: str) -> Origins:
        return self.by_name[name] if name in self.by_name else self.unlisted(name)

    def everything(self) -> Origins:
        return merged([*(origins for _, _, origins in self.columns), self.unlisted()])

    def with_aliases(self, names: list[str]) -> "Relation":
        """Rename the first columns, as `t(a, b)` does."""
        if not names:
            return self
        if self.is_open:
            # Without positions, any column may have got any of the names.
            origins = derived(self.everything())
            return Relation([(name.lower(), name, origins) for name in names], unnamed=origins, rows=self.rows)
        renamed = [(name.lower(), name, origins) for name, (_, _, origins) in zip(names, self.columns, strict=False)]
        return Relation([*renamed, *self.columns[len(names) :]], rows=self.rows)


def merged(parts: Iterable[Origins]) -> Origins:
    found = list(filter(None, parts))
    if len(found) == 1:
        return found[0]
    result: Origins = {}
    for part in found:
        for column, link in part.items():
            result[column] = link if result.get(column, link) is link else Link.DERIVED
    return result


def derived(origins: Origins) -> Origins:
    return {column: Link.DERIVED if link is Link.COPY else link for column, link in origins.items()}


def union(branches: list[Relation], *, by_name: bool) -> Relation:
    """The first branch names the columns. The others are matched to them by position, where positions are known."""
    first = branches[0]
    rows = set().union(*(branch.rows for branch in branches))
    names = [key for key, _, _ in first.columns]
    # Branches that select the same things from the same tables line up, even if not all their columns are known.
    are_alike = all(each.passes == first.passes and [key for key, _, _ in each.columns] == names for each in branches)
    if by_name or (are_alike and first.passes):
        spellings = {key: written for branch in reversed(branches) for key, written, _ in branch.columns}
        keys = dict.fromkeys(key for branch in branches for key, _, _ in branch.columns)
        columns = [(key, spellings[key], merged(each.column(key) for each in branches)) for key in keys]
        passes: dict[str, frozenset[str]] = {}
        for parent, excluded in (each for branch in branches for each in branch.passes.items()):
            passes[parent] = excluded & passes.get(parent, excluded)
        unnamed = [branch.unnamed for branch in branches if branch.unnamed is not None]
        return Relation(columns, passes, merged(unnamed) if unnamed else None, rows)
    aligned: list[Relation] = []
    others: list[Relation] = []
    for each in branches[1:]:
        lines_up = not (first.is_open or each.is_open) and len(each.columns) == len(names)
        (aligned if lines_up else others).append(each)
    anywhere = derived(merged(each.everything() for each in others))
    columns = [
        (key, written, merged([origins, *(each.columns[position][2] for each in aligned), anywhere]))
        for position, (key, written, origins) in enumerate(first.columns)
    ]
    return Relation(
        columns,
        first.passes,
        merged([first.unnamed or {}, anywhere]) if first.is_open and (anywhere or first.unnamed is not None) else None,
        rows,
    )
