"""Build a graph from a table with a row for each edge."""

import re
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from neurograph.errors import DataError, OptionError, listing
from neurograph.graph.attributes import EDGE_RULES
from neurograph.graph.records import is_hashable
from neurograph.graph.size import check_graph_size
from neurograph.tables import Table, is_default_index, read_table
from neurograph.topology import table_cells
from neurograph.topology.groups import add_indexed_edges
from neurograph.topology.reading import CONSTRAINTS, check_parallel_edge
from neurograph.topology.table_cells import BLANK

BOUND_TEXT = r"\s*(None|[-+]?(?:inf|\d+\.?\d*(?:e[-+]?\d+)?))\s*"
BOUNDS_TEXT = re.compile(rf"[(\[]{BOUND_TEXT},{BOUND_TEXT}[)\]]")
DEFAULT_LABELS = ("source", "target", "weight")


class _Columns(NamedTuple):
    """Indices of the table's columns."""

    source: int
    target: int
    weight: int | None
    attributes: dict[str, int]


def from_edges(
    table: Any, source: Hashable = "source", target: Hashable = "target", weight: Hashable = "weight"
) -> nx.DiGraph:
    """Return the DiGraph that has an edge for each row of `table`.

    Padding is stripped, empty rows are skipped, and the weights of a repeated pair are summed. Other named columns
    become edge attributes, `frozen`, `tie` and `bounds` among them. The nodes are in order of appearance, and have no
    roles: `Network` takes the sources and sinks, and `from_graph` or `unroll` takes a graph with cycles.

    Parameters
    ----------
    table : DataFrame, dict of columns, list of rows, or array
        Without column labels, its columns are the source, the target and optionally the weight.
    source, target : column label
        Matched in any letter case.
    weight : column label or None
        An edge's weight is drawn if its cell is blank, or the table has no "weight" column. None draws all that are
        not frozen: use it if that column is a count or a distance.

    Raises
    ------
    DataError
        If a column is absent, a row lacks an endpoint, or a weight is not a number.

    Examples
    --------
    >>> table = {"Source": ["a", "b ", "a"], "Target": ["y", "y", "y"], "Weight": [1.5, -1, 0.5]}
    >>> G = ng.topology.from_edges(table)
    >>> list(G.edges(data="weight"))
    [('a', 'y', 2.0), ('b', 'y', -1.0)]
    >>> ng.Network(G).predict([10, 1])
    array([19.])
    """
    if not is_hashable((source, target, weight)) or source is None or target is None:
        raise OptionError(f"source, target and weight must be column labels, got {(source, target, weight)!r:.200}.")
    cells = read_table(_convert_edge_list(table), "table")
    table_cells.check_two_dimensional(cells, table, "table")
    columns = _find_columns(cells, source, target, weight)
    _check_row_index(cells, columns)
    endpoint_cells = np.empty((cells.shape[0], 2), object)
    endpoint_cells[:, 0] = cells.get_column(columns.source)
    endpoint_cells[:, 1] = cells.get_column(columns.target)
    names, endpoints = table_cells.index_names(endpoint_cells.ravel().tolist())
    endpoints = endpoints.reshape(-1, 2)
    _check_header_rows(names, endpoints, cells, columns)
    attributes = _read_attributes(cells, columns)
    weights = _read_weights(cells, columns, attributes, draws_weights=weight is None)
    rows = _find_edge_rows(cells, endpoints, weights, attributes)

    pair_codes = endpoints[rows, 0] * len(names) + endpoints[rows, 1]
    _, first_indices, pair_indices = np.unique(pair_codes, return_index=True, return_inverse=True)
    check_graph_size(len(names), len(first_indices), has_attributes=bool(attributes))
    first_rows = rows[first_indices[pair_indices]]  # for each of `rows`, the first with the same pair
    is_repeat = first_rows != rows
    edge_rows = rows[~is_repeat]
    edges = np.empty(len(endpoints), object)
    edges[edge_rows] = _create_edges(weights[edge_rows], {key: each[edge_rows] for key, each in attributes.items()})
    for row, first_row in zip(rows[is_repeat].tolist(), first_rows[is_repeat].tolist(), strict=True):
        u, v = endpoints[row].tolist()
        row_attributes = {key: column[row] for key, column in attributes.items() if column[row] is not None}
        _merge_edge(names[u], names[v], edges[first_row], float(weights[row]), row_attributes)
    G: nx.DiGraph = nx.empty_graph(names, nx.DiGraph)
    add_indexed_edges(G, endpoints[edge_rows, 0], endpoints[edge_rows, 1], edges[edge_rows])
    return G


