"""The likelihood of one term given a family's parents, in three parts.

*Within batches*, it is the marginal likelihood of a linear regression under the normal-Wishart
prior (Geiger and Heckerman 2002; Kuipers, Moffa and Heckerman 2014). With R the sums of products
plus t on the diagonal, n rows, and p terms of which k are straight, and a = PRIOR_ROWS + k:

    ln Γ((n + a) / 2) − ln Γ(a / 2) + (a + p) ln t / 2 − ln |R_parents| / 2
                                    − (n + a) ln R_child|parents / 2 − n ln π / 2

Where the child was forced it was either cut from its parents, or kept them and was only pushed.

*Between batches*, each batch's mean lies where the slopes put it, give or take sampling and
drift, or else it was hit directly and lies anywhere. A Kalman filter takes the batches in turn,
so that they sharpen the slopes too. An experiment thus gives a few nats here, whatever its size.

*A batch with other settings* may have another gain or noise, which a setting among the parents
explains.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.keys import Keys
from csilcsl_core.support.kernels import kernel

PRIOR_ROWS, PRIOR_SQUARES = 4.0, 2.0
MOST_TERMS = 96
SOFT = 0.3  # the prior chance that a forced variable keeps its parents
_SLOPE_DOUBT = 0.1  # a slope holds from batch to batch to within this share
# Past this many spreads no slope is known, and a cause is this likely to move its child anyhow.
_SEEN, _MOVED_ANYHOW = 3.0, 0.7
_HITS_SEEN = 0.5  # how quickly a variable that was hit once is expected to be hit again
_RESCALED_ANYWAY = 0.002  # the chance that a spread changes with a setting that is no parent
_LOG_PI, _LOG_TAU = math.log(math.pi), math.log(math.tau)


class Terms(NamedTuple):
    """Which terms a child may use. The straight ones come first, in the order of the variables."""

    parents: Keys  # the mask of the variables that each term is made from
    straight: int
    steady: NDArray[np.bool_]
    offered: NDArray[np.bool_]  # [straight term as a child, term]
    drift: Floats
    reach: Floats  # how far each child moves when something hits it


class Rescalings(NamedTuple):
    entries: Keys  # rows of (child, which of `grams`, the mask of the settings that differ there)
    grams: Floats  # of single batches. The last is the reference's.
    rows: Floats


class Within(NamedTuple):
    grams: Floats  # [0]: all batches' sums of products. Later ones: those of some batches.
    rows: Floats  # the weight of the rows in each of `grams`
    forced: Keys  # for each child, which of `grams` holds the batches that force it, or 0
    soft: NDArray[np.bool_]  # whether forcing may have left it its parents
    rescalings: Rescalings


class Between(NamedTuple):
    means: Floats  # [batch, term]
    sizes: Floats
    turns: Keys  # [child, turn]: the batches that do not force it, most ordinary first, then -1
    side_effect_rate: float
    forced: NDArray[np.bool_]  # [batch, straight term]
    goes_with: NDArray[np.bool_]  # [child, straight term]: they do so within batches
    follows: NDArray[np.bool_]  # [child, straight term]: the child moved when that was forced


class Room(NamedTuple):
    used: Keys  # the terms of the fit in hand
    factors: Floats  # two Cholesky factors
    slopes: Floats
    covariance: Floats  # of the slopes
    vectors: Floats
    hits: Floats  # for each batch, the chance that it hit the child directly
    report: Floats  # the noise variance, and the chance that forcing was soft

    @classmethod
    def of(cls, batches: int) -> "Room":
        size = MOST_TERMS + 2
        return cls(
            np.empty(size, np.int64),
            np.empty((2, size, size)),
            np.empty(size),
            np.empty((size, size)),
            np.empty((2, size)),
            np.zeros(batches),
            np.zeros(2),
        )


@kernel
def fit_terms(
    children: NDArray,
    masks: NDArray,
    terms: Terms,
    within: Within,
    between: Between,
    room: Room,
    found: NDArray,
) -> None:
    """Fill `found` [family, 2] with each child term's log likelihood: straight, and with shapes.

    `room` is left with the last fit: its varying terms, then its settings, then the intercept.
    """
    used, parents, offered = room.used, terms.parents, terms.offered
    for f in range(len(children)):
        child, fitted = children[f], -1
        for shaped in range(found.shape[1]):
            # The child's own earlier terms come with it: a label's states exclude each other.
            allowed, size, straight, varying = masks[f] | parents[child], 0, 0, 0
            for steady in range(2):
                for t in range(len(parents) if shaped else terms.straight):
                    if (
                        parents[t] & ~allowed == 0
                        and offered[child, t]
                        and terms.steady[t] == steady
                        and size < MOST_TERMS
                    ):
                        used[size] = t
                        size += 1
                        straight += t < terms.straight and not steady
                varying = varying if steady else size
            if size == fitted:
                found[f, 1] = found[f, 0]
                continue
            fitted = size
            total = _within(child, varying, straight, within, room)
            total += _rescalings(child, masks[f], varying, within.rescalings, room)
            found[f, shaped] = total + _between(child, varying, size, terms, between, room)


@kernel
def factorise(factor: NDArray, size: int) -> None:
    """Replace the lower triangle of a positive definite matrix by its Cholesky factor."""
    for i in range(size):
        for j in range(i + 1):
            total = factor[i, j]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = total / factor[j, j] if j < i else math.sqrt(max(total, 1e-6))


@kernel
def marginal(factor: NDArray, p: int, straight: int, rows: float) -> float:
    """The formula above, from the Cholesky factor of R, which has the child last."""
    a, volume = PRIOR_ROWS + straight, 1.0
    for i in range(p):
        volume *= factor[i, i] / math.sqrt(PRIOR_SQUARES)
    gammas = math.lgamma((rows + a) / 2) - math.lgamma(a / 2)
    constants = (a * math.log(PRIOR_SQUARES) - rows * _LOG_PI) / 2
    return gammas + constants - math.log(volume) - (rows + a) * math.log(factor[p, p])


@kernel
def hit_density(error: float, variance: float) -> float:
    """Of the shift that a direct hit causes: Student's t on 4 degrees of freedom, times √2π."""
    base = 1 + error * error / variance / 4
    return 0.94 / (base * base * math.sqrt(base * variance))


