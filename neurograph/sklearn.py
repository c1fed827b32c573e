"""scikit-learn estimators around a Network of any wiring."""

import dataclasses
import numbers
from collections.abc import Callable, Hashable
from typing import Any, Literal, Self

import networkx as nx
import numpy as np
import scipy.sparse

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_consistent_length, check_is_fitted, check_random_state, validate_data
except ImportError as error:
    raise ImportError("neurograph.sklearn needs scikit-learn 1.10 or later: pip install -U scikit-learn") from error

from neurograph.data.classes import assign_classes, order_probabilities, record_classes
from neurograph.data.columns import list_fitted_labels, match_columns
from neurograph.data.examples import EncodedTargets, convert_dataset, read_dataset
from neurograph.errors import DataError, OptionError, listing
from neurograph.experiment.output_table import OutputTable
from neurograph.experiment.unlearning import check_unseen_rows, copy_without_learned_values, make_classifier
from neurograph.network import Network
from neurograph.options import flag
from neurograph.tables import Table, read_table
from neurograph.topology import layered
from neurograph.training.history import History
from neurograph.training.optimizers import Adam, Optimizer

__all__ = ["GraphClassifier", "GraphRegressor"]

Wiring = nx.DiGraph | Network | Callable[[int, int], nx.DiGraph | Network] | None
type ColumnSelection = list[int] | slice

HIDDEN = 64  # in the default wiring
SMALL_TABLE = 100  # with fewer rows than this, none can be spared for validation
HELD_OUT = 0.15
PATIENCE_IN_EXAMPLES, LEAST_PATIENCE = 40_000, 10
DEFAULT_OPTIMIZER = Adam(0.005)
OPTIMIZER_PREFIX = "optimizer__"
MAX_DENSE_CELL_COUNT = 10**9  # of a sparse X, which training makes dense
CELLS_PER_CHUNK = 2**22  # of a sparse X, in prediction


