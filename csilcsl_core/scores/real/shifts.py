"""What the batches show when they are set side by side: drift, side effects and refutations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, ndtr

from csilcsl_core.scores.components import Floats

from .readings import Readings

LEAST_DRIFT = 0.03
_DRIFTS = np.geomspace(LEAST_DRIFT / 3, 3, 26)
_SHARES_THAT_RESPOND = np.array([0.02, 0.1, 0.3, 0.6])
_RESPONSE = 1.5  # the usual size of a response, in spreads
# Before the batches say otherwise: how many variables one of them hits without a path.
USUAL_SIDE_EFFECTS, _MOST_SIDE_EFFECT_RATE = 0.7, 0.1
# Where no batch could tell a side effect from an effect, a clear response is read as an effect.
_SIDE_EFFECTS_UNTOLD, _FEWEST_SIDE_EFFECTS = 0.02, 0.03
_MOVED, _UNMOVED, _FORETOLD = 4.0, 3.0, 8.0  # standard errors
_CLEAR, _STRONG, USUAL_WEAK_SHARE = 3.3, 6.5, 0.25
_ROWS_FOR_A_SPREAD = 20
_SPREAD_DRIFT = 0.05  # of the log of a variance, from batch to batch


class Shifts(NamedTuple):
    means: Floats  # [term, batch]
    drift: Floats  # of each term, as a standard deviation from batch to batch
    usual_drift: float
    errors: Floats  # [term, batch]: of a mean's difference from the reference's
    moved: NDArray[np.bool_]  # [term, batch]: clearly so, without being forced
    goes_with: NDArray[np.bool_]  # [term, term]: within batches, alone or given all the others
    weak_share: float  # of the relations that show given all the others
    side_effect_rate: float  # the chance that a batch hits a given variable directly
    rescaled: Floats  # [term, batch]: standard errors by which a spread changed with a setting
    altered: NDArray[np.bool_]  # [variable, batch]: this setting differs from the reference's
    refuted: NDArray[np.int64]  # rows of (batch, supposed cause, child)

    @classmethod
    def of(cls, readings: Readings, variables: int) -> "Shifts":
        """`variables` counts all of the table's, also those that are not among the readings."""
        batches, variable = readings.batches, readings.variable
        means, sizes, reference = batches.means(readings.terms), batches.sizes, batches.reference
        shifts = means - means[:, [reference]]
        steady = readings.steady[variable]
        altered = np.zeros(batches.forced.shape, np.bool_)
        np.logical_or.at(altered, variable[steady], abs(shifts[steady]) > 1e-6)

        free = ~batches.forced[variable] & ~steady[:, None] & (np.arange(len(sizes)) != reference)
        sampling = 1 / sizes + 1 / sizes[reference]
        disturbed = batches.forcing | altered.any(axis=0)
        usual, drift = _drift(shifts, free, sampling, disturbed)
        errors = np.sqrt(2 * drift[:, None] ** 2 + sampling)

        centred = readings.terms - batches.spread(means)
        gram = (centred * batches.spread(batches.weights)) @ centred.T + np.eye(len(centred))
        moved, rows = free & (abs(shifts) > _MOVED * errors), float((sizes - 1) @ batches.weights)
        precision = np.linalg.inv(gram)
        return cls(
            means,
            drift,
            usual,
            errors,
            moved,
            _correlated(gram, rows, _MOVED) | _correlated(precision, rows - len(gram), _MOVED),
            _weak_share(precision, rows - len(gram), ~steady),
            _side_effect_rate(readings, _correlated(gram, rows, 2), moved, errors, variables),
            _rescaled(readings, centred) * (free & altered.any(axis=0)),
            altered,
            _refuted(readings, centred, shifts, errors),
        )


