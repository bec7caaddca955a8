"""Loops on labels, in systems that the library did not make."""

import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl

NAMES = [*"acmxy"]
LOOP = {"ax": 1, "cy": 1, "xy": 1, "yx": -0.6}


def equilibria(weights, conditions=("", "x", "y"), rows=400, seed=0):
    """Three bins of each variable of a linear system at rest. `x=high` holds x at one value."""
    rng, parts = np.random.default_rng(seed), []
    for do in conditions:
        slopes, noise = np.zeros((5, 5)), rng.normal(size=(rows, 5))
        for (cause, effect), weight in weights.items():
            slopes[NAMES.index(cause), NAMES.index(effect)] = weight * (effect != do[:1])
        if do:
            noise[:, NAMES.index(do[0])] = 2 if "=" in do else rng.choice([-2, 0, 2], rows)
        bins = np.digitize(noise @ np.linalg.inv(np.eye(5) - slopes), [-1, 1])
        labels = np.array(["low", "mid", "high"])[bins]
        parts.append(pd.DataFrame(labels, columns=NAMES).assign(do=do))
    return cl.Dataset.from_frame(pd.concat(parts, ignore_index=True), "do")


def first_round(data, **settings):
    return cl.Study(data, "y", cl.Settings(strategy="passive", **settings)).rounds[0]


@pytest.mark.parametrize(
    "settings",
    [{}, {"score": "bdeu"}, {"hidden_causes": False, "neighbourhood": "fixed", "score": "mixture"}],
)
def test_where_forcing_each_end_moves_the_other_there_is_a_loop(settings):
    record = first_round(equilibria(LOOP), **settings)
    found = record.posterior
    assert found.feedback.loc["x", "y"] > 0.9
    assert min(found.probability("x", "y"), found.probability("y", "x")) > 0.9
    assert found.confounding("x", "y") < 0.1
    assert any("⇄" in note for note in record.notes)
    assert sum(found.parent_sets("x").values()) == pytest.approx(1)


def test_a_cause_of_one_end_is_no_cause_of_the_other():
    found = first_round(equilibria(LOOP, ["", *"acxy"], 1000)).posterior
    assert min(found.probability("a", "x"), found.probability("c", "y")) > 0.9
    assert max(found.probability("a", "y"), found.probability("c", "x")) < 0.5


def test_single_levels_show_a_loop_against_the_observed_rows():
    conditions = "", "x=high", "y=high"
    assert first_round(equilibria(LOOP, conditions)).posterior.feedback.loc["x", "y"] > 0.9
    one_way = first_round(equilibria(LOOP | {"yx": 0}, conditions)).posterior
    assert one_way.feedback_matrix.max() < 0.1


def test_two_switches_that_follow_each_other_are_a_loop():
    rng, parts = np.random.default_rng(0), []
    for do in "", "x", "y":
        on = {name: rng.random(300) < 0.5 for name in "xy"}
        for one, other in ["xy", "yx"] * 20:  # a Gibbs sampler
            if one != do:
                on[one] = rng.random(300) < np.where(on[other], 0.6, 0.15)
        parts.append(pd.DataFrame(on).assign(do=do))
    data = cl.Dataset.from_frame(pd.concat(parts, ignore_index=True), "do")
    assert first_round(data).posterior.feedback.loc["x", "y"] > 0.9


@pytest.mark.parametrize(
    "weights",
    [
        {"ax": 1, "cy": 1, "xy": 0.8},
        {"xy": 0.8, "xm": 1, "ym": 1},  # a common effect
        {"ax": 1, "ay": 1},
        {"xm": 1, "my": 1, "yx": -0.6},  # a loop, but of three
    ],
)
def test_no_pair_is_a_loop_unless_each_acts_directly(weights):
    record = first_round(equilibria(weights))
    assert record.posterior.mutual.max() < 0.2
    assert not any("⇄" in note for note in record.notes)


def test_a_loop_needs_the_setting_both_experiments_and_no_rule_against_it():
    assert first_round(equilibria(LOOP), feedback=False).posterior.mutual is None
    assert not first_round(equilibria(LOOP, ["", "x"])).posterior.mutual.any()
    assert not first_round(equilibria(LOOP), forbidden="y -> x").posterior.mutual.any()
