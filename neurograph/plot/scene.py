"""A layout fitted to a page: the shape of every neuron and edge, in typographic points."""

from dataclasses import dataclass

import numpy as np

from neurograph.plot.geometry import closest_gap, lengths_along, points_along
from neurograph.plot.placement import Arrangement
from neurograph.plot.routing import bow, follow, gaps, route

SMALLEST_RADIUS, LARGEST_RADIUS = 0.9, 18.0
LONGEST_STEP = np.array([130.0, 85.0])  # a tiny network is not blown up to fill the page
MOST_ROUTED_NEURONS, MOST_ROUTED_EDGES = 150, 1000


@dataclass(frozen=True)
class Scene:
    """Neurons are in node order and edges in edge order. `scale` is the points in a unit of x, and of y."""

    centres: np.ndarray
    radius: float
    ends: np.ndarray
    curves: np.ndarray
    scale: np.ndarray
    routed: bool

    def shafts(self, short_by: np.ndarray) -> np.ndarray:
        """The curves from just inside their sources' rims to `short_by` before their targets'."""
        length = lengths_along(self.curves)[:, -1]
        first = np.minimum(0.75 * self.radius, length / 2)
        last = np.maximum(length - self.radius - short_by, first)
        return points_along(self.curves, np.linspace(first, last, self.curves.shape[1], axis=1))

    def bounds(self) -> tuple[complex, complex]:
        """The lower left and upper right corners of all that is drawn."""
        rim = self.radius * (1 + 1j)
        drawn = np.concatenate([self.centres - rim, self.centres + rim, self.curves.ravel()])
        return complex(drawn.real.min(), drawn.imag.min()), complex(drawn.real.max(), drawn.imag.max())

    def to_data(self, points: np.ndarray | complex) -> np.ndarray:
        """Points of the page in the layout's own coordinates, with a last axis (x, y)."""
        return np.stack([np.real(points), np.imag(points)], axis=-1) / self.scale


def is_routed(neurons: int, edges: int) -> bool:
    return neurons <= MOST_ROUTED_NEURONS and edges <= MOST_ROUTED_EDGES


def compose(arrangement: Arrangement, ends: np.ndarray, page: np.ndarray) -> Scene:
    """Stretch an arrangement over a `page` of (width, height) points, size the neurons and route the edges."""
    xy, lanes = arrangement
    span = np.ptp(xy, axis=0) if lanes is None else np.array([np.ptp(xy[:, 0]), 2])
    steps = max(1, *(len(np.unique(values)) - 1 for values in xy.T))
    extent = np.minimum(0.9 * page, LONGEST_STEP * steps)
    scale = extent / np.where(span > 1e-9 * span.max(), span, span.max() or 1)
    centres = (xy * scale) @ [1, 1j]
    share = np.sqrt(page.prod() / (len(centres) + len(ends) / 3))  # smaller neurons leave lanes for many edges
    routed = is_routed(len(centres), len(ends))
    shortest = abs(np.diff(centres[ends])).min(initial=np.inf)  # it must hold an arrow
    radius = min(0.35 * closest_gap(centres), 0.27 * shortest, (0.2 if routed else 0.12) * share, LARGEST_RADIUS)
    radius = max(radius, SMALLEST_RADIUS, 0 if routed else min(0.1 * share, 2))

    if not routed:
        curves = bow(centres, ends)
    elif lanes is None:
        curves = route(centres, ends, radius)
    else:
        curves = follow(centres, ends, scale[0] * np.arange(lanes.shape[1]) + 1j * scale[1] * lanes, radius)
    if routed:  # where an edge found no room, the neurons give way
        gap = gaps(centres, ends, curves).min(initial=np.inf)
        radius = max(min(radius, gap / 1.2), SMALLEST_RADIUS)

    # Arcs may bulge past the neurons. Shrinking everything alike keeps them clear.
    low, high = Scene(centres, radius, ends, curves, scale, routed).bounds()
    zoom = min(1.1, page[0] / (high - low).real, page[1] / (high - low).imag)
    return Scene(centres * zoom, radius * zoom, ends, curves * zoom, scale * zoom, routed)
