"""Batches that drift, forcing that half works, side effects, settings and single rows."""

import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from model.tables import above, dataset, learned, linked

NAMES = ["t", "a", "b", "x", "y", "z"]


def batch(rng, rows, do="", soft=False, hit=(), drift=0.0, push=-1.5):
    """a → t → b, beside three variables of no consequence."""
    values = dict(zip(NAMES, rng.normal(size=(6, rows)), strict=True))
    for name, parent in {"a": None, "t": "a", "b": "t", "x": None, "y": None, "z": None}.items():
        if parent and (soft or name != do):
            values[name] = 0.7 * values[parent] + 0.7 * values[name]
        values[name] += push * (name == do) - (name in hit)
    return (pd.DataFrame(values) + drift * rng.normal(size=6)).assign(do=do)


def table(*conditions, seed=0, **faults):
    rng = np.random.default_rng(seed)
    parts = [batch(rng, 1000, drift=faults.get("drift", 0))]
    return pd.concat(parts + [batch(rng, 200, do, **faults) for do in conditions])


def noted(record, words):
    return next(note for note in record.notes if words in note)


def test_forcing_settles_the_directions():
    record = learned(table("t"))
    assert above(record, 0.3) == {("a", "t"), ("t", "b")}
    # Only forcing a tells a → t from a hidden cause.
    assert above(record, 0.9) == {("t", "b")}
    assert above(learned(table("t", "a")), 0.95) == {("a", "t"), ("t", "b")}
    assert noted(record, "Forcing") == "Forcing: it worked for t."
    assert noted(record, "hardly drift")


def test_soft_forcing_is_recognised_and_reverses_nothing():
    record = learned(table("t", "a", soft=True))
    assert above(record, 0.9) == {("a", "t"), ("t", "b")}
    assert "only pushed t" in noted(record, "Forcing")


def test_forcing_that_did_nothing_is_reported_and_settles_nothing():
    record = learned(table("t", soft=True, push=0))
    assert not above(record, 0.9)
    assert "t did not clearly change" in noted(record, "Forcing")


@pytest.mark.parametrize("seed", range(3))
def test_drift_makes_no_edge_and_is_measured(seed):
    record = learned(table("t", "a", "x", "y", "z", drift=0.5, seed=seed))
    assert linked(record) == {frozenset("at"), frozenset("tb")}
    size = float(noted(record, "drift by about").split()[6])
    assert size == pytest.approx(0.5, abs=0.2)


def test_a_side_effect_makes_no_edge_and_is_named():
    rng = np.random.default_rng(1)
    record = learned(pd.concat([table("t", "y"), batch(rng, 200, "x", hit=["t"])]))
    assert above(record, 0.3) == {("a", "t"), ("t", "b")}
    assert noted(record, "directly").endswith("directly: t under x.")


def test_a_stated_level_counts_where_the_reading_went_the_other_way():
    rng = np.random.default_rng(2)
    blocked = batch(rng, 200, "t").assign(t=lambda rows: rows.t + 3, do="t=low")
    record = learned(pd.concat([table("a"), blocked]))
    assert above(record, 0.9) == {("a", "t"), ("t", "b")}
    assert "did not read as its stated level" in noted(record, "Forcing")


def sensors(rng, rows, do="", **changed):
    """Two sensors of one lamp, which share their noise. Each has a gain, and one a filter."""
    settings = {"gain_1": 1, "gain_2": 1, "filter": 1, "idle": 1} | changed
    lamp, shared, one, two = rng.normal(size=(4, rows))
    lamp += 5 + 3 * (do == "lamp")
    first = settings["gain_1"] * (lamp + 0.4 * shared + one / settings["filter"])
    second = settings["gain_2"] * (lamp + 0.4 * shared + 0.2 * two)
    text = do or ";".join(f"{name}={level}" for name, level in changed.items())
    return pd.DataFrame({"first": first, "second": second, "lamp": lamp, **settings, "do": text})


def test_settings_are_causes_and_experiments_overrule_correlation():
    rng = np.random.default_rng(0)
    changes = [{name: level} for name in ("gain_1", "gain_2", "filter", "idle") for level in (2, 4)]
    parts = [sensors(rng, 3000), sensors(rng, 500, "lamp")]
    record = learned(pd.concat(parts + [sensors(rng, 500, **each) for each in changes]))
    assert (
        above(record, 0.9)
        == above(record, 0.5)
        == {
            *(("lamp", "first"), ("gain_1", "first"), ("filter", "first")),
            *(("lamp", "second"), ("gain_2", "second")),
        }
    )
    assert record.posterior.confounding("first", "second") > 0.7


