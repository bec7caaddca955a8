"""HITON-MB, step by step."""

import ipywidgets

from csilcsl_widgets.state import StudyState
from csilcsl_widgets.views.blanket import BlanketSteps


def build(state: StudyState) -> ipywidgets.Widget:
    return BlanketSteps(state)
