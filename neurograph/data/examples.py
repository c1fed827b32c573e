"""Read X, y and sample_weight for a network: match their columns, labels and rows, and check their shapes."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from neurograph.data.cells import (
    convert_to_finite,
    convert_to_numeric,
    describe_cell,
    has_only_real_cells,
    list_row_chunks,
)
from neurograph.data.classes import encode_binary_labels, encode_class_labels
from neurograph.data.columns import (
    NodeAttributes,
    get_node_attribute,
    list_fitted_labels,
    match_columns,
    normalize_label,
)
from neurograph.engine.runner import Examples
from neurograph.errors import DataError, listing
from neurograph.graph.learned import CLASS_LABEL, FITTED_LABEL, format_label
from neurograph.graph.live import LiveGraph
from neurograph.graph.plan import Plan
from neurograph.model import Model
from neurograph.options import choice
from neurograph.tables import (
    NUMERIC_KINDS,
    Table,
    find_row_order,
    is_default_index,
    is_missing,
    read_table,
)

NO_WEIGHTS = np.empty(0)
PROBABILITY_SUM_TOLERANCE = 0.02  # leaves room for typed thirds


class EncodedTargets(np.ndarray):
    """Marks an array as a `Dataset.Y`, so that its numbers are not read as class labels a second time."""


class Dataset(NamedTuple):
    """Numeric examples in raw units, with their columns in the order of the neurons."""

    X: np.ndarray
    Y: np.ndarray  # a column for each output, or a single column of class indices; NaN means missing
    weight: np.ndarray  # empty if every example counts once
    allows_missing: bool
    node_attributes: NodeAttributes  # the column and class labels, which fitting records on the neurons

    @property
    def encoded_targets(self) -> EncodedTargets:
        """Y, to pass as `y` to a method of the network."""
        return self.Y.view(EncodedTargets)

    def select_rows(self, rows: np.ndarray) -> Dataset:
        weight = self.weight[rows] if len(self.weight) else self.weight
        return self._replace(X=self.X[rows], Y=self.Y[rows], weight=weight)


def read_inputs(
    X: Any, plan: Plan, G: LiveGraph, pending: NodeAttributes | None = None
) -> tuple[np.ndarray, bool, Any, NodeAttributes]:
    """Return `X` with a row for each example and a column for each input.

    Also return whether it was given as one example, its row index, and the column labels to record. Those are listed
    only with `pending`, the attributes that the caller has yet to write to `G`.
    """
    names = plan.inputs.names
    labels = row_index = None
    node_attributes: NodeAttributes = {}
    if type(X) is np.ndarray and X.dtype.kind in NUMERIC_KINDS:
        cells = X
    else:
        table = read_table(X, "X")
        if table.index is not None and len(table.shape) == 1 and _is_row(X, names, G):
            table = _convert_series_to_row(table)
        labels = table.labels
        row_index = table.index
        cells, node_attributes = _select_columns(table, names, G, "X", pending)
    if cells.ndim == 2 and cells.shape[1] == len(names):
        return cells, False, row_index, node_attributes
    if cells.ndim == 1 and len(names) == 1 and labels is None:
        return cells[:, None], False, row_index, node_attributes
    if cells.ndim < 2 and cells.size == len(names):
        return cells.reshape(1, len(names)), True, None, node_attributes
    raise DataError(
        f"X has shape {cells.shape}, but the inputs are {listing(names)}, so it must have shape "
        f"(examples, {len(names)}).{_describe_labels(labels)}"
    )


def read_dataset(
    X: Any,
    y: Any,
    plan: Plan,
    G: LiveGraph,
    sample_weight: Any = None,
    missing: Any = "error",
    pending: NodeAttributes | None = None,
) -> Dataset:
    """Return the examples in raw units. `convert_dataset` checks their values. `pending` is as for `read_inputs`."""
    allows_missing = missing != "error" and choice("missing", missing, "error", "ignore") == "ignore"
    inputs, _, row_index, input_attributes = read_inputs(X, plan, G, pending)
    if not len(inputs):
        raise DataError("X has no rows.")
    targets, target_index, output_attributes = _read_targets(y, plan, G, len(inputs), pending)
    if target_index is not None:
        if (order := find_row_order(target_index, row_index, "y", "X")) is not None:
            targets = targets[order]
        row_index = target_index if row_index is None else row_index
    if allows_missing and targets.dtype == object:
        targets = np.where(np.vectorize(is_missing, [bool])(targets), np.nan, targets)
    return Dataset(
        convert_to_numeric(inputs, plan.inputs, "X"),
        convert_to_numeric(targets, plan.outputs, "y"),
        NO_WEIGHTS if sample_weight is None else read_sample_weight(sample_weight, len(inputs), row_index),
        allows_missing,
        input_attributes | output_attributes,
    )


def read_unlabelled_dataset(X: Any, plan: Plan, G: LiveGraph, sample_weight: Any = None) -> Dataset:
    """Return `read_dataset` for inputs without targets. Its Y has no columns."""
    inputs, _, row_index, node_attributes = read_inputs(X, plan, G, pending={})
    if not len(inputs):
        raise DataError("X has no rows.")
    weight = NO_WEIGHTS if sample_weight is None else read_sample_weight(sample_weight, len(inputs), row_index)
    no_targets = np.empty((len(inputs), 0))
    return Dataset(convert_to_numeric(inputs, plan.inputs, "X"), no_targets, weight, False, node_attributes)


def check_finite(dataset: Dataset, plan: Plan) -> None:
    """Refuse a raw value that is not finite in float64, without copying the tables."""
    sides = (dataset.X, plan.inputs, "X", False), (dataset.Y, plan.outputs, "y", dataset.allows_missing)
    for table, columns, name, allow_nan in sides:
        raw_columns = replace(columns, scaled=False)
        for rows in list_row_chunks(table) if table.size else ():
            convert_to_finite(table[rows], raw_columns, np.dtype(float), name, rows.start, allow_nan=allow_nan)


def convert_dataset(dataset: Dataset, plan: Plan) -> Examples:
    """Return `dataset` as the engine takes it, and refuse values that the network cannot take."""
    dtype = plan.runner.dtype
    X = convert_to_finite(dataset.X, plan.inputs, dtype, "X")
    if dataset.Y.shape[1] < len(plan.outputs.names):
        Y = _convert_class_indices(dataset, dtype)
    else:
        Y = convert_to_finite(dataset.Y, plan.outputs, dtype, "y", allow_nan=dataset.allows_missing)
        if plan.wiring.softmax or plan.loss == "cross_entropy":
            _check_probabilities(Y, plan, dataset.allows_missing)
    if dataset.allows_missing and np.isnan(Y).all():
        raise DataError("Every value of y is missing.")
    return Examples(X, Y, _convert_weights(dataset.weight, dtype))


def read_examples(
    X: Any, y: Any, plan: Plan, G: LiveGraph, sample_weight: Any = None, missing: Any = "error"
) -> Examples:
    """Return the checked examples as the engine takes them."""
    return convert_dataset(read_dataset(X, y, plan, G, sample_weight, missing), plan)


def read_target_column(model: Model, X: Any, y: Any) -> np.ndarray:
    """Return each row's target for a single output, or the index of its largest target. NaN means missing."""
    dataset = read_dataset(X, y, model.plan, model.graph, missing="ignore")
    convert_dataset(dataset, model.plan)
    Y = dataset.Y.astype(float)
    return np.where(np.isnan(Y).any(axis=1), np.nan, Y[:, 0] if Y.shape[1] == 1 else Y.argmax(axis=1))


