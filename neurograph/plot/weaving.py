"""Few crossings for a sparse graph. An edge has a lane in each column that it passes, so it can wind between neurons.

The search takes one neuron out at a time, with its edges, and puts it back where they can reach it with the fewest
crossings. That place is found exactly, as the end of shortest paths through the gaps in each column.
"""

from itertools import pairwise

import numpy as np

LANE = 0.3  # the height that a passing edge needs, where a neuron needs 1
# What else the search minds, in crossings: an edge's steepness and length, and each neuron already in a column.
STEEPNESS, LENGTH, CROWDING = 0.01, 0.06, 0.06
NOISE = 1.2  # in crossings, at the start
SWEEPS, MOST_RESTARTS = 4, 4
EFFORT = 200  # over the number of edges, the restarts that there is time for
SPREAD = 0.55  # from 0, where a short column is packed as tightly as the tallest, to 1, where it is as tall
MOST_LANE_ROOM = 7.0  # in neurons' heights. A column's lanes close up rather than take more
MOMENTUM = 0.9


class Weave:
    """Neuron h is at (`x[h]`, `y[h]`). Edge e has the height `lanes[e, c]` in column c, or NaN if it is not there."""

    def __init__(self, x: np.ndarray, y: np.ndarray, ends: np.ndarray) -> None:
        self.x, self.y, self.ends = x.copy(), y.copy(), ends
        columns = np.arange(x.max() + 1)
        self.lanes = np.array([np.interp(columns, x[edge], y[edge], np.nan, np.nan) for edge in ends])
        self.lanes += 1e-6 * np.arange(len(ends))[:, None] * self.passing()  # no two share a lane
        self.restack()

    def passing(self) -> np.ndarray:
        """Whether each edge passes through each column, on its way between others."""
        first, last = self.x[self.ends].T[..., None]
        columns = np.arange(self.lanes.shape[1])
        return (first < columns) & (columns < last)

    def stacks(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The neurons in each column, and the edges that pass through it."""
        return [(np.flatnonzero(self.x == c), np.flatnonzero(edges)) for c, edges in enumerate(self.passing().T)]

    def restack(self) -> None:
        """Space each column evenly, keeping its order."""
        for c, (neurons, edges) in enumerate(self.stacks()):
            heights = np.concatenate([self.y[neurons], self.lanes[edges, c]])
            order = heights.argsort(kind="stable")
            sizes = np.where(order < len(neurons), 1, LANE)
            heights[order] = sizes.cumsum() - (sizes + sizes.sum()) / 2
            self.y[neurons], self.lanes[edges, c] = heights[: len(neurons)], heights[len(neurons) :]
        self.attach()

    def attach(self) -> None:
        """Bring the ends of the edges to their neurons."""
        np.put_along_axis(self.lanes, self.x[self.ends], self.y[self.ends], axis=1)

    def crossings(self) -> int:
        above = self.lanes[:, None] - self.lanes
        return int((above[..., :-1] * above[..., 1:] < 0).sum()) // 2

    def move(self, h: int, free: bool, noise: float, rng: np.random.Generator) -> None:
        """Route the edges of `h` afresh, after moving it to its best place if it is `free`."""
        own = np.flatnonzero((self.ends == h).any(axis=1))
        self.lanes[own] = np.nan
        if free:
            self._place(h, own, noise, rng)
        for edge in own[np.diff(self.x[self.ends[own]])[:, 0].argsort(kind="stable")]:
            self._route(edge)

    def _place(self, h: int, own: np.ndarray, noise: float, rng: np.random.Generator) -> None:
        sources, targets = self.ends[own].T
        K, L = sources[targets == h], targets[sources == h]
        self.x[h] = -1  # out of the way
        allowed = range(self.x[K].max(initial=0) + 1, self.x[L].min(initial=self.lanes.shape[1] - 1))
        gaps = {c: self._gaps(c) for c in allowed}
        cost = {c: np.full(len(gaps[c]), CROWDING * np.count_nonzero(self.x == c)) for c in allowed}
        for neighbours, step, last in (K, 1, allowed[-1]), (L, -1, allowed[0]):
            for c, each in self._reach(neighbours, step, last).items():
                if c in allowed:
                    cost[c] += each.sum(axis=0)
        places = [(c, height) for c in allowed for height in gaps[c]]
        shaken = np.concatenate(list(cost.values())) - noise * rng.gumbel(size=len(places))
        self.x[h], self.y[h] = places[shaken.round(6).argmin()]

    def _reach(self, neurons: np.ndarray, step: int, last: int) -> dict[int, np.ndarray]:
        """By column, as far as `last`: the least cost of an edge from each of `neurons` to each gap."""
        found: dict[int, np.ndarray] = {}
        if len(neurons):
            first = step * (step * self.x[neurons]).min()
            here, cost = np.empty(0), np.empty((0, 0))
            for c in range(first, last, step):
                there, starting = self._gaps(c + step), self.y[neurons[self.x[neurons] == c]]
                steps = self._steps(c, np.concatenate([here, starting]), c + step, there)
                onward = (cost[:, :, None] + steps[: len(here)]).min(axis=1, initial=np.inf)
                here, cost = there, np.concatenate([onward, steps[len(here) :]])
                found[c + step] = cost
        return found

    def _route(self, edge: int) -> None:
        """Give an edge its cheapest lanes."""
        u, v = self.ends[edge]
        columns = range(self.x[u], self.x[v] + 1)
        options = [self.y[u, None], *map(self._gaps, columns[1:-1]), self.y[v, None]]
        cost, came_from = np.zeros(1), []
        for i, c in enumerate(columns[:-1] if len(columns) > 2 else []):
            total = (cost[:, None] + self._steps(c, options[i], c + 1, options[i + 1])).round(6)
            cost = total.min(axis=0)
            came_from.append(total.argmin(axis=0))
        choice = 0
        for i in reversed(range(1, len(came_from))):
            choice = came_from[i][choice]
            self.lanes[edge, columns[i]] = options[i][choice]
        self.lanes[edge, [columns[0], columns[-1]]] = self.y[u], self.y[v]

    def _gaps(self, c: int) -> np.ndarray:
        """A height in each gap of column `c`, and one beyond either end."""
        taken = sorted({y for y in self.lanes[:, c].tolist() if y == y}.union(self.y[self.x == c].tolist())) or [0.0]
        bounds = np.array([taken[0] - 1, *taken, taken[-1] + 1])
        return (bounds[:-1] + bounds[1:]) / 2

    def _steps(self, c: int, here: np.ndarray, d: int, there: np.ndarray) -> np.ndarray:
        """The cost of going from each height `here`, in column `c`, to each height `there`, in its neighbour `d`."""
        others = self.lanes[~np.isnan(self.lanes[:, c] + self.lanes[:, d])]
        before, after = np.sign(here[:, None] - others[:, c]), np.sign(there - others[:, d, None])
        crossings = (abs(before) @ abs(after) - before @ after) / 2  # it crosses those that it changes sides of
        return crossings + STEEPNESS * (here[:, None] - there) ** 2 + LENGTH


def weave(x: np.ndarray, y: np.ndarray, ends: np.ndarray, free: np.ndarray) -> Weave:
    """The best of a few searches from (`x`, `y`). Neurons that are not `free` keep their column and their order."""
    rng = np.random.default_rng(0)

    def search(start: np.ndarray) -> Weave:
        current = Weave(x, start, ends)
        for noise in np.linspace(NOISE, 0, SWEEPS):
            for h in rng.permutation(len(x)):
                current.move(h, free[h], noise, rng)
            current.restack()
        return current

    best = search(y)
    for _ in range(min(MOST_RESTARTS, EFFORT // len(ends)) if best.crossings() else 0):
        best = min(best, search(np.where(free, rng.uniform(-1, 1, len(y)), y)), key=Weave.crossings)
    return best


def straighten(weave: Weave, outputs: list[int]) -> None:
    """Descend on Σ slope² + stiffness·Σ bend², parting whatever comes too close after each step."""
    y, lanes, ends = weave.y, weave.lanes, weave.ends
    degree = np.maximum(np.bincount(ends.ravel(), minlength=len(y)), 1)
    lane = min(LANE, MOST_LANE_ROOM / max(weave.passing().sum(axis=0).max(), 1))
    tallest = max(len(neurons) + lane * len(edges) for neurons, edges in weave.stacks())
    ceiling = max(1.22 * tallest, 0.55 * lanes.shape[1])  # a long bend would swing far out, and waste the page
    columns = []
    for c, (neurons, edges) in enumerate(weave.stacks()):
        order = np.concatenate([y[neurons], lanes[edges, c]]).argsort()
        sizes = np.where(order < len(neurons), 1.0, lane)
        sizes *= min(tallest / max(sizes.sum(), 1), 6) ** (SPREAD * min(1, 10 / lanes.shape[1]))  # or deep ones ripple
        inertia = np.concatenate([degree[neurons], np.ones(len(edges))])[order]
        play = (ceiling - sizes.sum()) / 2
        columns.append((neurons, edges, order, sizes.cumsum() - (sizes + sizes.sum()) / 2, inertia, play))

    stiffness = max(5, (len(columns) / 3.5) ** 2)  # narrow columns need longer bends
    before = lanes.copy()
    for _ in range(min(30 + 6 * len(columns), 200)):
        step = _descent(lanes, stiffness) / (3 + 9 * stiffness) + MOMENTUM * (lanes - before)
        before = lanes.copy()
        y += np.bincount(ends.ravel(), np.take_along_axis(step, weave.x[ends], axis=1).ravel(), len(y)) / degree
        lanes += step
        for c, (neurons, edges, order, packed, inertia, play) in enumerate(columns):
            heights = np.concatenate([y[neurons], lanes[edges, c]])
            heights[order] = packed + _rising(heights[order] - packed, inertia).clip(-play, play)
            y[neurons], lanes[edges, c] = heights[: len(neurons)], heights[len(neurons) :]
        weave.attach()

    # Outputs in different columns are out of each other's way, but must still read from the top in their order.
    for above, below in pairwise(outputs):
        c, height = weave.x[below], y[below]
        drop = max(0, height - y[above] + 0.5)
        y[(weave.x == c) & (y <= height)] -= drop
        lanes[lanes[:, c] <= height, c] -= drop
    weave.attach()


def _descent(lanes: np.ndarray, stiffness: float) -> np.ndarray:
    """The way downhill for each lane."""

    def change(values: np.ndarray) -> np.ndarray:
        return np.diff(np.nan_to_num(values), prepend=0, append=0)

    slopes = np.diff(lanes)
    return change(slopes - stiffness * change(np.diff(slopes)))


def _rising(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The nearest sequence that never falls: runs that do fall are pooled to their mean."""
    pools: list[tuple[float, float, int]] = []
    for mean, weight in zip(values.tolist(), weights.tolist(), strict=True):
        length = 1
        while pools and pools[-1][0] > mean:
            earlier, heft, run = pools.pop()
            mean, weight, length = (mean * weight + earlier * heft) / (weight + heft), weight + heft, length + run
        pools.append((mean, weight, length))
    return np.array([mean for mean, _, length in pools for _ in range(length)])
