"""Nothing that was learned from a table raises a score on that table. Its targets are coin flips."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

import neurograph as ng
from neurograph.sklearn import GraphClassifier
from neurograph.topology import layered, shuffle
from tests.samples import list_copies

RNG = np.random.default_rng(0)
X, OTHER_X = RNG.normal(size=(2, 120, 20))
FLIPS = RNG.integers(0, 2, 120)


def compute_accuracy(wiring, inputs=X, **options):
    study = ng.compare({"net": wiring}, inputs, FLIPS[: len(inputs)], seeds=4, workers=1, epochs=5, **options)
    return study.statistics()[0]["mean"]


@pytest.fixture(scope="module")
def memorizing_network():
    net = ng.Network(layered([20, 64, 1]), output_activation="sigmoid", loss="cross_entropy", seed=0)
    net.fit(X, FLIPS, epochs=200, optimizer=ng.Adam(0.02))
    assert np.mean((net.predict(X).ravel() > 0.5) == FLIPS) == 1
    return net


@pytest.mark.parametrize(
    "derive",
    [
        lambda G: G.copy(),
        lambda G: G.subgraph(set(G) - {"h0"}),
        lambda G: nx.relabel_nodes(G, {"h0": "first"}),
        lambda G: shuffle(G, seed=0),
        lambda G: nx.DiGraph(list(G.edges(data=True))),
    ],
)
def test_trained_weights_are_drawn_anew(memorizing_network, derive):
    G = derive(memorizing_network.graph)
    assert compute_accuracy(G) < 0.7
    assert cross_val_score(GraphClassifier(G, epochs=5, random_state=0), X, FLIPS, cv=3).mean() < 0.7


def test_keep_weights_starts_from_weights_that_were_trained_on_other_rows(memorizing_network):
    nearby_rows = X + 1e-3
    assert compute_accuracy(memorizing_network, nearby_rows, keep_weights=True) > 0.95
    assert GraphClassifier(memorizing_network, epochs=1, keep_weights=True).fit(X, FLIPS).score(X, FLIPS) > 0.95
    with pytest.raises(ng.OptionError, match="kept weights were trained on rows of this X"):
        compute_accuracy(memorizing_network, keep_weights=True)


def test_learned_weights_that_a_copy_freezes_are_refused(memorizing_network):
    G = memorizing_network.graph.copy()
    nx.set_edge_attributes(G, True, "frozen")
    with pytest.raises(ng.OptionError, match="frozen or kept weights"):
        compute_accuracy(G)
    assert compute_accuracy(G, OTHER_X) < 0.7


def test_initialize_does_not_hide_learned_frozen_weights(memorizing_network):
    net = memorizing_network.copy()
    net.connect(net.inputs, net.hidden, frozen=True)
    net.initialize()
    with pytest.raises(ng.OptionError, match="frozen or kept weights"):
        compute_accuracy(net)
    net.connect(net.inputs, net.hidden, weight=0.1)
    net.initialize()
    assert compute_accuracy(net) < 0.7


def test_learned_topology_is_refused_after_its_unused_inputs_are_removed():
    net = ng.Network(layered([20, 1]), output_activation="sigmoid", seed=0)
    net.fit(X, FLIPS, epochs=5)
    ng.prune(net, 0.5)
    with pytest.raises(ng.OptionError, match="table of 20 columns, and it now has 10 inputs"):
        compute_accuracy(net.graph.edge_subgraph(net.graph.edges), pd.DataFrame(X).add_prefix("x"))


def create_cascade():
    net = ng.Network(inputs=[f"x{i}" for i in range(20)], outputs=["y"], output_activation="sigmoid", seed=0)
    ng.grow_cascade(net, X, FLIPS, max_neurons=2, epochs=20)
    return net


def create_edited(edit, is_trained=True):
    net = ng.Network(layered([20, 3, 1]), output_activation="sigmoid", seed=0)
    net.fit(X, FLIPS, epochs=5 if is_trained else 0)
    edit(net)
    return net


@pytest.mark.parametrize(
    "create",
    [
        create_cascade,
        lambda: create_edited(lambda net: ng.prune(net, 0.5)),
        lambda: create_edited(lambda net: ng.prune(net, 0.5, X, FLIPS), is_trained=False),
        lambda: create_edited(lambda net: ng.rewire(net, 0.3)),
    ],
)
def test_learned_topology_is_refused_on_its_own_table(create, tmp_path):
    net = create()
    net.initialize()
    for wiring in net, net.graph.copy(), shuffle(net.graph, seed=0), *list_copies(net, tmp_path):
        with pytest.raises(ng.OptionError, match="pruned, rewired or grown"):
            compute_accuracy(wiring)
    for same_rows in X[::-1], X[:40], X.astype("float32"), pd.DataFrame(X).add_prefix("x").iloc[:, ::-1]:
        with pytest.raises(ng.OptionError, match="pruned, rewired or grown"):
            compute_accuracy(net, same_rows)
    with pytest.raises(ng.OptionError, match="as a fold is"):
        cross_val_score(GraphClassifier(net), X, FLIPS, error_score="raise")
    assert compute_accuracy(net, OTHER_X) < 0.7
    assert GraphClassifier(net, epochs=1).fit(X, FLIPS).n_iter_ == 1  # a refit on the whole table scores nothing


def test_rewiring_inside_a_run_is_no_leak():
    assert compute_accuracy(layered([20, 3, 1]), callbacks=ng.Rewiring(0.3)) < 0.7


def test_callback_that_holds_the_test_rows_is_refused():
    wiring = layered([20, 3, 1], density=0.5, seed=0)
    with pytest.raises(ng.OptionError, match="on test rows"):
        compute_accuracy(wiring, callbacks=ng.Rewiring(0.3, X, FLIPS))
    assert compute_accuracy(wiring, callbacks=ng.Rewiring(0.3, OTHER_X, FLIPS)) < 0.7


def test_topology_that_was_learned_from_unrecorded_rows_is_refused():
    net = create_edited(lambda net: net.graph.graph.pop("training_row_digests"))
    ng.prune(net, 0.5)
    with pytest.raises(ng.OptionError, match="has no record of"):
        compute_accuracy(net)


@pytest.mark.parametrize("column_count", [4, 9, 12])
def test_rows_that_discrete_tables_share_by_chance_are_no_leak(column_count):
    for seed in range(5):
        first, second = np.random.default_rng(seed).integers(0, 2, (2, 120, column_count))
        net = ng.Network(layered([column_count, 2, 1]), seed=0)
        net.fit(first, FLIPS, epochs=1)
        ng.prune(net, 0.3)
        assert GraphClassifier(net, epochs=1).fit(second, FLIPS).n_iter_ == 1
    if column_count > 4:
        with pytest.raises(ng.OptionError, match="pruned"):
            compute_accuracy(net, first)


def test_record_of_rows_stays_small():
    net = ng.Network(layered([20, 1]), seed=0)
    for i in range(100):
        net.fit(X + i / 100, FLIPS, epochs=1)
    assert 0 < len(net.graph.graph["training_row_digests"]) < 10_000
