"""The audit trail. An event is added in the transaction of what it records.

It holds a person's key and not their id, so that erasing them leaves the trail whole but nameless.
"""

import json
import re
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum, auto
from itertools import takewhile
from typing import Any

import sqlalchemy as sa

from eigengate.store import paging, text
from eigengate.store.clock import has_gone_back
from eigengate.store.database import Database, Row
from eigengate.store.records.day_times import DayTimes
from eigengate.store.tables import api_keys, cursors, event_cards, event_subjects, people
from eigengate.store.tables import events as table

_ORDER_LOCK = 0x6576656E74  # Any number that all servers agree on.
_RETENTION = "retention"
RETRY_SECONDS = 60


class Kind(StrEnum):
    DECISION = auto()
    ENROLLED = auto()
    FACE_ADOPTED = auto()
    FACES_DELETED = auto()
    PERSON_CREATED = auto()
    PERSON_UPDATED = auto()
    PERSON_DELETED = auto()
    GALLERY_CREATED = auto()
    GALLERY_TRAINED = auto()
    GALLERY_DELETED = auto()
    DOOR_CREATED = auto()
    DOOR_UPDATED = auto()
    DOOR_DELETED = auto()
    KEY_CREATED = auto()
    KEY_REVOKED = auto()
    WEBHOOK_CREATED = auto()
    WEBHOOK_DELETED = auto()
    ALARM = auto()
    CAMERA_DOWN = auto()
    CAMERA_UP = auto()
    PEOPLE_MERGED = auto()
    PERSON_RENAMED = auto()
    PERSON_EXPORTED = auto()
    DUPLICATES_SOUGHT = auto()
    TRIAL = auto()
    CARD_BLOCKED = auto()
    CARD_UNBLOCKED = auto()
    CONSENT_WITHDRAWN = auto()
    PEOPLE_DISTINGUISHED = auto()
    READER_OFFLINE = auto()
    READER_ONLINE = auto()
    CARD_READER_DOWN = auto()
    CARD_READER_UP = auto()
    PANEL_DOWN = auto()
    PANEL_UP = auto()
    OFFLINE_ATTEMPT = auto()
    RESTORED = auto()
    SEALING_KEY_ROTATED = auto()
    SIGNED_IN = auto()
    FACES_VIEWED = auto()
    EVENTS_EXPORTED = auto()
    MODEL_DRAWN = auto()
    INVITED = auto()
    INVITATION_ACCEPTED = auto()
    INVITATION_DECLINED = auto()
    INVITATION_APPROVED = auto()
    INVITATION_CANCELLED = auto()
    VERIFIED = auto()
    IDENTIFIED = auto()
    ACKNOWLEDGED = auto()
    WEBHOOK_TESTED = auto()


_READINGS = Kind.FACES_VIEWED, Kind.EVENTS_EXPORTED
DELIVERED = frozenset(Kind) - {Kind.TRIAL, Kind.WEBHOOK_TESTED}
"""What a receiver gets unless it names kinds. One that opens doors must not meet a trial."""


@dataclass(frozen=True)
class Event:
    """The fields are those of the protocol's `Event`, with None for what is empty."""

    id: int
    time: float
    kind: Kind
    key_id: str | None
    gallery: str | None
    door: str | None
    person_id: str | None
    person_key: int | None
    allowed: bool | None
    reason: str | None
    score: float | None
    model: str | None
    detail: str | None
    holder_id: str | None
    holder_key: int | None
    liveness: str | None
    other_faces: int | None
    display_name: str | None
    holder_display_name: str | None
    key_name: str | None
    operator: str | None
    threshold: float | None
    card: str | None
    subject_ids: tuple[str, ...] = ()

    @property
    def face_compared(self) -> bool | None:
        """None unless it is a decision or a trial."""
        return self.score is not None if self.reason else None


@dataclass(frozen=True)
class Filter:
    """Each field that is set narrows the events. A key may see only its `galleries` and `doors`.

    A name can pass from a deleted gallery or door to a new one. Those two mean the latest of each
    name, and with `as_of`, `gallery` ends with its first deletion after that time.
    """

    kinds: Collection[Kind] = ()
    gallery: str = ""
    door: str = ""
    person_id: str = ""
    person_search: str = ""
    allowed: bool | None = None
    since: float | None = None
    until: float | None = None
    galleries: Collection[str] = ()
    as_of: float | None = None
    doors: Collection[str] = ()
    reasons: Collection[str] = ()
    card: str = ""
    day_times: DayTimes | None = None
    # The id of the webhook that is following, which also gets its own tests.
    webhook: str = ""


