"""The calls that concern one door."""

from collections.abc import Iterable
from typing import Unpack

from eigengate.client import results
from eigengate.client._pictures import Picture
from eigengate.client._requests import doors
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

    def update(self, **rules: Unpack[results.RulesOptions]) -> results.DoorInfo:
        """Change the given rules, and end any lockout of the door. None restores a default."""
        return self._transport.run(doors.update_door(self.name, rules))

    def decide(
        self,
        frames: Picture | Iterable[Picture],
        card: str | None = None,
        request_id: str | None = None,
        *,
        timeout: float = 5.0,
    ) -> results.Decision:
        """Allow or deny, from up to 8 frames and a card. Treat an exception as a denial.

        Retries share one request id, which is random unless given, so they are decided once.
        """
        return self._transport.run(doors.decide(self.name, frames, card, request_id, timeout))
