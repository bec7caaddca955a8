"""A variable as the terms of a regression: a natural spline, or an indicator for each state."""

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset

from .readings import log_offset

MOST_KNOTS = 8
MOST_STATES = 40
# A skewed variable's spline is of its logarithm, if that cuts the skewness by this factor.
SKEWNESS_GAIN = 0.5


class Terms:
    """The terms that suit these `values` of a column. More rows get a suppler spline."""

    def __init__(self, data: Dataset, column: int, values: NDArray[np.float64]) -> None:
        distinct, counts = np.unique(values, return_counts=True)
        self._spline, self._offset = None, np.nan
        self._states = distinct[np.argsort(-counts, kind="stable")[1:MOST_STATES]]
        self.count = len(self._states)
        if not data.real[column] or len(distinct) < 2:
            return
        from scipy.interpolate import CubicSpline  # Slow to import, and seldom needed.

        offset = log_offset(values)
        if _skewness(values) > 0.5 and _skewness(np.log(values + offset)) < (
            SKEWNESS_GAIN * _skewness(values)
        ):
            self._offset = offset
        count = min(max(round(len(values) ** 0.25), 2), MOST_KNOTS)
        knots = np.unique(np.quantile(self._scaled(values), np.linspace(0, 1, count)))
        self._spline = CubicSpline(knots, np.eye(len(knots))[:, 1:], bc_type="natural")
        self.count = len(knots) - 1

    def at(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """As [value, term]."""
        if self._spline is None:
            return (values[:, None] == self._states).astype(np.float64)
        return self._spline(self._scaled(values))

    def _scaled(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return values if np.isnan(self._offset) else np.log(values + self._offset)


def _skewness(values: NDArray[np.float64]) -> float:
    return abs(float(np.mean((values - values.mean()) ** 3) / values.std() ** 3))
