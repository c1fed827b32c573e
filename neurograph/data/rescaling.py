"""Change the units of inputs and outputs without changing what the given weights compute."""

from collections.abc import Hashable

import numpy as np

from neurograph.data.column_groups import find_given_edges, is_unconstrained, list_ties
from neurograph.errors import OptionError, listing
from neurograph.graph.plan import Plan
from neurograph.graph.records import UNBOUNDED, as_bounds
from neurograph.model import Model

type Units = dict[Hashable, tuple[float, float]]  # (shift, scale) by neuron

TIE_TOLERANCE = 1e-9  # relative; the members of a tie may differ by the rounding of sums in different orders


def apply_units(model: Model, units: Units) -> None:
    """Give neurons their `units`, and fold the change into the given weights, their bounds and the biases.

    Other drawn weights stay as they are, since they were drawn for standardized data.
    """
    plan = model.plan
    is_given = find_given_edges(model)
    if is_unconstrained(plan, is_given):
        model.rescale(units)
        return
    drawn_counts = np.bincount(plan.target, ~is_given, len(plan.order))
    # A neuron with mostly given weights keeps its whole function. In any other, a trainable bias is a starting point.
    is_preserved = (drawn_counts == 0) | (np.bincount(plan.target, is_given, len(plan.order)) > drawn_counts)
    is_given |= is_preserved[plan.target]
    is_bias_folded = is_preserved | ~plan.parameters.learns[len(plan.source) :]
    ties = list_ties(model)
    for tie in ties:  # its members must be converted together
        if tie[0] < len(is_given):
            is_given[tie] = is_given[tie].any()
    is_bias_folded[: plan.wiring.inputs] = False
    if not is_given.any() and not model.members[len(plan.source) :][is_bias_folded].any():
        model.rescale(units)
        return

    # A neuron's old output is gain·(its new output) + offset.
    gain = np.ones(len(plan.order))
    offset = np.zeros(len(plan.order))
    for columns in plan.inputs, plan.outputs:
        for h, old_shift, old_scale in zip(columns.names, columns.shift.tolist(), columns.scale.tolist(), strict=True):
            shift, scale = units.get(h, (old_shift, old_scale))
            gain[plan.number[h]] = scale / old_scale
            offset[plan.number[h]] = (shift - old_shift) / old_scale

    members = model.members.astype(float)
    weights, biases = np.split(members, [len(plan.source)])
    with np.errstate(all="ignore"):
        received_offset = np.bincount(plan.target, weights * is_given * offset[plan.source], len(biases))
        folded_biases = (biases + received_offset - offset * plan.temperatures) / gain
        edge_factors = np.where(is_given, gain[plan.source] / gain[plan.target], 1)
        weights *= edge_factors
    biases[is_bias_folded] = folded_biases[is_bias_folded]
    _check_representable(model, members)
    _equalize_ties(plan, ties, members)

    values = model.values
    model.rescale(units)
    values[plan.parameters.slot] = members
    if len(plan.parameters.limits.low) or plan.parameters.frozen:
        _scale_bounds(model, plan.edges, edge_factors.tolist(), weights.tolist())


def _check_representable(model: Model, members: np.ndarray) -> None:
    dtype = model.plan.runner.dtype
    if not (abs(members) <= np.finfo(dtype).max).all():
        raise OptionError(
            f"Standardizing would make the given weights too large for {dtype}. "
            "Call initialize() first to draw new weights, or leave the network as it is."
        )


def _equalize_ties(plan: Plan, ties: list[list[int]], members: np.ndarray) -> None:
    """Give the members of each tie one value again, and refuse a tie whose members now need different values."""
    for tie in ties:
        if np.ptp(members[tie]) > TIE_TOLERANCE * abs(members[tie]).max():
            names = [*plan.edges, *plan.order]
            raise OptionError(
                f"Standardizing would change the predictions, because {listing(names[member] for member in tie)} "
                "are tied and would need different values. "
                "Call initialize() first to draw new weights, or leave the network unstandardized."
            )
        members[tie] = members[tie[0]]


def _scale_bounds(model: Model, edges: list[tuple], factors: list[float], weights: list[float]) -> None:
    G = model.graph
    for (u, v), factor, weight in zip(edges, factors, weights, strict=True):
        attributes = G._succ[u][v].others
        if factor != 1 and attributes and attributes.get("bounds") is not None:
            low, high = sorted(bound * factor for bound in as_bounds(attributes["bounds"]) or UNBOUNDED)
            low = min(low, weight)  # a float32 weight may lie a rounding error outside
            high = max(high, weight)
            attributes["bounds"] = tuple(bound if np.isfinite(bound) else None for bound in (low, high))
            G.status.stale = True
