"""Imagined batches: rows that a graph would give, and how well each family would predict them.

Both come from Pólya's urn. A family's table starts with its real rows and its prior's imaginary
ones. Each new row is drawn or predicted in proportion to the table, and then added to it. That
is the exact predictive law of a Dirichlet posterior, with the parameters integrated out.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.support.kernels import kernel

from .components import Floats
from .counting import CodedRows, kept_configurations
from .forcings import FREE, SPREAD, Forcings
from .keys import PARENTS, Keys, child_of, members

MOST_ROWS = 10_000  # of an imagined batch


class _Tables(NamedTuple):
    families: NDArray[np.int64]  # the child, then its parents, padded with -1
    states: NDArray[np.int64]
    starts: NDArray[np.int64]  # where each family's table begins in `counts`
    counts: Floats  # for each configuration, its states and then their total


class DirichletPredictive:
    """The tables of some families. `cell_prior(family, configurations)` starts each row."""

    def __init__(
        self, rows: CodedRows, keys: Keys, cell_prior: Callable[[int, float], Floats | float]
    ) -> None:
        families = np.column_stack([child_of(keys), members(keys & PARENTS)])
        r = rows.states[families[:, 0]]
        q = np.append(rows.states, 1.0)[families[:, 1:]].prod(axis=1)
        starts = np.cumsum([0, *kept_configurations(q, r) * (r + 1)])
        self._tables = _Tables(families, rows.states, starts, np.empty(starts[-1]))
        for f in range(len(keys)):
            table = self._tables.counts[starts[f] : starts[f + 1]].reshape(-1, r[f] + 1)
            table[:, :-1] = cell_prior(f, q[f])
            table[:, -1] = table[0, :-1].sum()
        _add_real_rows(self._tables, rows, np.empty(rows.codes.shape[1], np.int64))

    def log_probabilities(
        self, graph: Keys, judged: Keys, forcings: Forcings, rng: np.random.Generator
    ) -> Floats:
        """See `Predictive`."""
        n, sizes = len(graph), np.minimum(forcings.rows, MOST_ROWS)
        uniforms, turns = rng.random((n, sizes.max())), np.concatenate([graph, judged])
        result = np.empty((len(sizes), len(self._tables.families)))
        for size in np.unique(sizes):
            # Observing comes first: whatever an experiment does not reach is copied from there.
            levels = np.vstack([np.full(n, FREE), forcings.levels[sizes == size]])
            found = np.zeros((len(levels), result.shape[1]))
            draws, batches = uniforms[:, :size].copy(), np.zeros((2, n, size), np.int16)
            reached, cells = np.empty(n, np.bool_), np.empty(size, np.int64)
            _imagine(turns, levels, self._tables, draws, batches, reached, cells, found)
            result[sizes == size] = found[1:]
        return result


@kernel
def _locate(
    family: NDArray, states: NDArray, start: int, end: int, codes: NDArray, cells: NDArray
) -> None:
    """Where each row's configuration begins in a table. `family` is the child, then its parents."""
    width, size = states[family[0]] + 1, 1.0
    for row in range(len(cells)):
        cells[row] = 0
    for i in range(1, len(family)):
        if family[i] >= 0:
            r, column = states[family[i]], codes[family[i]]
            size *= r
            for row in range(len(cells)):
                cells[row] = cells[row] * r + column[row]
    if size * width > end - start:
        for row in range(len(cells)):
            cells[row] %= (end - start) // width
    for row in range(len(cells)):
        cells[row] = start + cells[row] * width


@kernel
def _add_real_rows(urns: _Tables, rows: CodedRows, cells: NDArray) -> None:
    families, states, starts, tables = urns
    _, codes, present, counted = rows
    for f in range(len(families)):
        child = families[f, 0]
        _locate(families[f], states, starts[f], starts[f + 1], codes, cells)
        for i in range(1, families.shape[1]):
            parent = families[f, i]
            for row in range(len(cells) if parent >= 0 else 0):
                cells[row] = cells[row] if present[parent, row] else -1
        for row in range(len(cells)):
            if counted[child, row] and cells[row] >= 0:
                tables[cells[row] + codes[child, row]] += 1
                tables[cells[row] + states[child]] += 1


@kernel
def _imagine(
    turns: NDArray,
    levels: NDArray,
    urns: _Tables,
    uniforms: NDArray,
    batches: NDArray,
    reached: NDArray,
    cells: NDArray,
    found: NDArray,
) -> None:
    """The first of `turns`, one for each variable, draw a batch. The rest predict it."""
    families, states, starts, tables = urns
    needed = np.int64(0)  # what no judged family descends from is not drawn
    for turn in range(len(turns) - 1, -1, -1):
        if turn >= len(states) or needed >> families[turns[turn], 0] & 1:
            for v in families[turns[turn]]:
                needed |= 1 << v if v >= 0 else 0
    for trial in range(len(levels)):
        codes = batches[1 if trial else 0]
        for turn in range(len(turns)):
            f, drawing = turns[turn], turn < len(states)
            child, differs = families[f, 0], trial == 0
            if not needed >> child & 1:
                continue
            for i in range(1 if drawing else 0, families.shape[1]):
                differs |= families[f, i] >= 0 and reached[families[f, i]]
            level = levels[trial, child]
            if drawing:
                reached[child] = differs or level != FREE
            if level != FREE:
                for row in range(len(cells)):
                    spread = int(uniforms[child, row] * states[child])
                    codes[child, row] = spread if level == SPREAD else level
            elif differs:
                _locate(families[f], states, starts[f], starts[f + 1], codes, cells)
                value = _urn(tables, cells, states[child], codes[child], uniforms[child], drawing)
                found[trial, f] = found[trial, f] if drawing else value
            elif drawing:
                for row in range(len(cells)):
                    codes[child, row] = batches[0, child, row]
            else:
                found[trial, f] = found[0, f]


@kernel
def _urn(
    tables: NDArray, cells: NDArray, r: int, shown: NDArray, uniforms: NDArray, drawing: bool
) -> float:
    """ln P(`shown`), after drawing it if asked. The table is left as it was."""
    log_probability, probability = 0.0, 1.0
    for row in range(len(cells)):
        at = cells[row]
        if drawing:
            rest, state = uniforms[row] * tables[at + r], 0
            for k in range(r - 1):
                rest -= tables[at + k]
                state += rest >= 0
            shown[row] = state
        # Taking rows out again can round a tiny prior to nothing.
        probability *= (tables[at + shown[row]] + 1e-12) / (tables[at + r] + 1e-12 * r)
        tables[at + shown[row]] += 1
        tables[at + r] += 1
        if probability < 1e-200:
            log_probability, probability = log_probability + math.log(probability), 1.0
    for row in range(len(cells)):
        tables[cells[row] + shown[row]] -= 1
        tables[cells[row] + r] -= 1
    return log_probability + math.log(probability)
