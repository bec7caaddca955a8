"""The main path in Firefox, driven by Marionette, since Playwright needs a patched build of it."""

import io
import shutil

import pandas as pd
import pytest
from marionette_driver import By, Wait, errors
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

import csilcsl_core as cl
from browser.served import HOST, free_port
from csilcsl_widgets.model import links

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PATIENCE_SECONDS = 120

pytestmark = [pytest.mark.browser, pytest.mark.skipif(not FIREFOX, reason="Firefox is not on PATH")]


class Page:
    """Finds each element anew, and waits for it, since the page redraws."""

    def __init__(self, browser, downloads):
        self.browser, self.downloads = browser, downloads

    def until(self, condition):
        passing = (
            errors.NoSuchElementException,
            errors.StaleElementException,
            errors.ElementNotInteractableException,
        )
        return Wait(self.browser, PATIENCE_SECONDS, ignored_exceptions=passing).until(condition)

    def shown(self, selector, text=""):
        def find(browser):
            found = browser.find_elements(By.CSS_SELECTOR, selector)
            return next((e for e in found if e.is_displayed() and text in e.text), None)

        return self.until(find)

    def press(self, text):
        self.shown("button:enabled:not([aria-disabled=true])", text).click()

    def download(self, text, suffix):
        self.press(text)

        def arrived(_):
            files = [file for file in self.downloads.glob(f"*{suffix}") if file.stat().st_size]
            return not any(self.downloads.glob("*.part")) and files

        return self.until(arrived)[0]


@pytest.fixture
def firefox(tmp_path):
    (downloads := tmp_path / "downloads").mkdir()
    prefs = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "browser.download.viewableInternally.enabledTypes": "",
    }
    browser = Marionette(
        HOST,
        free_port(),
        bin=FIREFOX,
        headless=True,
        prefs=prefs,
        gecko_log=str(tmp_path / "firefox.log"),
        workspace=str(tmp_path),
    )
    try:
        browser.start_session()
        browser.set_window_rect(width=1366, height=860)
        yield Page(browser, downloads)
    finally:
        browser.cleanup()


def test_a_study_its_link_and_the_downloads(firefox, app_url):
    page = firefox
    page.browser.navigate(f"{app_url}?network=cancer")
    page.press("Step: force")
    page.shown(".csi-graph .csi-readout", "round 1")
    page.press("Play")
    study = links.read("network=cancer").study()
    last = study.run()
    page.shown(".csi-aside", study.stop_reason)
    names = page.browser.find_elements(By.CSS_SELECTOR, ".csi-name")
    assert tuple(name.text for name in names) == last.posterior.nodes
    page.shown(".csi-chart .point")
    report = page.download("Report", ".html").read_text(encoding="utf-8")
    assert f"after round {last.number}" in report

    page.press("Copy link")
    page.shown(".csi-copy", "Copied")
    copied = page.browser.get_url()
    page.press("Your network")
    assert len(cl.load_network(page.download("Download BIF", ".bif")).graph) == 5
    lines = page.shown(".csi-lines textarea")
    lines.clear()
    paste = Keys.META if page.browser.session["platformName"] == "mac" else Keys.CONTROL
    lines.send_keys(paste, "v")
    assert lines.get_property("value") == copied
    assert len(links.read(copied.partition("?")[2]).experiments) == last.number

    for button in "Your data", "Try example data", "Next: the question", "Learn":
        page.press(button)
    page.shown(".csi-effect")
    saved = cl.Study.load(page.download("Download study", ".csilcsl"))
    table = pd.read_csv(io.BytesIO(page.download("Edges CSV", ".csv").read_bytes()))
    assert set(zip(table.cause, table.effect, strict=True)) == set(cl.to_networkx(saved).edges)
    for name in "GraphML", "DOT", "SVG":
        assert saved.target in page.download(name, f".{name.lower()}").read_text(encoding="utf-8")
