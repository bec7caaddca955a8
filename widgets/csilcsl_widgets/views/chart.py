"""A view that is one plotly figure."""

from collections.abc import Callable

from csilcsl_widgets.assets import plotly_library, script, stylesheet

from .view import View


class Chart(View):
    """Draws the content's `title` and `figure`. A click on a point shows that round.

    A page fetches plotly.js from the kernel once, where `FigureWidget` sends it with every figure.
    A view whose own script uses plot.js extends this one for that.
    """

    _esm = script("chart.js")
    _css = stylesheet("chart.css")

    def _actions(self) -> dict[str, Callable[..., object]]:
        return {"plotly": self._send_plotly, "show": self._show}

    def _send_plotly(self) -> None:
        self.send({"library": "plotly"}, buffers=[plotly_library()])
