import numpy as np
import pandas as pd
import pytest

import csilcsl_core as cl
from csilcsl_core.findings.dependence import PlainTests
from csilcsl_core.findings.mantel_haenszel import association
from findings.batches import batches


def test_two_by_two_tables_give_the_textbooks_statistic():
    counts = np.array([[[12, 5], [7, 16]], [[20, 14], [9, 11]], [[1, 2], [0, 3]]])
    n, rows, columns = counts.sum(axis=(1, 2)), counts.sum(axis=2), counts.sum(axis=1)
    surplus = (counts[:, 0, 0] - rows[:, 0] * columns[:, 0] / n).sum()
    variance = (rows.prod(axis=1) * columns.prod(axis=1) / (n**2 * (n - 1))).sum()
    assert association(counts) == pytest.approx((surplus**2 / variance, 1))


def test_one_large_table_gives_pearsons_statistic():
    counts = np.array([[60, 45, 80], [52, 70, 66], [90, 58, 49], [40, 55, 61]])
    n = counts.sum()
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / n
    pearson = ((counts - expected) ** 2 / expected).sum()
    assert association(counts[None]) == pytest.approx((pearson * (n - 1) / n, 6))


def test_two_rare_states_that_meet_once_are_no_link():
    assert association(np.array([[[1, 0], [0, 999]]]))[0] < 1


@pytest.mark.parametrize("rows", [8, 200])
def test_drifting_skewed_noise_passes_at_the_stated_rate(rows):
    tests = PlainTests(batches(0, 5, 30, rows, drift=1, reading=np.exp))
    pairs = [(f"v{i}", f"v{j}") for i in range(5, 30) for j in range(5, i)]
    p_values = np.array([tests.test(*pair, ["v4"]).p_value for pair in pairs])
    assert 0.01 < (p_values < 0.05).mean() < 0.08


@pytest.mark.parametrize(
    "effect",
    [lambda x, z, e: x + z + e, lambda x, z, e: x**2 + e, lambda x, z, e: x * z + 0.1 * e],
    ids=["line", "curve", "product"],
)
def test_real_dependence_is_found_and_a_mediator_screens_it_off(effect):
    x, z, *noise = np.random.default_rng(0).normal(size=(4, 1000))
    y = effect(x, z, noise[0])
    frame = pd.DataFrame({"x": x, "z": z, "y": y, "after": np.exp(0.3 * (y + noise[1]))})
    tests = PlainTests(cl.Dataset.from_frame(frame))
    assert tests.test("x", "y", ["z"]).p_value < 1e-10
    assert tests.test("x", "after", ["y"]).p_value > 0.001
