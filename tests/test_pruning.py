"""Which edges `prune` and `rewire` remove."""

import tracemalloc

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from sklearn.metrics import r2_score

import neurograph as ng
from neurograph.graph.learned import TOPOLOGY_ROWS
from tests.samples import data_for, linear, networks

REMOVERS = {
    "magnitude": ng.prune,
    "saliency": lambda net, fraction: ng.prune(net, fraction, data_for(net, 20)[0]),
    "rewire": ng.rewire,
}


@pytest.mark.parametrize("seed", range(3))
def test_pruned_wide_network_keeps_its_score(seed):
    X = np.random.default_rng(seed).normal(size=(400, 10))
    y = X.sum(axis=1) / 3
    trained = ng.Network(ng.topology.layered([10, 64, 1]), seed=seed)
    trained.fit(X, y, epochs=100)
    for data in (), (X,), (X, y):
        net = trained.copy()
        assert len(ng.prune(net, 0.6, *data).removed) == round(0.6 * 704)
        assert r2_score(y, net.predict(X)) > 0.85


@pytest.mark.parametrize("method", REMOVERS)
def test_dead_edge_is_removed_first(method):
    net = ng.Network([("x", "dead", 5), ("x", "y", 1)], outputs=["y"], seed=0)
    assert REMOVERS[method](net, 0.5).removed == [("x", "dead")]


@pytest.mark.parametrize("method", REMOVERS)
def test_edges_that_a_removal_makes_dead_are_removed_next(method):
    net = linear([("a", "h", 5), ("b", "h", 5), ("h", "y", 0.001), ("a", "y", 1), ("b", "y", 0.5), ("c", "y", 1)])
    net.add_neuron("spare")
    assert set(REMOVERS[method](net, 0.5).removed) == {("a", "h"), ("b", "h"), ("h", "y")}


@pytest.mark.parametrize("method", REMOVERS)
def test_edges_that_a_removal_makes_constant_are_folded_into_biases(method):
    net = linear([("a", "h", 0.001), ("h", "y", 5), ("a", "y", 1), ("b", "y", 1)])
    net["h"].bias = 2
    net.add_neuron("spare")
    assert set(REMOVERS[method](net, 0.5).removed) == {("a", "h"), ("h", "y")}
    assert net.predict([1, 2]) == pytest.approx(13)


def test_constant_is_measured_before_its_own_edges_are_removed():
    net = linear([("c", "d", 3), ("d", "y", 5), ("x", "y", 1)], inputs=["x"])
    net["c"].bias = 2
    net["d"].bias_frozen = True
    assert len(ng.prune(net, 1).removed) == 2
    assert net.predict(1) == pytest.approx(31)


def test_constant_into_frozen_bias_is_ranked_by_its_weight():
    net = linear([("c", "y", 5), ("a", "y", 1), ("b", "y", 2)], inputs=["a", "b"])
    net["c"].bias = 2
    net["y"].bias_frozen = True
    assert ng.prune(net, 1 / 3).removed == [("a", "y")]
    assert net.predict([1, 1]) == pytest.approx(12)


@given(networks())
def test_removing_dead_and_constant_edges_keeps_predictions(net):
    G = net.graph
    live = set(net.outputs).union(*(nx.ancestors(G, h) for h in net.outputs))
    varying = set(net.inputs).union(*(nx.descendants(G, h) for h in net.inputs))
    trainable = [(u, v) for u, v, frozen in G.edges(data="frozen") if not frozen]
    inactive = [(u, v) for u, v in trainable if v not in live or not (u in varying or net[v].bias_frozen)]
    X = data_for(net, 4)[0]
    expected = net.predict(X)
    assert len(ng.prune(net, len(inactive) / max(len(trainable), 1)).removed) == len(inactive)
    assert_allclose(net.predict(X), expected, atol=1e-12)


def test_magnitudes_are_compared_within_each_neuron():
    net = linear([("a", "y", 0.01), ("b", "y", 0.02), ("c", "y", 0.02), ("a", "z", 20), ("b", "z", 10), ("c", "z", 20)])
    assert set(ng.prune(net, 1 / 3).removed) == {("a", "y"), ("b", "z")}


