"""One neuron of a network, as a view of its node."""

from collections.abc import Hashable
from typing import Any

from neurograph.errors import TopologyError
from neurograph.graph.attributes import RULES_BY_ROLE, check_neuron
from neurograph.graph.checks import largest_value
from neurograph.graph.live import LiveGraph
from neurograph.graph.misspellings import find_advice
from neurograph.graph.records import NodeRecord, as_number
from neurograph.graph.registered_activations import bind_activation
from neurograph.graph.roles import require_known


def _attribute(key: str, default: Any, doc: str) -> Any:
    def read(neuron: Neuron) -> Any:
        return neuron._record.get(key, default) if key in RULES_BY_ROLE[neuron.role] else default

    def write(neuron: Neuron, value: Any) -> None:
        if key not in RULES_BY_ROLE[neuron.role]:
            raise TopologyError(f"Neuron {neuron.name!r} has the role {neuron.role!r}, so it has no {key}.")
        check_neuron(neuron.name, {"role": neuron.role, key: value}, largest_value(neuron._graph))
        neuron._record[key] = value
        bind_activation(neuron._graph, value if key == "activation" else None)

    return property(read, write, doc=doc)


class Neuron:
    """A neuron h, as `net[h]` gives it. It holds nothing itself: it reads and writes the graph's node.

    Examples
    --------
    >>> net = ng.Network([("a", "h"), ("b", "h"), ("h", "y")])
    >>> net["h"].predecessors, net["h"].successors
    (['a', 'b'], ['y'])
    >>> net["h"].activation = "relu"
    >>> net["h"]
    <Neuron 'h': hidden, relu, bias 0, 2 in, 1 out>
    """

    __slots__ = ("_graph", "_name")

    def __init__(self, graph: LiveGraph, name: Hashable) -> None:
        require_known(graph, [name])
        self._graph, self._name = graph, name

    bias = _attribute("bias", 0.0, "b_h, which is added to the weighted sum.")
    activation = _attribute("activation", "identity", "The name of f_h.")
    temperature = _attribute("temperature", 1.0, "T_h, in o_h = f_h(net_h / T_h).")
    bias_frozen = _attribute("bias_frozen", False, "Whether training leaves the bias alone.")
    bias_tie = _attribute("bias_tie", None, "A label. The neurons that have the same one share one bias.")
    shift = _attribute("shift", 0.0, "Of an input or output, in raw value = shift + scale·o_h.")
    scale = _attribute("scale", 1.0, "Of an input or output, in raw value = shift + scale·o_h.")

    def __setattr__(self, key: str, value: Any) -> None:
        if not hasattr(Neuron, key):
            advice = find_advice(key, is_edge=False) or f"For one of your own, set net.graph.nodes[h][{key!r}]."
            raise AttributeError(f"A Neuron has no attribute {key!r}. {advice}")
        super().__setattr__(key, value)

    @property
    def _record(self) -> NodeRecord:
        require_known(self._graph, [self._name])
        record = self._graph._node[self._name]
        self._graph.complete(record)
        return record

    @property
    def name(self) -> Hashable:
        """Its node in the graph."""
        return self._name

    @property
    def role(self) -> str:
        """One of "input", "hidden" and "output"."""
        role: str = self._record["role"]
        check_neuron(self._name, {"role": role}, 0)
        return role

    @property
    def predecessors(self) -> list[Hashable]:
        """K(h), the neurons whose outputs it sums."""
        require_known(self._graph, [self._name])
        return list(self._graph.pred[self._name])

    @property
    def successors(self) -> list[Hashable]:
        """L(h), the neurons whose δ it sums."""
        require_known(self._graph, [self._name])
        return list(self._graph.succ[self._name])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Neuron) and self._graph is other._graph and self._name == other._name

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        own = (
            ""
            if self.role == "input"
            else f"{self.activation}, bias {as_number(self.bias):.4g}, {len(self.predecessors)} in, "
        )
        return f"<Neuron {self._name!r}: {self.role}, {own}{len(self.successors)} out>"
