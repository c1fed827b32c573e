"""A request that is too large is refused before anything is allocated."""

import tracemalloc

import networkx as nx
import pytest

import neurograph as ng
from neurograph.graph.size import check_graph_size
from tests.samples import small, snapshot

HUGE = range(10**10)
LOOP = nx.DiGraph([("x", "h"), ("h", "h"), ("h", "y")])


@pytest.mark.parametrize(
    "request_",
    [
        lambda net: ng.topology.layered([1000, 10**6, 1]),
        lambda net: ng.topology.layered([1, 20_000_000, 1]),
        lambda net: ng.topology.layered([1, 10**400]),
        lambda net: ng.topology.layered(HUGE[1:]),
        lambda net: ng.topology.cascade(1, 10**5, 1),
        lambda net: ng.topology.erdos_renyi(1, 10**6, 1, edges=10**9),
        lambda net: ng.topology.unroll(net.graph, net.inputs, net.outputs, 10**9),
        lambda net: ng.topology.layered([7000, 7000]),
        lambda net: ng.topology.layered([1, 2_000_000, 1]),
        lambda net: ng.topology.cascade(2, 7000, 1),
        lambda net: ng.topology.watts_strogatz(1, 2_000_000, 1),
        lambda net: ng.topology.barabasi_albert(1, 10**5, 1, edges=40_000_000),
        lambda net: ng.topology.unroll(LOOP, ["x"], ["y"], 3_000_000),
        lambda net: ng.topology.unroll(LOOP, ["x"], ["y"], 1_000_000),
        lambda net: ng.topology.from_graph(net.graph, 2_000_000, 1),
        lambda net: ng.topology.from_graph(net.graph, 2_000_000, 400_000, attach="ends"),
        lambda net: ng.Network(inputs=HUGE, outputs=["y"]),
        lambda net: net.add_neuron(range(10**30)),
        lambda net: net.remove_neuron(HUGE),
        lambda net: net.connect(["x0"] * 10_000, ["y0"] * 10_000),
        lambda net: net.predict([1, 2, 3], neurons=HUGE),
    ],
)
def test_it_is_refused_at_once(request_):
    net = small()
    before = snapshot(net)
    tracemalloc.start()
    try:
        with pytest.raises(ng.TopologyError, match=r"would be [\d,]+ (edges|neurons).*, and the limit is"):
            request_(net)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()
    assert snapshot(net) == before


def test_millions_of_edges_are_within_the_limit():
    check_graph_size(100_000, 9_000_000)
    check_graph_size(100_000, 4_000_000, has_attributes=True)
