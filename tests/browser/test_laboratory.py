import pytest
from playwright.sync_api import expect

from browser.layout import page_faults

pytestmark = pytest.mark.browser


def test_a_hidden_variable_shows_as_a_hidden_cause(page, app_url, assert_accessible):
    page.goto(f"{app_url}?network=fork&target=sunburn&method=adaptive")
    page.get_by_text("More settings").click()
    expect(page.get_by_label("Drift", exact=True)).to_be_disabled()
    page.get_by_label("Hide a variable").select_option("sun")
    expect(page.get_by_role("button", name="Measure sun again")).to_be_visible()
    assert_accessible(page, ".csi-laboratory")
    page.keyboard.press("Escape")

    graph = page.locator(".csi-study .csi-graph")
    for number, name in enumerate(("ice_cream", "sunburn"), 1):
        page.get_by_role("combobox").filter(has_text="Force any").select_option(name)
        page.get_by_role("button", name=f"Step: force {name}").click()
        expect(graph.locator(".csi-readout")).to_have_text(f"round {number}")
    page.get_by_label("Show the truth").check()
    expect(graph.locator(".csi-edge.is-shared.is-right")).to_have_count(1)
    graph.locator(".csi-number", has_text="↔").click()
    expect(page.locator(".csi-conclusion")).to_contain_text("something unmeasured drives both")
    assert "hide=sun" in page.url
    assert page_faults(page) == []
