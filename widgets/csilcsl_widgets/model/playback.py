"""Stepping a simulated study forward and back, by hand or unasked."""

from collections.abc import Callable

import traitlets

from . import caps
from .current import CurrentStudy
from .jobs import Jobs
from .worker import Job

PLAY_SECONDS = 0.9

_STEPPING = "Running the experiment"


class Playback(traitlets.HasTraits):
    playing = traitlets.Bool(False, help="Whether steps follow one another unasked.")

    def __init__(self, current: CurrentStudy, jobs: Jobs) -> None:
        super().__init__()
        self._current, self._jobs = current, jobs

    def step(self) -> None:
        do, self._current.chosen = self._current.chosen, None
        self._run(_STEPPING, lambda: self._step(do))

    def play(self) -> None:
        if not self.playing:
            self.playing = True
            self._play_on(delay=0.0)

    def pause(self) -> None:
        self.playing = False
        self._jobs.stop()

    def undo(self) -> None:
        if self.playing:
            self.pause()
        self._run("Undoing", lambda: self._rewind(max(1, len(self._current.study.rounds) - 1)))

    def reset(self) -> None:
        self.drop_steps()
        self._run("Resetting", lambda: self._rewind(1))

    def drop_steps(self) -> None:
        """Forget the pick and every step still to come: they were meant for things as they were."""
        self.playing = False
        self._current.chosen = None
        self._jobs.stop(_STEPPING)

    def _run(self, label: str, work: Callable[[], object]) -> None:
        self._jobs.error = None
        self._jobs.submit(Job(label, work, lambda _: self._current.refresh()))

    def _step(self, do: str | None) -> None:
        caps.check_step(self._current.study)
        self._current.study.step(do=do)

    def _play_on(self, delay: float) -> None:
        current, do = self._current, None

        def advance() -> None:
            if not current.study.done:
                self._step(do)

        def then(_: object) -> None:
            current.refresh()
            if job.stopped:
                return
            if current.study.done:
                self.playing = False
            else:
                self._play_on(PLAY_SECONDS)

        if not delay:
            do, current.chosen, self._jobs.error = current.chosen, None, None
        job = Job(_STEPPING, advance, then, delay)
        self._jobs.submit(job)

    def _rewind(self, rounds_kept: int) -> None:
        while len(self._current.study.rounds) > rounds_kept:
            self._current.study.undo()
