import itertools

import numpy as np
import pytest

import csilcsl_core as cl
from csilcsl_core.planning.families import FamilyWorlds
from csilcsl_core.posterior.knowledge import Knowledge
from csilcsl_core.scores import BDeu
from csilcsl_core.scores.forcings import FREE, SPREAD, Forcings
from csilcsl_core.search.search import Search
from reference import slow

CODES = np.array([[0, 0, 0, 1, 1, 1, 0, 1], [0, 0, 0, 1, 1, 1, 1, 1]])


def cases(codes, forced):
    """The evidence for v1 → v0, v0 → v1 and no edge, times the order prior."""
    families = slow.bdeu_families(slow.dataset(codes, [2, 2], forced), [0, 1], 1.0, 1)
    alone_0, given_1, alone_1, given_0 = np.exp(families.log_weights)
    return np.array([given_1 * alone_1, alone_0 * given_0, 2 * alone_0 * alone_1])


def exact_gain(variable, rows):
    """The mutual information between the pair's case and a batch, over every possible batch."""
    before = cases(CODES, np.zeros(CODES.shape, bool))
    forced = np.zeros((2, CODES.shape[1] + rows), bool)
    forced[variable, -rows:] = True
    total = 0.0
    for batch in itertools.product([0, 1], repeat=2 * rows):
        after = cases(np.hstack([CODES, np.reshape(batch, (2, rows))]), forced) / 2**rows
        total += after @ np.log(after / after.sum() / (before / before.sum())) / before.sum()
    return total


def test_the_expected_gain_agrees_with_enumerating_every_batch():
    rng = np.random.default_rng(0)
    search = Search(slow.dataset(CODES, [2, 2]), np.arange(2), BDeu(), 1, Knowledge(), {}, rng)
    search.orders = np.array([[0, 1], [1, 0]])  # equally heavy, since BDeu cannot tell them apart
    worlds = FamilyWorlds(search, 4096, rng)
    forcings = Forcings(np.array([[SPREAD, FREE], [FREE, SPREAD]]), np.array([3, 3]))
    found = worlds.gains(worlds.answers(forcings, rng), worlds.silence()).sum(axis=1)
    assert found == pytest.approx([exact_gain(0, 3), exact_gain(1, 3)], abs=0.015)


def test_forcing_an_unrelated_variable_teaches_little_about_a_direction():
    network = cl.Network.from_edges("a -> b\nc")
    study = cl.Study(network, "b", cl.Settings(score="bdeu"))
    scores = study.recommend().scores
    assert min(scores["a"], scores["b"]) > 0.5 > 0.1 > scores["c"]
