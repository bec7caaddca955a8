"""The mixture score: a family's marginal likelihood, averaged over several Dirichlet priors.

BDeu's ess / (qr) imaginary rows per cell fit neither a table that is nearly deterministic nor one
whose rows all lie close to each other. So each table gets a choice of priors:

- even ones, with the same count in every cell, from almost none (deterministic) to 1.5;
- centred ones, which spread a total per row by the child's own frequencies. They suit rare
  states, and with a large total, weak effects. Since the centre is taken from the rows, they pay
  one nat for each of its free parameters, as in Akaike's criterion.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset

from .components import Floats
from .dirichlet import DirichletScorer
from .keys import Keys, child_of
from .score import Score, Scorer

EVEN_PER_CELL = (0.03, 0.25, 1.5)
CENTRED_PER_CELL = (0.025, 0.125, 0.5, 2.0, 10.0)  # on average over a row
COMPONENTS = len(EVEN_PER_CELL) + len(CENTRED_PER_CELL)


@dataclass(frozen=True)
class Mixture(Score):
    """The average over eight priors for each table."""

    def scorer(self, data: Dataset, columns: Keys) -> Scorer:
        return _MixtureScorer(self, data, columns, cell_priors)


class _MixtureScorer(DirichletScorer):
    shares = np.full(COMPONENTS, 1 / COMPONENTS)

    def log_likelihoods(self, keys: Keys, needing: Keys | None = None) -> Floats:
        return super().log_likelihoods(keys, needing) - penalties(self.rows.states)[child_of(keys)]


def cell_priors(counts: NDArray[np.int64]) -> Floats:
    """The imaginary rows of each state as [state, component], for a child with these counts."""
    frequencies = (counts + 0.5) / (counts + 0.5).sum()
    even = np.tile(EVEN_PER_CELL, (len(counts), 1))
    return np.hstack([even, np.outer(frequencies, CENTRED_PER_CELL) * len(counts)])


def penalties(states: NDArray[np.int64]) -> Floats:
    """What each component pays, as [child, component]."""
    return np.outer(states - 1.0, np.arange(COMPONENTS) >= len(EVEN_PER_CELL))
