"""Every public call, for the sweep. Each entry takes a `Case` and gives the call, ready to be timed once."""

import io
import pickle
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np

import neurograph as ng
from neurograph.sklearn import GraphClassifier, GraphRegressor

ROWS = 64
Call = Callable[[], object]


class NotApplicableError(Exception):
    """The call is not for a graph of this shape or size."""


class Case:
    """One graph, a network that has trained on it, and examples."""

    def __init__(self, G: nx.DiGraph, folder: Path) -> None:
        self.G, self.net, self.folder, rng = G, ng.Network(G, seed=0), folder, np.random.default_rng(0)
        self.inputs, self.hidden, self.outputs = self.net.inputs, self.net.hidden, self.net.outputs
        self.X, self.y = rng.normal(size=(ROWS, len(self.inputs))), rng.normal(size=(ROWS, len(self.outputs)))
        self.net.fit(self.X, self.y, epochs=1)
        self.edges = list(G.edges)
        self.edges = [self.edges[i] for i in rng.permutation(len(self.edges))]
        self.counts = len(self.inputs), len(self.hidden), len(self.outputs)

    @cached_property
    def columns(self) -> tuple[dict, dict]:
        return dict(zip(self.inputs, self.X.T, strict=True)), dict(zip(self.outputs, self.y.T, strict=True))

    @cached_property
    def trace(self) -> ng.Trace:
        return self.net.trace(self.X[0], self.y[0])

    @cached_property
    def cyclic(self) -> nx.DiGraph:
        G = self.G.copy()
        G.add_edges_from((v, u) for u, v in self.edges[::5])
        return G

    @cached_property
    def neat(self) -> dict:
        key = {h: i for i, h in enumerate(self.G)}
        node = {"activation": {"name": "tanh"}, "aggregation": {"name": "sum"}, "bias": 0, "response": 1}
        return {
            "format_version": "1.0",
            "network_type": "feedforward",
            "topology": {"input_keys": [key[h] for h in self.inputs], "output_keys": [key[h] for h in self.outputs]},
            "nodes": [node | {"id": key[h]} for h in self.hidden + self.outputs],
            "connections": [{"from": key[u], "to": key[v], "weight": 1, "enabled": True} for u, v in self.edges],
        }

    def saved(self, name: str) -> Path:
        if not (path := self.folder / name).exists():
            ng.save(self.net, path)
        return path

    def unconnected(self) -> ng.Network:
        net = ng.Network(inputs=self.inputs, outputs=self.outputs)
        net.add_neuron(self.hidden)
        return net


def each(call: Callable, items: list[tuple]) -> Call:
    return lambda: [call(*item) for item in items]


def only_if(applies: bool, call: Call) -> Call:
    if not applies:
        raise NotApplicableError
    return call


def rendered(draw: Callable, *arguments: object, **options: object) -> Call:
    def call() -> None:
        draw(*arguments, **options).figure.savefig(io.BytesIO(), format="raw")
        plt.close("all")

    return call


def fitting(case: Case, **options: object) -> Call:
    return partial(case.net.copy().fit, case.X, case.y, epochs=2, **options)


def constrained(case: Case, **attributes: Callable[[int], object]) -> Call:
    """The first fit after every edge has been given `attributes`."""
    G = case.G.copy()
    for i, edge in enumerate(G.edges.values()):
        edge.update({key: value(i) for key, value in attributes.items()})
    return partial(ng.Network(G, seed=0).fit, case.X, case.y, epochs=2)


def edited(case: Case) -> Call:
    net = case.net.copy()
    net.disconnect(*case.edges[0])
    return partial(net.predict, case.X)


def generating(model: Callable) -> Callable[[Case], Call]:
    return lambda c: partial(model, *c.counts, edges=len(c.edges), seed=0)


def classifying(case: Case) -> Call:
    model = GraphClassifier(case.G, epochs=2, random_state=0)
    return only_if(len(case.outputs) < 9, partial(model.fit, case.X, np.arange(ROWS) % max(len(case.outputs), 2)))


