"""The project's lineage. A set of nodes is an integer with one bit for each, which keeps large graphs cheap."""

from collections.abc import Iterable, Iterator, Mapping
from math import inf
from typing import Literal

from report.model.history import Node, parents_first


class Graph:
    def __init__(self, nodes: Mapping[str, Node]) -> None:
        self.nodes, self.ids = nodes, list(nodes)
        self._bits = {node_id: 1 << position for position, node_id in enumerate(nodes)}
        # Each node comes after its parents.
        self.parents = parents = parents_first(nodes)
        self._upstream = dict.fromkeys(nodes, 0)
        self._downstream = dict.fromkeys(nodes, 0)
        for node_id in parents:
            for parent in parents[node_id]:
                self._upstream[node_id] |= self._bits[parent] | self._upstream[parent]
        for node_id in reversed(parents):
            for parent in parents[node_id]:
                self._downstream[parent] |= self._bits[node_id] | self._downstream[node_id]

    def of(self, ids: Iterable[str]) -> int:
        return _union(self._bits, ids)

    def upstream(self, ids: Iterable[str]) -> int:
        return _union(self._upstream, ids)

    def downstream(self, ids: Iterable[str]) -> int:
        return _union(self._downstream, ids)

    def relatives(self, ids: set[str], generations: float, direction: Literal["parents", "children"]) -> set[str]:
        """Return the nodes up to so many generations above or below these."""
        if generations == inf:
            return set(self.members(self.upstream(ids) if direction == "parents" else self.downstream(ids)))
        found: set[str] = set()
        while ids and generations > 0:
            if direction == "parents":
                ids = {parent for key in ids if key in self.nodes for parent in self.nodes[key].parents} - found
            else:
                ids = {key for key, node in self.nodes.items() if not ids.isdisjoint(node.parents)} - found
            found, generations = found | ids, generations - 1
        return found

    def members(self, nodes: int) -> Iterator[str]:
        while nodes:
            lowest = nodes & -nodes
            yield self.ids[lowest.bit_length() - 1]
            nodes ^= lowest


def _union(sets: Mapping[str, int], ids: Iterable[str]) -> int:
    union = 0
    for node_id in ids:
        union |= sets.get(node_id, 0)
    return union
