"""Erasing people whose consent has run out, and invitations and events that have had their time."""

from contextlib import suppress

from eigengate.store.database import Database
from eigengate.store.errors import NotFound
from eigengate.store.records import audit, cursors, galleries, invitations, people

# How long an event outlives its time while a webhook has yet to get it.
_GRACE_DAYS = 7


def erase_expired_people(database: Database, now: float) -> None:
    with database.read() as connection:
        due = people.without_consent(connection, now)
    for name, key in due:
        with suppress(NotFound), database.write() as connection:
            gallery = galleries.get(connection, name, lock=True)
            person = people.locked(connection, key)
            # The consent may have been renewed since it was read.
            if person and (end := person.details.consent_until) is not None and end <= now:
                people.delete(connection, gallery, person)
                why, whom = {"cause": "consent expired"}, {"gallery": name, "person_key": key}
                audit.add(connection, audit.Kind.PERSON_DELETED, None, why, **whom)


def expire_invitations(database: Database, now: float) -> None:
    with database.read() as connection:
        due = invitations.overdue(connection, now)
    for invitation in due:
        with suppress(NotFound), database.write() as connection:
            gallery = galleries.get(connection, invitation.gallery, lock=True)
            if invitations.get(connection, gallery, invitation.id).state is invitation.state:
                invitations.end(connection, invitation, invitations.State.EXPIRED)


def remove_old_events(database: Database, days: float, now: float) -> bool:
    """Removes one batch. True if there may be more."""
    with database.read() as connection:
        delivered = cursors.slowest_webhook(connection)
        if delivered is not None and cursors.awaits_oldest(connection, delivered):
            last = audit.expired(connection, now - (days + _GRACE_DAYS) * 86400)
        else:
            last = audit.expired(connection, now - days * 86400)
            if last is not None and delivered is not None:
                last = min(last, delivered)
    if last is not None:
        with database.write() as connection:
            audit.remove_through(connection, last)
    return last is not None
