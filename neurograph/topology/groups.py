"""Groups of neurons, given as counts or names, and the graphs that are built on them."""

import numbers
from collections.abc import Hashable, Iterable
from itertools import islice
from typing import Any

import networkx as nx
import numpy as np

from neurograph.errors import TopologyError
from neurograph.graph.learned import CLASS_LABEL, FITTED_LABEL, OTHER_CLASS_LABEL, SCALED_BY_FIT
from neurograph.graph.roles import distinct, several
from neurograph.graph.size import require_room

Group = int | Iterable[Hashable]  # a count, or the names
Members = range | list[Hashable]  # a count stays a range until its size has been accepted


def members(given: Group, what: str, least: int) -> Members:
    if isinstance(given, numbers.Integral) and int(given) >= least:
        require_room(int(given), "neurons")
        return range(given)
    if isinstance(given, Iterable) and len(names := several(given)) >= least:
        return names
    raise TopologyError(f"{what} must be a count or a list of names, at least {least}, not {given!r}.")


def three_groups(inputs: Group, hidden: Group, outputs: Group) -> tuple[Members, Members, Members]:
    return members(inputs, "inputs", 1), members(hidden, "hidden", 0), members(outputs, "outputs", 1)


def named(group: Members, prefix: str, first: int = 0) -> list[Hashable]:
    return group if isinstance(group, list) else [f"{prefix}{first + i}" for i in group]


def unconnected(inputs: list[Hashable], hidden: list[Hashable], outputs: list[Hashable]) -> nx.DiGraph:
    G: nx.DiGraph = nx.empty_graph(distinct([*inputs, *hidden, *outputs]), nx.DiGraph)
    set_roles(G, inputs, outputs)
    return G


def add_indexed_edges(G: nx.DiGraph, u: np.ndarray, v: np.ndarray, attributes: np.ndarray) -> None:
    """Add distinct edges between the nodes with indices `u` and `v`. Each takes over its dict in `attributes`.

    They are added a node at a time, since `add_edges_from` spends most of its time on cache misses in a large graph.
    """
    names = np.fromiter(G, object, len(G))
    for adjacency, own, other in (G._pred, v, u), (G._succ, u, v):  # type: ignore[attr-defined]
        order = own.argsort(kind="stable")
        entries = zip(names[other[order]], attributes[order], strict=True)
        for neighbours, degree in zip(adjacency.values(), np.bincount(own, minlength=len(G)).tolist(), strict=True):
            neighbours.update(islice(entries, degree))


def set_roles(G: nx.DiGraph, inputs: list[Hashable], outputs: list[Hashable]) -> None:
    for attributes in G.nodes.values():
        if attributes.get("role") in ("input", "output"):
            attributes.pop("column", None)
        attributes["role"] = "hidden"
    for role, names in ("input", inputs), ("output", outputs):
        for column, h in enumerate(names):
            G.nodes[h].update(role=role, column=column)


def remove_column_attributes(attributes: dict[str, Any]) -> None:
    """Remove the node attributes that apply only between a neuron and its column: scaling, labels and softmax."""
    for key in "shift", "scale", SCALED_BY_FIT, FITTED_LABEL, CLASS_LABEL, OTHER_CLASS_LABEL:
        attributes.pop(key, None)
    if attributes.get("activation") == "softmax":
        attributes["activation"] = "identity"
