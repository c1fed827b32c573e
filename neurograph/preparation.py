"""Prepare a model and its examples for training: check both, hold out validation rows, and scale the columns."""

import functools
import numbers
from typing import Any, Literal, NamedTuple

import numpy as np

from neurograph.data import provenance
from neurograph.data.columns import NodeAttributes
from neurograph.data.examples import Dataset, check_finite, convert_dataset, read_dataset, read_unlabelled_dataset
from neurograph.data.rescaling import Units, apply_units
from neurograph.data.scaling import choose_automatic_units, choose_standard_units
from neurograph.data.splits import find_strata, select_held_out_rows
from neurograph.data.target_range import check_target_range
from neurograph.engine.runner import Examples
from neurograph.errors import DataError, OptionError, TopologyError, listing
from neurograph.graph.learned import SCALED_BY_FIT, TRAINING_ROWS
from neurograph.model import Model

MAX_CACHED_ROW_COUNT = 100_000


class Data(NamedTuple):
    """As the user gave it. It is read again after an edit, which may have changed the columns or their units."""

    X: Any
    y: Any
    sample_weight: Any
    missing: Any
    validation: Any
    checks_target_range: bool = True


class Split(NamedTuple):
    """The checked examples of a fit, as the engine takes them and in raw units."""

    training: Examples
    validation: Examples | None
    dataset: Dataset
    validation_source: Dataset | np.ndarray | None  # a dataset of its own, or a mask of the rows of `dataset`

    def select_training_set(self) -> Dataset:
        source = self.validation_source
        return self.dataset.select_rows(~source) if isinstance(source, np.ndarray) else self.dataset

    def select_validation_set(self) -> Dataset | None:
        source = self.validation_source
        return self.dataset.select_rows(source) if isinstance(source, np.ndarray) else source


def read_split(model: Model, data: Data) -> Split:
    """Return the examples to train and to validate on, without those of weight 0. The model does not change."""
    plan = model.plan
    dataset = read_dataset(data.X, data.y, plan, model.graph, data.sample_weight, data.missing, pending={})
    examples = convert_dataset(dataset, plan)  # before any row is left out, so that errors give the user's row numbers
    if len(dataset.weight) and not examples.weight.all():
        dataset = dataset.select_rows(examples.weight > 0)
        examples = examples.take(examples.weight > 0)
    if data.checks_target_range:
        check_target_range(examples.Y, plan)
    validation = data.validation
    if validation is None:
        return Split(examples, None, dataset, None)
    if isinstance(validation, tuple | list) and len(validation) in (2, 3):
        X, y, weight = [*validation, None][:3]
        try:
            validation_set = read_dataset(X, y, plan, model.graph, weight, data.missing, dataset.node_attributes)
            validation_examples = convert_dataset(validation_set, plan)
            check_target_range(validation_examples.Y, plan)
        except DataError as error:
            raise DataError(f"In the validation data: {error}") from None
        return Split(examples, validation_examples, dataset, validation_set)
    if not isinstance(validation, float | numbers.Real) or not 0 < float(validation) < 1:
        raise OptionError(
            f"validation must be (X, y), (X, y, sample_weight) or a fraction between 0 and 1, not {validation!r:.80}."
        )
    strata = find_strata(dataset.Y, len(plan.outputs.names))
    select_rows = _select_validation_rows if len(strata) > MAX_CACHED_ROW_COUNT else _select_cached_validation_rows
    is_held_out = select_rows(strata.tobytes(), strata.dtype, float(validation), model.training.split_key)
    return Split(examples.take(~is_held_out), examples.take(is_held_out), dataset, is_held_out)


def _select_validation_rows(strata: bytes, dtype: np.dtype, fraction: float, key: int) -> np.ndarray:
    return select_held_out_rows(np.frombuffer(strata, dtype), fraction, np.random.default_rng(key), "validation")


# In a loop of short fits on a small table, choosing the same rows again would take a third of the time.
_select_cached_validation_rows = functools.lru_cache(maxsize=1)(_select_validation_rows)


def check_connected(model: Model) -> None:
    """Refuse a network with an output that no input reaches, since training could only make it a constant."""
    plan = model.plan
    unreachable = plan.unreachable_outputs
    # The constant logit of one reference class still gives a probability that depends on the inputs.
    if len(unreachable) > bool(plan.wiring.softmax):
        raise TopologyError(
            f"No path leads from an input to the output {listing(unreachable)}, so it could only learn a constant. "
            "Connect it, or remove it."
        )


class Adaptation:
    """The changes that a fit makes before training: scaled columns, and a record of the table's labels and rows."""

    def __init__(self, model: Model, split: Split, standardize: bool | Literal["auto"]) -> None:
        G = model.graph
        units: Units = {}
        if standardize and not model.training.trained:
            choose_units = choose_automatic_units if standardize == "auto" else choose_standard_units
            units = choose_units(model, split.select_training_set())
        self.has_scaled = bool(units)
        self._model = model
        self._old_record = G.graph.get(TRAINING_ROWS)
        self._old_attributes = {h: dict(G._node[h].others or ()) for h in (*units, *split.dataset.node_attributes)}
        if units:
            apply_units(model, units)
            for h in units if standardize == "auto" else ():
                G._node[h][SCALED_BY_FIT] = True
        _write_node_attributes(model, split.dataset.node_attributes)
        provenance.record_rows(G, TRAINING_ROWS, split.dataset.X)

    def undo_changes(self) -> None:
        """Take the changes back, after a fit that failed before it trained."""
        G = self._model.graph
        if self.has_scaled:
            old_units = {h: (old.get("shift", 0), old.get("scale", 1)) for h, old in self._old_attributes.items()}
            apply_units(self._model, old_units)
        for h, attributes in self._old_attributes.items():
            G._node[h].others = attributes
        G.graph.pop(TRAINING_ROWS, None)
        if self._old_record is not None:
            G.graph[TRAINING_ROWS] = self._old_record


def standardize_model(model: Model, X: Any, y: Any, sample_weight: Any, missing: Any) -> None:
    """The body of `Network.standardize`."""
    if model.training.trained:
        raise OptionError(
            "The network is already trained, and its optimizer's state is in the present units. "
            "Standardize before the first fit, or call initialize() to start again."
        )
    plan = model.plan
    if y is None:
        dataset = read_unlabelled_dataset(X, plan, model.graph, sample_weight)
    else:
        dataset = read_dataset(X, y, plan, model.graph, sample_weight, missing, pending={})
    check_finite(dataset, plan)
    apply_units(model, choose_standard_units(model, dataset))
    _write_node_attributes(model, dataset.node_attributes)


def _write_node_attributes(model: Model, node_attributes: NodeAttributes) -> None:
    for h, attributes in node_attributes.items():
        model.graph._node[h].update(attributes)
