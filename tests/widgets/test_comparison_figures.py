import json

import plotly.graph_objects as go
import pytest

import csilcsl_core as cl
from csilcsl_widgets.comparison_figures import comparison_figure, overview_figure


def curves(labels, seeds=3):
    arms = dict.fromkeys(labels, cl.Settings.paper(max_rounds=1, blanket_rows=500))
    return cl.mean_curves(cl.compare(cl.load_network("asia"), "either", arms, seeds=seeds, jobs=1))


def test_a_line_is_the_mean_and_its_band_the_interval():
    means = curves(["a"])
    band, line = go.Figure(comparison_figure(means, "entropy")).data
    entropy = means[means["measure"] == "entropy"]
    assert list(line.y) == entropy["mean"].tolist()
    assert list(band.y) == [*entropy["high"], *entropy["low"][::-1]]


def test_arms_differ_without_colour_and_are_listed_once():
    figure = go.Figure(overview_figure(curves("abcdefghij", seeds=1)))
    listed = [trace for trace in figure.data if trace.showlegend]
    assert [trace.name for trace in listed] == list("abcdefghij")
    assert len({(trace.line.dash, trace.marker.symbol) for trace in listed}) == 10


def test_labels_stay_text_and_one_seed_gives_plain_json():
    text = json.dumps(comparison_figure(curves(["<b>x</b>", "$a$ %{x}"], seeds=1)), allow_nan=False)
    assert "&lt;b&gt;x" in text
    assert not any(markup in text for markup in ("<b>", "$", "%{x}"))


def test_an_unknown_measure_is_named():
    with pytest.raises(cl.InputError, match="Did you mean 'entropy'"):
        comparison_figure(curves(["a"]), "entrpy")
