"""Read any NetworkX graph as a simple directed one, with inputs, outputs and an order for its nodes."""

import math
from collections.abc import Hashable, Iterable, Mapping
from itertools import product
from typing import Any, NamedTuple

import networkx as nx

from neurograph.errors import OptionError, TopologyError, listing
from neurograph.graph.records import as_bounds, as_number, is_hashable
from neurograph.graph.roles import distinct, keep_function_in_new_role, require_apart, require_known
from neurograph.graph.size import check_graph_size
from neurograph.graph.views import resolve_view
from neurograph.options import choice
from neurograph.topology.groups import Group, Members, members, named, remove_column_attributes, set_roles
from neurograph.topology.ordering import directed_order, undirected_order

CONSTRAINTS = ("frozen", "tie", "bounds")


class Circuit(NamedTuple):
    """`graph` has roles and may have cycles. An undirected edge is there both ways."""

    graph: nx.DiGraph
    inputs: list[Hashable]
    outputs: list[Hashable]
    place: dict[Hashable, int]  # in order, with the inputs first

    def forward(self, u: Hashable, v: Hashable) -> bool:
        return self.place[u] < self.place[v] and self.graph.nodes[v]["role"] != "input"


def check_graph(G: Any) -> nx.Graph:
    """Return the NetworkX graph `G` in a reproducible order, after checking its size."""
    if not isinstance(G, nx.Graph):
        advice = "For a Network, pass net.graph; for a table or matrix, use ng.topology.from_edges or from_matrix"
        raise TopologyError(f"G must be a NetworkX graph, not {type(G).__name__}. {advice}.")
    G = resolve_view(G)
    check_graph_size(len(G), G.number_of_edges(), has_attributes=True)  # the working copies cost as much
    return G


def read(
    G: nx.Graph, inputs: Group, outputs: Group, order: Iterable[Hashable] | None, weight: Any, attach: str
) -> Circuit:
    if not len(G):
        raise TopologyError("The graph has no nodes.")
    attach = choice("attach", attach, "all", "ends")
    if not is_hashable(weight):
        raise OptionError(f"weight must be the name of an edge attribute, not {weight!r}.")
    first, last = members(inputs, "inputs", 1), members(outputs, "outputs", 1)
    own_inputs, own_outputs = _own(G, first), _own(G, last)
    require_apart(own_inputs, own_outputs)
    new_input_count = len(first) - len(own_inputs)
    new_output_count = len(last) - len(own_outputs)
    new_count = new_input_count + new_output_count
    min_attached_count = len(G) - len(own_inputs) if attach == "all" else 1  # known before the costly ordering
    check_graph_size(len(G) + new_count, G.number_of_edges() + new_count * min_attached_count)
    simple = _merged(G, "weight" if weight is True else weight or None)
    ordered = _found_order(simple, own_inputs, own_outputs, G.is_directed()) if order is None else _checked(G, order)
    input_names, output_names = named(first, "x"), named(last, "y")
    new = (input_names if not own_inputs else []) + (output_names if not own_outputs else [])
    if taken := [h for h in new if h in G]:
        raise TopologyError(f"A count adds new neurons, but the graph already has {listing(taken)}. Give names.")
    simple.add_nodes_from(new, attached=True)
    _prepare_role_changes(simple, input_names, output_names)
    set_roles(simple, input_names, output_names)
    place = {h: i for i, h in enumerate(dict.fromkeys([*input_names, *ordered, *output_names]))}
    circuit = Circuit(simple, input_names, output_names, place)
    fed = [v for v in G if simple.nodes[v]["role"] != "input"]
    heard = [u for u in G if simple.nodes[u]["role"] != "input"] or list(G)
    if attach == "ends":
        fed = [v for v in fed if not any(circuit.forward(u, v) for u in simple.pred[v])]
        heard = [u for u in heard if not any(circuit.forward(u, v) for v in simple.succ[u])]
    check_graph_size(len(simple), G.number_of_edges() + new_input_count * len(fed) + new_output_count * len(heard))
    simple.add_edges_from(product([] if own_inputs else input_names, fed))
    simple.add_edges_from(product(heard, [] if own_outputs else output_names))
    return circuit


