"""How much each neuron matters."""

import contextlib
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, Literal

import networkx as nx
import numpy as np

from neurograph.errors import OptionError, listing
from neurograph.experiment.metrics import Metric, read_metric
from neurograph.experiment.output_table import tabulate_predictions, tabulate_targets
from neurograph.experiment.problem import holds_classes
from neurograph.graph.roles import Names, distinct, require_known
from neurograph.network import Missing, Network
from neurograph.options import choice
from neurograph.structure import access


def ablate(
    net: Network,
    X: Any,
    y: Any,
    *,
    neurons: Names | Iterable[Names] | dict[Any, Names] | None = None,
    to: Literal["zero", "mean"] = "zero",
    metric: str | Callable[[np.ndarray, np.ndarray], float] | None = None,
    missing: Missing = "error",
) -> dict[Hashable, float]:
    """The rise in the mean E with each neuron, or group, silenced in turn. It is negative for one that does harm.

    Parameters
    ----------
    neurons : list or dict, optional
        Hidden neurons or inputs; by default all the hidden ones. A list within the list is a group, which is
        silenced together and reported under the tuple of its names. A dict gives each group a name of its own.
    to : {"zero", "mean"}
        What a silent neuron's successors hear: 0, or its mean over `X`, which takes away only what it says about
        each example.
    metric : str or function, optional
        As for `compare`. The result is then the fall in this score, so a neuron that helps is still positive.
    missing : {"error", "ignore"}
        As for `fit`. A `metric` then sees only the examples that have all of their targets.

    Examples
    --------
    >>> net = ng.Network([("x", "h", 1.0), ("h", "y", 2.0), ("x", "g", 1.0), ("g", "y", 0.0)], hidden_activation="relu")
    >>> ng.ablate(net, [1], [2])
    {'h': 2.0, 'g': 0.0}
    >>> ng.ablate(net, [1, 3], [2, 6], neurons=["g", ["g", "h"]], metric="r2")
    {'g': 0.0, ('g', 'h'): 5.0}
    """
    X, y = access.arrays(net, X, y, missing)
    if metric is not None:
        complete = ~np.isnan(y).any(axis=1)
        X, y = access.arrays(net, X[complete], y[complete])
    groups = _groups(net.hidden if neurons is None else neurons)
    names = list(dict.fromkeys(h for group in groups.values() for h in group))
    require_known(net.graph, names)
    if outputs := [h for h in names if net[h].role == "output"]:
        raise OptionError(f"neurons may be hidden ones or inputs, but not the outputs {listing(outputs)}.")
    choice("to", to, "zero", "mean")
    scoring = None if metric is None else _scoring(net, metric, y)
    probe = _unconstrained(net)

    def badness() -> float:
        if scoring is None:
            return probe.evaluate(X, y, missing=missing)
        return -scoring.score(tabulate_targets(y, len(net.outputs)), tabulate_predictions(probe, X))

    levels = access.heard(net, X, names).mean(axis=0).tolist() if to == "mean" else [0.0] * len(names)
    level, intact, rises = dict(zip(names, levels, strict=True)), badness(), {}
    for name, group in groups.items():
        with _held(probe.graph, {h: level[h] for h in group}):
            rises[name] = badness() - intact
    return rises


def _scoring(net: Network, metric: Any, y: np.ndarray) -> Metric:
    """Targets of 0 and 1 are classes to outputs that give probabilities, and else only if the metric needs classes."""
    targets = tabulate_targets(y, len(net.outputs))
    is_classification = y.shape[1] < len(net.outputs) or holds_classes(y)
    if is_classification and any(net[h].activation not in ("sigmoid", "softmax") for h in net.outputs):
        with contextlib.suppress(OptionError):
            (scoring := read_metric(metric, classifying=False)).rehearse(targets)
            return scoring
    (scoring := read_metric(metric, is_classification)).rehearse(targets)
    return scoring


def _groups(neurons: Any) -> dict[Hashable, list[Hashable]]:
    """The neurons to silence together, by their key in the result."""
    if isinstance(neurons, dict):
        return {name: distinct(group) for name, group in neurons.items()}
    if not isinstance(neurons, list):
        return {h: [h] for h in distinct(neurons)}
    groups = [distinct(item) for item in neurons]
    keys = [
        item if len(group) == 1 and group[0] is item else tuple(group)
        for item, group in zip(neurons, groups, strict=True)
    ]
    return dict(zip(distinct(keys), groups, strict=True))


@contextlib.contextmanager
def _held(G: nx.DiGraph, levels: dict[Hashable, float]) -> Iterator[None]:
    """For a while, each neuron's successors hear its level, which moves from the edges to their biases."""
    edges = [(edge, edge["weight"], G.nodes[v], levels[h]) for h in levels for v, edge in G.succ[h].items()]
    biases = [successor["bias"] for _, _, successor, _ in edges]
    for edge, weight, successor, level in edges:
        edge["weight"] = 0.0
        successor["bias"] += weight * level
    yield
    for (edge, weight, successor, _), bias in zip(edges, biases, strict=True):
        edge["weight"], successor["bias"] = weight, bias


def _unconstrained(net: Network) -> Network:
    """A copy in which any one weight can be set to 0, without its tie following or its bounds refusing."""
    probe = net.copy()
    for _, _, edge in probe.graph.edges(data=True):
        edge.pop("tie", None)
        edge.pop("bounds", None)
    for neuron in probe.graph.nodes.values():
        neuron.pop("bias_tie", None)
    return probe
