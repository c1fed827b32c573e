"""Where a study runs when the user does not say."""

import atexit
import contextlib
import functools
import multiprocessing
import os
import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from multiprocessing.connection import Connection
from typing import Any

from neurograph.errors import OptionError
from neurograph.options import whole
from neurograph.training import get_thread_count

IDLE_SECONDS = 120  # for which workers stay, since starting them costs more than a small study
PARENT_POLL_SECONDS = 0.5
THREAD_COUNT_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

_idle: dict[tuple[int, int, str], Any] = {}  # at most one pool, by its parent process, its size and their threads
_lock = threading.Lock()
atexit.register(_idle.clear)  # while the modules that a pool needs to tidy up still exist


class _Inline(Executor):
    def submit(self, fn: Callable, /, *args: Any, **kwargs: Any) -> Future:
        future: Future = Future()
        future.set_result(fn(*args, **kwargs))
        return future


def check_executor(executor: Any, workers: Any) -> None:
    if executor is not None and workers is not None:
        raise OptionError("Give executor or workers, not both: an executor has workers of its own.")
    if not (executor is None or hasattr(executor, "get_executor") or callable(getattr(executor, "submit", None))):
        raise OptionError(f"executor must be a concurrent.futures.Executor or a Dask Client, not {executor!r}.")
    if workers is not None:
        whole("workers", workers)


@contextlib.contextmanager
def running(executor: Any, workers: int | None, tasks: int) -> Iterator[Executor]:
    """The user's executor, which stays open; or else a process for each allowed thread, unless one would do."""
    if executor is not None:
        yield executor.get_executor() if hasattr(executor, "get_executor") else executor
        return
    thread_count = get_thread_count()
    size = min(workers or thread_count, tasks)
    if size <= 1 or multiprocessing.current_process().daemon:  # a daemon may not have children
        yield _Inline()
        return
    # Unlike the standard pools, loky's neither forks nor runs the user's script again. It is slow to import.
    from joblib.externals import loky

    threads = str(max(thread_count // size, 1))
    with _lock:
        pool = _idle.pop(key := (os.getpid(), size, threads), None)
    if pool is None or not _works(pool):
        pool = loky.ProcessPoolExecutor(
            size,
            timeout=IDLE_SECONDS,
            initializer=_start_parent_monitor,
            initargs=(os.getpid(), _get_liveness_pipe(os.getpid())[0]),
            env=dict.fromkeys(THREAD_COUNT_VARIABLES, threads),
        )
    try:
        yield pool
    except BaseException:
        _kill(pool)  # or Ctrl-C would wait for the runs in progress
        raise
    with _lock:
        _idle.clear()  # a pool that is dropped stops its workers
        _idle[key] = pool


@functools.cache
def _get_liveness_pipe(process_id: int) -> tuple[Connection, Connection]:
    """Return the read and write ends of a pipe that carries no data, and closes when this process terminates."""
    return multiprocessing.Pipe(duplex=False)


def _start_parent_monitor(parent_id: int, read_end: Connection) -> None:
    """Make this worker, busy or idle, exit when its parent terminates. A killed parent cannot stop its workers."""

    def exit_with_parent() -> None:
        # Each check covers the other's gap: a fork of the parent keeps the pipe open, and Windows does not reparent.
        with contextlib.suppress(OSError):
            while os.getppid() == parent_id and not read_end.poll(PARENT_POLL_SECONDS):
                pass
        os._exit(1)

    threading.Thread(target=exit_with_parent, name="neurograph-parent-monitor", daemon=True).start()


def _kill(pool: Any) -> None:
    """loky drops the waiting tasks but keeps their numbers, and then its own thread can die looking one up."""
    with contextlib.suppress(queue.Empty):
        while True:
            pool._work_ids.get_nowait()
    pool.shutdown(kill_workers=True)


def _works(pool: Executor) -> bool:
    """A worker may have been killed since the last study."""
    try:
        return pool.submit(bool, 1).result()
    except BrokenExecutor:
        return False
