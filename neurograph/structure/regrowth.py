"""Dynamic sparse training: move the weakest edges to where they may do more."""

import math
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import numpy as np

from neurograph.data.provenance import record_learned_topology
from neurograph.graph.analysis import depths, reached
from neurograph.graph.plan import Plan
from neurograph.graph.size import MAX_COUNTS, require_room
from neurograph.graph.unrolled import check_new_edges_are_causal
from neurograph.network import Missing, Network
from neurograph.options import Seed, flag, share, whole
from neurograph.structure import access, selection
from neurograph.structure.change import Change
from neurograph.topology.pairs import Pairs
from neurograph.training.history import History

Growth = Literal["random", "gradient"] | None
LEAST_CANDIDATES, CANDIDATES_PER_EDGE = 20_000, 5


def rewire(
    net: Network,
    fraction: float,
    X: Any = None,
    y: Any = None,
    *,
    by: Growth = None,
    deepen: bool = True,
    candidates: int | None = None,
    missing: Missing = "error",
    seed: Seed = None,
) -> Change:
    """Drop the weakest `fraction` of the edges, and grow as many, of weight 0, where there were none.

    Edges are dropped as by `prune` with `by="magnitude"`, so each output keeps a path from an input. Frozen and tied
    edges stay, and do not count. No cycle is made, and nothing grows ahead of a step neuron. If too few edges can be
    dropped or grown, fewer move.

    Parameters
    ----------
    X, y : optional
        The examples that the gradient is measured on.
    by : {"random", "gradient"}, optional
        Where to grow: anywhere (SET), or where `|∂E/∂w|` is largest (RigL), which is the default given examples.
    deepen : bool
        Whether neurons of the same depth may be joined. If not, the network gets no deeper.
    candidates : int, optional
        How many free places, drawn at random, have their gradient measured: by default 20,000, or five for each
        new edge if that is more.
    missing : {"error", "ignore"}
        As for `fit`.
    seed : int or Generator, optional
        By default the network's own generator goes on.

    Examples
    --------
    >>> net = ng.Network([("a", "y", 0.01), ("b", "y", 2.0)])
    >>> net.add_neuron(["c", "d"], role="input")
    >>> change = ng.rewire(net, 0.5, [[0, 0, 1, 0], [0, 0, -1, 0]], [1, -1])
    >>> change.removed, change.added
    ([('a', 'y')], [('c', 'y')])
    """
    plan, by_gradient = access.plan_of(net), _check(fraction, X, by, deepen, candidates) == "gradient"
    if by_gradient:
        plan.require_differentiable()
        X, y = access.arrays(net, X, y, missing)
    rng, (edges, parameter) = access.rng_of(net, seed), access.trainable_edges(plan)
    untied = np.bincount(parameter)[parameter] == 1
    edge_parameters = selection.get_edge_parameters(plan)
    edge_parameters[edges[~untied]] = selection.FIXED

    order, pairs = _places(net, plan, deepen, rng)
    place = order.argsort()
    open_to = np.less(*pairs.sources)[place[plan.target]]
    taken = pairs.encode(place[plan.source[open_to]], place[plan.target[open_to]])
    free = pairs.count - len(taken)
    scores = selection.compute_relative_magnitudes(net, plan)
    selected = selection.select_edges(net, plan, scores, edge_parameters, min(round(fraction * untied.sum()), free))
    moving = drawn = len(selected.edges)
    if not moving:
        return Change([])
    check_new_edges_are_causal(net.graph, "rewire")
    if by_gradient:
        default_candidates = min(max(LEAST_CANDIDATES, CANDIDATES_PER_EDGE * moving), MAX_COUNTS["edges"])
        drawn = min(max(candidates or default_candidates, moving), free)
        require_room(drawn)
    u, v = pairs.decode(np.sort(pairs.draw(drawn, rng, taken)))
    u, v = order[u], order[v]
    if by_gradient:
        steepest = np.lexsort([rng.random(drawn), -abs(_gradients(net, plan, u, v, X, y))])[:moving]
        u, v = u[steepest], v[steepest]
    added = access.edge_names(plan, u, v)
    removed = selection.remove_selection(net, plan, selected)
    net.graph.add_edges_from(added, weight=0.0)
    record_learned_topology(net._model.graph, X if by_gradient else None)
    return Change(removed, added)


