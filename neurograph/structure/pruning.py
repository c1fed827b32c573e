"""Remove the edges that matter least."""

from typing import Any, Literal

import numpy as np

from neurograph.data.examples import EncodedTargets
from neurograph.data.provenance import record_learned_topology
from neurograph.graph.plan import Plan
from neurograph.network import Missing, Network
from neurograph.options import share
from neurograph.structure import access, selection
from neurograph.structure.change import Change

PROBES = 256  # random gradients that go into a curvature, whose relative error is then about √(2/PROBES)
MAX_PROBE_CELLS = 2**18  # rows × outputs; a larger table gets more probes
MIN_SCATTER = 1e-100  # a saturated probe has none, and must not be scaled up to infinity


def prune(
    net: Network,
    fraction: float,
    X: Any = None,
    y: Any = None,
    *,
    by: Literal["magnitude", "saliency"] | None = None,
    missing: Missing = "error",
) -> Change:
    """Remove `fraction` of the edges that are not frozen, the least important first.

    Edges that no output depends on go first, and so do those that carry a constant, which is added to the target's
    bias. That includes the edges that this call makes so. Each output keeps a path from an input, and a tie goes whole
    or not at all; either can leave the count short. Neurons stay: see `remove_dead`.

    Parameters
    ----------
    X, y : optional
        The examples that saliency is measured on.
    by : {"magnitude", "saliency"}, optional
        Magnitude is `|w|` relative to the root mean square of the weights into the same neuron. Saliency is the
        change in E expected from removing the edge: ½·w²·∂²E/∂w², as in Optimal Brain Damage, plus `|w·∂E/∂w|` if
        `y` is given. The default is saliency if there are examples.
    missing : {"error", "ignore"}
        As for `fit`.

    Examples
    --------
    >>> net = ng.Network([("a", "y", 0.1), ("b", "y", 2.0)])
    >>> ng.prune(net.copy(), 0.5).removed
    [('a', 'y')]
    >>> ng.prune(net, 0.5, [[100, 0.1], [-100, 0.2]]).removed  # a is so large that its small weight matters more
    [('b', 'y')]
    """
    plan, fraction = access.plan_of(net), share("fraction", fraction)
    by_saliency = access.choose_method(by, "magnitude", "saliency", X is not None, "X") == "saliency"
    edge_parameters = selection.get_edge_parameters(plan)
    edges, parameters = access.trainable_edges(plan)
    inputs = None
    if by_saliency:
        inputs, targets = (access.input_array(net, X), None) if y is None else access.arrays(net, X, y, missing)
        scores = np.zeros(len(edge_parameters))
        # A tie's saliency is that of all its edges together.
        scores[edges] = _compute_saliency(net, plan, inputs, targets)[parameters] / np.bincount(parameters)[parameters]
    else:
        scores = selection.compute_relative_magnitudes(net, plan)
    selected = selection.select_edges(net, plan, scores, edge_parameters, round(fraction * len(edges)))
    removed = selection.remove_selection(net, plan, selected)
    if removed:
        record_learned_topology(net._model.graph, inputs)
    return Change(removed)


def _compute_saliency(net: Network, plan: Plan, X: np.ndarray, y: EncodedTargets | None) -> np.ndarray:
    w = net.parameters.astype(float)
    slope = 0 if y is None else net.gradients(X, y, missing="ignore").vector
    return abs(w * slope) + w**2 * _estimate_curvature(net, plan, X) / 2


def _estimate_curvature(net: Network, plan: Plan, X: np.ndarray) -> np.ndarray:
    """Return the Gauss-Newton ∂²E/∂w²: the variance of ∂E/∂w when the targets scatter at random.

    The real targets would not do, since a network that fits them has no gradient at all.
    """
    rng = np.random.default_rng(0)  # the same edges go every time
    rows = np.resize(rng.permutation(len(X)), len(X) * -(-PROBES // len(X)))
    max_probe_rows = max(MAX_PROBE_CELLS // len(plan.outputs.names), 1)
    probe_count = max(PROBES, -(-len(rows) // max_probe_rows))
    at_rest = plan.loss != "cross_entropy" and not plan.wiring.softmax  # the centre is then the prediction
    squares = np.zeros(len(plan.parameters.free))
    for probe_rows in np.array_split(rows, probe_count):  # independent rows' variances add up
        inputs = X[probe_rows]
        centre, scatter = _scatter(plan, net.predict(inputs).astype(float), rng)
        # Probabilities must stay within 0 and 1. The gradient is linear in the targets, so a small scatter scales up.
        shrink = 1.0 if at_rest else centre.min() / (2 * abs(scatter).max(initial=MIN_SCATTER))
        gradient = net.gradients(inputs, (centre + shrink * scatter).view(EncodedTargets)).vector.astype(float)
        if not at_rest:
            gradient -= net.gradients(inputs, centre.view(EncodedTargets)).vector
        squares += (len(inputs) / shrink * gradient) ** 2
    return squares / len(rows)


def _scatter(plan: Plan, p: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Valid targets, and random departures from them whose covariance is the loss's own curvature.

    Drawing class labels would have that covariance too, but a confident network would seldom draw a telling one.
    """
    signs, cross_entropy = rng.choice([-1.0, 1.0], p.shape), plan.loss == "cross_entropy"
    if plan.wiring.softmax:
        even = np.full(p.shape, 1 / p.shape[1])
        scatter, part = (signs * np.sqrt(p), p) if cross_entropy else (signs, even)
        return even, scatter - part * scatter.sum(axis=1, keepdims=True)
    if cross_entropy:
        return np.full(p.shape, 0.5), signs * np.sqrt(p * (1 - p))
    return p, signs * plan.outputs.scale
