"""The DiGraph that is the model: it notices each edit, and draws the weights that were not given."""

import functools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain, islice, repeat
from operator import attrgetter
from typing import Any

import networkx as nx
import numpy as np

from neurograph.engine.lanes import aligned_copy
from neurograph.errors import TopologyError
from neurograph.graph.constraints import constrain_drawn, settle_ties
from neurograph.graph.cycles import CycleGuard
from neurograph.graph.initial import draw_weights
from neurograph.graph.records import (
    ABSENT,
    NO_SLOT,
    UNGIVEN,
    EdgeRecord,
    NodeRecord,
    Record,
    Status,
    Store,
    copied,
)
from neurograph.graph.views import find_parent_graph, resolve_view

Attributes = dict[str, Any]
_ANY_SEED = np.random.SeedSequence(0)


def _noticed(edit: Callable[..., None]) -> Callable[..., None]:
    """A bulk edit that raises midway has still changed the graph, hence the `finally`."""

    @functools.wraps(edit)
    def noticed(self: LiveGraph, *arguments: Any, **attributes: Any) -> None:
        before = len(self._node)
        try:
            edit(self, *arguments, **attributes)
        finally:
            self.status.stale = True
            if len(self._node) > before:
                for record in islice(reversed(self._node.values()), len(self._node) - before):
                    self.complete(record)

    return noticed