def _drift(
    shifts: Floats, free: NDArray[np.bool_], sampling: Floats, disturbed: NDArray[np.bool_]
) -> tuple[float, Floats]:
    """Most variables ignore most experiments, so the bulk of the shifts is drift.

    Gives its size in all, and for each term. Where the shifts cannot tell, it errs upwards.
    """
    term, batch = np.nonzero(free)
    step = max(1, len(term) // 3000)
    squares, noise = shifts[free] ** 2, sampling[batch]
    variances = 2 * _DRIFTS[:, None] ** 2 + noise[::step]
    quiet = np.exp(-squares[::step] / variances / 2) / np.sqrt(2 * np.pi * variances)
    widths = np.sqrt(_RESPONSE**2 + variances)
    responding = 1 / (np.pi * widths * (1 + squares[::step] / widths**2))
    shares = _SHARES_THAT_RESPOND[:, None, None] * np.where(disturbed[batch[::step]], 1, 0.1)
    fits = logsumexp(np.log((1 - shares) * quiet + shares * responding).sum(axis=2), axis=0)
    fits -= np.log1p((_DRIFTS / 0.3) ** 2)
    usual = max(LEAST_DRIFT, float(np.exp(fits - logsumexp(fits)) @ _DRIFTS))

    drift = np.full(len(shifts), usual)
    for _ in range(3):
        calm = squares < 9 * (2 * drift[term] ** 2 + noise)
        telling = calm * (2 * usual**2 / (2 * usual**2 + noise)) ** 2
        excess = np.bincount(term, telling * (squares - noise) / 2, len(shifts))
        own = (excess + 4 * usual**2) / (np.bincount(term, telling, len(shifts)) + 4)
        drift = np.sqrt(np.maximum(own, usual**2))
    return usual, drift


def _weak_share(precision: Floats, rows: float, varying: NDArray[np.bool_]) -> float:
    """The share of the partial correlations beyond chance that are only just so."""
    pairs = np.triu(np.outer(varying, varying), 1)
    clear, strong = (_correlated(precision, rows, z)[pairs].sum() for z in (_CLEAR, _STRONG))
    weak = max(clear - strong - 2 * ndtr(-_CLEAR) * pairs.sum(), 0)
    return float((weak + 1) / (weak + strong + 1 / USUAL_WEAK_SHARE))


def _correlated(moments: Floats, rows: float, errors: float) -> NDArray[np.bool_]:
    return moments**2 * rows > errors**2 * np.outer(np.diag(moments), np.diag(moments))


def _side_effect_rate(
    readings: Readings,
    related: NDArray[np.bool_],
    moved: NDArray[np.bool_],
    errors: Floats,
    variables: int,
) -> float:
    """From the variables that move in a batch although they do not go with what it forces."""
    batches, variable = readings.batches, readings.variable
    forced = batches.forced[variable] & ~readings.steady[variable, None]
    telling = forced.any(axis=0) & (batches.sizes >= _ROWS_FOR_A_SPREAD)
    apart = ~(related @ forced[:, telling])
    # A variable that is hit takes about one other along.
    hits = (moved[:, telling] & apart).sum() / 2
    # No hit is reassuring only where one of a spread's size would have been seen through the drift.
    chances = (apart * ndtr(1 / errors[:, telling] - _MOVED)).sum()
    others = max(variables - 1, 20)
    if not telling.any():
        return _SIDE_EFFECTS_UNTOLD / others
    rate = (USUAL_SIDE_EFFECTS + hits) / (others + chances)
    return float(np.clip(rate, _FEWEST_SIDE_EFFECTS / others, _MOST_SIDE_EFFECT_RATE))


def _rescaled(readings: Readings, centred: Floats) -> Floats:
    """How far a term's spread differs from the reference's, alone or given all other terms."""
    batches = readings.batches
    if not readings.steady.any():
        return np.zeros((len(centred), len(batches.sizes)))
    own = centred[:, batches.starts[batches.reference] : batches.starts[batches.reference + 1]]
    freedom = np.maximum(batches.sizes - 1, 1)
    error = np.sqrt(2 / freedom + 2 / freedom[batches.reference] + _SPREAD_DRIFT**2)
    views = [centred]
    if own.shape[1] > 20 * len(own):
        views.append(np.linalg.inv(own @ own.T + np.eye(len(own))) @ centred)
    variances = np.array([batches.sums(view**2) for view in views]) / freedom + 1e-300
    ratios = abs(np.log(variances) - np.log(variances[:, :, [batches.reference]])).max(axis=0)
    return ratios / error * (batches.sizes >= _ROWS_FOR_A_SPREAD)


def _refuted(readings: Readings, centred: Floats, shifts: Floats, errors: Floats) -> NDArray:
    """Experiments overrule correlation: u is no cause of v if u alone moved far, and v stood still.

    Without this, any dependence that the model leaves between two effects of one cause would
    outweigh every experiment, since it grows with the rows and an experiment's weight does not.
    """
    batches, variable = readings.batches, readings.variable
    real = (readings.state < 0) & ~readings.steady[variable]

    def slopes_in(b: int) -> tuple[Floats, Floats]:
        """The slope of each column on each row, and its squared standard error."""
        own = centred[:, batches.starts[b] : batches.starts[b + 1]]
        gram = own @ own.T
        squares = np.diag(gram)[:, None] + 1e-9
        return gram / squares, (squares.T / squares - (gram / squares) ** 2) / max(
            own.shape[1] - 2, 1
        )

    usual, doubt = slopes_in(batches.reference)
    related = usual**2 > 9 * doubt
    found = [np.empty((0, 4), np.int64)]
    moved = (abs(shifts) > _MOVED * errors) & ~readings.steady[variable, None]
    for b in np.flatnonzero(moved[real].any(axis=0)).tolist():
        foretold = abs(usual * shifts[:, b, None])
        still = (abs(shifts[:, b]) < _UNMOVED * errors[:, b]) & ~batches.forced[variable, b] & real
        movers = moved[:, b, None] & related
        # Another mover that goes with v could have cancelled the effect.
        alone = (foretold * movers).sum(axis=0) - foretold < foretold / 4
        pairs = movers & still & alone & (foretold > _FORETOLD * errors[:, b]) & related
        pairs &= (real & ~readings.assumed[variable, b])[:, None]
        if pairs.any():
            slopes, own_doubt = slopes_in(b)
            unchanged = ((slopes - usual) ** 2 < 16 * (doubt + own_doubt)) & (
                usual**2 > 4 * own_doubt
            )
            u, v = np.nonzero(pairs)
            plain = ~unchanged[u, v] | (foretold[u, v] > 2 * _RESPONSE)
            found.append(np.column_stack([np.full(len(u), b), variable[u], variable[v], plain]))
    cases = np.vstack(found)
    # So could a side effect of an ordinary size, which leaves the slope as it was. It would hardly
    # do so in two different experiments.
    kinds = np.unique(batches.forced, axis=1, return_inverse=True)[1].ravel()
    pair = cases[:, 1] * len(batches.forced) + cases[:, 2]
    seen = np.unique(pair * len(kinds) + kinds[cases[:, 0]]) // len(kinds)
    return cases[(cases[:, 3] > 0) | np.isin(pair, seen[1:][np.diff(seen) == 0]), :3]
