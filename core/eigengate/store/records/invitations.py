"""Links for enrolment, and the pictures that wait for approval. No model ever reads those."""

import secrets
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

import sqlalchemy as sa

from eigengate.store import paging
from eigengate.store.clock import has_gone_back
from eigengate.store.database import Row
from eigengate.store.errors import NotFound
from eigengate.store.records import keys, scrubs
from eigengate.store.records.galleries import Gallery
from eigengate.store.sealing import HELD_CROP
from eigengate.store.tables import galleries, held_faces, people
from eigengate.store.tables import invitations as table

MOST_ATTEMPTS = 10
LONGEST_SECONDS = 30 * 86400
"""For a link, and for pictures that await approval."""


class State(StrEnum):
    OPEN = auto()
    ACCEPTED = auto()
    DECLINED = auto()
    APPROVED = auto()
    CANCELLED = auto()
    EXPIRED = auto()


UNFINISHED = State.OPEN, State.ACCEPTED


@dataclass(frozen=True)
class Invitation:
    id: int
    person_key: int
    state: State
    attempts: int
    created_at: float
    expires_at: float
    answered_at: float | None
    consent_text: str
    gallery: str
    person_id: str
    display_name: str | None

    @property
    def works(self) -> bool:
        """A worker marks it as expired only a little later."""
        now = time.time()
        is_in_time = now < self.expires_at and not has_gone_back(self.created_at, now)
        return self.state is State.OPEN and is_in_time


_INVITATIONS = (
    sa.select(*(table.c[name] for name in Invitation.__dataclass_fields__ if name in table.c))
    .add_columns(galleries.c.name.label("gallery"), people.c.person_id, people.c.display_name)
    .join_from(table, people)
    .join(galleries, galleries.c.id == table.c.gallery_id)
    .where(~galleries.c.deleted)
)


def _record(row: Row) -> Invitation:
    return Invitation(**{**row._asdict(), "state": State(row.state)})


def create(
    connection: sa.Connection, gallery: Gallery, person_key: int, text: str, expires_at: float
) -> tuple[Invitation, str]:
    """With its token, of which only a hash is stored."""
    token = secrets.token_urlsafe(32)
    insert = table.insert().values(
        gallery_id=gallery.id,
        person_key=person_key,
        digest=keys.digest(token),
        state=State.OPEN,
        created_at=time.time(),
        expires_at=expires_at,
        consent_text=text,
    )
    return get(
        connection, gallery, connection.execute(insert.returning(table.c.id)).scalar_one()
    ), token


def get(connection: sa.Connection, gallery: Gallery, invitation_id: int) -> Invitation:
    query = _INVITATIONS.where(table.c.gallery_id == gallery.id, table.c.id == invitation_id)
    if row := connection.execute(query).first():
        return _record(row)
    message = f"the gallery {gallery.name!r} has no invitation {invitation_id}"
    raise NotFound("INVITATION_NOT_FOUND", message)


def with_digest(connection: sa.Connection, digest: str) -> Invitation | None:
    row = connection.execute(_INVITATIONS.where(table.c.digest == digest)).first()
    return _record(row) if row else None


def page(
    connection: sa.Connection,
    gallery: Gallery,
    wanted: paging.Paging,
    person_key: int | None = None,
    state: State | None = None,
) -> paging.Page[Invitation]:
    query = _INVITATIONS.where(table.c.gallery_id == gallery.id)
    for column, value in ((table.c.person_key, person_key), (table.c.state, state)):
        query = query.where(column == value) if value else query
    return paging.fetch(connection, query, table.c.id, wanted, _record, descending=True)


def of_person(connection: sa.Connection, person_key: int) -> list[Invitation]:
    query = _INVITATIONS.where(table.c.person_key == person_key).order_by(table.c.id)
    return [_record(row) for row in connection.execute(query)]


def awaiting(connection: sa.Connection, keys: Collection[int]) -> set[int]:
    """Those of these people whose pictures await approval."""
    query = sa.select(table.c.person_key).where(table.c.state == State.ACCEPTED)
    return set(connection.scalars(query.where(table.c.person_key.in_(keys))))


def overdue(connection: sa.Connection, now: float) -> list[Invitation]:
    late = sa.or_(
        sa.and_(table.c.state == State.OPEN, table.c.expires_at <= now),
        sa.and_(table.c.state == State.ACCEPTED, table.c.answered_at <= now - LONGEST_SECONDS),
    )
    return [_record(row) for row in connection.execute(_INVITATIONS.where(late).limit(100))]


def count_attempt(connection: sa.Connection, invitation: Invitation) -> None:
    _set(connection, invitation, attempts=table.c.attempts + 1)


def answer(connection: sa.Connection, invitation: Invitation, crops: Sequence[bytes]) -> None:
    """With no crops, its holder declines."""
    state, seal = State.ACCEPTED if crops else State.DECLINED, HELD_CROP.sealer(connection)
    _set(connection, invitation, state=state, answered_at=time.time())
    for position, crop in enumerate(crops):
        row = {"invitation_id": invitation.id, "position": position}
        connection.execute(held_faces.insert().values(**row, crop=seal(crop, *row.values())))


def crops(connection: sa.Connection, invitation: Invitation) -> list[bytes]:
    query = sa.select(held_faces.c.crop, held_faces.c.invitation_id, held_faces.c.position)
    query = query.where(held_faces.c.invitation_id == invitation.id).order_by(held_faces.c.position)
    return [HELD_CROP.opener(connection)(*row) for row in connection.execute(query)]


def end(connection: sa.Connection, invitation: Invitation, state: State) -> None:
    """Its pictures are erased."""
    _set(connection, invitation, state=state)
    held = held_faces.delete().where(held_faces.c.invitation_id == invitation.id)
    if connection.execute(held).rowcount:
        scrubs.request(connection)


def move(connection: sa.Connection, old: int, new: int) -> None:
    """Gives one person's finished invitations to another, when the two prove to be one."""
    finished = table.c.person_key == old, table.c.state.not_in(UNFINISHED)
    connection.execute(table.update().where(*finished).values(person_key=new))


def _set(connection: sa.Connection, invitation: Invitation, **values: object) -> None:
    connection.execute(table.update().where(table.c.id == invitation.id).values(**values))
