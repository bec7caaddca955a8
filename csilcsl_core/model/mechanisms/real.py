"""A column of numbers: its scale, which can be undone, and the spline through which it may act.

The scale that makes a column look normal need not be the one on which it adds up with others: a
sum of three lamps is skewed, and still a sum. So the scales are chosen together, by the normal
likelihood of all columns (Box and Cox 1964, Velilla 1993).
"""

from typing import NamedTuple

import numpy as np

from csilcsl_core.model import priors
from csilcsl_core.model.batches import Batches, Flags, Floats, quantiles, robust_scores

AS_READ, LOGARITHM, TAILS_DRAWN_IN = SCALES = range(3)
_KNOTS = 5
_WILD, _LONE = 10, 0.08  # robust standard deviations, and a share of the rows


class Real(NamedTuple):
    scale: int
    origin: float  # where a logarithm starts, or else the median
    width: float
    knots: Floats

    @classmethod
    def forms(cls, values: Floats, knots: int = _KNOTS) -> list["Real"]:
        """The column on each of the scales."""
        shares = [0, 0.16, 0.5, 0.84, 1, *np.linspace(0.02, 0.98, knots)]
        lowest, low, median, high, highest, *at = quantiles(values[None], shares).ravel().tolist()
        width = (high - low or highest - lowest or 2) / 2
        start = -log_offset(values) if lowest >= 0 < highest else lowest - width / 10
        origins = median, start, median
        plain = (cls(scale, origins[scale], width, np.zeros(0)) for scale in SCALES)
        return [each._replace(knots=np.unique(each.scores(np.array(at)))) for each in plain]

    @classmethod
    def of(cls, values: Floats, knots: int) -> "Real":
        """A column by itself, as read or as logarithms."""
        forms = cls.forms(values, knots)[:TAILS_DRAWN_IN]
        fits = [f.log_slopes(x := f.scores(values)).sum() - len(x) * np.log(x.std()) for f in forms]
        return forms[int(fits[LOGARITHM] - fits[AS_READ] > price_of_scale(len(values)))]

    def scores(self, values: Floats) -> Floats:
        x = (values - self.origin) / self.width
        if self.scale == LOGARITHM:
            return np.log(np.maximum(x, 1e-300))
        return np.arcsinh(x) if self.scale == TAILS_DRAWN_IN else x

    def readings(self, scores: Floats) -> Floats:
        undone = (np.positive, np.exp, np.sinh)[self.scale]
        return self.origin + self.width * undone(scores)

    def log_slopes(self, scores: Floats) -> Floats:
        """The Jacobian, at these scores."""
        if self.scale == TAILS_DRAWN_IN:
            return -np.log(np.cosh(scores) * self.width)
        return -scores * (self.scale == LOGARITHM) - np.log(self.width)

    def bends(self, values: Floats) -> Floats:
        """A natural cubic spline of the scores, less its straight term."""
        if len(self.knots) < 3:
            return np.zeros((0, len(values)))
        knots = self.knots[:, None]
        beyond = np.maximum(self.scores(values) - knots, 0) / np.ptp(knots)
        cubes = beyond * beyond * beyond
        pieces = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1]) * np.ptp(knots)
        return pieces[:-1] - pieces[-1]


def price_of_scale(rows: Floats | int) -> Floats:
    """The nats by which another scale must fit so many rows better than the one as read."""
    return priors.OTHER_SCALE * rows + np.log(np.maximum(rows, 1))


def log_offset(values: Floats) -> float:
    """What to add so that every value has a logarithm, or NaN if some are negative."""
    positive = values[values > 0]
    if (values < 0).any() or not len(positive):
        return np.nan
    return float(np.quantile(positive, 0.02)) if (values == 0).any() else 0.0


