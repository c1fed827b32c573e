"""The readout, the error E, and what E adds to each output's δ."""

import math

from neurograph.engine.elementary import exp, log1p
from neurograph.engine.jit import helper
from neurograph.engine.lanes import Lanes, dot, fill, lanewise
from neurograph.engine.vector import at_least, at_most, where
from neurograph.engine.wiring import Wiring
from neurograph.engine.workspace import Workspace

LOSSES = {"squared": 0, "cross_entropy": 1, "huber": 2}
CROSS_ENTROPY, HUBER = LOSSES["cross_entropy"], LOSSES["huber"]

_maximum = lanewise(at_least)
_exp_of_difference = lanewise(lambda a, b: exp(a - b))
_log1p_of_difference = lanewise(lambda a, b: log1p(a - b))
# From the logit, since a sigmoid rounds to exactly 1 long before its error stops growing.
_binary_cross_entropy = lanewise(
    lambda logit, t: where(t > -1, (at_least(logit, 0) - t * logit) + log1p(exp(-abs(logit))), 0)
)
_clipped = lanewise(lambda x, limit: at_most(at_least(x, -limit), limit))
_given_or = lanewise(lambda t, otherwise: where(t > -math.inf, t, otherwise))  # a missing target is NaN
_residual = lanewise(lambda t, p: where(t > -math.inf, t - p, 0))  # 0 for a missing target, even if p overflows


@helper
def read_out(wiring: Wiring, work: Workspace) -> tuple[Lanes, Lanes]:
    """Fill in `work.readout`. For softmax, return the largest logit and Σ exp(logit − largest)."""
    o, readout, columns = work.o, work.readout, len(wiring.outputs)
    largest, total = o[wiring.outputs[0]], fill(o, 0)
    for column in range(columns):
        readout[column] = o[wiring.outputs[column]]
        largest = _maximum(largest, readout[column])
    if wiring.softmax:
        for column in range(columns):
            readout[column] = _exp_of_difference(readout[column], largest)
            total += readout[column]
        for column in range(columns):
            readout[column] = readout[column] / total
    return largest, total


@helper
def _pull(wiring: Wiring, t: Lanes, p: Lanes) -> Lanes:
    """t − p, which Huber's loss holds within ±1. It is 0 where t is missing."""
    miss = _residual(t, p)
    return _clipped(miss, 1) if wiring.loss == HUBER else miss


@helper
def measure_error(wiring: Wiring, work: Workspace, rate: float) -> float:
    """Return ΣE over the tile, and leave in `work.error` each output's own −∂E/∂net, times `rate`."""
    largest, total = read_out(wiring, work)
    columns, loss, common = len(wiring.outputs), fill(work.o, 0), fill(work.o, 0)
    if wiring.softmax:  # one logit moves every probability, which gives all outputs a term in common
        for column in range(columns):
            t, p = work.target[column], work.readout[column]
            common += _given_or(t, 0) if wiring.loss == CROSS_ENTROPY else _pull(wiring, t, p) * p
        if wiring.loss == CROSS_ENTROPY:
            loss = common * _log1p_of_difference(total, 1)
    for column in range(columns):
        h, t, p = wiring.outputs[column], work.target[column], work.readout[column]
        if wiring.loss != CROSS_ENTROPY:
            pull = _pull(wiring, t, p)
            loss += pull * (_residual(t, p) - 0.5 * pull)
            error = work.slope[h] * (p * (pull - common) if wiring.softmax else pull)
        elif wiring.softmax:
            t = _given_or(t, 0)
            loss += t * (largest - work.o[h])
            error = wiring.over_T[h] * (t - p * common)
        else:
            loss += _binary_cross_entropy(work.net[wiring.kept[h]] * wiring.over_T[h], t)
            error = wiring.over_T[h] * _pull(wiring, t, p)
        work.error[wiring.kept[h]] = error * (work.share[0] * rate)
    return dot(loss, work.share[0])
