"""The attributes that `topology.unroll` puts on its copies, and what a Network must do about them."""

import os
from collections.abc import Hashable, Mapping
from typing import Any

import networkx as nx

from neurograph.errors import TopologyError

STEP = "unroll_step"  # the time step of a copy of a hidden neuron or output
OUTPUT_COPY = "unroll_output"  # True on a hidden copy of an output that has no activation of its own
TIE_PREFIX = "unroll"


def create_tie_namespace() -> tuple[str, str]:
    """Return the start of the tie labels for one call of `unroll`, which no other call in any process shares."""
    return TIE_PREFIX, os.urandom(8).hex()


def is_generated_tie(label: Any) -> bool:
    """Return True if `label` was made by `unroll`."""
    return isinstance(label, tuple) and len(label) > 2 and label[0] == TIE_PREFIX


def count_steps(G: nx.DiGraph) -> int:
    """Return the number of time steps of which `G` has copies: 0 if it was not unrolled."""
    steps = set()
    is_converted = "dropped" in G.graph  # a convolution may have the same names and ties
    for h, attributes in G.nodes.items():
        if STEP in attributes:
            steps.add(attributes[STEP])
        elif is_converted and isinstance(h, tuple) and len(h) == 2 and attributes.get("bias_tie") == h[0]:
            steps.add(h[1])  # as in the files of release 0.2.0
    return len(steps)


def check_unrolled_ties(G: nx.DiGraph) -> None:
    """Raise TopologyError if `G` contains one result of `unroll` twice, as `nx.disjoint_union(U, U)` does.

    The two would share every parameter, which may or may not be intended.
    """
    first_members: dict[tuple, Hashable] = {}
    for h, attributes in G.nodes.items():
        if STEP not in attributes:
            continue
        labels = [attributes.get("bias_tie")]
        if not is_generated_tie(labels[0]):
            labels = [edge.get("tie") for edge in G.pred[h].values()]
        for label in filter(is_generated_tie, labels):
            first = first_members.setdefault((label, attributes[STEP]), h)
            if first != h:
                raise TopologyError(
                    f"Neurons {first!r} and {h!r} are duplicates from one call of unroll, so their ties would share "
                    "weights. For separate weights, call unroll once for each part. To share them, delete the node "
                    f"attribute {STEP!r}."
                )


def set_output_copy_activations(nodes: Mapping[Hashable, dict[str, Any]], output_activation: str) -> None:
    """Give the hidden copies of an output the activation that its last copy gets, since all are one neuron."""
    activation = "identity" if output_activation == "softmax" else output_activation  # successors see the logit
    for attributes in nodes.values():
        if attributes.get(OUTPUT_COPY) and attributes.get("role") == "hidden":
            attributes.setdefault("activation", activation)


def check_new_edges_are_causal(G: nx.DiGraph, function_name: str) -> None:
    """Refuse to add edges at will to an unrolled sequence, where one could lead from a later step to an output."""
    output_steps = {node.get(STEP) for node in G.nodes.values() if node.get("role") == "output"}
    has_sequence = all(isinstance(h, tuple) for h, node in G.nodes.items() if node.get("role") == "input")
    if len(output_steps - {None}) > 1 and has_sequence:
        raise TopologyError(
            f"{function_name} could connect a later step's input to an earlier step's output, since the network was "
            "unrolled with sequence=True and every_step=True. Change the graph before unrolling it."
        )
