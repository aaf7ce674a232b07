"""What the warehouse holds, in our own vocabulary. Times are seconds since 1970, UTC."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from report.model.lineage import ColumnId, SqlChange, TableLineage
from report.model.selectors import Term
from report.model.wording import series

if TYPE_CHECKING:
    import pandas as pd


class Status(IntEnum):
    """A status, from best to worst. A successful build is PASS, a partial one FAIL and a failed one ERROR."""

    PASS = 0
    SKIPPED = 1
    UNKNOWN = 2
    WARN = 3
    FAIL = 4
    ERROR = 5


STATUS_NAMES = tuple(status.name.lower() for status in Status)
# dbt also builds functions and runs hooks. They can fail like a model, but hold no rows.
TABLE_KINDS = ("model", "seed", "snapshot", "source", "table")
TESTED_KINDS = ("test", "unit_test", "source", "check")

TestKind = Literal["data", "unit", "anomaly", "schema", "freshness"]


class Column(Struct):
    name: str
    type: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    meta: dict[str, Any] = {}


class Resource(Struct, kw_only=True):
    """What dbt's nodes and tests have in common."""

    id: str
    # The project's name, which is set only in a report of several projects.
    project: str = ""
    # False if it is known only from results or references, so that its tags and parents are unknown.
    in_metadata: bool = True
    path: str = ""
    description: str = ""
    owners: tuple[str, ...] = ()
    group_owners: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    # True if its stored tags or parents, or a column's tags, were cut short or garbled, so that a mark may be lost.
    tags_unreadable: bool = False
    # When its metadata was last written.
    defined_at: float = 0.0
    meta: dict[str, Any] = {}


class Node(Resource, kw_only=True):
    """A model, seed, snapshot, source, exposure, function or hook, or a table that only checks know of."""

    kind: str
    # The name to show, which includes its source, its version or its project where it has one.
    name: str
    # The bare name, as it is written in the dbt project.
    dbt_name: str = ""
    database: str = ""
    schema: str = ""
    alias: str = ""
    materialization: str = ""
    incremental_strategy: str = ""
    url: str = ""
    # An exposure's `owner.email`, as it is written. It may hold text that is no address.
    owner_emails: tuple[str, ...] = ()
    # dbt's checksum of its file, if the source has it.
    checksum: str = ""
    parents: tuple[str, ...] = ()
    columns: list[Column] = []
    # True if the warehouse itself listed the columns, so that the table has no others.
    has_all_columns: bool = False
    # The compiled SQL of its latest successful build, and when that took the place of other SQL, or 0 if it did not.
    # The time is infinite if a later build failed with other SQL, which may have written the table all the same.
    sql: str = ""
    sql_since: float = 0.0
    # Since when it has held no rows or a sample, because of a run with --empty or --sample.
    emptied_at: float | None = None
    # None until the SQL has been traced.
    lineage: TableLineage | None = None

    def differs_in_file(self, other: Node) -> bool:
        return bool(self.checksum and other.checksum) and self.checksum != other.checksum


class Test(Resource, kw_only=True):
    kind: TestKind
    # dbt's own name, which is long when generated.
    name: str
    # What people call it: its given name, else its type.
    label: str
    # The generic test, such as not_null; empty for a singular one.
    type: str = ""
    # The package of the generic test, such as dbt_utils.
    namespace: str = ""
    column: str = ""
    tables: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    severity: str = ""
    dimension: str = ""
    # Copies of the tables' own, stored with the test. They serve where a table has no metadata.
    table_owners: tuple[str, ...] = ()
    table_tags: tuple[str, ...] = ()
    # The tags that were stored with its results. They may differ from today's.
    result_tags: tuple[str, ...] = ()
    samples_disabled: bool = False
    settings: dict[str, Any] = {}
    # The suite of one of dqreport's own checks. dbt's tests have none.
    suite: str = ""
    # A check that its suite no longer holds, or a freshness check whose source has no thresholds.
    retired: bool = False
    # The columns that decide which rows fail, by its SQL. They are traced only for a test that fails.
    inputs: frozenset[ColumnId] = frozenset()

    @property
    def source(self) -> str:
        return "check" if self.suite else "dbt"


