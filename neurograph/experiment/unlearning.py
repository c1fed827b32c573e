"""From the wiring that a user gives to a network that has learned nothing, for `compare` and the estimators."""

from collections.abc import Hashable, Iterable
from typing import Any

import networkx as nx
import numpy as np

from neurograph.data.provenance import count_recorded_rows
from neurograph.errors import OptionError, listing
from neurograph.graph.learned import SCALED_BY_FIT, TOPOLOGY_INPUT_COUNT, TOPOLOGY_ROWS, TRAINING_ROWS, forget_labels
from neurograph.graph.live import LiveGraph, copy_to_plain_graph
from neurograph.graph.records import as_number
from neurograph.network import Network

FROZEN_VALUE_ADVICE = (
    "To learn them anew, set frozen and bias_frozen to False. "
    "If they are constants, pass a net.copy() on which you have called initialize()."
)


def copy_without_learned_values(wiring: Any, keep_weights: bool) -> Any:
    """Return a Network or DiGraph as a plain graph, without what it may have learned from the rows to be scored.

    With `keep_weights`, its weights, biases and units stay. Anything else than a Network or DiGraph is returned as is.
    """
    source = wiring.graph if isinstance(wiring, Network) else wiring
    if not isinstance(source, nx.DiGraph):
        return wiring
    G = copy_to_plain_graph(source)
    forget_labels(G)
    if keep_weights:
        return G
    if isinstance(source, LiveGraph) and not source.network_is_trained:
        _remove_drawn_frozen_weights(G, source)
    frozen_edges = _remove_trainable_values(G.edges(data=True), "weight", "frozen")
    frozen_neurons = [h for (h,) in _remove_trainable_values(G.nodes(data=True), "bias", "bias_frozen")]
    frozen_neurons = [h for h in frozen_neurons if G.nodes[h].get("role") != "input"]
    if not (frozen_edges or frozen_neurons):
        G.graph.pop(TRAINING_ROWS, None)
    elif getattr(source, "network_is_trained", False):
        raise OptionError(
            f"The network is trained and has frozen values, at {listing([*frozen_edges, *frozen_neurons], 3)}, "
            f"which may have been learned from the rows to be scored. {FROZEN_VALUE_ADVICE}"
        )
    # A frozen value means something only in its columns' units. Standardizing converts it.
    in_frozen_units = {*frozen_neurons, *(h for edge in frozen_edges for h in edge[:2])}
    unscale(G, (h for h, node in G.nodes.items() if h not in in_frozen_units and _may_be_standardized(node)))
    return G


def check_unseen_rows(net: Network, X: np.ndarray, *, scores_these_rows: bool) -> None:
    """Refuse a new network whose edges or remaining weights were learned from rows that it will be scored on.

    `compare` scores rows of `X`. An estimator is scored on others, which is a leak if `X` is only a part of the table
    that was learned from, as in cross-validation.
    """
    attributes = net.graph.graph
    input_count = attributes.get(TOPOLOGY_INPUT_COUNT, X.shape[1])
    if TOPOLOGY_ROWS in attributes and (not attributes[TOPOLOGY_ROWS] or input_count != X.shape[1]):
        table = f"of {input_count} columns, and it now has {X.shape[1]} inputs"
        raise OptionError(
            f"The wiring's edges were pruned, rewired or grown on a table "
            f"{table if attributes[TOPOLOGY_ROWS] else 'that it has no record of'}, so its rows cannot be recognized. "
            f"A score on them would be too high. If none will be scored, delete the graph attribute {TOPOLOGY_ROWS!r}."
        )
    causes = {
        TOPOLOGY_ROWS: (
            "edges were pruned, rewired or grown",
            "Give the wiring as it was before, and change it inside each run with a callback; or use other rows.",
        ),
        TRAINING_ROWS: ("frozen or kept weights were trained", f"Leave keep_weights False. {FROZEN_VALUE_ADVICE}"),
    }
    for key, (cause, advice) in causes.items():
        present_count, recorded_count = count_recorded_rows(net.graph, key, X)
        if present_count and (scores_these_rows or present_count < recorded_count):
            rows = "rows of this X" if scores_these_rows else "a table of which this X is a part, as a fold is"
            raise OptionError(
                f"The wiring's {cause} on {rows}, so a score on held-out rows would be too high. {advice} "
                f"If the rows match only by chance, delete the graph attribute {key!r}."
            )


def _remove_trainable_values(items: Iterable[tuple], value_key: str, frozen_key: str) -> list[tuple]:
    """Remove each value that is not frozen, and return the edges or 1-tuples of neurons whose values stay."""
    kept = []
    for *name, attributes in items:
        if not attributes.get(frozen_key):
            attributes.pop(value_key, None)
        elif value_key in attributes:
            kept.append(tuple(name))
    return kept


def _remove_drawn_frozen_weights(G: nx.DiGraph, source: LiveGraph) -> None:
    """Let random frozen weights, as of a reservoir, be drawn again, so that they do not count as given in raw units."""
    edges = [attributes for _, _, attributes in G.edges(data=True) if attributes.get("frozen")]
    weights = np.array([as_number(attributes["weight"]) for attributes in edges], source.store.values.dtype)
    for attributes, is_drawn in zip(edges, source.is_drawn(weights), strict=True):
        if is_drawn:
            del attributes["weight"]


def _may_be_standardized(node: dict[str, Any]) -> bool:
    """Return False for a neuron whose shift and scale can only be the user's own."""
    is_identity_output = node.get("role") == "output" and node.get("activation") == "identity"
    return node.get("role") == "input" or is_identity_output or SCALED_BY_FIT in node


def unscale(G: nx.DiGraph, neurons: Iterable[Hashable]) -> None:
    for h in neurons:
        for key in "shift", "scale", SCALED_BY_FIT:
            G.nodes[h].pop(key, None)


def make_classifier(net: Network, activation: str | None = None) -> None:
    """Unless `activation` says otherwise, the outputs become a softmax, or one sigmoid."""
    G, outputs = net._model.graph, net.outputs
    G.default_activation["output"] = activation or ("softmax" if len(outputs) > 1 else "sigmoid")
    for h in outputs:
        net[h].activation = G.default_activation["output"]
    unscale(G, outputs)
