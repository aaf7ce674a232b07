"""A project as large as real ones get, in which no two models are alike: the demo's, with long SQL and a bad night."""

import re
from dataclasses import replace
from random import Random

from fixtures.project import generic_tests, make_project, vocabulary
from fixtures.project.faults import BadRows, Edit, Story
from fixtures.project.nodes import Column, Project, Table
from fixtures.tables.tsql import compiled_code

# This size has about 2,000 models, and 8,000 tests before more are added.
SIZE = 38
_TESTS = 10_000
_SHARE_FROM_COMMITS = 0.1
_BRACKETED = re.compile(r"\[(\w+)\]")


def varied_project(failures: int) -> Project:
    random = Random(0)
    project = _with_more_tests(make_project(SIZE, seed=0), random)
    tables = {table.key: replace(table, sql=_long_sql(table, project, random)) for table in project.tables}
    # A test of another severity would make dbt skip what follows, so that fewer could fail.
    read = {key for table in project.tables for key in table.parents}
    tests = [each for each in project.tests if each.family == "dbt_test" and each.column]
    tests = [each for each in tests if each.severity == "warn" or each.parents[0] not in read]
    stories: list[Story] = []
    for test in random.sample(tests, failures):
        stories.append(BadRows(test.key, [0], random.randint(1, 900), (None,) if test.kind == "not_null" else (-1,)))
        table, output = tables[test.parents[0]], f'as "{test.column}"'
        if table.sql and output in table.sql and random.random() < _SHARE_FROM_COMMITS:
            tables[table.key] = replace(table, sql=table.sql.replace(output, f"/ 100 {output}", 1))
            stories.append(Edit(table.key, 0, output, f"/ 100 {output}"))
    return replace(project, tables=tuple(tables.values()), stories=(*project.stories, *stories))


def _with_more_tests(project: Project, random: Random) -> Project:
    models = [table for table in project.tables if table.parents]
    untested = [(table.key, column.name) for table in models for column in table.columns if not column.tests]
    chosen = set(random.sample(untested, _TESTS - len(project.tests)))

    def tested(table: Table, column: Column) -> Column:
        is_chosen = (table.key, column.name) in chosen
        return replace(column, tests=(generic_tests.warn(generic_tests.NOT_NULL),)) if is_chosen else column

    tables = (replace(table, columns=tuple(tested(table, each) for each in table.columns)) for table in project.tables)
    return replace(project, tables=tuple(tables))


def _long_sql(table: Table, project: Project, random: Random) -> str | None:
    """Put steps before a model's query. In length and syntax the results are like The Tuva Project's models."""
    plain = compiled_code(table, project)
    if not plain or plain.startswith("with "):
        return None
    parent = project.table[table.parents[0]]
    steps, source = [], parent.relation
    for number in range(min(int(random.lognormvariate(0.6, 1)), 40)):
        step = random.choices((_cleaned, _latest, _stacked, _with_totals), (5, 1, 2, 2))[0]
        steps.append(f"step_{number} as (\n{step(source, parent.columns, random)}\n)")
        source = f"step_{number}"
    sql = f"with {', '.join(steps)}\n{plain.replace(parent.relation, source)}" if steps else plain
    return _BRACKETED.sub(r'"\1"', sql)


def _select(expressions: list[str], source: str) -> str:
    listed = "\n    , ".join(expressions)
    return f"  select\n      {listed}\n  from {source}"


def _cleaned(source: str, columns: tuple[Column, ...], random: Random) -> str:
    def expression(column: Column) -> str:
        name, other, word = f"[{column.name}]", f"[{random.choice(columns).name}]", _word(random)
        forms = (
            name,
            f"cast({name} as {column.data_type})",
            f"coalesce({name}, {other})",
            f"case when {other} is null then null\n        when lower({other}) = '{word}' then {name} end",
        )
        return f"{random.choices(forms, (6, 2, 1, 3))[0]} as {name}"

    return _select([expression(column) for column in columns], source)


def _latest(source: str, columns: tuple[Column, ...], random: Random) -> str:
    rank = f"row_number() over (partition by [{columns[0].name}] order by [{columns[-1].name}] desc) as position"
    ranked = f"(select *, {rank} from {source}) as ranked"
    return f"{_select([f'[{column.name}]' for column in columns], ranked)}\n  where position = 1"


def _stacked(source: str, columns: tuple[Column, ...], random: Random) -> str:
    query = _select([f"[{column.name}]" for column in columns], source)
    filters = (f"[{random.choice(columns).name}] = '{_word(random)}'" for _ in range(random.randint(2, 8)))
    return "\n  union all\n".join(f"{query}\n  where {condition}" for condition in filters)


def _with_totals(source: str, columns: tuple[Column, ...], random: Random) -> str:
    key = f"[{random.choice(columns).name}]"
    totals = f"(select {key}, count(*) as total from {source} group by {key}) as totals"
    joined = f"{source} as own\n  inner join {totals}\n    on totals.{key} = own.{key}"
    return f"{_select([f'own.[{each.name}]' for each in columns], joined)}\n  where total < {random.randint(2, 9999)}"


def _word(random: Random) -> str:
    return random.choice(vocabulary.STATES.split())