@kernel
def _within(child: int, p: int, straight: int, within: Within, room: Room) -> float:
    used, grams, forced = room.used, within.grams, within.forced[child]
    cut = soft = -np.inf
    for kept in range(2 if forced and within.soft[child] else 1):
        factor, taken = room.factors[kept], 0.0 if kept or not forced else 1.0
        for i in range(p + 1):
            s = used[i] if i < p else child
            for j in range(i + 1):
                t = used[j] if j < p else child
                factor[i, j] = grams[0, s, t] - taken * grams[forced, s, t]
            factor[i, i] += PRIOR_SQUARES
        factorise(factor, p + 1)
        value = marginal(factor, p, straight, within.rows[0] - taken * within.rows[forced])
        cut, soft = (cut, value) if kept else (value, soft)
    total, rows = cut, within.rows[0]
    if forced:
        alone = room.covariance
        alone[0, 0] = math.sqrt(grams[forced, child, child] + PRIOR_SQUARES)
        cut += marginal(alone, 0, 0, within.rows[forced]) + math.log(1 - SOFT)
        soft += math.log(SOFT)
        total = max(cut, soft) + math.log1p(math.exp(-abs(cut - soft)))
        rows -= within.rows[forced] * (cut >= soft)
    factor, inverse = room.factors[int(soft > cut)], room.factors[int(soft <= cut)]
    noise = factor[p, p] ** 2 / (rows + PRIOR_ROWS + straight - 2)
    room.report[0], room.report[1] = noise, math.exp(soft - total)

    for i in range(p):
        inverse[i, i] = 1 / factor[i, i]
        for j in range(i):
            value = 0.0
            for k in range(j, i):
                value -= factor[i, k] * inverse[k, j]
            inverse[i, j] = value * inverse[i, i]
    for i in range(p):
        room.slopes[i] = 0.0
        for k in range(i, p):
            room.slopes[i] += inverse[k, i] * factor[p, k]
        for j in range(i + 1):
            value = 0.0
            for k in range(i, p):
                value += inverse[k, i] * inverse[k, j]
            room.covariance[i, j] = room.covariance[j, i] = noise * value
    return total


