"""The Model view."""

import pytest
from playwright.sync_api import expect

from tests.support.console import held, look, press
from tests.support.faces import enroll_all, split


@pytest.fixture
def staff(client, gallery_name, orl):
    gallery = client.create_gallery(gallery_name, framing="cropped")
    enroll_all(gallery, split(orl, 12)[0])
    gallery.train()
    return gallery


@pytest.fixture
def page(server, staff, open_console):
    page = open_console(server, hash=f"#/model/{staff.name}")
    expect(page.locator("main")).to_contain_text(f"{staff.info().people} people")
    return page


def test_pictures_and_figures_change_together_after_an_erasure(page, staff):
    people = staff.info().people
    expect(page.locator("figure")).to_have_count(1 + staff.info().model.rank)
    look(page, "model")
    staff.delete_person("s5")
    expect(page.locator("main")).to_contain_text(f"{people - 1} people")
    assert page.locator("figure").count() == 1 + staff.info().model.rank <= people
    assert f"threshold {staff.info().model.threshold:.2f}" in page.locator("main").inner_text()


def test_a_rate_shows_its_cost_before_it_is_applied(page, staff):
    press(page, "Set false accept rate")
    dialog = page.get_by_role("dialog").last
    before = dialog.get_by_role("status").inner_text()
    dialog.get_by_role("combobox").select_option(label="1 in 1,000,000 (0.0001%)")
    expect(dialog.get_by_role("status")).not_to_have_text(before)
    look(page, "rate")
    dialog.get_by_role("combobox").select_option(label="1 in 100 (1%)")
    press(dialog, "Apply")
    expect(dialog).to_contain_text("1 in 100 strangers may then be taken")
    assert staff.info().settings.false_accept_rate == 0.003
    press(dialog, "Change it")
    expect(page.locator("dd").first).to_have_text("1 in 100")
    expect(page.get_by_role("button", name="Set false accept rate")).to_be_focused()


def test_a_harmful_refit_asks_first(page, staff, client):
    client.create_door(staff.name, staff.name, liveness="off")
    press(page, "Refit")
    dialog = page.get_by_role("dialog").last
    dialog.get_by_label("Features").select_option("FEATURES_PIXELS")
    dialog.get_by_label("Method").select_option("METHOD_NMF")
    press(dialog, "Refit from scratch")
    expect(dialog).to_contain_text(f"at these doors: {staff.name}")
    look(page, "warning")
    press(dialog, "Cancel")
    assert staff.info().settings.features == "auto"
    press(dialog, "Refit from scratch")
    press(dialog, "Change it")
    expect(page.locator("main")).to_contain_text("Mean face and parts")


def test_two_people_change_the_settings(page, staff, server, open_console):
    other = open_console(server, hash=f"#/model/{staff.name}")

    def save(one, rank):
        one.get_by_label("Rank").fill(rank)
        press(one, "Refit from scratch")

    for one in (page, other):
        press(one, "Refit")
        expect(one.get_by_label("Rank")).to_have_value("0")
    staff.train(false_accept_rate=0.001)
    save(other, "20")
    expect(other.get_by_role("dialog")).to_have_count(0)
    save(page, "30")
    expect(page.get_by_role("alert")).to_contain_text("Someone else has just changed “Rank”")
    assert (staff.info().settings.rank, staff.info().settings.false_accept_rate) == (20, 0.001)
    save(page, "30")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert (staff.info().settings.rank, staff.info().settings.false_accept_rate) == (30, 0.001)


def test_an_equal_error_gallery_is_weighed_as_it_is(page, staff):
    model = staff.train(threshold="equal_error", false_accept_rate=0.4)
    expect(page.locator("dd").first).to_have_text("equal to misses")
    press(page, "Set false accept rate")
    dialog = page.get_by_role("dialog").last
    now = f"{100 * model.expected_miss_rate:.2g}%"
    expect(dialog.get_by_role("status")).to_contain_text(f"against {now} now")
    expect(dialog.locator("option:checked")).not_to_contain_text("(40%)")
    dialog.get_by_role("combobox").select_option(label="1 in 2.5 (40%)")
    press(dialog, "Apply")
    expect(dialog).to_contain_text("strangers may then be taken")


def test_an_old_model_is_dimmed_while_the_new_one_loads(page, staff):
    with held(page, "**/GetModelPictures") as requests:
        staff.train(rank=5)
        request = requests.pop()
        expect(page.locator(".stale figure").first).to_be_visible(timeout=3000)
        request.continue_()
    expect(page.locator(".stale")).to_have_count(0)


def test_an_impossible_rank_is_refused_before_any_warning(page):
    press(page, "Refit")
    dialog = page.get_by_role("dialog").last
    dialog.get_by_label("Method").select_option("METHOD_NMF")
    dialog.get_by_label("Rank").fill("1999")
    press(dialog, "Refit from scratch")
    expect(dialog.get_by_role("alert")).to_contain_text("allows at most")
