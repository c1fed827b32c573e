"""Tables, as plain text and as HTML."""

import re
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

MOST_ROWS = 60
# C0 and C1 controls, line separators, bidirectional overrides, surrogates, and the two code points that XML forbids.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def escape_control_characters(value: object) -> str:
    """Return `str(value)` with each control character replaced by its Python escape sequence."""
    return CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], str(value))


def _rows(items: Sequence[Any], row: Callable[[Any], list[Any]]) -> list[list[str]]:
    half = MOST_ROWS // 2
    shown = [*items[:half], *items[-half:]] if len(items) > MOST_ROWS else items
    return [[escape_control_characters(cell) for cell in row(item)] for item in shown]


def table(header: list[str], items: Sequence[Any], row: Callable[[Any], list[Any]], text_columns: int) -> str:
    """A row for each item, with the middle of a long table left out. Columns after the text ones align right."""
    rows = [list(map(escape_control_characters, header)), *_rows(items, row)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    align = [str.ljust] * text_columns + [str.rjust] * (len(header) - text_columns)
    lines = [
        "  ".join(pad(cell, width) for pad, cell, width in zip(align, cells, widths, strict=True)).rstrip()
        for cells in rows
    ]
    if len(items) > MOST_ROWS:
        lines.insert(1 + MOST_ROWS // 2, f"… {len(items) - MOST_ROWS:,} more …")
    return "\n".join(lines)


def html_table(header: list[str], items: Sequence[Any], row: Callable[[Any], list[Any]], text_columns: int) -> str:
    """`table` for a notebook, where the classes keep MathJax from taking a `$` in a name for mathematics."""
    sides = ["left"] * text_columns + ["right"] * (len(header) - text_columns)

    def line(tag: str, cells: list[str]) -> str:
        pairs = zip(sides, map(escape, cells), strict=True)
        return "<tr>" + "".join(f'<{tag} style="text-align: {side}">{cell}</{tag}>' for side, cell in pairs) + "</tr>"

    lines = [line("td", cells) for cells in _rows(items, row)]
    if len(items) > MOST_ROWS:
        lines.insert(MOST_ROWS // 2, f'<tr><td colspan="{len(header)}">… {len(items) - MOST_ROWS:,} more …</td></tr>')
    header = list(map(escape_control_characters, header))
    body = f"<thead>{line('th', header)}</thead><tbody>{''.join(lines)}</tbody>"
    return f'<table class="tex2jax_ignore mathjax_ignore">{body}</table>'


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
