"""Edits that are checked first, and change nothing if they are refused."""

from itertools import product
from typing import Any

from neurograph.errors import TopologyError, listing
from neurograph.graph.attributes import check_edge, check_neuron
from neurograph.graph.checks import edge_into_input, largest_value
from neurograph.graph.cycles import CycleGuard
from neurograph.graph.live import LiveGraph
from neurograph.graph.misspellings import check_keywords
from neurograph.graph.registered_activations import bind_activation
from neurograph.graph.roles import Names, distinct, require_known, several
from neurograph.graph.size import require_room


def add_neurons(G: LiveGraph, names: Names, attributes: dict[str, Any]) -> None:
    new = distinct(names)
    if taken := [h for h in new if h in G]:
        raise TopologyError(f"There is already a neuron {listing(taken)}. Change it through net[name].")
    require_room(len(G) + len(new), "neurons")
    if new and attributes:
        check_keywords(attributes, is_edge=False)
        check_neuron(new[0], attributes, largest_value(G))
        bind_activation(G, attributes.get("activation"))
    for h in new:  # add_nodes_from would read some tuples as (name, attributes)
        G.add_node(h, **attributes)


def remove_neurons(G: LiveGraph, names: Names) -> None:
    doomed = several(names)
    require_known(G, doomed)
    G.remove_nodes_from(doomed)


def connect(G: LiveGraph, u: Names, v: Names, attributes: dict[str, Any]) -> None:
    sources, targets = several(u), several(v)
    require_known(G, sources + targets)
    if not (sources and targets):
        return
    require_room(len(sources) * len(targets))
    if attributes:
        check_keywords(attributes, is_edge=True)
        check_edge(sources[0], targets[0], attributes, largest_value(G))
    for h in targets:
        if G._node[h].get("role") == "input":
            raise edge_into_input(sources[0], h)
    guard = G.guard or CycleGuard()
    guard.admit(G, sources, targets)
    if len(sources) * len(targets) > len(G):  # listing so many undrawn edges would cost more than finding them
        G.add_edges_from(product(sources, targets), **attributes)
    else:
        for edge in product(sources, targets):
            G.add_edge(*edge, **attributes)
    G.guard = guard


def disconnect(G: LiveGraph, u: Names, v: Names) -> None:
    sources, targets = several(u), several(v)
    require_known(G, sources + targets)
    for k, h in product(sources, targets):
        if not G.has_edge(k, h):
            raise TopologyError(f"There is no edge {k!r} → {h!r} to remove.")
    G.remove_edges_from(product(sources, targets))
