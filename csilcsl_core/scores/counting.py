"""The rows that a score counts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model.batches import levelled

from .keys import Keys

MANY_STATES = 32
"""Past this, a variable is not worth an array for each state. A power of two is quickest."""
MOST_CELLS = 4093
"""Past this, a table has more cells than a study has rows, and is not worth laying out whole."""


class CodedRows(NamedTuple):
    """Some columns' states, as [variable, row]."""

    states: NDArray[np.int64]  # how many each variable has
    codes: NDArray[np.int16]  # 0 in a gap
    present: NDArray[np.bool_]
    counted: NDArray[np.bool_]  # the rows of each variable's own table: present, and not forced

    @classmethod
    def of(cls, data: Dataset, columns: Keys) -> "CodedRows":
        codes = data.codes[columns]
        present = codes >= 0
        counted = present & ~data.forced_mask(columns)
        return cls(data.cardinalities[columns], np.maximum(codes, 0), present, counted)


def kept_configurations(configurations: NDArray, states: NDArray) -> Keys:
    """How many configurations of their parents get a line in tables that are laid out whole.

    The rest share those. Both limits are primes, so that all parents have a say in which share.
    """
    most = np.where(states <= MANY_STATES, MOST_CELLS, MOST_CELLS // MANY_STATES)
    return np.minimum(configurations, most).astype(np.int64)


def complete_rows(data: Dataset, columns: Sequence[int]) -> NDArray[np.bool_]:
    """Which rows have a value in every one of `columns`."""
    complete = np.ones(len(data), np.bool_)
    for column in columns:
        complete &= data.codes[column] >= 0
    return complete


def evenly_sampled(data: Dataset, most: float) -> Dataset:
    """About `most` rows, by condition and evenly spaced in each. Small conditions stay whole."""
    if len(data) <= most:
        return data
    sizes = np.bincount(data.condition_of_row, minlength=1)
    order = np.argsort(data.condition_of_row, kind="stable")
    chances = (levelled(sizes, most) / np.maximum(sizes, 1))[data.condition_of_row[order]]
    return data.take(order[np.diff(np.floor(chances.cumsum() + 1e-6), prepend=0) > 0])
