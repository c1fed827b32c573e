"""`boundary`: check what was asked for, and read the data whose plane is to be shown."""

from __future__ import annotations  # inspect.signature would evaluate the names under TYPE_CHECKING

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from neurograph.data.examples import read_target_column
from neurograph.errors import DataError, OptionError, TopologyError, listing
from neurograph.network import model_of
from neurograph.options import whole

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

    from neurograph.network import Network

MOST_TILES = 64
MOST_RESOLUTION = 5000  # it takes about 400 MB, whatever the number of outputs


def boundary(
    net: Network,
    X: Any = None,
    y: Any = None,
    *,
    hidden: bool | Iterable[Hashable] = False,
    limits: ArrayLike | None = None,
    resolution: int = 300,
    ax: Axes | None = None,
) -> Axes:
    """Show what a network with two inputs predicts over their plane, with the data on top.

    One output is shown by its value, with a line where it is halfway between the lowest and highest targets (for a
    sigmoid, at the middle of its range). Several outputs are shown by which is the largest, more strongly where it
    leads by more.

    Parameters
    ----------
    net : Network
    X, y : optional
        Examples and their targets, in any form that `Network.fit` takes. One whose target is missing is a cross.
    hidden : bool or list of neurons
        Adds a tile of the same plane for every hidden neuron, or for those listed, showing its output.
    limits : ((left, right), (bottom, top)), optional
        By default a little more than the range of `X`; without that, 2 either side of 0 in standardised units.
    resolution : int
        The predictions along each side, up to 5,000. Lines use all of them, and the shading at most 1,500.
    ax : matplotlib.axes.Axes, optional
        Where to draw. Tiles take their room from it.

    Examples
    --------
    >>> net = ng.Network([("a", "y", 1.0), ("b", "y", -1.0)], output_activation="sigmoid")
    >>> ax = ng.plot.boundary(net, [[1, 0], [0, 1]], [1, 0])
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('a', 'b')
    """
    model_of(net)
    if whole("resolution", resolution, least=2) > MOST_RESOLUTION:
        raise OptionError(
            f"resolution is the predictions along each side: up to {MOST_RESOLUTION:,}, not {resolution:,}."
        )
    if len(net.inputs) != 2:
        raise TopologyError(f"A boundary is drawn over two inputs, but the network has {len(net.inputs)}.")
    if X is None and y is not None:
        raise DataError("y was given without X. Give the examples too.")
    # The network reads X, so that columns are matched and faults named just as in `fit`.
    points = np.empty((0, 2)) if X is None else net.predict(X, neurons=net.inputs).reshape(-1, 2)
    targets = None if y is None else read_target_column(model_of(net), X, y)
    tiles = _tiles(net, hidden)
    box = _around(net, points) if limits is None else _checked(limits)

    from neurograph.plot.surfaces import Plane, paint_surfaces  # matplotlib is slow to import

    return paint_surfaces(net, Plane(box, int(resolution)), points, targets, tiles, ax)


def _tiles(net: Network, hidden: bool | Iterable[Hashable]) -> list[Hashable]:
    if isinstance(hidden, str) or not isinstance(hidden, bool | Iterable):
        raise OptionError(f"hidden must be True, False or a list of neurons, not {hidden!r}.")
    chosen = (net.hidden if hidden else []) if isinstance(hidden, bool) else list(hidden)
    if unknown := [h for h in chosen if h not in net]:
        raise OptionError(f"hidden lists {listing(unknown)}, but the neurons are {listing(net)}.")
    if len(chosen) > MOST_TILES:
        raise OptionError(f"There is room for {MOST_TILES} tiles, not {len(chosen)}. List some, as hidden=[...].")
    return chosen


def _around(net: Network, points: np.ndarray) -> np.ndarray:
    shift, scale = np.array([(net[h].shift, net[h].scale) for h in net.inputs]).T
    if not len(points):
        return shift[:, None] + abs(scale)[:, None] * np.array([-2, 2])
    low, high = points.min(axis=0), points.max(axis=0)
    spare = np.where(high > low, 0.08 * (high - low), abs(scale))
    return np.column_stack([low - spare, high + spare])


def _checked(limits: ArrayLike) -> np.ndarray:
    try:
        box = np.asarray(limits, dtype=float)
    except TypeError, ValueError:
        box = np.empty(0)
    if box.shape != (2, 2) or not np.isfinite(box).all() or (box[:, 0] >= box[:, 1]).any():
        raise OptionError(f"limits must be ((left, right), (bottom, top)), each pair rising, not {limits!r}.")
    return box
