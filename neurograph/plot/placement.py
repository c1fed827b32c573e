"""Where each neuron goes: a column by its depth, and a height that suits the kind of graph.

Layers are evenly spaced and sorted. A cascade or a long small world lies along an arch. Any other graph is woven if it
is sparse, untangled if it is dense, and only sorted if it is large.
"""

from __future__ import annotations  # inspect.signature would evaluate the names under TYPE_CHECKING

from collections.abc import Hashable, Mapping
from itertools import chain, combinations, groupby, pairwise
from math import cos, inf, sin
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

import networkx as nx
import numpy as np

from neurograph.graph.analysis import depths
from neurograph.network import model_of
from neurograph.plot.geometry import edge_ends, indices
from neurograph.plot.untangling import untangle
from neurograph.plot.weaving import straighten, weave

if TYPE_CHECKING:
    from neurograph.network import Network

Column = list[Hashable]
Heights = dict[Hashable, float]

SWEEPS = 4
MOST_SEARCHED_NEURONS, MOST_SEARCHED_EDGES = 120, 800  # the search takes quadratic time
MOST_WOVEN_LANES = 45  # in the average column. More would leave no room for the neurons
MOST_WOVEN_COLUMNS = 30  # of a small world. A longer one fits the page only as an arch
LONGEST_ZIGZAG = 120  # a longer one would merge into two rails
TALLEST_COLUMN = 100  # a taller one is spread sideways, unless it is a layer


class Arrangement(NamedTuple):
    """A row (x, y) for each neuron; and, if the graph was woven, each edge's height in each column that it is in."""

    xy: np.ndarray
    lanes: np.ndarray | None = None


def layout(net: Network) -> dict[Hashable, tuple[float, float]]:
    """Place the neurons from left to right by depth, so that every edge points forward.

    Inputs fill the first column and outputs the last, each in their declared order from the top. An output
    that feeds other neurons comes before them. A hidden neuron may go further right than its depth, where that saves
    crossings. The same graph always gets the same layout.

    Parameters
    ----------
    net : Network

    Returns
    -------
    dict
        ``{neuron: (x, y)}``, as NetworkX's layouts give. Columns are about 1 apart from x = 0, and y is within ±1.

    Raises
    ------
    TopologyError
        If the graph has a cycle.

    Examples
    --------
    >>> ng.layout(ng.Network([("a", "h"), ("b", "h"), ("h", "y")]))
    {'a': (0.0, 0.5), 'h': (1.0, 0.0), 'b': (0.0, -0.5), 'y': (2.0, 0.0)}
    """
    model_of(net)
    return {h: (x, y) for h, (x, y) in zip(net.graph, arrange(net).xy.tolist(), strict=True)}


def arrange(net: Network, *, search: bool = True) -> Arrangement:
    """Return the positions of `layout`. `search=False` skips the quadratic search for few crossings."""
    G, inputs, hidden, outputs = net.graph, net.inputs, net.hidden, net.outputs
    level = _levels(G, inputs)
    x = _columns(G, level, inputs, outputs)
    layers = _layers(hidden, x)
    y = _sorted_stacks(G, inputs, layers, outputs)
    narrow = len(hidden) <= 1.5 * len(layers)

    if not layers or _is_layered(G, level, layers):
        return _at(G, x, y)
    if _is_cascade(G, layers):
        return _at(G, *_round_arch(layers, x, y))
    if not search or len(G) > MOST_SEARCHED_NEURONS or G.number_of_edges() > MOST_SEARCHED_EDGES:
        return _band(net, x, y) if narrow else _at(G, _spread(layers, x), y)
    if narrow and len(layers) > MOST_WOVEN_COLUMNS and _is_small_world(G, x):
        return _untangled(net, _band(net, x, y), tethered=True)
    if sum(x[v] - x[u] for u, v in G.edges) <= MOST_WOVEN_LANES * max(x.values()):
        return _woven(net, _at(G, x, y))
    return _untangled(net, _at(G, x, y), tethered=False)


def _at(G: nx.DiGraph, x: Mapping[Hashable, float], y: Heights) -> Arrangement:
    return Arrangement(np.array([(x[h], y[h]) for h in G], dtype=float).reshape(-1, 2))


def _levels(G: nx.DiGraph, inputs: Column) -> dict[Hashable, int]:
    """Depths, with each constant moved up to just before the first neuron that it feeds."""
    level = depths(G)
    for h in {h for h in G if not G.pred[h]}.difference(inputs):
        level[h] = min((level[successor] - 1 for successor in G.succ[h]), default=1)
    return level


def _columns(G: nx.DiGraph, level: dict[Hashable, int], inputs: Column, outputs: Column) -> dict[Hashable, int]:
    """Each neuron's column. Roles never share one, so hidden neurons can move without disturbing a declared order."""
    rank: dict[Hashable, float] = dict(level)
    rank.update(dict.fromkeys(inputs, -inf))
    rank.update({h: level[h] + 0.5 if G.succ[h] else inf for h in outputs})
    column = {value: i for i, value in enumerate(sorted(set(rank.values())))}
    return {h: column[rank[h]] for h in G}


def _layers(hidden: Column, x: Mapping[Hashable, float]) -> list[Column]:
    return [list(layer) for _, layer in groupby(sorted(hidden, key=x.__getitem__), key=x.__getitem__)]


def _stack(column: Column, tallest: int) -> Heights:
    """Even heights about the middle. A short column spreads out, though less far than the tallest."""
    n = len(column)
    return {h: (n - 1 - 2 * i) / n * (n / tallest) ** 0.3 for i, h in enumerate(column)}


