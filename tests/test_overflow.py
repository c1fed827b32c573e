"""A value that overflows reaches only the neurons that it has a path to."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import neurograph as ng
from tests import oracle
from tests.samples import data_for

EACH_DTYPE = pytest.mark.parametrize("dtype", ["float32", "float64"])
EACH_ROW_COUNT = pytest.mark.parametrize("row_count", [1, 70])
TOLERANCES = {"float32": 1e-4, "float64": 1e-10}
WIDTH = 20
INPUTS = [f"x{index}" for index in range(WIDTH)]
HIDDEN = [f"h{index}" for index in range(WIDTH)]
OUTPUTS = [f"y{index}" for index in range(WIDTH)]


def build_network(dtype, output_activation="identity", first_activation="identity"):
    """Return dense layers in which x9 feeds only h9, with weight 100, and h9 feeds only y0. The rest are gaps."""
    G = ng.topology.layered([WIDTH] * 3)
    G.remove_edges_from([("x9", h) for h in HIDDEN if h != "h9"] + [("h9", y) for y in OUTPUTS[1:]])
    net = ng.Network(G, hidden_activation="identity", output_activation=output_activation, dtype=dtype, seed=0)
    net.initialize((-0.3, 0.3))
    net.graph.edges["x9", "h9"]["weight"] = 100
    net["h9"].activation = first_activation
    net["y0"].activation = "identity"
    assert net._model.plan.wiring.has_gaps
    return net


def add_overflow(X, dtype):
    """Return a copy of `X` whose last row makes h9 infinite."""
    overflowing = X.copy()
    overflowing[-1, 9] = np.finfo(dtype).max / 2
    return overflowing


def assert_close(actual, expected, dtype):
    assert np.isfinite(expected).all()
    assert_allclose(actual, expected, rtol=TOLERANCES[dtype], atol=TOLERANCES[dtype])


@EACH_DTYPE
@EACH_ROW_COUNT
@pytest.mark.parametrize("activation", ["identity", "step"])  # a step maps NaN to 0
def test_predict_is_unaffected_without_a_path(dtype, row_count, activation):
    net = build_network(dtype, activation)
    X = data_for(net, row_count)[0]
    G = nx.DiGraph(net.graph)
    expected = np.array([oracle.walk(G, x).prediction[1:] for x in X])
    overflowing = add_overflow(X, dtype)
    prediction = net.predict(overflowing)
    assert np.isinf(prediction[-1, 0])
    assert_close(prediction[:, 1:], expected, dtype)
    assert_close(net.predict(overflowing, neurons=OUTPUTS[1:]), expected, dtype)


def test_predict_after_an_overflow_uses_the_current_weights_and_rejects_nan():
    net = build_network("float64")
    x = add_overflow(data_for(net, 1)[0], "float64")[0]
    before = net.predict(x)[1]
    net["y1"].bias += 5
    assert net.predict(x)[1] == pytest.approx(before + 5)
    x[3] = np.nan
    with pytest.raises(ng.DataError, match="nan"):
        net.predict(x)


@EACH_DTYPE
@pytest.mark.parametrize("row_count", [1, 70, 5000])  # the last is shared among threads
def test_evaluate_is_unaffected_by_an_overflow_with_a_missing_target(dtype, row_count):
    net = build_network(dtype)
    X, Y = data_for(net, row_count)
    Y[:, 0] = np.nan
    expected = np.mean(np.sum((net.predict(X) - Y)[:, 1:] ** 2, axis=1)) / 2
    assert_close(net.evaluate(add_overflow(X, dtype), Y, missing="ignore"), expected, dtype)


@EACH_DTYPE
@EACH_ROW_COUNT
def test_gradients_are_unaffected_without_a_path(dtype, row_count):
    net = build_network(dtype)
    X, Y = data_for(net, row_count)
    expected = oracle.batch(net.graph, X, Y)[2]
    gradients = net.gradients(add_overflow(X, dtype), Y)
    edges = list(net.graph.in_edges(OUTPUTS[1:]))
    assert_close([gradients.weight[edge] for edge in edges], [expected["weight", *edge] for edge in edges], dtype)


@EACH_DTYPE
@EACH_ROW_COUNT
def test_overflowing_delta_does_not_cross_a_gap(dtype, row_count):
    net = build_network(dtype, "sigmoid")
    net["y0"].activation = "sigmoid"
    X, Y = data_for(net, row_count)
    expected = oracle.batch(net.graph, X, Y)[2]["bias", "h9"]
    expected_delta = oracle.walk(net.graph, X[0], Y[0]).delta["x9"]
    net["y1"].activation = "identity"
    net["y1"].bias = float(np.finfo(dtype).max) * 0.9
    Y[:, 1] = -net["y1"].bias  # t − o overflows, while every o is finite
    gradients = net.gradients(X, Y)
    assert not np.isfinite(gradients.bias["y1"])
    assert_close(gradients.bias["h9"], expected, dtype)
    assert_close(net.trace(X[0], Y[0]).delta["x9"], expected_delta, dtype)


@EACH_DTYPE
@EACH_ROW_COUNT
@pytest.mark.parametrize("neurons", [INPUTS, INPUTS[8:10]], ids=["reverse mode", "forward mode"])
@pytest.mark.parametrize("first_activation", ["identity", "silu"])  # the slope of silu at infinity is NaN
def test_jacobian_is_unaffected_without_a_path(dtype, row_count, neurons, first_activation):
    net = build_network(dtype, "relu", first_activation)  # the slope of relu at NaN is 0
    X = data_for(net, row_count)[0]
    weights = nx.to_numpy_array(net.graph, INPUTS + HIDDEN + OUTPUTS)
    linear_map = (weights @ weights)[[INPUTS.index(x) for x in neurons], 2 * WIDTH :].T
    expected = (net.predict(X) > 0)[:, :, None] * linear_map
    assert_close(net.jacobian(add_overflow(X, dtype), neurons)[:, 1:], expected[:, 1:], dtype)


@EACH_DTYPE
def test_trace_is_unaffected_without_a_path(dtype):
    net = build_network(dtype)
    X, Y = data_for(net, 1)
    expected = oracle.walk(net.graph, X[0], Y[0])
    trace = net.trace(add_overflow(X, dtype)[0], Y[0])
    assert_close([trace.output[y] for y in OUTPUTS[1:]], [expected.output[y] for y in OUTPUTS[1:]], dtype)
    assert_close([trace.delta[y] for y in OUTPUTS[1:]], [expected.delta[y] for y in OUTPUTS[1:]], dtype)
    assert_close(trace.updates(1).weight["h2", "y1"], expected.delta["y1"] * expected.output["h2"], dtype)


def test_levenberg_marquardt_is_unaffected_by_an_overflow_that_reaches_no_output():
    nets = [build_network("float64"), build_network("float64")]
    X, Y = data_for(nets[0], 10)
    for net, inputs in zip(nets, [X, add_overflow(X, "float64")], strict=True):
        net.graph.remove_edge("h9", "y0")
        net.fit(inputs, Y, optimizer=ng.LevenbergMarquardt(), epochs=1)
    assert_close(nets[1].parameters, nets[0].parameters, "float64")


def get_gap_values(net):
    return np.delete(net._model.values, net._model.plan.parameters.slot)


@EACH_DTYPE
@pytest.mark.parametrize(
    "optimizer", [ng.SGD(0.1), ng.SGD(0.1, momentum=0.9, clip=1), ng.Adam(), ng.Rprop(), ng.LBFGS()], ids=repr
)
def test_gaps_stay_zero_when_gradients_overflow(dtype, optimizer):
    net = build_network(dtype)
    X, Y = data_for(net, 70)
    with pytest.raises(ng.DivergenceError):
        net.fit(add_overflow(X, dtype), Y, optimizer=optimizer, epochs=2)
    assert_array_equal(get_gap_values(net), 0)


@EACH_DTYPE
@pytest.mark.filterwarnings("ignore:.*saturated:UserWarning")
def test_gaps_stay_zero_when_only_their_gradients_overflow(dtype):
    net = build_network(dtype, first_activation="tanh")  # h9 saturates, so the edge from x9 has gradient 0
    X, Y = data_for(net, 600)
    X[:, 9] = np.finfo(dtype).max / 200
    Y *= 1e4
    assert np.isfinite(net.gradients(X, Y).vector).all()
    net.fit(X, Y, optimizer=ng.Adam(), epochs=2)
    assert_array_equal(get_gap_values(net), 0)
