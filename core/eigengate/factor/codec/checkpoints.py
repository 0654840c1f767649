"""Lets a caller stop the codec, whose long loops all call `reach`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Checkpoint = Callable[[], None]

_current: ContextVar[Checkpoint | None] = ContextVar("checkpoint", default=None)


@contextmanager
def calling(checkpoint: Checkpoint | None) -> Iterator[None]:
    token = _current.set(checkpoint)
    try:
        yield
    finally:
        _current.reset(token)


def reach() -> None:
    if checkpoint := _current.get():
        checkpoint()
