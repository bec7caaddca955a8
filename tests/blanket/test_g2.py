import math
import tracemalloc
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import chdtrc

from csilcsl_core.blanket import G2Result, g2_test
from csilcsl_core.blanket.chi_square import upper_tail
from csilcsl_core.blanket.scan import G2Tests, _surely_significant
from csilcsl_core.catalogue import load_network
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.errors import InputError

NAMES = "ABCDEF"


def dataset(codes, sizes, do=None):
    states = {name: tuple(map(str, range(size))) for name, size in zip(NAMES, sizes, strict=False)}
    return Dataset.from_codes(states, np.array(codes, np.int16), do)


def slow_g2(data, x, y, others):
    columns = [data.index(name) for name in (x, y, *others)]
    forced = data.forced_mask(columns[:2]).any(axis=0)
    rows = [row for row in data.codes[columns].T[~forced].tolist() if min(row) >= 0]
    statistic, df = 0.0, 0
    for stratum in {tuple(row[2:]) for row in rows}:
        pairs = [(a, b) for a, b, *rest in rows if tuple(rest) == stratum]
        of_x, of_y = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
        df += (len(of_x) - 1) * (len(of_y) - 1)
        for (a, b), count in Counter(pairs).items():
            statistic += 2 * count * math.log(count / (of_x[a] * of_y[b] / len(pairs)))
    return G2Result(statistic, df, chdtrc(df, max(statistic, 0)) if df else 1.0, len(rows))


@st.composite
def untidy_data(draw):
    """Related columns with gaps, unseen states and forced rows; some too wide for bit sets."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    sizes = rng.choice([1, 2, 2, 2, 3, 3, 4, 16, 40], 6)
    rows = rng.choice([0, 1, 21, 64, 150, 400])

    def batch(do):
        shared = rng.integers(0, 4, rows)
        codes = [np.where(rng.random(rows) < 0.6, shared, rng.integers(0, 5, rows)) for _ in sizes]
        gaps = rng.random((6, rows)) < 0.05
        return dataset(np.where(gaps, -1, codes % sizes[:, None]), sizes, do)

    return batch(None).join(batch({"A": None})).join(batch({"C": None}))


@pytest.mark.slow
@settings(max_examples=80, derandomize=True, deadline=None)
@given(untidy_data(), st.permutations(NAMES), st.integers(0, 4))
def test_both_ways_of_counting_agree_with_the_definition(data, names, size):
    x, y, *others = names[: 2 + size]
    expected = pytest.approx(slow_g2(data, x, y, others), abs=1e-7)
    assert g2_test(data, x, y, others) == expected
    assert G2Tests(data).test(x, y, others) == expected


@pytest.mark.slow
@settings(max_examples=80, derandomize=True, deadline=None)
@given(untidy_data(), st.sampled_from([0.0, 1e-6, 0.01, 0.05, 0.5, 1.0]))
def test_a_scan_stops_where_testing_one_by_one_would(data, alpha):
    subsets = [subset for size in (1, 2, 3) for subset in combinations("CDEF", size)]
    first = next((s for s in subsets if g2_test(data, "A", "B", s).independent(alpha)), None)
    found = G2Tests(data).first_independent("A", "B", iter(subsets), alpha)
    if first is None:
        assert found is None
    else:
        assert found == (first, pytest.approx(g2_test(data, "A", "B", first), abs=1e-7))


def test_a_table_of_too_many_cells_for_bit_sets():
    data = dataset(np.random.default_rng(0).integers(0, 3, (5, 500)), [16] * 5)
    assert G2Tests(data).test("A", "B", "CDE") == pytest.approx(slow_g2(data, "A", "B", "CDE"))


@pytest.mark.parametrize("df", [1, 2, 3, 4, 7, 30, 101, 5_000, 998_001])
def test_the_tail_agrees_with_scipy(df):
    near = df + np.sqrt(2 * df) * np.linspace(-0.7, 8, 20)
    for statistic in [0.0, 1e-12, df / 10, float(df), *near, 3.0 * df, 1200.0, 1e9]:
        expected = chdtrc(df, statistic)
        assert upper_tail(statistic, df) == pytest.approx(expected, rel=1e-7, abs=1e-300)
    for alpha in (1e-12, 0.05, 0.9):
        assert chdtrc(df, _surely_significant(df, alpha)) < alpha


def test_a_copy_of_a_fair_coin_has_the_closed_form():
    coin = np.arange(100) % 2
    result = g2_test(dataset([coin, coin], [2, 2]), "A", "B")
    assert result[:2] == (pytest.approx(200 * math.log(2)), 1)
    assert result.p_value == pytest.approx(math.erfc(math.sqrt(100 * math.log(2))), abs=0)


def test_when_a_test_says_nothing():
    coin = np.arange(100) % 2
    data = dataset([coin, coin, coin], [2, 2, 2])
    determined = g2_test(data, "A", "B", "C")
    assert determined == (0, 0, 1, 100)
    for result in (determined, g2_test(data.take(slice(4)), "A", "B")):
        assert not (result.informative or result.dependent(0.05) or result.independent(0.05))
    assert g2_test(data.take(slice(5)), "A", "B").informative


def test_memory_follows_the_rows():
    data = dataset(np.random.default_rng(0).integers(0, 1000, (6, 2000)), [1000] * 6)
    g2_test(data, "A", "B")
    G2Tests(data).test("A", "B")
    tracemalloc.start()
    results = g2_test(data, "A", "B", list("CDEF")), G2Tests(data).test("A", "B")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000
    assert [(result.rows, result.informative) for result in results] == [(2000, False)] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("tub", "lugn"), "Did you mean 'lung'"),
        (("tub", "tub"), "'tub' is named twice"),
        (("tub", "lung", ["lung"]), "'lung' is named twice"),
        (("tub", "lung", 3), "given must be a list"),
    ],
)
def test_a_faulty_question_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        g2_test(load_network("asia").sample(10), *arguments)
