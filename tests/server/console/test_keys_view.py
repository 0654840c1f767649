"""Keys in the console."""

from playwright.sync_api import expect

from tests.support.console import look, press


def test_a_key_is_made_copied_and_revoked(start_server, open_console):
    server = start_server()
    with server.client() as client:
        client.create_gallery("staff")
        client.create_door("front", "staff", liveness="off")
        own = client.create_key("mine", scopes=["admin"]).secret
    page = open_console(server, own, "#/keys", permissions=["clipboard-read", "clipboard-write"])
    dialog, main = page.get_by_role("dialog"), page.locator("main")
    page.evaluate("window.clipboard = navigator.clipboard")

    press(page, "New key")
    dialog.get_by_label("What it is for").fill("front reader")
    dialog.get_by_label("staff").check()
    dialog.get_by_label("Only this door").select_option("front")
    dialog.get_by_label("audit: read").check()
    press(dialog, "Create")
    expect(dialog.get_by_role("alert")).to_contain_text("Tick “decide” alone")
    look(page, "key")
    dialog.get_by_label("audit: read").uncheck()
    dialog.get_by_label("decide: ask").check()
    press(dialog, "Create")
    expect(main.get_by_role("button", name="Copy")).to_be_focused()
    reader = main.get_by_role("row").filter(has_text="front reader")
    expect(reader).to_contain_text("door front, staff")
    expect(reader).to_contain_text("never")

    secret = main.get_by_role("status").locator("code").inner_text()
    for setup in ("0", "delete Navigator.prototype.clipboard"):
        page.evaluate(f"clipboard.writeText('').then(() => {setup})")
        press(page, "Copy")
        expect(main).to_contain_text("Copied.")
        assert page.evaluate("clipboard.readText()") == secret
    look(page, "keys")

    press(reader, "Revoke")
    press(dialog, "Revoke")
    expect(reader).to_contain_text("revoked")
    assert page.errors == []
    press(main.get_by_role("row").filter(has_text="in use here"), "Revoke")
    expect(dialog).to_contain_text("Revoke mine?You are signed in with this key")
    press(dialog, "Revoke")
    expect(page.get_by_label("API key")).to_be_visible()
