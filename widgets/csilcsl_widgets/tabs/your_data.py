"""A researcher's visit in four steps: the data, the question, the findings and the next batch."""

import ipywidgets

from csilcsl_widgets.state import StudyState
from csilcsl_widgets.views.data_findings import CheckedGraph, DataFindings, NextExperiment
from csilcsl_widgets.views.data_question import DataQuestion
from csilcsl_widgets.views.data_steps import DataSteps
from csilcsl_widgets.views.data_tables import BatchTables, FirstTables
from csilcsl_widgets.your_data.desk import Desk


def build(state: StudyState) -> ipywidgets.Widget:
    desk = Desk(state)
    findings = [CheckedGraph(desk), NextExperiment(desk), DataFindings(desk)]
    steps = {
        "data": ipywidgets.Box([FirstTables(desk)]),
        "question": ipywidgets.Box([DataQuestion(desk)]),
        "findings": ipywidgets.Box(findings).add_class("csi-findings-page"),
        "batch": ipywidgets.Box([BatchTables(desk)]),
    }

    def turn(change: object = None) -> None:
        for name, page in steps.items():
            page.layout.display = None if name == desk.step else "none"

    desk.observe(turn, "step")
    turn()
    pages = [page.add_class("csi-step-page") for page in steps.values()]
    return ipywidgets.Box([DataSteps(desk), *pages]).add_class("csi-your-data")
