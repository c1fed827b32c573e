"""What training remembers from one call to the next, besides each parameter's running values."""

from dataclasses import dataclass

from neurograph.engine.lanes import aligned_zeros
from neurograph.graph.records import Store


@dataclass
class TrainingState:
    shuffle_key: int  # with `epochs`, decides each epoch's order and dropout, however epochs are divided among calls
    split_key: int  # decides which rows a validation fraction takes
    epochs: int = 0
    optimizer: str | None = None
    first_epoch: int = 0  # at which the optimiser last started afresh
    steps: int = 0  # since then
    damping: float = 0.0  # Levenberg and Marquardt's λ; 0 before the first step
    trained: bool = False

    def use(self, optimizer: str, memory_rows: int, store: Store) -> None:
        """Another kind of optimiser than the last starts afresh."""
        if self.optimizer != optimizer:
            self.optimizer, self.first_epoch, self.steps, self.damping = optimizer, self.epochs, 0, 0.0
            store.memory = aligned_zeros((memory_rows, len(store.values)), store.values.dtype)

    def reset_optimizer(self, store: Store) -> None:
        """Make the next fit start its optimizer afresh."""
        self.optimizer = None
        store.memory = store.memory[:0]
