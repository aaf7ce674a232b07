"""Quality scores: one formula for a table, a group and the project."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

from report.aggregator.dimensions import DIMENSIONS
from report.model.copying import replace
from report.model.findings import LAYERS, Score, TableState, TestState

T = TypeVar("T")

_USUAL_ORDER = {name: position for position, name in enumerate((*LAYERS, *DIMENSIONS))}


def score(tests: Collection[TestState], own_tables: Iterable[TableState], tables: dict[str, TableState]) -> Score:
    """`own_tables` are those that the score speaks for even when they have no test."""
    own = {table.id for table in own_tables}
    tested: set[str] = set()
    passed = overdue = 0
    for state in tests:
        # A test that spans several groups covers only this group's tables here.
        tested.update(own.intersection(state.test.tables) or state.test.tables)
        passed += state.status == "pass"
        overdue += state.overdue
    covered = [tables[table_id] for table_id in own | tested if table_id in tables and not tables[table_id].removed]
    return Score(
        passed=passed,
        total=len(tests),
        tested_tables=sum(table.id in tested for table in covered),
        tables=len(covered),
        overdue_tests=overdue,
        unbuilt_tables=sum(table.unbuilt for table in covered),
    )


def score_tables(current: list[TestState], tables: dict[str, TableState]) -> None:
    by_table = _grouped(current, lambda state: state.test.tables)
    for table in tables.values():
        table.score = score(by_table.get(table.id, []), [table], {table.id: table})


def score_groups(
    current: list[TestState], tables: dict[str, TableState], overall: Score
) -> dict[str, dict[str, Score]]:
    stored = [table for table in tables.values() if table.is_stored]
    groupings: dict[str, tuple[dict[str, list[TestState]], dict[str, list[TableState]]]] = {
        "layer": (_grouped(current, lambda state: state.layers), _grouped(stored, lambda table: table.layers)),
        "owner": (_grouped(current, lambda state: state.owners), _grouped(stored, lambda table: table.owners)),
        "tag": (_grouped(current, lambda state: state.tags), _grouped(stored, lambda table: table.tags)),
        "dimension": (_grouped(current, lambda state: (state.dimension,)), {name: [] for name in DIMENSIONS}),
    }
    if any(state.project for state in (*current, *stored)):
        groupings["project"] = (
            _grouped(current, lambda state: (state.project,)),
            _grouped(stored, lambda table: (table.project,)),
        )
    groups = {
        kind: {
            name: score(tests.get(name, []), own_tables.get(name, []), tables)
            for name in sorted(
                {*tests, *own_tables}, key=lambda name: (_USUAL_ORDER.get(name, len(_USUAL_ORDER)), name)
            )
        }
        for kind, (tests, own_tables) in groupings.items()
    }
    # Any table could have a test of any dimension, but only those that do can hold its badge back.
    groups["dimension"] = {name: replace(each, tables=overall.tables) for name, each in groups["dimension"].items()}
    return groups


def _grouped(items: Iterable[T], names: Callable[[T], Iterable[str]]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for item in items:
        for name in names(item):
            groups[name].append(item)
    return groups
