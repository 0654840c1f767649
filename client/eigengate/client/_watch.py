"""Follows the audit trail across broken connections."""

import random
import time
from typing import Any, Self

import grpc

from eigengate.client import results
from eigengate.client._channel import Channel
from eigengate.client._requests import events
from eigengate.client._requests.rpc import Request
from eigengate.client._transport import Transport

# Each stream ends at the client's timeout and is renewed, so a silent one cannot stall a watch.
_RESUMABLE = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
    grpc.StatusCode.DEADLINE_EXCEEDED,
}


class Watch:
    """A position in the audit trail, and the stream that goes on from it."""

    def __init__(self, channel: Channel, after: int | None, filters: results.EventFilter) -> None:
        self._channel = channel
        self._wanted = events.event_filter(filters)
        self._call: Request[events.Watched] = events.watch_events(self._wanted, after)
        self._stream: Any = None
        self._closed = False
        self.cursor = 0
        """What to pass as `after` to go on from the last event returned."""

    def close(self) -> None:
        """End the iteration, even while it waits for an event."""
        self._closed = True
        self._stream.cancel()

    def _ended(self) -> bool:
        return self._closed or self._channel.closed

    def _take(self, reply: object) -> results.Event | None:
        event, self.cursor = self._call.parse(reply)
        return event

    def _pause(self, failure: BaseException) -> float:
        """Return the seconds to wait before resuming, or raise what resuming cannot mend."""
        if self._ended():
            return 0.0
        if isinstance(failure, grpc.RpcError) and failure.code() not in _RESUMABLE:
            raise self._channel.error(failure) from None
        return random.uniform(0.1, 0.3)

    def _resume(self) -> None:
        if not self._ended():
            call = events.watch_events(self._wanted, self.cursor)
            self._stream = self._channel.start(call.method, call.request, self._channel.timeout)
        # Another thread may have closed the watch while the stream was being replaced.
        if self._closed:
            self._stream.cancel()


class EventWatch(Watch):
    """Events as they happen, from `Client.watch_events`. Any thread may close it."""

    def __init__(
        self, transport: Transport, after: int | None, filters: results.EventFilter
    ) -> None:
        super().__init__(transport, after, filters)
        self._stream, first = transport.attempt(
            self._call, transport.timeout, lambda stream: (stream, next(stream))
        )
        self._take(first)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> results.Event:
        while not self._ended():
            try:
                if event := self._take(next(self._stream)):
                    return event
            except (grpc.RpcError, StopIteration) as failure:
                time.sleep(self._pause(failure))
                self._resume()
        raise StopIteration
