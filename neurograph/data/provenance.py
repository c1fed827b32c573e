"""Record which rows a network has learned from, so that scoring it on those rows can be refused.

The record is a string of row digests among the graph's attributes, so copies and files keep it.
It holds a sample of the rows, which makes recording cheap. Checking digests every row of the other table.
"""

import functools
import hashlib

import networkx as nx
import numpy as np

from neurograph.data.cells import list_row_chunks
from neurograph.graph.learned import TOPOLOGY_INPUT_COUNT, TOPOLOGY_ROWS, TRAINING_ROWS
from neurograph.graph.live import LiveGraph
from neurograph.graph.roles import with_role

SAMPLE_ROW_COUNT = 48
MAX_CHANCE = 0.001  # that an independent table is taken for a recorded one
MAX_DIGEST_COUNT = 512
MAX_REMEMBERED_BYTES = 2**16
DIGEST_LENGTH = 16  # hexadecimal digits

# The last sample with its digests, since a loop of short fits passes the same rows each time.
_last_sample: list[tuple[bytes, np.dtype | None, int, str]] = [(b"", None, 0, "")]


def record_rows(G: LiveGraph, key: str, X: np.ndarray) -> None:
    """Add a sample of the rows of `X`, the inputs in raw units, to the record `key`."""
    sample = X if len(X) <= SAMPLE_ROW_COUNT else X.take(_list_sample_rows(len(X)), axis=0)
    if sample.nbytes > MAX_REMEMBERED_BYTES:
        _add_digests(G, key, _compute_digests(sample).tobytes().hex())
        return
    content = sample.tobytes()
    last_content, last_dtype, last_width, digests = _last_sample[0]
    if content != last_content or sample.dtype is not last_dtype or sample.shape[1] != last_width:
        digests = _compute_digests(sample).tobytes().hex()
        _last_sample[0] = content, sample.dtype, sample.shape[1], digests
    _add_digests(G, key, digests)


def record_learned_topology(G: LiveGraph, X: np.ndarray | None = None) -> None:
    """Note that the edges were chosen by the trained weights, and by `X` if it is given."""
    _add_digests(G, TOPOLOGY_ROWS, _get_record(G, TRAINING_ROWS))
    if X is not None:
        record_rows(G, TOPOLOGY_ROWS, X)
    elif G.network_is_trained and not _get_record(G, TRAINING_ROWS):  # its file has no record, or that was deleted
        G.graph.setdefault(TOPOLOGY_ROWS, "")
    if TOPOLOGY_ROWS in G.graph:
        G.graph.setdefault(TOPOLOGY_INPUT_COUNT, len(with_role(G, "input")))


def count_recorded_rows(G: nx.DiGraph, key: str, X: np.ndarray) -> tuple[int, int]:
    """Return how many rows of the record `key` are in `X`, and how many it has.

    Independent tables share rows by chance, about as often as each repeats its own. The first count is 0 if chance
    explains it.
    """
    recorded = _parse_digests(_get_record(G, key))
    if not len(recorded):
        return 0, 0
    from scipy.special import bdtrc  # slow to import

    digests, occurrence_counts = np.unique_counts(_compute_all_digests(X))
    present_count = int(np.isin(recorded, digests).sum())
    # Good and Turing's estimate of the chance that a new row equals one of X.
    match_chance = min((occurrence_counts[occurrence_counts > 1].sum() + 1) / len(X), 1)
    is_same_table = present_count == len(recorded) > SAMPLE_ROW_COUNT // 2
    is_evidence = is_same_table or bdtrc(present_count - 1, len(recorded), match_chance) < MAX_CHANCE
    return present_count if is_evidence else 0, len(recorded)


def list_recorded_digests(G: nx.DiGraph) -> np.ndarray:
    """Return the digests of all the rows that `G` has learned from."""
    return _parse_digests(_get_record(G, TRAINING_ROWS) + _get_record(G, TOPOLOGY_ROWS))


def has_rows_only_in(digests: np.ndarray, X: np.ndarray, other_tables: list[np.ndarray]) -> bool:
    """Return True if one of `digests` is of a row that is in `X`, and in none of `other_tables`."""
    for table in other_tables:
        digests = np.setdiff1d(digests, _compute_all_digests(table))
    return bool(np.isin(digests, _compute_all_digests(X)).any())


def _compute_all_digests(X: np.ndarray) -> np.ndarray:
    return np.concatenate([np.empty(0, np.uint64), *(_compute_digests(X[rows]) for rows in list_row_chunks(X))])


@functools.lru_cache(maxsize=8)
def _list_sample_rows(row_count: int) -> np.ndarray:
    return np.arange(SAMPLE_ROW_COUNT) * row_count // SAMPLE_ROW_COUNT


def _get_record(G: nx.DiGraph, key: str) -> str:
    record = G.graph.get(key)
    return record if isinstance(record, str) else ""


def _add_digests(G: LiveGraph, key: str, digests: str) -> None:
    record = _get_record(G, key)
    if record.startswith(digests) or record.endswith(digests):
        return
    record += digests
    if len(record) > MAX_DIGEST_COUNT * DIGEST_LENGTH:  # the smallest digests are a fair sample of all
        record = _parse_digests(record)[: MAX_DIGEST_COUNT // 2].tobytes().hex()
    G.graph[key] = record


def _parse_digests(record: str) -> np.ndarray:
    """Return the distinct digests in ascending order. A record that was edited by hand has none."""
    try:
        return np.unique(np.frombuffer(bytes.fromhex(record), np.uint64))
    except ValueError:
        return np.empty(0, np.uint64)


@np.errstate(over="ignore")
def _compute_digests(X: np.ndarray) -> np.ndarray:
    """Return a multilinear hash of each row, rounded to float32 so that the table's dtype does not matter."""
    return X.astype(np.float32).view(np.uint32).dot(_get_multipliers(X.shape[1]))


@functools.lru_cache(maxsize=8)
def _get_multipliers(column_count: int) -> np.ndarray:
    content = hashlib.shake_128(b"neurograph").digest(8 * column_count)
    return np.frombuffer(content, "<u8") | np.uint64(1)