DEFINING: dict[str, Callable[[Case], Call]] = {
    "Network(G)": lambda c: partial(ng.Network, c.G),
    "Network(edges)": lambda c: partial(ng.Network, c.edges),
    "add_neuron, each": lambda c: each(ng.Network(inputs=["x"], outputs=["y"]).add_neuron, [(h,) for h in c.G]),
    "connect, each": lambda c: each(c.unconnected().connect, c.edges),
    "disconnect, each": lambda c: each(c.net.copy().disconnect, c.edges),
    "remove_neuron, each": lambda c: each(c.net.copy().remove_neuron, [(h,) for h in c.hidden]),
    "graph.add_edge, each": lambda c: each(c.unconnected().graph.add_edge, c.edges),
    "graph.edges, each weight": lambda c: partial(nx.get_edge_attributes, c.net.graph, "weight"),
    "net[h], each": lambda c: lambda: [(c.net[h].bias, c.net[h].predecessors, c.net[h].successors) for h in c.G],
    "inputs, hidden, outputs": lambda c: lambda: (c.net.inputs, c.net.hidden, c.net.outputs),
    "parameters": lambda c: lambda: setattr(c.net, "parameters", c.net.parameters),
    "parameter_names": lambda c: lambda: c.net.parameter_names,
    "initialize": lambda c: partial(c.net.copy().initialize, "glorot"),
    "copy": lambda c: c.net.copy,
    "pickle": lambda c: lambda: pickle.loads(pickle.dumps(c.net)),
    "summary": lambda c: c.net.summary,
}
COMPUTING: dict[str, Callable[[Case], Call]] = {
    "predict": lambda c: partial(c.net.predict, c.X),
    "predict, first use": lambda c: partial(ng.Network(c.G, seed=0).predict, c.X),
    "predict, after an edit": edited,
    "predict, named columns": lambda c: partial(c.net.predict, c.columns[0]),
    "predict, neurons=": lambda c: partial(c.net.predict, c.X, neurons=c.hidden),
    "evaluate": lambda c: partial(c.net.evaluate, c.X, c.y),
    "gradients": lambda c: lambda: c.net.gradients(c.X, c.y).weight,
    "jacobian, by two neurons": lambda c: partial(c.net.jacobian, c.X, neurons=c.inputs[:2]),
    "trace": lambda c: lambda: c.net.trace(c.X[0], c.y[0]).updates(0.1).weight,
    "Trace.explain": lambda c: partial(c.trace.explain, c.hidden[0]),
    "check_gradients": lambda c: partial(ng.check_gradients, c.net, c.X[:2], c.y[:2], sample=10, tolerance=0.1),
    "standardize": lambda c: partial(ng.Network(c.G, seed=0).standardize, c.X, c.y),
    "fit, Adam": fitting,
    "fit, SGD by example": partial(fitting, optimizer=ng.SGD(1e-6), batch_size=1),
    "fit, Rprop": partial(fitting, optimizer=ng.Rprop()),
    "fit, LBFGS": partial(fitting, optimizer=ng.LBFGS()),
    "fit, early stopping": partial(fitting, validation=0.25, patience=5),
    "fit, large inputs": lambda c: partial(ng.Network(c.G, seed=0).fit, np.where(c.X > 2, 6, c.X), c.y, epochs=2),
    "fit, ties": partial(constrained, tie=lambda i: i // 3),
    "fit, bounds": partial(constrained, bounds=lambda i: (-1, 1)),
    "GraphRegressor": lambda c: partial(GraphRegressor(c.G, epochs=2, random_state=0).fit, c.X, c.y),
    "GraphClassifier": classifying,
}
WIRING: dict[str, Callable[[Case], Call]] = {
    "topology.layered": lambda c: partial(ng.topology.layered, c.counts),
    "topology.cascade": lambda c: partial(ng.topology.cascade, 2, int((2 * len(c.edges)) ** 0.5), 2),
    "topology.erdos_renyi": generating(ng.topology.erdos_renyi),
    "topology.watts_strogatz": generating(ng.topology.watts_strogatz),
    "topology.barabasi_albert": generating(ng.topology.barabasi_albert),
    "topology.from_graph": lambda c: partial(ng.topology.from_graph, c.cyclic, c.inputs, c.outputs),
    "topology.from_graph, undirected": lambda c: partial(ng.topology.from_graph, nx.Graph(c.G), c.inputs, c.outputs),
    "topology.unroll": lambda c: partial(ng.topology.unroll, c.cyclic, c.inputs, c.outputs, 2),
    "topology.shuffle": lambda c: partial(ng.topology.shuffle, c.G, 0),
    "prune": lambda c: partial(ng.prune, c.net.copy(), 0.2),
    "prune, by saliency": lambda c: partial(ng.prune, c.net.copy(), 0.2, c.X, c.y),
    "rewire": lambda c: partial(ng.rewire, c.net.copy(), 0.2),
    "rewire, by gradient": lambda c: partial(ng.rewire, c.net.copy(), 0.2, c.X, c.y),
    "remove_dead": lambda c: partial(ng.remove_dead, ng.Network(c.G.edge_subgraph(c.edges[::2] + c.edges[1::4]))),
    "split_edge, a tenth": lambda c: each(partial(ng.split_edge, c.net.copy()), c.edges[::10]),
    "grow_cascade": lambda c: only_if(
        len(c.outputs) < 9, partial(ng.grow_cascade, c.net.copy(), c.X, c.y, max_neurons=1, epochs=2)
    ),
    "ablate, five neurons": lambda c: partial(ng.ablate, c.net, c.X, c.y, neurons=c.hidden[:5]),
    "compare": lambda c: partial(ng.compare, {"": c.G}, c.X, c.y, seeds=1, workers=1, epochs=2, progress=False),
}
FILES: dict[str, Callable[[Case], Call]] = {
    "save, JSON": lambda c: partial(ng.save, c.net, c.folder / "new.json"),
    "load, JSON": lambda c: partial(ng.load, c.saved("old.json")),
    "save, GraphML": lambda c: partial(ng.save, c.net, c.folder / "new.graphml"),
    "load, GraphML": lambda c: partial(ng.load, c.saved("old.graphml")),
    "from_neat": lambda c: partial(ng.from_neat, c.neat),
    "to_onnx": lambda c: partial(ng.to_onnx, c.net, c.folder / "new.onnx"),
    "to_torch": lambda c: partial(ng.to_torch, c.net),
}
PICTURES: dict[str, Callable[[Case], Call]] = {
    "layout": lambda c: partial(ng.layout, c.net),
    "draw": lambda c: rendered(ng.draw, c.net),
    "draw, trace=": lambda c: rendered(ng.draw, c.net, trace=c.trace, highlight=c.hidden[0]),
    "draw, pos=": lambda c: rendered(ng.draw, c.net, pos=nx.circular_layout(c.G)),
    "plot.matrix": lambda c: rendered(ng.plot.matrix, c.net),
    "plot.boundary": lambda c: only_if(len(c.inputs) == 2, rendered(ng.plot.boundary, c.net, c.X, c.y)),
    "plot.history": lambda c: rendered(ng.plot.history, ng.History([1 / (1 + i) for i in range(len(c.edges))])),
}
CALLS = DEFINING | COMPUTING | WIRING | FILES | PICTURES
CHOSEN: list[str] = []  # the beginnings of the names of those to time; all of them if empty
