"""Signing in and out, and what every view shares."""

import pytest
from playwright.sync_api import expect

from tests.support.console import go, look, press, sign_in_link

MARKUP = '<img src=x onerror="alert(1)"><b>staff</b>'
VIEWS = ["Galleries", "People", "Try", "Doors", "Events", "Keys", "Webhooks", "Model", "Compress"]


def test_a_link_works_once_and_its_key_ends_with_signing_out(start_server, new_page):
    server, page = start_server(), new_page()
    assert server.key not in server.output()
    reply = page.goto(sign_in_link(server))
    assert "default-src 'none'; script-src 'self'" in reply.headers["content-security-policy"]
    expect(page.locator("main")).to_contain_text("Choose New gallery")
    assert "code" not in page.url
    expect(page.get_by_role("note")).to_contain_text("no neural models")
    for view in VIEWS:
        go(page, view)
        look(page, f"empty-{view.lower()}")
    assert page.errors == []

    press(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    keys = server.client().keys()
    made = [key for key in keys if key.name == "console sign-in"]
    assert [bool(key.revoke_time) for key in made] == [True]
    page.goto(sign_in_link(server))
    expect(page.get_by_role("alert")).to_contain_text("has been used")
    page.keyboard.type("a wrong key\n")
    expect(page.get_by_role("alert").last).to_contain_text("does not know that key")
    look(page, "sign-in")
    page.get_by_label("API key").fill(server.key)
    page.keyboard.press("Enter")

    press(page, "New gallery")
    page.get_by_label("Name").fill(MARKUP)
    page.get_by_role("button", name="Create").dblclick()
    expect(page.get_by_role("heading", name="People", level=1)).to_be_visible()
    go(page, "Galleries")
    expect(page.locator("a.card")).to_contain_text(MARKUP)
    assert page.locator("b").count() == 0
    look(page, "galleries")
    server.stop()
    expect(page.get_by_role("alert")).to_contain_text("Cannot reach the server")
    expect(page.locator(".stale a.card")).to_be_visible()
    assert all("Failed to load resource" in error for error in page.errors)


def test_signing_out_leaves_a_pasted_key_working(server, client, open_console):
    press(open_console(server, hash="#/keys"), "Sign out")
    assert client.keys()


@pytest.mark.parametrize("view", ["compress", "events"])
def test_a_revoked_key_leads_to_the_sign_in_page(server, client, open_console, view):
    new = client.create_key("short-lived", scopes=["admin"])
    page = open_console(server, new.secret, f"#/{view}")
    expect(page.get_by_role("heading", level=1)).to_have_text(view.title())
    client.revoke_key(new.key.key_id)
    expect(page.get_by_role("alert")).to_contain_text("Your key has expired or was revoked")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_count(0)


@pytest.mark.parametrize(
    ("scope", "limited", "views"),
    [
        ("identify", False, ["Galleries", "Try", "Compress"]),
        ("enrol", False, ["Galleries", "People", "Compress"]),
        ("audit", False, ["Galleries", "Doors", "Events"]),
        ("admin", True, [*VIEWS[:5], *VIEWS[7:]]),
    ],
)
def test_a_key_sees_only_views_that_work_for_it(
    server, client, open_console, gallery_name, scope, limited, views
):
    client.create_gallery(gallery_name)
    key = client.create_key(scope, scopes=[scope], galleries=[gallery_name] * limited).secret
    page = open_console(server, key)
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(views)
    expect(page.get_by_role("button", name="New gallery")).to_have_count(int(scope == "admin"))
    for view in views:
        go(page, view)
    assert page.errors == []
