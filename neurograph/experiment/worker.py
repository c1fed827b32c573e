"""What runs in a worker. It keeps the studies that it has been sent, so that a task need only name one."""

import os
import pickle
import socket
import threading
from typing import NamedTuple

from neurograph.experiment.trial import Record, Study

MOST_STUDIES = 4  # nothing tells a worker that a study is over, so the oldest makes way

_studies: dict[str, Study] = {}
_lock = threading.Lock()


class Task(NamedTuple):
    network: bytes  # pickled
    seed: int


def identity() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def remember(key: str, study: Study) -> None:
    with _lock:
        _studies[key] = study
        for old in list(_studies)[:-MOST_STUDIES]:
            del _studies[old]


def forget(key: str) -> None:
    with _lock:
        _studies.pop(key, None)


def perform(key: str, parcel: bytes | None, task: bytes, attempt: int) -> Record | str:
    """The run's record or, if this worker lacks the study and `parcel` does not bring it, the worker's identity.

    `attempt` only makes each call unlike the last, since Dask answers a repeated call from its cache.
    """
    study = _studies.get(key)
    if study is None:
        if parcel is None:
            return identity()
        remember(key, study := pickle.loads(parcel))
    network, seed = pickle.loads(task)
    return study.run(pickle.loads(network), seed)
