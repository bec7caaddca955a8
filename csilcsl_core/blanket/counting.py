"""Two quick ways to count the table of X against Y in each stratum.

By bit sets: each state of each variable has the set of rows that show it, and a cell's count is
the number of ones in the AND of a few sets, 64 rows at a time. A row with a gap drops out by
itself, since it is in none of that variable's sets. The cost grows with the number of cells.

By rows: each row adds one to its cell, at a cost that hardly depends on the number of cells.
"""

import math

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from csilcsl_core import progress
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.support.kernels import kernel, popcount

# Up to 16 states, a variable's bit sets are no larger than its codes.
_MAX_PACKED_STATES = 16
_CODES_BETWEEN_REPORTS = 20_000_000
_UNUSABLE = -(2**30)  # a cell so far below zero that no later variable brings it back

Bits = NDArray[np.uint64]
Cells = NDArray[np.int32]
Codes = NDArray[np.int16]
Integers = NDArray[np.int64]


def pack(data: Dataset) -> tuple[Bits, Integers]:
    """The bit sets [set, word], and where each variable's begin.

    Set v holds the rows where variable v was not forced. Sets starts[v] to starts[v + 1] are its
    states, and there are none if it has too many.
    """
    width, length = len(data.variables), math.ceil(len(data) / 8)
    packed = np.where(data.cardinalities <= _MAX_PACKED_STATES, data.cardinalities, 0)
    starts = np.cumsum([width, *packed], dtype=np.int64)
    # Whole blocks of 16 words leave the vector instructions no remainder.
    octets = np.zeros((starts[-1], 128 * math.ceil(length / 128)), np.uint8)
    octets[:width, :length] = np.packbits(np.ones(len(data), np.bool_), bitorder="little")
    step = 1 + _CODES_BETWEEN_REPORTS // (len(data) + 1)
    named = {name for condition in data.conditions for name in condition.forced}
    for first in range(0, width, step):
        if width > step:
            progress.report("Indexing the rows", first / width)
        block = range(first, min(first + step, width))
        if forced := [v for v in block if data.variables[v] in named]:
            octets[forced, :length] = np.packbits(~data.forced_mask(forced), 1, "little")
        for v in block:
            shows = data.codes[v] == np.arange(packed[v], dtype=np.int16)[:, None]
            octets[starts[v] : starts[v + 1], :length] = np.packbits(
                shows, axis=1, bitorder="little"
            )
    return octets.view(np.uint64), starts


@kernel
def select_stratum(
    bits: Bits, starts: Integers, x: int, y: int, given: Integers, number: int, stratum: Bits
) -> bool:
    """Fill `stratum` with the usable rows of stratum `number`, and tell whether it has any."""
    for w in range(len(stratum)):
        stratum[w] = bits[x, w] & bits[y, w]
    for v in given:
        size = starts[v + 1] - starts[v]
        state = starts[v] + number % size
        number //= size
        seen = np.uint64(0)
        for w in range(len(stratum)):
            stratum[w] &= bits[state, w]
            seen |= stratum[w]
        if not seen:
            return False
    return True


@kernel
def count_stratum(
    bits: Bits, starts: Integers, x: int, y: int, stratum: Bits, table: Integers
) -> None:
    """Begin `table` with a flattened [x, y] of the counts among the rows of `stratum`."""
    cell = 0
    for a in range(starts[x], starts[x + 1]):
        for b in range(starts[y], starts[y + 1]):
            count = np.uint64(0)
            for w in range(len(stratum)):
                count += popcount(stratum[w] & bits[a, w] & bits[b, w])
            table[cell] = count
            cell += 1


@kernel
def place_pair(codes: Codes, bits: Bits, x: int, y: int, size_y: int, cells: Cells) -> None:
    """Write each row's cell in a flattened [x, y] to `cells[0]`, or `_UNUSABLE`."""
    for row in range(cells.shape[1]):
        unforced = (bits[x, row >> 6] & bits[y, row >> 6]) >> np.uint64(row & 63) & np.uint64(1)
        usable = unforced and codes[x, row] | codes[y, row] >= 0
        cells[0, row] = codes[x, row] * size_y + codes[y, row] if usable else _UNUSABLE


@kernel
def count_rows(
    codes: Codes, sizes: Integers, given: Integers, area: int, cells: Cells, counts: Integers
) -> None:
    """Fill `counts`, a flattened [stratum, x, y], from `place_pair`. `cells[1]` is scratch."""
    for row in range(cells.shape[1]):
        cells[1, row] = cells[0, row]
    stride = area
    for v in given:
        for row in range(cells.shape[1]):
            further = cells[1, row] + codes[v, row] * stride
            cells[1, row] = further if codes[v, row] >= 0 else _UNUSABLE
        stride *= sizes[v]
    for cell in range(stride):
        counts[cell] = 0
    for row in range(cells.shape[1]):
        if cells[1, row] >= 0:
            counts[np.uint32(cells[1, row])] += 1


@kernel
def table_g2(
    counts: NDArray[np.int64], first: int, height: int, width: int, totals: NDArray[np.int64]
) -> tuple[float, int, int]:
    """G², df and total of the table that starts at `counts[first]`, laid out row after row.

    Empty rows and columns add no degrees of freedom. `totals` is room for height + width margins.
    """
    total = seen_x = seen_y = 0
    for b in range(width):
        totals[b] = 0
    for a in range(height):
        row_total = 0
        for b in range(width):
            n = counts[uint64(first + a * width + b)]
            seen_y += (n > 0) & (totals[b] == 0)
            totals[b] += n
            row_total += n
        totals[width + a] = row_total
        seen_x += row_total > 0
        total += row_total
    if seen_x < 2 or seen_y < 2:
        return 0.0, 0, total
    statistic = 0.0
    for a in range(height):
        row_total = totals[width + a]
        for b in range(width if row_total else 0):
            n = counts[uint64(first + a * width + b)]
            if n > 0:
                statistic += 2 * n * math.log(n * total / (row_total * totals[b]))
    return statistic, (seen_x - 1) * (seen_y - 1), total
