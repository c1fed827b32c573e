"""`connect` refuses exactly the edges that would close a cycle, in whatever order they come."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

import neurograph as ng


def unconnected(neurons):
    net = ng.Network(inputs=["x"], outputs=["y"])
    net.add_neuron(range(neurons))
    return net


@pytest.mark.parametrize(("neurons", "most_ends"), [(12, 1), (40, 1), (150, 1), (60, 3)])
def test_against_a_plain_search(neurons, most_ends):
    net, G, rng = unconnected(neurons), nx.empty_graph(neurons, nx.DiGraph), np.random.default_rng(neurons)
    for step in range(1, 1500):
        sources, targets = (rng.integers(neurons, size=rng.integers(most_ends) + 1).tolist() for _ in "uv")
        if any(nx.has_path(G, v, u) for u in sources for v in targets):
            with pytest.raises(ng.TopologyError, match="would close the cycle"):
                net.connect(sources, targets)
            continue
        edges = [(u, v) for u in sources for v in targets]
        net.connect(sources, targets) if step % 200 else net.graph.add_edges_from(edges)
        G.add_edges_from(edges)
        if step % 50 == 0:
            nx.add_path(G, [edges[0][0], h := ng.split_edge(net, *edges[0], ("split", step)), edges[0][1]])
            G.remove_edge(*edges[0])
            for backward in (h, edges[0][0]), (edges[0][1], h):
                with pytest.raises(ng.TopologyError):
                    net.connect(*backward)
        if step % 9 == 0:
            for graph in net.graph, G:
                graph.remove_node(sources[0])
                graph.add_node(sources[0])
    assert set(net.graph.edges) == set(G.edges)


def test_the_message_shows_the_cycle():
    net = unconnected(4)
    for u, v in (2, 3), (0, 1), (1, 2):
        net.connect(u, v)
    with pytest.raises(ng.TopologyError, match="edge 3 → 0 would close the cycle 3 → 0 → 1 → 2 → 3"):
        net.connect(3, 0)


def test_a_gap_that_is_halved_past_a_floats_precision():
    net, chain = unconnected(400), [0, 1, 2, 399]
    for u, v in [*pairwise(chain), *((0, h) for h in range(3, 399))] * 3:
        net.connect(u, v)
    for h in range(3, 399):
        net.connect(h - 1, h)
        net.connect(h, 399)
        with pytest.raises(ng.TopologyError):
            net.connect(h, h - 1)
