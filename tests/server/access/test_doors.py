"""Decisions, people's details and the audit trail."""

import json
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from eigengate.client import Client, EigengateError, PermissionDeniedError, Window
from tests.support.faces import enroll_all, split
from tests.support.waiting import wait_until

WEEK = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


@pytest.fixture
def staff(client, gallery_name, orl):
    gallery = client.create_gallery(gallery_name, framing="cropped")
    enroll_all(gallery, split(orl, 6)[0])
    gallery.update_person("s5", display_name="Grace", card="04711", groups=["engineers"])
    gallery.update_person("s6", card="4711", groups=["sales"])
    return gallery


@pytest.fixture
def front(client, staff):
    return client.create_door(
        f"front-{uuid.uuid4().hex}", gallery=staff.name, groups=["engineers"], liveness="off"
    )


@pytest.fixture
def grace(orl):
    return orl["s5"][5]


def test_each_denial_has_its_own_reason_and_is_audited(client, staff, front, grace, orl):
    decisions = [front.decide(grace, card="04711\r\n")]
    allow = decisions[0]
    assert (allow.allowed, allow.person_id, allow.display_name, allow.card) == (
        True,
        "s5",
        "Grace",
        "04711",
    )

    def denied(frames, card="04711"):
        decisions.append(front.decide(frames, card=card))
        assert not decisions[-1].allowed and not decisions[-1].card
        return decisions[-1].reason

    now = datetime.now(UTC)
    assert denied(grace, "4711") == "card_mismatch"
    assert denied(grace, None) == "card_required"
    assert denied(orl["s6"][7], "4711") == "wrong_group"
    assert denied(orl["s1"][0]) == "unknown_face"
    assert decisions[-1].person_id is None
    assert denied(b"no picture") == "unreadable"
    assert denied([grace, orl["s6"][7]]) == "card_mismatch"
    later = [f"{now + timedelta(hours=hours):%H:%M}" for hours in (2, 3)]
    front.update(time_zone="UTC", windows=[Window(WEEK, *later)])
    assert denied(grace) == "outside_hours"
    front.update(windows=[], holidays=[now.date(), now.date() + timedelta(1)])
    assert denied(grace) == "holiday"
    front.update(holidays=[], lockdown=True)
    assert denied(grace) == "lockdown"
    front.update(lockdown=False)
    staff.update_person("s5", valid_until=now)
    assert denied(grace) == "expired"
    staff.update_person("s5", valid_from=now + timedelta(1), valid_until=None)
    assert denied(grace) == "not_yet_valid"
    staff.delete_person("s5")
    assert denied(grace) == "unknown_card"

    trail = list(client.events(door=front.name, kinds=["decision"]))
    assert [(e.event_id, e.allowed, e.reason) for e in trail] == [
        (d.event_id, d.allowed, d.reason) for d in decisions
    ]
    assert trail[0].model.startswith("cropped/texture") and trail[0].score > 3 and trail[0].key_id
    assert (trail[0].person_id, bool(trail[0].person_number)) == (None, True)


def test_face_alone_is_a_choice(front, grace, orl):
    front.update(mode="face_only")
    assert front.decide([b"junk", grace]).card == "04711"
    assert front.decide(orl["s1"][0]).reason == "unknown_face"
    assert front.decide([grace, orl["s6"][7]]).reason == "unknown_face"


def test_more_frames_admit_no_more_strangers(staff, front, orl):
    staff.train(false_accept_rate=0.3)
    front.update(card_failures=1000)
    enrolled = {person.person_id for person in staff.people()}
    visits = [files[:8] for name, files in orl.items() if name not in enrolled and len(files) >= 4]
    singly = [front.decide(file, card="04711").allowed for files in visits for file in files]
    together = [front.decide(files, card="04711").allowed for files in visits]
    assert any(singly) and sum(together) / len(together) <= 0.3


def test_wrong_faces_lock_a_card_for_a_while(front, grace, orl):
    front.update(card_failures=2, lockout_seconds=2)
    with ThreadPoolExecutor(4) as pool:
        tries = pool.map(lambda _: front.decide(orl["s1"][0], card="04711").reason, range(4))
    assert sorted(tries) == ["card_locked_out"] * 2 + ["unknown_face"] * 2
    assert front.decide(grace, card="04711").reason == "card_locked_out"
    wait_until(lambda: front.decide(grace, card="04711").allowed, "the lockout to end")


