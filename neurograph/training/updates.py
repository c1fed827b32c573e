"""One step of a first-order optimiser, compiled. Each function works on a stretch of the parameter array."""

import math
from typing import NamedTuple

import numpy as np

from neurograph.engine.jit import helper, routine
from neurograph.engine.lanes import add_in_any_order
from neurograph.graph.parameters import HELD, WEIGHT, Limits

MEMORY_ROWS = {"plain": 0, "momentum": 1, "adam": 2, "rprop": 2}  # the running values that each keeps for a parameter
KINDS = list(MEMORY_ROWS)
PLAIN, MOMENTUM, ADAM, RPROP = range(4)
GROW, SHRINK, SHORTEST, LONGEST = 1.2, 0.5, 1e-6, 50.0  # Rprop's steps


class Rule(NamedTuple):
    """An optimiser and the penalties, as the kernel sees them."""

    kind: int
    decay: float = 0.0
    square_decay: float = 0.0
    epsilon: float = 0.0
    nesterov: bool = False
    weight_decay: float = 0.0
    clip: float = math.inf
    l1: float = 0.0
    l2: float = 0.0


class Step(NamedTuple):
    number: float
    learning_rate: float
    share: float  # turns the batch's summed descent into the one to follow
    examples: float  # the batch's total weight


@helper
def take_step(
    rule: Rule,
    step: Step,
    limits: Limits,
    parameters: np.ndarray,
    descent: np.ndarray,
    memory: np.ndarray,
    slots: range,
) -> None:
    """Move along `descent`, and clear it for the next step. With ties or clipping, `slots` must be all of them."""
    # A tie's members all get the sum, and so stay equal.
    for i in range(len(limits.follower)):
        descent[limits.leader[i]] += descent[limits.follower[i]]
    for i in range(len(limits.follower)):
        descent[limits.follower[i]] = descent[limits.leader[i]]
    if len(limits.kind):
        _hold_and_penalise(rule, step, limits.kind, parameters, descent, slots)
    share = step.share
    if rule.clip < math.inf:
        share *= min(rule.clip / (share * _length(descent, limits.follower) + 1e-6), 1.0)
    if rule.kind == PLAIN:
        _plain(step.learning_rate * share, parameters, descent, slots)
    elif rule.kind == MOMENTUM:
        _momentum(rule, step.learning_rate, share, parameters, descent, memory[0], slots)
    elif rule.kind == ADAM:
        _adam(rule, step, share, parameters, descent, memory[0], memory[1], slots)
    else:
        _rprop(step.learning_rate, limits, parameters, descent, memory[0], memory[1], slots)
    if len(limits.low):
        _bound(limits.low, limits.high, parameters, slots)


@routine
def _hold_and_penalise(
    rule: Rule, step: Step, kind: np.ndarray, parameters: np.ndarray, descent: np.ndarray, slots: range
) -> None:
    number = parameters.dtype.type  # or float32 arrays would be worked on in float64
    zero, l1, l2 = number(0), number(rule.l1 * step.examples), number(rule.l2 * step.examples)
    for i in slots:
        descent[i] = zero if kind[i] == HELD else descent[i]
    if rule.l1 or rule.l2 or rule.weight_decay:
        decay, tiny = number(step.learning_rate * rule.weight_decay), _tiny(parameters)
        for i in slots:
            value = parameters[i]
            w = value if kind[i] == WEIGHT and abs(value) > tiny else zero
            descent[i] -= l2 * w + (l1 if w > 0 else -l1 if w < 0 else zero)
            parameters[i] = value - decay * w


@routine
def _length(descent: np.ndarray, followers: np.ndarray) -> float:
    """Of the gradient, counting each tie once."""
    squares = 0.0
    for i in range(len(descent)):
        squares = add_in_any_order(squares, np.float64(descent[i]) * descent[i])
    for i in followers:
        squares -= np.float64(descent[i]) * descent[i]
    return math.sqrt(abs(squares))


@helper
def _tiny(parameters: np.ndarray) -> float:
    """Below this, a value that decays is cleared. It would stick among the subnormal numbers, which are slow."""
    number = parameters.dtype.type
    return number(np.finfo(number).tiny / np.finfo(number).eps)


@helper
def _plain(learning_rate: float, parameters: np.ndarray, descent: np.ndarray, slots: range) -> None:
    rate = parameters.dtype.type(learning_rate)
    for i in slots:
        parameters[i] += rate * descent[i]
        descent[i] = 0


@routine
def _momentum(
    rule: Rule,
    learning_rate: float,
    share: float,
    parameters: np.ndarray,
    descent: np.ndarray,
    velocity: np.ndarray,
    slots: range,
) -> None:
    number, tiny = parameters.dtype.type, _tiny(parameters)
    zero, rate, decay, mean = number(0), number(learning_rate), number(rule.decay), number(share)
    for i in slots:
        g = mean * descent[i]
        v = decay * velocity[i] + g
        parameters[i] += rate * (decay * v + g if rule.nesterov else v)
        velocity[i], descent[i] = zero if abs(v) < tiny else v, zero


@routine
def _adam(
    rule: Rule,
    step: Step,
    share: float,
    parameters: np.ndarray,
    descent: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    slots: range,
) -> None:
    number, tiny = parameters.dtype.type, _tiny(parameters)
    zero, decay, square_decay = number(0), number(rule.decay), number(rule.square_decay)
    gain, square_gain = number((1 - rule.decay) * share), number((1 - rule.square_decay) * share * share)
    left, unbias = math.pow(rule.decay, step.number), math.sqrt(1 - math.pow(rule.square_decay, step.number))
    rate, epsilon = number(step.learning_rate * unbias / (1 - left)), max(number(rule.epsilon * unbias), tiny)
    ahead = number(rule.decay * (1 - left) / (1 - left * rule.decay))
    for i in slots:
        g = descent[i]
        m, v = decay * first[i] + gain * g, square_decay * second[i] + square_gain * g * g
        parameters[i] += rate * (ahead * m + gain * g if rule.nesterov else m) / (np.sqrt(v) + epsilon)
        first[i], second[i], descent[i] = zero if abs(m) < tiny else m, zero if v < tiny else v, zero


@routine
def _rprop(
    initial_step: float,
    limits: Limits,
    parameters: np.ndarray,
    descent: np.ndarray,
    previous: np.ndarray,
    size: np.ndarray,
    slots: range,
) -> None:
    number, bounded = parameters.dtype.type, len(limits.low) > 0
    zero, one, grow, shrink = number(0), number(1), number(GROW), number(SHRINK)
    for i in slots:
        w, g, step = parameters[i], descent[i], size[i] or number(initial_step)
        if bounded and w == (limits.high if g > 0 else limits.low)[i]:
            g = zero  # pushing against a bound must not lengthen the step
        sign = one if g > 0 else -one if g < 0 else g  # a NaN stays
        turn = sign * previous[i]
        if turn > 0:
            step = min(step * grow, number(LONGEST))
        elif turn < 0:
            step, sign = max(step * shrink, number(SHORTEST)), zero
        parameters[i], size[i], previous[i], descent[i] = w + sign * step, step, sign, zero


@routine
def _bound(low: np.ndarray, high: np.ndarray, parameters: np.ndarray, slots: range) -> None:
    for i in slots:
        w, least, most = parameters[i], low[i], high[i]
        parameters[i] = least if w < least else most if w > most else w
