"""Starting weights, scaled so that a signal neither dies nor explodes on its way through the graph."""

from collections.abc import Hashable, Sequence

import networkx as nx
import numpy as np

from neurograph.errors import OptionError
from neurograph.graph.records import as_number

Scheme = str | tuple[float, float]
SCHEMES = ("auto", "lecun", "glorot", "he")
RECTIFIERS = ("relu", "leaky_relu", "gelu", "silu")  # these pass half of the variance on


def check_scheme(scheme: Scheme) -> None:
    if isinstance(scheme, tuple | list) and len(scheme) == 2:
        valid = 0 <= as_number(scheme[1]) - as_number(scheme[0]) < np.inf
    else:
        valid = isinstance(scheme, str) and scheme in SCHEMES
    if not valid:
        raise OptionError(f"scheme must be one of {SCHEMES} or a range (low, high), not {scheme!r}.")


def draw_weights(G: nx.DiGraph, targets: Sequence[Hashable], scheme: Scheme, rng: np.random.Generator) -> np.ndarray:
    """A weight for an edge into each of `targets`, from a uniform distribution."""
    if not isinstance(scheme, str):
        return rng.uniform(scheme[0], scheme[1], len(targets))
    variance = {h: _variance(G, h, scheme) for h in dict.fromkeys(targets)}
    return rng.uniform(-1, 1, len(targets)) * np.sqrt(3 * np.array([variance[h] for h in targets]))


def _variance(G: nx.DiGraph, h: Hashable, scheme: str) -> float:
    K = G.pred[h]
    if scheme == "glorot":  # between layers, the mean fan-out of K is the layer's width
        return 2 / (len(K) + sum(len(G.succ[k]) for k in K) / len(K))
    rectified = scheme == "he" or (scheme == "auto" and str(G.nodes[h].get("activation")) in RECTIFIERS)
    return (2 if rectified else 1) / len(K)
