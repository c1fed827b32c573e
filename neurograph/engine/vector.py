"""Arithmetic on SIMD vectors, written as ordinary Python.

A function of `Vector`s runs once, while a kernel is being compiled, and each operator in it emits one LLVM
instruction. So a formula is written once for every precision and width, and Numba has no types to infer in it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

I32 = ir.IntType(32)


def _arithmetic(instruction: str, reflected: bool = False) -> Callable[[Vector, Vector | float], Vector]:
    def emit(self: Vector, other: Vector | float) -> Vector:
        a, b = self.value, self.like(other).value
        operands = (b, a) if reflected else (a, b)
        return self.wrap(getattr(self.builder, instruction)(*operands, flags=("contract",)))  # may fuse a*b + c

    return emit


def _comparison(symbol: str) -> Callable[[Vector, Vector | float], Vector]:
    return lambda self, other: self.wrap(self.builder.fcmp_ordered(symbol, self.value, self.like(other).value))


class Vector:
    """One number for each of several examples. A comparison gives a mask for `where`, false in any NaN lane."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder, self.value = builder, value

    __add__, __radd__ = _arithmetic("fadd"), _arithmetic("fadd", reflected=True)
    __sub__, __rsub__ = _arithmetic("fsub"), _arithmetic("fsub", reflected=True)
    __mul__, __rmul__ = _arithmetic("fmul"), _arithmetic("fmul", reflected=True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv"), _arithmetic("fdiv", reflected=True)
    __lt__, __gt__ = _comparison("<"), _comparison(">")

    def __neg__(self) -> Vector:
        return self.wrap(self.builder.fneg(self.value))

    def __abs__(self) -> Vector:
        return self.call("fabs")

    def __bool__(self) -> bool:
        raise TypeError("Lanes cannot branch one by one: use where(condition, a, b).")

    @property
    def width(self) -> int:
        return int(self.value.type.count)

    @property
    def precision(self) -> np.finfo:
        return np.finfo("f4" if isinstance(self.value.type.element, ir.FloatType) else "f8")

    @property
    def bits(self) -> ir.Value:
        """The same bits, as integers."""
        return self.builder.bitcast(self.value, ir.VectorType(ir.IntType(self.precision.bits), self.width))

    def from_bits(self, bits: ir.Value) -> Vector:
        return self.wrap(self.builder.bitcast(bits, self.value.type))

    def wrap(self, value: ir.Value) -> Vector:
        return Vector(self.builder, value)

    def like(self, number: Vector | float) -> Vector:
        """`number` in every lane of a vector like this one."""
        return number if isinstance(number, Vector) else self.wrap(self.value.type([float(number)] * self.width))

    def call(self, name: str, *others: Vector | float) -> Vector:
        """LLVM's function `name`, lane by lane."""
        operands = [self.value, *(self.like(other).value for other in others)]
        return self.wrap(self._llvm(name, self.value.type, operands))

    def total(self) -> ir.Value:
        """The sum of the lanes, as a scalar."""
        scalar = self.value.type.element
        return self._llvm("vector.reduce.fadd", scalar, [scalar(-0.0), self.value], fastmath=("reassoc",))

    def shuffle(self, lanes: Sequence[int], other: Vector | None = None) -> Vector:
        """The given lanes of this vector followed by `other`."""
        mask = ir.VectorType(I32, len(lanes))(list(lanes))
        return self.wrap(self.builder.shuffle_vector(self.value, (self if other is None else other).value, mask))

    def split(self, width: int) -> list[Vector]:
        """Pieces of at most `width` lanes."""
        width = min(width, self.width)
        return [self.shuffle(range(first, first + width)) for first in range(0, self.width, width)]

    def store(self, address: ir.Value, mask: ir.Value | None = None) -> None:
        """Write the lanes, or those of `mask`, from `address` on."""
        pointer = self.builder.bitcast(address, self.value.type.as_pointer())
        if mask is None:
            self.builder.store(self.value, pointer, align=4)
        else:
            self._llvm("masked.store", ir.VoidType(), [self.value, pointer, I32(4), mask])

    def _llvm(self, name: str, result: ir.Type, operands: list[ir.Value], **flags: Any) -> ir.Value:
        signature = ir.FunctionType(result, [operand.type for operand in operands])
        symbol = f"llvm.{name}.v{self.width}f{self.precision.bits}"
        function = cgutils.get_or_insert_function(self.builder.module, signature, symbol)
        return self.builder.call(function, operands, **flags)


def broadcast(builder: ir.IRBuilder, scalar: ir.Value, width: int) -> Vector:
    single = builder.insert_element(ir.VectorType(scalar.type, 1)(ir.Undefined), scalar, I32(0))
    return Vector(builder, single).shuffle([0] * width)


def load(builder: ir.IRBuilder, address: ir.Value, width: int, mask: ir.Value | None = None) -> Vector:
    """The numbers from `address` on. Lanes outside `mask` are 0, and are not read."""
    zeros = Vector(builder, ir.VectorType(address.type.pointee, width)(None))
    pointer = builder.bitcast(address, zeros.value.type.as_pointer())
    if mask is None:
        return zeros.wrap(builder.load(pointer, align=4))
    return zeros.wrap(zeros._llvm("masked.load", zeros.value.type, [pointer, I32(4), mask, zeros.value]))


def first_lanes(builder: ir.IRBuilder, count: ir.Value, width: int) -> ir.Value:
    """A mask of the first `count` lanes."""
    limit = broadcast(builder, builder.trunc(count, I32), width).value
    return builder.icmp_signed("<", limit.type(list(range(width))), limit)


def transposed(square: list[Vector]) -> list[Vector]:
    """Swap the two off-diagonal quarters, then those of each quarter, and so on."""
    side = half = len(square)
    while half := half // 2:
        upper = [side + lane - half if lane & half else lane for lane in range(side)]
        lower = [lane + half for lane in upper]
        square = [
            square[i - half].shuffle(lower, row) if i & half else row.shuffle(upper, square[i + half])
            for i, row in enumerate(square)
        ]
    return square


def where(mask: Vector, chosen: Vector | float, otherwise: Vector | float) -> Vector:
    """`chosen` in the lanes where `mask` holds. At least one of the two must be a Vector."""
    model = next(x for x in (chosen, otherwise) if isinstance(x, Vector))
    return model.wrap(model.builder.select(mask.value, model.like(chosen).value, model.like(otherwise).value))


def at_least(x: Vector, low: Vector | float) -> Vector:
    """max(x, low), except that a NaN in x stays."""
    return where(x < low, low, x)


def at_most(x: Vector, high: Vector | float) -> Vector:
    """min(x, high), except that a NaN in x stays."""
    return where(x > high, high, x)


def fma(a: Vector, b: Vector | float, c: Vector | float) -> Vector:
    """a·b + c with a single rounding, on every processor."""
    return a.call("fma", b, c)


def polynomial(x: Vector, coefficients: Sequence[float]) -> Vector:
    """c₀ + c₁x + c₂x² + …"""
    value = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        value = value * x + coefficient
    return value


def where_rarely(mask: Vector, costly: Callable[[], Vector], otherwise: Vector) -> Vector:
    """`where(mask, costly(), otherwise)`, skipping the cost unless some lane needs it."""
    builder, before = mask.builder, mask.builder.block
    lanes = builder.bitcast(mask.value, ir.IntType(mask.width))
    with builder.if_then(builder.icmp_unsigned("!=", lanes, lanes.type(0)), likely=False):
        mended, after = where(mask, costly(), otherwise), builder.block
    result = builder.phi(otherwise.value.type)
    result.add_incoming(otherwise.value, before)
    result.add_incoming(mended.value, after)
    return otherwise.wrap(result)
