"""The curve of each edge, as a row of points from its source's centre to its target's.

`follow` threads the lanes of a woven layout. `route` needs only the neurons' positions, so it serves any other: an edge
is straight where the way is clear, and otherwise the gentlest arc that misses every neuron. An arc's `bend` is a pair
of slopes: how steeply it leaves its chord at the source, and rejoins it at the target.
"""

import numpy as np

from neurograph.plot.geometry import distance_to_segment, lengths_along

CLEARANCE = 1.35  # in radii, from an edge to the centre of a neuron that it passes
CLEAR_OF_RIM = 2.8  # in points, from a neuron to the middle of a passing edge, which may be a thick one
FAN = 0.15  # in radians, the angle that edges should keep between them where they meet a neuron

# The arcs to choose from, and how far each is from a straight line. Only a slight S is allowed.
_SLOPES = np.sinh(np.linspace(-1.3, 1.3, 27))
_BENDS = np.array([(a, b) for a in _SLOPES[::-1] for b in _SLOPES[::-1] if a * b >= -0.1])
_EFFORT = abs(_BENDS).sum(axis=1) + abs(_BENDS[:, 0] - _BENDS[:, 1]) / 2


def _arcs(points: np.ndarray, ends: np.ndarray, bends: np.ndarray, samples: int) -> np.ndarray:
    start, stop = points[ends[:, :1]], points[ends[:, 1:]]
    curves: np.ndarray = start + (stop - start) * _unit_curve(bends, np.linspace(0, 1, samples))
    return curves


def _unit_curve(bends: np.ndarray, t: np.ndarray) -> np.ndarray:
    """The cubic from 0 to 1 with each pair of slopes."""
    curve: np.ndarray = t + 1j * t * (1 - t) * (bends[:, :1] * (1 - t) + bends[:, 1:] * t)
    return curve


def route(points: np.ndarray, ends: np.ndarray, radius: float) -> np.ndarray:
    """Arcs that pass clear of neurons of this `radius`, as far as there is room."""
    bends = np.zeros((len(ends), 2))
    chords = points[ends[:, 1]] - points[ends[:, 0]]
    blocked = (gaps(points, ends, points[ends]) < CLEARANCE * radius) & (chords != 0)
    headings = np.column_stack([np.angle(chords), np.angle(-chords)])  # away from the source, and from the target
    settled = ~blocked

    # Short edges go first, so that longer ones arch over them.
    for edge in sorted(np.flatnonzero(blocked), key=lambda edge: abs(chords[edge])):
        obstacles = (np.delete(points, ends[edge]) - points[ends[edge, 0]]) / chords[edge]
        intrusion = np.maximum(0, 1 - _unit_gaps(obstacles) * abs(chords[edge]) / (CLEARANCE * radius))
        options = headings[edge] + np.arctan(_BENDS) * [1, -1]
        apex = (points[ends[edge, 0]] + chords[edge] * _unit_curve(_BENDS, np.array([0.5]))[:, 0]).imag
        overshoot = abs(apex - apex.clip(points.imag.min(), points.imag.max())) / abs(chords).max()
        cost = _EFFORT + 40 * intrusion + 10 * overshoot
        for side, h in enumerate(ends[edge]):
            taken = headings[(ends == h) & settled[:, None]]
            apart = abs((options[:, side, None] - taken + np.pi) % (2 * np.pi) - np.pi)
            cost += 0.5 * (np.maximum(0, 1 - apart / FAN) ** 2).sum(axis=1)
        best = cost.round(6).argmin()
        bends[edge], headings[edge], settled[edge] = _BENDS[best], options[best], True
    return _arcs(points, ends, bends, samples=41 if bends.any() else 2)


