"""Levenberg and Marquardt's method: Gauss and Newton's step, damped by λ until it lowers the error."""

import numpy as np

from neurograph.errors import OptionError
from neurograph.graph.plan import Plan
from neurograph.training.job import Job, Report
from neurograph.training.objective import Objective

MOST_PARAMETERS = 5000  # JᵀJ then takes 200 MB, and each solve about a second
VALUES_PER_CHUNK = 2**19  # of J
FACTOR = 10  # by which λ falls and rises: Marquardt's own, which solves two spirals more often than gentler rules


def require_least_squares(plan: Plan) -> None:
    if plan.loss != "squared":
        raise OptionError(
            f"LevenbergMarquardt needs the squared error, but the loss is {plan.loss!r}. "
            "Use LBFGS, or make the network with loss='squared'."
        )
    if len(plan.parameters.free) > MOST_PARAMETERS:
        raise OptionError(
            f"LevenbergMarquardt takes up to {MOST_PARAMETERS:,} trainable parameters, and this network has "
            f"{len(plan.parameters.free):,}. Use LBFGS or Adam."
        )


def run(job: Job, epochs: int, report: Report) -> None:
    objective, curvature = Objective(job, "levenberg_marquardt"), _Curvature(job)
    for epoch in range(epochs):
        point = objective.start()
        error, gradient = objective.error_and_gradient(point)
        H = curvature.at(objective.values)
        H.flat[:: len(H) + 1] += objective.l2
        objective.require_finite(error, gradient, H.diagonal())
        damping = job.state.damping if job.state.optimizer == "levenberg_marquardt" else 0
        found = _step(objective, job.plan.parameters.bounds, point, error, gradient, H, damping)
        if found is None:
            if not epoch:  # it began at the optimum
                report([error])
            return
        objective.accept(found[0])
        job.state.damping = found[1]
        if report([error]):
            return


def _step(
    objective: Objective,
    bounds: tuple[np.ndarray, np.ndarray],
    point: np.ndarray,
    error: float,
    gradient: np.ndarray,
    H: np.ndarray,
    damping: float,
) -> tuple[np.ndarray, float] | None:
    """A better point and the next λ, or None if no step that the precision can hold finds one."""
    from scipy.linalg.lapack import dposv  # slow to import

    moving = point != np.where(gradient > 0, *bounds)  # the rest press against a bound
    if not gradient[moving].any():
        return None
    inner, value = H if moving.all() else H[np.ix_(moving, moving)], error + objective.penalty(point)
    largest, epsilon = float(inner.diagonal().max()), float(np.finfo(objective.values.dtype).eps)
    # λ left from other data must not be so large that the first step is lost in rounding.
    damping = max(min(damping or largest, largest), 1e-15 * largest, 1e-300)
    while damping < np.inf:
        damped, step = inner.copy(), np.zeros_like(point)
        damped.flat[:: len(damped) + 1] += damping
        _, step[moving], failed = dposv(damped.T, -gradient[moving], overwrite_a=True)
        trial = (point + step).clip(*bounds)
        if not failed and -gradient @ step <= 64 * epsilon * value:  # too small a gain for the error to show
            before, after = (np.linalg.norm(g[moving]) for g in (gradient, objective.error_and_gradient(trial)[1]))
            return (trial, damping / FACTOR) if after < before / 2 else None
        if not failed and objective.error(trial) + objective.penalty(trial) < value:
            return trial, damping / FACTOR
        damping *= FACTOR
    return None


class _Curvature:
    """The mean of JᵀJ, summed a chunk of examples at a time."""

    def __init__(self, job: Job) -> None:
        plan, parameters = job.plan, job.plan.parameters
        self._job, self._size = job, len(parameters.free)
        # A member's slope is δ of its target times o of its source, which for a bias is 1.
        source = np.concatenate([plan.source, np.full(len(plan.order), -1)])[parameters.learns]
        target = np.concatenate([plan.target, np.arange(len(plan.order))])[parameters.learns]
        self._members = np.stack([source, target, parameters.owner], axis=1).astype(np.intp)
        self._rows = max(VALUES_PER_CHUNK // (max(self._size, 1) * 64), 4) * 64

    def at(self, values: np.ndarray) -> np.ndarray:
        from scipy.linalg.blas import dsyrk

        (X, Y, weight), runner = self._job.examples, self._job.plan.runner
        H = np.zeros((self._size, self._size), order="F")
        buffers = runner.allocate_slope_buffers(min(self._rows, len(X)), self._size)
        for first in range(0, len(X) if self._size else 0, self._rows):
            rows = slice(first, first + self._rows)
            counts = ~np.isnan(Y[rows]) * (np.sqrt(weight[rows, None]) if len(weight) else runner.dtype.type(1))
            for column in range(len(runner.wiring.outputs)):
                factor = counts[:, min(column, Y.shape[1] - 1)]  # a column of class indices serves every output
                J = runner.slopes_by_parameter(values, X[rows], column, factor, self._members, buffers)
                H = dsyrk(1 / self._job.examples.total_weight, J.T, 1.0, H, trans=True, overwrite_c=True)
        H += np.triu(H, 1).T
        return H.T
