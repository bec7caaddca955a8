"""Sums over subsets and over supersets: the first and last step under either prior.

    α_v(S) = Σ_{P ⊆ S} w_v(P)

is the weight of all that child v may choose when the variables S come before it. The total
weight Z of all graphs is linear in each α_v, so a candidate's posterior is

    w_v(P) × Σ_{S ⊇ P} ∂Z/∂α_v(S) / Z.

Both sums are Yates's transform, one bit at a time, on wide numbers. As in Koivisto (2006), the
parts of the table that hold no candidate are skipped.

Tables are made a block at a time. A block holds the sets that agree on all but their lowest bits,
and is named by its first set. No set holds the child itself, so that bit is squeezed out.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from csilcsl_core.scores import Families
from csilcsl_core.support.kernels import kernel

from . import wide
from .wide import add, power_of_two


class Candidates(NamedTuple):
    """Families as the kernels read them."""

    offsets: NDArray[np.int64]
    masks: NDArray[np.int64]  # without the child's bit
    weights: NDArray[np.float64]  # wide, as shares of the child's best

    @classmethod
    def of(cls, families: Families) -> "Candidates":
        children = families.children
        best = np.maximum.reduceat(families.log_weights, families.offsets[:-1])
        weights = wide.from_logs(families.log_weights - best[children])
        return cls(families.offsets, squeeze(families.masks, children), weights)

    def subset_sums(self, child: int, block: int, table: NDArray[np.float64]) -> None:
        """Fill `table` with α of `child` over a block."""
        _subset_sums(self, child, squeeze(block, child), table)

    def add_shares(
        self, child: int, block: int, slopes: NDArray[np.float64], shares: NDArray[np.float64]
    ) -> None:
        """Add a block's part of each posterior to `shares`. Uses up `slopes`, ∂Z/∂α over Z."""
        wanted = np.zeros(2 * slopes.shape[1], np.bool_)
        _add_shares(self, child, squeeze(block, child), slopes, wanted, shares)


def squeeze(mask, bit):  # type: ignore[no-untyped-def]
    """`mask` without its empty place `bit`, for numbers and arrays alike.

    >>> bin(squeeze(0b1101, 1))
    '0b111'
    """
    return mask - (mask >> bit << bit >> 1)


@kernel
def _add_run(table: NDArray, target: uint64, source: uint64, length: uint64) -> None:
    # Unsigned indices need no check for negatives, which lets the loop vectorise.
    for i in range(length):
        t, s = target + i, source + i
        table[0, t], table[1, t] = add(table[0, t], table[1, t], table[0, s], table[1, s])


@kernel
def _subset_sums(candidates: Candidates, child: int, block: int, table: NDArray) -> None:
    (offsets, masks, weights), size = candidates, table.shape[1]
    for s in range(size):
        table[0, s], table[1, s] = 0.0, -np.inf
    for f in range(offsets[child], offsets[child + 1]):
        if masks[f] & ~block < size:
            s = masks[f] & (size - 1)
            table[0, s], table[1, s] = add(table[0, s], table[1, s], weights[0, f], weights[1, f])
    half = 1
    while half < size:
        for upper in range(half, size, 2 * half):
            if table[0, upper - 1] != 0.0:  # by now the sum of the whole lower half
                _add_run(table, uint64(upper), uint64(upper - half), uint64(half))
        half *= 2


@kernel
def _add_shares(
    candidates: Candidates, child: int, block: int, table: NDArray, wanted: NDArray, shares: NDArray
) -> None:
    (offsets, masks, weights), size = candidates, table.shape[1]
    # `wanted` is a binary heap over the table: true for the runs that hold a candidate.
    for f in range(offsets[child], offsets[child + 1]):
        if masks[f] & ~block < size:
            node = size + (masks[f] & (size - 1))
            while node and not wanted[node]:
                wanted[node] = True
                node >>= 1
    half, node = size // 2, 2
    while half:
        for upper in range(half, size, 2 * half):
            if wanted[node]:
                _add_run(table, uint64(upper - half), uint64(upper), uint64(half))
            node += 2
        half //= 2
    for f in range(offsets[child], offsets[child + 1]):
        if masks[f] & ~block < size:
            s = masks[f] & (size - 1)
            shares[f] += weights[0, f] * table[0, s] * power_of_two(weights[1, f] + table[1, s])
