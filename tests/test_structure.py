"""Pruning, rewiring, growing and silencing."""

from itertools import product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import neurograph as ng
from tests import oracle
from tests.samples import XOR_X, XOR_Y, data_for, linear, networks, small, snapshot

FRACTIONS = st.floats(0, 1)


def weights(net, frozen=None):
    return {(u, v): e["weight"] for u, v, e in net.graph.edges(data=True) if frozen in (None, bool(e.get("frozen")))}


def find_connected_outputs(G, net):
    return {h for h in net.outputs if nx.ancestors(G, h) & set(net.inputs)}


def has_frozen_in_edge(net, h):
    return any(edge.get("frozen") for edge in net.graph.pred[h].values())


def sparse(seed=0):
    return ng.Network(ng.topology.erdos_renyi(3, 8, 2, edges=25, seed=seed), seed=seed)


@given(networks(), FRACTIONS, st.booleans())
def test_prune_takes_the_promised_count_and_leaves_the_rest(net, fraction, by_saliency):
    connected = find_connected_outputs(net.graph, net)
    before, free = weights(net), weights(net, frozen=False)
    removed = ng.prune(net, fraction, *(data_for(net, 5) if by_saliency else ())).removed
    assert len(removed) <= round(fraction * len(free))
    assert find_connected_outputs(net.graph, net) == connected
    if len(removed) < round(fraction * len(free)):  # what is left is at most one path for each output
        assert len(free) - len(removed) <= len(connected) * nx.dag_longest_path_length(net.graph, weight=None)
        assert all(net.graph.in_degree[v] == 1 or has_frozen_in_edge(net, v) for _, v in weights(net, frozen=False))
    assert set(removed) <= set(free)
    assert weights(net) == {edge: w for edge, w in before.items() if edge not in removed}


@pytest.mark.parametrize("readout", ["identity", "sigmoid", "softmax"])
def test_saliency_finds_the_edges_whose_loss_costs_least(readout):
    loss = "squared" if readout == "identity" else "cross_entropy"
    net = ng.Network(ng.topology.layered([12, 3]), output_activation=readout, loss=loss, seed=0)
    X = data_for(net, 300)[0] * np.geomspace(0.01, 2, 12)
    y, cost = net.predict(X), {}  # a perfect fit, with no gradient to go by
    for edge in net.graph.edges:
        without = net.copy()
        without.disconnect(*edge)
        cost[edge] = without.evaluate(X, y)
    cheapest = set(sorted(cost, key=cost.get)[:18])
    assert len(cheapest - set(ng.prune(net.copy(), 0.5, X, y).removed)) <= 1
    assert len(cheapest - set(ng.prune(net.copy(), 0.5).removed)) > 4


def test_saliency_is_sound_for_a_confident_classifier():
    X, y = load_digits(return_X_y=True)
    net = ng.Network(ng.topology.layered([64, 100, 10]), output_activation="softmax", seed=0)
    net.standardize(X)
    net.fit(X[::2], y[::2], epochs=60)
    ng.prune(net, 0.7, X[::2])
    assert np.mean(net.predict(X[1::2]).argmax(axis=1) == y[1::2]) > 0.9


def test_ties_go_whole_or_stay():
    def tied():
        return linear([("a", "y", {"weight": 0.1, "tie": 1}), ("b", "y", {"tie": 1}), ("c", "y", 1), ("d", "y", 2)])

    assert ng.prune(tied(), 0.25).removed == [("c", "y")]
    assert ng.prune(tied(), 0.5).removed == [("a", "y"), ("b", "y")]
    net = tied()
    net.add_neuron(["g", "h"])
    assert ng.rewire(net, 1).removed == [("c", "y"), ("d", "y")]
    net.graph.edges["a", "y"]["frozen"] = True
    assert not {("a", "y"), ("b", "y")} & set(ng.prune(net, 1).removed)


@given(networks(), st.data())
def test_remove_dead_and_split_edge_keep_the_predictions(net, data):
    X, G = data_for(net, 4)[0], net.graph
    net.standardize(X + 3)
    expected, edges = net.predict(X), G.number_of_edges()
    if edges:
        u, v = data.draw(st.sampled_from(list(G.edges)))
        h = ng.split_edge(net, u, v)
        assert (list(G.pred[h]), list(G.succ[h]), G.number_of_edges()) == ([u], [v], edges + 1)
    frozen = {h: net[h].bias for h in G if net[h].bias_frozen}
    ng.remove_dead(net)
    assert_allclose(net.predict(X), expected, atol=1e-12)
    assert all(net[h].bias == bias for h, bias in frozen.items() if h in net)
    for h in net.hidden:
        assert nx.descendants(G, h) & set(net.outputs)
        assert nx.ancestors(G, h) & set(net.inputs) or nx.descendants(G, h) & set(frozen)


