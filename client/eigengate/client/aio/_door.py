"""`Door` on asyncio."""

from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterable
from functools import partial
from typing import Unpack

from eigengate.client import results
from eigengate.client._pictures import Picture, VideoFrame
from eigengate.client._requests import doors, streams
from eigengate.client.aio._transport import AsyncTransport


class AsyncDoor:
    """`Door` for asyncio, with the same methods. Pictures are read on a thread."""

    def __init__(self, transport: AsyncTransport, name: str) -> None:
        self._transport = transport
        self.name = name

    def __repr__(self) -> str:
        return f"AsyncDoor({self.name!r})"

    async def info(self) -> results.DoorInfo:
        """See `Door.info`."""
        return await self._transport.run(doors.get_door(self.name))

    async def update(
        self, *, version: str = "", **rules: Unpack[results.RulesOptions]
    ) -> results.DoorInfo:
        """See `Door.update`."""
        return await self._transport.run(doors.update_door(self.name, rules, version))

    async def decide(
        self,
        frames: Picture | Iterable[Picture],
        card: str | None = None,
        request_id: str | None = None,
        *,
        depth_only: Iterable[int] = (),
        depth: bool = False,
        frames_late: bool = False,
        timeout: float = 5.0,
    ) -> results.Decision:
        """See `Door.decide`."""
        given = frames, depth_only, card, request_id, timeout
        return await self._transport.load(
            partial(doors.decide, self.name, *given, depth=depth, frames_late=frames_late)
        )

    def track(
        self, frames: Iterable[VideoFrame] | AsyncIterable[VideoFrame], *, by_motion: bool = False
    ) -> AsyncGenerator[results.Tracking, None]:
        """See `Door.track`."""
        return self._transport.exchange(
            streams.Following(door=self.name, by_motion=by_motion), frames
        )

    def admitted(self) -> AsyncIterator[results.Person]:
        """See `Door.admitted`."""
        return self._transport.pages(partial(doors.list_admitted, self.name))

    async def report(
        self,
        health: results.DoorHealth,
        attempts: Iterable[results.OfflineAttempt] = (),
        *,
        stopping: bool = False,
        timeout: float = 5.0,
    ) -> results.OfflineRules:
        """See `Door.report`."""
        return await self._transport.run(
            doors.report(self.name, health, attempts, stopping, timeout)
        )

    async def report_camera(self, up: bool) -> None:
        """See `Door.report_camera`."""
        await self._transport.run(doors.report_camera(self.name, up))
