"""Dense blocks, on awkward sizes and with gaps, against the plain walk."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import neurograph as ng
from tests import oracle
from tests.samples import assert_matches_walk, data_for


def without(G, *edges):
    G.remove_edges_from(edges)
    return G


def thinned(G, share):
    rng = np.random.default_rng(0)
    return without(G, *(edge for edge in G.edges if rng.random() < share))


def with_strays(G):
    """Edges that skip layers, an output that feeds a layer, and a constant among the inputs."""
    G.add_edges_from([("x3", "y1"), ("h2", "y0"), ("x0", "h30"), ("constant", "h1")])
    G.nodes["h5"].update(role="output", column=9)
    return G


WIRINGS = {
    "layers": lambda: ng.topology.layered([17, 33, 13, 5]),
    "long sums": lambda: ng.topology.layered([131, 7, 70, 6]),
    "shortcuts": lambda: ng.topology.layered([9, 21, 18, 7], shortcuts=True),
    "cascade": lambda: ng.topology.cascade(5, 53, 3),
    "one edge missing": lambda: without(ng.topology.layered([16, 16, 16, 2]), ("x7", "h9"), ("h0", "h16")),
    "a fifth missing": lambda: thinned(ng.topology.layered([30, 31, 23, 2]), 0.2),
    "strays": lambda: with_strays(ng.topology.layered([19, 25, 20, 2])),
}
EACH_WIRING = pytest.mark.parametrize("wiring", WIRINGS)
EACH_PRECISION = pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-10), ("float32", 1e-4)])


def dense(wiring, dtype="float64"):
    net = ng.Network(WIRINGS[wiring](), dtype=dtype, seed=0)
    net.initialize((-0.3, 0.3))
    assert len(net._model.plan.wiring.blocks) >= 2
    return net


@EACH_WIRING
@EACH_PRECISION
@pytest.mark.parametrize("rows", [1, 67])
def test_outputs_and_gradients(wiring, dtype, tolerance, rows):
    net = dense(wiring, dtype)
    assert_matches_walk(net, *data_for(net, rows), tolerance)


@EACH_WIRING
@pytest.mark.parametrize("batch_size", [1, 3, 13, 35])
def test_training(wiring, batch_size):
    net = dense(wiring)
    X, Y = data_for(net, batch_size + 2)
    G = net.graph.copy()
    loss = oracle.train(G, X, Y, batch_size, lambda name, gradient: -0.05 * gradient)
    history = net.fit(X, Y, optimizer=ng.SGD(0.05), epochs=1, batch_size=batch_size, shuffle=False)
    assert_allclose(history.loss, [loss], rtol=1e-10)
    assert_allclose(net.parameters, oracle.values(G, net.parameter_names), atol=1e-10)
    assert_matches_walk(net, X[:3], Y[:3], 1e-10)  # so no gap has grown a weight


@EACH_WIRING
def test_a_trace_has_the_deltas_of_the_inputs(wiring):
    net = dense(wiring)
    (x,), (t,) = data_for(net, 1)
    assert net.trace(x, t).delta == pytest.approx(oracle.walk(net.graph, x, t).delta, abs=1e-10)


@settings(max_examples=25)
@given(st.lists(st.integers(1, 45), min_size=2, max_size=4), st.booleans(), st.sampled_from([0, 0.01, 0.3, 0.6]))
def test_any_layers(sizes, shortcuts, missing):
    net = ng.Network(thinned(ng.topology.layered(sizes, shortcuts=shortcuts), missing), seed=0)
    assert_matches_walk(net, *data_for(net, 3), 1e-10)


def test_running_values_follow_an_edge_out_of_a_block():
    net = dense("layers")
    X, Y = data_for(net, 4)
    G, velocity = nx.DiGraph(net.graph), {}

    def momentum(name, gradient):
        velocity[name] = 0.5 * velocity.get(name, 0) - 0.01 * gradient
        return velocity[name]

    for missing in 0, 0.1, 0.8:
        net.fit(X, Y, optimizer=ng.SGD(0.01, momentum=0.5), epochs=1)
        oracle.train(G, X, Y, 4, momentum)
        assert_allclose(net.parameters, oracle.values(G, net.parameter_names), atol=1e-12)
        thinned(net.graph, missing), thinned(G, missing)
    net.fit(X, Y, optimizer=ng.SGD(0.01, momentum=0.5), epochs=1)
    oracle.train(G, X, Y, 4, momentum)
    assert not len(net._model.plan.wiring.blocks)
    assert_allclose(net.parameters, oracle.values(G, net.parameter_names), atol=1e-12)
