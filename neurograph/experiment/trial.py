"""One run of a study: train one network on one split, and score it."""

import math
import pickle
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurograph.data.examples import Dataset
from neurograph.data.provenance import has_rows_only_in, list_recorded_digests
from neurograph.errors import DivergenceError, OptionError
from neurograph.experiment.output_table import tabulate_predictions, tabulate_targets
from neurograph.experiment.problem import Problem
from neurograph.experiment.unlearning import check_unseen_rows
from neurograph.graph.analysis import depths, reached
from neurograph.network import Network
from neurograph.options import whole
from neurograph.structure.access import plan_of
from neurograph.training.settings import DEFAULT_BATCH

Record = dict[str, Any]
# In batches, since a small table needs many more epochs than a large one.
MOST_BATCHES, PATIENT_BATCHES = 20_000, 500
LEAST_EPOCHS, LEAST_PATIENCE = 100, 10


@dataclass(frozen=True, eq=False)
class Study:
    """What all the runs share."""

    problem: Problem
    test: float
    validation: float
    options: bytes  # the metric and the options of `fit`, pickled so that each run gets callbacks of its own

    def rehearse(self, net: Network, seed: int) -> None:
        """Refuse now what a run would. It uses all the rows, so that an error gives the user's own row number."""
        metric, options = pickle.loads(self.options)
        dataset = self._read_dataset(net)
        test_rows = self.problem.split(self.test, self.validation, seed)[2]
        if options.get("epochs") is not None:
            whole("epochs", options["epochs"], least=0)
        net.fit(dataset.X, dataset.encoded_targets, **options | {"epochs": 0})
        targets = tabulate_targets(dataset.Y[test_rows], len(net.outputs))
        metric.rehearse(targets, self.problem.find_class_positions(net))

    def run(self, net: Network, seed: int) -> Record:
        start = time.perf_counter()
        metric, options = pickle.loads(self.options)
        parts = self.problem.split(self.test, self.validation, seed)
        training, validation, test = map(self._read_dataset(net).select_rows, parts)
        batches = math.ceil(len(training.X) / DEFAULT_BATCH)
        defaults: dict[str, Any] = {
            "epochs": max(MOST_BATCHES // batches, LEAST_EPOCHS),
            "standardize": True,
            "progress": False,
        }
        if self.validation:
            defaults["validation"] = validation.X, validation.encoded_targets
            defaults["patience"] = max(PATIENT_BATCHES // batches, LEAST_PATIENCE)
        score, loss, epochs = math.nan, math.nan, None
        earlier_digests = list_recorded_digests(net.graph)
        try:
            epochs = len(net.fit(training.X, training.encoded_targets, **defaults | options).loss)
            loss = net.evaluate(test.X, test.encoded_targets)
        except DivergenceError:
            pass
        new_digests = (
            np.setdiff1d(list_recorded_digests(net.graph), earlier_digests) if options.get("callbacks") else ()
        )
        if len(new_digests) and has_rows_only_in(np.asarray(new_digests), test.X, [training.X, validation.X]):
            raise OptionError(
                "One of callbacks trained or rewired the network on test rows, so its score would be too high. "
                "Give the callback no examples, as in ng.Rewiring(0.3), or examples that are not in X."
            )
        if math.isfinite(loss):
            targets = tabulate_targets(test.Y, len(net.outputs))
            score = metric.score(targets, tabulate_predictions(net, test.X), self.problem.find_class_positions(net))
        diverged = not math.isfinite(score)
        return _size(net) | {
            "score": math.nan if diverged else score,
            "loss": math.nan if diverged else loss,
            "epochs": epochs,
            "diverged": diverged,
            "seconds": time.perf_counter() - start,
        }

    def _read_dataset(self, net: Network) -> Dataset:
        dataset = self.problem.read_dataset(net)
        check_unseen_rows(net, dataset.X, scores_these_rows=True)
        return dataset


def _size(net: Network) -> Record:
    """Of the live part: a parameter that no output hears is no capacity."""
    plan, live = plan_of(net), reached(net.graph.pred, net.outputs)
    heard, depth = np.array([h in live for h in plan.order]), depths(net.graph)
    counted = np.append(heard[plan.target], heard)[plan.parameters.learns]
    return {
        "parameters": len(np.unique(plan.parameters.owner[counted])),
        "edges": int(heard[plan.target].sum()),
        "depth": max(depth[h] for h in net.outputs),
    }