def test_constraints_outlast_the_edges_that_held_them():
    net = ng.Network(inputs=["a", "b", "c"], outputs=["y", "z"])
    net.add_neuron("dead", bias_tie="bias", bias_frozen=True)
    net.add_neuron("constant", bias=1)
    net["y"].bias_tie = net["z"].bias_tie = "bias"
    net.connect("constant", "y", weight=1, frozen=True)
    net.connect("a", "dead", tie="held", weight=2, frozen=True)
    net.connect("b", "dead", tie="bounded", weight=1, bounds=(0, None))
    net.connect("a", "y", tie="held")
    net.connect(["b", "c"], "y", tie="bounded")
    net.connect("c", "z")
    assert ng.remove_dead(net).neurons == ["dead"]
    ng.split_edge(net, "a", "y")
    ng.split_edge(net, "b", "y")
    X = data_for(net, 20)[0]
    net.fit(X, -X[:, 1:], optimizer=ng.SGD(0.1), epochs=100)
    assert (net.jacobian(X[0])[0].tolist(), net["y"].bias) == ([2, 0, 0], 0)


@given(networks(), FRACTIONS, st.booleans(), st.booleans())
def test_rewire_moves_weak_edges_and_makes_no_cycle(net, fraction, by_gradient, deepen):
    before, free = weights(net), weights(net, frozen=False)
    connected = find_connected_outputs(net.graph, net)
    pruned = net.copy()
    change = ng.rewire(net, fraction, *(data_for(net, 5) if by_gradient else ()), deepen=deepen)
    assert len(change.removed) == len(change.added) <= round(fraction * len(free))
    assert set(change.removed) <= set(free)
    pruned.graph.remove_edges_from(change.removed)
    assert find_connected_outputs(pruned.graph, net) == connected
    assert not set(change.added) & set(before)
    kept = {edge: w for edge, w in before.items() if edge not in change.removed}
    assert weights(net) == kept | dict.fromkeys(change.added, 0)
    assert nx.is_directed_acyclic_graph(net.graph)
    assert not any(net.graph.pred[h] for h in net.inputs)


@pytest.mark.parametrize("seed", range(5))
def test_rewire_need_not_deepen(seed):
    net = ng.Network(ng.topology.layered([6, 8, 8, 2], density=0.3, seed=seed), seed=seed)
    for _ in range(10):
        assert len(ng.rewire(net, 0.5, deepen=False).added) == 19
        assert nx.dag_longest_path_length(net.graph) <= 3


def test_growth_by_gradient_takes_the_steepest():
    net = ng.Network(ng.topology.layered([5, 6, 2], edges=16, seed=0), seed=0)
    X, Y, full = *data_for(net, 10), nx.DiGraph(net.graph)
    absent = [edge for edge in ng.topology.layered([5, 6, 2], shortcuts=True).edges if edge not in full.edges]
    full.add_edges_from(absent, weight=0)
    gradient = oracle.batch(full, X, Y)[2]
    steepest = sorted(absent, key=lambda edge: -abs(gradient["weight", *edge]))[:4]
    assert ng.rewire(net, 0.25, X, Y, deepen=False).added == steepest


@pytest.mark.parametrize("callback", [lambda net, history: ng.rewire(net, 0.2), ng.Rewiring(0.4, every=2, until=9)])
def test_rewiring_as_a_callback_follows_the_networks_seed(callback):
    a, b = sparse(), sparse()
    for net in a, b:
        assert len(net.fit(*data_for(net, 40), epochs=10, callbacks=callback).loss) == 10
    assert weights(a) == weights(b)
    assert len(weights(a)) == 25
    assert set(weights(a)) != set(weights(sparse()))


@pytest.mark.parametrize(
    "edit",
    [
        lambda net: ng.prune(net, 0.3),
        lambda net: ng.rewire(net, 0.3),
        lambda net: ng.split_edge(net, "x0", "y0"),
        lambda net: (net.disconnect("h0", net["h0"].successors), ng.remove_dead(net)),
    ],
)
def test_momentum_follows_the_surviving_edges(edit):
    net = small()
    (X, Y), start, options = data_for(net, 8), weights(net), {"optimizer": ng.SGD(0.1, momentum=0.5), "epochs": 1}
    net.fit(X, Y, **options)
    last_step = {edge: w - start[edge] for edge, w in weights(net).items()}
    edit(net)
    last_step["h4", "y0"] = last_step["x0", "y0"]  # the far half of a split edge is that edge
    gradient = oracle.batch(net.graph, X, Y)[2]
    expected = {e: w - 0.1 * gradient["weight", *e] + 0.5 * last_step.get(e, 0) for e, w in weights(net).items()}
    net.fit(X, Y, **options)
    assert weights(net) == pytest.approx(expected, abs=1e-12)


def test_digits_lose_under_two_points_to_pruning_nine_edges_in_ten():
    X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
    net = ng.Network(ng.topology.layered([64, 100, 10]), output_activation="softmax", seed=0)
    net.standardize(X)
    net.fit(X, y, epochs=40, l2=1e-4)
    dense = np.mean(net.predict(X_test).argmax(axis=1) == y_test)
    for _ in range(10):
        ng.prune(net, 1 - 0.1**0.1)
        net.fit(X, y, epochs=20, l2=1e-4)
    assert net.graph.number_of_edges() == pytest.approx(740, abs=1)
    assert np.mean(net.predict(X_test).argmax(axis=1) == y_test) > dense - 0.02 > 0.94


