"""Plane geometry over arrays. A point is the complex number x + iy, so that multiplying turns and scales it."""

from collections.abc import Hashable, Iterable
from itertools import chain

import networkx as nx
import numpy as np


def indices(G: nx.DiGraph, neurons: Iterable[Hashable]) -> list[int]:
    """Where each of `neurons` comes in node order."""
    index: dict[Hashable, int] = {h: i for i, h in enumerate(G)}
    return [index[h] for h in neurons]


def edge_ends(G: nx.DiGraph) -> np.ndarray:
    """A row (source, target) for each edge, as indices in node order."""
    return np.array(indices(G, chain.from_iterable(G.edges)), dtype=int).reshape(-1, 2)


def distance_to_segment(point: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """How far `point` is from the segment. The arguments broadcast."""
    offset, span = point - start, end - start
    along = (offset * span.conj()).real / np.maximum(abs(span) ** 2, 1e-30)
    distance: np.ndarray = abs(offset - along.clip(0, 1) * span)
    return distance


def segments_cross(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    """Whether ab crosses cd. Sharing an end is not crossing. The arguments broadcast."""

    def parts(start: np.ndarray, end: np.ndarray, p: np.ndarray, q: np.ndarray) -> np.ndarray:
        turn = (end - start).conj()
        opposite_sides: np.ndarray = ((p - start) * turn).imag * ((q - start) * turn).imag < -1e-12
        return opposite_sides

    crossing: np.ndarray = parts(a, b, c, d) & parts(c, d, a, b)
    return crossing


def closest_gap(points: np.ndarray) -> float:
    """The distance between the closest two points, or infinity if there are fewer than two."""
    from scipy.spatial import KDTree  # slow to import

    if len(points) < 2:
        return np.inf
    if len(np.unique(points)) < len(points):  # a tree cannot split equal points, and would compare every pair
        return 0.0
    xy = np.column_stack([points.real, points.imag])
    return float(KDTree(xy).query(xy, k=2)[0][:, 1].min())


def lengths_along(curves: np.ndarray) -> np.ndarray:
    """How far each point of each curve is from its start."""
    return abs(np.diff(curves, prepend=curves[..., :1])).cumsum(axis=-1)


def points_along(curves: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """For each curve, the points at its row of `distances` from its start."""
    rows = zip(distances, lengths_along(curves), curves, strict=True)
    return np.array([np.interp(*row) for row in rows], dtype=complex).reshape(distances.shape)
