"""Turn what the user hands to `Network` into a LiveGraph with roles."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import networkx as nx
import numpy as np

from neurograph.engine.custom import is_known
from neurograph.errors import TopologyError, listing
from neurograph.graph.analysis import depths
from neurograph.graph.attributes import ACTIVATION_NAMES, check_edge, precision
from neurograph.graph.checks import check_edges, check_ends, check_neurons, choose_loss, largest_value, settings_of
from neurograph.graph.constraints import resolve
from neurograph.graph.live import Attributes, LiveGraph, find_default_activations, find_drawn_weights
from neurograph.graph.records import ABSENT, Record, as_number
from neurograph.graph.registered_activations import bind_activations
from neurograph.graph.roles import (
    Names,
    checked_name,
    distinct,
    keep_function_in_new_role,
    require_apart,
    require_known,
)
from neurograph.graph.unrolled import check_unrolled_ties, set_output_copy_activations
from neurograph.graph.views import resolve_view

DEFAULT_ACTIVATION = {"hidden": "tanh", "output": "identity"}
CONVERSION_ADVICE = "as ng.topology.from_graph and ng.topology.unroll do"


def adopt(
    graph: nx.DiGraph | Iterable[tuple] | None,
    inputs: Names | None,
    outputs: Names | None,
    activation_options: dict[str, str | None],
    loss: str | None,
    dtype: Any,
    rng: np.random.Generator,
) -> LiveGraph:
    """A copy of `graph`. Roles come from the arguments, else from the nodes, else from the sources and sinks."""
    given = {role: distinct(names) for role, names in (("input", inputs), ("output", outputs)) if names is not None}
    require_apart(given.get("input", ()), given.get("output", ()))
    if graph is None:
        source: nx.DiGraph = nx.empty_graph([h for names in given.values() for h in names], nx.DiGraph)
    else:
        source = _as_digraph(resolve_view(graph) if isinstance(graph, nx.Graph) else graph)
    nodes = {h: dict(attributes) for h, attributes in source.nodes.items()}
    for role, names in given.items():
        require_known(nodes, names)
        _assign(nodes, role, names)
    if graph is not None:
        depths(source)  # a cycle explains missing sources better than their absence does
        _infer_missing_roles(source, nodes, given)
        check_unrolled_ties(source)
    for h, attributes in nodes.items():
        if old_role := _find_former_role(source, h, attributes):
            new_role = attributes.get("role", "hidden")
            keep_function_in_new_role(h, attributes, source.succ[h].values(), old_role, new_role)
    default_activation = _apply_activation_options(nodes, activation_options, source)
    set_output_copy_activations(nodes, default_activation["output"])
    edges = ((u, v, attributes.copy()) for u, L in source.adjacency() for v, attributes in L.items())
    G = LiveGraph.build(nodes.items(), edges, default_activation, rng)
    G.graph.update(source.graph)
    G.drawn_weights = find_drawn_weights(graph)
    if loss is not None:
        G.graph["loss"] = loss
    if dtype is not None:
        G.graph["dtype"] = precision(dtype).name
    check_uncompiled(G, complete=graph is not None)
    return G


def check_uncompiled(G: LiveGraph, complete: bool) -> None:
    """Refuse now what compiling would, without drawing the weights: more edges may yet change the fan-ins."""
    for role, activation in G.default_activation.items():
        if not is_known(activation):
            raise TopologyError(f"{role}_activation must be {ACTIVATION_NAMES}, not {activation!r}.")
    if G.default_activation["hidden"] == "softmax":
        raise TopologyError("hidden_activation cannot be 'softmax', which is for outputs.")
    largest = largest_value(G)
    inputs, outputs = check_neurons(G)
    if complete:
        check_ends(G, inputs, outputs)
    bind_activations(G)
    choose_loss(G, outputs)
    attributed: list[Record] = []
    for u, L in G._succ.items():
        for v, record in L.items():
            if record.others:
                attributed.append(record)
            if record.value is not ABSENT and not (type(record.value) is float and abs(record.value) <= largest):
                if not abs(number := as_number(record.value)) <= largest:
                    check_edge(u, v, {"weight": record.value}, largest)
                record.value = number
    check_edges(G, attributed)
    list(resolve([*G._node.values(), *attributed], precision(settings_of(G)[0]), G.describe))


def _as_digraph(graph: Any) -> nx.DiGraph:
    if not isinstance(graph, nx.Graph):
        graph = _from_edges(graph)
    if not graph.is_directed():
        raise TopologyError(f"The graph is undirected. Give each edge a direction, {CONVERSION_ADVICE}.")
    if graph.is_multigraph():
        for u, v in graph.edges():
            if graph.number_of_edges(u, v) > 1:
                raise TopologyError(f"There are parallel edges {u!r} → {v!r}. Merge them, {CONVERSION_ADVICE}.")
        return nx.DiGraph(graph)
    return graph


def _from_edges(edges: Any) -> nx.DiGraph:
    expected = "graph must be a DiGraph or a list of (u, v) or (u, v, weight)"
    if isinstance(edges, str | dict) or not isinstance(edges, Iterable):
        raise TopologyError(f"{expected}, not {type(edges).__name__}.")
    if isinstance(edges, set):
        raise TopologyError(f"{expected}. A set has no order, so the columns would differ from run to run.")
    G: nx.DiGraph = nx.DiGraph()
    for edge in edges.tolist() if isinstance(edges, np.ndarray) else edges:
        if not isinstance(edge, tuple | list) or len(edge) not in (2, 3):
            raise TopologyError(f"{expected}, but it holds {edge!r}.")
        u, v = checked_name(edge[0]), checked_name(edge[1])
        if G.has_edge(u, v):
            raise TopologyError(f"There are parallel edges {u!r} → {v!r}. Merge them, {CONVERSION_ADVICE}.")
        G.add_edge(u, v)
        if len(edge) == 3:
            G._succ[u][v].update(edge[2] if isinstance(edge[2], Mapping) else {"weight": edge[2]})  # type: ignore[attr-defined]
    return G


def _apply_activation_options(
    nodes: dict[Hashable, Attributes], options: dict[str, str | None], source: nx.DiGraph
) -> dict[str, str]:
    """Return the default activation by role. An option replaces the default of the network that `source` came from."""
    source_defaults = find_default_activations(source) if any(options.values()) else {}
    for role, option in options.items():
        if role not in source_defaults or not is_known(option):
            continue
        neurons = {h: attributes for h, attributes in nodes.items() if attributes.get("role", "hidden") == role}
        for h, attributes in neurons.items():
            if attributes.get("activation") == source_defaults[role] and source.nodes[h].get("role") == role:
                del attributes["activation"]
        if any("activation" not in attributes for attributes in neurons.values()):
            continue
        if others := [h for h, attributes in neurons.items() if attributes["activation"] != option]:
            raise TopologyError(
                f"{role}_activation={option!r} would have no effect, because every {role} neuron has an activation "
                f"attribute, such as {neurons[others[0]]['activation']!r} on {others[0]!r}. "
                "Change or delete those attributes, or leave the option out."
            )
    return {role: DEFAULT_ACTIVATION[role] if option is None else option for role, option in options.items()}


def _find_former_role(source: nx.DiGraph, h: Hashable, attributes: Attributes) -> Any:
    """Return the role that `h` had before the options, or the user's edit of a network's copy, changed it; or None."""
    old_role = source._node[h].get("role")  # type: ignore[attr-defined]
    if old_role != attributes.get("role"):
        return old_role
    # Only inputs and outputs are given a column.
    if old_role == "hidden" and "column" in attributes and not hasattr(source, "default_activation"):
        is_from_network = any("bias" in node and node.get("role") == "output" for node in source.nodes.values())
        return is_from_network and ("output" if "bias" in attributes else "input")
    return None


def _assign(nodes: dict[Hashable, Attributes], role: str, names: Iterable[Hashable]) -> None:
    for attributes in nodes.values():
        if attributes.get("role") == role:
            del attributes["role"]
            attributes.pop("column", None)
    for column, h in enumerate(names):
        nodes[h].update(role=role, column=column)


def _infer_missing_roles(G: nx.DiGraph, nodes: dict[Hashable, Attributes], given: Mapping[str, object]) -> None:
    ends = {
        role: [h for h, attributes in nodes.items() if not neighbours[h] and "role" not in attributes]
        for role, neighbours in (("input", G.pred), ("output", G.succ))
        if role not in given and not any(attributes.get("role") == role for attributes in nodes.values())
    }
    if len(ends) == 2 and (isolated := [h for h in ends["input"] if not G.succ[h]]):
        raise TopologyError(
            f"{listing(isolated)} has no edges, so it could be an input, an output or neither. "
            "Pass inputs= and outputs=, or remove it."
        )
    for role, names in ends.items():
        _assign(nodes, role, names)
