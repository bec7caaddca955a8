"""The G² statistic of a table of counts N, which measures how far it is from independence.

    G² = 2 Σ N · ln(N / E)        over the non-empty cells
    E  = row total · column total / total

The blanket's tests add it up over strata, and the search screens pairs of variables with it.
"""

import math

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from csilcsl_core.support.kernels import kernel

_SCREENED_STATES = 32  # further states share a cell with these


def excess_g2(codes: NDArray[np.int16], sizes: NDArray[np.int64], x: int) -> NDArray[np.float64]:
    """G² of x against each variable, less what chance gives: its mean and a standard deviation.

    `codes` is [variable, row], and `sizes` holds each variable's number of states.
    """
    excess = np.empty(len(sizes))
    counts = np.empty(_SCREENED_STATES**2, np.int64)
    totals = np.empty(2 * _SCREENED_STATES, np.int64)
    _screen(codes, np.minimum(sizes, _SCREENED_STATES), x, counts, totals, excess)
    return excess


@kernel
def _screen(
    codes: NDArray, sizes: NDArray, x: int, counts: NDArray, totals: NDArray, excess: NDArray
) -> None:
    last = _SCREENED_STATES - 1
    for y in range(len(sizes)):
        height, width = sizes[x], sizes[y]
        for cell in range(height * width):
            counts[cell] = 0
        for row in range(codes.shape[1]):
            if codes[x, row] >= 0 and codes[y, row] >= 0:
                counts[uint64((codes[x, row] & last) * width + (codes[y, row] & last))] += 1
        df = (height - 1) * (width - 1)
        excess[y] = table_g2(counts, 0, height, width, totals)[0] - df - math.sqrt(2 * df)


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
