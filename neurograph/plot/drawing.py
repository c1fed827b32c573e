"""`draw`: check what was asked for, then hand over to matplotlib."""

from __future__ import annotations  # inspect.signature would evaluate the names under TYPE_CHECKING

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

from neurograph.errors import OptionError, listing
from neurograph.graph.analysis import depths
from neurograph.network import model_of
from neurograph.options import flag
from neurograph.plot.content import Coloring, Labels, describe
from neurograph.plot.placement import Arrangement, arrange

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

    from neurograph.network import Network
    from neurograph.trace import Trace


def draw(
    net: Network,
    *,
    trace: Trace | None = None,
    learning_rate: float = 1.0,
    node_color: Coloring | None = None,
    edge_color: Coloring | None = None,
    highlight: Hashable | None = None,
    pos: Mapping[Any, ArrayLike] | None = None,
    ax: Axes | None = None,
    labels: Labels = True,
    edge_labels: Labels = False,
    digits: int = 2,
    legend: bool = True,
) -> Axes:
    """Draw a network, with its edges routed around its neurons.

    An edge's width and colour show its weight: blue is negative, orange positive. Frozen edges are dashed. Inputs are
    squares, hidden neurons circles and outputs double circles, each with the curve of its activation; dead neurons are
    dotted. Curves, names and arrowheads are left out as the graph grows too large for them. Everything scales with
    matplotlib's ``font.size``.

    Parameters
    ----------
    net : Network
    trace : Trace, optional
        Shows one example. With a target, the neurons show δ and the edges Δw; without, the neurons show their outputs.
        Weights, biases and activations are those that the network had when the trace was taken.
    learning_rate : float
        The η in the trace's Δw.
    node_color : str or mapping, optional
        A node attribute; with a trace, also "net", "output" or "delta"; or ``{neuron: value}``. Numbers get a colour
        bar, colours are used as they are, and anything else is a category.
    edge_color : str or mapping, optional
        Likewise an edge attribute or ``{(u, v): value}``. With a trace, "weight" shows the weights in place of Δw.
        In a large graph with `node_color`, the default is grey.
    highlight : neuron, optional
        Lights up one neuron h with K(h) and L(h), and dims the rest.
    pos : mapping, optional
        ``{neuron: (x, y)}`` for every neuron, such as any NetworkX layout. The default is ``layout(net)``.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure, sized to suit the network.
    labels : bool or mapping
        Whether to write the names that fit; or ``{neuron: text}``, to label just those, in a graph of any size.
    edge_labels : bool or mapping
        Whether to write the weights and the biases that are not 0 (or Δw and Δb) where there is room; or
        ``{(u, v): text}``, to label just those edges.
    digits : int
        The significant digits of the numbers on neurons and edges.
    legend : bool
        Whether to add the key and the colour bars.

    Returns
    -------
    matplotlib.axes.Axes
        Its data coordinates are those of `pos`.

    Raises
    ------
    OptionError
        If an option does not suit the network.
    TopologyError
        If the graph has a cycle, or a weight that is not a number.

    Examples
    --------
    >>> net = ng.Network([("a", "h", 0.5), ("h", "y", -2.0), ("a", "y", 1.0)])
    >>> ax = ng.draw(net, edge_labels=True)
    >>> sorted(text.get_text() for text in ax.texts)
    ['0.5', '1', 'a', 'h', 'y', '−2']
    >>> ax = ng.draw(net, trace=net.trace([1], [0]), highlight="h")
    """
    model_of(net)
    content = describe(
        net,
        trace,
        learning_rate,
        node_color=node_color,
        edge_color=edge_color,
        highlight=highlight,
        labels=labels,
        edge_labels=edge_labels,
        digits=digits,
    )
    arrangement = positions(net, pos)

    from neurograph.plot.painting import picture  # matplotlib is slow to import

    return picture(content, arrangement, ax, legend=flag("legend", legend))


def positions(net: Network, pos: Mapping[Any, ArrayLike] | None) -> Arrangement:
    if pos is None:
        return arrange(net)
    depths(net.graph)  # a cycle is refused all the same
    xy = _coordinates(net.graph, pos)
    if not (xy[:, 0] % 1).any() and np.array_equal((own := arrange(net)).xy, xy):
        return own  # it came from `layout`, so the edges can have their lanes
    return Arrangement(xy)


def _coordinates(G: nx.DiGraph, pos: Mapping[Any, ArrayLike]) -> np.ndarray:
    """`pos` as a row (x, y) for each neuron."""
    if not isinstance(pos, Mapping):
        raise OptionError(f"pos must be a mapping {{neuron: (x, y)}}, as ng.layout gives, not {type(pos).__name__}.")
    if missing := [h for h in G if h not in pos]:
        raise OptionError(f"pos has no position for {listing(missing)}. Give every neuron one, or leave pos out.")
    if bad := [h for h in G if not _is_point(pos[h])]:
        raise OptionError(f"pos[{bad[0]!r}] is {pos[bad[0]]!r}. A position must be two finite numbers, (x, y).")
    return np.array([pos[h] for h in G], dtype=float)


def _is_point(value: ArrayLike) -> bool:
    try:
        point = np.asarray(value, dtype=float)
    except TypeError, ValueError:
        return False
    return point.shape == (2,) and bool(np.isfinite(point).all())
