"""Using the console as a person would. EIGENGATE_SCREENSHOTS names a folder for screenshots."""

import io
import os
import re
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect


def picture(path, kind="PNG"):
    """A file to give to a file input."""
    file = io.BytesIO()
    Image.open(path).save(file, kind)
    name = f"{Path(path).stem}.{kind.lower()}"
    return {"name": name, "mimeType": f"image/{kind.lower()}", "buffer": file.getvalue()}


def look(page, name):
    """Checks that the view fits a phone, and keeps screenshots, light and dark, if asked to."""
    folder = os.environ.get("EIGENGATE_SCREENSHOTS")
    for width in (375, 1200):
        page.set_viewport_size({"width": width, "height": 760})
        assert page.locator("html").evaluate("html => html.scrollWidth") <= width
        for scheme in ("dark", "light") if folder else ():
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=Path(folder, f"{name}-{width}-{scheme}.png"), full_page=True)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def go(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view, exact=True).click()
    expect(page.get_by_role("heading", name=view, level=1)).to_be_visible()


def sign_in_link(server):
    return re.search(r"Console: (\S+)", server.output())[1]