def best_scales(
    forms: list[list[Real]], values: Floats, given: Floats, batches: Batches
) -> list[Real]:
    """Of each column's `forms`, the likeliest beside the other columns and the terms `given`."""
    count, freedom = len(forms), values.shape[1] - len(batches.sizes) - len(given)
    if freedom < 3 * len(SCALES) or not count:
        return [each[AS_READ] for each in forms]
    # A pile at a limit is no sample of a density, and would draw the scale to itself.
    for extreme in np.fmin, np.fmax:
        at = values == extreme.reduce(values, axis=1, keepdims=True)
        values = np.where(at & (at.sum(axis=1, keepdims=True) > 1), np.nan, values)
    scores = np.array([[f.scores(x) for f in each] for each, x in zip(forms, values, strict=True)])
    slopes = [map(Real.log_slopes, each, x) for each, x in zip(forms, scores, strict=True)]
    present = np.maximum((~np.isnan(values)).sum(axis=1, keepdims=True), 1)
    centred = np.nan_to_num(batches.centred(scores)).reshape(-1, values.shape[1])
    if len(given):
        given = np.nan_to_num(batches.centred(given))
        centred -= centred @ given.T @ np.linalg.pinv(given @ given.T, hermitian=True) @ given
    spreads = np.sqrt((centred**2).sum(axis=1)).clip(1e-150)
    alone = np.nansum([[*each] for each in slopes], axis=2) / present
    alone -= np.log(spreads).reshape(count, -1)
    alone[:, 1:] -= price_of_scale(present) / present
    alone[alone[:, TAILS_DRAWN_IN] < alone[:, AS_READ], TAILS_DRAWN_IN] = -np.inf
    # Few rows cannot tell how the columns go together, and each is then judged by itself.
    shrunk = max(min(count / freedom, 1) ** 2, 1e-4)
    correlations = (1 - shrunk) * (centred @ centred.T) / np.outer(spreads, spreads)
    np.fill_diagonal(correlations, 1)
    everyone, tried = np.arange(count), dict[tuple[int, ...], float]()
    for chosen in alone.argmax(axis=1), 0 * everyone, 0 * everyone + LOGARITHM:
        while (key := tuple(chosen.tolist())) not in tried and len(tried) < 20:
            own = everyone * len(SCALES) + chosen
            precision = np.linalg.inv(correlations[np.ix_(own, own)])
            tried[key] = alone.flat[own].sum() + np.linalg.slogdet(precision)[1] / 2
            weights = correlations[:, own] @ precision
            # What the other columns leave of each form, without the column's own present one.
            left = (1 - (weights * correlations[:, own]).sum(axis=1)).reshape(count, -1)
            itself = weights.reshape(count, -1, count)[everyone, :, everyone]
            left += itself**2 / np.diag(precision)[:, None]
            chosen = (alone - np.log(left.clip(1e-9)) / 2).argmax(axis=1)
    return [each[k] for each, k in zip(forms, max(tried, key=tried.__getitem__), strict=True)]


def codes_for_missing(values: Floats) -> Flags:
    """A pile of one value at an extreme, far from all others, as -999 is. It is no reading."""
    found = np.zeros(values.shape, np.bool_)
    for extreme in np.fmin, np.fmax:
        end = extreme.reduce(values, axis=1, keepdims=True, initial=np.nan)
        at = values == end
        for v in np.flatnonzero(at.sum(axis=1) > 1):
            rest = values[v, ~at[v] & ~np.isnan(values[v])]
            if len(np.unique(rest)) > _WILD:
                found[v] |= at[v] & (abs(rest - end[v]).min() > np.ptp(rest) / 2)
    return found


def outliers(scores: Floats, batches: Batches) -> Flags:
    """Lone values far from the rest of their batch. Many such are a tail, or an effect."""
    found = np.zeros(scores.shape, np.bool_)
    for b in np.flatnonzero(batches.sizes >= 5 * _WILD).tolist():
        far = abs(robust_scores(scores[:, batches.rows(b)])) / _WILD
        wild = (far > 1) & ((far > 1).mean(axis=1, keepdims=True) <= _LONE / 2)
        # Whatever threw one value of a row so far has thrown its other far ones.
        found[:, batches.rows(b)] = wild | (far > 1 / 2) & wild.any(axis=0) & ~batches.pooled[b]
    return found


def glitches(terms: Floats, real: Flags, batches: Batches) -> Flags:
    """Lone rows with a real value far from what the rest of the row foretells.

    A few that two columns share would pass for a link that even forcing does not cut. The tail of
    a skewed law or of a curve is none: it has about as many rows that are nearly so far.
    """
    far, count = np.zeros(terms.shape[1]), len(terms)
    centred = np.nan_to_num(batches.centred(terms))
    large = (batches.sizes >= max(5 * _WILD, 3 * count)) & ~batches.pooled
    for b in np.flatnonzero(large).tolist():
        x = calm = centred[:, batches.rows(b)]
        for _ in range(2):  # The first look is swayed by the very rows that it looks for.
            usual = calm @ calm.T / calm.shape[1] + priors.MISFIT_SHARE**2 * np.eye(count)
            distances = ((left := np.linalg.inv(usual) @ x) * x).sum(axis=0)
            calm = x[:, distances <= np.quantile(distances, 1 - _LONE)]
        far[batches.rows(b)] = abs(robust_scores(left[real])).max(axis=0, initial=0)
    found, nearly = far > _WILD / 2, far > _WILD / 2 - 1
    return found & (found.sum() > 3 / 4 * nearly.sum()) & (found.mean() <= _LONE)
