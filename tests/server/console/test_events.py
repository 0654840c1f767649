"""The Events view, as a security officer with only the audit scope uses it."""

import csv
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from eigengate.client import Client
from tests.conftest import running
from tests.support.console import look, press
from tests.support.faces import enroll_all, split
from tests.support.server import ServerProcess

GRACE = "=Grace <b>Hopper</b>"


@pytest.fixture(scope="module")
def server(tmp_path_factory, orl):
    with running(ServerProcess(tmp_path_factory.mktemp("events"))) as process:
        with process.client() as client:
            staff = client.create_gallery("staff", framing="cropped")
            staff.import_people([{"person_id": f"s5{n:02}"} for n in range(60)])
            enroll_all(staff, split(orl, 6)[0])
            staff.update_person("s5", display_name=GRACE, card="5", groups=["engineers"])
            staff.update_person("s6", display_name="Alan", card="6")
            client.create_door("back/1", "staff", liveness="off").update(groups=["sales"])
            client.create_door("front", "staff", everyone=True, liveness="off")
            key = client.create_key("front reader", scopes=["decide"], door="front").secret
        with Client(process.address, api_key=key) as reader:
            for face, card in ((orl["s5"][5], "5"), (orl["s5"][5], "6"), (orl["s1"][0], "5")):
                reader.door("front").decide(face, card=card)
        yield process


@pytest.fixture
def open_events(server, client, open_console):
    key = client.create_key("guard", scopes=["audit"]).secret
    return lambda more="": open_console(server, key, f"#/events{more}")


def exported(page):
    with page.expect_download() as saved:
        press(page, "Export CSV")
    return list(csv.DictReader(saved.value.path().read_text("utf-8-sig").splitlines()))


def test_who_came_in(open_events):
    page = open_events()
    rows = page.locator("tbody tr")
    expect(rows).to_have_count(50)
    look(page, "events")
    press(page, "Older")
    expect(rows.last).to_contain_text("Gallery created")

    page.get_by_label("Door").select_option("front")
    expect(rows).to_contain_text(
        [
            f"Card of {GRACE}no face recognized",
            f"Face of {GRACE}Card of Alan",
            f"allowed{GRACE}by card and facefrontfront reader",
            "Door createdasks for card and face; admits everyone",
        ]
    )
    page.get_by_label("Outcome").select_option("Denied")
    expect(rows).to_contain_text(["denied: face not recognized", "denied: someone else's card"])
    expect(rows).to_have_count(2)
    page.get_by_label("Person").press_sequentially("alan")
    expect(rows).to_have_count(1)
    (row,) = exported(page)
    assert (row["display_name"], row["key_name"]) == (f"'{GRACE}", "front reader")

    page.get_by_role("textbox", name="Until").fill(str(date.today() - timedelta(2)))
    expect(rows).to_have_count(0)
    page.get_by_role("textbox", name="From").fill(str(date.today() - timedelta(1)))
    expect(page.get_by_role("alert")).to_contain_text("“Until” is before “From”")
    page.get_by_role("textbox", name="Until").fill(str(date.today()))
    expect(rows).to_have_count(1)

    page.get_by_label("Person").fill("")
    press(page, "Daily report")
    expect(page.get_by_role("columnheader", name="First entry")).to_be_visible()
    expect(rows).to_contain_text([GRACE])
    expect(page.get_by_role("button", name="Daily report")).to_be_focused()
    assert [(row["person"], row["entries"]) for row in exported(page)] == [("s5", "1")]
    assert page.locator("b").count() == 0 and page.errors == []


def test_a_link_names_one_person_or_door(open_events):
    page = open_events("/person/staff/s5")
    rows = page.locator("tbody tr")
    expect(rows.last).to_contain_text("5 pictures enrolled")
    expect(rows.nth(3)).to_contain_text("display name changed; card changed; groups: engineers")
    page.goto(page.url.replace("person/staff/s5", "door/back%2F1"))
    expect(rows).to_contain_text(["Door changedgroups: sales", "Door created"])
    expect(page.get_by_label("Door")).to_have_value("back/1")
