"""The outline of a query: only what it reads and returns, with no name resolved yet.

An outline depends on nothing but its text, so it can be made in another process and cached.
"""

from typing import NamedTuple

from msgspec import Struct

from report.model.lineage import Untraced

# The parts of a dotted name, in lower case. The last may be "*".
Name = tuple[str, ...]
# The first part of a name whose second is a position in `Query.tags`.
TAG = "#"


class Tagging(NamedTuple):
    # The name of the query's own table, if it is incremental.
    own_name: str
    # Whether to leave its incremental filters out.
    in_full: bool


class SqlText(NamedTuple):
    sql: str
    dialect: str
    # Only a text that is compared with another gets tags.
    tagging: Tagging | None = None


class Tag(Struct, omit_defaults=True, gc=False):
    """Stands for an expression. Its form is a hash, so that no literal is cached."""

    form: str
    columns: list[Name] = []
    is_filter: bool = False


class Value(Struct, omit_defaults=True, gc=False):
    """An expression, or several."""

    columns: list[Name] = []
    subqueries: list["Query"] = []
    # What stands inside COUNT or EXISTS.
    counted: "Value | None" = None
    # What stands before a function's name, as in `a.f()`. It is either a column or the function's schema.
    receivers: list[Name] = []
    # True for a bare column.
    is_copy: bool = False


class Star(Struct, omit_defaults=True, gc=False):
    qualifier: Name = ()
    excluded: list[str] = []
    replaced: dict[str, Value] = {}
    renamed: dict[str, str] = {}


class Output(Struct, omit_defaults=True, gc=False):
    """An item of a select list. One with no name and no star makes any number of columns from its value."""

    name: str = ""
    value: Value | None = None
    star: Star | None = None


class Input(Struct, omit_defaults=True, gc=False):
    """An item of a FROM clause: a table or CTE by its name, or a query. A table function counts as a lateral query."""

    alias: str = ""
    table: Name = ()
    query: "Query | None" = None
    is_lateral: bool = False
    column_aliases: list[str] = []
    using: list[str] = []
    is_natural: bool = False
    # Whether a star leaves the columns of USING where the left side has them, rather than putting them first.
    keeps_order: bool = False
    # A semi join or anti join adds no columns.
    only_filters: bool = False


class Cte(Struct, omit_defaults=True, gc=False):
    name: str
    query: "Query"
    column_aliases: list[str] = []
    is_recursive: bool = False


class Query(Struct, omit_defaults=True, gc=False):
    """A SELECT or, if it has branches, a set operation."""

    ctes: list[Cte] = []
    inputs: list[Input] = []
    outputs: list[Output] = []
    # WHERE and ON, which see the inputs.
    filters: Value | None = None
    # GROUP BY, HAVING, QUALIFY and an ORDER BY that picks rows, which also see the outputs.
    groups: Value | None = None
    group_positions: list[int] = []
    # True if every output decides the rows, as with DISTINCT.
    is_distinct: bool = False
    branches: list["Query"] = []
    by_name: bool = False
    # The right sides of EXCEPT and INTERSECT.
    restrictions: list["Query"] = []
    # Only the outermost query of a tagged text has these.
    tags: list[Tag] = []
    is_incremental: bool = False


Outline = Query | Untraced