def expand_class_indices(Y: np.ndarray, output_count: int) -> np.ndarray:
    """Return `Dataset.Y` with a column for each output."""
    if Y.shape[1] == output_count:
        return Y
    return np.where(np.isnan(Y), np.nan, np.equal(Y, np.arange(output_count)))


def read_sample_weight(sample_weight: Any, row_count: int, row_index: Any) -> np.ndarray:
    """Return a float64 weight for each row, in the order of `row_index`. A masked weight is 0."""
    table = read_table(sample_weight.filled(0) if np.ma.isMA(sample_weight) else sample_weight, "sample_weight")
    cells = table.values
    if cells.shape not in ((row_count,), (row_count, 1)) or not has_only_real_cells(cells):
        raise DataError(
            f"sample_weight must be {row_count} numbers, one for each example, not {cells.dtype} of shape "
            f"{cells.shape}."
        )
    weight = cells.ravel()
    for row in np.flatnonzero(~((weight >= 0) & (weight <= np.finfo(float).max)))[:1]:
        raise DataError(f"sample_weight has {weight[row]!s:.80} in row {row}, but must be finite and from 0 up.")
    if not weight.any():
        raise DataError("sample_weight is zero for every example, so there is nothing to learn from.")
    order = find_row_order(table.index, row_index, "sample_weight", "the examples")
    return (weight if order is None else weight[order]).astype(float)


