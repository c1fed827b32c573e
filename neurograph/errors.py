"""What neurograph raises. Each message names the cause and the way out."""

from collections.abc import Iterable
from itertools import islice


class NeurographError(Exception):
    """The base of every error in this library.

    Examples
    --------
    >>> try:
    ...     ng.Network([("a", "b"), ("b", "a")])
    ... except ng.NeurographError as error:
    ...     print(type(error).__name__)
    TopologyError
    """


class TopologyError(NeurographError, ValueError):
    """The graph, or an attribute of a neuron or edge, does not describe a network."""


class DataError(NeurographError, ValueError):
    """The examples or targets do not suit the network."""


class OptionError(NeurographError, ValueError):
    """An option has a value that it cannot take."""


class FormatError(NeurographError, ValueError):
    """A saved network cannot be read."""


class DivergenceError(NeurographError):
    """Training overflowed. The network keeps finite weights from before it did."""


class GradientError(NeurographError):
    """Backpropagation and finite differences disagree."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few of `items`, so that a message about a large graph stays readable."""
    rest = iter(items)
    shown = ", ".join(map(repr, islice(rest, most)))
    hidden = sum(1 for _ in rest)
    return f"{shown} and {hidden:,} more" if hidden else shown
