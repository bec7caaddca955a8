"""How closely the columns of a wide table go together: squared correlations, less chance."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model.batches import robust_scores
from csilcsl_core.model.blocks import members
from csilcsl_core.model.priors import FAR, MISFIT_ROWS
from csilcsl_core.screens.survey import survey
from csilcsl_core.support.kernels import kernel

from .components import Floats
from .counting import MANY_STATES, evenly_sampled

Association = Callable[[int], Floats]
"""From a column to its measure with every column."""


def excess_information(data: Dataset) -> Association:
    """G² per row, less what chance gives: its mean and a standard deviation."""
    sizes = np.minimum(data.cardinalities, MANY_STATES)  # further states share a cell with these
    starts = np.append(0, sizes.cumsum())

    def of_column(x: int) -> Floats:
        counts = np.zeros((starts[-1], sizes[x]), np.int64)  # each column's table with x, stacked
        _count_pairs(data.codes, x, starts, counts)
        totals = np.add.reduceat(counts, starts[:-1])
        cells = np.add.reduceat(_information(counts), starts[:-1])
        df = (sizes[x] - 1) * (sizes - 1)
        return (2 * (cells - _information(totals)) - df - np.sqrt(2 * df)) / (len(data) + 1)

    return of_column


def _information(counts: NDArray) -> Floats:
    """Σ N ln(N / total) along each line."""
    return xlogy(counts, counts / counts.sum(axis=1, keepdims=True).clip(1)).sum(axis=1)


@kernel
def _count_pairs(codes: NDArray, x: int, starts: NDArray, counts: NDArray) -> None:
    for y in range(len(codes)):
        table = counts[starts[y] :]
        for row in range(codes.shape[1]):
            if codes[x, row] >= 0 and codes[y, row] >= 0:
                table[codes[y, row] % MANY_STATES, codes[x, row] % MANY_STATES] += 1


def correlations(data: Dataset) -> Association:
    """For a table that the model reads."""
    if not data.is_screen:
        return _of_a_table(data)
    of_genes, others = survey(data).association(), ~data._is_gene & (data.cardinalities > 1)
    if not others.any():
        return of_genes
    plain = _of_a_table(data)
    return lambda v: np.where(others | others[v], plain(v), of_genes(v))


def _of_a_table(data: Dataset) -> Association:
    """The strongest of three: over all rows, within conditions, and between the bins.

    The first sees what moved together in an experiment, the second sees through drift, and the
    third sees labels and relations that rise and fall.
    """
    sample = evenly_sampled(data, MISFIT_ROWS)
    sample = sample.take(np.argsort(sample.condition_of_row, kind="stable"))
    if len(sample) < 3:
        return excess_information(data)
    values = robust_scores(sample.values(np.arange(len(data.variables))).clip(-1e30, 1e30))
    # Far values are drawn in, so that a few rows cannot make a correlation.
    values = np.arcsinh(np.nan_to_num(values.astype(np.float32), copy=False) / FAR)
    starts = np.flatnonzero(np.diff(sample.condition_of_row, prepend=-1))
    sizes = np.diff(starts, append=len(sample))
    means = np.add.reduceat(values, starts, axis=1) / sizes.astype(np.float32)
    views = [values - values.mean(axis=1, keepdims=True), values - means.repeat(sizes, axis=1)]
    if sample.block_of_row is not None:
        blocks = members(np.unique(sample.block_of_row, return_inverse=True)[1])
        views = [view - view @ blocks / blocks.sum(axis=0) @ blocks.T for view in views]
    for view in views:
        view /= np.sqrt(np.einsum("vr,vr->v", view, view))[:, None] + 1e-9
    chance = [2 / len(sample), 2 / max(len(sample) - len(starts), 1)]
    between_bins = excess_information(sample)

    def of_column(column: int) -> Floats:
        found = [(view @ view[column]) ** 2 - c for view, c in zip(views, chance, strict=True)]
        return np.max([*found, between_bins(column)], axis=0)

    return of_column