def follow(points: np.ndarray, ends: np.ndarray, lanes: np.ndarray, radius: float) -> np.ndarray:
    """Cubic splines through the `lanes`, which hold a point for each edge and column, or NaN."""
    samples = min(max(41, 6 * lanes.shape[1]), 240)
    curves = np.empty((len(ends), samples), complex)
    for curve, row, own in zip(curves, lanes, ends, strict=True):
        knots = row[~np.isnan(row)]
        width = knots[1].real - knots[0].real
        # A steep edge would clip the next neuron in the column, so it levels out as it passes.
        others = np.delete(points, own)
        offsets = others - knots[:, None]
        room = np.where(abs(offsets.real) < width / 2, abs(offsets.imag), np.inf).min(axis=1, initial=np.inf)
        steepest = width * np.sqrt(np.maximum((room / (CLEARANCE * radius)) ** 2 - 1, 0.1))
        tangents = width + 1j * _natural_rises(knots.imag).clip(-steepest, steepest)

        along = np.linspace(0, len(knots) - 1, samples)
        i = np.minimum(along.astype(int), len(knots) - 2)
        t, chord = along - i, np.diff(knots)[i]
        swerve = (tangents[i] - chord) * (1 - t) - (tangents[i + 1] - chord) * t
        curve[:] = knots[i] + t * chord + t * (1 - t) * swerve
        _dodge(curve, others, max(CLEARANCE * radius, radius + CLEAR_OF_RIM))
    return curves


def _dodge(curve: np.ndarray, obstacles: np.ndarray, clearance: float) -> None:
    """Ease `curve` away from the few obstacles that it still passes too closely, keeping its ends."""
    along = lengths_along(curve)
    taper = np.minimum(1, np.minimum(along, along[-1] - along) / (3 * clearance))
    for _ in range(6 if len(obstacles) else 0):
        distance = distance_to_segment(obstacles, curve[:-1, None], curve[1:, None])
        i, nearest = np.unravel_index(distance.argmin(), distance.shape)
        if distance[i, nearest] >= clearance - 0.1:
            return
        normal = 1j * np.sign(curve[i + 1] - curve[i])
        away = -normal * np.sign(((obstacles[nearest] - curve[i]) / normal).real)
        curve += (
            away * (clearance - distance[i, nearest]) * taper * np.exp(-(((along - along[i]) / (6 * clearance)) ** 2))
        )


def _natural_rises(heights: np.ndarray) -> np.ndarray:
    """The slope, per column, of the least bent curve through `heights`."""
    n = len(heights)
    system = np.diag([2, *[4] * (n - 2), 2]) + np.eye(n, k=1) + np.eye(n, k=-1)
    return np.linalg.solve(system, 3 * np.convolve(np.diff(heights), [1, 1]))


def bow(points: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Curves for a graph too large to route: an edge that passes a column bows away from the middle of the picture."""
    column = np.unique(points.real, return_inverse=True)[1]
    skips = abs(column[ends[:, 1]] - column[ends[:, 0]]) > 1
    above = points[ends].imag.mean(axis=1) >= points.imag.mean()
    bends = np.outer(skips * np.where(above, 0.2, -0.2), [1, 1])
    return _arcs(points, ends, bends, samples=11 if skips.any() else 2)


def gaps(points: np.ndarray, ends: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """How near each edge comes to the centre of a neuron other than its own two."""
    distance = np.empty((len(curves), len(points)))
    for row, curve in zip(distance, curves, strict=True):  # all at once could take gigabytes
        row[:] = distance_to_segment(points, curve[:-1, None], curve[1:, None]).min(axis=0)
    np.put_along_axis(distance, ends, np.inf, axis=1)
    return distance.min(axis=1)


def _unit_gaps(obstacles: np.ndarray) -> np.ndarray:
    """How near each candidate bend, from 0 to 1, comes to an obstacle, judged by a short piece alongside each."""
    before, after = (_unit_curve(_BENDS, (obstacles.real + step).clip(0, 1)) for step in (-0.04, 0.04))
    return distance_to_segment(obstacles, before, after).min(axis=1)
