"""Five short lessons, each with studies that open on the first screen."""

import ipywidgets

from csilcsl_widgets.state import StudyState
from csilcsl_widgets.views.lessons import Lessons


def build(state: StudyState) -> ipywidgets.Widget:
    return Lessons(state)
