"""Everything that an output may show. Times are seconds since 1970, UTC."""

from __future__ import annotations

import math
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Literal
from zoneinfo import ZoneInfo

from msgspec import Struct, field

from report.model import wording
from report.model.acknowledgements import Acknowledgement, Lapse
from report.model.advice import Audit
from report.model.exposures import ExposureVerdict
from report.model.history import TABLE_KINDS, Column, Detail, Node, Run, Test
from report.model.privacy import Privacy
from report.model.signals import Signal
from report.model.stories import Story

if TYPE_CHECKING:
    import numpy as np
    import numpy.typing as npt
    import pandas as pd

GREEN_FROM = 90
YELLOW_FROM = 70
FLAKY_INCIDENTS = 3
NOT_RUN = "not_run"
UNOWNED = "unowned"
OTHER = "other"
LAYERS = ("bronze", "silver", "gold")
# The order in which statuses are counted and listed.
TOTALS_ORDER = ("pass", "warn", "fail", "error", "skipped", "unknown")
URGENCY = ("fail", "error", "warn", "unknown", "skipped", NOT_RUN, "pass")


class Score(Struct, frozen=True):
    passed: int = 0
    total: int = 0
    # Coverage is the share of the score's tables that have a test with a result.
    tested_tables: int = 0
    tables: int = 0
    overdue_tests: int = 0
    unbuilt_tables: int = 0
    stopped_jobs: int = 0

    @property
    def percent(self) -> float | None:
        return 100 * self.passed / self.total if self.total else None

    @property
    def text(self) -> str:
        return wording.percent(self.passed, self.total)

    @property
    def held_back(self) -> str:
        """Why a score high enough for green is yellow, or nothing."""
        if not self.total or 100 * self.passed < GREEN_FROM * self.total:
            return ""
        reasons = []
        if self.stopped_jobs:
            reasons.append(f"{wording.count(self.stopped_jobs, 'job has', 'jobs have')} stopped")
        if self.overdue_tests:
            reasons.append(f"{wording.count(self.overdue_tests, 'test is', 'tests are')} overdue")
        if self.unbuilt_tables:
            reasons.append(f"{wording.count(self.unbuilt_tables, 'table was', 'tables were')} not built")
        return wording.series(reasons)

    @property
    def badge(self) -> str:
        if not self.total:
            return "grey"
        if 100 * self.passed < YELLOW_FROM * self.total:
            return "red"
        return "yellow" if 100 * self.passed < GREEN_FROM * self.total or self.held_back else "green"


class Reach(Struct):
    tables: int = 0
    exposures: tuple[str, ...] = ()
    # The columns of the subject's table from which it was traced. With none, it is all that lies downstream.
    columns: tuple[str, ...] = ()
    # The ids of all the nodes that it reaches, if it was traced from columns.
    nodes: tuple[str, ...] = ()


class Phase(Struct, kw_only=True):
    """A stretch of an incident with one status, as it was when it began."""

    status: str
    at: float
    message: str
    amount: float | None
    summary: str = ""


class Incident(Struct, kw_only=True, eq=False):
    # The same in every report, even once its start has left the window.
    id: str = ""
    subject: str
    # Only alerts make incidents of drops in rows, which have the kind "volume".
    kind: Literal["test", "build", "job", "volume"]
    # An open incident has the status of its latest verdict, and a closed one has its worst.
    status: str
    opened_at: float
    closed_at: float | None
    # True if it closed because its subject left the project, which is no fix.
    removed: bool = False
    # True if it was already open at the subject's first result in the window.
    at_least: bool
    # The id of the run in which it opened. A stopped job has none.
    run: str
    # The message and amount are those of the result with which it took its status.
    message: str
    amount: float | None
    summary: str = ""
    # Each status that it has had, oldest first. The list is empty if the status never changed.
    phases: list[Phase] = []
    new: bool = False
    fixed: bool = False
    # The id of its story while it is open, and the failed build or stale source that it is likely to come from.
    story: str = ""
    cause: Incident | None = None
    reach: Reach = field(default_factory=Reach)
    # The tests and builds that it made dbt skip, at any time.
    stopped: list[str] = []
    # While it is open: the entry that acknowledges it, or else why an entry that names it does not.
    acknowledged: Acknowledgement | None = None
    lapse: Lapse | None = None

    @property
    def is_build(self) -> bool:
        return self.kind == "build"

    @property
    def since(self) -> float:
        """When it took its status: the latest such time while it is open, and the first once it has closed."""
        if not self.phases:
            return self.opened_at
        phases = reversed(self.phases) if self.closed_at is None else self.phases
        return next((phase.at for phase in phases if phase.status == self.status), self.opened_at)

    @property
    def worsened_at(self) -> float | None:
        """When it turned from another status to `fail` or `error`."""
        return self.since if self.since > self.opened_at and self.status != "warn" else None


