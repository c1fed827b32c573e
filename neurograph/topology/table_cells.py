"""Read the cells of an edge table or a matrix as neuron names, numbers and attributes."""

import math
import numbers
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal
from typing import Any

import numpy as np

from neurograph.errors import DataError
from neurograph.graph.records import as_number
from neurograph.tables import NUMERIC_KINDS, Table, is_missing

BLANK = -1  # the index that `index_names` gives to a blank cell
MAX_EXACT_INTEGER = 2**53
BOOLEANS = {"true": True, "false": False}
NUMBER = re.compile(r"[+-]?\d{1,100}(\.\d{1,100})?")
UNNAMED_COLUMN = re.compile(r"Unnamed: \d+|_duplicated_\d+")  # as pandas and Polars label one
SEPARATORS = ";\t|,"
BLANK_NAME_ADVICE = (
    "Fill it in, or drop the row. pandas.read_csv reads names such as 'NA' and 'None' as missing, unless it is given "
    "keep_default_na=False"
)


def clean_cell(cell: Any) -> Any:
    """Return `cell` as a Python value without padding, or None if it is blank."""
    if isinstance(cell, str):
        text = cell.removeprefix("\ufeff").strip()
        if cell.startswith(" ") and len(text) > 1 and text[0] == text[-1] == '"':
            text = text[1:-1].strip()  # a CSV reader keeps quotes that follow a space
        return unicodedata.normalize("NFC", text) or None
    if isinstance(cell, np.number | np.bool_):
        cell = cell.item()
    return None if is_missing(cell) else cell


def clean_column(column: np.ndarray) -> np.ndarray:
    """Return `clean_cell` of each cell, as an array of objects."""
    if column.dtype.kind in NUMERIC_KINDS:
        return np.where(column == column, column.astype(object), np.array(None))
    return np.fromiter(map(clean_cell, column), object, len(column))


def clean_label(label: Hashable) -> Hashable:
    """Return a column's label without padding, or None if the column is unnamed."""
    label = clean_cell(label)
    return None if isinstance(label, str) and UNNAMED_COLUMN.fullmatch(label) else label


def find_filled_cells(cleaned: np.ndarray) -> np.ndarray:
    """Return a mask of the cells of a `clean_column` that are not blank."""
    return np.fromiter((cell is not None for cell in cleaned), bool, len(cleaned))


def parse_number_name(name: Hashable) -> Hashable:
    """Return the number that the text `name` spells, or else `name`. An integral float becomes an int."""
    if isinstance(name, str) and (match := NUMBER.fullmatch(name)):
        name = float(name) if match[1] else int(name)
    if isinstance(name, float) and name.is_integer():
        if abs(name) >= MAX_EXACT_INTEGER:
            raise DataError(
                f"The name {name!r} is an integer that was rounded to a float, as happens in a column with blank "
                "cells. Read the names as text, as with pandas.read_csv(path, dtype=str)."
            )
        return int(name)
    return name


def index_names(cells: list[Any]) -> tuple[list[Hashable], np.ndarray]:
    """Return the distinct names in order of appearance, and each cell's index among them, or `BLANK`.

    A reader types each column separately, so one name may be 1, 1.0 and "1". If any name is a number, these are equal.
    """
    try:
        cleaned = {cell: clean_cell(cell) for cell in dict.fromkeys(cells)}
    except TypeError as error:
        raise DataError(f"A neuron's name must be hashable, such as a string, number or tuple: {error}.") from None
    if any(isinstance(name, numbers.Real) for name in cleaned.values()):
        _check_distinct_numbers(name for name in cleaned.values() if isinstance(name, str))
        cleaned = {cell: parse_number_name(name) for cell, name in cleaned.items()}
    names = [name for name in dict.fromkeys(cleaned.values()) if name is not None]
    name_indices = {name: index for index, name in enumerate(names)}
    cell_indices = {cell: name_indices.get(name, BLANK) for cell, name in cleaned.items()}
    return names, np.fromiter(map(cell_indices.__getitem__, cells), np.int64, len(cells))


def _check_distinct_numbers(texts: Iterable[str]) -> None:
    spellings: dict[Hashable, str] = {}
    for text in texts:
        if (other := spellings.setdefault(parse_number_name(text), text)) != text:
            raise DataError(
                f"The names {other!r} and {text!r} are the same number, and other names were read as numbers. "
                "Read all names as text, as with pandas.read_csv(path, dtype=str)."
            )


def parse_weight(cell: Any) -> float:
    """Return `cell` as a float: NaN if it is blank, and infinity if it is not a finite real number."""
    cell = clean_cell(cell)
    if cell is None:
        return math.nan
    try:
        if isinstance(cell, str | Decimal):
            cell = float(BOOLEANS.get(str(cell).lower(), cell))
    except ValueError:
        return math.inf
    weight = as_number(cell)
    return weight if math.isfinite(weight) else math.inf


def read_weights(cells: np.ndarray, describe_cell: Callable[[int], str]) -> np.ndarray:
    """Return 1-D `cells` as floats, with NaN for a blank. `describe_cell` locates an index for the error message."""
    if cells.dtype.kind in NUMERIC_KINDS:
        weights = cells.astype(float)
    else:
        weights = np.fromiter(map(parse_weight, cells), float, len(cells))
    for index in np.flatnonzero(np.isinf(weights))[:1].tolist():
        cell = clean_cell(cells[index])
        advice = "Correct it, or leave it blank"
        if isinstance(cell, str) and re.search(r"\d,\d", cell):
            advice = "Pass decimal=',' or thousands=',' to pandas.read_csv, whichever the comma means"
        raise DataError(f"{describe_cell(index)} is {cell!r:.80}, which is not a finite number. {advice}.")
    return weights


def check_two_dimensional(table: Table, data: Any, name: str) -> None:
    """Raise DataError unless `table`, which was read from the argument `data`, has rows and columns."""
    if len(table.shape) != 2:
        raise DataError(
            f"{name} must be a table of rows and columns with one value in each cell, got a {type(data).__name__} of "
            f"shape {table.shape}. For a file, pass pandas.read_csv(path); for names that are tuples, a DataFrame."
        )


def check_separator(table: Table, name: str) -> None:
    """Raise DataError if a file was read into one column, because it has another separator than the reader's."""
    labels = table.labels or [getattr(table.index, "name", None)]  # index_col=0 may have taken the only column
    if len(labels) == 1 and isinstance(label := labels[0], str):
        for separator in SEPARATORS:
            if separator in label:
                raise DataError(
                    f"{name} has the single column {label!r:.80}. If that is the header, pass sep={separator!r} to "
                    "pandas.read_csv; if it is a title, pass skiprows=."
                )
