"""Counting rows into the cells of a contingency table, in memory that follows the rows.

Equal rows are merged first and carry a weight. A table is then held as the cell number of each
row, and grows by one variable at a time: cell × states + state. When that would make many more
cells than there are rows, the cells that occur are numbered afresh through a hash table.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model.batches import levelled
from csilcsl_core.progress import report
from csilcsl_core.support.kernels import kernel

_ROWS_AT_ONCE = 2**16  # their keys stay in the processor's cache


class MergedRows(NamedTuple):
    """The distinct complete rows of some columns."""

    codes: NDArray[np.int16]  # [variable, row]
    forced: NDArray[np.bool_]  # [variable, row]
    weights: NDArray[np.int32]  # how often each row occurs


def complete_rows(data: Dataset, columns: Sequence[int]) -> NDArray[np.bool_]:
    """Which rows have a value in every one of `columns`."""
    complete = np.ones(len(data), np.bool_)
    for column in columns:
        complete &= data.codes[column] >= 0
    return complete


def evenly_sampled(data: Dataset, most: float) -> Dataset:
    """About `most` rows, by condition and evenly spaced in each. Small conditions stay whole."""
    sizes = np.bincount(data.condition_of_row, minlength=1)
    order = np.argsort(data.condition_of_row, kind="stable")
    chances = (levelled(sizes, most) / np.maximum(sizes, 1))[data.condition_of_row[order]]
    return data.take(order[np.diff(np.floor(chances.cumsum() + 1e-6), prepend=0) > 0])


def rows_forced(data: Dataset, columns: Sequence[int]) -> dict[int, NDArray[np.bool_]]:
    """The rows in which a column was forced, for just those of `columns` that ever were."""
    named = {data.index(name) for condition in data.conditions for name in condition.forced}
    chosen = [column for column in columns if column in named]
    return dict(zip(chosen, data.forced_mask(chosen), strict=True)) if chosen else {}


def merge_rows(data: Dataset, columns: Sequence[int]) -> MergedRows:
    """Merge the complete rows that agree on `columns`, and on which of them were forced."""
    masks = rows_forced(data, columns)
    # A gap is one more state for now.
    digits = [(data.codes[column], int(data.cardinalities[column]) + 1) for column in columns]
    digits += [(mask, 2) for mask in masks.values()]
    parts = []
    for first in range(0, max(len(data), 1), _ROWS_AT_ONCE):
        if first:
            report("Merging equal rows", first / len(data))
        part = slice(first, first + _ROWS_AT_ONCE)
        groups, examples = group_rows(
            [(d[part], base) for d, base in digits], len(range(len(data))[part])
        )
        parts.append((first + examples, np.bincount(groups)))
    rows, weights = map(np.concatenate, zip(*parts, strict=True))
    if len(parts) > 1:
        groups, examples = group_rows([(digit[rows], base) for digit, base in digits], len(rows))
        rows, weights = rows[examples], np.bincount(groups, weights)

    codes = np.empty((len(columns), len(rows)), np.int16)
    forced = np.zeros(codes.shape, np.bool_)
    for v, column in enumerate(columns):
        codes[v] = data.codes[column].take(rows)
        if column in masks:
            forced[v] = masks[column].take(rows)
    merged = MergedRows(codes, forced, weights.astype(np.int32))
    if codes.min(initial=0) >= 0:
        return merged
    complete = codes.min(axis=0) >= 0
    return MergedRows(*(array.compress(complete, axis=-1) for array in merged))


def group_rows(digits: list[tuple[NDArray, int]], rows: int) -> tuple[NDArray, NDArray]:
    """Number the distinct rows of some (column, number of values), and give one row of each."""
    keys, span = np.zeros(rows, np.int64), 1
    for digit, base in digits:
        if span * base >= 2**63:
            keys, span = pd.factorize(keys)[0], rows
        keys *= base
        keys += digit
        span *= base
    groups, distinct = pd.factorize(keys, size_hint=1024)
    examples = np.empty(len(distinct), np.int64)
    examples[groups] = np.arange(rows)
    return groups, examples


def most_cells(rows: int) -> int:
    """The largest table that is kept whole: a power of two, at least twice the rows."""
    return max(512, 2 << rows.bit_length())


@kernel
def split_cells(
    cells: NDArray, count: int, codes: NDArray, states: int, slots: NDArray, out: NDArray
) -> int:
    """Split `count` cells by one more variable. Writes each row's cell and returns their number.

    `slots` is room for the hash table, with `most_cells` entries.
    """
    if count * states <= len(slots):
        for row in range(len(cells)):
            out[row] = cells[row] * states + codes[row]
        return count * states
    for slot in range(len(slots)):
        slots[slot] = -1
    found = 0
    for row in range(len(cells)):
        key = cells[row] * states + codes[row]
        slot = (key * 0x2545F4914F6CDD1D >> 32) & (len(slots) - 1)
        first = slots[slot]  # the first row seen in a cell stands for it
        while first >= 0 and cells[first] * states + codes[first] != key:
            slot = (slot + 1) & (len(slots) - 1)
            first = slots[slot]
        if first < 0:
            slots[slot], out[row] = row, found
            found += 1
        else:
            out[row] = out[first]
    return found
