"""The state of the two calls that wait for a worker: a fit and an erasure."""

import time
from collections.abc import Callable

from eigengate.client import results
from eigengate.client.errors import DeadlineExceededError, EigengateError

POLL_SECONDS = 0.2


class Fit:
    """Passes on a fit's progress, and keeps its model."""

    def __init__(self, on_progress: Callable[[results.Progress], object] | None) -> None:
        self._on_progress = on_progress
        self._model: results.Model | None = None

    def on_event(self, event: results.Progress | results.Model) -> object:
        if isinstance(event, results.Model):
            self._model = event
            return None
        return self._on_progress(event) if self._on_progress else None

    def model(self) -> results.Model:
        if self._model is None:
            raise EigengateError("the server ended the fit without a model", "FIT_FAILED")
        return self._model


class Erasure:
    """The erasure of all that was deleted by a revision, or else by the first look at a gallery."""

    def __init__(self, timeout: float, revision: int | None) -> None:
        self._deadline = time.monotonic() + timeout
        self._revision = revision

    def pending(self, now: results.GalleryInfo) -> bool:
        if self._revision is None:
            self._revision = now.revision
        pending = now.erasure_pending and now.erased_revision < self._revision
        if pending and time.monotonic() > self._deadline:
            cause = now.fit_error or "it needs a worker, and Redis if there is one"
            raise DeadlineExceededError(f"the erasure is not finished: {cause}")
        return pending
