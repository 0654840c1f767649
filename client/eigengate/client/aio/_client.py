"""`Client` on asyncio."""

from collections.abc import AsyncIterator, Iterable
from datetime import date
from functools import partial
from typing import Self, Unpack

from eigengate.client import results
from eigengate.client._connection import Tls
from eigengate.client._pictures import Picture
from eigengate.client._requests import compression, doors, events, galleries, keys
from eigengate.client._requests.galleries import Picks
from eigengate.client.aio._door import AsyncDoor
from eigengate.client.aio._gallery import AsyncGallery
from eigengate.client.aio._transport import AsyncTransport
from eigengate.client.aio._watch import AsyncEventWatch


class AsyncClient:
    """`Client` for asyncio, with the same methods. Pictures are read on a thread."""

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        api_key: str | None = None,
        *,
        timeout: float = 60.0,
        train_timeout: float = 3600.0,
        retry_for: float = 3.0,
        tls: Tls | bool | None = None,
    ) -> None:
        self._transport = AsyncTransport(address, api_key, timeout, train_timeout, retry_for, tls)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        """See `Client.close`."""
        await self._transport.close()

    async def create_gallery(
        self,
        name: str,
        **settings: Unpack[results.SettingsOptions],
    ) -> AsyncGallery:
        """See `Client.create_gallery`."""
        chosen = galleries.settings(**settings)
        return self.gallery(
            (await self._transport.run(galleries.create_gallery(name, chosen))).name
        )

    def gallery(self, name: str) -> AsyncGallery:
        """See `Client.gallery`."""
        return AsyncGallery(self._transport, name)

    def galleries(self) -> AsyncIterator[results.GalleryInfo]:
        """See `Client.galleries`."""
        return self._transport.pages(galleries.list_galleries)

    async def delete_gallery(self, name: str) -> None:
        """See `Client.delete_gallery`."""
        await self._transport.run(galleries.delete_gallery(name))

    async def compare(
        self,
        first: Picture,
        second: Picture,
        *,
        pick: Picks = None,
        false_accept_rate: float | None = None,
    ) -> results.Comparison:
        """See `Client.compare`."""
        return await self._transport.load(
            partial(galleries.compare, first, second, pick, false_accept_rate)
        )

    async def detect(self, picture: Picture) -> results.Detections:
        """See `Client.detect`."""
        return await self._transport.load(partial(galleries.detect, picture))

    async def compress(
        self,
        picture: Picture,
        *,
        method: results.Method | str = "svd",
        rank: int | None = None,
        psnr: float | None = None,
        max_bytes: int | None = None,
        solver: results.Solver | str | None = None,
    ) -> results.Compressed:
        """See `Client.compress`."""
        return await self._transport.load(
            partial(
                compression.compress,
                picture,
                method,
                solver,
                rank=rank,
                psnr=psnr,
                max_bytes=max_bytes,
            )
        )

    async def decompress(self, data: bytes) -> bytes:
        """See `Client.decompress`."""
        return await self._transport.run(compression.decompress(data))

    async def create_key(
        self,
        name: str,
        *,
        scopes: Iterable[results.Scope | str],
        galleries: Iterable[str] = (),
        door: str | None = None,
        doors: Iterable[str] | None = None,
        until: date | None = None,
        calls_per_second: float | None = None,
    ) -> results.NewKey:
        """See `Client.create_key`."""
        return await self._transport.run(
            keys.create_key(name, scopes, galleries, door, doors, until, calls_per_second)
        )

    def keys(self) -> AsyncIterator[results.Key]:
        """See `Client.keys`."""
        return self._transport.pages(keys.list_keys)

    async def revoke_key(self, key_id: str) -> None:
        """See `Client.revoke_key`."""
        await self._transport.run(keys.revoke_key(key_id))

    async def sealing(self) -> results.Sealing:
        """Say which key seals stored data, and whether all of it is under that key yet."""
        return await self._transport.run(keys.get_sealing())

    async def rotate_sealing_key(self) -> results.Sealing:
        """Move stored data to a new key. A worker goes on with that after the call."""
        return await self._transport.run(keys.rotate_sealing_key())

    async def create_door(
        self, name: str, gallery: str, **rules: Unpack[results.RulesOptions]
    ) -> AsyncDoor:
        """See `Client.create_door`."""
        return self.door((await self._transport.run(doors.create_door(name, gallery, rules))).name)

    def door(self, name: str) -> AsyncDoor:
        """See `Client.door`."""
        return AsyncDoor(self._transport, name)

    def doors(self) -> AsyncIterator[results.DoorInfo]:
        """See `Client.doors`."""
        return self._transport.pages(doors.list_doors)

    async def lock_down(self, names: Iterable[str] | None = None) -> results.Lockdown:
        """See `Client.lock_down`."""
        return await self._transport.run(doors.lock_down(names))

    async def end_lockdown(self, lockdown_id: str) -> list[results.DoorInfo]:
        """See `Client.end_lockdown`."""
        return await self._transport.run(doors.end_lockdown(lockdown_id))

    async def delete_door(self, name: str) -> None:
        """See `Client.delete_door`."""
        await self._transport.run(doors.delete_door(name))

    def events(
        self, *, newest_first: bool = False, **filters: Unpack[results.EventFilter]
    ) -> AsyncIterator[results.Event]:
        """See `Client.events`."""
        wanted = events.event_filter(filters)
        return self._transport.pages(partial(events.list_events, wanted, newest_first))

    def attendance(
        self, *, time_zone: str = "UTC", **filters: Unpack[results.EventFilter]
    ) -> AsyncIterator[results.Attendance]:
        """See `Client.attendance`."""
        wanted = events.attendance_filter(filters, time_zone)
        return self._transport.pages(partial(events.list_attendance, wanted, time_zone))

    def export_events(self, **filters: Unpack[results.EventFilter]) -> AsyncIterator[str]:
        """See `Client.export_events`."""
        return self._transport.pages(partial(events.export_events, events.event_filter(filters)))

    def export_attendance(
        self, *, time_zone: str = "UTC", **filters: Unpack[results.EventFilter]
    ) -> AsyncIterator[str]:
        """See `Client.export_attendance`."""
        wanted = events.attendance_filter(filters, time_zone)
        return self._transport.pages(partial(events.export_attendance, wanted, time_zone))

    async def watch_events(
        self, after: int | None = None, **filters: Unpack[results.EventFilter]
    ) -> AsyncEventWatch:
        """See `Client.watch_events`."""
        return await AsyncEventWatch._subscribe(self._transport, after, filters)

    async def create_webhook(
        self,
        url: str,
        *,
        kinds: Iterable[results.EventKind | str] = (),
        gallery: str | None = None,
        allow_plaintext: bool = False,
    ) -> results.NewWebhook:
        """See `Client.create_webhook`."""
        return await self._transport.run(
            events.create_webhook(url, kinds, gallery, allow_plaintext)
        )

    def webhooks(self) -> AsyncIterator[results.Webhook]:
        """See `Client.webhooks`."""
        return self._transport.pages(events.list_webhooks)

    async def delete_webhook(self, webhook_id: str) -> None:
        """See `Client.delete_webhook`."""
        await self._transport.run(events.delete_webhook(webhook_id))
