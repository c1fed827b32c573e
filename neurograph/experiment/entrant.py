"""One of the wirings in a study, and the network that it gives for each seed."""

import contextlib
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import networkx as nx
import numpy as np

from neurograph.errors import NeurographError, TopologyError
from neurograph.experiment.unlearning import copy_without_learned_values, make_classifier, unscale
from neurograph.network import Network

Wiring = nx.DiGraph | Network | Callable[[int], nx.DiGraph | Network]


class Entrant:
    """`settings` are the options for `Network`."""

    def __init__(self, name: Hashable, wiring: Wiring, settings: dict[str, Any], keep_weights: bool) -> None:
        self.name, self.wiring, self.settings = name, wiring, settings
        self._keep_weights = keep_weights
        self._first: tuple[int, nx.DiGraph] | None = None

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except NeurographError as error:
            raise type(error)(f"With the wiring {self.name!r}: {error}") from error.__cause__

    def graph(self, seed: int) -> nx.DiGraph:
        """The first is kept, since the rehearsal and a run both need it. Unless a function gives it, it is the only."""
        if self._first and (seed == self._first[0] or not callable(self.wiring)):
            return self._first[1]
        with self.blamed():
            wiring = self.wiring(seed) if callable(self.wiring) else self.wiring
            G = copy_without_learned_values(wiring, self._keep_weights)
        if not isinstance(G, nx.DiGraph):
            raise TopologyError(
                f"The wiring {self.name!r} must be a DiGraph, or a function from a seed to one, not "
                f"{type(G).__name__}. ng.topology.from_graph makes a DiGraph of any other graph."
            )
        self._first = self._first or (seed, G)
        return G

    def network(self, G: nx.DiGraph, seed: int) -> Network:
        """Its generator is not the one that `seed` gave the wiring, or the weights would echo the edges."""
        settings = {key: value for key, value in self.settings.items() if key != "loss"}  # which waits for `adapt`
        with self.blamed():
            return Network(G, **settings, seed=np.random.SeedSequence([seed, 2]))

    def adapt(self, net: Network, classifying: bool) -> Network:
        """Suit the outputs and the loss to the task, which is only known once the outputs have been counted."""
        activation = self.settings.get("output_activation")
        if classifying and all(net[h].activation == "identity" for h in net.outputs):
            with self.blamed():
                make_classifier(net, activation)
            if activation is None:
                net.graph.graph.setdefault("loss", "cross_entropy")
        elif classifying:
            unscale(net.graph, net.outputs)
        if self.settings.get("loss") is not None:
            net.graph.graph["loss"] = self.settings["loss"]
        return net
