"""Detect a fit that has blown up without overflowing during an epoch."""

import math

import numpy as np

from neurograph.training.early_stopping import Checkpoint

MAX_LOSS_RATIO = 1e3  # of the loss, for each target column, to 1 plus the mean squared target
MIN_LOSS_GROWTH = 2.0  # a loss that was large from the start is the data's doing
# How far the largest weight may grow in a call before the last update, which no epoch has scored, is checked.
MAX_UNCHECKED_GROWTH = 100.0
MAX_UNCHECKED_GROWTH_IN_FEW_UPDATES = 1.5
FEW_UPDATES = 2


def find_divergence(
    initial: Checkpoint, final: Checkpoint, reported_loss: float, update_count: int, is_first_update: bool
) -> float | None:
    """Return the loss of `final` if training has diverged, or else None. Most fits need no pass over the examples.

    `reported_loss` is that of the final epoch, and `update_count` the number of updates in the call.
    A network's first update may overshoot as far as the textbook's rule takes it, short of overflow.
    """
    max_growth = MAX_UNCHECKED_GROWTH if update_count > FEW_UPDATES else MAX_UNCHECKED_GROWTH_IN_FEW_UPDATES
    has_grown = _find_largest_magnitude(final.values) > max_growth * _find_largest_magnitude(initial.values)
    Y = final.stage.training.Y
    if reported_loss <= MAX_LOSS_RATIO * Y.shape[1] and not has_grown:
        return None
    final_loss = final.compute_training_loss()
    if final_loss == math.inf:
        return final_loss
    if is_first_update:
        return None
    with np.errstate(over="ignore"):
        is_class_index = Y.shape[1] < len(final.stage.plan.outputs.names)
        mean_square = 1.0 if is_class_index else float(np.nansum(np.square(Y, dtype=float))) / len(Y)
    is_large = final_loss > MAX_LOSS_RATIO * (Y.shape[1] + mean_square)
    return final_loss if is_large and final_loss > MIN_LOSS_GROWTH * initial.compute_training_loss() else None


def _find_largest_magnitude(values: np.ndarray) -> float:
    return max(values.item(values.argmax()), -values.item(values.argmin()))  # a quarter of max's fixed cost
