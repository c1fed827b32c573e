"""Facts about any DiGraph's shape: depth, cycles and liveness."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence

import networkx as nx

from neurograph.errors import TopologyError

CYCLE_ADVICE = (
    "A network must be acyclic: remove one of these edges, let ng.topology.from_graph choose which to drop, "
    "or keep the loop with ng.topology.unroll"
)


def depths(G: nx.DiGraph) -> dict[Hashable, int]:
    """Each node's depth: the edges on the longest path that ends there. A cycle is refused by name."""
    # nx.topological_generations is slower, and this runs after every edit.
    successors, waiting, depth = dict(G.adjacency()), dict(G.in_degree), {}
    level, number = [h for h, count in waiting.items() if not count], 0
    while level:
        depth.update(dict.fromkeys(level, number))
        above, level, number = level, [], number + 1
        for h in above:
            for later in successors[h]:
                waiting[later] -= 1
                if not waiting[later]:
                    level.append(later)
    if len(depth) < len(G):
        raise TopologyError(f"The graph has a cycle, {arrows(_cycle_outside(G, depth))}. {CYCLE_ADVICE}.")
    return depth


def _cycle_outside(G: nx.DiGraph, ordered: Collection[Hashable]) -> list[Hashable]:
    """Every node that could not be ordered has such a predecessor, so walking back must come round."""
    h = next(h for h in G if h not in ordered)
    visited: dict[Hashable, int] = {}
    while h not in visited:
        visited[h] = len(visited)
        h = next(k for k in G.pred[h] if k not in ordered)
    return [h, *reversed(list(visited)[visited[h] :])]


def arrows(path: Sequence[Hashable]) -> str:
    """A path as text, with the middle of a long one left out."""
    steps = [repr(h) for h in path]
    return " → ".join(steps if len(steps) <= 10 else [*steps[:5], "…", *steps[-4:]])


def reached(neighbours: Mapping, starts: Iterable[Hashable]) -> set[Hashable]:
    """`starts`, and all that following `neighbours` (`G.succ` or `G.pred`) leads to."""
    seen = set(starts)
    stack = list(seen)
    while stack:
        for h in neighbours[stack.pop()]:
            if h not in seen:
                seen.add(h)
                stack.append(h)
    return seen


def dead_neurons(G: nx.DiGraph, outputs: Iterable[Hashable]) -> list[Hashable]:
    """The neurons, unused inputs included, from which no path leads to an output."""
    live = reached(G.pred, outputs)
    return [h for h in G if h not in live]
