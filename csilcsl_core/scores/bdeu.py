"""The BDeu score of every small family, from observed and forced rows.

For a set S of variables with q joint states, of which cell c holds N_c rows, let

    L(S) = Σ_c lnΓ(ess/q + N_c) − lnΓ(ess/q).

The log marginal likelihood of a child v with parents P is L(P ∪ {v}) − L(P) (Heckerman, Geiger
and Chickering 1995), so one count of a set serves every family in which it appears. Rows where v
was forced say nothing about how v follows its parents, and are taken out of both terms for that
child alone (Cooper and Yoo 1999).

Sets are visited in the order of their masks. That walks a tree depth first, and each table is
its predecessor's split by one more variable.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.errors import real_number, whole_number
from csilcsl_core.progress import report
from csilcsl_core.support.kernels import in_threads, kernel

from .components import Floats
from .counting import merge_rows, most_cells, split_cells
from .dirichlet import DirichletScorer
from .families import Families, check_count, small_sets
from .keys import Keys
from .score import Score, Scorer

_ROWS_PER_JOB = 4_000_000  # a few milliseconds
_MEMO = 4096


class _Layout(NamedTuple):
    sets: NDArray[np.int64]  # every set to be counted
    masks: NDArray[np.int64]  # [child, candidate]
    without_child: NDArray[np.intp]  # the place of P in `sets`
    with_child: NDArray[np.intp]  # the place of P ∪ {v}


@dataclass(frozen=True)
class BDeu(Score):
    """`ess` imaginary rows, spread evenly over each table."""

    ess: float = 1.0

    def scorer(self, data: Dataset, columns: Keys) -> Scorer:
        def total(counts: Floats) -> Floats:
            return np.full((len(counts), 1), self.ess)

        return DirichletScorer(self, data, columns, total, per_table=True)

    def families(self, data: Dataset, columns: Sequence[int], max_parents: int) -> Families:
        # A twin of the scorer, for speed: where all families are wanted, they share their counts.
        return bdeu_families(data, columns, self.ess, max_parents)


def bdeu_families(
    data: Dataset, columns: Sequence[int], ess: float = 1.0, max_parents: int = 4
) -> Families:
    """The log likelihood of each of `columns` given each set of up to `max_parents` others.

    Bit i of a mask stands for `columns[i]`. Rows that lack any of the columns are left out.
    """
    n = whole_number("The number of columns", len(columns), 1, 62)
    ess = real_number("ess", ess, 1e-9, 1e6)
    most = check_count(n, max_parents)
    each = sum(math.comb(n - 1, size) for size in range(most + 1))
    layout = (_kept_layout if n * each < 100_000 else _layout)(n, most)
    terms, version = _set_terms(data, columns, layout.sets, ess, most)
    version = version[:, None]
    scores = terms[layout.with_child, version] - terms[layout.without_child, version]
    return Families(np.arange(n + 1) * each, layout.masks.flatten(), scores.ravel())


def _layout(n: int, most: int) -> _Layout:
    sets, others = small_sets(n, most + 1), small_sets(n - 1, most)
    child = 1 << np.arange(n)[:, None]
    masks = others + (others & -child)  # moves the bits from the child's upwards by one
    return _Layout(sets, masks, np.searchsorted(sets, masks), np.searchsorted(sets, masks | child))


_kept_layout = lru_cache(maxsize=16)(_layout)


def _set_terms(
    data: Dataset, columns: Sequence[int], sets: NDArray[np.int64], ess: float, most: int
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """L as [set, version], and the version that each child reads.

    Version 0 counts all rows. Each variable that was ever forced has another, without those rows.
    """
    codes, forced, weights = merge_rows(data, columns)
    states = data.cardinalities[list(columns)]
    ever_forced = np.flatnonzero(forced.any(axis=1))
    version = np.zeros(len(columns), np.int64)
    version[ever_forced] = 1 + np.arange(len(ever_forced))
    owner, forced_rows = np.nonzero(forced[ever_forced])
    forced_rows = forced_rows.astype(np.uint32)
    starts = np.searchsorted(owner, np.arange(len(ever_forced) + 1))
    terms = np.zeros((len(sets), 1 + len(ever_forced)))
    room = most_cells(len(weights))
    step = max(64, _ROWS_PER_JOB // (len(weights) + 200))

    def score(first: int) -> int:
        part = slice(first, first + step)
        cells = np.zeros((most + 2, len(weights)), np.uint32)
        slots, counts = np.empty(room, np.int32), np.empty(room, np.int32)
        path, memo = np.zeros((most + 2, 2), np.int64), np.zeros((_MEMO, 3))
        _score_sets(
            sets[part], codes, states, weights, ever_forced, starts, forced_rows, ess,
            cells, path, slots, counts, memo, terms[part],
        )  # fmt: skip
        return min(first + step, len(sets))

    for done in in_threads(score, range(0, len(sets), step)):
        report("Scoring parent sets", done / len(sets))
    return terms, version


@kernel
def _score_sets(
    sets: NDArray,
    codes: NDArray,
    states: NDArray,
    weights: NDArray,
    ever_forced: NDArray,
    starts: NDArray,
    forced_rows: NDArray,
    ess: float,
    cells: NDArray,
    path: NDArray,
    slots: NDArray,
    counts: NDArray,
    memo: NDArray,
    terms: NDArray,
) -> None:
    """Fill `terms`. `cells[d]` is the table of the set `path[d, 0]`, with `path[d, 1]` cells."""
    path[0, 1] = 1
    for index in range(len(sets)):
        mask, depth, joint_states = sets[index], 0, 1.0
        for v in range(len(states) - 1, -1, -1):
            if mask >> v & 1:
                depth += 1
                joint_states *= states[v]
                if path[depth, 0] != mask >> v << v:
                    path[depth, 0] = mask >> v << v
                    path[depth, 1] = split_cells(
                        cells[depth - 1], path[depth - 1, 1], codes[v], states[v], slots,
                        cells[depth],
                    )  # fmt: skip
        cell_of, table = cells[depth], counts[: path[depth, 1]]
        for cell in range(len(table)):
            table[cell] = 0
        for row in range(len(weights)):
            table[cell_of[row]] += weights[row]
        terms[index, 0] = _log_rising(table, ess / joint_states, memo)
        for k in range(len(ever_forced)):
            # The largest sets are never parents, so only their own members read them.
            if depth < len(path) - 1 or mask >> ever_forced[k] & 1:
                for place in range(starts[k], starts[k + 1]):
                    table[cell_of[forced_rows[place]]] -= weights[forced_rows[place]]
                terms[index, k + 1] = _log_rising(table, ess / joint_states, memo)
                for place in range(starts[k], starts[k + 1]):
                    table[cell_of[forced_rows[place]]] += weights[forced_rows[place]]


@kernel
def _log_rising(table: NDArray, prior: float, memo: NDArray) -> float:
    """Σ lnΓ(prior + N) − lnΓ(prior) over the counts N. `memo` holds recent (prior, N, term)."""
    total, base = 0.0, math.lgamma(prior)
    shift = int(base * 1e6)  # spreads different priors over the memo
    for cell in range(len(table)):
        count = table[cell]
        slot = (shift + count) & (_MEMO - 1)
        if memo[slot, 0] != prior or memo[slot, 1] != count:
            memo[slot, 0], memo[slot, 1] = prior, count
            memo[slot, 2] = math.lgamma(prior + count) - base
        total += memo[slot, 2]
    return total
