"""The rows of Elementary's metadata tables, which dbt may be replacing while they are read."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import sqlalchemy as sa

from report.reader import decode
from report.reader.elementary.schema import INVOCATIONS, Record, Schema
from report.warehouse.functions import Count

Metadata = dict[str, list[Record]]


class Recheck(NamedTuple):
    # Whether the tables have changed since their rows were read, or dbt has not finished refilling dbt_columns.
    was_uploading: bool
    with_rows: set[str]


def recheck(schema: Schema, metadata: Metadata, others: Collection[str] = ()) -> Recheck:
    """Look at the tables again, after their rows were read. The same query tells which of the others have rows."""
    names = [name for name in metadata if schema[name].exists]
    counted = {name: schema[name].clause for name in names} | {
        name: schema[name].select([sa.literal_column("1")]).limit(1).subquery(f"first_{place}")
        for place, name in enumerate(others)
        if schema[name].exists
    }
    if not counted:
        return Recheck(False, set())
    dated = [name for name in (*names, INVOCATIONS) if "generated_at" in schema[name]]
    questions = [sa.select(Count()).select_from(rows) for rows in counted.values()]
    questions += [sa.select(sa.func.max(schema[name]["generated_at"])) for name in dated]
    statement = sa.select(*(each.scalar_subquery().label(f"c{place}") for place, each in enumerate(questions)))
    (answers,) = schema[INVOCATIONS].warehouse.rows(statement)
    totals = {name: int(total) for name, total in zip(counted, answers, strict=False)}
    newest = {name: str(stamp or "").strip() for name, stamp in zip(dated, answers[len(counted) :], strict=True)}
    stamps = {name: {record["generated_at"] for record in metadata[name]} for name in names}
    was_uploading = any(
        totals[name] != len(metadata[name]) or newest.get(name, "") not in {"", *stamps[name]} for name in names
    ) or _all_later(stamps.get("dbt_columns", ()), newest.get(INVOCATIONS, ""))
    return Recheck(was_uploading, {name for name, total in totals.items() if total})


def _all_later(stamps: Collection[str], last_invocation: str) -> bool:
    """Elementary writes the invocation last, so a table that is newer throughout is not known to be whole."""
    with suppress(ValueError):
        return min(map(decode.instant, stamps)) > decode.instant(last_invocation)
    return False
