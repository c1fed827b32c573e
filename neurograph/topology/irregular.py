"""Random wirings with an exact number of edges.

The three differ only in their core, the edges among the hidden neurons. Each gives the core the same share of the
budget and draws the other edges uniformly, so that comparing them compares the cores.
"""

from collections.abc import Callable
from functools import partial

import networkx as nx
import numpy as np

from neurograph.options import Seed, generator, share
from neurograph.topology.budget import cascade_range, check_budget, wire
from neurograph.topology.groups import Group, named, three_groups, unconnected
from neurograph.topology.pairs import Pairs

Core = Callable[[Pairs, int, np.random.Generator], np.ndarray]  # the codes of so many pairs of hidden neurons
EDGES_PER_NEURON = 5


def erdos_renyi(
    inputs: Group, hidden: Group, outputs: Group, *, edges: int | None = None, seed: Seed = None
) -> nx.DiGraph:
    """A random DAG, in which every edge that `cascade` would have is equally likely.

    Parameters
    ----------
    inputs, hidden, outputs : int or list of names
    edges : int, optional
        Exactly how many, counting those from the inputs and to the outputs; by default five for each neuron.
        Where chance leaves a neuron off every path from an input to an output, an edge is moved to it.
    seed : int or Generator, optional

    Examples
    --------
    >>> ng.Network(ng.topology.erdos_renyi(4, 20, 2, edges=100, seed=0))
    <Network: 4 inputs, 20 hidden, 2 outputs, 100 edges>
    """
    return _around(Pairs.draw, inputs, hidden, outputs, edges, seed)


def watts_strogatz(
    inputs: Group, hidden: Group, outputs: Group, *, edges: int | None = None, p: float = 0.1, seed: Seed = None
) -> nx.DiGraph:
    """A small world: a ring of hidden neurons joined to their nearest, with each edge sent elsewhere by chance `p`.

    Edges point from earlier neurons to later ones. The other arguments are as for `erdos_renyi`.

    Examples
    --------
    >>> ng.topology.watts_strogatz(4, 20, 2, edges=100, p=0.2, seed=0).number_of_edges()
    100
    """
    return _around(partial(_small_world, p=share("p", p)), inputs, hidden, outputs, edges, seed)


def barabasi_albert(
    inputs: Group, hidden: Group, outputs: Group, *, edges: int | None = None, seed: Seed = None
) -> nx.DiGraph:
    """A scale-free DAG: each hidden neuron listens to earlier ones, chosen in proportion to their degrees.

    The arguments are as for `erdos_renyi`.

    Examples
    --------
    >>> ng.topology.barabasi_albert(4, 20, 2, edges=100, seed=0).number_of_edges()
    100
    """
    return _around(_scale_free, inputs, hidden, outputs, edges, seed)


def _around(core: Core, inputs: Group, hidden: Group, outputs: Group, edges: int | None, seed: Seed) -> nx.DiGraph:
    first, middle, last = three_groups(inputs, hidden, outputs)
    sizes = len(first), len(middle), len(last)
    least, most = cascade_range(*sizes)
    edges = check_budget(min(EDGES_PER_NEURON * sum(sizes), most) if edges is None else edges, least, most, sum(sizes))
    G, rng = unconnected(named(first, "x"), named(middle, "h"), named(last, "y")), generator(seed)
    inner, outer, every = Pairs([1] * len(middle)), Pairs(sizes), Pairs([len(first), *[1] * len(middle), len(last)])
    within = round(edges * inner.count / most)
    u, v = inner.decode(core(inner, within, rng) if within else np.empty(0, np.int64))
    rim = outer.decode(outer.draw(edges - within, rng))
    return wire(G, every, np.append(every.encode(u + len(first), v + len(first)), every.encode(*rim)), rng)


def _small_world(pairs: Pairs, count: int, rng: np.random.Generator, p: float) -> np.ndarray:
    n = pairs.neurons
    laps = np.arange(count // n + 1)
    # Lap i joins neurons i + 1 apart, and the last is partial. Half way round, only half are new pairs.
    starts = [np.arange(n)] * (len(laps) - 1) + [rng.permutation(n // 2 if 2 * len(laps) == n else n)[: count % n]]
    u = np.concatenate(starts)
    step = np.where(rng.random(count) < p, rng.integers(1, n, count), 1 + np.arange(count) // n)
    v = (u + step) % n
    codes = np.unique(pairs.encode(np.minimum(u, v), np.maximum(u, v)))
    return np.append(codes, pairs.draw(count - len(codes), rng, codes))  # for those sent where there was an edge


def _scale_free(pairs: Pairs, count: int, rng: np.random.Generator) -> np.ndarray:
    sources: list[int] = []
    targets: list[int] = []
    tickets = [0]  # a neuron holds one, and one more for each edge
    for v in range(1, pairs.neurons):
        fan_in = min(-((len(sources) - count) // (pairs.neurons - v)), v)  # an even share of the rest, rounded up
        K = dict.fromkeys(range(v) if fan_in == v else ())
        while missing := fan_in - len(K):
            K.update((tickets[int(chance * len(tickets))], None) for chance in rng.random(missing).tolist())
        sources += K
        targets += [v] * fan_in
        tickets += [*K, *[v] * (fan_in + 1)]
    return pairs.encode(np.array(sources), np.array(targets))
