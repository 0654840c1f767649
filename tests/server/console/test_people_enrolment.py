"""Enrolling in the console, on photographs."""

import io

import pytest
from PIL import Image, ImageEnhance
from playwright.sync_api import expect

from tests.support.console import go, look, press


def photo(name, *portraits):
    """A file with the portraits side by side."""
    row, file = (
        Image.new("RGB", (sum(x.width for x in portraits), portraits[0].height)),
        io.BytesIO(),
    )
    for place, portrait in enumerate(portraits):
        row.paste(portrait, (place * portraits[0].width, 0))
    row.save(file, "JPEG")
    return {"name": name, "mimeType": "image/jpeg", "buffer": file.getvalue()}


@pytest.fixture
def staff(neural, gallery_name, london):
    gallery = neural.create_gallery(gallery_name)
    gallery.enroll("417", [photo("", london[0][0])["buffer"]])
    gallery.update_person("417", display_name="Ada King")
    return gallery


@pytest.fixture
def page(open_console, neural_server, staff):
    return open_console(neural_server, hash=f"#/people/{staff.name}")


def choose(scope, *files):
    scope.locator(".drop [type=file]").set_input_files(files)


def test_a_wrong_first_file_is_the_one_refused(page, staff, london):
    right = [ImageEnhance.Brightness(x).enhance(light) for x in london[1] for light in (1, 0.9)]
    page.get_by_label("Who is it?").fill("Bo Lee")
    choose(page, photo("wrong.jpg", london[2][0]), *(photo("bo.jpg", x) for x in right))
    press(page, "Enrol 5 pictures")
    expect(page.get_by_role("alert")).to_contain_text("Choose who")
    press(page, "New person")
    page.get_by_label("Id, such as").fill("418")
    press(page, "Create")
    expect(page.get_by_role("button", name="Enrol 5 pictures for Bo Lee")).to_be_focused()
    look(page, "enrol-chosen")
    page.keyboard.press("Enter")
    expect(page.locator(".refusal")).to_contain_text("wrong.jpgThis does not look like Bo Lee")
    expect(page.get_by_label("Who is it?")).to_have_value("")
    assert staff.person("418").faces == 4

    page.get_by_label("Who is it?").fill("king")
    page.locator("button.brief", has_text="Ada King").click()
    choose(page, photo("ada.jpg", london[0][1]))
    press(page, "Enrol 1 picture for Ada King")
    go(page, "Galleries")
    go(page, "People")
    expect(page.locator(".batch").first).to_contain_text("Ada King1 picture enrolled")
    assert staff.info().people == 2

    with page.expect_event("dialog") as warning:
        page.evaluate("setTimeout(() => location.reload())")
    assert warning.value.type == "beforeunload"
    warning.value.dismiss()
    press(page, "Enrol anyway")
    expect(page.locator(".batch").last).to_contain_text("5 pictures enrolled")


def test_each_refusal_has_a_way_forward(page, staff, london):
    staff.create_person("bo")
    page.locator(".tile", has_text="bo").click()
    dialog = page.get_by_role("dialog")
    notes = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"no picture"}
    pair = photo("pair.jpg", london[3][0], london[1][0])
    choose(dialog, photo("ada.jpg", london[0][1]), pair, notes)
    expect(dialog.locator(".refusal image")).to_have_count(2)
    press(dialog, "Cancel")
    look(page, "refusals")

    press(page, "Add to Ada King")
    expect(page.locator(".batch").first).to_contain_text("Ada King1 picture enrolled")
    max(page.locator(".choosable").all(), key=lambda box: int(box.get_attribute("x"))).click()
    expect(page.locator(".batch").last).to_contain_text("1 picture enrolled")
    assert staff.identify(photo("", london[1][1])["buffer"]).person_id == "bo"
    expect(page.locator(".refusal")).to_contain_text("not a picture")
    page.locator(".refusal [type=file]").set_input_files(photo("bo.jpg", london[1][1]))
    expect(page.locator(".tile", has_text="2 pictures")).to_have_count(2)


def test_signing_out_asks_before_it_drops_pictures(page, london):
    choose(page, photo("bo.jpg", london[1][0]))
    press(page, "Sign out")
    page.get_by_role("dialog").get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Enrol 1 picture")).to_be_visible()
    press(page, "Sign out")
    press(page, "Discard and sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0)
