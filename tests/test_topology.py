"""The ready-made wirings."""

import networkx as nx
import pytest

import neurograph as ng
from neurograph.topology import cascade, layered


@pytest.mark.parametrize(
    ("G", "hidden", "edges", "depth"),
    [
        (layered([3, 2]), 0, 6, 1),
        (layered([3, 4, 5, 2]), 9, 12 + 20 + 10, 3),
        (layered([3, 4, 5, 2], shortcuts=True), 9, 3 * 11 + 4 * 7 + 10, 3),
        (cascade(3, 0, 2), 0, 6, 1),
        (cascade(3, 4, 2), 4, 3 + 4 + 5 + 6 + 2 * 7, 5),
    ],
)
def test_shapes(G, hidden, edges, depth):
    net = ng.Network(G)
    assert type(G) is nx.DiGraph
    assert (net.inputs, net.outputs) == (["x0", "x1", "x2"], ["y0", "y1"])
    assert (len(net.hidden), G.number_of_edges(), nx.dag_longest_path_length(G)) == (hidden, edges, depth)


def test_names_keep_their_order():
    net = ng.Network(cascade(["b", "a"], ["m"], range(2)))
    assert (net.inputs, net.hidden, net.outputs) == (["b", "a"], ["m"], [0, 1])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: layered([3]), "at least the inputs and the outputs"),
        (lambda: layered(3), "at least the inputs and the outputs"),
        (lambda: layered([3, 0, 1]), "at least 1, not 0"),
        (lambda: layered([3, 2.5]), "not 2.5"),
        (lambda: layered([["h0"], 2, 1]), "more than once: 'h0'"),
        (lambda: layered([10**5, 10**4]), "1,000,000,000 edges"),
        (lambda: cascade(1, -1, 1), "hidden must be"),
        (lambda: cascade(1, 10**9, 1), "limit"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ng.TopologyError, match=message):
        make()
