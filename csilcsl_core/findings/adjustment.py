"""Draws of P(Y | do(X = x)) for one choice of parents, by the adjustment formula

    P(y | do(x)) = Σ_s P(y | x, s) · P(s)

which holds for S = the parents of X, and for S = the other parents of Y if X moves none of them
(Pearl, Causality, 2009, sections 3.2 and 3.3). Each factor is drawn from its Dirichlet posterior.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.scores import complete_rows

from .strata import strata_of, tables

# The imaginary rows in each stratum. A thin one leans on P(y | x), and an empty one stays wide.
LEANING_ROWS = 1.0
EVEN_ROWS = 0.5
CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Adjustment:
    """The set S, and the rows that speak for P(y | x, s) and for P(s)."""

    given: Sequence[int]
    outcome_rows: NDArray[np.bool_]
    strata_rows: NDArray[np.bool_]
    acts: bool = True
    """False where X cannot move Y, so that one P(y | s) serves every x."""

    def draw(self, data: Dataset, x: int, y: int, count: int, rng: np.random.Generator) -> NDArray:
        """Probabilities as [draw, state of X, state of Y]."""
        rows = complete_rows(data, [x, y, *self.given]) & (self.outcome_rows | self.strata_rows)
        strata = strata_of(data.codes[list(self.given)][:, rows], int(rows.sum()))
        size_x, size_y = data.cardinalities[[x, y]].tolist()
        shape = (int(strata.max(initial=0)) + 1, size_x, size_y)
        used = self.outcome_rows[rows]
        counts = tables(strata[used], data.codes[x, rows][used], data.codes[y, rows][used], shape)
        if not self.acts:
            counts = counts.sum(axis=1, keepdims=True)
        overall = counts.sum(axis=0) + 1 / size_y
        prior = LEANING_ROWS * overall / overall.sum(axis=1, keepdims=True) + EVEN_ROWS / size_y
        sizes = np.bincount(strata[self.strata_rows[rows]], minlength=shape[0]) + 1 / shape[0]

        parts = []
        step = max(CELLS_AT_ONCE // counts.size, 1)
        for start in range(0, count, step):
            draws = min(step, count - start)
            shares, outcomes = dirichlet(sizes, draws, rng), dirichlet(counts + prior, draws, rng)
            parts.append(np.einsum("ds,dsxy->dxy", shares, outcomes))
        return np.broadcast_to(np.concatenate(parts), (count, size_x, size_y))


def dirichlet(counts: NDArray, draws: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Distributions over the last axis of `counts`, with a new first axis for the draws."""
    weights = rng.standard_gamma(counts, (draws, *counts.shape)) + 1e-300
    return weights / weights.sum(axis=-1, keepdims=True)
