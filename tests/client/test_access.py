"""People, doors, events and webhooks on a real server, with both clients."""

from datetime import date, datetime, timedelta, timezone

import pytest

from eigengate import client as sdk


def test_details_stay_unless_named(team):
    team.update_person("s1", card="007", groups="lab", valid_until=date(2099, 1, 31))
    person = team.update_person("s1", display_name="One", valid_from=datetime(2020, 5, 1, 8))
    assert (person.card, person.groups, person.display_name) == ("007", ["lab"], "One")
    assert person.valid_from == datetime(2020, 5, 1, 8).astimezone()
    assert person.valid_until == datetime(2099, 2, 1).astimezone()
    assert team.update_person("s1") == person
    person = team.update_person("s1", card="", groups=None, valid_until=None)
    assert (person.card, person.groups, person.valid_until) == (None, [], None)
    assert person.display_name == "One"


def test_bad_details_are_refused_by_name(team):
    for details, cause in [
        ({"card": 0}, "leading zeros"),
        ({"valid_from": 3}, "valid_from"),
        (
            {"valid_from": datetime.max.replace(tzinfo=timezone(timedelta(hours=-1)))},
            "out of range",
        ),
        ({"crad": "1"}, "crad"),
    ]:
        with pytest.raises(sdk.InvalidRequestError, match=cause):
            team.update_person("s1", **details)


def test_an_import_is_all_or_nothing(team):
    good = [{"person_id": "s1", "card": "01"}, {"person_id": "new", "groups": "lab"}]
    number = {"person_id": "x", "card": 1}
    done = team.import_people([number, *good, {"person_id": ""}, {}])
    assert [one.index for one in done.problems] == [0, 3, 4]
    assert len(team.import_people([number]).problems) == 1
    assert len(team.import_people([*good, number]).problems) == 1
    assert team.import_people(good, dry_run=True) == sdk.Import(1, 1, [])
    assert team.person("s1").card is None
    assert team.import_people(iter(good)) == sdk.Import(1, 1, [])
    assert team.person("new").groups == ["lab"]


def test_rules_come_back_as_given(either, team):
    windows = [sdk.Window(["monday"], "22:00", "06:00")]
    door = either.create_door(
        team.name,
        gallery=team.name,
        mode="face_only",
        time_zone="Europe/Paris",
        windows=windows,
        holidays=[date(2030, 1, 1), "2030-05-01"],
        liveness="off",
    )
    rules = door.update(lockdown=True, mode=None).rules
    assert (rules.mode, rules.lockdown, rules.windows) == ("card_and_face", True, windows)
    assert rules.holidays == [date(2030, 1, 1), date(2030, 5, 1)]
    assert door.info() in list(either.doors())
    assert either.create_key("reader", scopes="decide", door=door.name).key.door == door.name
    either.delete_door(door.name)
    with pytest.raises(sdk.NotFoundError):
        door.info()


def test_decisions_are_listed_and_watched(either, team, orl):
    team.update_person("s1", card="007")
    door = either.create_door(team.name, team.name, everyone=True, liveness="off")
    watch = either.watch_events(door=door.name)
    allowed, denied = door.decide(orl["s1"][:2], card="007"), door.decide(orl["s1"][0])
    assert (bool(allowed), allowed.person_id, allowed.card) == (True, "s1", "007")
    assert (bool(denied), denied.reason, denied.card) == (False, "card_required", None)
    created, *decisions = either.events(door=door.name, until=date.today())
    assert (created.kind, created.reason, created.allowed) == ("door_created", None, None)
    assert [one.event_id for one in decisions] == [allowed.event_id, denied.event_id]
    assert [next(watch), next(watch)] == decisions
    assert list(either.events(door=door.name, allowed=False)) == decisions[1:]
    watch.close()
    assert list(watch) == []


def test_a_webhook_keeps_its_secret_out_of_logs(either, gallery_name, server):
    either.create_gallery(gallery_name)
    # No decision is made in this gallery, so nothing is posted.
    new = either.create_webhook(f"http://{server.address}/", kinds="decision", gallery=gallery_name)
    assert new.secret.startswith("whsec_")
    assert new.secret not in repr(new)
    assert [one.kinds for one in either.webhooks() if one.gallery == gallery_name] == [["decision"]]
    either.delete_webhook(new.webhook.webhook_id)
    assert gallery_name not in [one.gallery for one in either.webhooks()]
