"""The BDeu score, from observed and forced rows.

For a set S of variables with q joint states, of which cell c holds N_c rows, let

    L(S) = Σ_c lnΓ(ess/q + N_c) − lnΓ(ess/q).

The log marginal likelihood of a child v with parents P is L(P ∪ {v}) − L(P) (Heckerman, Geiger
and Chickering 1995), so one count of a set serves every family in which it appears. Rows where v
was forced say nothing about how v follows its parents, and are taken out of both terms for that
child alone (Cooper and Yoo 1999).
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.errors import real_number
from csilcsl_core.limits import MAX_FAMILIES
from csilcsl_core.support.kernels import kernel, popcount

from .components import Floats
from .counting import MOST_CELLS
from .keys import PARENTS, WIDTH, Keys, child_of, key_of
from .predictive import DirichletPredictive
from .score import Predictive, Score, Scorer
from .tables import Rows, TableScorer, Workspace, list_table


@dataclass(frozen=True)
class BDeu(Score):
    """`ess` imaginary rows, spread evenly over each table."""

    ess: float = 1.0

    def scorer(self, data: Dataset, columns: Keys) -> Scorer:
        return _BDeuScorer(self, data, columns)


class _BDeuScorer(TableScorer):
    at_once = MAX_FAMILIES  # so that they share their sets

    def __init__(self, score: BDeu, data: Dataset, columns: Keys) -> None:
        super().__init__(score, data, columns)
        self._ess = real_number("ess", score.ess, 1e-9, 1e6)
        # Children that were never forced count the same rows, so the first stands for them all.
        free = self.rows.counted.all(axis=1)
        self._owners = np.where(free, free.argmax(), np.arange(len(columns)))

    def log_likelihoods(self, keys: Keys) -> Floats:
        parents = key_of(self._owners[child_of(keys)], keys & PARENTS)
        places, sets = pd.factorize(np.append(parents | 1 << child_of(keys), parents))
        terms = self.scored(_score_sets, sets, 0, self._ess)[places]
        return terms[: len(keys)] - terms[len(keys) :]

    def predictive(self, keys: Keys, components: Keys) -> Predictive:
        states = self.rows.states[child_of(keys)]
        return DirichletPredictive(self.rows, keys, lambda f, q: self._ess / q / states[f])


@kernel
def _score_sets(
    sets: Keys, also: int, rows: Rows, room: Workspace, found: Floats, ess: float
) -> None:
    """L of each set, on the rows of the variable that stands in the place of its key's child."""
    entries, memo = room.entries, np.zeros((MOST_CELLS, 2))  # recent (x, lnΓ(x))
    for s in range(len(sets)):
        # A set is the cells of a table whose child is its first member. The empty set is a total.
        mask = sets[s] & PARENTS
        first = popcount((mask & -mask) - 1) if mask else 0
        listed, q = list_table(first, mask & mask - 1, sets[s] >> WIDTH, rows, room)
        prior = ess / (q * rows.states[first] if mask else 1.0)
        base = math.lgamma(prior)
        shift = int(base * 1e6)  # spreads different priors over the memo
        for e in range(listed):
            if (entries[e, 0] < rows.states[first]) == (mask != 0):
                x, slot = prior + entries[e, 1], (shift + entries[e, 1]) % MOST_CELLS
                if memo[slot, 0] != x:
                    memo[slot, 0], memo[slot, 1] = x, math.lgamma(x)
                found[s, 0] += memo[slot, 1] - base