class Run(Struct, kw_only=True):
    """One dbt invocation, or one run of a suite of checks."""

    id: str
    started_at: float
    completed_at: float
    # False if the run is known only from its results.
    recorded: bool = True
    job: str = ""
    command: str = ""
    selection: str = ""
    target: str = ""
    project: str = ""
    url: str = ""
    git_sha: str = ""
    dbt_version: str = ""
    full_refresh: bool = False
    pull_request: bool = False
    # True if dbt stopped the run at its first failure.
    failed_fast: bool = False
    # "--empty" or "--sample", with which dbt reads none or only some of the rows.
    row_limit: str = ""
    # True if the run has no invocation row and may belong to another target.
    unconfirmed: bool = False
    suite: str = ""
    # The tests and builds that it held. Only for a run before the window, and only where no later run tells of them.
    subjects: tuple[str, ...] = ()

    @property
    def step(self) -> tuple[str, str, str]:
        """Equal for the runs that repeat one command of one job."""
        return self.job, self.command, self.selection


class Sample(Struct):
    columns: list[str]
    rows: list[list[str | None]]
    # True when the warehouse stored more rows or columns than we keep.
    trimmed: bool = False


class Series(Struct, kw_only=True):
    """One metric of an anomaly test over time, oldest first, with its expected band."""

    metric: str
    column: str
    dimension: str
    dimension_value: str
    status: Status
    times: list[float]
    values: list[float | None]
    lows: list[float | None]
    highs: list[float | None]
    anomalous: list[bool]

    @property
    def title(self) -> str:
        metric = "row count" if self.metric == "dimension" else self.metric.replace("_", " ")
        column = f" of {self.column}" if self.column else ""
        where = f" where {self.dimension or 'the dimension'} is {self.dimension_value}" if self.dimension_value else ""
        return f"{metric.capitalize()}{column}{where}"


class SubResult(Struct):
    """One metric of an anomaly test, or one change that a schema test found."""

    name: str
    column: str
    status: Status
    message: str


class Detail(Struct, kw_only=True):
    """The SQL, samples and other bulky facts of one execution."""

    sql: str = ""
    # A build's SQL before it was cut for display, up to just over the length that is traced.
    uncut_sql: str = ""
    settings: dict[str, Any] = {}
    failed_rows: int | None = None
    # Why a check stored no sample, in a sentence.
    withheld: str = ""
    parts: list[SubResult] = []
    sample: Sample | None = None
    series: list[Series] = []
    series_left_out: int = 0
    loaded_at: float | None = None
    warn_after: float | None = None
    error_after: float | None = None


class Revision(Struct, kw_only=True):
    """The SQL with which a test or model ran, beside that of an earlier run."""

    run: Run
    at: float
    # A text that is not stored is empty. Once compared, `sql` has the earlier run's times and id in place of its own.
    sql: str
    earlier_run: Run
    earlier_sql: str
    # True for a build that failed, and so changed no table.
    failed: bool = False
    # What changed, for the subject and for the ephemeral models in its SQL, by their ids. Empty until compared.
    changes: dict[str, SqlChange] = {}

    @property
    def has_same_commit(self) -> bool:
        return bool(self.run.git_sha) and self.run.git_sha == self.earlier_run.git_sha


class Gap(Struct, frozen=True):
    """Something that a source should hold, and does not."""

    # What is missing: results, samples, builds, freshness, runs, columns, or the metadata of tests, models and so on.
    subject: str
    # Where it should have been, such as a table's name.
    location: str
    notice: str
    # YAML for dbt_project.yml that may fill it.
    fix: str


