"""The calls behind the console's incidents and filters, on each database."""

import json
import urllib.error
import urllib.request
from datetime import UTC, datetime, timedelta

import pytest

from eigengate.client import DoorHealth
from tests.support.faces import enroll_all, split


@pytest.fixture(scope="module")
def server(server_on_each_database, orl):
    with server_on_each_database.client() as client:
        staff = client.create_gallery("staff", framing="cropped")
        enroll_all(staff, split(orl, 6)[0])
        staff.update_person("s5", display_name="Zoë", card="5")
        staff.update_person("s6", display_name="élan", card="6")
    return server_on_each_database


@pytest.fixture
def call(server):
    def post(rpc, key=None, **request):
        url = f"http://127.0.0.1:{server.http_port}/eigengate.v1.{rpc.replace('/', 'Service/')}"
        headers = {"authorization": f"Bearer {key or server.key}"}
        headers["content-type"] = "application/json"
        try:
            sent = urllib.request.Request(url, json.dumps(request).encode(), headers)
            with urllib.request.urlopen(sent) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            return json.load(error)

    return post


@pytest.fixture
def front(client):
    yield client.create_door("front", "staff", everyone=True, liveness="off")
    client.delete_door("front")


def test_an_acknowledgement_covers_one_kind_up_to_its_event(client, call, front):
    def incidents(key=None):
        found = call("Audit/ListIncidents", key)["incidents"]
        return {x["event"]["kind"][11:]: (x["event"]["eventId"], x["count"]) for x in found}

    front.report(DoorHealth(camera_up=False, tampered=True))
    lockdown, seen = client.lock_down(), incidents()
    assert seen.keys() == {"ALARM", "CAMERA_DOWN", "DOOR_UPDATED"}
    for tampered in (False, True):
        front.report(DoorHealth(camera_up=False, tampered=tampered))
    assert incidents()["ALARM"][1] == 2
    for kind in ("ALARM", "DOOR_UPDATED"):
        assert call("Audit/AcknowledgeIncident", eventId=seen[kind][0]) == {}
    assert {kind: count for kind, (_, count) in incidents().items()} == {
        "ALARM": 1,
        "CAMERA_DOWN": 1,
    }
    assert front.info().rules.lockdown
    client.end_lockdown(lockdown.lockdown_id)

    client.create_door("back", "staff", liveness="off")
    elsewhere = client.create_key("guard", scopes="audit", doors=["back"]).secret
    assert incidents(elsewhere) == {}
    refusal = call("Audit/AcknowledgeIncident", elsewhere, eventId=seen["CAMERA_DOWN"][0])
    assert refusal["code"] == "invalid_argument"
    client.delete_door("front")
    client.create_door("front", "staff", liveness="off")
    assert incidents() == {}


def test_events_by_card_reason_and_time_of_day(client, call, front, orl):
    now = datetime.now(UTC)
    for card in "566":
        front.decide(orl["s5"][5], card=card)

    def events(key=None, **wanted):
        return call("Audit/ListEvents", key, filter={"since": f"{now:%FT%T.%fZ}", **wanted})

    refused = events(reasons=["DECISION_REASON_CARD_MISMATCH"])["events"]
    assert [x["card"] for x in refused] == ["6", "6"]
    assert refused[0]["score"] < refused[0]["threshold"]
    assert events(card="6")["events"] == refused
    start, end = (f"{now + timedelta(hours=9, minutes=x):%H:%M}" for x in (-5, 5))
    assert (
        len(events(dayTimes={"start": start, "end": end, "timeZone": "Asia/Tokyo"})["events"]) == 3
    )
    assert not events(dayTimes={"start": end, "end": start, "timeZone": "Asia/Tokyo"})["events"]
    assert "such as 18:30" in events(dayTimes={"start": "6pm"})["message"]
    people = call("Audit/ListRefused")["people"]
    assert {x["personId"]: x["refusals"] for x in people}["s6"] == 2

    guard = client.create_key("guard", scopes="audit").secret
    assert {x["card"] for x in events(guard)["events"]} == {""}
    assert events(guard, card="6")["code"] == "permission_denied"
    client.gallery("staff").create_person("gone")
    client.gallery("staff").update_person("gone", card="77")
    front.decide([], card="77")
    assert events(card="77")["events"]
    client.gallery("staff").delete_person("gone")
    assert not events(card="77")["events"]


def test_people_are_paged_by_name(call):
    names, token = [], ""
    while not names or token:
        page = call("Gallery/ListPeople", gallery="staff", byName=True, pageSize=2, pageToken=token)
        names += [x["details"]["displayName"] or x["personId"] for x in page["people"]]
        token = page["nextPageToken"]
    assert (names[0], names[-1]) == ("élan", "Zoë") and len(names) == len(set(names)) > 4
