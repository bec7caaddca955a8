"""Noise, gaps, copies and very many rows must not make an answer sure and wrong."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from csilcsl_core.scores import Mixture
from csilcsl_core.scores.keys import key_of
from csilcsl_core.search.local_sum import local_posterior
from csilcsl_core.study import neighbourhoods

CASES = Path(__file__).parents[1] / "cases"
ASSAY = {("dose", "growth"), ("temp", "growth"), ("growth", "marker")}


def first_round(data, target, score="mixture", **settings):
    return cl.Study(data, target, cl.Settings(score=score, **settings)).rounds[0]


def likely(posterior, above=0.5):
    edges = posterior.edges.stack()
    return set(edges[edges > above].index)


def blanked(data, share, seed=99):
    gaps = np.random.default_rng(seed).random(data.codes.shape) < share
    codes = np.where(gaps, -1, data.codes)
    return cl.Dataset(data.states, codes, data.conditions, data.condition_of_row)


def test_a_column_of_many_sites_has_no_edge():
    assert not likely(first_round(cl.read_data(CASES / "noise_sites.csv"), "site").posterior, 0.25)


def test_five_bins_give_the_three_true_edges():
    found = first_round(cl.read_data(CASES / "assay.csv", bins=5), "growth").posterior
    assert likely(found, 0.1) == likely(found, 0.8) == ASSAY


def test_with_gaps_all_rows_count_and_the_causes_are_linked():
    record = first_round(cl.read_data(CASES / "assay_gaps.csv"), "growth")
    linked = record.posterior.edges["growth"] + record.posterior.edges.loc["growth"]
    assert set(linked[linked > 0.5].index) == {"dose", "temp", "marker"}
    assert likely(record.posterior, 0.9) <= ASSAY
    assert record.posterior.rows == 300


@pytest.mark.slow
def test_gaps_reverse_no_edge_of_catechol():
    alarm = cl.load_network("alarm")
    found = first_round(blanked(alarm.sample(3000), 0.3), "CATECHOL").posterior
    assert {edge for edge in likely(found, 0.9) if "CATECHOL" in edge} <= set(alarm.graph.edges)
    for name in "TPR", "HR":
        assert found.probability(name, "CATECHOL") + found.probability("CATECHOL", name) > 0.8


def test_the_order_of_rows_with_gaps_does_not_matter():
    network = cl.Network.from_edges("a -> b -> c, a -> d", strength=0.6)
    frame = blanked(network.sample(200).join(network.sample(100, do="b", seed=1)), 0.2).to_frame()
    one, other = (
        first_round(cl.Dataset.from_frame(rows, "do"), "b", strategy="passive").posterior
        for rows in (frame, frame[::-1])
    )
    assert one.matrix == pytest.approx(other.matrix, abs=1e-6)


@pytest.mark.parametrize("graph", [None, key_of(np.arange(3), np.array([0, 1, 2]))])
def test_filled_rows_follow_the_law_of_complete_ones(graph):
    whole = cl.Network.from_edges("a -> b -> c", strength=0.8).sample(8000)
    data = blanked(whole, 0.3)
    filled = Mixture().filled(data, np.arange(3), graph, np.random.default_rng(0))
    assert (filled.codes == data.codes)[data.codes >= 0].all()
    found, expected = (np.bincount([4, 2, 1] @ each.codes) / 8000 for each in (filled, whole))
    assert found == pytest.approx(expected, abs=0.025)


def test_a_filled_cell_has_a_value_of_its_bin():
    data = cl.read_data(CASES / "assay_gaps.csv")
    filled = Mixture().filled(data, np.arange(6), None, np.random.default_rng(0))
    values = pd.Series(filled.values([0])[0]).groupby(filled.codes[0])
    assert values.count().sum() == 300
    assert (values.max().to_numpy()[:-1] <= values.min().to_numpy()[1:]).all()


def test_the_papers_method_still_takes_complete_rows_and_both_copies():
    gappy, twin = (cl.read_data(CASES / f"assay_{name}.csv") for name in ("gaps", "twin"))
    found = cl.Study(gappy, "growth", cl.Settings.paper()).rounds[0].posterior
    assert found.rows == (gappy.codes[[*map(gappy.index, found.nodes)]] >= 0).all(axis=0).sum()
    assert "growth_mg" in cl.Study(twin, "growth", cl.Settings.paper()).rounds[0].blanket


@pytest.mark.parametrize("score", cl.scores.SCORES)
@pytest.mark.parametrize("target", ["growth", "growth_mg"])
def test_a_copy_takes_no_causes_away(score, target):
    record = first_round(cl.read_data(CASES / "assay_twin.csv"), target, score)
    assert min(record.posterior.probability(name, target) for name in ("dose", "temp")) > 0.5
    assert any("growth_mg" in note and "growth " in note.replace(",", " ") for note in record.notes)


def test_copies_are_forced_together_until_an_experiment_parts_them():
    same = {"b": [[1, 0], [0, 1]]}
    network = cl.Network.from_edges("cause -> a -> b -> effect", tables=same)
    study = cl.Study(network, "b", cl.Settings(hidden_causes=False))
    assert "a" not in study.rounds[0].blanket
    followed = study.step("a").posterior
    assert "a" not in followed.nodes
    assert followed.probability("cause", "b") > 0.9
    assert study.recommend().do == "b"
    assert likely(study.step().posterior) == set(network.graph.edges)


def test_searches_that_disagree_are_averaged_and_named():
    data, settings = cl.load_network("chain").sample(500), cl.Settings(score="bdeu")
    a, b = data.variables[:2]
    one, other = (
        neighbourhoods._searched(data, [0, 1], 1, settings.replace(required=[edge]), {}, None)[0]
        for edge in ((a, b), (b, a))
    )
    mean, disputed = local_posterior([one, other], [0, 1], "order", 1)
    assert (mean.probability(a, b), disputed) == (pytest.approx(0.5), [b])
