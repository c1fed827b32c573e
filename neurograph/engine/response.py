"""From net to o inside a kernel: a switch over all activations, so that a network's choice of them is only data."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from neurograph.engine import vector
from neurograph.engine.activations import ACTIVATIONS, ValueAndSlope
from neurograph.engine.lanes import LanesType
from neurograph.engine.vector import Vector


@intrinsic
def activate(_: Any, code: types.Integer, net: LanesType, over_T: types.Float) -> Any:
    """o = f(net/T), and do/dnet. `over_T` is 1/T."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, given: Sequence[ir.Value]) -> ir.Value:
        factor = vector.broadcast(builder, given[2], net.width)
        x = Vector(builder, given[1]) * factor
        formulas: list[Callable] = [*ACTIVATIONS.values(), partial(_registered, given[0])]
        cases, done = [builder.append_basic_block() for _ in formulas], builder.append_basic_block()
        choice = builder.switch(given[0], cases[-1])
        for number, case in enumerate(cases[:-1]):
            choice.add_case(given[0].type(number), case)
        builder.position_at_end(done)
        chosen = [builder.phi(given[1].type) for _ in range(2)]
        for case, f in zip(cases, formulas, strict=True):
            builder.position_at_end(case)
            o, slope = f(x)
            for phi, result in zip(chosen, (o, slope * factor), strict=True):
                phi.add_incoming(result.value, builder.block)
            builder.branch(done)
        builder.position_at_end(done)
        return context.make_tuple(builder, signature.return_type, chosen)

    return types.UniTuple(net, 2)(code, net, over_T), lower


def _registered(address: ir.Value, x: Vector) -> ValueAndSlope:
    builder, scalar = x.builder, x.value.type.element
    value, slope = (cgutils.alloca_once(builder, scalar, size=x.width) for _ in range(2))
    x.store(value)
    kind = ir.FunctionType(ir.VoidType(), [value.type, slope.type, cgutils.intp_t])
    builder.call(builder.inttoptr(address, kind.as_pointer()), [value, slope, cgutils.intp_t(x.width)])
    return vector.load(builder, value, x.width), vector.load(builder, slope, x.width)
