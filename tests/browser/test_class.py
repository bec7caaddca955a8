"""A lecturer and two students share one server, and the lecturer stops it at the end."""

import csv
import io
import os
import re
import signal
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Page, expect

from browser.classroom import HURRIED, App, app
from browser.conftest import PATIENCE_MS
from browser.hand import button
from browser.relay import Relay
from csilcsl_widgets.model import links
from csilcsl_widgets.model.lessons import lessons_in
from csilcsl_widgets.tabs.challenge.game import Game
from lessons.own_file import EXAMPLE

pytestmark = [pytest.mark.browser, pytest.mark.slow]

LESSON = lessons_in(EXAMPLE)["coffee"]
NICKNAME = "=<b>one</b>"
TABLE = b"private_a,private_b\n" + b"yes,no\nno,yes\nyes,yes\nno,no\n" * 10


@dataclass
class Room:
    """`one` plays, `two` uploads, and both reach the server through the `network`."""

    server: App
    network: Relay
    clock: Path
    lecturer: Page
    one: Page
    two: Page

    def pass_seconds(self, seconds):
        self.clock.write_text(str(seconds))
        while self.clock.exists():
            self.lecturer.wait_for_timeout(50)


@pytest.fixture(scope="module")
def room(chromium, tmp_path_factory):
    folder, errors = tmp_path_factory.mktemp("class"), []
    (folder / "week3.toml").write_text(EXAMPLE, encoding="utf-8")
    flags = "--host", "--lessons", str(folder / "week3.toml"), "--max-visitors", "2"
    with app(*flags, prelude=HURRIED.format(str(folder / "clock"))) as server:
        browsers = [chromium.new_context(viewport={"width": 1366, "height": 768}) for _ in range(3)]
        for each in browsers:
            each.set_default_timeout(PATIENCE_MS)
            each.on("weberror", lambda error: errors.append(str(error.error)))
            each.on("dialog", lambda dialog: dialog.accept())
        pages = [each.new_page() for each in browsers]
        room = Room(server, Relay(server.url), folder / "clock", *pages)
        room.lecturer.goto(f"{server.url}class?{urlsplit(server.facts['lecturer_url']).query}")
        work_as_one(room)
        upload_as_two(room)
        yield room
        for each in browsers:
            each.close()
        room.network.close()
    # A busy machine causes that one, and test_slow_start.py shows that it does no harm.
    assert [error for error in errors if "Failed to initialize model" not in error] == []


def work_as_one(room):
    """From the printed link, straight into a preset with a seed of their own."""
    page, code = room.one, urlsplit(room.server.facts["url"]).query
    page.goto(f"{room.network.url}?{code}&lesson=coffee&preset=1&seed=17")
    page.locator(".csi-step").click()
    expect(room.lecturer.locator(".csi-seeds tbody th")).to_have_text(["17"])
    button(page, "Back to the lesson").click()
    page.get_by_label(LESSON.choices[0]).check()
    button(page, "Show the explanation").click()
    page.get_by_role("tab", name="Challenge").click()
    force(page, "E", 1)
    force(page, "C", 2)
    button(page, "Reveal the truth").click()
    expect(page.locator(".csi-game")).to_have_class(re.compile("is-over"))
    button(page, "Medium").click()
    expect(page.locator("[data-area=field] .csi-node")).to_have_count(9)
    force(page, "B", 1)
    page.get_by_role("tab", name="Compare").click()
    page.get_by_role("combobox", name="Network").last.select_option("chain")
    page.get_by_label("Seeds", exact=True).fill("1")
    page.locator(".csi-race").get_by_label("Most rounds").fill("1")
    button(page, "Start the race").click()
    expect(page.locator(".csi-race .csi-readout")).to_have_text("3 of 3 studies")
    page.get_by_role("tab", name="Challenge").click()
    button(page, "My work").click()
    page.get_by_label("Nickname").fill(NICKNAME)
    button(page, "Close").click()


def upload_as_two(room):
    """From a link without the code, which they mistype and then copy off the screen."""
    page = room.two
    assert page.goto(f"{room.network.url}?lesson=coffee").status == 403
    for typed in "guess", room.lecturer.locator("h1 b").inner_text().upper():
        page.get_by_label("Class code").fill(typed)
        button(page, "Join").click()
        if typed == "guess":
            expect(page.get_by_role("alert")).to_contain_text("not this class’s code")
    expect(page.locator(".csi-lessons nav button")).to_have_count(2)
    page.get_by_label(LESSON.choices[1]).check()
    page.get_by_role("tab", name="Your data").click()
    with page.expect_file_chooser() as chooser:
        button(page, "Choose files").first.click()
    with page.expect_response(re.compile("kept=true")):
        chooser.value.set_files({"name": "private.csv", "mimeType": "text/csv", "buffer": TABLE})


def force(page, name, spent):
    page.locator(f"[data-area=field] .csi-node[data-key={name}]").press("Enter")
    button(page, f"Force {name}").click()
    expect(page.locator(".csi-slots .is-spent")).to_have_count(spent)


def downloaded(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))


def visit_of(page):
    return page.locator("body").get_attribute("data-visit")