@pytest.mark.parametrize("method", REMOVERS)
def test_every_output_keeps_a_path(method):
    net = ng.Network(ng.topology.layered([4, 6, 6, 3], density=0.5, seed=0), seed=0)
    remaining = nx.DiGraph(net.graph)
    remaining.remove_edges_from(REMOVERS[method](net, 1).removed)
    assert remaining.number_of_edges() <= 3 * 3
    assert all(nx.ancestors(remaining, h) & set(net.inputs) for h in net.outputs)


def test_shortest_path_is_kept_if_the_strongest_has_too_many_edges():
    edges = [("x", "g", 1), ("g", "h", 1), ("h", "y", 1), ("x", "y", 0.1)]
    assert ng.prune(linear(edges), 0.25).removed == [("x", "y")]
    assert ng.prune(linear(edges), 0.75).removed == [("x", "g"), ("g", "h"), ("h", "y")]


def test_tie_on_the_only_path_is_kept():
    loop = nx.DiGraph([("x", "h"), ("h", "h"), ("h", "y")])
    net = ng.Network(ng.topology.unroll(loop, ["x"], ["y"], 3), seed=0)
    ng.prune(net, 1)
    assert nx.has_path(net.graph, "x", "y")
    assert net.graph.out_degree["x"] == 3


EDITS = {
    "magnitude": lambda net, fraction, X, y: ng.prune(net, fraction),
    "saliency": ng.prune,
    "random growth": lambda net, fraction, X, y: ng.rewire(net, fraction),
    "gradient growth": ng.rewire,
    "callback": lambda net, fraction, X, y: net.fit(X, y, epochs=2, callbacks=ng.Rewiring(fraction)),
}


@pytest.mark.parametrize("method", EDITS)
def test_learned_topology_is_refused_on_its_training_rows(method):
    net = ng.Network(ng.topology.layered([4, 6, 1], density=0.6, seed=0), seed=0)
    X, y = data_for(net, 30)
    if method in ("magnitude", "random growth"):  # the others see the rows themselves
        net.fit(X, y, epochs=2)
    EDITS[method](net, 0, X, y)
    assert TOPOLOGY_ROWS not in net.graph.graph
    EDITS[method](net, 0.3, X, y)
    options = {"seeds": 1, "epochs": 1, "workers": 1}
    for G in net.graph, ng.topology.shuffle(net.graph, 0), ng.topology.from_graph(net.graph, net.inputs, net.outputs):
        with pytest.raises(ng.NeurographError, match="rows"):
            ng.compare({"learned": G}, X, y, **options)
    ng.compare({"learned": net.graph}, *data_for(net, 30, seed=1), **options)


@pytest.mark.parametrize("edit", [ng.prune, ng.rewire])
@pytest.mark.parametrize("outputs", [[2, 0, 1], ["ill"]])
def test_class_labels_are_encoded_once(edit, outputs):
    X = np.random.default_rng(0).normal(size=(60, 4))
    is_binary = len(outputs) == 1
    targets = (X[:, :1] > 0).astype(float) if is_binary else np.eye(3)[X[:, :3].argmax(axis=1)]
    labels = np.where(targets[:, 0], "ill", "well") if is_binary else np.array(outputs)[targets.argmax(axis=1)]
    changes = []
    for names, y in (outputs, labels), (len(outputs), targets):
        G = ng.topology.layered([4, 5, names], density=0.6, seed=0)
        net = ng.Network(G, output_activation="sigmoid" if is_binary else "softmax", seed=0)
        net.fit(X, y, epochs=5)
        node_indices = {h: i for i, h in enumerate(G)}
        change = edit(net, 0.3, X, y)
        changes.append([(node_indices[u], node_indices[v]) for u, v in change.removed + change.added])
    assert changes[0] == changes[1] != []


@pytest.mark.parametrize("edit", [ng.prune, ng.rewire])
def test_memory_does_not_grow_with_rows_times_classes(edit):
    row_count = 20_000
    class_count = 500
    X = np.random.default_rng(0).normal(size=(row_count, 3))
    y = np.arange(row_count) % class_count
    net = ng.Network(ng.topology.layered([3, class_count], density=0.7, seed=0), output_activation="softmax", seed=0)
    edit(net.copy(), 0.1, X[:1000], y[:1000])  # loads the kernels
    tracemalloc.start()
    try:
        assert edit(net, 0.1, X, y).removed
        assert tracemalloc.get_traced_memory()[1] < row_count * class_count  # an eighth of one float64 table
    finally:
        tracemalloc.stop()
