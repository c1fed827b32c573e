"""Write an ONNX graph as arithmetic, and each activation in those terms."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from neurograph.io.exporting import require


class Builder:
    def __init__(self, dtype: np.dtype) -> None:
        self.onnx, self.dtype = require("onnx"), dtype
        self.nodes: list[Any] = []
        self.constants: dict[tuple, Any] = {}
        self._names = 0

    def _new(self) -> Tensor:
        self._names += 1
        return Tensor(self, f"t{self._names}")

    def _name(self, value: Any) -> str:
        """A number or array becomes a constant, once: indices in int64, and all else in the graph's precision."""
        if isinstance(value, Tensor):
            return value.name
        array = np.asarray(value)
        array = array.astype(np.int64 if array.ndim and array.dtype.kind == "i" else self.dtype)
        if (key := (array.dtype, array.shape, array.tobytes())) not in self.constants:
            self.constants[key] = self.onnx.numpy_helper.from_array(array, self._new().name)
        return self.constants[key].name

    def several(self, operator: str, operands: list[Any], count: int, **attributes: Any) -> list[Tensor]:
        names, results = list(map(self._name, operands)), [self._new() for _ in range(count)]
        self.nodes.append(self.onnx.helper.make_node(operator, names, [each.name for each in results], **attributes))
        return results

    def build_subgraph(self, build_output: Callable[[], Tensor]) -> Any:
        """Return the nodes that `build_output` adds as a branch for `If`. Its constants stay in the main graph."""
        first_index = len(self.nodes)
        output = build_output()
        nodes = self.nodes[first_index:]
        del self.nodes[first_index:]
        helper = self.onnx.helper
        output_info = helper.make_tensor_value_info(output.name, helper.np_dtype_to_tensor_dtype(self.dtype), None)
        return helper.make_graph(nodes, output.name, [], [output_info])

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> Tensor:
        return self.several(operator, list(operands), 1, **attributes)[0]


class Tensor:
    def __init__(self, builder: Builder, name: str) -> None:
        self.builder, self.name = builder, name

    def op(self, operator: str, *operands: Any, **attributes: Any) -> Tensor:
        return self.builder(operator, self, *operands, **attributes)

    def __add__(self, other: Any) -> Tensor:
        return self.op("Add", other)

    def __sub__(self, other: Any) -> Tensor:
        return self.op("Sub", other)

    def __mul__(self, other: Any) -> Tensor:
        return self.op("Mul", other)

    def __truediv__(self, other: Any) -> Tensor:
        return self.op("Div", other)


def _sigmoid(x: Tensor) -> Tensor:
    """ONNX Runtime's own is 0 below −18 in float32, and the logarithm of a probability should be finite."""
    return x.op("Min", 0).op("Exp") / (x.op("Abs").op("Neg").op("Exp") + 1)


def _gelu(x: Tensor) -> Tensor:
    if x.builder.dtype == np.float32:
        return x * 0.5 * ((x / math.sqrt(2)).op("Erf") + 1)
    size = x.op("Abs")
    t, (highest, following, *others) = (size - _PIVOT) / (size + _PIVOT), _tail_polynomial()
    tail = functools.reduce(lambda total, coefficient: total * t + coefficient, others, t * highest + following)
    return x.op("Relu") - size * tail * (x * x * -0.5).op("Exp")


_PIVOT = 5.0


@functools.cache
def _tail_polynomial() -> list[float]:
    """Φ(−a)·exp(a²/2) in powers of t = (a − pivot)/(a + pivot), the highest first."""
    from scipy.special import erfcx  # slow to import

    series = np.polynomial.Chebyshev.interpolate(lambda t: erfcx(_PIVOT * (1 + t) / (1 - t) / math.sqrt(2)) / 2, 22)
    return series.convert(kind=np.polynomial.Polynomial).coef[::-1].tolist()


# ONNX Runtime has no Elu, Softplus, Softsign or Erf in float64, and LeakyRelu's slope is a float32.
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "identity": lambda x: x,
    "sigmoid": _sigmoid,
    "tanh": lambda x: x.op("Tanh"),
    "relu": lambda x: x.op("Relu"),
    "leaky_relu": lambda x: x.op("Max", x * 0.01),
    "elu": lambda x: x.op("Relu") + (x.op("Min", 0).op("Exp") - 1),
    "gelu": _gelu,
    "silu": lambda x: x * _sigmoid(x),
    "softplus": lambda x: x.op("Relu") + (x.op("Abs").op("Neg").op("Exp") + 1).op("Log"),
    "softsign": lambda x: x / (x.op("Abs") + 1),
    "sin": lambda x: x.op("Sin"),
    "gaussian": lambda x: (x * x).op("Neg").op("Exp"),
    "abs": lambda x: x.op("Abs"),
    "step": lambda x: x.op("Sign").op("Relu"),
}
