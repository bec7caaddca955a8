"""The page on a phone, on a tablet and under a keyboard."""

import pytest
from playwright.sync_api import expect

from browser.layout import cut_off, graph_faults, page_faults

pytestmark = pytest.mark.browser

PHONE, TABLETS = (390, 844), [(768, 1024), (1024, 768)]


def resize(page, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def expect_round(page, number):
    expect(page.locator(".csi-graph:visible .csi-readout")).to_have_text(f"round {number}")


def test_every_tab_works_on_a_phone(page, app_url):
    def look(tab, then):
        page.get_by_role("tab", name=tab, exact=True).click()
        page.locator(f"{then}:visible").first.wait_for()
        assert page_faults(page) == []

    resize(page, PHONE)
    page.goto(f"{app_url}?lesson=leaf&preset=1")
    expect(page.locator(".csi-lesson-note p")).to_be_in_viewport(ratio=1)
    press(page, "Step: force xray")
    expect_round(page, 1)
    assert page_faults(page) + graph_faults(page) == []

    look("Blanket", ".csi-walk .csi-badge")
    look("Challenge", ".csi-game .csi-node")
    look("Lessons", ".csi-presets")
    look("Your network", ".csi-share")
    look("Compare", ".csi-runners label")
    press(page, "Figure 6")
    page.locator(".csi-race .csi-runner").first.wait_for()
    assert page_faults(page) == []

    look("Your data", ".csi-dropzone")
    page.locator(".csi-dropzone:visible").get_by_role("button", name="example").click()
    bins = page.get_by_label("Bins", exact=True).locator("visible=true")
    bins.fill("5")
    bins.press("Enter")
    expect(page.locator(".csi-states:visible").first.locator("li")).to_have_count(5)
    assert page_faults(page) == []
    press(page, "Next: the question")
    page.locator(".csi-feasible li").first.wait_for()
    assert page_faults(page) == []
    press(page, "Learn")
    page.locator(".csi-effect td").first.wait_for()
    expect(page.locator(".csi-edge-list")).not_to_contain_text("checking")
    for size in PHONE, *TABLETS, (1280, 720):
        resize(page, size)
        assert page_faults(page) == []
        assert cut_off(page.locator(".csi-effect .csi-scroll")) == 0

    page.get_by_role("tab", name="Your network").click()
    page.locator(".csi-share:visible").first.wait_for()
    assert cut_off(page.locator(".csi-target-table .csi-scroll")) == 0


def test_long_names_stay_apart_on_small_screens(page, app_url):
    page.goto(f"{app_url}?network=hepar2&target=Cirrhosis&method=adaptive&do=Cirrhosis")
    expect_round(page, 1)
    for size in *TABLETS, PHONE:
        resize(page, size)
        assert graph_faults(page) == []


def test_the_main_controls_have_shortcuts_and_keep_the_focus(page, app_url):
    page.goto(f"{app_url}?max_rounds=3")
    expect_round(page, 0)
    for key, number in ("s", 1), ("s", 2), ("u", 1), ("r", 1), ("ArrowLeft", 0):
        page.keyboard.press(key)
        expect_round(page, number)

    play = page.locator(".csi-play")
    play.press("Enter")
    expect_round(page, 3)
    expect(play).to_be_disabled()
    expect(play).to_be_focused()
    page.keyboard.press("Shift+R")
    expect_round(page, 0)

    page.get_by_text("More settings").click()
    page.get_by_label("Can be forced").press_sequentially("smoke")
    expect(page.get_by_label("Can be forced")).to_have_value("smoke")
    expect_round(page, 0)
