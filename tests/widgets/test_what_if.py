"""What if, and the other front ends of a study's predictions."""

import asyncio
import io
import json
import threading
from functools import cache

import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
import csilcsl_widgets as cw
from csilcsl_widgets.cli import main
from csilcsl_widgets.model import links, what_if
from csilcsl_widgets.model.knobs import knob_of
from csilcsl_widgets.model.predictions import advice_on, ask
from csilcsl_widgets.present.predictions import summary
from csilcsl_widgets.views.what_if import WhatIfPanel
from widgets.page import act, downloaded
from widgets.tabs.test_your_data import Visit

pytestmark = pytest.mark.slow

QUIET = cl.Settings(strategy="passive")
KNOB = "<b>x</b>"


def opened(query):
    state = cw.StudyState(cl.Study(cl.load_network("chain"), "wet", cl.Settings.paper()))
    state.open(links.read(query).opened)
    graph, panel = cw.LocalGraph(state), WhatIfPanel(state)
    act(graph, "what_if", on=True)
    return state, graph, panel


def test_step_runs_the_very_experiment_and_sets_it_beside_what_was_predicted():
    state, graph, panel = opened("network=asia&do=lung&do=either")
    act(graph, "choose", name="lung")
    before = panel._content["shifts"][0]
    assert state.levels == {"lung": "yes"} and state.chosen is None
    assert (before["name"], before["state"], before["kind"]) == ("either", "yes", "up")
    assert cw.Controls(state)._content["step"] == "Step: force lung = yes"

    state.step()
    after = graph._content["what_if"]["shifts"][0]
    assert after | {"came": None} == before and not after["came"]["missed"]
    row = state.answer.table.loc["either"]
    assert row.baseline + row.observed == pytest.approx(1)  # It is lung or tub.

    act(panel, "set", name="lung", level="no")
    assert state.answer.after is state.study.rounds[3] and not state.answer.was_run
    state.step()

    async def undo():
        state.undo()
        while not state.error and (state.busy or state.answer is None):
            await asyncio.sleep(0.01)

    asyncio.run(undo())
    assert state.answer.after is state.study.rounds[3] and not state.answer.was_run
    act(panel, "toggle", name="lung")
    state.step()
    assert state.study.rounds[-1].forced == () and state.error is None
    state.restart(target="lung")
    assert panel._content == {"open": False} and graph._content["what_if"] is None


def test_a_number_that_was_stepped_travels_in_the_link():
    state, _, panel = opened("arrows=x->y&continuous=true&method=adaptive&target=y&do=x")
    act(panel, "aim", goal="min")
    state.step()
    assert float(state.levels["x"]) < -2 and state.answer.table.observed.y < -1
    again = links.read(links.write(state.snapshot, 2, False)).study()
    assert np.array_equal(again.data.values([0, 1]), state.study.data.values([0, 1]))


def test_the_latest_level_wins_and_those_between_are_never_asked(monkeypatch):
    state, _, panel = opened("network=asia")
    asked, go_on = [], threading.Event()

    def slowly(study, levels, goal):
        asked.append(levels)
        go_on.wait()
        return ask(study, levels)

    async def drag():
        for levels in {"lung": "yes"}, {"lung": "no"}, {"tub": "no"}, {"tub": "yes"}:
            state.what_if.try_out(levels)
        was_stale = panel._content["stale"]
        go_on.set()
        while panel._content["stale"] and not state.error:
            await asyncio.sleep(0.01)
        return was_stale

    monkeypatch.setattr(what_if, "ask", slowly)
    assert asyncio.run(drag())
    assert asked == [{"lung": "yes"}, {"tub": "yes"}] and state.answer.experiment.do == asked[-1]


def test_a_goal_turns_the_figures_to_its_own_state():
    study = cl.Study(cl.load_network("chain"), "slip", QUIET.replace(required="wet -> slip"))
    yes, no = (ask(study, {"wet": "yes"}, goal) for goal in ("yes", "no"))
    assert (yes.table.state.slip, no.table.state.slip) == ("yes", "no")
    assert pytest.approx(yes.table.low.slip) == -no.table.high.slip > 0
    assert pytest.approx(yes.parts.low.direct) == -no.parts.high.direct > 0


