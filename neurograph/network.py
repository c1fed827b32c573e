"""The Network: a DiGraph of neurons that predicts and trains."""

import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from typing import Any, Literal

import networkx as nx
import numpy as np

from neurograph import fitting, prediction, preparation
from neurograph.assignments import check_attribute_name, check_parameters_access
from neurograph.data.examples import read_examples
from neurograph.errors import OptionError
from neurograph.graph import edits
from neurograph.graph.adopt import adopt
from neurograph.graph.initial import Scheme
from neurograph.graph.registered_activations import unpack_activations
from neurograph.graph.roles import Names, with_role
from neurograph.model import Model, draw_key
from neurograph.neuron import Neuron
from neurograph.options import Seed, generator
from neurograph.parameters import PerParameter, initialize, parameter_names, set_parameters
from neurograph.summary import sizes, summarize
from neurograph.trace import Trace
from neurograph.training.history import History
from neurograph.training.optimizers import Optimizer
from neurograph.training.settings import check_settings
from neurograph.training.state import TrainingState

Missing = Literal["error", "ignore"]
Callback = Callable[["Network", History], Any]


class Network:
    """A neural network of any acyclic wiring, in which every neuron is a node of a DiGraph.

    Parameters
    ----------
    graph : DiGraph, or list of (u, v) or (u, v, weight), optional
        The wiring, which is copied. Without it, the network starts as unconnected inputs and outputs.
    inputs, outputs : list of names, optional
        In column order. By default they come from the node attributes `role` and `column`, or else are the
        sources and sinks in node order.
    hidden_activation, output_activation : str, optional
        For the neurons, now and later, that have no `activation` of their own; by default "tanh" and "identity".
        With the `graph` of another Network, they replace that network's defaults.
    loss : {"squared", "cross_entropy", "huber"}, optional
        By default the graph's, or else cross-entropy for softmax outputs and squared error for all others.
    dtype : {"float64", "float32"}, optional
        By default the graph's, or else float64.
    seed : int or Generator, optional
        Decides the weights that are not given, the order of the examples and the validation rows.

    Examples
    --------
    >>> net = ng.Network(inputs=["a", "b"], outputs=["xor"], output_activation="sigmoid", seed=0)
    >>> net.add_neuron(["g", "h"])
    >>> net.connect(["a", "b"], ["g", "h", "xor"])
    >>> net.connect(["g", "h"], "xor")
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> history = net.fit(X, [0, 1, 1, 0])
    >>> net.predict(X).round().ravel()
    array([0., 1., 1., 0.])
    """

    def __init__(
        self,
        graph: nx.DiGraph | Iterable[tuple] | None = None,
        *,
        inputs: Names | None = None,
        outputs: Names | None = None,
        hidden_activation: str | None = None,
        output_activation: str | None = None,
        loss: str | None = None,
        dtype: Any = None,
        seed: Seed = None,
    ) -> None:
        rng, activations = generator(seed), {"hidden": hidden_activation, "output": output_activation}
        G = adopt(graph, inputs, outputs, activations, loss, dtype, rng)
        self._model = Model(G, TrainingState(draw_key(rng), draw_key(rng)))

    @property
    def graph(self) -> nx.DiGraph:
        """The live DiGraph, which is the model. Reads show trained values, and writes count at once.

        Examples
        --------
        >>> net = ng.Network([("x", "y", 2.0)])
        >>> net.graph.edges["x", "y"]["weight"] = 3.0
        >>> net.predict(10)
        array([30.])
        """
        return self._model.graph

    @property
    def inputs(self) -> list[Hashable]:
        """The input neurons, in the order of X's columns."""
        return with_role(self._model.graph, "input")

    @property
    def outputs(self) -> list[Hashable]:
        """The output neurons, in the order of y's columns."""
        return with_role(self._model.graph, "output")

    @property
    def hidden(self) -> list[Hashable]:
        """The other neurons, in node order."""
        return [h for h, record in self.graph.nodes.items() if record.get("role") not in ("input", "output")]

    def __getitem__(self, h: Hashable) -> Neuron:
        return Neuron(self._model.graph, h)

    def __contains__(self, h: object) -> bool:
        return h in self.graph

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.graph)

    def __len__(self) -> int:
        return len(self.graph)

    def add_neuron(self, h: Names, **attributes: Any) -> None:
        """Add a neuron, or a list of them, with attributes such as `activation`, `bias` and `temperature`.

        Examples
        --------
        >>> net = ng.Network(inputs=["x"], outputs=["y"])
        >>> net.add_neuron(range(3), activation="relu")
        >>> net.hidden
        [0, 1, 2]
        """
        edits.add_neurons(self._model.graph, h, attributes)

    def remove_neuron(self, h: Names) -> None:
        """Remove a neuron, or a list of them, with its edges.

        Examples
        --------
        >>> net = ng.Network([("x", "h"), ("h", "y"), ("x", "y")])
        >>> net.remove_neuron("h")
        >>> list(net.graph.edges)
        [('x', 'y')]
        """
        edits.remove_neurons(self._model.graph, h)

    def connect(self, u: Names, v: Names, **attributes: Any) -> None:
        """Add an edge from every `u` to every `v`, with attributes such as `weight` and `frozen`.

        An edge that exists keeps what is not given anew. A cycle or an edge into an input is refused.

        Examples
        --------
        >>> net = ng.Network(inputs=["a", "b"], outputs=["sum"])
        >>> net.connect(["a", "b"], "sum", weight=1)
        >>> net.predict([2, 3])
        array([5.])
        """
        edits.connect(self._model.graph, u, v, attributes)

    def disconnect(self, u: Names, v: Names) -> None:
        """Remove the edge from every `u` to every `v`.

        Examples
        --------
        >>> net = ng.Network([("a", "y"), ("b", "y")])
        >>> net.disconnect("a", "y")
        >>> net["y"].predecessors
        ['b']
        """
        edits.disconnect(self._model.graph, u, v)

    def predict(self, X: Any, neurons: Names | None = None) -> np.ndarray:
        """The outputs for each row of `X`, or the values of `neurons`, as a new array of (examples, columns).

        A 1-D `X` is one example and gives a 1-D result, unless there is only one input: then it is a column.

        Examples
        --------
        >>> net = ng.Network([("x", "h", 2.0), ("h", "y", 3.0)], hidden_activation="relu")
        >>> net.predict([1, -1])
        array([[6.],
               [0.]])
        >>> net.predict({"x": [1]}, neurons=["h", "y"])
        array([[2., 6.]])
        """
        return prediction.predict(self._model, X, neurons)

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        epochs: int | None = None,
        optimizer: Optimizer | None = None,
        batch_size: int | Literal["auto"] | None = "auto",
        shuffle: bool = True,
        reduction: Literal["mean", "sum"] = "mean",
        sample_weight: Any = None,
        missing: Missing = "error",
        l1: float = 0.0,
        l2: float = 0.0,
        dropout: float = 0.0,
        standardize: bool | Literal["auto"] = "auto",
        validation: tuple | float | None = None,
        patience: int | None = None,
        target_loss: float | None = None,
        callbacks: Callback | Iterable[Callback] | None = None,
        progress: bool | None = None,
    ) -> History:
        """Train by backpropagation, on from where the network is.

        Parameters
        ----------
        X, y : array, list, DataFrame, dict of columns or list of dicts
            The examples and their targets. With softmax outputs, `y` may hold a class label for each.
        epochs : int, optional
            By default enough for 5,000 updates, and at least 10; for the whole-set optimisers, 1,000.
        optimizer : SGD, Adam, Rprop, LBFGS or LevenbergMarquardt, optional
            By default `Adam()`. The last three work on the whole set.
        batch_size : int, None or "auto"
            The examples in an update: 1 is the textbooks' per-example rule, None the whole set, and "auto" 32.
        shuffle : bool
            Whether each epoch presents the examples in a new order.
        reduction : {"mean", "sum"}
            How a batch's gradients are combined. "sum" gives Mitchell's batch rule.
        sample_weight : array, optional
            How much each example counts: 2 is like giving it twice.
        missing : {"error", "ignore"}
            With "ignore", a NaN or None in `y` adds nothing to the error.
        l1, l2 : float
            Add l1·Σ|w| + ½·l2·Σw² over the weights to the mean E that is minimised. `History` leaves it out.
        dropout : float
            The chance that a hidden neuron is silent for one presentation of one example.
        standardize : "auto" or bool
            How a network's first fit scales the columns. "auto" scales those that are far from unit size and have
            mostly drawn weights; True scales all, as the method `standardize` does; False scales none.
        validation : (X, y), (X, y, sample_weight) or float, optional
            Examples to score after each epoch, or the fraction of each class to hold out. The same rows are held out
            at every call, also after more rows are appended.
        patience : int, optional
            Stop after this many epochs without a new lowest validation loss (without validation, training loss),
            and go back to the network of the best epoch.
        target_loss : float, optional
            Stop once an epoch's training loss is this low.
        callbacks : function or list of functions, optional
            Each is called as `callback(net, history)` after every epoch. It may edit the network, and returns
            True to stop.
        progress : bool, optional
            Whether to show a progress bar. By default one appears after two seconds, in a terminal or notebook.

        Raises
        ------
        DivergenceError
            If the loss blows up or a weight overflows. The network then has finite weights from earlier in the call.

        Examples
        --------
        >>> net = ng.Network([("x", "y")], seed=0)
        >>> history = net.fit([0, 1, 2], [1, 3, 5], optimizer=ng.SGD(0.1), target_loss=1e-12)
        >>> net.predict(10).round(3)
        array([21.])
        """
        settings = check_settings(optimizer, batch_size, reduction, shuffle, target_loss, l1, l2, dropout, standardize)
        bound = [partial(callback, self) for callback in fitting.check_callbacks(callbacks)]
        data = preparation.Data(X, y, sample_weight, missing, validation)
        return fitting.fit(self._model, data, settings, epochs, patience, bound, progress)

    def evaluate(self, X: Any, y: Any, *, sample_weight: Any = None, missing: Missing = "error") -> float:
        """The mean error E over the examples.

        Examples
        --------
        >>> ng.Network([("x", "y", 2.0)]).evaluate([1, 2], [2, 6])  # ½·0² and ½·2²
        1.0
        """
        examples = read_examples(X, y, self._model.plan, self._model.graph, sample_weight, missing)
        return self._model.plan.runner.mean_error(self._model.values, examples)

    def gradients(self, X: Any, y: Any, *, sample_weight: Any = None, missing: Missing = "error") -> PerParameter:
        """The gradient of `evaluate`: ∂E/∂w as `.weight[u, v]`, ∂E/∂b as `.bias[h]`, and both as `.vector`.

        Each member of a tie has its own part, and `.vector` has their sum.

        Examples
        --------
        >>> ng.Network([("x", "y", 2.0)]).gradients([1, 2], [2, 6]).weight["x", "y"]
        -2.0
        """
        plan, descent = self._model.plan, np.zeros_like(self._model.values)
        plan.require_differentiable()
        examples = read_examples(X, y, plan, self._model.graph, sample_weight, missing)
        plan.runner.mean_error(self._model.values, examples, descent)
        gradient = descent[plan.parameters.slot] / -examples.total_weight
        return PerParameter(plan, gradient, plan.parameters.total(gradient))

    def jacobian(self, X: Any, neurons: Names | None = None) -> np.ndarray:
        """∂output/∂input for each row of `X`, in raw units, as (examples, outputs, inputs).

        With `neurons`, the slopes are by their values instead: how `predict` would answer a nudge to each one's o.

        Examples
        --------
        >>> net = ng.Network([("a", "h", 2.0), ("b", "h", -1.0), ("h", "y", 3.0)], hidden_activation="relu")
        >>> net.jacobian([1, 1]), net.jacobian([1, 1], neurons=["h"])
        (array([[ 6., -3.]]), array([[3.]]))
        """
        return prediction.jacobian(self._model, X, neurons)

    def trace(self, x: Any, target: Any = None) -> Trace:
        """Follow one example forward and, given its target, backward. The network does not change.

        Examples
        --------
        >>> ng.Network([("x", "y", 2.0)]).trace([1], [5]).delta["y"]
        3.0
        """
        return Trace(self._model, x, target)

    @property
    def parameters(self) -> np.ndarray:
        """A copy of the trainable weights and biases as one vector, with one entry for a tie. Assign to set them.

        Examples
        --------
        >>> net = ng.Network([("x", "y")])
        >>> net.parameters = [2, 1]
        >>> dict(zip(net.parameter_names, net.parameters.tolist()))
        {('weight', 'x', 'y'): 2.0, ('bias', 'y'): 1.0}
        """
        check_parameters_access(sys._getframe(1))
        return self._model.values[self._model.plan.parameters.trainable]

    @parameters.setter
    def parameters(self, vector: Any) -> None:
        set_parameters(self._model, vector)

    @property
    def parameter_names(self) -> list[tuple]:
        """("weight", u, v) or ("bias", h) for each of `parameters`. Copies keep the order; edits may change it."""
        return parameter_names(self._model.plan)

    def standardize(self, X: Any, y: Any = None, *, sample_weight: Any = None, missing: Missing = "error") -> None:
        """Store each column's mean and standard deviation as `shift` and `scale`, on inputs and identity outputs.

        `X`, `y` and `predict` stay in raw units; losses, gradients and traces are in standardised ones.
        Columns that share weights share a scale. Given weights are converted, so their predictions stay.
        It is refused once the network is trained.

        Examples
        --------
        >>> net = ng.Network([("year", "price")])
        >>> net.standardize([1990, 2010], [100, 300])
        >>> net["year"].shift, net["year"].scale
        (2000.0, 10.0)
        """
        preparation.standardize_model(self._model, X, y, sample_weight, missing)

    def initialize(self, scheme: Scheme = "auto", seed: Seed = None) -> None:
        """Draw fresh values for all that is not frozen, and forget all training.

        Parameters
        ----------
        scheme : {"auto", "lecun", "glorot", "he"} or (low, high)
            A named scheme zeroes the biases, and draws weights uniformly with variance 1/fan-in (LeCun),
            2/(fan-in + fan-out) (Glorot) or 2/fan-in (He). "auto" is He for rectifiers and LeCun for the rest.
            A range draws both weights and biases from it.
        seed : int or Generator, optional
            By default the network's own generator goes on.

        Examples
        --------
        >>> net = ng.Network(ng.topology.layered([2, 3, 1]))
        >>> net.initialize((-0.05, 0.05), seed=1)
        >>> bool(abs(net.parameters).max() <= 0.05)
        True
        """
        initialize(self._model, scheme, seed)

    def copy(self, seed: Seed = None) -> Network:
        """An independent copy, which trains as this network would; with `seed`, it shuffles and draws its own way.

        Examples
        --------
        >>> net = ng.Network([("x", "y", 2.0)])
        >>> twin = net.copy()
        >>> twin["y"].bias = 1
        >>> net.predict(1), twin.predict(1)
        (array([2.]), array([3.]))
        """
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _model=self._model.copy())
        if seed is not None:
            twin._model.reseed(seed)
        return twin

    __copy__ = copy

    def __getstate__(self) -> dict[str, Any]:
        activations = self._model.own_activations()  # first, since it binds them in the graph's attributes
        return vars(self) | {"_model": self._model.state() | {"activations": activations}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _model=Model.restore(state["_model"]))
        unpack_activations(self._model.graph, state["_model"].get("activations", {}))

    def __setattr__(self, name: str, value: Any) -> None:
        if type(self) is Network and name != "_model" and not hasattr(Network, name):  # a subclass has its own names
            check_attribute_name(name)
        super().__setattr__(name, value)

    def summary(self) -> str:
        """A table of the neurons in topological order, then the sizes, the depth and any dead neurons.

        Examples
        --------
        >>> print(ng.Network([("x", "h"), ("h", "y"), ("x", "d")], outputs=["y"]).summary())
        neuron  role    activation  depth  in  out  bias
        x       input                   0   0    2
        h       hidden  tanh            1   1    1     0
        d       hidden  tanh            1   1    0     0
        y       output  identity        2   1    0     0
        <BLANKLINE>
        1 input, 2 hidden, 1 output, 3 edges, depth 2
        6 trainable parameters, float64, squared loss
        dead (no path to an output): 'd'
        """
        return summarize(self._model)

    def __repr__(self) -> str:
        return f"<Network: {sizes(self._model.graph)}>"

    def _repr_png_(self) -> tuple[bytes, dict[str, int]] | None:
        from neurograph.plot.notebook import portrait  # plot/ is built on this class, and matplotlib is slow to import

        return portrait(self)


def model_of(net: object) -> Model:
    """For the functions that take a Network, whose first step is to refuse anything else."""
    if not isinstance(net, Network):
        advice = "Pass its network_" if hasattr(net, "network_") else "For a graph G, pass ng.Network(G)"
        raise OptionError(f"net must be a Network, not {type(net).__name__}. {advice}.")
    return net._model
