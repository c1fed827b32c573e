"""Networks and data that several test files use."""

import pickle
import tracemalloc

import networkx as nx
import numpy as np
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import neurograph as ng
from tests import oracle

XOR_X, XOR_Y = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0.0, 1, 1, 0])
READOUTS = [
    (None, "squared"),
    (None, "huber"),
    ("sigmoid", "cross_entropy"),
    ("softmax", "cross_entropy"),
    ("softmax", "squared"),
]


def linear(edges, **options):
    return ng.Network(edges, hidden_activation="identity", **options)


def small(seed=0, **options):
    return ng.Network(ng.topology.layered([3, 4, 2], shortcuts=True), seed=seed, **options)


def data_for(net, rows, seed=0):
    rng = np.random.default_rng(seed)
    X, Y = rng.normal(size=(rows, len(net.inputs))), rng.uniform(size=(rows, len(net.outputs)))
    return X, Y / Y.sum(axis=1, keepdims=True) if net[net.outputs[0]].activation == "softmax" else Y


def snapshot(net):
    """Everything about a network that a refused call must leave alone."""
    G = net.graph
    return repr((dict(G.graph), list(G.nodes(data=True)), list(G.edges(data=True))))


def assert_matches_walk(net, X, Y, tolerance):
    prediction, loss, gradient = oracle.batch(net.graph, X, Y)
    found = net.gradients(X, Y)
    close = {"rtol": tolerance, "atol": tolerance}
    assert_allclose(net.predict(X), prediction, **close)
    assert_allclose(net.evaluate(X, Y), loss, **close)
    assert_allclose(found.vector, [gradient[name] for name in net.parameter_names], **close)
    each = [found.weight[name[1:]] if name[0] == "weight" else found.bias[name[1]] for name in gradient]
    assert_allclose(each, list(gradient.values()), **close)


@st.composite
def networks(draw, dtype="float64"):
    """Any DAG: it may have constants, dead ends, unused inputs and outputs that feed other neurons."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    output_activation, loss = draw(st.sampled_from(READOUTS))
    inputs, computed = draw(st.integers(1, 4)), draw(st.integers(2, 12))
    others = range(inputs, inputs + computed)
    outputs = draw(
        st.lists(st.sampled_from(others), min_size=1 + (output_activation == "softmax"), max_size=4, unique=True)
    )
    G = nx.empty_graph(draw(st.permutations(range(others.stop))), nx.DiGraph)
    density = draw(st.sampled_from([0.15, 0.4, 0.7, 1]))
    for h in others:
        activation = (h in outputs and output_activation) or draw(st.sampled_from(oracle.TRAINABLE))
        G.nodes[h].update(activation=activation, bias=rng.normal(0, 0.5), bias_frozen=rng.random() < 0.1)
        if draw(st.booleans()):
            G.nodes[h]["temperature"] = rng.uniform(0.6, 2)
        K = [k for k in rng.permutation(h).tolist() if rng.random() < density]
        G.add_edges_from((k, h, {"weight": rng.normal() / len(K) ** 0.5, "frozen": rng.random() < 0.1}) for k in K)
    return ng.Network(G, inputs=draw(st.permutations(range(inputs))), outputs=outputs, loss=loss, dtype=dtype, seed=0)


def list_copies(net, directory):
    """Return `net` after each way of copying, saving and loading it."""
    paths = [directory / "net.json", directory / "net.graphml"]
    for path in paths:
        ng.save(net, path)
    return [net.copy(), pickle.loads(pickle.dumps(net)), ng.Network(net.graph), *map(ng.load, paths)]


def compute_r2(net, X, y):
    return 1 - np.mean((net.predict(X).ravel() - y) ** 2) / np.var(y)


def measure_peak_bytes(function):
    """Return the most memory that calling `function` allocates at once."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
