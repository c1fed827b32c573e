"""All of a network's weights and biases at once: as a vector, and drawn afresh."""

from collections.abc import Hashable
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from neurograph.errors import DataError
from neurograph.graph.constraints import folded
from neurograph.graph.initial import Scheme, check_scheme, draw_weights
from neurograph.graph.learned import TRAINING_ROWS, forget_training_data
from neurograph.graph.plan import Edge, Plan
from neurograph.model import Model
from neurograph.options import Seed


class PerParameter:
    """A number for each weight and bias: what `Network.gradients` and `Trace.updates` return.

    Examples
    --------
    >>> gradients = ng.Network([("x", "y", 2.0)]).gradients([3], [5])
    >>> gradients.weight["x", "y"], gradients.bias["y"]
    (3.0, 1.0)
    >>> gradients.vector
    array([3., 1.])
    """

    def __init__(self, plan: Plan, numbers: np.ndarray, vector: np.ndarray) -> None:
        self._plan, self._numbers, self._vector = plan, numbers + 0.0, vector  # the sum turns −0 into 0

    @cached_property
    def weight(self) -> dict[Edge, float]:
        """By edge (u, v), frozen or not."""
        return dict(zip(self._plan.edges, self._numbers.tolist(), strict=False))

    @cached_property
    def bias(self) -> dict[Hashable, float]:
        """By neuron, frozen or not. Inputs have none."""
        computed = self._plan.order[self._plan.wiring.inputs :]
        return dict(zip(computed, self._numbers[-len(computed) :].tolist(), strict=True))

    @cached_property
    def vector(self) -> np.ndarray:
        """For the trainable parameters, in the order of `Network.parameters`."""
        return self._vector + 0.0

    def __repr__(self) -> str:
        return f"PerParameter(weight={{{_entries(self.weight)}}}, bias={{{_entries(self.bias)}}})"


def _entries(numbers: dict[Any, float], most: int = 6) -> str:
    shown = [f"{key!r}: {value:.6g}" for key, value in islice(numbers.items(), most)]
    return ", ".join(shown + ["..."] * (len(numbers) > most))


def parameter_names(plan: Plan) -> list[tuple]:
    names = [*(("weight", u, v) for u, v in plan.edges), *(("bias", h) for h in plan.order)]
    return [names[i] for i in plan.parameters.free.tolist()]


def set_parameters(model: Model, vector: Any) -> None:
    plan, given = model.plan, np.asarray(vector)
    count = len(plan.parameters.free)
    if given.shape != (count,) or given.dtype.kind not in "biuf":
        raise DataError(
            f"parameters must be real numbers of shape {(count,)}, not {given.dtype} of shape {given.shape}."
        )
    for i in np.flatnonzero(~(abs(given) <= np.finfo(plan.runner.dtype).max))[:1]:
        raise DataError(f"Parameter {i}, {parameter_names(plan)[i]}, is {given[i]}, not a finite {plan.runner.dtype}.")
    low, high = plan.parameters.bounds
    within = given.clip(low, high)
    for i in np.flatnonzero(abs(given - within) > np.finfo(plan.runner.dtype).eps * abs(within))[:1]:
        raise DataError(
            f"Parameter {i}, {parameter_names(plan)[i]}, is {given[i]}, outside its bounds ({low[i]:g}, {high[i]:g})."
        )
    plan.parameters.assign(model.values, within)


def transfer_parameters(model: Model, old_plan: Plan, old_values: np.ndarray) -> None:
    """Give each trainable parameter the value that it had under `old_plan`, or 0 if it is new, within its bounds."""
    old_parameters = dict(zip(parameter_names(old_plan), old_values[old_plan.parameters.trainable], strict=True))
    vector = np.array([old_parameters.get(name, 0) for name in parameter_names(model.plan)], float)
    set_parameters(model, vector.clip(*model.plan.parameters.bounds))


def initialize(model: Model, scheme: Scheme, seed: Seed) -> None:
    check_scheme(scheme)
    plan, G = model.plan, model.graph
    if seed is not None:
        model.reseed(seed)
    weights = draw_weights(G, [v for _, v in plan.edges], scheme, G.rng)
    biases = np.zeros(len(G)) if isinstance(scheme, str) else draw_weights(G, plan.order, scheme, G.rng)
    set_parameters(model, folded(np.concatenate([weights, biases])[plan.parameters.free], *plan.parameters.bounds))
    if isinstance(scheme, str) or scheme[0] != scheme[1]:  # a range of one number gives the weights
        G.note_drawn_weights(model.members[: len(plan.source)][plan.parameters.learns[: len(plan.source)]])
    state = model.training
    state.reset_optimizer(G.store)
    state.epochs = 0
    state.trained = False
    if TRAINING_ROWS not in G.graph or not _has_learned_frozen_values(model):
        forget_training_data(G)


def _has_learned_frozen_values(model: Model) -> bool:
    """Return True if a frozen value is neither drawn nor a short decimal, such as the 1 of a skip connection."""
    values = model.members[~model.plan.parameters.learns]
    given_values = np.unique(values[~model.graph.is_drawn(values)])
    return any(values.dtype.type(f"{value:.4g}") != value for value in given_values)