def _own(G: nx.Graph, group: Members) -> list[Hashable]:
    """The group's nodes in `G`: none if it is a count."""
    names = distinct(group) if isinstance(group, list) else []
    require_known(G, names)
    return names


def _prepare_role_changes(G: nx.DiGraph, inputs: list[Hashable], outputs: list[Hashable]) -> None:
    """Preserve the function of the inputs and outputs of `G` that get another role, or raise TopologyError."""
    new_roles = dict.fromkeys(inputs, "input") | dict.fromkeys(outputs, "output")
    for h, attributes in G.nodes.items():
        old_role = attributes.get("role")
        new_role = new_roles.get(h, "hidden")
        keep_function_in_new_role(h, attributes, G.succ[h].values(), old_role, new_role)
        if old_role in ("input", "output") and old_role != new_role:
            remove_column_attributes(attributes)


def _merged(G: nx.Graph, weight: str | None) -> nx.DiGraph:
    """Parallel edges become one, with the attributes of the first and the sum of their weights."""
    simple: nx.DiGraph = nx.DiGraph()
    simple.graph.update(G.graph)
    simple.add_nodes_from((h, dict(attributes)) for h, attributes in G.nodes.items())
    for u, v, attributes in G.edges(data=True):
        value = _read_weight(u, v, attributes, weight)
        if simple.has_edge(u, v):
            edge = simple.edges[u, v]
            check_parallel_edge(u, v, edge, attributes, has_weight=value is not None)
        else:
            simple.add_edges_from([(u, v, {key: each for key, each in attributes.items() if key != "weight"})])
            edge = simple.edges[u, v]
        if value is not None:
            edge["weight"] = edge.get("weight", 0.0) + value
        if not G.is_directed():
            simple.add_edges_from([(v, u, dict(edge))])
    return simple


def _read_weight(u: Hashable, v: Hashable, attributes: Mapping[str, Any], key: str | None) -> float | None:
    """Return the weight of the edge u → v from the attribute `key`, or None if it is to be drawn."""
    if key is None:
        if not attributes.get("frozen"):
            return None
        key = "weight"
    if key == "weight" and key not in attributes:
        return None
    value = as_number(attributes.get(key))
    if not math.isfinite(value):
        raise TopologyError(
            f"The edge {u!r} → {v!r} has no finite number as its {key!r}: {attributes}. "
            "Give it one, or pass weight=None to draw the weights."
        )
    return value


def check_parallel_edge(
    u: Hashable, v: Hashable, merged: Mapping[str, Any], attributes: Mapping[str, Any], has_weight: bool
) -> None:
    """Raise TopologyError if merging an edge with `attributes` into `merged` would lose a weight or a constraint."""
    differing = [key for key in CONSTRAINTS if _get_constraint(merged, key) != _get_constraint(attributes, key)]
    if differing:
        raise TopologyError(
            f"The parallel edges {u!r} → {v!r} differ in {listing(differing)}, so they cannot be merged. "
            "Give them the same values, or remove one."
        )
    if has_weight != ("weight" in merged):
        raise TopologyError(
            f"Only some of the parallel edges {u!r} → {v!r} have a weight, so their sum is undefined. "
            "Give each a weight, or pass weight=None to draw the weights."
        )


def _get_constraint(attributes: Mapping[str, Any], key: str) -> Any:
    value = attributes.get(key)
    if key == "bounds":
        return as_bounds(value)
    return bool(value) if key == "frozen" else value


def _checked(G: nx.Graph, order: Iterable[Hashable]) -> list[Hashable]:
    names = distinct(list(order) if isinstance(order, tuple) else order)
    require_known(G, names)
    if len(names) < len(G):
        given = set(names)
        raise TopologyError(f"order must list every node, but lacks {listing(h for h in G if h not in given)}.")
    return names


def _found_order(G: nx.DiGraph, inputs: list[Hashable], outputs: list[Hashable], directed: bool) -> list[Hashable]:
    names, number, deaf = list(G), {h: i for i, h in enumerate(G)}, set(inputs)
    numbered: nx.DiGraph = nx.empty_graph(len(G), nx.DiGraph)
    numbered.add_edges_from((number[u], number[v]) for u, v in G.edges if u != v and v not in deaf)
    find = directed_order if directed else undirected_order
    return [names[i] for i in find(numbered, [number[h] for h in inputs], [number[h] for h in outputs])]
