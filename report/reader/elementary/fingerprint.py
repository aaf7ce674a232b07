"""One small answer that changes whenever dbt writes to Elementary's tables. It needs no pandas."""

import sqlalchemy as sa

from report.reader.elementary.schema import REQUIRED_COLUMNS, RESULT_ROWS, Table, constant
from report.warehouse import Warehouse
from report.warehouse.functions import Count


def fingerprint(warehouse: Warehouse) -> object:
    """Elementary only appends results, and gives a row of metadata a new time when it changes it."""
    # Sample rows are by far the most, and are always followed by their results.
    tables = [Table(warehouse, name) for name in REQUIRED_COLUMNS if name != RESULT_ROWS]
    summaries = [_summary(table) for table in tables if table.exists]
    if not summaries:
        return None
    first, *others = summaries
    query = sa.select(*(column for each in summaries for column in each.c if column.name != "one")).select_from(first)
    for each in others:
        # Every warehouse takes an equality, whereas ClickHouse's dialect warns of a join on true.
        query = query.join(each, each.c.one == first.c.one)
    (answers,) = warehouse.rows(query)
    return [sorted(table.types.items()) for table in tables], list(map(str, answers))


def _summary(table: Table) -> sa.Subquery:
    """The count shows late and deleted rows, the newest time replaced ones, and the statuses an edit by hand."""
    aggregates = [Count(), *(sa.func.max(table[name]) for name in ("generated_at", "detected_at") if name in table)]
    if "status" in table:
        aggregates += [
            Count(sa.case((table["status"] == constant(word), table["status"]))) for word in ("warn", "fail", "error")
        ]
    labelled = (each.label(f"{table.name}_{place}") for place, each in enumerate(aggregates))
    return (
        sa.select(sa.literal_column("1").label("one"), *labelled).select_from(table.clause).subquery(f"of_{table.name}")
    )