def test_unknown_cards_raise_an_alarm_and_keep_nobody_out(client, front, grace):
    front.update(door_failures=3)
    assert {front.decide(grace, card=str(card)).reason for card in range(5)} == {"unknown_card"}
    (alarm,) = client.events(door=front.name, kinds=["alarm"])
    assert json.loads(alarm.detail) == {"failures": 3, "last": "unknown_card"}
    assert not front.info().locked_until and front.decide(grace, card="04711").allowed


def test_unknown_faces_lock_a_face_only_door(front, grace, orl):
    front.update(mode="face_only", door_failures=2)
    reasons = [front.decide(file).reason for file in (*orl["s1"][:2], grace)]
    assert reasons == ["unknown_face", "unknown_face", "door_locked_out"]
    assert front.info().locked_until


def test_tries_that_could_never_open_lock_no_card(client, staff, front, grace, orl):
    front.update(card_failures=2)
    sales = client.create_door(
        f"{front.name}-sales", staff.name, groups="sales", card_failures=2, liveness="off"
    )
    for _ in range(3):
        assert sales.decide(orl["s1"][0], card="04711").reason == "unknown_face"
        assert front.decide(b"junk", card="04711").reason == "unreadable"
    assert front.decide(grace, card="04711").allowed


def test_a_retry_names_no_later_holder_of_its_card(staff, front, grace):
    front.update(groups=["guards"])
    assert front.decide(grace, card="04711", request_id="r").person_id == "s5"
    staff.import_people([{"person_id": "s5", "card": ""}, {"person_id": "s6", "card": "04711"}])
    again = front.decide(grace, card="04711", request_id="r")
    assert (again.reason, again.person_id) == ("wrong_group", None)


def test_a_denial_that_needs_no_face_looks_at_none(client, front, grace):
    front.update(lockdown=True)
    assert front.decide(grace, card="04711").reason == "lockdown"
    assert [event.model for event in client.events(door=front.name, kinds=["decision"])] == [None]


def test_a_retry_is_decided_once_and_a_reused_id_is_denied(client, front, grace, orl):
    with ThreadPoolExecutor(4) as pool:
        answers = set(
            pool.map(lambda _: front.decide(grace, card="04711", request_id="r"), range(4))
        )
    assert [answer.allowed for answer in answers] == [True]
    assert len(list(client.events(door=front.name, kinds=["decision"]))) == 1
    assert front.decide(orl["s1"][0], card="04711", request_id="r").reason == "request_id_reused"
    front.update(lockdown=True)
    assert not front.decide(grace, card="04711", request_id="r").allowed


def test_a_door_key_serves_its_door_alone_and_ends_with_it(server, client, staff, front, grace):
    back = client.create_door(
        f"{front.name}-back", gallery=staff.name, everyone=True, liveness="off"
    )
    secret = client.create_key("reader", scopes=["decide"], door=front.name).secret
    elsewhere = client.create_key("branch", scopes=["admin"], galleries=["another"]).secret
    with Client(server.address, secret) as reader, Client(server.address, elsewhere) as branch:
        assert reader.door(front.name).decide(grace, card="04711").allowed
        assert list(branch.doors()) == [] and list(branch.events()) == []
        for forbidden in (
            lambda: reader.door(back.name).decide(grace, card="04711"),
            lambda: reader.gallery(staff.name).identify(grace),
            lambda: branch.door(front.name).decide(grace, card="04711"),
            lambda: branch.door(front.name).update(everyone=True, groups=[]),
            lambda: branch.door(front.name).info(),
            lambda: branch.delete_door(front.name),
        ):
            with pytest.raises(PermissionDeniedError):
                forbidden()
        with pytest.raises(EigengateError, match="delete its doors first"):
            client.delete_gallery(staff.name)
        client.delete_door(front.name)
        client.create_door(front.name, gallery=staff.name, everyone=True, liveness="off")
        with pytest.raises(EigengateError, match="valid API key"):
            reader.door(front.name).decide(grace, card="04711")


