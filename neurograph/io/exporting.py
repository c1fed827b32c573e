"""What an export needs first: its optional package, and a precision."""

import importlib
from types import ModuleType
from typing import Any

import numpy as np

from neurograph.errors import OptionError, TopologyError
from neurograph.graph.attributes import precision
from neurograph.model import Model


def require(package: str) -> ModuleType:
    try:
        return importlib.import_module(package)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"ng.to_{package} needs {package}: pip install {package}", name=package) from error


def export_precision(model: Model, dtype: Any) -> np.dtype:
    """`dtype`, or else the network's own. It must be able to hold the network's numbers."""
    plan = model.plan
    try:
        chosen = model.values.dtype if dtype is None else precision(dtype)
    except TopologyError as error:
        raise OptionError(str(error)) from None
    divisors = np.concatenate([plan.temperatures, plan.inputs.scale])
    numbers = np.concatenate([model.members, divisors, plan.inputs.shift, plan.outputs.shift, plan.outputs.scale])
    if abs(numbers).max() > np.finfo(chosen).max or abs(divisors).min() < np.finfo(chosen).smallest_subnormal:
        raise OptionError(f"A weight, bias, temperature, shift or scale is beyond {chosen}. Pass dtype='float64'.")
    return chosen
