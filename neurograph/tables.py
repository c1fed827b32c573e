"""The one entry point for tabular data: any supported container becomes a `Table` with its labels and row index."""

import numbers
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.ma import MaskedArray

from neurograph.errors import DataError, listing

NUMERIC_KINDS = "biuf"
UNLABELLED_TYPES = frozenset({float, int, list})  # the usual items of a list, which need no further test
MIN_ROWS_FOR_DTYPE_SCAN = 64  # listing a DataFrame's dtypes costs more than boxing fewer rows

type RowSelection = np.ndarray | slice


class Table:
    """An array of cells of any dtype, with optional column labels and a pandas row index.

    A 1-D table with labels is a single row.
    """

    __slots__ = ("_cells", "index", "labels", "shape")

    def __init__(self, cells: Any, shape: tuple[int, ...], labels: list[Hashable] | None, index: Any) -> None:
        self._cells = cells
        self.shape = shape
        self.labels = labels
        self.index = index

    @property
    def has_default_labels(self) -> bool:
        """Whether the labels are the 0, 1, … that pandas gives to columns that have none."""
        return False

    @property
    def values(self) -> np.ndarray:
        """All cells as one array."""
        return self._cells

    def get_column(self, column_index: int) -> np.ndarray:
        """Return one column, in its own dtype."""
        return self._cells[..., column_index]

    def select_columns(self, column_indices: Sequence[int]) -> np.ndarray:
        """Return the given columns as one array."""
        return self._cells[..., column_indices]

    def select_rows(self, rows: RowSelection) -> Table:
        """Return a table of the given rows, without a row index."""
        cells = self._cells[rows]
        return Table(cells, cells.shape, self.labels, None)


class _ColumnTable(Table):
    """A table stored as a list of arrays, so that a text column does not box the numeric ones."""

    __slots__ = ()

    @property
    def values(self) -> np.ndarray:
        return self.select_columns(range(len(self._cells)))

    def get_column(self, column_index: int) -> np.ndarray:
        return self._cells[column_index]

    def select_columns(self, column_indices: Sequence[int]) -> np.ndarray:
        columns = [self._cells[i] for i in column_indices]
        if not columns:
            return np.empty((*self.shape[:-1], 0))
        if all(column.dtype.kind in NUMERIC_KINDS for column in columns):
            return np.stack(columns, axis=-1) if columns[0].ndim else np.array(columns)
        return np.stack([_convert_to_objects(column) for column in columns], axis=-1)

    def select_rows(self, rows: RowSelection) -> Table:
        columns = [column[rows] for column in self._cells]
        return _ColumnTable(columns, (*columns[0].shape, len(columns)), self.labels, None)


class _PandasTable(Table):
    __slots__ = ()

    @property
    def has_default_labels(self) -> bool:
        return is_default_index(self.labels)

    @property
    def values(self) -> np.ndarray:
        return _convert_frame(self._cells)

    def get_column(self, column_index: int) -> np.ndarray:
        return self._cells.iloc[:, column_index].to_numpy()

    def select_columns(self, column_indices: Sequence[int]) -> np.ndarray:
        return _convert_frame(self._cells.take(column_indices, axis=1))

    def select_rows(self, rows: RowSelection) -> Table:
        frame = self._cells.iloc[rows]
        return _PandasTable(frame, frame.shape, self.labels, None)


def read_table(data: Any, name: str) -> Table:
    """Return `data` as a Table. `name` is the parameter to cite in errors.

    `data` is an array, a nested list, a dict of columns, a list of dicts, named tuples or Series, or any DataFrame
    that Narwhals supports. A lazy one is collected.
    """
    if isinstance(data, (list, tuple)):
        if type(data) is not list and hasattr(data, "_fields"):
            return _read_columns(list(data._fields), data, name)
        if data and type(data[0]) not in UNLABELLED_TYPES:
            _check_not_columns(data[0], name)
            if _get_row_labels(data[0]) is not None:
                return _read_rows(data, name)
    elif isinstance(data, np.ndarray | np.void):
        if labels := data.dtype.names:
            return _read_columns(list(labels), [data[label] for label in labels], name)
    elif isinstance(data, Table):
        return data
    elif isinstance(data, Mapping):
        return _read_columns(list(data), list(data.values()), name)
    elif is_series(data):
        return Table(data.to_numpy(), data.shape, None, data.index)
    elif _is_pandas(data):
        return _PandasTable(data, data.shape, data.columns.tolist(), data.index)
    elif isinstance(data, Iterator):
        raise DataError(f"{name} is an iterator, which can be read only once. Pass list({name}).")
    elif hasattr(data, "toarray"):
        raise DataError(f"{name} is a sparse matrix. Pass {name}.toarray().")
    elif not isinstance(data, numbers.Number | str | range) and (table := _read_other_frame(data, name)):
        return table
    array = _convert_to_array(data, name)
    return Table(array, array.shape, None, None)


def _is_pandas(data: Any) -> bool:
    """Return True for a DataFrame or Series with pandas's interface. Dask's has `iloc` too, but is lazy."""
    return hasattr(type(data), "iloc") and hasattr(type(data), "to_numpy")


def is_series(data: Any) -> bool:
    """Return True if `data` is a pandas Series."""
    return _is_pandas(data) and data.ndim == 1


def is_default_index(labels: Any) -> bool:
    """Return True if `labels` is 0, 1, …, which pandas gives to rows and columns that have no labels."""
    return all(type(label) is int and label == i for i, label in enumerate(labels))


