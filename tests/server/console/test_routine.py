"""An office manager's month."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.console import go, held, look, picture, press
from tests.support.faces import enroll_all, split


@pytest.fixture
def staff(client, gallery_name):
    gallery = client.create_gallery(gallery_name, framing="cropped")
    gallery.import_people(
        [
            {"person_id": "1", "display_name": "Zoë Moss", "card": "047", "groups": ["Lab"]},
            {"person_id": "2", "display_name": "ada King", "consent_reference": "on file"},
            {"person_id": "3", "display_name": "Émile Roy"},
        ]
    )
    yield gallery
    client.delete_gallery(gallery_name)


@pytest.fixture
def visit(open_console, server, staff):
    def open_one(person=""):
        page = open_console(server, hash=f"#/people/{staff.name}/{person}")
        page.set_viewport_size({"width": 375, "height": 700})
        return page, page.get_by_role("dialog").last

    return open_one


def test_an_import_takes_photos_and_ends_leavers(staff, visit, orl):
    page, dialog = visit()
    press(page, "Import a file")
    text = b"id,name,card,groups\n1,Zo\xc3\xab Moss,048,Lab\n2,ada King,,\n4,Bo Lee,9,lab\n"
    dialog.locator("[type=file]").first.set_input_files(
        {"name": "hr.csv", "mimeType": "text/csv", "buffer": text}
    )
    expect(dialog).to_contain_text("Zoë Moss (1) · Card number: 047 → 048")
    expect(dialog).to_contain_text("“lab” is not the group “Lab”")
    photos = {"4.png": orl["s5"][0], "2 (1).png": orl["s6"][0], "party.png": orl["s7"][0]}
    dialog.get_by_label("Photos", exact=True).set_input_files(
        [{**picture(path), "name": name} for name, path in photos.items()]
    )
    expect(dialog).to_contain_text("2 photos of 2 people")
    expect(dialog).to_contain_text("party.png")
    expect(dialog.get_by_role("group", name="Leavers")).to_contain_text("Émile Roy (3)")
    dialog.get_by_label("End their access").check()
    look(page, "import")
    press(dialog, "Import 2 people")
    expect(dialog).to_contain_text("Ended the access of 1 person")
    expect(dialog).to_contain_text("2 photos enrolled")
    assert [staff.person(x).faces for x in "124"] == [0, 1, 1]
    assert staff.person("3").valid_until <= datetime.now(UTC)
    assert page.errors == []


def test_people_are_sorted_by_name_and_by_what_they_need(staff, visit, orl):
    enroll_all(staff, {f"x{name}": files for name, files in split(orl, 8)[0].items()})
    staff.enroll("2", [*orl["s30"], orl["s1"][0]], force=True)
    staff.update_person("3", valid_until=datetime.now(UTC) + timedelta(7))
    page, _ = visit()
    names = page.locator(".tile strong")
    expect(names.first).to_have_text("ada King")
    expect(names.nth(1)).to_have_text("Émile Roy")
    for need, whom in {
        "No picture (2)": ["Émile Roy", "Zoë Moss"],
        "Pictures disagree (1)": ["ada King"],
        "Ending soon (1)": ["Émile Roy"],
    }.items():
        press(page, need)
        expect(names).to_have_text(whom)
    look(page, "needs")
    page.get_by_label("Search").fill("moss")
    press(page, "No picture (2)")
    expect(names).to_have_text(["Zoë Moss"])


def test_a_page_has_cards_and_consent(staff, visit, orl):
    page, dialog = visit("1")
    press(dialog, "Add a card")
    dialog.get_by_label("Card number").fill("99")
    press(dialog, "Add")
    press(page.locator(".held", has_text="047"), "Block")
    press(dialog, "Block card")
    expect(page.locator(".held", has_text="047")).to_contain_text("blocked")
    expect(dialog.get_by_label("Card number")).to_have_value("99")

    dialog.locator(".drop [type=file]").set_input_files(picture(orl["s5"][0]))
    expect(dialog.get_by_alt_text("The face that was enrolled")).to_be_visible()
    look(page, "cards")
    press(dialog, "Withdraw consent")
    press(page.get_by_role("dialog", name="Withdraw the consent"), "Withdraw consent")
    expect(dialog).to_contain_text("consent withdrawn")
    person = staff.person("1")
    assert (person.cards, person.blocked_cards, person.faces) == (["99"], ["047"], 0)


def test_an_erasure_is_asked_about_and_then_shows(staff, visit):
    page, dialog = visit("2")
    dialog.get_by_role("textbox", name="Consent until").fill("2090-01-31")
    press(dialog, "Save")
    expect(dialog).to_contain_text("erased for good after Jan 31, 2090")
    assert staff.person("2").consent_until is None
    press(dialog, "Erase them then")
    expect(page.locator(".tile", has_text="King")).to_contain_text("Erased after Jan 31, 2090")


def test_unsaved_details_are_not_dropped(staff, visit):
    page, dialog = visit("1")
    dialog.get_by_label("Name").fill("Zoë Hart")
    press(dialog, "Change id")
    press(dialog, "Save and go on")
    page.get_by_label("New id").fill("11")
    press(dialog, "Change id")
    page.locator(".tile", has_text="Zoë Hart11").click()
    dialog.get_by_label("Card number").fill("5")
    dialog.get_by_role("link", name="History").click()
    press(dialog, "Save and go on")
    expect(page.get_by_role("heading", name="Events")).to_be_visible()
    assert staff.person("11").card == "5"


def test_groups_and_holidays_are_what_was_meant(staff, client, visit):
    page, dialog = visit("2")
    dialog.get_by_label("New group").fill("lab, Sales")
    press(dialog, "Save")
    expect(dialog).to_have_count(0)
    assert staff.person("2").groups == ["Lab", "Sales"]

    go(page, "Doors")
    press(page, "New door")
    dialog.get_by_label("Name").fill(staff.name)
    dialog.get_by_label("Gallery", exact=True).select_option(staff.name)
    dialog.get_by_label("face is live").select_option("LIVENESS_RULE_OFF")
    dialog.get_by_label("New group").fill("LAB, Night")
    press(dialog, "Add")
    expect(dialog).to_contain_text("Nobody is in Night")
    press(dialog, "Add holiday")
    dialog.get_by_role("textbox", name="Holiday").press_sequentially("01/18/27")
    press(dialog, "Create")
    expect(dialog.get_by_role("alert")).to_contain_text("“Holiday” is not a date")
    dialog.get_by_role("textbox", name="Holiday").fill("2090/1/18")
    press(dialog, "Create")
    expect(page.locator(".door", has_text=staff.name)).to_contain_text(
        "Lab, Night (nobody is in it)"
    )
    assert [str(x) for x in client.door(staff.name).info().rules.holidays] == ["2090-01-18"]
    client.delete_door(staff.name)


def test_cancel_leaves_no_live_key_and_no_nameless_person(staff, client, visit):
    page, dialog = visit()
    press(page, "New person")
    dialog.get_by_label("Name").fill("Bo Lee")
    dialog.get_by_label("Id, such as").fill("4")
    with held(page, "**/CreatePerson", "**/UpdatePerson") as requests:
        press(dialog, "Create")
        press(dialog, "Cancel")
        expect(dialog).to_contain_text("too late to cancel")
        requests.pop().continue_()
        expect(page.locator(".tile", has_text="Bo Lee")).to_be_visible()

    go(page, "Keys")
    press(page, "New key")
    dialog.get_by_label("What it is for").fill("second thoughts")
    dialog.get_by_label("admin: everything").check()
    with held(page, "**/CreateKey") as requests:
        press(dialog, "Create")
        press(dialog, "Cancel")
        expect(dialog).to_have_count(0)
        requests.pop().continue_()
    expect(page.get_by_role("row").filter(has_text="second thoughts")).to_contain_text("revoked")


def test_try_says_when_a_match_is_of_no_use(staff, visit, orl):
    page, _ = visit()
    expect(page.locator(".tile").first).to_be_visible()
    go(page, "Try")
    page.locator("[type=file]").set_input_files(picture(orl["s5"][5]))
    expect(page.locator("main")).to_contain_text("Nobody is enrolled")
    enroll_all(staff, split(orl, 6)[0])
    staff.update_person("s5", valid_until=datetime(2020, 1, 1, tzinfo=UTC))
    page.locator("[type=file]").set_input_files(picture(orl["s5"][5]))
    expect(page.locator(".answer")).to_contain_text(re.compile("This is s5.*access has ended"))


def test_daily_views_are_plain_and_fit_a_thumb(staff, visit, orl):
    staff.enroll("1", orl["s5"][:2])
    staff.train(method="metric")
    page, _ = visit()
    expect(page.get_by_role("group", name="Advanced").get_by_role("link")).to_have_text(
        ["Model", "Compress"]
    )
    for view in ("Galleries", "People", "Try", "Doors", "Events"):
        go(page, view)
        expect(page.get_by_text("Loading…")).to_have_count(0)
        assert not re.search(r"\b(re)?fit(ted)?\b|metric", page.inner_text("body"), re.IGNORECASE)
        controls = page.locator("button, select, input, nav a").filter(visible=True)
        heights = controls.evaluate_all("all => all.map((x) => x.getBoundingClientRect().height)")
        assert min(heights) >= 44
