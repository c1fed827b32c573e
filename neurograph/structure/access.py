"""A network's edges and examples as arrays, and the checks that every edit starts with."""

from bisect import bisect_left
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from neurograph.data.examples import (
    EncodedTargets,
    check_finite,
    convert_dataset,
    read_dataset,
    read_unlabelled_dataset,
)
from neurograph.errors import OptionError
from neurograph.graph.plan import Edge, Plan, columns_of
from neurograph.network import Missing, Network, model_of
from neurograph.options import Seed, choice, generator


def plan_of(net: Network) -> Plan:
    """This also checks any edits made through the graph, before more are made."""
    return model_of(net).plan


def choose_method(by: Any, plain: str, informed: str, has_data: bool, needs: str) -> str:
    """By default, the method that uses data if there is any."""
    if by is not None and choice("by", by, plain, informed) == informed and not has_data:
        raise OptionError(f"by={informed!r} needs examples. Pass {needs}.")
    return by or (informed if has_data else plain)


def rng_of(net: Network, seed: Seed) -> np.random.Generator:
    """Without a seed the network's own generator goes on, so that its seed decides everything."""
    return net._model.graph.rng if seed is None else generator(seed)


def trainable_edges(plan: Plan) -> tuple[np.ndarray, np.ndarray]:
    """Their places in the plan, and for each its place in `net.parameters`, which the members of a tie share."""
    edges = np.flatnonzero(plan.parameters.learns[: len(plan.source)])
    return edges, plan.parameters.owner[: len(edges)]


def edge_names(plan: Plan, source: np.ndarray, target: np.ndarray) -> list[Edge]:
    names = np.fromiter(plan.order, object, len(plan.order))
    return list(zip(names[source], names[target], strict=True))


def remove_edges(net: Network, plan: Plan, edges: np.ndarray) -> list[Edge]:
    edges = np.sort(edges)  # neighbours in the plan are near each other in memory
    names = edge_names(plan, plan.source[edges], plan.target[edges])
    net.graph.remove_edges_from(names)
    return names


def input_array(net: Network, X: Any) -> np.ndarray:
    """Checked, in raw units, with a row for each example."""
    plan = plan_of(net)
    dataset = read_unlabelled_dataset(X, plan, net._model.graph)
    check_finite(dataset, plan)
    return dataset.X.astype(float, copy=False)


def arrays(net: Network, X: Any, y: Any, missing: Missing = "error") -> tuple[np.ndarray, EncodedTargets]:
    """Return `input_array`, and the targets as the network's methods take them: see `Dataset.Y`."""
    plan = plan_of(net)
    dataset = read_dataset(X, y, plan, net._model.graph, missing=missing)
    convert_dataset(dataset, plan)
    return dataset.X.astype(float, copy=False), dataset.Y.astype(float, copy=False).view(EncodedTargets)


def heard(net: Network, X: np.ndarray, neurons: list[Hashable]) -> np.ndarray:
    """The values of `neurons` as their successors hear them, which for inputs is not in raw units."""
    units = columns_of(net._model.graph, neurons)
    return (net.predict(X, neurons=neurons) - units.shift) / units.scale


def fresh_name(net: Network, like: list[Hashable]) -> Hashable:
    """A free one of h0, h1, … or, if all of `like` are whole numbers, a free one above those."""
    numbers = [h for h in like if type(h) is int]
    name: Callable[[int], Hashable] = "h{}".format
    if len(numbers) == len(like):
        name = (max(numbers) + 1).__add__
    beyond = 1
    while name(beyond - 1) in net:
        beyond *= 2
    return name(bisect_left(range(beyond), True, lo=beyond // 2, key=lambda i: name(i) not in net))
