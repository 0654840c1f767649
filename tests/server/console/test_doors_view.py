"""Doors in the console."""

import os
import signal

import pytest
from playwright.sync_api import expect

from eigengate.client import DoorHealth
from tests.conftest import running
from tests.support.console import look, picture, press
from tests.support.faces import enroll_all, split
from tests.support.server import ServerProcess


@pytest.fixture(scope="module")
def server(tmp_path_factory, orl):
    with running(ServerProcess(tmp_path_factory.mktemp("doors"))) as process:
        with process.client() as client:
            staff = client.create_gallery("staff", framing="cropped")
            enroll_all(staff, split(orl, 6)[0])
            staff.update_person("s5", display_name="Grace", card="04711", groups=["engineers"])
            staff.update_person("s6", card="6", groups=["sales"], card_only=True)
        yield process


@pytest.fixture
def front(client):
    yield client.create_door(
        "front", "staff", groups=["engineers", "sales", "temps"], liveness="off"
    )
    client.delete_door("front")


def tile(page, name="front"):
    return page.get_by_role("region", name=name, exact=True)


def test_a_lockdown_happens_once_and_shows_everywhere(server, client, front, open_console):
    key = client.create_key("guard", scopes=["audit"]).secret
    page, guard = open_console(server, hash="#/doors"), open_console(server, key, "#/doors")
    expect(tile(guard)).to_contain_text("Cameranot reported")
    expect(tile(guard)).to_contain_text("a photograph can pass")
    expect(guard.locator("main").get_by_role("button", name="New door")).to_have_count(0)
    expect(tile(guard).get_by_role("button")).to_have_count(0)

    tile(page).get_by_role("button", name="Lock down").dblclick(delay=150)
    front.report_camera(False)
    expect(tile(guard).get_by_text("lockdown", exact=True)).to_be_visible()
    expect(tile(guard)).to_contain_text("Cameradown")
    front.report(DoorHealth(panel_up=False, tampered=True))
    expect(tile(guard)).to_contain_text("Readeronline")
    expect(tile(guard)).to_contain_text("Paneldown")
    expect(guard.locator("main").get_by_text("the card reader is tampered with")).to_be_visible()
    assert len(list(client.events(kinds="door_updated", since=front.info().create_time))) == 1
    expect(tile(page).get_by_role("button", name="End lockdown")).to_be_focused()

    page.keyboard.press("Enter")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("admits people again")
    assert front.info().rules.lockdown
    press(dialog, "End lockdown")
    expect(tile(page).get_by_role("button", name="Lock down")).to_be_focused()
    expect(tile(guard).get_by_text("lockdown", exact=True)).to_have_count(0)
    assert guard.errors == []


def test_two_people_edit_one_door(server, front, open_console):
    pages = [open_console(server, hash="#/doors") for _ in range(2)]
    mine, theirs = (page.get_by_role("dialog") for page in pages)
    expect(tile(pages[0])).to_be_visible()
    front.update(card_failures=7, false_accept_rate=0.002)
    for page in pages:
        press(page, "Edit")
    expect(mine.get_by_label("lock a card out")).to_have_value("7")
    theirs.get_by_label("sales").uncheck()
    press(theirs, "Save")
    expect(theirs).to_have_count(0)
    mine.get_by_label("Seconds of lockout").fill("90")
    with pages[0].expect_request("**/UpdateDoor") as sent:
        press(mine, "Save")
    assert sent.value.post_data_json["updateMask"] == "lockoutSeconds"
    expect(mine).to_have_count(0)
    rules = front.info().rules
    assert (list(rules.groups), rules.lockout_seconds) == (["engineers", "temps"], 90)
    assert rules.false_accept_rate == 0.002

    press(pages[0], "Edit")
    mine.get_by_label("sales").check()
    mine.get_by_label("False accept rate").select_option(label="1 in 100,000")
    front.update(groups=["engineers"])
    press(mine, "Save")
    expect(mine.get_by_role("alert")).to_contain_text("Someone else has just changed “Groups”")
    press(mine, "Save")
    expect(tile(pages[0])).to_contain_text("1 in 100,000")


