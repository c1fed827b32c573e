"""Worked examples that others have published, to their printed digits.

The figures are from Matt Mazur, "A Step by Step Backpropagation Example", and from the examples of the Stuttgart
Neural Network Simulator (A. Zell et al.).
"""

import networkx as nx
import numpy as np
import pytest

import neurograph as ng
from tests.samples import XOR_X, XOR_Y

SIGMOIDS = {"hidden_activation": "sigmoid", "output_activation": "sigmoid"}
PRINTED_EPOCHS = [1, 6, 11, 16, 21, 26, 31, 36, 41, 46, 50]


def test_mazurs_step():
    before_and_after = {
        ("i1", "h1"): (0.15, "0.149780716"),
        ("i2", "h1"): (0.20, "0.19956143"),
        ("i1", "h2"): (0.25, "0.24975114"),
        ("i2", "h2"): (0.30, "0.29950229"),
        ("h1", "o1"): (0.40, "0.35891648"),
        ("h2", "o1"): (0.45, "0.408666186"),
        ("h1", "o2"): (0.50, "0.511301270"),
        ("h2", "o2"): (0.55, "0.561370121"),
    }
    net = ng.Network([(*edge, before) for edge, (before, _) in before_and_after.items()], **SIGMOIDS)
    for h, bias in {"h1": 0.35, "h2": 0.35, "o1": 0.6, "o2": 0.6}.items():
        net[h].bias, net[h].bias_frozen = bias, True
    x, target = [0.05, 0.1], [0.01, 0.99]

    trace = net.trace(x, target)
    for h, printed in {"h1": "0.593269992", "h2": "0.596884378", "o1": "0.75136507", "o2": "0.772928465"}.items():
        assert_prints_as(trace.output[h], printed)
    assert_prints_as(trace.delta["o1"], "-0.138498562")
    assert_prints_as(trace.loss, "0.298371109")

    net.fit(x, target, optimizer=ng.SGD(0.5), epochs=1)
    for edge, (before, after) in before_and_after.items():
        assert_prints_as(net.graph.edges[edge]["weight"], after)
        assert_prints_as(before + trace.updates(0.5).weight[edge], after)
    assert net["o1"].bias == 0.6


def assert_prints_as(value, printed):
    assert f"{value:.{len(printed.partition('.')[2])}f}" == printed


def assert_follows_snns(net, X, Y, optimizer, printed, last_digits=0.5, batch_size=1):
    history = net.fit(X, Y, optimizer=optimizer, epochs=50, batch_size=batch_size, shuffle=False)
    sums_of_squares = [2 * len(X) * history.loss[epoch - 1] for epoch in PRINTED_EPOCHS]
    assert sums_of_squares == pytest.approx(printed, rel=0, abs=last_digits * 1e-5)


def snns_xor():
    edges = [(1, 3, 0.49629), (2, 3, 0.77465), (1, 4, -0.64018), (2, 4, -0.80468), (3, 4, 0.07288)]
    net = ng.Network(edges, inputs=[1, 2], **SIGMOIDS)
    net[3].bias, net[4].bias = 0.18108, -0.95604
    return net


def test_snns_xor():
    printed = [1.4872, 1.3507, 1.21259, 1.11305, 1.06212, 1.04107, 1.03299, 1.02982, 1.02845, 1.02776, 1.0274]
    # The starting weights were printed to five decimals too. In this run, that rounding tips two last digits.
    assert_follows_snns(snns_xor(), XOR_X, XOR_Y, ng.SGD(0.2), printed, last_digits=1)


def test_snns_xor_with_momentum():
    printed = [1.50424, 1.15013, 1.1499, 1.14882, 1.14758, 1.14595, 1.14361, 1.14019, 1.13513, 1.12771, 1.11948]
    assert_follows_snns(snns_xor(), XOR_X, XOR_Y, ng.SGD(0.8, momentum=0.6), printed)


def snns_encoder():
    into_hidden = [
        [-0.35108, 0.08302, -0.91927, -0.54935, 0.2469, 0.54272, 0.29093, 0.39936],
        [-0.43793, -0.13191, -0.64893, 0.21878, -0.63753, -0.68802, 0.63906, -0.88679],
        [-0.04133, 0.86871, -0.82702, -0.76517, -0.52273, 0.20215, -0.37651, -0.5231],
    ]
    into_outputs = [
        [0.7495, 0.03073, 0.55507],
        [-0.05764, 0.99717, -0.72103],
        [-0.62978, 0.51423, 0.37086],
        [-0.87112, -0.61886, 0.01578],
        [-0.15271, 0.42194, 0.35787],
        [0.65202, 0.99637, 0.91043],
        [0.1691, -0.40325, 0.55631],
        [0.86594, 0.21387, 0.04105],
    ]
    hidden_biases = [-0.72985, -0.33953, 0.15023]
    output_biases = [0.18998, -0.74624, 0.96261, -0.93147, 0.55973, 0.47735, 0.51765, -0.00782]
    G = ng.topology.layered([range(8), range(8, 11), range(11, 19)])
    for h, weights in enumerate(into_hidden + into_outputs, 8):
        G.add_weighted_edges_from((k, h, weight) for k, weight in zip(list(G.pred[h]), weights, strict=True))
    nx.set_node_attributes(G, dict(enumerate(hidden_biases + output_biases, 8)), "bias")
    return ng.Network(G, **SIGMOIDS)


def test_snns_encoder():
    printed = [15.01238, 7.11733, 6.97848, 6.82921, 6.60435, 6.25984, 5.80904, 5.29508, 4.8275, 4.47458, 4.26193]
    assert_follows_snns(snns_encoder(), np.eye(8), np.eye(8), ng.SGD(2.0), printed)


def test_snns_encoder_with_rprop():
    printed = [23.43225, 6.83243, 5.0078, 2.5566, 1.19405, 0.60546, 0.63067, 0.09255, 0.0356, 0.01027, 0.00293]
    # As for XOR, the rounding of the printed starting weights tips a last digit: that of epoch 31.
    assert_follows_snns(snns_encoder(), np.eye(8), np.eye(8), ng.Rprop(0.2), printed, last_digits=1, batch_size=None)