def _sorted_stacks(G: nx.DiGraph, inputs: Column, layers: list[Column], outputs: Column) -> Heights:
    """The barycentre heuristic: sort each layer by its neighbours' mean height, sweeping back and forth."""
    tallest = max(map(len, [inputs, *layers, outputs]))
    y = {h: height for column in (inputs, *layers, outputs) for h, height in _stack(column, tallest).items()}
    for neighbours, sweep in [(G.succ, layers[::-1]), (G.pred, layers)] * SWEEPS:
        for layer in sweep:
            pull = {h: fmean([y[k] for k in neighbours[h]] or [y[h]]) for h in layer}
            layer.sort(key=pull.__getitem__, reverse=True)
            y.update(_stack(layer, tallest))
    return y


def _round_arch(layers: list[Column], x: Mapping[Hashable, float], y: Heights) -> tuple[Heights, Heights]:
    """A cascade on a circle over its inputs and outputs: no other shape leaves wider angles between its edges."""
    half = max(x.values()) / 2
    sweep = min(0.3 * half + 0.3, 1.4)  # radians either side of the top. A short arch stays low
    angle = {h: sweep * (column / half - 1) for h, column in x.items()}
    across = {h: half * (1 + sin(angle[h]) / sin(sweep)) + _aside(x[h], 2 * half, 0.15 * half) for h in x}
    up = {h: 0.35 * height - 0.65 for h, height in y.items()}
    up.update({h: -0.4 + 1.4 * (cos(angle[h]) - cos(sweep)) / (1 - cos(1.4)) for h in chain(*layers)})
    return across, up


def _band(net: Network, x: Mapping[Hashable, float], y: Heights) -> Arrangement:
    """A deep, narrow graph as a band that arches over the inputs and outputs, so that shortcuts cross beneath it.

    Its thickness is a zigzag, which opens up short edges that would otherwise lie on top of one another.
    """
    G, inputs, last = net.graph, set(net.inputs), max(x.values())
    x = dict(x)
    for h in net.hidden:  # one that hears only the inputs belongs with those that it feeds
        if inputs.issuperset(G.pred[h]):
            x[h] = min((x[successor] - 1 for successor in G.succ[h]), default=x[h])
    layers = _layers(sorted(net.hidden, key=y.__getitem__, reverse=True), x)
    up = {h: 0.4 * height - 0.6 for h, height in y.items()}
    for i, layer in enumerate(layers):
        rise = 1 - (2 * (i + 1) / (len(layers) + 1) - 1) ** 2
        zigzag = 0.05 * (-1) ** i if len(layers) < LONGEST_ZIGZAG else 0.2 * _scattered(i)
        for h, height in _stack(layer, len(layer)).items():
            up[h] = -0.3 + min(0.2 * len(layers), 1.05) * rise + zigzag + 0.15 * height
    return _at(G, {h: column + _aside(column, last, last // 20) for h, column in x.items()}, up)


def _aside(column: float, last: float, gap: float) -> float:
    """How far a column moves when the first and the `last` stand back by `gap`, so that their edges can fan out."""
    return gap * ((column > 0) + (column == last))


def _spread(layers: list[Column], x: dict[Hashable, int]) -> dict[Hashable, float]:
    """Widen each tall column, so that its neurons do not merge into a bar."""
    spread: dict[Hashable, float] = dict(x)
    for layer in layers:
        if len(layer) > TALLEST_COLUMN:
            width = min(0.8, 0.15 * len(layer) / TALLEST_COLUMN)
            spread.update({h: x[h] + width * _scattered(i) for i, h in enumerate(layer)})
    return spread


def _scattered(i: int) -> float:
    """Between ±½, and far from the values for nearby `i`, as steps of the golden ratio are."""
    return 0.618034 * i % 1 - 0.5


def _untangled(net: Network, start: Arrangement, tethered: bool) -> Arrangement:
    movable = np.array(indices(net.graph, net.hidden))
    y = untangle(start.xy @ [1, 1j], edge_ends(net.graph), movable, tethered)
    return Arrangement(np.column_stack([start.xy[:, 0], y]))


def _woven(net: Network, start: Arrangement) -> Arrangement:
    G, (x, y) = net.graph, start.xy.T
    free = np.isin(range(len(G)), indices(G, net.hidden)) & (x > 0) & (x < x.max())
    woven = weave(x.astype(int), y, edge_ends(G), free)
    straighten(woven, indices(G, net.outputs))
    heights = np.append(woven.y, woven.lanes)
    low, high = np.nanmin(heights), np.nanmax(heights)
    y, lanes = (np.interp(values, [low, high], [-1, 1]) for values in (woven.y, woven.lanes))
    return Arrangement(np.column_stack([woven.x, y]), lanes)


def _is_layered(G: nx.DiGraph, level: dict[Hashable, int], layers: list[Column]) -> bool:
    """Whether no edge skips a level, or the levels are wide and well enough joined to be layers with shortcuts."""
    direct = sum(level[v] - level[u] == 1 for u, v in G.edges)
    possible = sum(a * b for a, b in pairwise(np.bincount(list(level.values()))))
    wide = sum(map(len, layers)) >= 2 * len(layers)
    return direct == G.number_of_edges() or (wide and direct >= 0.75 * possible)


def _is_cascade(G: nx.DiGraph, layers: list[Column]) -> bool:
    """Whether every hidden neuron feeds all the later ones, and there are enough of them to make an arch."""
    return len(layers) >= 3 and all(G.has_edge(u, v) for u, v in combinations(chain(*layers), 2))


def _is_small_world(G: nx.DiGraph, x: dict[Hashable, int]) -> bool:
    """Whether all but a few edges are short beside the whole."""
    short = max(x.values()) / 6
    return fmean(x[v] - x[u] <= short for u, v in G.edges) >= 0.7
