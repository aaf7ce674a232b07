"""Which runs a report covers."""

from collections import Counter, defaultdict
from datetime import datetime
from math import isnan

import numpy as np
import pandas as pd
from msgspec import Struct

from report.model.errors import ReportError
from report.model.history import Run, Status
from report.model.options import Options
from report.model.selectors import Term, parse_selector, run_terms
from report.model.wording import DAY, HOUR, count, series
from report.reader.dbt import FAIL_FAST_MESSAGE
from report.reader.executions import of_kind

_PRODUCTION = ("prod", "production")
DEVELOPMENT = ("dev", "development", "ci", "local")
# Elementary stores a run's invocation row after its results, and never takes this long over it.
_UPLOAD_SECONDS = HOUR
_REGULAR_DAYS = 3
_MOST_STOPPED_COMMANDS = 200


class Scope(Struct, frozen=True):
    runs: dict[str, Run]
    earlier_runs: list[Run]
    targets: list[str]
    picked: dict[Term, str]
    notices: list[str]
    # Whether any run of the window has an invocation row, covered or not.
    any_recorded: bool
    # Whether the last run of all, which wrote the metadata, is of a covered target.
    ran_last: bool


def choose_scope(recorded: list[Run], executions: pd.DataFrame, options: Options) -> Scope:
    runs = _runs_of_window(recorded, executions, options)
    start, end, horizon = options.window_start.timestamp(), options.as_of.timestamp(), options.horizon
    horizon.watch_window(np.array([(run.started_at, run.completed_at) for run in recorded]), start, end)
    earlier = _oldest_first([run for run in recorded if run.id not in runs and run.completed_at < start])
    selected = run_terms(parse_selector(options.select))
    named = [runs[term.value] for term in selected if term.value in runs]
    # Every target that ever ran counts, so that a silent production is not mistaken for an absent one.
    targets = _choose_targets(runs, sorted({run.target for run in recorded} - {""}), named, options)
    every_run = [*earlier, *runs.values()]
    has_others = any(run.recorded and not run.pull_request and run.target in ("", *targets) for run in every_run)

    def is_covered(run: Run) -> bool:
        return run.target in ("", *targets) and (not (run.pull_request and has_others) or run in named)

    covered = {run.id for run in every_run if is_covered(run)}
    is_shared = len(covered) < len(every_run)
    unconfirmed = [run for run in _unconfirmed(list(runs.values()), is_shared) if run not in named]
    uploading = {run.id for run in unconfirmed if is_shared and end < horizon.watch(run.completed_at + _UPLOAD_SECONDS)}
    for run in unconfirmed:
        run.unconfirmed = True
    kept = {key: run for key, run in runs.items() if key in covered and key not in uploading}
    terms = [*selected, *run_terms(parse_selector(options.exclude))]
    picked = {term: _pick(term, kept, executions, options) for term in terms}

    dated = (run for run in (*recorded, *runs.values()) if not isnan(run.completed_at))
    last = max(dated, key=lambda run: run.completed_at, default=None)
    others = [run for run in runs.values() if run.id not in covered]
    elsewhere = Counter(run.target for run in others if run.target and run.target not in targets)
    left_out = [f"{count(total, 'run')} on the target {target}" for target, total in sorted(elsewhere.items())]
    if pull_requests := len(others) - elsewhere.total():
        left_out.append(count(pull_requests, "pull-request run"))
    if uploading:
        left_out.append(f"{count(len(uploading), 'run')} whose target dbt has not stored yet")
    heading = f"This report covers the dbt target {series(targets)}. " if targets else ""
    return Scope(
        kept,
        [run for run in earlier if run.id in covered],
        targets,
        picked,
        [f"{heading}Left out: {series(left_out, 5)}."] if left_out else [],
        any_recorded=any(run.recorded for run in runs.values()),
        ran_last=last is None or (is_covered(last) and not last.unconfirmed),
    )


