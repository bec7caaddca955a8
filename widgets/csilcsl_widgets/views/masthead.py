"""The dashboard's title bar. It also carries the stylesheet that lays the dashboard out."""

from collections.abc import Callable
from dataclasses import asdict

import csilcsl_core as cl
from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.model import links
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.model.state import StudyState
from csilcsl_widgets.model.tabs import TABS
from csilcsl_widgets.output.exports import export_bytes

from .transfer import Transfer
from .view import Content


class Masthead(Transfer):
    """The product's name, the open tab's question, the tabs, the report, the link and the theme.

    With `linked`, a served page opens the study in its address, and keeps the address up to date.
    The page reads its own address, since a preheated kernel starts before there is one.
    """

    _esm = script("masthead.js")
    _css = stylesheet("dashboard.css")
    _follows = ("tab", "shown", "truth", "lesson")

    def __init__(self, state: StudyState, *, linked: bool = False) -> None:
        self._linked = linked
        self._visited = False
        super().__init__(state)

    def _describe(self, snapshot: Snapshot) -> Content:
        state = self.state
        try:
            query = links.write(snapshot, state.shown, state.truth, state.tab, state.lesson)
            link = {"query": query}
        except cl.InputError as error:
            link = {"query": "", "no_link": str(error)}
        return self._describe_waiting() | link | {"target": snapshot.target}

    def _describe_waiting(self) -> Content:
        return {
            "tabs": [asdict(tab) for tab in TABS],
            "tab": self.state.tab,
            "linked": self._linked,
            "visited": self._visited,
        }

    def _actions(self) -> dict[str, Callable[..., object]]:
        return {
            "tab": self._turn,
            "visit": self._visit,
            "report": self._report,
            "no_link": lambda: self.state.set_trait("error", self._content.get("no_link")),
        }

    def _report(self) -> None:
        state = self.state

        def write() -> bytes:
            return export_bytes(state.study, "report.html", reference=state.current.reference)

        def offer(page: bytes) -> None:
            self._offer(f"{state.study.target}-report", ".html", page)

        state.run("Writing the report", write, offer)

    def _turn(self, name: str) -> None:
        self.state.error = None
        self.state.tab = name

    def _visit(self, query: str) -> None:
        try:
            visit = links.read(query)
        except Exception:
            self._arrive()
            raise
        if visit is None:
            self._arrive()
            return
        self.state.visiting = True
        self.state.lesson = visit.lesson or self.state.lesson
        self.state.open(
            visit.study,
            note=visit.note,
            link=visit.source,
            tab=visit.tab,
            truth=visit.truth,
            shown=visit.shown,
            ended=self._arrive,
        )

    def _arrive(self) -> None:
        self.state.visiting = False
        self._visited = True
        self._update()