def test_an_import_is_all_or_nothing_and_cards_can_be_swapped(staff):
    with pytest.raises(EigengateError, match="belongs to 's5'"):
        staff.update_person("s6", card="04711")
    swap = [{"person_id": "s5", "card": "4711"}, {"person_id": "s6", "card": "04711"}]
    rows = [*swap, {"person_id": "new", "display_name": "Édith"}]
    refused = staff.import_people([*rows, {"person_id": "x", "card": "4711"}, {"person_id": ""}])
    assert [problem.index for problem in refused.problems] == [3, 4]
    dry = staff.import_people(rows, dry_run=True)
    assert (dry.created, dry.updated, staff.person("s5").card) == (1, 2, "04711")
    assert staff.import_people(rows) == dry
    assert (staff.person("s5").card, staff.person("s5").groups) == ("4711", ["engineers"])
    assert [person.person_id for person in staff.people(search="éDI")] == ["new"]
    assert staff.info().people == 7


def test_people_are_erased_when_their_consent_ends(client, staff):
    with pytest.raises(EigengateError, match="would erase"):
        staff.update_person("s5", consent_until=datetime(2001, 1, 1))
    soon = datetime.now(UTC) + timedelta(seconds=1.5)
    staff.update_person("s5", consent_reference="form 12", consent_until=soon)
    wait_until(lambda: staff.info().people == 5, "the worker to erase them")
    trail = list(client.events(gallery=staff.name))
    assert (trail[-1].kind, trail[-1].key_id) == ("person_deleted", None)
    assert json.loads(trail[-1].detail) == {"cause": "consent expired"}
    assert not any(
        word in str(event.detail) for event in trail for word in ("Grace", "4711", "form")
    )


def test_old_events_are_removed_and_a_stream_says_so(start_server):
    with start_server("--audit-days", str(1 / 86400)).client() as client:
        client.create_gallery("a"), client.create_gallery("b")
        wait_until(lambda: not list(client.events()), "retention")
        with pytest.raises(EigengateError) as refusal:
            next(client.watch_events(after=1))
        assert refusal.value.reason == "CURSOR_OUT_OF_RANGE"


def test_a_stream_has_no_gaps_with_several_servers_writing(start_server, postgres_url, orl):
    clients = [start_server("--database", postgres_url).client() for _ in range(2)]
    clients[0].create_gallery("staff", framing="cropped").enroll("ada", orl["s5"][:3])
    clients[0].gallery("staff").import_people([{"person_id": "ada", "card": "1"}])
    for number in range(4):
        clients[0].create_door(f"d{number}", gallery="staff", everyone=True, liveness="off")
    stream = clients[1].watch_events(kinds=["decision"])

    def decide(number):
        time.sleep(number % 3 / 1000)
        return clients[number % 2].door(f"d{number % 4}").decide(orl["s5"][0], card="1")

    with ThreadPoolExecutor(8) as pool:
        decisions = pool.map(decide, range(120))
        seen = [next(stream).event_id for _ in range(60)]
    stream.close()
    resumed = clients[0].watch_events(kinds=["decision"], after=seen[-1])
    seen += [next(resumed).event_id for _ in range(60)]
    resumed.close()
    decisions = list(decisions)
    assert seen == sorted(decision.event_id for decision in decisions)
    assert all(decision.allowed for decision in decisions)


def test_an_event_tells_the_cards_holder_from_the_face(client, front, grace, orl):
    for face in (grace, orl["s6"][0], orl["s1"][0]):
        front.decide(face, card="04711")
    trail = client.events(door=front.name, person_id="s5")
    assert [(e.holder_id, e.person_id) for e in trail] == [("s5", "s5"), ("s5", "s6"), ("s5", None)]


def test_only_an_admin_lets_a_card_pass_alone(server, client, staff, front):
    staff.import_people([{"person_id": "shy", "card": "7", "groups": "engineers"}])
    with Client(server.address, client.create_key("hr", scopes="enrol").secret) as hr:
        with pytest.raises(PermissionDeniedError):
            hr.gallery(staff.name).update_person("shy", card_only=True)
        assert front.decide([], card="7").reason == "not_enrolled"
        staff.update_person("shy", card_only=True)
        assert hr.gallery(staff.name).update_person("shy", display_name="S").card_only
        with pytest.raises(PermissionDeniedError):
            hr.gallery(staff.name).update_person("shy", card="8")
    assert front.decide([], card="7").person_id == "shy"
    front.update(groups="sales")
    assert front.decide([], card="7").reason == "wrong_group"


def test_a_camera_that_goes_or_comes_is_one_event(client, front):
    assert front.info().camera_up is None
    for up in (True, True, False, False):
        front.report_camera(up)
    assert [event.kind for event in client.events(door=front.name)][1:] == [
        "camera_up",
        "camera_down",
    ]
    assert front.info().camera_up is False
