"""Using the console as a person would. EIGENGATE_SCREENSHOTS names a folder for screenshots."""

import io
import os
import re
from contextlib import contextmanager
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


class _Held:
    def __init__(self, page):
        self.page, self.routes = page, []

    def pop(self):
        """The next request, to abort or to let go on."""
        for _ in range(600):
            if self.routes:
                return self.routes.pop(0)
            self.page.wait_for_timeout(50)
        raise AssertionError("the page sent no such request")


@contextmanager
def held(page, *patterns):
    """Keeps some requests from reaching the server, as a slow network does."""
    requests = _Held(page)
    for pattern in patterns:
        page.route(pattern, lambda route: requests.routes.append(route))
    yield requests
    for pattern in patterns:
        page.unroute(pattern)


def sign_in_link(server):
    return re.search(r"Console: (\S+)", server.output())[1]
