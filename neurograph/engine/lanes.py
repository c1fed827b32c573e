"""SIMD lanes inside Numba kernels: `rows[h]` is neuron h's value for `width` examples at once.

LLVM lowers the lanes to whatever the processor has (AVX-512, AVX2, NEON), and width 1 to scalars, so a kernel
written with ordinary operators serves every precision and batch size. Both types here are named after their
precision and width. A structured dtype would be named by a per-process counter, and code cached at one width
could then be run at another.
"""

import ctypes
import functools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    lower_cast,
    lower_getattr,
    models,
    register_model,
    type_callable,
    typeof_impl,
    unbox,
)

from neurograph.engine.vector import Vector, broadcast, where

Lanes = Any  # in annotations: what `rows[h]` gives inside a kernel
CACHE_LINE = 64


@functools.cache
def register_bytes() -> int:
    """The size of a vector register on the processor that Numba compiles for."""
    features = numba.config.CPU_FEATURES
    features = (codegen.get_host_cpu_features() if features is None else features).split(",")
    return 64 if "+avx512f" in features else 32 if "+avx" in features else 16


def aligned_zeros(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * dtype.itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, raw, -_address_of(raw) % CACHE_LINE)


def _address_of(array: np.ndarray) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(array.data))  # array.ctypes.data takes four times as long


def aligned_copy(array: np.ndarray) -> np.ndarray:
    copy = aligned_zeros(array.shape, array.dtype)
    copy[:] = array
    return copy


class Rows(tuple):
    """Rows of `width` lanes. Python sees `array`; a kernel sees `rows[h]`, `rows[h, lane]`, `len` and `rows.width`.

    It is a tuple of the address and the length, which a kernel can unpack quickly.
    """

    array: np.ndarray
    width: int
    __getitem__: Callable[..., Lanes]
    __setitem__: Callable[..., None]


def zero_rows(counts: Sequence[int], dtype: np.dtype, width: int) -> Iterator[Rows]:
    """Several Rows, from one allocation."""
    whole, first = aligned_zeros((sum(counts), width), dtype), 0
    address, step = _address_of(whole), width * dtype.itemsize
    for count in counts:
        rows = Rows((address + first * step, count))
        rows.array, first = whole[first : first + count], first + count
        yield rows


class _Shaped(types.Type):
    def __init__(self, scalar: types.Float, width: int) -> None:
        self.scalar, self.width = scalar, width
        super().__init__(name=f"{type(self).__name__}({scalar}, {width})")


class LanesType(_Shaped):
    @property
    def per_register(self) -> int:
        return int(min(self.width, 8 * register_bytes() // self.scalar.bitwidth))


class RowsType(_Shaped):
    @property
    def row(self) -> LanesType:
        return LanesType(self.scalar, self.width)


@typeof_impl.register(Rows)
def _type_of_rows(rows: Rows, _: Any) -> RowsType:
    return RowsType(numba.from_dtype(rows.array.dtype), rows.array.shape[1])


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.scalar).get_value_type(), lanes.width))


@register_model(RowsType)
class _RowsModel(models.StructModel):
    def __init__(self, manager: Any, rows: RowsType) -> None:
        super().__init__(manager, rows, [("data", types.CPointer(rows.scalar)), ("count", types.intp)])


@unbox(RowsType)
def _unbox_rows(rows: RowsType, source: Any, c: Any) -> NativeValue:
    address, count = (c.pyapi.long_as_longlong(c.pyapi.tuple_getitem(source, i)) for i in range(2))
    native = c.context.make_helper(c.builder, rows)
    native.data, native.count = c.builder.inttoptr(address, native.data.type), count
    return NativeValue(native._getvalue())


@infer_getattr
class _RowsAttributes(AttributeTemplate):
    key = RowsType

    def resolve_width(self, rows: RowsType) -> types.Type:
        return types.intp


@lower_getattr(RowsType, "width")
def _width(context: Any, builder: ir.IRBuilder, rows: RowsType, value: ir.Value) -> ir.Value:
    return context.get_constant(types.intp, rows.width)


@type_callable(len)
def _type_length(_: Any) -> Callable:
    return lambda rows: types.intp if isinstance(rows, RowsType) else None


@lower_builtin(len, RowsType)
def _length(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Sequence[ir.Value]) -> ir.Value:
    return context.make_helper(builder, signature.args[0], arguments[0]).count


def _item(rows: RowsType, index: types.Type) -> types.Type:
    return rows.row if isinstance(index, types.Integer) else rows.scalar


