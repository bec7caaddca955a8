"""A variable as the terms of a regression: the model's spline, or an indicator for each state."""

import numpy as np

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model.batches import Floats
from csilcsl_core.model.mechanisms.real import Real

MOST_KNOTS = 8
MOST_STATES = 40


class Terms:
    """The terms that suit these `values` of a column. More rows get a suppler spline."""

    def __init__(self, data: Dataset, column: int, values: Floats) -> None:
        distinct, counts = np.unique(values, return_counts=True)
        self._states = distinct[np.argsort(-counts, kind="stable")[1:MOST_STATES]]
        self._real, self._mixing = None, np.eye(len(self._states))
        if data.real[column] and len(distinct) > 1:
            self._real = Real.of(values, min(max(round(len(values) ** 0.25), 2), MOST_KNOTS))
            # Uncorrelated terms of one size, so that one slight ridge suits them all.
            sizes, axes = np.linalg.eigh(np.atleast_2d(np.cov(self._plain(values))))
            self._mixing = (axes / np.sqrt(sizes.clip(1e-300)))[:, sizes > 1e-12 * sizes.max()]
        self.count = self._mixing.shape[1]

    def at(self, values: Floats) -> Floats:
        """As [value, term]."""
        return self._plain(values).T @ self._mixing

    def _plain(self, values: Floats) -> Floats:
        if self._real is None:
            return (values == self._states[:, None]).astype(np.float64)
        return np.vstack([self._real.scores(values), self._real.bends(values)])
