"""Runs calls over a grpc.aio channel."""

import asyncio
import inspect
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Iterable,
)
from typing import Any, TypeVar

import grpc

from eigengate.client._channel import Attempts, Channel
from eigengate.client._requests.rpc import Page, Request
from eigengate.client._requests.streams import Exchange

T = TypeVar("T")
Item = TypeVar("Item")


async def off_loop(items: Iterable[T]) -> AsyncIterator[T]:
    """Iterate on a thread, since each step may read a file or wait for a camera."""
    boxed = ((item,) for item in items)
    while box := await asyncio.to_thread(next, boxed, None):
        yield box[0]


def _now(ready: Coroutine[Any, Any, Any]) -> Any:
    """Return the result of a coroutine that has nothing to wait for."""
    try:
        ready.send(None)
    except StopIteration as done:
        return done.value
    raise RuntimeError("a finished call has no status")


def _first_status(stream: Any) -> list[grpc.RpcError]:
    """Return a list that gets the stream's status at the moment it ends.

    A write that meets an ended stream makes grpc.aio replace the server's status with INTERNAL,
    before any waiting task can read it.
    """
    statuses: list[grpc.RpcError] = []

    def keep(_: object) -> None:
        code, trailers = _now(stream.code()), _now(stream.trailing_metadata())
        details = _now(stream.details())
        statuses.append(grpc.aio.AioRpcError(code, grpc.aio.Metadata(), trailers, details))

    stream.add_done_callback(keep)
    return statuses


class AsyncTransport(Channel):
    """Runs calls with their retries, on the event loop of the first."""

    def start(self, method: str, request: object, timeout: float | None) -> Any:
        # A channel belongs to the loop on which it is made, and a client may predate its loop.
        if self._channel is None and not self.closed:
            self._open(grpc.aio)
        return super().start(method, request, timeout)

    async def close(self) -> None:
        self.closed = True
        if self._channel is not None:
            await self._channel.close()

    async def run(self, call: Request[T]) -> T:
        """Return the parsed reply of a unary call."""
        timeout = self.timeout if call.timeout is None else call.timeout
        return call.parse(await self.attempt(call, timeout, lambda reply: reply))

    async def load(self, build: Callable[[], Request[T]]) -> T:
        """Run a call that takes reading or encoding to build, which is done on a thread."""
        return await self.run(await asyncio.to_thread(build))

    async def pages(self, page: Callable[[str], Request[Page[T]]]) -> AsyncIterator[T]:
        """Yield the entries of a listing, fetching each page when it is reached."""
        token = ""
        while True:
            entries, token = await self.run(page(token))
            for entry in entries:
                yield entry
            if not token:
                return

    async def follow(self, call: Request[T], on_event: Callable[[T], object]) -> None:
        """Hand each parsed message of a stream to `on_event`, which may be a coroutine function."""

        async def drain(stream: Any) -> None:
            try:
                async for reply in stream:
                    if inspect.isawaitable(outcome := on_event(call.parse(reply))):
                        await outcome
            finally:
                stream.cancel()

        await self.attempt(call, self._stream_timeout, drain)

    async def exchange(
        self, exchange: Exchange[Item, T], items: Iterable[Item] | AsyncIterable[Item]
    ) -> AsyncGenerator[T, None]:
        """Send `items` as they come, and yield the answers."""
        raised: list[Exception] = []

        async def requests() -> AsyncIterator[object]:
            # This runs in a task of gRPC's, which would only log the caller's exception.
            try:
                async for item in items if isinstance(items, AsyncIterable) else off_loop(items):
                    async for request in off_loop(exchange.requests(item)):
                        yield request
            except Exception as error:
                raised.append(error)

        stream = self.start(exchange.method, requests(), None)
        statuses = _first_status(stream)
        try:
            async for reply in stream:
                if (answer := exchange.answer(reply)) is not None:
                    yield answer
        except grpc.RpcError as failure:
            raise self.error(statuses[0] if statuses else failure) from None
        finally:
            stream.cancel()
        if raised:
            raise raised[0]

    async def attempt(
        self, call: Request[Any], timeout: float, receive: Callable[[Any], Awaitable[Any]]
    ) -> Any:
        """Return what `receive` makes of the first attempt that does not fail."""
        attempts = Attempts(call.retry_safe, timeout, self._retry_for)
        while True:
            try:
                return await receive(self.start(call.method, call.request, attempts.left()))
            except grpc.RpcError as failure:
                await asyncio.sleep(attempts.pause(self.error(failure)))
