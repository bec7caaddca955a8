import os
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from browser.served import HOST, find_chromium, served_app

# Long enough for a first start, which compiles the kernels, on a busy machine.
PATIENCE_MS = 120_000


@pytest.fixture(scope="package")
def chromium():
    # Not for the session: Playwright keeps an event loop running, which other tests would see.
    path = find_chromium()
    if path is None:
        reason = "Chromium is not on PATH, and CSILCSL_CHROMIUM is not set"
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture(scope="package")
def app_url():
    with served_app() as url:
        yield url


@pytest.fixture
def page(chromium):
    """A blank page that fails its test on a script error or a request to an outside host."""
    page = chromium.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(PATIENCE_MS)
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    page.route(lambda url: urlsplit(url).hostname not in (HOST, None), refuse)
    page.on("pageerror", lambda error: faults.append(str(error)))
    yield page
    found = list(faults)
    page.goto("about:blank")  # Leaving the page ends its kernel.
    page.close()
    assert found == []


@pytest.fixture
def dashboard(page, app_url):
    """The served dashboard, with round 0 drawn."""
    page.goto(app_url)
    page.wait_for_selector(".csi-node")
    page.wait_for_selector(".csi-chart .point")
    return page


@pytest.fixture
def assert_accessible():
    """`assert_accessible(page)`: axe finds nothing serious in what is on show, in either theme."""

    def check(page, within=".csi-dashboard"):
        for theme in ("dark", "light"):
            page.emulate_media(color_scheme=theme, reduced_motion="reduce")
            expect(page.locator("html")).to_have_attribute("data-csi-theme", theme)
            # Preloading would fetch the stylesheets that Voilà's template names on a CDN.
            options = {"preload": False, "resultTypes": ["violations"]}
            violations = Axe().run(page, within, options).response["violations"]
            serious = [
                (theme, violation["id"], node["html"], node["failureSummary"])
                for violation in violations
                if violation["impact"] in ("serious", "critical")
                for node in violation["nodes"]
            ]
            assert serious == []

    return check
