"""Pictures: drawing beside NetworkX, how layout time grows, and crossings beside Graphviz's `dot`."""

import shutil
import subprocess
from collections.abc import Callable, Iterable
from functools import partial
from io import BytesIO
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
from matplotlib.bezier import BezierSegment
from matplotlib.figure import Figure

import neurograph as ng
from benchmarks.timing import fastest, ms, once, print_table, times
from benchmarks.workloads import around, layers, with_roles
from neurograph.plot.geometry import segments_cross

GRAPHS_A_FAMILY = 12
SIZES = [1_000, 3_000, 10_000]
GROWING: dict[str, Callable[[int], nx.DiGraph]] = {
    "chain": lambda n: with_roles(nx.path_graph(n, nx.DiGraph), 1, 1),
    "small world": lambda n: around(nx.watts_strogatz_graph(n, 6, 0.1, seed=1), 10, 5, 4),
    "random": lambda n: around(nx.fast_gnp_random_graph(n, 6 / n, seed=1), 10, 5, 4),
    "scale-free": lambda n: around(nx.barabasi_albert_graph(n, 3, seed=1), 10, 5, 4),
    "layers of 10": lambda n: layers([10] * (n // 10), density=0.4),
}


def two_predecessors(seed: int) -> nx.DiGraph:
    rng, G = np.random.default_rng(seed), nx.empty_graph(30, nx.DiGraph)
    G.add_edges_from((u, v) for v in range(3, 30) for u in rng.choice(v, 2, replace=False).tolist())
    return with_roles(G, 3, 2)


def sources_and_sinks(seed: int) -> nx.DiGraph:
    """Half of the neurons are inputs or outputs, so it matters most whether those are pinned."""
    rng = np.random.default_rng(seed)
    return nx.DiGraph(sorted(pair for pair in combinations(range(30), 2) if rng.random() < 0.11))


SPARSE: dict[str, Callable[[int], nx.DiGraph]] = {  # of 30 neurons, by seed
    "random, 3 inputs, 2 outputs": lambda seed: around(nx.gnp_random_graph(25, 0.07, seed=seed), 3, 2, 2),
    "the same, denser": lambda seed: around(nx.gnp_random_graph(25, 0.14, seed=seed), 3, 2, 2),
    "scale-free": lambda seed: around(nx.barabasi_albert_graph(25, 2, seed=seed), 3, 2, 2),
    "small world": lambda seed: around(nx.watts_strogatz_graph(25, 4, 0.1, seed=seed), 3, 2, 2),
    "two predecessors each": two_predecessors,
    "every source an input, every sink an output": sources_and_sinks,
}


def drawing() -> list[str]:
    net = ng.Network(ng.topology.layered([64, 64, 10]), seed=0)
    G, pos = nx.DiGraph(net.graph), ng.layout(net)

    def saved(draw: Callable[..., object]) -> Callable[[], None]:
        def call() -> None:
            figure = Figure(figsize=(11, 8))
            draw(ax=figure.add_subplot())
            figure.savefig(BytesIO(), dpi=100)

        return call

    ours = fastest({"ours": saved(lambda ax: ng.draw(net, ax=ax))})["ours"]
    theirs = once(saved(lambda ax: nx.draw(G, pos, ax=ax, arrows=True)))
    return ["64-64-10", ms(ours), ms(theirs), times(theirs / ours)]


def growth(name: str) -> list[str]:
    nets = {str(n): ng.Network(GROWING[name](n)) for n in SIZES}
    seconds = list(fastest({n: lambda net=net: ng.layout(net) for n, net in nets.items()}, 2, 0.05).values())
    return [name, *map(ms, seconds), f"{np.log(seconds[-1] / seconds[0]) / np.log(SIZES[-1] / SIZES[0]):.2f}"]


def crossings(curves: Iterable[np.ndarray]) -> int:
    """Between polylines of points x + iy."""
    return sum(int(segments_cross(a[:-1, None], a[1:, None], b[:-1], b[1:]).sum()) for a, b in combinations(curves, 2))


def our_curves(net: ng.Network) -> list[np.ndarray]:
    """The edges as `draw` leaves them on the page."""
    ax = ng.draw(net, ax=Figure(figsize=(9, 6)).add_axes((0, 0, 1, 1)), labels=False, legend=False)
    edges = next(collection for collection in ax.collections if collection.get_gid() == "edges")
    return [ax.transData.transform(path.vertices) @ [1, 1j] for path in edges.get_paths()]


def dots_curves(net: ng.Network, pinned: bool = False) -> list[np.ndarray]:
    """Its splines. If `pinned`, it keeps our rule: inputs first and outputs last, each in their declared order."""
    statements = [f"{u} -> {v};" for u, v in net.graph.edges]
    if pinned:
        last = [h for h in net.outputs if not net.graph.succ[h]]
        for rank, column in ("source", net.inputs), ("sink", last):
            order = "".join(f"{u} -> {v} [style=invis];" for u, v in pairwise(column))
            statements.append(f"{{rank={rank}; {' '.join(map(str, column))}; {order}}}")
    source = f"digraph {{rankdir=LR; node [shape=circle]; {' '.join(statements)}}}"
    curves = []
    for line in subprocess.check_output(["dot", "-Tplain"], input=source, text=True).splitlines():
        if (words := line.split())[0] == "edge" and "invis" not in words:
            controls = np.array(words[4 : 4 + 2 * int(words[3])], float).reshape(-1, 2)
            pieces = [BezierSegment(controls[i : j + 1]) for i, j in pairwise(range(0, len(controls), 3))]
            points = [*(piece(np.arange(10) / 10) for piece in pieces), controls[-1:]]
            curves.append(100 * np.vstack(points) @ [1, 1j])
    return curves


def tangles(name: str) -> list[str]:
    nets = [ng.Network(SPARSE[name](seed), seed=0) for seed in range(GRAPHS_A_FAMILY)]
    drawings = our_curves, partial(dots_curves, pinned=True), dots_curves
    ours, *theirs = (np.mean([crossings(curves(net)) for net in nets]) for curves in drawings)
    beside = [cell for each in theirs for cell in (f"{each:.1f}", f"{ours / each:.2f}×")]
    return [name, f"{np.mean([net.graph.number_of_edges() for net in nets]):.0f}", f"{ours:.1f}", *beside]


def main() -> None:
    print_table("Milliseconds to draw and save a PNG", ["network", "neurograph", "nx.draw", "lead"], [drawing()])
    print_table(
        "Milliseconds to lay out, by neurons; linear time has the exponent 1",
        ["graph", *(f"{n:,}" for n in SIZES), "exponent"],
        map(growth, GROWING),
    )
    if shutil.which("dot"):
        print_table(
            f"Crossings of the drawn edges in sparse 30-neuron DAGs, the mean of {GRAPHS_A_FAMILY}",
            ["graphs", "edges", "neurograph", "dot, ends pinned", "ratio", "dot, free", "ratio"],
            map(tangles, SPARSE),
        )
    else:
        print("\nGraphviz's dot is not installed, so crossings are not compared.")
