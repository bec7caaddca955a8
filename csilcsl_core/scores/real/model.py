"""All that the score knows about some columns, gathered once and laid out for its kernel."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.keys import Keys

from .fit import Between, Rescalings, Terms, Within
from .readings import Readings
from .shapes import Shapes
from .shifts import Shifts

_SHAPE_SIZE = 0.4  # how large a curve is expected to be, beside a straight slope
_LEAST_REACH = 1.5
_ROWS_TO_WANDER, _SORTED = 50, 0.1
_STIRRED, _MAY_BE_RESCALED, _RESCALED = 2.0, 1.5, 4.0  # standard errors
_ROWS_FOR_A_RESCALING = 200  # more would show up differences that mean nothing


Arrays = tuple[Terms, Within, Between]


class Model:
    """The terms of `columns` with their batches. `arrays` lays out any choice of the batches."""

    def __init__(self, data: Dataset, columns: Keys) -> None:
        self.readings = readings = Readings.of(data, columns)
        self.batches = batches = readings.batches
        self.shifts = Shifts.of(readings, len(data.variables))
        # A batch with another gain would blur the slopes of all the others.
        self.apart = self.shifts.rescaled.max(axis=0, initial=0) > _RESCALED
        sizes = np.where(self.apart, 1, batches.sizes)
        self.weights = batches._replace(starts=np.cumsum([0, *sizes])).weights * ~self.apart
        # Drawn values add no knowledge, though they fill rows.
        self.gap_weight = float(np.mean(readings.present**2))
        self.weights *= self.gap_weight
        self.shapes = Shapes.of(readings, self.weights)
        terms = np.vstack([readings.terms, _SHAPE_SIZE * self.shapes.terms])
        means = batches.means(terms)
        self._centred = terms - batches.spread(means)
        self.means = np.ascontiguousarray((means - means[:, [batches.reference]]).T)

    def arrays(self, chosen: NDArray[np.bool_]) -> Arrays:
        return self._terms(chosen), self._within(chosen), self._between(chosen)

    def refuted(self, chosen: NDArray[np.bool_]) -> Keys:
        """For each variable, the mask of those that are ruled out as its causes.

        Forcing a variable does not rule it out as a stand-in for a hidden cause. That is asked by
        choosing the other batches, the reference among them.
        """
        batch, cause, child = self.shifts.refuted.T
        holds = chosen[batch] | ~(
            self.batches.forced[cause, batch] & chosen[self.batches.reference]
        )
        masks = np.zeros(len(self.readings.steady), np.int64)
        np.bitwise_or.at(masks, child[holds], 1 << cause[holds])
        return masks

    @cached_property
    def idle(self) -> NDArray[np.bool_]:
        """As [child, term]: the settings' terms that changed without moving the child's mean."""
        shifts = self.shifts
        changed = abs(self.means[:, : len(shifts.means)]) > 1e-6
        moved = abs(self.means.T[: len(shifts.means)]) > _STIRRED * shifts.errors
        return self.readings.steady[self.readings.variable] & ~(moved @ changed)

    @cached_property
    def wandering(self) -> Floats:
        """For each pair, how many times likelier a chance correlation is than in independent rows.

        Variables that wander slowly from row to row go together by accident (Bartlett 1935). A
        table that is sorted by some column only looks so.
        """
        readings, batches = self.readings, self.batches
        own = slice(*batches.starts[batches.reference : batches.reference + 2])
        terms, found = readings.terms[:, own], np.ones((len(readings.real), len(readings.real)))
        steps = np.diff(terms)
        rises, falls = (steps > 0).sum(axis=1), (steps < 0).sum(axis=1)
        real, changes = readings.state < 0, rises + falls
        is_sorted = (changes > 0) & np.where(
            real, np.minimum(rises, falls) <= _SORTED * changes, changes <= 2
        )
        if terms.shape[1] < _ROWS_TO_WANDER or is_sorted.any():
            return found
        power = abs(np.fft.rfft(terms[real])[:, 1:]) ** 2
        power /= power.sum(axis=1, keepdims=True) + 1e-9
        weighed = power.shape[1] * self.weights[batches.reference] * power @ power.T
        # The spectra of a related pair are alike, which alone doubles this.
        found[np.ix_(readings.variable[real], readings.variable[real])] = np.maximum(weighed / 3, 1)
        np.fill_diagonal(found, 1)
        return found

    @cached_property
    def _reach(self) -> Floats:
        free = ~self.batches.forced[self.readings.variable]
        return np.maximum(abs(self.shifts.means * free).max(axis=1) / 2, _LEAST_REACH)

    def _terms(self, chosen: NDArray[np.bool_]) -> Terms:
        variable, shapes = self.readings.variable, self.shapes
        count = len(variable)
        parents = np.concatenate([1 << variable, shapes.parents])
        straight = (variable[:, None] != variable) | np.tri(count, k=-1, dtype=np.bool_)
        offered = np.hstack([straight & ~self.idle, shapes.offered])
        offered &= self.refuted(chosen)[variable, None] & parents == 0
        offered[:, count:] &= parents[:count, None] & shapes.parents == 0
        steady = np.append(self.readings.steady[variable], np.zeros(len(shapes.parents), np.bool_))
        return Terms(parents, count, steady, offered, self.shifts.drift, self._reach)

    def _within(self, chosen: NDArray[np.bool_]) -> Within:
        batches, readings = self.batches, self.readings
        weights = self.weights * chosen * (batches.sizes > 1)
        tested = np.flatnonzero((batches.forced @ weights > 0) & ~readings.steady)
        parts = np.vstack([weights, weights * batches.forced[tested]])
        forced = np.zeros(len(batches.forced), np.int64)
        forced[tested] = 1 + np.arange(len(tested))
        entries, batch, grams, rows = self._rescalings
        return Within(
            self._grams(parts),
            parts @ (batches.sizes - 1),
            forced[readings.variable],
            readings.state < 0,
            Rescalings(entries[chosen[batch]], grams, rows),
        )

    @cached_property
    def _rescalings(self) -> tuple[Keys, Keys, Floats, Floats]:
        """The entries of `Rescalings` for all batches, each entry's batch, and the other fields."""
        batches, altered = self.batches, self.shifts.altered
        child, batch = np.nonzero(self.shifts.rescaled > _MAY_BE_RESCALED)
        kept, place = np.unique(batch, return_inverse=True)
        settings = (1 << np.arange(len(altered))) @ altered
        kept = np.append(kept, batches.reference)
        gentle = 1 / (1 + batches.sizes / _ROWS_FOR_A_RESCALING)
        parts = gentle * (kept[:, None] == np.arange(len(gentle)))
        entries = np.column_stack([child, place, settings[batch]])
        return entries, batch, self._grams(parts), parts @ (batches.sizes - 1)

    def _grams(self, weights: Floats) -> Floats:
        """Sums of products, for each row of weights of the batches."""
        large, grams = self._large_grams
        found = np.tensordot(weights[:, large], grams, 1)
        for gram, small in zip(found, weights * ~large * (self.batches.sizes > 1), strict=True):
            if small.any():
                of_row = self.batches.spread(small)
                own = self._centred[:, of_row > 0]
                gram += own * of_row[of_row > 0] @ own.T
        return found

    @cached_property
    def _large_grams(self) -> tuple[NDArray[np.bool_], Floats]:
        """Those of a small batch would take more memory than its rows."""
        count, starts = len(self._centred), self.batches.starts
        large = self.batches.sizes >= count / 2
        parts = (self._centred[:, starts[b] : starts[b + 1]] for b in np.flatnonzero(large))
        return large, np.array([own @ own.T for own in parts]).reshape(large.sum(), count, count)

    def _between(self, chosen: NDArray[np.bool_]) -> Between:
        batches, means = self.batches, self.shifts.means
        free = ~batches.forced[self.readings.variable] & chosen
        # The reference may be the odd one out, as when all treatments share a solvent.
        weights = np.sqrt(batches.sizes) * free
        ranked = np.argsort(means, axis=1)
        running = np.take_along_axis(weights, ranked, axis=1).cumsum(axis=1)
        middle = (running < running[:, -1:] / 2).sum(axis=1, keepdims=True)
        usual = np.take_along_axis(means, np.take_along_axis(ranked, middle, axis=1), axis=1)
        turns = np.argsort(np.where(free, abs(means - usual), np.inf), axis=1, kind="stable")
        turns[~np.take_along_axis(free, turns, axis=1)] = -1
        forced = np.ascontiguousarray(batches.forced[self.readings.variable].T)
        follows = (self.shifts.moved & chosen) @ forced
        sizes, rate = batches.sizes.astype(float), self.shifts.side_effect_rate
        return Between(self.means, sizes, turns, rate, forced, self.shifts.goes_with, follows)
