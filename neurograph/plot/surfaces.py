"""A network's values over the plane of its two inputs, as images."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from math import ceil, sqrt
from typing import Any, NamedTuple

import numpy as np
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from neurograph.errors import OptionError
from neurograph.graph.learned import CLASS_LABEL, FITTED_LABEL
from neurograph.network import Network
from neurograph.plot.canvas import given_or_new
from neurograph.plot.legend import plain_key
from neurograph.plot.lettering import PLAIN, name, shorten
from neurograph.plot.theme import Theme, hues

TINT = 0.55  # the surface is paler than the data on it
TILE_RESOLUTION = 100
LEGEND_ROW_COUNT = 20
CHUNK_VALUE_COUNT = 2**20  # predictions in memory at once
MAX_IMAGE_SIZE = 1500  # pixels a side, which is over 300 dpi at the default figure size


class Plane(NamedTuple):
    limits: np.ndarray  # a row (low, high) for each input
    resolution: int

    def compute_pixel_centers(self) -> np.ndarray:
        """Return a row of coordinates for each input."""
        fractions = (np.arange(self.resolution) + 0.5) / self.resolution
        return np.array([low + (high - low) * fractions for low, high in self.limits])

    def _predict_chunks(self, net: Network, neurons: list[Hashable] | None) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield slices of the pixels in row-major order, each with its predictions."""
        x, y = self.compute_pixel_centers()
        pixel_count = self.resolution**2
        chunk_size = ceil(CHUNK_VALUE_COUNT / len(neurons or net.outputs))
        for start in range(0, pixel_count, chunk_size):
            chunk = slice(start, min(start + chunk_size, pixel_count))
            rows, columns = np.divmod(np.arange(chunk.start, chunk.stop), self.resolution)
            yield chunk, net.predict(np.column_stack([x[columns], y[rows]]), neurons=neurons)

    def predict(self, net: Network, neurons: list[Hashable] | None = None) -> np.ndarray:
        """An image for each output, or for each of `neurons`."""
        images = np.empty((len(neurons or net.outputs), self.resolution**2))
        for chunk, predictions in self._predict_chunks(net, neurons):
            images[:, chunk] = predictions.T
        return images.reshape(-1, self.resolution, self.resolution)

    def predict_classes(self, net: Network) -> tuple[np.ndarray, np.ndarray]:
        """Return two images: the index of the largest output, and its margin over the second largest."""
        shape = (self.resolution, self.resolution)
        classes = np.empty(shape, np.min_scalar_type(len(net.outputs)))
        margins = np.empty(shape)
        for chunk, predictions in self._predict_chunks(net, None):
            classes.ravel()[chunk] = predictions.argmax(axis=1)
            predictions.partition(-2, axis=1)
            margins.ravel()[chunk] = predictions[:, -1] - predictions[:, -2]
        return classes, margins

    def subsample_image(self, image: np.ndarray) -> np.ndarray:
        """Return at most MAX_IMAGE_SIZE pixels a side. matplotlib makes several copies of an image to render it."""
        if self.resolution <= MAX_IMAGE_SIZE:
            return image
        indices = ((np.arange(MAX_IMAGE_SIZE) + 0.5) * self.resolution / MAX_IMAGE_SIZE).astype(int)
        return image[np.ix_(indices, indices)]

    def show(self, ax: Axes, image: np.ndarray, **style: Any) -> Any:
        ax.grid(False)
        ax.set_box_aspect(1)
        return ax.imshow(image, extent=tuple(self.limits.ravel()), origin="lower", aspect="auto", **style)

    def draw_contours(self, ax: Axes, compute_fields: Callable[[slice], Iterable[np.ndarray]], theme: Theme) -> None:
        """Draw the lines where a field is 0. `compute_fields(rows)` returns the fields over a strip of pixel rows."""
        x, y = self.compute_pixel_centers()
        row_count = ceil(CHUNK_VALUE_COUNT / self.resolution)
        lines: list[Any] = []
        for start in range(0, self.resolution - 1, row_count):
            rows = slice(start, start + row_count + 1)  # strips share a row, so that their lines join
            for field in compute_fields(rows):
                lines += contour_generator(x, y[rows], field, line_type="Separate").lines(0)
        if lines:
            style: dict[str, Any] = {"colors": [theme.ink], "linewidths": 0.8 * theme.zoom, "linestyles": "solid"}
            ax.add_collection(LineCollection(lines, gid="boundary", zorder=2, **style), autolim=False)


def paint_surfaces(
    net: Network, plane: Plane, points: np.ndarray, targets: np.ndarray | None, tiles: list[Hashable], ax: Axes | None
) -> Axes:
    if len(net.outputs) == 1:
        paint = partial(_paint_value, net, plane, plane.predict(net)[0])
    else:
        paint = partial(_paint_classes, net, plane, *plane.predict_classes(net))
    ax = given_or_new(ax, 10.4 if tiles else 6.6, 4.6)
    theme = Theme.of(ax)
    if tiles:
        _paint_tiles(net, plane._replace(resolution=min(plane.resolution, TILE_RESOLUTION)), tiles, ax, theme)
    size = theme.zoom**2 * np.clip(320 / sqrt(len(points) or 1), 4, 60)
    if targets is not None and (missing := np.isnan(targets)).any():
        ax.scatter(
            points[missing, 0],
            points[missing, 1],
            s=0.6 * size,
            marker="x",
            color=theme.ink,
            lw=0.8 * theme.zoom,
            zorder=3,
            gid="missing",
        )
        points, targets = points[~missing], targets[~missing]
    colors = paint(targets, ax, theme)
    if len(points):
        rim, fill = (theme.paper, theme.ink) if colors is None else (theme.ink, colors)
        ax.scatter(
            points[:, 0],
            points[:, 1],
            s=size,
            facecolors=fill,
            edgecolors=rim,
            linewidths=0.4 * theme.zoom,
            zorder=3,
            gid="data",
        )
    ax.set(xlim=plane.limits[0], ylim=plane.limits[1])
    for axis, h in zip((ax.xaxis, ax.yaxis), net.inputs, strict=True):
        axis.set_label_text(shorten(_format_column_label(net, h), 24), **PLAIN)
    ax.spines[:].set(color=theme.faint, linewidth=0.6)
    return ax


