"""Random wirings, and the null model."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurograph as ng
from neurograph.topology import barabasi_albert, cascade, erdos_renyi, layered, shuffle, watts_strogatz
from tests import oracle, samples

MODELS = [erdos_renyi, watts_strogatz, barabasi_albert]
SEEDS = st.integers(0, 2**32)


def budgets(least, most):
    return st.one_of(st.integers(least, most), st.integers(least, min(least + 3, most)), st.just(most))


def assert_all_used(G, edges):
    inputs, outputs = oracle.columns(G, "input"), oracle.columns(G, "output")
    assert type(G) is nx.DiGraph
    assert nx.is_directed_acyclic_graph(G)
    assert G.number_of_edges() == edges
    assert ([h for h in G if not G.pred[h]], [h for h in G if not G.succ[h]]) == (inputs, outputs)


def core(G):
    return G.subgraph(h for h in G if G.nodes[h]["role"] == "hidden").to_undirected()


@pytest.mark.parametrize("model", MODELS)
@given(st.integers(1, 6), st.integers(0, 14), st.integers(1, 6), SEEDS, st.data())
def test_every_possible_budget_is_met_with_no_neuron_unused(model, inputs, hidden, outputs, seed, data):
    least, most = hidden + max(inputs, outputs), cascade(inputs, hidden, outputs).number_of_edges()
    edges = data.draw(budgets(least, most))
    G = model(inputs, hidden, outputs, edges=edges, seed=seed)
    assert_all_used(G, edges)
    assert len(G) == inputs + hidden + outputs
    assert list(G.edges) == list(model(inputs, hidden, outputs, edges=edges, seed=seed).edges)
    for impossible in least - 1, most + 1:
        with pytest.raises(ng.TopologyError, match=f"from {least} to {most} edges"):
            model(inputs, hidden, outputs, edges=impossible)


@given(st.lists(st.integers(1, 6), min_size=2, max_size=5), st.booleans(), SEEDS, st.data())
def test_sparse_layers(sizes, shortcuts, seed, data):
    full = layered(sizes, shortcuts)
    # The fewest edges that touch every neuron's two sides are a minimum edge cover.
    least = len(nx.min_edge_cover(nx.Graph(((u, "out"), (v, "in")) for u, v in full.edges)))
    edges = data.draw(budgets(least, full.number_of_edges()))
    G = layered(sizes, shortcuts, edges=edges, seed=seed)
    assert_all_used(G, edges)
    assert set(G.edges) <= set(full.edges)
    with pytest.raises(ng.TopologyError, match=f"from {least} to"):
        layered(sizes, shortcuts, edges=least - 1)


@pytest.mark.parametrize("seed", range(3))
def test_each_model_has_its_character(seed):
    random, small_world, scale_free = (core(model(5, 400, 3, edges=2400, seed=seed)) for model in MODELS)
    assert nx.average_clustering(small_world) > 8 * nx.average_clustering(random)
    assert max(dict(scale_free.degree).values()) > 2 * max(dict(random.degree).values())
    lattice = core(watts_strogatz(5, 400, 3, edges=2400, p=0, seed=seed))
    assert nx.eccentricity(lattice, "h200") > 4 * nx.eccentricity(small_world, "h200")


def test_every_edge_is_equally_likely():
    graphs = [erdos_renyi(3, 6, 2, edges=36, seed=seed) for seed in range(300)]
    shares = [np.mean([G.has_edge(*edge) for G in graphs]) for edge in cascade(3, 6, 2).edges]
    assert np.allclose(shares, 36 / 51, atol=0.11)  # four standard errors


@given(samples.networks(), SEEDS)
def test_shuffle_keeps_degrees_roles_and_weights(net, seed):
    G, before = net.graph, samples.snapshot(net)
    null = shuffle(G, seed)
    assert nx.is_directed_acyclic_graph(null)
    assert (dict(null.in_degree), dict(null.out_degree)) == (dict(G.in_degree), dict(G.out_degree))
    assert (ng.Network(null).inputs, ng.Network(null).outputs) == (net.inputs, net.outputs)
    assert null.out_degree(weight="weight")[net.inputs[0]] == G.out_degree(weight="weight")[net.inputs[0]]
    assert samples.snapshot(net) == before
    live, still_live = ({k for h in net.outputs for k in nx.ancestors(each, h) | {h}} for each in (G, null))
    assert live == still_live


def test_shuffle_destroys_the_structure():
    G = watts_strogatz(5, 400, 3, edges=2400, seed=0)
    a, b = shuffle(G, 0), shuffle(G, 1)
    assert all(len(set(one.edges) & set(other.edges)) < 240 for one, other in pairwise([G, a, b]))
    assert nx.average_clustering(core(a)) < nx.average_clustering(core(G)) / 5
    assert list(shuffle(G, 0).edges) == list(a.edges)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: erdos_renyi(2, 10**9, 1), "limit"),
        (lambda: erdos_renyi(2, 5, 1, edges=10.5), "not 10.5"),
        (lambda: barabasi_albert(0, 5, 1), "inputs must be"),
        (lambda: watts_strogatz(2, 5, 1, p=2), "from 0 to 1"),
        (lambda: watts_strogatz(2, 5, 1, seed=-1), "seed must be"),
        (lambda: layered([2, 3, 1], edges=8, density=0.5), "not both"),
        (lambda: layered([2, 3, 1], density=0.1), "from 6 to 9"),
        (lambda: shuffle(nx.MultiDiGraph([(0, 1)])), "must be a DiGraph"),
        (lambda: shuffle(nx.path_graph(3)), "from_graph"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ng.NeurographError, match=message):
        make()
