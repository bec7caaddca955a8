"""Missing values, by their likelihood: expectation-maximisation under a normal law.

Nothing is drawn, so the order of the rows cannot matter. The filled values and the doubt that is
left about them give the maximum-likelihood covariance, which the system is then fitted to
(Savalei and Bentler 2009). This is sound unless a value is missing because of what it would be.
A value past a limit of detection is such a one, and its law is cut off there (Tobin 1958).
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfcx

from .batches import MOST_STEPS, Batches, Floats

_ROWS_AT_ONCE = 2000


def completed(scores: Floats, sides: NDArray, batches: Batches) -> tuple[Floats, dict[int, Floats]]:
    """Each gap's expectation, and by batch what the gaps' doubt adds to the sums of products.

    Where `sides` is -1 or 1, the score is a limit, and the value lies below or above it.
    """
    gaps, count = np.isnan(scores) | (sides != 0), len(scores)
    if not gaps.any():
        return scores, {}
    filled = np.where(
        np.isnan(scores), batches.spread(np.nan_to_num(batches.means(scores))), scores
    )
    holed = np.flatnonzero(batches.sums(gaps).any(axis=0)).tolist()
    doubt = {b: np.diag(gaps[:, batches.rows(b)].sum(axis=1) * 1.0) for b in holed}
    # Fewer rows than columns cannot tell their law, which then stays near independence.
    prior = max(1.0, count**2 / scores.shape[1])
    for _ in range(MOST_STEPS):
        means, moved = batches.means(filled), 0.0
        centred = filled - batches.spread(means)
        common = centred @ centred.T + sum(doubt.values()) + prior * np.eye(count)
        common /= scores.shape[1] + prior
        usual = np.linalg.inv(common)
        for b in holed:
            rows, precision = batches.rows(b), usual
            own = centred[:, rows]
            if batches.forced[:, b].any():  # It has a law of its own, which leans on the common.
                law = (own @ own.T + doubt[b] + 2 * count * common) / (own.shape[1] + 2 * count)
                precision = np.linalg.inv(law)
            limits = np.nan_to_num(scores[:, rows] - means[:, [b]])
            expected, doubt[b] = _expected(own, gaps[:, rows], precision, sides[:, rows], limits)
            moved += ((expected - own) ** 2).sum()
            filled[:, rows] = np.where(gaps[:, rows], expected + means[:, [b]], filled[:, rows])
        if moved < 1e-5 * gaps.sum():
            break
    return filled, doubt


def _expected(
    centred: Floats, gaps: NDArray, precision: Floats, sides: NDArray, limits: Floats
) -> tuple[Floats, Floats]:
    """Rows with the same number of gaps are solved together."""
    found, counts, size = np.where(gaps, 0, centred), gaps.sum(axis=0), len(precision)
    pull, doubt = precision @ found, np.zeros(size * size)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, len(alike) // _ROWS_AT_ONCE + 1):
            where = np.nonzero(gaps[:, rows].T)[1].reshape(len(rows), count)
            cells = where[:, :, None] * size + where[:, None]
            covariance = np.linalg.inv(precision.ravel()[cells])
            at = where, rows[:, None]
            mean = -np.einsum("rij,rj->ri", covariance, pull[at])
            for k in np.flatnonzero(sides[at].any(axis=0)).tolist():
                _cut_off(mean, covariance, k, sides[at][:, k], limits[at][:, k])
            found[at] = mean
            doubt += np.bincount(cells.ravel(), covariance.ravel(), size * size)
    return found, doubt.reshape(size, size)


def _cut_off(mean: Floats, covariance: Floats, k: int, sides: NDArray, limits: Floats) -> None:
    """Normal laws, one for each row, get the moments that they have with value k past its limit."""
    spread = np.sqrt(covariance[:, k, k])
    start, slopes = sides * (limits - mean[:, k]) / spread, covariance[:, k] / spread[:, None]
    hazard = (2 / np.pi) ** 0.5 / erfcx(start.clip(-20) / 2**0.5) * abs(sides)
    mean += slopes * (sides * hazard)[:, None]
    lost = (hazard * (hazard - start)).clip(0, 1)
    covariance -= lost[:, None, None] * slopes[:, :, None] * slopes[:, None]
