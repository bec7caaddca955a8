"""Gaps filled with what a graph expects there: one draw of a multiple imputation (Rubin 1987).

A Gibbs sampler takes turns: it draws the graph's tables given the filled rows, and then each
variable's gaps given the rest of their rows. So the draws carry the doubt about the tables too.
This is sound if a cell's being missing does not depend on the value that it hides.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model.priors import JEFFREYS
from csilcsl_core.progress import report

from .components import Floats
from .counting import kept_configurations
from .first_fill import SWEEPS, fill_by_regression
from .keys import Keys, unpack_masks


def filled_codes(
    data: Dataset, columns: Keys, graph: Keys | None, rng: np.random.Generator
) -> Dataset:
    """`data` with no gap in `columns`. `graph` has a family for each of them, or is None."""
    states, codes = data.cardinalities[columns], data.codes[columns]
    gaps, frequencies = codes < 0, []
    for column, missing, r in zip(codes, gaps, states, strict=True):
        counts = np.bincount(column[~missing], minlength=r) + JEFFREYS
        frequencies.append(counts / counts.sum())
        column[missing] = rng.choice(r, missing.sum(), p=frequencies[-1])
    if graph is None:
        codes = codes.T.copy().T  # row after row in memory
        fill_by_regression(codes.T, gaps.T.copy(), frequencies, rng)
    else:
        _fill_by_graph(codes, gaps, ~data.forced_mask(columns), graph, frequencies, rng)
    return _with_codes(data, columns, codes, rng)


def _fill_by_graph(
    codes: NDArray[np.int16],
    gaps: NDArray[np.bool_],
    free: NDArray[np.bool_],
    graph: Keys,
    frequencies: list[Floats],
    rng: np.random.Generator,
) -> None:
    """Draw the gaps of `codes` anew, in place. A row counts in a table if the child is `free`."""
    states, holds = np.array([*map(len, frequencies)]), unpack_masks(graph, len(graph))
    held = np.where(holds, states, 1.0)
    products = held.cumprod(axis=1)
    sizes = kept_configurations(products[:, -1], states)
    # As [table, variable]: what a state adds to the number of a row's cell.
    strides = (products / held % sizes[:, None]).astype(np.int64) * holds * states[:, None]
    np.fill_diagonal(strides, 1)
    cells = [own[own > 0] @ codes[own > 0] for own in strides]

    def table(v: int) -> Floats:
        size = sizes[v] * states[v]
        counts = np.bincount(cells[v] % size, free[v], size).reshape(-1, states[v])
        # Each configuration has one imaginary row, spread as the child's frequencies.
        drawn = rng.standard_gamma(counts + frequencies[v]) + 1e-12
        return drawn / drawn.sum(axis=1, keepdims=True)

    for sweep in range(SWEEPS):
        report("Filling in missing values", sweep / SWEEPS)
        tables = [*map(table, range(len(graph)))]
        for v in np.flatnonzero(gaps.any(axis=1)):
            rows, touched = np.flatnonzero(gaps[v]), np.flatnonzero(strides[:, v])
            steps, weights = np.arange(states[v])[:, None] - codes[v, rows], np.ones(len(rows))
            for t in touched:
                chances = tables[t].take((cells[t][rows] + strides[t, v] * steps) % tables[t].size)
                weights = weights * np.where(free[t, rows], chances, 1)
                weights /= weights.sum(axis=0)
            step = (weights.cumsum(axis=0)[:-1] < rng.random(len(rows))).sum(axis=0) + steps[0]
            codes[v, rows] += step
            for t in touched:
                cells[t][rows] += strides[t, v] * step


def _with_codes(data: Dataset, columns: Keys, codes: NDArray, rng: np.random.Generator) -> Dataset:
    """Each filled cell also takes the value as read of a row that has its state."""
    table, scheme = data._as_read()
    as_read, whole = dict(table.columns), data.codes.copy()
    whole[columns] = codes
    for column in columns[data.codes[columns].min(axis=1) < 0]:
        name, before = data.variables[column], data.codes[column]
        donors, gaps = np.arange(len(data)), np.flatnonzero(before < 0)
        by_state = np.argsort(before, kind="stable")
        first, end = (np.searchsorted(before[by_state], whole[column, gaps] + k) for k in (0, 1))
        picks = rng.integers(first, np.maximum(end, first + 1))
        donors[gaps] = by_state[picks.clip(max=len(data) - 1)]
        as_read[name] = as_read[name].take(donors)
    source = replace(table, columns=as_read), scheme
    return Dataset(data.states, whole, data.conditions, data.condition_of_row, (), source)
