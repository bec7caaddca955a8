"""The target's neighbourhood, with the probability of every edge."""

from collections.abc import Callable
from copy import copy

import csilcsl_core as cl
from csilcsl_core.findings import Pair, regulators_outside
from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.output.exports import export_bytes
from csilcsl_widgets.present.panels import graph_panel
from csilcsl_widgets.present.placement import ring_seats
from csilcsl_widgets.present.predictions import shift_rows

from .view import Content, View


class LocalGraph(View):
    """The posterior over the local set. Click a node to force it next, or an edge to select it.

    Parameters
    ----------
    study : Study or StudyState
        What to show. Views made from one `StudyState` move together.

    Attributes
    ----------
    state : StudyState
        The study, and how it is being looked at.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> study = cl.Study(cl.load_network("chain"), "wet", cl.Settings.paper())
    >>> graph = LocalGraph(study)
    >>> graph.state.truth = True  # marks each edge right, reversed, false or missed
    """

    _esm = script("local_graph.js")
    _css = stylesheet("graph.css", "gauges.css", "local_graph.css")
    _follows = ("shown", "chosen", "truth", "selected", "levels", "answer")

    _notes_on_data: tuple[str, ...] = (
        "On real data an edge can be sure and wrong. The Your data tab checks each.",
    )

    _saves = True

    _seated_for: cl.Posterior | None = None
    _seats: dict[str, float]
    _seats_of_set: dict[frozenset[str], dict[str, float]]
    _arrangement = 0

    def _describe(self, snapshot: Snapshot) -> Content:
        shown = snapshot.rounds[self.state.shown]
        if snapshot.rounds[0].posterior is not self._seated_for:
            self._seated_for = snapshot.rounds[0].posterior
            self._clear_seats()
        self._seat(shown.posterior, regulators_outside(shown, snapshot.data))
        graph = graph_panel(snapshot, shown.number, self._seats, self.state.truth)
        if snapshot.network is None:
            graph["notes"] += self._notes_on_data
        limited = snapshot.settings.forceable_variables
        return graph | {
            "arrangement": self._arrangement,
            "chosen": snapshot.first_forced(self._pick(snapshot)),
            "forceable": None if limited is None else list(limited),
            "selected": self.state.selected,
            "saves": self._saves,
            "asks": self.state.levels is not None,
            "what_if": self._what_if(snapshot),
        }

    def _what_if(self, snapshot: Snapshot) -> Content | None:
        """It belongs to the latest round only."""
        levels, answer = self.state.levels, self.state.answer
        if levels is None or self.state.shown < len(snapshot.rounds) - 1:
            return None
        shifts = shift_rows(answer) if answer and levels and answer.experiment.do else []
        return {"levels": [*map(list, levels.items())], "shifts": shifts}

    def _choose(self, name: str) -> None:
        if self.state.levels is None:
            super()._choose(name)
        else:
            self.state.what_if.toggle(name)

    def _ask(self, on: bool) -> None:
        if self.state.playing:
            self.state.playback.pause()
        (self.state.what_if.open if on else self.state.what_if.close)()

    def _actions(self) -> dict[str, Callable[..., object]]:
        return {
            "choose": self._choose,
            "select": self._select,
            "tidy": self._tidy,
            "what_if": self._ask,
            "save": self._save,
        }

    def _save(self, suffix: str) -> None:
        """The round on show, graded if the truth is on show."""
        state = self.state
        opened, snapshot, shown = state.current.opened, state.snapshot, state.shown
        if opened is None or snapshot is None:
            return
        truth = (snapshot.network or snapshot.reference) if state.truth else None

        def write() -> bytes:
            study = copy(opened.study)
            while len(study.rounds) > shown + 1:
                study.undo()
            return export_bytes(study, f"edges{suffix}", reference=truth)

        stem = f"{snapshot.target}-round-{shown}"
        state.run("Writing the file", write, lambda made: self._offer(stem, suffix, made))

    def _seat(self, posterior: cl.Posterior, outside: list[Pair]) -> None:
        """Those who stay keep their seats. A set seen before sits as it did, if that moves none."""
        members = frozenset([*posterior.nodes, *(pair.cause for pair in outside)])
        before = self._seats_of_set.get(members)
        if before is None or any(self._seats.get(n, seat) != seat for n, seat in before.items()):
            self._seats_of_set[members] = ring_seats(posterior, self._seats, outside)
        self._seats = self._seats_of_set[members]

    def _select(self, pair: list[str]) -> None:
        again = set(pair) == set(self.state.selected or ())
        self.state.selected = None if again else tuple(pair)

    def _clear_seats(self) -> None:
        self._seats, self._seats_of_set = {}, {}
        self._arrangement += 1

    def _tidy(self) -> None:
        self._clear_seats()
        self._update()
