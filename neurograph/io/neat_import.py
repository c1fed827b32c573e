"""Import from neat-python, in which a node's value is activation(bias + response · aggregation(w·o))."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import networkx as nx

from neurograph.errors import FormatError, OptionError, listing
from neurograph.graph.analysis import reached
from neurograph.graph.checks import edge_into_input
from neurograph.io import disk
from neurograph.io.disk import explained
from neurograph.io.documents import field, parse
from neurograph.io.neat_activations import RECIPES, Recipe, add_node
from neurograph.network import Network
from neurograph.options import Seed


def from_neat(
    source: Any,
    config: Any = None,
    *,
    activations: Mapping[str, str] | None = None,
    loss: str | None = None,
    dtype: Any = None,
    seed: Seed = None,
) -> Network:
    """A Network that computes what a feed-forward network of neat-python does, and can be trained on.

    Neurons are named by NEAT's keys. Disabled connections, and nodes that reach no output, are left out.

    Parameters
    ----------
    source : path, dict or genome
        What `neat.export.export_network_json` made, as a file, as text or parsed; or a genome.
    config : neat.Config
        The genome's.
    activations : dict, optional
        For a NEAT activation that is otherwise refused, the name of a built-in or registered one that equals it.
    loss, dtype, seed
        As for `Network`.

    Raises
    ------
    FormatError
        For what cannot be computed the same way: a recurrent network, an aggregation other than the sum, the
        activations `square`, `cube`, `exp`, `log` and `inv`, and custom functions.

    Examples
    --------
    >>> node = {"id": 0, "activation": {"name": "relu"}, "aggregation": {"name": "sum"}, "bias": 1, "response": 2}
    >>> export = {
    ...     "format_version": "1.0",
    ...     "network_type": "feedforward",
    ...     "topology": {"input_keys": [-1], "output_keys": [0]},
    ...     "nodes": [node],
    ...     "connections": [{"from": -1, "to": 0, "weight": 3, "enabled": True}],
    ... }
    >>> ng.from_neat(export).predict(10)
    array([61.])
    """
    is_text = isinstance(source, str) and source.lstrip().startswith("{")
    is_path = isinstance(source, str | os.PathLike) and not is_text
    with explained(f"Cannot import {source if is_path else 'this NEAT network'}"):
        if is_path or is_text:
            export = parse(disk.read(source) if is_path else source)
        else:
            export = source if isinstance(source, dict) else _export_of(source, config)
        G, inputs, outputs = _graph(export, activations or {})
        return Network(G, inputs=inputs, outputs=outputs, loss=loss, dtype=dtype, seed=seed)


def _export_of(genome: Any, config: Any) -> dict[str, Any]:
    """Return `genome` in the form of the JSON export."""
    if not (hasattr(genome, "nodes") and hasattr(genome, "connections") and hasattr(config, "genome_config")):
        raise OptionError(
            "from_neat takes a JSON export, or a genome and its neat.Config, "
            f"not {type(genome).__name__} and {type(config).__name__}."
        )
    settings = config.genome_config
    if not all(hasattr(node, "activation") for node in genome.nodes.values()):
        raise FormatError(
            f"The nodes of a {type(genome).__name__} have no activation. Spiking ones cannot be imported."
        )
    nodes = [
        {
            "id": key,
            "activation": _described(settings.activation_defs.get(node.activation), node.activation, "activation"),
            "aggregation": _described(
                settings.aggregation_function_defs.get(node.aggregation), node.aggregation, "aggregation"
            ),
            "bias": float(node.bias),
            "response": float(node.response),
        }
        for key, node in genome.nodes.items()
    ]
    connections = [
        {"from": u, "to": v, "weight": float(gene.weight), "enabled": bool(gene.enabled)}
        for (u, v), gene in genome.connections.items()
    ]
    return {
        "format_version": "1.0",
        "network_type": "feedforward" if settings.feed_forward else "recurrent",
        "metadata": {"fitness": genome.fitness, "genome_id": genome.key},
        "topology": {"input_keys": list(settings.input_keys), "output_keys": list(settings.output_keys)},
        "nodes": nodes,
        "connections": connections,
    }


def _described(function: Callable, name: str, kind: str) -> dict[str, Any]:
    """A config can put any function under a built-in one's name."""
    return {"name": name, "custom": (function.__module__, function.__name__) != (f"neat.{kind}s", f"{name}_{kind}")}


