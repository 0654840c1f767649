"""A security officer's bad day."""

import csv
import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from eigengate.client import DoorHealth
from tests.conftest import running
from tests.support.console import go, held, look, press
from tests.support.faces import enroll_all, split
from tests.support.receiver import receiving
from tests.support.server import ServerProcess

PHONE = {"width": 375, "height": 600}


@pytest.fixture(scope="module")
def server(tmp_path_factory, orl):
    with running(ServerProcess(tmp_path_factory.mktemp("incidents"))) as process:
        with process.client() as client:
            staff = client.create_gallery("staff", framing="cropped")
            enroll_all(staff, split(orl, 6)[0])
            staff.update_person("s5", display_name="Grace", card="5", groups=["Lab"])
            staff.update_person("s6", display_name="Alan", card="6", groups=["Sales"])
        yield process


@pytest.fixture
def doors(client):
    yield [
        client.create_door(x, "staff", groups=["Lab"], liveness="off") for x in ("back", "front")
    ]
    for door in list(client.doors()):
        client.delete_door(door.name)


def region(page, name="Incidents"):
    return page.get_by_role("region", name=name, exact=True)


def test_an_incident_shows_everywhere_until_it_ends_or_is_acknowledged(
    server, client, doors, open_console
):
    guard = client.create_key("guard", scopes=["audit"]).secret
    page, other = open_console(server, hash="#/people"), open_console(server, guard)
    page.set_viewport_size(PHONE)
    doors[1].report(DoorHealth(tampered=True))
    doors[1].report(DoorHealth(tampered=True), stopping=True)
    for view in ("People", "Compress", "Keys"):
        go(page, view)
        page.mouse.wheel(0, 2000)
        expect(region(page).get_by_text("Alarm at front")).to_be_in_viewport()
        expect(page).to_have_title(re.compile(f"^⚠ .*Alarm.* · {view}"))
    look(page, "incidents")

    offline = region(other).locator(".incident", has_text="Reader offline at front")
    press(offline, "Acknowledge")
    expect(region(page)).not_to_contain_text("Reader offline")
    expect(region(page)).to_contain_text("tampered with")
    press(region(page), "Acknowledge")
    expect(other).to_have_title("Galleries · Eigengate")

    doors[0].report(DoorHealth(camera_up=False))
    expect(region(page)).to_contain_text("Camera down at back")
    doors[0].report(DoorHealth(camera_up=True))
    expect(region(page)).to_be_hidden()
    assert page.errors == other.errors == []


def test_every_door_is_locked_with_one_control(server, doors, open_console):
    page = open_console(server, hash="#/doors")
    page.set_viewport_size(PHONE)
    press(page, "Lock down all")
    expect(page.locator("main")).to_contain_text("2 of 2 doors are locked down")
    assert all(door.info().rules.lockdown for door in doors)
    expect(page).to_have_title(re.compile("^⚠ Lockdown"))
    look(page, "lockdown")
    press(region(page, "front"), "End lockdown")
    expect(page.get_by_role("dialog")).to_contain_text("back, front")
    press(page.get_by_role("dialog"), "End lockdown")
    expect(region(page)).to_be_hidden()
    assert not any(door.info().rules.lockdown for door in doors)


def test_a_door_that_did_not_lock_stays_on_screen(server, doors, open_console):
    page = open_console(server, hash="#/doors")
    with held(page, "**/LockDown", "**/UpdateDoor") as requests:
        press(region(page, "front"), "Lock down")
        expect(region(page)).to_contain_text("front is not locked. Waiting")
        requests.pop().abort()
    press(region(page, "back"), "Try")
    press(page, "Close")
    go(page, "Keys")
    expect(region(page)).to_contain_text("front is not locked. Cannot reach the server")
    expect(page).to_have_title(re.compile("^⚠ Not locked"))
    press(region(page), "Try again")
    expect(region(page)).to_contain_text("Lockdown at front")
    expect(region(page)).not_to_contain_text("not locked")


@pytest.mark.parametrize("by_id", [False, True])
def test_an_open_dialog_does_not_lift_a_newer_lockdown(server, client, doors, open_console, by_id):
    front = doors[1].update(lockdown=True) and doors[1]
    page = open_console(server, hash="#/doors")
    press(page, "End lockdown")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_be_visible()
    front.update(lockdown=False)
    client.lock_down(["front"]) if by_id else front.update(lockdown=True)
    press(dialog, "End lockdown")
    expect(dialog.get_by_role("alert")).to_contain_text("since you opened this")
    assert front.info().rules.lockdown


