"""The attributes in which training records the data that it has seen. Copies and files keep them."""

from collections.abc import Hashable

import networkx as nx

# Of an input or output.
FITTED_LABEL = "fitted_label"  # the label of the column that it was fitted on
CLASS_LABEL = "class_label"  # the class that an output stands for
OTHER_CLASS_LABEL = "other_class_label"  # for a single output, the class whose target is 0
SCALED_BY_FIT = "scaled_by_fit"  # marks a shift and scale that `fit` chose
# Of the graph.
TRAINING_ROWS = "training_row_digests"  # the rows that the weights were trained on
TOPOLOGY_ROWS = "topology_row_digests"  # the rows that decided which edges there are
TOPOLOGY_INPUT_COUNT = "topology_input_count"  # how many columns those rows had


def forget_training_data(G: nx.DiGraph) -> None:
    """Remove what training recorded, except `TOPOLOGY_ROWS`: new weights do not undo pruning or growth."""
    G.graph.pop(TRAINING_ROWS, None)
    forget_labels(G)
    for attributes in G.nodes.values():
        if attributes.pop(SCALED_BY_FIT, False):
            attributes.pop("shift", None)
            attributes.pop("scale", None)


def forget_labels(G: nx.DiGraph) -> None:
    """Remove the column and class labels that the network was fitted on."""
    for attributes in G.nodes.values():
        for key in FITTED_LABEL, CLASS_LABEL, OTHER_CLASS_LABEL:
            if key in attributes:
                del attributes[key]


def format_label(label: Hashable) -> str:
    """Return a column's label as text that every file format can hold."""
    text = str(label)
    return text if text.isprintable() else ascii(text)
