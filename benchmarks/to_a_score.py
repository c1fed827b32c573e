"""The time for an estimator's whole `fit` to reach a held-out score, beside scikit-learn's MLP."""

import statistics
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from sklearn.datasets import load_digits, make_friedman1
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import scale

from benchmarks.timing import fastest, ms, print_table, times
from neurograph.sklearn import GraphClassifier, GraphRegressor

EPOCHS = sorted({round(1.25**i) for i in range(26)})
SEEDS = range(3)


def time_to(target: float, make: Callable[[int], Any], tables: list) -> float:
    """That of the shortest fit that reaches it."""
    X, X_test, y, y_test = tables
    for epochs in EPOCHS:
        if make(epochs).fit(X, y).score(X_test, y_test) >= target:
            return fastest({"fit": partial(make(epochs).fit, X, y)}, rounds=2, seconds=0.1)["fit"]
    return float("inf")


def row(name: str, X: Any, y: Any, target: float, ours: type, theirs: type) -> list[str]:
    makers = [
        lambda seed, epochs: ours(epochs=epochs, validation=None, standardize=False, random_state=seed),
        lambda seed, epochs: theirs(max_iter=epochs, random_state=seed),
        lambda seed, epochs: theirs(max_iter=epochs, learning_rate_init=0.01, random_state=seed),
    ]
    splits = [train_test_split(scale(X), y, random_state=seed) for seed in SEEDS]
    seconds = [statistics.median(time_to(target, partial(make, s), splits[s]) for s in SEEDS) for make in makers]
    return [f"{name} {target}", *map(ms, seconds), " / ".join(times(time / seconds[0]) for time in seconds[1:])]


def main() -> None:
    X, y = make_friedman1(5000, noise=1, random_state=0)
    cases = [
        ("digits, accuracy", *load_digits(return_X_y=True), 0.965, GraphClassifier, MLPClassifier),
        ("Friedman's first table, R²", X, scale(y), 0.94, GraphRegressor, MLPRegressor),
    ]
    with warnings.catch_warnings(action="ignore"):  # that it has not converged
        print_table(
            "Milliseconds to reach a held-out score, the median of three splits",
            ["data and score", "neurograph", "MLP", "MLP at rate 0.01", "lead"],
            (row(*case) for case in cases),
        )
