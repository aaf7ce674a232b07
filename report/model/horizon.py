"""How long a conclusion holds if nothing but the clock moves. `monitor` reads nothing anew until then."""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    import numpy.typing as npt


class Horizon:
    """A rule that can lead to an alert passes each moment that it compares with the clock through `watch`."""

    def __init__(self) -> None:
        self._moments: set[float] = set()

    def watch(self, moment: float) -> float:
        """Note that something may change at this moment, and return it."""
        self._moments.add(moment)
        return moment

    def watch_window(self, times: npt.NDArray[np.float64], start: float, end: float) -> None:
        """Note when one of these times next enters or leaves the window."""
        self.watch(times.min(where=times > end, initial=inf))
        self.watch(times.min(where=times >= start, initial=inf) + end - start)

    def first_from(self, now: float) -> float:
        return float(min((moment for moment in self._moments if moment >= now), default=inf))
