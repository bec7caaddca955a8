import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from csilcsl_core.model.priors import BATCH_EFFECT
from csilcsl_core.scores import Mixture
from csilcsl_core.scores.keys import all_families
from csilcsl_core.scores.regression import Auto


def drifting(of_parents=0.0, of_a=0.0, seed=0):
    """The log odds of a and y drift alike. p acts on a, q on y, and perhaps a on y."""
    rng, parts = np.random.default_rng(seed), []
    for do, drift in zip(["", *"cde"], [-1.7, -0.4, 0.4, 1.7], strict=True):
        on = {name: rng.random(300) < (0.5 if name == do else 0.3) for name in "cdepq"}
        on["a"] = rng.logistic(size=300) < drift + of_parents * (on["p"] - 0.3)
        on["y"] = rng.logistic(size=300) < drift + of_parents * (on["q"] - 0.3) + of_a * on["a"]
        parts.append(pd.DataFrame(on).assign(do=do))
    return cl.Dataset.from_frame(pd.concat(parts, ignore_index=True), "do")


def link(data, one, other, **settings):
    found = cl.Study(data, "y", cl.Settings(strategy="passive", **settings)).rounds[0].posterior
    edges = found.probability(one, other) + found.probability(other, one)
    return edges + found.confounding(one, other)


@pytest.mark.parametrize("of_parents", [0, 2])
def test_columns_that_drift_together_are_not_linked(of_parents):
    data = drifting(of_parents)
    assert link(data, "a", "y") < 0.3
    assert link(data, "a", "y", score="mixture") > 0.9


def test_true_edges_show_through_drift():
    data = drifting(2, of_a=2)
    assert min(link(data, "a", "y"), link(data, "q", "y")) > 0.9


def test_a_shift_that_a_forced_cause_explains_is_no_batch_effect():
    network, columns = cl.Network.from_edges("a -> b", strength=0.8), np.arange(2)
    data = network.sample(1000).join(network.sample(1000, do={"a": network.states["a"][0]}, seed=1))
    keys = all_families(columns, 1)
    found, plain = (s().scorer(data, columns).log_likelihoods(keys) for s in (Auto, Mixture))
    assert found == pytest.approx(plain)


def test_a_batch_effect_is_the_batch_as_one_more_parent():
    data = drifting(2)
    batch = data.condition_of_row
    states = {**data.states, "batch": tuple("0123")}
    wider = cl.Dataset(states, np.vstack([data.codes, batch]), data.conditions, batch)
    columns, keys = np.array([*map(wider.index, ["a", "y", "batch"])]), all_families([0, 1], 1)
    plain = Mixture().scorer(wider, columns).log_likelihoods
    expected = np.logaddexp(plain(keys), plain(keys | 4) + np.log(BATCH_EFFECT))
    found = Auto().scorer(data, columns[:2]).log_likelihoods(keys)
    assert found == pytest.approx(expected, abs=0.01)
