"""Choose which edges to remove, so that `prune` and `rewire` never disconnect an output from the inputs.

An edge is inactive if no output depends on it, or if it carries a constant that its target's bias can absorb.
Removing an inactive edge changes no prediction.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from neurograph.graph.plan import Edge, Plan
from neurograph.network import Network
from neurograph.structure import access

FIXED = -1  # the parameter index of an edge that must not be removed
MIN_RELATIVE_NORM = 0.5


class Selection(NamedTuple):
    """Edges to remove, as indices into the plan's edges."""

    edges: np.ndarray
    active_edges: np.ndarray  # the subset whose removal changes predictions
    constant_edges: np.ndarray  # the subset that is folded into biases


def get_edge_parameters(plan: Plan) -> np.ndarray:
    """Return each edge's index in `net.parameters`, which the members of a tie share, or `FIXED` if it is frozen."""
    edges, parameters = access.trainable_edges(plan)
    edge_parameters = np.full(len(plan.source), FIXED)
    edge_parameters[edges] = parameters
    return edge_parameters


def compute_relative_magnitudes(net: Network, plan: Plan) -> np.ndarray:
    """Return each edge's |w| divided by the root mean square of the weights into its target.

    Weights shrink as the fan-in grows, so a ranking by |w| alone would remove all edges into a wide neuron first.
    """
    magnitudes = abs(net._model.members[: len(plan.source)].astype(float))
    if not magnitudes.any():
        return magnitudes
    magnitudes /= magnitudes.max()  # so that the squares cannot overflow
    fan_in = np.bincount(plan.target, minlength=len(plan.order))
    norms = np.sqrt(np.bincount(plan.target, magnitudes**2, minlength=len(plan.order)))
    # A hidden neuron whose weights are all small is nearly constant, and its edges must still rank low.
    min_norms = np.full(len(norms), MIN_RELATIVE_NORM * np.median(norms[norms > 0]))
    min_norms[_get_output_indices(plan)] = np.finfo(float).tiny
    return magnitudes / np.maximum(norms, min_norms)[plan.target] * np.sqrt(fan_in)[plan.target]


def select_edges(net: Network, plan: Plan, scores: np.ndarray, edge_parameters: np.ndarray, count: int) -> Selection:
    """Select up to `count` edges: the inactive ones first, then those with the lowest `scores`.

    Edges that a removal makes inactive are selected next. A tie is selected whole, by the mean score of its members.
    Each output keeps a path from an input, if it has one.
    """
    if not count:
        return Selection(np.empty(0, int), np.empty(0, int), np.empty(0, int))
    removable = edge_parameters != FIXED
    parameters = edge_parameters[removable]
    member_counts = np.bincount(parameters)
    mean_scores = np.bincount(parameters, scores[removable]) / np.maximum(member_counts, 1)
    ranking = np.lexsort([abs(net.parameters[: len(mean_scores)]), mean_scores])
    edge_ranks = np.full(len(edge_parameters), len(ranking))
    edge_ranks[removable] = ranking.argsort()[parameters]

    def select_around_paths(edge_costs: np.ndarray) -> Selection:
        search = _RemovalSearch(plan, edge_parameters)
        protected = edge_parameters[_find_paths(plan, edge_ranks, edge_costs)]
        return search.select_removals(ranking[member_counts[ranking] > 0].tolist(), set(protected.tolist()), count)

    selection = select_around_paths(np.zeros(len(edge_parameters), int))
    if len(selection.edges) == count:
        return selection
    # The strongest paths may have more edges than are to remain. The shortest may not.
    alternative = select_around_paths(np.append(member_counts, 0)[edge_parameters])
    return alternative if len(alternative.edges) > len(selection.edges) else selection


def remove_selection(net: Network, plan: Plan, selection: Selection) -> list[Edge]:
    """Remove the selected edges, fold the constant ones into their targets' biases, and return the edges' names."""
    names = access.edge_names(plan, plan.source[selection.edges], plan.target[selection.edges])
    constant = access.edge_names(plan, plan.source[selection.constant_edges], plan.target[selection.constant_edges])
    if constant:
        access.remove_edges(net, plan, selection.active_edges)  # the constants are the values after this
        sources = list(dict.fromkeys(u for u, _ in constant))
        outputs = dict(zip(sources, access.heard(net, plan.inputs.shift[None], sources)[0].tolist(), strict=True))
        for u, v in constant:
            net.graph.nodes[v]["bias"] += net.graph.edges[u, v]["weight"] * outputs[u]
    net.graph.remove_edges_from(names)
    return names


def _get_output_indices(plan: Plan) -> list[int]:
    return [plan.number[h] for h in plan.outputs.names]


def _find_paths(plan: Plan, edge_ranks: np.ndarray, edge_costs: np.ndarray) -> list[int]:
    """Return the edges of a path from an input to each output: the cheapest, then that whose lowest rank is highest."""
    input_count = len(plan.inputs.names)
    computed_count = len(plan.order) - input_count
    costs = [0.0] * input_count + [math.inf] * computed_count
    bottlenecks = [math.inf] * len(plan.order)
    last_edges: dict[int, int] = {}
    sources = plan.source.tolist()
    edges = zip(sources, plan.target.tolist(), edge_ranks.tolist(), edge_costs.tolist(), strict=True)
    for edge, (u, v, rank, edge_cost) in enumerate(edges):  # sorted by target, which is a topological order
        cost = costs[u] + edge_cost
        bottleneck = min(bottlenecks[u], rank)
        if cost < costs[v] or (cost == costs[v] and bottleneck > bottlenecks[v]):
            costs[v] = cost
            bottlenecks[v] = bottleneck
            last_edges[v] = edge
    path_edges = []
    for h in _get_output_indices(plan):
        while h in last_edges:
            path_edges.append(last_edges.pop(h))
            h = sources[path_edges[-1]]
    return path_edges


