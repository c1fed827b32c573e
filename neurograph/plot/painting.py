"""A whole picture of a network: the page shared out between scene, names and legend, and then painted."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from neurograph.plot.canvas import Canvas, check_axes, new_figure, size_of
from neurograph.plot.content import Content
from neurograph.plot.geometry import closest_gap, edge_ends
from neurograph.plot.labels import label, margin
from neurograph.plot.legend import Legend
from neurograph.plot.marks import edge_strokes, neuron_fills, paint_edges, paint_halos, paint_neurons
from neurograph.plot.placement import Arrangement
from neurograph.plot.scene import compose
from neurograph.plot.theme import Theme

PADDING = np.array([6.0, 15.0])  # points, with room for a name above the highest neuron and below the lowest
WHOLE_FIGURE = (0.01, 0.01, 0.98, 0.91)  # but for a title
SMALLEST_PAGE = np.array([260.0, 140.0])  # points, on which the key still leaves the network most of the room


def picture(content: Content, arrangement: Arrangement, ax: Axes | None, *, legend: bool) -> Axes:
    check_axes(ax)
    theme = Theme.of(ax)
    fills, strokes = neuron_fills(content, theme), edge_strokes(content)  # these may refuse: no figure yet
    ax = new_figure(*figure_size(content, arrangement)).add_axes(WHOLE_FIGURE) if ax is None else ax
    ax.set_axis_off()
    size = size_of(ax)
    # A large font magnifies the picture only as far as its Axes allows.
    share = min(1, max((size / SMALLEST_PAGE).min(), 1 / theme.zoom))
    theme, size = replace(theme, zoom=share * theme.zoom), size / share
    key = Legend(content, theme, fills, strokes, size) if legend else None
    canvas = prepare(ax, content, arrangement, theme, size, footer=key.height if key else 0)
    paint(canvas, content, fills.colors, strokes.colors)
    if key:
        key.paint(canvas)
    return ax


def figure_size(content: Content, arrangement: Arrangement) -> tuple[float, float]:
    """In inches, before magnifying. It grows with the columns, their height and the names, up to a page."""
    xy, lanes = arrangement
    columns, counts = np.unique(xy[:, 0], return_counts=True)
    # With lanes between them, as many neurons as would fill the height at the spacing of the closest two.
    tallest = counts.max() if lanes is None else 2 / min(closest_gap(xy @ [2, 1j]), 1)
    tallest *= 1.25 if content.node_numbers else 1  # the names go between the neurons
    width = np.clip(2.7 + 0.5 * len(columns) + 0.3 * tallest, 5.8, 11)
    height = (
        np.clip(max((0.66 if lanes is None else 0.5) * width, 1.5 + 0.55 * tallest), 3.7, 8)
        if np.ptp(xy[:, 1])
        else 2.2
    )
    names = sum(margin(content, role, 72 * np.array([width, height])) for role in ("input", "output"))
    return round(float(width + max(0, names / 72 - 1)), 1), round(float(height), 1)


def prepare(
    ax: Axes, content: Content, arrangement: Arrangement, theme: Theme, size: np.ndarray, *, footer: float
) -> Canvas:
    """Compose the scene in what the names and the footer leave of `ax`."""
    left, right = (margin(content, role, size) for role in ("input", "output"))
    before, after = np.array([left, footer]) + PADDING, np.array([right, 0]) + PADDING
    scene = compose(arrangement, edge_ends(content.net.graph), page=np.maximum(size - before - after, size / 4))
    canvas = Canvas(ax, scene, theme, size, footer)
    canvas.frame(lopsided=before - after)
    return canvas


def paint(canvas: Canvas, content: Content, fills: np.ndarray, strokes: np.ndarray) -> None:
    """`fills` and `strokes` are the colours of the neurons and of the edges."""
    paint_edges(canvas, content, strokes)
    paint_halos(canvas, content)
    paint_neurons(canvas, content, fills)
    label(canvas, content, fills)
