"""Choose each GraphML node's name: the one that was saved, or else the one that its author saw."""

import re
from collections import Counter
from collections.abc import Hashable
from typing import Any

from neurograph.errors import FormatError
from neurograph.graph.records import is_hashable
from neurograph.io.graphml_columns import NOT_XML, whole

NAME = "neurograph.name"  # keeps a name's type, and outlasts an editor that renumbers the ids
GENERATED_ID = re.compile(r"n?\d+(::n\d+)*")  # as yEd, igraph, Gephi and Cytoscape number their nodes


def format_name(name: Hashable) -> str:
    """Return `name` as text that XML can hold."""
    return NOT_XML.sub(lambda found: ascii(found[0])[1:-1], str(name))


def extract_names(
    nodes: dict[str, dict[str, Any]], captions: dict[str, str], generated_labels: dict[str, Any]
) -> dict[str, Hashable]:
    """Return the name for each node id, and remove the saved names from the attributes in `nodes`.

    Parameters
    ----------
    nodes : dict
        The attributes of each node id.
    captions : dict
        The text that yEd displays, by node id.
    generated_labels : dict
        The current value of each label that `save` generated, by node id. An edited one renames its node.
    """
    saved_names = {}
    for node_id, attributes in nodes.items():
        if (name := attributes.pop(NAME, None)) is None:
            continue
        if not is_hashable(name) or name != name:
            raise FormatError(f"Node {node_id!r}: {name!r} cannot name a neuron.")
        if node_id in generated_labels:
            name = _apply_edited_label(name, [captions.get(node_id), generated_labels[node_id]])
        saved_names[node_id] = name
    unsaved_nodes = {node_id: attributes for node_id, attributes in nodes.items() if node_id not in saved_names}
    names = {node_id: node_id for node_id in nodes} | (captions or _read_name_column(unsaved_nodes)) | saved_names
    counts = Counter(names.values())
    names = {node_id: name if counts[name] == 1 else f"{name} ({node_id})" for node_id, name in names.items()}
    for name, count in Counter(names.values()).items():
        if count > 1:
            raise FormatError(f"More than one node is named {name!r}.")
    return names


def _apply_edited_label(name: Hashable, labels: list[Any]) -> Hashable:
    """Return the first of `labels` that differs from `name` in more than whitespace, or else `name`."""
    for label in labels:
        if isinstance(label, str) and label.split() not in ([], format_name(name).split()):
            return label.strip()
    return name


def _read_name_column(nodes: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """Return the names in the column `name` (igraph, Cytoscape) or `label` (Gephi), unless it holds categories."""
    columns = dict.fromkeys(column for attributes in nodes.values() for column in attributes)
    candidates = [
        _read_names(nodes, column) for title in ("name", "label") for column in columns if column.lower() == title
    ]
    names = max(candidates, key=lambda candidate: len(set(candidate.values())), default={})
    distinct_count = len(set(names.values()))
    if distinct_count == len(nodes):
        return names
    # Generated ids mean nothing to the author, so a few blank or repeated names do not disqualify the column.
    return names if 2 * distinct_count > len(nodes) and all(map(GENERATED_ID.fullmatch, nodes)) else {}


def _read_names(nodes: dict[str, dict[str, Any]], column: str) -> dict[str, Any]:
    names = {}
    for node_id, attributes in nodes.items():
        value = attributes.get(column)
        if isinstance(value, str) and value.strip():
            names[node_id] = value.strip()
        elif column.lower() == "name" and type(value) in (int, float) and value == value:  # a numeric label is a class
            names[node_id] = whole(value)
    return names
