"""Build a graph from a weight matrix or a mask."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from neurograph.errors import DataError, OptionError, listing
from neurograph.graph.roles import distinct
from neurograph.graph.size import check_graph_size
from neurograph.options import flag
from neurograph.tables import NUMERIC_KINDS, Table, is_default_index, read_table
from neurograph.topology import table_cells
from neurograph.topology.groups import add_indexed_edges
from neurograph.topology.table_cells import BLANK, clean_cell, parse_number_name

TOTAL_LABELS = ("total", "totals", "grand total", "sum", "all")
HEADER_ADVICE = "If the file has title rows or no header, pass skiprows= or header=None to pandas.read_csv"


class _Matrix(NamedTuple):
    """A 2-D or sparse array, with the names of its rows and columns if it has any."""

    cells: Any
    sources: list[Hashable] | None = None
    targets: list[Hashable] | None = None


def from_matrix(
    matrix: Any,
    sources: Iterable[Hashable] | None = None,
    targets: Iterable[Hashable] | None = None,
    *,
    mask: bool | None = None,
) -> nx.DiGraph:
    """Return the DiGraph that has an edge from row to column for each cell of `matrix` that is not 0 or blank.

    The nodes are the rows and then any other columns. They have no roles: `Network` takes the sources and sinks, and
    `from_graph` or `unroll` takes a graph with cycles.

    Parameters
    ----------
    matrix : array, SciPy sparse matrix or DataFrame
        A DataFrame's rows are named by its index or its first column. A row and a column with the same name are one
        neuron, so it may be rectangular and in any order. An unlabelled square matrix has the neurons 0, 1, ….
    sources, targets : list of names, optional
        The names of the rows and of the columns, where `matrix` has none. For a square matrix, one list names both.
    mask : bool, optional
        Whether the cells only mark the edges, whose weights are then drawn. By default they do if all are 0 or 1.

    Raises
    ------
    DataError
        If a cell is not a number, a name is blank or repeated, or a rectangular matrix lacks names.

    Examples
    --------
    >>> G = ng.topology.from_matrix([[0, 0, 2], [0, 0, -1], [0, 0, 0]])
    >>> ng.Network(G).predict([10, 1])
    array([19.])
    >>> G = ng.topology.from_matrix([[1, 0], [1, 1]], ["a", "b"], ["y", "z"])
    >>> list(G.edges(data=True))
    [('a', 'y', {}), ('b', 'y', {}), ('b', 'z', {})]
    """
    is_mask = None if mask is None else flag("mask", mask)
    contents = _read_matrix(matrix)
    cells, row_names, column_names = _add_names(contents, sources, targets)
    rows, columns, weights = _find_entries(cells, row_names, column_names)
    if contents.sources and contents.targets:
        _check_letter_case(row_names, column_names)
        _check_totals(row_names, rows, columns, weights, "row")
        _check_totals(column_names, columns, rows, weights, "column")
    names = list(dict.fromkeys([*row_names, *column_names]))
    check_graph_size(len(names), len(weights))
    name_indices = {name: index for index, name in enumerate(names)}
    columns = np.array([name_indices[name] for name in column_names], np.int64)[columns]
    order = np.lexsort([columns, rows])  # so that the weights drawn for a seed do not depend on the column order
    if is_mask is None:
        is_mask = bool((weights == 1).all())
    edges = ({} if is_mask else {"weight": weight} for weight in weights[order].tolist())
    G: nx.DiGraph = nx.empty_graph(names, nx.DiGraph)
    add_indexed_edges(G, rows[order], columns[order], np.fromiter(edges, object, len(order)))
    return G


def _read_matrix(matrix: Any) -> _Matrix:
    if hasattr(matrix, "tocoo") and matrix.ndim == 2:
        return _Matrix(matrix)
    table = read_table(matrix, "matrix")
    table_cells.check_two_dimensional(table, matrix, "matrix")
    table_cells.check_separator(table, "matrix")
    if table.labels is None or (is_default_index(table.labels) and _is_row_number_index(table)):
        return _Matrix(table.values)
    return _read_labelled_matrix(table, list(map(table_cells.clean_label, table.labels)))


def _is_row_number_index(table: Table) -> bool:
    return table.index is None or (table.index.name is None and is_default_index(table.index))


def _is_number(label: Hashable) -> bool:
    return isinstance(parse_number_name(label), int | float)


def _has_distinct_integers(column: np.ndarray) -> bool:
    return len({value for value in map(table_cells.parse_weight, column) if value.is_integer()}) == len(column)


def _read_labelled_matrix(table: Table, labels: list[Hashable]) -> _Matrix:
    if len(labels) == 1 and table.index is not None and table.index.names.count(None) > 1:
        # pandas makes an index of the fields that the first line lacks.
        raise DataError(f"matrix has the single column {labels[0]!r:.80} and an unnamed MultiIndex. {HEADER_ADVICE}.")
    column_indices = [
        index
        for index, label in enumerate(labels)
        if label is not None or any(clean_cell(cell) is not None for cell in table.get_column(index))
    ]
    row_labels = _take_row_labels(table, labels, column_indices)
    column_labels = [labels[index] for index in column_indices]
    if None in column_labels:
        position = column_indices[column_labels.index(None)]
        raise DataError(f"Column {position} of matrix has values but no name. {HEADER_ADVICE}.")
    cells = table.select_columns(column_indices)
    if row_labels is None:
        if len(cells) > len(column_labels) and all(
            clean_cell(cell) is None for cell in cells[len(column_labels) :].flat
        ):
            cells = cells[: len(column_labels)]
        if len(cells) == len(column_labels) > 2 and _has_distinct_integers(cells[:, 0]):
            raise DataError(
                f"The first column of matrix, {column_labels[0]!r}, has distinct integers, which may be row names or "
                "weights. If they are names, make that column the index; otherwise pass an array and sources=."
            )
        return _Matrix(cells, None, _list_names(*table_cells.index_names(column_labels), "column"))

    names, name_indices = table_cells.index_names([*row_labels, *column_labels])
    row_indices = name_indices[: len(row_labels)]
    is_unnamed = row_indices == BLANK
    for row in np.flatnonzero(is_unnamed):
        if any(clean_cell(cell) is not None for cell in cells[row]):
            raise DataError(f"Row {row} of matrix has values but no name. {table_cells.BLANK_NAME_ADVICE}.")
    return _Matrix(
        cells[~is_unnamed] if is_unnamed.any() else cells,
        _list_names(names, row_indices[~is_unnamed], "row"),
        _list_names(names, name_indices[len(row_labels) :], "column"),
    )


def _take_row_labels(table: Table, labels: list[Hashable], column_indices: list[int]) -> list[Any] | None:
    """Return the row labels or None, and remove the columns that hold labels from `column_indices`."""
    row_labels = None if table.index is None else table.index.tolist()
    is_row_numbers = _is_row_number_index(table)
    if column_indices and is_row_numbers and labels[column_indices[0]] is None:  # an index that was saved to a file
        row_labels = table.get_column(column_indices.pop(0)).tolist()
        is_row_numbers = is_default_index(row_labels)
    # Integers may also be the row numbers that remain after sorting or selecting rows.
    may_be_row_numbers = is_row_numbers or all(isinstance(label, int) for label in row_labels or ())
    if len(column_indices) > 1 and may_be_row_numbers:
        first_column = table.get_column(column_indices[0])
        first_label, *other_labels = (labels[index] for index in column_indices)
        has_names = any(isinstance(cell, str) and np.isinf(table_cells.parse_weight(cell)) for cell in first_column)
        has_number_names = is_row_numbers and not _is_number(first_label) and all(map(_is_number, other_labels))
        if has_names or has_number_names:
            del column_indices[0]
            return first_column.tolist()
    has_text_columns = not any(_is_number(labels[index]) for index in column_indices)
    is_unnamed_square = table.index is not None and table.index.name is None and len(column_indices) == table.shape[0]
    if may_be_row_numbers and not is_row_numbers and has_text_columns and is_unnamed_square:
        raise DataError(
            f"matrix has the row index {listing(row_labels or ())}, which may be names or the row numbers left "
            "by selecting rows. For names, pass matrix.rename_axis('source'); else matrix.set_axis(matrix.columns)."
        )
    if is_row_numbers and {parse_number_name(labels[index]) for index in column_indices} != set(row_labels or ()):
        return None
    return row_labels


def _list_names(names: list[Hashable], indices: np.ndarray, axis_name: str) -> list[Hashable]:
    listed = [names[index] for index in indices.tolist()]
    if repeated := [name for name, count in Counter(listed).items() if count > 1]:
        raise DataError(
            f"matrix has more than one {axis_name} named {listing(repeated)}. Merge them or, if it has a row for "
            "each edge, use from_edges."
        )
    return listed


def _add_names(
    matrix: _Matrix, sources: Iterable[Hashable] | None, targets: Iterable[Hashable] | None
) -> tuple[Any, list[Hashable], list[Hashable]]:
    """Return the cells, and the names of the rows and of the columns."""
    row_count, column_count = matrix.cells.shape
    if not row_count or not column_count:
        raise DataError(f"matrix has no cells: its shape is {matrix.cells.shape}. {HEADER_ADVICE}.")
    check_graph_size(max(row_count, column_count), 0)
    row_names = _choose_names(matrix.sources, sources, row_count, "sources")
    column_names = _choose_names(matrix.targets, targets, column_count, "targets")
    if row_names and column_names:
        return matrix.cells, row_names, column_names
    if row_count != column_count:
        missing = [name for name, names in (("sources=", row_names), ("targets=", column_names)) if not names]
        advice = f" If a column holds the row names, make it the index. {HEADER_ADVICE}." if matrix.targets else ""
        raise DataError(
            f"matrix has {row_count} rows and {column_count} columns, so both need names. "
            f"Pass {' and '.join(missing)}.{advice}"
        )
    names = row_names or column_names or list(range(row_count))
    return matrix.cells, names, names


def _choose_names(
    labels: list[Hashable] | None, given: Iterable[Hashable] | None, count: int, parameter: str
) -> list[Hashable] | None:
    if given is None:
        return labels
    names = distinct(list(given) if isinstance(given, tuple) else given)
    if labels is not None and labels != names:
        raise OptionError(
            f"matrix already names its {parameter} {listing(labels)}. Omit {parameter}, or pass an array."
        )
    if len(names) != count:
        raise OptionError(f"{parameter} must have {count} names, got {len(names)}.")
    return names


def _find_entries(
    cells: Any, row_names: list[Hashable], column_names: list[Hashable]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the row index, column index and weight of each cell that is not 0 or blank."""
    if hasattr(cells, "tocoo"):
        entries = cells.tocoo(copy=True)
        entries.sum_duplicates()
        rows, columns, values = entries.row, entries.col, entries.data
    else:
        is_numeric = cells.dtype.kind in NUMERIC_KINDS
        is_entry = (cells != 0) & (cells == cells) if is_numeric else np.ones(cells.shape, bool)
        check_graph_size(0, int(np.count_nonzero(is_entry)) if is_numeric else 0)
        rows, columns = is_entry.nonzero()
        values = cells[rows, columns]
    weights = table_cells.read_weights(
        values, lambda i: f"The cell of matrix in row {row_names[rows[i]]!r}, column {column_names[columns[i]]!r}"
    )
    is_edge = abs(weights) > 0
    return rows[is_edge], columns[is_edge], weights[is_edge]


