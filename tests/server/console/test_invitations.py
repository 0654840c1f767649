"""From a link on a phone, through approval, to an open door."""

import io

import pytest
from PIL import Image, ImageOps
from playwright.sync_api import expect

from tests.server.console.conftest import FAKE_WEBCAM, QUIET
from tests.support.console import look, press
from tests.support.process import require_program

PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}
TEXT = "We keep your face to open doors.\n\n<b>You</b> can withdraw at any time."


def sample(shared, name):
    return ImageOps.exif_transpose(Image.open(shared / f"data/liveness/{name}.jpg"))


@pytest.fixture
def phone(browser, shared, tmp_path):
    """Opens a link in a browser whose camera shows one of the liveness samples."""
    browsers = []

    def open_link(link, name):
        sample(shared, name).save(frame := io.BytesIO(), "JPEG", quality=95)
        (video := tmp_path / f"{name}.mjpeg").write_bytes(frame.getvalue() * 3)
        options = [*QUIET, *FAKE_WEBCAM, f"--use-file-for-fake-video-capture={video}"]
        program = require_program("chromium")
        browsers.append(browser.browser_type.launch(executable_path=program, args=options))
        page = browsers[-1].new_page(**PHONE)
        page.goto(link)
        return page

    yield open_link
    for one in browsers:
        one.close()


def take_pictures(page):
    for number in (1, 2, 3):
        expect(page.get_by_role("status")).to_contain_text(f"Picture {number} of 3")
        assert page.locator("html").evaluate("html => html.scrollWidth") <= 375
        press(page, "Take picture")
    press(page, "Send my pictures")


def test_from_a_link_to_an_open_door(
    neural_server, neural, open_console, phone, shared, gallery_name
):
    gallery = neural.create_gallery(gallery_name, require_consent=True)
    gallery.create_person("hire")
    gallery.update_person("hire", card="7", display_name="New Hire")
    door, face = (
        neural.create_door(gallery_name, gallery_name, everyone=True),
        sample(shared, "live"),
    )

    desk = open_console(neural_server, hash=f"#/people/{gallery_name}/hire")
    press(desk, "Invite by link")
    desk.get_by_label("Consent text").fill(TEXT)
    press(desk, "Make a link")
    link = desk.get_by_label("Link", exact=True).input_value()
    press(desk, "Close")

    page = phone(link, "print")
    press(page, "I accept")
    take_pictures(page)
    expect(page.get_by_role("alert")).to_contain_text("did not pass as live")

    page = phone(link, "live")
    assert page.locator(".consent").inner_text() == TEXT
    assert "Hire" not in page.content()
    press(page, "I accept")
    take_pictures(page)
    expect(page.get_by_role("heading")).to_have_text("Thank you")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("has been used")
    assert door.decide(face, card="7").reason == "not_enrolled"

    expect(desk.get_by_alt_text("A picture that awaits approval")).to_have_count(3)
    look(desk, "approval")
    press(desk, "Approve")
    expect(desk.get_by_role("dialog")).to_contain_text("last invitation: approved")
    press(desk, "Cancel")
    assert door.decide(face, card="7").allowed
    assert gallery.person("hire").consent_reference.startswith("invitation ")


def test_declining(neural_server, neural, new_page, gallery_name):
    gallery = neural.create_gallery(gallery_name)
    gallery.create_person("hire")
    page = new_page()
    page.goto(f"{neural_server.url}/{gallery.invite('hire', consent_text=TEXT).path}")
    expect(page.locator(".consent")).to_be_visible()
    look(page, "join")
    press(page, "Decline")
    press(page, "Yes, decline")
    expect(page.get_by_role("heading", level=1)).to_have_text("You have declined")
    (invitation,) = gallery.invitations()
    assert invitation.state == "declined" and invitation.answer_time


def test_a_page_of_portraits_is_one_event(server, client, open_console, gallery_name, orl):
    gallery = client.create_gallery(gallery_name, framing="cropped", features="pixels")
    people = sorted(orl)[:12]
    list(gallery.enroll_many({person: orl[person][:1] for person in people}))
    page = open_console(server, hash=f"#/people/{gallery_name}")
    expect(page.locator("img.portrait[src]")).to_have_count(12)
    page.wait_for_timeout(2500)  # The list is read again meanwhile.
    (event,) = client.events(gallery=gallery_name, kinds="faces_viewed")
    assert event.subject_ids == people
