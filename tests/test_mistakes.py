"""An option, keyword, assignment or change of role takes effect, or is refused."""

import json
import os
import pickle
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest

import neurograph as ng
from neurograph.sklearn import GraphRegressor
from neurograph.topology import layered
from tests.samples import small, snapshot

X = np.random.default_rng(0).normal(size=(40, 3))


@pytest.mark.parametrize("derive", [lambda G: G, lambda G: G.copy(), lambda G: pickle.loads(pickle.dumps(G))])
def test_activation_options_replace_the_defaults_of_a_networks_graph(derive):
    source = small()
    source["h0"].activation = "sin"
    net = ng.Network(derive(source.graph), hidden_activation="relu", output_activation="softplus")
    assert [net[h].activation for h in net.hidden + net.outputs] == ["sin", *["relu"] * 3, *["softplus"] * 2]
    assert ng.Network(derive(source.graph))["h1"].activation == "tanh"


def test_activation_options_count_in_compare_and_the_estimators():
    source = ng.Network(layered([3, 4, 1]))
    assert (
        GraphRegressor(source, hidden_activation="relu", epochs=1).fit(X, X[:, 0]).network_["h0"].activation == "relu"
    )
    relu_source = ng.Network(layered([3, 4, 1]), hidden_activation="relu")
    assert GraphRegressor(relu_source, epochs=1).fit(X, X[:, 0]).network_["h0"].activation == "relu"
    wirings = {"network": source, "copy": source.graph.copy(), "plain": layered([3, 4, 1])}
    options = {"hidden_activation": "relu", "output_activation": "softplus", "seeds": 1, "workers": 1, "epochs": 2}
    assert len({run["loss"] for run in ng.compare(wirings, X, abs(X[:, 0]), **options).records}) == 1


def test_activation_option_that_cannot_take_effect_is_refused():
    source = ng.Network([("x", "h"), ("h", "y")])
    source["h"].activation = "sin"
    with pytest.raises(ng.TopologyError, match="hidden_activation='relu' would have no effect"):
        ng.Network(source.graph, hidden_activation="relu")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("net.add_neuron('g', activaton='relu')", "Did you mean activation="),
        ("net.add_neuron('g', Bias=1)", "Did you mean bias="),
        ("net.add_neuron('g', bais=1)", "Did you mean bias="),
        ("net.add_neuron('g', frozen=True)", "Did you mean bias_frozen="),
        ("net.add_neuron('g', weight=1)", "belongs to an edge"),
        ("net.connect('x0', 'y0', freeze=True)", "Did you mean frozen="),
        ("net.connect('x0', 'y0', weights=1)", "Did you mean weight="),
        ("net.connect('x0', 'y0', bound=(0, 1))", "Did you mean bounds="),
        ("net.connect('x0', 'y0', activation='relu')", "belongs to a neuron"),
        ("net.loss = 'huber'", r"net.graph.graph\['loss'\]"),
        ("net.optimiser = ng.SGD()", "Pass optimizer= to fit"),
        ("net.paramters = 0", "Assign to net.parameters"),
        ("net.parameters[0] = 5", "is a copy"),
        ("net.parameters[len(net) - 9] += 5", "is a copy"),
        ("net.parameters[:] = 0", "is a copy"),
        ("net.parameters.fill(0)", "is a copy"),
        ("net.parameters[1:len(net)] *= 2", "is a copy"),
    ],
)
def test_slip_is_refused(statement, message):
    net = small()
    before = snapshot(net)
    with pytest.raises(ng.NeurographError, match=message):
        exec(statement)
    assert snapshot(net) == before


def test_users_own_attributes_are_kept():
    net = small()
    net.add_neuron("g", colour="red", time=3, label="G", height=2)
    net.connect("x0", "g", colour="red", height=2, tier=1, length=5)
    net.fitness = net.speed = 3
    assert (net.graph.nodes["g"]["colour"], net.graph.edges["x0", "g"]["height"], net.copy().fitness) == ("red", 2, 3)


def test_parameters_can_be_changed_through_a_copy():
    net = ng.Network([("x", "y", 1)])
    vector = net.parameters
    vector[0] = 5
    net.parameters = vector
    net.parameters += 1
    history = {}
    history["last"] = net.parameters
    vector[:] = net.parameters
    assert history["last"].tolist() == vector.tolist() == [6, 1]


def test_joined_networks_compute_their_composition():
    part = ng.Network([("i", "o", 3)])
    joined = nx.union(part.graph, part.graph, rename=("a", "b"))
    joined.add_edge("ao", "bi", weight=1)
    assert ng.Network(joined, inputs=["ai"], outputs=["bo"]).predict(1) == 9
    nx.set_node_attributes(joined, {"ao": "hidden", "bi": "hidden"}, "role")
    assert ng.Network(joined).predict(1) == 9


def test_input_that_becomes_hidden_in_place_stays_an_identity():
    net = ng.Network([("i", "o", 3)])
    net.graph.nodes["i"]["role"] = "hidden"
    net.add_neuron("x", role="input")
    net.connect("x", "i", weight=3)
    assert net.predict(1) == 9


@pytest.mark.parametrize("scaled_index", [0, 1])
def test_scaled_neuron_that_would_lose_its_units_is_refused(scaled_index):
    parts = [ng.Network([("a", "u", 1)]), ng.Network([("u", "v", 2)])]
    parts[scaled_index].graph.nodes["u"].update(shift=50, scale=10)
    G = nx.compose(parts[0].graph, parts[1].graph)
    with pytest.raises(ng.TopologyError, match=r"'u' would get the role 'hidden'.*shift and scale"):
        ng.Network(G, inputs=["a"], outputs=["v"])
    G.nodes["u"]["role"] = "hidden"
    with pytest.raises(ng.TopologyError, match=r"'u' would get the role 'hidden'.*shift and scale"):
        ng.Network(G)


def test_subgraph_view_has_its_parents_order_under_any_hash_seed():
    script = """
import networkx as nx, neurograph as ng
G = nx.DiGraph([("a", "y", {"weight": 100}), ("b", "y", {"weight": 10}), ("c", "y", {"weight": 1})])
G.add_nodes_from(f"other {i}" for i in range(20))
print(ng.Network(G.subgraph(["y", "c", "b", "a"])).inputs)
"""
    for hash_seed in "1", "2":
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        assert (
            subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "['a', 'b', 'c']\n"
        )


def test_attributes_of_a_copy_are_json():
    net = ng.Network([("x", "y", 2)])
    assert json.dumps(nx.to_dict_of_dicts(net.graph.copy())) == '{"x": {"y": {"weight": 2.0}}, "y": {}}'
