"""Convert the cells of a 2-D array to the finite, standardized numbers that the engine takes."""

import numbers
from decimal import Decimal

import numpy as np

from neurograph.engine.runner import finite
from neurograph.errors import DataError
from neurograph.graph.plan import Columns
from neurograph.tables import NUMERIC_KINDS

CELLS_PER_CHUNK = 2**15  # a chunk's temporary arrays stay in the processor's cache


def convert_to_finite(
    table: np.ndarray, columns: Columns, dtype: np.dtype, name: str, first_row: int = 0, *, allow_nan: bool = False
) -> np.ndarray:
    """Return `convert_to_engine_units` of `table`, and refuse a cell that is not finite."""
    converted = convert_to_engine_units(table, columns, dtype, name, first_row)
    if finite(converted):
        return converted
    for row, column in np.argwhere(np.isinf(converted) if allow_nan else ~np.isfinite(converted))[:1]:
        cell = float(table[row, column])
        advice = f"That is too large for {dtype}" if np.isfinite(cell) else "Drop the row, or fill in a value"
        advice += '; fit can also take missing="ignore"' if name == "y" and np.isnan(cell) else ""
        raise DataError(f"{name} has {cell} {describe_cell(first_row + row, column, columns)}. {advice}.")
    return converted


def convert_to_engine_units(
    table: np.ndarray, columns: Columns, dtype: np.dtype, name: str, first_row: int = 0
) -> np.ndarray:
    """Return `table` standardized, contiguous and of `dtype`. It is not copied if it already is."""
    if table.dtype.kind not in NUMERIC_KINDS:
        table = convert_to_numeric(table, columns, name, first_row)
    if not columns.scaled and table.dtype == dtype:
        flags = table.flags
        return table if flags.c_contiguous and flags.aligned else table.copy()
    with np.errstate(all="ignore"):
        if not columns.scaled:
            return table.astype(dtype, order="C")
        # Standardize before rounding to float32, which could lose a small spread around a large mean.
        if table.size <= CELLS_PER_CHUNK:
            return ((table - columns.shift) / columns.scale).astype(dtype, order="C", copy=False)
        converted = np.empty(table.shape, dtype)
        for rows in list_row_chunks(table):
            np.divide(table[rows] - columns.shift, columns.scale, out=converted[rows])
        return converted


def list_row_chunks(table: np.ndarray) -> list[slice]:
    """Return slices that cover the rows of `table`, each with about `CELLS_PER_CHUNK` cells."""
    row_count = max(CELLS_PER_CHUNK // table.shape[1], 64)
    return [slice(start, start + row_count) for start in range(0, len(table), row_count)]


def convert_to_numeric(table: np.ndarray, columns: Columns, name: str, first_row: int = 0) -> np.ndarray:
    """Return `table` with a numeric dtype, and refuse a cell that is not a real number."""
    if table.dtype.kind in NUMERIC_KINDS:
        return table
    if not has_only_real_cells(table):
        (row, column), cell = next(item for item in np.ndenumerate(table) if not is_real_type(type(item[1])))
        raise DataError(
            f"{name} has {cell!r:.80} {describe_cell(first_row + row, column, columns)}, which is not a real number. "
            "Encode text and dates as numbers, and drop or fill missing values."
        )
    try:
        return table.astype(float)
    except OverflowError:
        largest = int(np.finfo(float).max)
        row, column = next(index for index, cell in np.ndenumerate(table) if abs(cell) > largest)
        raise DataError(
            f"{name} has a number {describe_cell(first_row + row, column, columns)} that is too large for float64."
        ) from None


def has_only_real_cells(table: np.ndarray) -> bool:
    """Return True if every cell of `table` is a real number, whatever its dtype."""
    return table.dtype.kind in NUMERIC_KINDS or all(map(is_real_type, set(map(type, table.flat))))


def is_real_type(cell_type: type) -> bool:
    """Return True if values of `cell_type` are real numbers. NumPy's durations only claim to be."""
    return issubclass(cell_type, numbers.Real | np.bool_ | Decimal) and not issubclass(cell_type, np.timedelta64)


def describe_cell(row: int, column: int, columns: Columns) -> str:
    return f"in row {row}, column {column} (neuron {columns.names[column]!r})"