def _convert_edge_list(table: Any) -> Any:
    """Return the edges of a view, an iterator or NetworkX's tuples as columns, and any other `table` unchanged."""
    if isinstance(table, Iterator | nx.reportviews.OutEdgeView | nx.reportviews.OutEdgeDataView):
        table = list(table)
    if type(table) is not list or not all(type(row) is tuple and len(row) in (2, 3) for row in table):
        return table
    if not any(isinstance(cell, tuple | Mapping) for row in table for cell in row):
        return table
    attributes = [
        {} if len(row) == 2 else row[2] if isinstance(row[2], Mapping) else {"weight": row[2]} for row in table
    ]
    columns = {
        key: [edge.get(key) for edge in attributes] for key in {key: None for edge in attributes for key in edge}
    }
    columns |= {"source": [row[0] for row in table], "target": [row[1] for row in table]}
    return {key: np.fromiter(column, object, len(table)) for key, column in columns.items()}


def _fold_label(label: Hashable) -> Hashable:
    label = table_cells.clean_label(label)
    return label.casefold() if isinstance(label, str) else label


def _find_columns(table: Table, source: Hashable, target: Hashable, weight: Hashable) -> _Columns:
    table_cells.check_separator(table, "table")
    labels = table.labels or list(range(table.shape[1]))
    if is_default_index(labels) and len(labels) in (2, 3):
        if (source, target) == DEFAULT_LABELS[:2]:
            source, target = 0, 1
        labels = [label if label in (source, target, weight) else "weight" for label in labels]
    source_index = _require_column(table, labels, source, "source")
    target_index = _require_column(table, labels, target, "target")
    if weight in (None, "weight"):
        weight_index = _find_column(labels, "weight")
    else:
        weight_index = _require_column(table, labels, weight, "weight")
    if len({source_index, target_index, weight_index}) < 3:
        raise OptionError(f"source, target and weight must be different columns, got {(source, target, weight)!r}.")

    attributes: dict[str, int] = {}
    for index, label in enumerate(labels):
        folded = _fold_label(label)
        if index in (source_index, target_index, weight_index) or folded in (None, "weight"):
            continue
        if (
            weight == "weight"
            and weight_index is None
            and "weight" in re.split(r"[\W_]+", str(folded).removesuffix("s"))
        ):
            raise DataError(
                f"table has no column 'weight', but has {label!r}. Pass weight={label!r} to use it, "
                "or weight=None to draw the weights."
            )
        key = str(folded if folded in EDGE_RULES else table_cells.clean_label(label))
        if attributes.setdefault(key, index) != index:
            raise DataError(f"table has more than one column {key!r}. Rename or drop one.")
    return _Columns(source_index, target_index, weight_index, attributes)


def _find_column(labels: list[Hashable], label: Hashable) -> int | None:
    """Return the index of the column `label`. An exact match takes precedence."""
    indices = [i for i, each in enumerate(labels) if each == label]
    if not indices and (folded := _fold_label(label)) is not None:
        indices = [i for i, each in enumerate(labels) if _fold_label(each) == folded]
    if len(indices) > 1:
        raise DataError(f"The columns {listing(labels[i] for i in indices)} all match {label!r}. Rename or drop some.")
    return indices[0] if indices else None


def _require_column(table: Table, labels: list[Hashable], label: Hashable, parameter: str) -> int:
    if (index := _find_column(labels, label)) is not None:
        return index
    advice = (
        f"Pass {parameter}= with one of these. If the file has title rows or no header, "
        "pass skiprows= or header=None to pandas.read_csv"
    )
    if table.index is not None and _fold_label(label) in map(_fold_label, table.index.names):
        advice = "It is in the row index, so pass table.reset_index()"
    first_rows = table.select_rows(slice(20)).values.tolist()
    for row_index, row in enumerate(first_rows):
        if any(isinstance(cell, str) and _fold_label(cell) == _fold_label(label) for cell in row):
            advice = (
                f"Row {row_index} looks like the header. Make it the column labels, "
                "as by skipping the title rows with pandas.read_csv(path, skiprows=...)"
            )
            break
    raise DataError(f"table has no column {label!r}; its columns are {listing(labels)}. {advice}.")


def _check_row_index(table: Table, columns: _Columns) -> None:
    """Raise DataError if pandas has shifted the columns, by taking the first fields of long rows as the index."""
    index = table.index
    if index is None or any(name is not None for name in index.names) or is_default_index(index):
        return
    if index.inferred_type in ("integer", "floating"):  # usually the result of selecting rows
        if columns.weight != table.shape[1] - 1:
            return
        if any(table_cells.clean_cell(cell) is not None for cell in table.get_column(columns.weight)):
            return
    raise DataError(
        f"table has the unnamed row index {listing(index, 3)}, as pandas.read_csv gives when the rows have more fields "
        "than the header. Check the file for decimal commas, and pass index_col=False if its rows end in a separator. "
        "If the columns are correct, pass table.reset_index(drop=True)."
    )


