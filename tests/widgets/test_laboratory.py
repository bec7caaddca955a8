"""Continuous networks, faults and hidden variables, from the page, a link and a terminal."""

import json

import csilcsl_core as cl
import csilcsl_widgets as cw
from csilcsl_widgets.cli import main
from csilcsl_widgets.model import links
from csilcsl_widgets.tabs.compare.race import Entry
from csilcsl_widgets.tabs.your_network.view import NetworkEditor
from widgets.page import act


def reopened(state):
    return links.read(links.write(state.snapshot, state.shown, False)).study()


def test_a_link_carries_the_laboratory_that_the_form_set_up():
    setup = cw.Setup(cl.Study(cl.load_network("chain"), "wet", cl.Settings.paper()))
    state = setup.state
    for change in {"network": "assay"}, {"faults": ["drift", "soft"]}, {"hide": ["glow"]}:
        act(setup, "restart", **change)
    state.step()
    assert setup._content["pickers"]["network"]["value"] == "assay"
    assert "soft forcing, drift. Hidden: glow" in setup._content["pickers"]["network"]["help"]
    assert (reopened(state).data.values([0, 1]) == state.study.data.values([0, 1])).all()

    act(setup, "restart", hide=[])
    assert "glow" in state.study.data.variables
    act(setup, "restart", network="asia")
    faults = setup._content["laboratory"]["faults"]
    assert state.study.settings.faults == ("soft",) and state.error is None
    assert [each["name"] for each in faults if each["possible"]] == ["soft", "side_effects"]


def test_your_network_makes_a_continuous_one_that_a_link_reopens():
    state = cw.StudyState(cl.Study(cl.load_network("chain"), "wet", cl.Settings.paper()))
    editor = NetworkEditor(state)
    act(
        editor, "type", arrows="a -> b", strength="0.5", table_seed="0", continuous=True, target="b"
    )
    assert editor._content["equation"]["weights"] == [["a", 0.48]]
    act(editor, "study")
    assert reopened(state).network.weights("b") == {"a": 0.48}


def test_a_race_of_this_study_keeps_its_faults():
    entry = Entry.of_methods(cl.load_network("assay"), "kinase", cl.Settings(faults="drift"))
    assert {arm.faults for arm in entry.plan().arms.values()} == {("drift",)}
    assert entry.conditions().endswith("Faults: drift.")
    assert not entry.with_network(cl.load_network("asia"), "either").budget.faults


def test_run_and_compare_take_faults_and_hide(capsys):
    laboratory = ["assay", "--paper", "--max-rounds", "1", "--faults", "all", "--hide", "glow"]
    assert main(["run", *laboratory, "--target", "kinase", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["settings"]["faults"]) == 4
    race = ["--all-targets", "--seeds", "1", "--strategy", "passive", "--jobs", "1"]
    assert main(["compare", *laboratory, *race]) == 0
    printed = capsys.readouterr().out
    assert "4 targets" in printed and "side effects. Hidden: glow." in printed
