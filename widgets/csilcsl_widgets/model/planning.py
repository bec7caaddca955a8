"""The plan for the next round, which belongs to the round that it was made after."""

import statistics

import traitlets

import csilcsl_core as cl

from .current import CurrentStudy
from .jobs import Jobs
from .worker import Job

_USUAL_EXPERIMENTS = 4


class Planning(traitlets.HasTraits):
    plan = traitlets.Instance(cl.Plan, allow_none=True, help="None until one is asked for.")
    budget: float | None = None
    """The last one asked for in this study."""

    def __init__(self, current: CurrentStudy, jobs: Jobs) -> None:
        super().__init__()
        self._current, self._jobs = current, jobs
        self._after: cl.Round | None = None
        current.observe(self._drop_if_outdated, "snapshot")
        current.observe(lambda change: setattr(self, "budget", None), "opened")

    def make(self, budget: float) -> None:
        def work() -> tuple[cl.Round, cl.Plan]:
            study = self._current.study
            return study.rounds[-1], study.plan(budget)

        def show(made: tuple[cl.Round, cl.Plan]) -> None:
            # An equal tuple would pass for no change, though its budget and forecast are new.
            self.plan, self.budget = None, budget
            self._after, self.plan = made
            self._drop_if_outdated()

        self._jobs.error = None
        self._jobs.submit(Job("Planning the round", work, show))

    def _drop_if_outdated(self, change: object = None) -> None:
        if self.plan is not None and self._current.study.rounds[-1] is not self._after:
            self.plan = self._after = None


def usual_budget(settings: cl.Settings) -> float:
    """The price of a few typical experiments."""
    costs = [each.cost for each in settings.experiments or ()]
    return _USUAL_EXPERIMENTS * statistics.median(costs or [1.0])
