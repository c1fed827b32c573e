"""The textbooks' rule, with an update after every example, beside FANN. Array libraries are far slower at it."""

from functools import partial

import numpy as np

import neurograph as ng
from benchmarks.peers import with_fann
from benchmarks.timing import fastest, print_table, times
from benchmarks.workloads import CHOSEN, LEARNING_RATE, data, network

ROWS = 1024


def row(name: str) -> list[str]:
    net = network(name)
    X, Y = data(net, rows=ROWS)
    fann = with_fann.listed(net, X, Y, batch=1)
    np.testing.assert_allclose(np.asarray(fann.predict()), net.predict(X), atol=1e-3)
    optimizers = {"SGD": ng.SGD(LEARNING_RATE), "Adam": ng.Adam(LEARNING_RATE)}
    calls = {key: partial(net.copy().fit, X, Y, epochs=1, optimizer=o, batch_size=1) for key, o in optimizers.items()}
    seconds = fastest(calls | {"FANN": fann.epoch})
    leads = (times(seconds["FANN"] / seconds[key]) for key in optimizers)
    return [name, *(f"{1e6 * time / ROWS:.3g}" for time in seconds.values()), *leads]


def main() -> None:
    header = ["workload", "SGD", "Adam", "FANN (SGD)", "lead, SGD", "lead, Adam"]
    print_table("Microseconds an example at batch_size=1", header, map(row, CHOSEN))
