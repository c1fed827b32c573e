"""Backpropagation: a walk over each neuron's predecessors K going forward, and over its successors L going back.

Neurons are numbered in topological order. `o[h]` or `delta[h]` holds one neuron's value for a whole tile of examples,
and arithmetic acts on them all. Where many neurons share their K, `dense` does that part of each sum, and its descent.

w_kh is the weight from k to h, and L(h) is Mitchell's Downstream(h). A slope such as o·(1 − o) comes from
`activations`, and an output's own error term, such as o·(1 − o)·(t − o), from `losses`.
"""

import numpy as np

from neurograph.engine.dense import downstream_so_far, net_so_far
from neurograph.engine.dropout import Dropout, survival
from neurograph.engine.jit import helper, routine
from neurograph.engine.lanes import Lanes, Rows, dot, fill, multiply_unless_zero, not_negative
from neurograph.engine.response import activate
from neurograph.engine.wiring import Wiring
from neurograph.engine.workspace import Workspace


@helper
def net_input(wiring: Wiring, weight: np.ndarray, o: Rows, h: int) -> Lanes:
    """net_h = b_h + Σ_{k∈K(h)} w_kh·o_k"""
    net = net_so_far(wiring, weight, o, h)
    for kh in range(wiring.k_start[h], wiring.k_start[h + 1]):
        k = wiring.k_neuron[kh]
        net += weight[kh] * o[k]
    return net


@routine
def forward(wiring: Wiring, weight: np.ndarray, work: Workspace, learning: bool, dropout: Dropout | None) -> None:
    """o_h = f_h(net_h / T_h), in topological order."""
    o, dropping = work.o, dropout is not None and dropout.rate > 0
    for h in range(wiring.inputs, len(o)):
        not_negative(h)
        net = net_input(wiring, weight, o, h)
        o[h], slope = activate(wiring.activation[h], net, wiring.over_T[h])
        if learning:
            work.slope[h] = slope
            if wiring.kept[h] >= 0:
                work.net[wiring.kept[h]] = net
            elif dropout is not None and dropping:
                factor = survival(o, dropout, h)
                o[h], work.slope[h] = o[h] * factor, slope * factor


@routine
def backward(wiring: Wiring, weight: np.ndarray, work: Workspace, descent: np.ndarray | None) -> None:
    """The δ rule, in reverse topological order: δ_h = (do_h/dnet_h)·Σ_{l∈L(h)} w_hl·δ_l, plus an output's own error.

    `descent` gathers what the update multiplies by η: δ_l·o_h for the weight of h → l, and δ_h for the bias of h.
    """
    o, delta, slope, first_bias = work.o, work.delta, work.slope, len(wiring.k_neuron)
    for h in range(len(o) - 1, wiring.first_delta - 1, -1):  # from the last output down to the inputs
        not_negative(h)
        downstream, o_h = downstream_so_far(wiring, weight, work, descent, h), o[h]
        for i in _edges_from(wiring, h):
            hl, delta_l = wiring.l_edge[i], delta[wiring.l_neuron[i]]
            downstream += weight[hl] * delta_l
            if descent is not None:
                descent[hl] += dot(delta_l, o_h)
        delta_h = slope[h] * downstream
        if descent is None:  # a Jacobian's pass from one output must skip an overflow that has no path to it
            delta_h = multiply_unless_zero(slope[h], downstream)
        if wiring.kept[h] >= 0:  # an output
            delta_h += work.error[wiring.kept[h]]
            work.error[wiring.kept[h]] = downstream  # for the Jacobian
        delta[h] = delta_h
        if descent is not None:
            descent[first_bias + h] += dot(delta_h, fill(o, 1))  # a bias is a weight on the constant 1
    if descent is not None:
        _from_inputs(wiring, weight, work, descent)


@helper
def _edges_from(wiring: Wiring, h: int) -> range:
    """L(h). The lists are stored last neuron first, so that the backward pass reads straight through them."""
    return range(wiring.l_start[h + 1], wiring.l_start[h])


@helper
def _from_inputs(wiring: Wiring, weight: np.ndarray, work: Workspace, descent: np.ndarray) -> None:
    """Learning needs no δ for an input, but the weights that leave it have their δ_l·o_h."""
    for h in range(wiring.first_delta - 1, -1, -1):
        not_negative(h)
        downstream_so_far(wiring, weight, work, descent, h)  # for the descent of any block
        o_h = work.o[h]
        for i in _edges_from(wiring, h):
            descent[wiring.l_edge[i]] += dot(work.delta[wiring.l_neuron[i]], o_h)
