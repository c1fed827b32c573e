"""What a picture says about each neuron and edge, read from the network, a trace and the options of `draw`."""

from __future__ import annotations  # inspect.signature would evaluate the names under TYPE_CHECKING

import numbers
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from neurograph.errors import OptionError, TopologyError, listing
from neurograph.graph.analysis import dead_neurons
from neurograph.network import model_of
from neurograph.options import flag, whole
from neurograph.plot.glyphs import Activation
from neurograph.plot.scene import is_routed
from neurograph.trace import Trace

if TYPE_CHECKING:
    from neurograph.network import Network

Coloring = str | Mapping[Any, Any]  # an attribute's name, or the values themselves
Labels = bool | Mapping[Any, Any]  # whether to write the usual ones, or the text of some

MAX_DIGITS = 17  # these identify any float64
MOST_PICKED = 500  # labels that are written even in a crowd. No page has room for more


class Quantity(NamedTuple):
    """A value for each neuron or each edge, with None where there is none."""

    title: str
    values: list[Any]
    signed: bool = False  # whether 0 is the middle of its scale, even if the values all lie to one side

    def numbers(self) -> np.ndarray | None:
        """The values with NaN for the missing and the infinite, unless they are not numbers."""
        kinds = set(map(type, self.values)) - {type(None)}
        if not all(kind is not bool and issubclass(kind, numbers.Real) for kind in kinds):
            return None
        values = np.array(self.values, dtype=float)
        return np.where(np.isfinite(values), values, np.nan)


class Focus(NamedTuple):
    """A neuron h, and those of K(h) and L(h) that are lit with it."""

    h: Hashable
    K: list[Hashable]
    L: list[Hashable]


@dataclass(frozen=True)
class Content:
    """Everything is in node order, or in edge order."""

    net: Network
    neurons: list[Hashable]
    edges: list[tuple[Hashable, Hashable]]
    roles: np.ndarray
    dead: np.ndarray
    frozen: np.ndarray
    sizes: Quantity  # of the edges: their weights, or their changes
    biases: Quantity  # or their changes, as `sizes` has it
    activations: list[Activation]
    edge_colors: Quantity | None
    node_colors: Quantity | None
    focus: Focus | None
    node_numbers: dict[int, float]  # to write in the neurons, by index
    edge_numbers: bool  # whether `sizes` and `biases` are written
    digits: int
    names: dict[int, Any]  # of the neurons that may be named, by index
    picked: bool  # whether the caller picked those, so that they are written even in a crowd
    edge_texts: dict[int, Any]  # the caller's own, by index

    def names_of(self, role: str) -> dict[int, Any]:
        return {i: self.names[i] for i in np.flatnonzero(self.roles == role).tolist() if i in self.names}


def describe(
    net: Network,
    trace: Trace | None = None,
    learning_rate: float = 1.0,
    *,
    node_color: Coloring | None = None,
    edge_color: Coloring | None = None,
    highlight: Hashable | None = None,
    labels: Labels = True,
    edge_labels: Labels = False,
    digits: int = 2,
) -> Content:
    G = net.graph
    neurons, edges = list(G), list(G.edges)
    if not neurons:
        raise TopologyError("The network has no neurons to draw. Add some first.")
    # In a crowd, coloured edges would drown the neurons' colours.
    grey = node_color is not None and edge_color is None and not is_routed(len(neurons), len(edges))
    role = dict.fromkeys(net.inputs, "input") | dict.fromkeys(net.outputs, "output")
    of_neurons: dict[str, Quantity] = {}
    if trace is None:
        of_edges = {"weight": weights(net)}
        biases = _checked(net, Quantity("b", [G.nodes[h].get("bias", 0.0) for h in neurons]))
        activations = [  # the records are much quicker to read than `net[h]`, which knows the defaults
            (
                node.get("activation") or ("identity" if role.get(h) == "input" else net[h].activation),
                node.get("temperature", 1.0),
            )
            for h, node in G.nodes.items()
        ]
    else:
        of_neurons, of_edges = _traced(trace, neurons, edges, learning_rate)
        node_color = node_color if node_color is not None else "delta" if "delta" in of_neurons else "output"
        activations = list(map(trace._activations().__getitem__, neurons))
    changes = "update" in of_edges and not (isinstance(edge_color, str) and edge_color == "weight")
    sizes = of_edges["update" if changes else "weight"]
    if trace is not None:
        bias = (trace.updates(learning_rate) if changes else trace._parameters()).bias
        biases = Quantity("Δb" if changes else "b", list(map(bias.get, neurons)))

    traced = of_neurons.get(node_color) if isinstance(node_color, str) else None
    dead = set(dead_neurons(G, net.outputs))
    names, texts = _texts("labels", labels, neurons), _texts("edge_labels", edge_labels, edges)
    return Content(
        net=net,
        neurons=neurons,
        edges=edges,
        roles=np.array([role.get(h, "hidden") for h in neurons]),
        dead=np.array([h in dead for h in neurons]),
        frozen=np.array([bool(data.get("frozen")) for *_, data in G.edges(data=True)], dtype=bool),
        sizes=sizes,
        biases=biases,
        activations=activations,
        edge_colors=None
        if grey
        else sizes
        if edge_color is None
        else _read("edge_color", edge_color, G.edges, of_edges),
        node_colors=None if node_color is None else _read("node_color", node_color, G.nodes, of_neurons),
        focus=None if highlight is None else _focus(net, highlight),
        node_numbers=dict(enumerate(traced.values)) if traced else {},
        edge_numbers=texts is None,
        digits=min(whole("digits", digits), MAX_DIGITS),
        names=dict(enumerate(neurons)) if names is None else names,
        picked=names is not None and len(names) <= MOST_PICKED,
        edge_texts=texts or {},
    )


