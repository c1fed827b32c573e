"""Room for one tile of examples, and how many examples a tile should have."""

import functools
from typing import NamedTuple

import numpy as np

from neurograph.engine.lanes import Rows, register_bytes, zero_rows
from neurograph.engine.wiring import Wiring

FLIPPED_MARGIN = 128  # lets a row of Workspace.flipped be padded


class Workspace(NamedTuple):
    """The values of every neuron for one tile of examples."""

    o: Rows
    slope: Rows  # do/dnet
    delta: Rows
    net: Rows
    error: Rows  # the part of δ that comes from a neuron's own target; after the backward pass, Σ w·δ
    readout: Rows  # by output column: o, or softmax's probability
    target: Rows
    share: Rows  # one row: how much each lane counts, 0 for those past the last example
    blame: Rows  # Σ w·δ over the successors that a neuron has through blocks
    flipped: Rows  # a block's sources, transposed


def workspace(wiring: Wiring, width: int, *, keep_slopes: bool = False, spare: int = 0) -> Workspace:
    """δ overwrites the slope that it is made from, unless both are wanted. `net` has at least `spare` rows."""
    neurons, columns, kept = len(wiring.kept), len(wiring.outputs), int(wiring.kept.max()) + 1
    blamed, flipped = (neurons, int(wiring.blocks[:, 3].max()) + FLIPPED_MARGIN) if len(wiring.blocks) else (0, 0)
    counts = neurons, neurons, neurons * keep_slopes, max(kept, spare), kept, columns, columns, 1, blamed, flipped
    o, slope, delta, *others = zero_rows(counts, wiring.over_T.dtype, width)
    return Workspace(o, slope, delta if keep_slopes else slope, *others)


def widest(dtype: np.dtype) -> int:
    """Eight registers of lanes: enough independent sums to keep the multipliers busy, without spilling."""
    return min(8 * register_bytes(), 256) // dtype.itemsize


@functools.lru_cache(64)
def lane_width(dtype: np.dtype, batch: int) -> int:
    """The width that gets through `batch` examples soonest."""
    register = register_bytes() // dtype.itemsize
    most = widest(dtype) // (2 if batch <= widest(dtype) else 1)  # two tiles, which two threads can share
    widths = [1, *(register << i for i in range(4) if register << i <= most)]
    # Following an edge costs about as much as the arithmetic on two registers.
    return min(widths, key=lambda width: -(-batch // width) * (2 + max(width / register, 0.5)))
