"""Responses, curves and points, as `learn`, the report and the page show them."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from csilcsl_core.findings import how_it_follows, response_details
from csilcsl_widgets import EdgeEvidence, export_bytes
from csilcsl_widgets.cli import main
from csilcsl_widgets.present.plots import Axis
from csilcsl_widgets.present.points import points_reading
from csilcsl_widgets.present.responses import what_moved
from findings.batches import batches

MARKUP = "<img src=x>"


def assay(effect="y", unit=1.0, soft=False):
    """x → effect, with x and then the effect forced, beside three bystanders."""
    noise = np.random.default_rng(0).normal(size=(5, 900))
    do = np.repeat(["", "x", effect], 300)
    x = noise[0] + 3 * (do == "x")
    y = np.where(do == effect, soft * x - 4, x) + 0.5 * noise[1]
    return pd.DataFrame(
        {"x": x, effect: unit * y, **dict(zip("uvw", noise[2:], strict=True)), "do": do}
    )


def learn(frame, tmp_path, capsys, *flags):
    frame.to_csv(tmp_path / "rows.csv", index=False)
    main(["learn", str(tmp_path / "rows.csv"), "--target", "y", *flags])
    return capsys.readouterr().out


@pytest.mark.slow
def test_learn_prints_them_and_its_json_keeps_tiny_units(tmp_path, capsys):
    frame, flags = assay(unit=1e-12), ["--intervention-column", "do"]
    text = learn(frame, tmp_path, capsys, *flags)
    assert re.search(r"\n +x +\++ +\[\++\] +\. +\. +\.\n", text)
    assert re.search(r"do\(x\) +mean y +95% interval", text)
    found = json.loads(learn(frame, tmp_path, capsys, *flags, "--json"))
    expected = cl.responses(cl.Dataset.from_frame(frame, "do"))
    table = pd.DataFrame(found["responses"])
    assert list(table) == list(expected)
    for name in "shift", "p_value":
        assert table[name].tolist() == pytest.approx(expected[name].tolist(), rel=1e-6, abs=0)
    assert found["effect_curves"][-1]["estimate"] > 3e-12


@pytest.mark.slow
def test_learn_sums_up_hundreds_of_labels(tmp_path, capsys):
    labels = [f"k{number}" for number in np.random.default_rng(0).integers(300, size=6000)]
    frame = pd.DataFrame({"x": labels, "y": labels})
    flags = "--paper", "--required", "x -> y", "--bins", "x=none", "--bins", "y=none"
    text = learn(frame, tmp_path, capsys, *flags)
    assert len(text.splitlines()) < 60
    assert len(re.findall(r"do\(x=(k\d+)\): y=\1 ", text)) >= 11  # one may be the others


@pytest.mark.slow
def test_names_stay_text_in_the_report_and_the_evidence():
    study = cl.Study(cl.Dataset.from_frame(assay(MARKUP), "do"), "x")
    evidence = EdgeEvidence(study)
    evidence.state.selected = "x", MARKUP
    along, against = evidence._content["responses"]
    assert along["reading"].startswith("Yes")
    assert against["reading"].startswith("No sign of it: they go together when observed")
    assert along["points"].count("h0") == 600
    report = export_bytes(study, "x.html").decode()
    assert all(f'class="{part}"' in report for part in ("csi-heat", "csi-curve"))
    for markup in report, along["points"]:
        assert MARKUP not in markup
        assert "&lt;img src=x&gt;" in markup


def test_a_partial_forcing_of_the_effect_does_not_make_it_a_cause():
    found = how_it_follows(cl.Dataset.from_frame(assay(soft=True), "do"), "y", "x")
    assert points_reading("y", "x", found).startswith("Unclear")


def test_a_large_screen_shows_the_target_and_the_surest_responses():
    shifts = np.zeros((40, 40))
    shifts[38, 39] = -30
    data = batches(0, 40, 40, 1, shifts=shifts)
    moved = what_moved(response_details(data), "v5", data)
    assert (len(moved["rows"]), moved["variables"][0], moved["cut_short"]) == (30, "v5", True)
    cell = moved["listed"][0]
    assert (cell["condition"], cell["variable"], cell["kind"]) == ("v37", "v39", "down")
    assert any(cell in row for row in moved["rows"])


def test_each_treatment_is_shown_with_its_points_mean_and_fold_change():
    frame = pd.DataFrame({"y": [9.5, 10.0, 10.5, 4.6, 5.0, 5.4], "do": [""] * 3 + ["y"] * 3})
    data = cl.Dataset.from_frame(frame, "do", bins=2)
    (plot,) = what_moved(response_details(data), "y", data)["plots"]
    assert [(line["name"], line["change"]) for line in plot["lines"]] == [
        ("observed", ""),
        ("y", "×0.50"),
    ]
    points, means = (re.findall(r"M([\d.]+)", plot["paths"][kind]) for kind in ("points", "trend"))
    assert (len(points), means) == (6, points[1::3])


@pytest.mark.slow
def test_the_spreadsheet_holds_the_tables_and_no_formula():
    study = cl.Study(cl.Dataset.from_frame(assay().rename(columns={"u": "=1+1"}), "do"), "y")
    sheets = pd.read_excel(io.BytesIO(export_bytes(study, "y.xlsx")), None, engine="openpyxl")
    expected = cl.responses(study)
    assert sheets["Responses"].variable.tolist() == expected.variable.tolist()
    assert sheets["Responses"].low.tolist() == pytest.approx(expected.low.tolist())
    assert len(sheets["Effect curves"]) == len(cl.effect_curves(study)) > 0


def test_axes_have_round_ticks_and_go_logarithmic_for_skewed_values():
    assert [text for _, text in Axis.around([-0.3, 0.3], 0, 100).ticks(4)] == ["-0.2", "0", "0.2"]
    assert [text for _, text in Axis.around([0.3, 3.6], 0, 100).ticks(3)] == ["1", "2", "3"]
    skewed = Axis.around([1, 2, 5, 1000], 0, 108, may_be_log=True)
    assert skewed.ticks(4) == [(4, "1"), (37.3, "10"), (70.7, "100"), (104, "1,000")]