def _convert_weights(weight: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if not len(weight):
        return np.empty(0, dtype)
    if weight.max() > np.finfo(dtype).max:
        raise DataError(f"sample_weight has {weight.max()} in row {weight.argmax()}, but must be finite in {dtype}.")
    if weight.max() < np.finfo(dtype).tiny:
        raise DataError(f"The largest sample_weight, {weight.max()}, is zero in {dtype}. Scale the weights up.")
    return weight.astype(dtype, copy=False)


def _convert_class_indices(dataset: Dataset, dtype: np.dtype) -> np.ndarray:
    Y = np.ascontiguousarray(dataset.Y, dtype)
    if not dataset.allows_missing and np.isnan(Y).any():
        raise DataError(
            f"y has a missing label in row {np.isnan(Y).argmax()}. "
            'Drop the row, or fill in a value; fit can also take missing="ignore".'
        )
    return Y


def _is_row(series: Any, names: list[Hashable], G: LiveGraph) -> bool:
    """Return True if a Series is a row taken from a DataFrame, and so has the column labels as its index."""
    if len(names) > 1:
        return True
    if series.name == names[0] or series.index.inferred_type != "string":
        return False
    labels = series.index.tolist()
    return (
        isinstance(series.name, int | np.integer)  # its row's label
        or normalize_label(names[0]) in map(normalize_label, labels)
        or get_node_attribute(G, names[0], FITTED_LABEL, {}) in map(format_label, labels)
    )


def _convert_series_to_row(table: Table) -> Table:
    labels = table.index.tolist()
    return Table(table.values, table.shape, None if is_default_index(labels) else labels, None)


def _select_columns(
    table: Table, names: list[Hashable], G: LiveGraph, table_name: str, pending: NodeAttributes | None
) -> tuple[np.ndarray, NodeAttributes]:
    if table.labels is None:
        return table.values, {}
    match = match_columns(table, names, G, table_name, pending or {})
    attributes = {} if pending is None else list_fitted_labels(table.labels, match, names, G, table_name)
    if match.column_indices is None or match.column_indices == list(range(len(table.labels))):
        return table.values, attributes
    return table.select_columns(match.column_indices), attributes


def _read_targets(
    y: Any, plan: Plan, G: LiveGraph, row_count: int, pending: NodeAttributes | None
) -> tuple[np.ndarray, Any, NodeAttributes]:
    """Return `Dataset.Y` in any dtype, the row index of `y`, and the attributes to record."""
    names = plan.outputs.names
    labels = row_index = None
    attributes: NodeAttributes = {}
    if type(y) is np.ndarray and y.dtype.kind in NUMERIC_KINDS:
        cells = y
    elif isinstance(y, float):
        cells = np.array(y)
    elif isinstance(y, EncodedTargets):
        return np.asarray(y), None, {}
    elif y is None:
        raise DataError("y is None. Give a target for each example.")
    else:
        table = read_table(y, "y")
        if table.index is not None and len(table.shape) == 1 and row_count == 1 < table.shape[0]:
            table = _convert_series_to_row(table)
        labels = table.labels
        row_index = table.index
        cells, attributes = _select_columns(table, names, G, "y", pending)

    is_one_column = cells.size == row_count and cells.shape in ((), (row_count,), (row_count, 1))
    is_one_column &= labels is None or len(labels) == 1 or len(names) == 1 == cells.shape[-1]
    if is_one_column and len(names) == 1:
        if cells.dtype != object and not pending and CLASS_LABEL not in (G._node[names[0]].others or ()):
            return cells.reshape(row_count, 1), row_index, attributes
        targets, class_attributes = encode_binary_labels(cells.ravel(), names[0], G, pending or {})
        return targets[:, None], row_index, {names[0]: class_attributes} if class_attributes else {}
    if is_one_column and plan.wiring.softmax:
        class_indices, attributes = encode_class_labels(cells.ravel(), names, G, pending or {})
        return class_indices[:, None], row_index, attributes
    if cells.shape == (row_count, len(names)) or (row_count == 1 and cells.shape == (len(names),)):
        return cells.reshape(row_count, len(names)), row_index, attributes
    alternative = f", or ({row_count},) with a class label for each" if plan.wiring.softmax else ""
    if is_one_column:
        alternative = ". For class labels, make the network with output_activation='softmax'"
    raise DataError(
        f"y has shape {cells.shape}, but X has shape {(row_count, len(plan.inputs.names))} and the outputs are "
        f"{listing(names)}, so it must have shape {(row_count, len(names))}{alternative}.{_describe_labels(labels)}"
    )


def _describe_labels(labels: list[Hashable] | None) -> str:
    return f" Its columns are {listing(labels)}." if labels else ""


def _check_probabilities(Y: np.ndarray, plan: Plan, allows_missing: bool) -> None:
    if plan.wiring.softmax and allows_missing:
        for row in np.flatnonzero(np.isnan(Y).any(axis=1) & ~np.isnan(Y).all(axis=1))[:1]:
            raise DataError(f"Row {row} of y is partly missing, but softmax targets must be given or missing together.")
    if plan.loss != "cross_entropy":
        return
    if not (Y.min() >= 0 and Y.max() <= 1):
        for row, column in np.argwhere((Y < 0) | (Y > 1))[:1]:
            raise DataError(
                f"y has {Y[row, column]} {describe_cell(row, column, plan.outputs)}, "
                "but cross-entropy needs targets from 0 to 1."
            )
    if plan.wiring.softmax:
        for row in np.flatnonzero(abs(np.einsum("ij->i", Y) - 1) > PROBABILITY_SUM_TOLERANCE)[:1]:
            raise DataError(
                f"Row {row} of y sums to {Y[row].sum():g}, but softmax targets must sum to 1. "
                "If an example can have several classes or none, use sigmoid outputs."
            )
