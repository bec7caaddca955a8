"""Scores of single families, asked for by key: what a search needs.

Under a Dirichlet prior with a_k imaginary rows for state k, and A their sum, a table's log
marginal likelihood is

    Σ_cells ln[ Γ(a_k + N) / Γ(a_k) ] − Σ_configurations ln[ Γ(A + N) / Γ(A) ].

Rows where the child was forced are left out of its table.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.progress import report
from csilcsl_core.support.kernels import in_threads, kernel

from . import mixture
from .counting import complete_rows, group_rows, most_cells
from .families import Families
from .keys import PARENTS, WIDTH, Keys, all_families, child_of, holds, mask_of, offsets_of
from .mixture import COMPONENTS, Floats
from .tables import list_by_bits, list_by_rows

_MAX_PACKED_STATES = 32
_MAX_CELLS_BY_BITS = 4096
_TABULATED = 48  # counts from here on are large enough for Stirling's series
_ROWS_PER_JOB = 10_000_000
_ROWS_WORTH_MERGING, _FAMILIES_TO_REPAY_A_COLUMN, _LEAST_SHRINKAGE = 50_000, 100, 8
_HALF_LOG_TAU = math.log(math.tau) / 2


class Scorer:
    """Scores families of `columns`: by BDeu if there is an `ess`, else by the mixture."""

    def __init__(self, data: Dataset, columns: Keys, ess: float | None) -> None:
        self.ess = ess
        self.states = data.cardinalities[columns]
        codes = data.codes[columns]
        self.present = codes >= 0
        self.counted = self.present & ~data.forced_mask(columns)
        """[variable, row]: the rows of each variable's own table."""
        self.codes = np.maximum(codes, 0)
        self.gappy = mask_of(np.flatnonzero(~self.present.all(axis=1)))

        packed = np.where(self.states <= _MAX_PACKED_STATES, self.states, 0)
        self._starts = np.cumsum([2 * len(columns), *packed], dtype=np.int64)
        shows = (
            column == np.arange(r, dtype=np.int16)[:, None]
            for column, r in zip(codes, packed, strict=True)
        )
        self._bits = np.vstack([_packed(self.counted), _packed(self.present), *map(_packed, shows)])

        self.priors = [
            mixture.cell_priors(np.bincount(column[rows], minlength=r))
            for column, rows, r in zip(self.codes, self.counted, self.states, strict=True)
        ]
        self._symbols = np.cumsum([0, *self.states + 1], dtype=np.int64)
        alphas = np.vstack([part for a in self.priors for part in (a, a.sum(axis=0))])
        steps = np.log(alphas[:, None, :] + np.arange(_TABULATED)[:, None])
        self._rising = steps.cumsum(axis=1) - steps
        # ln Γ(a) follows from Γ(a + N) at the last tabulated N.
        log_gammas = _stirling.py_func(alphas + _TABULATED - 1) - self._rising[:, -1]
        self._alphas = np.hstack([alphas, log_gammas])

    def log_likelihoods(self, keys: Keys, needing: Keys | None = None) -> Floats:
        """As [family, component], on the rows that have the parents of `needing` (or `keys`)."""
        needing = (keys if needing is None else needing) & self.gappy
        found = np.zeros((len(keys), COMPONENTS if self.ess is None else 1))
        codes, bits, weights = self._rows_for(keys, needing)
        rows = codes.shape[1]
        step = max(8, _ROWS_PER_JOB // (rows + 1000))

        def score(first: int) -> int:
            part = slice(first, first + step)
            _score(
                keys[part], needing[part], codes, weights, self.states, bits, self._starts,
                self.ess or 0.0, self._symbols, self._alphas, self._rising,
                np.empty((WIDTH + 1, bits.shape[1]), np.uint64), np.empty((2, WIDTH), int),
                np.empty((2, rows), np.uint32), np.empty(most_cells(rows), np.int32),
                np.empty((2 * rows + 2, 2), np.int32), found[part],
            )  # fmt: skip
            return min(first + step, len(keys))

        for done in in_threads(score, range(0, len(keys), step)):
            if len(keys) > 4 * step:
                report("Scoring parent sets", done / len(keys))
        if self.ess is None:
            found -= mixture.penalties(self.states)[child_of(keys)]
        return found

    def _rows_for(self, keys: Keys, needing: Keys) -> tuple[NDArray, NDArray, NDArray]:
        """Codes, bit sets and weights. Many families of a few variables share merged rows."""
        n, rows = self.codes.shape
        unmerged = self.codes, self._bits, np.empty(0, np.int32)
        if rows <= _ROWS_WORTH_MERGING or not len(keys):
            return unmerged
        involved = np.bitwise_or.reduce(keys & PARENTS | needing | 1 << child_of(keys))
        used = np.flatnonzero(holds(np.array([involved]), n))
        if len(keys) < _FAMILIES_TO_REPAY_A_COLUMN * len(used):
            return unmerged
        digits = [(self.codes[v], int(self.states[v])) for v in used]
        flags = [own[v] for own in (self.counted, self.present) for v in used]
        groups, examples = group_rows(digits + [(f, 2) for f in flags if not f.all()], rows)
        if len(examples) * _LEAST_SHRINKAGE > rows:
            return unmerged
        bits = np.vstack([_packed(own[:, examples]) for own in (self.counted, self.present)])
        return self.codes.take(examples, axis=1), bits, np.bincount(groups).astype(np.int32)


def mixture_families(data: Dataset, columns: Sequence[int], max_parents: int) -> Families:
    """As `bdeu_families`, by the mixture score with equal shares."""
    keys = all_families(range(len(columns)), max_parents)
    scorer = Scorer(data.take(complete_rows(data, columns)), np.array(columns), None)
    scores = mixture.mixed(scorer.log_likelihoods(keys), mixture.EQUAL_SHARES)
    return Families(offsets_of(keys, len(columns)), keys & PARENTS, scores)


def _packed(rows: NDArray[np.bool_]) -> NDArray[np.uint64]:
    # Whole blocks of 8 words leave the vector instructions no remainder.
    octets = np.zeros((len(rows), 64 * math.ceil(rows.shape[1] / 512)), np.uint8)
    octets[:, : math.ceil(rows.shape[1] / 8)] = np.packbits(rows, axis=1, bitorder="little")
    return octets.view(np.uint64)


@kernel
def _score(
    keys: NDArray,
    needing: NDArray,
    codes: NDArray,
    weights: NDArray,
    states: NDArray,
    bits: NDArray,
    starts: NDArray,
    ess: float,
    symbols: NDArray,
    alphas: NDArray,
    rising: NDArray,
    strata: NDArray,
    lists: NDArray,
    cells: NDArray,
    slots: NDArray,
    entries: NDArray,
    found: NDArray,
) -> None:
    n = len(states)
    for f in range(len(keys)):
        child, size, configurations = keys[f] >> WIDTH, 0, 1.0
        r, packed = states[child], states[child] <= _MAX_PACKED_STATES
        for w in range(bits.shape[1]):
            strata[0, w] = bits[child, w]
        for v in range(n):
            if (keys[f] & PARENTS) >> v & 1:
                lists[0, size] = v
                size += 1
                configurations *= states[v]
                packed &= states[v] <= _MAX_PACKED_STATES
            if needing[f] >> v & 1:
                for w in range(bits.shape[1]):
                    strata[0, w] &= bits[n + v, w]
        lists[0, size] = child
        family = lists[0, : size + 1]
        if packed and not len(weights) and configurations * r <= _MAX_CELLS_BY_BITS:
            listed = list_by_bits(bits, starts, family, strata, lists[1], entries)
        else:
            listed = list_by_rows(codes, states, family, strata[0], weights, cells, slots, entries)
        for e in range(listed):
            symbol, count = symbols[child] + entries[e, 0], entries[e, 1]
            sign = -1.0 if entries[e, 0] == r else 1.0
            if ess:
                a = ess / configurations / (1 if sign < 0 else r)
                found[f, 0] += sign * (math.lgamma(a + count) - math.lgamma(a))
            elif count < _TABULATED:
                for c in range(COMPONENTS):
                    found[f, c] += sign * rising[symbol, count, c]
            else:
                for c in range(COMPONENTS):
                    found[f, c] += sign * (
                        _stirling(alphas[symbol, c] + count) - alphas[symbol, COMPONENTS + c]
                    )


@kernel
def _stirling(x: float) -> float:
    """ln Γ(x), to 1e-15 from x = 48 on."""
    y = 1 / x
    return (
        (x - 0.5) * np.log(x) - x + _HALF_LOG_TAU + y * (1 / 12 - y * y * (1 / 360 - y * y / 1260))
    )
