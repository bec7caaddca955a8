import asyncio
import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from playwright.sync_api import expect
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from browser.classroom import HURRIED, app, connection_file
from browser.visitor import PATIENCE_SECONDS, Visitor, fetch

pytestmark = pytest.mark.browser

KERNEL_INFO = {
    "channel": "shell",
    "header": {"msg_id": "1", "msg_type": "kernel_info_request", "version": "5.3"},
    **{part: {} for part in ("parent_header", "metadata", "content")},
}
LESS_PATIENT = "import csilcsl_widgets.serving.visits as visits; visits.SILENT_SECONDS = 12"
# After HURRIED: only idleness ends a visit, and a server that stops waits even for a slow page.
PATIENT = "visits.SILENT_SECONDS, visits.FAREWELL_SECONDS = 10**9, 120"
# Stands in for a first start: the helper says that it compiles, until the test makes a file.
COMPILING = """
import pathlib, csilcsl_widgets.serving.forking as forking
forking.WarmProcess.compiling = property(lambda _: True, lambda *_: None)
forking.WarmProcess.done = property(lambda _: pathlib.Path({!r}).exists(), lambda *_: None)
"""


@pytest.fixture(scope="module")
def server():
    with app("--base-url", "/causal", path="/causal/", prelude=LESS_PATIENT) as running:
        yield running


def run(work):
    with ThreadPoolExecutor(1) as thread:  # Playwright has this thread's event loop.
        return thread.submit(asyncio.run, work).result()


def assert_ends(*kernels):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while any(kernel.is_running() for kernel in kernels):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def kernel_of(page, server):
    page.wait_for_selector(".csi-node")
    return server.kernels()[page.locator("body").get_attribute("data-visit").split("/")[-2]]


def test_visitors_share_nothing_and_can_only_use_the_dashboard(server, tmp_path):
    async def visit():
        one, other = await asyncio.gather(*(Visitor(server.url).arrive() for _ in range(2)))
        await one.step()
        assert (one.content("Controls")["last"], other.content("Controls")["last"]) == (1, 0)

        code = f"open({str(tmp_path / 'ran')!r}, 'w')"
        for channel in ("shell", "control"):
            for kind in ("execute", "inspect", "complete", "history", "debug", "shutdown"):
                content = {"code": code, "silent": False, "cursor_pos": 0, "restart": False}
                one.send(f"{kind}_request", content, channel=channel)
        one.act("Controls", "resend", buffers=[bytes(12 * 2**20)])  # Past Tornado's usual limit.
        await one.step()
        assert not (tmp_path / "ran").exists()
        assert not [kind for kind in one.heard if kind.endswith("_reply")]

        # Even with the other's address in hand.
        for path, method in (("", "GET"), ("/visit", "GET"), ("/visit", "POST"), ("", "DELETE")):
            body = b"" if method == "POST" else None
            answer = await fetch(
                other.kernel_url + path, method=method, body=body, headers=one.cookie
            )
            assert answer.code in (404, 405)
        mixed_up = Visitor(server.url)
        mixed_up.kernel_url, mixed_up.cookie = other.kernel_url, one.cookie
        with pytest.raises(HTTPClientError, match="404"):
            await mixed_up.connect()
        await one.restart(observed_rows=1_000_000)
        assert "allows each visitor" in one.error
        await other.step()
        await asyncio.gather(one.leave(), other.leave())

    run(visit())


def test_binary_messages_pass_a_proxy_that_drops_the_subprotocol(server):
    async def visit():
        visitor = await Visitor(server.url).arrive()
        address = f"ws{visitor.kernel_url.removeprefix('http')}/channels?session_id=plain"
        plain = await websocket_connect(HTTPRequest(address, headers=visitor.cookie))
        await plain.write_message(json.dumps(KERNEL_INFO))
        await plain.read_message()  # Now it is subscribed.
        visitor.act("EntropyCurve", "plotly")
        while not isinstance(message := await plain.read_message(), bytes):
            assert message is not None
        assert b"plotly.js" in message
        await visitor.leave()

    run(asyncio.wait_for(visit(), PATIENCE_SECONDS))


