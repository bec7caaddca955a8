"""A lecturer's own example."""

import ipywidgets

from csilcsl_widgets.model.state import StudyState

from .view import NetworkEditor


def build(state: StudyState) -> ipywidgets.Widget:
    return NetworkEditor(state)
