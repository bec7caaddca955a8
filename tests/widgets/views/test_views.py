import json
import subprocess
import sys
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import csilcsl_core as cl
import csilcsl_widgets as cw
from csilcsl_widgets.present.figures import entropy_figure, pair_figure


def paper_study(network="asia", target="either", **changes):
    return cl.Study(cl.load_network(network), target, cl.Settings.paper(**changes))


def contents(dashboard):
    """What each view would send to the page, which takes strict JSON only."""
    assert dashboard.state.error is None
    (screen,) = dashboard._pages["study"].children
    sent = {type(view).__name__: view._content for view in screen.children}
    return json.loads(json.dumps(sent, allow_nan=False))


def test_importing_the_package_loads_no_widget_library():
    code = "import sys, csilcsl_widgets; print({'ipywidgets', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


VIEWS = ["Controls", "EdgeEvidence", "EntropyCurve", "ExperimentBars", "LocalGraph", "NetworkMap"]


@pytest.mark.parametrize("name", [*VIEWS, "Setup"])
def test_each_view_works_alone_and_follows_its_state(name):
    view = getattr(cw, name)(paper_study())
    view.state.selected = ("either", "lung")
    before = view._content
    view.state.restart(network="cancer")
    assert before and view._content != before


@pytest.mark.parametrize("strategy", cl.STRATEGIES)
def test_every_strategy_is_offered_and_explained(strategy):
    dashboard = cw.Dashboard(paper_study(strategy=strategy, stop_entropy=None))
    shown, advice = contents(dashboard), dashboard.study.recommend()
    assert [strategy, cl.STRATEGIES[strategy].label] in shown["Setup"]["pickers"]["strategy"][
        "choices"
    ]
    assert dict(shown["ExperimentBars"]["scores"]) == dict(advice.scores)
    assert shown["Controls"]["step"] == (
        f"Step: force {advice.do}" if advice.do else "Step: observe"
    )


def test_the_advice_to_stop_is_given_once():
    study = paper_study("collider", "wet", observed_rows=5000)
    shown, advice = cw.ExperimentBars(study)._content, study.recommend()
    assert advice.can_stop and shown["cautions"] == []
    assert shown["reason"].startswith("No experiment looks worth") and "stop" not in shown["reason"]
    assert shown["reason"].endswith(f"{advice.do} ranks first.")


def test_the_truth_is_graded_only_when_asked_for():
    dashboard = cw.Dashboard(paper_study())
    dashboard.study.run()
    dashboard.state.refresh()
    hidden = contents(dashboard)
    assert not any(e["verdict"] for e in hidden["LocalGraph"]["edges"])
    assert "error" not in json.dumps(hidden["EntropyCurve"])
    dashboard.state.truth = True
    graded = contents(dashboard)["LocalGraph"]
    assert graded["nodes"] == hidden["LocalGraph"]["nodes"]
    verdicts = {(edge["cause"], edge["effect"]): edge["verdict"] for edge in graded["edges"]}
    assert verdicts["lung", "either"] == "right"


def test_bare_data_with_an_empty_blanket():
    frame = pd.DataFrame({"a": list("xxyy") * 20, "b": list("xyxy") * 20})
    dashboard = cw.Dashboard(cl.Study(cl.Dataset.from_frame(frame), "a", cl.Settings.paper()))
    dashboard.state.truth = True
    shown = contents(dashboard)
    assert [node["name"] for node in shown["LocalGraph"]["nodes"]] == ["a"]
    assert "blanket is empty" in shown["LocalGraph"]["finding"]
    assert not shown["LocalGraph"]["graded"]
    assert "sure and wrong" in shown["LocalGraph"]["notes"][-1]
    assert not shown["Controls"]["can_step"]
    assert "observed_rows" not in [option["name"] for option in shown["Setup"]["options"]]


def test_a_map_without_arcs_says_nothing_about_them():
    view = cw.NetworkMap(paper_study())
    assert len(view._geography["arcs"]) == 8
    view.arcs = False
    bare = cw.NetworkMap(cl.Study(view.state.study.data, "either", cl.Settings.paper()))
    assert view._geography == bare._geography
    assert view._geography["arcs"] == []


def test_a_failed_action_from_the_page_is_shown():
    controls = cw.Controls(paper_study())
    controls._receive(controls, {"action": "show", "arguments": {"number": 9}}, [])
    assert "not 9" in controls._content["error"]