def test_the_lecturer_alone_sees_the_pooled_class(room, assert_accessible):
    study = links.read(f"{LESSON.presets[0].query}&seed=17").study()
    belief = study.run().posterior.probability("coffee", "sleep")
    game = Game("easy", 1)
    for name in "EC":
        game.force(name)
    error = game.reveal().player[-1].l1_error

    view = room.lecturer
    assert "key" not in view.url
    expect(view.locator("aside .csi-nickname")).to_have_text([NICKNAME, "Student 2"])
    expect(view.locator(".csi-votes li > b")).to_have_text(["1", "1"])
    expect(view.locator(".csi-runs li > b")).to_have_text([f"{belief:.2f}", "–"])
    assert view.evaluate("document.documentElement.scrollHeight <= innerHeight")
    assert_accessible(view, "body")
    view.get_by_label("Nicknames").uncheck()
    view.get_by_role("link", name="Challenge").click()
    ranking = view.locator(".csi-ranking tbody tr")
    expect(ranking).to_contain_text(
        re.compile(rf"1\s+Student 1\s+{error:.2f}"), use_inner_text=True
    )

    rows = downloaded(view, "Download CSV")
    assert [(row["nickname"], row["kind"], row["seed"], row["answer"]) for row in rows] == [
        (f"'{NICKNAME}", "prediction", "", LESSON.choices[0]),
        (f"'{NICKNAME}", "run", "17", ""),
        (f"'{NICKNAME}", "game", "1", "E, C"),
        ("", "prediction", "", LESSON.choices[1]),
    ]
    assert [float(row["value"]) for row in rows[1:3]] == pytest.approx([belief, error], rel=1e-4)
    for path in "class", "class.csv", f"class?key={room.server.facts['code']}":
        assert room.one.request.get(room.server.url + path).status == 403


def test_after_a_long_cut_a_visit_with_uploads_goes_on_and_other_work_comes_back(room):
    one, two = room.one, room.two
    before = visit_of(one), visit_of(two)
    finals = one.locator(".csi-race .csi-table-holder").text_content()
    room.network.cut()
    expect(room.lecturer.locator("aside h2")).to_have_text("0 connected")
    room.pass_seconds(40)
    room.network.mend()

    expect(one.get_by_role("dialog")).to_contain_text("lost touch")
    button(one, "Reload").click()
    expect(one.locator(".csi-slots .is-spent")).to_contain_text(["Forced B"])
    one.get_by_role("tab", name="Compare").click()
    expect(one.locator(".csi-race .csi-table-holder")).to_have_text(finals)
    one.get_by_role("tab", name="Lessons").click()
    expect(one.get_by_label(LESSON.choices[0])).to_be_checked()
    expect(one.locator(".csi-answer")).to_contain_text("Not quite")
    expect(one.locator(".csi-means small")).to_contain_text(["Your run, seed 17"])

    expect(two.get_by_role("dialog")).to_have_count(0)
    button(two, "Next: the question").click()
    expect(button(two, "Learn")).to_be_visible()
    assert (visit_of(one) == before[0], visit_of(two) == before[1]) == (False, True)
    expect(room.lecturer.locator("aside h2")).to_have_text("2 connected")


def test_only_its_own_browser_gets_a_kept_visit_back_even_from_a_full_server(room):
    first, visit = room.two, visit_of(room.two)
    assert room.one.request.get(first.url).status == 503
    # As in a reload, the address is asked for while the old page is still there.
    second = room.two = first.context.new_page()
    second.goto(first.url)
    expect(second.locator(".csi-toast")).to_contain_text("Your session was kept")
    expect(second.locator(".csi-your-data")).to_contain_text("private_a")
    expect(first.get_by_role("dialog")).to_contain_text("goes on in another tab")
    first.close()

    second.goto("about:blank")
    expect(room.lecturer.locator("aside h2")).to_have_text("1 connected")
    second.goto(room.network.url)
    expect(second.locator(".csi-your-data")).to_contain_text("private_a")
    assert visit_of(second) == visit

    kernel = room.server.kernels()[visit.split("/")[-2]]
    kept = "Object.keys(localStorage).some((key) => key.includes('prediction'))"
    assert second.evaluate(kept)
    button(second, "My work").click()
    with second.expect_navigation(wait_until="commit"):
        button(second, "Clear and start afresh").click()
    assert not second.evaluate(kept)
    second.goto("about:blank")
    kernel.wait(PATIENCE_MS / 1000)


@pytest.mark.skipif(os.name != "posix", reason="sends Ctrl+C as a signal")
def test_after_ctrl_c_the_pages_say_so_and_their_work_still_downloads(room):
    room.server.process.send_signal(signal.SIGINT)
    notice = room.one.get_by_role("dialog")
    expect(notice).to_contain_text("The server has stopped")
    expect(notice).not_to_contain_text(re.compile("reload", re.IGNORECASE))
    rows = downloaded(room.one, "Download my work")
    assert {row["nickname"] for row in rows} == {f"'{NICKNAME}"}
    assert [(row["kind"], row["item"], row["answer"]) for row in rows[:4]] == [
        ("prediction", LESSON.prediction, LESSON.choices[0]),
        ("run", LESSON.presets[0].label, ""),
        ("game", "easy", "E, C"),
        ("game", "medium", "B"),
    ]
    assert [row["kind"] for row in rows[4:]] == ["race"] * 3 * 4  # runners and measures
    expect(room.lecturer.get_by_role("alert")).to_contain_text("The server has stopped")
    assert len(downloaded(room.lecturer, "Download CSV")) >= 4