def _address(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Sequence[ir.Value]) -> ir.Value:
    """Of rows[h] or rows[h, lane]."""
    (rows, index), native = signature.args[:2], context.make_helper(builder, signature.args[0], arguments[0])
    whole_row = isinstance(index, types.Integer)
    given = (
        [(arguments[1], index)] if whole_row else zip(cgutils.unpack_tuple(builder, arguments[1]), index, strict=True)
    )
    positions = [context.cast(builder, value, kind, types.intp) for value, kind in given]
    width = context.get_constant(types.intp, rows.width)
    if context.enable_boundscheck:
        for position, limit in zip(positions, (native.count, width), strict=False):
            cgutils.do_boundscheck(context, builder, position, limit)
    row = builder.gep(native.data, [builder.mul(positions[0], width)])
    if whole_row:
        return builder.bitcast(row, context.get_value_type(rows.row).as_pointer())
    return builder.gep(row, [positions[1]])


@type_callable(operator.getitem)
def _type_load(_: Any) -> Callable:
    return lambda rows, index: _item(rows, index) if isinstance(rows, RowsType) else None


@type_callable(operator.setitem)
def _type_store(_: Any) -> Callable:
    return lambda rows, index, value: types.none if isinstance(rows, RowsType) else None


@lower_builtin(operator.getitem, RowsType, types.Any)
def _load(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Sequence[ir.Value]) -> ir.Value:
    item = context.get_value_type(signature.return_type)
    return builder.load(_address(context, builder, signature, arguments), align=4, typ=item)


@lower_builtin(operator.setitem, RowsType, types.Any, types.Any)
def _store(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Sequence[ir.Value]) -> ir.Value:
    value = context.cast(builder, arguments[2], signature.args[2], _item(*signature.args[:2]))
    builder.store(value, _address(context, builder, signature, arguments), align=4)
    return context.get_dummy_value()


@lower_cast(types.Number, LanesType)
def _broadcast(
    context: Any, builder: ir.IRBuilder, number: types.Number, lanes: LanesType, value: ir.Value
) -> ir.Value:
    return broadcast(builder, context.cast(builder, value, number, lanes.scalar), lanes.width).value


def _lanes_among(kinds: Sequence[types.Type]) -> Any:
    return next((kind for kind in kinds if isinstance(kind, LanesType)), None)


def _vectors(
    context: Any, builder: ir.IRBuilder, kinds: Sequence[types.Type], values: Sequence[ir.Value]
) -> list[Vector]:
    """The arguments of a call as Vectors, with any scalar among them in every lane."""
    lanes = _lanes_among(kinds)
    return [
        Vector(builder, context.cast(builder, value, kind, lanes)) for kind, value in zip(kinds, values, strict=True)
    ]


def _emitter(formula: Callable[..., Vector]) -> Callable[..., ir.Value]:
    return lambda context, builder, signature, given: formula(*_vectors(context, builder, signature.args, given)).value


def _define_operator(*symbols: Callable) -> None:
    for symbol in symbols:
        type_callable(symbol)(lambda _: lambda a, b: _lanes_among((a, b)))
        for operands in (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType):
            lower_builtin(symbol, *operands)(_emitter(symbols[0]))


_define_operator(operator.add, operator.iadd)
_define_operator(operator.sub, operator.isub)
_define_operator(operator.mul, operator.imul)
_define_operator(operator.truediv, operator.itruediv)


def lanewise(formula: Callable[[Vector, Vector], Vector]) -> Callable[[Lanes, Lanes], Lanes]:
    """Let kernels call a function of two Vectors."""

    @intrinsic
    def call(_: Any, a: types.Type, b: types.Type) -> Any:
        return _lanes_among((a, b))(a, b), _emitter(formula)

    return call


# a·b, but 0 where b is 0 even if a is not finite. Between neurons with no path, b is 0.
multiply_unless_zero = lanewise(lambda a, b: where(abs(b) > 0, a * b, b))


@intrinsic
def fill(_: Any, rows: RowsType, number: types.Number) -> Any:
    """`number` in every lane, shaped like a row of `rows`."""
    return rows.row(rows, number), lambda context, builder, _, given: context.cast(builder, given[1], number, rows.row)


@intrinsic
def dot(_: Any, a: LanesType, b: LanesType) -> Any:
    """Σ a·b over the lanes."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Sequence[ir.Value]) -> ir.Value:
        left, right = (Vector(builder, value).split(a.per_register) for value in arguments)
        return functools.reduce(operator.add, map(operator.mul, left, right, strict=False)).total()

    return a.scalar(a, b), emit


@intrinsic
def add_in_any_order(_: Any, total: types.Float, term: types.Float) -> Any:
    """total + term, in a loop that the compiler may then spread over lanes."""
    return total(total, total), lambda context, builder, _, given: builder.fadd(*given, flags=("reassoc",))


@intrinsic
def not_negative(_: Any, index: types.Integer) -> Any:
    """A promise, which spares each use of `index` the test for counting from an array's end."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, given: Sequence[ir.Value]) -> ir.Value:
        builder.assume(builder.icmp_signed(">=", given[0], given[0].type(0)))
        return context.get_dummy_value()

    return types.none(index), lower
