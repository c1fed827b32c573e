"""Users' own activations. Each is compiled apart, and the kernels are given its address, so they stay as they are."""

import ctypes
import functools
import hashlib
import inspect
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import serialize

from neurograph.engine.activations import CODES

# From −10 to 10, missing the round numbers where kinks lie.
POINTS = np.sinh(np.linspace(-3, 3, 60) + 0.0123)
DIGEST_POINTS = np.float32(np.outer(POINTS, [0.01, 1, 100])).ravel()  # rounded, so as to be equal on every machine


class Custom:
    def __init__(self, function: Callable[[float], float], derivative: Callable[[float], float]) -> None:
        self.functions = function, derivative
        self._compiled: dict[np.dtype, Any] = {}

    def _row(self, dtype: np.dtype) -> Any:
        """Turns a row of x into f(x), and puts f′(x) in another."""
        if dtype not in self._compiled:
            f, derivative = map(_jitted, self.functions)

            def respond(x: Any, slope: Any, width: int) -> None:
                for i in range(width):
                    x[i], slope[i] = f(x[i]), derivative(x[i])

            pointer = types.CPointer(numba.from_dtype(dtype))
            self._compiled[dtype] = numba.cfunc(types.void(pointer, pointer, types.intp), error_model="numpy")(respond)
        return self._compiled[dtype]

    def address(self, dtype: np.dtype) -> int:
        return self._row(dtype).address

    def evaluate(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """f and f′ in float64, by the compiled code."""
        value, slope, pointer = x.astype(float), np.empty(len(x)), ctypes.POINTER(ctypes.c_double)
        self._row(value.dtype).ctypes(value.ctypes.data_as(pointer), slope.ctypes.data_as(pointer), len(x))
        return value, slope

    @functools.cached_property
    def digest(self) -> str:
        """Identifies the functions by their values, rounded so that it does not depend on the math library."""
        values = np.nan_to_num(self.evaluate(DIGEST_POINTS)).clip(-1e30, 1e30).astype("<f4") + 0
        return hashlib.sha256(values.tobytes()).hexdigest()[:16]

    def pack_functions(self) -> bytes:
        return serialize.dumps(self.functions)  # which, unlike pickle, can hold a lambda


def _jitted(function: Callable[[float], float]) -> Callable[[float], float]:
    """Numba already knows `math.sin`, ufuncs and what it has compiled."""
    return numba.njit(error_model="numpy", forceinline=True)(function) if inspect.isfunction(function) else function


REGISTERED: dict[str, Custom] = {}  # the definition that a name has for networks that have not used it yet
DEFINITIONS: dict[str, list[Custom]] = {}  # all that it has had; this also keeps alive the code that plans point to


def register(name: str, activation: Custom, *, replaces: bool = True) -> None:
    DEFINITIONS.setdefault(name, []).append(activation)
    if replaces or name not in REGISTERED:
        REGISTERED[name] = activation


def is_known(name: object) -> bool:
    return isinstance(name, str) and (name in CODES or name in REGISTERED)
