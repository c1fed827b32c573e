"""Run tasks on any executor, sending the study to a worker only when it asks.

An Executor has no way to address a worker or to share data. So tasks go out bare. A worker that lacks the study
hands its task back, and that task goes out again with the study. Workers may come and go at any time.
"""

import pickle
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from itertools import count
from typing import Any, NamedTuple

from neurograph.experiment import worker
from neurograph.experiment.trial import Record, Study

MOST_OUT = 2048  # tasks, and their bytes, that may wait at the executor
MOST_BYTES_OUT = 2**30


class _Sent(NamedTuple):
    label: Any
    task: bytes
    asker: str | None = None  # the worker on whose account it carries the study


def dispatch(
    executor: Executor,
    study: Study,
    pickle_study: Callable[[], bytes],
    tasks: Iterator[tuple[Any, worker.Task]],
    cancel: bool,
) -> Generator[tuple[Any, Record]]:
    """Each task's label and record, as it finishes. With `cancel`, stopping early withdraws what has not started.

    `pickle_study` gives `study` for another process, and is called only if a worker asks for it.
    """
    key, parcel, attempts = uuid.uuid4().hex, b"", count()
    out: dict[Future, _Sent] = {}
    handed_back: deque[_Sent] = deque()

    def send(sent: _Sent) -> None:
        out[executor.submit(worker.perform, key, parcel if sent.asker else None, sent.task, next(attempts))] = sent

    worker.remember(key, study)  # which is all that threads need
    try:
        while True:
            held = [len(sent.task) for sent in (*out.values(), *handed_back)]
            upcoming = next(tasks, None) if len(held) < MOST_OUT and sum(held) < MOST_BYTES_OUT else None
            if upcoming:
                send(_Sent(upcoming[0], pickle.dumps(upcoming[1])))
            elif not out:
                return
            done = wait(out, 0 if upcoming else None, FIRST_COMPLETED).done
            finished = [future for future in out if future in done]
            # Askers first: one that asked before its copy arrived must not be sent another.
            for future in [each for each in finished if not each.exception() and isinstance(each.result(), str)]:
                sent, asker = out.pop(future), future.result()
                if any(other.asker == asker for other in out.values()):
                    handed_back.append(sent)
                else:
                    parcel = parcel or pickle_study()
                    send(sent._replace(asker=asker))
            # Failures last, so that no finished run is lost to one.
            for future in sorted((each for each in finished if each in out), key=lambda each: bool(each.exception())):
                yield out.pop(future).label, future.result()
                while handed_back:
                    send(handed_back.popleft())
    finally:
        for future in out if cancel else ():
            future.cancel()
        worker.forget(key)
