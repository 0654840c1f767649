"""What every use case is given."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import sqlalchemy as sa

from eigengate.server.errors import Cancelled, bad_key
from eigengate.server.loaded import LoadedGalleries
from eigengate.server.readiness import Readiness
from eigengate.store.database import Database
from eigengate.store.records import audit, galleries, keys
from eigengate.store.records.galleries import Gallery
from eigengate.store.records.invitations import Invitation
from eigengate.store.records.keys import Key
from eigengate.vision.extractors import Vision


@dataclass(frozen=True)
class Services:
    """The parts that live as long as the server. `wake` tells workers that a fit is awaited,
    and `draining` is set when the server is about to stop."""

    database: Database
    vision: Vision
    loaded: LoadedGalleries
    cores: int
    wake: Callable[[], None]
    draining: threading.Event
    readiness: Readiness


@dataclass(frozen=True, slots=True)
class Call:
    services: Services
    key: Key
    is_awaited: Callable[[], bool]
    began: float = field(default_factory=time.monotonic)
    # For the holder of a link, whose `key` has no scope.
    invitation: Invitation | None = None

    def checkpoint(self) -> None:
        """Ends a call whose caller has gone."""
        if not self.is_awaited():
            raise Cancelled("CANCELLED", "the caller has gone")

    def record(
        self,
        connection: sa.Connection,
        kind: audit.Kind,
        detail: Mapping[str, object] | None = None,
        **columns: object,
    ) -> int:
        """Adds an event in the caller's name; see `audit.add`."""
        return audit.add(connection, kind, self.key.id, detail, **columns)

    def record_reading(
        self,
        kind: audit.Kind,
        gallery: str | None,
        people: Iterable[int | None],
        detail: Mapping[str, object],
    ) -> None:
        """Records whose data the caller is about to get. If that fails, they must get none."""
        subjects = {key for key in people if key}
        only = min(subjects) if len(subjects) == 1 and gallery else None
        with self.writing() as connection:
            event_id = self.record(connection, kind, detail, gallery=gallery, person_key=only)
            audit.add_subjects(connection, event_id, subjects)

    @contextmanager
    def reading(self, gallery: str) -> Iterator[tuple[sa.Connection, Gallery]]:
        with self.services.database.read() as connection:
            yield connection, galleries.get(connection, gallery)

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction in which the caller's key is still what it was when the call began."""
        with self.services.database.write() as connection:
            now = keys.held(connection, self.key.id)
            if now and not (now == self.key and now.works):  # A link's is not stored.
                raise bad_key()
            yield connection

    @contextmanager
    def changing(self, gallery: str) -> Iterator[tuple[sa.Connection, Gallery]]:
        with self.writing() as connection:
            yield connection, galleries.get(connection, gallery, lock=True)
