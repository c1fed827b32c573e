"""Weighted means and standard deviations of a table's columns, in one pass over chunks of rows."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from neurograph.data.cells import list_row_chunks

TINY = np.finfo(float).tiny
SAMPLE_ROW_COUNT = 256
FENCE_DISTANCE = 5  # in interdecile ranges: about 14 standard deviations from the mean of a normal distribution


class Moments(NamedTuple):
    """Floats for one column, or arrays for several. A column with no value has weight 0, and NaN as its extremes."""

    weight: Any
    mean: Any
    deviation: Any
    low: Any
    high: Any


def compute_moments(table: np.ndarray, weight: np.ndarray, *, clips_outliers: bool) -> list[Moments]:
    """Return the moments of each column, leaving out NaN and rows of weight 0. An empty `weight` means 1 for all."""
    largest_weight = weight.max(initial=0)
    fences = _find_outlier_fences(table) if clips_outliers else None
    moments = reduce(
        merge_moments,
        (_compute_chunk_moments(table[rows], weight[rows] / largest_weight, fences) for rows in list_row_chunks(table)),
    )
    return list(map(Moments, *(values.tolist() for values in moments), strict=True))


def sample_rows(table: np.ndarray) -> np.ndarray:
    """Return up to `SAMPLE_ROW_COUNT` evenly spaced rows, as a view."""
    return table[:: len(table) // SAMPLE_ROW_COUNT + 1]


def _find_outlier_fences(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return limits far outside each column's interdecile range. A column that is mostly one value has none."""
    sample = np.sort(sample_rows(table).astype(float), axis=0)  # NaN sorts last
    last_rows = np.count_nonzero(sample == sample, axis=0) - 1
    margins = -(last_rows // -10)
    columns = np.arange(table.shape[1])
    low = sample[margins, columns]
    high = sample[last_rows - margins, columns]
    with np.errstate(over="ignore"):
        distance = np.where(low < high, FENCE_DISTANCE * (high - low), np.inf)
        return np.fmax(low - distance, -np.inf), np.fmin(high + distance, np.inf)


def merge_moments(first: Moments, second: Moments) -> Moments:
    """Return the moments of both samples together, by Chan, Golub and LeVeque's update. No square is formed."""
    weight = first.weight + second.weight
    first_share = first.weight / np.maximum(weight, TINY)
    second_share = second.weight / np.maximum(weight, TINY)
    half_difference = second.mean / 2 - first.mean / 2
    within = np.hypot(np.sqrt(first_share) * first.deviation, np.sqrt(second_share) * second.deviation)
    return Moments(
        weight=weight,
        mean=first_share * first.mean + second_share * second.mean,
        deviation=np.hypot(within, 2 * np.sqrt(first_share * second_share) * half_difference),
        low=np.fmin(first.low, second.low),
        high=np.fmax(first.high, second.high),
    )


def _compute_chunk_moments(
    chunk: np.ndarray, row_weight: np.ndarray, fences: tuple[np.ndarray, np.ndarray] | None
) -> Moments:
    columns = np.array(chunk.T, float, order="C")  # NumPy reduces a contiguous axis several times as fast
    if fences:
        columns.clip(fences[0][:, None], fences[1][:, None], out=columns)
    if len(row_weight):
        columns[:, row_weight == 0] = np.nan
    low = np.fmin.reduce(columns, axis=1)
    high = np.fmax.reduce(columns, axis=1)
    origin = np.fmax(low, -np.finfo(float).max) * (low == low)
    unit = np.ldexp(0.5, np.frexp(np.fmax(np.fmax(-low, high), TINY))[1])  # dividing by it is exact
    columns /= unit[:, None]
    columns -= (origin / unit)[:, None]
    is_present = columns == columns
    if len(row_weight) or not is_present.all():
        columns[~is_present] = 0
        cell_weight = is_present * (row_weight if len(row_weight) else 1.0)
    else:
        cell_weight = np.broadcast_to(np.ones(len(chunk)), columns.shape)
    weight = cell_weight.sum(axis=1)
    offset = np.einsum("ij,ij->i", columns, cell_weight) / np.maximum(weight, TINY)
    columns -= offset[:, None]
    columns *= columns
    variance = np.einsum("ij,ij->i", columns, cell_weight) / np.maximum(weight, TINY)
    return Moments(weight, (origin / unit + offset) * unit, np.sqrt(variance) * unit, low, high)
