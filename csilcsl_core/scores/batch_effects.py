"""Batch effects on labels: a variable's table may differ from one condition to the next.

Two variables whose rates both drift go together over all rows, though in no single batch. So each
family is scored again with the batch as one more parent, and the two are averaged by their prior.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model.priors import BATCH_EFFECT, NEIGHBOURS

from .components import Floats
from .keys import Keys, child_of, key_of
from .mixture import MixtureScorer
from .score import Score

_LOG_ODDS = math.log(BATCH_EFFECT / (1 - BATCH_EFFECT))


class BatchScorer(MixtureScorer):
    """The mixture score, with batch effects."""

    def __init__(self, score: Score, data: Dataset, columns: Keys) -> None:
        super().__init__(score, data, columns)
        self._drifting = cache(self._screened)  # on all rows, for the parts too

    def log_likelihoods(self, keys: Keys, by_batch: bool = False) -> Floats:
        found = super().log_likelihoods(keys)
        if self.batches > 1 and (some := self._drifting()[child_of(keys)]).any():
            apart = super().log_likelihoods(keys[some], by_batch=True)
            found[some] = np.logaddexp(found[some], apart + _LOG_ODDS)
        return found

    def _screened(self) -> NDArray[np.bool_]:
        """To save time, only these are scored twice: their best parents leave a batch effect."""
        fit, everyone = super().log_likelihoods, np.arange(len(self.columns))
        keys, best = key_of(everyone, 0), np.full(len(everyone), -np.inf)
        for size in range(math.ceil(NEIGHBOURS) + 1):
            if size:
                wider = keys[:, None] | 1 << everyone & ~(1 << child_of(keys))[:, None]
                fits = fit(wider.ravel()).max(axis=1).reshape(wider.shape)
                keys = wider[np.arange(len(keys)), fits.argmax(axis=1)]
            best = np.maximum(best, fit(keys, True).max(axis=1) + _LOG_ODDS)
            left = best > fit(keys).max(axis=1)
            keys, best = keys[left], best[left]
        return np.isin(everyone, child_of(keys))
