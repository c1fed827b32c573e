"""L-BFGS: SciPy's search, on our gradient."""

import math
from typing import Any

import numpy as np

from neurograph.training.job import Job, Report
from neurograph.training.objective import Objective

REMEMBERED_STEPS = 20


class Search:
    """With an L1 penalty, each weight is searched for as w⁺ − w⁻ with both from 0 up. That is smooth, and reaches 0."""

    def __init__(self, job: Job, report: Report) -> None:
        self._objective, self._report, self._l1 = Objective(job, "lbfgs"), report, job.settings.l1
        self._split = self._objective.is_weight & (self._l1 > 0)
        low, high = job.plan.parameters.bounds
        self._low, self._high = self._parts(low, high), self._parts(high, low)
        self._error = self._latest_error = self._worst = math.inf
        self._stopped, self._epochs = False, 0

    def run(self, epochs: int) -> None:
        from scipy.optimize import Bounds, minimize  # slow to import

        objective, before = self._objective, -1
        # Where its memory has misled it, as at a ReLU's kink, a fresh start often gets further.
        while before < self._epochs < epochs and not self._stopped:
            start, before = objective.start(), self._epochs
            self._error, gradient = objective.error_and_gradient(start)
            objective.require_finite(self._error, gradient)
            if len(start):
                self._worst = self._evaluate(parts := self._parts(start, start))[0]
                bounded = np.isfinite(self._low).any() or np.isfinite(self._high).any()
                minimize(
                    self._evaluate,
                    parts,
                    jac=True,
                    method="L-BFGS-B",
                    bounds=Bounds(self._low, self._high) if bounded else None,
                    callback=self._accept,
                    options={
                        "maxiter": epochs - before,
                        "maxfun": 2**31 - 1,
                        "ftol": 0,
                        "gtol": 0,
                        "maxcor": REMEMBERED_STEPS,
                    },
                )
        if not self._epochs:  # it began at the optimum
            self._report([self._error])

    def _parts(self, for_plus: np.ndarray, for_minus: np.ndarray) -> np.ndarray:
        plus = np.where(self._split, np.maximum(for_plus, 0), for_plus)
        return np.concatenate([plus, np.maximum(-for_minus[self._split], 0)])

    def _point(self, parts: np.ndarray) -> np.ndarray:
        point = parts[: len(self._split)].copy()
        point[self._split] -= parts[len(self._split) :]
        return point

    def _evaluate(self, parts: np.ndarray) -> tuple[float, np.ndarray]:
        point, split, l1 = self._point(parts), self._split, self._l1
        self._latest_error, gradient = self._objective.error_and_gradient(point)
        if not (math.isfinite(self._latest_error) and np.isfinite(gradient).all()):
            return 2 * self._worst + 1, np.zeros_like(parts)  # the line search backs off from this, but not from ∞
        value = self._latest_error + self._objective.penalty(point)
        if not l1:
            return value, gradient
        size = parts[: len(split)][split].sum() + parts[len(split) :].sum()
        return value + l1 * size, np.concatenate([gradient + l1 * split, l1 - gradient[split]])

    def _accept(self, intermediate_result: Any) -> None:  # SciPy goes by this argument's name
        if not intermediate_result.fun < self._worst:
            raise StopIteration
        self._objective.accept(self._point(intermediate_result.x))
        presented, self._error, self._worst = self._error, self._latest_error, intermediate_result.fun
        self._epochs, self._stopped = self._epochs + 1, self._report([presented])
        if self._stopped or self._objective.has_moved():
            raise StopIteration
