"""A background task that outlives its own failures."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from typing import Self

from eigengate.store.errors import Unavailable

log = logging.getLogger(__name__)


def stepping(task: Callable[[], Iterator[bool]]) -> Callable[[], bool]:
    """A step of a task that is run over and over, and yields whether more can be done at once."""
    steps: Iterator[bool] = iter(())

    def step() -> bool:
        nonlocal steps
        if (more := next(steps, None)) is None:
            steps = task()
            return next(steps, False)
        return more

    return step


class Loop:
    """Calls `step` on a thread while its `with` block runs: again at once if it returns true, and
    otherwise after `pause` seconds or a `wake`."""

    def __init__(self, name: str, step: Callable[[], object], pause: float) -> None:
        self.name, self._step, self._pause = name, step, pause
        self.beat()
        self._thread = threading.Thread(target=self._run, name=name)
        self._woken, self.stopping = threading.Event(), threading.Event()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        self.wake()
        self._thread.join()

    def wake(self) -> None:
        self._woken.set()

    def beat(self) -> None:
        """Notes that the task is working. Each step that succeeds does; a long one calls this."""
        self.beat_at = time.monotonic()

    def _run(self) -> None:
        task = {"task": self._thread.name}
        while True:
            self._woken.clear()
            if self.stopping.is_set():
                return
            try:
                busy = self._step()
                self.beat()
                if not busy:
                    self._woken.wait(self._pause)
            except Unavailable as error:
                log.warning("database unavailable", extra={**task, "cause": str(error)})
                self.stopping.wait(1)
            except Exception:
                log.exception("task failed", extra=task)
                self.stopping.wait(1)