def _check(fraction: float, X: Any, by: Growth, deepen: bool, candidates: int | None) -> str:
    """Returns the method."""
    share("fraction", fraction)
    flag("deepen", deepen)
    if candidates is not None:
        whole("candidates", candidates)
    return access.choose_method(by, "random", "gradient", X is not None, "X and y")


def _places(net: Network, plan: Plan, deepen: bool, rng: np.random.Generator) -> tuple[np.ndarray, Pairs]:
    """The neurons' numbers in an order that every edge follows, and the pairs that follow it too."""
    depth, inputs = depths(net.graph), len(plan.inputs.names)
    level = np.array([depth[h] for h in plan.order])
    final = np.array([plan.number[h] for h in plan.outputs.names if not net.graph.succ[h]], int)
    if deepen:
        level[np.lexsort([rng.random(len(level)), level])] = 1 + np.arange(len(level))
    else:  # a neuron that has lost its predecessors goes just before its successors, so that it can regain some
        for i in np.flatnonzero(level == 0)[inputs:].tolist():
            level[i] = min((depth[v] for v in net.graph.succ[plan.order[i]]), default=2) - 1
    level[final] = level.max() + 1
    level[:inputs] = 0
    steps = (h for h, activation in zip(plan.order, plan.activations, strict=True) if activation == "step")
    deaf = [plan.number[h] for h in reached(net.graph.pred, steps)]  # no error gets back to these
    order, sizes = level.argsort(kind="stable"), np.unique(level, return_counts=True)[1].tolist()
    return order, Pairs(sizes, deaf=order.argsort()[deaf].tolist())


def _gradients(net: Network, plan: Plan, u: np.ndarray, v: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """∂E/∂w for the absent edges u → v. An edge of weight 0 changes nothing, yet has a gradient."""
    probe = net.copy()
    probe.graph.add_edges_from(access.edge_names(plan, u, v), weight=0.0)
    fuller = access.plan_of(probe)
    number, (edges, parameter) = np.array([fuller.number[h] for h in plan.order]), access.trainable_edges(fuller)
    known = fuller.target[edges].astype(np.int64) * len(number) + fuller.source[edges]  # rising
    gradient = probe.gradients(X, y, missing="ignore").vector
    return gradient[parameter[known.searchsorted(number[v] * len(number) + number[u])]]


@dataclass(frozen=True, eq=False)
class Rewiring:
    """A callback that runs `rewire` after each `every` epochs of a fit.

    With `until`, the fraction falls along a cosine to nothing at that epoch, so that the last edges have time to
    learn. It leaves alone the epoch at which a fit stops early. The other arguments are those of `rewire`.

    Examples
    --------
    >>> net = ng.Network(ng.topology.erdos_renyi(2, 10, 1, edges=30, seed=0), seed=0)
    >>> history = net.fit([[0, 1], [1, 0]], [1, 2], epochs=40, callbacks=ng.Rewiring(0.3, every=5, until=30))
    >>> len(history.loss), net.graph.number_of_edges()
    (40, 30)
    """

    fraction: float
    X: Any = field(default=None, repr=False)
    y: Any = field(default=None, repr=False)
    _: KW_ONLY
    every: int = 1
    until: int | None = None
    by: Growth = None
    deepen: bool = True
    candidates: int | None = None
    missing: Missing = "error"

    def __post_init__(self) -> None:
        _check(self.fraction, self.X, self.by, self.deepen, self.candidates)
        whole("every", self.every)
        if self.until is not None:
            whole("until", self.until)

    def __call__(self, net: Network, history: History) -> None:
        epoch, until = len(history.loss), self.until or math.inf
        if epoch % self.every == 0 and epoch < until and not history.stopped:
            fraction = self.fraction * (1 + math.cos(math.pi * epoch / until)) / 2
            rewire(
                net,
                fraction,
                self.X,
                self.y,
                by=self.by,
                deepen=self.deepen,
                candidates=self.candidates,
                missing=self.missing,
            )
