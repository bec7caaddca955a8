import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import csilcsl_core as cl
from csilcsl_core.scores import BDeu, Mixture, mixture, tables
from csilcsl_core.scores.components import learned_shares
from csilcsl_core.scores.keys import PARENTS, all_families, child_of
from reference import slow


def scorer_of(data, columns, ess):
    return (BDeu(ess) if ess else Mixture()).scorer(data, columns)


def untidy_data(seed, states, rows):
    rng = np.random.default_rng(seed)
    codes = np.array([rng.choice(r, rows, p=rng.dirichlet([0.5] * r)) for r in states])
    return slow.dataset(codes, states, rng.random(codes.shape) < 0.1), codes


def dirichlet_multinomial(rows, prior):
    """Row by row, as a product of predictions: no gamma function is involved."""
    seen, total = Counter(), 0.0
    for configuration, state in rows:
        total += math.log(
            (prior[state] + seen[configuration, state]) / (sum(prior) + seen[configuration])
        )
        seen.update([configuration, (configuration, state)])
    return total


@pytest.mark.slow
def slow_mixture(table, r, configurations):
    values = [((), state) for _, state in table]
    alone = dirichlet_multinomial(values, [0.5] * r)
    if configurations == 1:
        return [alone] * mixture.COMPONENTS
    alike = sum(n * (n - 1) for n in Counter(configuration for configuration, _ in table).values())
    share = (alike + 1e-9) / (len(table) * (len(table) - 1) + 1e-9)
    size = math.log1p((configurations - 1) * (r - 1) / mixture.LARGE_TABLE)
    scores = []
    for prior in mixture.cell_priors(np.bincount([state for _, state in table], minlength=r)).T:
        pooled = min((prior.sum() + 1) / share - 1, 1e8)
        foretold = dirichlet_multinomial(values, list(prior / prior.sum() * pooled))
        scores.append(dirichlet_multinomial(table, list(prior)) - max(foretold - alone, 0) - size)
    return scores


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(0, 999),
    st.lists(st.sampled_from([2, 3, 20, 40]), min_size=2, max_size=4),
    st.sampled_from([1, 30, 300]),
    st.sampled_from([None, 2.5]),
)
def test_scores_are_products_of_predictions(seed, states, rows, ess):
    data, _ = untidy_data(seed, states, rows)
    columns = np.arange(len(states))
    keys = all_families(columns, 3)[::3]
    found = scorer_of(data, columns, ess).log_likelihoods(keys)
    forced = data.forced_mask(columns)
    for child, mask, scores in zip(child_of(keys), keys & PARENTS, found, strict=True):
        parents, r = slow.bits(mask), states[child]
        table = [(tuple(row[parents]), row[child]) for row in data.codes.T[~forced[child]]]
        if ess:
            cell = ess / r / math.prod(states[v] for v in parents)
            expected = [dirichlet_multinomial(table, [cell] * r)]
        else:
            expected = slow_mixture(table, r, math.prod(states[v] for v in parents))
        assert scores == pytest.approx(expected, abs=1e-5)


def test_learned_shares_recover_the_prior_that_made_the_tables():
    rng = np.random.default_rng(0)
    chosen = rng.choice(2, 400, p=[0.8, 0.2])
    log_likelihoods = np.full((400, mixture.COMPONENTS), -30.0)
    log_likelihoods[np.arange(400), chosen] = 0
    shares = learned_shares(log_likelihoods, np.ones(400))
    assert shares[:2] == pytest.approx(np.bincount(chosen) / 400, abs=0.01)


def test_the_mixture_posterior_agrees_with_enumeration():
    data = cl.load_network("cancer").sample(80, seed=1)
    nodes, columns = ["A", "B", "C", "D"], np.arange(4)
    keys = all_families(columns, 3)
    likelihoods = np.exp(scorer_of(data, columns, None).log_likelihoods(keys)).mean(axis=1)
    families = slow.Families(np.arange(5) * 8, keys & PARENTS, np.log(likelihoods))
    expected = slow.edge_matrix(families, slow.enumerate_graphs(families, "uniform"))
    found = cl.edge_posterior(data, nodes, "uniform", score="mixture")
    assert found.matrix == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("ess", [None, 2.5])
def test_merging_equal_rows_changes_no_score(ess, monkeypatch):
    data, _ = untidy_data(0, [3, 2, 40, 2, 3], 3000)
    scorer = scorer_of(data, np.arange(5), ess)
    few = all_families([0, 1, 3], 2)
    many = all_families(range(5), 4)  # enough to merge for
    monkeypatch.setattr(tables, "_ROWS_PER_JOB", 200_000)
    merged = scorer.log_likelihoods(many)[np.isin(many, few)]
    monkeypatch.undo()
    np.testing.assert_allclose(merged, scorer.log_likelihoods(few), rtol=0, atol=1e-8)
