"""The options of `fit` that decide how to learn, checked once."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from neurograph.errors import OptionError
from neurograph.options import choice, flag, real, whole
from neurograph.training.optimizers import Adam, LevenbergMarquardt, Optimizer, Stochastic

DEFAULT_OPTIMIZER = Adam()
DEFAULT_BATCH = 32
DEFAULT_STEPS = 5000  # small tables need many epochs, and large ones few
LEAST_DEFAULT_EPOCHS = 10
WHOLE_SET_EPOCHS = 1000


class Settings(NamedTuple):
    optimizer: Optimizer
    batch: int | None
    mean: bool
    shuffle: bool
    target_loss: float
    l1: float
    l2: float
    dropout: float
    standardize: bool | Literal["auto"]

    def default_epochs(self, examples: int) -> int:
        if not isinstance(self.optimizer, Stochastic):
            return WHOLE_SET_EPOCHS
        steps_per_epoch = math.ceil(examples / (self.batch or examples))
        return max(math.ceil(DEFAULT_STEPS / steps_per_epoch), LEAST_DEFAULT_EPOCHS)


def check_settings(
    optimizer: Any,
    batch_size: Any,
    reduction: Any,
    shuffle: Any,
    target_loss: Any,
    l1: Any,
    l2: Any,
    dropout: Any,
    standardize: Any,
) -> Settings:
    optimizer = DEFAULT_OPTIMIZER if optimizer is None else optimizer
    if not isinstance(optimizer, Optimizer):
        advice = f" Call it: {optimizer.__name__}()." if isinstance(optimizer, type) else ""
        raise OptionError(f"optimizer must be one such as ng.Adam(0.01) or ng.SGD(0.1), not {optimizer!r}.{advice}")
    mean = choice("reduction", reduction, "mean", "sum") == "mean"
    auto = isinstance(batch_size, str) and batch_size == "auto"
    batch = None if batch_size is None or auto else whole("batch_size", batch_size)
    target = -math.inf if target_loss is None else real("target_loss", target_loss)
    penalties = real("l1", l1), real("l2", l2), real("dropout", dropout, below=1)
    name = type(optimizer).__name__
    if isinstance(optimizer, Stochastic):
        batch = DEFAULT_BATCH if auto else batch
    elif dropout:
        raise OptionError(f"{name} needs the same error at every step, so it cannot take dropout. Use l2, or Adam.")
    if l1 and isinstance(optimizer, LevenbergMarquardt):
        raise OptionError(f"{name} needs a sum of squares, so it cannot take l1. Use l2, or LBFGS.")
    return Settings(
        optimizer, batch, mean, flag("shuffle", shuffle), target, *penalties, check_standardize(standardize)
    )


def check_standardize(standardize: Any) -> bool | Literal["auto"]:
    if isinstance(standardize, str) and standardize == "auto":
        return "auto"
    if not isinstance(standardize, bool | np.bool_):
        raise OptionError(f"standardize must be 'auto', True or False, not {standardize!r}.")
    return bool(standardize)


def require_whole_set(settings: Settings, examples: int) -> None:
    if (settings.batch or examples) < examples and not isinstance(settings.optimizer, Stochastic):
        raise OptionError(
            f"{type(settings.optimizer).__name__} works on the whole set, so it cannot take "
            f"batch_size={settings.batch}. Leave that out, or use SGD or Adam."
        )
