"""Defining and editing a network, by its own methods and through its graph."""

import copy
import io
import json
import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

import neurograph as ng
from tests import oracle
from tests.samples import data_for, linear, networks, small, snapshot

COPIERS = pytest.mark.parametrize(
    "duplicate",
    [ng.Network.copy, copy.copy, copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))],
    ids=["method", "copy", "deepcopy", "pickle"],
)


def test_roles_default_to_sources_and_sinks_in_node_order():
    net = ng.Network([("b", "h"), ("a", "h"), ("h", "z"), ("h", "y")])
    assert (net.inputs, net.hidden, net.outputs) == (["b", "a"], ["h"], ["z", "y"])
    assert [net[h].activation for h in "hz"] == ["tanh", "identity"]


def test_arguments_outrank_the_roles_on_the_nodes():
    net = ng.Network(ng.topology.layered([2, 2, 1]), inputs=["x1"], outputs=["h1", "h0"])
    assert (net.inputs, net.hidden, net.outputs) == (["x1"], ["x0", "y0"], ["h1", "h0"])


def test_the_given_graph_is_left_alone():
    G = nx.DiGraph([("x", "y", {"colour": "red"})], name="mine")
    net = ng.Network(G)
    net.fit([1], [2], epochs=1)
    assert (dict(G.nodes), G.edges["x", "y"]) == ({"x": {}, "y": {}}, {"colour": "red"})
    assert (net.graph.name, net.graph.edges["x", "y"]["colour"]) == ("mine", "red")


def test_a_tuple_is_one_name_and_a_list_or_range_several():
    net = ng.Network(inputs=(0, 1), outputs=range(2))
    net.add_neuron([("a", 1), frozenset("b")])
    net.add_neuron(np.array([7, 8]))
    net.connect((0, 1), iter(net.hidden))
    assert (net.inputs, net.outputs) == ([(0, 1)], [0, 1])
    assert net[0, 1].successors == [("a", 1), frozenset("b"), 7, 8]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"graph": nx.path_graph(3)}, "undirected"),
        ({"graph": nx.MultiDiGraph([(0, 1), (0, 1)])}, "parallel edges 0 → 1"),
        ({"graph": [(0, 1, 1.0), (0, 1, 2.0)]}, "parallel edges 0 → 1"),
        ({"graph": [(0, 1), (1, 2), (2, 1), (2, 3)]}, "cycle, 1 → 2 → 1"),
        ({"graph": [(0, 1), (1, 1)]}, "cycle, 1 → 1"),
        ({"graph": [2, 4, 1]}, "holds 2"),
        ({"graph": "net.json"}, "not str"),
        ({"graph": []}, "no inputs"),
        ({"graph": [(0, 1, "0.5")]}, "0 → 1 has weight='0.5'"),
        ({"graph": [(0, 1, 1e39)], "dtype": "float32"}, "finite number in float32"),
        ({"graph": [(0, 1, {"tie": {}})]}, "tie={}"),
        ({"graph": [(0, None)]}, "None cannot name"),
        ({"graph": nx.DiGraph({0: [1], 2: []})}, "2 has no edges"),
        ({"graph": [(0, 1)], "inputs": [1], "outputs": [0]}, "0 → 1 leads into an input"),
        ({"graph": [(0, 1)], "inputs": ["a"]}, "no neuron 'a'"),
        ({"graph": [(0, 2), (1, 2)], "inputs": (0, 1)}, "tuple is one name"),
        ({"inputs": ["a", "a"]}, "more than once: 'a'"),
        ({"inputs": {"a", "b"}}, "no order"),
        ({"inputs": ["a"], "outputs": ["a"]}, "both input and output"),
        ({"hidden_activation": "Relu"}, "hidden_activation must be one of .*relu"),
        ({"hidden_activation": "softmax"}, "hidden_activation"),
        ({"outputs": ["y"], "output_activation": "softmax"}, "one output is always 1"),
        ({"outputs": ["y"], "loss": "cross_entropy"}, "'y' is identity"),
        ({"loss": "mse"}, "'squared', 'cross_entropy'"),
        ({"dtype": "float16"}, "dtype must be"),
    ],
)
def test_what_is_no_network_is_refused(arguments, message):
    with pytest.raises(ng.TopologyError, match=message):
        ng.Network(**arguments)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda net: net.connect("x0", ["y0", "nobody"]), "no neuron 'nobody'"),
        (lambda net: net.connect(["h1", "y0"], "h0"), "cycle 'y0' → 'h0' → 'y0'"),
        (lambda net: net.connect(["h0", "h1"], ["h1", "h2"]), "cycle 'h1' → 'h1'"),
        (lambda net: net.connect("h0", ["h1", "x0"]), "into an input"),
        (lambda net: net.connect("h0", "h1", weight=np.nan), "weight=nan"),
        (lambda net: net.connect("h0", "h1", frozen="no"), "True or False"),
        (lambda net: net.disconnect("h0", ["y0", "h1"]), "no edge 'h0' → 'h1'"),
        (lambda net: net.add_neuron(["new", "h0"]), "already a neuron 'h0'"),
        (lambda net: net.add_neuron([["nested"]]), "not hashable"),
        (lambda net: net.add_neuron("new", activation="swish"), "must be one of identity"),
        (lambda net: net.add_neuron("new", activation="softmax"), "softmax is for outputs"),
        (lambda net: net.add_neuron("new", role="boss"), "role='boss'"),
        (lambda net: net.remove_neuron(["h0", "nobody"]), "no neuron 'nobody'"),
        (lambda net: net["nobody"], "no neuron 'nobody'"),
        (lambda net: setattr(net["h0"], "temperature", 0), "positive"),
        (lambda net: setattr(net["x0"], "bias", 1), "has no bias"),
        (lambda net: setattr(net, "parameters", [1, 2]), r"shape \(32,\)"),
        (lambda net: setattr(net, "parameters", [0] * 31 + [np.inf]), r"\('bias', 'y1'\), is inf"),
        (lambda net: net.initialize("xavier"), "glorot"),
        (lambda net: net.initialize((1, -1)), "range"),
        (lambda net: net.initialize(seed=-1), "seed"),
    ],
)
def test_a_refused_edit_changes_nothing(edit, message):
    net = small()
    before = snapshot(net)
    with pytest.raises(ng.NeurographError, match=message):
        edit(net)
    assert snapshot(net) == before


