"""The player against the algorithm."""

import ipywidgets

from csilcsl_widgets.state import StudyState
from csilcsl_widgets.views.challenge import Challenge


def build(state: StudyState) -> ipywidgets.Widget:
    return Challenge(state)
