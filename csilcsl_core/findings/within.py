"""Whether an edge shows within conditions, or only between them.

Two readings that both drift from batch to batch look linked once the batches are pooled. So the
rows are split by condition and by the effect's other parents, and the cause is tested against the
effect inside those strata, with the general association statistic of Cochran, Mantel and Haenszel:

    Q = dᵀ V⁻¹ d        d: the counts less their expected values, summed over strata
                        V: their covariance if each stratum's rows were shuffled

Unlike G², it keeps its χ² law however thin the strata are. An effect whose sign turns with the
other parents cancels in that sum, so a second test sums over the conditions only.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.blanket.chi_square import upper_tail
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.posterior import Posterior
from csilcsl_core.scores import complete_rows

from .strata import strata_of, tables

# Added to V, so that a chance meeting of two rare states does not pass for a link.
RIDGE = 2.0
# V has (states × states)² cells, so the rarest states past this number count as one.
MOST_STATES = 8


class Within(NamedTuple):
    p_value: float
    share: float
    """The evidence inside conditions, as a share of that in the pooled rows."""


def within_conditions(data: Dataset, posterior: Posterior, cause: str, effect: str) -> Within:
    """Test cause → effect in the rows where the effect was free."""
    parents = next(names for names in posterior.parent_sets(effect) if cause in names)
    columns = [data.index(name) for name in (cause, effect, *(n for n in parents if n != cause))]
    rows = complete_rows(data, columns) & ~data.forced_mask(columns[1:2])[0]
    if not rows.any():
        return Within(1.0, 0.0)
    x, y, *others = data.codes[columns][:, rows]
    x, y, context = _commonest(x), _commonest(y), strata_of(others, len(x))
    inside = _tests(x, y, context, strata_of([context, data.condition_of_row[rows]], len(x)))
    pooled = _tests(x, y, context, context)
    p_value = min(upper_tail(q, max(int(np.ceil(df)), 1)) for q, df in inside) * len(inside)
    excess, pooled_excess = (max(q - df for q, df in tests) for tests in (inside, pooled))
    return Within(min(p_value, 1.0), max(excess, 0) / max(pooled_excess, 1))


def _commonest(codes: NDArray[np.int16]) -> NDArray[np.int64]:
    ranks = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    return np.minimum(ranks, MOST_STATES - 1)[codes]


def _tests(x: NDArray, y: NDArray, context: NDArray, strata: NDArray) -> list[tuple[float, float]]:
    """Q and its degrees of freedom: over all strata, then for each context on its own."""
    counts = tables(strata, x, y, (strata.max() + 1, x.max() + 1, y.max() + 1))
    context_of = np.empty(len(counts), np.int64)
    context_of[strata] = context
    if not context.any():
        return [_association(counts)]
    apart = [_association(counts[context_of == each]) for each in range(context.max() + 1)]
    return [_association(counts), (sum(q for q, _ in apart), sum(df for _, df in apart))]


def _association(counts: NDArray[np.int64]) -> tuple[float, float]:
    sizes = counts.sum(axis=(1, 2))
    of_x, of_y = counts.sum(axis=2) / sizes[:, None], counts.sum(axis=1) / sizes[:, None]
    surplus = (counts.sum(axis=0) - (of_x.T * sizes) @ of_y).ravel()
    spread_x, spread_y = (p[:, :, None] * (np.eye(p.shape[1]) - p[:, None]) for p in (of_x, of_y))
    spread_x *= (sizes**2 / np.maximum(sizes - 1, 1))[:, None, None]
    covariance = np.tensordot(spread_x, spread_y, (0, 0)).transpose(0, 2, 1, 3)
    variances, axes = np.linalg.eigh(covariance.reshape(len(surplus), -1))
    statistic = ((surplus @ axes) ** 2 / (variances + RIDGE)).sum()
    return float(statistic), float((variances / (variances + RIDGE)).sum())
