"""The false discovery rate."""

import numpy as np
from numpy.typing import NDArray


def q_values(p_values: NDArray[np.floating]) -> NDArray[np.floating]:
    """Benjamini and Hochberg's, among the p-values that are not NaN."""
    from scipy.stats import false_discovery_control  # slow to import

    tested, found = ~np.isnan(p_values), p_values.copy()
    found[tested] = false_discovery_control(p_values[tested])
    return found
