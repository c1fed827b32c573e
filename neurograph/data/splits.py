"""The one routine that holds rows out, for validation or testing."""

import math

import numpy as np

from neurograph.errors import DataError

DENOMINATOR = 10**9  # a fraction is handled as a ratio of integers, so that block boundaries are exact


def select_held_out_rows(
    strata: np.ndarray, fraction: float, rng: np.random.Generator, parameter_name: str, min_count: int = 1
) -> np.ndarray:
    """Return a mask of about `fraction` of each stratum's rows, and at least `min_count` rows in all.

    The rows of a stratum are cut, in order, into blocks of 1/`fraction`, and one random row of each block is held out.
    So a row's side depends only on the rows before it, and appending rows changes no side.
    The first row of each stratum is never held out, so every class is trained on.
    """
    order = strata.argsort(kind="stable")
    sorted_strata = strata[order]
    stratum_starts = sorted_strata.searchsorted(sorted_strata)
    ranks = np.arange(len(strata)) - stratum_starts
    numerator = max(round(fraction * DENOMINATOR), 1)
    blocks = ranks * numerator // DENOMINATOR
    block_starts = -(blocks * -DENOMINATOR // numerator)
    block_ends = -((blocks + 1) * -DENOMINATOR // numerator)
    draws = rng.random(len(strata))[order[stratum_starts + block_starts]]
    first_candidates = np.maximum(block_starts, 1)
    is_selected = ranks == first_candidates + (draws * (block_ends - first_candidates)).astype(np.intp)
    if (shortfall := min_count - np.count_nonzero(is_selected)) > 0:
        spare_rows = np.flatnonzero((ranks > 0) & ~is_selected)
        if len(spare_rows) < shortfall:
            raise DataError(
                f"{parameter_name}={fraction} must hold out at least {min_count} of {len(strata)} rows, "
                "which leaves a class with no row to train on. Pass more examples."
            )
        is_selected[spare_rows[ranks[spare_rows].argsort(kind="stable")[-shortfall:]]] = True
    is_held_out = np.empty(len(strata), bool)
    is_held_out[order] = is_selected
    return is_held_out


def find_strata(Y: np.ndarray, output_count: int) -> np.ndarray:
    """Return a number for each row of a `Dataset.Y`: its class if the targets take two values, and otherwise 0."""
    if Y.shape[1] < output_count:
        return np.fmax(Y[:, 0], -1)  # missing labels are a stratum too
    if len(set(first_targets := Y[:4, 0].tolist())) > 2 and not any(map(math.isnan, first_targets)):
        return np.zeros(len(Y), np.int8)  # most regressions are known without a pass
    is_high = np.fmax.reduce(Y, axis=None) == Y
    if ((np.fmin.reduce(Y, axis=None) < Y) & ~is_high).any():
        return np.zeros(len(Y), np.int8)
    if output_count == 1:
        return is_high[:, 0] + 2 * np.isnan(Y[:, 0])
    # Of a row's labels, the one that appeared last decides, so each label's first row starts a stratum.
    columns = is_high.argmax(axis=0).argsort(kind="stable")[::-1]
    return np.where(is_high.any(axis=1), columns[is_high[:, columns].argmax(axis=1)], -1)