@pytest.mark.parametrize(
    ("edit", "undo", "message"),
    [
        (lambda G: G.add_edge("y0", "h0"), lambda G: G.remove_edge("y0", "h0"), "cycle"),
        (lambda G: G.add_edge("x1", "x0"), lambda G: G.remove_edge("x1", "x0"), "into an input"),
        (lambda G: G.nodes["h0"].update(temperature=-1), lambda G: G.nodes["h0"].pop("temperature"), "'h0' has temp"),
        (lambda G: G.nodes["h0"].update(bias="1"), lambda G: G.nodes["h0"].update(bias=0), "'h0' has bias='1'"),
        (lambda G: G.nodes["x1"].update(column=0), lambda G: G.nodes["x1"].update(column=1), "both have column 0"),
        (lambda G: G.graph.update(loss="hinge"), lambda G: G.graph.pop("loss"), "hinge"),
        (lambda G: G.nodes["y0"].update(activation="softmax"), lambda G: G.nodes["y0"].pop("activation"), "'y1' must"),
    ],
)
def test_edits_through_the_graph_are_checked_at_next_use(edit, undo, message):
    net = small()
    before = net.predict([1, 2, 3])
    edit(net.graph)
    assert repr(net).startswith("<Network: 3 inputs, 4 hidden, 2 outputs, 2")
    with pytest.raises(ng.TopologyError, match=message):
        net.predict([1, 2, 3])
    undo(net.graph)
    assert_array_equal(net.predict([1, 2, 3]), before)


def test_a_nan_weight_ahead_of_a_relu_is_named():
    net = ng.Network([("x", "h"), ("h", "y")], hidden_activation="relu")
    net.predict(1)
    net.graph.edges["x", "h"]["weight"] = np.nan
    with pytest.raises(ng.TopologyError, match="'x' → 'h' has weight=nan"):
        net.predict(1)


def fail_midway(G):
    with pytest.raises(nx.NetworkXError):
        G.add_edges_from([("h0", "h1"), ("too", "many", "parts", "here")])


