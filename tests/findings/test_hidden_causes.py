"""What the findings say of a hidden common cause, on networks where the answer is known."""

import io
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from csilcsl_core.findings import Pair, as_dot, as_graphml, assumptions_of

ON = cl.Settings(hidden_causes=True, observed_rows=2000, batch_rows=1000)
PAIR = {"ice_cream", "sunburn"}
# The hidden h raises x and y alike, so observed rows overstate what x does to y.
BOTH = "x <- (h) -> y; x -> y"
TABLES = {
    "h": [0.5, 0.5],
    "x": [[0.85, 0.15], [0.15, 0.85]],
    "y": [[[0.95, 0.05], [0.65, 0.35]], [[0.45, 0.55], [0.15, 0.85]]],
}


@cache
def beach():
    study = cl.Study(cl.load_network("confounded"), "sunburn", ON)
    for name in ("ice_cream", "sunburn", "sunscreen"):
        study.step(name)
    return study


def row_of(table, names):
    (row,) = (row for row in table.itertuples() if {row.cause, row.effect} == names)
    return row


@pytest.mark.parametrize(
    ("figures", "relation", "sign"),
    [
        ((0.9, 0.0, 0.1, 0.0), "edge", "→"),
        ((0.9, 0.0, 0.8, 0.7), "both", "→"),
        ((0.1, 0.0, 0.9, 0.0), "hidden cause", "↔"),
        ((0.3, 0.2, 0.45, 0.0), "either", "↔"),
        ((0.4, 0.0, 0.4, 0.35), "", "↔"),
    ],
)
def test_a_pair_is_told_by_what_is_likely(figures, relation, sign):
    pair = Pair("a", "b", *figures)
    assert (pair.relation, pair.sign) == (relation, sign)


def test_a_hidden_cause_is_graded_apart_from_the_edge():
    study = beach()
    row = row_of(cl.grade_edges(study, study.network), PAIR)
    assert (row.grade, row.confounded_grade) == ("", "right")
    apart = cl.Network.from_edges(
        "sunscreen -> sunburn <- ice_cream; sunscreen <- (h) -> ice_cream"
    )
    grades = cl.grade_edges(study, apart)
    assert (row_of(grades, PAIR).grade, row_of(grades, PAIR).confounded_grade) == (
        "missed",
        "false",
    )
    assert row_of(grades, {"sunscreen", "ice_cream"}).confounded_grade == "missed"


def test_a_list_of_edges_is_silent_on_hidden_causes():
    grades = cl.grade_edges(beach(), "sunscreen -> sunburn")
    assert "confounded_grade" not in grades and grades.grade.tolist() == ["right"]


def test_no_export_passes_a_hidden_cause_off_as_an_edge():
    graph = cl.to_networkx(beach())
    nx.write_graphml(graph, file := io.BytesIO())
    for written in file.getvalue(), as_graphml(graph):
        read = nx.read_graphml(io.BytesIO(written))
        (hidden,) = (name for name, is_hidden in read.nodes(data="hidden") if is_hidden)
        assert set(read.edges) == {("sunscreen", "sunburn"), *((hidden, end) for end in PAIR)}
        assert min(edge["probability"] for edge in read[hidden].values()) > 0.9
    arrows = {f'"{cause}" -> "{effect}"' for cause, effect in graph.edges}
    for text in as_dot(graph).decode(), cl.to_dagitty(beach()):
        assert {x.split(" [")[0].strip() for x in text.splitlines() if ">" in x} == arrows
    assert f'"{hidden}" [latent]' in cl.to_dagitty(beach())


@pytest.mark.slow
def test_a_hidden_cause_gets_a_verdict_and_no_effect_size():
    row = row_of(cl.trust(beach()), PAIR)
    assert (row.relation, row.verdict) == ("hidden cause", "robust")
    assert row.probability < 0.1 and "neither seems to act" in row.reason
    assert set(cl.effects(beach()).cause) == {"sunscreen"}


@pytest.mark.slow
def test_a_confounded_effect_is_sized_from_forced_rows():
    study = cl.Study(cl.Network.from_edges(BOTH, tables=TABLES), "y", ON)
    study.step(cl.Experiment("x", "x", rows=4000))
    assert Pair.of(study.rounds[-1].posterior, "x", "y").relation == "both"
    rows = cl.effects(study).query("effect_state == 'yes'")
    assert rows.estimate.tolist() == pytest.approx([0.3, 0.6], abs=0.03)
    assert (rows.high - rows.low).max() < 0.06


@pytest.mark.slow
def test_a_confounded_effect_is_unknown_where_nothing_forced_it():
    study = cl.Study(cl.Network.from_edges(BOTH, tables=TABLES), "y", ON)
    study.step(cl.Experiment("x", {"x": "yes"}, rows=4000))
    rows = (
        cl.effects(study).query("cause == 'x' and effect_state == 'yes'").set_index("cause_state")
    )
    assert rows.high["yes"] == pytest.approx(0.6, abs=0.03)
    assert rows.low["no"] < 0.3 < rows.high["no"] - 0.5


@pytest.mark.slow
def test_a_confounded_curve_has_the_slope_of_the_forced_rows():
    rng = np.random.default_rng(0)
    hidden, own, noise = rng.normal(size=(3, 4000))
    forced = np.arange(4000) >= 2000
    x = np.where(forced, 1.4 * own, hidden + own)
    frame = pd.DataFrame(
        {"x": x, "y": 0.5 * x + 2 * hidden + noise, "do": np.where(forced, "x", "")}
    )
    curve = cl.effect_curves(cl.Study(cl.Dataset.from_frame(frame, "do"), "y", ON))
    curve = curve[curve.cause == "x"]
    assert np.polyfit(curve.cause_value, curve.estimate, 1)[0] == pytest.approx(0.5, abs=0.12)


def test_the_assumptions_follow_the_setting():
    labels, numbers = (cl.load_network(name).sample(50) for name in ("asia", "ecoli70"))
    assert assumptions_of(cl.Settings(), labels) == cl.ASSUMPTIONS
    for strict in "No hidden common causes", "No cycles", "Perfect interventions":
        assert strict in assumptions_of(cl.Settings.paper(), numbers)
        assert strict not in assumptions_of(cl.Settings(), numbers)
    assert "No cycles" in assumptions_of(cl.Settings(feedback=False), numbers)
    assert "No cycles" not in assumptions_of(cl.Settings(hidden_causes=False), numbers)
