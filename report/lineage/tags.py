"""Outlines SQL for a comparison: each expression gets a tag, which the resolver follows like a column."""

import hashlib
from collections.abc import Iterator

from sqlglot import exp

from report.lineage.outline import TAG, Name, Outline, Query, Tag, Tagging
from report.lineage.parser import outline_of
from report.lineage.run_literals import holds_time

_FILTER = "where"
_CLOCKS = (exp.CurrentDate, exp.CurrentTimestamp, exp.CurrentDatetime)
# Parts of a SELECT that choose its rows, besides its conditions and groups.
_OTHER_CLAUSES = ("distinct", "limit", "offset", "sample", "connect", "match", "windows", "laterals")


def tagged_outline_of(sql: str, dialect: str, tagging: Tagging) -> Outline:
    tagger = _Tagger(tagging)
    outline = outline_of(sql, dialect, tagger.with_tags)
    if isinstance(outline, Query):
        outline.tags, outline.is_incremental = tagger.tags, tagger.is_incremental
    return outline


class _Tagger:
    def __init__(self, tagging: Tagging) -> None:
        self._own_name, self._in_full = tagging
        self.tags: list[Tag] = []
        self.is_incremental = False

    def with_tags(self, tree: exp.Expr) -> exp.Expr:
        own = {self._own_name}
        for cte in tree.find_all(exp.CTE):
            # A CTE that reads nothing but the model's own table holds the filter's bound.
            if (read := {table.name.lower() for table in cte.find_all(exp.Table)}) and read <= own:
                own.add(cte.alias.lower())
        for select in list(tree.find_all(exp.Select)):
            self._tag_select(select, own)
        return tree

    def _tag_select(self, select: exp.Select, own_names: set[str]) -> None:
        args = select.args
        conditions = list(_conjuncts(args.get("where")))
        filters = [each for each in conditions if self._own_name and _is_incremental(each, own_names)]
        self.is_incremental |= bool(filters)
        if self._in_full:
            conditions = [each for each in conditions if not any(each is other for other in filters)]
        joins, sources = args.get("joins") or [], [args["from_"]] if args.get("from_") else []
        tags = [self._tag(each, _FILTER) for each in conditions]
        for join in joins:
            # The kind of join is part of each of its conditions.
            kind = f"{join.side} {'' if join.kind in ('INNER', 'OUTER') else join.kind} {join.method}"
            tags += [self._tag(each, kind) for each in (*_conjuncts(join.args.get("on")), exp.true())]
        for source in (each.this for each in (*sources, *joins)):
            is_plain = isinstance(source, exp.Subquery) or isinstance(source.this, exp.Identifier | exp.Dot)
            parts = (*([] if is_plain else [source]), *(source.args.get("pivots") or ()), source.args.get("sample"))
            tags += [self._tag(each) for each in parts if each]
        if isinstance(select.parent, exp.SetOperation):
            tags.append(self._tag(exp.true(), f"{select.parent.key} {select.parent.args.get('distinct')}"))

        group = args.get("group")
        keys = [each for each in group.iter_expressions() if not each.is_int and not _is_bare(each)] if group else []
        later = [*keys, *_conjuncts(args.get("having")), *_conjuncts(args.get("qualify"))]
        clauses = (*_OTHER_CLAUSES, *(["order"] if args.get("limit") or args.get("distinct") else []))
        later += [each for each in select.iter_expressions() if each.arg_key in clauses]
        later_tags = [*map(self._tag, later), *([args["having"].this] if args.get("having") else [])]

        select.set("expressions", [self._tagged_output(item) for item in select.expressions])
        select.set("where", exp.Where(this=exp.Tuple(expressions=[*tags, *conditions])))
        select.set("having", exp.Having(this=exp.Tuple(expressions=later_tags)))

    def _tagged_output(self, item: exp.Expr) -> exp.Expr:
        for replaced in (item.this if isinstance(item, exp.Column) else item).args.get("replace") or ():
            replaced.set("this", exp.Tuple(expressions=[self._tag(replaced.this), replaced.this]))
        value = item.unalias()
        if _is_bare(value) or isinstance(item, exp.Star | exp.Aliases):
            return item
        tagged = exp.Tuple(expressions=[self._tag(value), value])
        return exp.alias_(tagged, item.output_name, copy=False) if item.output_name else tagged

    def _tag(self, expression: exp.Expr, shape: str = "") -> exp.Column:
        """A tag stands for the expression's form, in which columns are numbered and subqueries have their own tags."""
        names: list[Name] = []
        parts, pending = [shape], [expression]
        while pending:
            node = pending.pop()
            if isinstance(node, exp.Paren):
                pending.append(node.this)
            elif isinstance(node, exp.Column):
                names.append(tuple(part.name.lower() for part in node.parts))
                parts.append("?")
            elif isinstance(node, exp.Query | exp.TableAlias):
                parts.append(node.key)
            else:
                children = list(node.iter_expressions())
                plain = [
                    (key, value if isinstance(node, exp.Literal) else str(value).lower())
                    for key, value in node.args.items()
                    if value and key != "quoted" and not isinstance(value, exp.Expr | list)
                ]
                parts.append(f"{node.key}{sorted(plain)}{[child.arg_key for child in children]}")
                pending += children
        form = hashlib.sha256(" ".join(parts).encode(errors="replace")).hexdigest()[:32]
        self.tags.append(Tag(form, names, is_filter=shape == _FILTER))
        return exp.column(str(len(self.tags) - 1), TAG)


def _conjuncts(clause: exp.Expr | None) -> Iterator[exp.Expr]:
    """Yield the conditions that AND joins, without those such as `1 = 1` that only make Jinja easier to write."""
    pending = [clause] if clause else []
    while pending:
        node = pending.pop()
        if isinstance(node, exp.Where | exp.Having | exp.Qualify | exp.And | exp.Paren):
            pending += node.iter_expressions()
        elif node != exp.true() and not (isinstance(node, exp.EQ) and node.this.is_number and node.this == node.right):
            yield node


def _is_bare(node: exp.Expr) -> bool:
    return isinstance(node.unnest(), exp.Column)


def _is_incremental(condition: exp.Expr, own_names: set[str]) -> bool:
    return any(
        isinstance(node, _CLOCKS)
        or (isinstance(node, exp.Table) and node.name.lower() in own_names)
        or (isinstance(node, exp.Literal) and holds_time(node.name))
        for node in condition.walk()
    )