def _graph(export: Any, activations: Mapping[str, str]) -> tuple[nx.DiGraph, list[int], list[int]]:
    _check_kind(export)
    inputs, outputs = (_keys(field(export, "topology", dict), side) for side in ("input_keys", "output_keys"))
    nodes, wiring = _nodes(field(export, "nodes", list)), _wiring(field(export, "connections", list))
    wiring.add_nodes_from(inputs + outputs)
    for u, v in wiring.in_edges(inputs):
        raise edge_into_input(u, v)
    needed = reached(wiring.pred, outputs).difference(inputs)
    if unknown := [key for key in wiring if key in needed and key not in nodes]:
        raise FormatError(f"It uses the node {listing(unknown)}, which it does not define.")
    G: nx.DiGraph = nx.empty_graph(inputs, nx.DiGraph)
    G.graph["neat"] = export.get("metadata", {})
    edges = []
    for key in filter(needed.__contains__, nodes):
        with explained(f"Node {key}"):
            receiver = add_node(G, key, _recipe(nodes[key], activations), field(nodes[key], "bias", float))
            response = field(nodes[key], "response", float)
        edges += [(u, receiver, response * link["weight"]) for u, link in wiring.pred[key].items()]
    G.add_weighted_edges_from(edges)
    return G, inputs, outputs


def _check_kind(export: Any) -> None:
    if not isinstance(export, dict) or "network_type" not in export:
        raise FormatError("It is no export of neat-python: it has no 'network_type'. ng.load reads what ng.save wrote.")
    if (version := field(export, "format_version", str)).split(".")[0] != "1":
        raise FormatError(f"It is in version {version:.20} of neat-python's format, and only 1.x is known.")
    if (kind := field(export, "network_type", str)) != "feedforward":
        raise FormatError(
            f"The network is {kind!r:.60}, so its outputs depend on earlier calls. Evolve with feed_forward = True."
        )


def _keys(topology: dict[str, Any], side: str) -> list[int]:
    return [field({side: key}, side, int) for key in field(topology, side, list)]


def _nodes(listed: list) -> dict[int, dict[str, Any]]:
    nodes = {}
    for node in listed:
        if (key := field(node, "id", int)) in nodes:
            raise FormatError(f"The node {key} is listed twice.")
        nodes[key] = node
    return nodes


def _wiring(connections: list) -> nx.DiGraph:
    wiring: nx.DiGraph = nx.DiGraph()
    for connection in connections:
        u, v = field(connection, "from", int), field(connection, "to", int)
        with explained(f"The connection {u} → {v}"):
            if field(connection, "enabled", bool):
                if wiring.has_edge(u, v):
                    raise FormatError("It is listed twice.")
                wiring.add_edge(u, v, weight=field(connection, "weight", float))
    return wiring


def _recipe(node: dict[str, Any], activations: Mapping[str, str]) -> Recipe:
    aggregation, custom = _function(node, "aggregation")
    if custom or aggregation != "sum":
        raise FormatError(
            f"It has the {custom}aggregation {aggregation!r}, and a neuron here takes the sum of its inputs. "
            "Evolve with aggregation_options = sum."
        )
    activation, custom = _function(node, "activation")
    if activation in activations:
        return Recipe(activations[activation])
    if custom or activation not in RECIPES:
        raise FormatError(
            f"It has the {custom}activation {activation!r}, which has no equal here. Add one with "
            f"ng.register_activation, and pass activations={{{activation!r}: its_name}}."
        )
    return RECIPES[activation]


def _function(node: dict[str, Any], kind: str) -> tuple[str, str]:
    """Its name, and a word for a message if it is not neat-python's own."""
    function = field(node, kind, dict)
    return field(function, "name", str), "custom " if function.get("custom") else ""
