import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csilcsl_core.errors import InputError
from csilcsl_core.scores import BDeu, tables
from reference import slow


def bdeu_families(data, columns, ess=1.0, max_parents=4):
    return BDeu(ess).families(data, columns, max_parents)


def assert_textbook_scores(data, columns, ess, max_parents):
    found = bdeu_families(data, columns, ess, max_parents)
    expected = slow.bdeu_families(data, columns, ess, max_parents)
    np.testing.assert_array_equal(found.offsets, expected.offsets)
    np.testing.assert_array_equal(found.masks, expected.masks)
    np.testing.assert_allclose(found.log_weights, expected.log_weights, rtol=0, atol=1e-9)


def test_declared_states_count_though_unseen():
    found = bdeu_families(slow.dataset([[0, 0], [0, 1]], [2, 3]), [0, 1])
    assert found.masks[3] == 0b01
    assert found.log_weights[3] == pytest.approx(math.log(1 / 27))


@pytest.mark.slow
@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    states=st.lists(st.sampled_from([1, 2, 3, 5, 40, 1000]), min_size=1, max_size=5),
    rows=st.sampled_from([0, 1, 7, 150]),
    ess=st.sampled_from([1e-3, 1.0, 50.0]),
    max_parents=st.integers(0, 6),
    forced_share=st.sampled_from([0, 0.3, 1]),
    missing_share=st.sampled_from([0, 0.1]),
    seed=st.integers(0, 1000),
)
def test_scores_match_the_textbook(
    states, rows, ess, max_parents, forced_share, missing_share, seed
):
    rng = np.random.default_rng(seed)
    codes = np.array([rng.choice(rng.integers(r, size=12), rows) for r in states])
    codes[rng.random(codes.shape) < missing_share] = -1
    forced = (rng.random(codes.shape) < forced_share) & (rng.random((len(states), 1)) < 0.6)
    columns = rng.permutation(len(states))[: max(1, len(states) - seed % 2)].tolist()
    assert_textbook_scores(slow.dataset(codes, states, forced), columns, ess, max_parents)


def test_a_variable_forced_in_every_row_scores_zero_whatever_its_parents():
    codes = np.random.default_rng(0).integers(3, size=(3, 100))
    forced = np.zeros(codes.shape, bool)
    forced[1] = True
    found = bdeu_families(slow.dataset(codes, [3] * 3, forced), [0, 1, 2])
    assert found.log_weights[found.children == 1].tolist() == [0] * 4
    assert found.log_weights[found.children != 1].max() < -100


def test_jobs_and_merged_rows_change_no_score(monkeypatch):
    monkeypatch.setattr(tables, "_ROWS_PER_JOB", 1)
    rng = np.random.default_rng(1)
    data = slow.dataset(rng.integers(3, size=(8, 40)), [3] * 8, rng.random((8, 40)) < 0.1)
    assert_textbook_scores(data, list(range(8)), 1.0, 4)


def test_memory_follows_the_rows_not_the_states():
    data = slow.dataset(np.random.default_rng(2).integers(1000, size=(8, 300)), [1000] * 8)
    assert_textbook_scores(data, list(range(8)), 1.0, 1)
    tracemalloc.start()
    bdeu_families(data, range(8), max_parents=7)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2e6


def test_too_many_families_are_refused():
    data = slow.dataset(np.zeros((24, 1)), [2] * 24)
    with pytest.raises(InputError, match=r"201,326,592 families.* GB.*max_parents"):
        bdeu_families(data, range(24), max_parents=23)


def test_rows_merge_though_their_states_overflow_one_key(monkeypatch):
    monkeypatch.setattr(tables, "_ROWS_PER_JOB", 200_000)
    rng = np.random.default_rng(4)
    codes = rng.choice([0, 1, 999], (9, 20))[:, rng.integers(20, size=300)]
    data = slow.dataset(codes, [1000] * 9, rng.random(codes.shape) < 0.02)
    assert_textbook_scores(data, list(range(9)), 1.0, 2)
