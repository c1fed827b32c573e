"""A progress bar that appears only on a long run with somebody watching."""

import sys
import time
from typing import Any

from neurograph.training.history import History

QUIET_SECONDS = 2.0


def is_watched() -> bool:
    return sys.stderr is not None and (sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel"))


class Progress:
    def __init__(self, epochs: int, wanted: bool | None) -> None:
        self._epochs, self._wanted = epochs, wanted
        self._due: float | None = None
        self._bar: Any = None

    def show(self, history: History) -> None:
        if self._wanted is None:
            now = time.monotonic()
            self._due = self._due or now + QUIET_SECONDS  # from the first report, so that compiling does not count
            if now >= self._due:
                self._wanted = is_watched()
        if not self._wanted:
            return
        if self._bar is None:
            from tqdm import tqdm  # slow to import, and most runs are short

            self._bar = tqdm(total=self._epochs, initial=len(history.loss), unit="epoch")
        validation = f", validation {history.validation_loss[-1]:.4g}" if history.validation_loss else ""
        self._bar.set_postfix_str(f"loss {history.loss[-1]:.4g}{validation}", refresh=False)
        self._bar.update(len(history.loss) - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
