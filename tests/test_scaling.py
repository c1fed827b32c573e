"""Scaling of columns: by a first fit, and by `standardize`."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

import neurograph as ng
from neurograph.sklearn import GraphRegressor
from neurograph.topology import layered
from tests.samples import compute_r2, data_for, linear, list_copies, measure_peak_bytes, networks, snapshot

X = np.random.default_rng(0).normal(size=(300, 3))
SIGNAL = X[:, 0] + np.sin(X[:, 1])
SPREAD = X[:, :2] * [1, 10] + [3, -20]


def create_network(**options):
    return ng.Network(layered([3, 16, 1]), seed=0, **options)


def list_scaled_neurons(net):
    return [h for h, attributes in net.graph.nodes.items() if "scale" in attributes]


@pytest.mark.parametrize(
    ("inputs", "targets", "options"),
    [
        (X, 300_000 + 50_000 * X[:, 0], {}),
        (X, 1e-5 * SIGNAL, {}),
        (1e-4 * X, SIGNAL, {}),
        (1e4 * X, SIGNAL, {}),
        (5 + 1e-3 * X, SIGNAL, {}),
        (7 + 0.35 * X, np.sin(2 * X[:, 0]), {}),
        (X * [1e4, 1e-4, 1], SIGNAL, {}),
        (1.7e9 + X, SIGNAL, {"dtype": "float32"}),
        (X, 1e5 * np.exp(X[:, 0] / 3), {"output_activation": "softplus"}),
    ],
)
def test_first_fit_learns_data_of_any_scale(inputs, targets, options):
    net = create_network(**options)
    net.fit(inputs, targets)
    assert compute_r2(net, inputs, targets) > 0.9


def test_grow_cascade_scales_too():
    net = ng.Network(inputs=["x0", "x1", "x2"], outputs=["y"], seed=0)
    ng.grow_cascade(net, 1e-4 * X, 3e7 + 5e6 * SIGNAL, max_neurons=1, epochs=50)
    assert compute_r2(net, 1e-4 * X, 3e7 + 5e6 * SIGNAL) > 0.9


@pytest.mark.parametrize(
    "inputs",
    [X, X > 2, np.abs(X) / 4, np.r_[X[1:], [[1e6, 0, 0]]], np.c_[X[:, :2], np.ones(300)], X[:2] / 20, X[:1] / 100],
)
def test_unit_sized_data_is_not_scaled(inputs):
    net = create_network()
    textbook = net.copy()
    net.fit(inputs, SIGNAL[: len(inputs)], epochs=2)
    textbook.fit(inputs, SIGNAL[: len(inputs)], epochs=2, standardize=False)
    assert list_scaled_neurons(net) == []
    assert_array_equal(net.parameters, textbook.parameters)


def assign_weights(net):
    net.parameters = np.linspace(-1, 1, len(net.parameters))


@pytest.mark.parametrize(
    ("prepare", "options"),
    [(assign_weights, {}), (lambda net: None, {"standardize": False}), (lambda net: net.fit(X, SIGNAL, epochs=1), {})],
)
def test_given_or_trained_weights_follow_the_textbook_rule(prepare, options):
    net = create_network()
    prepare(net)
    expected = net.parameters - 1e-9 * net.gradients(1e4 * X, 1e4 * SIGNAL).vector
    net.fit(1e4 * X, 1e4 * SIGNAL, optimizer=ng.SGD(1e-9), batch_size=None, epochs=1, **options)
    assert list_scaled_neurons(net) == []
    assert_allclose(net.parameters, expected, rtol=1e-12)


def test_only_columns_that_need_it_and_have_mostly_drawn_weights_are_scaled():
    net = ng.Network(layered([6, 4, 1]), seed=0)
    net.connect("x0", ["h0", "h1"], weight=0.001)
    net.connect("x1", "h0", bounds=(-5, 5))
    net.connect("x2", "h0", weight=0.001, frozen=True)
    net.connect("x3", "h0", bounds=(0, None))
    net.connect("x4", "h0", weight=0.001)
    net.fit(np.c_[1e4 * X, 1e4 * X[:, :2], X[:, 0]], SIGNAL, epochs=1)
    assert list_scaled_neurons(net) == ["x3", "x4"]


@pytest.mark.parametrize(
    "derive",
    [
        lambda net: ng.Network(net.graph, seed=0),
        lambda net: ng.Network(net.graph.copy(), seed=0),
        lambda net: ng.Network(net.graph.subgraph(set(net) - {"h0"}), seed=0),
        lambda net: net.connect("x0", "y0", weight=0) or net,
    ],
)
def test_weights_stay_drawn_in_a_copy_and_beside_a_given_one(derive):
    net = derive(create_network())
    net.fit(1e3 * X, 3e5 + 5e4 * SIGNAL)
    assert compute_r2(net, 1e3 * X, 3e5 + 5e4 * SIGNAL) > 0.9


def test_estimator_scales_a_rectified_output():
    model = GraphRegressor(create_network(output_activation="relu"), random_state=0)
    assert model.fit(X, 3e5 + 5e4 * X[:, 0]).score(X, 3e5 + 5e4 * X[:, 0]) > 0.9


def test_scaling_uses_only_the_training_rows():
    net = create_network()
    weight = np.arange(300) < 200
    net.fit(np.where(weight[:, None], 1e4 * X, 1e9), SIGNAL, sample_weight=weight, epochs=1, validation=(X, SIGNAL))
    assert (net["x0"].shift, net["x0"].scale) == pytest.approx((1e4 * X[:200, 0].mean(), 1e4 * X[:200, 0].std()))


def test_untrained_copies_and_json_files_scale_as_the_original(tmp_path):
    net = create_network()
    net.connect("x0", net.hidden, weight=0.001)
    copy, unpickled, _, from_json, _ = list_copies(net, tmp_path)
    for each in net, copy, unpickled, from_json:
        each.fit(1e4 * X, SIGNAL, epochs=1)
        assert list_scaled_neurons(each) == ["x1", "x2"]
        assert_array_equal(each.parameters, net.parameters)


def test_initialize_lets_fit_scale_anew():
    net = create_network()
    net.fit(1e4 * X, SIGNAL, epochs=1)
    net.initialize()
    net.fit(1e-4 * X, SIGNAL)
    assert compute_r2(net, 1e-4 * X, SIGNAL) > 0.9


@pytest.mark.parametrize(
    "options",
    [{"validation": (X, SIGNAL[1:])}, {"optimizer": ng.SGD(lambda epoch: {}["rate"])}, {"optimizer": ng.SGD(1e300)}],
)
def test_failed_fit_scales_and_records_nothing(options):
    net = create_network()
    before = snapshot(net)
    with pytest.raises((ng.NeurographError, KeyError)):
        net.fit(pd.DataFrame(1e4 * X, columns=list("abc")), SIGNAL, **options)
    assert snapshot(net) == before
    assert_array_equal(net.predict(X), create_network().predict(X))


def create_graph(edges, **node_attributes):
    G = nx.DiGraph(edges)
    nx.set_node_attributes(G, node_attributes)
    return G


A, B = SPREAD.T
TIE = {"tie": "w"}
CONSTRAINED_CASES = {
    "tied inputs": (create_graph([("a", "y", TIE), ("b", "y", TIE)]), A + B),
    "tied outputs": (create_graph([("a", "y", TIE), ("a", "z", TIE), ("b", "z")]), np.c_[2 * A, 2 * A + 30 * B]),
    "input tied to hidden": (
        create_graph([("a", "y", TIE), ("b", "h", {"weight": 1, "frozen": True}), ("h", "y", TIE)]),
        3 * (A + B),
    ),
    "tied biases": (
        create_graph([("a", "y"), ("b", "z")], y={"bias_tie": "b"}, z={"bias_tie": "b"}),
        np.c_[2 * A + 40, 3 * B + 40],
    ),
    "frozen bias": (create_graph([("a", "y"), ("b", "y")], y={"bias": 50, "bias_frozen": True}), 2 * A - B + 50),
    "frozen weight": (create_graph([("a", "y"), ("b", "y", {"weight": 2, "frozen": True})]), 3 * A + 2 * B),
}


@pytest.mark.parametrize("case", CONSTRAINED_CASES)
def test_scaling_keeps_what_constraints_mean(case):
    G, y = CONSTRAINED_CASES[case]
    options = {"optimizer": ng.LevenbergMarquardt(), "l2": 0}
    model = GraphRegressor(G, hidden_activation="identity", validation=None, random_state=0, **options).fit(SPREAD, y)
    assert_allclose(model.predict(SPREAD), y, atol=1e-6)
    net = linear(G, seed=0)
    net.fit(SPREAD, y, **options)
    assert_allclose(net.predict(SPREAD).reshape(y.shape), y, atol=1e-6)


def test_tied_columns_with_different_means_are_learned():
    inputs = X[:, :2] * [1, 10] + [0, 1000]
    net = linear([("a", "y", TIE), ("b", "y", TIE)], seed=0)
    net.fit(inputs, inputs.sum(axis=1))
    assert compute_r2(net, inputs, inputs.sum(axis=1)) > 0.999


def test_bounds_hold_in_raw_units():
    G = create_graph([("a", "y", {"bounds": (0, 1)}), ("b", "y", {"bounds": (0, 1)})])
    model = GraphRegressor(G, optimizer=ng.LBFGS(), random_state=0).fit(SPREAD, 3 * A + 2 * B)
    assert_allclose(model.network_.jacobian([0, 0]), [[1, 1]])


def test_standardize_keeps_a_trained_neuron_that_has_one_new_edge():
    net = create_network()
    net.fit(X, 5 + SIGNAL)
    extended = ng.Network(net.graph, seed=0)
    extended.connect("x0", "y0")
    expected = extended.predict(X)
    extended.standardize(X + 5, 5 + SIGNAL)
    assert_allclose(extended.predict(X), expected, atol=1e-12)


def test_frozen_zero_bias_keeps_the_line_through_the_origin():
    net = linear(create_graph([("a", "y")], y={"bias_frozen": True}), seed=0)
    net.fit(100 + A, 5000 + A, optimizer=ng.LBFGS())
    assert net.predict(0) == 0


@given(networks())
def test_standardize_keeps_the_predictions_of_given_weights(net):
    inputs, targets = data_for(net, 20)
    inputs = 3 * inputs + 10
    expected = net.predict(inputs)
    for factor in 50, 2:  # the second call starts from the units of the first
        net.standardize(factor * inputs, factor * targets if net.graph.graph["loss"] != "cross_entropy" else None)
        assert_allclose(net.predict(inputs), expected, rtol=1e-7, atol=1e-7)


def test_standardize_keeps_a_trained_model_that_was_copied_or_loaded(tmp_path):
    net = create_network()
    net.fit(X, SIGNAL, epochs=5)
    for copy in list_copies(net, tmp_path)[2::2]:
        copy.standardize(3 * X + 1, 10 * SIGNAL)
        assert copy["x0"].scale == pytest.approx(3 * X[:, 0].std())
        assert_allclose(copy.predict(X), net.predict(X), atol=1e-12)


def test_standardize_converts_given_ties_and_bounds():
    net = linear([("a", "y", {"weight": 1, "tie": "w", "bounds": (0, 2)}), ("b", "y", {"weight": 1, "tie": "w"})])
    net.standardize(SPREAD, 7 * (A + B))
    assert_allclose(net.predict(SPREAD).ravel(), A + B)
    net.fit(SPREAD, 7 * (A + B), optimizer=ng.LBFGS())
    assert_allclose(net.jacobian([0, 0]), [[2, 2]])


def test_standardize_refuses_given_weights_that_it_cannot_convert():
    net = ng.Network([("x", "h", {"weight": 0.5, "tie": "w"}), ("h", "y", {"weight": 0.5, "tie": "w"})])
    before = snapshot(net)
    with pytest.raises(ng.OptionError, match="would change the predictions"):
        net.standardize(B, B)
    assert snapshot(net) == before


def test_standardize_makes_one_pass_in_chunks():
    rng = np.random.default_rng(0)
    table = rng.normal(1e6, [1, 1e3, 1e-3], (400_000, 3))
    weight = rng.uniform(size=len(table))
    net = create_network()
    net.standardize(X)  # compiles
    assert measure_peak_bytes(lambda: net.standardize(table)) < table.nbytes / 5
    assert_allclose([net[h].scale for h in net.inputs], table.std(axis=0), rtol=1e-6)
    net.standardize(table, sample_weight=weight)
    mean = 1e6 + np.average(table - 1e6, axis=0, weights=weight)
    assert_allclose([net[h].shift for h in net.inputs], mean, rtol=1e-14)
    assert_allclose([net[h].scale ** 2 for h in net.inputs], np.average((table - mean) ** 2, 0, weight), rtol=1e-6)


@pytest.mark.parametrize(
    ("activation", "targets", "message"),
    [
        ("sigmoid", np.linspace(20, 70, 300), "from 20 to 70.*sigmoid activation only gives 0 to 1"),
        ("sigmoid", np.sign(SIGNAL), "from -1 to 1"),
        ("sigmoid", 1 + (SIGNAL > 0), "from 1 to 2"),
        ("sigmoid", np.r_[2, SIGNAL[1:] > 0], "from 0 to 2"),
        ("sigmoid", 1.1 + X[:, 0] / 100, "only gives 0 to 1"),
        ("tanh", 3 * SIGNAL, "only gives -1 to 1"),
        ("relu", SIGNAL, "only gives 0 to inf"),
        ("softplus", 1e-4 * SIGNAL, "only gives 0 to inf"),
    ],
)
def test_targets_out_of_range_are_refused(activation, targets, message):
    net = create_network(output_activation=activation)
    for call in net.fit, lambda *data: ng.grow_cascade(net, *data), GraphRegressor(net).fit:
        with pytest.raises(ng.DataError, match=message):
            call(X, targets)


@pytest.mark.parametrize(("activation", "clean"), [("sigmoid", 1.0 * (SIGNAL > 0)), ("relu", np.maximum(SIGNAL, 0))])
def test_noise_past_the_range_is_accepted(activation, clean):
    net = create_network(output_activation=activation)
    net.fit(X, clean + np.random.default_rng(1).normal(0, 0.1, 300))
    assert compute_r2(net, X, clean) > 0.9