class State(Struct, kw_only=True, eq=False):
    """Where a test or a table's build stands."""

    id: str
    # The project's name, which is set only in a report of several projects.
    project: str
    owners: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    layers: tuple[str, ...] = ()
    # Whether values from the data that it touched may be shown, and why not.
    privacy: Privacy = Privacy.OPEN
    # Results before this time are private too, as the SQL that made their data is not the SQL that was traced.
    private_before: float = 0.0
    status: str = NOT_RUN
    # The status as the warehouse stored it.
    word: str = ""
    at: float | None = None
    run: str = ""
    seconds: float | None = None
    amount: float | None = None
    # The median over the results that ran through. A build is compared only with builds of the same kind.
    median_seconds: float | None = None
    message: str = ""
    # One plain sentence on what is wrong.
    summary: str = ""
    last_verdict: str = ""
    last_verdict_at: float | None = None
    # When a run first showed that it had left the project.
    removed_at: float | None = None
    # The number of incidents within its last 30 verdicts.
    recent_incidents: int = 0
    # Its open incident, and the incident that made dbt skip it in its latest run.
    incident: Incident | None = None
    stopped_by: Incident | None = None
    # The detail of its latest execution. If that was skipped or crashed, it is of an earlier one, at `detail_at`.
    detail: Detail | None = None
    detail_at: float | None = None
    # Its rows in Findings.executions.
    rows: range = range(0)

    @property
    def removed(self) -> bool:
        return self.removed_at is not None


class TestState(State, kw_only=True, eq=False):
    test: Test
    # Its table and column, in words.
    place: str
    dimension: str
    # The keys of the columns of its table that it tests.
    columns: tuple[str, ...] = ()
    overdue: bool = False
    # True if it has warned on nearly every run for two weeks.
    noise: bool = False
    # What was left out of its detail and why, in a sentence.
    withheld: str = ""

    @property
    def flaky(self) -> bool:
        return self.recent_incidents >= FLAKY_INCIDENTS

    @property
    def title(self) -> str:
        return f"{self.test.label} on {self.place}" if self.place else self.test.label


class Downtime(Struct, frozen=True):
    start: float
    end: float
    # The incidents of the table's tests and build, and those that made dbt skip it. A skip may have no known cause.
    incidents: list[Incident]


class Uptime(Struct, frozen=True, kw_only=True):
    target: float
    # Uptime is measured from the table's first result to the end of the window.
    seconds: float
    downtimes: list[Downtime]
    is_down: bool
    # The seconds of downtime on each day, by its position in Trend.days.
    down_by_day: dict[int, float]
    # The positions of the days on which neither its build nor any of its tests had a result.
    silent_days: list[int]

    @property
    def down_seconds(self) -> float:
        return sum(each.end - each.start for each in self.downtimes)

    @property
    def percent(self) -> float:
        """The uptime in percent, rounded down to hundredths."""
        if not self.seconds:
            return 0 if self.is_down else 100
        return math.floor(round(10_000 * (1 - self.down_seconds / self.seconds), 6)) / 100

    @property
    def budget(self) -> float:
        return self.seconds * (100 - self.target) / 100

    @property
    def budget_left(self) -> float:
        return self.budget - self.down_seconds

    @property
    def met(self) -> bool:
        return self.budget_left >= 0 if self.seconds else not self.is_down


class ColumnState(Struct):
    # Its name in lower case, as in the table's lineage, and as it is written.
    key: str
    name: str
    # What the project's YAML says of it, if anything.
    declared: Column | None = None
    # The ids of its current tests.
    tests: list[str] = []
    is_personal: bool = False
    # True if `name` stands in for a name that was made from a cell value.
    is_name_withheld: bool = False


class TableState(State, kw_only=True, eq=False):
    node: Node
    columns: list[ColumnState] = []
    # True if its layer rests only on its place among other tables, which is too little for most advice.
    layer_is_guess: bool = False
    # True if its SQL does not name a parent with personal data, which a macro must then have read.
    quotes_personal_data: bool = False
    score: Score = Score()
    tests: list[str] = []
    uptime: Uptime | None = None
    # How long its latest successful build took.
    success_seconds: float | None = None
    slower: bool = False

    @property
    def title(self) -> str:
        return self.node.name

    @property
    def slowdown(self) -> float | None:
        """Its latest successful build as a multiple of the median."""
        return (self.success_seconds or 0) / self.median_seconds if self.median_seconds else None

    @property
    def misses_target(self) -> bool:
        return self.uptime is not None and not self.uptime.met

    @property
    def unbuilt(self) -> bool:
        return self.status in ("fail", "error", "skipped")

    @property
    def is_stored(self) -> bool:
        """An ephemeral model, function or hook is no table, unless someone tests it as one."""
        holds_rows = self.node.kind in TABLE_KINDS and self.node.materialization != "ephemeral"
        return not self.removed and (holds_rows or bool(self.tests))


