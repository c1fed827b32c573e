"""Features two at a time. Each pair works, or is refused clearly."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import least_squares

import neurograph as ng
from tests import oracle
from tests.samples import data_for, linear, small


def test_softmax_with_levenberg_marquardt():
    net = ng.Network(ng.topology.layered([2, 3]), output_activation="softmax", seed=0)
    X, Y = data_for(net, 20)
    with pytest.raises(ng.OptionError, match="loss='squared'"):
        net.fit(X, Y, optimizer=ng.LevenbergMarquardt())
    net.graph.graph["loss"] = "squared"
    net.fit(X, Y, optimizer=ng.LevenbergMarquardt())

    def misses(vector):
        powers = np.exp(np.c_[X, np.ones(20)] @ vector.reshape(3, 3))
        return (powers / powers.sum(axis=1, keepdims=True) - Y).ravel()

    assert net.evaluate(X, Y) == pytest.approx(least_squares(misses, np.zeros(9), ftol=1e-14).cost / 20, rel=1e-9)


def test_weight_decay_neither_revives_a_removed_edge_nor_moves_a_frozen_one():
    net = small()
    X, Y = data_for(net, 6)
    net.fit(X, Y, epochs=20)
    net.disconnect("x0", "h0")
    net.connect("x1", "h1", frozen=True)
    frozen = net.graph.edges["x1", "h1"]["weight"]
    net.fit(X, Y, optimizer=ng.Adam(weight_decay=0.5), epochs=100)
    assert not net.graph.has_edge("x0", "h0")
    assert net.graph.edges["x1", "h1"]["weight"] == frozen


@pytest.mark.parametrize("name", ["net.json", "net.graphml"])
def test_columns_keep_their_order_through_a_file(name, tmp_path):
    G = nx.DiGraph([("p", "a", {"weight": 1}), ("q", "b", {"weight": 10})])
    ng.save(ng.Network(G, inputs=["q", "p"], outputs=["b", "a"]), tmp_path / name)
    assert ng.load(tmp_path / name).predict([2, 3]).tolist() == [20, 3]


@pytest.mark.parametrize("tie", [None, "t"])
@pytest.mark.parametrize("history", ["given", "drawn", "trained", "pickled", "saved"])
def test_new_bounds_move_a_weight_wherever_it_came_from(history, tie, tmp_path):
    given = {} if history == "drawn" else {"weight": -0.5}
    net = ng.Network([(u, "y", {"tie": tie} | given) for u in "ab"], seed=0)
    assert net.graph.edges["a", "y"]["weight"] < 2
    if history in ("trained", "pickled", "saved"):
        net.fit([[1, 1]], [0], epochs=1)
    if history == "saved":
        ng.save(net, tmp_path / "net.json")
        net = ng.load(tmp_path / "net.json")
    nx.set_edge_attributes(net.graph, (2, None), "bounds")
    net = pickle.loads(pickle.dumps(net)) if history == "pickled" else net
    assert net.parameters[0] == net.graph.edges["b", "y"]["weight"] == 2


@pytest.mark.parametrize("frozen", "ab")
def test_new_bounds_do_not_move_a_frozen_tie(frozen):
    net = ng.Network([(u, "y", {"tie": 0, "weight": -1, "frozen": u == frozen}) for u in "ab"])
    net.graph.edges["a", "y"]["bounds"] = (0, 1)
    with pytest.raises(ng.TopologyError, match="shut out"):
        net.predict([1, 1])
    assert net.graph.edges["b", "y"]["weight"] == -1


@pytest.mark.parametrize("tie", [None, "t"])
def test_new_bounds_act_in_the_order_of_the_edits(tie):
    net = linear([("a", "y", {"weight": 2, "tie": tie}), ("b", "y", {"weight": 2, "tie": tie})])
    at_once, edge = net.copy(), net.graph.edges["a", "y"]
    edge["bounds"], edge["frozen"] = (0, 1), True
    assert net.predict([1, 0]) == 1
    at_once.connect("a", "y", bounds=(0, 1), frozen=True)
    with pytest.raises(ng.TopologyError, match="shut out"):
        at_once.predict([1, 0])
    at_once.connect("a", "y", bounds=(0, 0.5), frozen=False)
    assert at_once.predict([1, 0]) == 0.5


def test_bounds_cannot_change_unnoticed():
    net = ng.Network([("x", "y", {"bounds": [0, 1]})])
    with pytest.raises(TypeError):
        net.graph.edges["x", "y"]["bounds"][1] = 0.5


def test_patience_without_validation_returns_the_weights_that_had_the_lowest_loss():
    net = linear([("x", "y", 0.9)])
    history = net.fit([1, -1], [1, -1], optimizer=ng.SGD(3.0), patience=2)
    assert history.stopped
    assert net.evaluate([1, -1], [1, -1]) == history.loss[0] == min(history.loss)


def test_patience_does_not_undo_what_a_penalty_did():
    net, X = linear([("a", "y", 1), ("b", "y", 0.01)]), np.random.default_rng(0).normal(size=(50, 2))
    net.fit(X, X @ [1, 0.01], optimizer=ng.LBFGS(), l1=0.05, patience=5)
    assert net.parameters[0] < 1


def noisy_fit(net, callbacks):
    (X, Y), held_out = data_for(net, 12), data_for(net, 30, seed=1)
    history = net.fit(X, Y, optimizer=ng.Adam(0.05), validation=held_out, patience=5, callbacks=callbacks)
    assert history.stopped
    assert net.evaluate(*held_out) == history.validation_loss[history.best_epoch]
    return history


def test_writing_what_is_there_is_no_edit_to_early_stopping():
    def rewrite(net, history):
        net["h0"].temperature, net.graph.edges["x0", "h0"]["bounds"] = float("1"), (None, float("99"))

    net = small()
    rewrite(net, None)
    assert noisy_fit(net, rewrite) == noisy_fit(small(), None)


def test_early_stopping_with_rewiring_returns_a_network_that_was_scored():
    noisy_fit(ng.Network(ng.topology.erdos_renyi(3, 8, 2, edges=25, seed=0), seed=0), ng.Rewiring(0.3))


@pytest.mark.parametrize("deepen", [True, False])
def test_rewiring_grows_nothing_ahead_of_a_step(deepen):
    net = ng.Network(ng.topology.erdos_renyi(3, 8, 2, edges=25, seed=0), seed=0)
    net.add_neuron(["before", "step"], bias_frozen=True)
    net["step"].activation = "step"
    net.graph.add_edges_from([("x0", "before"), ("before", "step")], frozen=True)
    net.connect("step", "y0", frozen=True)
    net.fit(*data_for(net, 5), epochs=30, callbacks=ng.Rewiring(0.5, deepen=deepen))
    assert nx.ancestors(net.graph, "step") == {"x0", "before"}


def test_rewiring_round_a_step_need_not_deepen():
    for seed in range(30):
        net = ng.Network(ng.topology.erdos_renyi(3, 10, 2, seed=seed), seed=seed)
        net["h3"].activation, depth = "step", nx.dag_longest_path_length(net.graph, weight=None)
        ng.rewire(net, 0.3, deepen=False)
        assert nx.dag_longest_path_length(net.graph, weight=None) <= depth


def test_missing_targets_count_for_nothing_in_any_function():
    net = ng.Network(ng.topology.erdos_renyi(3, 8, 2, edges=25, seed=0), seed=0)
    X, Y = data_for(net, 12)
    gappy, fitted, rest = Y.copy(), Y.copy(), np.arange(12) % 3 > 0
    gappy[::3, 0], fitted[::3, 0] = np.nan, net.predict(X)[::3, 0]  # neither has an error there
    for edit in ng.prune, ng.rewire:
        assert edit(net.copy(), 0.3, X, gappy, missing="ignore") == edit(net.copy(), 0.3, X, fitted)
    assert ng.ablate(net, X, gappy, missing="ignore", metric="r2") == ng.ablate(net, X[rest], Y[rest], metric="r2")
    silenced = nx.DiGraph(net.graph)
    silenced.remove_node("h0")
    rise = oracle.batch(silenced, X, gappy)[1] - oracle.batch(net.graph, X, gappy)[1]
    assert ng.ablate(net, X, gappy, missing="ignore")["h0"] == pytest.approx(rise)
    assert ng.check_gradients(net, X, gappy, missing="ignore") < 1e-5
    history = ng.grow_cascade(net, X, gappy, missing="ignore", max_neurons=1, epochs=5)
    assert history.loss[-1] == pytest.approx(oracle.batch(net.graph, X, gappy)[1])


def test_a_cascade_validates_and_guards_columns_as_fit_does():
    net, twin = small(), small()
    X, Y = data_for(net, 20)
    table = pd.DataFrame(X, columns=list("abc"))
    with pytest.raises(ng.DataError, match="in that order"):
        ng.grow_cascade(net, table, Y, validation=(table[list("cba")], Y))
    grown = ng.grow_cascade(net, table, Y, validation=0.25, max_neurons=0, epochs=3)
    assert grown.validation_loss == twin.fit(X, Y, validation=0.25, optimizer=ng.Rprop(), epochs=3).validation_loss[-1:]
    with pytest.raises(ng.DataError, match="in that order"):
        net.predict(table[list("cba")])


def test_a_split_among_numbered_neurons_is_numbered():
    net = linear([(-1, 0, 2), (-1, 1, 1), (1, 0, 1)])
    assert [ng.split_edge(net, -1, 0), ng.split_edge(net, -1, 1)] == [2, 3]


def test_softmax_outputs_named_by_years():
    net = ng.Network(ng.topology.layered([1, [2009, 2007, 2008]]), output_activation="softmax", seed=0)
    assert net.evaluate([1, 2], [2007, 2009]) == net.evaluate([1, 2], [1, 0])
    with pytest.raises(ng.DataError, match="has 1 in row 1"):
        net.evaluate([1, 2], [2007, 1])


def test_standardize_takes_a_vanishing_column_for_constant():
    net = linear([("x", "y", 1)])
    net.standardize([0, 0, 0, 0, 5e-324])
    assert net["x"].scale == 1


def test_a_contracted_graph_can_be_saved(tmp_path):
    net = ng.Network(nx.contracted_nodes(small().graph, "h0", "h1"))
    ng.save(net, tmp_path / "net.json")
    assert_array_equal(ng.load(tmp_path / "net.json").predict([1, 2, 3]), net.predict([1, 2, 3]))


def test_a_shuffle_leaves_what_from_graph_attached():
    G = ng.topology.from_graph(nx.gnm_random_graph(30, 90, seed=0, directed=True), 4, 2)
    null = ng.topology.shuffle(G, seed=0)
    own, shuffled = G.subgraph(range(30)), null.subgraph(range(30))
    assert set(G.edges) - set(own.edges) == set(null.edges) - set(shuffled.edges)
    assert dict(own.in_degree) == dict(shuffled.in_degree)
    assert len(set(own.edges) & set(shuffled.edges)) < len(own.edges) / 2


def test_float32_torch_with_scaling_and_with_bounds():
    torch = pytest.importorskip("torch")
    X = 1.7e9 + np.arange(0, 100, 10.0)[:, None]
    net = ng.Network([("x", "y")])
    net.standardize(X)
    net.connect("x", "y", weight=0.1, bounds=(0, 0.1))
    module = ng.to_torch(net, dtype=torch.float32)
    assert_allclose(module(torch.tensor(X)).detach(), net.predict(X), rtol=1e-6)
    net.parameters = module.vector()
    assert net.parameters[0] == 0.1
