"""How to move the target, and how the predictions have fared so far."""

from collections.abc import Callable

import csilcsl_core as cl
from csilcsl_core.errors import real_number, whole_number
from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.model.knobs import levels_in
from csilcsl_widgets.model.predictions import Goal, goals_of, is_number
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.output.pages import figure
from csilcsl_widgets.present import track_record
from csilcsl_widgets.present.predictions import advice_shown, goal_text
from csilcsl_widgets.views.view import Content

from .steps_view import WorkflowView
from .workflow import Workflow

_MOST_GOALS, _MOST_VARIABLES = 40, 5


class DataMoves(WorkflowView):
    _esm = script("data_moves.js")
    _css = stylesheet("figures.css", "gauges.css", "moves.css")

    def __init__(self, workflow: Workflow) -> None:
        super().__init__(workflow)
        workflow.checks.observe(self._update, "waiting")

    def _describe(self, snapshot: Snapshot) -> Content:
        if self.workflow.current is None:
            return {}
        checks, posterior = self.workflow.checks, snapshot.rounds[-1].posterior
        data, target = snapshot.data, snapshot.target
        advice, record = checks.table("advice", posterior), checks.table("record", posterior)
        shown = None if record is None else track_record.shown(record, data, target)
        numeric = is_number(data, target)
        return {
            "target": target,
            "is_screen": data.is_screen,
            "goals": [
                [g, goal_text(g, target, numeric)] for g in goals_of(data, target)[:_MOST_GOALS]
            ],
            "is_number": numeric,
            "goal": checks.goal_for(data, target),
            "at_most": checks.at_most,
            "most": _MOST_VARIABLES if snapshot.menu is None else 0,
            "advice": figure("advice", advice_shown(advice) | {"acts": True}) if advice else "",
            "record": figure("track_record", shown) if shown else "",
            "checking": checks.waiting > 0,
        }

    def _actions(self) -> dict[str, Callable[..., object]]:
        return {"aim": self._aim, "confirm": self._confirm, "try": self._try}

    def _aim(self, goal: Goal, at_most: int) -> None:
        goal = goal if isinstance(goal, str) else real_number("The goal", goal, -1e300, 1e300)
        at_most = whole_number("The number of variables", at_most, 1, _MOST_VARIABLES)
        self.workflow.checks.aim(goal, at_most)

    def _experiment(self, cause: int | None = None) -> cl.Experiment:
        advice = self.workflow.checks.table("advice", self.state.study.rounds[-1].posterior)
        if advice is None:
            raise cl.InputError("The best setting is still being worked out.")
        return (advice.moves[0].answer if cause is None else advice.causes[cause]).experiment

    def _try(self, cause: int | None = None) -> None:
        goal = self.workflow.checks.goal_for(self.state.study.data, self.state.study.target)
        self.state.what_if.try_out(levels_in(self._experiment(cause)), goal)

    def _confirm(self) -> None:
        best = self._experiment()
        with self.workflow.checks.paused():
            self.state.planning.make(best.cost, confirm=best)
