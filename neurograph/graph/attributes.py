"""What the attributes of neurons and edges may be."""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np

from neurograph.engine.activations import CODES
from neurograph.engine.custom import is_known
from neurograph.errors import TopologyError
from neurograph.graph.records import UNBOUNDED, as_bounds, as_number, is_hashable
from neurograph.options import WHOLE

BUILT_IN_ACTIVATIONS = frozenset(CODES)
_PRECISIONS: dict[Any, np.dtype] = {
    spelling: known
    for known in map(np.dtype, ["float64", "float32"])
    for spelling in (known, known.name, known.str[1:], known.type)
} | {float: np.dtype(float)}
ROLES = ("input", "hidden", "output")
Rule = tuple[Callable[[Any, float], bool], str]  # a test of a value, given the largest float; and what it asks for

_FINITE: Rule = (lambda value, largest: abs(as_number(value)) <= largest, "a finite number")
_FLAG: Rule = (lambda value, _: as_number(value) in (0, 1), "True or False")
_LABEL: Rule = (lambda value, _: is_hashable(value) and value == value, "a label such as a string or tuple, or None")
_BOUNDS: Rule = (lambda value, _: as_bounds(value) is not None, "(low, high) with low ≤ high, and None for an open end")
ACTIVATION_NAMES = f"one of {', '.join(CODES)}, or a name given to ng.register_activation in this process"

NEURON_RULES: dict[str, Rule] = {
    "role": (lambda value, _: isinstance(value, str) and value in ROLES, f"one of {', '.join(ROLES)}"),
    "bias": _FINITE,
    "activation": (lambda value, _: is_known(value), ACTIVATION_NAMES),
    "temperature": (lambda value, largest: 1 / largest < as_number(value) <= largest, "a positive finite number"),
    "bias_frozen": _FLAG,
    "bias_tie": _LABEL,
}
COLUMN_RULES: dict[str, Rule] = {
    "column": (lambda value, _: isinstance(value, WHOLE) and int(value) >= 0, "a whole number from 0 up"),
    "shift": (lambda value, _: math.isfinite(as_number(value)), "a finite number"),
    "scale": (lambda value, _: 0 < abs(as_number(value)) < math.inf, "a finite number other than 0"),
}
# Attributes that mean nothing for a role are the user's, so that setting one on every node does no harm.
RULES_BY_ROLE = {"input": COLUMN_RULES, "hidden": NEURON_RULES, "output": NEURON_RULES | COLUMN_RULES}
EDGE_RULES: dict[str, Rule] = {"weight": _FINITE, "frozen": _FLAG, "tie": _LABEL, "bounds": _BOUNDS}


def check_neuron(h: Hashable, attributes: Mapping[str, Any], largest: float) -> None:
    role = attributes.get("role", "hidden")
    rules = RULES_BY_ROLE.get(role, NEURON_RULES) if isinstance(role, str) else NEURON_RULES
    if found := problem(attributes, rules, largest):
        raise TopologyError(f"Neuron {h!r} has {found}.")
    if role == "hidden" and attributes.get("activation") == "softmax":
        raise TopologyError(f"Neuron {h!r} is hidden, and softmax is for outputs. Give it another activation.")


def check_edge(u: Hashable, v: Hashable, attributes: Mapping[str, Any], largest: float) -> None:
    if found := problem(attributes, EDGE_RULES, largest):
        raise TopologyError(f"The edge {u!r} → {v!r} has {found}.")
    if "bounds" in attributes and "weight" in attributes:
        low, high = as_bounds(attributes["bounds"]) or UNBOUNDED
        if not low <= as_number(attributes["weight"]) <= high:
            raise TopologyError(f"The edge {u!r} → {v!r} has a weight outside its bounds: {dict(attributes)}.")


def problem(attributes: Mapping[str, Any], rules: dict[str, Rule], largest: float) -> str | None:
    for key, value in attributes.items():
        if key in rules and not rules[key][0](value, largest):
            too_large = largest < abs(as_number(value)) < math.inf
            return f"{key}={value!r}, which must be {rules[key][1]}{' in float32' if too_large else ''}"
    return None


def precision(dtype: Any) -> np.dtype:
    """`dtype` as one of the two that the engine runs in."""
    if isinstance(dtype, str | np.dtype | type) and dtype in _PRECISIONS:
        return _PRECISIONS[dtype]
    raise TopologyError(f"dtype must be 'float64' or 'float32', not {dtype!r}.")
