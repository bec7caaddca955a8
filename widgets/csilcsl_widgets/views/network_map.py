"""The map of every variable."""

from collections.abc import Callable
from typing import ClassVar

import traitlets

from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.present.graph_content import advised_variable
from csilcsl_widgets.present.placement import map_points

from .view import Content, View


class NetworkMap(View):
    """The whole network, where a click picks the target.

    Its links are the true ones, so their directions show only with the truth. On bare data, or
    with `arcs` false, it has no links and its places say nothing about them.

    Parameters
    ----------
    study : Study or StudyState
        What to show. Views made from one `StudyState` move together.

    Attributes
    ----------
    state : StudyState
        The study, and how it is being looked at.
    arcs : bool
        Whether to draw the true network's links. True at first.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> study = cl.Study(cl.load_network("chain"), "wet", cl.Settings.paper())
    >>> overview = NetworkMap(study)
    >>> overview.arcs = False  # gives nothing away
    """

    _esm = script("network_map.js")
    _css = stylesheet("network_map.css")
    _follows: ClassVar[tuple[str, ...]] = ("shown", "truth", "chosen")

    arcs = traitlets.Bool(True, help="Whether to draw the true network's links.")

    _geography = traitlets.Dict(help="Apart from the content, so steps do not resend it.").tag(
        sync=True
    )
    _mapped: object = None

    @traitlets.observe("arcs")
    def _redraw(self, change: object) -> None:
        self._update()

    def _describe(self, snapshot: Snapshot) -> Content:
        names, network = snapshot.variables, snapshot.network
        arcs: list[tuple[str, str]] = []
        hidden: tuple[str, ...] = ()
        if network is not None and self.arcs:
            arcs = list((network.graph if self.state.truth else network.visible_graph).edges)
            hidden = network.hidden if self.state.truth else ()
        names += hidden
        if self._mapped != (names, arcs):
            self._mapped = (names, arcs)
            index = {name: i for i, name in enumerate(names)}
            self._geography = {
                "names": list(names),
                "points": map_points(names, arcs).round(4).tolist(),
                "arcs": [[index[cause], index[effect]] for cause, effect in arcs],
            }
        return {
            "target": snapshot.target,
            "blanket": list(snapshot.rounds[self.state.shown].blanket),
            "hidden": list(hidden),
            "next": snapshot.first_forced(self._pick(snapshot))
            or advised_variable(snapshot.rounds[self.state.shown]),
            "directed": self._graded(snapshot),
        }

    def _actions(self) -> dict[str, Callable[..., object]]:
        return {"target": lambda name: self.state.restart(target=name)}