def weights(net: Network) -> Quantity:
    return _checked(net, Quantity("weight", [data["weight"] for *_, data in net.graph.edges(data=True)], signed=True))


def _checked(net: Network, quantity: Quantity) -> Quantity:
    """Only a bad value sets off the model's check, which names it but would also refuse a half-built network."""
    if (read := quantity.numbers()) is None or np.isnan(read).any():
        model_of(net).check()
    return quantity


def _traced(
    trace: Trace, neurons: list[Hashable], edges: list[tuple[Hashable, Hashable]], learning_rate: float
) -> tuple[dict[str, Quantity], dict[str, Quantity]]:
    """What a trace knows of the neurons, and of the edges. The network's own values may have changed since."""
    if not isinstance(trace, Trace):
        raise OptionError(f"trace must be what net.trace(x, target) returns, not {type(trace).__name__}.")

    def each(title: str, values: Mapping[Any, float], keys: list[Any]) -> Quantity:
        if differing := [key for key in keys if key not in values] or list(values.keys() - set(keys)):
            raise OptionError(f"The trace and the network differ in {listing(differing)}. Take a new trace.")
        return Quantity(title, [values[key] for key in keys], signed=True)

    of_neurons = {"net": each("net", trace.net, neurons), "output": each("output", trace.output, neurons)}
    of_edges = {"weight": each("weight", trace._parameters().weight, edges)}
    if trace.loss is not None:
        of_neurons["delta"] = each("δ", trace.delta, neurons)
        of_edges["update"] = each("Δw / η" if learning_rate == 1 else "Δw", trace.updates(learning_rate).weight, edges)
    return of_neurons, of_edges


def _texts(option: str, given: Labels, keys: list[Any]) -> dict[int, Any] | None:
    """The text that `given` holds for each of `keys`, by index; or None, for the usual text of them all."""
    if hasattr(given, "items"):
        return {i: text for i, text in enumerate(_looked_up(option, given, keys)) if text is not None}
    try:
        return None if flag(option, given) else {}
    except OptionError:
        raise OptionError(f"{option} must be True, False or {{{_kind(option)}: text}}, not {given!r:.60}.") from None


def _kind(option: str) -> str:
    return "edge" if option.startswith("edge") else "neuron"


def _looked_up(option: str, given: Any, keys: list[Any]) -> list[Any]:
    mapping, known = dict(given.items()), set(keys)
    if unknown := [key for key in mapping if key not in known]:
        raise OptionError(f"{option} has a value for {listing(unknown)}, but the network has no such {_kind(option)}.")
    return list(map(mapping.get, keys))


def _read(option: str, given: Coloring, records: Mapping[Any, Any], known: dict[str, Quantity]) -> Quantity:
    """The values that `given` holds or names, for each of `records`: the graph's nodes or its edges."""
    kind = _kind(option)
    if isinstance(given, str):
        if given in known:
            return known[given]
        values = [record.get(given) for record in records.values()]
        if records and all(value is None for value in values):
            names = dict.fromkeys([*known, *(key for record in records.values() for key in record)])
            advice = " It needs a trace with a target." if given in ("delta", "update") else ""
            raise OptionError(f"{option} is {given!r}, but no {kind} has that. They have {listing(names, 12)}.{advice}")
        return Quantity(given, values)
    if not hasattr(given, "items"):  # a pandas Series will do
        raise OptionError(f"{option} must be an attribute's name or {{{kind}: value}}, not {type(given).__name__}.")
    return Quantity(str(getattr(given, "name", None) or f"{kind}s"), _looked_up(option, given, list(records)))


def _focus(net: Network, h: Hashable) -> Focus:
    if h not in net:
        raise OptionError(f"highlight must be one neuron, not {h!r}. The neurons are {listing(net)}.")
    return Focus(h, net[h].predecessors, net[h].successors)
