"""Hold backpropagation to finite differences."""

from typing import Any

import numpy as np

from neurograph.data.examples import read_examples
from neurograph.errors import GradientError
from neurograph.network import Missing, Network, model_of
from neurograph.options import real, whole

STEPS = (1e-5, 1e-6, 1e-4, 1e-7, 1e-8, 1e-3)  # a later one is tried where a kink or rounding spoils those before


def check_gradients(
    net: Network, X: Any, y: Any, *, tolerance: float = 1e-5, sample: int = 2000, missing: Missing = "error"
) -> float:
    """Compare `net.gradients` with central differences of `net.evaluate`, and return the largest relative error.

    It works on a float64 copy whose parameters are moved a little, since at a kink, such as that of a ReLU whose
    net is exactly 0, the two may rightly differ. Differences smaller than the rounding of the loss are not counted.

    Parameters
    ----------
    tolerance : float
        The relative error to accept.
    sample : int
        The most parameters to check. Each costs two passes over the examples.
    missing : {"error", "ignore"}
        As for `fit`.

    Raises
    ------
    GradientError
        If the tolerance is exceeded. The message names the parameter.

    Examples
    --------
    >>> net = ng.Network(ng.topology.cascade(2, 3, 1), seed=0)
    >>> ng.check_gradients(net, [[0, 1], [1, 2]], [1, 0]) < 1e-5
    True
    """
    model_of(net)
    tolerance, sample = real("tolerance", tolerance), whole("sample", sample)
    twin, rng = net.copy(), np.random.default_rng(0)
    twin.graph.graph["dtype"] = "float64"
    for _, _, attributes in twin.graph.edges(data=True):
        attributes.pop("bounds", None)
    twin.parameters += rng.uniform(-1e-4, 1e-4, len(twin.parameters))
    claimed = twin.gradients(X, y, missing=missing).vector
    plan, values, limits = twin._model.plan, twin._model.values, twin._model.plan.parameters.limits
    examples, slots = read_examples(X, y, plan, twin._model.graph, missing=missing), plan.parameters.trainable

    def compare(i: int, step: float) -> tuple[float, float]:
        centre, losses = values[slots[i]], []
        members = [slots[i], *limits.follower[limits.leader == slots[i]]]
        step *= max(1, abs(centre))
        for value in centre + step, centre - step:
            values[members] = value
            losses.append(plan.runner.mean_error(values, examples))
        values[members] = centre
        measured, rounding = (losses[0] - losses[1]) / (2 * step), 16 * np.spacing(max(losses)) / max(step, STEPS[0])
        excess = np.maximum(abs(claimed[i] - measured) - rounding, 0)
        return float(excess and excess / max(abs(claimed[i]), abs(measured))), measured

    worst = 0.0
    for i in np.sort(rng.permutation(len(slots))[:sample]):
        error, measured = compare(i, STEPS[0])
        for step in STEPS[1:]:
            if error > tolerance:
                error, measured = min((error, measured), compare(i, step))
        if not error <= tolerance:
            raise GradientError(
                f"For {twin.parameter_names[i]}, backpropagation gives {claimed[i]:.9g} but finite differences give "
                f"{measured:.9g}: a relative error of {error:.2g}, over the tolerance of {tolerance:g}."
            )
        worst = max(worst, error)
    return worst
