"""The G² that screens a wide table, against SciPy."""

import numpy as np
import pytest
from scipy.stats import chi2_contingency

import csilcsl_core as cl
from csilcsl_core.scores.association import excess_information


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
    states = {f"v{v}": [f"s{k}" for k in range(r)] for v, r in enumerate(sizes)}
    assert 3001 * excess_information(cl.Dataset.from_codes(states, codes))(x) == pytest.approx(
        expected
    )
