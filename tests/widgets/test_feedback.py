"""Feedback in the page, the exports and the terminal."""

import io
import json
from dataclasses import replace
from functools import cache
from xml.etree import ElementTree

import networkx as nx
import pandas as pd
import pytest

import csilcsl_core as cl
import csilcsl_widgets as cw
from csilcsl_core.findings import Pair
from csilcsl_widgets.cli import main
from csilcsl_widgets.commands import output
from csilcsl_widgets.output.summaries import as_html
from csilcsl_widgets.present.graph_content import graph_content
from csilcsl_widgets.present.layers import layered_places
from csilcsl_widgets.present.narration import finding, missed_outside, round_sentence
from csilcsl_widgets.present.picture import GRADES
from csilcsl_widgets.present.relations import check_of, grouped_pairs
from csilcsl_widgets.tabs.your_network.view import NetworkEditor
from widgets.loops import TRUE, believing, network, study_believing
from widgets.page import act

looped = cache(study_believing)


def round_of(edges, number=0):
    return replace(looped().rounds[0], posterior=believing(edges), number=number)


@pytest.mark.parametrize(
    ("there", "back", "truth", "grades"),
    [
        (0.98, 0.95, None, {"xy": None, "yx": None}),
        (0.98, 0.95, "x -> y, y -> x", {"xy": "right", "yx": "right"}),
        (0.98, 0.95, "y -> x", {"xy": "reversed", "yx": "right"}),
        (0.98, 0.95, "a -> b", {"xy": "false", "yx": "false"}),
        (0.02, 0.98, "x -> y, y -> x", {"xy": "missed", "yx": "right"}),
        (0.02, 0.01, "x -> y, y -> x", {"xy": "missed", "yx": "missed"}),
        (0.98, 0.02, "x -> y", {"xy": "right"}),
    ],
)
def test_each_arrow_of_a_loop_is_drawn_and_graded_as_the_library_does(there, back, truth, grades):
    study = study_believing({"xy": there, "yx": back})
    truth = truth and cl.reference_graph(truth, study.data.variables)
    edges = graph_content(study.rounds[0], {}, truth)["edges"]
    (edge,) = (each for each in edges if {each["cause"], each["effect"]} == {"x", "y"})
    drawn = {edge["cause"] + edge["effect"]: edge["verdict"]}
    if "back" in edge:
        drawn[edge["effect"] + edge["cause"]] = edge["back"]["verdict"]
    assert drawn == grades and edge["oriented"]
    if truth:
        table = cl.grade_edges(study, truth)
        assert (
            dict(zip(table.cause + table.effect, table.grade, strict=True)).items()
            >= grades.items()
        )


def test_no_grade_takes_the_sign_of_feedback():
    assert "⇄" not in [sign for sign, _ in GRADES.values()]


def test_the_sentences_name_it():
    assert finding(believing(TRUE)) == (
        "Likely causes: a, c. Likely effects: b. In feedback with: y. Feedback loop: x → b → c → x."
    )
    rounds = [round_of({"xy": 0.99, "yx": 0.4}), round_of({"xy": 0.99, "yx": 0.99}, 1)]
    assert round_sentence(rounds, 0).endswith("whether y also acts back on x.")
    assert round_sentence(rounds, 1).endswith(
        "x ⇄ y (feedback) rises from 0.40 to 0.98. Every pair is at least 90% sure."
    )
    far = nx.DiGraph([("x", "z"), ("z", "x")])
    assert missed_outside(believing({}), far).endswith("local set: z.")


def test_the_evidence_adds_a_curve_and_counts_the_loop_once():
    evidence = cw.EdgeEvidence(study_believing({"xy": 0.8, "yx": 0.7}))
    evidence.state.selected = ("x", "y")
    read = {trace["meta"]: trace["y"][0] for trace in evidence._content["figure"]["data"]}
    expected = {"there": 0.8, "back": 0.7, "loop": 0.56, "neither": 0.06, "shared": 0}
    assert read == pytest.approx(expected)
    assert evidence._content["conclusion"].startswith("Each probably acts on the other")


def test_a_loop_is_listed_once_with_the_verdict_of_its_weaker_arrow():
    study = study_believing({"xy": 0.98, "yx": 0.95})
    groups, posterior = grouped_pairs(study.rounds[-1], study.data), study.rounds[-1].posterior
    assert list(groups) == ["Both cause and effect of x (feedback)"]
    rows = [("x", "y", "robust", "Holds."), ("y", "x", "fragile", "Is lost.")]
    trust = pd.DataFrame(rows, columns=["cause", "effect", "verdict", "reason"])
    check = check_of(Pair.of(posterior, "x", "y"), trust)
    assert check == {"verdict": "fragile", "reason": "y → x: Is lost."}


