"""`from_graph` and `unroll` preserve the function of a graph that has weights."""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import neurograph as ng
from neurograph.graph.unrolled import set_output_copy_activations
from neurograph.topology import from_graph, layered, unroll

with_converters = pytest.mark.parametrize("convert", [from_graph, partial(unroll, steps=3)], ids=["dag", "unrolled"])


def create_graph(edges, graph_type=nx.DiGraph):
    G = graph_type()
    G.add_weighted_edges_from(edges)
    return G


@with_converters
def test_given_weights_are_kept(convert):
    G = create_graph([("a", "y", 2), ("b", "y", -1)])
    assert ng.Network(convert(G, ["a", "b"], ["y"])).predict([10, 1]) == 19


@with_converters
@pytest.mark.parametrize("weight", ["weight", None])
def test_frozen_weight_is_always_kept(convert, weight):
    G = nx.DiGraph([("a", "y", {"weight": 2, "frozen": True}), ("b", "y")])
    assert ng.Network(convert(G, ["a", "b"], ["y"], weight=weight)).predict([10, 0]) == 20


@with_converters
def test_weight_none_draws_the_weights(convert):
    G = nx.karate_club_graph()
    assert ng.Network(convert(G, [0], [33]), seed=0).parameters.max() >= 5
    assert ng.Network(convert(G, [0], [33], weight=None), seed=0).parameters.max() < 2


@with_converters
@pytest.mark.parametrize("output_activation", ["identity", "softmax"])
def test_trained_graph_keeps_its_predictions(convert, output_activation):
    X = np.random.default_rng(0).normal(50, 10, size=(40, 3))
    net = ng.Network(layered([3, 4, 2]), hidden_activation="relu", output_activation=output_activation, seed=0)
    net["h0"].temperature = 2
    if output_activation == "softmax":
        y = (X[:, 0] > 50).astype(int)
        net.standardize(X)
    else:
        y = 100 * X[:, :2]
        net.standardize(X, y)
    net.fit(X, y, epochs=5)
    assert_allclose(ng.Network(convert(net.graph, net.inputs, net.outputs)).predict(X), net.predict(X))


@with_converters
def test_joined_networks_keep_their_function(convert):
    first, second = (ng.Network([("i", "o", 3)]).graph for _ in range(2))
    G = nx.union(first, second, rename=("1", "2"))
    G.add_edge("1o", "2i", weight=1)
    assert ng.Network(convert(G, ["1i"], ["2o"])).predict(1) == 9


@with_converters
def test_role_change_of_scaled_neuron_is_refused(convert):
    first = ng.Network([("a", "u", 1)])
    first.graph.nodes["u"].update(shift=50, scale=10)
    G = nx.compose(first.graph, ng.Network([("u", "v", 2)]).graph)
    with pytest.raises(ng.TopologyError, match=r"'u' would get the role 'hidden'.*shift and scale"):
        convert(G, ["a"], ["v"])
    assert all("shift" not in node for node in convert(G, ["a"], ["v"], weight=None).nodes.values())


def test_output_scaling_is_not_fed_back():
    G = create_graph([("x", "y", 1), ("y", "y", 0.5)])
    G.nodes["y"].update(activation="identity", shift=100, scale=10)
    assert ng.Network(unroll(G, ["x"], ["y"], 3)).predict(4) == 170
    assert ng.Network(unroll(G, ["x"], ["y"], 3, every_step=True)).predict(4).tolist() == [140, 160, 170]


def test_hidden_copies_of_an_output_get_the_output_activation():
    dag = unroll(create_graph([("x", "y", 1), ("y", "y", 0.5)]), ["x"], ["y"], 3)
    set_output_copy_activations(dag.nodes, "identity")
    assert ng.Network(dag).predict(4) == 7


def test_softmax_at_every_step_is_refused():
    net = ng.Network(layered([1, 2]), output_activation="softmax")
    with pytest.raises(ng.TopologyError, match="softmax outputs of all steps"):
        unroll(net.graph, net.inputs, net.outputs, 2, every_step=True)


@pytest.mark.parametrize("graph_type", [nx.MultiGraph, nx.MultiDiGraph])
def test_parallel_weights_are_summed(graph_type):
    G = create_graph([("x", "y", 2), ("x", "y", 3)], graph_type)
    assert from_graph(G, ["x"], ["y"]).edges["x", "y"] == {"weight": 5}


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({}, "Only some of the parallel edges"),
        ({"weight": 1, "frozen": True}, "differ in 'frozen'"),
        ({"weight": "heavy"}, "no finite number.*weight=None"),
    ],
)
def test_parallel_edges_that_cannot_be_merged_are_refused(attributes, message):
    G = nx.MultiDiGraph([("x", "y", {"weight": 2}), ("x", "y", attributes)])
    with pytest.raises(ng.TopologyError, match=message):
        from_graph(G, ["x"], ["y"])


def test_column_labels_are_kept_only_for_the_same_columns():
    X = pd.DataFrame({"age": [0.0, 1.0], "income": [1.0, 0.0]})
    net = ng.Network(layered([2, 1]), seed=0)
    net.fit(X, [0, 1], epochs=1)
    with pytest.raises(ng.DataError, match="fitted on"):
        ng.Network(unroll(net.graph, net.inputs, net.outputs, 2)).predict(X[["income", "age"]])
    sequences = pd.concat([X.add_suffix("_0"), X.add_suffix("_1")], axis=1)
    unrolled = ng.Network(unroll(net.graph, net.inputs, net.outputs, 2, sequence=True))
    assert_allclose(unrolled.predict(sequences), net.predict(X))
