"""dbt's invocations: those of the window, and enough earlier ones to know each job's rhythm."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection

import pandas as pd
import sqlalchemy as sa

from report.model.history import Run
from report.model.wording import DAY
from report.reader import decode
from report.reader.elementary.schema import (
    FRESHNESS,
    RUN_RESULTS,
    TEST_RESULTS,
    Record,
    Request,
    Schema,
    Table,
    read_together,
)

_EARLIER_DAYS = 35
# With this many job ids that each occur once, the scheduler is taken to give every run an id of its own.
_ENOUGH_SINGLE_USES = 3
_STEP_COLUMNS = ("target_name", "job_name", "command", "selected", "yaml_selector", "cause_category")
# Never `vars` or `invocation_vars`, which may hold secrets.
_COLUMNS = (
    "invocation_id",
    "run_started_at",
    "run_completed_at",
    "generated_at",
    "command",
    "selected",
    "yaml_selector",
    "target_name",
    "project_name",
    "job_name",
    "job_id",
    "job_url",
    "job_run_url",
    "git_sha",
    "dbt_version",
    "full_refresh",
    "pull_request_id",
    "cause_category",
)


def read_targets(table: Table) -> list[str]:
    if "target_name" not in table:
        return []
    rows = table.warehouse.rows(sa.select(table["target_name"]).distinct())
    return sorted({decode.text(target) for (target,) in rows if target})


def read_invocations(table: Table) -> list[Record]:
    return [record for record in table.records(_COLUMNS) if record["invocation_id"]]


def may_lack_newest(invocations: list[Record], results: pd.DataFrame) -> bool:
    """Whether some results are of a run that dbt may have finished storing since the invocations were read."""
    unrecorded = results[~results["run"].isin(["", *(record["invocation_id"] for record in invocations)])]
    if unrecorded.empty:
        return False
    newest = max(filter(math.isfinite, map(_stored_at, invocations)), default=0)
    # The results of an older run, which has lost its invocation for good, must not cost every report a query.
    return bool((unrecorded[["completed_at", "observed_at", "stored_at"]] > newest - DAY).any(axis=None))


def as_runs(records: list[Record], with_results: Collection[str], start: float) -> list[Run]:
    job_ids = Counter(record["job_id"] for record in records if not record["job_name"])
    single_use = {job_id for job_id, uses in job_ids.items() if uses == 1}
    unstable_ids = single_use if len(single_use) >= _ENOUGH_SINGLE_USES else set()
    recent: list[Record] = []
    older: list[tuple[float, Record]] = []
    for record in records:
        stored_at = _stored_at(record)
        if stored_at < start and record["invocation_id"] not in with_results:
            older.append((stored_at, record))
        else:
            recent.append(record)
    distinct = {record["invocation_id"]: record for record in (*_last_days(older, unstable_ids), *sorted(recent))}
    return [_run(record, unstable_ids, record["invocation_id"] in with_results) for record in distinct.values()]


def _stored_at(record: Record) -> float:
    try:
        return decode.run_time(record["generated_at"] or record["run_completed_at"])
    except ValueError:
        return math.inf


def _last_days(records: list[tuple[float, Record]], unstable_ids: set[str]) -> list[Record]:
    """Keep, for each command of each job, the first and last run of each of the last days on which it ran."""
    steps: dict[tuple[object, ...], dict[float, list[Record]]] = defaultdict(dict)
    for stored_at, record in sorted(records):
        job_id = "" if record["job_id"] in unstable_ids else record["job_id"]
        step = (job_id, bool(record["pull_request_id"]), *(record[column] for column in _STEP_COLUMNS))
        steps[step].setdefault(stored_at // DAY, []).append(record)
    last_days = (day for days in steps.values() for day in list(days.values())[-_EARLIER_DAYS:])
    return [record for day in last_days for record in (day[0], day[-1])]


def read_subjects(schema: Schema, runs: Collection[Run]) -> dict[str, set[str]]:
    """Return what each run held. Elementary's own tables count only if dbt's results lack some of the runs."""
    wanted = sorted({run.id for run in runs})
    first = min((run.started_at for run in runs), default=0)
    requests = [
        Request(table, ("invocation_id", subject), (table.around(time, first), table["invocation_id"].in_(wanted)))
        for table, subject, time in (
            (schema[RUN_RESULTS], "unique_id", "generated_at"),
            (schema[TEST_RESULTS], "test_unique_id", "detected_at"),
            (schema[FRESHNESS], "unique_id", "generated_at"),
        )
        if wanted and "invocation_id" in table
    ]
    held: dict[str, set[str]] = defaultdict(set)
    for (_, (run, subject), _), records in zip(requests, read_together(requests).values(), strict=True):
        for record in records if sorted(held) != wanted else ():
            held[record[run]].add(record[subject])
    return held


def _run(record: Record, unstable_ids: set[str], has_results: bool) -> Run:
    """A time that cannot be read is left as NaN, for the times of the run's results to replace."""
    generated = record.get("generated_at", decode.run_time, math.nan)
    completed = record.get("run_completed_at", decode.run_time, math.nan if has_results else generated)
    command = record.get("command", decode.text, "")
    selection = record.get("selected", _selection, "")
    if not selection and record["yaml_selector"]:
        selection = decode.text(f"selector:{record['yaml_selector']}")
    typed = " ".join(filter(None, ["dbt", "source freshness" if command == "freshness" else command, selection]))
    job_id = "" if record["job_id"] in unstable_ids else record["job_id"]
    return Run(
        id=record["invocation_id"],
        started_at=record.get("run_started_at", decode.run_time, math.nan),
        completed_at=completed,
        job=decode.text(record["job_name"] or (job_id and f"Job {job_id}") or typed),
        command=command,
        selection=selection,
        target=record.get("target_name", decode.text, ""),
        project=record.get("project_name", decode.text, ""),
        url=decode.text(record["job_run_url"] or record["job_url"]),
        git_sha=record.get("git_sha", decode.text, ""),
        dbt_version=record.get("dbt_version", decode.text, ""),
        full_refresh=record.get("full_refresh", decode.flag, False),
        pull_request=bool(record["pull_request_id"]) or "pull_request" in record["cause_category"].lower(),
    )


def _selection(stored: object) -> str:
    selected = decode.json_value(stored) if str(stored).startswith(("[", '"')) or stored == "null" else stored
    return decode.text(" ".join(map(str, selected)) if isinstance(selected, list) else selected or "")
