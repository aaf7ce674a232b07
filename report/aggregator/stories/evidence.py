"""What is known of the time between a last pass and a first failure. It draws no conclusion."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from math import inf, nan
from typing import NamedTuple

from msgspec import Struct, field

from report.aggregator.selection import Project
from report.model.findings import Incident, Job
from report.model.history import History, Node, Revision, Run, Status, is_build, kind_of
from report.model.lineage import ALL, UNLISTED, ColumnId, Link, SqlChange, TableLineage
from report.model.onsets import Interval, Onset, Results
from report.model.signals import Signal
from report.model.sql_text import token_keys
from report.model.wording import DAY, HOUR

# The commands of one night's job, such as freshness after the tests, end within this time of each other.
SAME_JOB = 3 * HOUR


class Edit(NamedTuple):
    subject: str
    revision: Revision
    change: SqlChange

    @property
    def tokens(self) -> set[str]:
        """Those that the SQL has more or less often than before."""
        old, new = Counter(token_keys(self.revision.earlier_sql)), Counter(token_keys(self.revision.sql))
        return {*(old - new), *(new - old)}

    @property
    def new_words(self) -> set[str]:
        """The names, numbers and strings that the SQL did not have before."""
        new = set(token_keys(self.revision.sql)).difference(token_keys(self.revision.earlier_sql))
        return {token.strip("'").lower() for token in new}


class ColumnPath(Struct):
    """Some columns, and all that their values are made from."""

    columns: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # Those among them that come from no other table.
    origins: set[ColumnId] = set()
    # True if a join, filter or grouping lies on the way, so that other rows can give other values.
    is_mixed: bool = False
    # True if such a table also computes one of them, which may then be a sum.
    is_summed: bool = False
    # True if one of them is made from no column, as a count of rows is.
    counts_rows: bool = False
    # The keys of the joins that bring one of them in. It is null too where a key finds no match.
    join_keys: set[ColumnId] = set()

    def touched(self, table_id: str, names: Iterable[str]) -> set[str]:
        own, others = self.columns.get(table_id, set()), set(names)
        return others if ALL in own else own if ALL in others else own & others


class Upstream(Struct):
    """The tables whose new rows or SQL could have reached a failure."""

    intervals: dict[str, Interval] = {}
    edits: list[Edit] = []
    signals: list[Signal] = []
    # The models that were built again, by whether their SQL of both runs is known.
    compared: list[str] = []
    not_stored: list[str] = []
    # The rows that each table gained or lost, for those that are built whole. It is NaN without both counts.
    growth: dict[str, float] = {}
    # False if every table that was read is a stored one that was not built again.
    has_new_rows: bool = False


class Evidence:
    def __init__(
        self,
        project: Project,
        history: History,
        results: Results,
        signals: list[Signal],
        stopped_jobs: list[tuple[Job, Incident]],
    ) -> None:
        self.stopped_jobs = stopped_jobs
        self.project, self.history, self.results, self.nodes = project, history, results, history.nodes
        self.runs = history.runs_of_earlier | history.runs
        self._signals = {(signal.subject, signal.run): signal for signal in signals}
        self._messages, self._amounts = (results.frame[name].to_numpy() for name in ("message", "amount"))
        self.path = cache(self._path)

    def run_of(self, row: int) -> Run:
        return self.runs[self.results.run(row)]

    def message(self, onset: Onset) -> str:
        """It may quote personal data, so it is only searched and never shown."""
        return str(self._messages[onset.row])

    def own_revisions(self, onset: Onset) -> list[Revision]:
        return [each for each in self.history.revisions.get(onset.subject, ()) if each.at == onset.at]

    def own_edits(self, onset: Onset) -> list[Edit]:
        revisions = self.own_revisions(onset)
        return [Edit(key, revision, change) for revision in revisions for key, change in revision.changes.items()]

    def upstream(self, onset: Onset) -> Upstream:
        found, results = Upstream(), self.results
        read = self.history.read_by(onset.subject)
        for node, interval, before, after in results.upstream(read, results.interval_of(onset), self.nodes):
            found.intervals[node.id] = interval
            is_ephemeral = node.materialization == "ephemeral"
            # A table that dbt does not build can change at any time.
            found.has_new_rows |= before != after or node.kind == "source" or (after < 0 and not is_ephemeral)
            holder = interval.reader if is_ephemeral else node.id
            revisions = [
                each
                for each in self.history.revisions.get(holder, ())
                if interval.start < each.at <= interval.end and not each.failed
            ]
            if len(revisions) < 2 or token_keys(revisions[0].earlier_sql) != token_keys(revisions[-1].sql):
                found.edits += [
                    Edit(node.id, each, each.changes[node.id]) for each in revisions if node.id in each.changes
                ]
            if before == after or node.kind == "source":
                continue
            if signal := self._signals.get((node.id, results.run(after))):
                found.signals.append(signal)
            if node.materialization == "table" or node.kind == "seed":
                found.growth[node.id] = self._count(after) - self._count(before)
            commit = self.run_of(after).git_sha
            has_same_commit = before >= 0 and commit and commit == self.run_of(before).git_sha
            is_stored = bool(revisions) and all(each.sql and each.earlier_sql for each in revisions)
            if node.kind == "seed" and not has_same_commit and onset.earlier_row >= 0:
                earlier_run = self.run_of(before if before >= 0 else onset.earlier_row)
                is_stored, edits = self._seed_edits(node, earlier_run, after)
                found.edits += edits
            (found.compared if is_stored or has_same_commit else found.not_stored).append(node.id)
        return found

    def _seed_edits(self, seed: Node, earlier_run: Run, row: int) -> tuple[bool, list[Edit]]:
        """Return whether it is known if a seed changed, and the change. Its metadata is rewritten when it does."""
        run = self.run_of(row)
        slack = min(SAME_JOB, (run.started_at - earlier_run.completed_at) / 2)
        since = earlier_run.completed_at + slack
        if 0 < seed.defined_at <= since:
            return True, []
        # Some projects rewrite all metadata on every run.
        if since < self._oldest_definition or not since < seed.defined_at <= run.completed_at + slack:
            return False, []
        revision = Revision(run=run, at=float(self.results.at[row]), sql="", earlier_run=earlier_run, earlier_sql="")
        return True, [Edit(seed.id, revision, SqlChange(frozenset([ALL]), changes_rows=True))]

    @cached_property
    def _oldest_definition(self) -> float:
        return min((node.defined_at for node in self.nodes.values() if node.defined_at > 0), default=inf)

    def _count(self, row: int) -> float:
        amount = self._amounts.item(row) if row >= 0 else nan
        return amount if amount >= 0 else nan

    def was_steady(self, table_id: str, until: float) -> bool:
        """Return whether a table's last builds, up to three, had the same number of rows."""
        last = self.results.last_pass(table_id, until)
        counts = [self._count(row) for row in range(self.results.rows(table_id).start, last + 1)[-3:]]
        return all(count == counts[-1] for count in counts)

    def is_dated(self, onset: Onset) -> bool:
        """Return False if the nights between an onset and the result before it were not read."""
        is_across = self.results.run(onset.earlier_row) not in self.history.runs
        return not is_across or onset.at - self.results.interval_of(onset).start < 2 * DAY

    def troubles(self, onset: Onset) -> list[Onset]:
        """Return the failed builds, and then the stale sources, that were open upstream. The newest come first."""
        graph = self.project.graph
        read = self.history.read_by(onset.subject)
        found = [
            other
            for table_id in graph.members(graph.of(read) | graph.upstream(read))
            for other in self.onsets_by_table.get(table_id, ())
            if other.subject == table_id != onset.subject and other.closed_at > onset.at
            if other.at <= onset.at or (kind_of(table_id) == "source" and other.at <= onset.at + SAME_JOB)
            if is_build(table_id) or other.status != Status.ERROR
        ]
        return sorted(found, key=lambda other: (not is_build(other.subject), -other.at))

    def origin_of(self, signal: Signal, upstream: Upstream) -> Signal:
        return next((each for each in upstream.signals if each.subject == signal.origin), signal)

    def _path(self, starts: frozenset[ColumnId]) -> ColumnPath:
        path, pending = ColumnPath(), sorted(starts)
        while pending:
            table_id, name = pending.pop()
            if table_id not in self.nodes or name in path.columns[table_id]:
                continue
            path.columns[table_id].add(name)
            node = self.nodes[table_id]
            if not node.parents or not node.lineage:
                path.origins.add((table_id, ALL if name == UNLISTED else name))
                continue
            is_mixed = bool(node.lineage.row_origins)
            path.is_mixed |= is_mixed
            for key in node.lineage.resolve(name):
                origins = node.lineage.columns[key]
                path.columns[table_id].add(key)
                path.counts_rows |= not origins
                if is_mixed:
                    path.is_summed = path.is_summed or any(link is not Link.COPY for link in origins.values())
                    path.join_keys |= _join_keys(node.lineage, key)
                pending += origins
        return path

    def row_path(self, tables: Iterable[str]) -> ColumnPath:
        """Return the columns that decide the rows of these tables."""
        lineages = (self.nodes[key].lineage for key in tables)
        return self.path(frozenset(column for lineage in lineages if lineage for column in lineage.row_origins))

    def copied_from(self, column: ColumnId) -> list[ColumnId]:
        """Return the columns upstream of which this one is a plain copy, nearest first."""
        chain = [column]
        while (lineage := self.nodes[chain[-1][0]].lineage) and len(
            origins := lineage.columns.get(chain[-1][1], {})
        ) == 1:
            [(origin, link)] = origins.items()
            if link is not Link.COPY or origin in chain:
                break
            chain.append(origin)
        return chain[1:]

    def sources_behind(self, table_id: str) -> frozenset[str]:
        """Return the sources that a table reads with no stored table, and so no row count, in between."""
        found, pending = set(), list(self.nodes[table_id].parents)
        while pending:
            if (key := pending.pop()) in self.nodes and key not in found:
                found.add(key)
                pending += self.nodes[key].parents if self.nodes[key].materialization in ("view", "ephemeral") else ()
        return frozenset(key for key in found if kind_of(key) == "source")

    def passed_with(self, test_id: str, onset: Onset) -> bool:
        """Return whether a test passed on the data on which another began to fail."""
        row = self.results.last_pass(test_id, onset.at + SAME_JOB)
        is_later = row >= 0 and self.results.at[row] > max(self.results.interval_of(onset).start, onset.at - SAME_JOB)
        return is_later and self.results.run(row) != self.results.run(onset.earlier_row)

    def began_with(self, other: Onset, onset: Onset, upstream: Upstream, table_id: str) -> bool:
        """Return whether `other`, on this table, began on the data that `onset` was the first to see."""
        if other.at > onset.at + SAME_JOB or other.closed_at <= onset.at:
            return False
        start = (upstream.intervals.get(table_id) or self.results.interval_of(onset)).start
        is_later = other.at > min(start, onset.at - SAME_JOB * (onset.earlier_row < 0))
        return is_later and self.results.run(other.row) != self.results.run(onset.earlier_row)

    def first_run_with(self, subject: str) -> tuple[Run, Run] | None:
        """Return the run that first held a new subject, after the last run of the same command without it."""
        rows = self.results.rows(subject)
        if subject in self.history.earlier_passes or self.results.last_pass(subject, inf) >= 0:
            return None
        first = self.run_of(rows.start)
        earlier = self._previous_runs.get(first.id)
        defined_at = (self.history.tests.get(subject) or self.nodes[subject]).defined_at
        if not earlier or 0 < defined_at < earlier.started_at:
            return None
        # Before the window, only the nights around its definition were read.
        return (earlier, first) if earlier.id in self.history.runs or first.started_at < defined_at + DAY else None

    @cached_property
    def _previous_runs(self) -> dict[str, Run]:
        previous, latest = {}, dict[object, Run]()
        for run in sorted(self.runs.values(), key=lambda run: run.started_at):
            if run.recorded and not run.row_limit and run.command != "retry":
                if run.step in latest and not latest[run.step].failed_fast:
                    previous[run.id] = latest[run.step]
                latest[run.step] = run
        return previous

    @cached_property
    def onsets_by_table(self) -> dict[str, list[Onset]]:
        """The onsets of each table's builds, tests and freshness."""
        by_table, tests = defaultdict(list), self.history.tests
        for onset in self.results.onsets:
            for table_id in tests[onset.subject].tables if onset.subject in tests else (onset.subject,):
                by_table[table_id].append(onset)
        return by_table

    @cached_property
    def onsets_in_copies(self) -> dict[str, list[Onset]]:
        """For each table, the onsets in the children that have its very rows, with no join or filter."""
        by_table: dict[str, list[Onset]] = defaultdict(list)
        for table_id, onsets in self.onsets_by_table.items():
            node = self.nodes.get(table_id)
            is_copy = node and len(node.parents) == 1 and node.lineage and not node.lineage.row_origins
            if node and is_copy and node.materialization in ("table", "view"):
                by_table[node.parents[0]] += onsets
        return by_table

    @cached_property
    def tests_by_column(self) -> dict[ColumnId, list[str]]:
        by_column = defaultdict(list)
        for state in self.project.tests.values():
            if len(state.columns) == 1:
                by_column[state.test.tables[0], state.columns[0]].append(state.id)
        return by_column


def _join_keys(lineage: TableLineage, name: str) -> set[ColumnId]:
    """A table's rows are taken to be those of the parent from which its first column comes."""
    leading = {key for key, _ in next(iter(lineage.columns.values()))}
    if leading.issuperset(key for key, _ in lineage.columns[name]):
        return set()
    return lineage.row_origins if len({key for key, _ in lineage.row_origins}) > 1 else set()