def _check_letter_case(row_names: list[Hashable], column_names: list[Hashable]) -> None:
    """Raise DataError if a row and a column have no counterpart, other than each other in another letter case."""
    shared_names = set(row_names).intersection(column_names)
    unmatched_rows = {name.casefold(): name for name in row_names if isinstance(name, str) and name not in shared_names}
    for name in column_names:
        if isinstance(name, str) and name not in shared_names and name.casefold() in unmatched_rows:
            raise DataError(
                f"The row {unmatched_rows[name.casefold()]!r} and the column {name!r} of matrix differ only in letter "
                "case. Give them one spelling or, if they are two neurons, pass an array with sources= and targets=."
            )


def _check_totals(
    names: list[Hashable], indices: np.ndarray, other_indices: np.ndarray, weights: np.ndarray, axis_name: str
) -> None:
    """Raise DataError if the last row or column is labelled as a total, and is the sum of the others."""
    if str(names[-1]).casefold() in TOTAL_LABELS and len(weights):
        is_last = indices == len(names) - 1
        if np.allclose(np.bincount(other_indices, weights * is_last), np.bincount(other_indices, weights * ~is_last)):
            raise DataError(
                f"The {axis_name} {names[-1]!r} of matrix is the sum of the others. Drop it or, if it is a neuron, "
                "pass an array with sources= and targets=."
            )
