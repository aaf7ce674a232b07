"""The stored results of one project's checks."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from functools import partial
from zoneinfo import ZoneInfo

import pandas as pd

from report.model.copying import replace
from report.model.history import STATUS_NAMES, Detail, Node, Run, Test
from report.model.options import Options
from report.model.schedule import next_time
from report.model.wording import count, series
from report.reader.records import Catalog, ExecutionKey, ResultRecord, Source, results_frame
from report.store.checks import ABORTED, BROKEN, RUNNING, CheckDefinition, CheckLog, SuiteRun

_DIMENSIONS = {"min": "validity", "max": "validity", "between": "validity", "in_set": "validity"}
# Enough to show the rhythm of a suite that runs every hour.
_EARLIER_RUNS = 400
_ABORTED_MESSAGE = "The run was aborted before this check finished."


class ChecksSource(Source):
    def __init__(
        self,
        log: CheckLog | None,
        definitions: Mapping[str, CheckDefinition],
        faults: Mapping[str, str],
        dbt_tables: Callable[[tuple[str, ...]], list[Node]],
        options: Options,
    ) -> None:
        """`faults` says, for some checks, why their suite cannot be read. `dbt_tables` looks a table up by its name."""
        self._log, self._definitions, self._faults, self._dbt_tables = log, definitions, faults, dbt_tables
        self._start, self._as_of = options.window_start.timestamp(), options.as_of.timestamp()
        # The end of the window is cut to whole seconds, which must not hide a run that has just ended.
        self._window = self._start, self._as_of + 1
        suites = {each.suite for each in definitions.values()}
        self._runs = {run.id: run for run in (log.runs_between(*self._window) if log else ()) if run.suite in suites}
        self._current = [each for each in definitions.values() if not each.retired]
        self._with_results: set[str] = set()
        self._unfinished: Counter[str] = Counter()

    def results(self) -> pd.DataFrame:
        rows = [row for row in (self._log.history(*self._window) if self._log else ()) if row[0] in self._runs]
        ends = {run.id: run.started_at for run in self._runs.values()}
        for run_id, _, _, at, *_ in rows:
            ends[run_id] = max(ends[run_id], at or 0)
        results = []
        for run_id, name, word, at, seconds, failing_rows, message in rows:
            run = self._runs[run_id]
            if word not in STATUS_NAMES:
                # Until a check that is queued or running has finished, its earlier result stands.
                if run.state == RUNNING:
                    self._unfinished[run_id] += 1
                    continue
                word, message = ABORTED, _ABORTED_MESSAGE
            if (subject := f"check.{run.suite}.{name}") in self._definitions:
                at = min(at or ends[run_id], self._as_of)
                results.append(
                    ResultRecord(
                        subject, run_id, word, stored_at=at, seconds=seconds, amount=failing_rows, message=message or ""
                    )
                )
        results += self._errors_of_broken_suites()
        self._with_results = {result.subject for result in results}
        return results_frame(results)

    def _errors_of_broken_suites(self) -> list[ResultRecord]:
        """The passes of a suite that has broken since do not stand, even before `check` has met the fault.

        Each such suite gets a run just after its last, so that every report finds the same incident.
        """
        latest, errors = {run.suite: run for run in self._runs.values()}, []
        for key, fault in self._faults.items():
            last = latest.get(self._definitions[key].suite)
            if last and last.state not in (BROKEN, RUNNING):
                at = (last.finished_at or last.started_at) + 1
                run = replace(last, id=f"{last.id}-broken", is_whole=True, state=BROKEN, started_at=at, finished_at=at)
                self._runs[run.id] = run
                errors.append(ResultRecord(key, run.id, "error", stored_at=min(at, self._as_of), message=fault))
        return errors

    def runs(self, with_results: Collection[str]) -> list[Run]:
        log, suites = self._log, sorted({each.suite for each in self._current})
        earlier = [run for suite in suites if log for run in log.whole_runs_before(suite, self._start, _EARLIER_RUNS)]
        return [_run(run) for run in (*earlier, *self._runs.values())]

    def details(self, executions: pd.DataFrame) -> dict[ExecutionKey, Detail]:
        stored = self._log.results_of(sorted(set(executions["run"]))) if self._log else {}
        return {
            (subject, run): Detail(
                sql=each.sql, failed_rows=each.failing_rows, sample=each.sample, withheld=each.withheld
            )
            for subject, run in zip(executions["subject"], executions["run"], strict=True)
            if (each := stored.get((run, self._definitions[subject].name)))
        }

    def subjects_of(self, runs: Collection[Run]) -> dict[str, set[str]]:
        return {run.id: {each.id for each in self._current if each.suite == run.suite} for run in runs}

    def last_passes(self, subjects: Collection[str], targets: Collection[str]) -> dict[str, float]:
        return self._log.last_passes(self._start) if self._log and subjects else {}

    def catalog(self) -> Catalog:
        catalog = Catalog()
        for key, each in self._definitions.items():
            if key in self._with_results or not each.retired:
                tables = [node for name in each.tables for node in self._dbt_tables(name) or [_own_node(name)]]
                catalog.nodes |= {node.id: node for node in tables if not node.in_metadata}
                catalog.tests[key] = _test(each, [node.id for node in tables])
        for each in self._current:
            # A broken suite has its errors already, so like a paused one it is never due.
            if each.paused or each.id in self._faults:
                catalog.schedules[f"Suite {each.suite}"] = None
            elif each.cron:
                catalog.schedules[f"Suite {each.suite}"] = partial(next_time, each.cron, ZoneInfo(each.timezone))
        return catalog

    def notices(self) -> list[str]:
        notices = []
        if idle := [each.id.removeprefix("check.") for each in self._current if each.id not in self._with_results]:
            notices.append(
                f"{count(len(idle), 'check has', 'checks have')} no result in the store for this window: "
                f"{series(idle, 3)}. Run `dqreport check`, with the same --store."
            )
            if self._log and self._log.has_other_databases():
                notices[-1] += " The store also holds checks of another server or database, which do not count here."
        return notices + [
            f"The suite {self._runs[run_id].suite} is still running, with {count(total, 'check')} to go."
            for run_id, total in self._unfinished.items()
        ]


def _test(definition: CheckDefinition, ids: list[str]) -> Test:
    return Test(
        id=definition.id,
        kind="data",
        name=definition.id,
        label=definition.name,
        type=definition.type,
        column=definition.column,
        tables=tuple(ids[:1]),
        reads=tuple(sorted(set(ids))),
        description=definition.description,
        # The rest of the path says where a machine keeps it, which is no business of the report's readers.
        path="/".join(definition.path.split("/")[-2:]),
        severity=definition.severity,
        dimension=_DIMENSIONS.get(definition.type.removeprefix("not_"), ""),
        owners=definition.owners,
        tags=definition.tags,
        settings=definition.settings,
        suite=definition.suite,
        retired=definition.retired,
    )


def _own_node(name: tuple[str, ...]) -> Node:
    database, schema, table = ("", *name)[-3:]
    node_id = ".".join(["table", *name]).lower()
    return Node(id=node_id, kind="table", name=table, in_metadata=False, database=database, schema=schema, alias=table)


def _run(run: SuiteRun) -> Run:
    return Run(
        id=run.id,
        started_at=run.started_at,
        completed_at=run.finished_at or run.started_at,
        job=f"Suite {run.suite}" + ("" if run.is_whole else " (some checks)"),
        command="check",
        selection=f"suite:{run.suite}",
        suite=run.suite,
    )