def _check_header_rows(names: list[Hashable], endpoints: np.ndarray, table: Table, columns: _Columns) -> None:
    """Raise DataError if a row repeats the header, and no weight shows that it is an edge."""
    has_labels = table.labels and not is_default_index(table.labels)
    header = [table.labels[i] for i in columns[:2]] if table.labels and has_labels else DEFAULT_LABELS[:2]
    folded_names = list(map(_fold_label, names))
    source_indices, target_indices = (
        [i for i, name in enumerate(folded_names) if name == label] for label in map(_fold_label, header)
    )
    is_header = np.isin(endpoints[:, 0], source_indices) & np.isin(endpoints[:, 1], target_indices)
    for row in np.flatnonzero(is_header).tolist():
        if columns.weight is None or not np.isfinite(table_cells.parse_weight(table.get_column(columns.weight)[row])):
            raise DataError(
                f"{_describe_row(table, row)} is a header: {listing(names[i] for i in endpoints[row])}. "
                "Drop it or, if it is an edge, give the columns other labels and pass source= and target=."
            )


def _describe_row(table: Table, row: int) -> str:
    return f"Row {row if table.index is None else table.index[row]} of table"


def _read_attributes(table: Table, columns: _Columns) -> dict[str, np.ndarray]:
    attributes = {key: table_cells.clean_column(table.get_column(index)) for key, index in columns.attributes.items()}
    for row, cell in enumerate(attributes.get("frozen", ())):
        if isinstance(cell, str) and (flag := table_cells.parse_weight(cell)) in (0, 1):
            attributes["frozen"][row] = bool(flag)
    for row, cell in enumerate(attributes.get("bounds", ())):
        if isinstance(cell, str) and (pair := BOUNDS_TEXT.fullmatch(cell)):  # as pandas writes a tuple
            attributes["bounds"][row] = tuple(None if end == "None" else float(end) for end in pair.groups())
    return attributes


def _read_weights(
    table: Table, columns: _Columns, attributes: dict[str, np.ndarray], draws_weights: bool
) -> np.ndarray:
    """Return each row's weight, or NaN if it is to be drawn."""
    weights = np.full(table.shape[0], np.nan)
    if columns.weight is not None:
        frozen = attributes.get("frozen", np.zeros(len(weights))).astype(bool)
        rows = np.flatnonzero(frozen) if draws_weights else np.arange(len(weights))
        weights[rows] = table_cells.read_weights(
            table.get_column(columns.weight)[rows], lambda i: f"{_describe_row(table, rows[i])} has a weight that"
        )
    return weights


def _find_edge_rows(
    table: Table, endpoints: np.ndarray, weights: np.ndarray, attributes: dict[str, np.ndarray]
) -> np.ndarray:
    """Return the indices of the rows that are not empty, and refuse any that lacks an endpoint."""
    is_blank = endpoints == BLANK
    incomplete_rows = np.flatnonzero(is_blank.any(axis=1))
    is_filled = ~is_blank[incomplete_rows].all(axis=1) | ~np.isnan(weights[incomplete_rows])
    for column in attributes.values():
        is_filled |= table_cells.find_filled_cells(column[incomplete_rows])
    for row in incomplete_rows[is_filled][:1].tolist():
        content = table_cells.clean_column(table.select_rows(slice(row, row + 1)).values[0]).tolist()
        raise DataError(
            f"{_describe_row(table, row)} has no {'source' if is_blank[row, 0] else 'target'}: {content!r:.200}. "
            f"{table_cells.BLANK_NAME_ADVICE}."
        )
    if len(incomplete_rows) == len(endpoints):
        raise DataError("table has no edges: it has no rows, or only empty ones.")
    return np.flatnonzero(~is_blank.any(axis=1))


def _create_edges(weights: np.ndarray, attributes: dict[str, np.ndarray]) -> np.ndarray:
    """Return an attribute dict for each edge, without the blank cells."""
    edges = [{"weight": weight} if weight == weight else {} for weight in weights.tolist()]
    for key, column in attributes.items():
        for edge, cell in zip(edges, column.tolist(), strict=True):
            if cell is not None:
                edge[key] = cell
    return np.fromiter(edges, object, len(edges))


def _merge_edge(u: Hashable, v: Hashable, edge: dict[str, Any], weight: float, attributes: dict[str, Any]) -> None:
    """Add a repeated row to `edge`, which keeps the first value of each attribute."""
    has_weight = weight == weight
    if has_weight != ("weight" in edge) or any(key in edge or key in attributes for key in CONSTRAINTS):
        check_parallel_edge(u, v, edge, attributes, has_weight)
    if has_weight:
        edge["weight"] += weight
    for key, cell in attributes.items():
        edge.setdefault(key, cell)