class Problem(Struct, kw_only=True):
    """One cause, with the items that are skipped because of it."""

    # None when no cause was found, or it lies outside the selection.
    incident: Incident | None
    since: float
    new: bool
    skipped_tables: list[str] = []
    skipped_tests: list[str] = []


class Job(State, kw_only=True, eq=False):
    """Its status is `error` while it has stopped, and its owners and tags are those of what it runs."""

    name: str
    # The tests and builds that it runs.
    subjects: tuple[str, ...] = ()
    # The ids of its runs in the window, oldest first.
    runs: list[str]
    last_started_at: float
    # When each missed run was due.
    missed: list[float] = []
    # While it has stopped: its tests, or else its builds, that have not run since.
    waiting: tuple[str, ...] = ()

    @property
    def overdue(self) -> bool:
        return self.incident is not None

    @property
    def title(self) -> str:
        return self.name


class Steps(Struct, frozen=True, kw_only=True):
    """A run's tests and builds in columns, in the order in which they finished."""

    subjects: list[str]
    statuses: list[int]
    threads: list[int]
    # Starts are in seconds from the first step's.
    starts: list[float]
    seconds: list[float]
    # The positions of the longest chain of steps that each waited for the one before.
    critical_path: list[int]

    @property
    def critical_seconds(self) -> float:
        return sum(self.seconds[position] for position in self.critical_path)


class RunState(Struct):
    run: Run
    # The number of its tests and builds in each status that occurs, from best to worst.
    counts: dict[str, int]
    # Steps are kept only for the latest run of each job.
    steps: Steps | None = None

    @property
    def status(self) -> str:
        return next(reversed(self.counts), NOT_RUN)


class Trend(Struct, frozen=True, kw_only=True):
    days: list[date]
    # When each day starts, and then when the last one ends.
    bounds: npt.NDArray[np.float64]
    # counts[day, status] is the number of tests whose last result of that day had that Status.
    counts: npt.NDArray[np.int64]
    # The days on which fewer than half of the usual number of tests ran.
    thin: list[bool]
    # These have a row for each of Findings.tables, and a column for each day.
    table_passed: npt.NDArray[np.int64]
    table_total: npt.NDArray[np.int64]


class Findings(Struct, frozen=True, kw_only=True, dict=True):
    project: str
    env: str
    as_of: float
    days_back: int
    zone: ZoneInfo
    selection: str
    latest_result_at: float | None
    # New and fixed incidents are those from this time on.
    changes_since: float | None
    verdict: str
    overall: Score
    # groups[kind][name] is the score of a layer, owner, tag or dimension, or of one of several projects.
    groups: dict[str, dict[str, Score]]
    totals: dict[str, int]
    tests: dict[str, TestState]
    tables: dict[str, TableState]
    # What to show in place of a column's name that was made from a cell value, by table and key.
    withheld_names: dict[str, dict[str, str]]
    exposures: dict[str, Node]
    # The verdict on each of those, worst first.
    exposure_verdicts: dict[str, ExposureVerdict]
    # Newest first.
    incidents: list[Incident]
    # Most urgent first.
    problems: list[Problem]
    stories: list[Story]
    # Those on each table's latest successful build, oldest first.
    signals: list[Signal]
    # The latest signal of each table whose sharp drop still stands, even if a quiet day's build has followed it.
    sharp_drops: list[Signal]
    jobs: list[Job]
    runs: dict[str, RunState]
    trend: Trend
    audit: Audit
    # As in History, for the selected items, with withheld messages replaced.
    executions: pd.DataFrame
    # The places that should have held something, and did not.
    gaps: list[str]
    notices: list[str]
    # The web address of the project's repository, if the settings give it.
    repository_url: str = ""

    @property
    def score(self) -> float | None:
        return self.overall.percent

    @property
    def badge(self) -> str:
        return self.overall.badge

    @cached_property
    def current_tests(self) -> list[TestState]:
        """The tests that count: those that have a result and are not removed."""
        return [state for state in self.tests.values() if not state.removed and state.status != NOT_RUN]

    @cached_property
    def never_run(self) -> list[TestState]:
        return [state for state in self.tests.values() if not state.removed and state.status == NOT_RUN]

    @cached_property
    def states(self) -> dict[str, TestState | TableState | Job]:
        """Every test, table and job by its id. A source's id names its freshness test, if it has one."""
        return {**self.tables, **self.tests, **{job.id: job for job in self.jobs}}

    @cached_property
    def affected_exposures(self) -> set[str]:
        return {key for story in self.stories for key in story.reach.exposures if key in self.exposures}

    def subject_of(self, incident: Incident) -> TestState | TableState | Job:
        return self.states[incident.subject]
