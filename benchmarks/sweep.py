"""Every public call on a tiny, a usual and a ten times larger graph, of four shapes that nothing was tuned to.

A call's steepness is how much more the larger graph costs than the usual one, over the same for `DiGraph.copy()`.
"""

import contextlib
import gc
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import matplotlib

from benchmarks.calls import CALLS, CHOSEN, Call, Case, NotApplicableError
from benchmarks.shapes import SHAPES
from benchmarks.timing import ms, once, print_table

TINY, USUAL, LARGE = 30, 5_000, 50_000
LEAST_BYTES = 2**16  # less than this is noise


class Cost(NamedTuple):
    seconds: float
    bytes: int


def cost(prepare: Callable[[Case], Call], case: Case, seconds: float) -> Cost:
    """The best time of as many turns as fit in `seconds`, from 2 to 9; and the peak of memory."""
    times, until = list[float](), time.perf_counter() + seconds
    while len(times) < 2 or (len(times) < 9 and time.perf_counter() < until):
        call = prepare(case)
        gc.collect()
        times.append(once(call))
    call = prepare(case)
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Cost(min(times), max(peak, LEAST_BYTES))


def costs(prepare: Callable[[Case], Call], cases: dict[str, list[Case]], seconds: float) -> dict[str, list[Cost]]:
    found = {}
    for shape, sizes in cases.items():
        with contextlib.suppress(NotApplicableError):
            found[shape] = [cost(prepare, case, seconds) for case in sizes]
    return found


def growth(found: dict[str, list[Cost]], unit: int) -> dict[str, float]:
    return {shape: large[unit] / usual[unit] for shape, (_, usual, large) in found.items()}


def slowest(found: dict[str, list[Cost]]) -> list[str]:
    return [ms(max(each.seconds for each in size)) for size in zip(*found.values(), strict=True)]


def rows(folder: str) -> Iterator[list[str]]:
    cases = {
        name: [Case(shape(edges), Path(tempfile.mkdtemp(dir=folder))) for edges in (TINY, USUAL, LARGE)]
        for name, shape in SHAPES.items()
    }
    gc.freeze()  # or the large cases would slow each collection
    plain = costs(lambda case: case.G.copy, cases, seconds=2)
    yield ["DiGraph.copy()", *slowest(plain), *(f"×{max(growth(plain, unit).values()):.0f}" for unit in (0, 1))]
    for name, prepare in CALLS.items():
        if name.startswith(tuple(CHOSEN) or ""):
            cells = slowest(found := costs(prepare, cases, seconds=0.3))
            for unit in 0, 1:
                steepest = max((own / growth(plain, unit)[shape], shape) for shape, own in growth(found, unit).items())
                cells.append("{:.2f}, {}".format(*steepest))
            yield [name, *cells]
    gc.unfreeze()


def main() -> None:
    matplotlib.use("Agg")
    header = ["call", *(f"{edges:,} edges" for edges in (TINY, USUAL, LARGE)), "steepness of time", "of memory"]
    with tempfile.TemporaryDirectory() as folder:
        print_table("Milliseconds for the slowest shape, and the greatest steepness", header, rows(folder))
