"""Counting two variables within each combination of states of some others."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset


def strata_of(columns: Iterable[NDArray[np.integer]], rows: int) -> NDArray[np.int64]:
    """Number the combinations that occur, so that memory follows the rows."""
    strata = np.zeros(rows, np.int64)
    for column in columns:
        strata = pd.factorize(strata * (int(column.max(initial=0)) + 1) + column)[0]
    return strata


def tables(
    strata: NDArray[np.int64],
    x: NDArray[np.integer],
    y: NDArray[np.integer],
    shape: tuple[int, int, int],
) -> NDArray[np.int64]:
    """Counts as [stratum, state of x, state of y]."""
    cells = np.ravel_multi_index((strata, x, y), shape)
    return np.bincount(cells, minlength=int(np.prod(shape))).reshape(shape)


def with_few_states(data: Dataset, most: int) -> Dataset:
    """The same rows, with the rarest states of each variable pooled so that it has `most`."""
    if data.cardinalities.max() <= most:
        return data
    states, codes = dict(data.states), data.codes.copy()
    for name, column in zip(data.variables, codes, strict=True):
        if (size := len(states[name])) > most:
            counts = np.bincount(column[column >= 0], minlength=size)
            kept = np.sort(np.argsort(-counts, kind="stable")[: most - 1])
            renumbered = np.append(np.full(size, most - 1), -1)
            renumbered[kept] = np.arange(most - 1)
            column[:] = renumbered[column]
            states[name] = (*(states[name][k] for k in kept), f"({size - most + 1} others)")
    return Dataset(states, codes, data.conditions, data.condition_of_row)
