"""The one observable model: every view reads it, and every control calls it."""

import logging
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import networkx as nx
import traitlets

import csilcsl_core as cl
from csilcsl_core.errors import unknown_name, whole_number

from . import caps, presets
from .lessons import find_lesson
from .snapshot import Snapshot
from .tabs import TABS
from .worker import Job, Progress, Worker

Result = TypeVar("Result")

PLAY_SECONDS = 0.9

_OPENING = "Finding the blanket and its edges"
_STEPPING = "Running the experiment"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Note:
    """A lesson's few lines, as plain text."""

    title: str
    text: str
    lesson: str | None = None
    """The name of the lesson to go back to."""


class StudyState(traitlets.HasTraits):
    """A study, and how it is being looked at. Views made from one state move together.

    Without a study it opens the paper's own experiment. In a notebook the actions return at once
    and finish in the background; a failure lands in `error` and leaves the study as it was.
    """

    shown = traitlets.Int(0, help="The number of the round on show.")
    chosen = traitlets.Unicode(None, allow_none=True, help="The user's pick for the next step.")
    selected = traitlets.Instance(tuple, allow_none=True, help="The pair looked into.")
    truth = traitlets.Bool(False, help="Whether edges are graded against the true graph.")
    playing = traitlets.Bool(False, help="Whether steps follow one another unasked.")
    busy = traitlets.Bool(False, help="Whether any work is running or waiting.")
    error = traitlets.Unicode(None, allow_none=True, help="The last failure, in plain words.")
    tab = traitlets.Unicode("study", help="The name of the open tab.")
    lesson = traitlets.Unicode("direction", help="The name of the lesson in the Lessons tab.")
    note = traitlets.Instance(Note, allow_none=True, help="Shown above the first screen.")

    _snapshot = traitlets.Instance(Snapshot, allow_none=True)
    _progress = traitlets.Instance(Progress, allow_none=True)
    _visiting = traitlets.Bool(False, help="Whether a link is being opened, with the pages hidden.")

    def __init__(self, study: cl.Study | None = None) -> None:
        super().__init__()
        if not isinstance(study, cl.Study | None):
            raise cl.InputError(
                f"Expected a Study, not {type(study).__name__}. Make one with "
                "cl.Study(network, target)."
            )
        self._study = self._shown_study = study
        self._reference: nx.DiGraph | None = None
        self._link: Mapping[str, str] | None = None
        # So that no other study displaces it for good, even before "Your data" has been opened.
        self._last_of_data: tuple[cl.Study, nx.DiGraph | None] | None = None
        self._first_opening = threading.Lock()
        self._worker = Worker(
            on_busy=lambda busy: self.set_trait("busy", busy),
            on_progress=lambda progress: self.set_trait("_progress", progress),
            on_error=self._fail,
        )
        if study is None:
            # In the background, so that the page can say why a first start is slow.
            self._submit(_OPENING, lambda: self.study)
        else:
            self.refresh()

    @property
    def study(self) -> cl.Study:
        """The live study. After changing it from code, call `refresh`."""
        with self._first_opening:
            if self._study is None:
                self._study = cl.Study(cl.load_network("asia"), "either", cl.Settings.paper())
            return self._study

    def refresh(self) -> None:
        """Show the study's latest round."""
        study = self.study
        snapshot = Snapshot.of(study, self._reference, self._link)
        if study.network is None:
            self._last_of_data = study, self._reference
        with self.hold_trait_notifications():
            if self._shown_study is not study:
                self.selected = self.chosen = None
            self._snapshot, self._shown_study = snapshot, study
            self.shown = len(snapshot.rounds) - 1

    def open(
        self,
        build: Callable[[], cl.Study],
        *,
        reference: nx.DiGraph | None = None,
        note: Note | None = None,
        link: Mapping[str, str] | None = None,
        tab: str | None = "study",
        truth: bool = False,
        shown: int | None = None,
        ended: Callable[[], object] = lambda: None,
    ) -> None:
        """Replace the study with `build()`, made in the background, then turn to `tab`, if any.

        `reference` is an accepted graph, which stands in for the truth in a study of data.
        `link` holds the parameters from which `links.SOURCES` makes the network again.
        `shown` is the round to show, if not the last, and `ended` is as for `run`.
        """

        def show(study: cl.Study) -> None:
            self._study, self._reference, self._link = study, reference, link
            self.note, self.truth = note, truth
            self.refresh()
            if shown is not None:
                self.shown = shown
            self.tab = tab or self.tab

        self._drop_steps()
        self.run(_OPENING, build, show, ended=ended)

    def change(self, label: str, work: Callable[[cl.Study], object]) -> None:
        """Run `work(study)` in the background, then show the study's latest round."""
        self._submit(label, lambda: work(self.study))

    def run(
        self,
        label: str,
        work: Callable[[], Result],
        then: Callable[[Result], object] = lambda result: None,
        *,
        tick: Callable[[], object] = lambda: None,
        ended: Callable[[], object] = lambda: None,
    ) -> None:
        """Run `work` in a thread, with its progress, a Stop button and any error in the page.

        The others may touch widgets: `then` gets the result, `tick` is called a few times a
        second meanwhile, and `ended` comes last, even after a stop or a failure.
        """
        self.error = None
        self._worker.submit(Job(label, work, then, tick=tick, ended=ended))

    def stop(self, label: str) -> None:
        """Abandon the running and waiting jobs that have this label."""
        self._worker.stop(label)

    def step(self) -> None:
        """Run the chosen experiment, or else the recommended one."""
        do, self.chosen = self.chosen, None
        self._submit(_STEPPING, lambda: self._step(do))

    def play(self) -> None:
        """Step until the study is done, or until `pause`."""
        if not self.playing:
            self.playing = True
            self._play_on(delay=0.0)

    def pause(self) -> None:
        """Stop playing, and abandon any work under way."""
        self.playing = False
        self._worker.stop()

    def undo(self) -> None:
        """Take back the latest round, if there is one after round 0."""
        if self.playing:
            self.pause()
        self._submit("Undoing", lambda: self._rewind(max(1, len(self.study.rounds) - 1)))

    def reset(self) -> None:
        """Go back to round 0."""
        self._drop_steps()
        self._submit("Resetting", lambda: self._rewind(1))

    def restart(
        self,
        network: str | None = None,
        target: str | None = None,
        *,
        method: str | None = None,
        **changes: Any,
    ) -> None:
        """Begin a new study with another bundled network, target, method or settings.

        `method` is "paper" or "adaptive". A study of data keeps all its batches.
        """

        def begin() -> None:
            old = self.study
            source, usual_target, settings = old.network, old.target, old.settings
            if network is not None:
                source, usual_target = presets.bundled(network)
                settings = presets.without_names(settings)
            if method is not None:
                settings = presets.switched(settings, method)
            settings = caps.checked(settings.replace(**changes))
            if source is None:
                self._study = old.relearn(target=target or usual_target, settings=settings)
            else:
                self._study = cl.Study(source, target or usual_target, settings)

        def show(_: None) -> None:
            if network is not None:
                self._reference = self._link = self.note = None
            self.refresh()

        self._drop_steps()
        self.run(_OPENING, begin, show)

    @traitlets.validate("shown")
    def _check_shown(self, proposal: Any) -> int:
        last = len(self._snapshot.rounds) - 1 if self._snapshot else 0
        return whole_number("The round", proposal.value, 0, last)

    @traitlets.validate("chosen")
    def _check_chosen(self, proposal: Any) -> str | None:
        return None if proposal.value is None else self._variable(proposal.value)

    @traitlets.validate("selected")
    def _check_selected(self, proposal: Any) -> tuple[str, ...] | None:
        pair = proposal.value
        if pair is not None and not len(pair) == len(set(pair)) == 2:
            raise cl.InputError(f"Select two different variables, not {pair!r}.")
        return pair and tuple(map(self._variable, pair))

    @traitlets.validate("tab")
    def _check_tab(self, proposal: Any) -> str:
        names = [tab.name for tab in TABS]
        if proposal.value not in names:
            raise unknown_name("tab", proposal.value, names)
        return proposal.value

    @traitlets.validate("lesson")
    def _check_lesson(self, proposal: Any) -> str:
        return find_lesson(proposal.value).name

    def _variable(self, name: str) -> str:
        known = self._snapshot.variables if self._snapshot else ()
        if name not in known:
            raise unknown_name("variable", name, known)
        return name

    def _submit(self, label: str, work: Callable[[], object]) -> None:
        self.run(label, work, lambda _: self.refresh())

    def _step(self, do: str | None) -> None:
        caps.check_step(self.study)
        self.study.step(do=do)

    def _play_on(self, delay: float) -> None:
        do = None

        def advance() -> None:
            if not self.study.done:
                self._step(do)

        def then(_: object) -> None:
            self.refresh()
            if job.stopped:
                return
            if self.study.done:
                self.playing = False
            else:
                self._play_on(PLAY_SECONDS)

        if not delay:
            do, self.chosen, self.error = self.chosen, None, None
        job = Job(_STEPPING, advance, then, delay)
        self._worker.submit(job)

    def _drop_steps(self) -> None:
        self.playing = False
        self.chosen = None
        self._worker.stop(_STEPPING)

    def _rewind(self, rounds_kept: int) -> None:
        while len(self.study.rounds) > rounds_kept:
            self.study.undo()

    def _fail(self, error: Exception) -> None:
        self._drop_steps()
        if isinstance(error, cl.InputError):
            self.error = str(error)
        else:
            _log.error("The dashboard could not finish an action.", exc_info=error)
            self.error = f"That did not work ({type(error).__name__}: {error}). The study is kept."
