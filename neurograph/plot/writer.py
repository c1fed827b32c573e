"""Finding room on the page for a piece of text."""

import numpy as np
from matplotlib.patheffects import withStroke
from matplotlib.text import Text
from matplotlib.typing import ColorType

from neurograph.plot.canvas import Canvas
from neurograph.plot.geometry import lengths_along, points_along
from neurograph.plot.lettering import PLAIN, width

GAP = 4.2  # points between a neuron and its name
CLEAR = 14.0  # points from another edge, beyond which nobody would take a label for that one's
LEFT, RIGHT, ABOVE, BELOW = -1 + 0j, 1 + 0j, 1j, -1j
AROUND = [ABOVE, ABOVE + LEFT, ABOVE + RIGHT, BELOW, BELOW + LEFT, BELOW + RIGHT]


class Writer:
    """Writes on a canvas, and remembers which boxes of the page are taken: rows of (left, bottom, right, top)."""

    def __init__(self, canvas: Canvas) -> None:
        self.canvas, scene = canvas, canvas.scene
        self.page = (canvas.ax.viewLim.get_points() * scene.scale).ravel() + np.array([0, canvas.footer, 0, 0])
        self.neurons, self.texts = _boxes(scene.centres, scene.radius * (0.9 + 0.9j)), np.empty((0, 4))
        # Points along each edge, to tell how much of them a text would hide.
        self.strokes = _sampled(scene.curves if scene.routed else scene.curves[:0])

    def at(self, centre: complex, text: str, font_size: float, color: ColorType) -> Text:
        x, y = self.canvas.scene.to_data(centre)
        size = font_size * self.canvas.theme.zoom
        return self.canvas.ax.text(x, y, text, size=size, color=color, ha="center", va="center_baseline", **PLAIN)

    def beside(
        self, neuron: complex, text: str, font_size: float, color: ColorType, side: complex | None, insist: bool = False
    ) -> None:
        """Write on the `side` given, if that is clear, or else on the clearest."""
        half, towards = _half(text, font_size), np.array(AROUND if side is None else [side, *AROUND, -side])
        rim = neuron + (self.canvas.scene.radius + GAP) * towards / abs(towards)
        places = rim + towards.real * half.real + 1j * towards.imag * half.imag
        hidden = (_clearances(places, half, self.strokes) < 1.5).sum(axis=1)
        # Close to a second neuron it might be taken for that one's name, above all if names are not on one side.
        ambiguous = (_overlaps(_boxes(places, half + 2 * GAP * (1 + 1j)), self.neurons) > 1) & (towards != side)
        cost = hidden + ambiguous * np.where(towards.imag < 0, 4, 0.9)
        if (best := self._claim(places, half, cost, insist)) is not None:
            written, theme = self.at(places[best], text, font_size, color), self.canvas.theme
            if insist and not self.canvas.scene.routed:
                self._plate(written)
            elif hidden[best]:
                written.set_path_effects([withStroke(linewidth=2 * theme.zoom, foreground=theme.paper)])

    def along(self, edge: int, text: str, font_size: float, insist: bool = False) -> None:
        """Write on an edge, as near its middle as is well clear of the others."""
        half, (own,) = _half(text, font_size), _sampled(self.canvas.scene.curves[[edge]])
        places = own[sorted(range(10, 53, 2), key=lambda i: abs(i - 30))]
        gaps = _clearances(places, half, self.strokes[np.arange(len(self.strokes)) != edge])
        cost = (gaps < 1.5).sum(axis=1) - gaps.min(axis=1, initial=CLEAR).clip(0) / CLEAR
        if (best := self._claim(places, half, cost, insist)) is not None:
            self._plate(self.at(places[best], text, font_size, self.canvas.theme.ink))

    def _plate(self, text: Text) -> None:
        text.set_bbox({"boxstyle": "round,pad=0.12", "facecolor": self.canvas.theme.paper, "linewidth": 0})

    def _claim(self, places: np.ndarray, half: complex, cost: np.ndarray, insist: bool) -> int | None:
        """Take the first of the cheapest free places. If none is free, `insist` covers neurons, but never text."""
        boxes = _boxes(places, half + 0.5 + 0.5j)
        off_page = np.any((boxes[:, :2] < self.page[:2]) | (boxes[:, 2:] > self.page[2:]), axis=1)
        covered = _overlaps(boxes, self.neurons)
        allowed = ~off_page & (_overlaps(boxes, self.texts) == 0) & (insist | (covered == 0))
        if not allowed.any():
            return None
        best = int(np.lexsort([cost, covered, ~allowed])[0])
        self.texts = np.vstack([self.texts, boxes[best]])
        return best


def _sampled(curves: np.ndarray) -> np.ndarray:
    return points_along(curves, lengths_along(curves)[:, -1:] * np.linspace(0, 1, 65))


def _clearances(places: np.ndarray, half: complex, strokes: np.ndarray) -> np.ndarray:
    """How far a text at each of `places` is from each of `strokes`. It is negative where the text covers one."""
    offsets = strokes - places[:, None, None]
    return np.asarray(np.maximum(abs(offsets.real) - half.real, abs(offsets.imag) - half.imag).min(axis=2))


def _half(text: str, font_size: float) -> complex:
    return font_size * complex(width(text), 1.05) / 2


def _boxes(centre: np.ndarray, half: complex) -> np.ndarray:
    low, high = centre - half, centre + half
    return np.stack([low.real, low.imag, high.real, high.imag], axis=-1)


def _overlaps(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """How many of `others` each box overlaps."""
    return ((boxes[:, None, :2] < others[:, 2:]) & (boxes[:, None, 2:] > others[:, :2])).all(axis=2).sum(axis=1)
