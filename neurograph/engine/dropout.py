"""Dropout. Whether a neuron is silent is a hash of the neuron and the example's turn, so no thread has a generator."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from neurograph.engine import vector
from neurograph.engine.jit import helper
from neurograph.engine.lanes import Lanes, Rows, RowsType


class Dropout(NamedTuple):
    rate: float
    key: np.uint64  # one for each epoch
    turn: int  # of the tile's first example


@helper
def split_mix(counter: np.uint64) -> np.uint64:
    """Number `counter` of Steele, Lea and Flood's SplitMix64 sequence."""
    bits = counter * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@helper
def survival(rows: Rows, dropout: Dropout, h: int) -> Lanes:
    """0 in the lanes where h is dropped, and 1/(1 − rate) in the rest, so that its mean output stays."""
    start = split_mix(dropout.key + np.uint64(h)) + np.uint64(dropout.turn)
    return _where_hash_reaches(rows, start, np.uint32(dropout.rate * 2.0**32), 1 / (1 - dropout.rate))


@intrinsic
def _where_hash_reaches(_: Any, rows: RowsType, start: Any, threshold: Any, value: Any) -> Any:
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, given: Sequence[ir.Value]) -> ir.Value:
        counter, limit, chosen = (vector.broadcast(builder, scalar, rows.width) for scalar in given[1:])
        integers = counter.value.type
        bits = builder.add(counter.value, integers(list(range(rows.width))))
        for factor, shift in (0x9E3779B9, 16), (0x85EBCA6B, 13), (0xC2B2AE35, 16):
            bits = builder.mul(bits, integers([factor - 2**32] * rows.width))
            bits = builder.xor(bits, builder.lshr(bits, integers([shift] * rows.width)))
        return vector.where(chosen.wrap(builder.icmp_unsigned(">=", bits, limit.value)), chosen, 0).value

    return rows.row(rows, types.uint32, types.uint32, rows.scalar), lower
