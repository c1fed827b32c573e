"""The edges and neurons of a picture. There is a collection for each kind of mark, never an artist for each edge."""

import numpy as np
from matplotlib.colors import to_rgba, to_rgba_array

from neurograph.plot.canvas import Canvas
from neurograph.plot.content import Content
from neurograph.plot.geometry import closest_gap, indices
from neurograph.plot.glyphs import CIRCLE, SQUARE
from neurograph.plot.theme import (
    DASHED,
    DOTTED,
    EDGE_BLANK,
    EDGE_DIVERGING,
    EDGE_RISING,
    HALOS,
    Palette,
    Theme,
    limit,
    palette,
)

HALO = 3.2  # its width in points
DIMMED = 0.2  # the opacity of edges that are out of focus
MOST_UNFADED = 200
SMALLEST_OUTLINED_RADIUS = 2.5  # a smaller neuron is a plain dot
STANDS_OUT = 4.5  # the radius that makes a neuron easy to see in a crowd


def lit_neurons(content: Content) -> np.ndarray:
    if (focus := content.focus) is None:
        return np.ones(len(content.neurons), bool)
    return np.isin(range(len(content.neurons)), indices(content.net.graph, [focus.h, *focus.K, *focus.L]))


def lit_edges(content: Content) -> np.ndarray:
    if (focus := content.focus) is None:
        return np.ones(len(content.edges), bool)
    lit = {(k, focus.h) for k in focus.K} | {(focus.h, successor) for successor in focus.L}
    return np.array([edge in lit for edge in content.edges], dtype=bool)


def edge_strokes(content: Content) -> Palette:
    if content.edge_colors is None:
        return Palette("", np.tile(to_rgba(EDGE_BLANK), (len(content.edges), 1)), None, {})
    return palette(content.edge_colors, EDGE_DIVERGING, EDGE_RISING, blank=EDGE_BLANK)


def _strength(values: np.ndarray) -> np.ndarray:
    """Each one's size, from 0 to 1 at the end of their scale."""
    high = limit(values)
    return np.asarray(np.minimum(abs(values), high) / high)


def paint_edges(canvas: Canvas, content: Content, colors: np.ndarray) -> None:
    """Width shows size, and the strongest are on top."""
    scene, lit = canvas.scene, lit_edges(content)
    sizes = np.nan_to_num(np.array(content.sizes.values, dtype=float), posinf=0, neginf=0)
    strength = _strength(sizes)
    colors = colors.copy()
    if scene.routed:
        widths = min(0.22 * scene.radius + 0.9, 27 / np.sqrt(len(sizes) + 1), 3.8) * (0.26 + 0.74 * strength)
    else:  # a crowd of weak edges would bury the strong ones
        widths = np.clip(45 / np.sqrt(len(sizes) + 1), 0.25, 1.4) * (0.3 + 0.7 * strength**2)
        coverage = abs(np.diff(scene.centres[scene.ends]))[:, 0] @ widths / canvas.size.prod()
        opacity = np.clip(0.3 / max(coverage, 0.3), 0.1, 1)
        fade = opacity + 0.6 * (1 - opacity) * strength**4
        for joined in (content.roles[scene.ends] == ["input", "output"]).T:
            if joined.sum() <= MOST_UNFADED:  # or the inputs, or the outputs, would look unconnected
                fade[joined], widths[joined] = 1, np.maximum(widths[joined], 0.5)
        colors[:, 3] *= fade
    if content.focus is not None:
        widths = np.where(lit, np.maximum(widths, 1.2), widths)
        colors[:, 3] = np.where(lit, 1, DIMMED * colors[:, 3])

    order, curves = np.lexsort([strength, lit]), scene.curves
    if scene.routed:
        curves = scene.shafts(short_by=np.minimum(3.8 + 1.5 * widths, 1.1 * scene.radius))
        base, tip = curves[:, -1], scene.shafts(short_by=np.zeros(len(sizes)))[:, -1]
        barb = 0.38j * (tip - base)
        heads = np.column_stack([tip, base + barb, base - barb])
        canvas.areas("arrowheads", heads[order], facecolors=colors[order], linewidths=0, zorder=1.5)
    dashes = [DASHED if frozen else "solid" for frozen in content.frozen[order]] if content.frozen.any() else "solid"
    canvas.lines(
        "edges", curves[order], colors=colors[order], linewidths=widths[order], linestyles=dashes, zorder=1, snap=False
    )


