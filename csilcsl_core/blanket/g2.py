"""The G² test of whether X and Y are independent given a set S.

Each combination of states of S is a stratum, with its own table of counts N of X against Y.
Were they independent, a cell would be near E = row total · column total / stratum total, and

    G² = 2 Σ N · ln(N / E)        over the non-empty cells of all strata

would follow a χ² law with Σ (non-empty rows − 1)(non-empty columns − 1) degrees of freedom,
summed over the non-empty strata. A small p-value is evidence of dependence.

A row counts unless it lacks X, Y or a member of S, or X or Y was forced in it.

Source: Zhou, Wang, Yao, Li and Zhang, "Local Causal Structural Active Learning Method Based on
Causal Power" (2012), which reads the p-value the other way round.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.errors import InputError

from .chi_square import upper_tail

ROWS_PER_DF = 5


class G2Result(NamedTuple):
    """One test, and the number of rows that it could use."""

    statistic: float
    df: int
    p_value: float
    rows: int

    @property
    def informative(self) -> bool:
        """False if the test says nothing: it has no degree of freedom, or under 5 rows for each."""
        return self.df > 0 and self.rows >= ROWS_PER_DF * self.df

    def dependent(self, alpha: float) -> bool:
        """Whether the test shows dependence at this level."""
        return self.p_value <= alpha and self.informative

    def independent(self, alpha: float) -> bool:
        """Whether the test had the rows to show dependence at this level, and did not."""
        return self.p_value > alpha and self.informative


def g2_test(data: Dataset, x: str, y: str, given: str | Iterable[str] = ()) -> G2Result:
    """Test whether `x` and `y` are independent given some other variables.

    Parameters
    ----------
    data : Dataset
        A row counts unless it lacks one of the variables, or `x` or `y` was forced in it.
    x, y : str
        The two variables.
    given : str or iterable of str, optional
        The variables to hold fixed.

    Returns
    -------
    G2Result
        It has the G² `statistic`, its degrees of freedom `df`, the `p_value` and the number of
        `rows` used. A small p-value is evidence of dependence.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = [("a", "a")] * 10 + [("a", "b")] * 2 + [("b", "a")] * 3 + [("b", "b")] * 9
    >>> result = g2_test(Dataset.from_frame(pd.DataFrame(rows, columns=["X", "Y"])), "X", "Y")
    >>> round(result.statistic, 3), result.df, round(result.p_value, 3)
    (8.795, 1, 0.003)
    """
    require_dataset(data)
    if not isinstance(given, Iterable):
        raise InputError(f"given must be a list of variables' names, not {given!r}.")
    others = [given] if isinstance(given, str) else given
    pair = [data.index(x), data.index(y)]
    columns = pair + sorted({data.index(name) for name in others})
    for column in pair:
        if columns.count(column) > 1:
            name = data.variables[column]
            raise InputError(f"{name!r} is named twice in the test. x, y and given must differ.")
    forced_x, forced_y = data.forced_mask(pair)
    return g2_of_rows(data.codes[columns], data.cardinalities[columns], ~(forced_x | forced_y))


def require_dataset(data: object) -> None:
    """Refuse anything else, such as a DataFrame, with the way to convert it."""
    if not isinstance(data, Dataset):
        raise InputError(
            f"data must be a Dataset, not a {type(data).__name__}. "
            "Make one with Dataset.from_frame(frame) or network.sample(rows)."
        )


def g2_of_rows(
    codes: NDArray[np.int16], sizes: NDArray[np.int64], unforced: NDArray[np.bool_]
) -> G2Result:
    """Test the first two variables of `codes` [variable, row] given the rest.

    This is the one twin of `counting.table_g2`, and a test holds the two together. That one is
    quick, but needs every cell laid out. This one visits only the cells that hold a row, so its
    time and memory follow the rows however many states and strata there are.
    """
    codes = codes.compress(unforced & (codes >= 0).all(axis=0), axis=1)
    rows = codes.shape[1]
    stratum = np.zeros(rows, np.int64)
    for column, size in zip(codes[2:], sizes[2:], strict=True):
        stratum = _split(stratum, column, size)
    by_x = _split(stratum, codes[0], sizes[0])
    by_y = _split(stratum, codes[1], sizes[1])
    cell = _split(by_x, codes[1], sizes[1])

    counts = np.bincount(cell)
    example = _one_row_of_each(cell)
    counts = counts[counts > 0]
    row_total, column_total, total = (np.bincount(g)[g[example]] for g in (by_x, by_y, stratum))
    terms = counts * np.log(counts * total / (row_total * column_total))
    statistic = max(2 * float(terms.sum()), 0.0)

    seen_x, seen_y = (np.bincount(stratum[_one_row_of_each(g)]) for g in (by_x, by_y))
    df = int(((seen_x - 1) * (seen_y - 1))[seen_x > 0].sum())
    return G2Result(statistic, df, upper_tail(statistic, df), rows)


def _split(groups: NDArray[np.int64], column: NDArray[np.int16], size: int) -> NDArray[np.int64]:
    """Split groups of rows by one more variable. Group numbers stay below the number of rows."""
    finer = groups * size + column
    return finer if finer.max(initial=0) < len(finer) else np.unique(finer, return_inverse=True)[1]


def _one_row_of_each(groups: NDArray[np.int64]) -> NDArray[np.int64]:
    """A row of each non-empty group, in the order of the groups."""
    row = np.full(groups.max(initial=0) + 1, -1)
    row[groups] = np.arange(len(groups))
    return row[row >= 0]