def test_of_three_states_the_goal_is_told_though_another_gains_more():
    shares = {"off": [10, 10, 180], "on": [60, 120, 20]}
    rows = [(x, y, "x") for x in shares for y in np.repeat([*"abc"], shares[x])]
    rows += [("off", y, "") for y in np.repeat([*"abc"], shares["off"])]
    data = cl.Dataset.from_frame(pd.DataFrame(rows, columns=["x", "y", "do"]), "do")
    study = cl.Study(data, "y", QUIET)
    assert study.predict({"x": "on"}).state.y == "b"
    panel = WhatIfPanel(state := cw.StudyState(study))
    state.what_if.open()
    act(panel, "aim", goal="a")
    for answer in state.answer, advice_on(study, "a").moves[0].answer:
        assert answer.table.state.y == "a"
        assert answer.table["shift"].y == pytest.approx(0.25, abs=0.05)
        assert answer.parts["shift"].total == pytest.approx(0.25, abs=0.05)
    with pytest.raises(cl.InputError, match="state"):
        study.predict({"x": "on"}, "d")


def test_a_treatment_is_a_knob_over_its_doses():
    rng, dose = np.random.default_rng(0), np.repeat([0, 1, 4], 60)
    x, y = rng.normal(size=(2, 180)) - np.outer([1, 0], dose)
    frame = pd.DataFrame({"x": x, "y": y + x, "dose": dose, "do": "drug"})
    data = cl.Dataset.from_frame(frame, "do", dose="dose", treatments={"drug": "x"})
    knob = knob_of(data, "drug")
    told = summary(ask(cl.Study(data, "y", QUIET), {"drug": knob.first}))
    assert (knob.low, knob.high, told["setting"]) == (0, 4, "drug = 4")
    assert told["target"]["kind"] == "down"


def process(seed, do="", slope=2):
    x, m, y = np.random.default_rng(seed).normal(size=(3, 200))
    x += 1.5 * (do == KNOB)
    m += 1.5 if do == "m" else x
    return pd.DataFrame({KNOB: x, "m": m, "y": 50 + slope * m + y, "do": do})


@cache
def surprised():
    """Its last batch contradicts the first."""
    first = pd.concat([process(0), process(1, KNOB), process(3, "m")])
    study = cl.Study(cl.Dataset.from_frame(first, "do"), "y", QUIET.replace(forceable=[KNOB, "m"]))
    study.add(cl.Dataset.from_frame(process(2, "m", slope=-2), "do", like=study.data))
    return study


def test_your_data_says_failures_first_and_puts_the_best_setting_on_a_sheet():
    visit = Visit()
    visit.workflow.resume(surprised)
    assert "did not come true: y under m" in visit.findings._content["failures"]
    assert "is-failed" in visit.moves._content["record"]
    act(visit.moves, "aim", goal="min", at_most=1)
    markup = visit.moves._content["advice"]
    assert "Lower y" in markup and KNOB not in markup and "&lt;b&gt;x" in markup

    best = surprised().best("min", 1)
    act(visit.moves, "try")
    assert visit.state.levels == best.levels
    act(visit.moves, "confirm")
    sheet = pd.read_csv(io.BytesIO(downloaded(visit.plan, "sheet", suffix=".csv")[1]))
    assert set(sheet.do) == {best.name, "observed"}


def test_learn_and_its_report_have_the_goal_the_prediction_and_the_record(tmp_path, capsys):
    surprised().save(saved := tmp_path / "y.csilcsl")
    report = tmp_path / "y.html"
    command = ["learn", str(saved), "--goal", "52", "--predict", f"{KNOB}=1"]
    assert main([*command, "--confirm", "--report", str(report)]) == 0
    text, page = capsys.readouterr().out, report.read_text()
    assert text.index("did not come true") < text.index("Causes of y")
    assert "It tests the prediction" in " ".join(text.split()) and "P(y | do" not in text
    assert page.index("did not come true") < page.index('<p class="csi-lede">')
    for words in "Bring y to 52", "Predicted against observed":
        assert words in text and words in page

    assert main([*command, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    expected = surprised().predict({KNOB: 1})["shift"].y
    assert found["predictions"][0]["shifts"][0]["shift"] == pytest.approx(expected)
    assert found["best"][0]["experiment"]["do"] == surprised().best(52).do
    assert not all(row["came_true"] for row in found["track_record"])
    for wrong in ["--goal", "up"], ["--predict", "z=1"], ["--predict", ""], ["--confirm"]:
        assert main(["learn", str(saved), *wrong]) == 2


def test_a_study_with_no_rows_is_told_to_step_first():
    state, _, _ = opened("network=asia&observed_rows=0")
    assert "Step first" in state.error and state.levels is None
