"""Choose each column's shift and scale: for `standardize`, and for a first `fit` from drawn weights."""

import math
from collections.abc import Hashable
from functools import reduce

import numpy as np

from neurograph.data.column_groups import ColumnGroup, find_column_groups
from neurograph.data.examples import Dataset
from neurograph.data.moments import TINY, Moments, compute_moments, merge_moments, sample_rows
from neurograph.data.rescaling import Units
from neurograph.graph.plan import Columns
from neurograph.model import Model

MAX_RMS = 8.0  # of a column that needs no scaling
SATURATING_MAGNITUDE = 3.0  # beyond it, an offset holds a tanh where its slope is small
MAX_CHANCE = 1e-6  # that a few rows of a unit-sized column span so narrow a range
# These are unbounded above, so a scale suits them. A shift would move their lower limit.
HALF_OPEN_ACTIVATIONS = frozenset({"relu", "leaky_relu", "abs", "softplus", "elu", "gelu", "silu"})


def choose_standard_units(model: Model, dataset: Dataset) -> Units:
    """Return the units that standardize the inputs and identity outputs, and scale rectified outputs that need it."""
    units: Units = {}
    for columns, table in _list_sides(model, dataset):
        units |= _choose_side_units(model, columns, table, dataset.weight, is_automatic=False)
    return units


def choose_automatic_units(model: Model, dataset: Dataset) -> Units:
    """Return units for the columns that are far from unit size, have no units yet, and have mostly drawn weights."""
    units: Units = {}
    for columns, table in _list_sides(model, dataset):
        if _may_need_scaling(table):
            units |= _choose_side_units(model, columns, table, dataset.weight, is_automatic=True)
    return units


def _list_sides(model: Model, dataset: Dataset) -> list[tuple[Columns, np.ndarray]]:
    """Return the inputs with X, and the outputs with Y unless it is absent or holds class indices."""
    sides = (model.plan.inputs, dataset.X), (model.plan.outputs, dataset.Y)
    return [(columns, table) for columns, table in sides if table.shape[1] == len(columns.names)]


def _may_need_scaling(table: np.ndarray) -> bool:
    """Return False if a cheap test shows that `_needs_scaling` is False for every column."""
    if table.dtype == bool:
        return False
    sample = sample_rows(table)
    lows = np.minimum.reduce(sample).tolist()
    highs = np.maximum.reduce(sample).tolist()
    is_whole_table = len(sample) == len(table)
    largest = max(-min(lows), max(highs), 1) if is_whole_table else max(-float(table.min()), float(table.max()), 1)
    min_range = _find_min_relative_range(largest) * largest
    return not (largest <= MAX_RMS and all(high - low >= min_range for low, high in zip(lows, highs, strict=True)))


def _needs_scaling(moments: Moments, row_count: int) -> bool:
    _, mean, deviation, low, high = moments
    if math.hypot(mean, deviation) > MAX_RMS:
        return True
    magnitude = max(-low, high, 1.0)
    relative_range = (high - low) / magnitude
    is_narrow = relative_range < _find_min_relative_range(magnitude) and relative_range ** (row_count - 1) < MAX_CHANCE
    return is_narrow and not _is_constant(moments)


def _find_min_relative_range(magnitude: float) -> float:
    """Return the least range, over its largest `magnitude`, of a column that needs no scaling."""
    return 0.25 if magnitude <= SATURATING_MAGNITUDE else 0.5


def _is_constant(moments: Moments) -> bool:
    """Return True if a column is constant but for rounding, or has a spread too small to divide by."""
    low = moments.low
    high = moments.high
    return not high - low > 8 * math.ulp(max(-low, high)) or moments.deviation < TINY


def _choose_side_units(
    model: Model, columns: Columns, table: np.ndarray, weight: np.ndarray, is_automatic: bool
) -> Units:
    """Return the units of the inputs or of the outputs."""
    groups = [group for group in find_column_groups(model, columns) if _is_scalable(model, group, is_automatic)]
    if not groups:
        return {}
    # One outlier must not shrink the rest of a column that is otherwise of unit size.
    column_moments = compute_moments(table, weight, clips_outliers=is_automatic)
    units: Units = {}
    for group in groups:
        moments = [column_moments[i] for i in group.column_indices]
        is_identity = all(_get_activation(model, h) == "identity" for h in group.neurons)
        is_optional = is_automatic or group.has_constraints or not is_identity
        if not all(each.weight for each in moments):
            continue
        if is_optional and not any(_needs_scaling(each, len(table)) for each in moments):
            continue
        if len(moments) > 1 and group.shares_shift:
            moments = [reduce(merge_moments, moments)] * len(moments)
        can_shift = group.can_shift and is_identity
        if can_shift and not all(map(_is_constant, moments)):
            shifts = [each.mean for each in moments]
            deviations = [each.deviation for each in moments]
        elif can_shift and not is_automatic:
            shifts = [each.low for each in moments]
            deviations = [1.0] * len(moments)
        else:  # also for a constant, since the rows of a later fit may vary by as much as its size
            shifts = columns.shift[group.column_indices].tolist()
            deviations = [math.hypot(m.mean - shift, m.deviation) for m, shift in zip(moments, shifts, strict=True)]
        scale = math.hypot(*deviations) / math.sqrt(len(deviations))
        scale = scale if TINY <= scale < math.inf else 1.0
        units |= {h: (float(shift), scale) for h, shift in zip(group.neurons, shifts, strict=True)}
    return units


def _is_scalable(model: Model, group: ColumnGroup, is_automatic: bool) -> bool:
    activations = {_get_activation(model, h) for h in group.neurons}
    if not group.can_scale or not activations <= HALF_OPEN_ACTIVATIONS | {"identity"}:
        return False
    if activations != {"identity"} and (group.has_given_weight or group.has_constraints):
        return False  # only an identity's weights can be converted
    if not is_automatic:
        return True
    has_units = any(key in model.graph._node[h] for h in group.neurons for key in ("shift", "scale"))
    return not (has_units or group.is_mostly_given or group.has_constraints)


def _get_activation(model: Model, h: Hashable) -> str:
    plan = model.plan
    return plan.activations[plan.number[h]]
