"""What every optimiser is handed."""

from collections.abc import Callable
from typing import NamedTuple

from neurograph.engine.runner import Examples
from neurograph.graph.plan import Plan
from neurograph.graph.records import Store
from neurograph.training.settings import Settings
from neurograph.training.state import TrainingState

Report = Callable[[list[float]], bool]  # takes the mean E of some more epochs, and returns true to stop


class Job(NamedTuple):
    """It lasts until the network's structure changes."""

    plan: Plan
    store: Store
    state: TrainingState
    examples: Examples
    settings: Settings
    epochs_before: int  # in this call of `fit`
