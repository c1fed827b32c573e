"""Graphs of awkward shapes, each with about as many edges as is asked for."""

from collections.abc import Callable

import networkx as nx
import numpy as np

import neurograph as ng


def _with_roles(G: nx.DiGraph, inputs: list, outputs: list) -> nx.DiGraph:
    nx.set_node_attributes(G, "hidden", "role")
    for role, names in ("input", inputs), ("output", outputs):
        nx.set_node_attributes(G, {h: {"role": role, "column": i} for i, h in enumerate(names)})
    return G


def wide(edges: int) -> nx.DiGraph:
    """One hidden layer."""
    return ng.topology.layered([2, edges // 5, 3])


def deep(edges: int) -> nx.DiGraph:
    """Each neuron hears the two before it."""
    last = edges // 2
    return _with_roles(nx.DiGraph((h - back, h) for h in range(2, last + 1) for back in (2, 1)), [0, 1], [last])


def star(edges: int) -> nx.DiGraph:
    """Every edge leads into one hub, from an input, or out of it, to an output."""
    return ng.topology.layered([edges // 2, 1, edges // 2])


def scrambled(edges: int) -> nx.DiGraph:
    """A random DAG whose neurons, and whose edges, were added in random order."""
    G, rng = ng.topology.erdos_renyi(2, edges // 5, 3, edges=edges, seed=0), np.random.default_rng(0)
    neurons, pairs, result = list(G.nodes.items()), list(G.edges), nx.DiGraph()
    result.add_nodes_from(neurons[i] for i in rng.permutation(len(neurons)))
    result.add_edges_from(pairs[i] for i in rng.permutation(len(pairs)))
    return result


SHAPES: dict[str, Callable[[int], nx.DiGraph]] = {shape.__name__: shape for shape in (wide, deep, star, scrambled)}
