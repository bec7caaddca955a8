"""Strategies and methods race over many seeds."""

import ipywidgets

from csilcsl_widgets.state import StudyState
from csilcsl_widgets.views.compare import Compare


def build(state: StudyState) -> ipywidgets.Widget:
    return Compare(state)
