"""The calls of a neuroevolution loop: predicting one example, and trying out a mutated copy."""

import neat
import networkx as nx
import numpy as np

import neurograph as ng
from benchmarks.timing import fastest, ms, print_table, times
from benchmarks.workloads import data, network

REPEATS = 1000


def in_neat_python(net: ng.Network) -> neat.nn.FeedForwardNetwork:
    """Its tanh is tanh(2.5·x)."""
    G, inputs = net.graph, set(net.inputs)
    tanh, total = neat.activations.tanh_activation, neat.aggregations.sum_aggregation
    neurons = [
        (h, tanh, total, net[h].bias / 2.5, 1 / 2.5, [(k, edge["weight"]) for k, edge in G.pred[h].items()])
        for h in nx.topological_sort(G)
        if h not in inputs
    ]
    return neat.nn.FeedForwardNetwork(net.inputs, net.outputs, neurons)


def one_example(name: str) -> list[str]:
    net = network(name)
    x, theirs = data(net, rows=1)[0][0], in_neat_python(net)
    listed = x.tolist()
    np.testing.assert_allclose(theirs.activate(listed), net.predict(x), atol=1e-4)
    calls = {"array": (net.predict, x), "list": (net.predict, listed), "neat": (theirs.activate, listed)}
    seconds = fastest({key: lambda f=f, x=x: [f(x) for _ in range(REPEATS)] for key, (f, x) in calls.items()})
    leads = " / ".join(times(seconds["neat"] / seconds[key]) for key in ("array", "list"))
    return [name, *(f"{1e6 * time / REPEATS:.3g}" for time in seconds.values()), leads]


def mutation(name: str) -> list[str]:
    net = network(name)
    x, plain, edge = data(net, rows=1)[0][0], nx.DiGraph(net.graph), next(iter(net.graph.edges))
    net.predict(x)

    def try_out() -> None:
        child = net.copy()
        child.disconnect(*edge)
        child.predict(x)

    seconds = fastest({"ours": try_out, "plain": plain.copy})
    return [name, *map(ms, seconds.values()), times(seconds["ours"] / seconds["plain"])]


def main() -> None:
    header = ["workload", "from an array", "from a list", "neat-python", "lead"]
    print_table("Microseconds to predict one example", header, map(one_example, ["evolved-60", "small-world-500"]))
    print_table(
        "Milliseconds to copy, remove an edge and predict",
        ["workload", "neurograph", "DiGraph.copy alone", "ratio"],
        map(mutation, ["evolved-60", "small-world-500", "random-1k", "dense-mlp"]),
    )
