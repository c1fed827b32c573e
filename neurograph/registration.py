"""Adding an activation of one's own."""

from collections.abc import Callable

import numpy as np
from numba.core.errors import NumbaError

from neurograph.engine import custom
from neurograph.engine.activations import CODES
from neurograph.engine.custom import POINTS
from neurograph.errors import GradientError, OptionError

STEPS = (1e-4, 1e-6, 1e-8)


def register_activation(name: str, function: Callable[[float], float], derivative: Callable[[float], float]) -> None:
    """Make `name` an activation, in this process. Networks that use an earlier definition of it keep that one.

    Both functions take x = net/T and give a number. Numba compiles them, so they may use arithmetic, conditions,
    `math` and NumPy's functions of numbers. A pickled network carries its activations to other processes.

    Raises
    ------
    GradientError
        If `derivative` disagrees with finite differences of `function`.

    Examples
    --------
    >>> ng.register_activation("cube", lambda x: x**3, lambda x: 3 * x**2)
    >>> ng.Network([("x", "y", 1.0)], output_activation="cube").predict(2)
    array([8.])
    """
    if not isinstance(name, str) or not name or name in CODES:
        raise OptionError(f"name must be a string that no built-in activation has, not {name!r}.")
    activation = custom.Custom(function, derivative)
    try:
        values, claimed = activation.evaluate(POINTS)
    except (NumbaError, TypeError) as error:
        raise OptionError(
            f"Numba cannot compile the activation {name!r}. Give two functions from a number to a number, "
            "which use only arithmetic, conditions, math and NumPy."
        ) from error
    defined = np.isfinite(values)
    if not defined.any():
        raise OptionError(f"The activation {name!r} has no finite value between −10 and 10.")
    with np.errstate(all="ignore"):
        measured = np.array([_difference(activation, step) for step in STEPS])
        agrees = (abs(measured - claimed) <= 1e-5 * abs(claimed) + 1e-9 * (abs(values) + 1)).any(axis=0)
    for i in np.flatnonzero(defined & ~agrees)[:1]:
        raise GradientError(
            f"At x = {POINTS[i]:.6g}, the derivative of {name!r} gives {claimed[i]:.6g}, but finite differences give "
            f"{measured[1, i]:.6g}. It must be a function of x, not of the output."
        )
    custom.register(name, activation)


def _difference(activation: custom.Custom, step: float) -> np.ndarray:
    return (activation.evaluate(POINTS + step)[0] - activation.evaluate(POINTS - step)[0]) / (2 * step)
