"""The body of `Network.fit`: run epochs with validation and callbacks between them, and keep the best network."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from neurograph.errors import DivergenceError, OptionError
from neurograph.graph.snapshot import GraphSnapshot
from neurograph.model import Model
from neurograph.options import whole
from neurograph.parameters import transfer_parameters
from neurograph.preparation import Adaptation, Data, Split, check_connected, read_split
from neurograph.training import lbfgs, marquardt
from neurograph.training.divergence import find_divergence
from neurograph.training.early_stopping import Checkpoint, EarlyStopping, Stage
from neurograph.training.first_order import FirstOrder
from neurograph.training.history import History
from neurograph.training.job import Job, Report
from neurograph.training.objective import one_blas_thread
from neurograph.training.optimizers import LBFGS, LevenbergMarquardt, Rprop, Stochastic
from neurograph.training.progress import Progress
from neurograph.training.settings import Settings, require_whole_set


def check_callbacks(callbacks: Any) -> list[Callable]:
    listed = [] if callbacks is None else list(callbacks) if isinstance(callbacks, Iterable) else [callbacks]
    if not all(map(callable, listed)):
        raise OptionError(f"callbacks must be functions of (net, history), not {callbacks!r}.")
    return listed


def fit(
    model: Model,
    data: Data,
    settings: Settings,
    epochs: int | None,
    patience: int | None,
    callbacks: Sequence[Callable[[History], Any]],
    progress: bool | None,
) -> History:
    epochs = None if epochs is None else whole("epochs", epochs, least=0)
    patience = None if patience is None else whole("patience", patience)
    split = _read_checked_split(model, data, settings)
    check_connected(model)
    epochs = settings.default_epochs(len(split.training.X)) if epochs is None else epochs
    if not epochs:
        return History()
    state = model.training
    update_counts = state.epochs, state.steps
    adaptation = Adaptation(model, split, settings.standardize)
    plan = model.plan
    try:
        if adaptation.has_scaled:
            del split  # its tables may be large
            split = read_split(model, data)
        return _Fit(model, data, settings, patience, callbacks, Progress(epochs, progress)).run_epochs(split, epochs)
    except Exception:
        if model.is_current(plan) and (not state.trained or (state.epochs, state.steps) == update_counts):
            adaptation.undo_changes()
        raise


class _Fit:
    """One call of `fit`. Each edit by a callback begins a new stage."""

    _stage: Stage

    def __init__(
        self,
        model: Model,
        data: Data,
        settings: Settings,
        patience: int | None,
        callbacks: Sequence[Callable[[History], Any]],
        progress: Progress,
    ) -> None:
        self._model = model
        self._data = data
        self._settings = settings
        self._patience = patience
        self._callbacks = callbacks
        self._progress = progress
        self._history = History()
        is_penalized = settings.l1 or settings.l2  # a penalty rightly raises the training loss
        self._early_stopping = EarlyStopping(patience, data.validation is None and not is_penalized)

    def run_epochs(self, split: Split, epochs: int) -> History:
        model = self._model
        history = self._history
        was_trained = model.training.trained
        self._begin_stage(split)
        initial = self._create_checkpoint()
        is_stepwise = bool(split.validation or self._patience or self._callbacks)
        stage = self._stage
        store = model.graph.store
        try:
            while True:
                stage = self._stage
                store = model.graph.store
                job = Job(stage.plan, store, model.training, stage.training, self._settings, len(history.loss))
                self._early_stopping.begin_epoch(self._create_checkpoint)
                _optimise(job, epochs - len(history.loss), is_stepwise, self._report_epochs)
                if history.stopped or len(history.loss) == epochs or model.is_current(stage.plan):
                    break
                self._begin_stage(_read_checked_split(model, self._data, self._settings))
        finally:  # after Ctrl-C and errors too
            self._progress.close()
            last = Checkpoint(stage, store.values)
            if best := self._early_stopping.choose_checkpoint():
                last = Checkpoint(stage, store.values.copy())
                self._restore_checkpoint(best)
        if isinstance(self._settings.optimizer, Stochastic | Rprop):  # the others only accept a lower loss
            self._check_divergence(initial, last, best, was_trained)
        return history

    def _begin_stage(self, split: Split) -> None:
        snapshot = GraphSnapshot(self._model.graph) if self._patience and self._callbacks else None
        self._stage = Stage(self._model.plan, split.training, split.validation, snapshot)

    def _create_checkpoint(self) -> Checkpoint:
        return Checkpoint(self._stage, self._model.graph.store.values.copy())

    def _restore_checkpoint(self, checkpoint: Checkpoint) -> None:
        G = self._model.graph
        plan, _, _, snapshot = checkpoint.stage
        if not self._model.is_current(plan):
            if snapshot is None:
                transfer_parameters(self._model, plan, checkpoint.values)
                return
            if len(snapshot.store.memory) != len(G.store.memory):
                self._model.training.reset_optimizer(snapshot.store)
            snapshot.restore_graph(G)
        G.store.values[:] = checkpoint.values

    def _report_epochs(self, losses: list[float]) -> bool:
        """Record the training losses of some more epochs. Return True to stop, or to begin a new stage."""
        history = self._history
        stage = self._stage
        first_epoch = len(history.loss)
        history.loss += losses
        monitored_losses = losses
        if stage.validation:
            monitored_losses = [stage.plan.runner.mean_error(self._model.graph.store.values, stage.validation)]
            history.validation_loss += monitored_losses
        is_exhausted = self._early_stopping.observe_losses(monitored_losses, first_epoch, self._create_checkpoint)
        history.stopped = is_exhausted or losses[-1] <= self._settings.target_loss
        history.best_epoch = self._early_stopping.best_epoch
        self._progress.show(history)
        for callback in self._callbacks:
            result = callback(history)
            history.stopped |= result is True or result is np.True_
        if self._callbacks and self._model.plan is not stage.plan:
            return True
        self._early_stopping.begin_epoch(self._create_checkpoint)
        return history.stopped

    def _check_divergence(
        self, initial: Checkpoint, last: Checkpoint, best: Checkpoint | None, was_trained: bool
    ) -> None:
        """Raise DivergenceError if training blew up, unless early stopping has restored an improved network."""
        history = self._history
        state = self._model.training
        row_count = len(last.stage.training.X)
        update_count = len(history.loss) * math.ceil(row_count / (self._settings.batch or row_count))
        is_first_update = update_count == 1 and not was_trained
        loss = find_divergence(initial, last, history.loss[-1], update_count, is_first_update)
        if loss is not None and not (best and best.compute_training_loss() < initial.compute_training_loss()):
            self._restore_checkpoint(initial)
            state.reset_optimizer(self._model.graph.store)
            state.trained = was_trained
            raise DivergenceError(
                f"Training diverged: the loss went from {initial.compute_training_loss():.3g} to {loss:.3g} by epoch "
                f"{len(history.loss)}, so the weights are back as they were before this call. "
                f"Lower the step size of {self._settings.optimizer!r:.80}, or standardize the data."
            )


def _optimise(job: Job, epochs: int, one_at_a_time: bool, report: Report) -> None:
    """Until the epochs are done, `report` returns true, or the optimiser has converged."""
    optimizer = job.settings.optimizer
    if isinstance(optimizer, Stochastic | Rprop):
        FirstOrder(job, optimizer).run(epochs, one_at_a_time, report)
        return
    with one_blas_thread(), np.errstate(over="ignore", invalid="ignore"):  # a step that overflows is just refused
        if isinstance(optimizer, LBFGS):
            lbfgs.Search(job, report).run(epochs)
        else:
            marquardt.run(job, epochs, report)


def _read_checked_split(model: Model, data: Data, settings: Settings) -> Split:
    """Return the examples, after checking that the optimizer can train this network on them."""
    model.plan.require_differentiable()
    if isinstance(settings.optimizer, LevenbergMarquardt):
        marquardt.require_least_squares(model.plan)
    split = read_split(model, data)
    require_whole_set(settings, len(split.training.X))
    return split