def last_runs_of_stopped_commands(scope: Scope) -> list[Run]:
    """Return the last runs of each regular command that has no run in the window. Only they say what it ran."""
    by_step, days = defaultdict(list), defaultdict(set)
    for run in scope.earlier_runs:
        by_step[run.step].append(run)
        days[run.job].add(run.started_at // DAY)
    current = {run.step for run in scope.runs.values()}
    last_of_job = {run.job: run for run in scope.earlier_runs}

    def was_regular(runs: list[Run]) -> bool:
        last = runs[-1]
        repeats = len(runs) >= _REGULAR_DAYS or last is last_of_job[last.job]
        # A suite's schedule makes it regular from its first run.
        return bool(last.suite) or (repeats and len(days[last.job]) >= _REGULAR_DAYS)

    stopped = [runs for step, runs in by_step.items() if step not in current and was_regular(runs)]
    stopped.sort(key=lambda runs: runs[-1].started_at)
    # The very last run may be a retry, which holds only what had failed.
    return [run for runs in stopped[-_MOST_STOPPED_COMMANDS:] for run in runs[-2:]]


def _runs_of_window(recorded: list[Run], executions: pd.DataFrame, options: Options) -> dict[str, Run]:
    """Return the recorded runs of the window, and a run for each id that only results have, oldest first."""
    spans = executions.groupby("run", observed=True)["at"].agg(["min", "max"])
    runs = {
        run_id: Run(id=run_id, started_at=first, completed_at=last, recorded=False)
        for run_id, first, last in spans.itertuples()
    }
    start, end = options.window_start.timestamp(), options.as_of.timestamp()
    for run in recorded:
        # The times of its results stand in for a time that could not be read.
        span = runs.get(run.id)
        if isnan(run.completed_at) and span:
            run.completed_at = span.completed_at
        if isnan(run.started_at):
            run.started_at = span.started_at if span else run.completed_at
        if span or (run.started_at <= end and run.completed_at >= start):
            runs[run.id] = run
    skipped = executions[executions["status"] == Status.SKIPPED]
    for run_id in skipped.loc[skipped["message"] == FAIL_FAST_MESSAGE, "run"].unique():
        runs[run_id].failed_fast = True
    return {run.id: run for run in _oldest_first(list(runs.values()))}


def _oldest_first(runs: list[Run]) -> list[Run]:
    return sorted(runs, key=lambda run: (run.started_at, run.id))


def _unconfirmed(runs: list[Run], is_shared: bool) -> list[Run]:
    """Return the runs without an invocation row that may belong to another target."""
    unrecorded = [run for run in runs if not run.recorded]
    if len(unrecorded) == len(runs):
        return []
    if is_shared:
        return unrecorded
    # No other target has ever run, so only the newest can be the first that does.
    last_recorded = max(run.completed_at for run in runs if run.recorded)
    newest = [run for run in unrecorded if run.completed_at > last_recorded - _UPLOAD_SECONDS]
    # Several over a long time mean that invocations are no longer stored at all.
    return [] if newest and newest[-1].completed_at - newest[0].completed_at > _UPLOAD_SECONDS else newest


def _choose_targets(runs: dict[str, Run], all_targets: list[str], named: list[Run], options: Options) -> list[str]:
    if options.dbt_targets:
        known = {target.lower() for target in all_targets}
        if all_targets and (unknown := [target for target in options.dbt_targets if target.lower() not in known]):
            raise ReportError(f"No run used the dbt target {series(unknown)}. Choose from: {', '.join(all_targets)}.")
        return [target for target in all_targets if target.lower() in {name.lower() for name in options.dbt_targets}]
    if named_targets := sorted({run.target for run in named} - {""}):
        return named_targets
    if production := [target for target in all_targets if target.lower() in _PRODUCTION]:
        return production
    recent = sorted({run.target for run in runs.values()} - {""})
    # When the real target has fallen silent, development must not take its place.
    if all(target.lower() in DEVELOPMENT for target in recent):
        recent = all_targets
    if len(recent) > 1:
        raise ReportError(
            f"The runs used several dbt targets ({', '.join(recent)}) and none is called prod or production. "
            "Choose with --dbt-target."
        )
    return recent


def _pick(term: Term, runs: dict[str, Run], executions: pd.DataFrame, options: Options) -> str:
    if term.method == "invocation_id":
        candidates = [term.value] if term.value in runs else []
    else:
        tests = executions[of_kind(executions, "test", "unit_test")]
        if term.method == "invocation_time":
            limit = datetime.fromisoformat(term.value)
            tests = tests[tests["at"] <= limit.replace(tzinfo=limit.tzinfo or options.timezone).timestamp()]
        tested = set(tests["run"].unique())
        candidates = [run_id for run_id in runs if run_id in tested]
    if not candidates:
        raise ReportError(
            f"The selector {term} matches no run in the last {count(options.days_back, 'day')}. "
            "Check it, or widen the report with --days-back or --dbt-target."
        )
    return candidates[-1]
