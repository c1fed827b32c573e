"""How the time to train depends on the batch size, on the precision, and on how long training has gone on."""

from functools import partial

import neurograph as ng
from benchmarks.timing import fastest, ms, once, print_table, times
from benchmarks.workloads import EXAMPLES, LEARNING_RATE, WORKLOADS, data, network

BATCHES = [2, 4, 8, 16, 17, 32, 33, 64, 65, 100, 256, 1000]


def row(name: str) -> list[str]:
    single, double, adam = network(name), network(name, "float64"), ng.Adam(LEARNING_RATE)
    calls = {batch: partial(single.fit, *data(single), epochs=1, optimizer=adam, batch_size=batch) for batch in BATCHES}
    for net, dtype in (single, "float32"), (double, "float64"):
        X, Y = data(net, dtype)
        calls["fit", dtype] = partial(net.fit, X, Y, epochs=1, optimizer=adam, batch_size=WORKLOADS[name].batch)
        calls["predict", dtype] = partial(net.predict, X)
    seconds = fastest(calls, seconds=0.05)
    slowdown = (f"{seconds[call, 'float64'] / seconds[call, 'float32']:.2f}×" for call in ("fit", "predict"))
    return [name, *(ms(seconds[batch]) for batch in BATCHES), " / ".join(slowdown)]


def late_over_early() -> float:
    """Once ReLUs die, their running means decay towards the subnormal numbers, where arithmetic is slow."""
    net = ng.Network(ng.topology.layered([20, 100, 100, 1]), hidden_activation="relu", dtype="float32", seed=0)
    X, Y = data(net, rows=8)
    net.fit(X, Y, epochs=1)
    for h in net.hidden[::2]:
        net[h].bias = -100
    spells = [once(lambda: net.fit(X, Y, epochs=100)) for _ in range(200)]
    return min(spells[-5:]) / min(spells[:5])


def main() -> None:
    print_table(
        f"Milliseconds to train on {EXAMPLES:,} examples, by batch size",
        ["workload", *map(str, BATCHES), "float64 over float32, train / predict"],
        map(row, ["evolved-60", "random-1k", "small-world-500", "cascade-128", "scale-free-10k", "dense-mlp"]),
    )
    print(f"\nWith dead ReLUs, Adam's 20,000th step takes {times(late_over_early())} as long as its first.")
