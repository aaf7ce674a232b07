"""Leaves out the results that are no evidence: passes on no rows, and fixes that may come from another target."""

from collections import defaultdict
from itertools import pairwise
from math import inf
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from report.model.history import Node, Run, Status, Test, is_verdict, kind_of, parents_first
from report.model.wording import count, moment, series
from report.reader.executions import of_kind

Span = tuple[float, float]


class _Pass(NamedTuple):
    row: int
    at: float
    is_limited: bool
    full_refresh: bool


def without_false_passes(
    executions: pd.DataFrame, runs: dict[str, Run], tests: dict[str, Test], nodes: dict[str, Node]
) -> pd.DataFrame:
    if limited := [run.id for run in runs.values() if run.row_limit]:
        executions = executions[~_on_few_rows(executions, limited, tests, nodes)]
    if unconfirmed := [run.id for run in runs.values() if run.unconfirmed]:
        executions = executions[~_improving(executions, unconfirmed)]
    return executions


def _on_few_rows(
    executions: pd.DataFrame, limited: list[str], tests: dict[str, Test], nodes: dict[str, Node]
) -> np.ndarray:
    """Flag what did not fail in a limited run, and later passes on the tables that it left with few rows.

    The tables that still have few rows get their `emptied_at`.
    """
    passed = executions["status"] == Status.PASS
    in_limited = executions["run"].isin(limited)
    # Unit tests bring their own rows, and functions and hooks read none.
    reads_rows = of_kind(executions, "test", "model", "snapshot")
    proves_nothing = (passed & reads_rows) | (executions["status"] == Status.SKIPPED)
    flags = (in_limited & proves_nothing).to_numpy(copy=True)
    passes = executions.assign(row=np.arange(len(executions)), is_limited=in_limited)[passed]
    passes = passes[passes["at"] >= executions.loc[in_limited, "at"].min()]
    by_subject = defaultdict(list)
    for subject, *facts in zip(*(passes[name].tolist() for name in ("subject", *_Pass._fields)), strict=True):
        by_subject[subject].append(_Pass(*facts))
    spans = _emptied_spans(by_subject, nodes)
    for key, own in spans.items():
        nodes[key].emptied_at = _still_since(own)
    for test in tests.values():
        own = [span for table_id in test.reads if kind_of(test.id) == "test" for span in spans.get(table_id, ())]
        for each in by_subject[test.id] if own else ():
            flags[each.row] |= _within(each.at, own)
    return flags


def _emptied_spans(builds: dict[str, list[_Pass]], nodes: dict[str, Node]) -> dict[str, list[Span]]:
    """Return when each model held few rows, because it or something that it was made from was built with a limit."""
    spans: dict[str, list[Span]] = {}
    for key in parents_first(nodes):
        node = nodes[key]
        inherited = [span for parent in node.parents for span in spans.get(parent, ())]
        own = list(inherited) if node.materialization in ("view", "ephemeral") else []
        # An incremental build adds rows and leaves the earlier ones in place.
        is_incremental = node.materialization == "incremental"
        for build, following in pairwise([*builds.get(key, ()), None]) if node.kind == "model" else ():
            if (
                build
                and (build.full_refresh or not is_incremental)
                and (build.is_limited or _within(build.at, inherited))
            ):
                own.append((build.at, following.at if following else inf))
        if own:
            spans[key] = sorted(set(own))
    return spans


def _still_since(spans: list[Span]) -> float | None:
    """Return the start of the unbroken run of spans that has not ended, if there is one."""
    since = inf
    for start, end in reversed(spans):
        if end >= since:
            since = start
    return since if since < inf else None


def _within(instant: float, spans: list[Span]) -> bool:
    return any(start <= instant < end for start, end in spans)


def _improving(executions: pd.DataFrame, unconfirmed: list[str]) -> "pd.Series[bool]":
    """Flag the results of these runs that are better than the last bad verdict of any other run."""
    doubtful, status = executions["run"].isin(unconfirmed), executions["status"]
    standing = status.where(is_verdict(status) & ~doubtful).groupby(executions["subject"], observed=True).ffill()
    return doubtful & (standing >= Status.WARN) & (status < standing.clip(upper=Status.FAIL))


def evidence_notices(runs: dict[str, Run], zone: ZoneInfo) -> list[str]:
    notices = []
    for flag in sorted({run.row_limit for run in runs.values()} - {""}):
        own = [run for run in reversed(runs.values()) if run.row_limit == flag]
        times = series([moment(run.started_at, zone) for run in own], 3)
        rows = "no rows" if flag == "--empty" else "only a sample of the rows"
        notices.append(f"dbt ran with {flag} on {times}. It read {rows}, so what passed then is not counted.")
    if total := sum(run.unconfirmed for run in runs.values()):
        notices.append(
            f"{count(total, 'run has', 'runs have')} no row in dbt_invocations and so no known target. "
            "Failures in such a run count, but it fixes nothing."
        )
    return notices
