"""The null model: the same neurons with the same degrees, wired otherwise."""

from typing import NamedTuple

import networkx as nx
import numpy as np

from neurograph.errors import TopologyError
from neurograph.graph.analysis import reached
from neurograph.graph.unrolled import count_steps
from neurograph.options import Seed, generator, whole
from neurograph.topology.groups import set_roles
from neurograph.topology.reading import check_graph

ROUNDS_PER_ORDER = 8
MAX_REPAIR_PASSES = 4


def shuffle(G: nx.DiGraph, seed: Seed = None, *, rounds: int = 40) -> nx.DiGraph:
    """Return a random graph in which every neuron has the role, in-degree and out-degree that it has in `G`.

    Pairs of edges swap targets, unless that would repeat an edge or make a self-loop. An edge's attributes, including
    its tie, stay with its source. An acyclic graph stays acyclic, and a neuron that has a path from an input or to an
    output keeps one. Self-loops stay, and so do the edges of neurons that `from_graph` has `attached`.

    Parameters
    ----------
    G : DiGraph
        Acyclic or cyclic. For a recurrent null model, shuffle the cyclic graph and then `unroll` it: an unrolled
        graph is refused. Without roles, the sources and sinks count as inputs and outputs.
    seed : int or Generator, optional
    rounds : int
        How many times each edge is offered a swap.

    Examples
    --------
    >>> G = ng.topology.watts_strogatz(4, 30, 2, edges=120, seed=0)
    >>> null = ng.topology.shuffle(G, seed=0)
    >>> dict(null.in_degree) == dict(G.in_degree), set(null.edges) == set(G.edges)
    (True, False)
    """
    G = _check_shufflable(G)
    rng, rounds = generator(seed), whole("rounds", rounds, least=0)
    names, number = list(G), {h: i for i, h in enumerate(G)}
    u, v = (np.array([number[edge[end]] for edge in G.edges], np.int64) for end in (0, 1))
    null: nx.DiGraph = nx.DiGraph()
    null.graph.update(G.graph)
    null.add_nodes_from((h, dict(attributes)) for h, attributes in G.nodes.items())
    roles, joined = nx.get_node_attributes(G, "role"), [h for h in G if G.degree[h]]
    inputs = [h for h in roles if roles[h] == "input"] or [h for h in joined if not G.pred[h]]
    outputs = [h for h in roles if roles[h] == "output"] or [h for h in joined if not G.succ[h]]
    is_acyclic = nx.is_directed_acyclic_graph(G)
    if is_acyclic and not roles:
        set_roles(null, inputs, outputs)
    attached = np.array([attributes.get("attached") is True for attributes in G.nodes.values()], np.bool_)
    is_movable = ~(attached[u] | attached[v]) & (u != v)
    groups = [np.flatnonzero(is_movable)]
    if is_acyclic or roles:
        # Dead and constant neurons stay so if edges swap only with others of the same kind.
        is_live = np.isin(np.arange(len(G)), [number[h] for h in reached(G.pred, outputs)])
        is_varying = np.isin(np.arange(len(G)), [number[h] for h in reached(G.succ, inputs)])
        kinds = 2 * is_live[v] + is_varying[u]
        groups = [np.flatnonzero(is_movable & (kinds == kind)) for kind in range(4)]
    if len(u) > 1 and is_acyclic:
        _shuffle_acyclic(u, v, len(G), groups, rounds, rng)
    elif len(u) > 1:
        ends = _Ends([number[h] for h in inputs], [number[h] for h in outputs], len(G))
        _shuffle_cyclic(u, v, ends, groups, rounds, rng)
    null.add_edges_from((k, names[h], dict(data)) for (k, _, data), h in zip(G.edges(data=True), v, strict=True))
    return null


def _check_shufflable(G: nx.Graph) -> nx.DiGraph:
    G = check_graph(G)
    if not isinstance(G, nx.DiGraph) or G.is_multigraph():
        raise TopologyError(
            f"G must be a DiGraph, not {type(G).__name__}. ng.topology.from_graph makes an acyclic one, "
            "and nx.DiGraph(G) one that keeps the cycles."
        )
    if count_steps(G) > 1:
        raise TopologyError(
            "G is the result of unroll. Swapping its edges would connect later steps to earlier ones, and tie "
            "unrelated edges. Shuffle the cyclic graph instead: unroll(shuffle(cyclic_graph, seed), ...)."
        )
    return G


