"""Making DAGs of other graphs."""

from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import neurograph as ng
from neurograph.topology import from_graph, unroll

ELMAN = nx.DiGraph([("x", "h"), ("h", "h"), ("h", "y")])


@st.composite
def graphs(draw, kinds=(nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph)):
    """With self-loops, repeats and lone nodes. There is a path from 0 to 1."""
    nodes = st.integers(0, (count := draw(st.integers(3, 10))) - 1)
    G = nx.empty_graph(draw(st.permutations(range(count))), draw(st.sampled_from(kinds)))
    G.add_edges_from([(0, 2), (2, 1), *draw(st.lists(st.tuples(nodes, nodes), max_size=30))], weight=142)
    return G


@given(graphs())
def test_every_edge_is_kept_or_reported(G):
    before = repr(G.edges(data=True))
    dag = from_graph(G, [0], [1], weight=None)
    net, key = ng.Network(dag, seed=0), tuple if G.is_directed() else frozenset
    kept, dropped = set(map(key, dag.edges)), set(map(key, dag.graph["dropped"]))
    assert (net.inputs, net.outputs, set(dag)) == ([0], [1], set(G))
    assert (kept | dropped, kept & dropped) == (set(map(key, G.edges())), set())
    assert abs(net.parameters).max() < 2
    assert repr(G.edges(data=True)) == before
    if G.is_directed():
        assert nx.descendants(dag, 0) == nx.descendants(G, 0)
        assert all(v == 0 or nx.has_path(G, v, u) for u, v in dropped)
    else:
        assert all(len(ends) == 1 for ends in dropped)
        assert nx.has_path(dag, 0, 1)


def test_it_drops_nearly_the_fewest_possible():
    found = fewest = 0
    for seed in range(25):
        G = nx.gnp_random_graph(6, 0.4, seed=seed, directed=True)
        found += len(from_graph(G, 1, 1).graph["dropped"])
        fewest += min(sum(place[u] > place[v] for u, v in G.edges) for place in permutations(range(6)))
    assert fewest <= found <= 1.05 * fewest
    assert len(from_graph(nx.cycle_graph(3000, nx.DiGraph), [7], [6]).graph["dropped"]) == 1


def test_an_undirected_grid_has_no_dead_end():
    dag = from_graph(nx.grid_2d_graph(6, 7), [(2, 2)], [(4, 6)])
    assert ([h for h in dag if not dag.pred[h]], [h for h in dag if not dag.succ[h]]) == ([(2, 2)], [(4, 6)])


def test_a_long_undirected_ladder_points_one_way():
    G = nx.ladder_graph(200)
    G.add_edge("apart", "from it")
    dag = from_graph(G, [0, 200], [199, 399])
    assert all(dag.has_edge(h, h + 1) and dag.has_edge(h + 200, h + 201) for h in range(199))


def test_order_weights_and_new_ends():
    G = nx.MultiDiGraph([("a", "b", {"n": 2, "kind": "gap"}), ("a", "b", {"n": 3}), ("b", "a", {"n": 7})])
    assert from_graph(G, 1, 1, order=["a", "b"], weight="n").edges["a", "b"] == {"weight": 5, "n": 2, "kind": "gap"}
    ends = from_graph(G, 1, 1, order=["b", "a"], attach="ends")
    assert (set(ends.edges), ends.graph["dropped"]) == ({("x0", "b"), ("b", "a"), ("a", "y0")}, [("a", "b")])
    assert from_graph(G, 3, 2).number_of_edges() == 1 + 2 * (3 + 2)


@given(graphs([nx.DiGraph]), st.integers(2, 4), st.sampled_from(["feedback", "all"]), st.booleans())
def test_unrolling_equals_running_the_recurrence(G, steps, delay, sequence):
    rng = np.random.default_rng(0)
    nx.set_edge_attributes(G, {edge: rng.normal() for edge in G.edges}, "weight")
    nx.set_node_attributes(G, {h: {"bias": rng.normal(), "activation": "tanh"} for h in G})
    options = {"delay": delay, "sequence": sequence, "every_step": True, "order": sorted(G), "weight": "weight"}
    net = ng.Network(unroll(G, [0], [1], steps, **options))
    x, last, expected = rng.normal(size=steps if sequence else 1), dict.fromkeys(G, 0), []
    for drive in np.resize(x, steps):
        now = {0: drive}
        for h in range(1, len(G)):
            heard = {k: now[k] if k == 0 or (delay == "feedback" and k < h) else last[k] for k in G.pred[h]}
            now[h] = np.tanh(G.nodes[h]["bias"] + sum(G[k][h]["weight"] * o for k, o in heard.items()))
        last = now
        expected.append(now[1])
    assert_allclose(net.predict(x[None])[0], expected, atol=1e-12)
    assert len(net.parameters) <= G.number_of_edges() + len(G) - 1


@given(graphs())
def test_one_step_is_the_live_part_of_from_graph(G):
    dag, once = from_graph(G, [0], [1]), unroll(G, [0], [1], 1)
    live = dag.subgraph(nx.ancestors(dag, 1) | {1})
    assert {tie[-1] for _, _, tie in once.edges(data="tie")} == set(live.edges)


def test_a_recurrence_is_learned_and_holds_for_longer_sequences():
    X = np.random.default_rng(0).normal(size=(100, 4))
    net = ng.Network(unroll(ELMAN, ["x"], ["y"], 4, sequence=True), hidden_activation="identity", seed=0)
    net.fit(X, X @ 0.5 ** np.arange(3, -1, -1), optimizer=ng.LBFGS())
    longer = ng.Network(unroll(ELMAN, ["x"], ["y"], 6, sequence=True), hidden_activation="identity")
    longer.parameters = net.parameters
    assert_allclose(longer.jacobian(np.zeros(6))[0], 0.5 ** np.arange(5, -1, -1), atol=1e-4)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: from_graph([(0, 1)], [0], [1]), "NetworkX graph"),
        (lambda: from_graph(ELMAN, ["x "], ["y"]), "no neuron 'x '"),
        (lambda: from_graph(ELMAN, ["x"], ["x"]), "both input and output"),
        (lambda: from_graph(ELMAN, ["x"], ["y"], order=["x", "y"]), "lacks 'h'"),
        (lambda: from_graph(ELMAN, ["x"], ["y"], weight="n"), "no finite number as its 'n'"),
        (lambda: from_graph(nx.path_graph(["x0", "a"]), 1, 1), "already has 'x0'"),
        (lambda: from_graph(ELMAN, 10**9, 1), "limit"),
        (lambda: unroll(ELMAN, ["x"], ["y"], 0), "steps must be"),
        (lambda: unroll(ELMAN, ["x"], ["y"], 10**9), "limit"),
        (lambda: unroll(ELMAN, ["x"], ["y"], 1, delay="all"), "more steps"),
        (lambda: unroll(ELMAN, ["y"], ["x"], 3), "No path"),
        (lambda: unroll(nx.path_graph([("h", 0), "h", "y"]), [("h", 0)], ["y"], 2), "more than once"),
        (lambda: ng.Network(ELMAN), "from_graph.*unroll"),
        (lambda: ng.Network(nx.path_graph(3)), "from_graph.*unroll"),
        (lambda: ng.Network([(0, 1), (0, 1)]), "from_graph.*unroll"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ng.NeurographError, match=message):
        make()
