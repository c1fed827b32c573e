"""The whole set's error as a function of the parameter vector, for the optimisers that search along a step."""

import math
from typing import Any

import numpy as np

from neurograph.errors import DivergenceError
from neurograph.graph.parameters import WEIGHT
from neurograph.training.blas_limit import limit_blas_threads
from neurograph.training.job import Job

one_blas_thread = limit_blas_threads


class Objective:
    """Points are tried on a copy of the values, so that the network only ever holds one that was accepted."""

    def __init__(self, job: Job, optimizer: str) -> None:
        self._job, self._parameters, self._optimizer = job, job.plan.parameters, optimizer
        self.is_weight = self._parameters.limits.kind[self._parameters.trainable] == WEIGHT
        self.l2 = job.settings.l2 * self.is_weight
        self.values = job.store.values.copy()

    def start(self) -> np.ndarray:
        """Where the network is, which a callback may have changed."""
        self.values[:] = self._job.store.values
        return self.values[self._parameters.trainable].astype(float)

    def has_moved(self) -> bool:
        """Whether a callback changed a value since `accept`."""
        return not np.array_equal(self.values, self._job.store.values)

    def error(self, point: np.ndarray, descent: np.ndarray | None = None) -> float:
        """The mean E, or infinity if it overflows."""
        self._parameters.assign(self.values, point)
        error = self._job.plan.runner.mean_error(self.values, self._job.examples, descent)
        return error if math.isfinite(error) else math.inf

    def penalty(self, point: np.ndarray) -> float:
        return float(self.l2 * point @ point) / 2

    def error_and_gradient(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The gradient includes that of `penalty`."""
        descent = np.zeros_like(self.values)
        error = self.error(point, descent)
        summed = self._parameters.total(descent[self._parameters.slot].astype(float))
        return error, self.l2 * point - summed / self._job.examples.total_weight

    def require_finite(self, *numbers: Any) -> None:
        if not all(np.isfinite(number).all() for number in numbers):
            raise DivergenceError(
                "The error or its slopes overflow at the present weights, which are unchanged. "
                "Standardize the data, or initialize the network again."
            )

    def accept(self, point: np.ndarray) -> None:
        job = self._job
        job.state.use(self._optimizer, 0, job.store)
        self._parameters.assign(self.values, point)
        job.store.values[:], job.state.trained = self.values, True
        job.state.epochs += 1
