"""Built-in checks as SQL. Names are quoted as the warehouse spells them, and values are bound."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from report.checks.bounds import INTEGER_TYPE, Condition, TypedColumn, kind_of, quoted_column
from report.checks.model import Check
from report.config import values
from report.model.errors import ReportError
from report.warehouse.base import Statement
from report.warehouse.functions import Count
from report.warehouse.tables import UserTable

_ONE: sa.ColumnElement[Any] = sa.literal_column("1")


def stored_column(table: UserTable, name: str) -> str:
    """Return the column's name as it is stored."""
    spellings = table.columns_named(name)
    if len(spellings) != 1:
        raise ReportError(f"{'.'.join(table.name)} has no column {name}.{values.suggestion(name, table.types)}")
    return spellings[0]


def failing_condition(check: Check, table: UserTable) -> Condition:
    """Return the condition that a row fails. A comparison with null is not true, so nulls fail only not_null."""
    name = stored_column(table, check.columns[0])
    if check.type == "not_null":
        return quoted_column(name).is_(None)
    column = TypedColumn(name, table.base_types[name], table.traits)
    if check.values:
        return ~column.among(check.values) if check.type == "in_set" else column.among(check.values)
    return column.outside(check.min, check.max)


def counting_scan(table: UserTable, conditions: Sequence[Condition]) -> Statement:
    """Count all rows, and the rows that meet each condition."""
    counts = (Count(sa.case((each, _ONE))).label(f"failing_{n}") for n, each in enumerate(conditions, start=1))
    return sa.select(Count().label("all_rows"), *counts).select_from(table.clause)


def failing_rows(table: UserTable, condition: Condition) -> "sa.Select[Any]":
    return sa.select(sa.literal_column("*")).select_from(table.clause).where(condition)


def flagged_rows(table: UserTable, conditions: Sequence[Condition], columns: Sequence[str]) -> "sa.Select[Any]":
    """Select the rows that meet any condition. The first columns say which conditions a row meets."""
    flags = (sa.case((each, _ONE)).label(f"dqreport_{n}") for n, each in enumerate(conditions, start=1))
    shown = _shown([quoted_column(name) for name in columns], table)
    return sa.select(*flags, *shown).select_from(table.clause).where(sa.or_(*conditions))


def repeated_values(check: Check, table: UserTable) -> Statement:
    """Select some repeated values, each with its count and the count of all rows that repeat a value."""
    names = [stored_column(table, name) for name in check.columns]
    keys = [quoted_column(name, table.traits.grouped_as.get(kind_of(table.base_types[name]))) for name in names]
    rows = Count()
    # With a bare OVER (), DuckDB finishes the grouping on one thread.
    total = sa.func.sum(rows).over(order_by=keys, rows=(None, None))
    return (
        sa.select(*_shown(keys, table), rows.label("dqreport_rows"), total.label("dqreport_total"))
        .select_from(table.clause)
        .where(*(key.is_not(None) for key in keys))
        .group_by(*keys)
        .having(rows > _ONE)
        .limit(check.sample_limit + 1)
    )


def any_repeat(check: Check, table: UserTable) -> "Statement | None":
    """Select a row if an integer key repeats, on a warehouse that can tell so faster than it can group by the key."""
    name, *others = (stored_column(table, name) for name in check.columns)
    if others or not INTEGER_TYPE.fullmatch(kind_of(table.base_types[name])):
        return None
    key = quoted_column(name)
    match table.traits.finds_repeats_by:
        case "counting":
            return sa.select(_ONE).select_from(table.clause).having(sa.func.count(key) > sa.func.count(key.distinct()))
        case "sorting":
            repeats = key == sa.func.lag(key).over(order_by=key)
            rows = sa.select(repeats.label("repeats")).select_from(table.clause).subquery("q")
            return sa.select(_ONE).where(rows.c.repeats).limit(1)
    return None


def _shown(columns: Sequence[sa.ColumnElement[Any]], table: UserTable) -> list[sa.ColumnElement[Any]]:
    shown = (sa.cast(each, sa.Text) if table.traits.samples_as_text else each for each in columns)
    # BigQuery selects a pseudo-column only under another name.
    return [each.label(f"dqreport_c{n}") for n, each in enumerate(shown, start=1)]
