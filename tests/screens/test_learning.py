import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import csilcsl_core as cl
from csilcsl_core.findings import regulators_outside
from csilcsl_core.screens.survey import survey
from screens.simulated import CYCLING, GENES, OPTIONS, annotated, simulated

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def study():
    pytest.importorskip("anndata")
    cells = annotated(*simulated(1)[:2], sparse.csr_matrix)
    return cl.Study(cl.Dataset.from_anndata(cells, "gene", size="n_umis", **OPTIONS), "T")


def test_regulators_are_named_even_if_silent_or_unmeasured(study):
    found = cl.regulators(study)
    assert {*found.index[found.probability > 0.9]} == {"A", "B", "SILENT", "HIDDEN"}
    assert (found.route["U"], found.through["U"]) == ("indirect", "A")
    assert found.log2_fold_change["A"] < 0 < found.log2_fold_change["B"]
    assert cl.regulated(study).query("route == 'direct'").index.tolist() == ["C"]


def test_a_knock_out_is_predicted_as_it_was_run_though_its_transcript_stayed(study):
    told, came = study.predict({"SILENT": None}).loc["T"], cl.regulators(study).loc["SILENT"]
    assert np.log2(1 + told["shift"] / told.baseline) == pytest.approx(
        came.log2_fold_change, abs=0.3
    )


def test_an_unmeasured_gene_is_a_regulator_by_way_of_another_but_not_of_an_effect(study):
    hits = {"far": {"A": 0.9}, "below": {"C": 0.9}, "faint": {"T": 0.3}}
    found = regulators_outside(replace(study.rounds[-1], hits=hits), study.data)
    assert [(p.cause, p.effect) for p in found if p.cause in hits] == [("far", "A")]


def test_what_one_guide_of_two_hits_is_no_likely_edge(study):
    found = cl.regulators(study).loc["OFF"]
    assert found.q_value < 0.05
    assert found.probability < 0.5


def test_the_cell_cycle_is_found_and_causes_no_edge(study):
    (state, *_), cycle = survey(study.data).state.scores, simulated(1)[2]
    assert abs(np.corrcoef(state, cycle)[0, 1]) > 0.9
    assert not {*CYCLING} & {*cl.regulators(study).index, *cl.regulated(study).index}


def test_failed_knock_downs_and_guides_are_told(study):
    found = cl.knockdowns(study)
    assert found.verdict[["A", "SILENT", "HIDDEN", "DUD"]].tolist() == [
        *("worked", "acts", "acts", "failed")
    ]
    assert found.failed_guides[found.failed_guides != ""].to_dict() == {"B": "B_2"}
    assert len(pd.DataFrame(index=GENES).join(found).dropna(subset="verdict")) == len(found) - 1
    assert not {"A", "T", "SILENT"} & {*cl.next_knockdowns(study).index, *study.recommend().scores}


def test_control_guides_pass_for_nothing_unless_a_block_is_left_unsaid(study):
    found = cl.calibration(study)
    assert len(found) == 6
    assert 0.02 < found.share_under_5_percent.mean() < 0.08
    assert found.false_discoveries.sum() <= 2
    counts, obs, _ = simulated(1)
    obs["guide"] += obs.lane
    unblocked = cl.Dataset.from_anndata(annotated(counts, obs), "gene", guide="guide")
    assert cl.calibration(unblocked).false_discoveries.sum() > 10


def test_a_fold_change_is_the_ratio_of_counts_per_size():
    counts, obs, _ = simulated(2)
    frame = counts.join(obs[["gene", "n_umis"]])[obs.gene != "HIDDEN"]
    data = cl.Dataset.from_frame(frame, "gene", observed="non-targeting", size="n_umis")
    sums = frame.groupby("gene").sum()
    rates = sums["T"] / sums.n_umis
    found = cl.responses(data).query("variable == 'T'").set_index("treatment").log2_fold_change
    assert found["A"] == pytest.approx(np.log2(rates["A"] / rates["non-targeting"]), abs=0.005)


def test_trust_holds_the_guides_against_each_other(study):
    found = cl.trust(study).set_index(["cause", "effect"])
    assert found.verdict["A", "T"] == "robust"
    assert found.without_condition["A", "T"] > 0.5


def test_a_saved_screen_goes_on_and_takes_new_cells(study):
    study.save(file := io.BytesIO())
    again = cl.Study.load(file)
    pd.testing.assert_frame_equal(cl.regulators(again), cl.regulators(study))
    with pytest.raises(cl.InputError, match="already holds these cells"):
        again.add(study.data)
    both = zip(simulated(2, 30)[:2], simulated(1)[:2], strict=True)
    counts, obs = (pd.concat([new, old[:100]], ignore_index=True) for new, old in both)
    again.add(cl.Dataset.from_anndata(annotated(counts, obs), like=again.data))
    assert len(again.data) == len(study.data) + 450
    assert again.rounds[-1].posterior.probability("A", "T") > 0.9
    assert len(again.undo().hits) and len(again.data) == len(study.data)


def test_a_plain_table_of_counts_with_several_guides_to_a_cell():
    counts, obs, _ = simulated(3, second=0.5)
    frame = counts.join(obs.drop(columns="n_umis"))
    data = cl.Dataset.from_frame(frame, "gene", treatments={"HIDDEN": None}, **OPTIONS)
    assert data.is_screen and data.counts.all() and len(data.notes) < 6
    found = cl.regulators(cl.Study(data, "T", cl.Settings(strategy="passive")))
    assert {*found.index[found.route == "direct"]} - {"OFF"} == {"A", "B", "SILENT", "HIDDEN"}
