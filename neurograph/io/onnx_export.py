"""Export to ONNX."""

import json
from typing import Any

import numpy as np

from neurograph.graph.plan import Plan
from neurograph.io import disk
from neurograph.io.disk import FilePath, explained
from neurograph.io.exporting import export_precision
from neurograph.io.levels import Levels, decompose, flow, units_of
from neurograph.io.onnx_graph import ACTIVATIONS, Builder, Tensor
from neurograph.network import Network, model_of

OPSET, IR_VERSION = 13, 7  # old, so that most runtimes know them


def to_onnx(net: Network, path: FilePath, *, dtype: Any = None) -> None:
    """Write an ONNX model that computes `net.predict`, with scaling and softmax included. It needs `onnx`.

    Its input `X` is (batch, inputs) and its output `y` is (batch, outputs), for any size of batch. The columns'
    names are in its metadata, as JSON under `inputs` and `outputs`.

    Parameters
    ----------
    dtype : {"float64", "float32"}, optional
        Of `X`, `y` and the arithmetic; by default the network's. Many runtimes have only float32.

    Raises
    ------
    FormatError
        If a neuron has a registered activation.

    Examples
    --------
    >>> from onnx.reference import ReferenceEvaluator
    >>> ng.to_onnx(ng.Network([("x", "y", 2.0)]), "double.onnx")
    >>> ReferenceEvaluator("double.onnx").run(None, {"X": np.array([[21.0]])})
    [array([[42.]])]
    """
    model = model_of(net)
    builder = Builder(export_precision(model, dtype))
    with explained(f"Cannot export {path}"):
        _predict(Tensor(builder, "X"), model.plan, decompose(model))
        disk.write(path, _assemble(builder, model.plan).SerializeToString())


def _predict(X: Tensor, plan: Plan, network: Levels) -> None:
    if plan.inputs.scaled:
        units = units_of(plan.inputs, X.builder.dtype)
        X = (X - units.shift - units.residue) / units.scale
    y = _forward(X.op("Transpose", perm=[1, 0]), network).op("Gather", network.columns).op("Transpose", perm=[1, 0])
    if network.softmax:
        y = y.op("Softmax", axis=1)
    if plan.outputs.scaled:
        units = units_of(plan.outputs, X.builder.dtype)
        y = y * units.scale + units.residue + units.shift
    X.builder.nodes[-1].output[0] = "y"


def _forward(inputs: Tensor, network: Levels) -> Tensor:
    builder = inputs.builder

    def part(i: int, values: Tensor) -> list[Tensor]:
        route = network.routes[i]
        rows, sizes = values if route.whole else values.op("Gather", route.rows), list(route.shares.values())
        return builder.several("Split", [rows, sizes], len(sizes)) if len(sizes) > 1 else [rows]

    def compute(i: int, rows: Tensor) -> Tensor:
        level = network.levels[i]
        weights = network.values[level.weights]
        if level.sources is not None:
            padded_rows = rows.op("Pad", [0, 0, 1, 0]) if level.has_gaps else rows
            net = builder("MatMul", weights[:, None], padded_rows.op("Gather", level.sources)).op("Squeeze", [1])
        elif level.has_gaps:
            net = _multiply_skipping_zeros(weights, rows)
        else:
            net = builder("MatMul", weights, rows)
        net += network.values[level.biases, None]
        if (level.temperatures != 1).any():
            net /= level.temperatures[:, None]
        return ACTIVATIONS[level.activation](net)

    return flow(network.routes, inputs, part, lambda shares: builder("Concat", *shares, axis=0), compute)


def _multiply_skipping_zeros(weights: np.ndarray, rows: Tensor) -> Tensor:
    """Return `weights @ rows`, in which a weight of 0 contributes 0 even if its input is infinite or NaN."""
    builder = rows.builder

    def multiply_non_finite() -> Tensor:
        is_finite = rows.op("Abs").op("Less", np.inf)
        weight_signs = builder("Sign", weights)
        infinity_signs = rows.op("Abs").op("Equal", np.inf).op("Where", rows.op("Sign"), 0)
        non_finite_counts = weight_signs.op("Abs").op("MatMul", is_finite.op("Where", 0, 1))
        sign_sums = weight_signs.op("MatMul", infinity_signs)
        # The sum is an infinity if all its non-finite terms are that infinity, and otherwise NaN.
        non_finite_sums = sign_sums.op("Abs").op("Equal", non_finite_counts).op("Where", sign_sums, 0) * np.inf
        finite_sums = builder("MatMul", weights, is_finite.op("Where", rows, 0))
        return non_finite_counts.op("Equal", 0).op("Where", finite_sums, non_finite_sums)

    product = builder("MatMul", weights, rows)
    has_nan = product.op("ReduceSum", keepdims=0).op("IsNaN")
    return has_nan.op(
        "If",
        then_branch=builder.build_subgraph(multiply_non_finite),
        else_branch=builder.build_subgraph(lambda: product.op("Identity")),
    )


def _assemble(builder: Builder, plan: Plan) -> Any:
    helper, sides = builder.onnx.helper, {"inputs": plan.inputs.names, "outputs": plan.outputs.names}
    kind = helper.np_dtype_to_tensor_dtype(builder.dtype)
    X = helper.make_tensor_value_info("X", kind, ["batch", len(plan.inputs.names)])
    y = helper.make_tensor_value_info("y", kind, ["batch", len(plan.outputs.names)])
    graph = helper.make_graph(builder.nodes, "network", [X], [y], builder.constants.values())
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(graph, producer_name="neurograph", opset_imports=opsets, ir_version=IR_VERSION)
    helper.set_model_props(model, {side: json.dumps(list(map(str, names))) for side, names in sides.items()})
    return model
