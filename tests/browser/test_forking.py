"""Kernels come from one warm process, and do not depend on it or on each other."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from browser.classroom import app
from browser.visitor import PATIENCE_SECONDS, Visitor
from csilcsl_widgets.serving.policy import CAN_FORK

pytestmark = [pytest.mark.browser, pytest.mark.slow]

WITHOUT_FORK = "import csilcsl_widgets.serving.policy as policy; policy.CAN_FORK = False"


def run(work):
    with ThreadPoolExecutor(1) as thread:  # Playwright may have this thread's event loop.
        return thread.submit(asyncio.run, work).result()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


async def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        await asyncio.sleep(0.05)


@pytest.mark.skipif(not CAN_FORK, reason="This system cannot fork.")
def test_a_kernel_outlives_its_neighbour_and_the_warm_process_but_not_the_server():
    async def visit(server):
        one, other = await asyncio.gather(*(Visitor(server.url).arrive() for _ in range(2)))
        warm, kernels = server.warm_process(), server.kernels()
        first, second = kernels[one.kernel_id], kernels[other.kernel_id]
        assert first.ppid() == second.ppid() == warm.pid
        # Nothing of the warm-up's own dashboard, which took a step and opened every tab.
        assert one.widgets.keys().isdisjoint(other.widgets)
        assert (one.content("Controls")["last"], one.content("Compare")) == (0, {})

        second.kill()
        await until(lambda: "closed" in other.heard)
        assert (await other.news())["state"] == "failed"
        warm.kill()
        late = await Visitor(server.url).arrive()
        await asyncio.gather(one.step(), late.step())

        server.process.kill()
        await until(lambda: not is_alive(first))

    with app() as server:
        run(visit(server))


def test_a_system_without_fork_starts_each_kernel_afresh():
    async def visit(server):
        visitor = await Visitor(server.url).arrive()
        await visitor.step()
        assert server.kernels()[visitor.kernel_id].ppid() == server.process.pid

    with app(prelude=WITHOUT_FORK) as server:
        run(visit(server))