def _format_column_label(net: Network, neuron: Hashable) -> str:
    """Return the class or the column that `neuron` was fitted to, or else its name."""
    attributes = net.graph.nodes[neuron]
    return name(attributes.get(CLASS_LABEL, attributes.get(FITTED_LABEL, neuron)))


def _paint_value(
    net: Network, plane: Plane, values: np.ndarray, targets: np.ndarray | None, ax: Axes, theme: Theme
) -> np.ndarray | None:
    """The surface of a single output. It returns the colours of the `targets`."""
    (output,) = net.outputs
    if net[output].activation == "sigmoid":
        low, high = sorted([net[output].shift, net[output].shift + net[output].scale])
    elif targets is not None and len(set(targets)) > 1:
        low, high = targets.min(), targets.max()
    else:
        high = max(values.max(), -values.min()) or 1.0
        low = -high
    norm, colors = Normalize(low, high), theme.diverging()
    image = plane.show(ax, plane.subsample_image(values), cmap=colors, norm=norm, alpha=TINT)
    if values.min() < (level := (low + high) / 2) < values.max():
        plane.draw_contours(ax, lambda rows: [values[rows] - level], theme)
    colorbar = ax.figure.colorbar(image, ax.inset_axes((1.03, 0.2, 0.035, 0.6)))
    colorbar.set_label(shorten(_format_column_label(net, output), 16), **PLAIN)
    colorbar.outline.set_visible(False)
    return None if targets is None else colors(norm(targets))


def _paint_classes(
    net: Network,
    plane: Plane,
    classes: np.ndarray,
    margins: np.ndarray,
    targets: np.ndarray | None,
    ax: Axes,
    theme: Theme,
) -> np.ndarray | None:
    """The regions in which each output is the largest. It returns the colours of the `targets`."""

    def compute_signed_margins(rows: slice) -> Iterator[np.ndarray]:
        # Each line borders two classes, so the last class has no line of its own.
        for class_index in np.unique(classes[rows])[:-1]:
            yield np.where(classes[rows] == class_index, margins[rows], -margins[rows])

    colors = hues(len(net.outputs))
    image = colors[plane.subsample_image(classes)]
    image[..., 3] = TINT * (0.25 + 0.6 * plane.subsample_image(margins) / (margins.max() or 1))
    plane.show(ax, image)
    plane.draw_contours(ax, compute_signed_margins, theme)
    if len(colors) <= 2 * LEGEND_ROW_COUNT:  # more colors cannot be told apart
        _add_class_legend(net, colors, ax, theme)
    return None if targets is None else colors[targets.astype(int)]


def _add_class_legend(net: Network, colors: np.ndarray, ax: Axes, theme: Theme) -> None:
    style: dict[str, Any] = {"linestyle": "", "marker": "o", "mec": theme.ink, "mew": 0.4, "ms": 6 * theme.zoom}
    symbols = [
        Line2D([], [], label=shorten(_format_column_label(net, h), 10), mfc=color, **style)
        for h, color in zip(net.outputs, colors, strict=True)
    ]
    plain_key(
        ax,
        symbols,
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        ncols=ceil(len(symbols) / LEGEND_ROW_COUNT),
        fontsize="small",
        handletextpad=0,
        borderpad=0,
    )


def _paint_tiles(net: Network, plane: Plane, tiles: list[Hashable], ax: Axes, theme: Theme) -> None:
    """Give the right half of `ax` to a small image for each neuron, on a scale of its own about 0."""
    if (room := ax.get_subplotspec()) is None:
        raise OptionError("Tiles share the room of a subplot, and ax is not one. Make it with plt.subplots().")
    halves = room.subgridspec(1, 2, wspace=0.05 if ax.figure.figure.get_layout_engine() else 0.45)
    ax.set_subplotspec(halves[0])
    panel = ax.figure.add_subplot(halves[1])
    columns = ceil(sqrt(len(tiles)))
    rows = ceil(len(tiles) / columns)
    panel.set(box_aspect=1.12 * rows / columns, gid="tiles")
    panel.set_axis_off()
    for i, (h, values) in enumerate(zip(tiles, plane.predict(net, tiles), strict=True)):
        row, column = divmod(i, columns)
        tile = panel.inset_axes(((column + 0.04) / columns, 1 - (row + 1) / rows, 0.92 / columns, 0.82 / rows))
        middle = 0.5 if net[h].activation == "sigmoid" else 0
        reach = abs(values - middle).max() or 1
        plane.show(tile, values, cmap=theme.diverging(), vmin=middle - reach, vmax=middle + reach, alpha=0.8)
        tile.set(xticks=[], yticks=[])
        tile.spines[:].set(color=theme.faint, linewidth=0.5)
        tile.set_title(shorten(name(h), 6), size=theme.zoom * min(9, 36 / columns), pad=2, color=theme.ink, **PLAIN)
