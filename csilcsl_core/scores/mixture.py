"""The mixture score: a family's marginal likelihood, averaged over several Dirichlet priors.

With a_k imaginary rows for state k, and A their sum, a table's log marginal likelihood is

    Σ_cells ln[ Γ(a_k + N) / Γ(a_k) ] − Σ_configurations ln[ Γ(A + N) / Γ(A) ].

BDeu's ess / (qr) imaginary rows per cell fit neither a table that is nearly deterministic nor one
whose rows all lie close to each other. So each table gets a choice of priors:

- even ones, with the same count in every cell, from almost none (deterministic) to 8;
- centred ones, which spread a total per row by the child's own frequencies. They suit rare
  states, and with a large total, weak effects.

A table with many configurations averages out to the centre of its prior. Where that centre is the
child's frequencies, it foretells them better than the family without parents can, and so would
win on pure noise. That advantage is taken away again. If each configuration has A imaginary rows,
and a share u of all pairs of rows have the same configuration, the child's counts vary like those
of a single configuration with (A + 1) / u − 1 imaginary rows. Whatever that law gives the child
beyond the score without parents is subtracted, so parents earn only by telling rows apart.

The rows cannot speak against a table so large that each has a configuration to itself. So large
tables also start out less likely.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model.priors import JEFFREYS
from csilcsl_core.support.kernels import kernel

from .bdeu import BDeu
from .components import Floats
from .keys import PARENTS, WIDTH, Keys, child_of
from .predictive import DirichletPredictive
from .score import Predictive, Score, Scorer
from .tables import Rows, TableScorer, Workspace, list_table

CENTRED_PER_CELL = JEFFREYS * 4.0 ** np.arange(-2, 3)  # on average over a row: from 1/32 to 8
EVEN_PER_CELL = CENTRED_PER_CELL[::2]
COMPONENTS = len(EVEN_PER_CELL) + len(CENTRED_PER_CELL)
LARGE_TABLE = 50  # this many parameters, beyond the child's own, halve a family's weight
WARY_ESS = 2.0
_TABULATED = 48  # counts from here on are large enough for Stirling's series
_MOST_IMAGINARY_ROWS = 1e8  # past this, rounding in ln Γ would show


@dataclass(frozen=True)
class Mixture(Score):
    """The average over eight priors for each table."""

    def scorer(self, data: Dataset, columns: Keys) -> Scorer:
        return MixtureScorer(self, data, columns)

    def wary(self) -> Score:
        return BDeu(WARY_ESS)


class _Priors(NamedTuple):
    """Imaginary rows for each symbol: a state of a variable, or the total of its states."""

    symbols: Keys  # where each variable's symbols begin
    alphas: Floats  # [symbol, component]
    log_gammas: Floats  # ln Γ(alphas)
    rising: Floats  # ln Γ(a + N) − ln Γ(a), as [symbol, N, component]


class MixtureScorer(TableScorer):
    shares = np.full(COMPONENTS, 1 / COMPONENTS)

    def __init__(self, score: Score, data: Dataset, columns: Keys) -> None:
        super().__init__(score, data, columns)
        (states, codes, _, counted), conditions = self.rows, data.condition_of_row
        symbols = np.cumsum([0, *states + 1])
        self._counts = np.zeros((len(data.conditions), symbols[-1]))
        for v, (first, end) in enumerate(pairwise(symbols)):
            own = self._counts[:, first : end - 1]
            own.flat[:] = np.bincount(conditions * states[v] + codes[v], counted[v], own.size)
            self._counts[:, end - 1] = own.sum(axis=1)
        totals = self._counts.sum(axis=0)
        self._alphas = [cell_priors(totals[first : end - 1]) for first, end in pairwise(symbols)]
        alphas = np.vstack([part for own in self._alphas for part in (own, own.sum(axis=0))])
        steps = np.log(alphas[:, None, :] + np.arange(_TABULATED)[:, None])
        self._priors = _Priors(symbols, alphas, gammaln(alphas), steps.cumsum(axis=1) - steps)

    def within(self, conditions: NDArray[np.bool_]) -> Self:
        part = super().within(conditions)
        part._counts = self._counts[conditions]
        return part

    @property
    def batches(self) -> int:
        return int(self._counts.any(axis=1).sum())

    def log_likelihoods(self, keys: Keys, by_batch: bool = False) -> Floats:
        """With `by_batch`, the batch is one more parent of each family."""
        also, lines = (1 << len(self.columns), self.batches) if by_batch else (0, 1)
        return self.scored(_score, keys, also, max(lines, 1), self._priors, self._counts.sum(0))

    def predictive(self, keys: Keys, components: Keys) -> Predictive:
        children = child_of(keys)
        return DirichletPredictive(
            self.rows, keys, lambda f, _: self._alphas[children[f]][:, components[f]]
        )


def cell_priors(counts: NDArray) -> Floats:
    """The imaginary rows of each state as [state, component], for a child with these counts."""
    frequencies = (counts + JEFFREYS) / (counts + JEFFREYS).sum()
    even = np.full((len(counts), len(EVEN_PER_CELL)), EVEN_PER_CELL)
    return np.concatenate([even, frequencies[:, None] * CENTRED_PER_CELL * len(counts)], axis=1)


@kernel
def _score(
    keys: Keys,
    also: int,
    rows: Rows,
    room: Workspace,
    found: Floats,
    batches: int,
    priors: _Priors,
    totals: Floats,
) -> None:
    (symbols, alphas, log_gammas, rising), entries, alone = priors, room.entries, 0.0
    for f in range(len(keys)):
        child, parents = keys[f] >> WIDTH, keys[f] & PARENTS
        first, last, r = symbols[child], symbols[child + 1] - 1, rows.states[child]
        if f == 0 or keys[f - 1] >> WIDTH != child:
            alone = -_log_rising(JEFFREYS * r, totals[last])
            for k in range(first, last):
                alone += _log_rising(JEFFREYS, totals[k])
        listed, configurations = list_table(child, parents | also, child, rows, room)
        configurations *= batches / rows.states[-1] if also else 1.0
        alike = 0.0  # the ordered pairs of rows that share a configuration
        for e in range(listed):
            symbol, count = first + entries[e, 0], entries[e, 1]
            sign = -1.0 if symbol == last else 1.0
            alike += count * (count - 1.0) * (symbol == last)
            if count < _TABULATED:
                for c in range(COMPONENTS):
                    found[f, c] += sign * rising[symbol, count, c]
            else:
                for c in range(COMPONENTS):
                    term = _stirling(alphas[symbol, c] + count) - log_gammas[symbol, c]
                    found[f, c] += sign * term
        # Take away what the table would foretell with shuffled parents, and the cost of its size.
        size = math.log1p((configurations - 1) * (r - 1) / LARGE_TABLE)
        share = (alike + 1e-9) / (totals[last] * (totals[last] - 1) + 1e-9)
        for c in range(COMPONENTS):
            pooled = min((alphas[last, c] + 1) / share - 1, _MOST_IMAGINARY_ROWS)
            foretold, scale = -_log_rising(pooled, totals[last]), pooled / alphas[last, c]
            for k in range(first, last):
                foretold += _log_rising(scale * alphas[k, c], totals[k])
            found[f, c] -= max(foretold - alone, 0) + size
            if batches == 1 and not parents:
                found[f, c] = alone


@kernel
def _log_rising(a: float, count: float) -> float:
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
    return (x - 0.5) * np.log(x) - x + math.log(math.tau) / 2 + series
