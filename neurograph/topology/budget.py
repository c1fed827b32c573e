"""Spend an exact number of edges so that every neuron lies on a path from an input to an output."""

import math
import numbers
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np

from neurograph.errors import TopologyError
from neurograph.graph.size import check_graph_size
from neurograph.topology.groups import add_indexed_edges
from neurograph.topology.pairs import Pairs


def layered_range(sizes: Sequence[int], shortcuts: bool) -> tuple[int, int]:
    """The fewest edges that use every neuron, and the most that there is room for."""
    if shortcuts:
        return sum(sizes[1:-1]) + max(sizes), (sum(sizes) ** 2 - sum(size**2 for size in sizes)) // 2
    return sum(map(max, pairwise(sizes))), sum(a * b for a, b in pairwise(sizes))


def cascade_range(inputs: int, hidden: int, outputs: int) -> tuple[int, int]:
    """`layered_range` with a layer for each hidden neuron, which may be too many to list."""
    return hidden + max(inputs, outputs), (inputs + outputs) * hidden + math.comb(hidden, 2) + inputs * outputs


def check_budget(edges: Any, least: int, most: int, neuron_count: int) -> int:
    if not isinstance(edges, numbers.Integral) or isinstance(edges, bool) or not least <= int(edges) <= most:
        raise TopologyError(
            f"These neurons can have from {least} to {most} edges, not {edges!r}: "
            "fewer would leave one unused, and there is no room for more."
        )
    check_graph_size(neuron_count, int(edges))
    return int(edges)


def wire(G: nx.DiGraph, pairs: Pairs, wanted: np.ndarray, rng: np.random.Generator) -> nx.DiGraph:
    """Give `G`, whose nodes are in the order of `pairs`, the `wanted` edges, moving a few if a neuron has none."""
    codes = _trimmed(pairs, _completed(pairs, wanted, rng), len(wanted), rng)
    if len(codes) > len(wanted):  # so tight a budget must be planned from the start
        paths = _fewest(pairs, rng)
        codes = np.append(paths, rng.permutation(np.setdiff1d(wanted, paths)))[: len(wanted)]
    u, v = pairs.decode(np.sort(codes))
    add_indexed_edges(G, u, v, np.fromiter(({} for _ in u), object, len(u)))
    return G


def _completed(pairs: Pairs, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With an edge out of each neuron that lacks one, and then into each. In a DAG that leaves none unused."""
    for end, (low, high) in enumerate([pairs.targets, pairs.sources]):
        degree = np.bincount(pairs.decode(codes)[end], minlength=pairs.neurons)
        lacking = np.flatnonzero((degree == 0) & (low < high))
        other = rng.integers(low[lacking], high[lacking])
        codes = np.append(codes, pairs.encode(other, lacking) if end else pairs.encode(lacking, other))
    return codes


def _trimmed(pairs: Pairs, codes: np.ndarray, budget: int, rng: np.random.Generator) -> np.ndarray:
    """Without random edges that both ends can spare, down to `budget` if there are enough."""
    codes, surplus, spared = rng.permutation(codes), len(codes) - budget, list[int]()
    sources, targets = pairs.decode(codes)
    fan_out, fan_in = np.bincount(sources).tolist(), np.bincount(targets).tolist()
    for edge, (u, v) in enumerate(zip(sources, targets, strict=True)):
        if len(spared) == surplus:
            break
        if fan_out[u] > 1 and fan_in[v] > 1:
            fan_out[u] -= 1
            fan_in[v] -= 1
            spared.append(edge)
    return np.delete(codes, spared)


def _fewest(pairs: Pairs, rng: np.random.Generator) -> np.ndarray:
    """A random wiring with the fewest edges that use every neuron."""
    layers = [start + rng.permutation(size) for start, size in zip(pairs.starts, pairs.sizes, strict=False)]
    if not pairs.shortcuts:
        widths = [(a, b, max(len(a), len(b))) for a, b in pairwise(layers)]
        return np.concatenate([pairs.encode(np.resize(a, width), np.resize(b, width)) for a, b, width in widths])
    # As many paths as the widest layer has neurons, and each hidden neuron on just one of them.
    tips, codes = np.resize(layers[0], max(pairs.sizes)), []
    for layer in layers[1:-1]:
        paths = rng.choice(len(tips), len(layer), replace=False)
        codes.append(pairs.encode(tips[paths], layer))
        tips[paths] = layer
    return np.concatenate([*codes, pairs.encode(tips, np.resize(layers[-1], len(tips)))])
