"""A dense block's part in the two passes: the same sums over K and L, as products with its matrix of weights."""

import numpy as np

from neurograph.engine.jit import helper, routine
from neurograph.engine.lanes import Lanes, Rows, fill
from neurograph.engine.products import multiply_add, multiply_vector_add
from neurograph.engine.transposition import transpose
from neurograph.engine.views import matrix, rows_of
from neurograph.engine.wiring import NO_BLOCK, Wiring
from neurograph.engine.workspace import FLIPPED_MARGIN, Workspace


@helper
def net_so_far(wiring: Wiring, parameters: np.ndarray, o: Rows, h: int) -> Lanes:
    """b_h, plus Σ w_kh·o_k over the part of K(h) that is in a block."""
    bias, block = parameters[len(wiring.k_neuron) :], wiring.block[h]
    if block == NO_BLOCK:
        return fill(o, bias[h])
    if h == wiring.blocks[block, 0]:
        _forward(wiring.blocks, block, parameters, bias, o)
    return o[h]


@helper
def downstream_so_far(
    wiring: Wiring, parameters: np.ndarray, work: Workspace, descent: np.ndarray | None, h: int
) -> Lanes:
    """Σ w_hl·δ_l over the part of L(h) that is in blocks, whose weights also get their descent."""
    if not len(wiring.blocks):
        return fill(work.o, 0)
    if h + 1 < len(wiring.block) and NO_BLOCK != wiring.block[h + 1] != wiring.block[h]:
        buffers = work.o, work.delta, work.blame, work.flipped
        _backward(wiring.blocks, wiring.block[h + 1], wiring.first_delta, parameters, descent, buffers)
    if not wiring.feeds_block[h] or h < wiring.first_delta:
        return fill(work.o, 0)
    blame, work.blame[h] = work.blame[h], 0
    return blame


@routine
def _forward(blocks: np.ndarray, block: int, parameters: np.ndarray, bias: np.ndarray, o: Rows) -> None:
    """Leave net = b + W·o where the targets' o will go."""
    h, targets, k, sources, slot = _row(blocks, block)
    for target in range(h, h + targets):
        o[target] = bias[target]
    W = matrix(parameters, slot, targets, sources, sources)
    if o.width == 1:
        multiply_vector_add(rows_of(o, h, targets), W, rows_of(o, k, sources))
    else:
        multiply_add(rows_of(o, h, targets), W, rows_of(o, k, sources))


@routine
def _backward(
    blocks: np.ndarray, block: int, first_delta: int, parameters: np.ndarray, descent: np.ndarray | None, buffers: tuple
) -> None:
    """blame += Wᵀ·δ, and W's descent += δ·oᵀ."""
    (h, targets, k, sources, slot), (o, delta, blame, flipped) = _row(blocks, block), buffers
    deltas, skipped = rows_of(delta, h, targets), max(first_delta - k, 0)
    if skipped < sources:
        W = matrix(parameters, slot + skipped, targets, sources - skipped, sources)
        if o.width == 1:
            multiply_add(rows_of(blame, k + skipped, sources - skipped).T, deltas.T, W)
        else:
            multiply_add(rows_of(blame, k + skipped, sources - skipped), W.T, deltas)
    if descent is None:
        return
    if o.width == 1:
        o_T = rows_of(o, k, sources).T
    else:
        # An odd number of cache lines to a row, or the rows would all compete for the same few places in the cache.
        o_T = matrix(flipped, 0, o.width, sources, (len(flipped) - FLIPPED_MARGIN // 2) // 32 * 32 + 16)
        later = block + 1
        if later == len(blocks) or blocks[later, 2] != k or blocks[later, 3] < sources:  # else it is there already
            transpose(o_T, rows_of(o, k, sources), None)
    multiply_add(matrix(descent, slot, targets, sources, sources), deltas, o_T)


@helper
def _row(blocks: np.ndarray, block: int) -> tuple[int, int, int, int, int]:
    return blocks[block, 0], blocks[block, 1], blocks[block, 2], blocks[block, 3], blocks[block, 4]
