"""Strategies and methods race over many seeds."""

import ipywidgets

from csilcsl_widgets.model.state import StudyState

from .view import Compare


def build(state: StudyState) -> ipywidgets.Widget:
    return Compare(state)
