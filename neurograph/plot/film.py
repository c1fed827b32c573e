"""A storyboard as a matplotlib animation: the network on the left, and its sums on the right."""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from matplotlib import pyplot, rc_context, rcParams
from matplotlib.animation import FuncAnimation, HTMLWriter, writers
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patheffects import Normal

from neurograph.errors import OptionError, listing
from neurograph.io.atomic_write import write_atomically
from neurograph.plot.animating import Frame
from neurograph.plot.canvas import new_figure, size_of
from neurograph.plot.legend import Legend
from neurograph.plot.lettering import PLAIN, name, shorten, width
from neurograph.plot.marks import edge_strokes, neuron_fills
from neurograph.plot.painting import figure_size, paint, prepare
from neurograph.plot.placement import Arrangement
from neurograph.plot.theme import HALOS, Theme
from neurograph.text import escape_control_characters

PANEL_WIDTH, LEAST_HEIGHT = 4.5, 4.2  # inches
HEADING = 50.0  # points above the equations
LARGEST = 11.5  # font size
SUBSCRIPT, DROP, LEADING, INDENT = 0.72, 0.2, 1.6, 1.2  # in units of the font size


class Film(FuncAnimation):
    """What `backprop` returns. `frames` holds the title of each frame."""

    def __init__(self, storyboard: list[Frame], arrangement: Arrangement, interval: float) -> None:
        self._storyboard, self.frames = storyboard, list(map(_title, storyboard))
        width, height = figure_size(storyboard[0].content, arrangement)
        self.figure = new_figure(width + PANEL_WIDTH, max(height, LEAST_HEIGHT))
        split = width / (width + PANEL_WIDTH)
        ax, self._panel = map(
            self.figure.add_axes, [(0.01, 0.01, split - 0.02, 0.98), (split + 0.01, 0, 0.98 - split, 1)]
        )
        for each in ax, self._panel:
            each.set_axis_off()
        self._room = size_of(self._panel) - [0, HEADING + 20]
        self._panel.set(xlim=(0, self._room[0]), ylim=(-self._room[1], HEADING + 20))

        # The scene is composed once, so that nothing moves between frames. The legend changes only with the sweep.
        theme, size = Theme.of(ax), size_of(ax)
        unfocused = {frame.sweep: replace(frame.content, focus=None) for frame in storyboard}
        self._palettes = {sweep: (neuron_fills(c, theme), edge_strokes(c)) for sweep, c in unfocused.items()}
        self._legends = {sweep: Legend(c, theme, *self._palettes[sweep], size) for sweep, c in unfocused.items()}
        footer = max(legend.height for legend in self._legends.values())
        self._canvas = prepare(ax, storyboard[0].content, arrangement, theme, size, footer=footer)
        self._sweep: str | None = None
        self._fps = 1000 / interval
        self._show(0)
        super().__init__(self.figure, self._show, len(storyboard), interval=interval, cache_frame_data=False)

    def still(self, frame: int | str) -> Figure:
        """The figure, showing the frame with this title or number. Negative numbers count from the end."""
        if isinstance(frame, str) and frame in self.frames:
            frame = self.frames.index(frame)
        if frame not in range(-len(self.frames), len(self.frames)):
            raise OptionError(
                f"frame must be a whole number below {len(self.frames)} or a title, not {frame!r}. "
                f"The titles are {listing(self.frames, 12)}."
            )
        self.figure.draw_without_rendering()  # the first drawing of an animation rewinds it
        self._show(int(frame))
        return self.figure

    def save(self, filename: str | Path, writer: Any = None, *args: Any, **kwargs: Any) -> None:
        """Save the animation as matplotlib does, but atomically. GIF and HTML need no other program."""
        path = Path(filename)
        suffix = path.suffix.lower()
        if writer is None and suffix in (".gif", ".webp", ".apng", ".png"):
            writer = "pillow"
        elif writer in (None, "html") and suffix in (".html", ".htm"):
            fps: Any = kwargs.pop("fps", None) or self._fps  # a fraction works, though an int is declared
            writer = HTMLWriter(fps, embed_frames=True, default_mode="once", embed_limit=np.inf)
        elif isinstance(program := writer or rcParams["animation.writer"], str) and not writers.is_available(program):
            # matplotlib would turn to Pillow, and then fail on the extension
            raise OptionError(
                f"Saving {path.name!r} needs {program}, which was not found. "
                "Install it, or save as .gif or .html, which need no other program."
            )
        path.parent.resolve(strict=True)  # fail before rendering
        # matplotlib's writers open their output by name, and finalize a truncated one after an exception.
        with TemporaryDirectory() as staging_directory:
            staged_path = Path(staging_directory, path.with_suffix(suffix).name)
            super().save(staged_path, writer, *args, **kwargs)
            _publish_staged_files(staged_path, path)

    def to_jshtml(self, *args: Any, **kwargs: Any) -> str:
        """Return an HTML player with every frame. matplotlib drops those beyond `animation.embed_limit`."""
        with rc_context({"animation.embed_limit": np.inf}):
            return super().to_jshtml(*args, **kwargs)

    def to_html5_video(self, embed_limit: float | None = None) -> str:
        """Return a video tag, of any size unless `embed_limit` gives a maximum in MB."""
        return super().to_html5_video(np.inf if embed_limit is None else embed_limit)

    def _repr_html_(self) -> str:
        pyplot.close(self.figure)  # or the notebook would show a still as well
        return self.to_jshtml(default_mode="once")

    def __del__(self) -> None:
        """matplotlib would warn of an animation that was never played, but this one may have been for its stills."""

    def _show(self, index: int) -> list[Any]:
        frame, canvas = self._storyboard[index], self._canvas
        for artist in *canvas.ax.collections, *canvas.ax.texts, *self._panel.texts:
            artist.remove()
        if frame.sweep != self._sweep:
            for colorbar in list(canvas.ax.child_axes):
                colorbar.remove()
            self._legends[frame.sweep].paint(canvas)
            self._sweep = frame.sweep

        content, (fills, strokes) = frame.content, self._palettes[frame.sweep]
        reached = np.array([h in frame.reached for h in content.neurons])
        known = {i: value for i, value in content.node_numbers.items() if reached[i]}
        colors = np.where(reached[:, None], fills.colors, to_rgba(canvas.theme.paper))
        paint(canvas, replace(content, node_numbers=known), colors, strokes.colors)
        self._explain(frame, self.frames[index])
        return []

    def _explain(self, frame: Frame, title: str) -> None:
        theme, focus = self._canvas.theme, frame.content.focus
        self._panel.text(0, HEADING - 12, title, size=14 * theme.zoom, weight="bold", color=theme.ink, **PLAIN)
        if focus is not None:
            letter, members = ("K", focus.K) if frame.sweep == "Forward" else ("L", focus.L)
            listed = shorten(", ".join(shorten(name(h), 8) for h in members), 22)
            self._panel.text(
                0, HEADING - 34, f"{letter} = {{{listed}}}", size=LARGEST * theme.zoom, color=HALOS[letter], **PLAIN
            )
        write_equations(self._panel, frame.lines, frame.content.neurons, complex(*self._room), theme)


