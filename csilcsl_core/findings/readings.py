"""What the findings need to know of a column of numbers."""

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.coding.numerals import number
from csilcsl_core.data.dataset import Dataset

# How many nats better the logarithms must fit a normal law to be used in place of the values.
LOG_NATS = 5.0


def is_numeric(data: Dataset, column: int) -> bool:
    """Whether a variable's values are numbers, whether binned or few enough to be its states."""
    states = data.states[data.variables[column]]
    return bool(np.isfinite([*map(number, states)]).all() or data.real[column])


def log_offset(values: NDArray[np.float64]) -> float:
    """What to add so that every value has a logarithm, or NaN if some are negative."""
    positive = values[values > 0]
    if (values < 0).any() or not len(positive):
        return np.nan
    return float(np.quantile(positive, 0.02)) if (values == 0).any() else 0.0
