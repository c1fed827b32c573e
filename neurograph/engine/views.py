"""Arrays and Rows seen as matrices."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from neurograph.engine.lanes import RowsType


def _view(numbers: types.Type, geometry: Callable[..., Sequence[ir.Value]], *arguments: types.Type) -> Any:
    """The intrinsic for a 2-D view. `geometry` gives its start, rows, columns and the step from row to row."""
    are_rows = isinstance(numbers, RowsType)
    view = types.Array(numbers.scalar if are_rows else numbers.dtype, 2, "A")

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, given: Sequence[ir.Value]) -> ir.Value:
        whole, result, index = (
            context.make_helper(builder, numbers, given[0]),
            context.make_helper(builder, view),
            given[1].type,
        )
        width = index(numbers.width) if are_rows else cgutils.unpack_tuple(builder, whole.shape)[-1]
        start, rows, columns, step = geometry(builder, width, *given[1:])
        if context.enable_boundscheck:
            end = builder.add(builder.add(start, builder.mul(builder.sub(rows, index(1)), step)), columns)
            for position in start, builder.sub(end, index(1)):
                cgutils.do_boundscheck(
                    context, builder, position, builder.mul(whole.count, width) if are_rows else whole.nitems
                )
        size = index(view.dtype.bitwidth // 8)
        populate_array(
            result, builder.gep(whole.data, [start]), [rows, columns], [builder.mul(step, size), size], size, None
        )
        return result._getvalue()

    return (view(numbers, *[types.intp] * len(arguments)), lower) if are_rows or numbers.layout == "C" else None


@intrinsic
def matrix(_: Any, numbers: types.Type, start: Any, rows: Any, columns: Any, step: Any) -> Any:
    """A view of an array or of Rows, from position `start` on, in rows that begin `step` apart."""
    return _view(numbers, lambda builder, width, *geometry: geometry, start, rows, columns, step)


@intrinsic
def rows_of(_: Any, table: types.Type, first: Any, count: Any) -> Any:
    """table[first : first + count], of an array or of Rows, as the one type that the routines are compiled for."""
    return _view(table, lambda builder, width, row, rows: (builder.mul(row, width), rows, width, width), first, count)


class Matrix:
    """A 2-D array while code is being emitted."""

    def __init__(self, context: Any, builder: ir.IRBuilder, kind: types.Array, value: ir.Value) -> None:
        self._context, self._builder, self._kind = context, builder, kind
        self._array = context.make_helper(builder, kind, value)
        self.rows, self.columns = cgutils.unpack_tuple(builder, self._array.shape)

    def at(self, row: ir.Value, column: ir.Value) -> ir.Value:
        checked = self._context.enable_boundscheck
        return cgutils.get_item_pointer(
            self._context, self._builder, self._kind, self._array, [row, column], boundscheck=checked
        )

    def along(self, row: ir.Value, column: ir.Value, lanes: int, count: ir.Value | int) -> list[ir.Value]:
        """The addresses of the vectors that hold `count` numbers side by side. A count not yet known takes one."""
        first, index = self.at(row, column), row.type
        if self._context.enable_boundscheck:
            last = self._builder.add(column, index(count) if isinstance(count, int) else count)
            self.at(row, self._builder.sub(last, index(1)))
        return [self._builder.gep(first, [index(i)]) for i in range(0, count if isinstance(count, int) else 1, lanes)]
