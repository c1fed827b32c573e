"""A network as array libraries see it: levels of neurons that can be computed together."""

from collections.abc import Callable
from typing import NamedTuple

import networkx as nx
import numpy as np

import neurograph as ng


class Peer(NamedTuple):
    epoch: Callable[[], object]
    predict: Callable[[], object]  # gives the outputs for X, from the starting weights until `epoch` is called


class Level(NamedTuple):
    """Neurons `first` onward, with their incoming edges sorted by target."""

    first: int
    bias: np.ndarray
    source: np.ndarray
    target: np.ndarray  # counted from `first`
    weight: np.ndarray

    def matrix(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The neurons that it reads, and a mask and weights with a column for each."""
        reads, column = np.unique(self.source, return_inverse=True)
        mask, weight = np.zeros((2, len(self.bias), len(reads)), np.float32)
        mask[self.target, column], weight[self.target, column] = 1, self.weight
        return reads, mask, weight


def levels_of(net: ng.Network) -> list[Level]:
    G = net.graph
    groups = [net.inputs, *map(sorted, nx.topological_generations(G.subgraph(net.hidden).copy())), net.outputs]
    row = {h: i for i, h in enumerate(h for group in groups for h in group)}
    levels = []
    for group in groups[1:]:
        edges = sorted((i, row[k], edge["weight"]) for i, h in enumerate(group) for k, edge in G.pred[h].items())
        target, source, weight = map(np.array, zip(*edges, strict=True))
        bias = np.array([net[h].bias for h in group], np.float32)
        levels.append(Level(row[group[0]], bias, source, target, weight.astype(np.float32)))
    return levels


def are_layers(levels: list[Level]) -> bool:
    """Whether each level reads only the one before."""
    starts = [0, *(level.first for level in levels)]
    return all(level.source.min() >= start for level, start in zip(levels, starts, strict=False))


def are_dense_layers(levels: list[Level]) -> bool:
    widths = np.diff([0, *(level.first for level in levels)])
    full = (len(level.weight) == width * len(level.bias) for level, width in zip(levels, widths, strict=True))
    return are_layers(levels) and all(full)
