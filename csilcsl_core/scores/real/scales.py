"""The scale on which each real variable is modelled: as read, or by a root or a logarithm.

The scale that makes a column look normal need not be the one on which it adds up with others: a
sum of three lamps is skewed, and still a sum. So a scale is chosen for how well each
column is then predicted by a sum of curves in others, after Box and Cox (1964).
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.keys import Keys

from .batches import Batches, levelled, quantiles, robust_scores
from .splines import entropy, knots_of, splines, whitening

_MOST_ROWS, _FEWEST_ROWS = 1000, 12
# A column stays as read unless another scale gains this many nats, and this many for each row.
_LEAST_GAIN, _LEAST_GAIN_PER_ROW = 3.0, 0.012
_PLAINLY_RELATED, _EVEN_ERRORS = 0.25, 22  # a squared correlation; a χ² on 8 degrees of freedom
_PREDICTORS, _FOR_THE_USUAL_SCALE, _MOSTLY_NOISE = 3, 0.1, 0.35
_TAIL = 1.5  # robust standard deviations, past which heavy tails are drawn in
AS_READ, ROOT, LOGARITHM, MIRRORED_LOGARITHM = SCALES = range(4)


def rescaled(values: Floats, bounded: NDArray[np.bool_], batches: Batches) -> Floats:
    """`values` on their best scales. `bounded` columns pile up at a floor or a ceiling."""
    calm = ~batches.forcing & (batches.sizes > 1)
    if batches.sizes[batches.reference] >= _MOST_ROWS / 4:
        calm = np.arange(len(calm)) == batches.reference
    elif batches.sizes[calm].sum() < _MOST_ROWS / 4:
        calm = batches.sizes > 1
    sample, rows = batches.thinned(levelled(batches.sizes * calm, _MOST_ROWS))
    if len(rows) < _FEWEST_ROWS or not len(values):
        return values
    bounds = _bounds(values, values[:, rows])
    chosen, explained = _best_scales(values[:, rows], bounds, bounded, sample)
    values = values.copy()
    for scale in set(chosen.tolist()) - {AS_READ}:
        own = chosen == scale
        values[own] = _on_scale(values[own], bounds[:, own], scale)[0]
    loose = ~bounded & (explained < _MOSTLY_NOISE)
    values[loose] = _tails_drawn_in(values[loose], rows, sample)
    return values


def _tails_drawn_in(values: Floats, rows: Keys, sample: Batches) -> Floats:
    """Heavy tails would bend a weak relation when it is read backwards, and so favour that."""
    units = robust_scores(values) / _TAIL
    seen, drawn_in = units[:, rows], np.arcsinh(units)
    variances = [
        np.nansum(sample.centred(x) ** 2, axis=1) + 1e-9 for x in (seen, drawn_in[:, rows])
    ]
    gains = (
        np.log(variances[0] / variances[1]) - np.nansum(np.log1p(seen**2), axis=1) / len(rows)
    ) / 2
    return np.where(
        (gains > _LEAST_GAIN_PER_ROW + _LEAST_GAIN / len(rows))[:, None], drawn_in, values
    )


def _bounds(values: Floats, sample: Floats) -> Floats:
    """For each variable: where a logarithm starts, from below and above."""
    least, low, high, most = quantiles(sample, [0, 0.16, 0.84, 1])
    lowest = np.fmin.reduce(values, axis=1, keepdims=True, initial=np.inf)
    highest = np.fmax.reduce(values, axis=1, keepdims=True, initial=-np.inf)
    width = np.where(high > low, high - low, np.where(highest > lowest, highest - lowest, 1)) / 2
    # The steep end keeps its distance from values that the sample could not judge.
    start = np.where(lowest > 0, 0, lowest - np.maximum(0.1 * width, least - lowest))
    return np.array([start, highest + np.maximum(0.1 * width, highest - most)])


def _on_scale(values: Floats, bounds: Floats, scale: int) -> tuple[Floats, Floats]:
    """The new values, and the log of the slope at each."""
    start, end = bounds
    if scale == ROOT:
        roots = np.sqrt(values - start)
        return 2 * roots, -np.log(roots)
    if scale == LOGARITHM:
        logs = np.log(values - start)
        return logs, -logs
    if scale == MIRRORED_LOGARITHM:
        logs = np.log(end - values)
        return -logs, -logs
    return values, np.zeros_like(values)


def _best_scales(
    values: Floats, bounds: Floats, bounded: NDArray[np.bool_], batches: Batches
) -> tuple[NDArray[np.intp], Floats]:
    """Each variable's scale, and the share of its variance that the others explain."""
    (count, rows), everyone = values.shape, np.arange(len(values))
    tried = [_on_scale(values, bounds, scale) for scale in SCALES]
    forms = np.stack([form for form, _ in tried], axis=1)
    centred = np.nan_to_num(batches.centred(forms))
    widths = np.maximum(centred.std(axis=2), 1e-150)
    centred = (centred / widths[:, :, None]).astype(np.float32)
    present = np.maximum((~np.isnan(values)).sum(axis=1, keepdims=True), 1)
    slopes = np.nansum([slope for _, slope in tried], axis=2).T / present - np.log(widths)

    def gains(errors: Floats) -> Floats:
        """Per row, over the values as read: as far as both Laplace and normal errors show it."""
        laplace = slopes - np.log(abs(errors).mean(axis=2) + 1e-3)
        normal = slopes - np.log((errors * errors).mean(axis=2) + 1e-6) / 2
        found = np.minimum(laplace - laplace[:, :1], normal - normal[:, :1])
        # Skewed errors are no reason to bend a relation that is straight. Where there is a strong
        # one, a scale gains only by making the errors alike at every level, whatever their law.
        strong = (errors * errors).mean(axis=2).min(axis=1) < 1 - _MOSTLY_NOISE
        free = slopes[strong] - entropy(errors[strong])
        found[strong] = np.minimum(found[strong], free - free[:, :1])
        return found - (_LEAST_GAIN_PER_ROW + _LEAST_GAIN / present) * (np.array(SCALES) != AS_READ)

    plain = np.zeros(count, np.bool_)
    errors, helpers = centred, min(_PREDICTORS, count - 1, (rows - len(batches.sizes)) // 50)
    if helpers > 0:
        alone = gains(centred).argmax(axis=1)
        x = np.nan_to_num(robust_scores(forms[everyone, alone]))
        basis = np.hstack([batches.centred(splines(x, knots_of(x))), centred[:, :1]])
        basis = basis.astype(np.float32)
        chosen = _best_predictors(centred[everyone, alone], helpers)
        plain = _in_plain_lines(centred[:, 0], basis[:, :-1], chosen)
        basis = basis[chosen].reshape(count, -1, rows)
        gram = basis @ basis.swapaxes(1, 2) + 1e-4 * rows * np.eye(basis.shape[1], dtype=np.float32)
        errors = (
            centred - np.linalg.solve(gram, basis @ centred.swapaxes(1, 2)).swapaxes(1, 2) @ basis
        )
    found = gains(errors)
    found[plain, 1:] = -np.inf
    for v in np.flatnonzero(bounded):
        found[v] = np.where(np.array(SCALES) == _straightest(values[v], forms[v]), 0, -np.inf)
    # Columns from one instrument share their scale, so one that differs needs a good reason.
    votes = np.bincount(found.argmax(axis=1), minlength=len(SCALES))
    best = (found + _FOR_THE_USUAL_SCALE * votes / (count + 2)).argmax(axis=1)
    return best, 1 - (errors[everyone, best] ** 2).mean(axis=1)


def _in_plain_lines(read: Floats, curves: Floats, partners: Keys) -> NDArray[np.bool_]:
    """The variables that, as read, lie on a straight line with another, with even errors."""
    count, rows = read.shape
    child, parent = np.repeat(np.arange(count), partners.shape[1]), partners.ravel()
    r = (read[child] * read[parent]).mean(axis=1)
    child, parent, r = (each[r**2 > _PLAINLY_RELATED] for each in (child, parent, r))
    errors = read[child] - r[:, None] * read[parent]
    errors = robust_scores(errors).clip(-2.5, 2.5)
    tried = np.stack(
        [
            errors - errors.mean(axis=1, keepdims=True),
            abs(errors) - abs(errors).mean(axis=1, keepdims=True),
        ],
        axis=2,
    )
    tried /= tried.std(axis=1, keepdims=True) + 1e-9
    shares = (((whitening(curves) @ curves)[parent] @ tried / rows) ** 2).sum(axis=(1, 2))
    even = (shares * rows < _EVEN_ERRORS) & (rows > _EVEN_ERRORS * 10)
    return np.isin(np.arange(count), np.append(child[even], parent[even]))


def _best_predictors(centred: Floats, count: int) -> Keys:
    """For each variable, the others that forward selection takes first."""
    everyone = np.arange(len(centred))
    moments = np.tile(centred @ centred.T / centred.shape[1], (len(centred), 1, 1))
    chosen = []
    for _ in range(count):
        rest = np.diagonal(moments, axis1=1, axis2=2) + 1e-4
        gains = moments[everyone, everyone] ** 2 / rest
        gains[everyone, everyone] = -1
        chosen.append(best := gains.argmax(axis=1))
        pivot = moments[everyone, best]
        moments = moments - pivot[:, :, None] * (pivot / rest[everyone, best, None])[:, None]
    return np.transpose(chosen)


def _straightest(values: Floats, forms: Floats) -> int:
    """The scale on which the values between a floor and a ceiling lie closest to normal ones."""
    order = np.argsort(values)[: (~np.isnan(values)).sum()]
    inner = (values[order] > np.nanmin(values, initial=np.inf)) & (
        values[order] < values[order[-1:]]
    )
    if len(np.unique(values[order[inner]])) < 3:
        return AS_READ
    normal = ndtri((np.flatnonzero(inner) + 0.5) / len(order))
    misfits = [1 - np.corrcoef(form[order[inner]], normal)[0, 1] for form in forms]
    misfits[AS_READ] -= 0.005
    return int(np.argmin(misfits))
