"""Data that earlier SQL made. The lineage says nothing of it, and it may have taken more from the marked columns."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from math import inf

from report.aggregator.graph import Graph
from report.model.history import History, Node, Sample, Status
from report.model.personal_data import Marks

_NOT_STORED = ("view", "ephemeral")
# Any other materialization may keep the rows and columns of earlier builds.
_KEEPS_NOTHING = (*_NOT_STORED, "table")


class Leftovers:
    """Covers the marked tables and all that are built from them, whichever columns they take."""

    def __init__(self, history: History, graph: Graph, table_ids: Collection[str], marks: Marks) -> None:
        self._history = history
        self._marked_names = set().union(*marks.values())
        # The time and the --full-refresh flag of each build that wrote the table.
        self._builds: dict[str, list[tuple[float, bool]]] = defaultdict(list)
        frame = history.executions
        frame = frame[frame["subject"].isin(table_ids) & ~frame["status"].isin((Status.SKIPPED, Status.ERROR))]
        for key, at, is_full in zip(*(frame[name].tolist() for name in ("subject", "at", "full_refresh")), strict=True):
            self._builds[key].append((at, bool(is_full)))
        self._starts = {
            name: sorted(run.started_at for run in part.runs.values() if not run.suite)
            for name, part in history.projects.items()
        }
        self._clean_since: dict[str, float] = {}
        self._edited_at: dict[str, float] = {}
        # The tables whose SQL is seen to have changed, and those that keep earlier rows; each with its descendants.
        self._changed: set[str] = set()
        self._keeping: set[str] = set()
        for key, parents in graph.parents.items():
            if key in table_ids:
                self._add(history.nodes[key], [parent for parent in parents if parent in table_ids])

    def until(self, table_ids: Iterable[str]) -> float:
        """Return the time before which a query of these tables may have read what earlier SQL made."""
        known = self._clean_since.keys() & table_ids
        return max(max(self._clean_since[key], self._edited_at[key]) for key in known) if known else 0.0

    def are_in(self, sample: Sample, table_ids: Collection[str]) -> bool:
        """An incremental table keeps a column that its SQL has dropped, and only a sample shows that it does."""
        if self._keeping.isdisjoint(table_ids):
            return False
        nodes = (self._history.nodes.get(key) for key in table_ids)
        traced = [set(node.lineage.spellings) for node in nodes if node and node.lineage]
        names = {name.lower() for name in sample.columns}
        others = names.difference(*traced)
        return bool(others) and (not others.isdisjoint(self._marked_names) or any(own <= names for own in traced))

    def _add(self, node: Node, parents: list[str]) -> None:
        key, builds = node.id, self._builds[node.id]
        since = max([node.sql_since, *(self._clean_since[parent] for parent in parents)])
        keeps_rows = node.kind in ("model", "snapshot") and node.materialization not in _KEEPS_NOTHING
        if node.sql_since or not self._changed.isdisjoint(parents):
            self._changed.add(key)
        if keeps_rows or not self._keeping.isdisjoint(parents):
            self._keeping.add(key)
        if node.sql and node.materialization in _NOT_STORED:
            since = max(since, builds[0][0] if builds else inf)
        elif node.sql:
            needs_refresh = keeps_rows and key in self._changed
            clean = (at for at, is_full in builds if not needs_refresh or (is_full and node.kind == "model"))
            since = next((at for at in clean if at >= since), inf)
        self._clean_since[key] = since
        self._edited_at[key] = max([self._last_edit(node), *(self._edited_at[parent] for parent in parents)])

    def _last_edit(self, node: Node) -> float:
        """An edit that keeps the SQL's length shows only in the metadata, which the next run renews as it ends."""
        starts, builds = self._starts[node.project], self._builds[node.id]
        position = bisect_left(starts, node.defined_at)
        if not position or node.kind not in ("model", "snapshot"):
            return 0.0
        return min(starts[position - 1], builds[-1][0] if builds else inf)
