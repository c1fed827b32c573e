"""How generating and editing wirings scale, what pruning saves, and what a second core gives `compare`."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from unittest import mock

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import neurograph as ng
from benchmarks.timing import fastest, ms, once, print_table

SIZES = [10_000, 100_000, 1_000_000]
MODELS = [ng.topology.erdos_renyi, ng.topology.watts_strogatz, ng.topology.barabasi_albert]


def calls_at(edges: int) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each is ready to time once. A hidden neuron has 20 edges at every size."""
    hidden = edges // 20
    for model in MODELS:
        yield model.__name__, partial(model, 64, hidden, 10, edges=edges, seed=0)
    yield "layered, sparse", partial(ng.topology.layered, [64, hidden // 2, hidden // 2, 10], edges=edges, seed=0)
    G = ng.topology.erdos_renyi(64, hidden, 10, edges=edges, seed=0)
    net, (X, y) = ng.Network(G, seed=0), np.split(np.random.default_rng(0).normal(size=(64, 74)), [64], axis=1)
    edits = {
        "rewire 10%, at random": partial(ng.rewire, net, 0.1),
        "rewire 10%, by gradient": partial(ng.rewire, net, 0.1, X, y),
        "prune 10%, by magnitude": partial(ng.prune, net, 0.1),
        "prune 10%, by saliency": partial(ng.prune, net, 0.1, X, y),
    }
    for name, edit in edits.items():
        net.gradients(X, y)  # as after training: the plan is ready, and the kernels compiled
        yield name, edit


def scaling() -> Iterator[list[str]]:
    seconds: dict[str, dict[int, float]] = {}
    for edges in [SIZES[0], SIZES[0], *SIZES]:
        for name, call in calls_at(edges):
            best = seconds.setdefault(name, {})
            best[edges] = min(best.get(edges, np.inf), once(call))
    for name, best in seconds.items():
        exponent = np.log(best[SIZES[-1]] / best[SIZES[0]]) / np.log(SIZES[-1] / SIZES[0])
        yield [name, *map(ms, best.values()), f"{exponent:.2f}"]


def pruning() -> Iterator[list[str]]:
    X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
    dense = ng.Network(ng.topology.layered([64, 300, 10]), output_activation="softmax", seed=0)
    dense.standardize(X)
    dense.fit(X, y, epochs=40, l2=1e-4)
    pruned = dense.copy()
    for _ in range(10):
        ng.prune(pruned, 1 - 0.1**0.1)
        pruned.fit(X, y, epochs=20, l2=1e-4)
    ng.remove_dead(pruned)
    for name, net in ("dense", dense), ("pruned by 90% in ten steps", pruned):
        accuracy = np.mean(net.predict(X_test).argmax(axis=1) == y_test)
        seconds = fastest({"predict": partial(net.predict, X), "fit": partial(net.copy().fit, X, y, epochs=10)})
        yield [name, f"{net.graph.number_of_edges():,}", f"{accuracy:.1%}", *map(ms, seconds.values())]


def cores() -> Iterator[list[str]]:
    wirings = {model.__name__: lambda seed, f=model: f(64, 150, 10, edges=3000, seed=seed) for model in MODELS}
    study = partial(ng.compare, wirings, *load_digits(return_X_y=True), seeds=30, progress=False)
    with mock.patch.dict(os.environ, OMP_NUM_THREADS="1"):
        study(workers=1, seeds=1, epochs=1)
        alone = once(partial(study, workers=1))
    yield ["one core", f"{alone:.1f}", ""]
    for name in "two cores, starting the workers", "two cores, the workers running":
        seconds = once(partial(study, workers=2))
        yield [name, f"{seconds:.1f}", f"{alone / seconds:.2f}×"]


def main() -> None:
    header = ["", *(f"{edges:,} edges" for edges in SIZES), "exponent"]
    print_table("Milliseconds to generate or edit a wiring; an exponent of 1 is linear", header, scaling())
    header = ["digits, 64-300-10", "edges", "held-out accuracy", "predict 1,347 rows", "train 10 epochs"]
    print_table("Milliseconds before and after pruning", header, pruning())
    print_table("Seconds to compare 3 wirings over 30 seeds", ["on", "seconds", "speed-up"], cores())
