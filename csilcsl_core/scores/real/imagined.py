"""Imagined batches of real values, and how well each family would predict them.

A graph is imagined as straight lines with normal noise, with slopes drawn from their posterior. A
batch matters only through its means and its sums of products, so these are drawn in place of its
rows (Bartlett's decomposition), and the cost does not grow with its size.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.forcings import FREE, SPREAD, Forcings
from csilcsl_core.scores.keys import PARENTS, Keys, child_of
from csilcsl_core.support.kernels import add_in_any_order, kernel

from .fit import PRIOR_SQUARES, Room, factorise, fit_terms, hit_density, marginal
from .model import Arrays, Model

_USUAL_PUSH = 1.5  # spreads by which forcing moves a mean, until some batch has shown it


class _Lines(NamedTuple):
    """The fit of each term of each family's child, padded to one width."""

    starts: Keys  # where each family's lines begin
    child: Keys
    counts: Keys  # [line, 2]: how many of its terms vary, and how many there are
    used: Keys
    slopes: Floats  # the intercept follows the terms
    covariance: Floats
    noise: Floats
    soft: Floats
    gram: Floats  # R, with the child last
    rows: Floats
    so_far: Floats  # the likelihood of those rows


class _Laboratory(NamedTuple):
    drift: Floats
    reach: Floats
    side_effect_rate: float
    weight: float  # of a new row
    softness: float  # the chance that a forced variable keeps its parents


class NormalPredictive:
    """See `Predictive`."""

    def __init__(self, model: Model, arrays: Arrays, keys: Keys) -> None:
        self._model, readings = model, model.readings
        terms, _, between = arrays
        self._lines = lines = _fitted(model, arrays, keys)
        tested = (arrays[1].forced[lines.child] > 0) & (lines.counts[:, 0] > 0)
        telling = tested & (abs(lines.soft - 0.5) > 0.45)
        _, first = np.unique(lines.child[telling], return_index=True)
        softness = (lines.soft[telling][first].sum() + 0.1) / (len(first) + 1)
        weight = float(model.weights.max())
        self._laboratory = _Laboratory(
            terms.drift, terms.reach, between.side_effect_rate, weight or 1.0, softness
        )
        forced = model.batches.forced[readings.variable] & (readings.state < 0)[:, None]
        self._push = (
            float(np.median(abs(model.shifts.means[forced]))) if forced.any() else _USUAL_PUSH
        )
        self._at_level = cache(readings.at_level)
        self._plans: dict[bytes, Floats] = {}

    def log_probabilities(
        self, graph: Keys, judged: Keys, forcings: Forcings, rng: np.random.Generator
    ) -> Floats:
        lines, count = self._lines, len(self._model.readings.variable)
        result = np.zeros((len(forcings.rows), len(lines.starts) - 1))
        width = lines.used.shape[1] + 1
        slopes, means = rng.standard_normal((count, width)), rng.standard_normal((count, 2))
        soft = rng.random() < self._laboratory.softness
        for rows in np.unique(forcings.rows).tolist():
            same = forcings.rows == rows
            # Observing comes first: whatever an experiment does not reach is copied from there.
            laws = self._forced_laws(forcings.levels[same])
            found = np.zeros((len(laws), result.shape[1]))
            noises = _scatter(count, rows - 1, rng)
            _imagine(
                graph, judged, lines, self._laboratory, laws, soft, float(rows),
                _Draws(slopes, means, noises), _Scratch.of(count, noises.shape[1], width), found,
            )  # fmt: skip
            result[same] = found[1:]
        return result

    def _forced_laws(self, levels: Keys) -> Floats:
        """As [experiment, term, (mean, spread)], after one that only observes. NaN: not forced."""
        readings = self._model.readings
        if (key := levels.tobytes()) not in self._plans:
            laws = np.full((len(levels) + 1, len(readings.variable), 2), np.nan)
            for experiment, v in zip(*np.nonzero(levels != FREE), strict=True):
                own, level = readings.variable == v, int(levels[experiment, v])
                if level == SPREAD:
                    moves = (readings.state[own] < 0) | readings.steady[v]
                    law = -self._push * moves, ~readings.steady[readings.variable[own]]
                else:
                    law = self._at_level(int(v), level)
                laws[experiment + 1, own] = np.transpose(law)
            self._plans[key] = laws
        return self._plans[key]


