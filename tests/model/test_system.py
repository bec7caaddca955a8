"""Loops, hidden causes and noisy readings, each in the smallest system that has it."""

import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from model.tables import above, learned, linked


def stacked(batch, *conditions):
    return pd.concat([batch(do).assign(do=do) for do in conditions], ignore_index=True)


def ring(rng, length):
    """Each variable drives the next, and the last damps the first."""
    slopes = np.roll(np.diag([0.7] * (length - 1) + [-0.7]), 1, axis=1)

    def batch(do):
        inputs, own = rng.normal(size=(600, length)), slopes.copy()
        if do:
            own[:, int(do)], inputs[:, int(do)] = 0, inputs[:, int(do)] + 2
        return pd.DataFrame(inputs @ np.linalg.inv(np.eye(length) - own)).rename(columns=str)

    return batch


@pytest.mark.parametrize("length", [2, 3, 4])
def test_forcing_shows_a_loop(length):
    names = [*map(str, range(length))]
    record = learned(stacked(ring(np.random.default_rng(0), length), "", *names))
    assert (
        above(record, 0.9) == above(record, 0.3) == set(zip(names, np.roll(names, -1), strict=True))
    )
    assert (record.posterior.feedback.loc["0", "1"] > 0.9) == (length == 2)


def test_without_feedback_no_graph_has_a_loop():
    record = learned(stacked(ring(np.random.default_rng(0), 2), "", "0", "1"), feedback=False)
    assert record.posterior.matrix.sum() <= 1 + 1e-9


def mediated(rng, mirror):
    """a → m → y, where the reading of m is noisy. Forcing a mirror moves only that reading."""

    def batch(do):
        a, e, f, noise = rng.normal(size=(4, 600))
        a += 2 * (do == "a")
        m = 2 + noise if do == "m" and not mirror else a + 0.7 * e
        read = 2 + noise if do == "m" and mirror else m + 0.7 * rng.normal(size=600)
        return pd.DataFrame({"y": m + f, "m": read, "a": a})

    return batch


@pytest.mark.parametrize("mirror", [False, True])
def test_only_forcing_tells_a_noisy_mediator_from_a_mirror(mirror):
    batch = mediated(np.random.default_rng(0), mirror)
    assert 0.1 < learned(stacked(batch, "", "a")).posterior.probability("m", "y") < 0.9
    record = learned(stacked(batch, "", "a", "m"))
    assert above(record, 0.8) == {("a", "m"), ("a" if mirror else "m", "y")}
    assert (record.posterior.probability("m", "y") < 0.05) == mirror


def test_one_factor_behind_many_readings_makes_no_edge():
    rng = np.random.default_rng(0)
    size = rng.normal(size=(500, 1))
    record = learned(pd.DataFrame(np.exp(0.5 * size + 0.4 * rng.normal(size=(500, 10)))))
    assert not above(record, 0.5)
    assert record.posterior.confounded.iloc[0, 1:].min() > 0.5


def test_a_gain_that_leaves_another_sensor_alone_is_no_cause_of_it():
    rng = np.random.default_rng(0)

    def batch(do):
        lamps = rng.uniform(size=(1000, 3)) + 2 * (np.array([*"rgb"]) == do)
        flicker, gain = 0.1 * rng.normal(size=1000), 1 + (do == "gain=2")
        one, two = (lamps @ [[3, 1], [1, 2], [1, 3]] + 0.1 * rng.normal(size=(1000, 2))).T + flicker
        return pd.DataFrame(lamps, columns=[*"rgb"]).assign(one=one, two=gain * two, gain=gain)

    record = learned(stacked(batch, "", *"rgb", "gain=2"), "one")
    true = {(lamp, sensor) for lamp in "rgb" for sensor in ("one", "two")} | {("gain", "two")}
    assert above(record, 0.9) <= true <= above(record, 0.5)
    assert record.posterior.probability("two", "one") < 0.3


def test_a_small_effect_drawn_by_lot_counts_in_full():
    rng = np.random.default_rng(0)
    arm = rng.integers(0, 2, 100_000)
    frame = pd.DataFrame({"y": rng.normal(0.05 * arm), "arm": arm, "do": "arm"})
    assert above(learned(frame), 0.99) == {("arm", "y")}


