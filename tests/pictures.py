"""Networks to draw, and ways to read a picture back from its artists, in pixels."""

from itertools import combinations

import networkx as nx
import numpy as np

import neurograph as ng


def complete(n):
    return ng.Network(list(combinations(range(n), 2)), seed=0)


def random_dag(n, density, seed):
    rng = np.random.default_rng(seed)
    G = nx.empty_graph(n, nx.DiGraph)
    G.add_edges_from((u, v) for u, v in combinations(range(n), 2) if v > 1 and rng.random() < density)
    return ng.Network(G, inputs=[0, 1], outputs=[n - 1, n - 3], seed=0)


def part(ax, gid):
    return next((collection for collection in ax.collections if collection.get_gid() == gid), None)


def shapes(ax, gid):
    """Each path of a collection, as pixels x + iy."""
    ax.apply_aspect()
    return [ax.transData.transform(path.vertices) @ [1, 1j] for path in part(ax, gid).get_paths()]


def neuron_discs(ax):
    """The centre and radius of the circle round each neuron."""
    outlines = np.array(shapes(ax, "neurons"))[:, :-1]
    centres = outlines.mean(axis=1)
    return centres, abs(outlines - centres[:, None]).max(axis=1)


def drawn_edges(net, ax):
    """Each edge, told from the neurons at its tail and at the tip of its arrow, with its place in the collection."""
    neurons, (centres, _) = list(net.graph), neuron_discs(ax)
    ends = [(curve[0], head[0]) for curve, head in zip(shapes(ax, "edges"), shapes(ax, "arrowheads"), strict=True)]
    return {tuple(neurons[abs(centres - end).argmin()] for end in pair): i for i, pair in enumerate(ends)}


def texts(ax):
    return [text.get_text() for text in ax.texts]


def key(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def written_in_neurons(net, ax):
    centres, radii = neuron_discs(ax)
    places = {ax.transData.transform(text.get_position()) @ [1, 1j]: text.get_text() for text in ax.texts}
    discs = zip(net.graph, centres, radii, strict=True)
    return {h: text for h, centre, radius in discs for place, text in places.items() if abs(place - centre) < radius}


def haloed(net, ax):
    """The colour of each halo, by its neuron."""
    neurons, (centres, _) = list(net.graph), neuron_discs(ax)
    halos = zip(shapes(ax, "halos"), part(ax, "halos").get_facecolors(), strict=True)
    return {neurons[abs(centres - halo.mean()).argmin()]: tuple(color) for halo, color in halos}


def edge_colors(net, ax):
    return {edge: part(ax, "edges").get_edgecolors()[i] for edge, i in drawn_edges(net, ax).items()}


def sign(color):
    """Orange is 1, blue is −1 and grey is 0."""
    return int(np.sign(round(color[0] - color[2], 1)))
