"""A researcher's visit: the files being read, and the study made from them.

The study on show is the dashboard's own, so that every tab works on it. When something else takes
its place there, the state's history sets it aside.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import networkx as nx
import traitlets

import csilcsl_core as cl
from csilcsl_core.data import renames_of
from csilcsl_core.support import parse_edges
from csilcsl_widgets.model import caps
from csilcsl_widgets.model.history import OpenedStudy
from csilcsl_widgets.model.state import StudyState
from csilcsl_widgets.model.uploads import Upload

from .checks import Checks
from .preview import Preview, preview
from .reading import Reading

TAB = "your_data"

_READING = "Reading the files"


class Workflow(traitlets.HasTraits):
    step = traitlets.Enum(("data", "question", "findings", "batch"), "data")
    current = traitlets.Instance(OpenedStudy, allow_none=True, help="The user's study, if on show.")
    draft = traitlets.Instance(Preview, allow_none=True, help="The files of a first study.")
    learned_from = traitlets.Instance(
        Preview, allow_none=True, help="The draft that the study came from, if it can still change."
    )
    batch = traitlets.Instance(Preview, (), help="The files of the next round.")
    times_learned = traitlets.Int(help="How often the question's answers were put in force.")
    answers_changed = traitlets.Bool(help="Whether the question's form differs from the study's.")

    def __init__(self, state: StudyState) -> None:
        super().__init__()
        self.state = state
        self.checks = Checks(state)
        self._later_files: dict[int, Reading] = {}
        """By round: the batches added since the draft was changed, to be read like it."""
        state.observe(self._follow, "snapshot")
        state.observe(self._check, "tab")
        self.observe(self._check, "step")
        self._follow()

    @property
    def opened(self) -> OpenedStudy:
        if self.current is None:
            raise cl.InputError("There is no study of your data yet. Begin with your files.")
        return self.current

    @property
    def study(self) -> cl.Study:
        return self.opened.study

    @property
    def unlearned(self) -> Preview | None:
        """The draft, unless the study already stands for it."""
        return None if self.draft is self.learned_from else self.draft

    def read(self, change: Callable[[Reading], Reading], *, later: bool = False) -> None:
        """Change the files or the choices of the draft, or of a `later` batch, and read again."""

        def work() -> Preview:
            if later:
                return preview(change(self.batch.reading), self.study.data, self.batch)
            return preview(change((self.draft or Preview()).reading), None, self.draft)

        def show(result: Preview) -> None:
            if not later and not result.reading.files:
                self.learned_from = None
            self.set_trait("batch" if later else "draft", result)

        self.run(_READING, work, show)

    def start_over(self) -> None:
        self.learned_from = None
        self.draft, self.step = Preview(), "data"

    def drop_changes(self) -> None:
        self.draft = self.learned_from
        self._follow()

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
        self._revise(lambda: self.study.relearn(bins=bins))

    def correct(self, **corrections: Any) -> None:
        self._revise(lambda: self.study.correct(**corrections))

    def reopen(self, file: Upload) -> None:
        def load() -> OpenedStudy:
            self.state.current.history.check_room()
            study = cl.Study.load(file.opened())
            caps.checked(study.settings)
            caps.check("rows", len(study.data))
            caps.check("rounds", len(study.rounds) - 1)
            return OpenedStudy(
                study, truth=study.reference is not None, own=True, saved=study.rounds[-1]
            )

        self.resume(load)

    def resume(self, find: Callable[[], OpenedStudy]) -> None:
        self._open(find, lambda: self.set_trait("draft", None))

    def add_batch(self) -> None:
        asked_at = len(self.study.rounds)

        def add() -> None:
            # Looked up only now, after any reading that was still under way.
            if not self.batch.reading.files and len(self.study.rounds) > asked_at:
                return  # The same files were sent off twice.
            if self.batch.data is None:
                raise cl.InputError(self.batch.problem or "Choose the files of the batch first.")
            for _, name in self.batch.unsaid:
                raise cl.InputError(f"Say what was forced in {name}, or that it is only observed.")
            if self.batch.doubt:
                raise cl.InputError(self.batch.doubt)
            caps.check("rounds", len(self.study.rounds))
            caps.check("rows", len(self.study.data) + len(self.batch.data))
            # Reading left out the repeats, and asked about the units.
            record = self.study.add(self.batch.data, repeats=True, same_units=True)
            self._later_files[record.number] = self.batch.reading

        def show(_: None) -> None:
            self.state.refresh()
            self.batch, self.step = Preview(), "findings"

        self.run("Learning from the new rows", add, show)

    def undo(self, number: int) -> None:
        """Take back the batch of this round. Asked twice, it still takes back one."""

        def take_back() -> None:
            if 0 < number == len(self.study.rounds) - 1:
                self.opened.rewind(number)

        self.run("Undoing", take_back, lambda _: self.state.refresh())

    def redo(self) -> None:
        self.run("Redoing", lambda: self.opened.redo(1), lambda _: self.state.refresh())

    def compare(self, reference: str | Upload) -> None:
        """Grade against typed edges or a file. Empty text takes the reference away."""
        opened, study = self.opened, self.study

        def read() -> nx.DiGraph | None:
            if isinstance(reference, Upload):
                return cl.reference_graph(reference.opened(), study.data.variables)
            # Parsed here, because reference_graph would take some texts for a path.
            edges = parse_edges("the reference", reference)
            return cl.reference_graph(edges, study.data.variables) if edges else None

        def show(graph: nx.DiGraph | None) -> None:
            if study.network is None:
                opened.reference = graph
                self.state.refresh()
                self.state.truth = graph is not None

        self.run("Reading the reference", read, show)

    def run(self, label: str, work: Callable[[], Any], then: Callable[[Any], object]) -> None:
        """A job that goes before the slow checks, which then begin again."""
        interrupted = self.checks.stop()
        self.state.run(label, work, then)
        if interrupted:
            self._check()

    def _learn(self, target: str, changes: dict[str, Any]) -> None:
        draft, revised = self.unlearned, self.learned_from is not None
        usual = self.study.settings if draft is None or revised else _usual_settings()
        settings = caps.checked(usual.replace(**changes))

        def arrived() -> None:
            self.learned_from, self.step = draft or self.learned_from, "findings"
            self._follow()
            self.times_learned += 1

        if draft is None:
            self._revise(lambda: self.study.relearn(target=target, settings=settings), arrived)
        elif (data := draft.data) is None or draft.doubt:
            cause = draft.problem or draft.doubt
            raise cl.InputError(cause or "There are no rows yet. Begin with your files.")
        elif revised:
            self._revise(lambda: self._with_batches(cl.Study(data, target, settings)), arrived)
        else:
            self.state.current.history.check_room()
            self._open(lambda: OpenedStudy(cl.Study(data, target, settings)), arrived)

    def _with_batches(self, study: cl.Study) -> cl.Study:
        """`study`, of the first files read another way, with every later batch read like them."""
        for before, record in pairwise(self.study.rounds):
            if files := self._later_files.get(record.number):
                study.add(files.read(study.data), repeats=True, same_units=True)
            else:  # It was added from code, where any repeats were meant.
                rows = self.study.data.take(slice(before.rows, record.rows))
                study.add(rows, repeats=True, same_units=True)
        return study

    def _revise(
        self, build: Callable[[], cl.Study], arrived: Callable[[], object] = lambda: None
    ) -> None:
        """Put `build()`, which holds all the same batches, in the study's place."""

        def revision() -> OpenedStudy:
            old, study = self.opened, build()
            study.reference = old.reference and _carried(old.reference, old.study.data, study.data)
            return OpenedStudy(study, truth=self.state.truth, own=True, revises=old.key)

        def read_batch_again() -> None:
            arrived()
            if self.batch.reading.files:
                self.read(lambda reading: reading, later=True)

        self._open(revision, read_batch_again)

    def _open(self, build: Callable[[], OpenedStudy], arrived: Callable[[], object]) -> None:
        self.checks.stop()
        self.state.open(build, tab=None, then=arrived)

    def _forget_source(self) -> None:
        if self.draft is self.learned_from:
            self.draft = None
        self.learned_from, self._later_files = None, {}

    def _follow(self, change: object = None) -> None:
        if (opened := self.state.current.opened) is None:
            return
        old, new = self.current, opened if opened.own else None
        with self.hold_trait_notifications():
            if new is not old and not (new and old and new.revises == old.key):
                self._forget_source()
                self.batch, self.step = Preview(), "findings" if new else "data"
            elif len(opened.study.rounds) > 1 and self.unlearned is None:
                # From here on, the Data step shows the rows of all batches.
                self._forget_source()
            self.current = new
        self._check()

    def _check(self, change: object = None) -> None:
        if self.current is None or (self.state.tab, self.step) != (TAB, "findings"):
            self.checks.stop()
            return
        if (snapshot := self.state.snapshot) is not None:
            self.state.shown = len(snapshot.rounds) - 1
        self.checks.start()


def _carried(reference: nx.DiGraph, old: cl.Dataset, new: cl.Dataset) -> nx.DiGraph:
    """The reference under the columns' new names, and without those that are gone."""
    header_of = {name: header for header, name in renames_of(old).items()}
    headers = {name: header_of.get(name, name) for name in reference}
    names = {name: renames_of(new).get(header, header) for name, header in headers.items()}
    return nx.relabel_nodes(reference, names).subgraph(new.variables).copy()


def _usual_settings() -> cl.Settings:
    usual = cl.Settings()
    return usual.replace(
        max_local=min(usual.max_local, caps.cap("local_set") or usual.max_local),
        max_rounds=min(usual.max_rounds, caps.cap("rounds") or usual.max_rounds),
    )
