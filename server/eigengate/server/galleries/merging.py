"""Making one person of two, and recording that two are not one."""

import time
from dataclasses import replace

from eigengate.server.call import Call
from eigengate.server.errors import WrongState, invalid
from eigengate.server.galleries import editing
from eigengate.store.records import audit, cards, distinctions, faces, invitations, people
from eigengate.store.records.audit import Kind
from eigengate.store.records.details import Details
from eigengate.store.records.people import Edit, Person


def merge(call: Call, name: str, person_id: str, into: str, *, dry_run: bool) -> Person:
    with call.changing(name) as (connection, gallery):
        gone, kept = (people.get(connection, gallery, one) for one in (person_id, into))
        others = {other for _, other in distinctions.of_people(connection, [gone.key])}
        _check(gone, kept, are_different=kept.key in others)
        edit = Edit.of(kept, _merged(kept.details, gone.details).cleaned())
        editing.check_scope(call, [edit])
        if dry_run:
            pictures = faces.digests(connection, kept) | faces.digests(connection, gone)
            count = 0 if kept.details.consent_withdrawn else len(pictures)
            return replace(kept, details=edit.after, faces=count)
        if not kept.details.consent_withdrawn:
            faces.move(connection, gallery, gone, kept)
        for other in others:
            distinctions.mark(connection, kept.key, other)
        invitations.move(connection, gone.key, kept.key)
        cards.replace(connection, gallery.id, {gone.key: Details()})
        people.delete(connection, gallery, gone)
        people.save(connection, gallery, [edit])
        # What an import could have taken from the one, it can take from the other.
        taken = {*gone.imported.groups} & {*edit.after.groups} - {*kept.details.groups}
        groups = tuple(sorted({*kept.imported.groups, *taken}))
        people.set_imported(connection, {kept.key: replace(kept.imported, groups=groups)})
        audit.reassign(connection, gone.key, kept.key)
        lost = not {*gone.details.cards} <= {*edit.after.cards}
        detail = {"merged_number": gone.key, "card_dropped": lost}
        call.record(
            connection, Kind.PEOPLE_MERGED, detail, gallery=gallery.name, person_key=kept.key
        )
        return people.get(connection, gallery, kept.person_id)


def _check(gone: Person, kept: Person, *, are_different: bool) -> None:
    if gone.key == kept.key:
        raise invalid(f"{kept.person_id!r} cannot be merged into themselves")
    if are_different:
        message = f"{gone.person_id!r} and {kept.person_id!r} are marked as different people"
        raise WrongState("DIFFERENT_PEOPLE", f"{message}; take the mark back first")
    if gone.details.consent_withdrawn and not kept.details.consent_withdrawn:
        message = f"{gone.person_id!r} has withdrawn their consent"
        message += "; record it again first, or merge the other person into them"
        raise WrongState("CONSENT_WITHDRAWN", message)


def _merged(kept: Details, gone: Details) -> Details:
    """The kept person's dates stand. A suspension and blocked cards follow the human being."""
    now, access = time.time(), kept
    if kept.has_ended(now) and (gone.valid_from or 0) >= (kept.valid_until or 0):
        access = gone  # A rehire, whose new record holds their new period.
        if kept.consent_until and gone.consent_until:
            kept = replace(kept, consent_until=max(kept.consent_until, gone.consent_until))
    # A record that has ended gives no card and no group, or they would come back to life.
    spare = Details() if gone.has_ended(now) else gone
    working = kept.cards if kept.card_only else access.cards or spare.cards
    blocked = kept.blocked_cards + gone.blocked_cards
    reference = kept.consent_reference or gone.consent_reference
    return replace(
        kept,
        display_name=kept.display_name or gone.display_name,
        held=working + blocked,
        blocked_cards=blocked,
        groups=access.groups or spare.groups,
        valid_from=access.valid_from,
        valid_until=access.valid_until,
        consent_reference="" if kept.consent_withdrawn else reference,
        suspended=kept.suspended or gone.suspended,
    )


def mark_different(call: Call, name: str, ids: tuple[str, str], *, different: bool) -> None:
    with call.changing(name) as (connection, gallery):
        first, second = (people.get(connection, gallery, one) for one in ids)
        if first.key == second.key:
            raise invalid(f"{first.person_id!r} cannot differ from themselves")
        distinctions.mark(connection, first.key, second.key, different=different)
        detail = {"other_number": second.key, "different": different}
        where = {"gallery": gallery.name, "person_key": first.key}
        call.record(connection, Kind.PEOPLE_DISTINGUISHED, detail, **where)
