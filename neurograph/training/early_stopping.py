"""Find the best epoch of a fit, stop when it lies too far back, and keep its network."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from neurograph.engine.runner import Examples
from neurograph.graph.plan import Plan
from neurograph.graph.snapshot import GraphSnapshot


class Stage(NamedTuple):
    """What a fit trains, from its start or a callback's edit until the next edit."""

    plan: Plan
    training: Examples
    validation: Examples | None
    snapshot: GraphSnapshot | None  # None if no edit will need undoing


class Checkpoint(NamedTuple):
    stage: Stage
    values: np.ndarray

    def compute_training_loss(self) -> float:
        """Return the mean E of the training examples, or infinity if it overflows."""
        loss = self.stage.plan.runner.mean_error(self.values, self.stage.training)
        return loss if math.isfinite(loss) else math.inf


class EarlyStopping:
    """With `patience`, it must observe one epoch at a time, so that it can keep that epoch's network.

    `keeps_epoch_start` is for training losses. One is measured during its epoch, so the weights from the start of the
    epoch may have earned it.
    """

    def __init__(self, patience: int | None, keeps_epoch_start: bool) -> None:
        self.best_epoch: int | None = None
        self._patience = patience
        self._keeps_epoch_start = keeps_epoch_start and patience is not None
        self._best_loss = math.inf
        self._epoch_start: list[Checkpoint] = []
        self._candidates: list[Checkpoint] = []

    def begin_epoch(self, create_checkpoint: Callable[[], Checkpoint]) -> None:
        if self._keeps_epoch_start:
            self._epoch_start = [create_checkpoint()]

    def observe_losses(
        self, losses: list[float], first_epoch: int, create_checkpoint: Callable[[], Checkpoint]
    ) -> bool:
        """Take the losses of the epochs from `first_epoch` on, and return True if training should stop."""
        lowest_loss = min(losses)
        if lowest_loss < self._best_loss:
            if self._patience:
                self._candidates = [create_checkpoint(), *self._epoch_start]
            self._best_loss = lowest_loss
            self.best_epoch = first_epoch + losses.index(lowest_loss)
        best_epoch = -1 if self.best_epoch is None else self.best_epoch
        return self._patience is not None and first_epoch - best_epoch >= self._patience

    def choose_checkpoint(self) -> Checkpoint | None:
        """Return the network of the best epoch, or None without `patience`."""
        if len(self._candidates) > 1:
            return min(self._candidates, key=Checkpoint.compute_training_loss)
        return self._candidates[0] if self._candidates else None
