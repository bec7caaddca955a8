"""A family as one integer: the child above a mask of its parents. Keys sort by child."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .families import check_count, small_sets

Keys = NDArray[np.int64]

WIDTH = 56
"""The most variables that keys can tell apart."""
PARENTS = (1 << WIDTH) - 1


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


def mask_of(variables: Keys | list[int]) -> int:
    return sum(1 << int(v) for v in variables)


def unpack_masks(masks: Keys, n: int) -> NDArray[np.bool_]:
    """Whether each mask holds each of `n` variables, as [mask, variable]."""
    octets = np.ascontiguousarray(masks, "<i8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, axis=1, count=n, bitorder="little").view(np.bool_)


def all_families(variables: Sequence[int], max_parents: int) -> Keys:
    """Each of `variables` with every set of up to `max_parents` of the others."""
    most = check_count(len(variables), max_parents)
    masks = (
        unpack_masks(small_sets(len(variables), most), len(variables)) << np.array(variables)
    ).sum(1)
    return np.concatenate([key_of(child, masks[masks >> child & 1 == 0]) for child in variables])


def one_parent_fewer(keys: Keys, among: int = PARENTS) -> tuple[Keys, Keys]:
    """Each way to drop one parent that is in `among`: which key, and what it becomes.

    >>> [part.tolist() for part in one_parent_fewer(np.array([0b101]))]
    [[0, 0], [4, 1]]
    """
    origins, parents = np.divmod(np.flatnonzero(unpack_masks(keys & among, 64)), 64)
    return origins, keys[origins] ^ 1 << parents


def distinct(keys: Keys) -> Keys:
    """Sorted, without repeats. Several times faster than `np.unique`, which hashes first."""
    keys = np.sort(keys)
    return np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])
