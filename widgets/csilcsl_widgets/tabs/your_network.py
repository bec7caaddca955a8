"""A lecturer's own example."""

import ipywidgets

from csilcsl_widgets.state import StudyState
from csilcsl_widgets.views.network_editor import NetworkEditor


def build(state: StudyState) -> ipywidgets.Widget:
    return NetworkEditor(state)
