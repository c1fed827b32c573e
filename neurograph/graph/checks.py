"""What must hold of a graph as a whole for it to be a network."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from neurograph.engine.losses import LOSSES
from neurograph.errors import TopologyError, listing
from neurograph.graph.attributes import EDGE_RULES, check_edge, check_neuron, precision, problem
from neurograph.graph.live import LiveGraph
from neurograph.graph.records import STORED, Record, as_bounds
from neurograph.graph.roles import with_role


def settings_of(G: LiveGraph) -> tuple[Any, Any]:
    """What a plan depends on that no record watches."""
    return G.graph.get("dtype", "float64"), G.graph.get("loss")


def largest_value(G: LiveGraph) -> float:
    return float(np.finfo(precision(settings_of(G)[0])).max)


def check_neurons(G: LiveGraph) -> tuple[list[Hashable], list[Hashable]]:
    """Check each neuron's attributes, and return the inputs and the outputs."""
    largest, passed = largest_value(G), set()
    for h, record in G._node.items():
        G.complete(record)
        # Most neurons have the very same objects as attributes, and a stored bias was checked on its way in.
        others = record.others or {}
        kind = (*others, *map(id, others.values()))
        if kind not in passed or record.value is not STORED or largest < G.store.largest:
            check_neuron(h, record.copy(), largest)
            passed.add(kind)
    return with_role(G, "input"), with_role(G, "output")


def check_edges(G: LiveGraph, records: Iterable[Record]) -> None:
    """Check the attributes, other than the weight, of each of `records`."""
    largest, passed = largest_value(G), set()
    for record in records:
        if not (others := record.others):
            continue
        if isinstance(bounds := others.get("bounds"), list | np.ndarray) and as_bounds(bounds):
            others["bounds"] = tuple(np.asarray(bounds, object).tolist())  # a change in place would go unnoticed
        if (kind := (*others, *map(id, others.values()))) not in passed:
            if problem(others, EDGE_RULES, largest):
                check_edge(*G.ends(record), others, largest)
            passed.add(kind)


def check_ends(G: LiveGraph, inputs: list[Hashable], outputs: list[Hashable]) -> None:
    for role, names in ("input", inputs), ("output", outputs):
        if not names:
            raise TopologyError(
                f"The network has no {role}s. Pass {role}s=[...] to Network, or call add_neuron(name, role={role!r})."
            )
    for h in inputs:
        for k in G._pred[h]:
            raise edge_into_input(k, h)


def edge_into_input(u: Hashable, v: Hashable) -> TopologyError:
    return TopologyError(f"The edge {u!r} → {v!r} leads into an input, which takes its value from the data alone.")


def choose_loss(G: LiveGraph, outputs: list[Hashable]) -> tuple[str, bool]:
    """The loss in force, and whether the readout is a softmax. Refuses outputs that do not suit them."""
    activation = {h: G._node[h]["activation"] for h in outputs}
    softmax = "softmax" in activation.values()
    if softmax and (others := [h for h in outputs if activation[h] != "softmax"]):
        raise TopologyError(f"Softmax normalises all outputs together, so {listing(others)} must be softmax too.")
    if softmax and len(outputs) == 1:
        raise TopologyError("Softmax over one output is always 1. Use an output for each class, or a sigmoid.")
    if (loss := settings_of(G)[1]) is None:
        loss = "cross_entropy" if softmax else "squared"
    if not isinstance(loss, str) or loss not in LOSSES:
        raise TopologyError(f"loss must be one of {listing(LOSSES)}, not {loss!r}.")
    if loss == "cross_entropy" and (others := [h for h in outputs if activation[h] not in ("sigmoid", "softmax")]):
        raise TopologyError(
            f"Cross-entropy needs sigmoid or softmax outputs, but {others[0]!r} is {activation[others[0]]}. "
            "Set output_activation, or use loss='squared'."
        )
    if (softmax or loss == "cross_entropy") and any(
        G._node[h].get("shift", 0) != 0 or G._node[h].get("scale", 1) != 1 for h in outputs
    ):
        raise TopologyError("These outputs are probabilities, so they cannot have a shift or scale. Remove those.")
    return loss, softmax
