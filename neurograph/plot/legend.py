"""The strip under a picture: a key to the symbols on the left, and colour bars on the right."""

import math
from collections import Counter
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.lines import Line2D
from matplotlib.path import Path

from neurograph.plot.canvas import Canvas
from neurograph.plot.content import Content
from neurograph.plot.glyphs import CIRCLE, SQUARE, glyph
from neurograph.plot.lettering import PLAIN, name, number, shorten, width
from neurograph.plot.theme import DASHED, HALOS, Palette, Theme

FONT_SIZE = 7.5
ROW, BAR_ROW = 11.5, 21.0  # the heights of a row of the key and of a colour bar, in points
MOST_ACTIVATIONS = 8


class Legend:
    """It is measured before the picture is composed, so that the picture can leave it room."""

    def __init__(self, content: Content, theme: Theme, fills: Palette, strokes: Palette, size: np.ndarray) -> None:
        self.symbols = [*_roles(content, theme), *_activations(content, theme), *_meanings(content, fills, strokes)]
        for symbol in self.symbols:
            symbol.set(
                ms=symbol.get_markersize() * theme.zoom,
                mew=symbol.get_markeredgewidth() * theme.zoom,
                lw=symbol.get_linewidth() * theme.zoom,
            )
        self.bars = [
            (shorten(name(shown.title), 9), shown.scale)
            for shown in (strokes, fills)
            if shown.scale is not None and len(shown.colors)
        ]
        self.bar_length = min(90, 0.2 * size[0])
        room = size[0] - max((self.bar_length + 32 + FONT_SIZE * width(title) for title, _ in self.bars), default=0)
        entries = [FONT_SIZE * (width(str(symbol.get_label())) + 3) for symbol in self.symbols]
        rows = next((rows for rows in range(1, len(entries)) if _key_width(entries, rows) <= room), len(entries))
        self.columns = math.ceil(len(entries) / rows)
        self.height = 6 + max(ROW * rows, BAR_ROW * len(self.bars))

    def paint(self, canvas: Canvas) -> None:
        plain_key(
            canvas.ax,
            self.symbols,
            loc="lower left",
            ncols=self.columns,
            fontsize=FONT_SIZE * canvas.theme.zoom,
            labelcolor=canvas.theme.ink,
            borderpad=0,
            handlelength=1.3,
            handletextpad=0.5,
            columnspacing=1.1,
            labelspacing=0.5,
        )
        for row, (title, scale) in enumerate(self.bars):
            self._colorbar(canvas, title, scale, bottom=13 + BAR_ROW * row)

    def _colorbar(self, canvas: Canvas, title: str, scale: ScalarMappable, bottom: float) -> None:
        """It lies inside the Axes, so that it takes no room from other panels."""
        (wide, tall), ink, zoom = canvas.size, canvas.theme.ink, canvas.theme.zoom
        bar = canvas.ax.inset_axes((1 - (self.bar_length + 16) / wide, bottom / tall, self.bar_length / wide, 5 / tall))
        low, high = scale.get_clim()
        beyond = (abs(np.asarray(scale.get_array())) > high * (1 + 1e-9)).any()
        colorbar = canvas.ax.figure.colorbar(
            scale, bar, orientation="horizontal", extend="both" if beyond else "neither"
        )
        ticks = [low, 0, high] if low < 0 else [low, high]
        colorbar.set_ticks(ticks, labels=[number(tick, 3) for tick in ticks], **PLAIN)
        colorbar.outline.set_visible(False)
        bar.set_facecolor("none")
        bar.tick_params(labelsize=(FONT_SIZE - 1) * zoom, colors=ink, length=2 * zoom, width=0.5 * zoom, pad=1.5 * zoom)
        bar.set_ylabel(
            title, rotation=0, ha="right", va="center", size=FONT_SIZE * zoom, color=ink, labelpad=7 * zoom, **PLAIN
        )


def plain_key(ax: Axes, symbols: list[Line2D], **style: Any) -> None:
    """A legend whose labels are plain text. They go in afterwards, or one that starts with `_` might be dropped."""
    key = ax.legend(symbols, ["-"] * len(symbols), frameon=False, numpoints=1, **style)
    for text, symbol in zip(key.get_texts(), symbols, strict=True):
        text.set(text=symbol.get_label(), **PLAIN)


def _key_width(entries: list[float], rows: int) -> float:
    return sum(column.max() for column in np.array_split(entries, math.ceil(len(entries) / rows)))


def _symbol(label: str, *strokes: np.ndarray, size: float = 8, **style: Any) -> Line2D:
    """An entry of the key, drawn as `strokes`."""
    path = Path.make_compound_path(*(Path(np.column_stack([each.real, each.imag])) for each in strokes))
    return Line2D([], [], label=shorten(label, 14), linestyle="", marker=path, ms=size, mew=0.65, **style)


def _roles(content: Content, theme: Theme) -> list[Line2D]:
    square, circle = (np.append(shape, shape[0]) for shape in (SQUARE, CIRCLE))
    shapes = {"input": [square], "hidden": [circle], "output": [circle, 0.7 * circle]}
    symbols = [
        _symbol(role, *strokes, mec=theme.ink, mfc=theme.fill("hidden" if content.node_colors else role))
        for role, strokes in shapes.items()
        if role in content.roles
    ]
    if content.dead.any():
        symbols.append(_symbol("dead", *CIRCLE.reshape(8, 6)[:, :4], mec=theme.ink, mfc="none"))
    if content.frozen.any():
        symbols.append(Line2D([], [], label="frozen", color=theme.faint, linestyle=DASHED, linewidth=1.2))
    return symbols


def _activations(content: Content, theme: Theme) -> list[Line2D]:
    """The commonest few, each by its glyph."""
    computed = np.concatenate([np.flatnonzero(content.roles == role) for role in ("hidden", "output")])
    used = Counter(content.activations[i][0] for i in computed)
    curves = {activation: glyph((activation, 1.0), content.net) for activation, _ in used.most_common(MOST_ACTIVATIONS)}
    return [
        _symbol(name(activation), curve.real + 0.65j * curve.imag, size=9, mec=theme.ink, mfc="none")
        for activation, curve in curves.items()
        if len(curve)
    ]


def _meanings(content: Content, fills: Palette, strokes: Palette) -> list[Line2D]:
    """What the colours stand for, where no scale says."""
    discs = [(name(category), color) for category, color in fills.categories.items()]
    if content.focus is not None:
        h = shorten(name(content.focus.h), 8)
        discs += [(h, HALOS["h"]), (f"K({h})", HALOS["K"]), (f"L({h})", HALOS["L"])]
    return [_symbol(text, CIRCLE, mec="none", mfc=color) for text, color in discs] + [
        Line2D([], [], label=shorten(name(category), 14), color=color, linewidth=2)
        for category, color in strokes.categories.items()
    ]
