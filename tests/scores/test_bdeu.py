import math
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csilcsl_core.errors import InputError
from csilcsl_core.scores import bdeu, counting
from csilcsl_core.scores.bdeu import bdeu_families
from csilcsl_core.scores.counting import merge_rows, most_cells, split_cells
from reference import slow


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


def test_jobs_may_start_anywhere_in_the_tree_of_sets(monkeypatch):
    monkeypatch.setattr(bdeu, "_ROWS_PER_JOB", 1)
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


def test_rows_merge_only_if_forced_alike():
    forced = np.array([[0, 0, 1, 0], [0, 0, 0, 0]], bool)
    merged = merge_rows(slow.dataset([[1, 1, 1, 0], [0, 0, 0, -1]], [2, 2], forced), [0, 1])
    assert merged.weights.tolist() == [2, 1]
    assert merged.forced[0].tolist() == [False, True]


@pytest.mark.parametrize("states", [2, 1000])
def test_rows_share_a_cell_only_if_they_agree(states):
    rng = np.random.default_rng(3)
    cells, codes = rng.integers(50, size=400, dtype=np.uint32), rng.integers(states, size=400)
    out, slots = np.empty_like(cells), np.empty(most_cells(400), np.int32)
    count = split_cells(cells, 50, codes.astype(np.int16), states, slots, out)
    assert out.max() < count <= len(slots)
    agree = (cells == cells[:, None]) & (codes == codes[:, None])
    np.testing.assert_array_equal(out == out[:, None], agree)


def test_too_many_families_are_refused():
    data = slow.dataset(np.zeros((24, 1)), [2] * 24)
    with pytest.raises(InputError, match=r"201,326,592 families.* GB.*max_parents"):
        bdeu_families(data, range(24), max_parents=23)


@pytest.mark.parametrize("rows_at_once", [7, 1000])
def test_merging_in_parts_counts_like_a_counter(monkeypatch, rows_at_once):
    monkeypatch.setattr(counting, "_ROWS_AT_ONCE", rows_at_once)
    rng = np.random.default_rng(4)
    # Enough states to overflow one key, and few enough patterns for rows to repeat.
    codes = rng.choice([-1, 0, 1, 999], (9, 20), p=[0.04, 0.32, 0.32, 0.32])[
        :, rng.integers(20, size=300)
    ]
    forced = rng.random(codes.shape) < 0.02
    merged = merge_rows(slow.dataset(codes, [1000] * 9, forced), range(9))
    expected = Counter(tuple(row) for row in np.vstack([codes, forced]).T if row.min() >= 0)
    found = zip(map(tuple, np.vstack(merged[:2]).T), merged.weights, strict=True)
    assert sorted(found) == sorted(expected.items())