def _removal(edit: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(edit)
    def removal(self: LiveGraph, *arguments: Any, **options: Any) -> None:
        if self.status.joined:  # what goes may be the only member of a tie that holds its value
            self.status.settle()
        self.status.frozen_ties = None
        edit(self, *arguments, **options)

    return _noticed(removal)


class LiveGraph(nx.DiGraph):
    """A DiGraph whose attribute records read and write the engine's parameters.

    What NetworkX derives from it (copies, views, relabellings, pickles) is a plain DiGraph.
    """

    _node: dict[Hashable, NodeRecord]
    _succ: dict[Hashable, dict[Hashable, EdgeRecord]]
    _pred: dict[Hashable, dict[Hashable, EdgeRecord]]
    rng: np.random.Generator
    default_activation: dict[str, str]  # by role
    status: Status
    store: Store
    training: Any  # the network's, of which only `trained` is read
    guard: CycleGuard | None = None  # it holds until an edge is added that it has not admitted
    drawn_weights: tuple[np.ndarray, ...] = ()  # an edge whose weight is none of these was given it, or is trained

    def __new__(cls, *arguments: Any, **attributes: Any) -> nx.DiGraph:  # type: ignore[misc]
        return nx.DiGraph(*arguments, **attributes)  # NetworkX derives graphs by calling G.__class__()

    @classmethod
    def build(
        cls,
        nodes: Iterable[tuple[Hashable, Attributes]],
        edges: Iterable[tuple[Hashable, Hashable, Attributes]],
        default_activation: dict[str, str],
        rng: np.random.Generator,
        memory: np.ndarray | None = None,
    ) -> LiveGraph:
        """Takes over the attribute dicts. `memory` has a column for each node and then each edge."""
        G = object.__new__(cls)
        G.status = Status(G._draw_missing, G._settle_ties, G.records)
        G.store = store = Store(G.status, np.empty(0), np.empty((0, 0)) if memory is None else memory)
        G.rng, G.default_activation = rng, default_activation
        nx.DiGraph.__init__(G)
        vars(G)["__networkx_cache__"] = None  # training changes weights behind NetworkX's back
        node, succ, pred = G._node, G._succ, G._pred
        for h, attributes in nodes:
            node[h], succ[h], pred[h] = NodeRecord(store, attributes), {}, {}
            G.complete(node[h])
        for u, v, attributes in edges:
            if v in (L := succ[u]):
                raise TopologyError(f"The edge {u!r} → {v!r} is listed twice.")
            L[v] = pred[v][u] = EdgeRecord(store, attributes)
        G.status.undrawn = None
        if len(store.memory):
            for slot, record in enumerate(G.records()):
                record.slot = slot
        return G

    def twin(self) -> LiveGraph:
        """An independent copy, with each parameter in the same slot."""
        self.status.draw()
        G = self.build((), (), dict(self.default_activation), generator_at(self.rng.bit_generator.state))
        G.graph.update(copied(self.graph))
        G.drawn_weights = self.drawn_weights
        G.status.stale, G.status.joined = self.status.stale, self.status.joined
        G.status.undrawn, G.status.rewritten = [], dict(self.status.rewritten)
        G.store = store = Store(G.status, aligned_copy(self.store.values), aligned_copy(self.store.memory))
        G._node.update({h: record.twin(store) for h, record in self._node.items()})
        G._succ.update({u: {v: record.twin(store) for v, record in L.items()} for u, L in self._succ.items()})
        succ = G._succ
        G._pred.update({v: {u: succ[u][v] for u in K} for v, K in self._pred.items()})
        return G

    def copy(self, as_view: bool = False) -> nx.DiGraph:  # type: ignore[override]
        """Return a plain DiGraph, which remembers which of its weights were drawn."""
        plain = super().copy(as_view)
        vars(plain)["drawn_weights"] = self.drawn_weights
        return plain

    def records(self) -> list[NodeRecord | EdgeRecord]:
        """Those of the nodes and then of the edges, in the order that NetworkX lists them."""
        return [*self._node.values(), *(record for L in self._succ.values() for record in L.values())]

    def weighted_edges(self) -> Iterator[tuple[Hashable, Hashable, float, Attributes | None]]:
        """Each edge with its weight and any other attributes, in NetworkX's order. Call `Model.check` first.

        After it, either all weights are in the store or, before the first use, none is.
        """
        successors = self._succ.values()
        records = list(chain.from_iterable(map(dict.values, successors)))
        if self.status.stale:
            weights = [record.value for record in records]
        else:
            weights = self.store.values[np.fromiter(map(attrgetter("slot"), records), np.intp)].tolist()
        sources = chain.from_iterable(map(repeat, self._succ, map(len, successors), strict=False))
        return zip(sources, chain.from_iterable(successors), weights, map(attrgetter("others"), records), strict=True)

    def memory_by_record(self) -> np.ndarray:
        """The running values, as `build` takes them."""
        if not len(self.store.memory):
            return self.store.memory
        return recall(self.store.memory, np.array([record.slot for record in self.records()], np.intp))

    def complete(self, record: NodeRecord) -> None:
        """Fill in what a neuron was not given."""
        others = record.others = record.others or {}
        role = others.setdefault("role", "hidden")
        if role in ("hidden", "output"):
            others.setdefault("activation", self.default_activation[role])
            if record.value is ABSENT:
                record.value = UNGIVEN

    def _draw_missing(self) -> None:
        suspects, self.status.undrawn = self.status.undrawn, []
        if suspects is None:
            into = [(v, record) for L in self._succ.values() for v, record in L.items() if record.value is ABSENT]
        else:
            present = [(v, self._succ[u][v]) for u, v in dict.fromkeys(suspects) if self.has_edge(u, v)]
            into = [(v, record) for v, record in present if record.value is ABSENT]
        if any(record.others and record.tie for _, record in into):
            self._settle_ties()
            into = [(v, record) for v, record in into if record.value is ABSENT]
        if into:
            weights = draw_weights(self, [v for v, _ in into], "auto", self.rng)
            for (_, record), weight in zip(into, weights.tolist(), strict=True):
                record.value = weight
            constrain_drawn(record for _, record in into)
            self.note_drawn_weights(np.array([record.value for _, record in into]))

    def note_drawn_weights(self, weights: np.ndarray) -> None:
        """Add `weights` to `drawn_weights`. Arrays of similar length are merged, which keeps the tuple short."""
        arrays = [*self.drawn_weights, weights] if len(weights) else list(self.drawn_weights)
        while len(arrays) > 1 and len(arrays[-2]) <= 2 * len(arrays[-1]):
            arrays[-2:] = [np.concatenate(arrays[-2:])]
        self.drawn_weights = tuple(arrays)

    def is_drawn(self, weights: np.ndarray) -> np.ndarray:
        """Return a mask of those of `weights` that were drawn, compared in their own precision."""
        if not self.drawn_weights:
            return np.zeros(len(weights), bool)
        drawn = np.sort(np.concatenate(self.drawn_weights).astype(weights.dtype))
        return drawn.take(drawn.searchsorted(weights), mode="clip") == weights

    def _settle_ties(self) -> None:
        settle_ties(self.records(), self.status)

    def ends(self, record: Record) -> tuple[Hashable, Hashable]:
        """Of the edge that has `record`. It is a search, so only for a message."""
        return next((u, v) for u, L in self._succ.items() for v, each in L.items() if each is record)

    def describe(self, record: Record) -> str:
        """Whose weight or bias `record` holds."""
        if isinstance(record, EdgeRecord):
            return "the weight of {!r} → {!r}".format(*self.ends(record))
        return next(f"the bias of {h!r}" for h, each in self._node.items() if each is record)

    def node_attr_dict_factory(self) -> NodeRecord:
        return NodeRecord(self.store)

    def edge_attr_dict_factory(self) -> EdgeRecord:
        return EdgeRecord(self.store)

    @_noticed
    def add_edge(self, u_of_edge: Hashable, v_of_edge: Hashable, **attr: Any) -> None:
        self.guard = None
        super().add_edge(u_of_edge, v_of_edge, **attr)
        if "weight" not in attr and self.status.undrawn is not None:
            self.status.undrawn.append((u_of_edge, v_of_edge))

    @_noticed
    def add_edges_from(self, ebunch_to_add: Iterable[tuple], **attr: Any) -> None:
        self.guard = None
        try:
            super().add_edges_from(ebunch_to_add, **attr)
        finally:
            self.status.undrawn = None

    def interpose(self, u: Hashable, h: Hashable, v: Hashable, attributes: Attributes) -> None:
        """u → v becomes h → v, with its running values. A new edge with `attributes` leads to `h`, which had none."""
        self.status.draw()
        self._succ[h][v] = self._pred[v][h] = self._succ[u].pop(v)
        del self._pred[v][u]
        guard = self.guard
        self.add_edge(u, h, **attributes)
        if guard:
            guard.place_between(u, h, v)
            self.guard = guard

    add_node = _noticed(nx.DiGraph.add_node)
    add_nodes_from = _noticed(nx.DiGraph.add_nodes_from)
    remove_node = _removal(nx.DiGraph.remove_node)
    remove_nodes_from = _removal(nx.DiGraph.remove_nodes_from)
    remove_edge = _removal(nx.DiGraph.remove_edge)
    remove_edges_from = _removal(nx.DiGraph.remove_edges_from)
    clear = _removal(nx.DiGraph.clear)
    clear_edges = _removal(nx.DiGraph.clear_edges)

    @property
    def network_is_trained(self) -> bool:
        return self.training.trained

    def __reduce__(self) -> tuple:
        """A search of scikit-learn's pickles its wirings, and must not then take learned weights for given ones."""
        return nx.DiGraph, (), vars(copy_to_plain_graph(self)) | {"network_is_trained": self.network_is_trained}


def find_default_activations(G: nx.DiGraph) -> dict[str, str]:
    """Return the default activation by role of the network that `G` came from, or {} if it came from none.

    A plain copy does not have them. It is known by the attributes that a network fills in on every neuron, and its
    most common activation in each role is taken as the default.
    """
    if hasattr(G, "default_activation"):
        return dict(G.default_activation)
    defaults = {}
    for role in "hidden", "output":
        neurons = [attributes for attributes in G.nodes.values() if attributes.get("role") == role]
        if neurons and all("bias" in neuron and isinstance(neuron.get("activation"), str) for neuron in neurons):
            defaults[role] = Counter(neuron["activation"] for neuron in neurons).most_common(1)[0][0]
    return defaults


def find_drawn_weights(G: Any) -> tuple[np.ndarray, ...]:
    """Return `LiveGraph.drawn_weights` of the network that `G` belongs to, or is a direct copy or view of."""
    return getattr(find_parent_graph(G), "drawn_weights", ())


def copy_to_plain_graph(G: nx.DiGraph) -> nx.DiGraph:
    """Return a copy of `G` in a reproducible order, for which `find_default_activations` gives the same."""
    source = resolve_view(G)
    plain = source.copy()
    vars(plain)["default_activation"] = find_default_activations(source)
    return plain


def generator_at(state: Any) -> np.random.Generator:
    bits = np.random.PCG64(_ANY_SEED)
    bits.state = state
    return np.random.Generator(bits)


def recall(memory: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """The columns `slots` of `memory`, with zeros for parameters that are new."""
    recalled = np.zeros((len(memory), len(slots)), memory.dtype)
    if len(memory):
        known = slots != NO_SLOT
        recalled[:, known] = memory[:, slots[known]]
    return recalled
