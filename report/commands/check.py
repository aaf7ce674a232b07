"""`check`: run suites and keep their results, or only try them out."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from report.checks.choice import Choice, choose
from report.checks.definitions import Folders
from report.checks.execution import Clock, SuiteExecution, is_due_now, record_fault, results_of
from report.checks.files import read_suites
from report.checks.model import Check, Suite
from report.checks.planning import ConnectedProject, assign, has_run_on, project_fault
from report.checks.runner import Runner
from report.commands.analysis import OnStep
from report.commands.connections import open_warehouse, readers
from report.commands.marks import tables_in_manifests
from report.config import Settings
from report.config.values import suggestion
from report.model.copying import replace
from report.model.errors import ReportError, UsageError
from report.reader.elementary.tables import read_tables
from report.store import Store, open_existing_store, open_store
from report.store.checks import CheckLog, Result, SuiteRun
from report.store.identities import log_of, store_folder
from report.warehouse import Warehouse


@dataclass
class CheckOutcome:
    # The keys are the ids of the checks.
    results: dict[str, Result] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    # Mistakes in the suites. The checks that they affect have the status error.
    faults: list[str] = field(default_factory=list)

    @property
    def failed(self) -> list[str]:
        return [key for key, result in self.results.items() if result.status in ("fail", "error")]

    def raise_faults(self) -> None:
        if self.faults:
            raise UsageError("\n".join(dict.fromkeys(self.faults)))


def run_checks(settings: Settings, choice: Choice, on_step: OnStep = lambda step: None) -> CheckOutcome:
    """Run the chosen checks. A mistake in a suite is raised once the other suites have run."""
    outcome = run_suites(settings, choice, on_step)
    outcome.raise_faults()
    return outcome


def run_suites(settings: Settings, choice: Choice, on_step: OnStep) -> CheckOutcome:
    """Run the chosen checks. A mistake in a suite is returned in the outcome, not raised."""
    as_of = settings.report.as_of
    clock = Clock(settings.report.in_utc(as_of).timestamp() if as_of else None)
    folders, outcome = _load(settings), CheckOutcome()
    chosen = choose(folders.suites, choice)
    if not choice.suites and not choice.checks and not choice.due:
        outcome.notices += [f"The suite {suite.name} is paused." for suite in folders.suites if not suite.enabled]
    with open_store(settings.store, readers(settings)) as store, _connected(settings, on_step) as warehouses:
        project_logs = _logs(store, warehouses, will_write=True)
        logs = _distinct(project_logs)
        clashing: set[str] = set()
        for log in logs:
            stored = log.definitions()
            log.define([*folders.moved_or_rescheduled(stored), *folders.newly_retired(stored)])
            clashing |= folders.clashing_ids(stored)
        for suite in chosen:
            if suite.fault:
                _record_broken(suite, folders, logs, clock, outcome)
        chosen = [_without_clashes(each, clashing, outcome) for each in chosen]
        runnable = [
            each for each in chosen if each.checks and (not choice.due or _may_be_due(each, project_logs, clock))
        ]
        projects = _projects(settings, warehouses, project_logs) if runnable else []
        _add_manifests(projects, settings, store, outcome)
        sizes = {suite.name: len(set(map(suite.id_of, suite.checks)) - clashing) for suite in folders.suites}
        for suite in runnable:
            on_step(f"Planning {suite.name}")
            if (fault := project_fault(suite, projects)) and not has_run_on(suite, projects):
                # Its project may only have been left out of this command, so no other project gets its errors.
                outcome.faults.append(fault)
                continue
            assigned, is_whole = assign(suite, projects), len(suite.checks) == sizes[suite.name]
            for log in logs:
                if here := [each for each in assigned if each.project.database_id == log.database_id]:
                    execution = SuiteExecution(suite, here, is_whole, folders, log, clock, on_step)
                    results = execution.run(only_if_due=choice.due, retention_days=settings.retention_days)
                    outcome.results |= {f"check.{suite.name}.{result.name}": result for result in results}
                    outcome.faults += [each.plan.fault for each in here if each.plan.fault and results]
                # A check that now runs on another database is retired on this one.
                elsewhere = [each.plan.check for each in assigned if each.project.database_id != log.database_id]
                if moved := set(map(suite.id_of, elsewhere)):
                    log.retire(each for key, each in folders.own(log.definitions()).items() if key in moved)
    return outcome


def validate_checks(settings: Settings, choice: Choice, on_step: OnStep) -> dict[str, list[str] | ReportError]:
    """Return for each check the columns that it would give, or why it could not run."""
    suites = choose([replace(suite, enabled=True) for suite in _load(settings).suites], choice)
    CheckOutcome(faults=[suite.fault for suite in suites if suite.fault]).raise_faults()
    found: dict[str, list[str] | ReportError] = {}
    with _connected(settings, on_step) as warehouses:
        projects = _projects(settings, warehouses)
        plans = [(suite, each) for suite in suites for each in assign(suite, projects)]
        CheckOutcome(faults=[each.plan.fault for _, each in plans if each.plan.fault]).raise_faults()
        for suite, each in plans:
            name = f"{suite.name}.{each.plan.check.name}"
            on_step(f"Validating {name}")
            try:
                found[name] = each.project.runner.validate(each.plan)
            except ReportError as error:
                found[name] = error
    return found


def latest_runs(settings: Settings, on_step: OnStep) -> list[tuple[SuiteRun, list[Result]]]:
    with _existing_logs(settings, on_step) as logs:
        return [
            (run, results_of(run, log))
            for log in logs
            for name in sorted({each.suite for each in log.live_definitions()})
            if (run := log.latest_run(name))
        ]


def retire_suites(settings: Settings, names: Sequence[str], on_step: OnStep) -> int:
    """Retire suites whose folder is gone, which no run can notice. Return the number of their checks."""
    with _existing_logs(settings, on_step) as logs:
        live = [each for log in logs for each in log.live_definitions()]
        stored, wanted = {each.suite.lower() for each in live}, set(map(str.lower, names))
        if unknown := wanted - stored:
            name = min(unknown)
            raise UsageError(f"The store has no suite {name} on this warehouse.{suggestion(name, stored)}")
        for log in logs:
            log.retire(each for each in log.live_definitions() if each.suite.lower() in wanted)
        return sum(each.suite.lower() in wanted for each in live)


def _load(settings: Settings) -> Folders:
    if not (suites := read_suites(settings.suite_paths)):
        raise UsageError("There is no suite to run. Put one in checks/NAME.yml, or give --suites.")
    return Folders(suites, settings.suite_paths, own_the_store=not settings.store)


@contextmanager
def _connected(settings: Settings, on_step: OnStep) -> Iterator[list[Warehouse]]:
    on_step("Connecting")
    with ExitStack() as opened:
        yield [opened.enter_context(open_warehouse(each.connection)) for each in settings.projects]


def _logs(store: Store, warehouses: Sequence[Warehouse], *, will_write: bool = False) -> list[CheckLog]:
    return [log_of(store, each.identity(store_folder(store)), will_write=will_write) for each in warehouses]


def _distinct(logs: Sequence[CheckLog]) -> list[CheckLog]:
    """Return one log for each database, as projects may share one."""
    return list({log.database_id: log for log in logs}.values())


@contextmanager
def _existing_logs(settings: Settings, on_step: OnStep) -> Iterator[list[CheckLog]]:
    with open_existing_store(settings.store, readers(settings)) as store, _connected(settings, on_step) as warehouses:
        yield _distinct(_logs(store, warehouses)) if store else []


def _projects(
    settings: Settings, warehouses: Sequence[Warehouse], logs: Sequence[CheckLog] = ()
) -> list[ConnectedProject]:
    """`logs` has one log for each warehouse, or none when checks are only validated."""
    projects = []
    for number, (given, warehouse) in enumerate(zip(settings.projects, warehouses, strict=True)):
        runner = Runner(warehouse, *read_tables(warehouse), settings.pii_tags, settings.report.disable_samples)
        database_id = logs[number].database_id if logs else str(warehouse.identity(None).own_ids[:1])
        stored = {each.id: each.project_schema for each in logs[number].live_definitions()} if logs else {}
        projects.append(ConnectedProject(given.name, warehouse.schema, runner.known, runner, database_id, stored))
    for project in projects:
        project.runner.other_projects = [each.runner for each in projects if each is not project]
    return projects


def _add_manifests(projects: list[ConnectedProject], settings: Settings, store: Store, outcome: CheckOutcome) -> None:
    connections = [
        given.connection
        for given, project in zip(settings.projects, projects, strict=False)
        if given.connection.artifacts or not project.known
    ]
    try:
        manifests = tables_in_manifests(connections, store)
    except ReportError as error:
        # dbt may be writing the file just now, which must not stop the checks.
        outcome.notices.append(f"No samples or database errors are kept, as any table may be private. {error}")
        for each in projects:
            each.runner.withhold_values()
    else:
        for each in projects:
            each.runner.add_manifests(manifests)


def _may_be_due(suite: Suite, logs: Sequence[CheckLog], clock: Clock) -> bool:
    """Tell from the store alone whether a suite can be due, so that most calls of --due need not read dbt's catalog."""
    names, ids = [check.name for check in suite.checks], set(map(suite.id_of, suite.checks))
    ran_on = [log for log in logs if log.latest_run(suite.name, having=names)]
    if len(logs) > 1:
        # Its old runs on a database that it has left would make it due for ever.
        ran_on = [log for log in ran_on if any(each.id in ids for each in log.live_definitions())]
    return any(is_due_now(suite, names, log, clock) for log in ran_on) if ran_on else suite.cron is not None


def _record_broken(suite: Suite, folders: Folders, logs: list[CheckLog], clock: Clock, outcome: CheckOutcome) -> None:
    stored = [(log, found) for log in logs if (found := folders.checks_of_broken(suite, log.definitions()))]
    # A suite that was broken from the start has no check to carry its error.
    placeholder = Check(name="suite", type="suite", description="The suite can be read.")
    for log, definitions in stored or [(logs[0], [folders.definition(suite, placeholder)])]:
        outcome.results |= record_fault(suite.fault, definitions, log, clock)
    outcome.faults.append(suite.fault)


def _without_clashes(suite: Suite, clashing: set[str], outcome: CheckOutcome) -> Suite:
    """Leave out checks whose id another team uses, as a pass of one would close a failure of the other."""
    outcome.faults += [
        f"{suite.where(check)}: another folder keeps a different check of that suite and name in this store, so it "
        f"was not run. Rename the suite or, if the other is gone, run: dqreport check --retire {suite.name}"
        for check in suite.checks
        if suite.id_of(check) in clashing
    ]
    return replace(suite, checks=tuple(check for check in suite.checks if suite.id_of(check) not in clashing))
