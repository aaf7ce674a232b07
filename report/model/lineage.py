"""Where each table's columns come from. Columns are known by their names in lower case."""

from enum import Enum, IntEnum, auto

from msgspec import Struct

# Two names stand for several columns of a table: all of them, and those whose names are not known.
ALL, UNLISTED = "*", "?"
# A table's id and a column's name.
ColumnId = tuple[str, str]


class Link(IntEnum):
    """How a column depends on another."""

    # It counts the other column or is filtered by it, so none of the other's values appear in it.
    COUNTED = 0
    COPY = 1
    DERIVED = 2


Origins = dict[ColumnId, Link]


class Untraced(Enum):
    """Why a table's SQL could not be traced."""

    NO_SQL = auto()
    PYTHON = auto()
    TOO_LONG = auto()
    TOO_COMPLEX = auto()
    NOT_PARSED = auto()


class TableLineage(Struct):
    # In the table's order. UNLISTED is among them if the table may have more.
    columns: dict[str, Origins] = {}
    # Each column's name as it is written.
    spellings: dict[str, str] = {}
    # The columns that decide which rows the table has: those of its joins, filters and groups.
    row_origins: set[ColumnId] = set()
    # The parents that the SQL does not name. A macro may have read them, and written what it found into the SQL.
    unread_parents: tuple[str, ...] = ()
    untraced: Untraced | None = None

    @property
    def is_complete(self) -> bool:
        return UNLISTED not in self.columns

    def resolve(self, name: str) -> list[str]:
        """Return the keys of `columns` that a child's reference to this name may mean."""
        if name == ALL:
            return list(self.columns)
        if name in self.columns:
            return [name]
        if not self.is_complete:
            return [UNLISTED]
        # The child was built from an earlier version of this table, in which the name could have meant anything.
        return [] if name == UNLISTED else list(self.columns)


def bare_name(column: str) -> str:
    """Return a column's name without the quotes that YAML or SQL gave it."""
    return column.strip('"`[] ')


class SqlChange(Struct, frozen=True):
    """How the meaning of a query changed."""

    # The columns that are computed otherwise than before, are new or are gone. ALL if the SQL could not be parsed.
    columns: frozenset[str] = frozenset()
    removed: frozenset[str] = frozenset()
    changes_rows: bool = False
    # True if what decided the rows still does, and joins, filters or groups were only added.
    only_adds: bool = False
    # True if all that was added are conditions in WHERE, so that rows can only have gone.
    only_filters: bool = False
