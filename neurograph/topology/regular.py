"""Wirings in layers."""

from collections.abc import Iterable, Sequence
from itertools import chain, product

import networkx as nx

from neurograph.errors import TopologyError
from neurograph.graph.roles import several
from neurograph.graph.size import check_graph_size
from neurograph.options import Seed, flag, generator, real
from neurograph.topology.budget import cascade_range, check_budget, layered_range, wire
from neurograph.topology.groups import Group, members, named, three_groups, unconnected
from neurograph.topology.pairs import Pairs


def layered(
    sizes: Sequence[Group],
    shortcuts: bool = False,
    *,
    edges: int | None = None,
    density: float | None = None,
    seed: Seed = None,
) -> nx.DiGraph:
    """A multilayer perceptron: every neuron feeds all of the next layer or, with `shortcuts`, of every later one.

    Each of `sizes` is a count or a list of names. Counted neurons are called x0, x1, … in the first layer,
    y0, y1, … in the last, and h0, h1, … through all those between.

    With `edges`, or `density` for a fraction of them all, only so many are kept, at random. Every neuron still lies
    on a path from an input to an output.

    Examples
    --------
    >>> list(ng.topology.layered([2, 1, ["out"]]).edges)
    [('x0', 'h0'), ('x1', 'h0'), ('h0', 'out')]
    >>> ng.topology.layered([2, 4, 1], shortcuts=True).number_of_edges()
    14
    >>> ng.topology.layered([10, 20, 5], density=0.2, seed=0).number_of_edges()
    60
    """
    if isinstance(sizes, str) or not isinstance(sizes, Iterable) or len(sizes := _listed(sizes)) < 2:
        raise TopologyError(f"sizes must list at least the inputs and the outputs, as in [2, 4, 1], not {sizes!r}.")
    if edges is not None and density is not None:
        raise TopologyError("Give edges or density, not both.")
    groups = [members(size, "A layer", least=1) for size in sizes]
    counts = [len(group) for group in groups]
    least, most = layered_range(counts, flag("shortcuts", shortcuts))
    if edges is None:
        edges = most if density is None else round(real("density", density) * most)
    edges, rng = check_budget(edges, least, most, sum(counts)), generator(seed)
    layers, hidden = [named(groups[0], "x")], 0
    for group in groups[1:-1]:
        layers.append(named(group, "h", first=hidden))
        hidden += len(group)
    layers.append(named(groups[-1], "y"))
    G = unconnected(layers[0], list(chain(*layers[1:-1])), layers[-1])
    if edges < most:
        pairs = Pairs(counts, shortcuts)
        return wire(G, pairs, pairs.draw(edges, rng), rng)
    for i, layer in enumerate(layers):
        G.add_edges_from(product(layer, chain(*layers[i + 1 : None if shortcuts else i + 2])))
    return G


def _listed(sizes: Iterable[Group]) -> list:
    return several(sizes) if isinstance(sizes, range) else list(sizes)  # `several` refuses an absurd one


def cascade(inputs: Group, hidden: Group, outputs: Group) -> nx.DiGraph:
    """Fahlman and Lebiere's cascade: each hidden neuron, and each output, sees the inputs and all earlier hidden ones.

    Each argument is a count or a list of names, as in `layered`.

    Examples
    --------
    >>> G = ng.topology.cascade(["a", "b"], 2, 1)
    >>> list(G.predecessors("h1")), list(G.predecessors("y0"))
    (['a', 'b', 'h0'], ['a', 'b', 'h0', 'h1'])
    """
    first, middle, last = three_groups(inputs, hidden, outputs)
    sizes = len(first), len(middle), len(last)
    check_graph_size(sum(sizes), cascade_range(*sizes)[1])
    return layered([named(first, "x"), *([h] for h in named(middle, "h")), named(last, "y")], shortcuts=True)
