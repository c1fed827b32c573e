"""A new process that imports the library and fits XOR."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from benchmarks.timing import fastest, once, print_table, times

BASELINE = "import numba, networkx"
XOR = """
import neurograph as ng
ng.Network(ng.topology.layered([2, 4, 1]), seed=0).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        run = partial(subprocess.run, check=True, env=os.environ | {"NUMBA_CACHE_DIR": cache})
        baseline, xor = (partial(run, [sys.executable, "-c", script]) for script in (BASELINE, XOR))
        cold = once(xor)
        seconds = fastest({f"`{BASELINE}`": baseline, "XOR": xor}, rounds=5) | {"XOR, compiling first": cold}
    rows = ([name, f"{time:.2f}", times(time / seconds[f"`{BASELINE}`"])] for name, time in seconds.items())
    print_table("A new process", ["script", "seconds", "ratio"], rows)