class History(Struct, frozen=True, kw_only=True):
    """`executions` has one row for each test or build in each run, sorted by subject and then time:

    subject, run   categoricals of unique ids and invocation ids
    at             when it finished
    timed          whether `at` is the item's own time, and not merely the end of the run
    status         a Status
    word           the status as stored, a categorical
    seconds        how long it took
    amount         a test's failures, a source's age in seconds, or a build's affected rows
    thread         a categorical
    full_refresh
    message        only where it did not pass
    """

    executions: pd.DataFrame
    tests: dict[str, Test]
    nodes: dict[str, Node]
    # Oldest first.
    runs: dict[str, Run]
    # The last weeks of each job before the window, oldest first. They show its rhythm, however long ago it stopped.
    earlier_runs: list[Run] = []
    # When each subject that fails from the start of the window last passed, if it ever did.
    earlier_passes: dict[str, float] = {}
    # The executions around those passes, as in `executions`, and their runs.
    earlier_executions: pd.DataFrame | None = None
    runs_of_earlier: dict[str, Run] = {}
    # The SQL that ran between the last pass and the first failure of each open incident, by subject, oldest first.
    revisions: dict[str, list[Revision]] = {}
    # For each scheduled job, a function that gives its next start after a time. A paused job has None.
    schedules: dict[str, Callable[[float], float] | None] = {}
    # The details of the executions that a report shows in full, by subject and run.
    details: dict[tuple[str, str], Detail]
    # When each package's metadata last changed, keyed by kind of item and package.
    metadata_changed_at: dict[tuple[str, str], float]
    # False when another target was the last to run, so that the metadata may be that of a branch.
    metadata_is_own: bool = True
    # The run that each invocation term of the selectors means.
    picked_runs: dict[Term, str]
    tags_known: bool
    # False where Elementary's hook recorded nothing, so that there are no samples or charts, and runs may be missing.
    has_elementary: bool = True
    # Why no test has a result, where the source knows that no other window would help.
    why_no_tests: str = ""
    warehouse_kind: str
    gaps: list[Gap]
    notices: list[str]
    # In a report of several projects, each project's own History, by its name.
    parts: dict[str, History] = {}

    def lacks(self, subject: str) -> bool:
        return any(gap.subject == subject for gap in self.gaps)

    def read_by(self, subject: str) -> tuple[str, ...]:
        """Return the tables that a test's or a build's SQL reads."""
        return self.tests[subject].reads if subject in self.tests else self.nodes[subject].parents

    @property
    def projects(self) -> dict[str, History]:
        """Each project's History, keyed by the `project` of its tests and nodes."""
        return self.parts or {"": self}

    @property
    def name(self) -> str:
        if self.parts:
            return series(list(self.parts), 3)
        if named := next((run.project for run in reversed(self.runs.values()) if run.project), ""):
            return named
        ids = (key for key in (*self.tests, *self.nodes) if kind_of(key) not in ("check", "table"))
        packages = Counter(sorted(filter(None, map(package_of, ids))))
        fallback = "Data checks" if any(test.suite for test in self.tests.values()) else "dbt project"
        return max(packages, key=packages.__getitem__, default=fallback)

    @property
    def target(self) -> str:
        """The dbt target of each project's latest run."""
        latest = (
            next((run.target for run in reversed(part.runs.values()) if run.target), "")
            for part in self.projects.values()
        )
        return ", ".join(sorted(set(latest) - {""}))


def kind_of(unique_id: str) -> str:
    return unique_id.partition(".")[0]


def package_of(unique_id: str) -> str:
    return unique_id.partition(".")[2].partition(".")[0]


def is_verdict(statuses: Any) -> Any:
    """Flag, in an array or a series, the statuses that say something of the data. A skip or an unknown one does not."""
    return (statuses == Status.PASS) | (statuses >= Status.WARN)


def is_build(unique_id: str) -> bool:
    """Whether an execution of it is a build, as opposed to a test. A source's id names its freshness test."""
    return kind_of(unique_id) not in TESTED_KINDS


def readable_tables(parents: Iterable[str], nodes: Mapping[str, Node]) -> dict[str, Node]:
    """Return these parents and, as an ephemeral model's SQL stands in its reader's, what those read in turn."""
    found, pending = {}, list(parents)
    while pending:
        if (key := pending.pop()) in nodes and key not in found:
            found[key] = nodes[key]
            pending += nodes[key].parents if nodes[key].materialization == "ephemeral" else ()
    return found


def parents_first(nodes: Mapping[str, Node]) -> dict[str, list[str]]:
    """Return each node's known parents, with the nodes in an order in which they could be built."""
    parents = {node.id: [parent for parent in node.parents if parent in nodes] for node in nodes.values()}
    while True:
        try:
            return {key: parents[key] for key in TopologicalSorter(parents).static_order()}
        except CycleError as error:
            # dbt allows no cycle, but metadata from two branches can form one.
            parent, child = error.args[1][:2]
            parents[child].remove(parent)
