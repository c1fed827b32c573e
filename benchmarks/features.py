"""What each feature of training costs, as a multiple of a plain epoch of Adam on the same graph."""

import math
from collections.abc import Callable
from functools import partial

import networkx as nx
import numpy as np

import neurograph as ng
from benchmarks.timing import fastest, ms, print_table
from benchmarks.workloads import LEARNING_RATE, WORKLOADS, data, network
from neurograph.training.marquardt import MOST_PARAMETERS

NAMES = ["evolved-60", "small-world-500", "scale-free-10k", "dense-mlp"]
EPOCHS = 4


def calls(name: str) -> dict[str, Callable[[], object]]:
    base = network(name)
    X, Y = data(base)
    edges, gapped = list(base.graph.edges), np.where(Y > 0.5, np.nan, Y)

    def fit(G: nx.DiGraph = base.graph, y: np.ndarray = Y, **options: object) -> Callable[[], object]:
        usual = {"optimizer": ng.Adam(LEARNING_RATE), "batch_size": WORKLOADS[name].batch, "epochs": EPOCHS}
        return partial(ng.Network(G, seed=0).fit, X, y, **usual | options)

    def changed(nodes: dict | None = None, edge: Callable[[int], dict] | None = None, **graph: str) -> nx.DiGraph:
        G = base.graph.copy()
        G.graph.update(graph)
        nx.set_node_attributes(G, dict.fromkeys(base.hidden, nodes or {}))
        nx.set_edge_attributes(G, {e: edge(i) for i, e in enumerate(edges[::2])} if edge else {})
        return G

    found = {
        "plain": fit(),
        "Nesterov": fit(optimizer=ng.Adam(LEARNING_RATE, nesterov=True)),
        "weight decay": fit(optimizer=ng.Adam(LEARNING_RATE, weight_decay=0.01)),
        "clipping": fit(optimizer=ng.Adam(LEARNING_RATE, clip=1)),
        "a schedule": fit(optimizer=ng.Adam(lambda epoch: LEARNING_RATE / (1 + epoch))),
        "L1 and L2": fit(l1=1e-5, l2=1e-5),
        "dropout": fit(dropout=0.2),
        "sample weights": fit(sample_weight=np.arange(len(X)) % 3),
        "missing targets": fit(y=gapped, missing="ignore"),
        "Huber's loss": fit(changed(loss="huber")),
        "half the edges tied": fit(changed(edge=lambda i: {"tie": i // 8, "weight": 0.01})),
        "half the edges bounded": fit(changed(edge=lambda i: {"bounds": (-9, 9)})),
        "softsign, built in": fit(changed({"activation": "softsign"})),
        "softsign, registered": fit(changed({"activation": "own softsign"})),
        "tanh, registered": fit(changed({"activation": "own tanh"})),
        "Rprop": fit(optimizer=ng.Rprop(), batch_size=None),
        "L-BFGS": fit(optimizer=ng.LBFGS(), batch_size=None),
        "`jacobian`, for each output": lambda: [base.jacobian(X[: len(X) // len(base.outputs)]) for _ in range(EPOCHS)],
    }
    if len(base.parameters) <= MOST_PARAMETERS:
        found["Levenberg–Marquardt"] = fit(optimizer=ng.LevenbergMarquardt(), batch_size=None, epochs=1)
    return found


def column(name: str) -> dict[str, str]:
    seconds = fastest(calls(name), rounds=2, seconds=0.02)
    if "Levenberg–Marquardt" in seconds:
        seconds["Levenberg–Marquardt"] *= EPOCHS
    plain = seconds.pop("plain")
    return {"a plain epoch, ms": ms(plain / EPOCHS)} | {key: f"{time / plain:,.1f}×" for key, time in seconds.items()}


def main() -> None:
    ng.register_activation("own softsign", lambda x: x / (1 + abs(x)), lambda x: 1 / (1 + abs(x)) ** 2)
    ng.register_activation("own tanh", math.tanh, lambda x: 1 - math.tanh(x) ** 2)
    columns = list(map(column, NAMES))
    rows = ([feature, *(found.get(feature, "refused") for found in columns)] for feature in columns[0])
    print_table("An epoch with each feature, over a plain one", ["feature", *NAMES], rows)
