"""Limit BLAS to one thread during a fit, also when fits overlap in several threads."""

import contextlib
import functools
import os
import threading
from collections.abc import Iterator
from typing import Any

type Library = Any  # a threadpoolctl.LibController


@contextlib.contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Run the body with BLAS on one thread, and restore the previous limit once no other body is running.

    BLAS's results can depend on its thread count, and its idle threads spin on the cores that the kernels need.
    """
    libraries = _find_blas_libraries()
    thread_local_counts = {library: library.num_threads for library in libraries if _is_thread_local(library)}
    token = object()
    try:
        _shared_limit.acquire(token, [library for library in libraries if library not in thread_local_counts])
        _set_thread_counts(dict.fromkeys(thread_local_counts, 1))
        yield
    finally:
        _set_thread_counts(thread_local_counts)
        _shared_limit.release(token)


class _SharedLimit:
    """A reference-counted limit on the libraries whose thread count is process-wide."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._tokens: set[object] = set()
        self._original_counts: dict[Library, int] = {}

    def acquire(self, token: object, libraries: list[Library]) -> None:
        with self.lock:
            if not self._tokens:
                self._original_counts = {library: library.num_threads for library in libraries}
            self._tokens.add(token)
            _set_thread_counts(dict.fromkeys(libraries, 1))

    def release(self, token: object) -> None:
        with self.lock:
            self._tokens.discard(token)
            if not self._tokens:
                self._restore_counts()

    def reset_after_fork(self) -> None:
        """Restore the limit in a child process, where the parent's fits never finish. `lock` was taken to fork."""
        self.lock.release()
        self._tokens.clear()
        self._restore_counts()

    def _restore_counts(self) -> None:
        _set_thread_counts(self._original_counts)
        self._original_counts = {}


_shared_limit = _SharedLimit()
if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(
        before=_shared_limit.lock.acquire,
        after_in_parent=_shared_limit.lock.release,
        after_in_child=_shared_limit.reset_after_fork,
    )


@functools.cache
def _find_blas_libraries() -> list[Library]:
    import scipy.linalg  # noqa: F401 (loads SciPy's BLAS)
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _is_thread_local(library: Library) -> bool:
    """Return True if threadpoolctl sets the thread count of `library` for the calling thread only."""
    if library.internal_api == "openblas":
        return library.threading_layer == "openmp" and os.name != "nt"  # Visual C++'s OpenMP is process-wide
    return bool(library.internal_api == "mkl")


def _set_thread_counts(thread_counts: dict[Library, int]) -> None:
    if not thread_counts:
        return
    from threadpoolctl import OpenBLASController

    # threadpoolctl ignores every thread but the first to set OpenBLAS's limit, until that one is cleared.
    OpenBLASController.clear_controlling_thread(force=True)
    for library, thread_count in thread_counts.items():
        library.set_num_threads(thread_count)
    OpenBLASController.clear_controlling_thread()
