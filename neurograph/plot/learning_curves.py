"""`history`: the loss, epoch by epoch."""

from __future__ import annotations  # inspect.signature would evaluate the names under TYPE_CHECKING

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from neurograph.errors import OptionError
from neurograph.training.history import History

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def history(history: History | Mapping[Any, History], *, ax: Axes | None = None, log: bool | None = None) -> Axes:
    """Plot the training and validation loss of each epoch, and mark the best.

    Parameters
    ----------
    history : History or mapping
        What `Network.fit` returned. Epochs count from 0, as its `best_epoch` does. ``{name: History}`` compares runs:
        each has a colour, and its validation loss is dashed.
    ax : matplotlib.axes.Axes, optional
    log : bool, optional
        Whether the loss axis is logarithmic. By default it is if the losses span more than a factor of 20.

    Examples
    --------
    >>> net = ng.Network([("x", "y", 0.0)])
    >>> ax = ng.plot.history(net.fit([1], [2], optimizer=ng.SGD(0.25), epochs=3))
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['training', 'best: 0.125 at epoch 2']
    """
    runs = dict(history) if isinstance(history, Mapping) else {None: history}
    for label, run in runs.items():
        what = "history" if run is history else f"history[{label!r}]"
        if not isinstance(run, History):
            also = ", or {name: History}" if run is history else ""
            raise OptionError(f"{what} must be what net.fit returns{also}, not {type(run).__name__}.")
        if not run.loss:
            raise OptionError(f"{what} has no epochs to plot.")
    if not runs:
        raise OptionError("history is empty, so it has no epochs to plot.")

    from matplotlib.lines import Line2D  # matplotlib is slow to import

    from neurograph.plot.canvas import given_or_new
    from neurograph.plot.legend import plain_key
    from neurograph.plot.lettering import name, number
    from neurograph.plot.theme import NEGATIVE, POSITIVE, Theme, hues

    ax = given_or_new(ax, 5.5, 3.4)
    theme = Theme.of(ax)
    best_mark: dict[str, Any] = {"marker": "o", "ls": "", "mfc": theme.paper, "mec": theme.ink, "ms": 6 * theme.zoom}

    def curve(losses: list[float], **style: Any) -> list[Line2D]:
        marker = "." if len(losses) <= 30 else ""
        return ax.plot(losses, lw=1.5 * theme.zoom, marker=marker, ms=6 * theme.zoom, **style) if losses else []

    if isinstance(history, History):
        curve(history.loss, label="training", color=NEGATIVE)
        curve(history.validation_loss, label="validation", color=POSITIVE)
        if (best := history.best_epoch) is not None:
            lowest = (history.validation_loss or history.loss)[best]
            ax.axvline(best, color=theme.faint, linewidth=0.8 * theme.zoom, linestyle=":", zorder=1)
            ax.plot(best, lowest, label=f"best: {number(lowest, 3)} at epoch {best:,}", **best_mark)
        ax.legend(frameon=False, fontsize="small")
    else:
        symbols = []
        for (label, run), hue in zip(runs.items(), hues(len(runs)), strict=True):
            symbols += curve(run.loss, label=name(label), color=hue)
            curve(run.validation_loss, color=hue, linestyle="--")
            if (best := run.best_epoch) is not None:
                ax.plot(best, (run.validation_loss or run.loss)[best], **best_mark | {"mec": hue})
        if any(run.validation_loss for run in runs.values()):
            symbols.append(Line2D([], [], label="validation", color=theme.faint, lw=1.5 * theme.zoom, linestyle="--"))
        plain_key(ax, symbols, fontsize="small")

    everything = np.concatenate([run.loss + run.validation_loss for run in runs.values()])
    positive = everything[everything > 0]
    if len(positive) and (positive.max() > 20 * positive.min() if log is None else log):
        ax.set_yscale("log")
    ax.set(xlabel="epoch", ylabel="loss")
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.spines[["top", "right"]].set_visible(False)
    return ax
