"""The ranking of a study's topologies, and confidence intervals for their mean scores and paired differences."""

import math
import re
from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from neurograph.experiment.trial import Record

PROPORTION_METRICS = re.compile("accuracy|precision|recall|f1|jaccard|roc_auc")
MAX_INFERRED_ROW_COUNT = 1_000_000
ASSUMED_TEST_FRACTION = 0.5  # where it is unknown; a larger fraction gives wider intervals
TIE_TOLERANCE = 1e-14  # values whose range is below this fraction of the scores differ only by rounding


class Estimate(NamedTuple):
    value: float
    low: float = math.nan
    high: float = math.nan


class ScoreTable:
    """The scores of a study by topology and seed, with `failure_score` in place of each diverged run's."""

    def __init__(
        self,
        records: list[Record],
        metric: str,
        test: float,
        test_row_count: int | None,
        confidence: float,
        corrected: bool,
    ) -> None:
        self.metric = metric
        self.confidence = confidence
        self.corrected = corrected
        self.runs: dict[Hashable, list[Record]] = {}
        for record in records:
            self.runs.setdefault(record["name"], []).append(record)

        finite_scores = [record["score"] for record in records if not record["diverged"]]
        self._min_score, self._max_score = _get_score_bounds(metric, finite_scores)
        self._is_proportion = self._min_score == 0
        self._test_fraction = ASSUMED_TEST_FRACTION if math.isnan(test) else test
        self._test_row_count = test_row_count or (infer_row_count(finite_scores) if self._is_proportion else 1)
        self.failure_score = _compute_failure_score(finite_scores, is_bounded=self._max_score == 1)
        self.scores = {
            name: {run["seed"]: self.failure_score if run["diverged"] else run["score"] for run in runs}
            for name, runs in self.runs.items()
        }

    def rank_topologies(self) -> list[Hashable]:
        """Return the names by increasing fraction of diverged runs, and then by decreasing mean score."""

        def get_sort_key(name: Hashable) -> tuple[float, float]:
            failure_rate = sum(run["diverged"] for run in self.runs[name]) / len(self.runs[name])
            return failure_rate, -float(np.mean(list(self.scores[name].values())))

        return sorted(self.runs, key=get_sort_key)

    def estimate_mean(self, name: Hashable) -> Estimate:
        """Return the mean score of `name`, with an interval that holds together with those of the other topologies."""
        scores = np.array(list(self.scores[name].values()), float)
        variance = max(_compute_variance(scores, scores), self._compute_min_variance(scores))
        return self._compute_interval(scores, variance, len(self.runs), self._min_score, self._max_score)

    def estimate_difference(self, name: Hashable, baseline: Hashable) -> Estimate:
        """Return the mean of `name` minus `baseline` over their common seeds, with its interval.

        The intervals of all pairs hold together, so `baseline` may be chosen after seeing the scores.
        """
        if name == baseline:
            return Estimate(0.0, 0.0, 0.0)
        seeds = [seed for seed in self.scores[name] if seed in self.scores[baseline]]
        if not seeds:
            return Estimate(math.nan)
        scores = np.array([self.scores[name][seed] for seed in seeds], float)
        baseline_scores = np.array([self.scores[baseline][seed] for seed in seeds], float)
        differences = scores - baseline_scores
        variance = _compute_variance(differences, np.append(scores, baseline_scores))
        if not variance:  # tied differences do not show that pairing removes all of the variance
            variance = _compute_variance(scores, scores) + _compute_variance(baseline_scores, baseline_scores)
        variance = max(variance, self._compute_min_variance(differences))
        score_range = self._max_score - self._min_score
        return self._compute_interval(differences, variance, math.comb(len(self.runs), 2), -score_range, score_range)

    def _compute_min_variance(self, values: np.ndarray) -> float:
        """Return the binomial variance of a proportion of the test rows, or 0 if the metric is no proportion.

        A few discrete scores often coincide, so their sample variance can be far too low. Two classifiers whose
        accuracies differ by d disagree on at least that proportion of the rows, so the bound applies to d too.
        """
        if not self._is_proportion:
            return 0.0
        row_count = self._test_row_count
        proportion = (abs(float(values.mean())) * row_count + 1) / (row_count + 2)  # Laplace's rule: never 0 or 1
        return proportion * (1 - proportion) / row_count

    def _compute_interval(
        self, values: np.ndarray, variance: float, interval_count: int, lower_bound: float, upper_bound: float
    ) -> Estimate:
        from scipy.special import stdtrit  # slow to import

        mean = float(values.mean())
        if len(values) < 2 or not variance > 0:
            return Estimate(mean)
        error_rate = 1 - self.confidence
        variance_factor = 1 / len(values)
        if self.corrected:
            error_rate /= interval_count  # Bonferroni
            variance_factor += self._test_fraction / (1 - self._test_fraction)  # Nadeau and Bengio
        half_width = -float(stdtrit(len(values) - 1, error_rate / 2)) * math.sqrt(variance * variance_factor)
        return Estimate(mean, max(mean - half_width, lower_bound), min(mean + half_width, upper_bound))


def infer_row_count(proportions: Iterable[float]) -> int:
    """Return a lower bound on the number of rows that `proportions` were counted over: their largest denominator."""
    fractions = (Fraction(float(value)).limit_denominator(MAX_INFERRED_ROW_COUNT) for value in set(proportions))
    return max((fraction.denominator for fraction in fractions), default=1)


def _get_score_bounds(metric: str, scores: list[float]) -> tuple[float, float]:
    """Return the range of `metric`. The scores must lie in it, since a user's own `accuracy` may be a percentage."""
    min_score = 0.0 if PROPORTION_METRICS.search(metric) else -math.inf
    if (min_score == 0 or metric == "R²") and all(min_score <= score <= 1 for score in scores):
        return min_score, 1.0
    return -math.inf, math.inf


def _compute_failure_score(scores: list[float], is_bounded: bool) -> float:
    """Return the score of a diverged run, which is no better than any of `scores`."""
    if not scores:
        return math.nan
    if is_bounded:  # 0 is no correct row, or the R² of predicting the mean
        return min(min(scores), 0.0)
    return min(scores) - (max(scores) - min(scores))


def _compute_variance(values: np.ndarray, scores: np.ndarray) -> float:
    """Return the sample variance of `values`, or 0 if they differ only by the rounding error of `scores`."""
    if not np.ptp(values) > TIE_TOLERANCE * np.abs(scores).max():
        return 0.0
    with np.errstate(over="ignore"):  # a run can come close to overflow without diverging
        return float(np.var(values, ddof=1))
