import json
import os
import re
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import sync_playwright

from browser.served import find_chromium, free_port

pytestmark = pytest.mark.slow

FLAGS = "--host 127.0.0.1 --base-url /causal/ --max-visitors 3 --idle-minutes 9 --no-browser --json"
CAPS = {"rows": 50_000, "rounds": 30, "seeds": 20, "local_set": 20, "upload_mb": 2}
PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def server():
    caps = ",".join(f"{name}={value}" for name, value in CAPS.items())
    command = ["-m", "csilcsl_widgets", "app", "--port", str(free_port()), "--caps", caps]
    with subprocess.Popen(
        [sys.executable, *command, *FLAGS.split()], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as started:
        yield started


def test_the_server_says_where_it_is(server):
    assert server["url"] == f"http://127.0.0.1:{server['port']}/causal/" and server["urls"]
    assert (server["host"], server["max_visitors"], server["idle_minutes"]) == ("127.0.0.1", 3, 9)
    assert server["caps"].items() >= CAPS.items()


def test_routes(server, playwright):
    url, client = server["url"], playwright.request.new_context(timeout=PATIENCE_MS)
    assert client.head(url).ok
    for short in url.removesuffix("/"), url.removesuffix("causal/"):
        assert client.get(short, max_redirects=0).headers["location"] == "/causal/"
    kernel = re.search(r'"kernelId": "([\w-]+)"', client.get(url).text())[1]
    assert client.get(f"{url}api/kernels/{kernel}").json()["id"] == kernel
    assert client.post(f"{url}api/kernels/{kernel}/visit").ok


@pytest.mark.browser
@pytest.mark.parametrize(
    ("query", "kept"),
    [
        (
            "network=cancer&target=D&method=adaptive&batch_rows=50&stop_entropy=none&seed=3"
            "&do=A&do=B%3Dfalse&do=&round=1&truth=true",
            {},
        ),
        ("arrows=a+-%3E+b&strength=0.6&table_seed=2&target=b&method=paper&tab=blanket", {}),
        ("lesson=leaf&preset=2&seed=17", {"seed": ["17"]}),
    ],
    ids=["bundled", "typed", "lesson"],
)
def test_links(server, playwright, query, kept):
    chromium = find_chromium()
    if chromium is None and os.environ.get("CI") != "true":
        pytest.skip("Chromium is not on PATH, and CSILCSL_CHROMIUM is not set")
    browser = playwright.chromium.launch(executable_path=chromium)
    page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
    page.set_default_timeout(PATIENCE_MS)
    page.goto(f"{server['url']}?{query}")
    page.wait_for_selector(".csi-masthead:not(.is-opening)")
    # The page writes this link anew, from the study that it opened.
    page.get_by_role("button", name="Copy link").click()
    link = page.evaluate("navigator.clipboard.readText()")
    written = parse_qs(urlsplit(link).query, keep_blank_values=True)
    page.goto("about:blank")
    browser.close()
    assert written.items() >= (kept or parse_qs(query, keep_blank_values=True)).items()
