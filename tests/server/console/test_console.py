"""The console in a real browser. EIGENGATE_SCREENSHOTS names a folder for screenshots."""

import io
import os
import re
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.support.faces import enroll_all, split
from tests.support.process import require_program

MARKUP = '<img src=x onerror="alert(1)"><b>ada</b>'
QUIET = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
FAKE_WEBCAM = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        program = require_program("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=QUIET + FAKE_WEBCAM)
        page = browser.new_page(viewport={"width": 1200, "height": 760})
        page.errors = []
        page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("dialog", lambda dialog: page.errors.append(f"a script ran: {dialog.message}"))
        expect.set_options(timeout=30_000)
        yield page
        browser.close()


def picture(path):
    file = io.BytesIO()
    Image.open(path).save(file, "PNG")
    return {"name": f"{path.stem}.png", "mimeType": "image/png", "buffer": file.getvalue()}


def look(page, name):
    """Checks that the view fits a phone, and keeps screenshots if asked to."""
    folder = os.environ.get("EIGENGATE_SCREENSHOTS")
    for width in (375, 1200):
        page.set_viewport_size({"width": width, "height": 760})
        assert page.locator("html").evaluate("html => html.scrollWidth") <= width
        if folder:
            page.screenshot(path=Path(folder, f"{name}-{width}.png"), full_page=True)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def go(page, view):
    page.get_by_role("link", name=view, exact=True).click()
    expect(page.get_by_role("heading", name=view, level=1)).to_be_visible()


def sign_in_link(server):
    return re.search(r"Console: (\S+)", server.output())[1]


def test_from_the_link_to_a_door_and_back(start_server, page, orl):
    server = start_server()
    client, main, dialog = server.client(), page.locator("main"), page.get_by_role("dialog").last
    page.goto(sign_in_link(server))
    expect(main).to_contain_text("Choose New gallery")
    assert "code" not in page.url

    press(page, "New gallery")
    dialog.get_by_label("Name").fill("staff")
    dialog.get_by_label("Pictures").select_option("FRAMING_CROPPED")
    press(dialog, "Create")
    expect(main).to_contain_text("Nobody is here")
    enrolled, _ = split(orl, 12)
    own = enrolled.pop("s5")
    enroll_all(client.gallery("staff"), enrolled)

    page.get_by_label("Person's id").fill(MARKUP)
    broken = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"no picture"}
    page.locator("[type=file]").set_input_files([*map(picture, own), broken])
    expect(main).to_contain_text("unreadable")
    expect(main.get_by_text("enrolled", exact=True)).to_have_count(5)
    expect(page.locator(".tile img[src]")).to_have_count(12)
    look(page, "people")

    page.get_by_label("Search").fill("<B>")
    expect(page.locator(".tile")).to_have_count(1)
    page.locator(".tile").press("Enter")
    expect(dialog.locator("img")).to_have_count(5)
    look(page, "person")
    dialog.get_by_label("Card number").fill("04711")
    dialog.get_by_label("Groups").fill("engineers")
    page.keyboard.press("Enter")
    expect(page.locator(".tile")).to_contain_text("engineers")

    go(page, "Try")
    page.locator("[type=file]").set_input_files(picture(orl["s5"][5]))
    expect(main.locator(".badge.good + strong")).to_have_text(MARKUP)
    expect(main.locator(".box")).to_have_count(1)
    look(page, "try")
    press(page, "Use webcam")
    press(page, "Take picture")
    expect(main.locator(".badge.good")).to_have_count(0)

    go(page, "Model")
    press(page, "Refit from scratch")
    expect(main.locator("figure")).to_have_count(12)
    expect(main).to_contain_text("Relative error")
    look(page, "model")
    page.get_by_label("Features").select_option("FEATURES_PIXELS")
    page.get_by_label("Method").select_option("METHOD_NMF")
    page.get_by_label("Rank").fill("21")
    press(page, "Refit from scratch")
    expect(main).to_contain_text("Mean face and parts")
    look(page, "parts")
    client.gallery("staff").train(features="auto", method="metric", rank=0)

    go(page, "Compress")
    page.locator("[type=file]").set_input_files(picture(own[0]))
    page.get_by_role("slider").press("ArrowRight")
    expect(page.get_by_alt_text("NMF at rank 11")).to_be_visible()
    expect(main.get_by_text(re.compile(r"^\d\d\.\d dB$"))).to_have_count(2)
    look(page, "compress")

    go(page, "Doors")
    press(page, "New door")
    dialog.get_by_label("Name").fill("front")
    dialog.get_by_label("Groups, with commas").fill("engineers")
    press(dialog, "Add hours")
    dialog.get_by_label("From").fill("00:00")
    dialog.get_by_label("Until").fill("24:00")
    dialog.get_by_label("Sat").check()
    dialog.get_by_label("Sun").check()
    look(page, "door")
    press(dialog, "Create")
    expect(main).to_contain_text("Mon–Sun 00:00–24:00")
    expect(main.get_by_text("live", exact=True)).to_be_visible()
    assert client.door("front").decide(orl["s5"][5], card="04711").allowed
    expect(main.locator("tbody tr").first).to_contain_text(f"allowedfront{MARKUP}")
    press(page, "Lock down")
    expect(main).to_contain_text("End lockdown")
    press(page, "Try")
    dialog.locator("[type=file]").set_input_files(picture(own[0]))
    expect(dialog).to_contain_text("denied: lockdown")
    page.keyboard.press("Escape")
    expect(main.locator("tbody tr").first).to_contain_text("denied: lockdown")
    look(page, "doors")

    go(page, "Keys")
    press(page, "New key")
    dialog.get_by_label("What it is for").fill("front reader")
    dialog.get_by_label("decide: ask").check()
    dialog.get_by_label("Only this door").fill("front")
    press(dialog, "Create")
    expect(main.locator("code")).to_contain_text("eg_")
    expect(main.locator("tbody tr")).to_have_count(3)
    look(page, "keys")
    press(main.locator("tbody tr").first, "Revoke")
    press(dialog, "Revoke")
    expect(main).to_contain_text("revoked")

    go(page, "Galleries")
    look(page, "galleries")
    main.get_by_role("link", name="staff").click()
    page.locator(".tile", has_text=MARKUP).click()
    press(dialog, "Delete person")
    assert client.gallery("staff").person(MARKUP).card == "04711"
    press(dialog, "Delete")
    expect(page.locator(".tile")).to_have_count(11)
    assert client.gallery("staff").info().people == 11
    assert page.locator("b").count() == 0 and page.errors == []


def test_a_link_works_once_and_a_key_signs_in_from_the_keyboard(start_server, page):
    server = start_server()
    client = server.client()
    client.create_gallery("many").import_people([{"person_id": f"p{n:02}"} for n in range(30)])
    assert server.key not in server.output()
    reply = page.goto(sign_in_link(server))
    assert "default-src 'none'; script-src 'self'" in reply.headers["content-security-policy"]
    press(page, "Sign out")
    page.goto(sign_in_link(server))
    expect(page.get_by_role("alert")).to_contain_text("has been used")
    page.keyboard.type("a wrong key\n")
    expect(page.get_by_role("alert").last).to_contain_text("does not know that key")
    look(page, "sign-in")
    page.get_by_label("API key").fill(server.key)
    page.keyboard.press("Enter")

    go(page, "People")
    expect(page.locator(".tile")).to_have_count(24)
    press(page, "Next")
    expect(page.locator(".tile")).to_have_count(6)
    server.stop()
    page.get_by_role("link", name="Galleries").click()
    expect(page.get_by_role("alert")).to_contain_text("Cannot reach the server")
    assert all("Failed to load resource" in error for error in page.errors)
