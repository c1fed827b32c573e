"""Run the named benchmarks, or all of them, and print their tables."""

import argparse
import importlib
import platform

import numba

from benchmarks.workloads import CHOSEN, WORKLOADS
from neurograph.engine.lanes import register_bytes
from neurograph.engine.thread_count import get_thread_count

SECTIONS = [
    "minibatch",
    "per_example",
    "batches",
    "features",
    "to_a_score",
    "small_calls",
    "startup",
    "memory",
    "laboratory",
    "significance",
    "files",
    "pictures",
    "sweep",
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="section", help=", ".join(SECTIONS))
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, help="the workloads to time beside the peers")
    parser.add_argument("--calls", nargs="+", default=[], help="the beginnings of the names of the calls to sweep")
    arguments = parser.parse_args()
    chosen, CHOSEN[:] = arguments.sections or SECTIONS, arguments.only or CHOSEN
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"there is no section {', '.join(unknown)}")
    if arguments.calls:
        importlib.import_module("benchmarks.calls").CHOSEN[:] = arguments.calls
    machine = f"{platform.machine()}, {get_thread_count()} threads"
    print(f"{machine}, {8 * register_bytes()}-bit vectors, Numba {numba.__version__}")
    for section in chosen:
        importlib.import_module(f"benchmarks.{section}").main()