def test_a_batch_without_the_effect_says_nothing_of_the_direction():
    x, e, forced = np.random.default_rng(0).normal(size=(3, 300))
    seen = pd.DataFrame({"x": x, "y": x + e, "do": ""})
    record = learned(pd.concat([seen, pd.DataFrame({"x": forced + 2, "do": "x"})]))
    assert linked(record, 0.99)
    assert record.posterior.matrix.max() < 0.7


def test_a_table_sorted_by_its_treatments_makes_no_edge_of_them():
    rng = np.random.default_rng(0)
    given = pd.get_dummies(np.repeat(np.arange(8), 8), dtype=int).iloc[:, 1:].add_prefix("t")
    do = [";".join(f"{name}=1" for name in given if row[name]) for _, row in given.iterrows()]
    y, other = rng.normal(size=(2, 64))
    record = learned(given.assign(y=y + 12 * given.t1, other=other, do=do), "y")
    assert above(record, 0.9) == {("t1", "y")}


def test_a_restless_batch_does_not_hide_what_the_calm_ones_show():
    rng = np.random.default_rng(0)
    cells = [(a, b, c) for a in range(3) for b in range(3) for c in range(3)]
    parts = [
        pd.DataFrame({"y": rng.normal(2 * b, 200 if a == 2 else 1, 10), "z": rng.normal(size=10)})
        .assign(a=a, b=b, c=c)
        .assign(do=f"a={a};b={b};c={c}")
        for a, b, c in cells
    ]
    found = above(learned(pd.concat(parts)), 0.9)
    assert {("b", "y")} <= found <= {("a", "y"), ("b", "y")}


@pytest.mark.parametrize("stated", [True, False])
def test_a_series_of_doses_may_act_through_any_curve(stated):
    rng, dose = np.random.default_rng(0), np.repeat([0, 0.1, 0.3, 1, 3, 10, 30, 100], 6)
    frame = pd.DataFrame({"y": rng.normal(100 / (1 + dose), 4), "dose": dose})
    frame["do"] = [f"dose={each}" if stated else "dose" for each in dose]
    assert above(learned(frame), 0.9) == {("dose", "y")}


def test_two_arms_that_act_only_together_are_both_causes():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 2, (2, 400))
    frame = pd.DataFrame({"y": rng.normal(3 * (a ^ b)), "a": a, "b": b, "do": "a;b"})
    assert above(learned(frame), 0.9) == {("a", "y"), ("b", "y")}


def test_an_outcome_that_a_whole_batch_shares_has_causes():
    x = np.random.default_rng(0).normal(np.repeat([0, 8], 30))
    frame = pd.DataFrame({"y": np.repeat(["alive", "dead"], 30), "x": x})
    assert above(learned(frame.assign(do=np.repeat(["", "x"], 30))), 0.5) == {("x", "y")}


def test_knock_downs_check_each_other_where_there_is_no_control():
    rng = np.random.default_rng(0)

    def batch(do):
        a, e, f, n = rng.normal(size=(4, 150)) - 3 * (np.array([*"abyn"]) == do)[:, None]
        b = e if do == "b" else a + e
        return pd.DataFrame({"y": b + f, "a": a, "b": b, "n": n})

    assert above(learned(stacked(batch, *"abn")), 0.8) == {("a", "b"), ("b", "y")}


def test_a_trend_in_the_order_of_the_runs_links_nothing():
    y, z, n = np.random.default_rng(0).normal(size=(3, 300))
    trend = np.linspace(0, 3, 300)
    assert not linked(learned(pd.DataFrame({"y": y + trend, "z": z + trend, "n": n})))


def test_an_effect_beside_a_hidden_cause_is_not_put_down_to_misfit():
    hidden, own, noise = np.random.default_rng(0).normal(size=(3, 4000))
    forced = np.arange(4000) >= 2000
    x = np.where(forced, 1.4 * own, hidden + own)
    frame = pd.DataFrame({"y": 0.5 * x + 2 * hidden + noise, "x": x})
    assert above(learned(frame.assign(do=np.where(forced, "x", ""))), 0.9) == {("x", "y")}


@pytest.mark.parametrize("seed", range(3))
def test_effects_on_every_variable_do_not_pass_for_drift(seed):
    network = cl.Network.from_edges("x -> y -> x", continuous=True)
    study = cl.Study(network, "x", cl.Settings(seed=seed, strategy="passive"))
    for name in "xyxy":
        record = study.step(name)
    assert record.posterior.feedback.loc["x", "y"] > 0.7
