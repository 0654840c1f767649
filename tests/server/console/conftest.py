"""A real browser."""

import json

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.console import sign_in_link
from tests.support.process import require_program

QUIET = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
FAKE_WEBCAM = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        program = require_program("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=QUIET + FAKE_WEBCAM)
        expect.set_options(timeout=30_000)
        yield browser
        browser.close()


@pytest.fixture
def new_page(browser):
    """Opens pages that share nothing. A script's error in any of them fails the test."""
    pages, crashes = [], []

    def open_one(**options):
        page = browser.new_page(viewport={"width": 1200, "height": 760}, **options)
        page.errors = []

        def note(line):
            # The browser asks for this by itself, at a page that names no icon.
            if line.type == "error" and not line.location["url"].endswith("/favicon.ico"):
                page.errors.append(line.text)

        page.on("console", note)
        page.on("pageerror", lambda error: crashes.append(str(error)))
        pages.append(page)
        return page

    yield open_one
    for page in pages:
        page.context.close()
    assert crashes == []


@pytest.fixture
def open_console(new_page):
    """A page that is signed in with a key, by default the admin's, at a fragment like "#/doors"."""

    def open_one(server, key=None, hash="", **options):
        page, address = new_page(**options), sign_in_link(server).partition("#")[0]
        page.goto(f"{address}healthz")
        page.evaluate(f"sessionStorage.setItem('key', {json.dumps(key or server.key)})")
        page.goto(address + hash)
        return page

    return open_one
