"""Weighted candidate families: what a score hands to the sum over graphs."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.errors import InputError, whole_number

MAX_FAMILIES = 12_000_000


@dataclass(frozen=True, eq=False)
class Families:
    """Child v's candidates are `offsets[v]:offsets[v + 1]` of `masks` and `log_weights`.

    Bit u of a mask says that variable u must precede the child. The lists are arbitrary: masks
    may repeat, the empty one may be absent, and a log weight may be -inf.
    """

    offsets: NDArray[np.int64]
    masks: NDArray[np.int64]
    log_weights: NDArray[np.float64]

    @property
    def size(self) -> int:
        """The number of variables."""
        return len(self.offsets) - 1

    @property
    def children(self) -> NDArray[np.int64]:
        """The child of each candidate."""
        return np.repeat(np.arange(self.size), np.diff(self.offsets))


def check_count(n: int, max_parents: int) -> int:
    """The most parents that each of `n` variables can have. Too many families are refused."""
    most = min(whole_number("max_parents", max_parents, 0), n - 1)
    count = n * sum(math.comb(n - 1, size) for size in range(most + 1))
    if count > MAX_FAMILIES:
        cause = (
            f"{n} variables with up to {most} parents make {count:,} families, which would "
            f"need about {count * 100 / 1e9:,.1f} GB; the limit is {MAX_FAMILIES:,} families."
        )
        raise InputError(
            f"{cause} Lower max_parents or choose fewer variables.",
            f"{cause} Lower “Most parents” or “Largest local set”.",
        )
    return most


def small_sets(size: int, most: int) -> NDArray[np.int64]:
    """The masks of `size` bits that have at most `most` set, ascending.

    >>> small_sets(3, 1).tolist()
    [0, 1, 2, 4]
    """
    sets = np.zeros(1, np.int64)
    for bit in range(size):
        sets = np.concatenate([sets, sets[np.bitwise_count(sets) < most] | 1 << bit])
    return sets


def members(masks: NDArray[np.int64]) -> NDArray[np.int16]:
    """Each mask's variables, ascending, as a row padded with -1.

    >>> members(np.array([0b101, 0b010])).tolist()
    [[0, 2], [1, -1]]
    """
    table = np.empty((len(masks), np.bitwise_count(masks).max(initial=0)), np.int16)
    for place in range(table.shape[1]):
        lowest = masks & -masks
        table[:, place] = np.frexp(lowest)[1] - 1
        masks = masks ^ lowest
    return table
