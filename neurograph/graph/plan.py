"""Check a LiveGraph, number it for the engine, and bind its records to one array of parameters."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from neurograph.engine.activations import CODES
from neurograph.engine.lanes import aligned_zeros
from neurograph.engine.losses import LOSSES
from neurograph.engine.runner import Runner
from neurograph.engine.wiring import Wiring, wire
from neurograph.errors import TopologyError
from neurograph.graph.analysis import depths, reached
from neurograph.graph.attributes import check_edge, precision
from neurograph.graph.checks import check_edges, check_ends, check_neurons, choose_loss, largest_value, settings_of
from neurograph.graph.live import LiveGraph, recall
from neurograph.graph.parameters import Parameters, find_parameters
from neurograph.graph.records import ABSENT, STORED, Record, Store, as_number
from neurograph.graph.registered_activations import find_definition

Edge = tuple[Hashable, Hashable]


@dataclass(frozen=True, eq=False)
class Columns:
    """The inputs or the outputs. A raw value is the network's own times `scale`, plus `shift`."""

    names: list[Hashable]
    shift: np.ndarray
    scale: np.ndarray
    scaled: bool


@dataclass(frozen=True, eq=False)
class Plan:
    """All that is derived from a graph except its parameters' values. It lasts until the next edit."""

    order: list[Hashable]  # topological; a neuron's position is its number in the engine
    number: dict[Hashable, int]
    inputs: Columns
    outputs: Columns
    activations: list[str]
    temperatures: list[float]
    loss: str
    settings: tuple
    source: np.ndarray  # of each edge, sorted by (target, source)
    target: np.ndarray
    parameters: Parameters
    untrainable_step: Hashable | None  # a step neuron that a needed gradient would have to pass
    wiring: Wiring
    runner: Runner

    @cached_property
    def edges(self) -> list[Edge]:
        """By (target, source)."""
        return [(self.order[k], self.order[h]) for k, h in zip(self.source.tolist(), self.target.tolist(), strict=True)]

    @cached_property
    def output_activations(self) -> frozenset[str]:
        return frozenset(self.activations[i] for i in self.wiring.outputs.tolist())

    @cached_property
    def unreachable_outputs(self) -> list[Hashable]:
        """The outputs to which no path leads from an input."""
        input_count = self.wiring.inputs
        if np.bincount(self.target, minlength=len(self.order))[input_count:].all():
            return []
        is_reachable = [True] * input_count + [False] * (len(self.order) - input_count)
        for k, h in zip(self.source.tolist(), self.target.tolist(), strict=True):  # in topological order of h
            is_reachable[h] |= is_reachable[k]
        return [h for h in self.outputs.names if not is_reachable[self.number[h]]]

    def require_differentiable(self) -> None:
        if self.untrainable_step is not None:
            raise TopologyError(
                f"Neuron {self.untrainable_step!r} is a step, whose slope is 0, so no error passes back through it. "
                "Use a sigmoid or tanh with a low temperature, or freeze its bias and all that leads to it."
            )


def compile_plan(G: LiveGraph) -> Plan:
    """The plan depends on the order of the nodes but not of the edges, which copying changes."""
    dtype, largest = precision(settings_of(G)[0]), largest_value(G)
    if G.status.rewritten:
        G.status.settle()
    inputs, outputs = check_neurons(G)
    check_ends(G, inputs, outputs)
    loss, softmax = choose_loss(G, outputs)
    depth, attributes = depths(G), {h: record.others or {} for h, record in G._node.items()}
    computed = sorted((h for h, others in attributes.items() if others["role"] != "input"), key=depth.__getitem__)
    order = inputs + computed
    number = {h: i for i, h in enumerate(order)}

    source, target, edge_records = _sorted_edges(G, order, number)
    records: list[Record] = [*edge_records, *map(G._node.__getitem__, order)]
    check_edges(G, edge_records)
    G.status.draw()
    unused = range(len(source), len(source) + len(inputs))
    values = _gather(G.store, records, unused)
    for edge in (~(abs(values[: len(source)]) <= largest)).nonzero()[0].tolist():
        check_edge(order[source[edge]], order[target[edge]], edge_records[edge], largest)

    activations = ["identity"] * len(inputs) + [attributes[h]["activation"] for h in computed]
    temperatures = [1.0] * len(inputs) + [float(attributes[h].get("temperature", 1)) for h in computed]
    # A built-in activation's code is a small number, and a registered one's is its address.
    codes = {
        name: CODES[name] if name in CODES else find_definition(G, name).address(dtype) for name in set(activations)
    }
    wiring, slot = wire(
        len(inputs),
        source,
        target,
        np.array([depth[h] for h in order]),
        np.array([codes[name] for name in activations], np.intp),
        (1 / np.array(temperatures)).astype(dtype),
        np.array([number[h] for h in outputs], np.uint32),
        LOSSES[loss],
        softmax,
    )
    parameters = find_parameters(records, slot, wiring, G.describe)
    learning = (
        (order[i] for i in np.append(target, np.arange(len(order)))[parameters.learns]) if "step" in codes else ()
    )
    plan = Plan(
        order=order,
        number=number,
        inputs=columns_of(G, inputs),
        outputs=columns_of(G, outputs),
        activations=activations,
        temperatures=temperatures,
        loss=loss,
        settings=settings_of(G),
        source=source,
        target=target,
        parameters=parameters,
        untrainable_step=_untrainable_step(G, learning, outputs) if learning else None,
        wiring=wiring,
        runner=Runner(wiring, source, target, slot),
    )
    _bind(G, plan, records, values, unused)  # last: a refusal changes nothing
    return plan


