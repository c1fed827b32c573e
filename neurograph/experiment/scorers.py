"""scikit-learn's scorers, which ask an estimator for predictions, applied to predictions already made."""

import difflib
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from neurograph.data.classes import order_probabilities
from neurograph.errors import OptionError, listing
from neurograph.experiment.output_table import OutputTable


class _Regressor(RegressorMixin, BaseEstimator):
    def predict(self, outputs: OutputTable) -> np.ndarray:
        return outputs.to_array()[:, 0] if outputs.column_count == 1 else outputs.to_array()


class _Classifier(ClassifierMixin, BaseEstimator):
    """`positions` has the output of each class; for a single output, its target."""

    def __init__(self, positions: list[int]) -> None:
        self.positions = positions
        self.classes_ = np.arange(len(positions))

    def predict(self, outputs: OutputTable) -> np.ndarray:
        return np.argsort(self.positions)[outputs.decide_classes()]

    def predict_proba(self, outputs: OutputTable) -> np.ndarray:
        return order_probabilities(outputs.to_array(), self.positions)


def named_scorer(name: str) -> Any:
    if name not in (names := get_scorer_names()):
        near = difflib.get_close_matches(name, names)
        raise OptionError(
            f"metric={name!r} is not in sklearn.metrics.get_scorer_names()."
            + (f" The nearest are {listing(near)}." if near else "")
        )
    return get_scorer(name)


def apply_scorer(
    scorer: Any, targets: OutputTable, predictions: OutputTable, classifying: bool, classes: list[int] | None
) -> Any:
    positions = list(dict.fromkeys([*(classes or ()), *range(max(targets.column_count, 2))]))  # classless outputs last
    model = _Classifier(positions) if classifying else _Regressor()
    return scorer(model, predictions, model.predict(targets))
