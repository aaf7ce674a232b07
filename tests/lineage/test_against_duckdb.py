"""Changing one source column's values changes no column that is said not to depend on it."""

from random import Random

import duckdb
import pytest
from support.lineage import project

from report.lineage.outlines import Outliner
from report.lineage.project import trace_project
from report.model.lineage import ALL

SOURCES = {"s1": "k a b c", "s2": "d k e f"}
# {x} and {y} are tables. {a}, {b} and {c} are columns of x, {d} and {e} of y, and {n} and {m} are new names.
# Rows that tie in an ordering have the same output, so that results do not depend on chance.
QUERIES = (
    "select * from {x}",
    "select * from {x} where {a} > 1",
    "select *, {a} + {b} as {n} from {x}",
    "select * exclude ({a}) replace ({a} - {b} as {b}) from {x}",
    "select * rename ({a} as {n}) from {x}",
    "select {a} as {b}, {b} as {a}, {c} from {x}",
    "select {a} * 2 as {n}, {n} + {b} as {m}, {c} from {x}",
    "select {a} as {b}, {c} as {n}, {c} + 1 as {m} from {x} order by {b}, {n} limit 4",
    "select distinct {a}, {b}, {c} from {x}",
    "select {a}, sum({b}) as {n}, count({c}) as {m} from {x} group by 1",
    "select {a}, max({b}) as {n}, count(*) as {m} from {x} group by all having min({c}) < 3",
    "select *, sum({a}) over w as {n} from {x} window w as (partition by {b})",
    "select * from {x} qualify rank() over (partition by {a} order by {b}) = 1",
    "select l.*, r.{d} as {n} from {x} l left join {y} r on l.{a} = r.{e}",
    "select * from (select {a} as {n}, {b}, {c} from {x}) "
    "full join (select {d} as {n}, {e} as {m} from {y}) using ({n})",
    "select l.* from {x} l anti join {y} r on l.{a} = r.{d} + 2",
    "select *, (select max(r.{d}) from {y} r where r.{e} = l.{a}) as {n} from {x} l",
    "select * from (select *, {a} as {n} from {x}) where exists (select 1 from {y} r where r.{d} = {n} + 1)",
    "select * from {x} where {a} in (select {d} from {y})",
    "select l.{a}, l.{b}, z.* from {x} l, lateral (select sum(r.{d}) + l.{c} as {n} from {y} r) z",
    "select {a}, {b}, {n} from {x}, unnest([{c}, 1]) z({n})",
    "select {a}, {b}, {c} from {x} union all select {d}, 1, {e} from {y}",
    "select {a}, {b}, {c} from {x} except select {d}, {e}, {e} from {y}",
    "select * from {x} union all by name select * from {y}",
    "select * from (select {a}, {b} as {n} from {x}) join (select {d} as {n}, {e} as {m} from {y}) using ({n}) "
    "union all select 1, 2, {c} from {x}",
    "with z({n}, {m}) as (select {a}, {b}, {c} from {x}) select * from z",
    "with recursive z({n}, {m}, {c}) as (select {a}, {b}, 0 from {x} union all select {m}, {n}, {c} + 1 from z "
    "where {c} < 1) select * from z",
    "select * from (select {a}, {b}, {c} from {x}) pivot (sum({a}) for {b} in (1 as {n}, 2 as {m}))",
    "select * exclude (label), 1 as {m} from {x} unpivot ({n} for label in ({a}, {b})) z",
)


def generate(random, database):
    """Build a chain of models, and return their SQL."""
    columns, models = {name: each.split() for name, each in SOURCES.items()}, {}
    for number, template in enumerate(random.sample(QUERIES, 6)):
        wide = [name for name in columns if len(columns[name]) >= 3]
        x, y = random.choice(wide[-2:]), random.choice(wide)
        names = dict(zip("abcde", random.sample(columns[x], 3) + random.sample(columns[y], 2), strict=True))
        sql = models[f"m{number}"] = template.format(x=x, y=y, n=f"n{number}", m=f"v{number}", **names)
        database.execute(f"create table m{number} as {sql}")
        columns[f"m{number}"] = database.table(f"m{number}").columns
    return models, columns


def contents(database, models):
    found = {}
    for name, sql in models.items():
        database.execute(f"create or replace table {name} as {sql}")
        rows = database.execute(f"from {name}").fetchall()
        found[name] = [dict(zip((each[0] for each in database.description), row, strict=True)) for row in rows]
    return found


def dependents(lineage, models, changed):
    """Return the keys of each table's columns that depend on the changed column."""
    found = {name: set() for name in SOURCES}
    found[changed[0]] = set(lineage[changed[0]].resolve(changed[1]))
    moved = set()

    def is_hit(origins):
        return any(found[parent].intersection(lineage[parent].resolve(name)) for parent, name in origins)

    for name, sql in models.items():
        table = lineage[name]
        # Where a parent's rows change, so may the rows of every table that reads it.
        if is_hit(table.row_origins) or any(parent in sql for parent in moved):
            moved.add(name)
        found[name] = {key for key, origins in table.columns.items() if name in moved or is_hit(origins)}
    return found


@pytest.mark.parametrize("seed", range(20))
def test_a_change_reaches_only_the_columns_that_depend_on_it(seed):
    random = Random(seed)
    database = duckdb.connect(config={"threads": 1})
    for name, columns in SOURCES.items():
        rows = ", ".join(str(tuple(random.randrange(5) for _ in range(4))) for _ in range(8))
        database.execute(f"create table {name} as from (values {rows}) v({columns.replace(' ', ', ')})")
    models, columns = generate(random, database)
    known, unknown = (
        trace_project(*project(models, sources=each), Outliner()) for each in (SOURCES, dict.fromkeys(SOURCES, ""))
    )
    assert {name: list(known[name].columns) for name in columns} == columns
    assert not any(ALL in origin for name in models for each in known[name].columns.values() for origin in each)

    before, compared = contents(database, models), 0
    for changed in ((source, column) for source in SOURCES for column in columns[source]):
        database.execute("begin; update {0} set {1} = ({1} * 2 + rowid) % 5".format(*changed))
        after = contents(database, models)
        database.rollback()
        for lineage in (known, unknown):
            hit = dependents(lineage, models, changed)
            for name in models:
                safe = [each for each in columns[name] if not hit[name].intersection(lineage[name].resolve(each))]
                old, new = (sorted(str([row[each] for each in safe]) for row in rows[name]) for rows in (before, after))
                assert not safe or old == new, (changed, name, safe, models)
                compared += len(safe)
    assert compared
