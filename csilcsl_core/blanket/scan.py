"""Many G² tests on one data set, with the results of g2.py at a fraction of the cost.

A search mostly asks whether any of many subsets makes X and Y independent, so one compiled scan
runs through them. It counts small tables by bit sets and larger ones by rows. A table too large
to lay out goes to g2.py, whose memory follows the rows.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import chain, groupby, islice

import numpy as np

from csilcsl_core import progress
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.support.kernels import kernel

from .chi_square import upper_tail
from .counting import (
    Bits,
    Codes,
    Integers,
    count_rows,
    count_stratum,
    pack,
    place_pair,
    select_stratum,
    table_g2,
)
from .g2 import ROWS_PER_DF, G2Result, g2_of_rows

_MAX_CELLS_BY_BITS = 768
_MAX_CELLS = 65_536
_ROWS_BETWEEN_REPORTS = 20_000_000


class G2Tests:
    """The tests of one data set. It keeps the arrays and not the `Dataset`, which may be freed."""

    def __init__(self, data: Dataset) -> None:
        self.variables = data.variables
        self._column = {name: column for column, name in enumerate(data.variables)}
        self._codes, self._sizes = data.codes, data.cardinalities
        self._bits, self._starts = pack(data)
        self._batch = min(1 + _ROWS_BETWEEN_REPORTS // (len(data) + 1), 1024)

    def test(self, x: str, y: str, given: Sequence[str] = ()) -> G2Result:
        """One test."""
        return self._run(x, y, [given], alpha=0.0)[1]

    def first_independent(
        self, x: str, y: str, subsets: Iterable[tuple[str, ...]], alpha: float
    ) -> tuple[tuple[str, ...], G2Result] | None:
        """The first of `subsets` that makes `x` and `y` independent, with its test."""
        for _, of_one_size in groupby(subsets, len):
            while batch := list(islice(of_one_size, self._batch)):
                stopped_at, result = self._run(x, y, batch, alpha)
                if result.independent(alpha):
                    return batch[stopped_at], result
                if len(batch) == self._batch:
                    progress.report(f"Testing {x} against {y}")
        return None

    def _run(
        self, x: str, y: str, subsets: Sequence[Sequence[str]], alpha: float
    ) -> tuple[int, G2Result]:
        """Test subsets of one size until one shows independence: the last tested, and its test."""
        column = self._column
        # One order for the pair, so that both of its sides see the very same p-value.
        i, j = column[x], column[y]
        if i > j:
            i, j = j, i
        given = np.array([*map(column.__getitem__, chain.from_iterable(subsets))], np.int64)
        given = given.reshape(len(subsets), len(subsets[0]))
        at = 0
        while True:
            done, statistic, df, p_value, rows = _scan(
                self._codes, self._sizes, self._bits, self._starts, i, j, given[at:], alpha
            )
            at += done
            if df >= 0:
                return at, G2Result(statistic, df, p_value, rows)
            result = self._by_rows([i, j, *given[at]])
            if result.independent(alpha) or at == len(given) - 1:
                return at, result
            at += 1

    def _by_rows(self, columns: list[int]) -> G2Result:
        unforced = self._bits[columns[0]] & self._bits[columns[1]]
        mask = np.unpackbits(unforced.view(np.uint8), count=self._codes.shape[1], bitorder="little")
        return g2_of_rows(self._codes[columns], self._sizes[columns], mask.view(np.bool_))


@kernel
def _scan(
    codes: Codes,
    sizes: Integers,
    bits: Bits,
    starts: Integers,
    x: int,
    y: int,
    subsets: Integers,
    alpha: float,
) -> tuple[int, float, int, float, int]:
    """Test x and y given each subset in turn, until one shows independence.

    Returns that subset's number, or else the last one's, with G², df, p and rows. A table with too
    many cells ends the scan too, with df = -1. G² and df only grow from stratum to stratum, so a
    test is dropped, with p = 0, once it is sure to be significant or to say nothing. At `alpha` 0
    none is.
    """
    size_x, size_y = sizes[x], sizes[y]
    area = size_x * size_y
    stratum, totals = np.empty(bits.shape[1], np.uint64), np.empty(size_x + size_y, np.int64)
    counts, cells = np.empty(_MAX_CELLS, np.int64), np.empty((2, codes.shape[1]), np.int32)
    placed = False
    statistic, df, p_value, rows = 0.0, 0, 1.0, 0
    for i in range(len(subsets)):
        given, strata = subsets[i], 1
        packed = starts[x] < starts[x + 1] and starts[y] < starts[y + 1]
        for v in given:
            strata = min(strata * sizes[v], _MAX_CELLS + 1)
            packed &= starts[v] < starts[v + 1]
        if strata * area > _MAX_CELLS:
            return i, 0.0, -1, 1.0, 0
        by_bits = packed and strata * area <= _MAX_CELLS_BY_BITS
        if not by_bits:
            if not placed:
                place_pair(codes, bits, x, y, size_y, cells)
                placed = True
            count_rows(codes, sizes, given, area, cells, counts)

        enough = _surely_significant(strata * (size_x - 1) * (size_y - 1), alpha)
        statistic, df, p_value, rows = 0.0, 0, 0.0, 0
        for number in range(strata):
            if by_bits:
                if not select_stratum(bits, starts, x, y, given, number, stratum):
                    continue
                count_stratum(bits, starts, x, y, stratum, counts)
            first = 0 if by_bits else number * area
            part, freedom, total = table_g2(counts, first, size_x, size_y, totals)
            statistic, df, rows = statistic + part, df + freedom, rows + total
            if alpha > 0 and (statistic > enough or ROWS_PER_DF * df > codes.shape[1]):
                break
        else:
            p_value = upper_tail(statistic, df)
        if p_value > alpha and df > 0 and rows >= ROWS_PER_DF * df:
            return i, statistic, df, p_value, rows
    return len(subsets) - 1, statistic, df, p_value, rows


@kernel
def _surely_significant(df: int, alpha: float) -> float:
    """A G² whose p-value is at most `alpha` at up to `df` degrees of freedom.

    Markov's inequality on exp(λχ²) gives P(χ² ≥ df + 2√(df·t) + 2t) ≤ exp(−t).
    """
    t = -math.log(alpha)
    return df + 2 * math.sqrt(df * t) + 2 * t
