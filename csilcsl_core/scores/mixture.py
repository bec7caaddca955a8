"""The mixture score: a family's marginal likelihood, averaged over several Dirichlet priors.

BDeu's ess / (qr) imaginary rows per cell fit neither a table that is nearly deterministic nor one
whose rows all lie close to each other. So each table gets a choice of priors:

- even ones, with the same count in every cell, from almost none (deterministic) to 1.5;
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

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.support.kernels import kernel

from .bdeu import BDeu
from .components import Floats
from .dirichlet import DirichletScorer, Priors, log_rising
from .keys import PARENTS, WIDTH, Keys
from .score import Score, Scorer

EVEN_PER_CELL = (0.03, 0.25, 1.5)
CENTRED_PER_CELL = (0.025, 0.125, 0.5, 2.0, 10.0)  # on average over a row
COMPONENTS = len(EVEN_PER_CELL) + len(CENTRED_PER_CELL)
ALONE_PER_CELL = 0.5  # for a variable without parents: Jeffreys's prior
LARGE_TABLE = 50  # this many parameters, beyond the child's own, halve a family's weight
WARY_ESS = 2.0
_MOST_IMAGINARY_ROWS = 1e8  # past this, rounding in ln Γ would show


@dataclass(frozen=True)
class Mixture(Score):
    """The average over eight priors for each table."""

    def scorer(self, data: Dataset, columns: Keys) -> Scorer:
        return MixtureScorer(self, data, columns, cell_priors)

    def wary(self) -> Score:
        return BDeu(WARY_ESS)


class MixtureScorer(DirichletScorer):
    shares = np.full(COMPONENTS, 1 / COMPONENTS)

    def log_likelihoods(self, keys: Keys, by_batch: bool = False) -> Floats:
        found, alike = self.tables(keys, by_batch)
        batches = max(self.batches * by_batch, 1)
        _amend(keys, batches, alike, self.rows.states, self.totals, self.priors, found)
        return found


def cell_priors(counts: NDArray) -> Floats:
    """The imaginary rows of each state as [state, component], for a child with these counts."""
    frequencies = (counts + 0.5) / (counts + 0.5).sum()
    even = np.full((len(counts), len(EVEN_PER_CELL)), EVEN_PER_CELL)
    return np.concatenate([even, frequencies[:, None] * CENTRED_PER_CELL * len(counts)], axis=1)


@kernel
def _amend(
    keys: Keys,
    batches: int,
    alike: Floats,
    states: Keys,
    totals: Floats,
    priors: Priors,
    found: Floats,
) -> None:
    """Take from each table's scores what it would foretell with shuffled parents, and its size."""
    symbols, alphas, alone = priors.symbols, priors.alphas, 0.0
    for f in range(len(keys)):
        child, configurations = keys[f] >> WIDTH, float(batches)
        first, last = symbols[child], symbols[child + 1] - 1
        if f == 0 or keys[f - 1] >> WIDTH != child:
            alone = -log_rising(ALONE_PER_CELL * states[child], totals[last])
            for k in range(first, last):
                alone += log_rising(ALONE_PER_CELL, totals[k])
        for v in range(len(states)):
            configurations *= states[v] if keys[f] >> v & 1 else 1
        size = math.log1p((configurations - 1) * (states[child] - 1) / LARGE_TABLE)
        share = (alike[f] + 1e-9) / (totals[last] * (totals[last] - 1) + 1e-9)
        for c in range(alphas.shape[1]):
            pooled = min((alphas[last, c] + 1) / share - 1, _MOST_IMAGINARY_ROWS)
            foretold, scale = -log_rising(pooled, totals[last]), pooled / alphas[last, c]
            for k in range(first, last):
                foretold += log_rising(scale * alphas[k, c], totals[k])
            found[f, c] -= max(foretold - alone, 0) + size
            if batches == 1 and not keys[f] & PARENTS:
                found[f, c] = alone
