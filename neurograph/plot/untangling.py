"""Heights for the neurons of an irregular graph, where there are no layers to sort."""

import numpy as np

from neurograph.plot.geometry import distance_to_segment, segments_cross

ASPECT = 1.5  # distances are judged as on a page this much wider than it is tall


def untangle(points: np.ndarray, ends: np.ndarray, movable: np.ndarray, tethered: bool) -> np.ndarray:
    """Heights between -1 and 1 for all the `points`, of which only those indexed by `movable` change.

    Each neuron in turn moves to its best height. Fading noise shakes the picture out of poor arrangements.
    If `tethered`, neurons pack closer and stay near where they began, so that the shape that they make survives.
    """
    points = points.real * (2 * ASPECT / points.real.max()) + 1j * points.imag
    home = points.imag.copy()
    rng = np.random.default_rng(0)
    tallest = int(np.unique(points.real, return_counts=True)[1].max())
    heights = np.linspace(-1, 1, max(21, 2 * tallest + 1))
    tether, spread = (60, 1.05) if tethered else (0, 1.65)
    room = min(0.7, spread / np.sqrt(len(points)))  # the distance that neurons should keep
    sweeps = int(np.clip(400_000 / max(len(ends), len(points)) ** 2, 1, 30))
    for noise in np.linspace(0, 2, sweeps)[::-1]:
        for h in movable:
            places = points[h].real + 1j * heights
            cost = _clutter(h, places, points, ends, room) + tether * (heights - home[h]) ** 2
            cost -= noise * rng.gumbel(size=len(places))
            points[h] = places[cost.round(6).argmin()]
    return np.asarray(points.imag)


def _clutter(h: int, places: np.ndarray, points: np.ndarray, ends: np.ndarray, room: float) -> np.ndarray:
    """What it would cost to put neuron `h` at each of `places`.

    The terms are crossings, its edges grazing neurons, other edges grazing it, steep edges, and crowding.
    """
    own = (ends == h).any(axis=1)
    neighbours = points[ends[own].sum(axis=1) - h, None]
    starts, stops = points[ends[~own]].T
    others = np.delete(points, h)
    place = places[:, None, None]  # the axes: place, own edge, other edge or neuron

    graze = 0.4 * room
    terms = (
        segments_cross(place, neighbours, starts, stops),
        2 * (1 - distance_to_segment(others, place, neighbours) / graze).clip(0) * (others != neighbours),
        2 * (1 - distance_to_segment(place, starts, stops) / graze).clip(0),
        1.5 * (place - neighbours).imag ** 2,
        # Crowding weighs more in a denser graph, or its many crossings would outvote it.
        (1 + len(ends) / len(points)) * (room / (abs(place - others) + 1e-3)) ** 6,
    )
    return np.asarray(sum(term.sum(axis=(1, 2)) for term in terms))
