"""HITON-MB, step by step."""

import ipywidgets

from csilcsl_widgets.model.state import StudyState

from .view import BlanketSteps


def build(state: StudyState) -> ipywidgets.Widget:
    return BlanketSteps(state)