_HOLDERS = people.alias("holders")
_FIELDS = [table.c[name] for name in Event.__dataclass_fields__ if name in table.c]
_NAMES = (
    people.c.display_name,
    _HOLDERS.c.display_name.label("holder_display_name"),
    api_keys.c.name.label("key_name"),
    event_cards.c.number.label("card"),
)
_EVENTS = (
    sa.select(*_FIELDS, people.c.person_id, _HOLDERS.c.person_id.label("holder_id"), *_NAMES)
    .add_columns(api_keys.c.operator)
    .outerjoin_from(table, people, table.c.person_key == people.c.key)
    .outerjoin(_HOLDERS, table.c.holder_key == _HOLDERS.c.key)
    .outerjoin(api_keys, table.c.key_id == api_keys.c.id)
    .outerjoin(event_cards, table.c.id == event_cards.c.event_id)
)


def fields(event: Event) -> dict[str, object]:
    """The event for JSON, under the protocol's field names. Erasure could not follow a name."""
    values = {**vars(event), "face_compared": event.face_compared}
    for column in _NAMES:
        del values[column.name]
    values["time"] = datetime.fromtimestamp(event.time, UTC).isoformat(timespec="milliseconds")
    numbers = {f"{whose}_number": values.pop(f"{whose}_key") for whose in ("person", "holder")}
    return {"event_id": values.pop("id"), **numbers, **values}


def _record(row: Row) -> Event:
    return Event(**{**row._asdict(), "kind": Kind(row.kind)})


def _with_subjects(connection: sa.Connection, found: list[Event]) -> list[Event]:
    ids: dict[int, list[str]] = {one.id: [] for one in found if one.kind in _READINGS}
    if not ids:
        return found
    query = sa.select(event_subjects.c.event_id, people.c.person_id).order_by(people.c.person_id)
    these = event_subjects.c.event_id.in_(ids), event_subjects.c.person_key == people.c.key
    for event_id, person_id in connection.execute(query.where(*these)):
        ids[event_id].append(person_id)
    return [replace(one, subject_ids=tuple(ids.get(one.id, ()))) for one in found]


def add_card(connection: sa.Connection, event_id: int, holder_key: int, number: str) -> None:
    row = {"event_id": event_id, "person_key": holder_key, "number": number}
    connection.execute(event_cards.insert(), row)


def having_ids(connection: sa.Connection, ids: Collection[int]) -> dict[int, Event]:
    return {row.id: _record(row) for row in connection.execute(_EVENTS.where(table.c.id.in_(ids)))}


def add_subjects(connection: sa.Connection, event_id: int, keys: Collection[int]) -> None:
    if keys:
        rows = [{"event_id": event_id, "person_key": key} for key in keys]
        connection.execute(event_subjects.insert(), rows)


def add(
    connection: sa.Connection,
    kind: Kind,
    key_id: str | None,
    detail: Mapping[str, object] | None = None,
    **columns: object,
) -> int:
    """Adds an event and returns its id. Call it last: from here to the commit, writers take turns.

    That makes ids grow in the order of commits, so a reader that follows them misses none.
    """
    _take_turn(connection)
    event_id: int = connection.execute(_INSERT, _row(kind, key_id, detail, columns)).scalar_one()
    return event_id


def add_about_people(
    connection: sa.Connection,
    key_id: str,
    gallery: str,
    events: Iterable[tuple[Kind, int, Mapping[str, object]]],
) -> None:
    """As `add`, for many events of a kind, a person's key and a detail."""
    rows = [
        _row(kind, key_id, detail, {"gallery": gallery, "person_key": person})
        for kind, person, detail in events
    ]
    if rows:
        _take_turn(connection)
        connection.execute(table.insert(), rows)


_INSERT = table.insert().returning(table.c.id)


def _take_turn(connection: sa.Connection) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ORDER_LOCK)))


def _row(
    kind: Kind, key_id: str | None, detail: Mapping[str, object] | None, more: Mapping[str, object]
) -> dict[str, object]:
    words = json.dumps(detail, ensure_ascii=False, default=str) if detail else None
    return {"time": time.time(), "kind": kind.value, "key_id": key_id, "detail": words, **more}


_DELETIONS = table.alias("deletions")


def _deletion(pick: Any, *conditions: sa.ColumnElement[bool]) -> sa.ScalarSelect[Any]:
    """The id that `pick` takes among the deletions of galleries with an event's gallery's name."""
    same = _DELETIONS.c.kind == Kind.GALLERY_DELETED.value, _DELETIONS.c.gallery == table.c.gallery
    return sa.select(pick(_DELETIONS.c.id)).where(*same, *conditions).scalar_subquery()


