"""What --select and --exclude keep."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from msgspec import Struct

from report.aggregator.column_flow import ColumnFlow
from report.aggregator.graph import Graph
from report.aggregator.matching import matching_items
from report.aggregator.timeline import Flags, Timeline
from report.model.errors import ReportError
from report.model.findings import TableState, TestState
from report.model.options import Options
from report.model.selectors import Selector, Term, parse_selector


class Project(Struct, frozen=True, dict=True):
    """Every item, before any is selected."""

    tests: dict[str, TestState]
    tables: dict[str, TableState]
    graph: Graph
    timeline: Timeline
    # The runs that each invocation term picks, one for each project.
    picked_runs: dict[Term, list[str]]

    @cached_property
    def flow(self) -> ColumnFlow:
        return ColumnFlow(self.graph)


class Selection(Struct, frozen=True):
    tests: dict[str, TestState]
    tables: dict[str, TableState]
    rows: Flags


def select(project: Project, options: Options, caused_by: Callable[[set[str]], set[str]]) -> Selection:
    """`caused_by` gives the tests and builds that fail because of some items, which an audience is shown too."""
    timeline = project.timeline
    tests, tables, rows = set(project.tests), set(project.tables), np.ones(len(timeline.at), bool)
    for selector, widen in ((options.select, None), (options.within, caused_by)):
        if not selector:
            continue
        matched_tests, matched_tables, matched_rows = _matches(parse_selector(selector), project, widen)
        tests, tables, rows = tests & matched_tests, tables & matched_tables, rows & matched_rows
    for group in parse_selector(options.exclude):
        # As in dbt, excluding an exposure leaves the tables that it is built from.
        if any(term.method == "exposure" and not term.upstream for term in group):
            continue
        group_tests, group_tables = _items(group, project)
        runs = [timeline.in_runs(project.picked_runs[term]) for term in group if term.picks_run]
        if runs:
            rows &= ~np.logical_and.reduce([_rows_of(group_tests | group_tables, timeline), *runs])
        else:
            tests -= group_tests
            tables -= group_tables
    if options.within and not tests and not tables:
        raise ReportError(f"The selector {options.within} matches nothing within --select and --exclude.")
    if options.exclude and not tests and not tables:
        raise ReportError(f"--exclude {options.exclude} leaves nothing to report. Narrow it.")
    kept_tests = {key: state for key, state in project.tests.items() if key in tests}
    kept_tables = {key: state for key, state in project.tables.items() if key in tables}
    # A source's id names its freshness test as well.
    subjects = kept_tests.keys() | (kept_tables.keys() - project.tests.keys())
    return Selection(kept_tests, kept_tables, rows & _rows_of(subjects, timeline))


def _matches(
    selector: Selector, project: Project, caused_by: Callable[[set[str]], set[str]] | None
) -> tuple[set[str], set[str], Flags]:
    timeline = project.timeline
    tests: set[str] = set()
    tables: set[str] = set()
    rows = np.zeros(len(timeline.at), bool)
    for group in selector:
        group_tests, group_tables = _items(group, project)
        if caused_by:
            broken = caused_by(group_tests | group_tables)
            group_tests |= broken & project.tests.keys()
            group_tables |= broken - project.tests.keys()
        # A test chosen for its own tag or owner brings its table along.
        homes = (project.tests[test_id].test.tables for test_id in group_tests)
        group_tables |= {table for own in homes if group_tables.isdisjoint(own) for table in own}
        tests |= group_tests
        tables |= group_tables
        rows |= _up_to_runs(group, project) & _rows_of(group_tests | (group_tables - project.tests.keys()), timeline)
    return tests, tables, rows


def _items(group: tuple[Term, ...], project: Project) -> tuple[set[str], set[str]]:
    tests, tables = set(project.tests), set(project.tables)
    for term in group:
        if term.picks_run:
            ran = set(project.timeline.frame["subject"][project.timeline.in_runs(project.picked_runs[term])])
            tests &= ran
            tables &= ran
            continue
        term_tests, term_tables = matching_items(((term,),), project.tests, project.tables, project.graph)
        tests &= term_tests
        tables &= term_tables
    if not tests and not tables:
        raise ReportError(f"The selector {','.join(map(str, group))} matches no test or table. Check its spelling.")
    return tests, tables


def _up_to_runs(group: tuple[Term, ...], project: Project) -> Flags:
    """A picked run is shown as the latest, with the history that led to it."""
    timeline = project.timeline
    kept = np.ones(len(timeline.at), bool)
    for runs in (project.picked_runs[term] for term in group if term.picks_run):
        last_row = np.full(len(timeline.subjects), -1)
        in_run = np.flatnonzero(timeline.in_runs(runs))
        last_row[timeline.subject[in_run]] = in_run
        kept &= np.arange(len(kept)) <= last_row[timeline.subject]
    return kept


def _rows_of(subjects: set[str], timeline: Timeline) -> Flags:
    rows: Flags = np.array([subject in subjects for subject in timeline.subjects], bool)[timeline.subject]
    return rows
