"""A background task that outlives its own failures."""

import logging
import threading
from collections.abc import Callable
from typing import Self

from eigengate.store.errors import Unavailable

log = logging.getLogger(__name__)


class Loop:
    """Calls `step` on a thread while its `with` block runs: again at once if it returns true, and
    otherwise after `pause` seconds or a `wake`."""

    def __init__(self, name: str, step: Callable[[], object], pause: float) -> None:
        self._step, self._pause = step, pause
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

    def _run(self) -> None:
        task = {"task": self._thread.name}
        while True:
            self._woken.clear()
            if self.stopping.is_set():
                return
            try:
                if not self._step():
                    self._woken.wait(self._pause)
            except Unavailable as error:
                log.warning("database unavailable", extra={**task, "cause": str(error)})
                self.stopping.wait(1)
            except Exception:
                log.exception("task failed", extra=task)
                self.stopping.wait(1)
