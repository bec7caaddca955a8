"""The player against the algorithm."""

import ipywidgets

from csilcsl_widgets.model.state import StudyState

from .view import Challenge


def build(state: StudyState) -> ipywidgets.Widget:
    return Challenge(state)
