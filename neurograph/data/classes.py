"""Match class labels to output neurons. A label that is an output's name always means that output."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from neurograph.data.cells import is_real_type
from neurograph.data.columns import (
    NodeAttributes,
    find_similar_labels,
    get_node_attribute,
    is_numbered,
    normalize_label,
)
from neurograph.errors import DataError, listing
from neurograph.graph.learned import CLASS_LABEL, FITTED_LABEL, OTHER_CLASS_LABEL
from neurograph.graph.live import LiveGraph
from neurograph.tables import NUMERIC_KINDS, is_missing


class _LabelIndex:
    """Look up the position of a label by equality, or else by `normalize_label`."""

    def __init__(self, positions: dict[Any, int]) -> None:
        self._positions = positions
        self._normalized_positions: dict[str, int | None] | None = None

    def find_position(self, label: Hashable) -> int | None:
        if label in self._positions:
            return self._positions[label]
        if self._normalized_positions is None:
            self._normalized_positions = {}
            for known_label, position in self._positions.items():
                key = normalize_label(known_label)
                is_unique = self._normalized_positions.setdefault(key, position) == position
                self._normalized_positions[key] = position if is_unique else None
        return self._normalized_positions.get(normalize_label(label))

    def allows_positions(self, count: int) -> bool:
        """Return True if none of 0 to `count` − 1 is the label of another position."""
        return all(self.find_position(i) in (None, i) for i in range(count))


def encode_class_labels(
    labels: np.ndarray, outputs: list[Hashable], G: LiveGraph, pending: NodeAttributes
) -> tuple[np.ndarray, NodeAttributes]:
    """Return the index of each label's output as floats, with NaN for a missing label; and the attributes to record."""
    fitted_labels = [get_node_attribute(G, h, CLASS_LABEL, pending) for h in outputs]
    if None in fitted_labels:  # the labels of the one-hot columns that it was fitted on, if any
        column_labels = [get_node_attribute(G, h, FITTED_LABEL, pending) for h in outputs]
        known_labels = {label: i for i, label in enumerate(column_labels) if label is not None}
        known_labels |= {h: i for i, h in enumerate(outputs)}
    else:
        known_labels = {h: i for i, h in enumerate(outputs) if isinstance(h, str)}
    known_labels |= {label: i for i, label in enumerate(fitted_labels) if label is not None}
    label_index = _LabelIndex(known_labels)
    classes, class_indices = factorize_labels(labels)
    positions = list(map(label_index.find_position, classes))
    attributes: NodeAttributes = {}
    if None in positions:
        allows_positions = label_index.allows_positions(len(outputs))
        is_consistent = all(position in (None, c) for c, position in zip(classes, positions, strict=True))
        if not allows_positions and None in fitted_labels and is_numbered(G):
            attributes = {h: {CLASS_LABEL: i} for i, h in enumerate(outputs)}  # for rows that have only some labels
        if (allows_positions and is_consistent) or attributes:
            positions = [c if _is_position(c, len(outputs)) else None for c in classes]
        if None in positions:
            invalid_indices = [i for i, position in enumerate(positions) if position is None]
            row = np.isin(class_indices, invalid_indices).argmax()
            expected = listing(outputs if None in fitted_labels else fitted_labels)
            alternative = f", or a position from 0 to {len(outputs) - 1}" if allows_positions else ""
            raise DataError(
                f"y has {classes[class_indices[row]]!r} in row {row}, which is no class. "
                f"A label must be one of {expected}{alternative}."
            )
    return np.array([*positions, math.nan], float)[class_indices], attributes


def encode_binary_labels(
    labels: np.ndarray, output: Hashable, G: LiveGraph, pending: NodeAttributes
) -> tuple[np.ndarray, dict[str, Any]]:
    """Return the targets of a single output, and the attributes to record: 0 and 1 for classes, or else `labels`."""
    positive = get_node_attribute(G, output, CLASS_LABEL, pending)
    negative = get_node_attribute(G, output, OTHER_CLASS_LABEL, pending)
    attributes = {}
    if positive is None or negative is None:
        if labels.dtype.kind != "O" or not isinstance(output, str) or str not in map(type, labels):
            return labels, {}
        classes = factorize_labels(labels)[0]
        named_classes = [c for c in classes if normalize_label(c) == normalize_label(output)]
        if len(classes) > 2 or len(named_classes) != 1:
            return labels, {}
        if len(classes) == 1:
            return np.where(factorize_labels(labels)[1] < 0, math.nan, 1), {}
        positive = named_classes[0]
        negative = classes[classes[0] == positive]
        attributes = {CLASS_LABEL: _make_savable(positive), OTHER_CLASS_LABEL: _make_savable(negative)}
    label_index = _LabelIndex({negative: 0, positive: 1})
    classes, class_indices = factorize_labels(labels)
    positions = list(map(label_index.find_position, classes))
    if None not in positions:
        return np.array([*positions, math.nan], float)[class_indices], attributes
    are_numbers = all(is_real_type(type(c)) for c in classes)
    if are_numbers and (label_index.allows_positions(2) or not all(_is_position(c, 2) for c in classes)):
        return labels, {}
    raise DataError(
        f"y has {classes[positions.index(None)]!r}, but the output {output!r} was fitted to the classes "
        f"{negative!r} and {positive!r}. Pass those labels."
    )


