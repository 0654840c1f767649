import csv
import json
import socket

import pytest

from eigengate.cli.parsing.hours import read_window, window_text


@pytest.fixture
def door(run, staff, folder):
    run("enroll", staff, folder)
    run("train", staff)
    run("people", "update", staff, "s1", "--card", "0047", "--group", "day")
    run("doors", "create", staff, "--liveness", "off", "--gallery", staff, "--group", "day")
    return staff


def test_a_door_from_creation_to_deletion(run, door, orl):
    ask = ("decide", door, *orl["s1"][:2], "--card", "0047")
    assert run(*ask).startswith("allowed: s1")
    assert run(*ask[:-2], code=1).startswith("denied: card_required")
    assert "lockdown" in run("doors", "update", door, "--lockdown")
    assert run(*ask, "--json", code=1)["reason"] == "lockdown"
    assert "nobody" in run("doors", "update", door, "--no-lockdown", "--group", "")
    assert "wrong_group" in run(*ask, code=1)
    denied = run("audit", "--door", door, "--denied", "--limit", 2, "--json")
    assert [one["reason"] for one in denied] == ["lockdown", "wrong_group"]
    assert "denied: lockdown" in run("audit", "--door", door, "--since", "2020-01-01")
    watched = run("audit", "watch", "--door", door, "--after", denied[0]["event_id"], "--limit", 1)
    assert "door_updated" in watched
    assert door in run("doors")
    run("doors", "delete", door)
    run("doors", "show", door, code=3)


def test_rules(run, staff, monkeypatch):
    monkeypatch.setenv("EIGENGATE_MODE", "face_only")
    hours = ("--time-zone", "Asia/Tokyo", "--window", "sat-sun 8:00-18:00")
    shown = run(
        "doors",
        "create",
        staff,
        "--liveness",
        "off",
        "--gallery",
        staff,
        *hours,
        "--holiday",
        "2027-12-24",
    )
    assert all(one in shown for one in ("sat,sun 08:00-18:00", "2027-12-24", "card_and_face"))
    assert "printed photo" in run("doors", "update", staff, "--mode", "face_only")
    assert "no day" in run("doors", "update", staff, "--window", "mo 08:00-09:00", code=2)
    rules = run("doors", "update", staff, "--window", "", "--card-failures", 3, "--json")["rules"]
    assert (rules["windows"], rules["holidays"], rules["card_failures"]) == ([], ["2027-12-24"], 3)


def test_a_range_of_days_wraps():
    window = read_window("Saturday - Mon, wed 22:00-6:00")
    assert window_text(window) == "mon,wed,sat,sun 22:00-06:00"


def test_details_stay_until_cleared(run, door):
    run("people", "update", door, "s1", "--display-name", "Ada", "--valid-until", "2090-01-01")
    assert all(one in run("people", door) for one in ("Ada", "0047", "day", "2090-01-02"))
    person = run("people", "update", door, "s1", "--card", "", "--group", "", "--json")
    assert (person["display_name"], person["card"], person["groups"]) == ("Ada", None, [])
    assert "Ada" in run("people", "show", door, "s1")
    assert "YYYY-MM-DD" in run("people", "update", door, "s1", "--valid-from", "1/2/2027", code=2)


def test_an_export_holds_no_formula(run, staff, client, tmp_path):
    for person in ("=1+1", "Zoë", "007"):
        client.gallery(staff).create_person(person)
    file = tmp_path / "trail.csv"
    words = ("audit", "export", file, "--gallery", staff, "--kind", "person_created")
    assert run(*words, "--json")["events"] == 3
    assert file.read_bytes().startswith(b"\xef\xbb\xbfevent_id,")
    rows = csv.DictReader(file.read_text("utf-8-sig").splitlines())
    assert [row["person_id"] for row in rows] == ["'=1+1", "Zoë", "'007"]
    assert "--force" in run(*words, code=2)


def test_a_report_is_saved(run, staff, client, tmp_path):
    client.gallery(staff).import_people([{"person_id": "008", "card": "8", "card_only": True}])
    door = client.create_door(f"gate of {staff}", staff, everyone=True, liveness="off")
    assert door.decide([], card="8").allowed
    client.delete_door(door.name)
    file = tmp_path / "report.csv"
    assert run("audit", "report", "--door", door.name, "-o", file, "--json")["rows"] == 1
    (row,) = csv.DictReader(file.read_text("utf-8-sig").splitlines())
    assert (row["person"], row["entries"]) == ("'008", "1")
    assert "008" in run("audit", "report", "--door", door.name)


def test_webhooks(run, staff):
    with socket.create_server(("127.0.0.1", 0)) as receiver:
        url = f"http://127.0.0.1:{receiver.getsockname()[1]}/events"
        new = run("webhooks", "create", url, "--kind", "decision", "--gallery", staff, "--json")
        assert new["secret"].startswith("whsec_")
        assert url in run("webhooks")
        run("webhooks", "delete", new["webhook"]["webhook_id"])
    assert url not in json.dumps(run("webhooks", "--json"))
