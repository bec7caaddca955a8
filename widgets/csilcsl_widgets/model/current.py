"""The study on show, and how it is being looked at."""

import threading
from collections.abc import Mapping
from typing import Any

import networkx as nx
import traitlets

import csilcsl_core as cl
from csilcsl_core.errors import unknown_name, whole_number

from .snapshot import Snapshot


class CurrentStudy(traitlets.HasTraits):
    """Jobs change the live study in a thread. Views read `snapshot`, which `refresh` renews."""

    snapshot = traitlets.Instance(Snapshot, allow_none=True, help="None until round 0 is there.")
    shown = traitlets.Int(0, help="The number of the round on show.")
    chosen = traitlets.Unicode(None, allow_none=True, help="The user's pick for the next step.")
    selected = traitlets.Instance(tuple, allow_none=True, help="The pair looked into.")
    truth = traitlets.Bool(False, help="Whether edges are graded against the true graph.")

    def __init__(self, study: cl.Study | None) -> None:
        super().__init__()
        self._study = study
        self._first_opening = threading.Lock()
        self.reference: nx.DiGraph | None = None
        self.link: Mapping[str, str] | None = None
        self.shown_study = study
        """The study that `snapshot` was taken of."""
        self.last_of_data: tuple[cl.Study, nx.DiGraph | None] | None = None
        """So that no other study displaces it for good, even before "Your data" is opened."""

    @property
    def study(self) -> cl.Study:
        with self._first_opening:
            if self._study is None:
                self._study = cl.Study(cl.load_network("asia"), "either", cl.Settings.paper())
            return self._study

    def replace(
        self, study: cl.Study, reference: nx.DiGraph | None, link: Mapping[str, str] | None
    ) -> None:
        self._study, self.reference, self.link = study, reference, link
        self.refresh()

    def refresh(self) -> None:
        study = self.study
        snapshot = Snapshot.of(study, self.reference, self.link)
        if study.network is None:
            self.last_of_data = study, self.reference
        with self.hold_trait_notifications():
            if self.shown_study is not study:
                self.selected = self.chosen = None
            self.snapshot, self.shown_study = snapshot, study
            self.shown = len(snapshot.rounds) - 1

    @traitlets.validate("shown")
    def _check_shown(self, proposal: Any) -> int:
        last = len(self.snapshot.rounds) - 1 if self.snapshot else 0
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

    def _variable(self, name: str) -> str:
        known = self.snapshot.variables if self.snapshot else ()
        if name not in known:
            raise unknown_name("variable", name, known)
        return name
