"""Where `ng.layout` puts the neurons."""

import os
import shutil
import subprocess
import sys
import time
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neurograph as ng
from benchmarks.pictures import GROWING, SPARSE, dots_curves, our_curves
from benchmarks.pictures import crossings as drawn_crossings
from tests.pictures import random_dag


@st.composite
def networks(draw):
    """Any small DAG: constants, dead ends, unused inputs and outputs that feed other neurons included."""
    n = draw(st.integers(2, 10))
    first_hidden = draw(st.integers(1, n - 1))
    pairs = [(u, v) for u, v in combinations(range(n), 2) if v >= first_hidden]
    G = nx.DiGraph()
    G.add_nodes_from(draw(st.permutations(range(n))))
    G.add_edges_from(draw(st.lists(st.sampled_from(pairs), unique=True)))
    outputs = draw(st.lists(st.integers(first_hidden, n - 1), min_size=1, max_size=3, unique=True))
    return ng.Network(G, inputs=draw(st.permutations(range(first_hidden))), outputs=outputs, seed=0)


def crossings(net, pos):
    def side(a, b, c):
        return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])

    lines = [(pos[u], pos[v]) for u, v in net.graph.edges]
    return sum(
        side(a, b, c) * side(a, b, d) < 0 and side(c, d, a) * side(c, d, b) < 0
        for (a, b), (c, d) in combinations(lines, 2)
    )


@settings(max_examples=60, deadline=None, derandomize=True)
@given(networks())
def test_any_network_reads_from_left_to_right_in_its_declared_order(net):
    pos = ng.layout(net)
    assert list(pos) == list(net.graph)
    assert len(set(pos.values())) == len(pos)
    assert all(-1 <= y <= 1 for _, y in pos.values())
    assert all(pos[u][0] < pos[v][0] for u, v in net.graph.edges)
    assert {h for h in pos if pos[h][0] == 0} == set(net.inputs)
    last = max(x for x, _ in pos.values())
    assert all(pos[h][0] == last for h in net.outputs if not net.graph.succ[h])
    for declared in net.inputs, net.outputs:
        assert all(pos[above][1] > pos[below][1] for above, below in pairwise(declared))


def test_a_constant_sits_just_before_what_it_feeds_and_a_dead_end_just_after_its_source():
    edges = [*pairwise("xabcy"), ("constant", "c"), ("a", "dead")]
    pos = ng.layout(ng.Network(edges, inputs=["x"], outputs=["y"]))
    assert pos["constant"][0] == pos["c"][0] - 1
    assert pos["dead"][0] == pos["a"][0] + 1


@pytest.mark.parametrize("shortcuts", [False, True])
def test_layers_are_even_centred_columns(shortcuts):
    pos = ng.layout(ng.Network(ng.topology.layered([3, 6, 4, 2], shortcuts=shortcuts)))
    for column, size in enumerate([3, 6, 4, 2]):
        heights = sorted(y for x, y in pos.values() if x == column)
        np.testing.assert_allclose(heights, np.linspace(-heights[-1], heights[-1], size), atol=1e-12)


def test_a_cascade_is_an_arch_over_its_inputs_and_outputs():
    net = ng.Network(ng.topology.cascade(2, 8, 1))
    pos = ng.layout(net)
    x, y = np.array(sorted(pos[h] for h in net.hidden)).T
    assert (np.diff(np.diff(y) / np.diff(x)) < 0).all()
    assert y.min() > max(pos[h][1] for h in net.inputs + net.outputs)


@pytest.mark.parametrize("n", [40, 400])
def test_a_small_world_is_a_band_with_shortcuts_beneath_it(n):
    edges = [(u, u + step) for step in (1, 2) for u in range(n - step)] + [(3, n - 5), (n // 4, n - 9)]
    y = np.array([y for _, y in sorted(ng.layout(ng.Network(edges)).values())])
    assert np.median(abs(np.diff(y))) < np.ptp(y) / 5
    assert y[n // 2 - 3 : n // 2 + 3].min() > max(y[:4].max(), y[-4:].max())


@pytest.mark.parametrize("seed", range(3))
def test_a_shuffled_tree_has_no_crossings(seed):
    edges = np.random.default_rng(seed).permutation([(child, child // 2) for child in range(2, 32)]).tolist()
    net = ng.Network([tuple(edge) for edge in edges], inputs=range(16, 32), outputs=[1])
    assert crossings(net, ng.layout(net)) == 0


def test_a_dense_graph_has_fewer_crossings_than_by_chance():
    rng, net = np.random.default_rng(0), random_dag(30, 0.45, seed=0)
    pos = ng.layout(net)
    by_chance = [crossings(net, {h: (x, rng.uniform(-1, 1)) for h, (x, _) in pos.items()}) for _ in range(5)]
    assert crossings(net, pos) < min(by_chance)


def test_edges_wind_round_neurons_to_avoid_crossings():
    """Three paths with rungs and shortcuts between them: planar, but not in the order that they are listed."""
    edges = [*pairwise("xabcy"), *pairwise("xdefy"), *pairwise("xghiy"), "ah", "bi", "xy", "xf", "dy"]
    assert drawn_crossings(our_curves(ng.Network(list(map(tuple, edges)), seed=0))) == 0


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_sparse_graphs_have_about_as_few_crossings_as_with_dot():
    nets = [ng.Network(SPARSE["two predecessors each"](seed), seed=0) for seed in range(4)]
    ours = sum(drawn_crossings(our_curves(net)) for net in nets)
    assert 0 < ours <= 1.25 * sum(drawn_crossings(dots_curves(net)) for net in nets)


def test_a_large_irregular_graph_keeps_every_edge_forward_and_every_neuron_apart():
    net = ng.Network(GROWING["scale-free"](2000))
    pos = ng.layout(net)
    assert all(pos[u][0] < pos[v][0] for u, v in net.graph.edges)
    assert len(set(pos.values())) == len(pos)


@pytest.mark.parametrize("skip", [1, 2, 2500])
def test_a_chain_of_5000_needs_no_recursion_and_little_time(skip):
    net = ng.Network([*pairwise(range(5000)), *((u, u + skip) for u in range(5000 - skip) if skip > 1)])
    start = time.process_time()
    pos = ng.layout(net)
    assert time.process_time() - start < 2
    assert all(pos[u][0] < pos[v][0] for u, v in pairwise(range(5000)))


def test_the_hash_seed_makes_no_difference():
    script = """
import neurograph as ng
edges = [(f"n{u}", f"n{v}") for v in range(2, 14) for u in (v // 2, v // 3 - 1, v - 4) if u >= 0]
edges += [("c1", "n9"), ("c2", "n9")]
print(ng.layout(ng.Network(list(dict.fromkeys(edges)), inputs=["n0", "n1"], outputs=["n13", "n6"])))
"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert b"n13" in first
    assert first == second


def test_a_cycle_is_named():
    net = ng.Network(list(pairwise("xaby")))
    net.graph.add_edge("b", "a")
    with pytest.raises(ng.TopologyError, match="cycle"):
        ng.layout(net)
