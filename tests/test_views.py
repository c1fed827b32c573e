"""NetworkX views are read in the order of their parent graph."""

import networkx as nx
import numpy as np
import pytest

import neurograph as ng
from neurograph.graph.views import resolve_view

# Small integers iterate in ascending order in a set, whatever the hash seed, so this order exposes one.
SELECTED = [5, 3, 4, 1, 2]


def create_parent(graph_type):
    G = nx.empty_graph([*SELECTED, *range(10, 40)], graph_type)
    G.add_edges_from([(5, 2), (5, 4), (5, 3), (3, 1), (4, 2), (4, 1), (1, 2)], weight=0.5)
    G.add_edges_from((5, h) for h in range(10, 40))
    G.graph["origin"] = "survey"
    G.nodes[3]["bias"] = 1.0
    return G


def list_contents(G):
    return type(G), G.graph, list(G.nodes(data=True)), list(G.edges(data=True))


@pytest.mark.parametrize("graph_type", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_subgraph_has_parent_order(graph_type):
    G = create_parent(graph_type)
    expected = create_parent(graph_type)
    expected.remove_nodes_from(range(10, 40))
    assert list(G.subgraph(SELECTED)) != SELECTED
    for view in G.subgraph(SELECTED), G.subgraph([*SELECTED, 10]).subgraph(SELECTED):
        assert list_contents(resolve_view(view)) == list_contents(expected)
    assert resolve_view(G) is G


def test_nested_views_have_parent_order():
    view = create_parent(nx.DiGraph).subgraph(SELECTED)
    reversed_graph = resolve_view(view.reverse(copy=False))
    assert list(reversed_graph.edges) == [(3, 5), (4, 5), (1, 3), (1, 4), (2, 5), (2, 4), (2, 1)]
    undirected = resolve_view(view.to_undirected(as_view=True))
    assert list(undirected.edges) == [(5, 2), (5, 4), (5, 3), (3, 1), (4, 2), (4, 1), (1, 2)]


def test_view_of_network_graph_is_copied_with_its_weights():
    net = ng.Network(ng.topology.layered([2, 3, 1]), seed=0)
    resolved = resolve_view(net.graph.subgraph(net.graph))
    assert type(resolved) is nx.DiGraph
    np.testing.assert_array_equal(ng.Network(resolved).predict([1, 2]), net.predict([1, 2]))


@pytest.mark.parametrize(
    "convert",
    [
        lambda G: ng.topology.from_graph(G, 2, 1),
        lambda G: ng.topology.unroll(G, [5], [2], 2, delay="all"),
        lambda G: ng.topology.shuffle(G, seed=0),
    ],
    ids=["from_graph", "unroll", "shuffle"],
)
def test_conversion_of_subgraph_has_parent_order(convert):
    subgraph = create_parent(nx.DiGraph)
    subgraph.remove_nodes_from(range(10, 40))
    expected = convert(subgraph)
    actual = convert(create_parent(nx.DiGraph).subgraph(SELECTED))
    assert list(actual) == list(expected)
    assert list(actual.edges) == list(expected.edges)
    assert actual.graph["origin"] == "survey"
