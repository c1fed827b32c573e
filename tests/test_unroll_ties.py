"""The ties of one `unroll` call never join those of another."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import neurograph as ng
from neurograph.graph.unrolled import check_unrolled_ties
from neurograph.topology import shuffle, unroll

ELMAN = nx.DiGraph([("x", "h"), ("h", "h"), ("h", "y")])
PARAMETER_COUNT = 5
UNIONS = {
    "disjoint_union": nx.disjoint_union,
    "union": lambda A, B: nx.union(A, B, rename=("a", "b")),
    "compose": lambda A, B: nx.compose(A, nx.relabel_nodes(B, lambda h: ("b", h))),
}


def unroll_elman():
    return unroll(ELMAN, ["x"], ["y"], 3)


def count_parameters(G):
    inputs, outputs = ([h for h, role in G.nodes(data="role") if role == each] for each in ("input", "output"))
    return len(ng.Network(G, inputs=inputs, outputs=outputs).parameters)


@pytest.mark.parametrize("union", UNIONS)
def test_two_calls_have_separate_ties(union):
    G = UNIONS[union](unroll_elman(), unroll_elman())
    check_unrolled_ties(G)
    assert count_parameters(G) == 2 * PARAMETER_COUNT


@pytest.mark.parametrize("union", UNIONS)
def test_one_result_used_twice_is_refused(union):
    dag = unroll_elman()
    with pytest.raises(ng.TopologyError, match="call unroll once for each part"):
        check_unrolled_ties(UNIONS[union](dag, dag))


def test_composing_equal_names_gives_one_network():
    G = nx.compose(unroll_elman(), unroll_elman())
    check_unrolled_ties(G)
    assert count_parameters(G) == PARAMETER_COUNT


def test_unrolling_twice_keeps_the_inner_ties():
    inner = unroll_elman()
    inner.add_edge("y", ("h", 0))
    first, second = (unroll(inner, ["x"], ["y"], 2) for _ in range(2))
    G = nx.disjoint_union(first, second)
    check_unrolled_ties(G)
    assert count_parameters(G) == 2 * (PARAMETER_COUNT + 1)


def test_user_tie_is_kept():
    G = ELMAN.copy()
    G.edges["x", "h"]["tie"] = G.edges["h", "y"]["tie"] = "shared"
    assert count_parameters(unroll(G, ["x"], ["y"], 3)) == PARAMETER_COUNT - 1


@pytest.mark.parametrize("file_name", ["net.json", "net.graphml"])
def test_labels_survive_files(file_name, tmp_path):
    dag = unroll_elman()
    ng.save(ng.Network(dag), tmp_path / file_name)
    loaded = ng.load(tmp_path / file_name).graph
    assert nx.get_edge_attributes(loaded, "tie") == nx.get_edge_attributes(dag, "tie")
    assert count_parameters(nx.disjoint_union(loaded, unroll_elman())) == 2 * PARAMETER_COUNT
    with pytest.raises(ng.TopologyError, match="duplicates"):
        check_unrolled_ties(nx.disjoint_union(loaded, dag))
    with pytest.raises(ng.TopologyError, match="result of unroll"):
        shuffle(loaded)


def test_seeded_fit_does_not_depend_on_the_labels():
    G = nx.gnm_random_graph(8, 24, seed=0, directed=True)
    X = np.random.default_rng(0).normal(size=(20, 1))
    first, second = (ng.Network(unroll(G, 1, 1, 3), seed=0) for _ in range(2))
    for net in first, second:
        net.fit(X, X, epochs=3)
    assert first.parameter_names == second.parameter_names
    assert_array_equal(first.parameters, second.parameters)


def test_study_resumes_with_a_new_call(tmp_path):
    X = np.random.default_rng(0).normal(size=(20, 1))
    results = tmp_path / "results.jsonl"
    first = ng.compare({"elman": unroll_elman()}, X, X[:, 0], seeds=2, epochs=2, workers=1, results=results)
    content = results.read_bytes()
    second = ng.compare({"elman": unroll_elman()}, X, X[:, 0], seeds=2, epochs=2, workers=1, results=results)
    assert second.records == first.records
    assert results.read_bytes() == content


def test_network_refuses_one_unrolled_graph_twice():
    dag = ng.topology.unroll(nx.DiGraph([("x", "h"), ("h", "h"), ("h", "y")]), ["x"], ["y"], 3)
    twice = nx.union(dag, dag, rename=("a", "b"))
    with pytest.raises(ng.TopologyError, match="one call of unroll"):
        ng.Network(twice, inputs=["ax", "bx"], outputs=["ay", "by"])


def test_copies_of_a_fed_back_output_have_its_activation():
    dag = ng.topology.unroll(nx.DiGraph([("x", "y", {"weight": 3}), ("y", "y", {"weight": 2})]), ["x"], ["y"], 2)
    assert ng.Network(dag).predict(1) == 9


def test_growth_cannot_add_an_edge_from_the_future():
    loop = nx.DiGraph([("x", "h"), ("h", "h"), ("h", "y")])
    net = ng.Network(ng.topology.unroll(loop, ["x"], ["y"], 3, sequence=True, every_step=True), seed=0)
    net.connect(("x", 1), [("y", 1), ("y", 2)])
    for grow in lambda: ng.grow_cascade(net, [[1, 2, 3]], [[3, 2, 1]]), lambda: ng.rewire(net, 1):
        with pytest.raises(ng.TopologyError, match="later step's input"):
            grow()
