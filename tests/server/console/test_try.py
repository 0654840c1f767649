"""The Try view."""

from playwright.sync_api import expect

from tests.support.console import look, picture
from tests.support.faces import enroll_all, split


def test_the_answer_is_in_plain_words(open_console, server, client, gallery_name, orl):
    staff = client.create_gallery(gallery_name, framing="cropped")
    enroll_all(staff, split(orl, 6)[0])
    staff.update_person("s5", display_name="Ada King")

    def ask(key, path):
        page = open_console(server, key, f"#/try/{gallery_name}")
        page.set_viewport_size({"width": 375, "height": 500})
        page.locator("[type=file]").set_input_files(picture(path, "TIFF"))
        return page, page.locator(".answer")

    page, answer = ask(None, orl["s5"][5])
    expect(answer.get_by_role("heading", name="This is Ada King")).to_be_in_viewport()
    expect(answer.locator("img[src]")).to_be_visible()
    expect(answer.locator(".candidate").first).to_be_hidden()
    answer.get_by_text("Scores").click()
    look(page, "try")
    answer.get_by_role("link", name="s5").click()
    expect(page.get_by_role("dialog", name="Ada King")).to_be_visible()

    page, answer = ask(client.create_key("kiosk", scopes=["identify"]).secret, orl["s5"][5])
    expect(answer).to_contain_text("This is s5")
    expect(answer.locator("img, a")).to_have_count(0)
    page.locator("[type=file]").set_input_files(picture(orl["s40"][0]))
    expect(answer).to_contain_text("Not recognized")
    assert not any("403" in error for error in page.errors)
