import asyncio
import json

import pytest

import csilcsl_core as cl
from csilcsl_core.comparison import PAPER_FIGURES
from csilcsl_widgets import StudyState
from csilcsl_widgets.model import caps
from csilcsl_widgets.tabs.compare.race import Entry
from csilcsl_widgets.tabs.compare.view import Compare


@pytest.fixture
def view():
    return Compare(StudyState(cl.Study(cl.load_network("cancer"), "C", cl.Settings.paper())))


def act(view, action, **arguments):
    view._receive(view, {"action": action, "arguments": arguments}, [])
    return json.loads(json.dumps(view._content, allow_nan=False))


@pytest.mark.parametrize("figure", PAPER_FIGURES, ids=lambda figure: figure.name)
def test_a_figures_preset_runs_the_papers_settings(figure):
    plan = Entry.of_figure(figure).plan()
    assert set(plan.arms.values()) == {cl.Settings.paper(strategy=name) for name in figure.arms}
    assert (plan.network.name, plan.targets) == (figure.network, (figure.target,))


def test_a_race_draws_the_means_of_compare_within_the_cap(view, monkeypatch):
    monkeypatch.setenv(caps.VARIABLE, "seeds=3")
    race = act(view, "preset", name="Figure 6")["race"]
    assert (race["done"], race["total"]) == (12, 12)
    asia, paper = cl.load_network("asia"), cl.Settings.paper()
    results = cl.compare(asia, "either", ["random"], settings=paper, seeds=3, jobs=1)
    for measure in ("entropy", "l1_error"):
        race = act(view, "measure", name=measure)["race"]
        means = results.groupby("round")[measure].mean().tolist()
        line = [trace for trace in race["figure"]["data"] if trace["name"] == "Random"][-1]
        assert line["y"] == pytest.approx(means)
    row = next(row for row in race["finals"] if row["arm"] == "Random")
    assert row["means"][1].startswith(f"{means[-1]:.2f} ± ")
    assert race["finals"][0]["arm"] in race["reading"]

    act(view, "number", name="seeds", value=4)
    assert act(view, "start")["race"] == race
    assert "allows each visitor 3 seeds" in view.state.error


def test_both_methods_race_on_the_studys_network_with_equal_rows(view, monkeypatch):
    monkeypatch.setenv(caps.VARIABLE, "seeds=1")
    race = act(view, "preset", name="This study")["race"]
    arms = view._race.plan.arms.values()
    assert {arm.neighbourhood for arm in arms} == {"fixed", "adaptive"}
    assert {(arm.observed_rows, arm.blanket_rows) for arm in arms} == {(1000, None)}
    assert race["title"].endswith("target C") and "One seed" in race["reading"]
    assert "different local sets" in act(view, "measure", name="l1_error")["race"]["reading"]


@pytest.mark.parametrize(("name", "value"), [("seeds", 0), ("seeds", None), ("batch_rows", -1)])
def test_a_bad_number_is_refused_and_the_form_kept(view, name, value):
    before = view._content["form"]["numbers"]
    assert act(view, "number", name=name, value=value)["form"]["numbers"] == before
    assert view.state.error


def test_a_race_needs_a_runner(view):
    for method, strategy in view._content["form"]["runners"]:
        act(view, "runner", method=method, strategy=strategy, on=False)
    assert act(view, "start")["race"] is None
    assert "Tick at least one" in view.state.error


def test_the_study_steps_during_a_race_and_stop_keeps_what_has_arrived(view):
    async def until(condition):
        async with asyncio.timeout(120):
            while not condition():
                await asyncio.sleep(0.01)

    async def visit():
        view._entry = Entry.of_figure(PAPER_FIGURES[0]).with_number("seeds", 500)
        act(view, "start")
        await until(lambda: view._content["race"]["done"])
        view.state.step()
        await until(lambda: view.state.shown == 1)
        assert view._content["running"]
        act(view, "stop")
        await until(lambda: not view._content["running"])

    asyncio.run(visit())
    race = view._content["race"]
    assert 0 < race["done"] < race["total"] and view.state.error is None
    assert sum(row["seeds"] for row in race["finals"]) == race["done"]
