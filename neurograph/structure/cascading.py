"""Fahlman and Lebiere's cascade-correlation."""

import math
from collections.abc import Hashable
from typing import Any, Literal

import numpy as np

from neurograph import fitting
from neurograph.data.examples import expand_class_indices
from neurograph.data.provenance import record_learned_topology
from neurograph.graph.analysis import reached
from neurograph.graph.size import require_room
from neurograph.graph.unrolled import check_new_edges_are_causal
from neurograph.network import Missing, Network, model_of
from neurograph.options import Seed, flag, real, whole
from neurograph.preparation import Adaptation, Data, read_split
from neurograph.structure import access
from neurograph.topology.regular import layered
from neurograph.training.history import History
from neurograph.training.optimizers import Rprop
from neurograph.training.settings import Settings, check_standardize

MARGIN = 0.4  # of the gap between two classes' targets: an output that misses by less is right
DECAY = 0.02  # keeps a classifier's outputs from saturating, which stalls learning and makes it overconfident
VARIANCE_FLOOR = 0.1  # keeps a candidate that hardly varies from scoring as well as one that does
POOL_SETTINGS = Settings(
    Rprop(0.1),
    batch=None,
    mean=True,
    shuffle=False,
    target_loss=-math.inf,
    l1=0.0,
    l2=0.0,
    dropout=0.0,
    standardize=False,
)


def grow_cascade(
    net: Network,
    X: Any,
    y: Any,
    *,
    max_neurons: int = 30,
    target_loss: float | None = None,
    validation: tuple | float | None = None,
    patience: int = 3,
    candidates: int = 16,
    activation: str | None = None,
    epochs: int = 200,
    freeze: bool = True,
    missing: Missing = "error",
    standardize: bool | Literal["auto"] = "auto",
    seed: Seed = None,
) -> History:
    """Grow `net` a neuron at a time, each trained to correlate with the error that is left.

    The inputs are first joined to the outputs. Each round then trains a pool of candidates, which hear the inputs
    and the hidden neurons; joins the best to the outputs; and trains all that is not frozen, by Rprop.

    Parameters
    ----------
    max_neurons : int
        The most to add.
    target_loss : float, optional
        Stop once the loss is this low. By default, if the targets take just two values, stop once every output is
        within 40% of their gap from the right one.
    validation : (X, y) or float, optional
        As for `fit`. Stop after `patience` neurons with no new lowest loss on these, and go back to the best size.
    candidates : int
        The size of the pool.
    activation : str, optional
        Of the new neurons; by default the network's `hidden_activation`.
    epochs : int
        For the pool, and then for the network, in each round.
    freeze : bool
        Whether a new neuron's bias and incoming weights are frozen, as in the original.
    missing : {"error", "ignore"}
        As for `fit`.
    standardize : "auto" or bool
        As for `fit`.
    seed : int or Generator, optional
        By default the network's own generator goes on.

    Returns
    -------
    History
        `loss[i]` and `validation_loss[i]` are those with i new neurons, and `best_epoch` is how many were kept.

    Examples
    --------
    >>> net = ng.Network(inputs=["a", "b"], outputs=["xor"], output_activation="sigmoid", seed=0)
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> history = ng.grow_cascade(net, X, [0, 1, 1, 0])
    >>> net.hidden, net.predict(X).round().ravel()
    (['h0'], array([0., 1., 1., 0.]))
    """
    max_neurons, freeze = whole("max_neurons", max_neurons, least=0), flag("freeze", freeze)
    patience, candidates, epochs = whole("patience", patience), whole("candidates", candidates), whole("epochs", epochs)
    target_loss = None if target_loss is None else real("target_loss", target_loss)
    standardize = check_standardize(standardize)
    split = read_split(model_of(net), Data(X, y, None, missing, validation))
    check_new_edges_are_causal(net.graph, "grow_cascade")
    training_set = split.select_training_set()
    validation_set = split.select_validation_set()
    X = training_set.X
    targets = training_set.encoded_targets
    y = expand_class_indices(training_set.Y, len(net.outputs)).astype(float)
    activation = net._model.graph.default_activation["hidden"] if activation is None else activation
    Network([("x", "h", 0), ("h", "y", 0)], hidden_activation=activation)._model.plan.require_differentiable()
    access.plan_of(net).require_differentiable()
    classifying = target_loss is None and np.unique(y[~np.isnan(y)]).size == 2
    l2 = DECAY / len(X) if classifying and any(net[h].activation != "identity" for h in net.outputs) else 0

    rng, history = access.rng_of(net, seed), History()
    after_outputs, grown, best = reached(net.graph.succ, net.outputs), list[Hashable](), net.parameters
    sources = net.inputs + [h for h in net.hidden if h not in after_outputs]
    require_room(max(candidates, len(net.outputs)) * len(sources))
    Adaptation(net._model, split, standardize)
    record_learned_topology(net._model.graph)
    net.graph.add_edges_from([(u, v) for u in net.inputs for v in net.outputs if v not in net.graph[u]], weight=0.0)
    while True:
        net.fit(X, targets, optimizer=Rprop(), epochs=epochs, l2=l2, missing=missing, standardize=False, progress=False)
        history.loss.append(net.evaluate(X, targets, missing=missing))
        if validation_set:
            weight = validation_set.weight if len(validation_set.weight) else None
            history.validation_loss.append(
                net.evaluate(validation_set.X, validation_set.encoded_targets, sample_weight=weight, missing=missing)
            )
        if not validation_set or np.argmin(history.validation_loss) == len(grown):
            history.best_epoch, best = len(grown), net.parameters
        kept, miss = history.best_epoch or 0, np.nan_to_num(y - net.predict(X))
        solved = (
            abs(miss).max() < MARGIN * (np.nanmax(y) - np.nanmin(y))
            if classifying
            else history.loss[-1] <= (target_loss or 0)
        )
        if solved or len(grown) == max_neurons or len(grown) - kept >= patience:
            break
        heard, error = access.heard(net, X, sources + grown), miss / access.plan_of(net).outputs.scale
        weights, bias = _best_candidate(heard, error, candidates, activation, epochs, rng)
        net.add_neuron(h := access.fresh_name(net, net.outputs), activation=activation, bias=bias, bias_frozen=freeze)
        net.graph.add_weighted_edges_from(zip(sources + grown, [h] * len(weights), weights, strict=True), frozen=freeze)
        net.connect(h, net.outputs, weight=0.0)
        grown.append(h)
    net.remove_neuron(grown[kept:])
    net.parameters = best
    return history


