"""The score for tables that hold real values. docs/real-values.md explains it at length.

    readings   the columns as numbers, in `batches`, on good `scales`, after `completion`
    shifts     drift, side effects, and the edges that experiments rule out
    shapes     curves and products, where the rows hint at them
    model      all of these as sums of products
    fit        the likelihood of a family
    imagined   batches yet to be run, for the information gain
    remarks    what was found out about the experiments themselves

A child of labels keeps its table over its parents of labels, under the mixture score. Real parents
add what they gain in a regression of its states (Andrews, Ramsey and Cooper 2019), which equals
the gain the other way round: so the kinds of two variables do not decide a direction.
"""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.scores.components import Floats, mixed
from csilcsl_core.scores.keys import PARENTS, Keys, child_of, key_of, mask_of, unpack_masks
from csilcsl_core.scores.mixture import Mixture
from csilcsl_core.scores.score import Predictive, Score, Scorer
from csilcsl_core.support.kernels import in_threads

from .fit import Room, fit_terms
from .imagined import NormalPredictive
from .model import Model
from .remarks import remarks
from .screening import correlations

_FAMILIES_PER_JOB = 4000
_REFUTED_NATS = 10.0
_WEAK_NATS_PER_ROW, _MISFIT = 0.12, 0.07
_SHAPE_NATS = 15.0  # up to this, that a curve fits better one way round says nothing of direction
_IDLE_NATS = 2.5  # for a setting that did not move the child's mean: it may change only its noise
_NATS_PER_GAPPY_PARENT = 4.0


@dataclass(frozen=True)
class Auto(Mixture):
    """Regressions for a table with real values, and the mixture score for one of labels alone."""

    def scorer(self, data: Dataset, columns: Keys) -> Scorer:
        if _has_real_values(data):
            return RegressionScorer(self, data, columns)
        return super().scorer(data, columns)

    def rows_for_search(self, data: Dataset) -> float:
        return math.inf if _has_real_values(data) else super().rows_for_search(data)

    def rows_for_sum(self, data: Dataset, columns: Sequence[int]) -> NDArray[np.bool_]:
        if _has_real_values(data):
            return np.ones(len(data), np.bool_)
        return super().rows_for_sum(data, columns)

    def association(self, data: Dataset) -> Callable[[int], Floats]:
        return correlations(data) if _has_real_values(data) else super().association(data)


def _has_real_values(data: Dataset) -> bool:
    return bool(len(data) and data.real.any())


