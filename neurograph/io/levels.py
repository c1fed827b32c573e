"""A network as array libraries need it: levels of neurons that are computed together.

Values are (neurons, examples). Each level hands every later one just the rows that it reads, so the work grows with
the edges alone. One growing table of all values would cost depth × neurons.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from neurograph.errors import FormatError
from neurograph.graph.analysis import depths, reached
from neurograph.graph.attributes import BUILT_IN_ACTIVATIONS
from neurograph.graph.plan import Columns, Plan
from neurograph.model import Model

CELLS_PER_EDGE = 4  # a level is one matrix if that has no more than this
MIN_EDGES_WITH_GAPS = 256  # a smaller level gathers its inputs, which takes fewer operations than guarding the gaps


class Level(NamedTuple):
    """Neurons of one depth and activation. Weights and biases are given as places in `Levels.values`."""

    activation: str
    weights: np.ndarray  # (neurons, rows read) for a matrix, else (neurons, fan-in); gaps point to the final 0
    sources: np.ndarray | None  # which of the rows read each weight multiplies; None for a matrix
    biases: np.ndarray
    temperatures: np.ndarray
    # Since 0·∞ is NaN, a gap must not read a value. In `sources` it points to a row of zeros after the rows read.
    has_gaps: bool


@dataclass
class Route:
    """Where the values of the inputs, or of a level, go. The receiver after the last level is the readout."""

    rows: list[int] = field(default_factory=list)  # for all the receivers, one after another
    shares: dict[int, int] = field(default_factory=dict)  # how many of those each receiver gets
    whole: bool = False  # the rows are simply all, in order


class Units(NamedTuple):
    """raw = own·scale + shift + residue. The residue is what float32 would round off a large shift."""

    scale: np.ndarray
    shift: np.ndarray
    residue: np.ndarray


class Levels(NamedTuple):
    levels: list[Level]
    routes: list[Route]  # from the inputs, and then from each level
    columns: np.ndarray  # which of the rows that the readout gets is each output
    values: np.ndarray  # `Model.members`, and then a 0
    softmax: bool


def decompose(model: Model) -> Levels:
    """Dead neurons are left out."""
    plan = model.plan
    for h, activation in zip(plan.order, plan.activations, strict=True):
        if activation not in BUILT_IN_ACTIVATIONS:
            raise FormatError(
                f"Neuron {h!r} has the registered activation {activation!r}, whose code cannot be exported. "
                "Use a built-in one."
            )
    first_edge = plan.target.searchsorted(np.arange(len(plan.order) + 1))
    groups = [np.arange(len(plan.inputs.names)), *_groups(model, first_edge)]
    place = np.zeros(len(plan.order), np.int64)  # each neuron's row, were all the groups stacked
    place[np.concatenate(groups)] = np.arange(sum(map(len, groups)))
    built = [_level(plan, neurons, first_edge, place) for neurons in groups[1:]]
    read_out, columns = np.unique(place[[plan.number[h] for h in plan.outputs.names]], return_inverse=True)
    routes = _routes(list(map(len, groups)), [*(read for _, read in built), read_out])
    values = np.append(model.members.astype(float), 0)
    return Levels([level for level, _ in built], routes, columns, values, "softmax" in plan.activations)


def _groups(model: Model, first_edge: np.ndarray) -> Iterator[np.ndarray]:
    """The neurons of each level. Sparse ones are parted by fan-in, so that padding at most doubles their edges."""
    plan, depth, alike = model.plan, depths(model.graph), defaultdict(list)
    live = reached(model.graph.pred, plan.outputs.names)
    for i in range(len(plan.inputs.names), len(plan.order)):
        if plan.order[i] in live:
            alike[depth[plan.order[i]], plan.activations[i]].append(i)
    for neurons in map(np.array, alike.values()):
        edges, fan_in = _edges_into(neurons, first_edge)
        if _is_dense(len(neurons), len(np.unique(plan.source[edges])), len(edges)):
            yield neurons
        else:
            octave = np.frexp(fan_in)[1]
            yield from (neurons[octave == each] for each in np.unique(octave))


def _is_dense(neurons: int, rows_read: int, edges: int) -> bool:
    return neurons * rows_read <= CELLS_PER_EDGE * edges


def _edges_into(neurons: np.ndarray, first_edge: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Their edges' numbers, neuron by neuron, and how many each has."""
    fan_in = first_edge[neurons + 1] - first_edge[neurons]
    return np.arange(fan_in.sum()) + np.repeat(first_edge[neurons + 1] - fan_in.cumsum(), fan_in), fan_in


def _level(plan: Plan, neurons: np.ndarray, first_edge: np.ndarray, place: np.ndarray) -> tuple[Level, np.ndarray]:
    """With the places of the rows that it reads."""
    edges, fan_in = _edges_into(neurons, first_edge)
    read, source = np.unique(place[plan.source[edges]], return_inverse=True)
    zero, target, sources = len(plan.source) + len(plan.order), np.repeat(np.arange(len(neurons)), fan_in), None
    read = read if len(read) else np.zeros(1, np.int64)  # constants read an input, to learn the batch's size
    is_full = len(edges) == len(neurons) * len(read)
    if is_full or (len(edges) >= MIN_EDGES_WITH_GAPS and _is_dense(len(neurons), len(read), len(edges))):
        weights = np.full((len(neurons), len(read)), zero)
        weights[target, source] = edges
    else:
        filled = np.arange(max(fan_in.max(), 1)) < fan_in[:, None]
        weights = np.full(filled.shape, zero)
        weights[filled] = edges
        sources = np.full(filled.shape, len(read))
        sources[filled] = source
    temperatures = np.array([plan.temperatures[i] for i in neurons])
    activation = plan.activations[neurons[0]]
    biases = len(plan.source) + neurons
    activation = "identity" if activation == "softmax" else activation
    return Level(activation, weights, sources, biases, temperatures, has_gaps=len(edges) < weights.size), read


def _routes(sizes: list[int], reads: list[np.ndarray]) -> list[Route]:
    routes = [Route() for _ in sizes]
    homes = [(route, row) for route, size in zip(routes, sizes, strict=True) for row in range(size)]
    for receiver, read in enumerate(reads):
        for route, row in map(homes.__getitem__, read.tolist()):
            route.rows.append(row)
            route.shares[receiver] = route.shares.get(receiver, 0) + 1
    for route, size in zip(routes, sizes, strict=True):
        route.whole = route.rows == list(range(size))
    return routes


def flow[Values](
    routes: list[Route],
    inputs: Values,
    part: Callable[[int, Values], list[Values]],
    join: Callable[[list[Values]], Values],
    compute: Callable[[int, Values], Values],
) -> Values:
    """The forward pass in any library's terms. Returns the rows that the readout gets.

    `part(i, values)` cuts out the shares of route i, `join` stacks several, and `compute(i, rows)` is level i.
    """
    values, waiting = inputs, defaultdict(list)
    for i, route in enumerate(routes):
        for receiver, share in zip(route.shares, part(i, values), strict=True):
            waiting[receiver].append(share)
        shares = waiting.pop(i)
        values = join(shares) if len(shares) > 1 else shares[0]
        if i < len(routes) - 1:
            values = compute(i, values)
    return values


def units_of(columns: Columns, dtype: np.dtype) -> Units:
    shift = columns.shift.astype(dtype)
    return Units(columns.scale.astype(dtype), shift, (columns.shift - shift).astype(dtype))