def test_a_new_door_is_picked_from_lists(server, client, open_console):
    page = open_console(server, hash="#/doors")
    dialog = page.get_by_role("dialog")
    press(page, "New door")
    dialog.get_by_label("Name").fill("night")
    dialog.get_by_label("engineers").check()
    dialog.get_by_label("New group").fill("cleaners")
    dialog.get_by_label("Time zone").select_option("Europe/Paris")
    dialog.get_by_label("face is live").select_option("LIVENESS_RULE_REQUIRED")
    press(dialog, "Add holiday")
    dialog.get_by_role("textbox", name="Holiday").fill("2090-12-25")
    press(dialog, "Add hours")
    dialog.get_by_label("From").fill("22:00")
    dialog.get_by_label("Until").fill("6:00")
    expect(dialog).to_contain_text("next day")
    look(page, "door")
    press(dialog, "Create")
    expect(tile(page, "night")).to_contain_text("Mon–Fri 22:00–6:00 next day")
    expect(tile(page, "night")).to_contain_text("no face can pass")
    rules = client.door("night").info().rules
    assert (list(rules.groups), rules.time_zone) == (["cleaners", "engineers"], "Europe/Paris")
    assert [str(day) for day in rules.holidays] == ["2090-12-25"]

    client.door("night").update(windows=None)
    expect(tile(page, "night")).to_contain_text("every day but holidays")
    press(tile(page, "night"), "Delete")
    press(dialog, "Delete")
    expect(tile(page, "night")).to_have_count(0)
    assert page.errors == []


def test_a_lockout_can_be_ended(server, front, open_console, orl):
    front.update(mode="face_only", door_failures=1, lockout_seconds=600)
    front.decide(orl["s1"][0])
    page = open_console(server, hash="#/doors")
    expect(tile(page)).to_contain_text("locked out until")
    press(page, "End lockout")
    expect(tile(page)).not_to_contain_text("locked out")
    assert front.info().rules.mode == "face_only"


def test_a_trial_waits_for_decide(server, client, front, open_console, orl):
    page = open_console(server, hash="#/doors")
    page.set_viewport_size({"width": 375, "height": 500})
    dialog = page.get_by_role("dialog")
    press(page, "Try")
    dialog.locator("[type=file]").set_input_files(picture(orl["s5"][5]))
    dialog.get_by_label("Card number").fill("04711")
    press(dialog, "Decide")
    expect(dialog.get_by_role("status")).to_have_text("allowedGrace")
    expect(dialog.get_by_role("status")).to_be_in_viewport()
    expect(dialog.get_by_role("button", name="Decide")).to_be_in_viewport()
    look(page, "trial")
    press(dialog, "Remove")
    expect(dialog.get_by_role("status")).to_be_hidden()
    dialog.get_by_label("Card number").fill("6")
    page.keyboard.press("Enter")
    expect(dialog).to_contain_text("alloweds6")
    press(dialog, "Close")
    expect(page.locator("tbody tr").first).to_contain_text("trialalloweds6by card alone")
    kinds = [event.kind for event in client.events(since=front.info().create_time)]
    assert kinds == ["door_created", "trial", "trial"]


def test_a_frozen_server_is_not_live_and_nothing_is_left_out(server, front, open_console):
    page = open_console(server, hash="#/doors")
    live = page.get_by_text("live", exact=True)
    expect(live).to_be_visible()
    os.kill(server.process.pid, signal.SIGSTOP)
    try:
        expect(page.get_by_text("not up to date")).to_be_visible()
        expect(tile(page)).to_be_visible()
    finally:
        os.kill(server.process.pid, signal.SIGCONT)
    expect(live).to_be_visible()

    page.context.set_offline(True)
    expect(live).to_have_count(0)
    for card in "123":
        front.decide([], card=card)
    page.context.set_offline(False)
    expect(page.get_by_text("denied: unknown card")).to_have_count(3)
    expect(live).to_be_visible()
