"""Refuse targets that an output's activation cannot produce."""

import math

import numpy as np

from neurograph.errors import DataError
from neurograph.graph.plan import Plan

ACTIVATION_RANGES = {
    **dict.fromkeys(["sigmoid", "softmax", "gaussian", "step"], (0.0, 1.0)),
    **dict.fromkeys(["tanh", "softsign", "sin"], (-1.0, 1.0)),
    **dict.fromkeys(["relu", "softplus", "abs"], (0.0, math.inf)),
    "elu": (-1.0, math.inf),
    "gelu": (-0.17, math.inf),
    "silu": (-0.28, math.inf),
}
# Noise may carry targets past the range. These limits are fractions of its width or, if that is infinite, of the RMS.
MAX_RMS_EXCESS = 0.15
MAX_EXCESS = 0.9
MAX_RMS_EXCESS_HALF_OPEN = 0.25
MAX_OUTSIDE_SHARE = 0.9  # of the rows; noise carries at most half of them outside
ROUNDING_EXCESS = 1e-6
MIN_ROWS_FOR_RMS = 16  # the RMS of fewer targets says little about the noise


def check_target_range(Y: np.ndarray, plan: Plan) -> None:
    """Refuse the standardized targets `Y` if a column lies outside its output's range by more than noise."""
    outputs = plan.outputs.names
    if plan.loss == "cross_entropy" or Y.shape[1] < len(outputs):  # reading them has checked these
        return
    if ACTIVATION_RANGES.keys().isdisjoint(plan.output_activations):
        return
    for column, h in enumerate(outputs):
        activation = plan.activations[plan.number[h]]
        if activation not in ACTIVATION_RANGES:
            continue
        low, high = ACTIVATION_RANGES[activation]
        targets = Y[:, column]
        # argmin has a third of min's fixed cost. It finds a NaN first, which fails the test.
        if low <= targets[targets.argmin()] and targets[targets.argmax()] <= high:
            continue
        targets = targets[~np.isnan(targets)].astype(float)
        if len(targets) and _exceeds_range(targets, low, high):
            shift = plan.outputs.shift[column]
            scale = plan.outputs.scale[column]
            raw_targets = targets * scale + shift
            raw_low, raw_high = sorted([low * scale + shift, high * scale + shift])
            raise DataError(
                f"y runs from {raw_targets.min():g} to {raw_targets.max():g} for the output {h!r}, but its "
                f"{activation} activation only gives {raw_low:g} to {raw_high:g}. "
                "Use output_activation='identity', or encode the targets within that range, two classes as 0 and 1."
            )


def _exceeds_range(targets: np.ndarray, low: float, high: float) -> bool:
    excess = abs(targets - targets.clip(low, high))
    if len(targets) >= MIN_ROWS_FOR_RMS and np.mean(excess > ROUNDING_EXCESS) > MAX_OUTSIDE_SHARE:
        return True
    if high < math.inf:
        is_noisy_sample = len(targets) < MIN_ROWS_FOR_RMS
        max_rms_excess = MAX_RMS_EXCESS * (2 if is_noisy_sample else 1)
        return bool(excess.max() > MAX_EXCESS * (high - low) or _compute_rms(excess) > max_rms_excess * (high - low))
    magnitude = max(_compute_rms(targets), 1.0 if len(targets) < MIN_ROWS_FOR_RMS else 0.0)
    return _compute_rms(excess) > MAX_RMS_EXCESS_HALF_OPEN * magnitude


def _compute_rms(values: np.ndarray) -> float:
    largest = float(abs(values).max()) or 1.0  # dividing by it keeps the squares finite
    return largest * math.sqrt(np.mean((values / largest) ** 2))
