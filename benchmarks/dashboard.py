"""Times the served dashboard in Chromium: a warm page load, and Steps in three studies.

Run it from the checkout: python benchmarks/dashboard.py
"""

import os
import platform
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser.served import find_chromium, served_app

LOADS = 3
SPARE_KERNEL_SECONDS = 12
STEPS = 6
STUDIES = {
    "Alarm VENTLUNG (aim: 300 ms)": "network=alarm&target=VENTLUNG",
    "ECOLI70 lacY, adaptive (aim: 500 ms)": "network=ecoli70&target=lacY&method=adaptive",
    "Alarm VENTLUNG, adaptive, INTUBATION hidden (aim: 500 ms)": (
        "network=alarm&target=VENTLUNG&method=adaptive&hide=INTUBATION"
    ),
}

# Timed inside the page: from the click to the frame after the graph and the curve both change.
TIME_ONE_STEP = """async (round) => {
  const frame = () => new Promise(requestAnimationFrame);
  const drawn = () =>
    document.querySelector(".csi-graph .csi-readout").textContent === `round ${round}` &&
    document.querySelectorAll(".scatterlayer .trace:first-child .point").length === round + 1;
  const start = performance.now();
  document.querySelector(".csi-step").click();
  while (!drawn()) await frame();
  await frame();
  return performance.now() - start;
}"""


def time_load(page: Page, url: str, pause: float) -> tuple[float, float]:
    """Seconds until the graph is drawn, and until the curve is too."""
    page.goto("about:blank")
    time.sleep(pause)
    start = time.perf_counter()
    page.goto(url, wait_until="commit")
    page.wait_for_function("document.querySelector('.csi-node')")
    graph = time.perf_counter() - start
    page.wait_for_function("document.querySelector('.csi-chart .point')")
    return graph, time.perf_counter() - start


def time_steps(page: Page, url: str, pause: float) -> Iterator[float]:
    time_load(page, url, 0)
    time.sleep(SPARE_KERNEL_SECONDS)
    for number in range(1, STEPS + 1):
        yield page.evaluate(TIME_ONE_STEP, number)
        time.sleep(pause)


def report(what: str, values: list[float], unit: str) -> None:
    print(f"{what}: median {statistics.median(values):.3g} {unit}, worst {max(values):.3g} {unit}")


def main() -> None:
    print(f"{platform.machine()}, {os.cpu_count()} cores, load {psutil.getloadavg()[0]:.1f}")
    with served_app() as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(120_000)
        time_load(page, url, 0)  # Warms the compiled kernels and the browser's cache.
        print(f"Reload at once, no kernel ready: {time_load(page, url, 0)[1]:.3g} s")
        graphs, pages = zip(
            *(time_load(page, url, SPARE_KERNEL_SECONDS) for _ in range(LOADS)), strict=True
        )
        report("Page load, to the graph", list(graphs), "s")
        report("Page load, all drawn (aim: 5 s)", list(pages), "s")
        for study, query in STUDIES.items():
            for pause in 1, 0:
                times = [*time_steps(page, f"{url}?{query}", pause)]
                report(f"Step on {study}, {pause} s after the last", times, "ms")
        browser.close()


if __name__ == "__main__":
    main()
