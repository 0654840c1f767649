"""Runs calls over a blocking gRPC channel."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, TypeVar

import grpc

from eigengate.client._channel import Attempts, Channel
from eigengate.client._requests.rpc import Page, Request
from eigengate.client._requests.streams import Exchange

T = TypeVar("T")
Item = TypeVar("Item")


class Transport(Channel):
    """Runs calls with their retries. Safe to share between threads."""

    def _prepare(self) -> None:
        self._open(grpc)

    def close(self) -> None:
        self.closed = True
        self._channel.close()

    def run(self, call: Request[T]) -> T:
        """Return the parsed reply of a unary call."""
        timeout = self.timeout if call.timeout is None else call.timeout
        return call.parse(self.attempt(call, timeout, lambda reply: reply))

    def pages(self, page: Callable[[str], Request[Page[T]]]) -> Iterator[T]:
        """Yield the entries of a listing, fetching each page when it is reached."""
        token = ""
        while True:
            entries, token = self.run(page(token))
            yield from entries
            if not token:
                return

    def follow(self, call: Request[T], on_event: Callable[[T], object]) -> None:
        """Hand each parsed message of a stream to `on_event`."""

        def drain(stream: Any) -> None:
            try:
                for reply in stream:
                    on_event(call.parse(reply))
            finally:
                # An interrupted caller must not keep one of the server's threads.
                stream.cancel()

        self.attempt(call, self._stream_timeout, drain)

    def exchange(
        self, exchange: Exchange[Item, T], items: Iterable[Item]
    ) -> Generator[T, None, None]:
        """Send `items` as they come, and yield the answers."""
        raised: list[Exception] = []

        def requests() -> Iterator[object]:
            # This runs on a thread of gRPC's, which would only log the caller's exception.
            try:
                for item in items:
                    yield from exchange.requests(item)
            except Exception as error:
                raised.append(error)

        stream = self.start(exchange.method, requests(), None)
        try:
            for reply in stream:
                if (answer := exchange.answer(reply)) is not None:
                    yield answer
        except grpc.RpcError as failure:
            raise self.error(failure) from None
        finally:
            stream.cancel()
        if raised:
            raise raised[0]

    def attempt(self, call: Request[Any], timeout: float, receive: Callable[[Any], Any]) -> Any:
        """Return what `receive` makes of the first attempt that does not fail."""
        attempts = Attempts(call.retry_safe, timeout, self._retry_for)
        while True:
            try:
                return receive(self.start(call.method, call.request, attempts.left()))
            except grpc.RpcError as failure:
                time.sleep(attempts.pause(self.error(failure)))
