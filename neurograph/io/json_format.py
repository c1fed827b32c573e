"""The JSON file, which keeps everything. docs/files.md defines it."""

import json
import reprlib
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from typing import Any

from neurograph.errors import FormatError, OptionError, listing
from neurograph.graph.attributes import check_neuron, precision
from neurograph.graph.live import LiveGraph
from neurograph.graph.records import is_hashable
from neurograph.io import checkpoint
from neurograph.io.disk import explained
from neurograph.io.documents import field, parse
from neurograph.io.values import decode, encode, encode_attributes
from neurograph.model import PICKLE_FORMAT, Model
from neurograph.network import Network

VERSION = 1
# A file spells these out, so that a damaged one is refused and not completed with defaults.
REQUIRED = {"input": ("column",), "hidden": ("bias", "activation"), "output": ("column", "bias", "activation")}

_text = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def write(net: Network) -> bytes:
    """A neuron or an edge to a line, so that files can be read and compared."""
    model, names, neurons = net._model, {}, []
    for h, record in model.graph._node.items():
        with explained(f"Neuron {h!r}"):
            names[h] = _text(encode_name(h))
            neurons.append(f"[{names[h]}, {_text(encode_attributes(record.copy()))}]")
    with explained("The graph"):
        graph = _text(encode_attributes(graph_attributes(net)))
    training = (f'"{key}": {_text(value)}' for key, value in checkpoint.write(model).items())
    pieces = [
        f'{{\n  "format": "neurograph",\n  "version": {VERSION},\n  "graph": {graph},\n',
        f'  "default_activation": {_text(model.graph.default_activation)},\n',
        *('  "neurons": [\n    ', _lines(neurons), "\n  ],\n"),
        *('  "edges": [\n    ', _lines(_edge_lines(model.graph, names)), "\n  ],\n"),
        *('  "training": {\n    ', _lines(training), "\n  }\n}\n"),
    ]
    return b"".join(piece.encode(errors="backslashreplace") for piece in pieces)  # JSON's own escape for a surrogate


def _lines(items: Iterable[str]) -> str:
    """Joined a stretch at a time, since a million short strings take several times the room of their text."""
    rest, separator = iter(items), ",\n    "
    return separator.join(iter(lambda: separator.join(islice(rest, 1000)), ""))


def _edge_lines(G: LiveGraph, names: dict[Hashable, str]) -> Iterator[str]:
    written: dict[tuple, str] = {}  # many edges have the very same objects as attributes
    for u, v, weight, others in G.weighted_edges():
        if not others:
            yield f"[{names[u]}, {names[v]}, {weight!r}]"
            continue
        if (kind := (*map(id, others), *map(id, others.values()))) not in written:
            with explained(f"The edge {u!r} → {v!r}"):
                written[kind] = _text(encode_attributes(others))
        yield f"[{names[u]}, {names[v]}, {weight!r}, {written[kind]}]"


def encode_name(h: Hashable) -> Any:
    if decode(encoded := encode(h)) != h:
        raise FormatError("Its name would not equal itself when read again. Rename it.")
    return encoded


def graph_attributes(net: Network) -> dict[str, Any]:
    """With `dtype` as text, however it was given."""
    return {key: precision(value).name if key == "dtype" else value for key, value in net.graph.graph.items()}


def read(content: bytes, options: dict[str, Any]) -> Network:
    if options:
        raise OptionError(
            f"A JSON file holds the whole network, so load takes no {listing(options)} with it. "
            "Load it, and pass those to ng.Network(net.graph, ...), or a seed to net.copy."
        )
    document = parse(content)
    _check_version(document)
    graph, defaults = _attributes(field(document, "graph", dict)), field(document, "default_activation", dict)
    activations = {role: field(defaults, role, str) for role in ("hidden", "output")}
    neurons, edges = _neurons(field(document, "neurons", list)), field(document, "edges", list)
    dtype = precision(graph.get("dtype", "float64"))
    state = checkpoint.read(field(document, "training", dict), len(neurons) + len(edges), dtype)
    state |= {"graph": graph, "default_activation": activations, "nodes": neurons.items()}
    net = object.__new__(Network)
    net._model = Model.restore(state | {"format": PICKLE_FORMAT, "edges": _edges(edges, neurons)})
    net._model.check()
    checkpoint.restore_drawn_edges(net._model, document["training"])
    return net


