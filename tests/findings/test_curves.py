import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from findings.batches import as_files


def curve(data, required, **settings):
    """The curve of x → y, with the graph given so that only its size is under test."""
    study = cl.Study(data, "y", cl.Settings.paper(required=required, **settings))
    return cl.effect_curves(study).query("cause == 'x' and effect == 'y'")


def covers(table, truth):
    return ((table.low <= truth) & (truth <= table.high)).mean()


@pytest.mark.slow
def test_a_bent_effect_is_adjusted_for_a_confounder_and_its_band_covers_it():
    covered = []
    for seed in range(10):
        u, *noise = np.random.default_rng(seed).normal(size=(3, 1000))
        x = u + noise[0]
        frame = pd.DataFrame({"u": u, "x": x, "y": 50 + 10 * np.tanh(x / 2) - 8 * u + 3 * noise[1]})
        table = curve(cl.Dataset.from_frame(frame), "u -> x, u -> y, x -> y")
        assert table.cause_value.iloc[[0, -1]].tolist() == pytest.approx(
            np.quantile(x, [0.01, 0.99])
        )
        assert (table.high - table.low).mean() < 4  # A reading may be noisy, and its slope steeper.
        covered.append(covers(table, 50 + 10 * np.tanh(table.cause_value / 2)))
    assert np.mean(covered) > 0.85


def test_a_skewed_effect_comes_in_its_own_units():
    x, noise = np.random.default_rng(0).normal(size=(2, 3000))
    frame = pd.DataFrame({"x": np.exp(x), "y": 100 * np.exp(0.5 * x + 0.6 * noise)})
    table = curve(cl.Dataset.from_frame(frame), "x -> y")
    truth = 100 * table.cause_value**0.5 * np.exp(0.18)
    assert table.estimate.tolist() == pytest.approx(truth.tolist(), rel=0.12)


def test_drift_between_batches_does_not_tilt_the_curve():
    rng, frames = np.random.default_rng(0), []
    for drift in -2, 0, 2:
        x, noise = rng.normal(size=(2, 500))
        frames.append(pd.DataFrame({"x": x + drift, "y": x + noise - 2 * drift}))
    table = curve(as_files(frames), "x -> y")
    assert np.polyfit(table.cause_value, table.estimate, 1)[0] == pytest.approx(1, abs=0.1)


@pytest.mark.slow
def test_the_band_allows_for_the_drift_of_the_batches_that_set_its_level():
    rng, covered = np.random.default_rng(0), []
    for _ in range(10):
        x, noise = rng.normal(size=(2, 5, 200))
        y = x + noise + rng.normal(0, 0.5, (5, 1))
        frames = [pd.DataFrame({"x": a, "y": b}) for a, b in zip(x, y, strict=True)]
        table = curve(as_files(frames), "x -> y")
        covered.append(covers(table, table.cause_value))
    assert np.mean(covered) > 0.8


def test_forced_rows_overrule_a_hidden_cause():
    u, x, other, *noise = np.random.default_rng(0).normal(size=(5, 1500))
    observed = pd.DataFrame({"x": u + 0.5 * x, "y": (u + 0.5 * x) - 3 * u + noise[0]})
    forced = pd.DataFrame({"x": other, "y": other - 3 * noise[1]})
    table = curve(as_files([observed, forced], ["", "x"]), "x -> y", hidden_causes=True)
    assert np.polyfit(table.cause_value, table.estimate, 1)[0] == pytest.approx(1, abs=0.3)
    assert table.forced_rows.sum() == 1500


def test_a_cause_with_labels_has_a_point_for_each_even_with_gaps():
    rng = np.random.default_rng(0)
    x = rng.integers(3, size=900)
    y = np.where(np.arange(900) % 9, np.array([5, 9, 6])[x] + rng.normal(size=900), np.nan)
    frame = pd.DataFrame({"x": np.array(["a", "b", "c"])[x], "y": y})
    table = curve(cl.Dataset.from_frame(frame), "x -> y")
    assert table.cause_state.tolist() == ["a", "b", "c"]
    assert table.estimate.tolist() == pytest.approx(frame.groupby("x").y.mean().tolist(), abs=0.1)
    assert ((table.high - table.low) / (3.92 / 267**0.5)).between(0.7, 1.9).all()


def test_an_open_direction_spans_no_effect_too():
    x, noise = np.random.default_rng(0).normal(size=(2, 2000))
    last = curve(cl.Dataset.from_frame(pd.DataFrame({"x": x, "y": x + noise})), ()).iloc[-1]
    assert last.low == pytest.approx(0, abs=0.1)
    assert last.cause_value < last.high < 1.4 * last.cause_value


def test_labels_alone_have_no_curves():
    table = cl.effect_curves(cl.Study(cl.load_network("chain").sample(500), "wet"))
    assert table.empty
    assert table.estimate.dtype == float
