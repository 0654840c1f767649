"""Enrolment by link: what an operator does, and what the link's holder may."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

import sqlalchemy as sa

from eigengate.server.call import Call
from eigengate.server.errors import WrongState, bad_link, invalid
from eigengate.server.galleries import editing, enrolment
from eigengate.server.galleries.enrolment import Enrolment, Rejection
from eigengate.store import text
from eigengate.store.errors import NotFound
from eigengate.store.paging import Page, Paging
from eigengate.store.records import invitations, people
from eigengate.store.records.audit import Kind
from eigengate.store.records.galleries import Gallery
from eigengate.store.records.invitations import Invitation, State
from eigengate.vision.extractor import Framing

_USUAL_SECONDS = 7 * 86400
_LONGEST_TEXT = 10_000
MOST_PICTURES, MOST_PICTURE_BYTES = 5, 2 << 20


def create(
    call: Call, name: str, person_id: str, consent_text: str, expires_at: float | None
) -> tuple[Invitation, str]:
    expires_at = time.time() + _USUAL_SECONDS if expires_at is None else expires_at
    if not 0 < expires_at - time.time() <= invitations.LONGEST_SECONDS:
        raise invalid("expire_time must be within the next 30 days")
    consent_text = text.clean(consent_text, "the consent text", limit=_LONGEST_TEXT).strip()
    call.services.vision.needed_detector()
    with call.changing(name) as (connection, gallery):
        if gallery.settings.framing is Framing.CROPPED:
            raise invalid("a link checks liveness, which a gallery of cropped faces cannot")
        person = people.get(connection, gallery, person_id)
        latest = invitations.page(connection, gallery, Paging(1)).items
        if not (consent_text := consent_text or "".join(one.consent_text for one in latest)):
            raise invalid("the gallery's first invitation needs a consent_text")
        cancel_unfinished(call, connection, person.key)
        new, token = invitations.create(connection, gallery, person.key, consent_text, expires_at)
        _record(call, connection, Kind.INVITED, new)
    return new, token


def page(
    call: Call, name: str, person_id: str, state: State | None, paging: Paging
) -> Page[Invitation]:
    with call.reading(name) as (connection, gallery):
        key = people.get(connection, gallery, person_id).key if person_id else None
        return invitations.page(connection, gallery, paging, key, state)


def get(call: Call, name: str, invitation_id: int) -> tuple[Invitation, list[bytes]]:
    with call.reading(name) as (connection, gallery):
        invitation = invitations.get(connection, gallery, invitation_id)
        crops = invitations.crops(connection, invitation)
    if crops:
        detail = {"invitation_id": invitation.id}
        call.record_reading(Kind.FACES_VIEWED, gallery.name, [invitation.person_key], detail)
    return invitation, crops


def approve(call: Call, name: str, invitation_id: int, *, force: bool) -> Enrolment:
    with call.reading(name) as (connection, gallery):
        invitation = _in_state(connection, gallery, invitation_id, State.ACCEPTED)
        crops = invitations.crops(connection, invitation)
    pipeline = enrolment.pipeline_of(call, gallery, force=force)
    usable = {
        index: enrolment.new_face(face, pipeline, pipeline.features(face, to_store=True))
        for index, face in enumerate(map(pipeline.restore, crops))
    }
    with enrolment.checked(call, gallery, invitation.person_id, usable, force=force) as checks:
        connection, gallery, rejected = checks
        invitation = _in_state(connection, gallery, invitation_id, State.ACCEPTED)
        if rejected:
            return Enrolment([], rejected, gallery.revision)
        done = enrolment.store(call, connection, gallery, invitation.person_id, usable, force)
        invitations.end(connection, invitation, State.APPROVED)
        person = people.get(connection, gallery, invitation.person_id)
        accepted = datetime.fromtimestamp(invitation.answered_at or 0, UTC)
        reference = f"invitation {invitation.id}, accepted {accepted:%Y-%m-%d %H:%M} UTC"
        after = replace(person.details, consent_reference=reference, consent_withdrawn=False)
        editing.apply_to(call, connection, gallery, person, after, Kind.INVITATION_APPROVED)
        return done


def cancel(call: Call, name: str, invitation_id: int) -> None:
    with call.changing(name) as (connection, gallery):
        invitation = _in_state(connection, gallery, invitation_id, *invitations.UNFINISHED)
        cancel_unfinished(call, connection, invitation.person_key)


def cancel_unfinished(call: Call, connection: sa.Connection, person_key: int) -> None:
    for invitation in invitations.of_person(connection, person_key):
        if invitation.state in invitations.UNFINISHED:
            invitations.end(connection, invitation, State.CANCELLED)
            _record(call, connection, Kind.INVITATION_CANCELLED, invitation)


def accept(call: Call, pictures: Sequence[bytes]) -> tuple[list[Rejection], int]:
    """The pictures that cannot be used, and the attempts left. No face is compared with any."""
    if not 1 <= len(pictures) <= MOST_PICTURES or max(map(len, pictures)) > MOST_PICTURE_BYTES:
        raise invalid(f"expected 1 to {MOST_PICTURES} pictures of at most 2 MiB each")
    detector = call.services.vision.needed_detector()
    with _holding(call) as (connection, gallery, invitation):
        if (left := invitations.MOST_ATTEMPTS - invitation.attempts - 1) < 0:
            raise bad_link()
        invitations.count_attempt(connection, invitation)
    pipeline = call.services.vision.named(gallery.extractor)
    usable, rejected = enrolment.measured(call, pictures, pipeline, None, False, detector)
    with _holding(call) as (connection, gallery, invitation):
        if not rejected:
            invitations.answer(connection, invitation, [face.crop for face in usable.values()])
            _record(call, connection, Kind.INVITATION_ACCEPTED, invitation)
        elif not left:
            invitations.end(connection, invitation, State.EXPIRED)
    return [replace(one, forcible=False) for one in rejected], left


def decline(call: Call) -> None:
    with _holding(call) as (connection, _, invitation):
        invitations.answer(connection, invitation, [])
        _record(call, connection, Kind.INVITATION_DECLINED, invitation)


@contextmanager
def _holding(call: Call) -> Iterator[tuple[sa.Connection, Gallery, Invitation]]:
    """A transaction in which the caller's link still works."""
    assert call.invitation
    try:
        with call.changing(call.invitation.gallery) as (connection, gallery):
            invitation = invitations.get(connection, gallery, call.invitation.id)
            if not invitation.works:
                raise bad_link()
            yield connection, gallery, invitation
    except NotFound:  # Its message would name the gallery.
        raise bad_link() from None


def _in_state(
    connection: sa.Connection, gallery: Gallery, invitation_id: int, *states: State
) -> Invitation:
    invitation = invitations.get(connection, gallery, invitation_id)
    if invitation.state not in states:
        message = f"the invitation is {invitation.state}, not {' or '.join(states)}"
        raise WrongState("INVITATION_STATE", message)
    return invitation


def _record(call: Call, connection: sa.Connection, kind: Kind, invitation: Invitation) -> None:
    whose = {"gallery": invitation.gallery, "person_key": invitation.person_key}
    call.record(connection, kind, {"invitation_id": invitation.id}, **whose)
