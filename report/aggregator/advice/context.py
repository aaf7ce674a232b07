"""What the rules look at, and what they give back."""

import re
from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple

from msgspec import Struct

from report.aggregator.advice.fixes import Fixes, Properties, TestEntry
from report.aggregator.selection import Project, Selection
from report.aggregator.timeline import Timeline
from report.model.findings import TableState, TestState
from report.model.history import History
from report.model.options import Options

VOLUME_TESTS = ("volume_anomalies", "table_anomalies")
COLUMN_TESTS = ("column_anomalies", "all_columns_anomalies")
# primary_key is a test of the dbt_constraints package.
NOT_NULL_TESTS = ("not_null", "expect_column_values_to_not_be_null", "primary_key")
UNIQUE_TESTS = ("unique", "expect_column_values_to_be_unique", "primary_key", "unique_key")
KEY_NAME = re.compile(r"(^|_)(id|key|pk|sk|uuid)$")
TIME_NAME = re.compile(r"(^|_)(at|on|ts|time|timestamp|datetime|date|day|week|month|year)$")


class Elsewhere(NamedTuple):
    """A subject that is not among the report's tests and tables."""

    id: str
    title: str


class Finding(Struct, frozen=True):
    about: TestState | TableState | Elsewhere
    message: str
    # A fix is YAML for dbt_project.yml, or properties to add to the table's entry, or a change to the test's entry.
    yaml: str = ""
    properties: Properties | None = None
    change: TestEntry | None = None
    drops: bool = False
    look: bool = False
    # The highest comes first. Findings of one rank are in the order of their titles.
    rank: tuple[int, ...] = ()


class AuditContext:
    """Only selected items get advice, but what a table has or lacks is judged on the whole project."""

    def __init__(
        self, history: History, options: Options, project: Project, selection: Selection, timeline: Timeline
    ) -> None:
        self.history, self.options, self.project, self.timeline = history, options, project, timeline
        self.tests = [test for test in selection.tests.values() if not test.removed]
        self.anomaly_tests = [test for test in self.tests if test.test.kind == "anomaly"]
        # Without the list of tests, nothing can be said of what a table lacks.
        known = () if history.lacks("tests") else selection.tables.values()
        self.tables = [table for table in known if table.is_stored and table.node.in_metadata]
        self.models = [table for table in self.tables if table.node.kind == "model"]
        self.fixes = Fixes(next((run.dbt_version for run in reversed(history.runs.values()) if run.dbt_version), ""))
        self._with_guessed_layer = {key for key, table in project.tables.items() if table.layer_is_guess}
        self._tests_by_table = defaultdict(list)
        for test in project.tests.values():
            for table_id in () if test.removed else test.test.tables:
                self._tests_by_table[table_id].append(test)

    def known_layer(self, state: TestState | TableState) -> str:
        """Return its layer, or nothing if it has several or the layer was guessed from the graph."""
        keys = state.test.tables if isinstance(state, TestState) else (state.id,)
        return state.layers[0] if len(state.layers) == 1 and self._with_guessed_layer.isdisjoint(keys) else ""

    def tests_of(self, table: TableState) -> list[TestState]:
        return self._tests_by_table.get(table.id, [])

    def table_of(self, test: TestState) -> TableState | None:
        return self.project.tables.get(test.test.tables[0]) if len(test.test.tables) == 1 else None

    def parents_of(self, table: TableState) -> list[TableState]:
        return [self.project.tables[key] for key in table.node.parents if key in self.project.tables]

    def columns_with(self, table: TableState, types: tuple[str, ...]) -> set[str]:
        return {plain_name(each.test.column) for each in self.tests_of(table) if each.test.type in types} - {""}

    @cached_property
    def children(self) -> dict[str, list[str]]:
        children = defaultdict(list)
        for node in self.history.nodes.values():
            for parent in node.parents:
                children[parent].append(node.id)
        return children


def plain_name(column: str) -> str:
    return column.strip('"`[] ').lower()


def setting(test: TestState, name: str) -> Any:
    """Return a setting as it was resolved in the latest result, or else as the test declares it."""
    resolved = test.detail.settings.get(name) if test.detail else None
    return test.test.settings.get(name) if resolved is None else resolved


def fails_on_zero(test: TestState) -> bool:
    return str(setting(test, "fail_on_zero")).lower() == "true"


def column_type(table: TableState | None, column: str) -> str:
    columns = table.node.columns if table else []
    return next((each.type.lower() for each in columns if plain_name(each.name) == plain_name(column)), "")
