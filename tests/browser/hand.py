"""What a user does to the served page, and what they look at."""

from playwright.sync_api import expect

PRESS_MS = 300  # long enough for the page to answer what the press itself committed


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def expect_study(page, target, number):
    expect(page.locator(".csi-masthead > p b")).to_have_text(target)
    expect(page.locator(".csi-study .csi-graph .csi-readout")).to_have_text(f"round {number}")


def slow_double_click(page, control, changed):
    """The second half comes once the page has answered the first, as it does from a person."""
    control.hover()
    page.mouse.down()
    page.wait_for_timeout(PRESS_MS)
    page.mouse.up()
    changed()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
