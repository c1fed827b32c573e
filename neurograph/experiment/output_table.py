"""Targets or predictions that are computed a chunk of rows at a time, since rows × classes may not fit in memory."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from neurograph.data.classes import decide_classes
from neurograph.data.examples import expand_class_indices
from neurograph.network import Network

CELLS_PER_CHUNK = 2**20


@dataclass(frozen=True)
class OutputTable:
    """A table of (examples, outputs)."""

    row_count: int
    column_count: int
    compute_rows: Callable[[slice | np.ndarray], np.ndarray]

    def to_array(self) -> np.ndarray:
        """Return the whole table as a new float64 array."""
        return np.array(self.compute_rows(slice(None)), float)

    def reduce_rows(self, reduce_chunk: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Return one value for each row, given a function that does so for a chunk of rows."""
        step = max(CELLS_PER_CHUNK // self.column_count, 1)
        chunks = (self.compute_rows(slice(start, start + step)) for start in range(0, self.row_count, step))
        return np.concatenate([reduce_chunk(chunk) for chunk in chunks])

    def decide_classes(self) -> np.ndarray:
        return self.reduce_rows(decide_classes)


def tabulate_targets(Y: np.ndarray, output_count: int) -> OutputTable:
    """Return a `Dataset.Y` with a column for each output."""
    return OutputTable(len(Y), output_count, lambda rows: expand_class_indices(np.asarray(Y[rows]), output_count))


def tabulate_predictions(net: Network, X: np.ndarray) -> OutputTable:
    return OutputTable(len(X), len(net.outputs), lambda rows: net.predict(X[rows]))
