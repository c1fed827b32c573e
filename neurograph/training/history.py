"""The record of one call of `fit`."""

from dataclasses import dataclass, field


@dataclass(repr=False)
class History:
    """What happened in each epoch of one call of `Network.fit`.

    Attributes
    ----------
    loss : list of float
        The mean E that each epoch's examples had when they were presented.
    validation_loss : list of float
        The mean E of the validation examples after each epoch; empty without validation.
    best_epoch : int or None
        The position in those lists of the lowest validation loss or, without validation, of the lowest loss.
    stopped : bool
        Whether `patience`, `target_loss` or a callback ended the fit. The last epoch's callbacks can see this.

    Examples
    --------
    >>> history = ng.Network([("x", "y", 0.0)]).fit([1], [2], optimizer=ng.SGD(0.25), epochs=3)
    >>> history.loss, history.best_epoch
    ([2.0, 0.5, 0.125], 2)
    """

    loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    best_epoch: int | None = None
    stopped: bool = False

    def __repr__(self) -> str:
        parts = [f"{len(self.loss):,} epoch{'s' * (len(self.loss) != 1)}"]
        for name, values in ("loss", self.loss), ("validation loss", self.validation_loss):
            if values:
                parts.append(f"{name} {values[0]:.4g}" + f" → {values[-1]:.4g}" * (len(values) > 1))
        return f"<History: {', '.join(parts)}>"
