"""Number the edges that a stack of layers allows, so that some can be drawn without listing them all."""

from collections.abc import Sequence

import numpy as np


class Pairs:
    """Neurons are numbered through the layers. Each may hear the layer before or, with `shortcuts`, all before.

    Those that are `deaf` may hear none, which `targets` leaves aside.

    A pair's code is its place among the allowed pairs, by (target, source).
    """

    def __init__(self, sizes: Sequence[int], shortcuts: bool = True, deaf: Sequence[int] = ()) -> None:
        self.sizes, self.shortcuts = list(sizes), shortcuts
        self.starts = np.cumsum([0, *sizes])
        self.neurons = int(self.starts[-1])
        layer, last = np.repeat(np.arange(len(sizes)), sizes), len(sizes)
        reach = last if shortcuts else 1
        # For each neuron, the half-open ranges of its possible predecessors and successors.
        self.sources = self.starts[np.maximum(layer - reach, 0)], self.starts[layer]
        self.sources[1][list(deaf)] = self.sources[0][list(deaf)]
        self.targets = self.starts[layer + 1], self.starts[np.minimum(layer + 1 + reach, last)]
        self._first = np.concatenate([[0], np.cumsum(self.sources[1] - self.sources[0])])
        self.count = int(self._first[-1])

    def encode(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        return self._first[v] + u - self.sources[0][v]

    def decode(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        v = self._first.searchsorted(codes, side="right") - 1
        return codes - self._first[v] + self.sources[0][v], v

    def draw(self, count: int, rng: np.random.Generator, taken: np.ndarray | None = None) -> np.ndarray:
        """The codes of `count` different pairs, in random order, uniformly from those not `taken`."""
        taken = np.empty(0, np.int64) if taken is None else np.sort(taken)
        rank = rng.choice(self.count - len(taken), count, replace=False)
        return rank + (taken - np.arange(len(taken))).searchsorted(rank, side="right")
