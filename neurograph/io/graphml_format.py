"""The GraphML file, which keeps the model and is shared with other graph tools."""

import io
from collections.abc import Hashable
from typing import Any

import networkx as nx

from neurograph.errors import FormatError, listing
from neurograph.graph.adopt import check_uncompiled
from neurograph.graph.attributes import check_neuron
from neurograph.io.disk import check_memory, explained
from neurograph.io.graphml_columns import flatten, unflatten
from neurograph.io.graphml_display import GENERATED, add_display_columns, remove_display_columns
from neurograph.io.graphml_document import Document, read_document
from neurograph.io.graphml_names import NAME, extract_names, format_name
from neurograph.io.json_format import encode_name, graph_attributes
from neurograph.network import Network

DEFAULTS = {f"neurograph.{role}_activation": role for role in ("hidden", "output")}
BYTES_PER_ELEMENT = 1300  # the least memory that writing a node or an edge takes


def write(net: Network) -> bytes:
    check_memory(BYTES_PER_ELEMENT * (len(net) + net.graph.number_of_edges()))
    ids, model = _ids(net), net._model
    graph = _beside(
        graph_attributes(net), {key: model.graph.default_activation[role] for key, role in DEFAULTS.items()}
    )
    nodes = {h: _beside(dict(record), {NAME: h}) for h, record in net.graph.nodes.items()}
    edges = {(u, v): {"weight": weight, **(others or {})} for u, v, weight, others in model.graph.weighted_edges()}
    G: nx.DiGraph = nx.DiGraph()
    G.graph.update(flatten({"": graph}, lambda _: "The graph")[""])
    flat_nodes = flatten(nodes, lambda h: f"Neuron {h!r}", exact=NAME)
    add_display_columns(net, flat_nodes)
    G.add_nodes_from((ids[h], flat) for h, flat in flat_nodes.items())
    G.add_edges_from((ids[u], ids[v], flat) for (u, v), flat in flatten(edges, _describe_edge).items())
    nx.write_graphml_xml(G, file := io.BytesIO())
    return file.getvalue()


def _beside(attributes: dict[str, Any], ours: dict[str, Any]) -> dict[str, Any]:
    for key in {*ours, GENERATED} & attributes.keys():
        raise FormatError(f"The attribute {key!r} has a use of its own in GraphML. Rename it, or use .json.")
    return attributes | ours


def _describe_edge(edge: tuple) -> str:
    return f"The edge {edge[0]!r} → {edge[1]!r}"


def _ids(net: Network) -> dict[Hashable, str]:
    owners: dict[str, Hashable] = {}
    for h in net:
        with explained(f"Neuron {h!r}"):
            encode_name(h)
        if (text := format_name(h)) in owners:
            raise FormatError(
                f"The neurons {owners[text]!r} and {h!r} would both be {text!r} in GraphML. Rename one, or use .json."
            )
        owners[text] = h
    return {h: text for text, h in owners.items()}


def read(content: bytes, options: dict[str, Any]) -> Network:
    G, saved_defaults = parse_graph(content)
    # Saved defaults are not passed as options, which are refused where every neuron has another activation.
    defaults = {role: name for role, name in saved_defaults.items() if options.get(f"{role}_activation") is None}
    for h, attributes in G.nodes.items():
        check_neuron(h, {"role": attributes.get("role", "hidden")}, 0)
        if attributes.get("role") in defaults:
            attributes.setdefault("activation", defaults[attributes["role"]])
    vars(G)["default_activation"] = saved_defaults  # an option replaces these, as it does for a network's graph
    net = Network(G, **options)
    live_graph = net._model.graph
    if defaults.items() - live_graph.default_activation.items():
        live_graph.default_activation |= defaults
        for h, attributes in live_graph.nodes.items():
            if attributes["role"] in defaults and "activation" not in G.nodes[h]:
                attributes["activation"] = defaults[attributes["role"]]
        check_uncompiled(live_graph, complete=True)
    return net


def parse_graph(content: bytes) -> tuple[nx.Graph, dict[str, Any]]:
    """Return the graph in GraphML `content`, and the default activations by role that `write` stored beside it."""
    document = read_document(content)
    nodes = {}
    generated_labels = {}
    for node_id, flat in document.nodes.items():
        if "label" in (generated := remove_display_columns(flat)):
            generated_labels[node_id] = generated["label"]
        with explained(f"Node {node_id!r}"):
            nodes[node_id] = unflatten(flat)
    names = extract_names(nodes, document.captions, generated_labels)
    G = _create_graph(document)
    G.graph.update(unflatten(document.graph))
    G.add_nodes_from((names[node_id], attributes) for node_id, attributes in nodes.items())
    weight_column = _find_weight_column(document)
    for source, target, flat in document.edges:
        edge = (names[source], names[target])
        if weight_column != "weight" and weight_column in flat:
            flat["weight"] = flat.pop(weight_column)
        with explained(_describe_edge(edge)):
            attributes = unflatten(flat)
        if isinstance(weight := attributes.get("weight"), str):
            raise FormatError(f"{_describe_edge(edge)} has weight={weight!r}, which must be a number such as 0.5.")
        G.add_edges_from([(*edge, attributes)])
    return G, {role: G.graph.pop(key) for key, role in DEFAULTS.items() if key in G.graph}


def _create_graph(document: Document) -> nx.Graph:
    """Return an empty graph of the simplest class that can hold the edges of `document`."""
    pair_type = tuple if document.directed else frozenset
    if len({pair_type(edge[:2]) for edge in document.edges}) < len(document.edges):
        return nx.MultiDiGraph() if document.directed else nx.MultiGraph()
    return nx.DiGraph() if document.directed else nx.Graph()


def _find_weight_column(document: Document) -> str:
    """Return the edge column named `weight`, in another letter case or padded only if there is no exact match."""
    columns = dict.fromkeys(column for *_, flat in document.edges for column in flat)
    matches = [column for column in columns if column.strip().lower() == "weight"]
    if len(matches) > 1 and "weight" not in matches:
        raise FormatError(f"The edge columns {listing(matches)} could each be the weight. Rename one to 'weight'.")
    return matches[0] if len(matches) == 1 else "weight"
