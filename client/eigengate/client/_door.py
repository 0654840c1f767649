"""The calls that concern one door."""

from collections.abc import Generator, Iterable, Iterator
from functools import partial
from typing import Unpack

from eigengate.client import results
from eigengate.client._pictures import Picture, VideoFrame
from eigengate.client._requests import doors, streams
from eigengate.client._transport import Transport


class Door:
    """A handle on a door, from `Client.door` or `Client.create_door`."""

    def __init__(self, transport: Transport, name: str) -> None:
        self._transport = transport
        self.name = name

    def __repr__(self) -> str:
        return f"Door({self.name!r})"

    def info(self) -> results.DoorInfo:
        """Return the door's gallery, its rules and any lockout."""
        return self._transport.run(doors.get_door(self.name))

    def update(
        self, *, version: str = "", **rules: Unpack[results.RulesOptions]
    ) -> results.DoorInfo:
        """Change the given rules, and end any lockout of the door. None restores a default."""
        return self._transport.run(doors.update_door(self.name, rules, version))

    def decide(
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
        """Allow or deny, from up to 8 frames and a card. Treat an exception as a denial.

        Retries share one request id, which is random unless given, so they are decided once.
        A face-only door needs a turning head's frames in order, and with `depth` so does any other.
        Those at the places `depth_only` are not matched. `frames_late` says why there are none.
        """
        given = frames, depth_only, card, request_id, timeout
        return self._transport.run(
            doors.decide(self.name, *given, depth=depth, frames_late=frames_late)
        )

    def track(
        self, frames: Iterable[VideoFrame], *, by_motion: bool = False
    ) -> Generator[results.Tracking, None, None]:
        """Follow the faces before the door, naming nobody, to choose the frames to decide on.

        With `by_motion` no face is embedded, so two people who change places may share a track.
        """
        return self._transport.exchange(
            streams.Following(door=self.name, by_motion=by_motion), frames
        )

    def admitted(self) -> Iterator[results.Person]:
        """Iterate by id over the people who may pass, in their hours and outside a lockdown."""
        return self._transport.pages(partial(doors.list_admitted, self.name))

    def report(
        self,
        health: results.DoorHealth,
        attempts: Iterable[results.OfflineAttempt] = (),
        *,
        stopping: bool = False,
        timeout: float = 5.0,
    ) -> results.OfflineRules:
        """Give a reader's sign of life, every few seconds, with up to 100 offline attempts."""
        return self._transport.run(doors.report(self.name, health, attempts, stopping, timeout))

    def report_camera(self, up: bool) -> None:
        """Say whether the door's camera works. A change is an event."""
        self._transport.run(doors.report_camera(self.name, up))
