"""Runs long work in a thread, one job at a time, so that the page stays alive."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import csilcsl_core as cl

PROGRESS_SECONDS = 0.25


@dataclass(eq=False)
class Job:
    """`work` runs in a thread, `delay` seconds after its turn comes. The rest runs on the loop."""

    label: str
    work: Callable[[], object]
    then: Callable[[Any], object]
    delay: float = 0.0
    tick: Callable[[], object] = lambda: None
    ended: Callable[[], object] = lambda: None
    stopped: bool = False
    spare: bool = False
    """Nobody has asked for it yet: it shows nothing, and gives way to the next job."""
    awaits_spare: bool = False
    """It needs what the spare job makes, so that one goes on."""


@dataclass(frozen=True)
class Progress:
    """What a slow job is doing. `fraction` is None where the length is unknown."""

    task: str
    fraction: float | None = None


class Worker:
    """A queue of jobs. Outside an event loop, as in a script, `submit` finishes the job itself."""

    def __init__(
        self,
        on_busy: Callable[[bool], None],
        on_progress: Callable[[Progress | None], None],
        on_error: Callable[[Exception], None],
    ) -> None:
        self._on_busy = on_busy
        self._on_progress = on_progress
        self._on_error = on_error
        self._jobs: deque[Job] = deque()
        self._task: asyncio.Task[None] | None = None
        # The queue cannot tell: it is empty while listeners hear of the last job's end.
        self._is_draining = False

    @property
    def running(self) -> Job | None:
        return self._jobs[0] if self._jobs else None

    @property
    def _is_awaited(self) -> bool:
        return any(not job.spare for job in self._jobs)

    def submit(self, job: Job) -> None:
        for other in self._jobs:
            other.stopped |= other.spare and not job.awaits_spare
        self._jobs.append(job)
        self._on_busy(self._is_awaited)
        if self._is_draining:
            return
        self._is_draining = True
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            asyncio.run(self._drain())
        else:
            self._task = loop.create_task(self._drain())

    def stop(self, label: str | None = None) -> None:
        """Abandon the running and waiting jobs that have this label, or all of them."""
        for job in list(self._jobs):
            if label in (None, job.label):
                job.stopped = True

    async def _drain(self) -> None:
        try:
            while self._jobs:
                await self._finish(self._jobs[0])
        finally:
            self._is_draining = False

    async def _finish(self, job: Job) -> None:
        try:
            try:
                await self._run(job)
            finally:
                job.ended()
        except cl.Stopped:
            pass
        except Exception as error:
            if not job.spare:
                self._on_error(error)
        finally:
            self._jobs.popleft()
            self._on_progress(None)
            self._on_busy(self._is_awaited)

    async def _run(self, job: Job) -> None:
        latest = Progress(job.label)

        def listen(task: str, fraction: float | None) -> None:
            nonlocal latest
            if job.stopped:
                raise cl.Stopped
            latest = Progress(task, fraction)

        if not job.stopped:
            await asyncio.sleep(job.delay)
        if job.stopped:
            return
        with cl.on_progress(listen):
            running = asyncio.ensure_future(asyncio.to_thread(job.work))
        # Polling sends no message for quick work, and only a few a second for slow work.
        while not (await asyncio.wait([running], timeout=PROGRESS_SECONDS))[0]:
            self._on_progress(latest if self._is_awaited else None)
            job.tick()
        job.then(running.result())