_NAMED = people.alias("named")


def _of_people(*conditions: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    theirs = sa.select(_NAMED.c.key).where(*conditions)
    read = sa.select(event_subjects.c.event_id).where(event_subjects.c.person_key.in_(theirs))
    return table.c.person_key.in_(theirs) | table.c.holder_key.in_(theirs) | table.c.id.in_(read)


def _is_called(word: str) -> sa.ColumnElement[bool]:
    """Only the id and the name count. The lines after them would give away card numbers."""
    searched = _NAMED.c.search_text
    in_two_lines = searched.regexp_match(rf"^[^\n]*(\n[^\n]*)?{re.escape(word)}")
    return searched.contains(word, autoescape=True) & in_two_lines


def _matching(connection: sa.Connection, wanted: Filter) -> sa.Select[*tuple[Any, ...]]:
    query = _EVENTS
    for column, name in ((table.c.gallery, wanted.gallery), (table.c.door, wanted.door)):
        if name:
            query = query.where(column == text.name(name, f"the filter's {column.name}"))
    if wanted.person_id:
        person_id = text.name(wanted.person_id, "the filter's person_id")
        query = query.where(_of_people(_NAMED.c.person_id == person_id))
    if words := text.folded(text.clean(wanted.person_search, "the search")).split():
        query = query.where(_of_people(*map(_is_called, words)))
    if wanted.kinds:
        query = query.where(table.c.kind.in_({kind.value for kind in wanted.kinds}))
    if wanted.galleries:
        previous = _deletion(sa.func.max)
        query = query.where(
            table.c.gallery.in_(wanted.galleries), table.c.id > sa.func.coalesce(previous, 0)
        )
    if wanted.doors:
        same = _DELETIONS.c.kind == Kind.DOOR_DELETED.value, _DELETIONS.c.door == table.c.door
        previous = sa.select(sa.func.max(_DELETIONS.c.id)).where(*same).scalar_subquery()
        query = query.where(
            table.c.door.in_(wanted.doors), table.c.id > sa.func.coalesce(previous, 0)
        )
    if wanted.gallery and wanted.as_of is not None:
        following = _deletion(sa.func.min, _DELETIONS.c.time > wanted.as_of)
        query = query.where(table.c.id <= sa.func.coalesce(following, table.c.id))
    if wanted.reasons:
        query = query.where(table.c.reason.in_(wanted.reasons))
    if wanted.card:
        query = query.where(event_cards.c.number == text.clean(wanted.card, "the card").strip())
    if wanted.day_times:
        times = sa.select(sa.func.min(table.c.time)), sa.select(sa.func.max(table.c.time))
        first, last = (connection.scalar(one) or 0 for one in times)
        query = query.where(wanted.day_times.hold(table.c.time, first, last))
    if wanted.allowed is not None:
        query = query.where(table.c.allowed == wanted.allowed)
    if wanted.since is not None:
        query = query.where(table.c.time >= wanted.since)
    if wanted.until is not None:
        query = query.where(table.c.time < wanted.until)
    return query


def page(
    connection: sa.Connection, wanted: Filter, which: paging.Paging, *, newest_first: bool
) -> paging.Page[Event]:
    query = _matching(connection, wanted)
    found = paging.fetch(connection, query, table.c.id, which, _record, descending=newest_first)
    return paging.Page(_with_subjects(connection, found.items), found.next_token)


def latest(connection: sa.Connection, _: None = None) -> int:
    """The cursor of the present. The unused argument suits `Database.confirm`."""
    return connection.scalar(sa.select(sa.func.max(table.c.id))) or removed_through(connection)


def after(
    connection: sa.Connection, wanted: Filter, cursor: int, limit: int = 200
) -> tuple[list[Event], int]:
    """The next events, and the cursor to go on from. It needs a `Database.read` snapshot."""
    query = _matching(connection, wanted)
    if wanted.webhook and query.whereclause is not None:
        is_test = table.c.kind == Kind.WEBHOOK_TESTED, table.c.detail.contains(wanted.webhook)
        query = _EVENTS.where(query.whereclause | sa.and_(*is_test))
    query = query.where(table.c.id > cursor).order_by(table.c.id).limit(limit)
    found = _with_subjects(connection, [_record(row) for row in connection.execute(query)])
    return found, found[-1].id if len(found) == limit else max(cursor, latest(connection))


def of_person(connection: sa.Connection, key: int, gallery: str, since: float) -> list[Event]:
    """Every event about a person or their card, and each drawing of their gallery's model since
    they came. None has its subjects, who may be others."""
    drawn = (
        table.c.kind == Kind.MODEL_DRAWN.value,
        table.c.gallery == gallery,
        table.c.time >= since,
    )
    query = _EVENTS.where(_of_people(_NAMED.c.key == key) | sa.and_(*drawn))
    return [_record(row) for row in connection.execute(query.order_by(table.c.id))]


def reassign(connection: sa.Connection, old: int, new: int) -> None:
    """Makes one person's events another's, when the two prove to be one."""
    for column in (table.c.person_key, table.c.holder_key):
        connection.execute(table.update().where(column == old).values({column: new}))
    theirs = event_cards.c.person_key == old
    connection.execute(event_cards.update().where(theirs).values(person_key=new))
    subject = event_subjects.c.person_key
    both = event_subjects.c.event_id.in_(sa.select(event_subjects.c.event_id).where(subject == new))
    connection.execute(event_subjects.update().where(subject == old, ~both).values(person_key=new))


@dataclass(frozen=True)
class Entries:
    """How often one person was let in, or refused, and when first and last."""

    person_key: int
    gallery: str
    person_id: str | None
    display_name: str | None
    first: float
    last: float
    entries: int


def first_time(connection: sa.Connection, wanted: Filter) -> float | None:
    earliest = (
        _matching(connection, wanted)
        .with_only_columns(table.c.time)
        .order_by(table.c.time)
        .limit(1)
    )
    found: float | None = connection.scalar(earliest)
    return found


def entries(connection: sa.Connection, wanted: Filter, most: int | None = None) -> list[Entries]:
    """These decisions summed up by person: in the order of each one's first, or else the
    `most` frequent."""
    # Someone who needs only their card is not recognized, and is the event's holder alone.
    whose = (
        sa.func.coalesce(table.c.holder_key, table.c.person_key),
        table.c.gallery,
        sa.func.coalesce(_HOLDERS.c.person_id, people.c.person_id),
        sa.func.coalesce(_HOLDERS.c.display_name, people.c.display_name),
    )
    first = sa.func.min(table.c.time)
    query = _matching(connection, wanted).with_only_columns(
        *whose, first, sa.func.max(table.c.time), sa.func.count()
    )
    query = query.where(whose[0].is_not(None)).group_by(*whose).limit(most)
    order = (sa.func.count().desc(), first) if most else (first,)
    return [Entries(*row) for row in connection.execute(query.order_by(*order))]


def of_request(
    connection: sa.Connection, door: str, request_id: str
) -> tuple[Event, str | None] | None:
    """The decision that a request got, and that request's fingerprint."""
    query = _EVENTS.where(table.c.door == door, table.c.request_id == request_id)
    if row := connection.execute(query).first():
        fingerprint = connection.scalar(sa.select(table.c.fingerprint).where(table.c.id == row.id))
        return _record(row), fingerprint
    return None


def forget_requests(database: Database) -> None:
    """Clears the fingerprints of the decisions that can no longer be retried."""
    old = table.c.fingerprint.is_not(None), table.c.time < time.time() - RETRY_SECONDS
    with database.read() as connection:
        ids = connection.scalars(sa.select(table.c.id).where(*old).limit(500)).all()
    if ids:
        with database.write() as connection:
            connection.execute(table.update().where(table.c.id.in_(ids)).values(fingerprint=None))


def removed_through(connection: sa.Connection) -> int:
    """The id of the last event that retention has removed."""
    return connection.scalar(sa.select(cursors.c.position).where(cursors.c.name == _RETENTION)) or 0


def expired(connection: sa.Connection, before: float, limit: int = 5000) -> int | None:
    """The id that ends the oldest run of events from before that time, if there is one.

    An event that a wrong clock dated in the future goes with the next one that expires.
    """
    if not connection.scalar(sa.select(sa.func.min(table.c.time) < before)):
        return None
    oldest = connection.execute(
        sa.select(table.c.id, table.c.time).order_by(table.c.id).limit(limit)
    )
    dated = (row for row in oldest.all() if not has_gone_back(row.time, time.time()))
    run = list(takewhile(lambda row: row.time < before, dated))
    return run[-1].id if run else None


def remove_through(connection: sa.Connection, event_id: int) -> None:
    if connection.execute(table.delete().where(table.c.id <= event_id)).rowcount:
        connection.execute(cursors.delete().where(cursors.c.name == _RETENTION))
        connection.execute(cursors.insert().values(name=_RETENTION, position=event_id))
