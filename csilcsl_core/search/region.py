"""Which variables the search looks at, where there are too many to look at all.

Each pair has a length that grows as its association weakens, and the region is the variables
nearest to the target by such paths (Dijkstra's algorithm). Paths matter because a spouse is not
associated with the target, only with its child.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.progress import report
from csilcsl_core.scores.keys import WIDTH, Keys
from csilcsl_core.support.kernels import kernel

HUBS = 20  # the nearest variables, from which paths go on
HOP = 1.0  # added for each step, so that a long strong chain does not crowd out weak neighbours
_MOST_ROWS = 20_000
_STATES = 32  # further states share a cell with these


def choose_region(data: Dataset, kept: Sequence[int]) -> Keys:
    """Up to WIDTH columns that vary: `kept`, of which the first is the target, and those near."""
    varies = data.cardinalities > 1
    varies[list(kept)] = False
    others = np.flatnonzero(varies)
    if len(kept) + len(others) > WIDTH:
        distances = _distances(data, kept[0])
        others = others[np.argsort(distances[others], kind="stable")]
    return np.array([*kept, *others][:WIDTH], np.int64)


def _distances(data: Dataset, target: int) -> NDArray[np.float64]:
    codes = data.codes
    if len(data) > _MOST_ROWS:
        codes = codes.take(np.linspace(0, len(data) - 1, _MOST_ROWS).astype(int), axis=1)
    states = np.minimum(data.cardinalities, _STATES)
    distances = np.full(len(states), np.inf)
    distances[target] = 0
    waiting = np.ones(len(states), np.bool_)
    table, excess = np.empty((_STATES + 1, _STATES + 1), np.int64), np.empty(len(states))
    for hub in range(HUBS):
        report("Looking for related variables", hub / HUBS)
        nearest = int(np.argmin(np.where(waiting, distances, np.inf)))
        waiting[nearest] = False
        _excess_g2(codes, states, nearest, table, excess)
        # Roughly −ln of a squared correlation, which adds up along a chain.
        lengths = -np.log(np.clip(excess / (codes.shape[1] + 1), 1e-9, 1))
        np.minimum(distances, distances[nearest] + lengths + HOP, out=distances)
    return distances


@kernel
def _excess_g2(codes: NDArray, states: NDArray, x: int, table: NDArray, excess: NDArray) -> None:
    """G² of x against each variable, less what chance gives: its mean and a standard deviation."""
    for y in range(len(states)):
        for a in range(_STATES + 1):
            for b in range(_STATES + 1):
                table[a, b] = 0
        for row in range(codes.shape[1]):
            if codes[x, row] >= 0 and codes[y, row] >= 0:
                table[codes[x, row] & (_STATES - 1), codes[y, row] & (_STATES - 1)] += 1
        for a in range(states[x]):
            for b in range(states[y]):
                table[a, -1] += table[a, b]
                table[-1, b] += table[a, b]
                table[-1, -1] += table[a, b]
        g2 = 0.0
        for a in range(states[x]):
            for b in range(states[y]):
                if table[a, b]:
                    expected = table[a, -1] * table[-1, b] / table[-1, -1]
                    g2 += 2 * table[a, b] * math.log(table[a, b] / expected)
        df = (states[x] - 1) * (states[y] - 1)
        excess[y] = g2 - df - math.sqrt(2 * df)
