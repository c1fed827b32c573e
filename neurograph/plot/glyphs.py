"""The small shapes of a picture, each as points x + iy about 0."""

import numpy as np

from neurograph.errors import TopologyError
from neurograph.network import Network, model_of

CIRCLE = np.exp(2j * np.pi * np.arange(48) / 48)
SQUARE = 0.88 * CIRCLE / (CIRCLE.real**6 + CIRCLE.imag**6) ** (1 / 6)  # with rounded corners

_NET = np.linspace(-1, 1, 41)
_REACH = 4.0  # the glyph shows net from −4 to 4
_BARS = np.array([-1, -1 + 0.7j, -1, 0, 2j, 0, 1, 1 + 1.1j, 1]) * 0.75 - 0.75j  # softmax has no curve of its own

Activation = tuple[str, float]  # its name and temperature


def glyph(activation: Activation, like: Network) -> np.ndarray:
    """An activation's curve, between −1 and 1 both ways. A neuron computes it, so a registered one needs no more."""
    name, temperature = activation
    if name == "softmax":
        return _BARS
    try:  # in the precision of the network drawn, so that nothing is compiled for the picture's sake alone
        probe = Network([("net", "o", 1.0)], output_activation=name, dtype=like.graph.graph.get("dtype"))
        probe["o"].temperature = temperature
    except TopologyError:
        model_of(like).check()  # which names the neuron at fault
        raise
    o = probe.predict(_REACH * _NET).ravel().astype(float)
    x, o = _NET[np.isfinite(o)], o[np.isfinite(o)]
    if not len(o) or not np.ptp(o):
        return x + 0j
    height = 0.7 if name == "sigmoid" else 1  # it has tanh's shape, over half the range
    return x + 1j * height * np.interp(o, [o.min(), o.max()], [-1, 1])
