"""Any sequence of edits, fits, copies, pickles and saves, against a plain DiGraph that is put through the same."""

import pickle
import tempfile
from collections import defaultdict
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from numpy.testing import assert_allclose, assert_array_equal

import neurograph as ng
from tests import oracle
from tests.samples import data_for

PICK = st.integers(0, 1000)
VALUES = st.sampled_from([-0.75, -0.25, 0.0, 0.5])


def pick(items, i):
    items = list(items)
    return items[i % len(items)]


def through_file(name):
    def reload(net):
        with tempfile.TemporaryDirectory() as folder:
            ng.save(net, Path(folder, name))
            return ng.load(Path(folder, name))

    return reload


EXACT = [ng.Network.copy, lambda net: pickle.loads(pickle.dumps(net)), through_file("net.json")]
MODEL_ONLY = [lambda net: ng.Network(net.graph), through_file("net.graphml")]


class Sequences(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.net = ng.Network(ng.topology.layered([3, 3, 2], shortcuts=True), seed=0)
        self.G, self.added = self.net.graph.copy(), 0
        self.ungiven = set()
        self.X, self.Y = data_for(self.net, 4)

    def members(self, edge):
        label = self.G.edges[edge].get("tie")
        return [e for e in self.G.edges if e == edge or (label is not None and self.G.edges[e].get("tie") == label)]

    def bounds(self, edge):
        lows, highs = zip(*(self.G.edges[e].get("bounds", (-np.inf, np.inf)) for e in self.members(edge)), strict=True)
        return max(lows), min(highs)

    def is_frozen(self, edge):
        return any(self.G.edges[e].get("frozen") for e in self.members(edge))

    def assign(self, edge, weight):
        nx.set_edge_attributes(self.G, dict.fromkeys(self.members(edge), weight), "weight")

    def value_of(self, label, otherwise):
        return next((a["weight"] for *_, a in self.G.edges(data=True) if label and a.get("tie") == label), otherwise)

    @rule(i=PICK, j=PICK, weight=VALUES, tie=st.sampled_from([None, "a", "b"]), through_graph=st.booleans())
    def connect(self, i, j, weight, tie, through_graph):
        u, v = pick(self.G, i), pick(self.G, j)
        if self.G.nodes[v]["role"] == "input" or nx.has_path(self.G, v, u):
            with pytest.raises(ng.TopologyError):
                self.net.connect(u, v)
        elif not self.G.has_edge(u, v):
            known = self.value_of(tie, None)
            given = {"weight": weight} if known is None else {}
            (self.net.graph.add_edge if through_graph else self.net.connect)(u, v, tie=tie, **given)
            self.ungiven |= set() if given else {(u, v)}
            self.G.add_edge(u, v, tie=tie, weight=weight if known is None else known)

    @rule(i=PICK, through_graph=st.booleans())
    def disconnect(self, i, through_graph):
        if len(self.G.edges) > 1:
            edge = pick(self.G.edges, i)
            (self.net.graph.remove_edge if through_graph else self.net.disconnect)(*edge)
            self.G.remove_edge(*edge)

    @rule(activation=st.sampled_from(["tanh", "silu", "sin"]), bias=VALUES)
    def add_neuron(self, activation, bias):
        self.added += 1
        self.net.add_neuron(self.added, activation=activation, bias=bias)
        self.G.add_node(self.added, role="hidden", activation=activation, bias=bias)

    @rule(i=PICK, weight=VALUES)
    def write(self, i, weight):
        edge = pick(self.G.edges, i)
        if edge in self.ungiven:  # a member's first value must agree with its tie's, unless it has read that
            self.reads()
        self.net.graph.edges[edge]["weight"] = weight = float(np.clip(weight, *self.bounds(edge)))
        self.assign(edge, weight)

    @rule(i=PICK, bounds=st.sampled_from([(0, np.inf), (-np.inf, 0), (-0.25, 0.25)]), through_graph=st.booleans())
    def bound(self, i, bounds, through_graph):
        if not self.is_frozen(edge := pick(self.G.edges, i)):
            (self.net.graph.add_edge if through_graph else self.net.connect)(*edge, bounds=bounds)
            self.G.edges[edge]["bounds"] = bounds
            self.assign(edge, float(np.clip(self.G.edges[edge]["weight"], *self.bounds(edge))))

    @rule(i=PICK, through_graph=st.booleans())
    def remove_neuron(self, i, through_graph):
        h = pick(self.G, i)
        if self.G.nodes[h]["role"] == "hidden" and self.G.degree[h] < len(self.G.edges):
            (self.net.graph.remove_node if through_graph else self.net.remove_neuron)(h)
            self.G.remove_node(h)

    @rule(i=PICK, key=st.sampled_from(["bias", "temperature"]), value=VALUES, through_graph=st.booleans())
    def tune_neuron(self, i, key, value, through_graph):
        if self.G.nodes[h := pick(self.G, i)]["role"] != "input":
            self.G.nodes[h][key] = value = value + (key == "temperature")
            self.net.graph.add_node(h, **{key: value}) if through_graph else setattr(self.net[h], key, value)

    @rule(i=PICK)
    def split(self, i):
        (u, v), self.added = pick(self.G.edges, i), self.added + 1
        h, old = ng.split_edge(self.net, u, v, self.added), self.G.edges[u, v]
        held = bool(old.get("frozen") or old.get("tie") or "bounds" in old)
        self.G.add_node(h, role="hidden", activation="identity", bias=0.0, bias_frozen=held)
        self.G.add_edges_from([(u, h, {"weight": 1.0, "frozen": held}), (h, v, old)])
        self.G.remove_edge(u, v)

    @rule(i=PICK, tie=st.sampled_from([None, "a", "b"]))
    def retie(self, i, tie):
        edge = pick(self.G.edges, i)
        weight = self.value_of(tie, self.G.edges[edge]["weight"])
        for G in (self.net.graph, self.G) if "bounds" not in self.G.edges[edge] else ():
            G.edges[edge]["tie"] = tie
            G.edges[edge]["weight"] = weight

    @rule(i=PICK, frozen=st.booleans())
    def freeze(self, i, frozen):
        edge = pick(self.G.edges, i)
        self.net.graph.edges[edge]["frozen"] = self.G.edges[edge]["frozen"] = frozen

    @rule(how=st.sampled_from(EXACT + MODEL_ONLY))
    def go_on_with_a_copy(self, how):
        original, self.net = self.net, how(self.net)
        for *_, attributes in original.graph.edges(data=True):
            attributes["weight"] = 99

    @rule()
    def fit(self):
        self.net.fit(self.X, self.Y, optimizer=ng.SGD(0.05), epochs=1)
        change = defaultdict(float)
        for (kind, *name), gradient in oracle.batch(self.G, self.X, self.Y)[2].items():
            if kind == "bias":
                self.G.nodes[name[0]]["bias"] -= 0 if self.G.nodes[name[0]].get("bias_frozen") else 0.05 * gradient
            elif not self.is_frozen(tuple(name)):
                for edge in self.members(tuple(name)):
                    change[edge] -= 0.05 * gradient
        for edge in change:
            self.G.edges[edge]["weight"] = np.clip(self.G.edges[edge]["weight"] + change[edge], *self.bounds(edge))
        self.reads()
        self.G = self.net.graph.copy()  # to the bit, so that ties can be made with its values

    @rule(how=st.sampled_from(EXACT))
    def a_copy_trains_as_its_original(self, how):
        twin = how(self.net)
        self.reads()
        for net in self.net, twin:
            net.fit(self.X, self.Y, epochs=2, batch_size=1)
        assert_array_equal(twin.parameters, self.net.parameters)
        self.G = self.net.graph.copy()

    @rule()
    def predict(self):
        assert_allclose(self.net.predict(self.X), oracle.batch(self.G, self.X, self.Y)[0], atol=1e-10)

    @rule()
    def reads(self):
        for get, name in (nx.get_edge_attributes, "weight"), (nx.get_node_attributes, "bias"):
            assert get(self.net.graph, name) == pytest.approx(get(self.G, name), abs=1e-10)

    @invariant()
    def same_wiring(self):
        assert set(self.net.graph.edges) == set(self.G.edges)

    def teardown(self):
        self.reads()
        self.predict()


TestSequences = Sequences.TestCase
# Shrinking a failure would take many minutes, and the steps that it prints are short enough to read.
TestSequences.settings = settings(settings.default, max_examples=100, stateful_step_count=40, phases=[Phase.generate])
