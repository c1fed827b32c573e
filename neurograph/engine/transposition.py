"""Between a row for each example and a row for each neuron, a square of registers at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from neurograph.engine import vector
from neurograph.engine.jit import routine
from neurograph.engine.views import Matrix

SIDE = 8


@routine
def transpose(into: np.ndarray, table: np.ndarray, order: np.ndarray | None) -> None:
    """into[j, i] = table[order[i], j], or table[i, j] without `order`. Past the last i it repeats that one."""
    columns, rows = into.shape
    last = (len(table) if order is None else len(order)) - 1
    whole_rows, whole_columns = rows - rows % SIDE, columns - columns % SIDE
    for i in range(0, whole_rows, SIDE):
        for j in range(0, whole_columns, SIDE):
            _transpose_square(into, table, order, (i, j, last))
    for i in range(0 if whole_columns < columns else whole_rows, rows):
        source = np.uint64(min(i, last) if order is None else order[min(i, last)])
        for j in range(whole_columns if i < whole_rows else 0, columns):
            into[np.uint64(j), np.uint64(i)] = table[source, np.uint64(j)]


@intrinsic
def _transpose_square(_: Any, into: types.Array, table: types.Array, order: types.Type, place: types.UniTuple) -> Any:
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, given: Sequence[ir.Value]) -> ir.Value:
        target, source = Matrix(context, builder, into, given[0]), Matrix(context, builder, table, given[1])
        i, j, last = cgutils.unpack_tuple(builder, given[3])
        rows = [builder.add(i, i.type(step)) for step in range(SIDE)]
        rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
        if order != types.none:
            chosen = context.make_helper(builder, order, given[2]).data  # `last` keeps the rows within it
            rows = [builder.zext(builder.load(builder.gep(chosen, [row])), i.type) for row in rows]
        square = [vector.load(builder, source.along(row, j, SIDE, SIDE)[0], SIDE) for row in rows]
        for step, row in enumerate(vector.transposed(square)):
            row.store(target.along(builder.add(j, j.type(step)), i, SIDE, SIDE)[0])
        return context.get_dummy_value()

    return types.none(into, table, order, place), lower
