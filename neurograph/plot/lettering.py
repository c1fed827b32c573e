"""Text as it is written in every picture: plain, measured, and shortened to fit."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import text_to_path

from neurograph.text import escape_control_characters

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # a `$` in a name starts no mathematics
MAX_NAME_LENGTH = 500  # more than fits across a figure; measuring text is slow


def name(thing: object) -> str:
    """Return `thing` as one line of text, with an escape for each control character or glyph that the fonts lack."""
    line = escape_control_characters(re.sub(r"\s", " ", str(thing)))
    if len(line) > MAX_NAME_LENGTH:
        line = f"{line[: MAX_NAME_LENGTH // 2]}…{line[-MAX_NAME_LENGTH // 2 :]}"
    text = "".join(letter if letter.isprintable() else " " for letter in line)
    if text.isascii():
        return text
    families = FontProperties().get_family()
    fonts = [get_font(findfont(FontProperties(family=[family]))) for family in families]
    return "".join(c if any(font.get_char_index(ord(c)) for font in fonts) else ascii(c)[1:-1] for c in text)


def number(value: float, digits: int = 2) -> str:
    """To a few significant digits, in as few characters as will do."""
    if value and not 1e-3 <= abs(value) < 1e4:
        text = np.format_float_scientific(float(f"{value:.{digits}g}"), trim="-", exp_digits=1).replace("+", "")
    else:
        text = f"{value:.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value + 0.0:.{digits}g}"
    return text.replace("-", "−")


def width(text: str) -> float:
    """In units of the font size."""
    return float(text_to_path.get_text_width_height_descent(text, FontProperties(size=1), ismath=False)[0])


def fitting(texts: Iterable[str], room: float, largest: float) -> float:
    """The font size, up to `largest`, at which no text is wider than `room`."""
    return min([largest, *(room / each for each in map(width, texts) if each)])


def shorten(text: str, room: float) -> str:
    """Leave out the middle, since long names tend to differ at one end or the other."""
    shown, keep = text, min(len(text) // 2, 40)
    while keep > 1 and width(shown) > room + 1e-6:
        keep -= 1
        shown = f"{text[:keep]}…{text[-keep:]}"
    return shown
