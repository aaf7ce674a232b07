"""The users' own tables, which checks name."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from report.model.errors import ReportError
from report.warehouse.base import Filter, Warehouse
from report.warehouse.traits import TypeTraits

# A table's database, schema and name. The database may be left out.
TableName = tuple[str, ...]


@dataclass(frozen=True)
class UserTable:
    # The name is spelled as in the warehouse's catalog.
    name: TableName
    clause: sa.TextClause
    # The type of each column, in the table's order.
    types: dict[str, str]
    # The same, but with the type that each domain stands for, and "enum" for an enum.
    base_types: dict[str, str]
    traits: TypeTraits

    def columns_named(self, name: str) -> list[str]:
        """Letter case counts only where two columns differ in nothing else."""
        return [name] if name in self.types else self._spellings.get(name.lower(), [])

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for name in self.types:
            spellings.setdefault(name.lower(), []).append(name)
        return spellings


def find_table(warehouse: Warehouse, name: TableName, timeout: float) -> UserTable:
    """Look a table up in the catalog. Letter case counts only where two tables differ in nothing else."""
    *database, schema, table = name
    stored_database = warehouse.database_named(database[0], timeout) if database else None

    def read(catalog: sa.FromClause, is_wanted: Filter) -> list[dict[str, Any]]:
        # All columns are selected, as warehouses differ in which of them give a type's length.
        query: sa.Select[Any] = sa.select(sa.literal_column("*")).select_from(catalog).where(is_wanted)
        return warehouse.ask(query, _records, timeout)

    found: dict[TableName, list[dict[str, Any]]] = {}
    for record in warehouse.search_catalog(schema, table, stored_database, read):
        full_name = (str(record["table_catalog"]), str(record["table_schema"]), str(record["table_name"]))
        spelling = full_name[-warehouse.name_parts :]
        if is_same_table(name, spelling):
            found.setdefault(spelling, []).append(record)
    spellings = [each for each in found if each[-len(name) :] == name] or list(found)
    if not spellings:
        raise ReportError(f"There is no table {'.'.join(name)}, or this login may not see it.")
    if len(spellings) > 1:
        raise ReportError(f"{'.'.join(name)} could be {' or '.join(sorted(map('.'.join, spellings)))}. Say which.")
    columns = sorted(found[spellings[0]], key=_position)
    clause = sa.text(".".join(map(warehouse.quote, spellings[0])).replace(":", r"\:"))
    types = {record["column_name"]: _full_type(record) for record in columns}
    base_types = types | {record["column_name"]: record["base_type"] for record in columns if record.get("base_type")}
    return UserTable(spellings[0], clause, types, base_types, warehouse.type_traits)


def is_same_table(name: TableName, other: TableName) -> bool:
    return all(ours.lower() == theirs.lower() for ours, theirs in zip(reversed(name), reversed(other), strict=False))


def _position(record: dict[str, Any]) -> float:
    """Pseudo-columns, such as BigQuery's _PARTITIONTIME, have no position and go last."""
    return math.inf if record["ordinal_position"] is None else int(record["ordinal_position"])


def _records(columns: list[str], rows: Any) -> list[dict[str, Any]]:
    return [dict(zip(map(str.lower, columns), row, strict=True)) for row in rows]


def _full_type(record: dict[str, Any]) -> str:
    name = str(record["data_type"]).lower()
    if ("char" in name or "binary" in name) and "(" not in name and (length := record.get("character_maximum_length")):
        return f"{name}({'max' if length < 0 else length})"
    if name in ("decimal", "numeric", "number") and record.get("numeric_precision"):
        return f"{name}({record['numeric_precision']},{record.get('numeric_scale') or 0})"
    is_time = name.startswith(("time", "datetime2", "datetimeoffset")) and name.isidentifier()
    if is_time and record.get("datetime_precision") is not None:
        return f"{name}({record['datetime_precision']})"
    return name
