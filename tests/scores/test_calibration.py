"""A probability must deserve belief, whichever score gave it."""

import itertools

import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from csilcsl_core.model.priors import JEFFREYS
from csilcsl_core.scores import SCORES, mixture


def links(posterior):
    return (posterior.matrix + posterior.matrix.T)[np.triu_indices(len(posterior.nodes), 1)]


def independent(rng, rows, states, kind):
    if kind == "real":
        return cl.Dataset.from_frame(
            pd.DataFrame(rng.normal(size=(rows, 5)), columns=[*"abcde"]), bins=states
        )
    sizes = [states, states, states, 2, 3]
    codes = [rng.choice(r, rows, p=rng.dirichlet([kind] * r)) for r in sizes]
    labels = {
        name: tuple(f"s{k}" for k in range(r)) for name, r in zip("abcde", sizes, strict=True)
    }
    return cl.Dataset.from_codes(labels, np.array(codes))


@pytest.mark.slow
@pytest.mark.parametrize("score", SCORES)
def test_noise_makes_no_edges(score):
    rng, found = np.random.default_rng(0), []
    settings = cl.Settings(score=score, strategy="passive")
    # BDeu is the paper's, and stays as it is: it links noise once a table outnumbers the rows.
    states = [3, 4, 6] if score == "bdeu" else [4, 8, 15, 40]
    for table in itertools.product([150, 600, 2500], states, ["real", 2, 1000]):
        found += [*links(cl.Study(independent(rng, *table), "a", settings).rounds[0].posterior)]
    assert np.mean(np.array(found) > 0.5) <= 0.02
    assert np.mean(np.array(found) > 0.9) <= 0.003


def graph_from_the_prior(rng, n):
    """Under the order prior a set of k parents weighs 1 / C(n − 1, k)."""
    order, parents = rng.permutation(n).tolist(), {}
    for place, child in enumerate(order):
        sets = [s for k in range(place + 1) for s in itertools.combinations(order[:place], k)]
        weights = np.array([1 / len([*itertools.combinations(range(n - 1), len(s))]) for s in sets])
        parents[child] = sets[rng.choice(len(sets), p=weights / weights.sum())]
    return parents


def labels_from_the_prior(rng, parents, score, rows):
    states, codes = rng.integers(2, 4, len(parents)), np.zeros((len(parents), rows), int)
    for child, own in parents.items():
        r, q = states[child], states[[*own]].prod()
        if score == "bdeu":
            prior = np.full(r, 1 / (q * r))
        elif own:
            frequencies = rng.multinomial(1000, rng.dirichlet([JEFFREYS] * r))
            prior = rng.choice(mixture.cell_priors(frequencies).T)
        else:
            prior = np.full(r, JEFFREYS)
        cells = np.ravel_multi_index(codes[[*own]], states[[*own]]) if own else np.zeros(rows, int)
        codes[child] = rng.multinomial(1, rng.dirichlet(prior, q)[cells]).argmax(axis=1)
    return cl.Dataset.from_codes({f"v{v}": tuple("abc"[:r]) for v, r in enumerate(states)}, codes)


@pytest.mark.slow
@pytest.mark.parametrize("score", SCORES)
def test_on_data_from_the_prior_edges_given_p_are_true_that_often(score):
    rng, stated, true = np.random.default_rng(0), [], []
    for _ in range(400):
        parents = graph_from_the_prior(rng, 4)
        edges = cl.edge_posterior(labels_from_the_prior(rng, parents, score, 100), score=score)
        for cause, effect in itertools.permutations(range(4), 2):
            stated.append(edges.matrix[cause, effect])
            true.append(cause in parents[effect])
    edges = pd.DataFrame({"stated": stated, "true": true})
    bins = edges.groupby(np.digitize(stated, [0.05, 0.2, 0.4, 0.6, 0.9]))
    means = bins.mean()
    errors = np.sqrt(means.stated * (1 - means.stated) / bins.size())
    assert len(means) == 6
    assert (abs(means.true - means.stated) < 0.02 + 3 * errors).all(), means