def test_the_server_offers_no_files_notebooks_or_lists(server):
    async def status(path, **options):
        return (await fetch(server.url + path, **options)).code

    assert run(status("voila/static/voila.js")) == 200
    for path in (
        *("api/kernels", "api/sessions", "api/contents", "api/terminals", "lab", "tree", "login"),
        *("tutorial.ipynb", "voila/render/tutorial.ipynb", "voila/files/dashboard.ipynb"),
        *("files/dashboard.ipynb", "voila/tree", "voila/api/contents"),
    ):
        assert run(status(path)) == 404, path
    assert run(status("api/kernels", method="POST", body=b"{}")) == 404
    for folder in ("static", "templates/base/static", "labextensions", "api/themes"):
        for way_out in ("../" * 20 + __file__, "%2e%2e%2f" * 20 + __file__, __file__):
            assert run(status(f"voila/{folder}/{way_out}")) in (403, 404), (folder, way_out)


def test_a_kernel_ends_however_its_visitor_goes(server, chromium):
    tabs = chromium.new_context()
    navigating, closing = tabs.new_page(), tabs.new_page()
    for tab in (navigating, closing):
        tab.set_default_timeout(1000 * PATIENCE_SECONDS)
        tab.goto(server.url)
    left, closed = kernel_of(navigating, server), kernel_of(closing, server)
    navigating.goto("about:blank")
    assert_ends(left)
    closing.click(".csi-step")  # Its neighbour's cookie was not its own.
    expect(closing.locator(".csi-graph .csi-readout")).to_have_text("round 1")
    tabs.close()

    async def vanish():
        killed, never_connected, staying = (Visitor(server.url) for _ in range(3))
        await staying.arrive()
        await asyncio.gather(killed.arrive(), never_connected.request_page())
        killed.socket.protocol.stream.close()
        kernels = [server.kernels()[each.kernel_id] for each in (killed, never_connected)]
        await asyncio.to_thread(assert_ends, closed, *kernels)
        assert (await killed.news())["state"] == "silent"
        await staying.step()  # It has done nothing for longer, but answered pings.
        await staying.leave()

    run(vanish())


def test_the_page_says_why_it_waits_is_turned_away_or_has_ended(page, tmp_path, assert_accessible):
    compiled, clock = tmp_path / "compiled", tmp_path / "clock"
    prelude = COMPILING.format(str(compiled)) + HURRIED.format(str(clock)) + PATIENT
    with app("--max-visitors", "1", "--idle-minutes", "5", prelude=prelude) as server:
        page.goto(server.url, wait_until="commit")
        expect(page.get_by_role("status")).to_contain_text("Compiling for this computer")
        assert server.kernels() == {}
        turned_away = run(fetch(server.url))
        assert turned_away.code == 503
        assert b"All places are taken" in turned_away.body
        assert run(fetch(server.url, headers={"Host": "example.org"})).code == 403

        compiled.touch()
        page.wait_for_selector(".csi-chart .point")
        clock.write_text("1000")
        expect(page.get_by_role("dialog")).to_contain_text("not used for 5 minutes")
        assert_accessible(page, "dialog.csi-notice-card")
        page.get_by_role("button", name="Reload").click()
        page.wait_for_selector(".csi-node")
        server.process.terminate()
        expect(page.get_by_role("dialog")).to_contain_text("The server has stopped")


@pytest.mark.skipif(os.name != "posix", reason="sends Ctrl+C as a signal")
def test_off_loopback_it_warns_and_ctrl_c_leaves_nothing():
    with app("--host", "--no-code", "--caps", "local_set=14", stderr=subprocess.PIPE) as server:
        assert "0.0.0.0" not in server.facts["url"]
        assert server.facts["caps"]["rows"] > 0

        async def interrupt():
            visitor = await Visitor(server.url).arrive()
            kernel = server.kernels()[visitor.kernel_id]
            assert kernel.nice() > psutil.Process().nice()
            folder = connection_file(kernel).parent
            late = [asyncio.create_task(fetch(server.url)) for _ in range(4)]
            while len(kernels := server.kernels()) < 2:
                await asyncio.sleep(0.05)
            server.process.send_signal(signal.SIGINT)
            await asyncio.gather(*late, return_exceptions=True)
            return kernels.values(), folder

        kernels, folder = run(interrupt())
        output, said = server.process.communicate(timeout=PATIENCE_SECONDS)
    assert (server.process.returncode, output) == (0, "")
    assert not any(kernel.is_running() for kernel in kernels)
    assert not folder.exists()
    assert server.facts["url"] in said
    assert "no login" in said
    assert said.splitlines()[-1].startswith("Warning: with its usual settings, method adaptive"), (
        said
    )
    assert "TCP" not in said
