"""Gaps filled with what a graph expects there: one draw of a multiple imputation (Rubin 1987).

A Gibbs sampler takes a row out of the graph's tables, draws each of its missing states given the
rest of the row, and puts it back. The tables are integrated out, so the draws carry the doubt about
them too. This is sound if a cell's being missing does not depend on the value that it hides.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.progress import report
from csilcsl_core.support.kernels import kernel

from .components import Floats
from .families import members
from .first_fill import Rows, fill_by_regression
from .keys import PARENTS, Keys, unpack_masks

SWEEPS = 25
IMAGINARY_ROWS = 1.0  # for each configuration of the parents, spread as the child's frequencies
_MOST_CELLS = 2**18  # of a table. Past this, some configurations share their counts.


class _Graph(NamedTuple):
    states: NDArray[np.int64]
    parents: NDArray[np.int16]  # [variable, place], padded with -1
    children: NDArray[np.int16]  # likewise
    strides: NDArray[np.int64]  # [child, parent]: what a state adds to the configuration's number
    sizes: NDArray[np.int64]  # how many configurations each table has room for
    starts: NDArray[np.int64]  # where each table begins in `counts`
    counts: Floats  # for each configuration, its states and then their total


def filled_codes(
    data: Dataset, columns: Keys, graph: Keys | None, rng: np.random.Generator
) -> Dataset:
    """`data` with no gap in `columns`. `graph` has a family for each of them, or is None."""
    states, codes = data.cardinalities[columns], data.codes[columns]
    gaps, forced = codes < 0, data.forced_mask(columns)
    frequencies = []
    for column, missing, r in zip(codes, gaps, states, strict=True):
        counts = np.bincount(column[~missing], minlength=r) + 0.5
        frequencies.append(counts / counts.sum())
        column[missing] = rng.choice(r, missing.sum(), p=frequencies[-1])
    rows = Rows(codes.T.copy(), gaps.T.copy(), forced.T.copy())
    if graph is None:
        fill_by_regression(rows, frequencies, rng)
    else:
        tables = _empty_tables(graph, states, frequencies)
        room = np.empty(len(states), np.int64), np.empty(states.max())
        _sweep(tables, rows, np.arange(len(data)), np.empty(0), *room)
        incomplete, count = np.flatnonzero(gaps.any(axis=0)), gaps.sum()
        for sweep in range(SWEEPS):
            report("Filling in missing values", sweep / SWEEPS)
            _sweep(tables, rows, incomplete, rng.random(count), *room)
    return _with_codes(data, columns, rows.codes.T, rng)


def _empty_tables(graph: Keys, states: Keys, frequencies: list[Floats]) -> _Graph:
    parents = members(graph & PARENTS)
    children = members(unpack_masks(graph, len(graph)).T @ (1 << np.arange(len(graph))))
    held = np.where(unpack_masks(graph, len(graph)), states, 1.0)
    products = held.cumprod(axis=1)
    # An odd size, so that all parents have a say in which configurations share.
    sizes = np.minimum(products[:, -1], _MOST_CELLS // (states + 1) | 1).astype(np.int64)
    strides = (products / held % sizes[:, None]).astype(np.int64)
    tables = [
        np.tile(np.append(own, 1) * IMAGINARY_ROWS, size)
        for own, size in zip(frequencies, sizes, strict=True)
    ]
    starts = np.cumsum([0, *map(len, tables)])
    return _Graph(states, parents, children, strides, sizes, starts, np.concatenate(tables))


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


@kernel
def _sweep(
    graph: _Graph, rows: Rows, chosen: NDArray, uniforms: NDArray, room: NDArray, weights: NDArray
) -> None:
    """Draw the gaps of the chosen rows anew. Without `uniforms`, only count those rows."""
    states, parents, children, strides, sizes, starts, counts = graph
    codes, gaps, forced = rows
    n, drawn = len(states), 0
    for row in chosen:
        for v in range(n):
            room[v] = 0  # the number of v's configuration
            for i in range(parents.shape[1]):
                parent = parents[v, i]
                if parent < 0:
                    break
                room[v] += strides[v, parent] * codes[row, parent]
        for step in (-1.0, 1.0):
            if step < 0 and not len(uniforms):
                continue
            for v in range(n if step > 0 and len(uniforms) else 0):
                if not gaps[row, v]:
                    continue
                r, old = states[v], codes[row, v]
                at = starts[v] + _folded(room[v], sizes[v]) * (r + 1)
                for state in range(r):
                    weights[state] = 1.0 if forced[row, v] else counts[at + state]
                for i in range(children.shape[1]):
                    child = children[v, i]
                    if child < 0:
                        break
                    for state in range(0 if forced[row, child] else r):
                        number = room[child] + strides[child, v] * (state - old)
                        at = starts[child] + _folded(number, sizes[child]) * (states[child] + 1)
                        weights[state] *= (
                            counts[at + codes[row, child]] / counts[at + states[child]]
                        )
                for state in range(1, r):
                    weights[state] += weights[state - 1]
                new = 0
                for state in range(r - 1):
                    new += weights[state] < uniforms[drawn] * weights[r - 1]
                codes[row, v], drawn = new, drawn + 1
                for i in range(children.shape[1]):
                    if children[v, i] < 0:
                        break
                    room[children[v, i]] += strides[children[v, i], v] * (new - old)
            for v in range(n):
                if not forced[row, v]:
                    at = starts[v] + _folded(room[v], sizes[v]) * (states[v] + 1)
                    counts[at + codes[row, v]] += step
                    counts[at + states[v]] += step


@kernel
def _folded(number: int, size: int) -> int:
    return number if number < size else number % size
