"""The pacing of calls that stream both ways."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from eigengate.server.call import Call
from eigengate.server.errors import stopping

T = TypeVar("T")
R = TypeVar("R")

_POLL_SECONDS = 0.1


def newest(call: Call, requests: Iterable[T]) -> Iterator[tuple[int, int, T]]:
    """Yields the latest arrival, after its position and the number passed over to reach it."""
    expected = 0
    for index, request in _read_ahead(call, enumerate(requests), 1, overwrite=True):
        yield index, index - expected, request
        expected = index + 1


def every(call: Call, requests: Iterable[T]) -> Iterator[T]:
    """Yields each arrival, and makes its sender wait."""
    return _read_ahead(call, requests, 1, overwrite=False)


def in_order(
    call: Call, requests: Iterable[T], work: Callable[[T], R], subject: Callable[[T], Hashable]
) -> Iterator[R]:
    """Works on several requests at once, but in turn on those that share a subject."""
    width = call.services.cores + 1  # One waits for its commit while the others compute.
    pool = ThreadPoolExecutor(width, "stream-work")

    def after(earlier: Future[R] | None, request: T) -> R:
        if earlier:
            wait([earlier])  # It cannot be stuck behind this one: the pool starts jobs in order.
        return work(request)

    def started() -> Iterator[Future[R]]:
        latest: dict[Hashable, Future[R]] = {}
        for request in requests:
            latest = {key: job for key, job in latest.items() if not job.done()}
            key = subject(request)
            latest[key] = pool.submit(after, latest.get(key), request)
            yield latest[key]

    try:
        for job in _read_ahead(call, started(), 2 * width, overwrite=False):
            yield job.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _read_ahead(call: Call, items: Iterable[T], room: int, *, overwrite: bool) -> Iterator[T]:
    """Reads on a thread, which ends with the call. Without room, it waits or drops the oldest.

    A stopping server reads no further, hands over what it has read, and then ends the call.
    """
    waiting: deque[T] = deque(maxlen=room)
    changed, draining = threading.Condition(), call.services.draining
    outcome: Future[None] = Future()
    abandoned = False

    def read() -> None:
        try:
            for item in items:
                with changed:
                    waiting.append(item)
                    changed.notify()
                    changed.wait_for(lambda: abandoned or overwrite or len(waiting) < room)
                if abandoned or draining.is_set():
                    raise stopping()
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)
        with changed:
            changed.notify()

    threading.Thread(target=read, name="stream-read", daemon=True).start()
    try:
        while True:
            with changed:
                while not (waiting or outcome.done()):
                    if draining.is_set():
                        raise stopping()
                    changed.wait(_POLL_SECONDS)
                call.checkpoint()
                if not waiting:
                    return outcome.result()
                item = waiting.popleft()
                changed.notify()
            yield item
    finally:
        with changed:
            abandoned = True
            changed.notify()
