"""Peak memory at a million edges, each case in a process of its own."""

import multiprocessing
import resource
from collections.abc import Callable
from functools import partial

import networkx as nx
import numpy as np

import neurograph as ng
from benchmarks.timing import print_table

INPUTS, HIDDEN, OUTPUTS = 100, 49_990, 10


def predecessors(fan_in: int) -> list[tuple[int, np.ndarray]]:
    rng = np.random.default_rng(0)
    return [(h, rng.choice(h, fan_in, replace=False)) for h in range(INPUTS, INPUTS + HIDDEN + OUTPUTS)]


def plain(K: list) -> None:
    G = nx.DiGraph()
    G.add_weighted_edges_from((k, h, k / 7) for h, sources in K for k in sources.tolist())


def built_and_trained(K: list) -> None:
    net = ng.Network(inputs=range(INPUTS), outputs=range(INPUTS + HIDDEN, len(K) + INPUTS), dtype="float32", seed=0)
    net.add_neuron(range(INPUTS, INPUTS + HIDDEN))
    for h, sources in K:
        net.connect(sources, h)
    net.fit(np.zeros((256, INPUTS)), np.zeros((256, OUTPUTS)), epochs=1)


def prediction(rows: int) -> Callable[[], object]:
    net, X = ng.Network(ng.topology.cascade(20, 50, 1), dtype="float32", seed=0), np.ones((rows, 20))
    return partial(net.predict, X)


def growth(prepare: Callable[[], Callable[[], object]]) -> float:
    """In MB, from a process that has already loaded the kernels."""
    small = ng.Network([("x", "y")], dtype="float32")
    small.fit(np.zeros(64), np.zeros(64), epochs=1), small.predict(np.zeros(64))
    call, before = prepare(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    call()
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


def wired(build: Callable[[list], None]) -> Callable[[], None]:
    return partial(build, predecessors(20))


def main() -> None:
    cases = {
        "a plain weighted DiGraph of a million edges": partial(wired, plain),
        "the same as a Network, built and trained": partial(wired, built_and_trained),
        "predicting 1 million rows, which gives 4 MB": partial(prediction, 10**6),
        "predicting 10 million rows, which gives 38 MB": partial(prediction, 10**7),
    }
    # A process starts with its parent's peak, and the server's is low.
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        pool.apply(growth, [partial(prediction, 1)])  # compiling would leave room for the next case to use
        rows = ([name, f"{pool.apply(growth, [case]):.0f}"] for name, case in cases.items())
        print_table("The rise in peak memory", ["case", "MB"], rows)