class _GraphEstimator(BaseEstimator):
    keep_weights = False  # pickles of release 0.2.0 lack this parameter

    def __init__(
        self,
        wiring: Wiring = None,
        *,
        hidden_activation: str | None = None,
        loss: str | None = None,
        optimizer: Optimizer | None = None,
        epochs: int | None = None,
        batch_size: int | str | None = "auto",
        l1: float = 0.0,
        l2: float = 1e-4,
        dropout: float = 0.0,
        validation: float | str | None = "auto",
        patience: int | None = None,
        standardize: bool | Literal["auto"] = True,
        keep_weights: bool = False,
        dtype: str = "float64",
        random_state: Any = None,
    ) -> None:
        self.wiring = wiring
        self.hidden_activation = hidden_activation
        self.loss = loss
        self.optimizer = optimizer
        self.epochs = epochs
        self.batch_size = batch_size
        self.l1 = l1
        self.l2 = l2
        self.dropout = dropout
        self.validation = validation
        self.patience = patience
        self.standardize = standardize
        self.keep_weights = keep_weights
        self.dtype = dtype
        self.random_state = random_state

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters; with `deep`, also those of `optimizer`, such as `optimizer__learning_rate`."""
        params = super().get_params(deep)
        if deep and isinstance(self.optimizer, Optimizer):
            params |= {OPTIMIZER_PREFIX + key: value for key, value in vars(self.optimizer).items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. `optimizer__learning_rate` and the like replace `optimizer` with a changed copy."""
        nested_keys = [key for key in params if key.startswith(OPTIMIZER_PREFIX)]
        changes = {key.removeprefix(OPTIMIZER_PREFIX): params.pop(key) for key in nested_keys}
        if changes:
            optimizer = params.get("optimizer", self.optimizer) or DEFAULT_OPTIMIZER
            known_keys = list(vars(optimizer)) if isinstance(optimizer, Optimizer) else []
            if unknown_keys := [key for key in changes if key not in known_keys]:
                raise OptionError(f"optimizer={optimizer!r} has no parameter {listing(unknown_keys)}.")
            params["optimizer"] = dataclasses.replace(optimizer, **changes)
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @property
    def n_iter_(self) -> int:
        """The number of epochs that the last fit ran."""
        return len(self.history_.loss)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train a new network. If that fails, the estimator stays as it was."""
        before = dict(vars(self))
        try:
            target_table = read_table(y, "y") if _is_frame(y) else None
            y = validate_data(self, y=y, multi_output=self.__sklearn_tags__().target_tags.multi_output)
            features = self._read_features(X, reset=True)
            net, targets = self._prepare(y, target_table)
            self._columns = _match_and_record(net, features, net.inputs, "X")
            inputs = _make_dense(_select_columns(features, self._columns))
            check_consistent_length(inputs, targets)
            self.history_ = self._train(net, inputs, targets, sample_weight)
            self.network_ = net
        except BaseException:
            self.__dict__ = before
            raise
        return self

    def _read_features(self, X: Any, reset: bool) -> Any:
        """Return a DataFrame as a Table, whose unused columns may hold anything; and else an array or CSR matrix."""
        if not _is_frame(X):
            return validate_data(self, X, reset=reset, accept_sparse="csr")
        validate_data(self, X, reset=reset, skip_check_array=True)
        table = read_table(X, "X")
        if not all(table.shape):
            raise DataError(f"X has shape {table.shape}, but needs at least one row and one column.")
        return table

    def _prepare(self, y: np.ndarray, target_table: Table | None) -> tuple[Network, np.ndarray]:
        """Return a network for the task, and y as a `Dataset.Y`. `target_table` is y if that was a DataFrame."""
        raise NotImplementedError

    def _network(self, outputs: list[Hashable]) -> Network:
        """`outputs` names those of the default wiring."""
        keep_weights = flag("keep_weights", self.keep_weights)
        if self.wiring is None:
            features = getattr(self, "feature_names_in_", (f"x{i}" for i in range(self.n_features_in_)))
            G = _default_wiring(list(features), outputs)
        else:
            wiring = self.wiring(self.n_features_in_, len(outputs)) if callable(self.wiring) else self.wiring
            G = copy_without_learned_values(wiring, keep_weights)
        if not isinstance(G, nx.Graph):
            raise OptionError(
                f"wiring must be a DiGraph, a Network, or a function from (inputs, outputs) to one, not {G!r:.80}."
            )
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = check_random_state(seed).randint(2**31)
        return Network(G, hidden_activation=self.hidden_activation, dtype=self.dtype, seed=seed)

    def _train(self, net: Network, X: np.ndarray, y: np.ndarray, sample_weight: Any) -> History:
        if isinstance(sample_weight, numbers.Real):
            sample_weight = np.full(len(X), sample_weight)
        model = net._model
        dataset = read_dataset(X, y.view(EncodedTargets), model.plan, model.graph, sample_weight)
        check_unseen_rows(net, dataset.X, scores_these_rows=False)
        X = dataset.X
        y = dataset.Y
        weight = dataset.weight if len(dataset.weight) else None
        row_count = len(X) if weight is None else int(np.count_nonzero(weight))
        small = row_count < SMALL_TABLE
        validation: Any = (None if small else HELD_OUT) if self.validation == "auto" else self.validation
        if not isinstance(validation, float | np.floating | None):
            raise OptionError(f"validation must be a fraction, None or 'auto', not {validation!r:.80}.")
        batch_size: Any = None if small and self.batch_size == "auto" else self.batch_size
        if small and batch_size is None and validation is None:
            convert_dataset(dataset, model.plan)  # an error must give the row's number from before merging
            X, y, weight = _merged(X, y, weight)
        usual_patience = None if validation is None else max(PATIENCE_IN_EXAMPLES // row_count, LEAST_PATIENCE)
        return net.fit(
            X,
            y.view(EncodedTargets),
            sample_weight=weight,
            optimizer=DEFAULT_OPTIMIZER if self.optimizer is None else self.optimizer,
            epochs=self.epochs,
            batch_size=batch_size,
            l1=self.l1,
            l2=self.l2,
            dropout=self.dropout,
            standardize=self.standardize,
            validation=None if validation is None else float(validation),
            patience=usual_patience if self.patience is None else self.patience,
        )

    def _tabulate_outputs(self, X: Any) -> OutputTable:
        check_is_fitted(self, "network_")
        net = self.network_
        features = self._read_features(X, reset=False)
        columns = self._columns
        if isinstance(features, Table) and not features.has_default_labels and not hasattr(self, "feature_names_in_"):
            # scikit-learn checks only labels that are strings.
            match = match_columns(features, net.inputs, net._model.graph, "X", {})
            columns = match.column_indices or slice(None)
        inputs = _select_columns(features, columns)

        def predict_rows(rows: slice | np.ndarray) -> np.ndarray:
            chunk = inputs[rows]
            if not scipy.sparse.issparse(chunk):
                return net.predict(chunk)
            step = max(CELLS_PER_CHUNK // chunk.shape[1], 1)
            return np.vstack([net.predict(chunk[i : i + step].toarray()) for i in range(0, chunk.shape[0], step)])

        return OutputTable(inputs.shape[0], len(net.outputs), predict_rows)


def _is_frame(data: Any) -> bool:
    return hasattr(type(data), "columns")


def _match_and_record(net: Network, table: Any, names: list[Hashable], table_name: str) -> ColumnSelection:
    """Return the column of `table` for each of the neurons `names`, and record the labels as `Network.fit` would."""
    if not isinstance(table, Table):
        return slice(None)
    G = net._model.graph
    match = match_columns(table, names, G, table_name, {})
    for h, attributes in list_fitted_labels(table.labels or [], match, names, G, table_name).items():
        G.nodes[h].update(attributes)
    if match.column_indices is None or match.column_indices == list(range(table.shape[1])):
        return slice(None)
    return match.column_indices


def _select_columns(features: Any, columns: ColumnSelection) -> Any:
    if isinstance(features, Table):
        return features.values if isinstance(columns, slice) else features.select_columns(columns)
    return features if isinstance(columns, slice) else features[:, columns]


def _make_dense(inputs: Any) -> np.ndarray:
    if not scipy.sparse.issparse(inputs):
        return inputs
    if inputs.shape[0] * inputs.shape[1] > MAX_DENSE_CELL_COUNT:
        raise DataError(
            f"X is sparse with shape {inputs.shape}, and training makes it dense, for which the limit is "
            f"{MAX_DENSE_CELL_COUNT:,} cells. Select fewer features, or reduce them with TruncatedSVD."
        )
    return inputs.toarray()


def _default_wiring(inputs: list[Hashable], outputs: list[Hashable]) -> nx.DiGraph:
    if len({*inputs, *outputs, *(f"h{i}" for i in range(HIDDEN))}) < len(inputs) + len(outputs) + HIDDEN:
        return layered([len(inputs), HIDDEN, len(outputs)], shortcuts=True)  # a name would be taken twice
    return layered([inputs, HIDDEN, outputs], shortcuts=True)


def _merged(X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct row once, in order, with its total weight.

    Long training on a few rows magnifies rounding, which would tell a weight of 2 from a row given twice.
    """
    weight = np.ones(len(X)) if weight is None else weight
    X, y, weight = X[weight > 0], y[weight > 0], weight[weight > 0]
    _, first, group = np.unique(np.c_[X, y], axis=0, return_index=True, return_inverse=True)
    return X[first], y[first], np.bincount(group.ravel(), weight)


