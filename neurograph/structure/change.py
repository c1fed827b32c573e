"""What an edit reports."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from neurograph.text import count


@dataclass(frozen=True, repr=False)
class Change:
    """The edges that an edit `removed` and `added`, and the `neurons` that it removed.

    It is always false, so that a callback such as `lambda net, history: ng.rewire(net, 0.1)` does not stop `fit`.

    Examples
    --------
    >>> ng.prune(ng.Network([("a", "y", 0.1), ("b", "y", 2.0)]), 0.5)
    <Change: 1 edge removed, 0 added, 0 neurons removed>
    """

    removed: list[tuple[Hashable, Hashable]]
    added: list[tuple[Hashable, Hashable]] = field(default_factory=list)
    neurons: list[Hashable] = field(default_factory=list)

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        edges, neurons = count(len(self.removed), "edge"), count(len(self.neurons), "neuron")
        return f"<Change: {edges} removed, {len(self.added):,} added, {neurons} removed>"
