"""A verdict for each exposure, from the troubles that reach it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, reduce
from math import inf, nextafter
from operator import or_

from msgspec import Struct

from report.aggregator.selection import Project
from report.aggregator.stories.symptoms import Symptom, symptom_of
from report.aggregator.volumes import latest_signals, sharp_drops
from report.model.exposures import VERDICTS, ExposureVerdict, TroubleKind
from report.model.findings import UNOWNED, Incident, Job, State, TestState
from report.model.history import History, Node, kind_of
from report.model.onsets import Results
from report.model.signals import Signal
from report.model.stories import Story

_BY_SYMPTOM: dict[Symptom, TroubleKind] = {
    Symptom.LATE: "late",
    Symptom.DUPLICATES: "duplicates",
    Symptom.ROW_COUNT: "row_count",
    Symptom.ORPHANS: "unmatched",
    Symptom.NULLS: "blanks",
    Symptom.SCHEMA: "structure",
}


class _Trouble(Struct, frozen=True, kw_only=True):
    kind: TroubleKind
    breaks: bool
    # The exposures that it reaches, as a set of the graph's nodes.
    reach: int
    since: float
    at_least: bool = False
    # When its subject last passed before it, if that is known.
    passed_at: float | None
    owners: tuple[str, ...]
    story: str = ""


class ExposureJudge:
    """Every argument is of the whole project, and the states are filled."""

    def __init__(
        self,
        project: Project,
        history: History,
        jobs: list[Job],
        incidents: list[Incident],
        stories: list[Story],
        signals: list[Signal],
    ) -> None:
        self._project, self._graph, self._timeline, self._history = project, project.graph, project.timeline, history
        self._states: dict[str, State] = {**project.tables, **project.tests, **{job.id: job for job in jobs}}
        self._incidents, self._stories = incidents, stories
        self._story_ranks = {story.id: rank for rank, story in enumerate(stories)}
        self._tests = [test for test in project.tests.values() if not test.removed and test.at is not None]
        self._results = Results(self._timeline.frame)
        self._exposures = self._graph.of(key for key, node in self._graph.nodes.items() if node.kind == "exposure")
        self._end_of_run = cache(self._find_end_of_run)
        self._troubles = defaultdict(list)
        for trouble in (
            *self._emptied(),
            *(trouble for story in stories for trouble in self._of_story(story)),
            *self._skipped_builds(),
            *self._of_signals(signals),
            *self._silent_tests(),
        ):
            for key in self._graph.members(trouble.reach & self._exposures):
                self._troubles[key].append(trouble)

    def verdicts(self) -> dict[str, ExposureVerdict]:
        """Return the verdicts by id, worst first."""
        found = [self._judge(node) for node in self._graph.nodes.values() if node.kind == "exposure"]
        found.sort(key=lambda each: (VERDICTS.index(each.verdict), each.node.name.casefold(), each.id))
        return {each.id: each for each in found}

    def _judge(self, node: Node) -> ExposureVerdict:
        upstream = set(self._graph.members(self._graph.upstream([node.id])))
        tests = {test.id: test for key in upstream for test in self._tests_by_table.get(key, ())}
        tables = [self._project.tables[key] for key in upstream & self._project.tables.keys()]
        times = [state.at for state in (*tables, *tests.values()) if state.at is not None and not state.removed]
        reaching = self._troubles[node.id]
        is_broken = any(each.breaks for each in reaching)
        deciding = [each for each in reaching if each.breaks == is_broken]
        first = min(deciding, key=lambda each: each.since, default=None)
        told = {each.story for each in reaching} & self._story_ranks.keys()
        owners = (owner for each in deciding for owner in each.owners if owner != UNOWNED)
        return ExposureVerdict(
            node=node,
            verdict="broken" if is_broken else "warning" if deciding else "ok" if times else "unknown",
            troubles=tuple(dict.fromkeys(each.kind for each in deciding)),
            stories=tuple(sorted(told, key=self._story_ranks.__getitem__)),
            since=first.since if first else None,
            at_least=bool(first and first.at_least),
            owners=tuple(dict.fromkeys(owners)),
            last_ok_at=self._last_ok(node, deciding) if deciding else max(times, default=None),
            refreshed_at=self._refreshed_at(node),
            tests=len(tests),
        )

    @cached_property
    def _tests_by_table(self) -> dict[str, list[TestState]]:
        tests = defaultdict(list)
        for test in self._tests:
            for key in test.test.tables:
                tests[key].append(test)
        return tests

    def _of_story(self, story: Story) -> Iterator[_Trouble]:
        """An exposure is told of the failures that reach it. If only their cause does, it is told of the first."""
        reach = self._graph.of([*story.reach.exposures, *story.tables])
        breaks = story.status != "warn"
        worst = [each for each in story.incidents if (each.status != "warn") == breaks]
        reaches = list(map(self._reach_of, worst))
        rest = reach & ~reduce(or_, reaches, 0)
        owners = _in_charge(story)
        for incident, own in zip(worst, reaches, strict=True):
            yield _Trouble(
                kind=self._kind(story, incident),
                breaks=breaks,
                reach=reach & own | (rest if incident is worst[0] else 0),
                since=incident.since,
                at_least=incident.at_least and incident.since == incident.opened_at,
                passed_at=self._passed_before(incident.subject, incident.opened_at),
                owners=owners,
                story=story.id,
            )

    def _reach_of(self, incident: Incident) -> int:
        state = self._states[incident.subject]
        return self._below(state.subjects) if isinstance(state, Job) else self._graph.of(incident.reach.exposures)

    def _kind(self, story: Story, incident: Incident) -> TroubleKind:
        state, cause = self._states[incident.subject], story.cause
        if cause.kind == "job":
            return "stopped"
        if cause.kind == "stale":
            return "late"
        if not isinstance(state, TestState):
            return "values" if incident.status == "warn" else "not_refreshed"
        if incident.status == "error":
            return "not_refreshed" if incident.cause and incident.cause.is_build else "check_error"
        if cause.signal:
            return _signal_kind(cause.signal)
        return "logic" if state.test.kind == "unit" else _BY_SYMPTOM.get(symptom_of(state), "values")

    def _emptied(self) -> Iterator[_Trouble]:
        """A table that is not built again from an emptied one keeps its rows, so only direct readers are reached."""
        for node in self._graph.nodes.values():
            for key in node.parents if node.kind == "exposure" else ():
                if (table := self._project.tables.get(key)) and (since := table.node.emptied_at) is not None:
                    yield self._trouble("emptied", table, since, self._graph.of([node.id]), breaks=True)

    def _skipped_builds(self) -> Iterator[_Trouble]:
        """A skipped table stays old until it is built, even once the failure that stopped it has been fixed."""
        stories = {story.id: story for story in self._stories}
        for table in self._project.tables.values():
            if table.status != "skipped" or table.removed:
                continue
            story = stories.get(table.stopped_by.story) if table.stopped_by else None
            since, reach = self._unbroken_since(table), self._below([table.id])
            yield self._trouble("not_refreshed", table, since, reach, breaks=True, story=story)

    def _of_signals(self, signals: list[Signal]) -> Iterator[_Trouble]:
        tables = self._project.tables
        for signal in (*latest_signals(signals, self._timeline, tables), *sharp_drops(signals, tables)):
            owners, reach = tables[signal.origin].owners, self._below([signal.subject])
            passed_at = self._passed_before(signal.subject, signal.since)
            kind = _signal_kind(signal)
            yield _Trouble(kind=kind, breaks=False, reach=reach, since=signal.since, passed_at=passed_at, owners=owners)

    def _silent_tests(self) -> Iterator[_Trouble]:
        """An overdue test counts from its last result, as nothing has been checked since."""
        for test in self._tests:
            if test.status in ("skipped", "unknown"):
                yield self._trouble("unchecked", test, self._unbroken_since(test), self._below(test.test.tables))
            elif test.overdue and test.at is not None:
                passed_at, reach = self._passed_before(test.id, inf), self._below(test.test.tables)
                yield _Trouble(
                    kind="unchecked", breaks=False, reach=reach, since=test.at, passed_at=passed_at, owners=test.owners
                )
        for table in self._project.tables.values():
            if table.status == "unknown" and not table.removed:
                yield self._trouble("unchecked", table, self._unbroken_since(table), self._below([table.id]))

    def _trouble(
        self,
        kind: TroubleKind,
        state: State,
        since: float,
        reach: int,
        *,
        breaks: bool = False,
        story: Story | None = None,
    ) -> _Trouble:
        return _Trouble(
            kind=kind,
            breaks=breaks,
            reach=reach,
            since=since,
            passed_at=self._passed_before(state.id, since),
            owners=_in_charge(story) if story else state.owners,
            story=story.id if story else "",
        )

    def _below(self, ids: Iterable[str]) -> int:
        ids = list(ids)
        return self._graph.of(ids) | self._graph.downstream(ids)

    def _unbroken_since(self, state: State) -> float:
        """Return when a test or build took the status that it has had ever since."""
        status, first = self._timeline.status, state.rows[-1]
        while first > state.rows.start and status[first - 1] == status[first]:
            first -= 1
        return float(self._timeline.at[first])

    def _passed_before(self, subject: str, instant: float) -> float | None:
        if isinstance(job := self._states.get(subject), Job):
            runs = (*self._history.earlier_runs, *(self._history.runs[key] for key in job.runs))
            ends = (run.completed_at for run in runs if run.job == job.name or run.id in job.runs)
            return max((end for end in ends if end < instant), default=None)
        row = self._results.last_pass(subject, nextafter(instant, -inf))
        return float(self._results.at[row]) if row >= 0 else self._history.earlier_passes.get(subject) or None

    def _last_ok(self, exposure: Node, troubles: list[_Trouble]) -> float | None:
        """Go back to when all these last passed, and on past any other incident that was open then."""
        passes = [each.passed_at for each in troubles if each.passed_at is not None]
        if not passes or min(troubles, key=lambda each: each.since).passed_at is None:
            return None
        good, end = min(passes), self._end_of_run(min(passes))
        for incident in self._closed[exposure.id]:
            counts = incident.status != "warn" or not troubles[0].breaks
            if counts and incident.since <= end < (incident.closed_at or 0):
                if (earlier := self._passed_before(incident.subject, incident.opened_at)) is None:
                    return None
                good, end = earlier, self._end_of_run(earlier)
        return good

    def _find_end_of_run(self, instant: float) -> float:
        """A run is judged as a whole, since the order of its tests means nothing."""
        runs = self._history.runs.values()
        return min((run.completed_at for run in runs if run.started_at <= instant <= run.completed_at), default=instant)

    @cached_property
    def _closed(self) -> dict[str, list[Incident]]:
        """Those that reached each exposure. The one that opened last comes first."""
        closed = defaultdict(list)
        for incident in sorted((each for each in self._incidents if each.closed_at), key=lambda each: -each.since):
            for key in self._graph.members(self._reach_of(incident) & self._exposures):
                closed[key].append(incident)
        return closed

    def _refreshed_at(self, exposure: Node) -> float | None:
        """A view is as fresh as the tables that it reads, and a seed is not expected to change."""
        nodes, pending, seen = self._graph.nodes, list(exposure.parents), set()
        stored = []
        while pending:
            if (key := pending.pop()) in seen or key not in nodes:
                continue
            seen.add(key)
            if nodes[key].materialization in ("view", "ephemeral"):
                pending += nodes[key].parents
            elif kind_of(key) in ("model", "snapshot"):
                stored.append(key)
        builds = (self._passed_before(key, inf) for key in stored or exposure.parents if kind_of(key) != "source")
        return min(filter(None, builds), default=None)


def _in_charge(story: Story) -> tuple[str, ...]:
    """The owners of the cause can fix it, so those of its failures are named only if it has none."""
    return tuple(each for each in story.cause.owners if each != UNOWNED) or story.owners


def _signal_kind(signal: Signal) -> TroubleKind:
    return "few_rows" if signal.is_drop else "many_rows"
