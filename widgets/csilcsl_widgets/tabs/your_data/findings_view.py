"""The causes and effects with their verdicts and sizes, the reference, and the small print."""

from collections.abc import Callable

import pandas as pd

import csilcsl_core as cl
from csilcsl_core.findings import Pair, assumptions_of, failures_in_words
from csilcsl_core.support import edges_text
from csilcsl_widgets.assets import script, stylesheet
from csilcsl_widgets.model.snapshot import Snapshot
from csilcsl_widgets.model.uploads import Upload
from csilcsl_widgets.output.workbook import TABLES, workbook_bytes
from csilcsl_widgets.present.relations import grouped_pairs, longer_loops
from csilcsl_widgets.views.experiment_bars import ExperimentBars
from csilcsl_widgets.views.local_graph import LocalGraph
from csilcsl_widgets.views.view import Content

from . import content
from .steps_view import WorkflowView
from .workflow import Workflow


class DataFindings(WorkflowView):
    _esm = script("data_findings.js")
    _css = stylesheet("transfer.css", "data_findings.css", "figures.css")
    _follows = ("truth", "selected")
    _drawn: tuple[pd.DataFrame | None, str] = None, ""

    def __init__(self, workflow: Workflow) -> None:
        super().__init__(workflow)
        workflow.checks.observe(self._update, "waiting")

    def _describe(self, snapshot: Snapshot) -> Content:
        if (opened := self.workflow.current) is None:
            return {}
        checks, posterior = self.workflow.checks, snapshot.rounds[-1].posterior
        trust, effects = checks.table("trust", posterior), checks.table("effects", posterior)
        curves, moved = checks.table("curves", posterior), checks.table("responses", posterior)
        record = checks.table("record", posterior)
        reference, groups = opened.reference, grouped_pairs(snapshot.rounds[-1], snapshot.data)
        accepted = () if reference is None else reference.edges
        grades = None if reference is None else cl.grade_edges(opened.study, reference)
        return {
            "target": snapshot.target,
            "edges": content.edges(groups, trust),
            "headings": list(groups),
            "loops": longer_loops(posterior),
            "checked": trust is not None,
            "checking": checks.waiting > 0,
            "effects": None if effects is None else content.effect_sizes(effects, curves),
            "is_screen": snapshot.data.is_screen,
            "failures": "" if record is None else failures_in_words(record),
            "responses": None if moved is None else self._responses(moved, snapshot),
            "selected": self.state.selected,
            "notes": content.notes(snapshot.data),
            "assumptions": assumptions_of(snapshot.settings, snapshot.data),
            "simulated": snapshot.network is not None,
            "truth": self._graded(snapshot),
            "reference": "\n".join(edges_text([edge]) for edge in accepted),
            "grades": None
            if grades is None
            else grades[["grade", "cause", "effect"]].to_numpy().tolist(),
        }

    def _responses(self, moved: pd.DataFrame, snapshot: Snapshot) -> str:
        """Drawn once for each table, and not again at each click."""
        if self._drawn[0] is not moved:
            screen = self.workflow.checks.table("screen", snapshot.rounds[-1].posterior)
            own = content.responses(moved, snapshot.target, snapshot.data)
            self._drawn = moved, content.screen(screen) + own
        return self._drawn[1]

    def _actions(self) -> dict[str, Callable[..., object]]:
        return {
            "check": self.workflow.checks.start,
            "spreadsheet": self._spreadsheet,
            "reference": lambda text: self.workflow.compare(str(text)),
            "truth": lambda on: self.state.set_trait("truth", on),
        }

    def _spreadsheet(self) -> None:
        workflow = self.workflow

        def write() -> bytes:
            found = {name: workflow.checks.now(name, workflow.study) for name in TABLES}
            return workbook_bytes(workflow.study, **found)

        self.state.run(
            "Writing the file",
            write,
            lambda made: self._offer(workflow.study.target, ".xlsx", made),
        )

    def _takers(self) -> dict[str, Callable[[list[Upload]], object]]:
        return {"reference": lambda files: self.workflow.compare(files[0])}


class CheckedGraph(LocalGraph):
    """The local graph, with a mark on each edge that failed its checks."""

    _notes_on_data = ()
    _saves = False  # The tab's own downloads hold the verdicts too.

    def __init__(self, workflow: Workflow) -> None:
        self._checks = workflow.checks
        super().__init__(workflow.state)
        workflow.checks.observe(self._update, "waiting")

    def _describe(self, snapshot: Snapshot) -> Content:
        graph = super()._describe(snapshot)
        doubted = self._checks.doubted(snapshot.rounds[self.state.shown].posterior)
        if doubted and not graph["graded"]:
            for edge in graph["edges"]:
                edge["doubted"] = (edge["cause"], edge["effect"]) in doubted
                if "back" in edge:
                    edge["back"]["doubted"] = (edge["effect"], edge["cause"]) in doubted
            graph["notes"].append("A thin orange edge (!) is untrustworthy, however sure it is.")
        return graph


class NextExperiment(ExperimentBars):
    """The ranking, with a caution if edges that it takes as settled failed their checks."""

    _always_plans = True

    def __init__(self, workflow: Workflow) -> None:
        self._checks = workflow.checks
        super().__init__(workflow.state)
        workflow.checks.observe(self._update, "waiting")

    def _describe(self, snapshot: Snapshot) -> Content:
        bars: Content = super()._describe(snapshot) | {"title": "What to run next"}
        posterior = snapshot.rounds[self.state.shown].posterior
        doubted = [edge for edge in self._checks.doubted(posterior) if snapshot.target in edge]
        # Each arrow of a loop is checked alone.
        signs = [Pair.of(posterior, *edge).sign.replace("⇄", "→") for edge in doubted]
        if edges := [f" {sign} ".join(edge) for sign, edge in zip(signs, doubted, strict=True)]:
            bars["cautions"].append(
                f"The ranking takes each probability at its word, even where an edge is "
                f"untrustworthy: {', '.join(edges)}. Each one's reason says how to test it."
            )
        return bars

    def _actions(self) -> dict[str, Callable[..., object]]:
        return super()._actions() | {"plan": self._plan}

    def _plan(self, budget: float) -> None:
        with self._checks.paused():
            self.state.planning.make(budget)