class _Groups:
    """The indices of an array's elements, grouped by their values."""

    def __init__(self, keys: np.ndarray, group_count: int) -> None:
        order = keys.argsort(kind="stable")
        self._indices = order.tolist()
        self._starts = keys[order].searchsorted(np.arange(group_count + 1)).tolist()

    def __getitem__(self, key: int) -> list[int]:
        return self._indices[self._starts[key] : self._starts[key + 1]]


class _RemovalSearch:
    """Simulates removals and tracks the edges that become inactive, in time linear in the size of the graph."""

    def __init__(self, plan: Plan, edge_parameters: np.ndarray) -> None:
        neuron_count = len(plan.order)
        edge_count = len(plan.source)
        self.sources = plan.source.tolist()
        self.targets = plan.target.tolist()
        self.parameters = edge_parameters.tolist()
        self.in_edges = _Groups(plan.target, neuron_count)
        self.out_edges = _Groups(plan.source, neuron_count)
        self.members = _Groups(edge_parameters, edge_parameters.max() + 1)
        self.active_member_counts = np.bincount(edge_parameters[edge_parameters != FIXED]).tolist()
        self.has_free_bias = _find_free_biases(plan).tolist()

        # Only edges on a path from an input count as fan-in, and only those on a path to an output as fan-out.
        fan_in = np.bincount(plan.target, minlength=neuron_count)
        fan_out = np.bincount(plan.source, minlength=neuron_count)
        fan_in[: len(plan.inputs.names)] += 1
        fan_out[_get_output_indices(plan)] += 1
        self.fan_in = fan_in.tolist()
        self.fan_out = fan_out.tolist()
        self.counts_as_fan_in = [True] * edge_count
        self.counts_as_fan_out = [True] * edge_count
        self.is_active = [True] * edge_count
        self.constant_edges: list[int] = []
        self.inactive_parameters: deque[int] = deque()
        self.dead_neurons = np.flatnonzero(fan_out == 0).tolist()
        self.constant_neurons = np.flatnonzero(fan_in == 0).tolist()
        self._propagate_inactivity()

    def select_removals(self, ranking: list[int], protected: set[int], count: int) -> Selection:
        """Remove up to `count` edges: inactive parameters, else the next in `ranking`, but none that is `protected`."""
        selected: list[int] = []
        active_edges: list[int] = []
        visited = set(protected)
        candidates = deque(ranking)
        while len(selected) < count and candidates:
            parameter = (self.inactive_parameters or candidates).popleft()
            if parameter in visited:
                continue
            visited.add(parameter)
            members = self.members[parameter]
            if len(selected) + len(members) > count:
                continue
            selected += members
            active_edges += [edge for edge in members if self.is_active[edge]]
            for edge in members:
                self.is_active[edge] = False
                self._discount_fan_in(edge)
                self._discount_fan_out(edge)
            self._propagate_inactivity()
        edges = np.sort(np.array(selected, int))
        return Selection(edges, np.array(active_edges, int), edges[np.isin(edges, self.constant_edges)])

    def _propagate_inactivity(self) -> None:
        while self.dead_neurons:
            for edge in self.in_edges[self.dead_neurons.pop()]:
                self._discount_fan_out(edge)
                self._deactivate_edge(edge)
        while self.constant_neurons:
            for edge in self.out_edges[self.constant_neurons.pop()]:
                self._discount_fan_in(edge)
                if self.is_active[edge] and self.has_free_bias[self.targets[edge]]:
                    self.constant_edges.append(edge)
                    self._deactivate_edge(edge)

    def _discount_fan_in(self, edge: int) -> None:
        if self.counts_as_fan_in[edge]:
            self.counts_as_fan_in[edge] = False
            target = self.targets[edge]
            self.fan_in[target] -= 1
            if not self.fan_in[target]:
                self.constant_neurons.append(target)

    def _discount_fan_out(self, edge: int) -> None:
        if self.counts_as_fan_out[edge]:
            self.counts_as_fan_out[edge] = False
            source = self.sources[edge]
            self.fan_out[source] -= 1
            if not self.fan_out[source]:
                self.dead_neurons.append(source)

    def _deactivate_edge(self, edge: int) -> None:
        parameter = self.parameters[edge]
        if self.is_active[edge] and parameter != FIXED:
            self.active_member_counts[parameter] -= 1
            if not self.active_member_counts[parameter]:
                self.inactive_parameters.append(parameter)
        self.is_active[edge] = False


def _find_free_biases(plan: Plan) -> np.ndarray:
    """Return, for each neuron, whether its bias is trainable and shared with no other."""
    parameters = plan.parameters
    is_free = parameters.learns.copy()
    is_free[parameters.learns] = np.bincount(parameters.owner)[parameters.owner] == 1
    return is_free[len(plan.source) :]
