"""The test of general association of Cochran, Mantel and Haenszel, for labels in strata.

    Q = dᵀ V⁻¹ d        d: the counts less their expected values, summed over strata
                        V: their covariance if each stratum's rows were shuffled

Unlike G², Q keeps its χ² law however thin the strata are, provided that the summed counts are not
tiny. Where they are, V is raised to a floor, so that a chance meeting of two rare states does not
pass for a link. Above that floor this is the textbook's test, with no correction for continuity.

An effect whose sign turns with other variables cancels in the sum. So a second test sums over the
conditions only.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# In a 2 × 2 table, this is a variance of 2 for one cell's count.
LEAST_EIGENVALUE = 8.0


def of_labels(codes: NDArray, conditions: NDArray) -> list[tuple[float, float]]:
    """Statistics and their degrees of freedom, for the first two of `codes` given the others."""
    x, y, *given = codes
    contexts = pd.DataFrame(np.transpose([0 * x, *given]))
    context = contexts.groupby([*contexts]).ngroup().to_numpy()
    strata, keys = pd.factorize(context * (conditions.max() + 1) + conditions)
    shape = len(keys), x.max() + 1, y.max() + 1
    counts = np.bincount(np.ravel_multi_index((strata, x, y), shape), None, np.prod(shape))
    counts, context = counts.reshape(shape), keys // (conditions.max() + 1)
    if not context.any():
        return [association(counts)]
    apart = [association(counts[context == each]) for each in range(context.max() + 1)]
    return [association(counts), (sum(q for q, _ in apart), sum(df for _, df in apart))]


def association(counts: NDArray[np.int64]) -> tuple[float, float]:
    """Q and its degrees of freedom, from counts as [stratum, state of x, state of y]."""
    sizes = counts.sum(axis=(1, 2))
    of_x, of_y = counts.sum(axis=2) / sizes[:, None], counts.sum(axis=1) / sizes[:, None]
    surplus = (counts.sum(axis=0) - (of_x.T * sizes) @ of_y).ravel()
    spread_x, spread_y = (p[:, :, None] * (np.eye(p.shape[1]) - p[:, None]) for p in (of_x, of_y))
    spread_x *= (sizes**2 / np.maximum(sizes - 1, 1))[:, None, None]
    covariance = np.tensordot(spread_x, spread_y, (0, 0)).transpose(0, 2, 1, 3)
    variances, axes = np.linalg.eigh(covariance.reshape(len(surplus), -1))
    floored = np.maximum(variances, LEAST_EIGENVALUE)
    return float(((surplus @ axes) ** 2 / floored).sum()), float((variances / floored).sum())
