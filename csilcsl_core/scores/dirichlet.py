"""Scores of single tables under Dirichlet priors, asked for by key: what a search needs.

With a_k imaginary rows for state k, and A their sum, a table's log marginal likelihood is

    Σ_cells ln[ Γ(a_k + N) / Γ(a_k) ] − Σ_configurations ln[ Γ(A + N) / Γ(A) ].

Rows where the child was forced are left out of its table.
"""

import copy
import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.progress import report
from csilcsl_core.support.kernels import in_threads, kernel

from .components import Floats
from .counting import group_rows, most_cells
from .keys import PARENTS, WIDTH, Keys, child_of, unpack_masks
from .predictive import CodedRows, DirichletPredictive
from .score import Predictive, Score, Scorer
from .tables import list_by_bits, list_by_rows

_MAX_PACKED_STATES, _MOST_BATCHES = 32, 2**15
_MAX_CELLS_BY_BITS = 4096
_TABULATED = 48  # counts from here on are large enough for Stirling's series
_ROWS_PER_JOB = 10_000_000
_ROWS_WORTH_MERGING, _FAMILIES_TO_REPAY_A_COLUMN, _LEAST_SHRINKAGE = 50_000, 100, 8
_HALF_LOG_TAU = math.log(math.tau) / 2


class _Counted(NamedTuple):
    """The rows, in the two forms that tables are counted from."""

    states: NDArray[np.int64]
    codes: NDArray[np.int16]  # [variable, row]
    weights: NDArray[np.int32]  # how often each row occurs; empty if all occur once
    bits: NDArray[np.uint64]  # sets of rows: each variable's counted ones, then its states
    starts: NDArray[np.int64]  # where each variable's states begin in `bits`


class Priors(NamedTuple):
    """Imaginary rows for each symbol: a state of a variable, or the total of its states."""

    per_table: bool  # whether they are a whole table's, or each configuration's
    symbols: NDArray[np.int64]  # where each variable's symbols begin
    alphas: Floats  # [symbol, component]
    log_gammas: Floats  # ln Γ(alphas)
    rising: Floats  # ln Γ(a + N) − ln Γ(a), as [symbol, N, component]


class _Scratch(NamedTuple):
    strata: NDArray[np.uint64]
    lists: NDArray[np.int64]
    cells: NDArray[np.uint32]
    slots: NDArray[np.int32]
    entries: NDArray[np.int32]