def test_an_event_leads_to_the_card_and_the_person(server, client, doors, open_console, orl):
    staff, front = client.gallery("staff"), doors[1]
    for _ in range(3):
        front.decide(orl["s5"][5], card="6")
    page = open_console(server, hash="#/events/door/front")
    page.set_viewport_size(PHONE)
    row, dialog = page.locator("tbody tr").first, page.get_by_role("dialog").last
    expect(row).to_contain_text(re.compile(r"Score -?[\d.]+, and a match needs [\d.]+"))
    press(row, "Respond")
    look(page, "respond")
    press(dialog, "Block card 6")
    press(dialog, "Block card")
    expect(dialog).to_contain_text("Card 6 is blocked")
    press(region(dialog, "Grace"), "Suspend")
    press(dialog, "Suspend")
    expect(region(dialog, "Grace")).to_contain_text("suspended")
    assert staff.person("s6").blocked_cards == ["6"] and staff.person("s5").suspended
    region(dialog, "Grace").get_by_role("link", name="Open their page").click()
    press(page.get_by_role("dialog", name="Grace"), "Lift suspension")
    press(page.get_by_role("dialog", name="Lift the suspension"), "Lift suspension")
    expect(page.get_by_role("button", name="Suspend", exact=True)).to_be_visible()
    staff.unblock_card("6")

    press(dialog, "Cancel")
    go(page, "Events")
    press(page, "Refused often")
    expect(page.locator("tbody tr").first).to_contain_text(re.compile(r"(Alan|Grace).*\d"))
    assert page.errors == []


def test_a_door_lists_who_may_open_it(server, doors, open_console):
    page = open_console(server, hash="#/doors")
    press(region(page, "front"), "Who may open")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("link")).to_have_text(["Grace"])
    look(page, "admitted")


def test_filters_are_in_the_address(server, client, doors, open_console):
    zone, began = ZoneInfo("Asia/Kolkata"), datetime.now(UTC)
    gone = client.create_door("annex", "staff", everyone=True, liveness="off")
    for card in ("5", "777"):
        gone.decide([], card=card)
    client.delete_door("annex")
    page = open_console(server, hash="#/events", timezone_id=zone.key)
    rows = page.locator("tbody tr")
    page.get_by_label("Door").select_option(label="annex (deleted)")
    expect(rows).to_have_count(4)
    page.get_by_label("Reason").select_option(label="unknown card")
    expect(rows).to_have_count(1)
    page.reload()
    expect(rows).to_contain_text(["denied: unknown card"])
    page.go_back()
    expect(rows).to_have_count(4)

    page.get_by_label("Card").press_sequentially("5")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text("Card of Grace")
    expect(rows).not_to_contain_text("recognized")
    clocks = [f"{began.astimezone(zone) + timedelta(minutes=x):%H:%M}" for x in (-30, 30)]
    for (after, before), kept in ((clocks[::-1], 0), (clocks, 1)):
        page.get_by_label("After").fill(after)
        page.get_by_label("Before").fill(before)
        expect(rows).to_have_count(kept)
    look(page, "filters")
    with page.expect_download() as saved:
        press(page, "Export CSV")
    (row,) = csv.DictReader(saved.value.path().read_text("utf-8-sig").splitlines())
    shown = datetime.fromisoformat(row["time"]).replace(tzinfo=zone)
    assert abs(shown - began) < timedelta(minutes=1)

    page.get_by_role("textbox", name="From").fill("01/18/27")
    expect(page.get_by_role("alert")).to_contain_text("“From” is not a date")


def test_a_webhook_is_added_tested_and_removed(server, client, open_console):
    page = open_console(server, hash="#/webhooks")
    dialog, row = page.get_by_role("dialog"), page.locator("tbody tr")
    with receiving() as web:
        press(page, "New webhook")
        dialog.get_by_label("URL").fill(web.url)
        dialog.get_by_label("alarm").check()
        press(dialog, "Create")
        expect(page.get_by_role("status")).to_contain_text("whsec_")
        press(row, "Test")
        expect(row).to_contain_text("test arrived")
        assert b"webhook_tested" in web.posts[-1][2]
        web.statuses += [500] * 50
        press(row, "Test")
        expect(row).to_contain_text(re.compile("failing.*500"))
        look(page, "webhooks")
        press(row, "Remove")
        press(dialog, "Remove")
        expect(row).to_have_count(0)
    assert not list(client.webhooks())
