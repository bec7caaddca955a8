import io
from urllib.parse import urlencode

import numpy as np
import pytest

import csilcsl_core as cl
import csilcsl_widgets as cw
from csilcsl_widgets.model import links
from csilcsl_widgets.model.uploads import Upload
from csilcsl_widgets.tabs.your_network.view import MOST_DRAWN, NetworkEditor
from widgets.page import act, downloaded, upload

LINES = '(sun) -> "a&b=c" -> 雨 # why\n(sun) -> 雨\n雨 -> slip'


@pytest.fixture
def editor():
    study = cl.Study(
        cl.load_network("asia"), "either", cl.Settings.paper(required="lung -> either")
    )
    return NetworkEditor(cw.StudyState(study))


def type_in(editor, arrows, **more):
    act(editor, "type", **{"arrows": arrows, "strength": "0.6", "table_seed": "7"} | more)


def test_a_typed_network_is_studied_and_its_link_repeats_the_study(editor):
    type_in(editor, LINES, target="雨")
    act(editor, "study")
    state = editor.state
    state.step()
    expected = cl.Network.from_edges(LINES, strength=0.6, seed=7)
    assert np.array_equal(state.study.network.table("雨"), expected.table("雨"))

    again = links.read(links.write(state.snapshot, 1, False)).study()
    assert (again.target, again.network.hidden) == ("雨", ("sun",))
    assert np.array_equal(again.data.codes, state.study.data.codes)
    assert NetworkEditor(state)._content["typed"]["arrows"] == LINES


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"arrows": "a -> b\nb -> a"}, "line 2"),
        ({"arrows": "a -> b", "strength": "2"}, "strength"),
        ({"arrows": "a -> b", "network": "asia"}, "arrows"),
        ({"arrows": "a -> b\n" * 1000}, "4,000 characters"),
    ],
)
def test_a_bad_link_names_its_cause(parameters, cause):
    with pytest.raises(cl.InputError, match=cause):
        links.read(urlencode(parameters))


def test_a_mistake_names_its_line_and_keeps_the_drawing_out_of_use(editor):
    drawing = editor._content["drawing"]
    type_in(editor, "a -> b\nb => c")
    assert editor._content["problem"].startswith("line 2")
    assert editor._content["drawing"] == drawing
    act(editor, "study")
    assert editor.state.study.target == "either"


def test_each_example_has_its_bundled_network_s_arrows_drawn_downwards(editor):
    examples = editor._content["examples"]
    assert [each["title"] for each in examples] == ["Chain", "Fork", "Collider", "Confounded"]
    for each in examples:
        type_in(editor, each["arrows"], target=each["target"])
        drawing = editor._content["drawing"]
        depth = {name: y for name, _, y in drawing["places"]}
        assert set(map(tuple, drawing["arcs"])) == set(cl.load_network(each["title"]).graph.edges)
        assert all(depth[cause] < depth[effect] for cause, effect in drawing["arcs"])


def test_a_file_comes_in_and_goes_out_with_its_tables(editor):
    alarm, file = cl.load_network("alarm"), io.BytesIO()
    alarm.save(file)
    upload(editor, "network", Upload("ward.bif", file.getvalue()))
    act(editor, "target", name="BP")
    content = editor._content
    assert len(content["drawing"]["places"]) <= MOST_DRAWN
    given = [
        alarm.states[p].index(s)
        for p, s in zip(alarm.parents("BP"), content["table"]["given"][5], strict=True)
    ]
    assert content["table"]["rows"][5] == pytest.approx(alarm.table("BP")[*given])

    upload(editor, "network", Upload("notes.bif", b"hello"))
    assert "notes.bif" in editor.state.error
    name, saved = downloaded(editor, "save")
    assert name == "ward.bif"
    assert np.allclose(cl.load_network(io.BytesIO(saved)).table("BP"), alarm.table("BP"))
