"""The bodies of `Network.predict` and `Network.jacobian`."""

from typing import Any

import numpy as np

from neurograph.data.cells import convert_to_engine_units, convert_to_finite
from neurograph.data.examples import read_inputs
from neurograph.engine.runner import READOUT
from neurograph.graph.plan import Columns, columns_of
from neurograph.graph.roles import Names, require_known, several
from neurograph.model import Model


def _chosen(model: Model, neurons: Names) -> tuple[Columns, np.ndarray]:
    """Their units, and their numbers in the engine."""
    names, number = several(neurons), model.plan.number
    require_known(number, names)
    return columns_of(model.graph, names), np.array([number[h] for h in names], np.uint32)


def predict(model: Model, X: Any, neurons: Names | None) -> np.ndarray:
    plan = model.plan
    wanted, numbers, runner, values = plan.outputs, READOUT, plan.runner, model.graph.store.values
    if neurons is not None:
        wanted, numbers = _chosen(model, neurons)
    table, single, _, _ = read_inputs(X, plan, model.graph)
    result = np.empty((len(table), len(wanted.names)), runner.dtype)
    # A stretch at a time, so that the scratch stays small.
    for first in range(0, len(table) if wanted.names else 0, runner.rows_per_call):
        rows, found = table[first : first + runner.rows_per_call], result[first : first + runner.rows_per_call]
        inputs = convert_to_engine_units(rows, plan.inputs, runner.dtype, "X", first)
        if not runner.predict(values, inputs, numbers, found):
            convert_to_finite(rows, plan.inputs, runner.dtype, "X", first)  # names the cell at fault
        if wanted.scaled:
            found[:] = found * wanted.scale + wanted.shift
    return result[0] if single else result


def jacobian(model: Model, X: Any, neurons: Names | None) -> np.ndarray:
    plan, values = model.plan, model.values
    wanted, numbers = _chosen(model, plan.inputs.names if neurons is None else neurons)
    table, single, _, _ = read_inputs(X, plan, model.graph)
    result = np.empty((len(table), len(plan.outputs.names), len(numbers)), plan.runner.dtype)
    stretch = max(plan.runner.rows_per_call // max(min(len(plan.outputs.names), 2 * len(numbers)), 1), 64)
    for first in range(0, len(table) if len(numbers) else 0, stretch):
        ready = convert_to_finite(table[first : first + stretch], plan.inputs, plan.runner.dtype, "X", first)
        plan.runner.slopes_by_neuron(values, ready, numbers, result[first : first + stretch])
    if plan.outputs.scaled or wanted.scaled:
        result *= plan.outputs.scale[:, None] / wanted.scale
    return result[0] if single else result