@pytest.mark.parametrize(
    "edit",
    [
        lambda G: G.edges["x0", "y0"].update(weight=3),
        lambda G: G["x0"]["y0"].__ior__({"weight": np.float32(3)}),
        lambda G: G.subgraph(["x0", "y0"]).edges["x0", "y0"].update([("weight", 3)]),
        lambda G: G.edges["x0", "y0"].pop("weight"),
        lambda G: G.edges["x0", "y0"].clear(),
        lambda G: nx.set_edge_attributes(G, 0.25, "weight"),
        lambda G: nx.set_node_attributes(G, "relu", "activation"),
        lambda G: nx.set_node_attributes(G, 0.5, "bias"),
        lambda G: G.nodes["h0"].update(temperature=0.5),
        lambda G: G.nodes["x0"].update(shift=1, scale=2),
        lambda G: G.add_edges_from([("x0", "new"), ("new", "y1")]),
        lambda G: G.add_weighted_edges_from([("h0", "h1", 2)]),
        lambda G: G.update(edges=[("h0", "h1")]),
        lambda G: nx.add_path(G, ["h3", "a", "b", "h0"]),
        lambda G: G.remove_node("h0"),
        lambda G: G.remove_nodes_from(["h0", "h1"]),
        lambda G: G.remove_edges_from([("x0", "y0")]),
        lambda G: G.clear_edges(),
        fail_midway,
    ],
)
def test_any_networkx_edit_counts_at_once(edit):
    net, x = small(), [1, -2, 3]
    before = net.predict(x)
    edit(net.graph)
    assert_allclose(net.predict(x), oracle.walk(net.graph, x).prediction, atol=1e-12)
    assert (net.predict(x) != before).any()


def test_roles_can_be_added_and_removed():
    net = ng.Network(output_activation="relu")
    with pytest.raises(ng.TopologyError, match="no inputs"):
        net.predict([1])
    net.add_neuron(["a", "b", "c"], role="input")
    net.add_neuron("y", role="output")
    for weight, h in enumerate(net.inputs, 1):
        net.connect(h, "y", weight=weight)
    net.remove_neuron("b")
    assert net.predict([[1, 10], [-1, 0]]).tolist() == [[31], [0]]


def test_the_record_of_a_removed_edge_reaches_no_other():
    net = linear([("a", "y", 1), ("b", "y", 2)])
    net.predict([1, 1])
    removed = net.graph.edges["a", "y"]
    net.disconnect("a", "y")
    net.predict([1, 1])
    assert removed["weight"] == 1
    removed["weight"] = 100
    assert net.predict([1, 1]) == [2]


def test_connecting_again_keeps_the_weight():
    net = linear([("x", "y", 2)])
    net.connect("x", "y", frozen=True)
    assert net.graph.edges["x", "y"] == {"weight": 2, "frozen": True}


@pytest.mark.parametrize("in_place", [False, True])
def test_relabelling_keeps_the_model(in_place):
    net = small()
    before = net.predict([1, 2, 3])
    relabelled = nx.relabel_nodes(net.graph, {"x0": "first", "h1": 1, "y0": "last"}, copy=not in_place)
    assert_allclose((net if in_place else ng.Network(relabelled)).predict([1, 2, 3]), before, rtol=1e-14)


@pytest.mark.parametrize(
    "derive",
    [nx.DiGraph.copy, nx.DiGraph, nx.DiGraph.to_directed, copy.copy, copy.deepcopy, lambda G: G.reverse().reverse()],
)
def test_graphs_derived_from_the_live_one_are_plain_and_apart(derive):
    net = small()
    G = derive(net.graph)
    assert type(G) is nx.DiGraph
    assert type(G.edges["x0", "y0"]) is dict
    assert nx.utils.graphs_equal(G, net.graph)
    G.edges["x0", "y0"]["weight"] = 99
    assert net.graph.edges["x0", "y0"]["weight"] != 99


def test_networkx_can_write_the_live_graph():
    net = small(dtype="float32")
    net.fit(*data_for(net, 8), epochs=1)
    graphml = io.BytesIO()
    nx.write_graphml(net.graph, graphml)
    for G in (
        nx.parse_gml(nx.generate_gml(net.graph)),
        nx.parse_graphml(graphml.getvalue()),
        nx.node_link_graph(json.loads(json.dumps(nx.node_link_data(net.graph, edges="edges"))), edges="edges"),
    ):
        assert_array_equal(ng.Network(G).parameters, net.parameters)


@given(networks() | networks("float32"))
def test_the_graph_holds_the_whole_model(net):
    X, Y = data_for(net, 9)
    net.standardize(3 * X + 1, Y)
    rebuilt = ng.Network(net.graph)
    assert rebuilt.parameter_names == net.parameter_names
    assert_array_equal(rebuilt.predict(X), net.predict(X))
    assert rebuilt.evaluate(X, Y) == net.evaluate(X, Y)