def test_the_csv_holds_both_arrows_and_reads_back():
    content = cw.export_bytes(looped(), "x.csv", reference="y -> x")
    table = pd.read_csv(io.BytesIO(content)).query("relation == 'feedback'").set_index("cause")
    assert table.grade.to_dict() == {"x": "reversed", "y": "right"}
    assert table.feedback.tolist() == pytest.approx([0.98 * 0.95] * 2)
    again = cl.reference_graph(io.BytesIO(content), looped().data.variables)
    assert set(again.edges) == set(network().graph.edges)


def test_the_picture_keeps_the_two_arrows_apart():
    picture = cw.export_bytes(study_believing({"xy": 0.98, "yx": 0.95}), "x.svg").decode()
    there, back = (
        [complex(*map(float, point.split(","))) for point in line.get("points").split()]
        for line in ElementTree.fromstring(picture).findall(".//{*}polyline")
    )
    assert min(abs(one - other) for one in there for other in back) > 10
    assert all(words in picture for words in ("0.98", "0.95", "two curved arrows: feedback"))


def test_layers_put_causes_first_but_for_one_arc_of_each_loop():
    graph = network().graph
    places = layered_places(graph, dict.fromkeys(graph, 50))
    upwards = {(a, b) for a, b in graph.edges if places[a].imag >= places[b].imag}
    assert upwards == {("y", "x"), ("c", "x")} and len(set(places.values())) == len(graph)


def test_a_notebook_and_the_text_of_a_run_show_it():
    assert "x ⇄ y: feedback, with probability 0.93" in as_html(believing(TRUE))
    assert "x → b → c → x" in as_html(looped()) and "<img" in as_html(network())
    text = output.as_text(looped())
    assert "0.931  x <=> y" in text and "x -> b -> c -> x" in text


@pytest.mark.slow
@pytest.mark.usefixtures("light_checks")
def test_learn_and_its_report_show_it(tmp_path, capsys):
    looped().save(saved := tmp_path / "loop.csilcsl")
    report, table = tmp_path / "loop.html", tmp_path / "loop.csv"
    command = ["learn", str(saved), "--reference", "x -> y"]
    assert main([*command, "--report", str(report), "--export", str(table)]) == 0
    text = capsys.readouterr().out
    assert text.count("0.93  x <=> y") == 1 and "Longer loops\n  x -> b -> c -> x" in text
    page = report.read_text(encoding="utf-8")
    assert all(words in page for words in ("<b>x ⇄ y</b>", "has only x → y.", "Longer loops"))
    assert len(pd.read_csv(table).query("relation == 'feedback'")) == 2

    assert main([*command, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["feedback"][0] == {"first": "x", "second": "y", "probability": 0.931}
    assert found["loops"] == [["x", "y"], ["x", "b", "c"]]


@pytest.mark.parametrize(
    ("flags", "assumed"),
    [
        ([], [True, True]),
        (["--no-hidden-causes"], [False, True]),
        (["--no-feedback"], [True, False]),
        (["--paper"], [False, False]),
        (["--paper", "--feedback"], [False, True]),
    ],
)
def test_the_flags_turn_each_off_and_on(flags, assumed, capsys):
    assert main(["run", "chain", "--target", "wet", "--max-rounds", "0", "--json", *flags]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [found["settings"]["hidden_causes"], found["settings"]["feedback"]] == assumed
    assert ["confounded" in found, "feedback" in found] == assumed


def test_a_typed_loop_needs_real_numbers_and_a_method_that_allows_it():
    state = cw.StudyState(cl.Study(cl.load_network("chain"), "wet", cl.Settings.paper()))
    editor, typed = NetworkEditor(state), {"arrows": "x -> y -> x", "strength": "0.8"}
    act(editor, "type", **typed, table_seed="0")
    assert "tick Real numbers" in editor._content["problem"]
    act(editor, "type", **typed, table_seed="0", continuous=True)
    assert sorted(editor._content["drawing"]["arcs"]) == [["x", "y"], ["y", "x"]]
    act(editor, "study")
    assert (state.error, state.note.title) == (None, "Moved to the adaptive method")
    assert state.study.settings.feedback
    state.restart(feedback=False)
    assert "cannot find the loop" in state.note.text
