"""Merges a source's results into executions: one row for each test or build in each run."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from report.model.history import Status, kind_of
from report.model.horizon import Horizon
from report.model.limits import cut
from report.reader.dbt import NOTHING_RAN, status_of
from report.reader.records import ExecutionKey

# Hooks, exposures and the like have results too, which matter only once one of them has failed.
_ALWAYS_REPORTED = ("test", "unit_test", "check", "source", "model", "seed", "snapshot", "function")
_NO_RESULT = -1
# While most subjects are in most runs, a table of all pairs is ten times as quick as hashing.
_MOST_CELLS_PER_RESULT = 8
# A duration of over thirty years is a placeholder.
_MOST_SECONDS = 1e9


def merge_results(
    results: pd.DataFrame, start: float, end: float, horizon: Horizon | None = None
) -> tuple[pd.DataFrame, int]:
    """Return the executions of the window, and the number that had to be left out for lack of an id or a time."""
    _name_missing_runs(results)
    frame = _merged(results)
    if horizon:
        horizon.watch_window(frame["at"].to_numpy(), start, end)
    is_usual_kind = of_kind(frame, *_ALWAYS_REPORTED)
    in_window = frame["at"].between(start, end)
    has_failed = frame["subject"].isin(frame.loc[in_window & (frame["status"] >= Status.FAIL), "subject"].unique())
    # A test or model that did not run keeps its earlier result. For an exposure, a no-op is as good as it gets.
    is_no_op = frame["word"].isin(NOTHING_RAN)
    frame.loc[is_no_op, "status"] = Status.PASS
    is_reported = (is_usual_kind | has_failed | frame["has_secondary"]) & ~(is_no_op & is_usual_kind)
    has_no_id = frame["subject"] == ""
    left_out = int((has_no_id | (is_reported & frame["at"].isna())).sum())

    kept = np.flatnonzero(is_reported & in_window & ~has_no_id)
    # lexsort takes its keys from last to first. Of two results at the same instant, the worse comes last.
    keys = (frame["run"].cat.codes, frame["status"], frame["at"], frame["subject"].cat.codes)
    order = kept[np.lexsort([key.to_numpy()[kept] for key in keys])]
    return frame.take(order).reset_index(drop=True), left_out


def of_kind(rows: pd.DataFrame, *kinds: str) -> np.ndarray:
    """Flag the rows whose subject is of one of these kinds."""
    subjects = rows["subject"].cat
    flags = np.zeros(len(subjects.categories), bool)
    for kind in kinds:
        # Categories are sorted, so those of a kind lie together: the bare word, and then all that have a dot after it.
        bare, longer, first, end = subjects.categories.searchsorted([kind, f"{kind}\x01", f"{kind}.", f"{kind}/"])
        flags[bare:longer] = flags[first:end] = True
    return flags.take(subjects.codes.to_numpy())


def keys_of(executions: pd.DataFrame) -> list[ExecutionKey]:
    return list(zip(executions["subject"].tolist(), executions["run"].tolist(), strict=True))


def timed_run(instant: float) -> str:
    """Return an id for the run of a result that names none."""
    return f"at-{instant:.0f}"


def shown_in_full(executions: pd.DataFrame, picked_runs: Collection[str]) -> pd.DataFrame:
    """Return the executions whose details a report can show: each item's latest, and its latest that ran through.

    A selector can pick or exclude a run, so this covers the picked runs and each item's state before them too.
    """
    frame = executions[["subject", "run", "at", "status", "has_secondary"]]
    picked = frame["run"].isin(picked_runs)
    views = [frame[~picked]]
    for run in picked_runs:
        picked_at = frame["at"].where(frame["run"] == run).groupby(frame["subject"], observed=True).transform("max")
        views.append(frame[~picked & (frame["at"] <= picked_at)])
    latest = [
        rows.index[~rows["subject"].duplicated(keep="last")]
        for view in views
        for rows in (view, view[~view["status"].isin((Status.SKIPPED, Status.ERROR))])
    ]
    return frame.loc[np.unique(np.concatenate([frame.index[picked], *latest]))]


def _name_missing_runs(results: pd.DataFrame) -> None:
    missing = results["run"] == ""
    if missing.any():
        unnamed = results[missing]
        names = unnamed["observed_at"].fillna(unnamed["stored_at"]).fillna(unnamed["completed_at"]).map(timed_run)
        results["run"] = results["run"].astype(object).mask(missing, names).astype("category")


def _merged(results: pd.DataFrame) -> pd.DataFrame:
    subjects, runs, words, threads = (results[name].cat.categories for name in ("subject", "run", "word", "thread"))
    execution = results["subject"].cat.codes.to_numpy(np.int64) * len(runs) + results["run"].cat.codes.to_numpy()
    group, keys = _numbered(execution, len(subjects) * len(runs))
    statuses, is_primary = _statuses(results), results["is_primary"].to_numpy()
    # Words of one status are ranked too, so that the order of the rows decides nothing.
    ranks = statuses * len(words) + results["word"].cat.codes.to_numpy()
    primary, secondary = (_worst_rows(rows, group, ranks, len(keys)) for rows in (is_primary, ~is_primary))
    has_primary, has_secondary = primary != _NO_RESULT, secondary != _NO_RESULT
    # The primary verdict holds, unless it would hide a bad result.
    hides_bad_result = has_secondary & (statuses[secondary] >= Status.WARN) & (statuses[primary] < Status.WARN)
    verdict = np.where(has_primary & ~hides_bad_result, primary, secondary)

    def largest(*columns: "pd.Series[Any]") -> np.ndarray:
        """Return each execution's largest value in the first of these columns where it has one."""
        found = np.full(len(keys), np.nan)
        for column in columns:
            own = np.full(len(keys), np.nan)
            np.fmax.at(own, group, column.to_numpy(float))
            np.copyto(found, own, where=np.isnan(found))
        return found

    seconds, amount = largest(results["seconds"]), largest(results["amount"].where(is_primary), results["amount"])
    completed_at = largest(results["completed_at"])
    return pd.DataFrame(
        {
            "subject": pd.Categorical.from_codes(keys // max(len(runs), 1), subjects),
            "run": pd.Categorical.from_codes(keys % max(len(runs), 1), runs),
            "at": np.where(np.isnan(completed_at), largest(results["observed_at"], results["stored_at"]), completed_at),
            "timed": ~np.isnan(completed_at),
            "status": statuses[verdict].astype(np.int8),
            "word": pd.Categorical.from_codes(results["word"].cat.codes.to_numpy()[verdict], words),
            "seconds": np.where((seconds >= 0) & (seconds <= _MOST_SECONDS), seconds, np.nan),
            # Adapters report -1 rows when they do not know.
            "amount": np.where(amount >= 0, amount, np.nan),
            "thread": pd.Categorical.from_codes(largest(results["thread"].cat.codes).astype(int), threads),
            "full_refresh": largest(results["full_refresh"]) > 0,
            "message": pd.Series(_messages(results, group, statuses[verdict]), dtype=object),
            "sql_length": largest(results["sql_length"]),
            "has_primary": has_primary,
            "has_secondary": has_secondary,
        },
        copy=False,
    )


def _numbered(values: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each value's place among the distinct ones, and those. All are below the limit."""
    if limit > _MOST_CELLS_PER_RESULT * len(values):
        return pd.factorize(values)
    occurs = np.zeros(limit, bool)
    occurs[values] = True
    return np.cumsum(occurs, dtype=np.int32).take(values) - 1, np.flatnonzero(occurs)


def _statuses(results: pd.DataFrame) -> np.ndarray:
    """Return each result's Status. Each pair of a kind and a word is looked up only once."""
    kind_codes, kinds = pd.factorize(np.array(list(map(kind_of, results["subject"].cat.categories.tolist())), object))
    words = results["word"].cat.categories
    table = np.array([status_of(kind, word) for kind in kinds for word in words], np.int64)
    statuses: np.ndarray = table[kind_codes[results["subject"].cat.codes] * len(words) + results["word"].cat.codes]
    return statuses


def _worst_rows(chosen: np.ndarray, group: np.ndarray, ranks: np.ndarray, groups: int) -> np.ndarray:
    """Return, for each group, the position of its highest-ranking result among the chosen ones."""
    highest = np.full(groups, _NO_RESULT)
    np.maximum.at(highest, group[chosen], ranks[chosen])
    rows = np.flatnonzero(chosen & (ranks == highest[group]))
    worst = np.full(groups, _NO_RESULT)
    worst[group[rows]] = rows
    return worst


def _messages(results: pd.DataFrame, group: np.ndarray, status: np.ndarray) -> np.ndarray:
    """Return each execution's message. A second account says more than dbt's count, except when the test crashed."""
    rows = np.flatnonzero(results["message"] != "")
    rows = rows[~results["word"].take(rows).isin(("pass", "success")) & (status[group[rows]] != Status.PASS)]
    is_preferred = results["is_primary"].to_numpy()[rows] == (status[group[rows]] == Status.ERROR)
    rows = rows[is_preferred | ~np.isin(group[rows], group[rows[is_preferred]])]
    texts = defaultdict(set)
    for position, text in zip(group[rows].tolist(), results["message"].take(rows).tolist(), strict=True):
        texts[position].add(text)
    messages = np.full(len(status), "", dtype=object)
    for position, distinct in texts.items():
        messages[position] = distinct.pop() if len(distinct) == 1 else cut("\n".join(sorted(distinct)))
    return messages