@kernel
def _rescalings(child: int, mask: int, p: int, batches: Rescalings, room: Room) -> float:
    """What it costs that the child's gain or noise differs in batches with other settings."""
    entries, total, usual_gain, usual_noise = batches.entries, 0.0, 0.0, 0.0
    for entry in range(len(entries)):
        if entries[entry, 0] != child:
            continue
        if not usual_noise:
            usual_gain, usual_noise, _ = _gain_and_noise(child, p, -1, batches, room)
        gain, noise, signal = _gain_and_noise(child, p, entries[entry, 1], batches, room)
        ratio, rows = noise / usual_noise, batches.rows[entries[entry, 1]]
        misfit = signal * max(abs(gain - usual_gain) - _SLOPE_DOUBT, 0) ** 2 / usual_noise
        changed = rows * (ratio + misfit - 1 - math.log(ratio)) / 2 - math.log(rows + 1)
        chance = 0.5 if mask & entries[entry, 2] else _RESCALED_ANYWAY
        same = (1 - chance) * math.exp(-max(changed, 0))
        total += math.log(same + chance * math.exp(min(changed, 0)))
    return total


@kernel
def _gain_and_noise(
    child: int, p: int, part: int, batches: Rescalings, room: Room
) -> tuple[float, float, float]:
    """In one batch: the best factor on all slopes, the variance left, and the signal's."""
    gram, rows, used, slopes = batches.grams[part], batches.rows[part], room.used, room.slopes
    signal, agreed = 1e-9, 0.0
    for i in range(p):
        agreed += slopes[i] * gram[used[i], child]
        for j in range(p):
            signal += slopes[i] * slopes[j] * gram[used[i], used[j]]
    noise = max(gram[child, child] - agreed**2 / signal, 0) / rows + 1e-6
    return agreed / signal, noise, signal / rows


@kernel
def _between(child: int, p: int, size: int, terms: Terms, between: Between, room: Room) -> float:
    used, slopes, covariance = room.used, room.slopes, room.covariance
    means, gains = room.vectors[0], room.vectors[1]
    wide, rate = terms.reach[child] ** 2, between.side_effect_rate
    for i in range(p, size + 1):
        slopes[i] = 0.0
        for j in range(i):
            covariance[i, j] = covariance[j, i] = 0.0
        covariance[i, i] = wide if i < size else 1e4
    total, hits = 0.0, 0.0
    for turn in range(between.turns.shape[1]):
        batch = between.turns[child, turn]
        if batch < 0:
            break
        means[size] = 1.0
        variance = room.report[0] / between.sizes[batch] + terms.drift[child] ** 2
        pushed = False
        for i in range(size):
            t = used[i]
            means[i] = between.means[batch, t]
            if i < p and t < terms.straight:
                if abs(means[i]) > _SEEN:
                    pushed |= between.forced[batch, t] or between.follows[child, t]
                # Two variables that move together may both be effects of what was forced.
                known = between.forced[batch, t] or between.goes_with[child, t]
                means[i] = means[i] if known else min(max(means[i], -_SEEN), _SEEN)
                variance += slopes[i] ** 2 * (terms.drift[t] ** 2 + (_SLOPE_DOUBT * means[i]) ** 2)
        error = between.means[batch, child]
        for i in range(size + 1):
            error -= slopes[i] * means[i]
            value = 0.0
            for j in range(size + 1):
                value += covariance[i, j] * means[j]
            gains[i] = value
            variance += value * means[i]
        chance = _MOVED_ANYHOW if pushed else (_HITS_SEEN + hits) / (_HITS_SEEN / rate + turn)
        regular = (1 - chance) * math.exp(-(error**2) / variance / 2) / math.sqrt(variance)
        hit = chance * hit_density(error, wide + variance)
        total += math.log(regular + hit) - _LOG_TAU / 2
        room.hits[batch] = 0.0 if pushed else hit / (regular + hit)
        hits += room.hits[batch]
        step = (regular / (regular + hit) if turn else 1.0) / variance
        for i in range(size + 1):
            slopes[i] += gains[i] * step * error
            value = gains[i] * step
            for j in range(size + 1):
                covariance[i, j] -= value * gains[j]
    return total