def assign_classes(
    classes: list[Hashable], outputs: list[Hashable], G: LiveGraph, *, allows_positions: bool
) -> list[int]:
    """Return the output index of each of the sorted `classes`; for two classes and one output, their targets.

    Classes go to the outputs of their names. Otherwise they go in order or, if some are absent and
    `allows_positions` is True, to the positions that they are.
    """
    label_index = _LabelIndex({h: i for i, h in enumerate(outputs)})
    named_positions = list(map(label_index.find_position, classes))
    if len(outputs) == 1 and len(classes) == 2:
        are_targets = classes == [0, 1]  # NEAT and NetworkX number a lone output 0
        return [1, 0] if named_positions[0] == 0 and not are_targets else [0, 1]
    positions: list[Any] = named_positions
    if None in positions and len(classes) == len(outputs):
        # One-hot columns such as "species_setosa" have the outputs' names behind a prefix.
        class_indices = find_similar_labels(classes, outputs, "y") or range(len(classes))
        positions = np.argsort(class_indices).tolist()
    elif None in positions and allows_positions and all(_is_position(c, len(outputs)) for c in classes):
        positions = [int(c) for c in classes]  # type: ignore[call-overload]
    if None in positions or len(set(positions)) < len(positions):
        raise DataError(
            f"y has {len(classes)} classes, {listing(classes)}, but the wiring has {len(outputs)} outputs, "
            f"{listing(outputs)}. Give it an output for each class."
        )
    pairs = zip(named_positions, positions, strict=True)
    if any(named not in (None, position) for named, position in pairs) and not is_numbered(G):
        unnamed_classes = [c for c, named in zip(classes, named_positions, strict=True) if named is None]
        raise DataError(
            f"The outputs {listing(outputs)} are named after some of the classes of y, but not after "
            f"{listing(unnamed_classes)}. Rename the outputs after all of the classes, or after none."
        )
    return positions


def record_classes(G: LiveGraph, outputs: list[Hashable], classes: list[Hashable], positions: list[int]) -> None:
    """Store the result of `assign_classes` on the outputs, so that the network takes the same labels."""
    for label, position in zip(classes, positions, strict=True):
        if len(outputs) == 1:
            G._node[outputs[0]][CLASS_LABEL if position else OTHER_CLASS_LABEL] = _make_savable(label)
        else:
            G._node[outputs[position]][CLASS_LABEL] = _make_savable(label)


def factorize_labels(labels: np.ndarray) -> tuple[list[Any], np.ndarray]:
    """Return the distinct labels, and each row's index among them. A missing label has the index −1."""
    if labels.dtype.kind in NUMERIC_KINDS:
        distinct_labels = np.unique(labels)
        class_indices = distinct_labels.searchsorted(labels)
        if len(labels) and distinct_labels[-1] != distinct_labels[-1]:  # NaN sorts last
            distinct_labels = distinct_labels[:-1]
            class_indices[class_indices == len(distinct_labels)] = -1
        return distinct_labels.tolist(), class_indices
    try:
        classes = [label for label in dict.fromkeys(labels) if not is_missing(label)]
    except TypeError:
        row = next(i for i, label in enumerate(labels) if not isinstance(label, Hashable))
        raise DataError(f"y has {labels[row]!r:.80} in row {row}, which cannot be a class label.") from None
    index_of = {label: i for i, label in enumerate(classes)}
    return classes, np.fromiter((index_of.get(label, -1) for label in labels), np.intp, len(labels))


def decide_classes(outputs: np.ndarray) -> np.ndarray:
    """Return the index of the largest output in each row, or whether a single output is above 0.5."""
    return outputs.argmax(axis=1) if outputs.shape[1] > 1 else (outputs[:, 0] > 0.5).astype(int)


def order_probabilities(outputs: np.ndarray, positions: list[int] | np.ndarray) -> np.ndarray:
    """Return the probability of each class, given the outputs and the result of `assign_classes`."""
    if outputs.shape[1] == 1:
        outputs = np.hstack([1 - outputs, outputs])
    probabilities = outputs[:, positions]
    if probabilities.shape != outputs.shape:  # some outputs have no class
        probabilities /= probabilities.sum(axis=1, keepdims=True)
    return probabilities


def _is_position(label: Any, count: int) -> bool:
    return is_real_type(type(label)) and 0 <= label < count and label % 1 == 0


def _make_savable(label: Any) -> Any:
    """Return `label` as a value that every file format holds. As text, it still matches by `normalize_label`."""
    label = label.item() if isinstance(label, np.number | np.bool_ | np.str_) else label
    return label if type(label) in (str, int, float, bool) else str(label)
