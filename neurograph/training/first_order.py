"""SGD, Adam and Rprop: drive the compiled loop over one wiring and one table, and undo a divergence."""

import math

import numpy as np

from neurograph.engine.runner import finite
from neurograph.errors import DivergenceError
from neurograph.options import real
from neurograph.training.job import Job, Report
from neurograph.training.loop import Scratch, train
from neurograph.training.loop_setup import get_loop_setup
from neurograph.training.optimizers import Rprop, Stochastic
from neurograph.training.updates import KINDS, MEMORY_ROWS, RPROP


class FirstOrder:
    def __init__(self, job: Job, optimizer: Stochastic | Rprop) -> None:
        self._job = job
        self._rate = optimizer.initial_step if isinstance(optimizer, Rprop) else optimizer.learning_rate
        self._setup = get_loop_setup(job, optimizer)
        self._order = np.arange(len(job.examples.X), dtype=np.uint32)
        self._descent = job.plan.runner.gradient_rows(self._setup.shard_count)

    def run(self, epochs: int, one_at_a_time: bool, report: Report) -> None:
        store, state, kind = self._job.store, self._job.state, KINDS[self._setup.rule.kind]
        safe_loss, safe_values, safe_trained, done = math.inf, store.values.copy(), state.trained, 0
        while done < epochs:
            start = store.values.copy() if done else safe_values
            fresh = state.optimizer != kind
            count = 1 if one_at_a_time else min(epochs - done, self._setup.epochs_per_call)
            rates = self._rates(0 if fresh else state.epochs - state.first_epoch, count)
            state.use(kind, MEMORY_ROWS[kind], store)
            losses = self._advance(rates)
            done += len(losses)
            if not (math.isfinite(losses[-1]) and finite(store.values) and finite(store.memory)):
                store.values[:], state.trained = safe_values, safe_trained
                state.reset_optimizer(store)
                rate = "initial step" if self._setup.rule.kind == RPROP else "learning rate"
                raise DivergenceError(
                    f"Training overflowed in epoch {self._job.epochs_before + done}, so the weights are back at an "
                    f"earlier, finite point. Lower the {rate} from {rates[len(losses) - 1]:g}, "
                    "or standardize the data."
                )
            # The last finite weights are usually huge. Those that began the best stretch are worth going back to.
            if losses[0] < safe_loss:
                safe_loss, safe_values, safe_trained = losses[0], start, safe_trained or safe_loss < math.inf
            if report(losses):
                return

    def _rates(self, first: int, count: int) -> np.ndarray:
        if not callable(self._rate):
            return np.array([float(self._rate)]).repeat(count)
        return np.array([real(f"learning_rate({epoch})", self._rate(epoch)) for epoch in range(first, first + count)])

    def _advance(self, rates: np.ndarray) -> list[float]:
        """An epoch at each of `rates`, or fewer if one meets the target or overflows. Returns the mean E of each."""
        job, state = self._job, self._job.state
        scratch = Scratch(self._order, np.zeros((self._setup.shard_count, 16)), self._descent, job.store.memory)
        losses, position, first, done, state.trained = np.zeros(len(rates)), 0, state.epochs, False, True
        crew = self._setup.width, self._setup.shard_count, 3 * len(rates) * len(self._order)
        fixed = job.store.values, *job.examples, scratch, self._setup.limits, self._setup.rule, self._setup.schedule
        while not done:  # Ctrl-C is heard between these calls
            left = slice(state.epochs - first, None)
            position, state.epochs, state.steps, done = job.plan.runner.run(
                train, *crew, *fixed, rates[left], losses[left], position, state.epochs, state.steps
            )
        return losses[: state.epochs - first].tolist()
