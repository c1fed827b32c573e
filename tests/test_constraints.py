"""Ties, bounds and frozen values, in the model and under every optimiser."""

import copy
import pickle

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import neurograph as ng
from tests import oracle
from tests.samples import data_for, linear, small, snapshot

OPTIMIZERS = {
    "sgd": ng.SGD(0.1),
    "nesterov": ng.SGD(0.05, 0.8, nesterov=True, clip=1, weight_decay=1e-4),
    "adam": ng.Adam(0.03),
    "adamw": ng.Adam(lambda epoch: 0.05 / (1 + epoch / 100), weight_decay=1e-4),
    "rprop": ng.Rprop(),
    "lbfgs": ng.LBFGS(),
    "lm": ng.LevenbergMarquardt(),
}
EACH_OPTIMIZER = pytest.mark.parametrize("optimizer", OPTIMIZERS.values(), ids=list(OPTIMIZERS))
TIED = [("x0", "h0"), ("x1", "h1"), ("h2", "y0")]
BOUNDS = {("x0", "y0"): (0, None), ("x1", "y0"): (None, -0.1), ("x2", "h3"): (0.1, 0.2), ("h2", "y0"): (-0.3, 0.3)}


def weight(net, edge):
    return net.graph.edges[edge]["weight"]


def constrained(dtype="float64"):
    net = small(dtype=dtype)
    nx.set_edge_attributes(net.graph, dict.fromkeys(TIED, "a"), "tie")
    nx.set_edge_attributes(net.graph, BOUNDS, "bounds")
    net.connect("x2", "y1", tie="held", frozen=True, weight=0.25)
    net.connect("x2", "h0", tie="held")
    net["h0"].bias_tie = net["y1"].bias_tie = "a"
    net["h1"].bias, net["h1"].bias_frozen = 0.5, True
    return net


def assert_honoured(net):
    edges = net.graph.edges
    assert len({weight(net, edge) for edge in edges if edges[edge].get("tie") == "a"}) == 1
    assert net["h0"].bias == net["y1"].bias
    assert (weight(net, ("x2", "y1")), weight(net, ("x2", "h0")), net["h1"].bias) == (0.25, 0.25, 0.5)
    for edge, (low, high) in nx.get_edge_attributes(net.graph, "bounds").items():
        assert (-np.inf if low is None else low) <= weight(net, edge) <= (np.inf if high is None else high)


@EACH_OPTIMIZER
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_every_optimizer_honours_every_constraint_through_edits(optimizer, dtype):
    net = constrained(dtype)
    X = data_for(net, 60)[0]
    Y = X @ [[-2, 1], [2, 0], [0, -1]]  # pushes against the bounds
    start, frozen_at = (weight(net, TIED[1]), net["h0"].bias, net.evaluate(X, Y)), []

    def edit(net, history):
        assert_honoured(net)
        if len(history.loss) == 3:
            net.disconnect(*TIED[0])
            net.add_neuron("new")
            net.connect("x0", "new", tie="a")
            net.connect("new", "y1", bounds=(0, 1))
            net.graph.edges["x1", "y1"]["frozen"] = True
            frozen_at.append(weight(net, ("x1", "y1")))
        if len(history.loss) == 6:
            net.graph.edges[TIED[1]]["weight"] = 0.125
            assert weight(net, TIED[2]) == 0.125

    history = net.fit(X, Y, optimizer=optimizer, epochs=40, callbacks=edit, l2=1e-5)
    assert_honoured(net)
    assert len(history.loss) > 6
    assert not net.graph.has_edge(*TIED[0])
    assert [weight(net, ("x1", "y1"))] == frozen_at
    assert weight(net, TIED[1]) not in (start[0], 0.125)
    assert net["h0"].bias != start[1]
    assert net.evaluate(X, Y) < start[2] / 2


@EACH_OPTIMIZER
def test_every_optimizer_finds_the_constrained_optimum(optimizer):
    # On orthogonal columns, a tie takes the mean of what its members would like, and a bound the nearest value.
    X = np.array([[a, b, c, a * b] for a in (-1, 1) for b in (-1, 1) for c in (-1, 1)])
    edges = [("a", "y", {"tie": 0}), ("b", "y", {"tie": 0}), ("c", "y", {"bounds": (0, 1)})]
    net = linear([*edges, ("d", "y", {"weight": 7, "frozen": True})], inputs=list("abcd"), seed=0)
    net.fit(X, X @ [1, 2, -1, 6] + 0.5, optimizer=optimizer, epochs=1500)
    assert net.parameters == pytest.approx([1.5, 0, 0.5], abs=2e-3)


def test_a_tie_is_one_parameter_with_the_summed_gradient():
    net = constrained()
    X, Y = data_for(net, 5)
    _, _, each = oracle.batch(net.graph, X, Y)
    found = net.gradients(X, Y)
    vector = dict(zip(net.parameter_names, found.vector, strict=True))
    assert len(vector) == len(small().parameters) - 2 - 2 - 1 - 1
    assert vector["weight", *TIED[0]] == pytest.approx(sum(each["weight", *edge] for edge in TIED))
    assert vector["bias", "h0"] == pytest.approx(each["bias", "h0"] + each["bias", "y1"])
    assert found.weight[TIED[1]] == pytest.approx(each["weight", *TIED[1]])
    assert ng.check_gradients(net, X, Y) < 1e-5


