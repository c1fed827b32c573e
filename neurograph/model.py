"""What a Network holds: its graph, the plan derived from that, and what training remembers."""

import copy
import dataclasses
import threading
from collections.abc import Hashable
from typing import Any

import numpy as np

from neurograph.errors import FormatError
from neurograph.graph.adopt import check_uncompiled
from neurograph.graph.analysis import depths
from neurograph.graph.checks import settings_of
from neurograph.graph.learned import FITTED_LABEL, SCALED_BY_FIT, format_label
from neurograph.graph.live import LiveGraph, generator_at
from neurograph.graph.plan import Plan, columns_of, compile_plan
from neurograph.graph.registered_activations import bind_activations
from neurograph.graph.roles import with_role
from neurograph.options import Seed, generator
from neurograph.training.state import TrainingState

PICKLE_FORMAT = 1


def draw_key(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


@dataclasses.dataclass(eq=False)
class Model:
    graph: LiveGraph
    training: TrainingState
    _plan: Plan | None = None
    _lock: threading.Lock = dataclasses.field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        self.graph.training = self.training

    @property
    def plan(self) -> Plan:
        """Compiled anew if the graph has been edited, which is also when the edits are checked."""
        G = self.graph
        with self._lock:  # two threads that predict after an edit must not both rebind the records
            if self._plan is None or G.status.stale or self._plan.settings != settings_of(G):
                self._plan = compile_plan(G)
            return self._plan

    @property
    def values(self) -> np.ndarray:
        """Every weight and bias, in the plan's order."""
        _ = self.plan
        return self.graph.store.values

    @property
    def members(self) -> np.ndarray:
        """The weights of the plan's edges and then the biases of its neurons, wherever the engine keeps them."""
        return self.values[self.plan.parameters.slot]

    def is_current(self, plan: Plan) -> bool:
        """Return True if the graph has not been edited since `plan` was built. It builds no new one."""
        return self._plan is plan and not self.graph.status.stale and plan.settings == settings_of(self.graph)

    def find_drawn_edges(self) -> np.ndarray:
        """Return a mask of the plan's edges whose weights are still as they were drawn."""
        return self.graph.is_drawn(self.members[: len(self.plan.source)])

    def check(self) -> None:
        """Refuse what compiling would, and give every edge its weight. Until first use, that costs less."""
        if self._plan is not None:
            _ = self.plan
            return
        G = self.graph
        with self._lock:
            if G.status.rewritten:
                G.status.settle()
            depths(G)
            check_uncompiled(G, complete=True)
            G.status.draw()

    def rescale(self, units: dict[Hashable, tuple[float, float]]) -> None:
        """Give inputs and outputs a valid (shift, scale) each. The wiring stays, so there is nothing to compile."""
        plan, G = self.plan, self.graph
        for h, (shift, scale) in units.items():
            attributes = G._node[h].others = G._node[h].others or {}
            attributes.update(shift=shift, scale=scale)
            attributes.pop(SCALED_BY_FIT, None)
        inputs, outputs = (columns_of(G, side.names) for side in (plan.inputs, plan.outputs))
        self._plan = dataclasses.replace(plan, inputs=inputs, outputs=outputs)

    def reseed(self, seed: Seed) -> None:
        """The validation rows stay, or rows already trained on would be among them."""
        self.graph.rng = generator(seed)
        self.training.shuffle_key = draw_key(self.graph.rng)

    def copy(self) -> Model:
        """The copy shares the plan, which never changes, until one of the two is edited."""
        with self._lock:
            return Model(self.graph.twin(), copy.copy(self.training), self._plan)

    def own_activations(self) -> dict[str, bytes]:
        """The registered activations that it uses, packed for another process."""
        return {name: definition.pack_functions() for name, definition in bind_activations(self.graph).items()}

    def state(self) -> dict[str, Any]:
        """Plain data, which depends on no class of this library and not on the engine's numbering."""
        G = self.graph
        G.status.draw()
        return {
            "format": PICKLE_FORMAT,
            "graph": dict(G.graph),
            "nodes": [(h, record.copy()) for h, record in G._node.items()],
            "edges": [(u, v, record.copy()) for u, L in G._succ.items() for v, record in L.items()],
            "default_activation": dict(G.default_activation),
            "rng": G.rng.bit_generator.state,
            "memory": G.memory_by_record(),
            "training": dict(vars(self.training)),
            "drawn_weights": () if self.training.trained else G.drawn_weights,
        }

    @staticmethod
    def restore(state: dict[str, Any]) -> Model:
        if state["format"] != PICKLE_FORMAT:
            raise FormatError(f"This network was pickled in format {state['format']}. Upgrade neurograph to open it.")
        rng = generator_at(state["rng"])
        G = LiveGraph.build(state["nodes"], state["edges"], state["default_activation"], rng, state["memory"])
        G.graph.update(state["graph"])
        G.drawn_weights = state.get("drawn_weights", ())
        _migrate_labels(G, state.get("labels", {}))
        return Model(G, TrainingState(**state["training"]))


def _migrate_labels(G: LiveGraph, labels: dict[str, list[Hashable]]) -> None:
    """Move the column labels that release 0.2.0 saved beside the graph to the neurons."""
    for table_name, column_labels in labels.items():
        neurons = with_role(G, "input" if table_name == "X" else "output")
        if len(neurons) == len(column_labels):
            for h, label in zip(neurons, column_labels, strict=True):
                G._node[h][FITTED_LABEL] = format_label(label)
