"""Levels to try out, and what they are predicted to do."""

from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache, partial

from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.model.knobs import Knob, knob_of, treatments_of
from csilcsl_widgets.model.predictions import goals_of, is_number
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.present.predictions import goal_text, part_rows, shift_rows

from .view import Content, View

_MOST_GOALS = 40


class WhatIfPanel(View):
    """It takes no room until What if is opened, from the graph."""

    _esm = script("what_if.js")
    _css = stylesheet("gauges.css", "what_if.css")
    _follows = ("levels", "answer", "pondering")

    _read: Snapshot | None = None
    _knob: Callable[[str], Knob]
    _choices: Content

    def _describe(self, snapshot: Snapshot) -> Content:
        levels, answer = self.state.levels, self.state.answer
        if levels is None:
            return {"open": False}
        if snapshot is not self._read:
            self._read_rows(snapshot)
        is_telling = answer is not None and bool(answer.experiment.do) and bool(levels)
        ran = answer is not None and answer.was_run
        return self._choices | {
            "open": True,
            "knobs": [asdict(self._knob(name)) | {"level": x} for name, x in levels.items()],
            "shifts": shift_rows(answer) if answer and is_telling else [],
            "parts": part_rows(answer) if answer and is_telling else [],
            "ran": len(snapshot.data) - answer.after.rows if answer and ran else 0,
            "stale": answer is None or answer.experiment.levels != levels,
            "pondering": self.state.pondering,
            "simulated": snapshot.network is not None,
        }

    def _read_rows(self, snapshot: Snapshot) -> None:
        """Once for each round, and not at each move of a slider."""
        data, target = snapshot.data, snapshot.target
        numeric = is_number(data, target)
        self._read, self._knob = snapshot, lru_cache(partial(knob_of, data))
        names = *treatments_of(data), *sorted(snapshot.forceable, key=str.lower)
        goals = () if data.is_screen else goals_of(data, target)[:_MOST_GOALS]
        self._choices = {
            "forceable": [*dict.fromkeys(names)],
            "goals": [[goal, goal_text(goal, target, numeric)] for goal in goals],
        }

    def _actions(self) -> dict[str, Callable[..., object]]:
        what_if = self.state.what_if
        return {
            "toggle": what_if.toggle,
            "set": self._set,
            "aim": what_if.aim,
            "close": what_if.close,
        }

    def _set(self, name: str, level: str) -> None:
        if name in (levels := self.state.levels or {}):
            self.state.what_if.try_out(levels | {name: level})
