"""The entropy that the stop rule watches, round by round."""

from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.present.panels import curve_panel

from .chart import Chart
from .view import Content


class EntropyCurve(Chart):
    """How unsure the study is after each round and, with the truth shown, how wrong."""

    _follows = ("shown", "truth")

    def _describe(self, snapshot: Snapshot) -> Content:
        return curve_panel(snapshot, self.state.shown, self._graded(snapshot))
