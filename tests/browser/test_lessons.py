import pytest
from playwright.sync_api import expect

from csilcsl_widgets import export_bytes
from csilcsl_widgets.model import links

pytestmark = pytest.mark.browser


def test_a_student_follows_a_lesson_and_takes_a_report_home(page, app_url, assert_accessible):
    def press(name):
        page.get_by_role("button", name=name).click()

    page.goto(f"{app_url}?lesson=hidden")
    expect(page.locator(".csi-lesson h2")).to_have_text("Does ice cream cause sunburn?")
    expect(page.locator(".csi-explanation")).to_be_hidden()
    page.get_by_label("It will drop the edge").check()

    press("Force ice cream")
    expect(page.locator(".csi-lesson-note")).to_contain_text("watch the arrow")
    finding = page.locator(".csi-study .csi-finding")
    expect(finding).to_contain_text("Likely causes: ice_cream")
    press("Step: force ice_cream")
    expect(finding).to_contain_text("Likely effects: ice_cream")

    with page.expect_download() as download:
        page.locator(".csi-masthead").get_by_role("button", name="Report").click()
    study = links.read("lesson=hidden&preset=2&do=ice_cream").study()
    assert download.value.suggested_filename == "sunburn-report.html"
    assert download.value.path().read_bytes() == export_bytes(study, "x.html")

    press("Step: force sunburn")
    expect(page.locator(".csi-study .csi-graph .csi-readout")).to_have_text("round 2")
    press("Back to the lesson")
    press("Show the explanation")
    expect(page.locator(".csi-answer")).to_contain_text("Not quite")
    expect(page.get_by_label("It will claim that sunburn")).to_be_disabled()
    expect(page.locator(".csi-means small")).to_have_text(["Your run, seed 0: 1.00"])
    assert_accessible(page)
    press("Next: Sure is not right")
    expect(page.locator(".csi-lesson h2")).to_be_focused()
    assert "lesson=sure" in page.url
