"""A researcher's visit: the files being read, the study made from them, and those set aside.

The study on show is the dashboard's own, so that every tab works on it. When something else takes
its place there, it goes on the shelf.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx
import traitlets

import csilcsl_core as cl
from csilcsl_core.support import parse_edges
from csilcsl_widgets.model import caps
from csilcsl_widgets.model.lessons.opened import Note
from csilcsl_widgets.model.state import StudyState
from csilcsl_widgets.model.uploads import Upload

from .checks import Checks
from .reading import Preview, Reading, preview

TAB = "your_data"
SHELF_SIZE = 3

_READING = "Reading the files"


@dataclass(frozen=True, eq=False)
class DataStudy:
    study: cl.Study
    reference: nx.DiGraph | None


class Workflow(traitlets.HasTraits):
    step = traitlets.Enum(("data", "question", "findings", "batch"), "data")
    current = traitlets.Instance(
        DataStudy, allow_none=True, help="The user's study, while on show."
    )
    shelf = traitlets.Tuple(help="Studies set aside, the latest first.")
    draft = traitlets.Instance(Preview, allow_none=True, help="The files of a first study.")
    batch = traitlets.Instance(Preview, (), help="The files of the next round.")

    def __init__(self, state: StudyState) -> None:
        super().__init__()
        self.state = state
        self.checks = Checks(state)
        self.learned_from: Preview | None = None
        """The draft that the study came from. Until a batch is added, it can be read otherwise."""
        self._opening: tuple[cl.Study, Callable[[], object]] | None = None
        state.observe(self._follow, "snapshot")
        state.observe(self._check, "tab")
        self.observe(self._check, "step")
        self._follow()
        if self.current:
            self.step = "findings"
        elif state.current.last_of_data:
            self.shelf = (DataStudy(*state.current.last_of_data),)

    @property
    def study(self) -> cl.Study:
        if self.current is None:
            raise cl.InputError("There is no study of your data yet. Begin with your files.")
        return self.current.study

    @property
    def unlearned(self) -> Preview | None:
        """The draft, unless the study already stands for it."""
        return None if self.draft is self.learned_from else self.draft

    def read(self, change: Callable[[Reading], Reading], *, later: bool = False) -> None:
        """Change the files or the choices of the draft, or of a `later` batch, and read again."""

        def work() -> Preview:
            if later:
                return preview(change(self.batch.reading), self.study.data)
            return preview(change((self.draft or Preview()).reading))

        def show(result: Preview) -> None:
            if not later and not result.reading.files:
                self.learned_from = None
            self.set_trait("batch" if later else "draft", result)

        self.run(_READING, work, show)

    def start_over(self) -> None:
        self.learned_from = None
        self.draft, self.step = Preview(), "data"

    def go_on(self) -> None:
        """Turn to the question, unless a reading that is still under way finds a problem."""

        def turn(_: None) -> None:
            if self.draft is None or self.draft.data is not None:
                self.step = "question"

        self.run(_READING, lambda: None, turn)

    def learn(self, target: str, **changes: Any) -> None:
        """Study the draft, or else learn all batches again with this target and these settings."""
        # In its turn, so that it never learns from a reading that is about to be replaced.
        self.run(_READING, lambda: None, lambda _: self._learn(target, changes))

    def rebin(self, bins: Any) -> None:
        self._relearn(lambda: self.read(lambda reading: reading, later=True), bins=bins)

    def reopen(self, file: Upload) -> None:
        def load() -> cl.Study:
            study = cl.Study.load(file.opened())
            caps.checked(study.settings)
            caps.check("rows", len(study.data))
            caps.check("rounds", len(study.rounds) - 1)
            return study

        self._open(load, None, self._turn_to_other)

    def resume(self, place: int) -> None:
        kept = self.shelf[place]

        def arrived() -> None:
            self.shelf = tuple(each for each in self.shelf if each is not kept)
            self._turn_to_other()

        self._open(lambda: kept.study, kept.reference, arrived)

    def add_batch(self) -> None:
        def add() -> None:
            # Looked up only now, after any reading that was still under way.
            if self.batch.data is None:
                raise cl.InputError(self.batch.problem or "Choose the files of the batch first.")
            caps.check("rounds", len(self.study.rounds))
            caps.check("rows", len(self.study.data) + len(self.batch.data))
            self.study.add(self.batch.data)

        def show(_: None) -> None:
            self.state.refresh()
            self.batch, self.step = Preview(), "findings"

        self.run("Learning from the new rows", add, show)

    def undo(self) -> None:
        self.checks.stop()
        self.state.undo()

    def compare(self, reference: str | Upload) -> None:
        """Grade against typed edges or a file. Empty text takes the reference away."""
        study = self.study

        def read() -> nx.DiGraph | None:
            if isinstance(reference, Upload):
                return cl.reference_graph(reference.opened(), study.data.variables)
            # Parsed here, because reference_graph would take some texts for a path.
            edges = parse_edges("the reference", reference)
            return cl.reference_graph(edges, study.data.variables) if edges else None

        def show(graph: nx.DiGraph | None) -> None:
            if study.network is None:
                self._open(lambda: study, graph, truth=graph is not None)

        self.run("Reading the reference", read, show)

    def run(self, label: str, work: Callable[[], Any], then: Callable[[Any], object]) -> None:
        """A job that goes before the slow checks, which then begin again."""
        interrupted = self.checks.stop()
        self.state.run(label, work, then)
        if interrupted:
            self._check()

    def _learn(self, target: str, changes: dict[str, Any]) -> None:
        draft, revised = self.unlearned, self.learned_from is not None
        if draft is None:
            settings = caps.checked(self.study.settings.replace(**changes))
            self._relearn(lambda: self.set_trait("step", "findings"), target, settings=settings)
            return
        if (data := draft.data) is None:
            raise cl.InputError(draft.problem or "There are no rows yet. Begin with your files.")
        usual = self.study.settings if revised else _usual_settings()
        settings = caps.checked(usual.replace(**changes))
        reference = self.current.reference if revised and self.current else None
        if reference is not None and not set(data.variables).issuperset(reference):
            reference = None

        def arrived() -> None:
            if not revised:
                self._shelve()
            self.learned_from, self.batch, self.step = draft, Preview(), "findings"

        self._open(lambda: cl.Study(data, target, settings), reference, arrived)

    def _relearn(
        self, arrived: Callable[[], object], target: str | None = None, **how: Any
    ) -> None:
        reference = self.current.reference if self.current else None
        self._open(
            lambda: self.study.relearn(target=target, **how), reference, arrived, self.state.truth
        )

    def _open(
        self,
        build: Callable[[], cl.Study],
        reference: nx.DiGraph | None,
        arrived: Callable[[], object] = lambda: None,
        truth: bool = False,
    ) -> None:
        def made() -> cl.Study:
            self._opening = build(), arrived
            return self._opening[0]

        self.checks.stop()
        self.state.open(made, reference=reference, truth=truth, tab=None)

    def _turn_to_other(self) -> None:
        self._shelve()
        self.draft, self.batch, self.step = None, Preview(), "findings"

    def _shelve(self) -> None:
        if self.current is not None:
            self.shelf = (self.current, *self.shelf)[:SHELF_SIZE]
        self._forget_source()
        self.current = None

    def _forget_source(self) -> None:
        if self.draft is self.learned_from:
            self.draft = None
        self.learned_from = None

    def _follow(self, change: object = None) -> None:
        if (snapshot := self.state.snapshot) is None:
            return
        study, (opened, arrived) = self.state.study, self._opening or (None, None)
        networks: Sequence[object] = None, self.current and self.current.study.network
        with self.hold_trait_notifications():
            if study is opened and arrived:
                self._opening = None
                arrived()
            if study is opened or study.network in networks:
                self.current = DataStudy(study, snapshot.reference)
                if len(snapshot.rounds) > 1:
                    self._forget_source()
            elif self.current is not None:
                words = f"Your study of {self.study.target} is waiting under Your data."
                self._shelve()
                self.batch, self.step = Preview(), "data"
                self.state.note = self.state.note or Note("Nothing is lost", words)
        self._check()

    def _check(self, change: object = None) -> None:
        if self.current is None or (self.state.tab, self.step) != (TAB, "findings"):
            self.checks.stop()
            return
        if (snapshot := self.state.snapshot) is not None:
            self.state.shown = len(snapshot.rounds) - 1
        self.checks.start()


def _usual_settings() -> cl.Settings:
    usual = cl.Settings()
    return usual.replace(
        max_local=min(usual.max_local, caps.cap("local_set") or usual.max_local),
        max_rounds=min(usual.max_rounds, caps.cap("rounds") or usual.max_rounds),
    )
