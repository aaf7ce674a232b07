"""Runs one suite under its lock, and stores each result as it comes."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec import structs

from report.checks.definitions import Folders
from report.checks.model import Suite
from report.checks.planning import Assigned
from report.checks.runner import Planned, Runner
from report.model import limits
from report.model.copying import replace
from report.model.errors import ReportError
from report.model.schedule import next_time
from report.model.wording import DAY
from report.store.checks import ABORTED, BROKEN, FINISHED, QUEUED, RUNNING, CheckDefinition, CheckLog, Result, SuiteRun
from report.store.locks import locked

RETRY_PAUSE_SECONDS = 2.0
# --due meets the same fault every few minutes, and need not store it so often.
_REPEAT_FAULT_SECONDS = 6 * 3600


@dataclass(frozen=True)
class Clock:
    """Gives the real time or, with --as-of, that time throughout."""

    fixed: float | None
    started_at: float = field(default_factory=time.time)

    def now(self) -> float:
        return self.fixed or time.time()

    def overlaps(self, run: SuiteRun) -> bool:
        """Whether that run ended after this command began."""
        return not self.fixed and self.started_at < (run.finished_at or 0) <= self.now()


@dataclass(frozen=True)
class SuiteExecution:
    suite: Suite
    # The suite's checks that run on the log's database.
    assigned: list[Assigned]
    # False when only some of the suite's checks were chosen.
    is_whole: bool
    folders: Folders
    log: CheckLog
    clock: Clock
    on_step: Callable[[str], None]

    def run(self, *, only_if_due: bool, retention_days: int | None) -> list[Result]:
        suite, log = self.suite, self.log
        names = [each.plan.check.name for each in self.assigned]
        before_waiting = log.latest_run(suite.name, complete=True, having=names)
        self.on_step(f"Waiting for another run of {suite.name}")
        with locked(log.store, _lock_of(suite.name, log), 0 if only_if_due else DAY) as token:
            if token is None or (only_if_due and not is_due_now(suite, names, log, self.clock)):
                return []
            latest = log.latest_run(suite.name, complete=True, having=names)
            if latest and not only_if_due and (latest != before_waiting or self.clock.overlaps(latest)):
                # Another process has just run the suite, and its results are as fresh as ours would be.
                shared = {result.name: result for result in results_of(latest, log)}
                if shared.keys() >= set(names):
                    return [shared[name] for name in names]
            log.define(map(self._definition, self.assigned))
            log.begin(token, suite.name, names, self.clock.now(), is_whole=self.is_whole)
            try:
                found = self._run_with_retries(token)
            except BaseException:
                with suppress(ReportError):
                    log.end(token, ABORTED, self.clock.now())
                raise
            log.end(token, FINISHED, self.clock.now())
            if retention_days:
                log.forget_before(suite.name, self.clock.now() - retention_days * DAY)
            return [found[name] for name in names]

    def _definition(self, assigned: Assigned) -> CheckDefinition:
        definition = self.folders.definition(self.suite, assigned.plan.check, assigned.plan.tables)
        return structs.replace(definition, project_schema=assigned.project.schema if assigned.is_owned else "")

    def _run_with_retries(self, run_id: str) -> dict[str, Result]:
        found: dict[str, Result] = {}
        pending = self.assigned
        for attempt in range(1, self.suite.retries + 2):
            time.sleep(RETRY_PAUSE_SECONDS * (attempt - 1))
            for runner, batch in _batches(pending):
                self.on_step(f"Checking {self.suite.name}.{batch[0].check.name}")
                self.log.mark_running(run_id, [plan.check.name for plan in batch])
                results = [replace(result, attempts=attempt) for result in runner.run(batch)]
                self.log.record(run_id, self.suite.name, results, self.clock.now())
                found |= {result.name: result for result in results}
            pending = [
                each for each in pending if found[each.plan.check.name].status == "error" and not each.plan.fault
            ]
            if not pending:
                break
        return found


def _batches(assigned: Sequence[Assigned]) -> Iterator[tuple[Runner, list[Planned]]]:
    for runner in dict.fromkeys(each.project.runner for each in assigned):
        for batch in runner.batches([each.plan for each in assigned if each.project.runner is runner]):
            yield runner, batch


def _lock_of(suite: str, log: CheckLog) -> str:
    return f"suite {log.database_id} {suite}"


def is_due(suite: Suite, last_run: float | None, now: float) -> bool:
    if suite.cron is None:
        return False
    return last_run is None or next_time(suite.cron, suite.timezone, last_run) <= now


def is_due_now(suite: Suite, names: Sequence[str], log: CheckLog, clock: Clock) -> bool:
    """Go by the suite's last complete run. A suite that was broken is due as soon as it is fixed."""
    latest = log.latest_run(suite.name, having=names)
    complete = None if latest and latest.state == BROKEN else log.latest_run(suite.name, complete=True, having=names)
    return is_due(suite, complete.started_at if complete else None, clock.now())


def record_fault(fault: str, definitions: Sequence[CheckDefinition], log: CheckLog, clock: Clock) -> dict[str, Result]:
    """Store an error for each check of a suite that cannot be read, and return the errors by check id."""
    results = {each.id: Result(name=each.name, status="error", message=limits.cut(fault)) for each in definitions}
    log.define(definitions)
    for suite in {each.suite for each in definitions}:
        own = [results[each.id] for each in definitions if each.suite == suite]
        names = [each.name for each in own]
        with locked(log.store, _lock_of(suite, log)) as token:
            latest = log.latest_run(suite, having=names)
            is_stored = (
                latest and latest.state == BROKEN and 0 <= clock.now() - latest.started_at < _REPEAT_FAULT_SECONDS
            )
            if token and not is_stored:
                log.begin(token, suite, names, clock.now(), is_whole=True)
                log.record(token, suite, own, clock.now())
                log.end(token, BROKEN, clock.now())
    return results


def results_of(run: SuiteRun, log: CheckLog) -> list[Result]:
    results = sorted(log.results_of([run.id]).values(), key=lambda result: result.name)
    unfinished = (QUEUED, RUNNING) if run.state == ABORTED else ()
    return [replace(each, status=ABORTED) if each.status in unfinished else each for each in results]
