"""The slow findings of a study's last round, worked out in the background."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import traitlets

import csilcsl_core as cl
from csilcsl_core.findings import response_details
from csilcsl_widgets.model.predictions import (
    Advice,
    Goal,
    advice_on,
    goals_of,
    is_number,
    record_of,
)
from csilcsl_widgets.model.state import StudyState
from csilcsl_widgets.present.screens import screen_findings

_LABEL = "Checking the findings"


class Checks(traitlets.HasTraits):
    """What moved, effect sizes, the best setting, the track record, then trust.

    They give way to any other job.
    """

    waiting = traitlets.Int(0, help="How many jobs are to come. It falls as each table arrives.")

    def __init__(self, state: StudyState) -> None:
        super().__init__()
        self._state = state
        self._tables: dict[str, tuple[cl.Posterior, Any]] = {}
        self._findings: dict[str, Callable[[cl.Study], Any]] = {
            "screen": screen_findings,
            "responses": response_details,
            "curves": cl.effect_curves,
            "effects": cl.effects,
            "advice": self._advice,
            "record": record_of,
            "trust": cl.trust,
        }
        self._goal: tuple[str, Goal] | None = None  # with the target that it is for
        self.at_most = 2

    def table(self, name: str, posterior: cl.Posterior) -> Any:
        """The finding, or None until it is worked out."""
        about, table = self._tables.get(name, (None, None))
        return table if about is posterior else None

    def doubted(self, posterior: cl.Posterior) -> list[tuple[str, str]]:
        """The edges that have been found untrustworthy."""
        if (trust := self.table("trust", posterior)) is None:
            return []
        failed = trust[trust.verdict == "untrustworthy"]
        return list(zip(failed.cause, failed.effect, strict=True))

    def start(self) -> None:
        # A knock-out sets no level of its transcript, so a screen's effects are its fold changes.
        unfit = ("curves", "effects") if self._state.study.data.is_screen else ("screen",)
        for name in self._findings:
            if name not in unfit:
                self._submit(name)

    def stop(self) -> bool:
        """Abandon the checks, and say whether any were under way."""
        self._state.stop(_LABEL)
        return self.waiting > 0

    @contextmanager
    def paused(self) -> Iterator[None]:
        """A job that is asked for within goes before the slow checks, which then begin again."""
        interrupted = self.stop()
        yield
        if interrupted:
            self.start()

    def goal_for(self, data: cl.Dataset, target: str) -> Goal:
        """The one that the user gave, while it fits, and else the first on offer."""
        goals, (about, goal) = goals_of(data, target), self._goal or (None, "")
        fits = goal in goals if isinstance(goal, str) else is_number(data, target)
        return goal if about == target and fits else goals[0]

    def aim(self, goal: Goal, at_most: int) -> None:
        self.stop()
        self._goal, self.at_most = (self._state.study.target, goal), at_most
        self._tables.pop("advice", None)
        self.start()

    def now(self, name: str, study: cl.Study) -> Any:
        """The table, computed in this thread unless it is there already."""
        table = self.table(name, study.rounds[-1].posterior)
        return self._findings[name](study) if table is None else table

    def _advice(self, study: cl.Study) -> Advice | None:
        if study.data.is_screen:
            return None
        return advice_on(study, self.goal_for(study.data, study.target), self.at_most)

    def _submit(self, name: str) -> None:
        aim = self._goal, self.at_most

        def work() -> tuple[cl.Posterior, Any]:
            study = self._state.study
            return study.rounds[-1].posterior, self.now(name, study)

        def keep(found: tuple[cl.Posterior, Any]) -> None:
            if name != "advice" or aim == (self._goal, self.at_most):
                self._tables[name] = found

        def ended() -> None:
            self.waiting -= 1

        if self.table(name, self._state.study.rounds[-1].posterior) is None:
            self.waiting += 1
            self._state.run(_LABEL, work, keep, ended=ended)