def test_one_row_to_a_condition_finds_large_effects():
    rng = np.random.default_rng(0)
    names = [f"g{k}" for k in range(30)]
    values = pd.DataFrame(rng.normal(1, 0.08, (40, 30)), columns=names).assign(do=names + [""] * 10)
    for row, name in enumerate(names):
        values.loc[row, name] = 0
    values.loc[0, ["g1", "g2"]] -= 0.7
    values.loc[3, "g0"] -= 0.7
    values.loc[3, ["g1", "g2"]] -= 0.5
    record = learned(values)
    assert {edge for edge in above(record, 0.5) if "g0" in edge} == {
        ("g3", "g0"),
        ("g0", "g1"),
        ("g0", "g2"),
    }


def test_a_far_knock_out_shows_an_arrow_that_has_no_slope_nearby():
    rng = np.random.default_rng(0)
    values = pd.DataFrame(rng.normal(size=(201, 4)), columns=[*"txyz"]).assign(
        do=["x"] + [""] * 200
    )
    values.loc[0, ["x", "t"]] -= 12
    # It may also be a side effect, so it is not sure.
    assert 0.5 < learned(values).posterior.probability("x", "t") < 0.9


def test_a_randomised_input_has_no_causes():
    assert not above(learned(table()), 0.9)
    record = learned(table(), randomised="a")
    assert ("a", "t") in above(record, 0.9)
    assert above(record, 0.5) == {("a", "t"), ("t", "b")}
    exact = cl.edge_posterior(dataset(table()), score="auto", randomised=["a"])
    assert exact.edges["a"].sum() == 0
    with pytest.raises(cl.InputError, match="a is randomised"):
        cl.Settings(randomised=["a"], required="t -> a")
    with pytest.raises(cl.InputError, match="in randomised"):
        learned(table(), randomised="q")


def test_the_advice_goes_after_the_open_direction():
    scores = cl.Study(dataset(table()), "t").recommend().scores
    assert scores["t"] > 1.0 > 0.15 > scores["x"]


def test_screening_finds_the_neighbours_among_hundreds_of_columns():
    frame = table("t", "a", drift=0.5).reset_index(drop=True)
    noise = pd.DataFrame(np.random.default_rng(3).normal(size=(len(frame), 200))).add_prefix("n")
    record = learned(pd.concat([noise, frame], axis=1), "t")
    assert {edge for edge in above(record, 0.7) if "t" in edge} == {("a", "t"), ("t", "b")}


def test_forcing_both_ends_tells_a_hidden_cause_from_an_edge():
    network = cl.Network.from_edges("a <- (h) -> t -> b", continuous=True)
    study = cl.Study(network, "t", cl.Settings(hidden_causes=True))
    assert not above(study.rounds[0], 0.9)
    study.step("a")
    last = study.step("t")
    assert above(last, 0.9) == above(last, 0.2) == {("t", "b")}
    assert last.posterior.confounding("a", "t") > 0.9


def test_noise_that_follows_the_level_is_no_hidden_cause():
    rng = np.random.default_rng(0)

    def rows(count, low, do):
        x, w = rng.uniform(low, low + 1, count), rng.uniform(0, 1, count)
        t = (2 * x + w) * rng.normal(1, 0.1, count) - 1
        return pd.DataFrame(
            {"t": t, "x": x, "w": w, "z": x + 0.1 * rng.normal(size=count), "do": do}
        )

    study = cl.Study(dataset(pd.concat([rows(2000, 0, ""), rows(1000, 1, "x")])), "t")
    assert study.rounds[0].posterior.edges.t["x"] > 0.9
    low, high = study.predict({"x": 1.5}).loc["t", ["low", "high"]]
    assert 1 < low < 2 < high < 3


@pytest.mark.parametrize("glitch", [lambda x: x + 4, lambda x: x + 12, lambda x: 0 * x - 5])
def test_glitches_that_columns_share_make_no_edge(glitch):
    frame = table("t", "a", "b", "x")
    bad = np.random.default_rng(0).random(len(frame)) < 0.025
    frame.loc[bad, ["t", "x"]] = glitch(frame.loc[bad, ["t", "x"]])
    assert above(learned(frame), 0.5) == {("a", "t"), ("t", "b")}
