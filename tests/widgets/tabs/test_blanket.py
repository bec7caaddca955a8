import json

import pytest

import csilcsl_core as cl
from csilcsl_widgets import Dashboard
from csilcsl_widgets.tabs.blanket.walk import Chapter, Walk
from csilcsl_widgets.tabs.blanket.words import grade, scene_words, true_roles


def opened(source, target, settings=None):
    dashboard = Dashboard(cl.Study(source, target, settings or cl.Settings.paper()))
    dashboard.state.tab = "blanket"
    return dashboard._pages["blanket"].children[0]


def act(view, action, **arguments):
    view._receive(view, {"action": action, "arguments": arguments}, [])
    assert view.state.error is None
    return json.loads(json.dumps(view._content, allow_nan=False))


def members(content):
    return {s["name"] for s in content["scene"]["standings"] if s["mark"] in ("admitted", "spouse")}


@pytest.mark.parametrize("symmetric", [False, True])
def test_a_walk_holds_the_whole_trace_and_ends_on_the_blanket(symmetric):
    data = cl.load_network("alarm").sample(2000, seed=1)
    for target in data.variables[::2]:
        walk = Walk.of(data, target, 0.05, symmetric)
        assert tuple(scene.step for scene in walk.scenes if scene.step) == walk.blanket.trace
        chapters = [scene.chapter for scene in walk.scenes]
        assert chapters == sorted(chapters)
        assert symmetric or Chapter.SYMMETRY not in chapters
        marks = {name: each.mark for name, each in walk.standings(len(walk.scenes)).items()}
        assert {n for n in marks if marks[n] == "admitted"} == set(walk.blanket.neighbours)
        assert {n for n in marks if marks[n] == "spouse"} == set(walk.blanket.spouses)
        assert not {"waiting", "untested"} & set(marks.values())
        assert all(all(scene_words(walk, scene)) for scene in walk.scenes)


def test_the_tests_on_show_are_those_of_the_studys_own_rows():
    view = opened(cl.load_network("asia"), "either")
    study, headlines = view.state.study, []
    for _ in range(act(view, "every_test", on=True)["scene"]["last"]):
        content = act(view, "move", by=1)
        scene = content["scene"]
        headlines.append(scene["headline"])
        if test := scene["test"]:
            again = cl.g2_test(study.blanket_data, scene["owner"], test["candidate"], test["given"])
            assert test["p_value"] == pytest.approx(again.p_value)
    assert "bronc comes in as a spouse" in headlines
    assert members(content) == set(study.rounds[0].blanket)
    assert content["roles"] is None and "grade" not in scene

    content = act(view, "truth", on=True)
    assert content["scene"]["grade"] == "That is exactly the true blanket."
    view.state.step()
    assert view._content["scene"]["place"] == scene["last"]


def test_the_symmetry_check_is_a_what_if_that_leaves_the_study_alone():
    view = opened(cl.load_network("alarm"), "VENTLUNG")
    study = view.state.study
    act(view, "search", symmetric=True)
    content = act(view, "scrub", place=10_000)
    assert members(content) == set(cl.markov_blanket(study.blanket_data, "VENTLUNG").members)
    assert "what-if" in content["note"] and view.state.study is study


def test_it_waits_for_its_tab_and_then_follows_the_new_study():
    view = opened(cl.load_network("asia"), "either")
    view.state.tab = "study"
    view.state.restart(target="smoke", method="adaptive")
    assert view._content["target"] == "either"
    view.state.tab = "blanket"
    assert view._content["scene"]["headline"] == "Which variables shield smoke?"
    assert "does not use this blanket" in view._content["note"]


def test_a_study_of_data_with_an_empty_blanket():
    data = cl.Network.from_edges("alone\na -> b").sample(300, seed=0)
    view = opened(data, "alone", cl.Settings.paper(alpha=1e-6))
    content = act(view, "scrub", place=99)
    assert content["scene"]["headline"] == "The blanket is empty"
    assert content["graded_by"] is None and view._geography["arcs"] == []


def test_key_steps_keep_pigs_short():
    pigs = next(entry for entry in cl.bundled_networks() if entry.name == "pigs")
    walk = Walk.of(cl.load_network("pigs").sample(1000, seed=0), pigs.target, 0.05, False)
    assert sum(scene.key for scene in walk.scenes) < len(walk.scenes) / 20


def test_the_grade_names_what_is_missed_and_what_is_wrong():
    roles = true_roles(cl.Network.from_edges("a -> t -> c <- s\nt <- (h) -> m\nx").graph, "t")
    assert roles == {"a": "cause", "c": "effect", "s": "spouse", "m": "via a hidden cause"}
    assert grade(("a", "c", "x"), roles, "truth") == (
        "It holds 2 of the 4 in the true blanket. Missed: m and s. Wrongly in: x."
    )
