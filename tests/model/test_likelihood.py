"""The kernel against independent answers."""

import numpy as np
import pandas as pd
import pytest
from csilcsl_core.scores.real.fit import PRIOR_ROWS, PRIOR_SQUARES
from scipy import stats

import csilcsl_core as cl
from csilcsl_core.scores import find_score
from csilcsl_core.scores.keys import PARENTS, all_families, child_of, key_of, unpack_masks
from model.tables import assay, dataset


def scorer_of(frame):
    data = dataset(frame)
    return find_score("auto", 1).scorer(data, np.arange(len(data.variables)))


def test_within_a_batch_it_is_the_density_of_a_multivariate_t():
    rows = 29
    scorer = scorer_of(assay(rows).iloc[:, :4])
    # Contrasts between the rows take out the mean, and leave independent rows.
    contrasts = np.linalg.qr(np.eye(rows) - 1 / rows)[0][:, : rows - 1]
    values = scorer.model.readings.terms @ contrasts
    keys = all_families(range(4), 3)
    expected = []
    for child, parents in zip(child_of(keys), unpack_masks(keys, 4), strict=True):
        x, freedom = values[parents], PRIOR_ROWS + parents.sum()
        shape = (PRIOR_SQUARES * np.eye(rows - 1) + x.T @ x) / freedom
        expected.append(stats.multivariate_t(shape=shape, df=freedom).logpdf(values[child]))
    differences = scorer._regressions(child_of(keys), keys & PARENTS) - expected
    assert np.ptp(differences) < 1e-3


def test_graphs_that_observation_cannot_tell_apart_score_the_same():
    scorer = scorer_of(assay(500).iloc[:, :3])
    graphs = [[0, 0b001, 0b011], [0b110, 0b100, 0], [0b010, 0, 0b011]]
    totals = [scorer.log_likelihoods(key_of(np.arange(3), np.array(g)))[:, 0].sum() for g in graphs]
    assert np.ptp(totals) < 1e-3


def test_on_rows_drawn_from_the_prior_links_given_p_are_true_about_p_of_the_time():
    rng = np.random.default_rng(0)
    stated, true = [], []
    for _ in range(300):
        is_linked = rng.random() < 2 / 3  # two of the three graphs
        precision = stats.wishart(PRIOR_ROWS + 1, np.eye(2) / PRIOR_SQUARES).rvs(random_state=rng)
        covariance = np.linalg.inv(precision) * (1 if is_linked else np.eye(2))
        frame = pd.DataFrame(rng.multivariate_normal([0, 0], covariance, 28))
        stated.append(cl.edge_posterior(dataset(frame), prior="uniform", score="auto").matrix.sum())
        true.append(is_linked)
    stated, true = np.array(stated), np.array(true)
    for group in stated < 0.5, (stated >= 0.5) & (stated < 0.9), stated >= 0.9:
        assert true[group].mean() == pytest.approx(stated[group].mean(), abs=0.12)


def test_a_part_of_the_conditions_is_scored_on_the_wholes_scale():
    first, second = assay(400).assign(do=""), assay(300, seed=1).assign(do="other")
    scorer = scorer_of(pd.concat([first, second]))
    keys = key_of(0, np.array([0, 0b110]))
    whole = np.diff(scorer.log_likelihoods(keys)[:, 0])
    parts = [scorer.within(np.arange(2) == k).log_likelihoods(keys)[:, 0] for k in range(2)]
    # The parts pay for their slopes twice.
    assert 0 < whole - np.diff(sum(parts)) < 25
