"""The shell: the masthead, and a page for each tab that has been opened."""

from importlib import import_module
from typing import Any

import ipywidgets

import csilcsl_core as cl

from .model.state import StudyState
from .views.masthead import Masthead
from .views.status import Status


class Dashboard(ipywidgets.Box):
    """Every view of one study, in tabs. As the last value of a notebook's cell, it shows itself.

    Parameters
    ----------
    study : Study or StudyState, optional
        What to show. By default, the paper's own experiment.

    Attributes
    ----------
    study : Study
        The live study. After changing it from code, call `state.refresh()`.
    state : StudyState
        What all its views share.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> dashboard = Dashboard(cl.Study(cl.load_network("chain"), "wet", cl.Settings.paper()))
    >>> dashboard.state.step()
    >>> len(dashboard.study.rounds)
    2
    """

    def __init__(self, study: cl.Study | StudyState | None = None) -> None:
        self.state = study if isinstance(study, StudyState) else StudyState(study)
        self._pages: dict[str, ipywidgets.Box] = {}
        self._book = ipywidgets.Box().add_class("csi-pages")
        masthead = Masthead(self.state, linked=study is None)
        super().__init__([masthead, self._book, Status(self.state)])
        self.add_class("csi-dashboard")
        self.state.observe(self._turn, "tab")
        self._turn()

    @property
    def study(self) -> cl.Study:
        """The live study. Picking another network, target or setting replaces it."""
        return self.state.study

    def close(self) -> None:
        if self.comm is not None and hasattr(self, "_book"):
            self.state.unobserve(self._turn, "tab")
            _close_children(self)
        super().close()

    def __repr__(self) -> str:
        return "Dashboard()"

    def _turn(self, change: Any = None) -> None:
        name = self.state.tab
        for other, page in self._pages.items():
            page.layout.display = None if other == name else "none"
        if name not in self._pages:
            content = import_module(f".tabs.{name}", __package__).build(self.state)
            self._pages[name] = ipywidgets.Box([content]).add_class("csi-page")
            self._book.children = tuple(self._pages.values())


def _close_children(widget: ipywidgets.Widget) -> None:
    for child in getattr(widget, "children", ()):
        _close_children(child)
        child.close()
