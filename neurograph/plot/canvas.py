"""The Axes that a picture goes in, and a scene framed in it, ready to be painted on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from neurograph.errors import OptionError
from neurograph.plot.scene import Scene
from neurograph.plot.theme import Theme, magnification


@dataclass(frozen=True)
class Canvas:
    """Shapes and widths are in the scene's points, and each call adds one artist however many shapes there are."""

    ax: Axes
    scene: Scene
    theme: Theme
    size: np.ndarray  # of the Axes, in points
    footer: float  # the height kept for the legend

    def frame(self, lopsided: np.ndarray) -> None:
        """Centre the scene between its margins. The aspect is fixed, so that resizing keeps edges clear."""
        middle = (sum(self.scene.bounds()) - complex(*lopsided)) / 2
        xlim, ylim = self.scene.to_data(middle + complex(*self.size) * np.array([-0.5, 0.5])).T
        self.ax.set(xlim=xlim, ylim=ylim, aspect=self.scene.scale[1] / self.scene.scale[0])

    def lines(self, gid: str, curves: Iterable[np.ndarray], linewidths: Any, **style: Any) -> None:
        style["linewidths"] = linewidths * self.theme.zoom
        self.ax.add_collection(LineCollection(self._in_data(curves), gid=gid, **style), autolim=False)

    def areas(self, gid: str, outlines: Iterable[np.ndarray], linewidths: Any, **style: Any) -> None:
        style["linewidths"] = linewidths * self.theme.zoom
        self.ax.add_collection(PolyCollection(self._in_data(outlines), gid=gid, **style), autolim=False)

    def _in_data(self, shapes: Iterable[np.ndarray]) -> Any:
        return self.scene.to_data(shapes) if isinstance(shapes, np.ndarray) else [*map(self.scene.to_data, shapes)]


def new_figure(width: float, height: float, layout: ConstrainedLayoutEngine | None = None) -> Figure:
    from matplotlib.pyplot import figure  # a caller who brings an Axes never starts pyplot

    return figure(figsize=(width * magnification(), height * magnification()), layout=layout)


def check_axes(ax: object) -> None:
    if not isinstance(ax, Axes | None):
        raise OptionError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")


def given_or_new(ax: Axes | None, width: float, height: float) -> Axes:
    check_axes(ax)
    if ax is not None:
        return ax
    pad = 0.1 * magnification()  # inches, so that no text touches the edge
    return new_figure(width, height, ConstrainedLayoutEngine(w_pad=pad, h_pad=pad)).add_subplot()


def size_of(ax: Axes) -> np.ndarray:
    """Its width and height in points before magnifying, once any layout engine has given it its room."""
    figure = ax.figure.figure
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    pixels = ax.get_position(original=True).transformed(ax.figure.transSubfigure).size
    return np.array(pixels) * 72 / figure.dpi / magnification()
