"""Which tests and tables have left the project, and when. Only evidence removes one."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import islice

import numpy as np

from report.aggregator.rhythm import REGULAR_DAYS
from report.aggregator.selection import Project
from report.model.findings import State, TableState, TestState
from report.model.history import TABLE_KINDS, History, Run, Status, package_of
from report.model.wording import HOUR

# With these selectors, one command runs different nodes each time.
_VARYING_SELECTION = re.compile(r"\b(state|source_status|result):")
# This is less than a job's grace, so that a job whose items were deleted never counts as stopped.
_LATE = 2 * HOUR


def mark_removed(project: Project, history: History) -> None:
    evidence = _Evidence(project, history)
    parents = {parent for node in history.nodes.values() for parent in node.parents}
    for table in project.tables.values():
        # No metadata holds functions, so one that a model still depends on is current.
        is_used_function = table.node.kind not in TABLE_KINDS and table.id in parents
        if not table.node.in_metadata and table.id in project.timeline.rows and not is_used_function:
            table.removed_at = evidence.of_build(table)
    for state in project.tests.values():
        if state.test.retired or state.test.kind in ("unit", "freshness") or not state.test.in_metadata:
            state.removed_at = evidence.of_test(state)
    # A table known only as the parent of removed tests goes with them.
    needed = parents.union(*(state.test.reads for state in project.tests.values() if not state.removed))
    for table in project.tables.values():
        if not table.node.in_metadata and table.id not in needed and table.id not in project.timeline.rows:
            table.removed_at = project.timeline.as_of


class _Evidence:
    """The public methods return the start of the first run that shows an item to be gone, or None."""

    def __init__(self, project: Project, history: History) -> None:
        self._project, self._history, self._timeline = project, history, project.timeline
        self._subjects_in = cache(self._find_subjects_in)

    def of_build(self, table: TableState) -> float | None:
        if table.node.kind not in TABLE_KINDS:
            return self._same_command_without(table.id)
        return self._missing_from_metadata(table, table.node.kind, self._dbt_runs(table))

    def of_test(self, state: TestState) -> float | None:
        test = state.test
        if state.id not in self._timeline.rows:
            return self._timeline.as_of if test.retired else None
        if test.suite:
            own_runs = (run for run in self._history.runs.values() if run.suite == test.suite)
            return (self._first_later(state.id, own_runs) or self._timeline.as_of) if test.retired else None
        tables = [self._project.tables[table_id] for table_id in test.tables if table_id in self._project.tables]
        if test.kind in ("unit", "freshness") and tables and all(table.removed for table in tables):
            return max(table.removed_at or 0 for table in tables)
        # A unit test has a path only if the manifest still lists it.
        if test.kind == "unit":
            return None if test.path else _earliest(self._built_without(state), self._same_command_without(state.id))
        if test.kind == "freshness":
            return self._missing_from_metadata(state, "source", self._dbt_runs(state)) if test.retired else None
        remaining = [table.id for table in tables if table.node.in_metadata]
        related = [*remaining, *(key for table_id in remaining for key in self._tests_on[table_id])]
        return self._missing_from_metadata(
            state, "test", self._runs_of(related) if remaining else self._dbt_runs(state)
        )

    def _missing_from_metadata(self, state: State, kind: str, witnesses: Iterable[Run]) -> float | None:
        """Judge an item that the metadata lacks. That alone proves nothing: the metadata may be stale or a branch's."""
        changed_at = self._history.metadata_changed_at.get((kind, package_of(state.id)))
        if changed_at is None:
            return None
        rows, at = self._timeline.rows[state.id], self._timeline.at
        # Deleting a row changes no other, so the metadata can be current without looking so.
        is_late = len(rows) >= REGULAR_DAYS and (
            self._timeline.as_of > self._timeline.watch(at[rows[-1]] + self._timeline.usual_gaps[state.id] + _LATE)
        )
        # A source's row is rewritten when its thresholds go, so only a change after its last result can show that.
        known_until = (
            self._run_at(rows[-1]).completed_at if isinstance(state, TestState) and kind == "source" else at[rows[0]]
        )
        is_current = self._history.projects[state.project].metadata_is_own and (changed_at > known_until or is_late)
        by_metadata = self._first_later(state.id, witnesses) if is_current else None
        return _earliest(by_metadata, self._same_command_without(state.id))

    def _built_without(self, state: TestState) -> float | None:
        """No metadata holds unit tests, but `dbt build` runs them with their model."""
        timeline, own_rows = self._timeline, self._timeline.rows[state.id]
        has_passed = timeline.passed(own_rows[-1])
        builds = []
        for rows in (timeline.rows.get(model, range(0)) for model in state.test.tables):
            for row in rows:
                # `dbt retry` is stored as a build, and leaves out what had passed.
                may_be_retry = has_passed and row > rows.start and not timeline.passed(row - 1)
                if (run := self._run_at(row)).command == "build" and not may_be_retry:
                    builds.append(run)
        # A command that has left the test out before, and not for good, excludes unit tests.
        first, last = (self._run_at(row).started_at for row in (own_rows[0], own_rows[-1]))
        own_steps = {run.step for run in self._runs_of([state.id])}
        excluding = {run.step for run in builds if first < run.started_at < last} - own_steps
        return self._first_later(state.id, (run for run in builds if run.step not in excluding))

    def _same_command_without(self, subject: str) -> float | None:
        """Look for a run of the very command that last ran the subject, with most of the same items but without it."""
        last_row = self._timeline.rows[subject][-1]
        last = self._run_at(last_row)
        later = [run for run in self._runs_by_step[last.step] if run.started_at > last.started_at]
        if not later or not last.recorded or _VARYING_SELECTION.search(last.selection):
            return None
        # A retry repeats only what had not passed, so it is no witness to a subject that had.
        passed_only = self._timeline.passed(last_row)
        others = self._subjects_in(last.id, passed_only) & ~(1 << int(self._timeline.subject[last_row]))
        enough = max(others.bit_count(), 1) / 2
        repeats = (run for run in later if (others & self._subjects_in(run.id, False)).bit_count() >= enough)
        return self._first_later(subject, islice(repeats, 1))

    def _first_later(self, subject: str, runs: Iterable[Run]) -> float | None:
        last_row = self._timeline.rows[subject][-1]
        last = self._run_at(last_row)
        first = _earliest(*(run.started_at for run in runs if run.started_at > last.started_at and not run.unconfirmed))
        return None if first is None else max(first, float(self._timeline.at[last_row]))

    def _find_subjects_in(self, run_id: str, passed_only: bool) -> int:
        """Return a set of subjects with one bit for each."""
        timeline = self._timeline
        rows, held = timeline.in_runs([run_id]), np.zeros(len(timeline.subjects), bool)
        held[timeline.subject[rows & (timeline.status == Status.PASS) if passed_only else rows]] = True
        return int.from_bytes(np.packbits(held, bitorder="little").tobytes(), "little")

    def _dbt_runs(self, state: State) -> Iterable[Run]:
        return (run for run in self._history.projects[state.project].runs.values() if not run.suite)

    def _runs_of(self, subjects: Iterable[str]) -> list[Run]:
        codes: set[int] = set()
        for subject in subjects:
            if rows := self._timeline.rows.get(subject):
                codes.update(self._timeline.run[rows.start : rows.stop].tolist())
        return [self._history.runs[self._timeline.run_ids[code]] for code in codes]

    def _run_at(self, row: int) -> Run:
        return self._history.runs[self._timeline.run_ids[self._timeline.run.item(row)]]

    @cached_property
    def _tests_on(self) -> dict[str, list[str]]:
        tests = defaultdict(list)
        for state in self._project.tests.values():
            for table_id in () if state.test.suite else state.test.tables:
                tests[table_id].append(state.id)
        return tests

    @cached_property
    def _runs_by_step(self) -> dict[tuple[str, str, str], list[Run]]:
        runs = defaultdict(list)
        for run in self._history.runs.values():
            runs[run.step].append(run)
        return runs


def _earliest(*times: float | None) -> float | None:
    return min((time for time in times if time is not None), default=None)
