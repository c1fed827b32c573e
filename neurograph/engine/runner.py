"""Call the kernels from Python: choose a width, lend a workspace, and return often enough to hear Ctrl-C."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from neurograph.engine import sensitivity, tiles
from neurograph.engine.crew import MOST_TASKS, alone, together
from neurograph.engine.jit import Kernel
from neurograph.engine.lanes import Rows, aligned_copy, aligned_zeros, zero_rows
from neurograph.engine.wiring import Wiring, remove_blocks
from neurograph.engine.workspace import Workspace, widest, workspace

WORK_PER_CALL = 2**30  # in edges × lanes: some hundredths of a second
WORK_PER_SHARD = 2**16  # the least that repays meeting the other threads
VALUES_PER_CALL = 2**22  # bounds the scratch that converting a table takes
SHARDED_SLOTS = 2**23  # bounds the memory of the shards' gradients
READOUT = np.empty(0, np.uint32)


class Examples(NamedTuple):
    """As the kernels take them. A missing target is NaN."""

    X: np.ndarray
    Y: np.ndarray  # a column for each output or, with softmax, possibly a single column of class indices
    weight: np.ndarray  # empty if every example counts once

    @property
    def total_weight(self) -> float:
        return float(self.weight.sum(dtype=float)) if len(self.weight) else float(len(self.X))

    def take(self, rows: np.ndarray | slice) -> Examples:
        return Examples(self.X[rows], self.Y[rows], self.weight[rows] if len(self.weight) else self.weight)


def finite(numbers: np.ndarray) -> bool:
    """Whether all are."""
    return tiles.all_finite(numbers.itemsize, numbers.ravel())


class SlopeBuffers(NamedTuple):
    """The memory that `Runner.slopes_by_parameter` reuses for each chunk of examples."""

    factors: Rows
    slopes: Rows
    parameter_count: int


class Runner:
    """The kernels, bound to one wiring. Several threads may use it at once.

    When a kernel reports that an overflow may have crossed a gap of a dense block, the call is repeated without blocks.

    Parameters
    ----------
    wiring, slot
        What `wire` returned.
    source, target
        The edges that `wire` was given.
    """

    def __init__(self, wiring: Wiring, source: np.ndarray, target: np.ndarray, slot: np.ndarray) -> None:
        self._source = source
        self._target = target
        self._slot = slot
        self.wiring, self.dtype, self.slots = wiring, wiring.over_T.dtype, wiring.slots
        listed = len(wiring.k_neuron)
        self.work_per_example = listed + (self.slots - listed) // 2 + 8 * len(wiring.kept)
        self._widest = widest(self.dtype)
        rows = min(WORK_PER_CALL // self.work_per_example, VALUES_PER_CALL // wiring.inputs)
        self.rows_per_call = max(rows // 128, 1) * 128
        self._idle: dict[tuple[int, int], Workspace] = {}

    @cached_property
    def _sparse_runner(self) -> Runner:
        """The runner of the same network without dense blocks."""
        wiring, slot = remove_blocks(self.wiring, self._source, self._target)
        return Runner(wiring, self._source, self._target, slot)

    def _convert_to_sparse(self, parameters: np.ndarray) -> np.ndarray:
        """Return `parameters` in the slots of `_sparse_runner`."""
        sparse_parameters = aligned_zeros((self._sparse_runner.slots,), self.dtype)
        sparse_parameters[self._sparse_runner._slot] = parameters[self._slot]
        return sparse_parameters

    def _convert_from_sparse(self, sparse_values: np.ndarray) -> np.ndarray:
        """Return `sparse_values` in the slots of this runner, with 0 in the gaps."""
        values = np.zeros(self.slots, self.dtype)
        values[self._slot] = sparse_values[self._sparse_runner._slot]
        return values

    def run[T](self, kernel: Kernel[T], width: int, tasks: int, examples: int, *arguments: Any) -> T:
        """Have each thread that takes part call `kernel(board, seat, wiring, workspace, *arguments)`."""

        def job(board: np.ndarray, seat: int) -> T:
            work = self._idle.pop((width, seat), None) or workspace(self.wiring, width)
            result = kernel((self.dtype, width), board, seat, self.wiring, work, *arguments)
            self._idle[width, seat] = work
            return result

        return together(job, tasks, examples * self.work_per_example)

    def shards(self, examples: int, width: int) -> int:
        """Into how many parts to deal a batch. Each has its own gradient, so each needs enough examples to repay it."""
        most = min(
            -(-examples // width),
            examples * self.work_per_example // WORK_PER_SHARD,
            max(min(examples // 128, SHARDED_SLOTS // self.slots, MOST_TASKS // 2), 2),
        )
        return 1 << max(most.bit_length() - 1, 0)

    def gradient_rows(self, shards: int) -> np.ndarray:
        return aligned_zeros((shards, self.slots), self.dtype)

    def _width(self, examples: int) -> int:
        # Each width is compiled apart, and only training repeats a small batch often enough to repay that.
        return 1 if examples < 3 else self._widest

    def _tasks(self, examples: int) -> int:
        return min(-(-examples // self._widest), MOST_TASKS)

    def predict(self, parameters: np.ndarray, X: np.ndarray, neurons: np.ndarray, result: np.ndarray) -> bool:
        """Fill `result` for one stretch of rows, and say whether they were all finite."""
        tasks = self._tasks(len(X))
        if self.run(tiles.predict, self._width(len(X)), tasks, len(X), parameters, X, neurons, result, tasks):
            return True
        if not finite(X):
            return False
        return self._sparse_runner.predict(self._convert_to_sparse(parameters), X, neurons, result)

    def mean_error(self, parameters: np.ndarray, examples: Examples, descent: np.ndarray | None = None) -> float:
        """The mean E. If given `descent`, add Σ −∂E/∂parameter to it."""
        rows, width = len(examples.X), self._width(len(examples.X))
        errors = np.zeros(self.shards(min(rows, self.rows_per_call), width))
        parts = np.empty((len(errors), 0), self.dtype) if descent is None else self.gradient_rows(len(errors))
        for first in range(0, rows, self.rows_per_call):
            stretch = examples.take(slice(first, first + self.rows_per_call))
            arguments = parameters, *stretch, errors, parts
            if not self.run(tiles.sum_errors, width, len(errors), len(stretch.X), *arguments):
                return self._compute_sparse_mean_error(parameters, examples, descent)
        if descent is not None:
            with np.errstate(over="ignore", invalid="ignore"):  # the unused gradient of a gap may overflow
                descent += parts.sum(axis=0)
        return sum(errors.tolist()) / examples.total_weight

    def _compute_sparse_mean_error(
        self, parameters: np.ndarray, examples: Examples, descent: np.ndarray | None
    ) -> float:
        """Do what `mean_error` does, without dense blocks."""
        sparse_parameters = self._convert_to_sparse(parameters)
        if descent is None:
            return self._sparse_runner.mean_error(sparse_parameters, examples)
        sparse_descent = np.zeros_like(sparse_parameters)
        error = self._sparse_runner.mean_error(sparse_parameters, examples, sparse_descent)
        descent += self._convert_from_sparse(sparse_descent)
        return error

    def inspect(self, parameters: np.ndarray, example: Examples) -> tuple[Workspace, np.ndarray, float]:
        """Both passes over one example, keeping every value of every neuron. Also its −∂E/∂parameter and E.

        The workspace's `target` has a row for each output, also if `example.Y` is a class index.
        """
        wiring = self.wiring._replace(kept=np.arange(len(self.wiring.kept), dtype=np.int32), first_delta=0)
        work = workspace(wiring, 1, keep_slopes=True)
        work.slope.array[: wiring.inputs] = 1
        work.net.array[: wiring.inputs] = example.X.T
        error, descent = np.zeros(1), self.gradient_rows(1)
        if tiles.sum_errors((self.dtype, 1), alone(), 0, wiring, work, parameters, *example, error, descent):
            return work, descent[0], error.item()
        work, sparse_descent, sparse_error = self._sparse_runner.inspect(self._convert_to_sparse(parameters), example)
        return work, self._convert_from_sparse(sparse_descent), sparse_error

    def slopes_by_neuron(self, parameters: np.ndarray, X: np.ndarray, neurons: np.ndarray, result: np.ndarray) -> None:
        """Fill result[example, output, j] with the slope by the o of neurons[j]."""
        width, tasks, wiring, kept = self._width(len(X)), self._tasks(len(X)), self.wiring, self.wiring.kept.copy()
        passes, arguments = len(wiring.outputs), [parameters, X, neurons, result, tasks]
        if 2 * len(neurons) < passes:
            kernel, passes, unbiased = sensitivity.slopes_from_neuron, len(neurons), aligned_copy(parameters)
            unbiased[len(wiring.k_neuron) :][: len(kept)] = 0
            arguments.insert(1, unbiased)
        else:
            kernel, others = sensitivity.slopes_by_neuron, np.unique(neurons[kept[neurons] < 0])
            kept[others] = len(wiring.outputs) + np.arange(len(others))
            wiring = wiring._replace(kept=kept, first_delta=int(min(neurons.min(), wiring.inputs)))

        def job(board: np.ndarray, seat: int) -> bool:
            work = workspace(wiring, width, keep_slopes=True, spare=len(neurons))
            return kernel((self.dtype, width), board, seat, wiring, work, *arguments)

        if not together(job, tasks, len(X) * self.work_per_example * passes):
            self._sparse_runner.slopes_by_neuron(self._convert_to_sparse(parameters), X, neurons, result)

    def allocate_slope_buffers(self, row_count: int, parameter_count: int) -> SlopeBuffers:
        """Return the buffers that `slopes_by_parameter` needs for up to `row_count` examples."""
        tile_count = -(-row_count // self._widest)
        factors, slopes = zero_rows([tile_count, tile_count * parameter_count], self.dtype, self._widest)
        return SlopeBuffers(factors, slopes, parameter_count)

    def slopes_by_parameter(
        self,
        parameters: np.ndarray,
        X: np.ndarray,
        column: int,
        factor: np.ndarray,
        members: np.ndarray,
        buffers: SlopeBuffers,
    ) -> np.ndarray:
        """`factor` times one output's slopes, as (parameters, examples) with some columns of zeros at the end.

        The result is a view of `buffers`. A thread that starts late keeps a call's arguments alive after it returns,
        so arrays allocated by each call would accumulate.
        """
        tile_count = -(-len(X) // self._widest)
        task_count = self._tasks(len(X))
        factors = buffers.factors.array.ravel()
        factors[: len(X)] = factor
        factors[len(X) :] = 0
        slopes = buffers.slopes.array[: tile_count * buffers.parameter_count]
        slopes.fill(0)
        arguments = parameters, X, column, buffers.factors, members, buffers.slopes, task_count
        if self.run(sensitivity.slopes_by_parameter, self._widest, task_count, 3 * len(X), *arguments):
            return slopes.reshape(buffers.parameter_count, -1)
        sparse_parameters = self._convert_to_sparse(parameters)
        return self._sparse_runner.slopes_by_parameter(sparse_parameters, X, column, factor, members, buffers)
