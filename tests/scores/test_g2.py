"""The one G² kernel, against SciPy."""

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from csilcsl_core.scores.g2 import excess_g2


def by_scipy(x, y):
    seen = (x >= 0) & (y >= 0)
    table = np.zeros((32, 32))
    np.add.at(table, (x[seen] % 32, y[seen] % 32), 1)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    return chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic


@pytest.mark.parametrize("x", range(4))
def test_screening_agrees_with_scipy_despite_gaps_and_many_states(x):
    sizes = np.array([1, 2, 5, 40])
    codes = np.random.default_rng(0).integers(-1, sizes[:, None], (4, 3000)).astype(np.int16)
    df = (min(sizes[x], 32) - 1) * (np.minimum(sizes, 32) - 1)
    expected = [by_scipy(codes[x], other) for other in codes] - df - np.sqrt(2 * df)
    assert excess_g2(codes, sizes, x) == pytest.approx(expected)
