"""How many threads this process may keep busy."""

import functools
import os

THREAD_LIMIT_VARIABLES = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS")


def get_thread_count() -> int:
    """Return the least of `OMP_NUM_THREADS`, `NUMBA_NUM_THREADS`, the CPU affinity and a container's CPU quota.

    A variable that is not a positive integer sets no limit. The variables and the affinity are read at each call.
    """
    cpu_count = os.process_cpu_count() or 1
    thread_count = cpu_count
    for variable in THREAD_LIMIT_VARIABLES:
        value = os.environ.get(variable, "").split(",")[0].strip()  # OpenMP takes a count for each nesting level
        if value.isdecimal() and int(value) > 0:
            thread_count = min(thread_count, int(value))
    if thread_count == 1:
        return 1
    return min(thread_count, _apply_cpu_quota(cpu_count))


@functools.cache
def _apply_cpu_quota(cpu_count: int) -> int:
    """Return `cpu_count`, lowered to the container's CPU quota.

    Cached, because joblib reads files. Its count includes the affinity, so the cache is keyed by `cpu_count`.
    """
    try:
        import joblib  # slow to import
    except RuntimeError:  # it registers an exit handler, which fails during interpreter shutdown
        return 1
    return min(cpu_count, joblib.cpu_count())
