"""Which neurons are inputs and outputs, and in what order."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from neurograph.errors import TopologyError, listing
from neurograph.graph.attributes import check_neuron
from neurograph.graph.live import LiveGraph
from neurograph.graph.records import is_hashable
from neurograph.graph.size import length, require_room

Names = Hashable | Iterable[Hashable]


def several(names: Names) -> list[Hashable]:
    """A list, range, array or iterator means several neurons; anything else, a tuple included, is one name."""
    if type(names) is str or type(names) is int:  # most calls, and the tests below are slow
        return [names]
    if isinstance(names, range):
        require_room(length(names), "neurons")
    if isinstance(names, set):
        raise TopologyError("A set of names has no order, and would differ from run to run. Pass a list.")
    if isinstance(names, range | Iterator) or (isinstance(names, Iterable) and not isinstance(names, Hashable)):
        listed = names.tolist() if isinstance(names, np.ndarray) else list(names)
    else:
        listed = [names]
    return list(map(checked_name, listed))


def checked_name(h: Any) -> Hashable:
    if not is_hashable(h):
        raise TopologyError(f"{h!r} cannot name a neuron, since it is not hashable. Try a tuple.")
    if h is None:
        raise TopologyError("None cannot name a neuron.")
    return h


def distinct(names: Names) -> list[Hashable]:
    """`several`, refusing a name that is given twice."""
    listed = several(names)
    if len(set(listed)) < len(listed):
        repeated = (h for h, times in Counter(listed).items() if times > 1)
        raise TopologyError(f"These names are given more than once: {listing(repeated)}.")
    return listed


def require_known(G: Mapping | Any, names: Iterable[Hashable]) -> None:
    if unknown := [h for h in names if h not in G]:
        parts = isinstance(unknown[0], tuple) and all(part in G for part in unknown[0])
        advice = "A tuple is one name; use a list for several" if parts else f"The neurons are {listing(G)}"
        raise TopologyError(f"There is no neuron {listing(unknown)}. {advice}.")


def require_apart(inputs: Iterable[Hashable], outputs: Iterable[Hashable]) -> None:
    if both := list(filter(set(outputs).__contains__, inputs)):
        raise TopologyError(f"{listing(both)} cannot be both input and output. Add an output, and connect to it.")


def with_role(G: LiveGraph, role: str) -> list[Hashable]:
    """The inputs or outputs in column order. One without a column is given the next, for good."""
    records = {h: record for h, record in G._node.items() if record.others and record.others.get("role") == role}
    columns = {h: record["column"] for h, record in records.items() if "column" in record}
    for h, column in columns.items():
        if type(column) is not int or column < 0:
            check_neuron(h, {"role": role, "column": column}, 0)
    ordered = sorted(columns, key=columns.__getitem__)
    for a, b in pairwise(ordered):
        if columns[a] == columns[b]:
            raise TopologyError(f"The {role}s {a!r} and {b!r} both have column {columns[a]}. Give each its own.")
    unplaced = [h for h in records if h not in columns]
    for column, h in enumerate(unplaced, columns[ordered[-1]] + 1 if ordered else 0):
        records[h]["column"] = column
    return ordered + unplaced


def keep_function_in_new_role(
    h: Hashable, attributes: dict[str, Any], out_edges: Iterable[Mapping[str, Any]], old_role: Any, new_role: str
) -> None:
    """Keep what the successors of a former input or output receive through given weights, or raise TopologyError."""
    if old_role not in ("input", "output") or old_role == new_role or not any("weight" in edge for edge in out_edges):
        return
    is_scaled = attributes.get("shift", 0) != 0 or attributes.get("scale", 1) != 1
    if is_scaled or attributes.get("activation") == "softmax":
        cause = "shift and scale" if is_scaled else "softmax"
        raise TopologyError(
            f"The {old_role} {h!r} would get the role {new_role!r}, which changes the effect of its {cause} on its "
            f"successors. Keep its role, remove the {cause}, or remove the weights of its outgoing edges."
        )
    if new_role != "input":
        attributes.setdefault("activation", "identity")  # not the default of a hidden neuron
