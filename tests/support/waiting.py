"""Waiting for what another process does."""

import time


def wait_until(condition, what, timeout=90):
    """Returns the first true value of `condition()`. The time-out only bounds a failure."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(0.05)
    return value


def wait_for_refit(gallery):
    """Returns the gallery's state once its model covers every change."""

    def fitted():
        info = gallery.info()
        assert not info.fit_error
        return info if info.model and info.model.revision == info.revision else None

    return wait_until(fitted, "the worker to refit")
