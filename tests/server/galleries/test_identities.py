"""Duplicates, merges, new ids, searches, exports and who came in, on both databases."""

import io
import json
import uuid
import zipfile
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from eigengate.client import AlreadyExistsError, Client, InvalidRequestError, NotFoundError
from tests.support.faces import enroll_all, split


@pytest.fixture
def server(server_on_each_database):
    return server_on_each_database


@pytest.fixture
def staff(client, gallery_name, orl):
    gallery = client.create_gallery(gallery_name, framing="cropped")
    enroll_all(gallery, split(orl, 6)[0])
    gallery.import_people([{"person_id": "s5", "card": "5"}, {"person_id": "s6", "card": "6"}])
    return gallery


@pytest.fixture
def door(client, staff):
    return client.create_door(uuid.uuid4().hex, staff.name, everyone=True, liveness="off")


def test_a_duplicate_is_found_and_merged(client, staff, door, orl):
    assert staff.duplicates() == []
    staff.enroll("again", orl["s5"][4:8], force=True)
    staff.update_person("again", display_name="Grace", card="55")
    door.decide(orl["s5"][7], card="55")
    assert [tuple(pair) for pair in staff.duplicates()] == [("s5", "again")]

    kept = staff.merge_people("again", into="s5")
    assert (kept.faces, kept.card, kept.display_name) == (8, "5", "Grace")
    assert (staff.info().people, staff.info().faces, staff.duplicates()) == (6, 33, [])
    assert staff.identify(orl["s5"][7]).person_id == "s5"
    kinds = [event.kind for event in client.events(gallery=staff.name, person_id="s5")]
    assert kinds[-2:] == ["decision", "people_merged"]
    with pytest.raises(InvalidRequestError, match="themselves"):
        staff.merge_people("s5 ", into="s5")


def test_a_new_id_is_recognized_at_once(client, staff, door, orl):
    with pytest.raises(AlreadyExistsError):
        staff.rename_person("s5", " s6")
    assert staff.rename_person("s5", "00417").card == "5"
    assert (
        staff.identify(orl["s5"][0]).person_id
        == door.decide(orl["s5"][0], "5").person_id
        == "00417"
    )
    assert [one.person_id for one in staff.people(search="0041")] == ["00417"]
    assert [e.person_id for e in client.events(gallery=staff.name, kinds="person_renamed")] == [
        "00417"
    ]
    with pytest.raises(NotFoundError):
        staff.person("s5")


def test_spaces_make_no_second_anything(server, client, staff, door, orl):
    for create in (
        lambda: client.create_gallery(f" {staff.name}"),
        lambda: client.create_door(f"{door.name} ", staff.name, liveness="off"),
        lambda: staff.create_person("s5\u00a0"),
    ):
        with pytest.raises(AlreadyExistsError):
            create()
    secret = client.create_key("k", scopes="enrol", galleries=f"{staff.name} ").secret
    padded = Client(server.address, secret).gallery(f" {staff.name}")
    assert padded.enroll(" s5 ", orl["s5"][0]).accepted[0].duplicate
    assert padded.import_people([{"person_id": "s5 ", "card": "9"}]).updated == 1


def test_search_finds_words_cards_and_groups(staff):
    staff.update_person("s5", display_name="Ana Núñez Sørby", card="04711", groups=["Lab 100%"])
    for words in ("nunez", "NÚÑEZ, ana", "sorby", "04711", "lab 100%", "s5 ana"):
        assert [one.person_id for one in staff.people(search=words)] == ["s5"]
    assert [list(staff.people(search=words)) for words in ("ana smith", "_")] == [[], []]


def test_an_export_holds_one_persons_data(staff, door, orl):
    staff.update_person("s5", display_name="Núñez")
    door.decide(orl["s5"][0], card="5")
    door.decide(orl["s6"][0], card="5")
    with zipfile.ZipFile(io.BytesIO(staff.export_person("s5"))) as packed:
        person, events = (json.loads(packed.read(x)) for x in ("person.json", "events.json"))
        first = packed.read(person["faces"][0]["file"])
    assert (person["display_name"], len(person["faces"])) == ("Núñez", 5)
    assert first in [staff.face_image(face.face_id) for face in staff.faces("s5")]
    assert [event["reason"] for event in events[-3:]] == ["allowed", "card_mismatch", None]
    assert '"s6"' not in json.dumps(events)


def test_the_report_gives_each_persons_first_and_last_entry(client, staff, door, orl):
    staff.update_person("s5", display_name="Grace")
    for person, card in (("s5", "5"), ("s6", "6"), ("s5", "5"), ("s1", "6")):
        door.decide(orl[person][0], card=card)
    times = [event.time for event in client.events(door=door.name, allowed=True)]
    # The one of these zones that is farthest from midnight, so that all falls on one day.
    zones = map(ZoneInfo, ("Pacific/Kiritimati", "Europe/Paris"))
    zone = min(zones, key=lambda zone: abs(datetime.now(zone).hour - 12))
    day = times[0].astimezone(zone).date()
    grace, other = client.attendance(time_zone=zone.key, door=door.name, since=day, until=day)
    assert (grace.day, grace.display_name, grace.entries, other.entries) == (day, "Grace", 2, 1)
    assert (grace.first_entry, grace.last_entry) == (times[0], times[2])


def test_the_report_keeps_to_a_keys_galleries(server, client, staff, door, orl):
    door.decide(orl["s5"][0], card="5")
    other = client.create_gallery(f"{staff.name}-other")
    for gallery, people in ((staff, ["s5"]), (other, [])):
        secret = client.create_key("k", scopes="audit", galleries=gallery.name).secret
        with Client(server.address, secret) as limited:
            assert [row.person_id for row in limited.attendance()] == people
