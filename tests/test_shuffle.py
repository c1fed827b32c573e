"""Null models of cyclic, unrolled and tied graphs."""

from collections import Counter

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurograph as ng
from neurograph.topology import from_graph, layered, shuffle, unroll

ELMAN = nx.DiGraph([("x", "h"), ("h", "h"), ("h", "y")])


def create_cyclic_graph(neuron_count, edge_count, seed):
    G = nx.gnm_random_graph(neuron_count, edge_count, seed=seed, directed=True)
    G.add_edges_from([("x", 0), ("x", 1), (2, 2), (2, "y"), (3, "y")])
    nx.set_node_attributes(G, {"x": "input", "y": "output"}, "role")
    return G


@given(st.integers(0, 30), st.integers(0, 2**32))
def test_cyclic_shuffle_keeps_degrees_self_loops_and_paths(edge_count, seed):
    G = create_cyclic_graph(10, edge_count, seed)
    null = shuffle(G, seed)
    assert dict(null.in_degree) == dict(G.in_degree)
    assert dict(null.out_degree) == dict(G.out_degree)
    assert list(nx.selfloop_edges(null)) == [(2, 2)]
    assert nx.descendants(null, "x") == nx.descendants(G, "x")
    assert nx.ancestors(null, "y") == nx.ancestors(G, "y")
    assert list(shuffle(G, seed).edges) == list(null.edges)


@pytest.mark.parametrize(
    "G",
    [
        create_cyclic_graph(500, 3000, seed=0),
        create_cyclic_graph(2000, 3000, seed=0),
        nx.compose(nx.cycle_graph(1000, nx.DiGraph), nx.DiGraph([("x", 0), (500, "y")])),
    ],
    ids=["dense", "sparse", "ring"],
)
def test_cyclic_shuffle_moves_most_edges(G):
    assert len(set(shuffle(G, seed=0).edges) & set(G.edges)) < 0.1 * G.number_of_edges()


def test_unrolled_null_model_is_causal():
    null = unroll(shuffle(create_cyclic_graph(10, 30, 0), 0), ["x"], ["y"], 4, sequence=True, every_step=True)
    assert all(u[1] <= v[1] for u, v in null.edges)


@pytest.mark.parametrize("relabel", [lambda G: G, nx.convert_node_labels_to_integers, lambda G: ng.Network(G).graph])
def test_unrolled_graph_is_refused(relabel):
    dag = unroll(ELMAN, ["x"], ["y"], 4, sequence=True, every_step=True)
    with pytest.raises(ng.TopologyError, match=r"unroll\(shuffle\("):
        shuffle(relabel(dag))


def test_unrolled_graph_of_release_0_2_0_is_refused_but_a_convolution_is_not():
    G = layered([2, [("h", 0), ("h", 1)], 1])
    nx.set_node_attributes(G, {("h", 0): "h", ("h", 1): "h"}, "bias_tie")
    assert shuffle(G, seed=0).number_of_edges() == 6
    G.graph["dropped"] = []
    with pytest.raises(ng.TopologyError, match="result of unroll"):
        shuffle(G)


def test_ties_keep_their_sources():
    G = layered([8, 8, 2], density=0.4, seed=0)
    nx.set_edge_attributes(G, {edge: i % 3 for i, edge in enumerate(G.edges)}, "tie")
    null = shuffle(G, seed=0)
    assert Counter((u, tie) for u, _, tie in null.edges(data="tie")) == Counter(
        (u, tie) for u, _, tie in G.edges(data="tie")
    )


def test_graph_attributes_are_kept():
    G = nx.DiGraph(ELMAN, origin="survey")
    dag = from_graph(G, ["x"], ["y"])
    for derived in dag, shuffle(dag), shuffle(G), unroll(G, ["x"], ["y"], 2):
        assert derived.graph["origin"] == "survey"
    assert G.graph == {"origin": "survey"}
