import numpy as np
import pandas as pd
import pytest
from scipy import stats

import csilcsl_core as cl
from findings.batches import as_files, batches


def noise(rng, rows=200, names="xyzw"):
    return pd.DataFrame(rng.normal(size=(rows, len(names))), columns=list(names))


def moved(table):
    return {(row.forced, row.variable) for row in table.query("q_value < 0.05").itertuples()}


def test_two_conditions_give_the_difference_of_means_in_the_users_units():
    rng = np.random.default_rng(0)
    control, drug = 50 + 10 * noise(rng), 50 + 10 * (noise(rng) + np.array([-3, 2, 1.5, 0]))
    data = as_files([control, drug], ["", "x=low"])
    table = cl.responses(data)
    assert list(table) == [
        "condition",
        "forced",
        "variable",
        "shift",
        "low",
        "high",
        "p_value",
        "q_value",
    ]
    assert table.condition.tolist() == ["observed (day0.csv)"] * 4 + ["x=low (day1.csv)"] * 4
    assert table["shift"][4:].tolist() == pytest.approx((drug.mean() - control.mean()).tolist())
    assert moved(table) == {("x=low", "x"), ("x=low", "y"), ("x=low", "z")}
    assert table.low[7] < 0 < table.high[7]
    assert table.q_value.tolist() == pytest.approx(stats.false_discovery_control(table.p_value))
    assert table.equals(cl.responses(cl.Study(data, "y", cl.Settings.paper())))


def test_with_no_drift_it_comes_to_a_t_test():
    data = batches(0, conditions=12, variables=30, rows=50)
    values = data.values([29])[0]
    last = data.condition_of_row == data.condition_of_row[-1]
    interval = stats.ttest_ind(values[last], values[~last], equal_var=False).confidence_interval()
    row = cl.responses(data).iloc[-1]
    assert (row.low, row.high) == pytest.approx(interval, abs=0.05)


@pytest.mark.parametrize(
    ("rows", "drift", "reading"), [(100, 0, None), (100, 0.5, None), (3, 0.5, None), (1, 0, np.exp)]
)
def test_noise_and_drift_alone_give_even_p_values(rows, drift, reading):
    table = cl.responses(batches(0, 30, 40, rows, drift, reading or (lambda x: x)))
    assert 0.025 < (table.p_value < 0.05).mean() < 0.075
    assert (table.p_value < 0.001).mean() < 0.005
    assert 0.925 < ((table.low < 0) & (table.high > 0)).mean() < 0.975


@pytest.mark.parametrize(("rows", "drift", "size"), [(200, 0.25, 2), (1, 0, 9)])
def test_an_effect_stands_out_from_drift_and_from_single_rows(rows, drift, size):
    shifts = np.zeros((20, 20))
    shifts[3, 15] = size
    table = cl.responses(batches(0, 20, 20, rows, drift, shifts=shifts))
    row = table.loc[table.p_value.idxmin()]
    assert (row.forced, row.variable) == ("v2", "v15")
    assert row.q_value < 0.01
    assert row.low < size < row.high
    assert table.p_value.is_unique


def test_a_series_of_doses_is_not_taken_for_drift():
    rng = np.random.default_rng(0)
    frames = [noise(rng) + np.array([dose, dose, dose, 0]) for dose in range(7)]
    table = cl.responses(as_files(frames, ["", *["x"] * 6]))
    assert (table.query("variable == 'y'").q_value[2:] < 0.05).all()
    assert (table.query("variable == 'w'").q_value > 0.05).all()


def test_a_change_of_spread_is_seen():
    rng = np.random.default_rng(0)
    frames = [noise(rng), noise(rng) * [1, 2, 1, 1], noise(rng)]
    table = cl.responses(as_files(frames, ["", "x", "z"]))
    assert moved(table) == {("x", "y")}
    assert table.low[5] < 0 < table.high[5]


def test_a_skewed_reading_shifts_in_its_own_units():
    rng = np.random.default_rng(0)
    frames = [100 * np.exp(0.5 * noise(rng, 2000) + [0, np.log(by), 0, 0]) for by in (1, 8, 1)]
    row = cl.responses(as_files(frames, ["", "x", "z"])).iloc[5]
    truth = 700 * np.exp(0.125)
    assert row["shift"] == pytest.approx(truth, rel=0.05)
    assert 0.8 * truth < row.low < truth < row.high < 1.2 * truth


def test_a_skewed_reading_that_changes_its_shape_still_shifts_by_its_mean():
    rng = np.random.default_rng(0)
    control, drug = np.exp(0.5 * noise(rng, 1000)), np.exp(noise(rng, 1000) * [1, 2, 1, 1] / 2 - 1)
    table = cl.responses(as_files([control, drug], ["", "x"]))
    assert table["shift"][4:].tolist() == pytest.approx((drug.mean() - control.mean()).tolist())


def test_labels_shift_by_their_shares():
    network = cl.Network.from_edges("a -> b -> c\nd", states={"c": ["x", "y", "z"]})
    before, after = network.sample(2000), network.sample(2000, {"a": "yes"}, seed=1)
    table = cl.responses(before.join(after))
    assert moved(table) == {("a=yes", name) for name in "abc"}
    for place, name, state in (5, "b", "yes"), (6, "c", "z"):
        old, new = ((each.to_frame()[name] == state).mean() for each in (before, after))
        assert table["shift"][place] == pytest.approx(new - old, abs=0.002)


@pytest.mark.filterwarnings("error")
def test_gaps_constants_and_settings():
    rng = np.random.default_rng(0)
    frames = [noise(rng).assign(same=1, gain=gain) for gain in (1, 1, 4, 1)]
    frames[1].y = np.nan
    frames[3].loc[::3, "z"] = np.nan
    table = cl.responses(as_files(frames, ["", "x", "gain", "w"]))
    assert moved(table) == {("gain", "gain")}
    assert table[table.p_value.isna()][["forced", "variable"]].values.tolist() == [["x", "y"]]
    assert table.query("forced == variable == 'gain'")["shift"].item() == pytest.approx(3)


@pytest.mark.filterwarnings("error")
def test_too_few_rows_or_conditions_claim_nothing():
    assert cl.responses(cl.load_network("asia").sample(100)).empty
    frame = pd.DataFrame({"a": [0.1, 5.3], "b": [7.7, 0.2], "do": ["", "a"]})
    assert not moved(cl.responses(cl.Dataset.from_frame(frame, "do")))
    with pytest.raises(cl.InputError, match="a Dataset or a Study, not DataFrame"):
        cl.responses(frame)
