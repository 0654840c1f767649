"""Putting right who is who: finding duplicates and mixed people, and changing an id."""

from dataclasses import dataclass

import numpy as np

from eigengate.recognition.search.matcher import Candidate
from eigengate.server.call import Call
from eigengate.server.loaded import LoadedGallery
from eigengate.store.paging import Page, Paging
from eigengate.store.records import distinctions, people
from eigengate.store.records.audit import Kind
from eigengate.store.records.people import Person


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    score: float


@dataclass(frozen=True)
class Mixed:
    person_id: str
    face_ids: list[int]


def mixed(call: Call, name: str, paging: Paging) -> Page[Mixed]:
    """Judges the faces of one page of people as if each person's were enrolled in one call."""
    with call.reading(name) as (connection, gallery):
        page = people.page(connection, gallery, paging)
    loaded, found = call.services.loaded.current(name), []
    several = [person.key for person in page.items if person.faces > 1]
    sample = call.services.loaded.faces_of(loaded, several)
    assert sample.ids is not None
    ids = {person.key: person.person_id for person in page.items}
    for key, (start, count) in zip(sample.keys.tolist(), sample.spans(), strict=True):
        call.checkpoint()
        own = sample.features[start : start + count].astype(np.float32)
        if rows := loaded.judge.outsiders(own[:0], own):
            found.append(Mixed(ids[key], sorted(sample.ids[start:][rows].tolist())))
    return Page(sorted(found, key=lambda person: person.person_id), page.next_token)


def duplicates(call: Call, name: str, paging: Paging) -> Page[Pair]:
    """Searches for one page of people. Each pair is given once, whichever of the two finds it."""
    if not paging.token:
        with call.changing(name) as (connection, gallery):
            call.record(connection, Kind.DUPLICATES_SOUGHT, gallery=gallery.name)
    with call.reading(name) as (connection, gallery):
        page = people.page(connection, gallery, paging)
        keys = [person.key for person in page.items]
        different = distinctions.of_people(connection, keys)
    loaded, found = call.services.loaded.current(name), []
    for own, others in _lookalikes(call, loaded, keys).items():
        for other in (one for one in others if (own, one.key) not in different):
            theirs = (
                () if own < other.key else _lookalikes(call, loaded, [other.key]).get(other.key)
            )
            if own not in {one.key for one in theirs or ()}:
                found.append((sorted((own, other.key)), other.score))
    names = call.services.loaded.names(key for pair, _ in found for key in pair)
    pairs = [
        Pair(names[first].person_id, names[second].person_id, score)
        for (first, second), score in found
        if first in names and second in names
    ]
    return Page(pairs, page.next_token)


def _lookalikes(call: Call, loaded: LoadedGallery, keys: list[int]) -> dict[int, list[Candidate]]:
    sample, judge, found = call.services.loaded.faces_of(loaded, keys), loaded.judge, {}
    for key, (start, count) in zip(sample.keys.tolist(), sample.spans(), strict=True):
        call.checkpoint()
        mean = sample.features[start : start + count].mean(axis=0, dtype=np.float32)
        found[key] = judge.lookalikes(mean, key)
    return found


def rename(call: Call, name: str, person_id: str, new_id: str) -> Person:
    new_id = people.normalized(new_id)
    with call.changing(name) as (connection, gallery):
        person = people.get(connection, gallery, person_id)
        if new_id != person.person_id:
            people.rename(connection, gallery, person, new_id)
            call.record(
                connection, Kind.PERSON_RENAMED, gallery=gallery.name, person_key=person.key
            )
        return people.get(connection, gallery, new_id)