def _fitted(model: Model, arrays: Arrays, keys: Keys) -> _Lines:
    (terms, within, _), variable = arrays, model.readings.variable
    family, child = (part.copy() for part in np.nonzero(variable == child_of(keys)[:, None]))
    masks = keys[family] & PARENTS
    straight = terms.parents[: terms.straight]
    usable = (straight & ~(masks | straight[child])[:, None] == 0) & terms.offered[
        child, : terms.straight
    ]
    usable &= ~terms.steady[child, None]
    usable &= usable.cumsum(axis=1) <= len(Room.of(0).used) - 2
    counts = np.column_stack(
        [(usable & ~terms.steady[: terms.straight]).sum(axis=1), usable.sum(axis=1)]
    )
    count, width = len(child), int(counts.max(initial=0)) + 1
    lines = _Lines(
        np.searchsorted(family, np.arange(len(keys) + 1)), child, counts,
        np.zeros((count, width), np.int64), np.zeros((count, width)),
        np.zeros((count, width, width)), np.zeros(count), np.zeros(count),
        np.zeros((count, width, width)), np.zeros(count), np.zeros(count),
    )  # fmt: skip
    room, found = Room.of(len(model.means)), np.empty((1, 1))
    for line, size in enumerate(counts[:, 1].tolist()):
        if terms.steady[child[line]]:
            continue
        fit_terms(child[line : line + 1], masks[line : line + 1], *arrays, room, found)
        lines.used[line, :size] = room.used[:size]
        lines.slopes[line, : size + 1] = room.slopes[: size + 1]
        lines.covariance[line, : size + 1, : size + 1] = room.covariance[: size + 1, : size + 1]
        lines.noise[line], lines.soft[line] = room.report
    # A line's own terms, then its child, then padding that nothing reads.
    members = lines.used.copy()
    members[np.arange(count), counts[:, 0]] = child
    forced = within.forced[child]
    cut = (forced > 0) & (lines.soft < 0.5)
    rows, columns = members[:, :, None], members[:, None, :]
    taken = within.grams[forced[:, None, None], rows, columns] * cut[:, None, None]
    lines.gram[:] = within.grams[0, rows, columns] - taken + PRIOR_SQUARES * np.eye(width)
    lines.rows[:] = within.rows[0] - within.rows[forced] * cut
    _fill_so_far(lines, np.empty((width, width)))
    return lines


def _scatter(count: int, freedom: int, rng: np.random.Generator) -> Floats:
    """A matrix whose rows have the sums of products of `freedom` standard normal rows."""
    width = min(count, freedom)
    factor = np.tril(rng.standard_normal((count, width)))
    factor[range(width), range(width)] = np.sqrt(rng.chisquare(freedom - np.arange(width)))
    return factor


class _Draws(NamedTuple):
    slopes: Floats
    means: Floats  # [term, 2]: for sampling, and for drift
    noises: Floats


class _Scratch(NamedTuple):
    values: Floats
    means: Floats  # [2, term]: as they are, and as read
    gram: Floats
    factor: Floats
    slopes: Floats
    reached: NDArray[np.bool_]

    @classmethod
    def of(cls, count: int, depth: int, width: int) -> "_Scratch":
        return cls(
            np.zeros((count, depth)),
            np.zeros((2, count)),
            np.empty((count, count)),
            np.empty((width, width)),
            np.zeros((count, width)),
            np.zeros(count, np.bool_),
        )


@kernel
def _fill_so_far(lines: _Lines, factor: NDArray) -> None:
    for line in range(len(lines.child)):
        p = lines.counts[line, 0]
        for i in range(p + 1):
            for j in range(i + 1):
                factor[i, j] = lines.gram[line, i, j]
        factorise(factor, p + 1)
        lines.so_far[line] = marginal(factor, p, p, lines.rows[line])


