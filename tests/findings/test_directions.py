"""An arrow is robust only if something could have refuted it, however sure the posterior is."""

import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from csilcsl_core.findings import relearning
from findings.batches import as_files
from reference.beliefs import believing


@pytest.fixture(autouse=True)
def _every_resample_agrees(monkeypatch):
    monkeypatch.setattr(relearning, "posterior_again", lambda data, record, *_: record.posterior)


def rows(edges, forced=None):
    net = cl.Network.from_edges(edges, continuous=True)
    return net.sample(1000).join(net.sample(500, forced, seed=1))


def robust(data, believed, **settings):
    table = cl.trust(believing(data, "y", {believed: 1}, **settings))
    return set((table.cause + table.effect)[table.verdict == "robust"])


def test_an_arrow_that_only_the_fit_chose_is_fragile_and_the_reason_says_what_to_do():
    (row,) = cl.trust(believing(rows("x -> y"), "y", {"y -> x": 1})).itertuples()
    assert row.verdict == "fragile" and row.resampled == 1
    assert "direction is untested" in row.reason and "force y" in row.reason


def test_an_open_link_is_not_robust():
    study = believing(rows("x -> y", "x"), "y", {"y -> x": 0.6, "x -> y": 0.4})
    (row,) = cl.trust(study).itertuples()
    assert row.verdict == "fragile" and "direction is open" in row.reason


@pytest.mark.parametrize("forced", ["x", "y", {"x": "low"}])
def test_an_experiment_on_either_end_tests_it(forced):
    assert robust(rows("x -> y", forced), "x -> y") == {"xy"}


def test_forcing_both_ends_at_once_tests_nothing():
    assert not robust(rows("x -> y", {"x": None, "y": None}), "x -> y")


def test_a_forcing_that_did_not_take_tests_nothing():
    rng = np.random.default_rng(0)
    frames = [pd.DataFrame(rng.normal(size=(500, 2)).cumsum(axis=1), columns=[*"xy"]) for _ in "ab"]
    assert not robust(as_files(frames, ["", "x=low"]), "x -> y")


@pytest.mark.parametrize("known", [{"tiers": "x; y"}, {"randomised": "x"}, {"forbidden": "y -> x"}])
def test_so_does_knowledge(known):
    assert robust(rows("x -> y"), "x -> y", **known) == {"xy"}


def test_an_instrument_vouches_for_the_chain_below_it():
    chain = "z -> x, x -> y, y -> w"
    assert not robust(rows(chain), chain)
    assert robust(rows(chain, "z"), chain) == {"zx", "xy", "yw"}
    shielded = "z -> x, x -> y, z -> y"
    assert robust(rows(shielded, "z"), shielded) == {"zx", "zy"}


def test_a_collider_counts_only_if_the_rows_show_it():
    collider = "x -> y, z -> y"
    assert robust(rows(collider), collider) == {"xy", "zy"}
    assert not robust(rows("x -> y, y -> z"), collider)
