"""Chooses what a diagnosis compares: the SQL before and after each open incident began."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import pairwise
from math import inf

import numpy as np
import pandas as pd

from report.model import limits
from report.model.copying import replace
from report.model.executions import with_earlier
from report.model.history import History, Revision, Run, Status, is_build
from report.model.onsets import Interval, Onset, Results, with_siblings
from report.model.wording import DAY
from report.reader.executions import merge_results
from report.reader.records import ExecutionKey, Source

# Between two builds that are compared, the SQL of this many more is read, to find the commit.
_MOST_STEPS = 6


class Comparisons:
    """The executions whose SQL is to be compared. `history` gains the earlier nights that some of them are of."""

    def __init__(
        self, history: History, executions: pd.DataFrame, source: Source, targets: Collection[str], window_start: float
    ) -> None:
        """`executions` are the history's, with the further columns that a source is given."""
        results = Results(executions)
        still_open = _open_onsets(results, history)
        if periods := _earlier_periods(still_open, results, history, window_start):
            earlier, runs = _read_earlier(periods, history, source, targets, window_start)
            history = replace(history, earlier_executions=earlier[history.executions.columns], runs_of_earlier=runs)
            results = Results(with_earlier(executions, earlier))
            still_open = _open_onsets(results, history)
        runs = history.runs_of_earlier | history.runs
        siblings = with_siblings(results.onsets, still_open)
        onsets = [each for each in siblings if not runs[results.run(each.row)].row_limit]
        self.history, self._results, self._runs = history, results, runs
        self._pairs = _pairs(onsets, results, history, runs) if onsets else {}
        self.executions = results.frame.take(
            sorted({row for own in self._pairs.values() for pair in own for row in pair})
        )

    def revisions(self, sql: Mapping[ExecutionKey, str]) -> dict[str, list[Revision]]:
        results = self._results
        return {
            subject: [
                Revision(
                    run=self._runs[results.run(after)],
                    at=results.at.item(after),
                    sql=sql.get((subject, results.run(after)), ""),
                    earlier_run=self._runs[results.run(before)],
                    earlier_sql=sql.get((subject, results.run(before)), ""),
                    failed=results.status.item(after) != Status.PASS and is_build(subject),
                )
                for before, after in sorted(own, key=lambda pair: pair[1])
            ]
            for subject, own in self._pairs.items()
        }


def _open_onsets(results: Results, history: History) -> list[Onset]:
    """What has left the project fails for ever, as it never runs again."""
    items = {**history.nodes, **history.tests}
    has_metadata = any(test.in_metadata for test in history.tests.values())
    return [
        onset
        for onset in results.onsets
        if onset.closed_at == inf and (items[onset.subject].in_metadata or not has_metadata)
    ]


def _earlier_periods(
    still_open: list[Onset], results: Results, history: History, window_start: float
) -> list[tuple[float, float]]:
    """Return the times around each last pass that lies before the window, or so early that its builds may."""
    periods = set()
    for onset in still_open:
        # What never passed may have failed since it was added.
        defined_at = (history.tests.get(onset.subject) or history.nodes[onset.subject]).defined_at
        passed_at = history.earlier_passes.get(onset.subject, defined_at)
        if onset.earlier_row >= 0:
            passed_at = results.interval_of(onset).start
        if 0 < passed_at < window_start + DAY:
            own = results.rows(onset.subject)
            gap = 1.5 * max([DAY, *np.diff(results.at[own.start : own.stop])[:3].tolist()])
            periods.add(((passed_at - gap) // DAY * DAY, min(-(-(passed_at + gap) // DAY) * DAY, window_start)))
    return sorted(periods)[-limits.EARLIER_NIGHTS :]


def _read_earlier(
    periods: list[tuple[float, float]], history: History, source: Source, targets: Collection[str], window_start: float
) -> tuple[pd.DataFrame, dict[str, Run]]:
    stored, recorded = source.earlier(periods)
    rows, _ = merge_results(stored, periods[0][0], float(np.nextafter(window_start, 0)))
    runs = {run.id: run for run in recorded if run.target in ("", *targets) and not run.pull_request}
    rows = rows[rows["run"].isin(runs) & rows["subject"].isin({*history.tests, *history.nodes})]
    # Without its last pass, an earlier failure of a subject would seem to be the one that is still open.
    newest = rows[rows["status"] == Status.PASS].groupby("subject", observed=True)["at"].max().to_dict()
    unread = [key for key, at in history.earlier_passes.items() if newest.get(key, 0) < at - 1]
    rows = rows[~rows["subject"].isin(unread)]
    for run_id, started_at in rows.groupby("run", observed=True)["at"].min().items():
        run = runs[str(run_id)]
        run.started_at = started_at if np.isnan(run.started_at) else run.started_at
    return rows, runs


def _pairs(
    onsets: list[Onset], results: Results, history: History, runs: Mapping[str, Run]
) -> dict[str, set[tuple[int, int]]]:
    """Return, for each subject, the pairs of its executions whose SQL is to be compared."""
    pairs: dict[str, set[tuple[int, int]]] = defaultdict(set)
    # The failures of one run share a walk upstream.
    walks: dict[tuple[str, str], list[Onset]] = defaultdict(list)
    for onset in (each for each in onsets if each.earlier_row >= 0):
        test = history.tests.get(onset.subject)
        if not test or test.kind == "data":
            pairs[onset.subject].add((onset.earlier_row, onset.row))
        if not test or test.kind not in ("freshness", "unit"):
            walks[results.run(onset.earlier_row), results.run(onset.row)].append(onset)
    stretches: dict[str, set[tuple[int, int]]] = defaultdict(set)
    for group in walks.values():
        interval = Interval(max(results.interval_of(onset).start for onset in group), group[-1].at)
        read = sorted({key for onset in group for key in history.read_by(onset.subject)})
        for node, _, before, after in results.upstream(read, interval, history.nodes):
            if 0 <= before < after and node.kind in ("model", "snapshot"):
                stretches[node.id].add((before, after))
    changes = _changes(results, runs)
    for key, own in stretches.items():
        marks = {row for stretch in own for row in stretch}
        for before, after in own:
            marks.update(changes[bisect_right(changes, before) : bisect_right(changes, after)][-_MOST_STEPS:])
        pairs[key] |= {(a, b) for a, b in pairwise(sorted(marks)) if any(x <= a and b <= y for x, y in own)}
    return pairs


def _changes(results: Results, runs: Mapping[str, Run]) -> list[int]:
    """Return the rows of the successful builds whose commit or length of SQL is not that of the success before."""
    rows = np.flatnonzero(results.status == Status.PASS)
    run = results.frame["run"].cat
    commits, _ = pd.factorize(np.array([runs[key].git_sha if key in runs else "" for key in run.categories], object))
    commit, length = commits[run.codes.to_numpy()[rows]], results.frame["sql_length"].fillna(0).to_numpy()[rows]
    changed: list[int] = rows[1:][(np.diff(commit) != 0) | (np.diff(length) != 0)].tolist()
    return changed