def test_a_cascade_solves_two_spirals_with_few_neurons():
    i = np.arange(97)
    spiral = (6.5 * (104 - i) / 104)[:, None] * np.c_[np.sin(i * np.pi / 16), np.cos(i * np.pi / 16)]
    X, y, sizes = np.r_[spiral, -spiral], np.repeat([1, 0], 97), []
    for seed in range(10):
        net = ng.Network(inputs=["a", "b"], outputs=["y"], output_activation="sigmoid", seed=seed)
        history = ng.grow_cascade(net, X, y)
        assert_array_equal(net.predict(X).ravel().round(), y)
        assert nx.is_isomorphic(net.graph, ng.topology.cascade(2, len(history.loss) - 1, 1))
        sizes.append(len(net.hidden))
    assert np.median(sizes) <= 20


@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_a_cascade_grows_on_a_network_and_goes_back_to_its_best_size(activation):
    rng = np.random.default_rng(0)
    X = rng.uniform(100, 200, (240, 2))
    y = abs(X[:, 0] - X[:, 1]) + rng.normal(0, 3, 240)
    net = ng.Network([("a", "h0", {"weight": 0.3, "frozen": True}), ("b", "y"), ("h0", "y")], seed=0)
    net.standardize(X, y)
    frozen_weight = net.graph.edges["a", "h0"]["weight"]  # in standardized units
    history = ng.grow_cascade(net, X[:60], y[:60], validation=(X[60:], y[60:]), activation=activation, epochs=60)
    assert len(net.hidden) - 1 == history.best_epoch == len(history.loss) - 4
    assert net.evaluate(X[60:], y[60:]) == min(history.validation_loss) < history.validation_loss[0] / 2
    assert net.graph.edges["a", "h0"]["weight"] == frozen_weight


@given(networks(), st.sampled_from(["zero", "mean"]))
def test_ablate_agrees_with_cutting_the_neuron_out(net, to):
    (X, Y), before = data_for(net, 3), snapshot(net)
    rises, intact = (
        ng.ablate(net, X, Y, neurons=net.inputs[:1] + net.hidden[:3], to=to),
        oracle.batch(net.graph, X, Y)[1],
    )
    for h, rise in rises.items():
        G = nx.DiGraph(net.graph)
        level = np.mean([oracle.walk(G, x).output[h] for x in X]) if to == "mean" else 0
        G.add_node("silent", role="hidden", activation="identity", bias=level)
        G.add_edges_from([("silent", v, edge) for v, edge in G.succ[h].items()])
        G.remove_edges_from(list(G.out_edges(h)))
        assert rise == pytest.approx(oracle.batch(G, X, Y)[1] - intact, abs=1e-9)
    assert snapshot(net) == before


def test_ablate_silences_one_member_of_a_tie_whatever_its_bounds():
    net = linear([("x", "g", 1), ("x", "h", 1), *product("gh", "y", [{"weight": 1, "tie": 0, "bounds": (1, 2)}])])
    assert ng.ablate(net, [1], [2]) == {"g": 0.5, "h": 0.5}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda net: ng.prune(net, 90), "from 0 to 1"),
        (lambda net: ng.prune(net.graph, 0.5), "must be a Network"),
        (lambda net: ng.prune(net, 0.5, by="saliency"), "needs examples"),
        (lambda net: ng.prune(net, 0.5, [[np.nan, 0]]), "row 0, column 0"),
        (lambda net: ng.rewire(net, 0.5, by="luck"), "by must be"),
        (lambda net: ng.rewire(net, 0.5, XOR_X), "y is None"),
        (lambda net: ng.Rewiring(0.5, every=0), "every must be"),
        (lambda net: ng.split_edge(net, "y0", "x0"), "no edge"),
        (lambda net: ng.split_edge(net, "x0", "h0", "h1"), "already a neuron"),
        (lambda net: ng.split_edge(net, "x0", "h0", activation="tan"), "activation"),
        (lambda net: ng.grow_cascade(net, XOR_X, XOR_Y[:3]), "shape"),
        (lambda net: ng.grow_cascade(net, XOR_X, XOR_Y, activation="step"), "step"),
        (lambda net: ng.grow_cascade(net, XOR_X, XOR_Y, validation=2.0), "validation must be"),
        (lambda net: ng.grow_cascade(net, XOR_X, XOR_Y, candidates=10**9), "limit"),
        (lambda net: ng.ablate(net, XOR_X, XOR_Y, neurons=["y0"]), "not the outputs"),
    ],
)
def test_a_refused_edit_changes_nothing(edit, message):
    net = ng.Network(ng.topology.layered([2, 2, 1]), seed=0)
    before = snapshot(net)
    with pytest.raises(ng.NeurographError, match=message):
        edit(net)
    assert snapshot(net) == before
