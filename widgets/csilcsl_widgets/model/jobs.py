"""The dashboard's background work, and what went wrong with it."""

import logging
from collections.abc import Callable

import traitlets

import csilcsl_core as cl

from .worker import Job, Progress, Worker

_log = logging.getLogger(__name__)


class Jobs(traitlets.HasTraits):
    """Jobs run one at a time, in the order asked. `on_failure` is called before one is shown."""

    busy = traitlets.Bool(False, help="Whether any work is running or waiting.")
    progress = traitlets.Instance(Progress, allow_none=True, help="What a slow job is doing.")
    error = traitlets.Unicode(None, allow_none=True, help="The last failure, in plain words.")

    def __init__(self, on_failure: Callable[[], object]) -> None:
        super().__init__()
        self._on_failure = on_failure
        self._worker = Worker(
            on_busy=lambda busy: self.set_trait("busy", busy),
            on_progress=lambda progress: self.set_trait("progress", progress),
            on_error=self.fail,
        )

    def submit(self, job: Job) -> None:
        self._worker.submit(job)

    def stop(self, label: str | None = None) -> None:
        """Abandon the running and waiting jobs that have this label, or all of them."""
        self._worker.stop(label)

    def stop_running(self) -> None:
        """Abandon the job whose progress is on show, and those like it. Others keep their turn."""
        if (job := self._worker.running) is not None:
            self.stop(job.label)

    def fail(self, error: Exception) -> None:
        self._on_failure()
        if isinstance(error, cl.InputError):
            self.error = error.plain
        else:
            _log.error("The dashboard could not finish an action.", exc_info=error)
            self.error = f"That did not work ({type(error).__name__}: {error}). The study is kept."
