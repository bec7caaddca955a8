"""A score from outside the package works everywhere, with no other module touched."""

import math
from collections import Counter

import numpy as np
import pytest

import csilcsl_core as cl
from csilcsl_core.scores.keys import PARENTS, all_families, child_of
from reference import slow


class Bic(cl.Score):
    def log_likelihood(self, data, child, parents):
        rows = data.codes[[*map(data.index, [*parents, child])]].T.tolist()
        cells = Counter(map(tuple, rows))
        totals = Counter(tuple(row[:-1]) for row in rows)
        fit = sum(count * math.log(count / totals[cell[:-1]]) for cell, count in cells.items())
        free = (len(data.states[child]) - 1) * math.prod(len(data.states[p]) for p in parents)
        return fit - free * math.log(max(len(data), 1)) / 2


NETWORK = cl.Network.from_edges("a -> t -> b\nloner")


def test_its_posterior_agrees_with_enumeration_and_leaves_out_forced_rows():
    observed, forced = NETWORK.sample(60), NETWORK.sample(40, do="t", seed=1)
    data, names = observed.join(forced), NETWORK.variables
    keys = all_families(range(4), 3)
    scores = [
        Bic().log_likelihood(
            observed if names[child] == "t" else data,
            names[child],
            [names[v] for v in slow.bits(mask)],
        )
        for child, mask in zip(child_of(keys), keys & PARENTS, strict=True)
    ]
    families = slow.Families(np.arange(5) * 8, keys & PARENTS, np.array(scores))
    expected = slow.edge_matrix(families, slow.enumerate_graphs(families, "uniform"))
    found = cl.edge_posterior(data, prior="uniform", score=Bic())
    assert found.matrix == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("neighbourhood", ["adaptive", "fixed"])
def test_a_study_searches_sums_and_plans_with_it(neighbourhood):
    settings = cl.Settings(score=Bic(), neighbourhood=neighbourhood, observed_rows=300)
    study = cl.Study(NETWORK, "t", settings)
    assert study.rounds[0].target_entropy > 0.8
    assert study.recommend().do != "loner"
    study.step()
    assert study.step().target_error < 0.2


def test_a_saved_study_names_it_and_takes_it_again(tmp_path):
    study = cl.Study(NETWORK, "t", cl.Settings(score=Bic(), strategy="random", observed_rows=50))
    study.step()
    study.save(tmp_path / "own.csilcsl")
    with pytest.warns(UserWarning, match=r"scored its families with Bic\(\)"):
        assert cl.Study.load(tmp_path / "own.csilcsl").settings.score == cl.Settings().score
    again = cl.Study.load(tmp_path / "own.csilcsl", score=Bic())
    assert again.rounds == study.rounds
    assert again.step() == study.step()