def is_missing(cell: object) -> bool:
    """Return True if `cell` is None, NaN or pandas's NA."""
    return cell is None or type(cell).__name__ == "NAType" or (isinstance(cell, numbers.Real) and cell != cell)


def find_row_order(index: Any, reference: Any, name: str, reference_name: str) -> np.ndarray | None:
    """Return the rows of `index` in the order of `reference`, or None if rows correspond by position.

    They do unless both are pandas indexes with the same labels in different orders.
    """
    if index is None or reference is None or len(index) != len(reference) or index.equals(reference):
        return None
    if not (index.isin(reference).all() and reference.isin(index).all()):
        return None
    if not (index.is_unique and reference.is_unique):
        cause = "Its labels repeat, so the rows cannot be aligned. Put both in one order"
    elif is_default_index(index) or is_default_index(reference):
        cause = (
            "One of them is the default 0, 1, …, which may mean positions or labels. "
            f"To align by label, reorder {name} with .loc[index]"
        )
    else:
        return index.get_indexer(reference)
    raise DataError(
        f"{name} and {reference_name} have the same row index in different orders. {cause}; "
        "to match rows by position, call reset_index(drop=True) on both."
    )


def _read_columns(labels: list[Hashable], columns: Sequence[Any], name: str) -> Table:
    if columns and all(type(column) is float for column in columns):  # one example
        return Table(np.array(columns), (len(labels),), labels, None)
    arrays = [_convert_to_array(column, name) for column in columns]
    if len({array.shape for array in arrays}) != 1:
        shapes = [(label, array.shape) for label, array in zip(labels, arrays, strict=True)]
        raise DataError(f"The columns of {name} must be equally long, but their shapes are {listing(shapes)}.")
    series_indices = [i for i, column in enumerate(columns) if is_series(column)] if arrays[0].ndim else []
    index = columns[series_indices[0]].index if series_indices else None
    for i in series_indices[1:]:
        order = find_row_order(
            columns[i].index, index, f"{name}[{labels[i]!r}]", f"{name}[{labels[series_indices[0]]!r}]"
        )
        if order is not None:
            arrays[i] = arrays[i][order]
    return _ColumnTable(arrays, (*arrays[0].shape, len(arrays)), labels, index)


def _get_row_labels(row: Any) -> Sequence[Hashable] | None:
    if isinstance(row, Mapping):
        return list(row)
    if isinstance(row, np.void):
        return row.dtype.names
    return row.index.tolist() if is_series(row) else getattr(row, "_fields", None)


def _check_not_columns(item: Any, name: str) -> None:
    """Refuse a list whose first `item` is a named Series without column labels, since a list holds rows."""
    is_named_series = hasattr(type(item), "to_numpy") and isinstance(getattr(item, "name", None), str) and item.name
    if is_named_series and (not is_series(item) or is_default_index(item.index)):
        raise DataError(
            f"{name} is a list of Series that look like columns, such as {item.name!r}, but a list holds rows. "
            "Pass a DataFrame, or a dict of columns."
        )


def _read_rows(rows: Sequence[Any], name: str) -> Table:
    """Read a list of labelled rows. A cell that a row lacks is None."""
    columns: dict[Hashable, list[Any]] = {}
    for row_index, row in enumerate(rows):
        labels = _get_row_labels(row)
        if labels is None or len(set(labels)) < len(labels):
            raise DataError(f"Row {row_index} of {name} must have distinct column labels, got {row!r:.80}.")
        for label, cell in zip(labels, row.values() if isinstance(row, Mapping) else row, strict=True):
            if label not in columns:
                columns[label] = [None] * len(rows)
            columns[label][row_index] = cell
    return _read_columns(list(columns), list(columns.values()), name)


def _read_other_frame(data: Any, name: str) -> Table | None:
    """Read a DataFrame of Polars, Arrow, DuckDB or another library. Return None if `data` is none."""
    import narwhals  # slow to import

    if hasattr(getattr(data, "dtype", None), "to_schema"):  # a Polars Series of structs
        data = data.struct.unnest()
    frame = narwhals.from_native(data, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, narwhals.DataFrame):
        return _read_columns(list(frame.columns), [column.to_numpy() for column in frame.iter_columns()], name)
    if hasattr(data, "column_names"):  # an Arrow RecordBatch, which Narwhals does not take
        return _read_columns(list(data.column_names), [data[label] for label in data.column_names], name)
    return None


def _convert_frame(frame: Any) -> np.ndarray:
    if len(frame) >= MIN_ROWS_FOR_DTYPE_SCAN:
        dtypes = set(frame.dtypes)
        if len(dtypes) > 1 and all(dtype.kind in NUMERIC_KINDS for dtype in dtypes):
            return frame.to_numpy(float, na_value=np.nan)  # booleans beside numbers would give objects
    return frame.to_numpy()


def _convert_to_array(data: Any, name: str) -> np.ndarray:
    """Return `data` as an array in which a masked cell is None."""
    try:
        if type(data) is list and data and type(data[0]) is MaskedArray:
            data = np.ma.array(data)
        array = np.asarray(data)
    except ValueError:
        raise DataError(f"The rows of {name} are not all of one length.") from None
    if isinstance(data, MaskedArray) and data.mask.any():
        return np.where(data.mask, np.array(None), _convert_to_objects(array))
    # One string in a list makes NumPy convert every number there to text.
    return np.asarray(data, object) if array.dtype.kind in "SU" else array


def _convert_to_objects(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind in "mM":  # astype would turn nanosecond times into integers
        return np.fromiter(array.flat, object, array.size).reshape(array.shape)
    return array.astype(object, copy=False)
