"""The data behind the page's lists, in columns. static/js/types.js describes what the browser makes of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count
from math import ceil
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from report.model.advice import RULES, Advice
from report.model.findings import NOT_RUN, URGENCY, Findings, Incident, Score, State, TableState, Uptime
from report.model.history import STATUS_NAMES
from report.render import exposures, figures
from report.render.labels import LABELS
from report.render.links import web_address
from report.render.signals import named_tests

T = TypeVar("T")
Columns = dict[str, list[Any]]

RECENT_RESULTS = 30
_OF_FEW_VALUES = {
    *("owners", "tags", "layers", "status", "lastVerdict", "recent", "label", "type", "column", "dimension", "source"),
    *("database", "schema", "materialization", "score", "badge", "dayBadges"),
}


def columns(items: Iterable[T], **fields: str | Callable[[T], Any]) -> Columns:
    """Return one list of values for each field. A field is a dotted attribute name or a function of the item."""
    rows = list(items)
    return {name: list(map(attrgetter(get) if isinstance(get, str) else get, rows)) for name, get in fields.items()}


def coded(table: Columns) -> dict[str, Any]:
    """Give each column of few values as those and their positions, which the page starts sooner with."""
    found: dict[str, Any] = dict(table)
    for name in _OF_FEW_VALUES & table.keys():
        positions: dict[Any, int] = defaultdict(count().__next__)
        codes = list(map(positions.__getitem__, table[name]))
        found[name] = {"values": list(positions), "codes": codes}
    return found


class Payload:
    """Builds the chunks of the page's data. Items refer to each other by their index, which is shorter than an id."""

    def __init__(self, findings: Findings, executions_limit: int) -> None:
        self.findings = findings
        self.limit = executions_limit
        self.day_bounds = findings.trend.bounds.tolist()
        self.node_index = {node_id: index for index, node_id in enumerate([*findings.tables, *findings.exposures])}
        # Tests are entered after tables, because a source shares its id with its freshness test.
        self.subject_index = {key: index + len(findings.tests) for index, key in enumerate(findings.tables)}
        self.subject_index |= {key: index for index, key in enumerate(findings.tests)}
        first_job = len(findings.tests) + len(findings.tables)
        self.subject_index |= {job.id: first_job + index for index, job in enumerate(findings.jobs)}
        self.run_index = {run_id: index for index, run_id in enumerate(findings.runs)}
        self.incident_index: dict[Incident | None, int] = {each: index for index, each in enumerate(findings.incidents)}
        # This string has one digit for the status of each execution.
        self.statuses = (findings.executions["status"].to_numpy(np.uint8) + ord("0")).tobytes().decode()
        subject = findings.executions["subject"].cat.codes.to_numpy()
        # Executions are sorted by subject and time. The page gets only the latest ones of each subject.
        rows_to_subject_end = np.cumsum(np.bincount(subject))[subject] - np.arange(len(subject))
        self.drawn = rows_to_subject_end <= executions_limit
        self.drawn_before = np.concatenate([[0], np.cumsum(self.drawn)])

    def core(self) -> dict[str, Any]:
        findings = self.findings
        return {
            "name": findings.project,
            "hasSeveral": "project" in findings.groups,
            "asOf": findings.as_of,
            "daysBack": findings.days_back,
            "zone": findings.zone.key,
            "statusNames": STATUS_NAMES,
            "urgency": URGENCY,
            "days": findings.trend.days,
            "dayBounds": self.day_bounds,
            "trend": figures.trend_points(findings),
            "theme": figures.theme(),
            "dimensions": list(findings.groups["dimension"]),
            "tests": coded(self._tests()),
            "tables": coded(self._tables()),
            "jobs": self._states(findings.jobs) | columns(findings.jobs, label="name", missed="missed"),
            "exposures": self._exposures(),
            "incidents": self._incidents(),
            "runs": self._runs(),
        }

    def executions(self) -> Columns:
        """Return the executions as whole numbers, which compress best.

        An offset from the run's start is in tenths of a second, a duration is in hundredths, and -1 means none.
        """
        frame = self.findings.executions
        frame = frame if self.drawn.all() else frame[self.drawn]
        runs = frame["run"].cat
        run = np.array([self.run_index.get(run_id, -1) for run_id in runs.categories], np.int64)[runs.codes]
        started = np.array([each.run.started_at for each in self.findings.runs.values()], float)
        message, messages = pd.factorize(frame["message"].to_numpy())
        return {
            "run": run.tolist(),
            "status": frame["status"].tolist(),
            "offset": _whole((frame["at"].to_numpy() - started[run]) * 10),
            "duration": _whole(frame["seconds"].to_numpy() * 100),
            "amount": _whole(frame["amount"].to_numpy()),
            "message": message.tolist(),
            "messages": messages.tolist(),
        }

    def timelines(self) -> dict[str, Any]:
        """Return the steps of each run that has a timeline. Times are in milliseconds."""
        return {
            run_id: {
                "subject": [self.subject_index[subject] for subject in steps.subjects],
                "status": steps.statuses,
                "thread": steps.threads,
                "start": _whole(np.array(steps.starts) * 1000),
                "duration": _whole(np.array(steps.seconds) * 1000),
                "critical": steps.critical_path,
                "criticalSeconds": steps.critical_seconds,
            }
            for run_id, state in self.findings.runs.items()
            if (steps := state.steps)
        }

    def reaches(self) -> dict[str, Any]:
        """Return each distinct reach that was traced from columns, and for each incident the position of its own."""
        distinct: dict[tuple[tuple[str, ...], tuple[str, ...]], int] = {}
        positions = []
        for incident in self.findings.incidents:
            key = incident.reach.columns, incident.reach.nodes
            positions.append(distinct.setdefault(key, len(distinct)) if incident.reach.columns else None)
        return {
            "ofIncident": positions,
            "traced": [{"columns": names, "nodes": self.nodes(nodes)} for names, nodes in distinct],
        }

    def advice(self) -> dict[str, Any]:
        audit, table_offset = self.findings.audit, len(self.findings.tests)
        with_signals = named_tests(self.findings)

        def position(each: Advice) -> int | None:
            if each.is_test:
                return self.subject_index[each.subject]
            return table_offset + self.node_index[each.subject] if each.subject in self.findings.tables else None

        return {
            "rules": list(RULES.values()),
            "rulesOff": audit.rules_off,
            "layers": audit.layers,
            "total": audit.total,
            "findings": columns(
                audit.advice,
                rule="rule",
                subject=position,
                title=lambda each: each.title if position(each) is None else "",
                message="message",
                yaml="yaml",
                drops="drops",
                look=lambda each: each.look and each.subject not in with_signals,
            ),
        }

    def _states(self, states: Iterable[State]) -> Columns:
        return columns(
            states,
            id="id",
            project="project",
            status="status",
            word=lambda state: state.word if state.word != state.status else "",
            at=lambda state: whole_seconds(state.at),
            run=lambda state: self.run_index.get(state.run),
            seconds=lambda state: _hundredths(state.seconds),
            medianSeconds=lambda state: _hundredths(state.median_seconds),
            summary="summary",
            owners="owners",
            tags="tags",
            layers="layers",
            removed="removed",
            incident=lambda state: self.incident_index.get(state.incident),
            stoppedBy=lambda state: self.incident_index.get(state.stopped_by),
            recent=lambda state: self.statuses[state.rows.start : state.rows.stop][-min(RECENT_RESULTS, self.limit) :],
            results=lambda state: len(state.rows),
            firstRow=lambda state: self.drawn_before.item(state.rows.start),
            drawnRows=lambda state: min(len(state.rows), self.limit),
        )

    def _tests(self) -> Columns:
        tests = self.findings.tests.values()
        return self._states(tests) | columns(
            tests,
            label="test.label",
            place="place",
            column="test.column",
            type="test.type",
            kind="test.kind",
            source="test.source",
            suite="test.suite",
            dimension="dimension",
            tables=lambda state: self.nodes(state.test.tables),
            lastVerdict="last_verdict",
            flaky="flaky",
            noise="noise",
            overdue="overdue",
        )

    def _tables(self) -> Columns:
        tables, trend = self.findings.tables.values(), self.findings.trend
        base = int(trend.table_total.max(initial=0)) + 1
        codes, scores = pd.factorize((trend.table_passed * base + trend.table_total).ravel())
        letters = np.array([Score(*divmod(each, base)).badge[0] if each else "-" for each in scores.tolist()], "S1")
        return (
            self._states(tables)
            | columns(
                tables,
                name="node.name",
                kind="node.kind",
                database="node.database",
                schema="node.schema",
                path="node.path",
                materialization="node.materialization",
                parents=lambda state: self.nodes(state.node.parents),
                stored="is_stored",
                columnCount=lambda state: len(state.columns),
                testedColumns=self._tested_columns,
                listsAllColumns=lambda state: bool(state.node.lineage and state.node.lineage.is_complete),
                passed="score.passed",
                total="score.total",
                score="score.text",
                badge="score.badge",
                heldBack="score.held_back",
                amount="amount",
                successSeconds=lambda state: _hundredths(state.success_seconds),
                slowdown=lambda state: _hundredths(state.slowdown),
                slower="slower",
                slo=lambda state: self._slo(state.uptime) if state.uptime else None,
            )
            | {"dayBadges": [row.tobytes().decode() for row in letters[codes].reshape(trend.table_total.shape)]}
        )

    def _tested_columns(self, table: TableState) -> int:
        tests = self.findings.tests
        return sum(any(tests[key].status != NOT_RUN for key in each.tests) for each in table.columns if each.tests)

    def _exposures(self) -> Columns:
        return columns(
            self.findings.exposures.values(),
            id="id",
            name="name",
            kind="kind",
            type="materialization",
            url=lambda node: web_address(node.url),
            owners="owners",
            tags="tags",
            parents=lambda node: self.nodes(node.parents),
        ) | columns(
            (self.findings.exposure_verdicts[key] for key in self.findings.exposures),
            verdict="verdict",
            headline=exposures.headline,
            reasons=exposures.reasons,
            factRows=lambda each: exposures.facts(each, self.findings.zone),
            storyIds="stories",
            onIt="owners",
            since=lambda each: whole_seconds(each.since),
            refreshedAt=lambda each: whole_seconds(each.refreshed_at),
        )

    def _incidents(self) -> Columns:
        return columns(
            self.findings.incidents,
            isBuild="is_build",
            label=lambda each: LABELS[each.kind][each.status],
            subject=lambda each: self.subject_index[each.subject],
            run=lambda each: self.run_index.get(each.run),
            summary="summary",
            message="message",
            stopped=lambda each: [self.subject_index[subject] for subject in each.stopped],
            status="status",
            openedAt=lambda each: int(each.opened_at),
            closedAt=lambda each: whole_seconds(each.closed_at),
            since=lambda each: int(each.since),
            phases=lambda each: [
                {
                    "label": LABELS[each.kind][phase.status],
                    "at": int(phase.at),
                    "message": phase.message or phase.summary,
                }
                for phase in each.phases
            ],
            removed="removed",
            atLeast="at_least",
            isNew="new",
            fixed="fixed",
            cause=lambda each: self.incident_index.get(each.cause),
            reachedTables="reach.tables",
            exposures=lambda each: self.nodes(each.reach.exposures),
        )

    def _runs(self) -> Columns:
        return columns(
            self.findings.runs.values(),
            id="run.id",
            job=lambda state: state.run.job or "Unrecorded run",
            project="run.project",
            recorded="run.recorded",
            command="run.command",
            selection="run.selection",
            fullRefresh="run.full_refresh",
            rowLimit="run.row_limit",
            target="run.target",
            url=lambda state: web_address(state.run.url),
            gitSha="run.git_sha",
            dbtVersion="run.dbt_version",
            startedAt="run.started_at",
            seconds=lambda state: state.run.completed_at - state.run.started_at if state.run.recorded else None,
            status="status",
            counts="counts",
        )

    def _slo(self, uptime: Uptime) -> dict[str, Any]:
        return {
            "uptime": uptime.percent,
            "target": uptime.target,
            "met": uptime.met,
            "isDown": uptime.is_down,
            "budget": round(uptime.budget),
            "budgetLeft": round(uptime.budget_left),
            "downtimes": [
                {
                    "start": int(each.start),
                    "end": int(each.end),
                    "incidents": [self.incident_index[incident] for incident in each.incidents],
                }
                for each in uptime.downtimes
            ],
            "silentDays": uptime.silent_days,
            "downByDay": {day: ceil(seconds) for day, seconds in uptime.down_by_day.items()},
        }

    def nodes(self, ids: Iterable[str]) -> list[int]:
        return [self.node_index[node_id] for node_id in ids if node_id in self.node_index]


def whole_seconds(instant: float | None) -> int | None:
    return None if instant is None else int(instant)


def _hundredths(value: float | None) -> float | None:
    return None if value is None else round(value, 2)


def _whole(values: np.ndarray) -> list[int]:
    whole: list[int] = np.where(np.isnan(values), -1, values.clip(-(2**53), 2**53)).round().astype(np.int64).tolist()
    return whole
