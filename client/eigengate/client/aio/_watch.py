"""Follows the audit trail on asyncio."""

import asyncio
from typing import Any, Self

import grpc

from eigengate.client import results
from eigengate.client._watch import Watch
from eigengate.client.aio._transport import AsyncTransport


class AsyncEventWatch(Watch):
    """Events as they happen, from `AsyncClient.watch_events`."""

    @classmethod
    async def _subscribe(
        cls, transport: AsyncTransport, after: int | None, filters: results.EventFilter
    ) -> Self:
        watch = cls(transport, after, filters)

        def first(stream: Any) -> Any:
            watch._stream = stream
            return anext(aiter(stream))

        watch._take(await transport.attempt(watch._call, transport.timeout, first))
        return watch

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> results.Event:
        while not self._ended():
            try:
                if event := self._take(await anext(aiter(self._stream))):
                    return event
            except (grpc.RpcError, StopAsyncIteration, asyncio.CancelledError) as failure:
                # gRPC reports a cancelled stream as if the task were cancelled.
                task = asyncio.current_task()
                if isinstance(failure, asyncio.CancelledError) and task and task.cancelling():
                    raise
                await asyncio.sleep(self._pause(failure))
                self._resume()
        raise StopAsyncIteration
