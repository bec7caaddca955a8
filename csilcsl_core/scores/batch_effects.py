"""Batch effects on labels: a variable's table may differ from one condition to the next.

Two variables whose rates both drift go together over all rows, though in no single batch. So each
family is scored again with the batch as one more parent, and the two are averaged by their prior.
"""

import math
from dataclasses import dataclass

import numpy as np

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model.priors import BATCH_EFFECT

from .components import Floats
from .keys import Keys, child_of, key_of
from .mixture import Mixture, MixtureScorer, cell_priors
from .score import Scorer

_LOG_ODDS = math.log(BATCH_EFFECT / (1 - BATCH_EFFECT))


@dataclass(frozen=True)
class BatchMixture(Mixture):
    """The mixture score, with batch effects."""

    def scorer(self, data: Dataset, columns: Keys) -> Scorer:
        return _BatchScorer(self, data, columns)


class _BatchScorer(MixtureScorer):
    def __init__(self, score: Mixture, data: Dataset, columns: Keys) -> None:
        super().__init__(score, data, columns, cell_priors)
        # To save time, only a variable whose own frequencies differ by batch is scored twice.
        alone = key_of(np.arange(len(columns)), 0)
        gains = self._scores(alone, by_batch=True) - self._scores(alone)
        self._varies = gains.max(axis=1) > -_LOG_ODDS

    def log_likelihoods(self, keys: Keys) -> Floats:
        found, some = self._scores(keys), self._varies[child_of(keys)]
        if self.batches > 1 and some.any():
            by_batch = self._scores(keys[some], by_batch=True)
            found[some] = np.logaddexp(found[some], by_batch + _LOG_ODDS)
        return found
