"""Find the columns that must share a shift and scale, so that scaling keeps what ties and frozen biases mean."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from networkx.utils import UnionFind

from neurograph.graph.plan import Columns, Plan
from neurograph.model import Model


class ColumnGroup(NamedTuple):
    """Inputs, or outputs, that are joined by tied weights or biases."""

    column_indices: list[int]
    neurons: list[Hashable]
    can_scale: bool = True  # False if a tie equates one of its weights with one that scaling would not affect
    can_shift: bool = True  # False if the biases are not free to absorb a shift
    shares_shift: bool = False  # whether tied biases require one shift for all of its columns
    is_mostly_given: bool = False  # whether a column has at least as many given weights as drawn ones
    has_given_weight: bool = False
    has_constraints: bool = False  # whether a frozen given value or a nonzero bound is in its units


def find_column_groups(model: Model, columns: Columns) -> list[ColumnGroup]:
    """Return the groups of `plan.inputs` or of `plan.outputs`."""
    plan = model.plan
    is_given = find_given_edges(model)
    if is_unconstrained(plan, is_given):
        return [ColumnGroup([column], [h]) for column, h in enumerate(columns.names)]
    neuron_indices = [plan.number[h] for h in columns.names]
    given_counts = _count_incident_edges(plan, is_given)
    is_mostly_given = ((given_counts > 0) & (given_counts >= _count_incident_edges(plan, ~is_given))).tolist()
    has_given_weight = (given_counts > 0).tolist()
    has_constraints = _find_constrained_neurons(model, is_given).tolist()
    edge_count = len(plan.source)
    ties = list_ties(model)
    weight_ties = [tie for tie in ties if tie[0] < edge_count]
    bias_ties = [[member - edge_count for member in tie] for tie in ties if tie[0] >= edge_count]
    partition: UnionFind[int] = UnionFind()
    unscalable: set[int] = set()
    is_column = set(neuron_indices).__contains__
    for edges in weight_ties:
        sources = plan.source[edges].tolist()
        targets = plan.target[edges].tolist()
        partition.union(*filter(is_column, sources))
        partition.union(*filter(is_column, targets))
        unscalable |= _find_unscalable_inputs(plan, sources, targets)
    for neurons in bias_ties:
        partition.union(*filter(is_column, neurons))
    can_shift = _find_shiftable_neurons(model, weight_ties, bias_ties).tolist()

    has_tied_bias = np.zeros(len(plan.order), bool)
    has_tied_bias[[i for neurons in bias_ties for i in neurons]] = True
    has_tied_bias[plan.source[has_tied_bias[plan.target]]] = True  # or feeds a neuron that has

    members = defaultdict(list)
    for column, i in enumerate(neuron_indices):
        members[partition[i] if ties else i].append(column)
    groups = []
    for column_indices in members.values():
        indices = [neuron_indices[column] for column in column_indices]
        group = ColumnGroup(
            column_indices=column_indices,
            neurons=[columns.names[column] for column in column_indices],
            can_scale=unscalable.isdisjoint(indices),
            can_shift=all(map(can_shift.__getitem__, indices)),
            shares_shift=any(map(has_tied_bias.item, indices)),
            is_mostly_given=any(map(is_mostly_given.__getitem__, indices)),
            has_given_weight=any(map(has_given_weight.__getitem__, indices)),
            has_constraints=any(map(has_constraints.__getitem__, indices)),
        )
        groups.append(group)
    return groups


def is_unconstrained(plan: Plan, is_given: np.ndarray) -> bool:
    """Return True if the network has edges, and no given weight, frozen value or tie for scaling to respect."""
    return len(is_given) > 0 and not (is_given.any() or plan.parameters.frozen or len(plan.parameters.limits.follower))


def find_given_edges(model: Model) -> np.ndarray:
    """Return a mask of the plan's edges whose weight or bounds the user gave in the present units."""
    return ~model.find_drawn_edges() | _find_bounded_edges(model.plan)


def list_ties(model: Model) -> list[list[int]]:
    """Return the members of each tie, trainable or frozen, as indices into `Model.members`."""
    plan = model.plan
    if not (len(plan.parameters.limits.follower) or plan.parameters.frozen):
        return []
    G = model.graph
    records = [*(G._succ[u][v] for u, v in plan.edges), *map(G._node.__getitem__, plan.order)]
    members = defaultdict(list)
    for member, record in enumerate(records):
        if record.others and (tie := record.tie):
            members[tie].append(member)
    return [tie for tie in members.values() if len(tie) > 1]


def _find_unscalable_inputs(plan: Plan, sources: list[int], targets: list[int]) -> set[int]:
    """Return the inputs of a tie that weighs an input and a computed neuron alike, as in y = w·(x + h).

    The tie of an autoencoder, x → h with h → y, is not of that kind: its edges end in neurons of different roles.
    """
    input_count = plan.wiring.inputs
    if max(sources) < input_count or min(sources) >= input_count:
        return set()
    is_output = np.isin(targets, plan.wiring.outputs).tolist()
    computed_roles = {role for k, role in zip(sources, is_output, strict=True) if k >= input_count}
    return {k for k, role in zip(sources, is_output, strict=True) if k < input_count and role in computed_roles}


def _find_shiftable_neurons(model: Model, weight_ties: list[list[int]], bias_ties: list[list[int]]) -> np.ndarray:
    """Return a mask of the inputs and outputs whose shift the biases can absorb."""
    plan = model.plan
    input_count = plan.wiring.inputs
    absorbs_shift = plan.parameters.learns[len(plan.source) :].copy()
    absorbs_shift[:input_count] = True
    if bias_ties:  # a tied bias absorbs a shift only if every member receives the inputs through the same weights
        tie_of_edge = {edge: edges[0] for edges in weight_ties for edge in edges}
        input_weights: dict[int, Counter] = defaultdict(Counter)
        for edge in np.flatnonzero(plan.source < input_count).tolist():
            input_weights[plan.target.item(edge)][tie_of_edge.get(edge, edge)] += 1
        for neurons in bias_ties:
            if any(input_weights[h] != input_weights[neurons[0]] for h in neurons):
                absorbs_shift[neurons] = False
    can_shift = absorbs_shift.copy()
    can_shift[plan.source[~absorbs_shift[plan.target]]] = False
    return can_shift


def _find_bounded_edges(plan: Plan) -> np.ndarray:
    """Return a mask of the edges with a bound other than 0, which alone means the same in any units."""
    limits = plan.parameters.limits
    if not len(limits.low):
        return np.zeros(len(plan.source), bool)
    bounds = np.array([limits.low, limits.high])[:, plan.parameters.slot[: len(plan.source)]]
    return (np.isfinite(bounds) & (bounds != 0)).any(axis=0)


def _count_incident_edges(plan: Plan, edge_mask: np.ndarray) -> np.ndarray:
    return np.bincount(np.append(plan.source[edge_mask], plan.target[edge_mask]), minlength=len(plan.order))


def _find_constrained_neurons(model: Model, is_given: np.ndarray) -> np.ndarray:
    """Return a mask of the neurons that touch a frozen given weight or a nonzero bound, or have a frozen bias."""
    plan = model.plan
    edge_count = len(plan.source)
    is_frozen = ~plan.parameters.learns
    is_constrained = (is_given & is_frozen[:edge_count]) | _find_bounded_edges(plan)
    has_frozen_bias = is_frozen[edge_count:] & (model.members[edge_count:] != 0)
    return has_frozen_bias | (_count_incident_edges(plan, is_constrained) > 0)
