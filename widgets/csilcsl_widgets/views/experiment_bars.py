"""Why the next experiment is the one recommended."""

from collections.abc import Callable

from csilcsl_core.planning import find_strategy
from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.model.planning import usual_budget
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.present.narration import advice_in_words
from csilcsl_widgets.present.plans import in_a_line

from .view import Content, View


class ExperimentBars(View):
    """The strategy's score for each variable. Click a bar, or pick any variable, to force it.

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
    >>> bars = ExperimentBars(study)
    >>> bars.state.chosen = "rain"  # as a click on its bar does
    >>> bars.state.step()
    >>> study.rounds[-1].do
    'rain'
    """

    _esm = script("experiment_bars.js")
    _css = stylesheet("experiment_bars.css")
    _follows = ("shown", "chosen", "plan")
    _always_plans = False  # The first screen has room for a budget only where there is a menu.

    def _describe(self, snapshot: Snapshot) -> Content:
        shown = snapshot.rounds[self.state.shown]
        recommendation, menu, plan = shown.recommendation, snapshot.menu, self.state.plan
        local = list(shown.posterior.nodes)
        if menu is not None:
            local = [name for name, each in menu.items() if not each.do or each.do.keys() & local]
        budget = self.state.planning.budget
        budget = usual_budget(snapshot.settings) if budget is None else budget
        reason, cautions = advice_in_words(recommendation)
        return {
            "scores": [[name, float(score)] for name, score in recommendation.scores.items()],
            "unit": find_strategy(snapshot.settings.strategy).unit,
            "reason": reason,
            "cautions": cautions,
            "local_set": local,
            "forceable": sorted(snapshot.forceable if menu is None else menu, key=str.lower),
            "verb": "Force" if menu is None else "Run",
            "recommended": next(iter(recommendation.scores), None),
            "budget": budget if menu or self._always_plans else None,
            "plan": "" if plan is None else f"The plan: {in_a_line(plan)}",
            "chosen": self._pick(snapshot),
        }

    def _actions(self) -> dict[str, Callable[..., object]]:
        return {"choose": self._choose, "plan": self.state.planning.make}