def _publish_staged_files(staged_path: Path, path: Path) -> None:
    """Copy `staged_path` to `path`, after any frame files that the writer created beside it."""
    for frame_path in sorted(staged_path.parent.rglob("*")):
        if frame_path.is_file() and frame_path != staged_path:
            destination = path.parent / frame_path.relative_to(staged_path.parent)
            destination.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(destination, frame_path.read_bytes())
    if staged_path.exists():  # it does not for a pattern such as "frame%03d.png"
        write_atomically(path, staged_path.read_bytes())


def _title(frame: Frame) -> str:
    focus = frame.content.focus
    return frame.sweep if focus is None else f"{frame.sweep}: {shorten(name(focus.h), 12)}"


class Piece(NamedTuple):
    text: str
    lowered: bool
    width: float  # in units of the font size


def write_equations(ax: Axes, lines: list[str], neurons: Iterable[Hashable], box: complex, theme: Theme) -> None:
    """Write `lines` about some of `neurons` down from the origin of `ax`, as large as fits a `box` of points."""
    # Only a known name is taken for a subscript, since a name may itself hold underscores and braces.
    spellings = {format_name(h) for h in [*neurons, *"hjkl"] for format_name in (str, escape_control_characters)}
    # Line wrapping may have changed the whitespace in a name.
    names = "|".join(
        r"\s+".join(map(re.escape, re.split(r"\s+", text))) for text in sorted(spellings, key=len, reverse=True)
    )
    pattern = re.compile(rf"(?<=[bopwtδΣ])_(?:\{{((?:{names})(?:→(?:{names})|∈K|∈L|∈outputs)?)\}}|({names}))")
    terms = [_split_terms(line, pattern) for line in lines]
    for font_size in LARGEST * 0.92 ** np.arange(15):
        placed = list(_flow(terms, room=box.real / font_size))
        if all(font_size * (x + piece.width) <= box.real and font_size * (y + 1) <= box.imag for x, y, piece in placed):
            break
    style = {"color": theme.ink, "path_effects": [Normal()], **PLAIN}  # as outlines, so that hinting changes no width
    for x, y, piece in placed:
        size, drop = (SUBSCRIPT, DROP) if piece.lowered else (1, 0)
        ax.text(x * font_size, -(y + drop) * font_size, piece.text, size=size * font_size * theme.zoom, **style)


def _flow(lines: list[list[list[Piece]]], room: float) -> Iterator[tuple[float, float, Piece]]:
    """How far across and down each piece starts. A line is broken between its terms where it is wider than `room`."""
    y = 0.0
    for terms in lines:
        start = terms[0][0].text if terms[0] else ""
        x, y = INDENT * start.startswith("="), y + (LEADING if start else LEADING / 2)
        for i, term in enumerate(terms):
            if i and x + sum(piece.width for piece in term) > room:
                x, y = INDENT + term[0].text.startswith(" +") - 0.3, y + LEADING
            for piece in term:
                yield x, y, piece
                x += piece.width


def _split_terms(line: str, subscript: re.Pattern[str]) -> list[list[Piece]]:
    """Split `line` before each `+` and `=` that is not part of a name."""
    terms: list[list[Piece]] = [[]]
    for index, text in enumerate(subscript.split(line)):
        if not text:
            continue
        if index % 3:  # the pattern has two groups
            terms[-1].append(_create_piece(shorten(name(text), 9), lowered=True))
            continue
        for fragment in filter(None, re.split(r"(?= \+ | = )", text)):
            if fragment.startswith((" + ", " = ")):
                terms.append([])
            terms[-1].append(_create_piece(name(fragment), lowered=False))
    return terms


def _create_piece(text: str, lowered: bool) -> Piece:
    between_bars = width(f"|{text}|") - width("||")  # so that spaces at its ends count
    return Piece(text, lowered, between_bars * (SUBSCRIPT if lowered else 1))