def _shuffle_acyclic(
    u: np.ndarray, v: np.ndarray, neuron_count: int, groups: list[np.ndarray], rounds: int, rng: np.random.Generator
) -> None:
    """Permute the targets `v` in place, within each of `groups`, so that the edges u → v stay acyclic."""
    for done in range(rounds):
        if done % ROUNDS_PER_ORDER == 0:  # one order throughout would keep neighbours together
            place = _random_places(u, v, neuron_count, rng)
        # Two short edges can swap only if they lie side by side, which a blind pairing of a deep graph seldom finds.
        along = rng.uniform(place[u], place[v]) if done % 2 else rng.random(len(u))
        for edges in groups:
            pairs = _pair_edges(edges[along[edges].argsort()])
            _swap_targets(u, v, pairs[(place[u[pairs]] < place[v[pairs[:, ::-1]]]).all(axis=1)], neuron_count)


class _Ends(NamedTuple):
    """The indices of the inputs and outputs among `neuron_count` neurons."""

    inputs: list[int]
    outputs: list[int]
    neuron_count: int

    def find_connected(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """Return two rows of flags for the edges u → v: has a path from an input, and has a path to an output."""
        from scipy.sparse import csr_array  # slow to import
        from scipy.sparse.csgraph import breadth_first_order

        root = self.neuron_count  # an extra node with an edge to each start
        is_connected = np.zeros((2, root + 1), bool)
        for row, (starts, sources, targets) in enumerate([(self.inputs, u, v), (self.outputs, v, u)]):
            rows = np.append(sources, np.full(len(starts), root))
            columns = np.append(targets, np.array(starts, int))
            matrix = csr_array((np.ones(len(rows)), (rows, columns)), shape=(root + 1, root + 1))
            is_connected[row, breadth_first_order(matrix, root, return_predecessors=False)] = True
        return is_connected[:, :root]


def _shuffle_cyclic(
    u: np.ndarray, v: np.ndarray, ends: _Ends, groups: list[np.ndarray], rounds: int, rng: np.random.Generator
) -> None:
    """Permute the targets `v` in place, within each of `groups`, reverting swaps that disconnect a neuron."""
    was_connected = ends.find_connected(u, v)
    for _ in range(rounds):
        pairs = np.concatenate([_pair_edges(rng.permutation(edges)) for edges in groups])
        pairs = _swap_targets(u, v, pairs[(u[pairs] != v[pairs[:, ::-1]]).all(axis=1)], ends.neuron_count)
        for pass_index in range(MAX_REPAIR_PASSES + 1):
            is_disconnected = (was_connected & ~ends.find_connected(u, v)).any(axis=0)
            if not is_disconnected.any():
                break
            is_reverted = (is_disconnected[u[pairs]] | is_disconnected[v[pairs]]).any(axis=1)
            is_reverted |= pass_index == MAX_REPAIR_PASSES
            v[pairs[is_reverted]] = v[pairs[is_reverted, ::-1]]
            pairs = pairs[~is_reverted]


def _pair_edges(edges: np.ndarray) -> np.ndarray:
    return edges[: len(edges) // 2 * 2].reshape(-1, 2)


def _random_places(u: np.ndarray, v: np.ndarray, neurons: int, rng: np.random.Generator) -> np.ndarray:
    """Each neuron's place in a random topological order, with the sources before all and the sinks after. `u` rises."""
    fan_in, targets = np.bincount(v, minlength=neurons), v.tolist()
    first = u.searchsorted(np.arange(neurons + 1))
    waiting, ready, place = fan_in.tolist(), np.flatnonzero(fan_in == 0).tolist(), np.empty(neurons)
    for i, chance in enumerate(rng.random(neurons).tolist()):
        pick = int(chance * len(ready))
        ready[pick], ready[-1] = ready[-1], ready[pick]
        place[h := ready.pop()] = i
        for later in targets[first[h] : first[h + 1]]:
            waiting[later] -= 1
            if not waiting[later]:
                ready.append(later)
    place[fan_in == 0], place[np.diff(first) == 0] = -1, neurons
    return place


def _swap_targets(u: np.ndarray, v: np.ndarray, pairs: np.ndarray, neuron_count: int) -> np.ndarray:
    """Swap the targets of the `pairs` of edges that would repeat no edge, and return those pairs."""
    if not len(pairs):
        return pairs
    proposed = u[pairs] * neuron_count + v[pairs[:, ::-1]]
    codes = np.sort(np.append(proposed, u * neuron_count + v))
    pairs = pairs[~np.isin(proposed, codes[1:][np.diff(codes) == 0]).any(axis=1)]
    v[pairs] = v[pairs[:, ::-1]]
    return pairs
