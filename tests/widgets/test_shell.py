import sys
from types import SimpleNamespace

import ipywidgets
import pytest

import csilcsl_core as cl
from csilcsl_widgets import Dashboard
from csilcsl_widgets.model.lessons.opened import Note
from csilcsl_widgets.model.tabs import TABS, Tab


@pytest.fixture
def built(monkeypatch):
    """The states that an extra tab has been built with."""
    states = []
    module = SimpleNamespace(build=lambda state: states.append(state) or ipywidgets.Box())
    monkeypatch.setitem(sys.modules, "csilcsl_widgets.tabs.extra", module)
    TABS.append(Tab("extra", "Extra", ""))
    yield states
    TABS.pop()


def test_a_tab_is_built_once_when_first_opened_and_can_open_a_lesson(built):
    study = cl.Study(cl.load_network("cancer"), "C", cl.Settings.paper())
    dashboard = Dashboard(study)
    state = dashboard.state
    assert built == []
    for name in ("extra", "study", "extra"):
        state.tab = name
    assert built == [state]
    assert [page.layout.display for page in dashboard._book.children] == ["none", None]

    state.open(lambda: cl.Study(study.network, "A", study.settings), note=Note("Look", "Here."))
    assert (state.tab, dashboard.study.target, state.note.title) == ("study", "A", "Look")
    state.restart(network="asia")
    assert state.note is None