@COPIERS
def test_a_copy_is_independent_and_goes_on_as_its_original(duplicate):
    net = small()
    X, Y = data_for(net, 50)
    net.graph.nodes["h0"]["tags"] = ["a"]
    net.fit(X, Y, epochs=3, batch_size=8)
    net.remove_neuron("h1")
    net.connect("h3", "h0")
    twin = duplicate(net)
    for each in net, twin:
        each.connect("h2", "h0")
        each.fit(X, Y, epochs=3, batch_size=8, validation=0.2)
    assert twin.parameter_names == net.parameter_names
    assert_array_equal(twin.parameters, net.parameters)
    before = snapshot(net)
    twin.graph.nodes["h0"]["tags"].append("b")
    twin.remove_neuron("h2")
    twin.fit(X, Y, epochs=1)
    assert snapshot(net) == before


def test_a_copy_with_a_seed_keeps_the_weights_and_draws_its_own_way():
    net = small()
    twins = [net.copy(seed) for seed in (1, 1, 2)]
    assert_array_equal(twins[2].parameters, net.parameters)
    for twin in twins:
        twin.connect("h0", "h1")
    first, same, other = (twin.graph.edges["h0", "h1"]["weight"] for twin in twins)
    assert first == same != other


@COPIERS
def test_columns_keep_their_declared_order(duplicate):
    G = nx.DiGraph([("p", "a"), ("p", "b"), ("q", "a"), ("q", "b")])
    net = duplicate(ng.Network(G, inputs=["q", "p"], outputs=["b", "a"], seed=0))
    X = np.random.default_rng(0).normal(size=(20, 2))
    net.fit(X, np.c_[X[:, 0], -X[:, 0]], optimizer=ng.SGD(0.5), epochs=400)
    weights = nx.get_edge_attributes(net.graph, "weight")
    assert weights == pytest.approx({("q", "b"): 1, ("q", "a"): -1, ("p", "a"): 0, ("p", "b"): 0}, abs=1e-6)


def test_a_pickle_of_format_1_opens():
    rng = {"bit_generator": "PCG64", "state": {"state": 1, "inc": 3}, "has_uint32": 0, "uinteger": 0}
    state = {
        "format": 1,
        "graph": {},
        "nodes": [("x", {"role": "input", "column": 0}), ("y", {"bias": 1.0, "role": "output", "column": 0})],
        "edges": [("x", "y", {"weight": 2.0})],
        "default_activation": {"hidden": "tanh", "output": "identity"},
        "rng": rng,
        "memory": np.array([[0.0, 4.0, 8.0]]),
        "training": {
            "shuffle_key": 1,
            "split_key": 2,
            "epochs": 1,
            "steps": 1,
            "optimizer": "momentum",
            "trained": True,
        },
        "labels": {},
    }
    net = ng.Network.__new__(ng.Network)
    net.__setstate__({"_model": state})
    net.fit([1], [3], optimizer=ng.SGD(1, momentum=0.5), epochs=1)  # no error, so momentum alone moves it
    assert net.parameters.tolist() == [2 + 4, 1 + 2]
    with pytest.raises(ng.FormatError, match="format 2"):
        net.__setstate__({"_model": state | {"format": 2}})


def test_a_chain_of_5000_needs_no_recursion():
    net = linear([(i, i + 1, 1) for i in range(5000)])
    history = net.fit([1], [2], optimizer=ng.SGD(1e-5), epochs=3)
    assert history.loss[-1] < history.loss[0]
    assert pickle.loads(pickle.dumps(copy.deepcopy(net))).predict(1) == net.predict(1)
    assert "depth 5000" in net.summary()
    with pytest.raises(ng.TopologyError, match=r"5000 → 1 → 2 .* … "):
        net.connect(5000, 1)


def test_parameters_leave_out_what_is_frozen():
    net = linear([("a", "y", 1), ("b", "y", {"weight": 2, "frozen": True})])
    net["y"].bias_frozen = True
    net.parameters += 4
    assert net.parameter_names == [("weight", "a", "y")]
    assert net.predict([1, 10]) == [25]


def test_a_neuron_is_a_view():
    net = small()
    h = net["h0"]
    h.bias = 2
    net.graph.nodes["h0"]["temperature"] = 3
    assert (net.graph.nodes["h0"]["bias"], h.temperature, h.role, h) == (2, 3, "hidden", net["h0"])
    with pytest.raises(AttributeError):
        h.temprature = 1
    net.remove_neuron("h0")
    with pytest.raises(ng.TopologyError, match="no neuron 'h0'"):
        _ = h.bias
