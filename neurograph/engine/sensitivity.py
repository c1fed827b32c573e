"""How the readout depends on neurons and parameters: by a pass back from each output, or on from each neuron.

Each kernel returns False if an overflow may have crossed a gap.
"""

import numpy as np

from neurograph.engine.crew import ALARM, my_tasks
from neurograph.engine.jit import Kernel, helper
from neurograph.engine.lanes import Lanes, Rows, fill, multiply_unless_zero
from neurograph.engine.losses import read_out
from neurograph.engine.passes import backward, forward, net_input
from neurograph.engine.tiles import flag_gap_overflow, load, my_tiles
from neurograph.engine.transposition import transpose
from neurograph.engine.views import matrix, rows_of
from neurograph.engine.wiring import Wiring
from neurograph.engine.workspace import Workspace


@helper
def _direct(wiring: Wiring, work: Workspace, column: int, other: int) -> Lanes:
    """∂readout[column] / ∂o of the output `other`, leaving aside the paths through other neurons."""
    same = fill(work.o, int(column == other))
    return work.readout[column] * (same - work.readout[other]) if wiring.softmax else same


@helper
def _pass_forward(
    board: np.ndarray, wiring: Wiring, parameters: np.ndarray, work: Workspace, X: np.ndarray, first: int
) -> int:
    """Find the slopes and the readout of the tile that begins at `first`. Returns how many examples it has."""
    count = min(work.o.width, len(X) - first)
    load(work.o, X, None, first, count)
    forward(wiring, parameters, work, True, None)
    flag_gap_overflow(board, wiring, work.o)
    read_out(wiring, work)
    return count


@helper
def _pass_back(board: np.ndarray, wiring: Wiring, parameters: np.ndarray, work: Workspace, column: int) -> None:
    """Make δ_h = ∂readout[column]/∂net_h."""
    for other in range(len(wiring.outputs)):
        h = wiring.outputs[other]
        work.error[wiring.kept[h]] = multiply_unless_zero(work.slope[h], _direct(wiring, work, column, other))
    backward(wiring, parameters, work, None)
    flag_gap_overflow(board, wiring, work.delta)


@Kernel
def slopes_by_neuron(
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
    """result[example, column, j] = ∂readout[column]/∂o of neurons[j]. Outputs must have the first rows of `kept`."""
    columns, wanted = len(wiring.outputs), len(neurons)
    for task in my_tasks(board, seat, tasks):
        for first in my_tiles(task, tasks, len(X), work.o.width):
            count = _pass_forward(board, wiring, parameters, work, X, first)
            for column in range(columns):
                for row in range(columns, len(work.error)):
                    work.error[row] = 0
                _pass_back(board, wiring, parameters, work, column)
                for j in range(wanted):
                    row = wiring.kept[neurons[j]]
                    work.net[j] = work.error[row] + (
                        _direct(wiring, work, column, row) if row < columns else fill(work.o, 0)
                    )
                into = matrix(result, (first * columns + column) * wanted, count, wanted, columns * wanted)
                transpose(into, rows_of(work.net, 0, wanted), None)
    return not board[ALARM]


@Kernel
def slopes_from_neuron(
    board: np.ndarray,
    seat: int,
    wiring: Wiring,
    work: Workspace,
    parameters: np.ndarray,
    unbiased: np.ndarray,
    X: np.ndarray,
    neurons: np.ndarray,
    result: np.ndarray,
    tasks: int,
) -> bool:
    """`slopes_by_neuron` for few neurons and many outputs. It follows a nudge forward, in the rows of δ."""
    nudge, columns = work.delta, len(wiring.outputs)
    for task in my_tasks(board, seat, tasks):
        for first in my_tiles(task, tasks, len(X), work.o.width):
            count = _pass_forward(board, wiring, parameters, work, X, first)
            for j in range(len(neurons)):
                for h in range(len(nudge)):
                    own = fill(nudge, int(h == neurons[j]))
                    if h >= wiring.inputs:
                        own += multiply_unless_zero(work.slope[h], net_input(wiring, unbiased, nudge, h))
                    nudge[h] = own
                flag_gap_overflow(board, wiring, nudge)
                common = fill(nudge, 0)
                for column in range(columns if wiring.softmax else 0):
                    common += work.readout[column] * nudge[wiring.outputs[column]]
                for column in range(columns):
                    slope = nudge[wiring.outputs[column]]
                    work.target[column] = work.readout[column] * (slope - common) if wiring.softmax else slope
                    for lane in range(count):
                        result[first + lane, column, j] = work.target[column, lane]
    return not board[ALARM]


@Kernel
def slopes_by_parameter(
    board: np.ndarray,
    seat: int,
    wiring: Wiring,
    work: Workspace,
    parameters: np.ndarray,
    X: np.ndarray,
    column: int,
    factor: Rows,
    members: np.ndarray,
    result: Rows,
    tasks: int,
) -> bool:
    """Add factor·∂readout[column]/∂parameter to `result`, which has each parameter's tiles one after another.

    Each row of `members` is a weight's source (−1 for a bias), its target, and its parameter.
    """
    tiles = -(-len(X) // work.o.width)
    for task in my_tasks(board, seat, tasks):
        for first in my_tiles(task, tasks, len(X), work.o.width):
            tile = first // work.o.width
            _pass_forward(board, wiring, parameters, work, X, first)
            _pass_back(board, wiring, parameters, work, column)
            for i in range(len(members)):
                k, h, parameter = members[i, 0], members[i, 1], members[i, 2]
                result[parameter * tiles + tile] += (
                    factor[tile] * work.delta[h] * (fill(work.o, 1) if k < 0 else work.o[k])
                )
    return not board[ALARM]
