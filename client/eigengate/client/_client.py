"""The connection to a server, and the calls that concern no single gallery."""

from collections.abc import Iterable, Iterator
from datetime import date
from functools import partial
from typing import Self, Unpack

from eigengate.client import results
from eigengate.client._connection import Tls
from eigengate.client._door import Door
from eigengate.client._gallery import Gallery
from eigengate.client._pictures import Picture
from eigengate.client._requests import compression, doors, events, galleries, keys
from eigengate.client._requests.galleries import Picks
from eigengate.client._transport import Transport
from eigengate.client._watch import EventWatch


class Client:
    """A connection to an Eigengate server, opened on first use. Threads may share it.

    `api_key` defaults to EIGENGATE_API_KEY. `timeout` bounds each request with its retries, and
    `train_timeout` bounds `train`. An unreachable or busy server is tried again for `retry_for`.
    All three are in seconds. `tls` is on by default, except for a loopback address.
    """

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
        self._transport = Transport(address, api_key, timeout, train_timeout, retry_for, tls)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection, cancelling any call under way."""
        self._transport.close()

    def create_gallery(
        self,
        name: str,
        **settings: Unpack[results.SettingsOptions],
    ) -> Gallery:
        """Create an empty gallery. A setting left out takes the server's default."""
        chosen = galleries.settings(**settings)
        return self.gallery(self._transport.run(galleries.create_gallery(name, chosen)).name)

    def gallery(self, name: str) -> Gallery:
        """Return a handle, without asking the server whether the gallery exists."""
        return Gallery(self._transport, name)

    def galleries(self) -> Iterator[results.GalleryInfo]:
        """Iterate over the galleries by name."""
        return self._transport.pages(galleries.list_galleries)

    def delete_gallery(self, name: str) -> None:
        """Delete a gallery with its people, faces and models."""
        self._transport.run(galleries.delete_gallery(name))

    def compare(
        self,
        first: Picture,
        second: Picture,
        *,
        pick: Picks = None,
        false_accept_rate: float | None = None,
    ) -> results.Comparison:
        """Say whether two pictures show one person. Nothing is stored.

        Where a picture has several near faces, `pick` is "largest", or each picture's place in
        `detect`'s list, such as `(0, 1)`. None leaves one of the two open.
        """
        return self._transport.run(galleries.compare(first, second, pick, false_accept_rate))

    def detect(self, picture: Picture) -> results.Detections:
        """Find the faces in a picture. Nothing is stored."""
        return self._transport.run(galleries.detect(picture))

    def compress(
        self,
        picture: Picture,
        *,
        method: results.Method | str = "svd",
        rank: int | None = None,
        psnr: float | None = None,
        max_bytes: int | None = None,
        solver: results.Solver | str | None = None,
    ) -> results.Compressed:
        """Compress by "svd" or "nmf", to exactly one of a rank, a PSNR in dB and a size."""
        call = compression.compress(
            picture, method, solver, rank=rank, psnr=psnr, max_bytes=max_bytes
        )
        return self._transport.run(call)

    def decompress(self, data: bytes) -> bytes:
        """Turn the `data` that `compress` returned into a PNG."""
        return self._transport.run(compression.decompress(data))

    def create_key(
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
        """Create an API key, limited to any `galleries` or `door`. Its secret is shown once.

        `doors` limits an audit key to their events. It works `until` a time, or through a date.
        """
        return self._transport.run(
            keys.create_key(name, scopes, galleries, door, doors, until, calls_per_second)
        )

    def keys(self) -> Iterator[results.Key]:
        """Iterate over the API keys, revoked ones too."""
        return self._transport.pages(keys.list_keys)

    def revoke_key(self, key_id: str) -> None:
        """Make a key fail from its next call on, on every server."""
        self._transport.run(keys.revoke_key(key_id))

    def sealing(self) -> results.Sealing:
        """Say which key seals stored data, and whether all of it is under that key yet."""
        return self._transport.run(keys.get_sealing())

    def rotate_sealing_key(self) -> results.Sealing:
        """Move stored data to a new key. A worker goes on with that after the call."""
        return self._transport.run(keys.rotate_sealing_key())

    def create_door(self, name: str, gallery: str, **rules: Unpack[results.RulesOptions]) -> Door:
        """Create a door. It admits nobody without `groups` or `everyone`."""
        return self.door(self._transport.run(doors.create_door(name, gallery, rules)).name)

    def door(self, name: str) -> Door:
        """Return a handle, without asking the server whether the door exists."""
        return Door(self._transport, name)

    def doors(self) -> Iterator[results.DoorInfo]:
        """Iterate over the doors by name."""
        return self._transport.pages(doors.list_doors)

    def lock_down(self, names: Iterable[str] | None = None) -> results.Lockdown:
        """Lock down these doors, or with None every door: all of them or none."""
        return self._transport.run(doors.lock_down(names))

    def end_lockdown(self, lockdown_id: str) -> list[results.DoorInfo]:
        """End one lockdown, and return its doors. One that is in another stays shut."""
        return self._transport.run(doors.end_lockdown(lockdown_id))

    def delete_door(self, name: str) -> None:
        """Delete a door, and revoke the keys bound to it."""
        self._transport.run(doors.delete_door(name))

    def events(
        self, *, newest_first: bool = False, **filters: Unpack[results.EventFilter]
    ) -> Iterator[results.Event]:
        """Iterate over the audit trail."""
        wanted = events.event_filter(filters)
        return self._transport.pages(partial(events.list_events, wanted, newest_first))

    def attendance(
        self, *, time_zone: str = "UTC", **filters: Unpack[results.EventFilter]
    ) -> Iterator[results.Attendance]:
        """Iterate over each person's first and last entry on each day of that time zone."""
        wanted = events.attendance_filter(filters, time_zone)
        return self._transport.pages(partial(events.list_attendance, wanted, time_zone))

    def export_events(self, **filters: Unpack[results.EventFilter]) -> Iterator[str]:
        """Iterate over the lines of a CSV file of `events`. Write them as UTF-8, unchanged."""
        return self._transport.pages(partial(events.export_events, events.event_filter(filters)))

    def export_attendance(
        self, *, time_zone: str = "UTC", **filters: Unpack[results.EventFilter]
    ) -> Iterator[str]:
        """As `export_events`, for `attendance`."""
        wanted = events.attendance_filter(filters, time_zone)
        return self._transport.pages(partial(events.export_attendance, wanted, time_zone))

    def watch_events(
        self, after: int | None = None, **filters: Unpack[results.EventFilter]
    ) -> EventWatch:
        """Follow the events from now, or `after` a cursor. It reconnects with no gap or repeat."""
        return EventWatch(self._transport, after, filters)

    def create_webhook(
        self,
        url: str,
        *,
        kinds: Iterable[results.EventKind | str] = (),
        gallery: str | None = None,
        allow_plaintext: bool = False,
    ) -> results.NewWebhook:
        """Have the events from now on posted to `url`. The signing secret is shown once."""
        return self._transport.run(events.create_webhook(url, kinds, gallery, allow_plaintext))

    def webhooks(self) -> Iterator[results.Webhook]:
        """Iterate over the webhooks, with the state of their delivery."""
        return self._transport.pages(events.list_webhooks)

    def delete_webhook(self, webhook_id: str) -> None:
        """Delete a webhook."""
        self._transport.run(events.delete_webhook(webhook_id))
