"""The sums over orders and DAGs, on weights chosen to break them."""

import math
from fractions import Fraction
from functools import cache
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csilcsl_core.errors import InputError
from csilcsl_core.posterior import PRIORS, Families, family_probabilities, orders, wide
from csilcsl_core.posterior.subsets import Candidates
from reference import slow

# Near ties, at distances on both sides of where a float underflows.
LOG_WEIGHTS = st.one_of(
    st.builds(
        lambda far, near: far + near,
        st.sampled_from([0, 0, -30, -45, -350, -709, -745, -5000, -1e6, 1e6]),
        st.floats(-3, 3),
    ),
    st.just(-math.inf),
)


@st.composite
def hard_families(draw):
    n = draw(st.integers(1, 5))
    candidates = []
    for v in range(n):
        masks = st.integers(0, 2**n - 1).map(lambda mask, v=v: mask & ~(1 << v))
        own = draw(st.lists(st.tuples(masks, LOG_WEIGHTS), min_size=1, max_size=4))
        candidates.append(own + draw(st.sampled_from([[], [(0, -5000.0)], [(0, -1e6)]])))
    return slow.families(candidates)


def random_families(rng, n, each, gap):
    """Children that prefer many parents, so that their best choices form cycles."""
    candidates = []
    for v in range(n):
        drawn = rng.integers(2**n, size=(2, each))
        masks = [0, *(drawn[0] & drawn[1] & ~(1 << v)).tolist()]
        candidates.append([(mask, gap * mask.bit_count() + rng.normal()) for mask in masks])
    return slow.families(candidates)


@pytest.mark.slow
@pytest.mark.parametrize("prior", PRIORS)
@settings(max_examples=150, deadline=None, derandomize=True)
@given(families=hard_families(), block_bits=st.integers(1, 5))
def test_sums_match_enumeration(prior, families, block_bits):
    expected = slow.enumerate_graphs(families, prior)
    with mock.patch.object(orders, "BLOCK_BITS", block_bits):
        if expected is None:
            with pytest.raises(InputError, match="No graph"):
                family_probabilities(families, prior)
        else:
            found = family_probabilities(families, prior)
            np.testing.assert_allclose(found, expected, rtol=0, atol=2e-9)
            assert not found[families.log_weights == -math.inf].any()


@pytest.mark.slow
@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("gap", [0, 20, 400, 1e5])
def test_nine_variables_match_enumeration(prior, gap):
    families = random_families(np.random.default_rng(4), 9, 1, gap)
    expected = slow.enumerate_graphs(families, prior)
    np.testing.assert_allclose(family_probabilities(families, prior), expected, rtol=0, atol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("gap", [0, 30, 3000])
def test_unlinked_groups_keep_their_own_posteriors(prior, gap):
    rng = np.random.default_rng(5)
    groups = [random_families(rng, 4, 5, gap) for _ in range(4)]
    # Member v of group g becomes variable 4v + g, so that each group spans low and high bits.
    candidates, expected = [], []
    shares = [slow.enumerate_graphs(group, prior) for group in groups]
    for v in range(4):
        for g, group in enumerate(groups):
            own = slice(*group.offsets[v : v + 2])
            masks = [sum(1 << 4 * u + g for u in slow.bits(mask)) for mask in group.masks[own]]
            candidates.append(list(zip(masks, group.log_weights[own], strict=True)))
            expected.extend(shares[g][own])
    found = family_probabilities(slow.families(candidates), prior)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)


@cache
def robinson(n, edge):
    """Σ edge^(number of edges) over the DAGs on n variables, and its derivative by `edge`."""
    total, slope = (0, 0) if n else (1, 0)
    for k in range(1, n + 1):
        rest, rest_slope = robinson(n - k, edge)
        factor = (-1) ** (k + 1) * math.comb(n, k) * (1 + edge) ** (k * (n - k))
        total += factor * rest
        slope += factor * (rest_slope + rest * k * (n - k) / (1 + edge))
    return total, slope


@pytest.mark.parametrize("edge", [Fraction(1, 10**6), Fraction(1, 50), Fraction(1), Fraction(999)])
def test_every_parent_set_with_one_weight_for_each_edge(edge):
    # Nearly empty graphs have the most sinks, and so the worst cancellation.
    n = 13
    every = np.arange(2**n)
    masks = np.concatenate([every[every >> v & 1 == 0] for v in range(n)])
    sizes = np.bitwise_count(masks).astype(float)
    families = Families(np.arange(n + 1) * 2 ** (n - 1), masks, sizes * math.log(edge))
    total, slope = robinson(n, edge)
    edges = {"uniform": edge * slope / total, "order": math.comb(n, 2) * edge / (1 + edge)}
    for prior in PRIORS:
        found = family_probabilities(families, prior) @ sizes
        assert found == pytest.approx(float(edges[prior]), rel=1e-9, abs=1e-10)


@pytest.mark.parametrize("prior", PRIORS)
def test_a_weight_too_small_to_hold_counts_as_none(prior):
    families = slow.families([[(0, -1e300), (0b10, 0.0)], [(0, 0.0), (0b01, 5.0)]])
    assert family_probabilities(families, prior).tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("candidates", "message"),
    [
        ([[(0b10, 0)], [(0b01, 0)]], "No graph"),
        ([[(0, 0)], []], "No graph"),
        ([[(0, math.nan)]], "NaN"),
        ([[(0, math.inf)]], "NaN"),
        ([], "at least one"),
    ],
)
def test_bad_families_are_refused(candidates, message):
    with pytest.raises(InputError, match=message):
        family_probabilities(slow.families(candidates), "order")


def test_powers_of_two_are_exact():
    exponents = np.arange(-1022.0, 1024.0)
    assert [wide.power_of_two(e) for e in exponents] == [math.ldexp(1, int(e)) for e in exponents]
    assert [wide.power_of_two(e) for e in (-1023.0, -1e9, -math.inf, math.nan)] == [0] * 4


def test_subset_sums_match_adding_in_logs():
    families = random_families(np.random.default_rng(6), 7, 12, 500)
    table = np.empty((2, 64))
    Candidates.of(families).subset_sums(6, 0, table)
    masks, logs = families.masks[-13:], families.log_weights[-13:]
    expected = [np.logaddexp.reduce(logs[masks & ~s == 0]) - logs.max() for s in range(64)]
    np.testing.assert_allclose(np.log(table[0]) + table[1] * math.log(2), expected, atol=1e-10)
