"""The entropy that the stop rule watches, round by round."""

from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.present.panels import curve_panel

from .chart import Chart
from .view import Content


class EntropyCurve(Chart):
    """How unsure the study is after each round and, with the truth shown, how wrong.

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
    >>> curve = EntropyCurve(study)
    >>> curve.state.truth = True  # adds the errors
    """

    _follows = ("shown", "truth")

    def _describe(self, snapshot: Snapshot) -> Content:
        return curve_panel(snapshot, self.state.shown, self._graded(snapshot))
