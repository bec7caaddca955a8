"""A class arrives at once, works, and leaves. Takes about three minutes on two cores.

python benchmarks/classroom.py [VISITORS] [--arrival]

Ten visitors come each second. With --arrival it ends once they are in, within half a minute.

The visitors are websocket clients that send what the page sends, since thirty browsers on the
server's own processor would measure the browsers. They neither fetch Voilà's scripts nor paint.
"""

import argparse
import asyncio
import os
import platform
import statistics
import sys
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser.classroom import App, app
from browser.visitor import Visitor

VISITORS_PER_SECOND = 10
STEPS = 3
TOURISTS = 4
# As much as the usual caps allow.
HEAVY = {"observed_rows": 80_000, "max_rounds": 50, "batch_rows": 400}


def report(what: str, values: list[float], unit: str) -> None:
    low, middle, high = min(values), statistics.median(values), max(values)
    spread = f"least {low:.3g}, median {middle:.3g}, most " if len(values) > 1 else ""
    print(f"{what}: {spread}{high:.3g} {unit}", flush=True)


async def seconds(work, after: float = 0) -> float:
    await asyncio.sleep(after)
    start = time.perf_counter()
    await work
    return time.perf_counter() - start


async def step_in_turn(visitors: list[Visitor]) -> list[float]:
    return [1000 * await seconds(visitor.step()) for visitor in visitors]


async def study_alarm(visitor: Visitor, seed: int) -> None:
    for method in ("paper", "adaptive"):
        await visitor.restart(network="alarm", target="VENTLUNG", method=method, seed=seed)
        for _ in range(STEPS):
            await visitor.step()


async def tour(visitor: Visitor) -> None:
    """Open every tab, and run a race of two seeds."""
    for tab in visitor.content("Masthead")["tabs"]:
        visitor.act("Masthead", "tab", name=tab["name"])
        await visitor.until(lambda tab=tab: visitor.content("Masthead")["tab"] == tab["name"])
    await visitor.until(lambda: visitor.content("Compare"))
    visitor.act("Compare", "number", name="seeds", value=2)
    visitor.act("Compare", "start")
    await visitor.until(lambda: visitor.content("Compare")["running"])
    await visitor.until(lambda: not visitor.content("Compare")["running"])


def report_memory(when: str, kernels: list[psutil.Process]) -> None:
    memories = [kernel.memory_full_info() for kernel in kernels]
    report(f"Resident memory {when}", [each.rss / 1e6 for each in memories], "MB")
    if hasattr(memories[0], "pss"):
        report("  with shared pages divided (aim: 60 MB)", [m.pss / 1e6 for m in memories], "MB")
        report("  its own pages alone", [each.uss / 1e6 for each in memories], "MB")


def report_whole(server: App, size: int) -> None:
    """The server and all below it: the warm process, the kernels and the spare."""
    memories = [process.memory_full_info() for process in family(server)]
    if hasattr(memories[0], "pss"):
        whole = sum(each.pss for each in memories) / 1e6
        print(f"  all processes together: {whole:.0f} MB, or {whole / size:.3g} MB a visitor")


def family(server: App) -> list[psutil.Process]:
    process = psutil.Process(server.process.pid)
    return [process, *process.children(recursive=True)]


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


async def keep_busy(visitor: Visitor) -> None:
    while True:
        await visitor.restart(network="alarm", target="VENTLUNG", method="adaptive", **HEAVY)
        assert not visitor.error, visitor.error


async def kernel_end(kernel: psutil.Process) -> None:
    while kernel.is_running():
        await asyncio.sleep(0.1)


async def arrive(server: App, size: int) -> tuple[list[Visitor], list[psutil.Process]]:
    first = await Visitor(server.url).arrive()  # Waits out any compiling.
    await first.leave()

    process = psutil.Process(server.process.pid)
    before = cpu_seconds(process)
    visitors = [Visitor(server.url) for _ in range(size)]
    arrivals = (seconds(v.arrive(), i / VISITORS_PER_SECOND) for i, v in enumerate(visitors))
    report("Wait for the first screen (aim for 30: 5 s)", await asyncio.gather(*arrivals), "s")
    report("  the server's processor time for each", [(cpu_seconds(process) - before) / size], "s")
    running = server.kernels()
    kernels = [running[visitor.kernel_id] for visitor in visitors]
    report("  a kernel's processor time", [cpu_seconds(kernel) for kernel in kernels], "s")
    report_memory("on arrival", kernels)
    report_whole(server, size)
    return visitors, kernels


async def measure(server: App, size: int) -> None:
    visitors, kernels = await arrive(server, size)
    heavy, *others = visitors
    await asyncio.sleep(8)  # The next spare kernel starts.
    report("Step on Asia, the others at rest", await step_in_turn(others), "ms")
    busy = asyncio.create_task(keep_busy(heavy))
    await asyncio.sleep(1)
    report("Step on Asia, one visitor at heavy work", await step_in_turn(others), "ms")
    if busy.done():
        busy.result()
    busy.cancel()
    heavy.act("Controls", "pause")

    studies = (seconds(study_alarm(visitor, seed)) for seed, visitor in enumerate(others))
    task = f"All at once: Alarm by both methods, {STEPS} steps each"
    report(task, await asyncio.gather(*studies), "s")
    report_memory("after that", kernels[1:])
    report_whole(server, size)
    await asyncio.gather(*map(tour, others[:TOURISTS]))
    report_memory("after every tab and a race too", kernels[1 : 1 + TOURISTS])
    report_memory("of the heavy visitor", kernels[:1])
    report_memory("of the server", [psutil.Process(server.process.pid)])

    for visitor in visitors[1::2]:
        visitor.socket.protocol.stream.close()  # As when a browser is killed.
    ends = asyncio.gather(*(seconds(kernel_end(kernel)) for kernel in kernels))
    await asyncio.gather(*(visitor.leave() for visitor in visitors[::2]))
    waits = await ends
    report("Kernel's end after leaving the page (aim: 60 s)", waits[::2], "s")
    report("Kernel's end after a killed browser (aim: 60 s)", waits[1::2], "s")


def main(size: int, only_arrival: bool) -> None:
    load = psutil.getloadavg()[0]
    print(f"{size} visitors, {platform.machine()}, {os.cpu_count()} cores, load {load:.1f}")
    # A base URL brings a class's limits, and leaves the server on loopback.
    with app("--base-url", "/", "--max-visitors", str(size)) as server:
        asyncio.run((arrive if only_arrival else measure)(server, size))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("visitors", nargs="?", type=int, default=30)
    parser.add_argument("--arrival", action="store_true")
    options = parser.parse_args()
    main(max(2, options.visitors), options.arrival)