def _best_candidate(
    heard: np.ndarray, error: np.ndarray, candidates: int, activation: str, epochs: int, rng: np.random.Generator
) -> tuple[list[float], float]:
    """The weights and bias that make most of S = Σ_outputs |cov(o, error)| / √(var(o) + floor).

    The original leaves out the divisor, and so can only use bounded activations.
    """
    pool = Network(layered([heard.shape[1], candidates]), output_activation=activation, seed=rng)
    pool.initialize((-1, 1))
    pool.standardize(heard)
    error = error - error.mean(axis=0)
    error /= error.std() or 1
    for _ in range(epochs):
        o = pool.predict(heard)
        # With targets o + ∂S/∂o, the delta rule climbs S.
        data = Data(heard, o + _correlation(o, error)[1], None, "error", None, checks_target_range=False)
        fitting.fit(pool._model, data, POOL_SETTINGS, epochs=1, patience=None, callbacks=(), progress=False)
    winner = pool.outputs[_correlation(pool.predict(heard), error)[0].argmax()]
    weights = [pool.graph.edges[x, winner]["weight"] / pool[x].scale for x in pool.inputs]
    return weights, pool[winner].bias - sum(w * pool[x].shift for w, x in zip(weights, pool.inputs, strict=True))


def _correlation(o: np.ndarray, error: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's S, and ∂S/∂o for each example, times their number."""
    centred = o - o.mean(axis=0)
    covariance = np.einsum("nc,no->co", centred, error) / len(o)
    spread = np.sqrt((centred**2).mean(axis=0) + VARIANCE_FLOOR)
    score = abs(covariance).sum(axis=1) / spread
    return score, (np.einsum("no,co->nc", error, np.sign(covariance)) - score * centred / spread) / spread
