"""The studies that have been on show. Opening another never destroys one."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from uuid import uuid4

import networkx as nx

import csilcsl_core as cl

from .lessons.opened import Note

MOST_REMEMBERED = 8
"""Besides those set aside. The browser's Back makes an older simulation again from its address."""
MOST_SET_ASIDE = 10


@dataclass(eq=False)
class OpenedStudy:
    """A study, with all that the page keeps beside it."""

    study: cl.Study
    reference: nx.DiGraph | None = None
    link: Mapping[str, str] | None = None
    note: Note | None = None
    truth: bool = False
    own: bool = False
    """Whether it holds the user's data or came from their file, so that nothing can remake it."""
    revises: str | None = None
    """The key of the study whose batches it has learned again."""
    key: str = field(default_factory=lambda: uuid4().hex)
    saved: cl.Round | None = None
    """Its last round when it was last saved to a file, or read from one."""
    compares: bool = True
    """Whether an earlier run of the same question is drawn beside it."""
    versus: cl.Study | None = None
    """The run that its link compares it with."""
    lesson: str | None = field(init=False)
    """The lesson that it belongs to. It is compared only with that lesson's other studies."""
    other_method: cl.Settings | None = None
    """The settings that the last switch of method left behind, for a switch back."""
    was_reset: bool = False
    successor: "tuple[cl.Round, OpenedStudy] | None" = None
    """Its last round when Undo came back to it, and the study that Undo left."""
    saved_plan: cl.Plan | None = field(init=False)
    _longest: cl.Study | None = None

    def __post_init__(self) -> None:
        self.own |= self.study.network is None
        self.saved_plan = self.study.last_plan if self.saved else None
        self.reference = self.reference or self.study.reference
        self.lesson = self.note.lesson if self.note else None

    @property
    def unsaved(self) -> bool:
        study = self.study
        is_saved = self.saved is study.rounds[-1] and self.saved_plan is study.last_plan
        return self.own and not (is_saved and self.reference is study.reference)

    @property
    def undone(self) -> tuple[cl.Round, ...]:
        """The rounds that were taken back, until a new round takes their place."""
        rounds, longer = self.study.rounds, self._longest.rounds if self._longest else ()
        continues = len(longer) > len(rounds) and longer[len(rounds) - 1] is rounds[-1]
        return longer[len(rounds) :] if continues else ()

    def rewind(self, rounds_kept: int) -> None:
        if not self.undone:
            self._longest = copy(self.study)
        self.was_reset = False
        _cut(self.study, rounds_kept)

    def reset(self) -> None:
        self._longest, self.was_reset = copy(self.study), True
        _cut(self.study, 1)

    def redo(self, count: int) -> None:
        if self._longest and self.undone:
            self.study = _cut(copy(self._longest), len(self.study.rounds) + count)
            self.was_reset = False

    def asks_the_same_as(self, other: "OpenedStudy") -> bool:
        """Whether both simulate one target of one network, with the same variables hidden."""
        ours, theirs = self.study, other.study
        if ours.network is None or theirs.network is None:
            return False
        typed_alike = self.link is not None and self.link == other.link
        return (
            (ours.given_network is theirs.given_network or typed_alike)
            and ours.network.variables == theirs.network.variables
            and ours.target == theirs.target
        )


class History:
    """The studies that are no longer on show, the latest first.

    The user's own are set aside, and stay until the user discards them. Of the others, only the
    last few are remembered.
    """

    def __init__(self) -> None:
        self.earlier: list[OpenedStudy] = []
        self.set_aside: list[OpenedStudy] = []

    def add(self, opened: OpenedStudy, *, superseded: bool) -> None:
        self.earlier.insert(0, opened)
        if opened.own and not superseded:
            self.set_aside.insert(0, opened)
        others = [each for each in self.earlier if each not in self.set_aside]
        if len(others) > MOST_REMEMBERED:
            # Many clicks on the map must not push out a study that has rounds.
            self.remove(min(others[:0:-1], key=lambda each: len(each.study.rounds) > 1))

    def remove(self, opened: OpenedStudy) -> None:
        self.earlier = [each for each in self.earlier if each is not opened]
        self.set_aside = [each for each in self.set_aside if each is not opened]

    def find(self, key: str) -> OpenedStudy | None:
        return next((each for each in self.earlier if each.key == key), None)

    def previous_run(self, opened: OpenedStudy) -> cl.Study | None:
        """The latest other study of the same question that got anywhere."""
        peers = (each for each in self.earlier if each.lesson == opened.lesson)
        runs = (each.study for each in peers if each.asks_the_same_as(opened))
        return opened.versus or next((run for run in runs if len(run.rounds) > 1 or run.done), None)

    def check_room(self) -> None:
        """Refuse one more study of the user's own, rather than drop an old one."""
        if len(self.set_aside) >= MOST_SET_ASIDE:
            raise cl.InputError(
                f"{len(self.set_aside)} studies are set aside, which is the most that the page "
                "holds. Under Data, download one and discard it."
            )


def _cut(study: cl.Study, rounds_kept: int) -> cl.Study:
    while len(study.rounds) > rounds_kept:
        study.undo()
    return study
