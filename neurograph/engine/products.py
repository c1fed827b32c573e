"""Matrix products, summed in registers.

BLAS would bring threads and a dependency of its own, and takes longer to start than a small product does to finish.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from neurograph.engine import vector
from neurograph.engine.jit import routine
from neurograph.engine.lanes import register_bytes
from neurograph.engine.vector import Vector
from neurograph.engine.views import Matrix

HEIGHT = 4  # the rows of a product that are summed together, so that each vector loaded is used that many times
DEPTH = 64  # the terms of each sum that are taken at a time
NEAR_BYTES = 2**14  # the part of B in use, which should stay in the nearest cache


def _patch(registers: Callable[[], int], ragged: bool = False) -> Callable[..., int]:
    """Add A·B, over the terms `first` to `last`, to HEIGHT rows of C by so many registers. Gives the columns done.

    It does none if fewer are left than it covers, unless it is `ragged`.
    """

    @intrinsic
    def call(_: Any, C: types.Array, A: types.Array, B: types.Array, at: types.UniTuple) -> Any:
        lanes = 8 * register_bytes() // C.dtype.bitwidth

        def lower(context: Any, builder: ir.IRBuilder, signature: Any, given: Sequence[ir.Value]) -> ir.Value:
            c, a, b = (Matrix(context, builder, *each) for each in zip((C, A, B), given, strict=False))
            row, column, right, first, last = cgutils.unpack_tuple(builder, given[3])
            index, left = row.type, builder.sub(right, column)
            fits = builder.icmp_signed(">=", left, index(1 if ragged else registers() * lanes))
            with builder.if_then(fits):
                # Past the last row it repeats that one, and stores the same sums twice.
                rows = [builder.add(row, index(i)) for i in range(HEIGHT)]
                rows = [builder.select(builder.icmp_signed("<", i, c.rows), i, row) for i in rows]
                mask = vector.first_lanes(builder, left, lanes) if ragged else None
                count: Any = registers() * lanes
                if ragged:
                    count = builder.select(builder.icmp_signed("<", left, index(lanes)), left, index(lanes))
                cells = [cell for i in rows for cell in c.along(i, column, lanes, count)]
                sums = [cgutils.alloca_once_value(builder, vector.load(builder, p, lanes, mask).value) for p in cells]
                with cgutils.for_range(builder, last, start=first) as term:
                    ys = [vector.load(builder, p, lanes, mask) for p in b.along(term.index, column, lanes, count)]
                    xs = [vector.broadcast(builder, builder.load(a.at(i, term.index)), lanes) for i in rows]
                    for total, product in zip(sums, (x * y for x in xs for y in ys), strict=True):
                        builder.store((Vector(builder, builder.load(total)) + product).value, total)
                for cell, total in zip(cells, sums, strict=True):
                    Vector(builder, builder.load(total)).store(cell, mask)
            return builder.select(fits, index(registers() * lanes), index(0))

        return types.intp(C, A, B, at), lower

    return call


_wide_patch = _patch(lambda: 3 if register_bytes() == 32 else 4)  # AVX has 16 registers; AVX-512 and NEON have 32
_narrow_patch = _patch(lambda: 2)
_last_patch = _patch(lambda: 1, ragged=True)


@routine
def multiply_add(C: np.ndarray, A: np.ndarray, B: np.ndarray) -> None:
    """C += A·B. The rows of C and of B must be contiguous."""
    (rows, columns), depth = C.shape, len(B)
    stretch = NEAR_BYTES // (min(depth, DEPTH) * 256) * 256 // C.itemsize
    for first in range(0, depth, DEPTH):
        last = min(first + DEPTH, depth)
        for left in range(0, columns, stretch):
            right = min(left + stretch, columns)
            for row in range(0, rows, HEIGHT):
                column = left
                while column < right:
                    at = (row, column, right, first, last)
                    column += _wide_patch(C, A, B, at) or _narrow_patch(C, A, B, at) or _last_patch(C, A, B, at)


@routine
def multiply_vector_add(c: np.ndarray, A: np.ndarray, b: np.ndarray) -> None:
    """c += A·b, where the lanes run along each sum. The rows of A, and b, must be contiguous."""
    for row in range(len(A)):
        c[row, 0] += _inner(A, row, b)


@intrinsic
def _inner(_: Any, A: types.Array, row: types.Integer, b: types.Array) -> Any:
    lanes = 8 * register_bytes() // A.dtype.bitwidth

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, given: Sequence[ir.Value]) -> ir.Value:
        left, right = Matrix(context, builder, A, given[0]), Matrix(context, builder, b, given[2])
        index, zero = left.columns.type, ir.VectorType(context.get_value_type(A.dtype), lanes)(None)
        total = cgutils.alloca_once_value(builder, zero)

        def add(k: ir.Value, mask: ir.Value | None) -> None:
            x, y = (vector.load(builder, p, lanes, mask) for p in (left.at(given[1], k), right.at(k, index(0))))
            builder.store((Vector(builder, builder.load(total)) + x * y).value, total)

        right.at(builder.sub(left.columns, index(1)), index(0))  # for NUMBA_BOUNDSCHECK: b is as long as A's rows
        whole = builder.and_(builder.sub(left.columns, index(1)), index(-lanes))
        with cgutils.for_range_slice(builder, index(0), whole, index(lanes)) as (k, _):
            add(k, None)
        add(whole, vector.first_lanes(builder, builder.sub(left.columns, whole), lanes))
        return Vector(builder, builder.load(total)).total()

    return A.dtype(A, types.intp, b), lower
