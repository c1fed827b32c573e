"""Optimisers, as immutable settings. What they remember between steps lives with the network."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field

from neurograph.errors import OptionError
from neurograph.options import flag, real
from neurograph.training.updates import ADAM, MOMENTUM, PLAIN, RPROP, Rule

LearningRate = float | Callable[[int], float]


@dataclass(frozen=True)
class Stochastic:
    """What the optimisers that work on batches have in common."""

    learning_rate: LearningRate
    _: KW_ONLY
    nesterov: bool = False
    weight_decay: float = 0.0
    clip: float | None = None

    def __post_init__(self) -> None:
        if not callable(self.learning_rate):
            real("learning_rate", self.learning_rate)
        flag("nesterov", self.nesterov)
        real("weight_decay", self.weight_decay)
        if self.clip is not None:
            real("clip", self.clip, zero=False)

    def _rule(self) -> Rule:
        raise NotImplementedError

    def _rule_with(self, kind: int, decay: float, square_decay: float = 0, epsilon: float = 0) -> Rule:
        own, clip = (float(decay), float(square_decay), float(epsilon)), float(self.clip or math.inf)
        return Rule(kind, *own, bool(self.nesterov), float(self.weight_decay), clip)


@dataclass(frozen=True)
class SGD(Stochastic):
    """The generalised delta rule: Δw_kh = η·δ_h·o_k, plus `momentum` times the previous Δw_kh.

    Parameters
    ----------
    learning_rate : float or function
        η, or a function from the epoch to η. Epochs count from 0, and on through later calls of `fit`.
    nesterov : bool
        Whether to look one step of momentum ahead.
    weight_decay : float
        Each step first multiplies every weight, but no bias, by 1 − η·weight_decay.
    clip : float, optional
        A gradient longer than this, over all parameters, is scaled down to it.

    Examples
    --------
    >>> net = ng.Network([("x", "y", 0.0)])
    >>> history = net.fit([1], [2], optimizer=ng.SGD(0.25), epochs=1)
    >>> net.graph.edges["x", "y"]["weight"]  # η·(t − o)·x
    0.5
    """

    learning_rate: LearningRate = 0.1
    momentum: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        real("momentum", self.momentum, below=1)
        if self.nesterov and not self.momentum:
            raise OptionError("nesterov needs a momentum above 0, such as 0.9.")

    def _rule(self) -> Rule:
        return self._rule_with(MOMENTUM if self.momentum else PLAIN, self.momentum)


@dataclass(frozen=True)
class Adam(Stochastic):
    """Kingma and Ba's Adam: Δw = −η·m̂ / (√v̂ + ε).

    m and v are running means of ∂E/∂w and of its square, which decay by `beta1` and `beta2` a step. The hats undo
    their bias towards the zero that they start from. `learning_rate`, `nesterov`, `weight_decay` and `clip` are as
    for `SGD`; with `weight_decay` it is AdamW, and with `nesterov` Dozat's Nadam.

    Examples
    --------
    >>> net = ng.Network([("x", "y", 0.0)])
    >>> history = net.fit([1], [200], optimizer=ng.Adam(0.01), epochs=1)
    >>> round(net.graph.edges["x", "y"]["weight"], 6)  # a step of η, whatever the error
    0.01
    """

    learning_rate: LearningRate = 0.002
    beta1: float = field(default=0.9, kw_only=True)
    beta2: float = field(default=0.999, kw_only=True)
    epsilon: float = field(default=1e-8, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        real("beta1", self.beta1, below=1)
        real("beta2", self.beta2, below=1)
        real("epsilon", self.epsilon, zero=False)

    def _rule(self) -> Rule:
        return self._rule_with(ADAM, self.beta1, self.beta2, self.epsilon)


@dataclass(frozen=True)
class Rprop:
    """Igel and Hüsken's iRprop−, on the whole set: each parameter moves by a step of its own, Δw = −sign(∂E/∂w)·step.

    While the sign stays, the step grows by 1.2, up to 50. When it turns, the step halves and the parameter rests.

    Examples
    --------
    >>> net = ng.Network([("x", "y", 0.0)])
    >>> history = net.fit([1], [200], optimizer=ng.Rprop(1), epochs=2)
    >>> net.graph.edges["x", "y"]["weight"]
    2.2
    """

    initial_step: float = 0.01

    def __post_init__(self) -> None:
        real("initial_step", self.initial_step, zero=False)

    def _rule(self) -> Rule:
        return Rule(RPROP)


@dataclass(frozen=True)
class LBFGS:
    """SciPy's L-BFGS-B, on the whole set. An epoch is one iteration, and `fit` ends early once it has converged.

    Examples
    --------
    >>> net = ng.Network([("x", "y")], seed=0)
    >>> history = net.fit([0, 1, 2], [1, 3, 5], optimizer=ng.LBFGS())
    >>> net.parameters.round(6)
    array([2., 1.])
    """


@dataclass(frozen=True)
class LevenbergMarquardt:
    """Δw = (JᵀJ + λI)⁻¹·Jᵀ(t − o) on the whole set, where J holds each output's slope by each parameter.

    λ rises tenfold until a step lowers the error, and then falls tenfold. An epoch is one
    such step, and `fit` ends early once it has converged. It needs the squared error and at most 5,000 parameters.

    Examples
    --------
    >>> net = ng.Network([("x", "y")], seed=0)
    >>> history = net.fit([0, 1, 2], [1, 3, 5], optimizer=ng.LevenbergMarquardt())
    >>> net.parameters.round(10)
    array([2., 1.])
    """


Optimizer = Stochastic | Rprop | LBFGS | LevenbergMarquardt
