"""`jacobian` against finite differences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import neurograph as ng
from tests.samples import data_for, linear, networks, small


def differences(net, X):
    nudges = 1e-6 * np.eye(X.shape[1])
    return np.stack([(net.predict(X + nudge) - net.predict(X - nudge)) / 2e-6 for nudge in nudges], axis=-1)


@given(networks(), st.sampled_from([1, 3, 33]))
def test_by_inputs_in_raw_units(net, rows):
    X, Y = data_for(net, 40)
    net.standardize(3 * X + 1, 5 * Y)
    assert_allclose(net.jacobian(X[:rows]), differences(net, X[:rows]), atol=1e-6, rtol=1e-6)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-8), ("float32", 1e-5)])
def test_through_dense_blocks_and_threads(dtype, tolerance):
    exact = ng.Network(ng.topology.layered([19, 35, 22, 5], shortcuts=True), output_activation="softmax", seed=0)
    X = data_for(exact, 700)[0]
    assert_allclose(ng.Network(exact.graph, dtype=dtype).jacobian(X), differences(exact, X), atol=tolerance)


@given(networks())
def test_by_any_neuron_is_the_slope_by_net_without_its_own_activation(net):
    X, h = data_for(net, 3)[0], next(h for h in net if h not in net.inputs)
    if net[h].activation != "softmax":
        net.graph.graph["loss"], net[h].activation = "squared", "identity"
    bias, found = net[h].bias, net.jacobian(X, neurons=[*net, h])
    net[h].bias = bias + 1e-6
    above = net.predict(X)
    net[h].bias = bias - 1e-6
    assert_allclose(found[..., -1] / net[h].temperature, (above - net.predict(X)) / 2e-6, atol=1e-6, rtol=1e-6)
    assert_allclose(found[..., list(net).index(h)], found[..., -1])


@pytest.mark.parametrize("output_activation", ["tanh", "softmax"])
@pytest.mark.parametrize("rows", [1, 70])
def test_many_outputs_by_few_neurons(output_activation, rows):
    G = ng.topology.layered([2, 30, 20, 12], shortcuts=True)
    G.add_edge("y0", "y1")
    net = ng.Network(G, output_activation=output_activation, seed=0)
    net.initialize((-0.4, 0.4))
    X, few = data_for(net, rows)[0], ["h3", "y0", "x1"]
    assert_allclose(net.jacobian(X), differences(net, X), atol=1e-8)
    assert_allclose(net.jacobian(X, few), net.jacobian(X, few * 4)[..., :3], atol=1e-14)  # forward, and backward


def test_a_silent_neuron_still_has_an_influence():
    net = ng.Network([("x", "h", -1), ("h", "y", 3), ("y", "z", 2)], outputs=["y", "z"], hidden_activation="relu")
    assert net.jacobian(1, neurons=["x", "h", "y", "z"]).tolist() == [[0, 3, 1, 0], [0, 6, 2, 1]]


def test_shapes_and_errors():
    net = small()
    assert net.jacobian([1, 2, 3]).shape == (2, 3)
    assert net.jacobian(np.empty((0, 3))).shape == (0, 2, 3)
    assert net.jacobian(np.eye(3), neurons=[]).shape == (3, 2, 0)
    assert linear([("x", "y", 2)]).jacobian([1, 2]).tolist() == [[[2]], [[2]]]
    with pytest.raises(ng.TopologyError, match="no neuron 'nobody'"):
        net.jacobian([1, 2, 3], neurons="nobody")
    with pytest.raises(ng.DataError, match="row 0, column 1"):
        net.jacobian([1, np.nan, 3])