class DirichletScorer(Scorer):
    """`cell_priors` maps a child's counts to its imaginary rows as [state, component].

    Each configuration of the parents gets them all, or with `per_table` they are the
    table's total, spread evenly over its cells.
    """

    def __init__(
        self,
        score: Score,
        data: Dataset,
        columns: Keys,
        cell_priors: Callable[[Floats], Floats],
        per_table: bool = False,
    ) -> None:
        super().__init__(score, data, columns)
        self.rows = rows = CodedRows.of(data, columns)
        # The batch comes last, as one more variable that can be a parent.
        batch, used = pd.factorize(data.condition_of_row % _MOST_BATCHES)
        states = np.append(rows.states, max(len(used), 1))
        codes = np.vstack([data.codes[columns], batch], dtype=np.int16)
        packed = np.where(states <= _MAX_PACKED_STATES, states, 0)
        shows = (
            column == np.arange(r, dtype=np.int16)[:, None]
            for column, r in zip(codes, packed, strict=True)
        )
        self._unmerged = _Counted(
            states,
            np.maximum(codes, 0),
            np.empty(0, np.int32),
            np.vstack([_packed(rows.counted), *map(_packed, shows)]),
            np.cumsum([len(columns), *packed], dtype=np.int64),
        )
        self._symbols = symbols = np.cumsum([0, *rows.states + 1], dtype=np.int64)
        self._by_condition = np.zeros((len(data.conditions), symbols[-1]))
        _count_symbols(rows, data.condition_of_row, symbols, self._by_condition)
        self._count(np.ones(len(data.conditions), np.bool_))
        self._cell_priors = [cell_priors(self.totals[a : b - 1]) for a, b in pairwise(symbols)]
        alphas = np.vstack([part for a in self._cell_priors for part in (a, a.sum(axis=0))])
        steps = np.log(alphas[:, None, :] + np.arange(_TABULATED)[:, None])
        rising = steps.cumsum(axis=1) - steps
        # ln Γ(a) follows from Γ(a + N) at the last tabulated N.
        log_gammas = _stirling.py_func(alphas + _TABULATED - 1) - rising[:, -1]
        self.priors = Priors(per_table, symbols, alphas, log_gammas, rising)

    def within(self, conditions: NDArray[np.bool_]) -> Scorer:
        part = copy.copy(self)
        counted = self.rows.counted & conditions[self.data.condition_of_row]
        bits = np.vstack([_packed(counted), self._unmerged.bits[len(counted) :]])
        part.rows, part._unmerged = (
            self.rows._replace(counted=counted),
            self._unmerged._replace(bits=bits),
        )
        part._count(conditions)
        return part

    def _count(self, conditions: NDArray[np.bool_]) -> None:
        self.totals = self._by_condition[conditions].sum(axis=0)
        """How often each symbol occurs."""
        self.batches = int(self._by_condition[conditions].any(axis=1).sum())

    def log_likelihoods(self, keys: Keys) -> Floats:
        return self.tables(keys)[0]

    def tables(self, keys: Keys, by_batch: bool = False) -> tuple[Floats, Floats]:
        """The log likelihoods, and how many ordered pairs of rows share a configuration."""
        found, alike = np.zeros((len(keys), len(self.shares))), np.zeros(len(keys))
        counted = self._unmerged if by_batch else self._rows_for(keys)
        also = by_batch << len(self.columns)
        rows = counted.codes.shape[1]
        step = max(8, _ROWS_PER_JOB // (rows + 1000))

        def score(first: int) -> int:
            part = slice(first, first + step)
            scratch = _Scratch(
                np.empty((WIDTH + 2, counted.bits.shape[1]), np.uint64),
                np.empty((2, WIDTH + 1), np.int64),
                np.empty((2, rows), np.uint32),
                np.empty(most_cells(rows), np.int32),
                np.empty((2 * rows + 2, 2), np.int32),
            )
            _score_tables(keys[part], also, counted, self.priors, scratch, found[part], alike[part])
            return min(first + step, len(keys))

        for done in in_threads(score, range(0, len(keys), step)):
            if len(keys) > 4 * step:
                report("Counting rows into tables", done / len(keys))
        return found, alike

    def predictive(self, keys: Keys, components: Keys) -> Predictive:
        children = child_of(keys)

        def cell_prior(f: int, configurations: float) -> Floats:
            alphas = self._cell_priors[children[f]][:, components[f]]
            return alphas / configurations / len(alphas) if self.priors.per_table else alphas

        return DirichletPredictive(self.rows, keys, cell_prior)

    def _rows_for(self, keys: Keys) -> _Counted:
        """Many families of a few variables share merged rows."""
        states, codes, counted = self.rows.states, self.rows.codes, self.rows.counted
        n, rows = codes.shape
        if rows <= _ROWS_WORTH_MERGING or not len(keys):
            return self._unmerged
        involved = np.bitwise_or.reduce(keys & PARENTS | 1 << child_of(keys))
        used = np.flatnonzero(unpack_masks(np.array([involved]), n))
        if len(keys) < _FAMILIES_TO_REPAY_A_COLUMN * len(used):
            return self._unmerged
        digits = [(codes[v], int(states[v])) for v in used]
        flags = counted[used]
        groups, examples = group_rows(digits + [(f, 2) for f in flags if not f.all()], rows)
        if len(examples) * _LEAST_SHRINKAGE > rows:
            return self._unmerged
        return self._unmerged._replace(
            codes=codes.take(examples, axis=1),
            weights=np.bincount(groups).astype(np.int32),
            bits=_packed(counted[:, examples]),
        )


def _packed(rows: NDArray[np.bool_]) -> NDArray[np.uint64]:
    # Whole blocks of 8 words leave the vector instructions no remainder.
    octets = np.zeros((len(rows), 64 * math.ceil(rows.shape[1] / 512)), np.uint8)
    octets[:, : math.ceil(rows.shape[1] / 8)] = np.packbits(rows, axis=1, bitorder="little")
    return octets.view(np.uint64)


@kernel
def _count_symbols(rows: CodedRows, conditions: NDArray, symbols: NDArray, found: NDArray) -> None:
    for v in range(len(rows.states)):
        for row in range(len(conditions)):
            found[conditions[row], symbols[v] + rows.codes[v, row]] += rows.counted[v, row]
            found[conditions[row], symbols[v + 1] - 1] += rows.counted[v, row]


@kernel
def _score_tables(
    keys: NDArray,
    also: int,
    rows: _Counted,
    priors: Priors,
    room: _Scratch,
    found: NDArray,
    alike: NDArray,
) -> None:
    states, codes, weights, bits, starts = rows
    per_table, symbols, alphas, log_gammas, rising = priors
    strata, lists, cells, slots, entries = room
    n, components = len(states), found.shape[1]
    for f in range(len(keys)):
        child, size, configurations = keys[f] >> WIDTH, 0, 1.0
        r, packed = states[child], states[child] <= _MAX_PACKED_STATES
        for w in range(bits.shape[1]):
            strata[0, w] = bits[child, w]
        for v in range(n):
            if (keys[f] & PARENTS | also) >> v & 1:
                lists[0, size] = v
                size += 1
                configurations *= states[v]
                packed &= states[v] <= _MAX_PACKED_STATES
        lists[0, size] = child
        family = lists[0, : size + 1]
        if packed and not len(weights) and configurations * r <= _MAX_CELLS_BY_BITS:
            listed = list_by_bits(bits, starts, family, strata, lists[1], entries)
        else:
            listed = list_by_rows(codes, states, family, strata[0], weights, cells, slots, entries)
        for e in range(listed):
            symbol, count = symbols[child] + entries[e, 0], entries[e, 1]
            sign = -1.0 if entries[e, 0] == r else 1.0
            alike[f] += count * (count - 1.0) * (sign < 0)
            if per_table:
                a = alphas[symbols[child], 0] / configurations / (1 if sign < 0 else r)
                found[f, 0] += sign * (math.lgamma(a + count) - math.lgamma(a))
            elif count < _TABULATED:
                for c in range(components):
                    found[f, c] += sign * rising[symbol, count, c]
            else:
                for c in range(components):
                    term = _stirling(alphas[symbol, c] + count) - log_gammas[symbol, c]
                    found[f, c] += sign * term


@kernel
def log_rising(a: float, count: float) -> float:
    """ln Γ(a + count) − ln Γ(a), to 1e-7, and a few times faster than by `math.lgamma`."""
    ratio = 1.0
    while a < 4:
        ratio, a = ratio * a / (a + count), a + 1
    return _stirling(a + count) - _stirling(a) + (math.log(ratio) if ratio < 1 else 0.0)


@kernel
def _stirling(x: float) -> float:
    """ln Γ(x), to 1e-15 from x = 48 on."""
    y = 1 / x
    series = y * (1 / 12 - y * y * (1 / 360 - y * y * (1 / 1260)))
    return (x - 0.5) * np.log(x) - x + _HALF_LOG_TAU + series
