"""Match the labelled columns of a table to the input or output neurons."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from neurograph.errors import DataError, listing
from neurograph.graph.learned import CLASS_LABEL, FITTED_LABEL, format_label
from neurograph.graph.live import LiveGraph
from neurograph.tables import Table, is_default_index

GENERATED_NAME = {"X": re.compile(r"x\d*"), "y": re.compile(r"y\d*")}
SEPARATORS = "_-.:= "  # between a prefix and a name, as in the "species_setosa" of one-hot encoders

type NodeAttributes = dict[Hashable, dict[str, Any]]


class ColumnMatch(NamedTuple):
    column_indices: list[int] | None  # for each neuron; None means all columns, in their order
    is_by_name: bool


def match_columns(
    table: Table, names: list[Hashable], G: LiveGraph, table_name: str, pending: NodeAttributes
) -> ColumnMatch:
    """Return the column of the table `table_name` for each of the neurons `names`, or refuse an ambiguous table.

    `pending` has the attributes that the current call has yet to write to `G`.
    """
    labels = table.labels or []
    is_default = table.has_default_labels
    if table_name == "y" and len(labels) == 1 == len(names):
        return ColumnMatch(None, False)
    if table_name == "y" and len(names) > 1 and G._node[names[0]].get("activation") == "softmax":
        class_labels = [get_node_attribute(G, h, CLASS_LABEL, pending) for h in names]
        # One-hot columns are labelled by their classes, which may well be 0, 1, ….
        if None not in class_labels and (indices := find_similar_labels(labels, class_labels, table_name)):
            return ColumnMatch(indices, True)
        if is_default and len(labels) == len(names) and (indices := _find_columns(labels, names, table_name)):
            return ColumnMatch(indices, True)
    if not (is_default and len(labels) == len(names)) and (indices := _find_columns(labels, names, table_name)):
        return ColumnMatch(indices, True)
    if is_default:
        return ColumnMatch(None, False)
    fitted_labels = _get_fitted_labels(names, G, pending)
    label_texts = list(map(format_label, labels))
    if label_texts == fitted_labels:
        return ColumnMatch(None, False)
    if fitted_labels and set(label_texts) == set(fitted_labels):
        raise DataError(
            f"{table_name} has the columns {listing(labels)}, but the network was fitted on them in the order "
            f"{listing(fitted_labels)}. Put them in that order."
        )
    if indices := find_similar_labels(labels, names, table_name):
        return ColumnMatch(indices, True)
    if fitted_labels and fitted_labels != list(map(str, range(len(names)))):
        raise DataError(
            f"{table_name} has the columns {listing(labels)}, but the network was fitted on "
            f"{listing(fitted_labels)}. Pass those columns, or an array to match by position."
        )
    _check_positional_match(labels, names, len(G), table_name)
    return ColumnMatch(None, False)


def list_fitted_labels(
    labels: list[Hashable], match: ColumnMatch, names: list[Hashable], G: LiveGraph, table_name: str
) -> NodeAttributes:
    """Return the attributes that let `match_columns` refuse other columns later. Descriptive names need none."""
    if table_name == "y" and len(names) == 1:
        return {}
    if match.is_by_name and not _are_generated(names, len(G), table_name):
        return {}
    if is_default_index(labels) and _get_fitted_labels(names, G, {}):
        return {}
    matched_labels = labels if match.column_indices is None else [labels[i] for i in match.column_indices]
    if len(matched_labels) != len(names):  # a column of class labels
        return {}
    return {h: {FITTED_LABEL: format_label(label)} for h, label in zip(names, matched_labels, strict=True)}


def is_numbered(G: LiveGraph) -> bool:
    """Return True if all neurons are integers, as NetworkX numbers them, so that a name equals a label by chance."""
    return all(type(h) is int for h in G)


def get_node_attribute(G: LiveGraph, h: Hashable, key: str, pending: NodeAttributes) -> Any:
    """Return an attribute of the neuron `h` from `pending` or else from `G`, or None."""
    attributes: Mapping[str, Any] = pending[h] if key in pending.get(h, ()) else G._node[h].others or {}
    return attributes.get(key)


def normalize_label(label: Hashable) -> str:
    """Return a key that ignores letter case, padding, a byte order mark, and whether a number was read as text."""
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    return unicodedata.normalize("NFKC", str(label)).replace("\ufeff", "").strip().casefold()


def find_similar_labels(labels: Sequence[Hashable], names: Sequence[Hashable], table_name: str) -> list[int] | None:
    """Return the index in `labels` of each name, after normalizing both and allowing one prefix common to all."""
    label_keys = list(map(normalize_label, labels))
    name_keys = list(map(normalize_label, names))
    if len(set(name_keys)) < len(name_keys):
        return None
    if indices := _find_columns(label_keys, name_keys, table_name):
        return indices
    prefixes = {key.removesuffix(name_keys[0]) for key in label_keys if key.endswith(name_keys[0])}
    matches = [
        indices
        for prefix in prefixes
        if prefix.endswith(tuple(SEPARATORS))
        and len(names) > 1  # one name and a prefix, as in "log_age", is another quantity
        and (indices := _find_columns(label_keys, [prefix + key for key in name_keys], table_name))
    ]
    return matches[0] if len(matches) == 1 else None


def _find_columns(labels: Sequence[Hashable], names: Sequence[Hashable], table_name: str) -> list[int] | None:
    """Return the index in `labels` of each name, or None if one is absent."""
    index_of = dict(zip(labels, range(len(labels)), strict=True))
    if not all(map(index_of.__contains__, names)):
        return None
    if len(index_of) < len(labels):
        counts = Counter(labels)
        if repeated := [h for h in names if counts[h] > 1]:
            raise DataError(f"{table_name} has more than one column labelled {listing(repeated)}. Keep one of each.")
    return list(map(index_of.__getitem__, names))


def _get_fitted_labels(names: list[Hashable], G: LiveGraph, pending: NodeAttributes) -> list[str] | None:
    fitted_labels = [get_node_attribute(G, h, FITTED_LABEL, pending) for h in names]
    return None if None in fitted_labels else fitted_labels


def _are_generated(names: list[Hashable], neuron_count: int, table_name: str) -> bool:
    """Return True if `names` describe no data: x0, x1, …, their unrolled copies, or a generator's node numbers."""
    stems = [h[0] if isinstance(h, tuple) and len(h) == 2 else h for h in names]
    return all(
        abs(stem) <= neuron_count if type(stem) is int else GENERATED_NAME[table_name].fullmatch(str(stem))
        for stem in stems
    )


def _check_positional_match(labels: list[Hashable], names: list[Hashable], neuron_count: int, table_name: str) -> None:
    """Refuse labelled columns that could be meant for other neurons than those at their positions."""
    if table_name == "y" and len(labels) == 1 and labels[0] not in names:
        return  # a column of class labels
    are_generated = _are_generated(names, neuron_count, table_name)
    get_key = (lambda label: label) if are_generated else normalize_label
    label_keys = set(map(get_key, labels))
    unmatched_names = [h for h in names if get_key(h) not in label_keys]
    if 0 < len(unmatched_names) < len(names):
        raise DataError(
            f"{table_name} has columns named after some of the neurons, but none for {listing(unmatched_names)}. "
            f"Its columns are {listing(labels)}. Add or rename those, or pass an array to match by position."
        )
    if not are_generated:
        raise DataError(
            f"The columns of {table_name}, {listing(labels)}, do not name the neurons {listing(names)}. "
            "Rename either, or pass an array to match by position."
        )
