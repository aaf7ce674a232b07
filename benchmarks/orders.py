"""The tables that checks are timed on, and the same 20 rules as a suite, as hand-written SQL and as Soda's contract."""

from collections import defaultdict
from contextlib import closing
from typing import Any, NamedTuple

from benchmarks.postgres import OWN_SCHEMA

TABLE = f"{OWN_SCHEMA}.orders"
EMPTY_TABLE = f"{OWN_SCHEMA}.no_orders"
_WIDE_ROWS = 4_000

# Both DuckDB and Postgres take this. The rare faults are spread over the whole table.
_ROWS = """
select
    n as id,
    n * 7919 % 500000 + 1 as customer_id,
    case when n % 1999993 <> 0 then n % 9973 + 1 end as product_id,
    case n % 4 when 0 then 'new' when 1 then 'paid' when 2 then 'shipped' else 'returned' end as status,
    case when n % 999983 = 0 then 'XX' when n % 3 = 0 then 'NL' when n % 3 = 1 then 'DE' else 'FR' end as country,
    cast(n * 31 % 20 + 1 as integer) as quantity,
    cast(n * 104729 % 1000000 / 100.0 as decimal(10, 2)) as total,
    cast(n * 13 % 50 as integer) as discount,
    date '2024-01-01' + cast(n % 1000 as integer) as ordered_on,
    case when n % 5 <> 0 then 'C' || n % 100 end as coupon,
    md5(cast(n as text)) as reference
from generate_series(cast(1 as bigint), {rows}) as numbers(n)
"""


class Rule(NamedTuple):
    check: dict[str, Any]
    # A condition that is true of a failing row, unless the rule is about the whole table.
    failing: str
    # The type of Soda's check, and its keys.
    soda: str
    soda_keys: dict[str, Any]


def _present(column: str) -> Rule:
    return Rule({"type": "not_null", "column": column}, f"{column} is null", "missing", {})


def _listed(column: str, *values: str, allowed: bool = True) -> Rule:
    check = {"type": "in_set" if allowed else "not_in_set", "column": column, "values": list(values)}
    failing = f"{column} {'not in' if allowed else 'in'} ({', '.join(map(repr, values))})"
    return Rule(check, failing, "invalid", {"valid_values" if allowed else "invalid_values": list(values)})


def _bounded(column: str, **bounds: int) -> Rule:
    check = {"type": "between" if len(bounds) == 2 else next(iter(bounds)), "column": column, **bounds}
    failing = " or ".join(f"{column} {'<' if side == 'min' else '>'} {bound}" for side, bound in bounds.items())
    return Rule(check, failing, "invalid", {f"valid_{side}": bound for side, bound in bounds.items()})


def _unique(column: str) -> Rule:
    return Rule({"type": "unique", "column": column}, "", "duplicate", {})


_ALWAYS_PASSING = (
    Rule({"type": "min_row_count", "min": 0}, "", "row_count", {"threshold": {"must_be_greater_than_or_equal": 0}}),
    Rule(
        {"type": "row_count_between", "min": 0, "max": 10**10},
        "",
        "row_count",
        {"threshold": {"must_be_between": {"greater_than_or_equal": 0, "less_than_or_equal": 10**10}}},
    ),
    *map(_present, ("id", "customer_id", "status", "total", "ordered_on")),
    _listed("status", "lost", "void", allowed=False),
    _listed("coupon", "TEST", "FREE", allowed=False),
    _bounded("id", min=1),
    _bounded("customer_id", min=1, max=500_000),
    _bounded("quantity", min=1, max=20),
    _bounded("discount", max=50),
)
PASSING = (
    _unique("id"),
    *_ALWAYS_PASSING,
    *map(_present, ("country", "quantity")),
    _listed("country", "NL", "DE", "FR", "XX"),
    _listed("status", "new", "paid", "shipped", "returned"),
    _bounded("total", min=0, max=10_000),
    _bounded("product_id", min=1),
)
# Of 5 million rows, these fail on 2, 1 million, 5, 1.25 million and twice on about 500.
FAILING = (
    _unique("id"),
    *_ALWAYS_PASSING,
    *map(_present, ("product_id", "coupon")),
    _listed("country", "NL", "DE", "FR"),
    _listed("status", "new", "paid", "shipped"),
    _bounded("total", min=0, max=9_999),
    _bounded("product_id", min=2),
)
# Repeats take longer to rule out in text than in integers.
TEXT_KEY = (_unique("reference"), *FAILING[1:])


def suite(rules: tuple[Rule, ...], table: str) -> dict[str, Any]:
    return {"checks": [{"name": f"c{n:04}", "table": table, **rule.check} for n, rule in enumerate(rules)]}


def by_hand(rules: tuple[Rule, ...]) -> str:
    """One row: the number of rows, those whose key repeats, and those that fail each rule with a condition."""
    key = rules[0].check["column"]
    repeated = f"select count(*) as n from {TABLE} where {key} is not null group by {key} having count(*) > 1"
    counts = ", ".join(f"count(*) filter (where {rule.failing})" for rule in rules if rule.failing)
    return f"select count(*), (select coalesce(sum(n), 0) from ({repeated}) r), {counts} from {TABLE}"


def contract(rules: tuple[Rule, ...], dataset: str) -> dict[str, Any]:
    """Return the rules as a contract of Soda's, in which a column's checks go under that column."""
    by_column = defaultdict(list)
    for n, rule in enumerate(rules):
        keys = {"name": f"c{n:04}", "qualifier": f"c{n:04}", **rule.soda_keys}
        by_column[rule.check.get("column")].append({rule.soda: keys})
    on_table = by_column.pop(None)
    columns = [{"name": column, "checks": checks} for column, checks in by_column.items()]
    return {"dataset": dataset, "columns": columns, "checks": on_table}


def wide_table(width: int) -> str:
    return f"{OWN_SCHEMA}.wide_{width}"


def wide_suite(width: int) -> dict[str, Any]:
    return suite(tuple(_present(f"v{n}") for n in range(width)), wide_table(width))


def nulls_in_wide_column(number: int) -> range:
    """Return the rows in which it is null. Columns take turns to have two such rows of their own, and hundreds."""
    step = 7 if number % 2 else _WIDE_ROWS // 2
    return range(number % step, _WIDE_ROWS, step)


def load_wide(url: str, width: int) -> None:
    nulls = map(nulls_in_wide_column, range(width))
    columns = (f"case when n % {each.step} <> {each.start} then n end as v{n}" for n, each in enumerate(nulls))
    rows = f"select cast(n as integer) as n from generate_series(0, {_WIDE_ROWS - 1}) as numbers(n)"
    _create(url, wide_table(width), f"select {', '.join(columns)} from ({rows}) r")


def load(url: str, rows: int) -> None:
    for table, size in ((TABLE, rows), (EMPTY_TABLE, 0)):
        _create(url, table, _ROWS.format(rows=size))


def _create(url: str, table: str, query: str) -> None:
    import duckdb
    import psycopg

    connection: Any = (
        duckdb.connect(url.removeprefix("duckdb:///"))
        if url.startswith("duckdb")
        else psycopg.connect(url, autocommit=True)
    )
    with closing(connection):
        connection.execute(f"create schema if not exists {OWN_SCHEMA}")
        connection.execute(f"drop table if exists {table}")
        connection.execute(f"create table {table} as {query}")
        connection.execute(f"vacuum analyze {table}")