def _check_version(document: Any) -> None:
    if not isinstance(document, dict) or document.get("format") != "neurograph":
        keys, advice = document if isinstance(document, dict) else (), ""
        if "network_type" in keys:
            advice = " It looks like an export of neat-python, which ng.from_neat reads."
        elif "nodes" in keys:
            advice = " If it is NetworkX's node-link data, pass nx.node_link_graph(data) to ng.Network."
        raise FormatError(f'It was not written by ng.save: it has no "format": "neurograph".{advice}')
    if (version := field(document, "version", int)) != VERSION:
        advice = "Upgrade neurograph to open it" if version > VERSION else "There has never been such a version"
        raise FormatError(f"It is in version {version} of the format, and this release reads {VERSION}. {advice}.")


def _attributes(data: Any) -> dict[str, Any]:
    if type(attributes := decode(data)) is not dict:
        raise FormatError(f"Attributes must be an object, not {reprlib.repr(data)}.")
    return attributes


def _neurons(rows: list) -> dict[Hashable, dict[str, Any]]:
    neurons = {}
    for row in rows:
        if type(row) is not list or len(row) != 2:
            raise FormatError(f"A neuron must be [name, attributes], not {reprlib.repr(row)}.")
        h, attributes = decode(row[0]), _attributes(row[1])
        if h is None or not is_hashable(h) or h != h:
            raise FormatError(f"{reprlib.repr(row[0])} cannot name a neuron.")
        if h in neurons:
            raise FormatError(f"The neuron {h!r} is listed twice.")
        check_neuron(h, {"role": attributes.get("role")}, 0)
        for key in REQUIRED[attributes["role"]]:
            if key not in attributes:
                raise FormatError(f"Neuron {h!r} has no {key!r}.")
        if attributes["role"] != "hidden" and type(column := attributes["column"]) is float and column.is_integer():
            attributes["column"] = int(column)  # some JSON tools write 0 as 0.0
        neurons[h] = attributes
    return neurons


def _edges(rows: list, neurons: Iterable[Hashable]) -> Iterator[tuple[Hashable, Hashable, dict[str, Any]]]:
    """Uses `rows` up, so that the network can have their memory."""
    known = {h: h for h in neurons}  # all edges share one object for each name
    rows.reverse()
    while rows:
        if type(row := rows.pop()) is not list or not 3 <= len(row) <= 4:
            raise FormatError(f"An edge must be [source, target, weight] and any attributes, not {reprlib.repr(row)}.")
        u, v = row[0], row[1]
        try:  # most names need no decoding
            u, v = known[tuple(u) if type(u) is list else u], known[tuple(v) if type(v) is list else v]
        except KeyError, TypeError:
            u, v = _end(row[0], known), _end(row[1], known)
        if type(row[2]) is not float and type(row[2]) is not int:
            raise FormatError(f"The edge {u!r} → {v!r} has weight={reprlib.repr(row[2])}, which must be a number.")
        if len(row) == 3:
            yield u, v, {"weight": row[2]}
        elif "weight" in (attributes := _attributes(row[3])):
            raise FormatError(f"The edge {u!r} → {v!r} has a second weight among its attributes.")
        else:
            yield u, v, attributes | {"weight": row[2]}


def _end(data: Any, known: dict[Hashable, Hashable]) -> Hashable:
    try:
        return known[decode(data)]
    except KeyError, TypeError:
        raise FormatError(f"An edge joins {reprlib.repr(data)}, which is not among the neurons.") from None
