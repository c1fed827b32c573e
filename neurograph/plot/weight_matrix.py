"""`matrix`: every weight as a cell, for graphs too large or too dense to draw."""

from __future__ import annotations  # inspect.signature would evaluate the names under TYPE_CHECKING

from collections.abc import Hashable
from math import ceil, inf
from typing import TYPE_CHECKING

import numpy as np

from neurograph.errors import TopologyError
from neurograph.graph.analysis import depths
from neurograph.network import model_of
from neurograph.plot.content import weights

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

    from neurograph.network import Network

MOST_CELLS = 300  # along a side, so that each has a pixel or more
MOST_NAMED, MOST_RULED = 50, 12  # neurons along a side, and depths


def matrix(net: Network, *, ax: Axes | None = None) -> Axes:
    """Show the weights as a matrix, with a row for each source and a column for each target, in topological order.

    Where there is no edge the cell is blank; a weight of 0 is grey. Beyond 300 neurons a side, a cell covers several
    neurons and shows the strongest weight among them.

    Parameters
    ----------
    net : Network
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> ax = ng.plot.matrix(ng.Network([("x", "h", 2.0), ("h", "y", -1.0), ("x", "y", 0.5)]))
    >>> ax.images[0].get_array().tolist()
    [[2.0, 0.5], [None, -1.0]]
    """
    model_of(net)
    G, rank = net.graph, _ranks(net)
    if not G.number_of_edges():
        raise TopologyError("The network has no edges, so it has no weights to show. Connect some neurons first.")
    values = np.array(weights(net).values, dtype=float)
    order = sorted(net.inputs + net.hidden + net.outputs, key=rank.__getitem__)
    sources = [h for h in order if rank[h] < inf]
    targets = [h for h in order if rank[h] > -inf]
    rows, row_step = _cells(sources, [u for u, _ in G.edges])
    columns, column_step = _cells(targets, [v for _, v in G.edges])
    cells = np.full((ceil(len(sources) / row_step), ceil(len(targets) / column_step)), np.nan)
    strongest_first = np.argsort(-abs(values), kind="stable")
    where, first = np.unique((rows * cells.shape[1] + columns)[strongest_first], return_index=True)
    cells.flat[where] = values[strongest_first[first]]

    from neurograph.plot.canvas import given_or_new  # matplotlib is slow to import
    from neurograph.plot.theme import LARGEST_LIMIT, Theme, limit

    ax = given_or_new(ax, 6.6, 5.6)
    theme, high = Theme.of(ax), limit(cells)
    # Inputs have no columns. Numbered columns start after them, so that both axes count from the same place.
    start = len(order) - len(targets) if len(targets) > MOST_NAMED else 0
    image = ax.imshow(
        cells.clip(-2 * LARGEST_LIMIT, 2 * LARGEST_LIMIT),
        cmap=theme.cells(),
        vmin=-high,
        vmax=high,
        interpolation="nearest",
        aspect="equal" if 1 / 2 <= len(sources) / len(targets) <= 2 else "auto",
        extent=(start - 0.5, start + cells.shape[1] * column_step - 0.5, cells.shape[0] * row_step - 0.5, -0.5),
    )
    for axis, rule, title, neurons in (ax.yaxis, ax.axhline, "from", sources), (ax.xaxis, ax.axvline, "to", targets):
        _label(axis, title, neurons, theme.zoom)
        changes = [i for i in range(1, len(neurons)) if rank[neurons[i]] != rank[neurons[i - 1]]]
        for i in changes if len(changes) <= MOST_RULED else []:
            rule(i - 0.5 + start * (title == "to"), color=theme.faint, linewidth=0.5)
    if start and len(sources) > MOST_NAMED:  # the diagonal does not run from corner to corner
        ends = [start - 0.5, len(sources) - 0.5]
        ax.plot(ends, ends, color=theme.faint, linewidth=0.5, gid="diagonal", scalex=False, scaley=False)
    ax.spines[:].set(color=theme.faint, linewidth=0.5)
    ax.grid(False)
    title = "weight" if row_step == column_step == 1 else f"strongest weight in each {row_step} × {column_step}"
    extend = "both" if abs(values).max() > high else "neither"
    ax.figure.colorbar(image, ax=ax, label=title, shrink=0.6, extend=extend).outline.set_visible(False)
    return ax


def _ranks(net: Network) -> dict[Hashable, float]:
    """Depths, but with the inputs before all else and the outputs that feed nothing after."""
    last = [h for h in net.outputs if not net.graph.succ[h]]
    return {**depths(net.graph), **dict.fromkeys(net.inputs, -inf), **dict.fromkeys(last, inf)}


def _cells(side: list[Hashable], neurons: list[Hashable]) -> tuple[np.ndarray, int]:
    """The cell of each of `neurons` along a `side`, and how many neurons share one."""
    step = ceil(len(side) / MOST_CELLS)
    cell = {h: i // step for i, h in enumerate(side)}
    return np.array([cell[h] for h in neurons]), step


def _label(axis: Axis, title: str, neurons: list[Hashable], zoom: float) -> None:
    from neurograph.plot.lettering import PLAIN, name, shorten

    if len(neurons) > MOST_NAMED:
        axis.set_label_text(f"{title} (place in topological order)")
        return
    names = [shorten(name(h), 9) for h in neurons]
    upright = title == "to" and len(names) * max(map(len, names)) > 45
    axis.set_label_text(title)
    axis.set_ticks(range(len(names)), names, size=zoom * min(9, 280 / len(names)), rotation=90 * upright, **PLAIN)
    axis.set_tick_params(length=0)
