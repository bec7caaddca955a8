"""The score for tables that hold real values. docs/real-values.md explains it at length.

readings   the columns as numbers, in `batches`, on good `scales`, after `completion`
shifts     drift, side effects, and the edges that experiments rule out
shapes     curves and products, where the rows hint at them
model      all of these as sums of products
fit        the likelihood of a family
symmetry   why the fit of a curve gives no direction
costs      what an edge pays beyond its fit
scorer     a family's score, from all of these
imagined   batches yet to be run, for the information gain
remarks    what was found out about the experiments themselves
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.families import Families
from csilcsl_core.scores.keys import (
    PARENTS,
    Keys,
    all_families,
    offsets_of,
)
from csilcsl_core.scores.mixture import Mixture
from csilcsl_core.scores.score import Scorer

from .scorer import RegressionScorer
from .screening import correlations


@dataclass(frozen=True)
class Auto(Mixture):
    """Regressions for a table with real values, and the mixture score for one of labels alone."""

    def scorer(self, data: Dataset, columns: Keys) -> Scorer:
        if _has_real_values(data):
            return RegressionScorer(self, data, columns)
        return super().scorer(data, columns)

    def rows_for_search(self, data: Dataset) -> float:
        return math.inf if _has_real_values(data) else super().rows_for_search(data)

    def rows_for_sum(self, data: Dataset, columns: Sequence[int]) -> NDArray[np.bool_]:
        if _has_real_values(data):
            return np.ones(len(data), np.bool_)
        return super().rows_for_sum(data, columns)

    def families(self, data: Dataset, columns: Sequence[int], max_parents: int) -> Families:
        if not _has_real_values(data):
            return super().families(data, columns, max_parents)
        # One sum has room for one reading, and takes the more cautious.
        keys = all_families(range(len(columns)), max_parents)
        scorer = self.scorer(data, np.array(columns))
        amends = scorer.second_opinion(keys)
        scores = scorer.log_likelihoods(keys)[:, 0] + (0 if amends is None else amends)
        return Families(offsets_of(keys, len(columns)), keys & PARENTS, scores)

    def association(self, data: Dataset) -> Callable[[int], Floats]:
        return correlations(data) if _has_real_values(data) else super().association(data)


def _has_real_values(data: Dataset) -> bool:
    return bool(len(data) and data.real.any())
