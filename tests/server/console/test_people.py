"""The People view: details, lists, HR's file and duplicates."""

import zipfile
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.support.console import look, picture, press
from tests.support.faces import enroll_all, split


@pytest.fixture
def staff(client, gallery_name):
    gallery = client.create_gallery(gallery_name, framing="cropped")
    ada = {"person_id": "ada", "display_name": "Ada King", "card": "047", "groups": ["day", "lab"]}
    gallery.import_people([ada])
    yield gallery
    client.delete_gallery(gallery_name)


@pytest.fixture
def visit(open_console, server, gallery_name):
    def open_one(person="", key=None):
        place = f"#/people/{gallery_name}/{person}"
        page = open_console(server, key, place, timezone_id="Europe/Paris")
        return page, page.get_by_role("dialog").last

    return open_one


def save(dialog):
    press(dialog, "Save")
    expect(dialog).to_have_count(0)


def test_two_people_edit_one_person(staff, visit):
    (mine, my_form), (_, their_form) = visit("ada"), visit("ada")
    my_form.get_by_label("Card number").fill("048")
    their_form.get_by_label("lab", exact=True).uncheck()
    their_form.get_by_label("New group").fill("night")
    save(their_form)
    save(my_form)
    assert (staff.person("ada").card, staff.person("ada").groups) == ("048", ["day", "night"])

    staff.update_person("ada", card="049")
    mine.locator(".tile").press("Enter")
    expect(my_form.get_by_label("Card number")).to_have_value("049")
    staff.update_person("ada", card="050")
    my_form.get_by_label("Card number").fill("051")
    press(my_form, "Save")
    expect(my_form.get_by_role("alert")).to_contain_text("just changed “Card number”")
    assert staff.person("ada").card == "050"
    save(my_form)
    expect(mine.locator(".tile")).to_contain_text("Card 051")
    expect(mine.locator(".tile")).to_be_focused()


def test_dates_as_they_are_typed(staff, visit):
    page, dialog = visit("ada")
    until = dialog.get_by_role("textbox", name="Valid until")
    for text, utc in (("209007011730", (15, 30)), ("2090-7-1 9:05", (7, 5)), ("20900701", (22, 0))):
        until.fill(text)
        save(dialog)
        assert staff.person("ada").valid_until == datetime(2090, 7, 1, *utc, tzinfo=UTC)
        page.locator(".tile").click()
    expect(until).to_have_value("2090-07-01")
    for text in ("2090-02-30", "010720901730", "soon"):
        until.fill(text)
        press(dialog, "Save")
        expect(dialog.get_by_role("alert")).to_contain_text("“Valid until” is not a date")
    assert staff.person("ada").valid_until.year == 2090
    dialog.locator("[type=date]").nth(1).fill("2020-01-31")
    save(dialog)
    expect(page.locator(".tile")).to_contain_text("Until Jan 31, 2020expired")


def test_a_persons_page(staff, visit, orl):
    staff.enroll("ada", [file for files in orl.values() for file in files][:25], force=True)
    page, dialog = visit("ada")
    expect(dialog.locator(".face", has_text="Quality")).to_have_count(24)
    look(page, "person")
    press(dialog, "Next")
    expect(dialog.locator(".face")).to_have_count(1)
    press(dialog, "Remove")
    press(dialog, "Delete")
    expect(dialog.locator(".face")).to_have_count(24)
    history = dialog.get_by_role("link", name="History")
    expect(history).to_have_attribute("href", f"#/events/person/{staff.name}/ada")
    with page.expect_download() as saved:
        press(dialog, "Export")
    assert "person.json" in zipfile.ZipFile(saved.value.path()).namelist()
    press(dialog, "Change id")
    dialog.get_by_label("New id").fill("00417")
    press(dialog, "Change id")
    expect(page.locator(".tile")).to_contain_text("00417 · 24 pictures")


def test_a_clerk_deletes_the_last_person_of_a_page(staff, visit, client, orl):
    staff.import_people([{"person_id": f"p{n:02}"} for n in range(23)])
    staff.enroll("zed", orl["s1"][:1])
    page, dialog = visit(key=client.create_key("clerk", scopes=["enrol"]).secret)
    press(page, "Next")
    page.locator(".tile", has_text="zed").click()
    expect(dialog).to_contain_text("Id zed")
    for control in ("Delete gallery", "Export", "History", "Card alone"):
        expect(page.get_by_text(control)).to_have_count(0)
    press(dialog, "Delete person")
    press(dialog, "Delete")
    expect(page.locator(".tile")).to_have_count(24)
    expect(page.get_by_role("status")).to_contain_text("Erasure finished")
    assert not staff.info().erasure_pending


def test_hrs_file_is_previewed_and_then_imported(staff, visit):
    page, dialog = visit()
    press(page, "Import a file")

    def choose(last_card):
        text = f"Nr;Name;Badge;End date\nada;Ada King;9;\n7;Zoë;8;01/02/2090\n8;Al;{last_card};\n"
        file = {"name": "hr.csv", "mimeType": "text/csv", "buffer": text.encode("cp1252")}
        dialog.locator("[type=file]").first.set_input_files(file)

    choose(8)
    dialog.get_by_label("Text encoding").select_option("cp1252")
    dialog.get_by_label("Id", exact=True).select_option("nr")
    expect(dialog).to_contain_text("“Valid until” '01/02/2090' may begin with the day")
    expect(dialog).to_contain_text("Line 4wrongThe card '8' belongs to '7'")
    look(page, "import-wrong")
    dialog.get_by_label("Order of dates").select_option("dmy")
    choose(6)
    expect(dialog).to_contain_text("2 new1 changed")
    expect(dialog).to_contain_text("changedAda King (ada) · Card number: 047 → 9")
    assert staff.info().people == 1
    press(dialog, "Import 3 people")
    expect(dialog).to_contain_text("Added 2 people and changed 1.")
    zoe = staff.person("7")
    assert (zoe.display_name, zoe.valid_until) == ("Zoë", datetime(2090, 2, 1, 23, tzinfo=UTC))
    assert staff.person("ada").groups == ["day", "lab"]


def test_duplicates_are_compared_and_merged(staff, visit, orl):
    staff.enroll("ada", orl["s5"][:4])
    staff.enroll("ada2", orl["s5"][4:7], force=True)
    enroll_all(staff, {name: files for name, files in split(orl, 8)[0].items() if name != "s5"})
    staff.update_person("ada2", card="099")
    page, dialog = visit()
    press(page, "Find duplicates")
    expect(dialog.locator("img")).to_have_count(7)
    look(page, "duplicates")
    press(dialog, "Keep ada")
    expect(dialog).to_contain_text("The card 099 stops working")
    expect(dialog.locator(".lines")).to_contain_text("Ada Kingada · 7 picturesCard 047")
    press(dialog, "Merge")
    expect(dialog).to_contain_text("No more pairs")
    assert [(one.person_id, one.faces) for one in staff.people(search="ada")] == [("ada", 7)]


def test_a_batch_is_split_only_at_the_limit(staff, visit, orl):
    page, dialog = visit("ada")
    calls = []
    page.on("request", lambda sent: sent.url.endswith("/Enroll") and calls.append(sent))
    dialog.locator("[type=file]").set_input_files([picture(orl["s5"][0])] * 101)
    expect(dialog).to_contain_text("1 picture enrolled100 pictures already there")
    assert [len(sent.post_data_json["images"]) for sent in calls] == [100, 1]