class RegressionScorer(Scorer):
    shares = np.full(2, 0.5)  # straight lines alone, and with shapes

    def __init__(self, score: Score, data: Dataset, columns: Keys) -> None:
        super().__init__(score, data, columns)
        self.model = Model(data, columns)
        self._real = mask_of(np.flatnonzero(data.real[columns]))
        self._choose(np.ones(len(self.model.batches.sizes), np.bool_))
        self._leanings, self._misfits = self._shape_costs()

    def within(self, conditions: NDArray[np.bool_]) -> Scorer:
        part = copy.copy(self)
        part._choose(conditions[self.model.batches.condition])
        return part

    def log_likelihoods(self, keys: Keys) -> Floats:
        children, masks = child_of(keys), keys & PARENTS
        found = self._regressions(children, masks)
        parents = unpack_masks(masks, len(self.columns))
        found[:, 1] -= (parents * self._leanings[children]).sum(axis=1)
        found -= (parents * self._misfits[children]).sum(axis=1, keepdims=True)
        labels = (self._real >> children & 1 == 0) & ~self.model.readings.steady[children]
        if labels.any():
            among = masks[labels] & ~self._real
            tables, of_key = np.unique(key_of(children[labels], among), return_inverse=True)
            scores = mixed(self._tables.log_likelihoods(tables), self._tables.shares)
            rest = scores[:, None] - self._regressions(child_of(tables), tables & PARENTS)
            found[labels] += rest[of_key]
        doubts = _REFUTED_NATS * np.bitwise_count(masks & self._refuted[children])
        doubts += _IDLE_NATS * np.bitwise_count(masks & self._idle[children])
        return found - (doubts + self._gap_costs(keys))[:, None]

    def predictive(self, keys: Keys, components: Keys) -> Predictive:
        return NormalPredictive(self.model, self.arrays, keys)

    def remarks(self, graph: Keys) -> Iterable[str]:
        return remarks(self.data, self.columns, self.model, self.arrays, graph)

    def _choose(self, batches: NDArray[np.bool_]) -> None:
        self._chosen, self._refuted = batches, self.model.refuted(batches)
        self.arrays = self.model.arrays(batches)
        self.__dict__.pop("_tables", None)

    @cached_property
    def _idle(self) -> Keys:
        """For each child, the mask of the settings none of whose terms it is offered."""
        readings, n = self.model.readings, len(self.columns)
        of_term = np.eye(n, dtype=np.bool_)[readings.variable]
        idle = ~(of_term.T @ ~self.model.idle @ of_term) & readings.steady
        return (idle << np.arange(n)).sum(axis=1)

    @cached_property
    def _tables(self) -> Scorer:
        data, readings, batches = self.data, self.model.readings, self.model.batches
        rows = batches.spread(self._chosen)
        codes = np.zeros((len(data.variables), rows.sum()), np.int16)
        codes[self.columns] = np.maximum(readings.codes[:, rows], 0)
        conditions = data.condition_of_row[batches.rows[rows]]
        return Mixture().scorer(
            Dataset(data.states, codes, data.conditions, conditions), self.columns
        )

    def _regressions(self, children: Keys, masks: Keys) -> Floats:
        """The sum over each child's terms. A setting has no causes among the rows' variables."""
        readings = self.model.readings
        own = (readings.variable == children[:, None]) & ~readings.steady[children, None]
        family, term = (np.ascontiguousarray(part) for part in np.nonzero(own))
        masks, fits = masks[family], np.empty((len(family), 2))

        def fit(first: int) -> None:
            part, room = slice(first, first + _FAMILIES_PER_JOB), Room.of(len(self._chosen))
            fit_terms(term[part], masks[part], *self.arrays, room, fits[part])

        list(in_threads(fit, range(0, len(family), _FAMILIES_PER_JOB)))
        found = np.zeros((len(children), 2))
        np.add.at(found, family, fits)
        return found

    def _shape_costs(self) -> tuple[Floats, Floats]:
        """As [child, parent]: what a curve's gain says of direction only in seeming, and misfit."""
        everyone = np.arange(len(self.columns))
        children, parents = np.nonzero(everyone[:, None] != everyone)
        straight, curved = np.zeros((2, len(everyone), len(everyone)))
        fits = self._regressions(children, 1 << parents)
        straight[children, parents] = (
            fits[:, 0] - self._regressions(everyone, 0 * everyone)[children, 0]
        )
        curved[children, parents] = np.diff(fits).clip(0)[:, 0]
        weak = straight + straight.T < 2 * _WEAK_NATS_PER_ROW * self.arrays[1].rows[0]
        most = curved.max(axis=1)
        return weak * (curved - curved.T).clip(0, _SHAPE_NATS), _MISFIT * np.sqrt(
            np.outer(most, most)
        )

    def _gap_costs(self, keys: Keys) -> Floats:
        """Chance patterns in the rows that are there are copied into the drawn ones."""
        present = self.model.readings.present
        if present.min() > 0.95:
            return np.zeros(len(keys))
        both = np.maximum(np.outer(present, present), 0.02)
        costs = _NATS_PER_GAPPY_PARENT * np.maximum(self.model.gap_weight / both - 1, 0)
        return (unpack_masks(keys & PARENTS, len(present)) * costs[child_of(keys)]).sum(axis=1)