def _sorted_edges(
    G: LiveGraph, order: list[Hashable], number: dict[Hashable, int]
) -> tuple[np.ndarray, np.ndarray, list[Record]]:
    """Each edge's source, target and record, by (target, source)."""
    K = [G._pred[h] for h in order]
    target = np.repeat(np.arange(len(order), dtype=np.uint32), list(map(len, K)))
    source = np.fromiter(map(number.__getitem__, chain.from_iterable(K)), np.uint32, len(target))
    records = np.fromiter(chain.from_iterable(map(dict.values, K)), object, len(target))
    by_target = (target * np.int64(len(order)) + source).argsort(kind="stable")
    return source[by_target], target, records[by_target].tolist()


def _gather(store: Store, records: list[Record], unused: range) -> np.ndarray:
    old = store.values.tolist()
    values = np.array([old[r.slot] if r.value is STORED else as_number(r.value) for r in records])
    values[unused.start : unused.stop] = 0
    return values


def _bind(G: LiveGraph, plan: Plan, records: list[Record], values: np.ndarray, unused: range) -> None:
    parameters, limits = plan.parameters, plan.parameters.limits
    rows = aligned_zeros((1 + len(G.store.memory), plan.runner.slots), plan.runner.dtype)
    rows[0, parameters.slot] = values
    if len(limits.low):
        np.clip(rows[0], limits.low, limits.high, out=rows[0])
    if len(G.store.memory):  # with no momentum and no gradient, a frozen value stays to the bit
        memory = recall(G.store.memory, np.array([record.slot for record in records])[parameters.learns])
        if len(limits.follower):  # a tie's members move as one, with the running values of the last that has any
            donor = np.zeros(len(parameters.free), np.intp)
            donor[parameters.owner] = np.arange(len(parameters.owner))
            experienced = np.flatnonzero(memory.any(axis=0))
            donor[parameters.owner[experienced]] = experienced
            memory = memory[:, donor[parameters.owner]]
        rows[1:, parameters.slot[parameters.learns]] = memory
    store = Store(G.status, rows[0], rows[1:])
    kept = [(record, record.get("bias", ABSENT)) for record in records[unused.start : unused.stop]]
    for slot, record in zip(parameters.slot.tolist(), records, strict=True):
        record.store, record.slot, record.value = store, slot, STORED
    for record, value in kept:  # an input has no bias; one that the user set is only an attribute
        record.value = value
    G.store, G.status.stale, G.status.joined = store, False, False


def columns_of(G: LiveGraph, names: list[Hashable]) -> Columns:
    attributes = [{} if G._node[h]["role"] == "hidden" else G._node[h].others or {} for h in names]
    shift, scale = [a.get("shift", 0) for a in attributes], [a.get("scale", 1) for a in attributes]
    return Columns(names, np.array(shift, float), np.array(scale, float), any(shift) or any(s != 1 for s in scale))


def _untrainable_step(G: LiveGraph, learning: Iterable[Hashable], outputs: list[Hashable]) -> Hashable | None:
    between = reached(G._succ, learning) & reached(G._pred, outputs)
    return next((h for h, record in G._node.items() if h in between and record["activation"] == "step"), None)
