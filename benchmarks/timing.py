"""Timing on a noisy machine, and printing the results."""

import time
from collections.abc import Callable, Iterable


def once(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def fastest(calls: dict[str, Callable[[], object]], rounds: int = 3, seconds: float = 0.25) -> dict[str, float]:
    """Each call's best time. They take turns, so that a slow spell of the machine falls on all of them."""
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(rounds):
        for name, call in calls.items():
            time.sleep(0.1)  # lets the previous tool's threads stop spinning
            until = time.perf_counter() + seconds
            while True:
                best[name] = min(best[name], once(call))
                if time.perf_counter() > until:
                    break
    return best


def ms(seconds: float) -> str:
    return f"{1e3 * seconds:,.0f}" if seconds >= 0.1 else f"{1e3 * seconds:.3g}"


def times(ratio: float) -> str:
    return f"{ratio:.0f}×" if ratio >= 10 else f"{ratio:.1f}×"


def print_table(title: str, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    """As Markdown, a row as soon as it is ready."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
