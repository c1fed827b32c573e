"""Saving and loading a million edges, beside `json` with NetworkX's node-link functions; and the exports' sizes."""

import gc
import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import networkx as nx
import numpy as np

import neurograph as ng
from benchmarks import memory, workloads
from benchmarks.timing import ms, once, print_table, times


def million_edges() -> nx.DiGraph:
    G = nx.empty_graph(memory.INPUTS + memory.HIDDEN + memory.OUTPUTS, nx.DiGraph)
    rng = np.random.default_rng(0)
    for h, sources in memory.predecessors(20):
        G.add_weighted_edges_from(zip(sources.tolist(), [h] * 20, rng.normal(0, 0.2, 20).tolist(), strict=True))
    return workloads.with_roles(G, memory.INPUTS, memory.OUTPUTS)


def best(call: Callable[[], object]) -> float:
    """Of two runs. Neither clearing away an earlier result nor dropping this one is timed."""
    seconds, kept = [], []
    for _ in range(2):
        gc.collect()
        seconds.append(once(lambda: kept.append(call())))
        kept.clear()
    return min(seconds)


def saving_and_loading(path: Path) -> Iterator[list[str]]:
    G = million_edges()
    # A plain DiGraph, and `dumps`, which is several times faster than `dump`: the peer at its best.
    peer_save = best(lambda: path.write_text(json.dumps(nx.node_link_data(G, edges="edges"))))
    net = ng.Network(G, seed=0)
    G.clear()  # so that each load has one such graph beside it for the garbage collector to walk
    peer_load = best(lambda: nx.node_link_graph(json.loads(path.read_bytes()), edges="edges"))

    def row(name: str, save: float, load: float) -> list[str]:
        ratios = times(peer_save / save), times(peer_load / load)
        return [name, ms(save), ms(load), f"{path.stat().st_size / 1e6:.0f}", *ratios]

    yield row("json and node-link", peer_save, peer_load)
    yield row("neurograph, newly built", best(lambda: ng.save(net, path)), best(lambda: ng.load(path)))
    net.fit(*workloads.data(net, "float64", 32), epochs=1)
    save, load = best(lambda: ng.save(net, path)), best(lambda: ng.load(path))
    yield row("neurograph, with Adam's state", save, load)
    net.graph.add_node("late")
    yield row("the same, edited since its last use", once(lambda: ng.save(net, path)), load)


def exports(path: Path) -> Iterator[list[str]]:
    for name in "small-world-500", "cascade-128", "random-1k", "scale-free-10k", "sparse-mlp", "dense-mlp":
        net = workloads.network(name)
        seconds, edges = once(lambda net=net: ng.to_onnx(net, path)), net.graph.number_of_edges()
        yield [name, f"{edges:,}", ms(seconds), f"{path.stat().st_size / edges:.0f}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        header = ["a million edges", "save, ms", "load, ms", "MB", "speed of saving", "speed of loading"]
        print_table("JSON files", header, saving_and_loading(Path(folder, "net.json")))
        header = ["workload", "edges", "export, ms", "bytes an edge"]
        print_table("ONNX files in float32", header, exports(Path(folder, "net.onnx")))