class GraphClassifier(ClassifierMixin, _GraphEstimator):
    """A classifier whose wiring may be any acyclic graph.

    Parameters
    ----------
    wiring : DiGraph, Network or function, optional
        A function is called with the numbers of inputs and of outputs. By default there are 64 hidden neurons, and
        shortcuts past them. Weights that are not frozen are drawn anew, as in `compare`. Neurons that are named after
        the features, or the classes, are matched by name. There is an output for each class, and these become a
        softmax; or for two classes the wiring may have a single output, which becomes a sigmoid.
    optimizer : optional
        By default `ng.Adam(0.005)`. A search can vary its parameters, as `optimizer__learning_rate`.
    batch_size : int, None or "auto"
        "auto" is 32, or the whole of a table with under 100 rows.
    validation : float, None or "auto"
        The fraction to hold out for early stopping. "auto" is 0.15, or none of a table with under 100 rows.
    patience : int, optional
        By default, with validation, the epochs that 40,000 examples make, and at least 10.
    keep_weights : bool
        Whether training starts from the weights and biases of `wiring`.
    hidden_activation, loss, dtype, epochs, l1, l2, dropout, standardize
        As for `Network` and its `fit`.
    random_state : int, RandomState or Generator, optional
        By default a seed is taken from NumPy's global generator.

    Attributes
    ----------
    network_ : Network
        To draw, trace, prune or export. It takes raw units.
    history_ : History
    classes_, n_features_in_, feature_names_in_, n_iter_

    Examples
    --------
    >>> from neurograph.sklearn import GraphClassifier
    >>> model = GraphClassifier(lambda inputs, outputs: ng.topology.cascade(inputs, 3, outputs), random_state=0)
    >>> model.fit([[0, 0], [0, 1], [1, 0], [1, 1]], ["even", "odd", "odd", "even"]).predict([[1, 0]]).tolist()
    ['odd']
    """

    def _prepare(self, y: np.ndarray, target_table: Table | None) -> tuple[Network, np.ndarray]:
        check_classification_targets(y)
        self.classes_, class_indices = np.unique(y, return_inverse=True)
        if len(classes := self.classes_.tolist()) < 2:
            raise DataError(f"y has only one class, {listing(classes)}, so there is nothing to tell apart.")
        net = self._network(classes)
        positions = assign_classes(classes, net.outputs, net._model.graph, allows_positions=False)
        make_classifier(net)
        net.graph.graph["loss"] = self.loss or "cross_entropy"
        record_classes(net._model.graph, net.outputs, classes, positions)
        self._output_of = np.array(positions)
        return net, self._output_of[class_indices, None]

    def predict_proba(self, X: Any) -> np.ndarray:
        """A probability for each of `classes_`."""
        return order_probabilities(self._tabulate_outputs(X).compute_rows(slice(None)), self._output_of)

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class."""
        outputs = self._tabulate_outputs(X)
        likeliest = outputs.reduce_rows(lambda chunk: order_probabilities(chunk, self._output_of).argmax(axis=1))
        return self.classes_[likeliest]


class GraphRegressor(RegressorMixin, _GraphEstimator):
    """A regressor, for one target or several, whose wiring may be any acyclic graph.

    Its parameters and attributes are those of `GraphClassifier`. The targets are standardised too, and outputs that
    are named after the columns of `y` are matched by name.

    Examples
    --------
    >>> from neurograph.sklearn import GraphRegressor
    >>> model = GraphRegressor(nx.DiGraph([("x", "y")]), optimizer=ng.LevenbergMarquardt(), l2=0)
    >>> model.fit([[1990], [2000], [2010]], [100, 200, 300]).predict([[2020]]).round(6)
    array([400.])
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _prepare(self, y: np.ndarray, target_table: Table | None) -> tuple[Network, np.ndarray]:
        Y = y.reshape(len(y), -1)
        net = self._network([f"y{i}" for i in range(Y.shape[1])])
        if len(net.outputs) != Y.shape[1]:
            raise DataError(f"y has {Y.shape[1]} columns, but the wiring has {len(net.outputs)} outputs.")
        if self.loss is not None:
            net.graph.graph["loss"] = self.loss
        columns = np.arange(Y.shape[1])[_match_and_record(net, target_table, net.outputs, "y")]
        self._output_of = columns.argsort()
        self._flat = y.ndim == 1
        return net, Y[:, columns]

    def predict(self, X: Any) -> np.ndarray:
        """Shaped as `y` was."""
        predicted = self._tabulate_outputs(X).compute_rows(slice(None))[:, self._output_of]
        return predicted.ravel() if self._flat else predicted
