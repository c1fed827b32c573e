"""`backprop`: what each frame shows and says."""

from __future__ import annotations  # inspect.signature would evaluate the names under TYPE_CHECKING

import re
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from neurograph.errors import DataError, OptionError
from neurograph.explanation import numeral, symbol
from neurograph.network import model_of
from neurograph.options import real, whole
from neurograph.plot.content import MAX_DIGITS, Content, Focus, describe
from neurograph.plot.drawing import positions

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from neurograph.network import Network
    from neurograph.plot.film import Film
    from neurograph.trace import Trace

MOST_NEURONS = 80
MOST_LINES = 7  # of inputs, of outputs, or of one neuron's updates
MOST_CHANGES = 13  # lines in the last frame


def backprop(
    net: Network,
    x: Any,
    target: Any,
    *,
    learning_rate: float = 1.0,
    digits: int = 3,
    seconds: float = 2.0,
    pos: Mapping[Any, ArrayLike] | None = None,
) -> Film:
    """Animate one example: the forward sweep and then the reverse one, neuron by neuron, with the sums beside them.

    Going forward, each neuron is lit with K, its predecessors; going back, with L, its successors. The last frame shows
    each Δw and Δb, with the old and new values. The network does not change, and later changes to it leave the
    animation alone. The figure and all in it scale with matplotlib's ``font.size``.

    Parameters
    ----------
    net : Network
    x, target
        One example, as for `Network.trace`.
    learning_rate : float
        The η in the updates.
    digits : int
        The significant digits of the numbers.
    seconds : float
        How long each frame is shown.
    pos : mapping, optional
        As for `draw`.

    Returns
    -------
    matplotlib.animation.FuncAnimation
        It plays in a notebook or under ``plt.show()``. ``.save("backprop.gif")`` and ``.save("backprop.html")`` need no
        other program. ``.still(frame)`` gives one of its `.frames`, by title or by number, as a Figure.

    Examples
    --------
    >>> film = ng.plot.backprop(ng.Network([("x", "h", 2.0), ("h", "y", 3.0)]), [1], [0])
    >>> film.frames
    ['The example', 'Forward: h', 'Forward: y', 'The error', 'Backward: y', 'Backward: h', 'The update']
    """
    model_of(net)
    if target is None:
        raise DataError("target is None, so there is no error to pass back. Give the example's target.")
    if len(net) > MOST_NEURONS:
        raise OptionError(
            f"The animation has two frames for each neuron, and takes up to {MOST_NEURONS} neurons, not {len(net):,}. "
            "ng.draw(net, trace=net.trace(x, target), highlight=h) shows one step of any network."
        )
    interval = 1000 * real("seconds", seconds, zero=False)
    net = net.copy()
    digits = min(whole("digits", digits), MAX_DIGITS)
    frames = list(storyboard(net, net.trace(x, target), real("learning_rate", learning_rate), digits))
    arrangement = positions(net, pos)

    from neurograph.plot.film import Film  # matplotlib is slow to import

    return Film(frames, arrangement, interval)


class Frame(NamedTuple):
    sweep: str
    content: Content
    reached: set[Hashable]  # the neurons whose number is known by now
    lines: list[str]


def storyboard(net: Network, trace: Trace, learning_rate: float, digits: int) -> Iterator[Frame]:
    """The inputs; each neuron's output; the error; each neuron's δ, in the order that it was found; the updates."""
    forward = describe(net, trace, node_color="output", edge_color="weight", digits=digits)
    backward = describe(net, trace, node_color="delta", edge_color="weight", digits=digits)
    inputs = set(net.inputs)
    order = [h for h in trace.order if h not in inputs]
    said = {h: _sections(trace.explain(h, digits, learning_rate=learning_rate)) for h in trace.order}

    yield Frame("The example", forward, inputs, _few([said[h]["Forward"][0] for h in net.inputs]))
    for i, h in reversed(list(enumerate(order))):
        lit = replace(forward, focus=Focus(h, K=net[h].predecessors, L=[]), edge_numbers=True)
        yield Frame("Forward", lit, inputs.union(order[i:]), said[h]["Forward"])
    outputs, (formula, *worked) = trace._explain_error(digits)
    worked = worked if len(outputs) <= MOST_LINES else worked[-1:]
    yield Frame("The error", forward, set(net), [*_few(outputs), "", formula, *worked])
    for i, h in enumerate(order):
        lit = replace(backward, focus=Focus(h, K=[], L=net[h].successors), edge_numbers=True)
        yield Frame("Backward", lit, set(order[: i + 1]), [*said[h]["Backward"], "", *_few(said[h]["Update"])])
    changes = describe(net, trace, learning_rate, edge_labels=True, digits=digits)
    rule = f"Δw_{{k→h}} = η·δ_h·o_k,  Δb_h = η·δ_h,  η = {learning_rate:g}"
    yield Frame(
        "The update", changes, set(order), [rule, "", *_few(_steps(net, trace, learning_rate, digits), MOST_CHANGES)]
    )


def _steps(net: Network, trace: Trace, learning_rate: float, digits: int) -> list[str]:
    """A line for each weight and bias, from its old value to its new, with digits enough to show the change."""

    def step(label: str, old: float, new: float) -> str:
        if old == new:
            return f"{label} stays {numeral(old, digits)}"
        shown = next((n for n in range(digits, 17) if 10.0 ** (2 - n) * abs(old) <= 3 * abs(new - old)), 17)
        return f"{label}: {numeral(old, shown)} → {numeral(new, shown)}"

    before, after, lines = trace._parameters(), trace._parameters(learning_rate), []
    for h, bias in before.bias.items():
        lines += [step(f"w_{{{k}→{h}}}", before.weight[k, h], after.weight[k, h]) for k in net[h].predecessors]
        lines.append(step(symbol("b", h), bias, after.bias[h]))
    return lines


def _sections(explanation: str) -> dict[str, list[str]]:
    """The lines under each of an explanation's headings, with the sums that it had to break joined up again."""
    _, *parts = re.split(r"\n\n(Forward|Backward|Update)\n", re.sub(r"\n +\+ ", " + ", explanation))
    return {title: re.split(r"\n  +", body.strip()) for title, body in zip(parts[::2], parts[1::2], strict=True)}


def _few(lines: list[str], most: int = MOST_LINES) -> list[str]:
    if len(lines) <= most:
        return lines
    return [*lines[: most - 2], f"… {len(lines) - most + 1} more …", lines[-1]]
