"""The activation functions. Each returns f(x) and, beside it, the slope f′(x)."""

from collections.abc import Callable

from neurograph.engine import elementary
from neurograph.engine.elementary import exp, exp_minus_square, expm1, log1p, normal_cdf
from neurograph.engine.vector import Vector, at_least, where

ValueAndSlope = tuple[Vector, Vector]


def identity(x: Vector) -> ValueAndSlope:
    return x, x.like(1)


def sigmoid(x: Vector) -> ValueAndSlope:
    e = exp(-abs(x))  # never overflows
    larger = 1 / (1 + e)  # of o and 1 − o
    smaller = e * larger
    return where(x < 0, smaller, larger), smaller * larger


def tanh(x: Vector) -> ValueAndSlope:
    o = elementary.tanh(x)
    return o, 1 - o * o


def relu(x: Vector) -> ValueAndSlope:
    return at_least(x, 0), where(x > 0, x.like(1), 0)


def leaky_relu(x: Vector) -> ValueAndSlope:
    slope = where(x > 0, x.like(1), 0.01)
    return slope * x, slope


def elu(x: Vector) -> ValueAndSlope:
    m = expm1(x)
    return where(x > 0, x, m), where(x > 0, 1, m + 1)


def gelu(x: Vector) -> ValueAndSlope:
    probability, density = normal_cdf(x)
    return x * probability, probability + x * density


def silu(x: Vector) -> ValueAndSlope:
    gate, gate_slope = sigmoid(x)
    return x * gate, gate + x * gate_slope


def softplus(x: Vector) -> ValueAndSlope:
    return at_least(x, 0) + log1p(exp(-abs(x))), sigmoid(x)[0]


def softsign(x: Vector) -> ValueAndSlope:
    divisor = 1 + abs(x)
    return x / divisor, 1 / (divisor * divisor)


def sin(x: Vector) -> ValueAndSlope:
    return elementary.sin(x), elementary.sin(x, quarter_turns=1)


def gaussian(x: Vector) -> ValueAndSlope:
    o = exp_minus_square(x)
    return o, -2 * (x * o)


def absolute(x: Vector) -> ValueAndSlope:
    return abs(x), where(x < 0, -1, where(x > 0, x.like(1), 0))


def step(x: Vector) -> ValueAndSlope:
    return where(x > 0, x.like(1), 0), x.like(0)


ACTIVATIONS: dict[str, Callable[[Vector], ValueAndSlope]] = {
    "identity": identity,
    "sigmoid": sigmoid,
    "tanh": tanh,
    "relu": relu,
    "leaky_relu": leaky_relu,
    "elu": elu,
    "gelu": gelu,
    "silu": silu,
    "softplus": softplus,
    "softsign": softsign,
    "sin": sin,
    "gaussian": gaussian,
    "abs": absolute,
    "step": step,
}
CODES = {name: code for code, name in enumerate(ACTIVATIONS)}
CODES["softmax"] = CODES["identity"]  # the neuron holds a logit; only the readout is normalised
