"""The Compress view."""

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.console import look, picture, press


@pytest.fixture
def page(server, open_console):
    return open_console(server, hash="#/compress")


@pytest.mark.parametrize("kind", ["PPM", "TIFF"])
def test_an_original_shows_in_any_format_and_results_are_saved(page, orl, client, kind):
    page.locator("[type=file]").set_input_files(picture(orl["s5"][0], kind))
    expect(page.get_by_alt_text("NMF at rank 10")).to_be_visible()
    assert (
        page.locator(".card", has_text="Pixels").locator("img").evaluate("x => x.naturalWidth")
        == 92
    )
    look(page, "compress")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save compressed").first.click()
    assert saved.value.suggested_filename.endswith("-svd-10.egc")
    assert saved.value.path().read_bytes() == client.compress(orl["s5"][0], rank=10).data


def test_an_old_rank_is_cancelled_and_never_shown_as_current(page, orl):
    page.locator("[type=file]").set_input_files(picture(orl["s5"][0]))
    expect(page.get_by_alt_text("NMF at rank 10")).to_be_visible()
    page.route(
        "**/Compress", lambda route: route.request.post_data_json["rank"] == 11 or route.fallback()
    )
    with page.expect_request("**/Compress"):
        page.get_by_role("slider").press("ArrowRight")
    expect(page.locator(".stale img")).to_have_count(2)
    with page.expect_event("requestfailed"):
        page.get_by_role("slider").press("ArrowRight")
    expect(page.get_by_alt_text("NMF at rank 12")).to_be_visible()
    expect(page.locator(".stale")).to_have_count(0)


def test_a_photo_that_is_too_large_can_be_shrunk(page, tmp_path):
    Image.linear_gradient("L").resize((17000, 200)).save(tmp_path / "wide.png")
    page.locator("[type=file]").set_input_files(tmp_path / "wide.png")
    press(page, "Shrink it to 2,048 pixels a side")
    expect(page.locator("main")).to_contain_text("2048 × 24")
    size = (tmp_path / "wide.png").stat().st_size
    expect(page.locator(".card", has_text="Pixels")).to_contain_text(f"{size:,} bytes")


def test_a_small_share_is_not_zero(page, tmp_path):
    Image.linear_gradient("L").resize((900, 900)).convert("RGB").save(tmp_path / "large.bmp")
    page.locator("[type=file]").set_input_files(tmp_path / "large.bmp")
    expect(page.locator(".card", has_text="PSNR").first).to_contain_text("Of the original0.")


def test_a_transparent_picture_can_be_put_on_white(page, tmp_path):
    Image.new("RGBA", (40, 30), (9, 9, 9, 0)).save(tmp_path / "clear.png")
    page.locator("[type=file]").set_input_files(tmp_path / "clear.png")
    press(page, "Put it on white")
    expect(page.get_by_alt_text("NMF at rank 10")).to_be_visible()
