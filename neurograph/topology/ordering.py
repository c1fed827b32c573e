"""Put the nodes of any graph in an order that few edges run against.

The nodes are 0, 1, …, so that no result depends on how names hash.
"""

import heapq
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import networkx as nx
import numpy as np

from neurograph.graph.analysis import reached

MOST_SWEEPS = 20


def directed_order(G: nx.DiGraph, inputs: list[int], outputs: list[int]) -> list[int]:
    """Only edges on cycles run backward, and whatever the inputs reach they still reach by forward edges."""
    parts = nx.condensation(G)
    rank = {part: i for i, part in enumerate(nx.topological_sort(parts))}
    part = {h: rank[each] for h, each in parts.graph["mapping"].items()}
    loops: nx.DiGraph = nx.empty_graph(G, nx.DiGraph)
    loops.add_edges_from((u, v) for u, v in G.edges if part[u] == part[v])
    order = sorted(_sifted(loops, _peeled(loops)), key=part.__getitem__)
    return _connected(G.succ, inputs, _connected(G.pred, outputs, order[::-1])[::-1])


def _peeled(G: nx.DiGraph) -> list[int]:
    """Eades, Lin and Smyth's heuristic: sinks go last; sources, or else the node most like one, go first."""
    fan_in, fan_out = dict(G.in_degree), dict(G.out_degree)

    def urgency(h: int) -> tuple[bool, int, int]:
        return bool(fan_in[h] and fan_out[h]), fan_in[h] - fan_out[h], h

    queue, left, front, back = sorted(map(urgency, G)), set(G), list[int](), list[int]()
    while left:
        entry = heapq.heappop(queue)
        if (h := entry[-1]) in left and entry == urgency(h):
            left.remove(h)
            (front if fan_out[h] else back).append(h)
            for neighbours, fan in (G.succ[h], fan_in), (G.pred[h], fan_out):
                for other in left.intersection(neighbours):
                    fan[other] -= 1
                    heapq.heappush(queue, urgency(other))
    return front + back[::-1]


def _sifted(G: nx.DiGraph, order: list[int]) -> list[int]:
    """Move each node to the gap among its neighbours where fewest of its edges run backward, while that helps."""
    for _ in range(MOST_SWEEPS):
        place, improved = {h: float(i) for i, h in enumerate(order)}, False
        for h in order:
            L, K = G.succ[h], G.pred[h]  # an edge each way loses one wherever they stand
            others = sorted([(place[v], 1) for v in L if v not in K] + [(place[u], -1) for u in K if u not in L])
            cost = list(accumulate((change for _, change in others), initial=0))
            gap = cost.index(min(cost))
            if cost[gap] < cost[sum(at < place[h] for at, _ in others)]:
                ends = [others[0][0] - 1, *(at for at, _ in others), others[-1][0] + 1]
                place[h], improved = (ends[gap] + ends[gap + 1]) / 2, True
        if not improved:
            break
        order = sorted(order, key=place.__getitem__)
    return order


def _connected(neighbours: Mapping, starts: list[int], order: list[int]) -> list[int]:
    """`order`, but a node that `starts` lead to waits until one that leads there has been placed."""
    place, waiting = {h: i for i, h in enumerate(order)}, reached(neighbours, starts)
    led = set(waiting)
    waiting.difference_update(starts)
    ready, result = [i for i, h in enumerate(order) if h not in waiting], []
    while ready:
        result.append(h := order[heapq.heappop(ready)])
        for other in neighbours[h] if h in led else ():
            if other in waiting:
                waiting.remove(other)
                heapq.heappush(ready, place[other])
    return result


def undirected_order(G: nx.DiGraph, inputs: list[int], outputs: list[int]) -> list[int]:
    """By voltage, with the inputs held at 0 and the outputs at 1. `G` has each edge both ways.

    A node's voltage is the mean of its neighbours', so any that carries current has one before it and one after.
    """
    voltage, ends = np.zeros(len(G)), inputs + outputs
    voltage[outputs] = 1
    free = np.array(sorted(reached(G.succ, ends).difference(ends)))  # type: ignore[type-var]
    if inputs and outputs and len(free):
        laplacian = nx.laplacian_matrix(nx.Graph(G), range(len(G))).astype(float)[free]
        voltage[free] = _solve(laplacian[:, free], -laplacian @ voltage)
    return voltage.round(9).argsort(kind="stable").tolist()


def _solve(A: Any, b: np.ndarray) -> np.ndarray:
    """Iterating takes as many rounds as the graph is long, but a long, thin one can be solved directly."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee  # slow to import
    from scipy.sparse.linalg import cg, spsolve

    place, (rows, columns) = reverse_cuthill_mckee(A, symmetric_mode=True).argsort(), A.nonzero()
    band = int(abs(place[rows] - place[columns]).max())
    return spsolve(A, b) if band**2 < len(b) else cg(A, b, rtol=1e-12)[0]