def neuron_fills(content: Content, theme: Theme) -> Palette:
    if content.node_colors is not None:
        return palette(content.node_colors, theme.diverging(), theme.rising(), blank=theme.paper)
    by_role = {role: to_rgba(theme.fill(role)) for role in ("input", "hidden", "output", "dead")}
    return Palette("", np.array([by_role[role] for role in np.where(content.dead, "dead", content.roles)]), None, {})


def paint_neurons(canvas: Canvas, content: Content, fills: np.ndarray) -> None:
    """Inputs are squares, hidden neurons circles and outputs double circles."""
    scene, theme, roles = canvas.scene, canvas.theme, content.roles
    centres, outlined = scene.centres[:, None], scene.radius >= SMALLEST_OUTLINED_RADIUS
    rims = to_rgba_array([theme.faint, theme.ink])[lit_neurons(content).astype(int)]
    rim = np.clip(0.085 * scene.radius, 0.4, 1.2)
    if not outlined and content.node_colors is None:
        dots = ((roles == "hidden") & ~content.dead)[:, None]
        fills, rims = np.where(dots, rims, fills), np.where(dots, to_rgba(theme.paper), rims)
    radii = np.full(len(roles), scene.radius)
    for role in [] if scene.routed else ["input", "output"]:  # these stay large enough to tell from the crowd
        radii[roles == role] = max(scene.radius, min(0.38 * closest_gap(scene.centres[roles == role]), 3.6))
    if scene.radius < STANDS_OUT and not scene.routed:  # so that those with most to show can be found
        if content.node_colors is not None and (values := content.node_colors.numbers()) is not None:
            largest = min(STANDS_OUT, 2.2 * scene.radius)
            radii = np.maximum(radii, scene.radius + (largest - scene.radius) * _strength(np.nan_to_num(values)))
        if content.picked:
            radii[list(content.names)] = np.maximum(radii[list(content.names)], 3.6)
    step = 1 if outlined else 3  # a dot needs few corners
    canvas.areas(
        "neurons",
        centres + radii[:, None] * np.where((roles == "input")[:, None], SQUARE[::step], CIRCLE[::step]),
        facecolors=fills,
        edgecolors=rims,
        linestyles=[DOTTED if dead else "solid" for dead in content.dead] if content.dead.any() else "solid",
        linewidths=np.where(radii >= SMALLEST_OUTLINED_RADIUS, rim, 0.25),
        zorder=2,
        snap=False,
    )
    if outlined:
        outputs, inner = roles == "output", scene.radius - max(2 * rim, 1.2)
        rings = centres[outputs] + inner * CIRCLE
        canvas.areas("rings", rings, facecolors="none", edgecolors=rims[outputs], linewidths=0.6 * rim, zorder=2.1)


def paint_halos(canvas: Canvas, content: Content) -> None:
    """Rings of colour round the neuron in focus, its K and its L."""
    if (focus := content.focus) is not None:
        scene = canvas.scene
        chosen = indices(content.net.graph, [*focus.K, *focus.L, focus.h])
        colors = [HALOS[part] for part in "K" * len(focus.K) + "L" * len(focus.L) + "h"]
        outlines = np.where((content.roles[chosen] == "input")[:, None], SQUARE, CIRCLE)
        halos = scene.centres[chosen, None] + (scene.radius + HALO) * outlines
        canvas.areas("halos", halos, facecolors=colors, linewidths=0, zorder=1.2)
