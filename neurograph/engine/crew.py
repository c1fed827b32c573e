"""Threads that share out the work inside one call of a kernel.

A hand-off through Python costs more than a training step often takes. So every thread runs the same kernel, and they
claim its tasks from a board. Nobody waits for a thread that has claimed nothing: the caller does all that is left.
The tasks are the same for any number of threads, and so are the results, to the bit.
"""

import contextlib
import functools
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model

from neurograph.engine.jit import routine
from neurograph.engine.thread_count import get_thread_count

MOST_TASKS = 32  # in one phase, and so the most threads of any use
WORTH_WAKING = 2**20  # the work, in edges × lanes, that repays waking one more thread

# Each row of a board has a cache line to itself. There is one for each task, one for the tally and one for each seat.
_TALLY, _ROW = MOST_TASKS, 16
_TRIED, _DUE = 1, 2
ALARM = (0, 3)  # any thread may set board[ALARM], and all see it once the phase ends

_give_way = types.ExternalFunction("SwitchToThread" if os.name == "nt" else "sched_yield", types.int32())


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(MOST_TASKS, "neurograph")


def alone() -> np.ndarray:
    """A board for one thread."""
    return np.zeros((1, 4), np.int64)


def together[T](job: Callable[[np.ndarray, int], T], tasks: int, work: int) -> T:
    """Call `job(board, seat)` here with seat 0, and on as many other threads as `tasks` and `work` can keep busy."""
    seats = min(tasks, work // WORTH_WAKING)
    if seats < 2 or (seats := min(seats, get_thread_count())) < 2:
        return job(alone(), 0)
    board = np.zeros((_TALLY + 1 + seats, _ROW), np.int64)
    others: list[Future] = []
    # The pool's queue can outlive this call, and must not keep the arrays of `job` alive.
    pending_jobs = [job]

    def run_pending_job(board: np.ndarray, seat: int) -> None:
        for pending_job in pending_jobs.copy():
            pending_job(board, seat)

    try:
        with contextlib.suppress(RuntimeError):  # no thread can start, as when Python is shutting down
            others += (_pool(os.getpid()).submit(run_pending_job, board, seat) for seat in range(1, seats))
        return job(board, 0)
    except BaseException:  # Ctrl-C: nobody may go on changing the weights afterwards
        wait([other for other in others if not other.cancel()])
        raise
    finally:
        pending_jobs.clear()


def _atomic(emit: Callable[[ir.IRBuilder, ir.Value, ir.Value], ir.Value]) -> Callable[[np.ndarray, int, int], int]:
    @intrinsic
    def call(_: Any, board: types.Array, row: types.Integer, value: types.Integer) -> Any:
        def lower(context: Any, builder: ir.IRBuilder, signature: Any, given: Any) -> ir.Value:
            data = context.make_array(board)(context, builder, given[0]).data
            return emit(builder, builder.gep(data, [builder.mul(given[1], given[1].type(_ROW))]), given[2])

        return types.int64(board, types.int64, types.int64), lower

    return call


_add = _atomic(lambda builder, cell, value: builder.atomic_rmw("add", cell, value, "acq_rel"))
_raise_to = _atomic(lambda builder, cell, value: builder.atomic_rmw("max", cell, value, "acq_rel"))
_short_of = _atomic(lambda builder, cell, value: builder.sub(value, builder.load_atomic(cell, "acquire", 8)))


class _Tasks(types.SimpleIteratorType):
    def __init__(self, arguments: types.Tuple) -> None:
        self.arguments = arguments
        super().__init__(f"Tasks{arguments}", types.intp)


@register_model(_Tasks)
class _TasksModel(models.TupleModel):
    def __init__(self, manager: Any, tasks: _Tasks) -> None:
        super().__init__(manager, tasks.arguments)


@intrinsic
def my_tasks(_: Any, board: types.Array, seat: types.Integer, count: types.Integer) -> Any:
    """Iterate over those of a phase's `count` tasks that fall to this thread. It ends when all have been finished."""
    arguments = types.Tuple([board, types.intp, types.intp])
    signature = _Tasks(arguments)(*arguments)
    return signature, lambda context, builder, _, given: context.make_tuple(builder, arguments, given)


@lower_builtin("iternext", _Tasks)
@iternext_impl(RefType.UNTRACKED)
def _iterate(context: Any, builder: ir.IRBuilder, signature: Any, given: Any, result: Any) -> None:
    inner = types.intp(*signature.args[0].arguments)
    task = context.compile_internal(builder, _next_task, inner, cgutils.unpack_tuple(builder, given[0]))
    result.set_valid(builder.icmp_signed(">=", task, task.type(0)))
    result.yield_(task)


def _next_task(board: np.ndarray, seat: int, tasks: int) -> int:
    """−1 when there is none left."""
    if len(board) > 1:
        return _claim(board, seat, tasks)
    task = board[0, _TRIED] if board[0, _TRIED] < tasks else -1
    board[0, _TRIED] = task + 1
    return task


@routine
def _claim(board: np.ndarray, seat: int, tasks: int) -> int:
    seats, me = len(board) - _TALLY - 1, _TALLY + 1 + seat
    if board[me, _TRIED]:
        _add(board, _TALLY, 1)
    else:
        board[me, _DUE] += tasks
    due = board[me, _DUE]  # the tally at which this phase ends, which also serves as the phase's name
    while board[me, _TRIED] < tasks:
        task = (seat * tasks // seats + board[me, _TRIED]) % tasks  # the same ones each time, to keep caches warm
        board[me, _TRIED] += 1
        if _short_of(board, task, due) > 0 and _raise_to(board, task, due) < due:
            return task
    board[me, _TRIED] = looks = 0
    while _short_of(board, _TALLY, due) > 0:
        looks += 1
        if looks > 20_000:  # the thread that we wait for may need this core
            _give_way()
    return -1
