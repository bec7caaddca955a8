"""Why the next experiment is the one recommended."""

from collections.abc import Callable

from csilcsl_core.planning import find_strategy
from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.model.snapshot import Snapshot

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
    _follows = ("shown", "chosen")

    def _describe(self, snapshot: Snapshot) -> Content:
        shown = snapshot.rounds[self.state.shown]
        recommendation = shown.recommendation
        return {
            "scores": [[name, float(score)] for name, score in recommendation.scores.items()],
            "unit": find_strategy(snapshot.settings.strategy).unit,
            "reason": recommendation.reason,
            "cautions": list(recommendation.cautions),
            "local_set": list(shown.posterior.nodes),
            "forceable": sorted(snapshot.forceable, key=str.lower),
            "recommended": recommendation.do,
            "chosen": self._pick(snapshot),
        }

    def _actions(self) -> dict[str, Callable[..., object]]:
        return {"choose": self._choose}
