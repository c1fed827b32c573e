"""Take a table of examples through the passes, one tile of lanes at a time."""

from typing import NamedTuple

import numpy as np

from neurograph.engine.crew import ALARM, my_tasks
from neurograph.engine.dropout import Dropout
from neurograph.engine.jit import Kernel, helper
from neurograph.engine.lanes import Rows, dot, fill, lanewise
from neurograph.engine.losses import measure_error, read_out
from neurograph.engine.passes import backward, forward
from neurograph.engine.transposition import transpose
from neurograph.engine.vector import where
from neurograph.engine.views import rows_of
from neurograph.engine.wiring import Wiring
from neurograph.engine.workspace import Workspace

_is_equal = lanewise(lambda a, b: where(abs(a - b) < 0.5, 1, 0 * a))


@helper
def load(rows: Rows, table: np.ndarray, order: np.ndarray | None, first: int, count: int) -> None:
    """Give each lane an example. Spare lanes repeat the last, so that they overflow only if it does."""
    lanes = rows_of(rows, 0, table.shape[1])
    if rows.width == 1:
        example = table[first if order is None else order[first]]
        for column in range(len(example)):
            rows[column] = example[column]
    elif order is None:
        transpose(lanes, rows_of(table, first, count), None)
    else:
        transpose(lanes, rows_of(table, 0, len(table)), order[first : first + count])


@helper
def _expand_class_indices(target: Rows, class_count: int) -> None:
    """Replace the class indices in `target[0]` with one-hot rows. A NaN index gives NaN in every row."""
    class_index = target[0]
    for column in range(class_count):
        target[column] = _is_equal(class_index, column)


@helper
def my_tiles(task: int, tasks: int, examples: int, width: int) -> range:
    """The first example of each tile in one task's stretch of the table."""
    tiles = -(-examples // width)
    return range(task * tiles // tasks * width, (task + 1) * tiles // tasks * width, width)


@helper
def _are_finite(rows: Rows, start: int, stop: int) -> bool:
    """Return True if every lane of rows[start:stop] is finite."""
    zero = fill(rows, 0)
    for h in range(start, stop):
        zero += 0 * rows[h]
    return dot(zero, zero) == 0


@helper
def flag_gap_overflow(board: np.ndarray, wiring: Wiring, rows: Rows) -> None:
    """Set board[ALARM] if `wiring` has gaps and a computed neuron's value in `rows` is not finite.

    A gap's weight is 0, and 0·∞ is NaN. The results alone would not show it: a step, or ReLU's slope, maps NaN to 0.
    """
    if wiring.has_gaps and not _are_finite(rows, wiring.inputs, len(rows)):
        board[ALARM] = 1


class Lesson(NamedTuple):
    X: np.ndarray
    Y: np.ndarray
    weight: np.ndarray  # empty if every example counts once
    dropout: float
    key: np.uint64


@helper
def present(
    wiring: Wiring,
    parameters: np.ndarray,
    work: Workspace,
    lesson: Lesson,
    order: np.ndarray | None,
    tiles: range,
    descent: np.ndarray,
    rate: float,
    loss: float,
) -> float:
    """Add the E of the tiles that begin at `tiles` to `loss`, and `rate`·−∂E/∂parameter to `descent`, unless empty."""
    for first in tiles:
        count = min(work.o.width, tiles.stop - first)
        load(work.o, lesson.X, order, first, count)
        load(work.target, lesson.Y, order, first, count)
        if lesson.Y.shape[1] < len(wiring.outputs):
            _expand_class_indices(work.target, len(wiring.outputs))
        for lane in range(work.o.width):
            work.share[0, lane] = lane < count
        for lane in range(count if len(lesson.weight) else 0):
            work.share[0, lane] = lesson.weight[first + lane if order is None else order[first + lane]]
        forward(wiring, parameters, work, True, Dropout(lesson.dropout, lesson.key, first))
        loss += measure_error(wiring, work, rate)
        if len(descent):
            backward(wiring, parameters, work, descent)
    return loss


@Kernel
def sum_errors(
    board: np.ndarray,
    seat: int,
    wiring: Wiring,
    work: Workspace,
    parameters: np.ndarray,
    X: np.ndarray,
    Y: np.ndarray,
    weight: np.ndarray,
    errors: np.ndarray,
    descent: np.ndarray,
) -> bool:
    """`present` every example. The tiles are dealt out to shards, each with its own entry in `errors` and `descent`.

    Returns False if an overflow may have crossed a gap.
    """
    lesson = Lesson(X, Y, weight, 0.0, np.uint64(0))
    width = work.o.width
    for shard in my_tasks(board, seat, len(errors)):
        for first in range(shard * width, len(X), len(errors) * width):
            tile = range(first, min(first + width, len(X)), width)
            errors[shard] = present(wiring, parameters, work, lesson, None, tile, descent[shard], 1.0, errors[shard])
            flag_gap_overflow(board, wiring, work.o)
            if descent.shape[1]:
                flag_gap_overflow(board, wiring, work.delta)
    return not board[ALARM]


@Kernel
def predict(
    board: np.ndarray,
    seat: int,
    wiring: Wiring,
    work: Workspace,
    parameters: np.ndarray,
    X: np.ndarray,
    neurons: np.ndarray,
    result: np.ndarray,
    tasks: int,
) -> bool:
    """Fill `result` with the values of `neurons` or, if there are none, the readout.

    Returns False if X is not finite, or if an overflow may have crossed a gap.
    """
    width, columns = work.o.width, result.shape[1]
    for task in my_tasks(board, seat, tasks):
        for first in my_tiles(task, tasks, len(X), width):
            count = min(width, len(X) - first)
            load(work.o, X, None, first, count)
            if not _are_finite(work.o, 0, wiring.inputs):  # while the tile is in the cache, which spares a pass
                board[ALARM] = 1
            forward(wiring, parameters, work, False, None)
            flag_gap_overflow(board, wiring, work.o)
            if len(neurons):
                for column in range(columns):
                    for lane in range(count):
                        result[first + lane, column] = work.o[neurons[column], lane]
            else:
                read_out(wiring, work)
                transpose(rows_of(result, first, count), rows_of(work.readout, 0, columns), None)
    return not board[ALARM]


@Kernel
def all_finite(numbers: np.ndarray) -> bool:
    """Of a 1-D array. NumPy would make a flag for each number first."""
    largest, finite = np.finfo(numbers.dtype).max, True
    for i in range(len(numbers)):
        finite &= abs(numbers[i]) <= largest
    return finite
