"""The examples of a study: what kind of task they are, and how they are split."""

import numbers
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurograph.data.cells import has_only_real_cells
from neurograph.data.classes import assign_classes, factorize_labels
from neurograph.data.examples import Dataset, EncodedTargets, read_dataset
from neurograph.data.splits import select_held_out_rows
from neurograph.errors import DataError
from neurograph.network import Network, model_of
from neurograph.options import choice
from neurograph.tables import Table, find_row_order, read_table

MIN_TEST_ROW_COUNT = 2  # R² needs a variance


@dataclass(frozen=True, eq=False)
class Problem:
    """Tables keep their labels, since each wiring matches its own columns. Their rows correspond by position."""

    X: Table
    y: Table | np.ndarray  # for classification, each example's index in `classes`
    classes: list[Hashable] | None

    def __len__(self) -> int:
        return self.X.shape[0]

    @property
    def classifying(self) -> bool:
        return self.classes is not None

    def find_class_positions(self, net: Network) -> list[int] | None:
        """Return `assign_classes` for the outputs of `net`, or None for regression."""
        if self.classes is None:
            return None
        try:
            return assign_classes(self.classes, net.outputs, model_of(net).graph, allows_positions=True)
        except DataError as error:
            raise DataError(f"{error} If y holds quantities, pass task='regression'.") from None

    def read_dataset(self, net: Network) -> Dataset:
        """Return all the examples, with their columns matched to the neurons of `net`."""
        y = self.y
        if (positions := self.find_class_positions(net)) is not None:
            y = np.array(positions, float)[y, None].view(EncodedTargets)  # type: ignore[index]
        model = model_of(net)
        return read_dataset(self.X, y, model.plan, model.graph)

    def split(self, test: float, validation: float, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the training, validation and test rows. Each part has its share of each class."""
        rng = np.random.default_rng([seed, 1])
        strata = self.y if isinstance(self.y, np.ndarray) else np.zeros(len(self), np.int8)
        rows = rng.permutation(len(self))  # so that it is not the same row of a class that is always trained on
        is_test = select_held_out_rows(strata[rows], test, rng, "test", MIN_TEST_ROW_COUNT)
        test_rows = rows[is_test]
        rows = rows[~is_test]
        is_validation = np.zeros(len(rows), bool)
        if validation:
            is_validation = select_held_out_rows(strata[rows], validation, rng, "validation")
        return np.sort(rows[~is_validation]), np.sort(rows[is_validation]), np.sort(test_rows)


def holds_classes(table: np.ndarray) -> bool:
    """Whether it is one column of 0s and 1s, or has rows of 0s with one 1."""
    if not has_only_real_cells(table) or not ((table == 0) | (table == 1)).all():
        return False
    return bool(table.shape[1] == 1 or (np.count_nonzero(table, axis=1) == 1).all())


def read_problem(X: Any, y: Any, task: Any, outputs: int) -> Problem:
    """`outputs` is the most that any wiring has, which tells class numbers from counts."""
    choice("task", task, "auto", "classification", "regression")
    X, y = _read_aligned_tables(X, y)
    if task == "regression":
        return Problem(X, y, None)
    cells = y.values.reshape(y.shape[0], -1)
    if cells.shape[1] > 1:
        if holds_classes(cells):
            return Problem(X, (cells == 1).argmax(axis=1), y.labels or list(range(cells.shape[1])))
        if task == "classification":
            raise DataError("For classification, y must be a label for each example, or rows of 0s with one 1.")
        return Problem(X, y, None)
    if cells.dtype.kind in "mM":
        return Problem(X, y, None)  # which refuses it by column
    labels, label_indices = factorize_labels(cells.ravel())
    for row in np.flatnonzero(label_indices < 0)[:1]:
        raise DataError(f"y has {cells.item(row)!r} in row {row}. Drop the row, or fill in a value.")
    try:
        order = sorted(range(len(labels)), key=labels.__getitem__)
    except TypeError:
        raise DataError("The labels in y must be all numbers or all text.") from None
    is_numeric = all(isinstance(label, numbers.Real) for label in labels)
    if task == "auto" and is_numeric and (any(label % 1 for label in labels) or (outputs == 1 and len(labels) != 2)):
        return Problem(X, y, None)
    if len(labels) < 2:
        raise DataError(f"y has only one class, {labels[0]!r}, so there is nothing to tell apart.")
    return Problem(X, np.argsort(order)[label_indices], [labels[i] for i in order])


def _read_aligned_tables(X: Any, y: Any) -> tuple[Table, Table]:
    """Return both tables without their row indexes, with the rows of `y` in the order of those of `X`."""
    inputs = read_table(X, "X")
    targets = read_table(y, "y")
    for name, table, data in ("X", inputs, X), ("y", targets, y):
        if len(table.shape) < (1 if table.labels is None else 2):
            raise DataError(f"{name} must have a row for each example, but is {data!r:.80}.")
    if inputs.shape[0] != targets.shape[0]:
        raise DataError(f"X has {inputs.shape[0]} rows, but y has {targets.shape[0]}.")
    if not inputs.shape[0]:
        raise DataError("X has no rows.")
    order = find_row_order(targets.index, inputs.index, "y", "X")
    return inputs.select_rows(slice(None)), targets.select_rows(slice(None) if order is None else order)
