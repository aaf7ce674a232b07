"""Each run's outcome, and the threads and critical path of each job's latest run."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from msgspec import Struct

from report.aggregator.selection import Project
from report.aggregator.timeline import Timeline
from report.aggregator.waits import Dependencies
from report.model.findings import Job, RunState, Steps
from report.model.history import STATUS_NAMES, Run, Status, is_build, kind_of

# dbt counts the closing of a connection in a step's length but not in its end, so a start can seem this much too early.
_CLOSING_SECONDS = 1.0


def describe_runs(runs: dict[str, Run], jobs: list[Job], timeline: Timeline, project: Project) -> dict[str, RunState]:
    cells = np.bincount(timeline.run * len(Status) + timeline.status, minlength=len(timeline.run_ids) * len(Status))
    counts = dict(zip(timeline.run_ids, cells.reshape(-1, len(Status)).tolist(), strict=True))
    states = {
        run.id: RunState(
            run, {name: total for name, total in zip(STATUS_NAMES, counts.get(run.id, ()), strict=False) if total}
        )
        for run in runs.values()
    }
    latest = [shown[-1] for job in jobs if (shown := [run_id for run_id in job.runs if run_id in runs])]
    frame = timeline.frame
    timed = frame[frame["run"].isin(latest) & frame["timed"] & frame["seconds"].notna() & (frame["thread"] != "")]
    waits = Dependencies(project)
    for run_id, rows in timed.groupby("run", observed=True):
        state = states[str(run_id)]
        kinds = {kind_of(subject) for subject in rows["subject"].tolist()}
        # No other command runs both tests and tables, which tells a build whose command was not stored.
        in_build = state.run.command == "build" or ("test" in kinds and any(map(is_build, kinds)))
        state.steps = _steps(rows.sort_values("at", kind="stable"), partial(waits.of, in_build=in_build))
    return states


class _Step(Struct, order=True):
    # The length of the longest chain that ends with it.
    chain_seconds: float
    position: int
    completed_at: float
    before: "_Step | None"


def _steps(rows: pd.DataFrame, waits_for: Callable[[str], list[str]]) -> Steps:
    subjects, seconds = rows["subject"].tolist(), rows["seconds"].tolist()
    ends = rows["at"] - (rows["at"] - rows["seconds"]).min()
    starts: list[float] = []
    done: dict[str, _Step] = {}
    for position, (subject, length, end) in enumerate(zip(subjects, seconds, ends.tolist(), strict=True)):
        start, before = max(0, end - length), None
        for each in _awaited(subject, end - length + _CLOSING_SECONDS, done, waits_for):
            start = max(start, starts[each.position] + seconds[each.position])
            before = each if before is None or each > before else before
        starts.append(start)
        done[subject] = _Step(length + (before.chain_seconds if before else 0), position, end, before)
    path = []
    step: _Step | None = max(done.values())
    while step:
        path.append(step.position)
        step = step.before
    return Steps(
        subjects=subjects,
        statuses=rows["status"].tolist(),
        threads=rows["thread"].cat.codes.tolist(),
        starts=starts,
        seconds=seconds,
        critical_path=path[::-1],
    )


def _awaited(
    subject: str, latest_start: float, done: dict[str, _Step], waits_for: Callable[[str], list[str]]
) -> Iterator[_Step]:
    """Yield the nearest steps that the subject waited for.

    A wait carries through nodes that did not run. It does so too through one that was still running, as the lineage
    may have changed since the run.
    """
    pending, seen = [subject], {subject}
    while pending:
        for each in waits_for(pending.pop()):
            if each in seen:
                continue
            seen.add(each)
            if (step := done.get(each)) and step.completed_at <= latest_start:
                yield step
            else:
                pending.append(each)