def test_the_figure_is_valid_plotly_and_escapes_names():
    coin = np.random.default_rng(0).choice(["no", "yes"], 50)
    frame = pd.DataFrame({"<b>x</b>": coin, "y": coin})
    study = cl.Study(cl.Dataset.from_frame(frame), "y", cl.Settings.paper())
    study.add(cl.Dataset.from_frame(frame.assign(do="<b>x</b>"), intervention_column="do"))
    figure = go.Figure(entropy_figure(study.rounds, study.settings, shown=1))
    assert figure.data[0].text[1] == "forced &lt;b&gt;x&lt;/b&gt;"


def test_the_curve_breaks_where_the_local_set_changes_and_follows_the_stop_rule():
    study = paper_study(max_rounds=2)
    study.run()
    first, second, third = study.rounds
    rounds = [first, second, replace(third, entered=("smoke",))]
    settings = study.settings.replace(stop_on="target", stop_entropy=0.3)
    traces = {each.name: each for each in go.Figure(entropy_figure(rounds, settings, 0)).data}
    entropies = [each.target_entropy for each in rounds]
    assert list(traces["entropy"].y) == [*entropies[:2], None, entropies[2]]
    assert traces["new local set"].x[:2] == (1.5, 1.5)
    assert traces["stop"].y == (0.3, 0.3)


def test_a_pairs_three_curves_sum_to_one_with_a_gap_outside_the_local_set():
    study = paper_study()
    inside = study.step()
    outside = replace(inside, number=2, posterior=cl.edge_posterior(study.data, ["either", "tub"]))
    there, back, neither = go.Figure(pair_figure([inside, outside], "lung", "either", 0)).data
    assert there.y == (inside.posterior.probability("lung", "either"), None)
    assert there.y[0] + back.y[0] + neither.y[0] == pytest.approx(1)


def test_a_hidden_cause_shows_only_with_the_truth():
    network = cl.Network.from_edges("a <- (secret) -> b")
    dashboard = cw.Dashboard(cl.Study(network, "a", cl.Settings.paper(observed_rows=500)))
    the_map = cw.NetworkMap(dashboard.state)
    assert "secret" not in json.dumps([contents(dashboard), the_map._geography])
    dashboard.state.truth = True
    graph = contents(dashboard)["LocalGraph"]
    assert sorted(graph["hidden_arcs"]) == [["secret", "a"], ["secret", "b"]]
    assert [edge["verdict"] for edge in graph["edges"]] == ["false"]
    assert "secret" in the_map._geography["names"]


def test_a_reference_grades_a_study_of_data_and_outlives_a_new_target():
    simulated = paper_study()
    simulated.step(do="lung")
    dashboard = cw.Dashboard(paper_study())

    def build():
        study = cl.Study(simulated.data.take(slice(120)), "either", cl.Settings.paper())
        study.add(simulated.data.take(slice(120, None)))
        return study

    dashboard.state.open(build, reference=nx.DiGraph([("lung", "either")]), truth=True)
    assert "force" in contents(dashboard)["Controls"]["aside"]
    dashboard.state.restart(target="lung")
    shown = contents(dashboard)
    assert [each.rows for each in dashboard.study.rounds] == [120, 220]
    assert shown["Setup"]["graded_by"] == shown["LocalGraph"]["graded_by"] == "reference"
    assert "target error" in json.dumps(shown["EntropyCurve"])


def test_evidence_pools_rare_states_and_stops_at_the_round_on_show():
    many = np.random.default_rng(0).choice(list("abcdefghi"), 300)
    frame = pd.DataFrame({"x": many, "y": many < "d"}).astype(str)
    study = cl.Study(cl.Dataset.from_frame(frame), "y", cl.Settings.paper())
    study.add(cl.Dataset.from_frame(frame.assign(do="x"), intervention_column="do"), repeats=True)
    view = cw.EdgeEvidence(study)
    view.state.selected = ("x", "y")
    response = view._content["responses"][0]
    assert response["cause_states"][-1] == "4 others"
    assert np.sum(response["observed"]) == np.sum(response["forced"]) == 300
    view.state.shown = 0
    assert np.sum(view._content["responses"][0]["forced"]) == 0


def test_settings_that_name_variables_are_typed_and_belong_to_one_network():
    setup = cw.Setup(paper_study())

    def type_in(name, text):
        setup._receive(setup, {"action": "names", "arguments": {"name": name, "text": text}}, [])
        return {each["name"]: each["value"] for each in setup._content["options"]}[name]

    assert type_in("required", "lung->either") == "lung -> either"
    assert type_in("forceable", "tub, lung") == "tub, lung"
    assert type_in("forceable", " ") == ""
    assert setup.state.study.settings.forceable is None
    setup.state.restart(network="cancer")
    assert (setup.state.error, setup.state.study.settings.required) == (None, ())
