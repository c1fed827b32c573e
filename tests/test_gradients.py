"""The engine against the plain walk and against finite differences."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import neurograph as ng
from tests import oracle
from tests.samples import assert_matches_walk, data_for, linear, networks, small

ROWS = st.sampled_from([1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 130])  # around every lane width


@given(networks(), ROWS)
def test_float64_matches_the_walk(net, rows):
    assert_matches_walk(net, *data_for(net, rows), 1e-10)


@given(networks("float32"), ROWS)
def test_float32_matches_the_walk(net, rows):
    X, Y = data_for(net, rows)
    assert net.predict(X).dtype == np.float32
    assert_matches_walk(net, X, Y, 1e-4)


@given(networks())
def test_gradients_match_finite_differences(net):
    X, Y = data_for(net, 5)
    start, claimed, measured = net.parameters, net.gradients(X, Y).vector, []
    for nudge in 1e-6 * np.eye(len(start)):
        net.parameters = start + nudge
        above = net.evaluate(X, Y)
        net.parameters = start - nudge
        measured.append((above - net.evaluate(X, Y)) / 2e-6)
    assert_allclose(claimed, measured, rtol=1e-6, atol=1e-7)


@given(networks())
def test_trace_matches_the_walk(net):
    (x,), (t,) = data_for(net, 1)
    trace, expected = net.trace(x, t), oracle.walk(net.graph, x, t)
    for part in "net", "output", "delta", "loss":
        assert getattr(trace, part) == pytest.approx(getattr(expected, part), rel=1e-10, abs=1e-10)
    assert all(trace.order.index(v) < trace.order.index(u) for u, v in net.graph.edges)
    assert_allclose(net.predict([x], neurons=list(net))[0], [expected.output[h] for h in net], atol=1e-10)


@given(networks())
def test_check_gradients_accepts_any_network(net):
    before = net.parameters
    assert ng.check_gradients(net, *data_for(net, 5)) <= 1e-5
    assert_array_equal(net.parameters, before)


def test_check_gradients_accepts_float32_and_relus_on_their_kink():
    net = small(hidden_activation="relu", dtype="float32")
    assert ng.check_gradients(net, np.zeros((2, 3)), np.ones((2, 2))) <= 1e-5


@pytest.mark.parametrize("position", [0, 13, -1])
def test_check_gradients_rejects_a_twentieth_of_a_percent(monkeypatch, position):
    honest, net = ng.Network.gradients, small()

    def slightly_wrong(self, X, y, **options):
        gradients = honest(self, X, y, **options)
        gradients.vector[position] *= 1.0005
        return gradients

    monkeypatch.setattr(ng.Network, "gradients", slightly_wrong)
    with pytest.raises(ng.GradientError) as error:
        ng.check_gradients(net, *data_for(net, 8))
    assert str(net.parameter_names[position]) in str(error.value)


def test_a_constant_neuron_counts():
    net = linear([("x", "y", 2), ("c", "y", 0.5)], inputs=["x"])
    net["c"].bias = 3
    assert net.predict(1) == [3.5]
    assert net.gradients(1, 0).bias["c"] == 3.5 * 0.5


def test_a_dead_end_is_no_output():
    net = linear([("x", "y", 2), ("x", "d", 5)], outputs=["y"])
    assert net.predict([1, 2]).tolist() == [[2], [4]]
    assert net.gradients(1, 0).weight["x", "d"] == 0
    assert net.summary().endswith("dead (no path to an output): 'd'")


def test_an_output_that_feeds_an_output_takes_both_terms():
    net = linear([("x", "y1", 2), ("y1", "y2", 3)], outputs=["y1", "y2"])
    assert net.predict(1).tolist() == [2, 6]
    assert net.gradients(1, [0, 0]).weight == {("x", "y1"): 20, ("y1", "y2"): 12}


def test_a_reused_neuron_is_visited_once():
    G = nx.DiGraph()
    for i in range(30):
        G.add_edges_from([(i, (i, "a")), (i, (i, "b")), ((i, "a"), i + 1), ((i, "b"), i + 1)], weight=1)
    assert linear(G).trace(0, 1).delta[0] == 2**30


def test_asking_twice_does_not_inflate_gradients():
    net = small()
    first, second = net.gradients(*data_for(net, 5)), net.gradients(*data_for(net, 5))
    kept = first.vector.copy()
    other = net.gradients(*data_for(net, 5, seed=1))
    assert_array_equal(first.vector, kept)
    assert_array_equal(second.vector, kept)
    assert first.weight == second.weight != other.weight


def test_softmax_of_huge_logits():
    net = ng.Network([("x", "a", 1000), ("x", "b", 0), ("x", "c", -1000)], output_activation="softmax")
    assert net.predict(1).tolist() == [1, 0, 0]
    assert net.predict(1, neurons=["a", "c"]).tolist() == [1000, -1000]
    assert net.evaluate(1, 1) == 1000
    assert net.gradients(1, 1).bias == {"a": 1, "b": -1, "c": 0}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_cross_entropy_of_a_sigmoid_that_has_rounded_to_one(dtype):
    net = ng.Network([("x", "y", 1)], output_activation="sigmoid", loss="cross_entropy", dtype=dtype)
    assert net.predict(50) == 1
    assert net.evaluate(50, 0) == 50
    assert net.gradients(50, 0).bias["y"] == 1


def test_a_step_predicts_but_is_not_trained_through():
    net = ng.Network([("x", "h", 1), ("h", "y", 2)], hidden_activation="step")
    assert net.predict([-1, 0, 1]).ravel().tolist() == [0, 0, 2]
    assert net.trace(1).output["h"] == 1
    for call in net.fit, net.gradients, net.trace:
        with pytest.raises(ng.TopologyError, match=r"'h' is a step.*temperature"):
            call([1], [0])
    net["h"].bias_frozen = net.graph.edges["x", "h"]["frozen"] = True
    assert net.gradients(1, 0).vector.tolist() == [2, 2]
