"""A family as one integer: the child above a mask of its parents. Keys sort by child."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.errors import InputError, whole_number
from csilcsl_core.limits import MAX_FAMILIES

Keys = NDArray[np.int64]

WIDTH = 56
"""The most variables that keys can tell apart."""
PARENTS = (1 << WIDTH) - 1


class Families(NamedTuple):
    """Weighted families for the sum over graphs. Child v's are `offsets[v]:offsets[v + 1]`.

    Bit u of a mask says that variable u must precede the child. The lists are arbitrary: masks
    may repeat, the empty one may be absent, and a log weight may be -inf.
    """

    offsets: Keys
    masks: Keys
    log_weights: NDArray[np.float64]

    @property
    def children(self) -> Keys:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


def key_of(children: Keys | int, masks: Keys | int) -> Keys:
    return np.asarray(children, np.int64) << WIDTH | masks


def child_of(keys: Keys) -> Keys:
    return keys >> WIDTH


def size_of(keys: Keys) -> NDArray[np.uint8]:
    """The number of parents."""
    return np.bitwise_count(keys & PARENTS)


def offsets_of(keys: Keys, n: int) -> Keys:
    """Where each of `n` children's families begin among sorted keys, and where the last end."""
    return np.searchsorted(keys, key_of(np.arange(n + 1), 0))


def unpack_masks(masks: Keys, n: int) -> NDArray[np.bool_]:
    """Whether each mask holds each of `n` variables, as [mask, variable]."""
    octets = np.ascontiguousarray(masks, "<i8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, axis=1, count=n, bitorder="little").view(np.bool_)


def members(masks: Keys) -> NDArray[np.int16]:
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


def all_families(variables: Sequence[int], max_parents: int) -> Keys:
    """Each of `variables` with every set of up to `max_parents` others. Too many are refused."""
    n = len(variables)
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
    masks = np.zeros(1, np.int64)
    for v in variables:
        masks = np.append(masks, masks[np.bitwise_count(masks) < most] | 1 << v)
    return np.concatenate([key_of(child, masks[masks >> child & 1 == 0]) for child in variables])


def one_parent_fewer(keys: Keys) -> tuple[Keys, Keys]:
    """Each way to drop one parent: which key, and what it becomes.

    >>> [part.tolist() for part in one_parent_fewer(np.array([0b101]))]
    [[0, 0], [4, 1]]
    """
    origins, parents = np.divmod(np.flatnonzero(unpack_masks(keys & PARENTS, 64)), 64)
    return origins, keys[origins] ^ 1 << parents


def distinct(keys: Keys) -> Keys:
    """Sorted, without repeats. Several times faster than `np.unique`, which hashes first."""
    keys = np.sort(keys)
    return np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])
