"""Who needs an office's attention, and why."""

import time
from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np

from eigengate.server.call import Call
from eigengate.store.paging import Page, Paging
from eigengate.store.records import invitations, people
from eigengate.store.records.people import Person

_SOON_SECONDS = 30 * 86400
# Below this, a face is blurred, grainy, half lit or half hidden.
_POOR_QUALITY = 0.5


class Need(StrEnum):
    NO_PICTURE = auto()
    POOR_PICTURE = auto()
    PICTURES_DISAGREE = auto()
    NO_CONSENT = auto()
    AWAITING_APPROVAL = auto()
    ENDING_SOON = auto()


@dataclass(frozen=True)
class Needy:
    person: Person
    needs: list[Need]


def page(call: Call, name: str, paging: Paging) -> Page[Needy]:
    """Judges one page of people, in the order of their names."""
    with call.reading(name) as (connection, gallery):
        found = people.page(connection, gallery, paging, by_name=True)
        awaiting = invitations.awaiting(connection, [person.key for person in found.items])
    loaded, now = call.services.loaded.current(name), time.time()
    sample = call.services.loaded.faces_of(loaded, [one.key for one in found.items if one.faces])
    spans, needy = dict(zip(sample.keys.tolist(), sample.spans(), strict=True)), []
    for person in found.items:
        call.checkpoint()
        start, count = spans.get(person.key, (0, 0))
        faces, details = sample.features[start : start + count].astype(np.float32), person.details
        needs_face = not (details.card_only or details.has_ended(now))
        ends = details.valid_until, details.consent_until
        needs = {
            Need.NO_PICTURE: needs_face and not person.faces,
            Need.POOR_PICTURE: count and max(map(loaded.pipeline.quality, faces)) < _POOR_QUALITY,
            Need.PICTURES_DISAGREE: count > 1 and loaded.judge.outsiders(faces[:0], faces),
            Need.NO_CONSENT: (person.faces or needs_face) and not details.consent_reference,
            Need.AWAITING_APPROVAL: person.key in awaiting,
            Need.ENDING_SOON: any(end and now < end <= now + _SOON_SECONDS for end in ends),
        }
        if any(needs.values()):
            needy.append(Needy(person, [need for need, holds in needs.items() if holds]))
    return Page(needy, found.next_token)