@kernel
def _imagine(
    graph: NDArray,
    judged: NDArray,
    lines: _Lines,
    laboratory: _Laboratory,
    laws: NDArray,
    soft: bool,
    rows: float,
    draws: _Draws,
    room: _Scratch,
    found: NDArray,
) -> None:
    for f in graph:
        for line in range(lines.starts[f], lines.starts[f + 1]):
            _draw_slopes(line, lines, draws, room)
    for trial in range(len(laws)):
        for f in graph:
            for line in range(lines.starts[f], lines.starts[f + 1]):
                _draw_term(line, lines, laboratory, laws[trial], soft, rows, draws, room)
        for s in range(len(room.gram)):
            for t in range(len(room.gram)):
                room.gram[s, t] = np.nan
        for f in judged:
            differs = trial == 0
            for line in range(lines.starts[f], lines.starts[f + 1]):
                differs |= room.reached[lines.child[line]]
                for i in range(lines.counts[line, 1]):
                    differs |= room.reached[lines.used[line, i]]
            found[trial, f] = 0.0 if differs else found[0, f]
            for line in range(lines.starts[f], lines.starts[f + 1] if differs else 0):
                forced = laws[trial, lines.child[line], 0] == laws[trial, lines.child[line], 0]
                if lines.noise[line] and (soft or not forced):
                    found[trial, f] += _predict(line, lines, laboratory, forced, rows, room)


@kernel
def _draw_slopes(line: int, lines: _Lines, draws: _Draws, room: _Scratch) -> None:
    child, size = lines.child[line], lines.counts[line, 1] + 1
    for i in range(size):
        for j in range(i + 1):
            room.factor[i, j] = lines.covariance[line, i, j]
    factorise(room.factor, size)
    for i in range(size):
        room.slopes[child, i] = lines.slopes[line, i]
        for j in range(i + 1):
            room.slopes[child, i] += room.factor[i, j] * draws.slopes[child, j]


@kernel
def _draw_term(
    line: int,
    lines: _Lines,
    laboratory: _Laboratory,
    laws: NDArray,
    soft: bool,
    rows: float,
    draws: _Draws,
    room: _Scratch,
) -> None:
    child, size, values = lines.child[line], lines.counts[line, 1], room.values
    mean, width = room.slopes[child, size], math.sqrt(lines.noise[line])
    room.reached[child] = forced = laws[child, 0] == laws[child, 0]
    if forced:
        mean = laws[child, 0]
        size, width = (size, width) if soft else (0, laws[child, 1])
    mean += width * draws.means[child, 0] / math.sqrt(rows)
    for k in range(values.shape[1]):
        values[child, k] = width * draws.noises[child, k]
    for i in range(size):
        parent, slope = lines.used[line, i], room.slopes[child, i]
        room.reached[child] |= room.reached[parent]
        mean += slope * room.means[0, parent]
        for k in range(values.shape[1]):
            values[child, k] += slope * values[parent, k]
    room.means[0, child] = mean
    drift = laboratory.drift[child] * draws.means[child, 1]
    room.means[1, child] = mean + drift * (lines.noise[line] > 0)


@kernel
def _predict(
    line: int, lines: _Lines, laboratory: _Laboratory, forced: bool, rows: float, room: _Scratch
) -> float:
    child, (p, size) = lines.child[line], (lines.counts[line, 0], lines.counts[line, 1])
    used, factor = lines.used[line], room.factor
    for i in range(p + 1):
        s = used[i] if i < p else child
        for j in range(i + 1):
            t = used[j] if j < p else child
            if room.gram[s, t] != room.gram[s, t]:
                product = 0.0
                for k in range(room.values.shape[1]):
                    product = add_in_any_order(product, room.values[s, k] * room.values[t, k])
                room.gram[s, t] = room.gram[t, s] = laboratory.weight * product
            factor[i, j] = lines.gram[line, i, j] + room.gram[s, t]
    factorise(factor, p + 1)
    weight = lines.rows[line] + laboratory.weight * (rows - 1)
    total = marginal(factor, p, p, weight) - lines.so_far[line]
    if forced:
        return total
    means, slopes = room.means[1], lines.slopes[line]
    error, variance = means[child], lines.noise[line] / rows + laboratory.drift[child] ** 2
    for i in range(size + 1):
        mean = means[used[i]] if i < size else 1.0
        error -= slopes[i] * mean
        variance += (slopes[i] * laboratory.drift[used[i]]) ** 2 if i < p else 0.0
        for j in range(size + 1):
            variance += mean * lines.covariance[line, i, j] * (means[used[j]] if j < size else 1.0)
    wide, rate = laboratory.reach[child] ** 2 + variance, laboratory.side_effect_rate
    regular = (1 - rate) * math.exp(-(error**2) / variance / 2) / math.sqrt(variance)
    return total + math.log(regular + rate * hit_density(error, wide))