def test_a_trace_gives_a_tie_its_whole_update():
    net = linear([("a", "y", {"weight": 1, "tie": 0}), ("b", "y", {"tie": 0})])
    trace = net.trace([1, 2], [5])
    assert trace.updates(0.5).weight == {("a", "y"): 3, ("b", "y"): 3}
    assert "rest of its tie" in trace.explain("y")
    net.fit([1, 2], [5], optimizer=ng.SGD(0.5), epochs=1)
    assert weight(net, ("b", "y")) == 4


def test_ties_cross_dense_blocks_and_threads():
    G = ng.topology.layered([60, 60, 60, 2])
    for i, j in np.ndindex(60, 60):
        G.edges[f"x{i}", f"h{j}"]["tie"] = G.edges[f"h{j}", f"h{60 + i}"]["tie"] = i, j
    net = ng.Network(G, seed=0)
    X, Y = data_for(net, 300)
    expected = net.parameters - 0.1 * net.gradients(X, Y).vector
    net.fit(X, Y, optimizer=ng.SGD(0.1), epochs=1, batch_size=None)
    assert_allclose(net.parameters, expected, atol=1e-14)
    assert weight(net, ("x3", "h5")) == weight(net, ("h5", "h63"))


def test_a_ties_running_values_outlast_its_first_member():
    nets = [linear([(x, "y", {"tie": 0, "weight": 0}) for x in "ab"], inputs=list("ab")) for _ in range(2)]
    for net in nets:
        net.fit([0, 1], [5], epochs=5)
    nets[0].disconnect("a", "y")
    for net in nets:
        net.fit([0, 1], [5], epochs=5)
    assert_array_equal(nets[0].parameters, nets[1].parameters)


@pytest.mark.parametrize("scheme", ["auto", "glorot", (-5, 5)])
def test_initialization_honours_them(scheme):
    net, seen = constrained(), set()
    for seed in range(30):
        net.initialize(scheme, seed)
        assert_honoured(net)
        seen.add(tuple(weight(net, edge) for edge in BOUNDS))
    assert all(len(set(values)) == 30 for values in zip(*seen, strict=True))  # none is stuck on a bound


@pytest.mark.parametrize("twin", [ng.Network.copy, copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))])
@pytest.mark.parametrize("used", [False, True])
def test_a_write_to_one_member_counts_for_all_at_once(twin, used):
    net = constrained()
    if used:
        net.fit(*data_for(net, 5), epochs=2)
    weight(net, TIED[0])
    net.graph.edges[TIED[1]]["weight"], net["y1"].bias = 0.2, 3
    for each in twin(net), net:
        assert (weight(each, TIED[2]), each["h0"].bias) == (0.2, 3)
        X, Y = data_for(each, 3)
        assert_allclose(each.predict(X), oracle.batch(each.graph, X, Y)[0])
        assert_honoured(each)


def test_leaving_a_tie_keeps_the_value_last_written():
    net = linear([(x, "y", {"tie": 0, "weight": 1}) for x in "abc"])
    net.graph.edges["a", "y"]["weight"] = 2
    del net.graph.edges["b", "y"]["tie"]
    net.graph.edges["c", "y"]["weight"] = 3
    assert net.predict(np.eye(3)).ravel().tolist() == [3, 2, 3]


def test_a_bias_given_to_one_member_is_that_of_all():
    net = ng.Network(inputs=["x"], outputs=["y"])
    net.add_neuron("a", bias_tie=1)
    net.add_neuron("b", bias_tie=1, bias=0.5)
    assert net["a"].bias == 0.5


def test_new_bounds_move_a_learned_weight_but_not_a_given_one():
    net = linear([("x", "y", 0)])
    net.fit([1], [-1], epochs=5)
    net.graph.edges["x", "y"]["bounds"] = (0, None)
    assert net.parameters[0] == weight(net, ("x", "y")) == 0
    net.graph.edges["x", "y"]["weight"] = -1
    with pytest.raises(ng.TopologyError, match=r"shut out the weight of 'x' → 'y', which is -1"):
        net.predict(1)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({"tie": "t", "weight": 1}, {"tie": "t", "weight": 2}, r"tie 't' joins the weight of 'a' → 'y'.*'b' → 'y'"),
        ({"tie": "t", "bounds": (0, 1)}, {"tie": "t", "bounds": (2, 3)}, "no one weight can meet"),
        ({"tie": "t", "bounds": (0, 1)}, {"tie": "t", "weight": 2}, "shut out the weight of 'b' → 'y'"),
        ({"bounds": (0, 1), "weight": -1}, {}, "shut out the weight of 'a' → 'y'"),
        ({"bounds": (1, 0)}, {}, "low ≤ high"),
        ({"bounds": (0, np.nan)}, {}, "low ≤ high"),
        ({"bounds": "positive"}, {}, "low ≤ high"),
        ({"tie": [1]}, {}, "must be a label"),
    ],
)
def test_constraints_that_cannot_be_met_are_refused(first, second, message):
    with pytest.raises(ng.TopologyError, match=message):
        ng.Network([("a", "y", first), ("b", "y", second)])


def test_a_refused_value_changes_nothing():
    net = constrained()
    vector, before = net.parameters, snapshot(net)
    with pytest.raises(ng.DataError, match="outside its bounds"):
        net.parameters = vector - 10
    with pytest.raises(ng.TopologyError, match="outside its bounds"):
        net.connect("h0", "h1", weight=2, bounds=(0, 1))
    assert snapshot(net) == before
