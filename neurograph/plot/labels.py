"""What is written in and beside the neurons and on the edges. The smaller the neurons, the less of it there is."""

from typing import Any

import numpy as np
from matplotlib.typing import ColorType

from neurograph.plot.canvas import Canvas
from neurograph.plot.content import MOST_PICKED, Content
from neurograph.plot.geometry import closest_gap
from neurograph.plot.glyphs import glyph
from neurograph.plot.lettering import fitting, name, number, shorten, width
from neurograph.plot.marks import lit_edges, lit_neurons
from neurograph.plot.theme import ink_on
from neurograph.plot.writer import BELOW, GAP, LEFT, RIGHT, Writer

SMALLEST, LARGEST = 4.5, 10.0  # font sizes
# The radii at which a neuron holds one thing, has a name beside it too, and holds a glyph above a word.
HOLDS_ONE, HAS_CAPTION, HOLDS_TWO = 4.0, 6.5, 11.0
WIDEST_MARGIN = 0.22  # of the picture's width


def margin(content: Content, role: str, size: np.ndarray) -> float:
    """The width that the names of the inputs, or of the outputs, need beside them, on a page of `size` points."""
    names = content.names_of(role).values()
    font_size = _column_font_size(content, len(names), size)
    if font_size < SMALLEST or not names:
        return 0.0
    widest = font_size * max(width(name(text)) for text in names)
    return GAP + min(widest, float(WIDEST_MARGIN * size[0]))


def _column_font_size(content: Content, count: int, size: np.ndarray, gap: float = np.inf) -> float:
    """For so many names, of neurons `gap` apart."""
    font_size = min(LARGEST, 0.75 * float(size[1]) / max(count, 1), 0.9 * gap - 1)
    return 7 if content.picked and font_size < SMALLEST else font_size


def label(canvas: Canvas, content: Content, fills: np.ndarray) -> None:
    """Write all that has room, the most needed first."""
    writer, radius = Writer(canvas), canvas.scene.radius
    inks = np.where(lit_neurons(content), canvas.theme.ink, canvas.theme.faint)
    insist = content.picked
    _name_ends(writer, content, inks)
    hidden, words = content.names_of("hidden"), {}
    if radius >= HOLDS_ONE:
        words = _numbers(content, radius) if content.node_numbers else _short_names(content, hidden, radius)
        _fill_in(writer, content, words, [ink_on(fill) for fill in fills])
    if insist or radius >= HAS_CAPTION:
        font_size = 8.5 if insist else min(8.5, 0.35 * radius + 4)
        for i, text in hidden.items():
            if content.node_numbers or i not in words:
                writer.beside(canvas.scene.centres[i], shorten(name(text), 12), font_size, inks[i], None, insist)
    _label_edges(writer, content)


def _name_ends(writer: Writer, content: Content, inks: np.ndarray) -> None:
    """Inputs' names go to the left, and outputs' to the right."""
    size, centres = writer.canvas.size, writer.canvas.scene.centres
    for role, side in ("input", LEFT), ("output", RIGHT):
        chosen = content.names_of(role)
        font_size = _column_font_size(content, len(chosen), size, closest_gap(centres[list(chosen)]))
        if font_size >= SMALLEST:
            names, room = list(map(name, chosen.values())), margin(content, role, size) - GAP
            font_size = max(min(font_size, 7), fitting(names, room, font_size))
            for i, text in zip(chosen, names, strict=True):
                writer.beside(centres[i], shorten(text, room / font_size), font_size, inks[i], side, content.picked)


def _numbers(content: Content, radius: float) -> dict[int, str]:
    if radius < HAS_CAPTION + 1.5:
        return {}
    fewer = max(content.digits - 1, 1)  # leading zeros take the room of a digit
    return {
        i: number(value, content.digits if abs(value) >= 0.01 else fewer) for i, value in content.node_numbers.items()
    }


def _short_names(content: Content, hidden: dict[int, Any], radius: float) -> dict[int, str]:
    """The names that go inside their neurons."""
    if radius < HOLDS_TWO and len({content.activations[i] for i in hidden}) > 1:
        return {}  # there is room for one thing, and the key cannot say which neuron has which activation
    names = {i: name(text) for i, text in hidden.items()}
    fit = all((SMALLEST + 0.1 * radius) * width(text) <= 1.7 * radius for text in names.values())
    return names if fit else {}  # naming only some would suggest that they are special


def _fill_in(writer: Writer, content: Content, words: dict[int, str], inks: list[ColorType]) -> None:
    """Put each neuron's word inside it, with the glyph of its activation above or instead."""
    canvas, net = writer.canvas, content.net
    radius = canvas.scene.radius
    both = radius >= HOLDS_TWO + 3 * bool(content.node_numbers)  # a number is longer than a name
    computed = np.flatnonzero(content.roles != "input").tolist()
    activations = {i: content.activations[i] for i in computed if both or i not in words}
    shapes = {activation: glyph(activation, net) for activation in set(activations.values())}

    largest = min(LARGEST, (0.62 if both else 1.1) * radius)
    usual = (
        0.8 * largest if content.node_numbers else max(0.8 * largest, fitting(words.values(), 1.5 * radius, largest))
    )
    for i, word in words.items():
        room = (1.35 if content.roles[i] == "output" else 1.55) * radius
        font_size = fitting([word], room, usual)
        drop = (0.2 if content.node_numbers else 0.33) * radius if i in activations else 0
        writer.at(canvas.scene.centres[i] - 1j * drop, word, font_size, inks[i])

    def placed(i: int) -> np.ndarray:
        shape = shapes[activations[i]]
        wide, tall, rise = (0.4, 0.21, 0.39) if i in words else (0.52, 0.34, 0)
        return canvas.scene.centres[i] + radius * (wide * shape.real + 1j * (tall * shape.imag + rise))

    colors, thickness = [inks[i] for i in activations], np.clip(0.08 * radius, 0.6, 1.2)
    canvas.lines("glyphs", map(placed, activations), colors=colors, linewidths=thickness, capstyle="round", zorder=2.5)


def _label_edges(writer: Writer, content: Content) -> None:
    """The caller's texts; or the weights, the largest first since there may not be room for all, and the biases."""
    scene, focus = writer.canvas.scene, content.focus
    values, font_size = content.sizes.values, np.clip(0.5 * scene.radius, 6, 8)
    if (insist := len(content.edge_texts) <= MOST_PICKED) or scene.routed:
        for edge, text in content.edge_texts.items():
            writer.along(edge, name(text), 8 if insist else font_size, insist)
    if not (content.edge_numbers and scene.routed):
        return
    for edge in sorted(np.flatnonzero(lit_edges(content)).tolist(), key=lambda edge: -abs(values[edge])):
        writer.along(edge, number(values[edge], content.digits), font_size)
    for h, centre, bias in zip(content.neurons, scene.centres, content.biases.values, strict=True):
        if bias and scene.radius >= HAS_CAPTION and (focus is None or focus.h == h):
            text = f"{content.biases.title} = {number(bias, content.digits)}"
            writer.beside(centre, text, font_size, writer.canvas.theme.ink, BELOW)
