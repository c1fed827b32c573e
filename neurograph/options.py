"""Checks of the options that many functions share."""

import math
import numbers
from typing import Any

import numpy as np

from neurograph.errors import OptionError

# Python's own types come first, since asking an abstract class is ten times as slow.
WHOLE, REAL, FLAG = int | numbers.Integral, float | int | numbers.Real, int | np.bool_ | numbers.Integral

Seed = int | np.random.Generator | np.random.SeedSequence | None


def generator(seed: Seed) -> np.random.Generator:
    """A generator of the network's own, even when `seed` is one."""
    try:
        rng = np.random.default_rng(seed)
    except TypeError, ValueError:
        raise OptionError(f"seed must be a whole number from 0 up, a NumPy Generator or None, not {seed!r}.") from None
    return rng if seed is None or isinstance(seed, int | np.integer) else np.random.default_rng(rng.integers(2**63))


def whole(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, WHOLE) or isinstance(value, bool) or value < least:
        raise OptionError(f"{name} must be a whole number from {least} up, not {value!r}.")
    return int(value)


def real(name: str, value: Any, *, zero: bool = True, below: float = math.inf) -> float:
    """`value`, which must lie between 0 and `below`."""
    if not isinstance(value, REAL) or not 0 <= _as_float(value) < below or (value == 0 and not zero):
        limit = "finite" if below == math.inf else f"below {below}"
        raise OptionError(f"{name} must be a number {'from 0 up' if zero else 'above 0'} and {limit}, not {value!r}.")
    return float(value)


def _as_float(value: Any) -> float:
    return math.inf if isinstance(value, int) and value.bit_length() > 1023 else float(value)


def share(name: str, value: Any) -> float:
    """A fraction or a chance."""
    if not isinstance(value, REAL) or not 0 <= _as_float(value) <= 1:
        raise OptionError(f"{name} must be from 0 to 1, not {value!r}.")
    return float(value)


def choice(name: str, value: Any, *allowed: str) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise OptionError(f"{name} must be {' or '.join(map(repr, allowed))}, not {value!r}.")
    return value


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, FLAG) or value not in (0, 1):
        raise OptionError(f"{name} must be True or False, not {value!r}.")
    return bool(value)
