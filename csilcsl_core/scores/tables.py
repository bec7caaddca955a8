"""The non-empty cells of one family's table, counted by bit sets or by rows.

A table is listed as entries (symbol, count). A symbol below the child's number of states r is a
cell of that state, and the symbol r is the total of one configuration of the parents.
"""

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.support.kernels import kernel, popcount

from .counting import split_cells


@kernel
def list_by_bits(
    bits: NDArray, starts: NDArray, family: NDArray, strata: NDArray, at: NDArray, entries: NDArray
) -> int:
    """Fill `entries` for the rows in `strata[0]`, and return how many there are.

    `family` is the parents and then the child. The rows that show variable v's states are
    `bits[starts[v]:starts[v + 1]]`. Configurations are visited depth first, empty ones skipped.
    """
    last, words, listed = len(family) - 1, bits.shape[1], 0
    first, end = starts[family[last]], starts[family[last] + 1]
    depth, at[0] = 0, starts[family[0]]
    while depth >= 0:
        if depth == last:
            total = 0
            for state in range(first, end):
                ones = np.uint64(0)
                for w in range(words):
                    ones += popcount(strata[depth, w] & bits[state, w])
                entries[listed, 0], entries[listed, 1] = state - first, ones
                listed += ones != 0
                total += int(np.int64(ones))
            entries[listed, 0], entries[listed, 1] = end - first, total
            listed += 1
            depth -= 1
        elif at[depth] == starts[family[depth] + 1]:
            depth -= 1
        else:
            state, seen = at[depth], np.uint64(0)
            for w in range(words):
                strata[depth + 1, w] = strata[depth, w] & bits[state, w]
                seen |= strata[depth + 1, w]
            at[depth] += 1
            if seen:
                depth += 1
                at[depth] = starts[family[depth]]
    return listed


@kernel
def list_by_rows(
    codes: NDArray,
    states: NDArray,
    family: NDArray,
    usable: NDArray,
    weights: NDArray,
    cells: NDArray,
    slots: NDArray,
    entries: NDArray,
) -> int:
    """The same for the rows in the bit set `usable`, at a cost that follows the rows alone.

    A row counts as often as its weight, or once if there are no `weights`.
    """
    rows, listed, count = codes.shape[1], 0, 1
    for row in range(rows):
        cells[0, row] = 0
    for depth in range(len(family)):
        v, side = family[depth], depth & 1
        if depth == len(family) - 1:
            listed = _list_cells(
                cells[side], count, usable, weights, codes[v], states[v], slots, entries, 0
            )
        count = split_cells(cells[side], count, codes[v], states[v], slots, cells[1 - side])
    child = codes[family[-1]]
    return _list_cells(
        cells[len(family) & 1], count, usable, weights, child, 0, slots, entries, listed
    )


@kernel
def _list_cells(
    cell_of: NDArray,
    count: int,
    usable: NDArray,
    weights: NDArray,
    child: NDArray,
    symbol: int,
    slots: NDArray,
    entries: NDArray,
    listed: int,
) -> int:
    """Append an entry for each cell: with `symbol`, or if that is 0 with the child's state."""
    for cell in range(count):
        slots[cell] = -1
    for row in range(len(cell_of)):
        if usable[row >> 6] >> np.uint64(row & 63) & np.uint64(1):
            cell = cell_of[row]
            if slots[cell] < 0:
                slots[cell] = listed
                entries[listed, 0], entries[listed, 1] = symbol if symbol else child[row], 0
                listed += 1
            entries[slots[cell], 1] += weights[row] if len(weights) else 1
    return listed
