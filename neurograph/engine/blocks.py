"""Find where neurons share their predecessors, as those of a layer do, so that a matrix product can do their sums."""

from itertools import pairwise

import numpy as np

# What a block costs, in units of one edge that is followed alone.
CELL_COST = 0.45  # so a block may have gaps, which get a weight of 0 that never changes
SOURCE_COST = 1.5
BLOCK_COST = 64
LEAST_EDGES = 256  # in a smaller graph, looking for blocks would slow each edit for little gain


def find_blocks(source: np.ndarray, target: np.ndarray, depth: np.ndarray, inputs: int) -> np.ndarray:
    """(first target, targets, first source, sources) for each block worth having. No neuron is a target of two."""
    if len(source) < LEAST_EDGES:
        return np.empty((0, 4), np.intp)
    bounds = _groups(depth, inputs)
    sizes, group = np.diff(bounds), np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))[target - inputs]
    # How many of each group read each earlier neuron.
    pairs, readers = np.unique((group * len(depth) + source)[source < bounds[group]], return_counts=True)
    group, read = np.divmod(pairs, len(depth))
    cost = CELL_COST * 4 * np.ceil(sizes / 4) + SOURCE_COST
    most_gain = np.bincount(group, np.maximum(readers - cost[group], 0), len(sizes))
    found = []
    for g in np.flatnonzero(most_gain > BLOCK_COST + sizes).tolist():
        mine = slice(*group.searchsorted([g, g + 1]))
        # The range of sources with the greatest gain, by running sums.
        after = np.cumsum(readers[mine]) - cost[g] * (read[mine] + 1)
        before = after - readers[mine] + cost[g]
        gain = after - np.minimum.accumulate(before)
        last = gain.argmax()
        if gain[last] > BLOCK_COST + sizes[g]:
            first_source = read[mine][before[: last + 1].argmin()]
            found.append((bounds[g], sizes[g], first_source, read[mine][last] + 1 - first_source))
    return np.array(found, np.intp).reshape(-1, 4)


def _groups(depth: np.ndarray, inputs: int) -> np.ndarray:
    """Where each group begins, and the last ends. A group is one depth, or several thin ones, as in a cascade."""
    levels = [*(inputs + 1 + np.flatnonzero(np.diff(depth[inputs:]))).tolist(), len(depth)]
    bounds = [inputs]
    for start, end in pairwise(levels):
        if start - bounds[-1] >= 12 or end - start >= 4:
            bounds.append(start)
    return np.array([*bounds, len(depth)])
