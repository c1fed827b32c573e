"""Whether new edges would close a cycle, quickly enough to ask for each edge of a large graph.

Each neuron has a height, and every edge leads upward. So only a downward edge needs a search, and that can stop where
its two sides pass each other: the ordered search of Haeupler, Kavitha, Mathew, Sen and Tarjan.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from heapq import heappop, heappush
from itertools import pairwise

import networkx as nx

from neurograph.errors import TopologyError
from neurograph.graph.analysis import CYCLE_ADVICE, arrows, depths

Heights = dict[Hashable, float]  # a neuron that is not listed has 0


class _Side:
    """One half of the search. That which follows predecessors has the `sign` −1, and takes the highest first."""

    def __init__(self, neighbours: Mapping, starts: Sequence[Hashable], heights: Heights, sign: int) -> None:
        self.neighbours, self.heights, self.sign, self.work = neighbours, heights, sign, 0
        self.came_from: dict[Hashable, Hashable] = {}
        self.waiting: list[tuple[float, int, Hashable]] = []
        self.passed: list[Hashable] = []
        for h in starts:
            self.meet(h, None)

    def meet(self, h: Hashable, previous: Hashable) -> None:
        if h not in self.came_from:
            self.came_from[h] = previous
            heappush(self.waiting, (self.sign * self.heights.get(h, 0), -len(self.came_from), h))

    def front(self) -> float:
        return self.sign * (self.waiting[0][0] if self.waiting else math.inf)

    def cost(self) -> int:
        return self.work + len(self.neighbours[self.waiting[0][2]]) + 1

    def advance(self) -> Hashable:
        self.work = self.cost()
        self.passed.append(h := heappop(self.waiting)[2])
        for step in self.neighbours[h]:
            self.meet(step, h)
        return h

    def trail(self, h: Hashable) -> list[Hashable]:
        """From `h` back to a start."""
        path = [h]
        while (h := self.came_from[h]) is not None:
            path.append(h)
        return path


class CycleGuard:
    """It finds the heights only once searching without them has cost as much, so a few edits of a copy stay cheap."""

    def __init__(self) -> None:
        self._heights: Heights = {}
        self._work = 0

    def admit(self, G: nx.DiGraph, sources: Sequence[Hashable], targets: Sequence[Hashable]) -> None:
        """Refuse edges from all `sources` to all `targets` if they would close a cycle. Else they must be added."""
        if not self._heights and self._work > 4 * len(G):
            self._heights, self._work = dict(depths(G)), 0
        heights = self._heights
        if heights and max(heights.get(k, 0) for k in sources) < min(heights.get(h, 0) for h in targets):
            return
        ahead, behind = _Side(G._succ, targets, heights, 1), _Side(G._pred, sources, heights, -1)  # type: ignore[attr-defined]
        while ahead.front() <= behind.front():
            side, other = (ahead, behind) if ahead.cost() <= behind.cost() else (behind, ahead)
            if (h := side.advance()) in other.came_from:
                back = ahead.trail(h)[::-1] + behind.trail(h)[1:]
                cycle = arrows([back[-1], *back])
                raise TopologyError(
                    f"The edge {back[-1]!r} → {back[0]!r} would close the cycle {cycle}. {CYCLE_ADVICE}."
                )
        if heights:
            self._rearrange(ahead, behind)
        else:
            self._work += ahead.work + behind.work

    def place_between(self, u: Hashable, h: Hashable, v: Hashable) -> None:
        if heights := self._heights:
            self._spread([h], heights.get(u, 0), heights.get(v, 0))

    def _rearrange(self, ahead: _Side, behind: _Side) -> None:
        """Move what each side has passed to its own side of a gap between their fronts."""
        heights = self._heights
        passed = [heights.setdefault(h, 0) for h in ahead.passed + behind.passed]
        low = behind.front() if behind.waiting else min(ahead.front(), *passed) - len(passed) - 1
        high = min(ahead.front(), low + len(passed) + 1, *(height for height in passed if height > low))
        moved = [h for h in behind.passed[::-1] if heights[h] > low] + [h for h in ahead.passed if heights[h] <= low]
        self._spread(moved, low, high)

    def _spread(self, moved: list[Hashable], low: float, high: float) -> None:
        places = [low + (high - low) * (i + 1) / (len(moved) + 1) for i in range(len(moved))]
        if all(a < b for a, b in pairwise([low, *places, high])):
            self._heights.update(zip(moved, places, strict=True))
        else:  # the gap has been halved too often for a float
            self._heights.clear()
