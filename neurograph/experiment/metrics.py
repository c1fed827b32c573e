"""What `metric=` means, for `compare` and `ablate`."""

import contextlib
import math
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neurograph.errors import OptionError
from neurograph.experiment.output_table import OutputTable
from neurograph.graph.records import as_number


def accuracy(targets: OutputTable, predictions: OutputTable) -> float:
    return float(np.mean(targets.decide_classes() == predictions.decide_classes()))


def r2(targets: np.ndarray, predictions: np.ndarray) -> float:
    """Averaged over the outputs."""
    missed, spread = ((targets - predictions) ** 2).mean(axis=0), targets.var(axis=0)
    return float(np.mean(1 - np.divide(missed, spread, out=np.sign(missed), where=spread > 0)))


OWN = {"accuracy": accuracy, "r2": r2}  # which need no scikit-learn


@dataclass(frozen=True)
class Metric:
    """`rule` is a function of (targets, predictions), or one of scikit-learn's scorers."""

    name: str
    rule: Any
    classifying: bool
    named: bool = False  # and so known to be higher for better

    def score(self, targets: OutputTable, predictions: OutputTable, classes: list[int] | None = None) -> float:
        """`classes` is from `assign_classes`, so that a scorer's positive class does not depend on the wiring."""
        with np.errstate(over="ignore"):
            value = self._apply(targets, predictions, classes)
        # A tensor of no dimensions is a number too.
        if math.isnan(score := as_number(value.item() if getattr(value, "ndim", None) == 0 else value)):
            raise OptionError(f"metric must give one number, other than NaN, but {self.name} gave {value!r:.80}.")
        return score

    def _apply(self, targets: OutputTable, predictions: OutputTable, classes: list[int] | None) -> Any:
        if self.rule is accuracy:
            return accuracy(targets, predictions)
        if not _is_scorer(self.rule):
            return self.rule(targets.to_array(), predictions.to_array())
        from neurograph.experiment.scorers import apply_scorer  # scikit-learn is optional

        return apply_scorer(self.rule, targets, predictions, self.classifying, classes)

    def rehearse(self, targets: OutputTable, classes: list[int] | None = None) -> None:
        """Refuse a metric that cannot score these targets, or that prefers bad predictions to good ones."""
        if self.rule is accuracy:
            return
        centre = 1 / max(targets.column_count, 2) if self.classifying else targets.to_array().mean(axis=0)

        def trial(rows: Any) -> float:  # a little blurred, since a logarithm cannot take a probability of 0
            blurred = replace(
                targets, compute_rows=lambda part: 0.99 * targets.compute_rows(rows[part]) + 0.01 * centre
            )
            return self.score(targets, blurred, classes)

        rows = np.arange(targets.row_count)
        first = targets.reduce_rows(lambda chunk: chunk[:, 0].copy())
        bad = []
        with warnings.catch_warnings(action="ignore"):  # they would be about predictions that the user never made
            try:
                good = trial(rows)
            except OptionError:
                if self.named:  # it gave NaN, as a likelihood ratio may for predictions with no false positive
                    return
                raise
            except (ValueError, TypeError, IndexError, AttributeError) as error:
                raise OptionError(f"The metric {self.name} cannot score this y: {error}\n{self._advice()}") from error
            for wrong in np.roll(rows, 1), np.full_like(rows, first.argmin()), np.full_like(rows, first.argmax()):
                with contextlib.suppress(Exception):  # a correlation, say, is not defined for a constant
                    bad.append(trial(wrong))
        if not self.named and bad and min(bad) >= good and max(bad) > good:
            raise OptionError(f"The metric {self.name} is lower for better predictions. {self._advice()}")

    def _advice(self) -> str:
        if str(getattr(self.rule, "__module__", "")).startswith("sklearn.") and not _is_scorer(self.rule):
            from sklearn.metrics import get_scorer_names

            stem = self.name.removesuffix("_score")
            if names := [name for name in get_scorer_names() if name.removeprefix("neg_").startswith(stem)]:
                return f"Pass its scorer's name: metric={' or '.join(map(repr, names[:3]))}."
        return (
            "Pass the name of a scikit-learn scorer that suits the task, or a function of (targets, predictions), "
            "both (examples, outputs), that is higher for better."
        )


def read_metric(metric: Any, classifying: bool) -> Metric:
    if metric is None:
        metric = "accuracy" if classifying else "r2"
    if callable(metric):
        return Metric(getattr(metric, "__name__", "score").replace("<lambda>", "score"), metric, classifying)
    if not isinstance(metric, str):
        raise OptionError(f"metric must be a scorer's name or a function of (targets, predictions), not {metric!r}.")
    if metric == "accuracy" and not classifying:
        raise OptionError("metric='accuracy' needs classes, but this is regression. Try 'r2'.")
    return Metric("R²" if metric == "r2" else metric, OWN.get(metric) or _named_scorer(metric), classifying, named=True)


def _named_scorer(name: str) -> Any:
    try:
        from neurograph.experiment.scorers import named_scorer
    except ImportError:
        raise OptionError(f"metric={name!r} needs scikit-learn; only 'accuracy' and 'r2' do not.") from None
    return named_scorer(name)


def _is_scorer(rule: Any) -> bool:
    return type(rule).__module__.startswith("sklearn.metrics")
