"""Recover the metric and the test fraction of a version 1 results file, whose header has only their digests."""

import contextlib
import hashlib
import math
from collections.abc import Iterator
from typing import Any

from neurograph.experiment.intervals import infer_row_count
from neurograph.experiment.trial import Record


def recover_metric(digest: Any, records: list[Record]) -> str:
    """Return the name of the metric that has `digest`, or "score" if it was a function."""
    if digest == _compute_digest(None):  # the default, which depended on the task
        scores = [record["score"] for record in records if not record["diverged"]]
        return "accuracy" if scores and all(map(_is_proportion, scores)) else "R²"
    name = next((name for name in _generate_metric_names() if _compute_digest(name) == digest), "score")
    return "R²" if name == "r2" else name


def recover_test_fraction(digest: Any) -> float:
    """Return the fraction that has `digest`, or NaN unless it has at most four decimals or a denominator up to 100."""
    for denominator in *range(2, 101), 10_000:
        for numerator in range(1, denominator):
            for fraction in numerator / denominator, 1 - numerator / denominator:
                if _compute_digest(fraction) == digest:
                    return fraction
    return math.nan


def _compute_digest(value: str | float | None) -> str:
    return hashlib.sha256(f"{value!r}\0".encode()).hexdigest()[:20]


def _is_proportion(score: float) -> bool:
    """Return True if `score` is exactly a count of rows divided by a row count, which an R² almost never is."""
    row_count = infer_row_count([score])
    return 0 <= score <= 1 and round(score * row_count) / row_count == score


def _generate_metric_names() -> Iterator[str]:
    yield from ("accuracy", "r2")
    with contextlib.suppress(ImportError):  # scikit-learn is optional
        from sklearn.metrics import get_scorer_names

        yield from get_scorer_names()
