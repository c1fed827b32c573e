"""The graphs to time. Neurons are integers, with the inputs first and the outputs last."""

from collections.abc import Callable
from typing import NamedTuple

import networkx as nx
import numpy as np

import neurograph as ng

EXAMPLES = 4096
LEARNING_RATE = 1e-4


def with_roles(G: nx.DiGraph, inputs: int, outputs: int) -> nx.DiGraph:
    for role, names in ("input", range(inputs)), ("output", range(len(G) - outputs, len(G))):
        nx.set_node_attributes(G, {h: {"role": role, "column": column} for column, h in enumerate(names)})
    return G


def around(core: nx.Graph, inputs: int, outputs: int, fan: int) -> nx.DiGraph:
    """Direct `core` from low label to high, and give each input and output `fan` edges, leaving no neuron dead."""
    rng = np.random.default_rng(0)
    G = nx.empty_graph(inputs + len(core) + outputs, nx.DiGraph)
    first, hidden, last = np.split(np.arange(len(G)), [inputs, inputs + len(core)])
    G.add_edges_from((inputs + min(edge), inputs + max(edge)) for edge in core.edges)
    G.add_edges_from((i, h) for i in first.tolist() for h in rng.choice(hidden, fan, replace=False).tolist())
    for h in hidden.tolist():
        if not G.in_degree(h):
            G.add_edge(int(rng.choice(first)), h)
        if not G.out_degree(h):
            G.add_edge(h, int(rng.choice(last)))
    G.add_edges_from((h, o) for o in last.tolist() for h in rng.choice(hidden, fan, replace=False).tolist())
    return with_roles(G, inputs, outputs)


def layers(sizes: list[int], density: float = 1.0) -> nx.DiGraph:
    """Adjacent layers joined at `density`, and the last pair fully."""
    rng, first = np.random.default_rng(0), np.cumsum([0, *sizes]).tolist()
    G = nx.empty_graph(first[-1], nx.DiGraph)
    for i in range(len(sizes) - 1):
        kept = rng.random(sizes[i : i + 2]) < (density if i < len(sizes) - 2 else 1)
        G.add_edges_from((first[i] + u, first[i + 1] + v) for u, v in np.argwhere(kept).tolist())
    return with_roles(G, sizes[0], sizes[-1])


class Workload(NamedTuple):
    wiring: Callable[[], nx.DiGraph]
    batch: int


IRREGULAR = {
    "evolved-60": Workload(lambda: around(nx.gnp_random_graph(60, 0.08, seed=1), 8, 3, 6), 64),
    "random-1k": Workload(lambda: around(nx.gnp_random_graph(1000, 0.02, seed=1), 64, 10, 30), 64),
    "small-world-500": Workload(lambda: around(nx.watts_strogatz_graph(500, 8, 0.2, seed=1), 32, 10, 20), 64),
    "cascade-128": Workload(lambda: around(nx.complete_graph(128), 16, 4, 128), 64),
    "scale-free-10k": Workload(lambda: around(nx.barabasi_albert_graph(10_000, 10, seed=1), 256, 10, 50), 128),
}
LAYERED = {
    "sparse-mlp": Workload(lambda: layers([784, 1000, 1000, 10], 0.05), 128),
    "dense-mlp": Workload(lambda: layers([784, 128, 64, 10]), 128),
    "dense-small": Workload(lambda: layers([20, 32, 32, 3]), 32),
    "dense-wide": Workload(lambda: layers([256, 512, 512, 10]), 256),
}
UNTUNED = {  # added once the engine was tuned to the others
    "geometric-300": Workload(lambda: around(nx.random_geometric_graph(300, 0.12, seed=1), 20, 5, 12), 64),
    "tree-1k": Workload(lambda: around(nx.random_labeled_tree(1000, seed=1), 40, 6, 25), 128),
    "clustered-3k": Workload(lambda: around(nx.powerlaw_cluster_graph(3000, 4, 0.5, seed=1), 100, 8, 30), 256),
}
WORKLOADS = IRREGULAR | UNTUNED | LAYERED
CHOSEN = list(WORKLOADS)


def network(name: str, dtype: str = "float32") -> ng.Network:
    """All tanh, with biases that are not zero, so that a peer that dropped them would be caught."""
    net = ng.Network(WORKLOADS[name].wiring(), output_activation="tanh", dtype=dtype, seed=0)
    rng = np.random.default_rng(0)
    for h in net.hidden + net.outputs:
        net[h].bias = rng.normal(0, 0.1)
    return net


def data(net: ng.Network, dtype: str = "float32", rows: int = EXAMPLES) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(rows, len(net.inputs))), rng.uniform(-1, 1, (rows, len(net.outputs)))
    return X.astype(dtype), Y.astype(dtype)
