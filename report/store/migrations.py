"""Brings a store of any earlier format to the current one.

Alembic would add a second version table and 0.1 s of imports, and we would still write the steps that move data.
Its gain is portable ALTER statements, but the steps only add tables and columns, which SQLAlchemy compiles by itself.
"""

from collections.abc import Callable

import sqlalchemy as sa

from report.model.errors import ReportError
from report.store import tables
from report.store.recordings import tables as _  # noqa: F401 (it adds its tables to the metadata)


def _to_format_2(connection: sa.Connection) -> None:
    tables.metadata.create_all(connection)
    added = ("scope", "read_at", "title", "category", "meta_channel", "thread", "story", "headline", "cause_owners")
    for name in (*added, "acknowledged_at"):
        column = sa.schema.CreateColumn(tables.alerts.c[name]).compile(connection)
        # SQL Server does not accept ADD COLUMN, and the others accept a bare ADD.
        connection.exec_driver_sql(f"ALTER TABLE {tables.alerts.name} ADD {column}")


def _to_format_3(connection: sa.Connection) -> None:
    # A store that began at format 1 has just got it from the step before.
    tables.quiet_spells.create(connection, checkfirst=True)


# Step n turns format n into format n + 1. A new store starts at the current format.
STEPS: dict[int, Callable[[sa.Connection], None]] = {1: _to_format_2, 2: _to_format_3}


def current_format() -> int:
    return len(STEPS) + 1


def stored_format(connection: sa.Connection) -> int | None:
    """Returns None for a database that holds no store yet."""
    if not sa.inspect(connection).has_table(tables.formats.name, connection.schema_for_object(tables.formats)):
        return None
    version: int | None = connection.scalar(sa.select(sa.func.max(tables.formats.c.version)))
    if version is not None and version > current_format():
        raise ReportError(
            f"The store has format {version}, and this dqreport knows formats up to {current_format()}. "
            "Upgrade dqreport; the store was left as it is."
        )
    return version


def migrate(connection: sa.Connection) -> None:
    """Runs in the caller's transaction. The version is a primary key, so only one of two processes can commit."""
    version = stored_format(connection)
    if version is None:
        tables.metadata.create_all(connection)
        connection.execute(tables.formats.insert().values(version=current_format()))
        return
    for step in range(version, current_format()):
        connection.execute(tables.formats.insert().values(version=step + 1))
        STEPS[step](connection)
