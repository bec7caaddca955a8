"""The score for tables that hold real values. docs/real-values.md explains it at length.

    readings   the columns as numbers, in `batches`, on good `scales`, after `completion`
    shifts     drift, side effects, and the edges that experiments rule out
    shapes     curves and products, where the rows hint at them
    model      all of these as sums of products
    fit        the likelihood of a family
    symmetry   why the fit of a curve gives no direction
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
from csilcsl_core.scores.families import Families
from csilcsl_core.scores.keys import (
    PARENTS,
    Keys,
    all_families,
    child_of,
    distinct,
    key_of,
    mask_of,
    offsets_of,
    unpack_masks,
)
from csilcsl_core.scores.mixture import Mixture
from csilcsl_core.scores.score import Predictive, Score, Scorer
from csilcsl_core.support.kernels import in_threads

from .fit import Room, fit_terms
from .imagined import NormalPredictive
from .model import Arrays, Model
from .remarks import remarks
from .screening import correlations
from .shifts import USUAL_WEAK_SHARE
from .symmetry import SetGains

_FAMILIES_PER_JOB = 4000
_EVEN = np.full(2, 0.5)
_REFUTED_NATS, _IDLE_NATS, _GAP_NATS = 10.0, 2.5, 5.0
# In a weak relation, a curve's better fit one way round is chance or tails, up to this much.
_WEAK_NATS_PER_ROW, _CHANCE_LEANING = 0.12, 30.0
_SPARSE_FROM, _CROWDING_NATS = 25, 1.3
_DISMISSED_NATS, _ROWS_FOR_A_SLOPE = 100.0, 4
_TELLING_CURVE = 4.0  # nats
_MISFIT = 0.07  # the share of a curve's gain that its misfit can lend to a false edge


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

    def families(self, data: Dataset, columns: Sequence[int], max_parents: int) -> Families:
        if not _has_real_values(data):
            return super().families(data, columns, max_parents)
        # One sum has room for one reading, and takes the more cautious.
        keys, scorer = (
            all_families(range(len(columns)), max_parents),
            self.scorer(data, np.array(columns)),
        )
        amends = scorer.second_opinion(keys)
        scores = scorer.log_likelihoods(keys)[:, 0] + (0 if amends is None else amends)
        return Families(offsets_of(keys, len(columns)), keys & PARENTS, scores)

    def association(self, data: Dataset) -> Callable[[int], Floats]:
        return correlations(data) if _has_real_values(data) else super().association(data)


def _has_real_values(data: Dataset) -> bool:
    return bool(len(data) and data.real.any())


class RegressionScorer(Scorer):
    trust_in_changes = 0.3  # forcing takes a cause to where slope and noise may be others anyway

    def __init__(self, score: Score, data: Dataset, columns: Keys) -> None:
        super().__init__(score, data, columns)
        self.model = Model(data, columns)
        self.settings = mask_of(np.flatnonzero(self.model.readings.steady))
        self._real = mask_of(np.flatnonzero(self.model.readings.real))
        self._varying = mask_of(np.flatnonzero(~self.model.readings.steady))
        self._choose(np.ones(len(self.model.batches.sizes), np.bool_))
        self._labels_curve = self.model.shapes.of_labels(self.model.readings)
        self._curved, self._leanings = self._pair_curves()
        self._edge_costs = (
            self._misfit_costs() + self._idle_costs() + self._gap_costs() + self._sparsity_costs()
        )

    def within(self, conditions: NDArray[np.bool_]) -> Scorer:
        part = copy.copy(self)
        part._choose(conditions[self.model.batches.condition])
        return part

    def log_likelihoods(self, keys: Keys) -> Floats:
        children, masks = child_of(keys), keys & PARENTS
        found = self._regressions(children, masks)
        labels = (self._varying & ~self._real) >> children & 1 == 1
        if labels.any():
            among = masks[labels] & ~self._real
            tables, of_key = np.unique(key_of(children[labels], among), return_inverse=True)
            scores = mixed(self._tables.log_likelihoods(tables), self._tables.shares)
            found[labels] += (scores - self._regressions(child_of(tables), tables & PARENTS))[
                of_key
            ]
        found -= _REFUTED_NATS * np.bitwise_count(masks & self._refuted[children])
        costs = self._edge_costs[children]
        return (found - (unpack_masks(masks, len(self.columns)) * costs).sum(axis=1))[:, None]

    def second_opinion(self, keys: Keys) -> Floats | None:
        children, masks = child_of(keys), keys & PARENTS
        members = np.unique(children)
        found = -_DISMISSED_NATS * np.bitwise_count(masks & self._seen_only_in_means()[children])
        curves = self._curved[np.ix_(members, members)].max() > _TELLING_CURVE
        if (curves or self.model.shapes.has_products(mask_of(members))) and not self._labels_curve:
            found += self._set_gains.amends(children, masks)
        return found if found.any() else None

    def predictive(self, keys: Keys, components: Keys) -> Predictive:
        return NormalPredictive(self.model, self.arrays, keys)

    def remarks(self, graph: Keys) -> Iterable[str]:
        return remarks(self.data, self.columns, self.model, self.arrays, graph)

    def _choose(self, batches: NDArray[np.bool_]) -> None:
        self._chosen, self._refuted = batches, self.model.refuted(batches)
        self.arrays = terms, within, between = self.model.arrays(batches)
        # The same rows as if nothing had been forced, and with no comparison of batches.
        unchanged = within.rescalings._replace(entries=within.rescalings.entries[:0])
        unforced = within._replace(forced=0 * within.forced, rescalings=unchanged)
        self._as_observed = terms, unforced, between._replace(turns=between.turns[:, :0].copy())
        for stale in "_tables", "_set_gains":
            self.__dict__.pop(stale, None)

    @cached_property
    def _set_gains(self) -> SetGains:
        terms = self.arrays[0]
        child, shape = np.nonzero(terms.offered[:, terms.straight :])
        shaped = distinct(terms.parents[child] | terms.parents[terms.straight + shape])
        return SetGains(self._shape_gains, shaped, self._varying)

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
        found = mixed(self._levelled(self.arrays, children, masks), _EVEN)
        return found + self._set_gains.amends(children, masks) if self._labels_curve else found

    def _shape_gains(self, children: Keys, masks: Keys) -> Floats:
        fits = self._levelled(self._as_observed, children, masks)
        return mixed(fits, _EVEN) - fits[:, 0]

    def _levelled(self, arrays: Arrays, children: Keys, masks: Keys) -> Floats:
        fits = _fits(self.model, arrays, children, masks)
        fits[:, 1] -= (unpack_masks(masks, len(self.columns)) * self._leanings[children]).sum(
            axis=1
        )
        return fits

    def _pair_curves(self) -> tuple[Floats, Floats]:
        """As [child, parent]: a curve's gain, and how much of it only seems to favour this way."""
        n, readings = len(self.columns), self.model.readings
        children, parents = np.divmod(np.arange(n * n), n)
        fits = _fits(self.model, self._as_observed, children, 1 << parents & ~(1 << children))
        straight, shaped = fits.T.reshape(2, n, n)
        curved, straight = (shaped - straight).clip(0), straight - np.diag(straight)[:, None]
        of_term = np.eye(n, dtype=np.bool_)[readings.variable]
        seeming = of_term.T @ self.model.shapes.backwards @ of_term
        weak = np.maximum(straight, straight.T) < _WEAK_NATS_PER_ROW * self.arrays[1].rows[0]
        leanings = (curved - curved.T).clip(0, np.where(seeming, np.inf, _CHANCE_LEANING * weak))
        return curved, leanings * (not self._labels_curve)

    def _seen_only_in_means(self) -> Keys:
        """For each child, the parents that were forced in lone rows and otherwise go their own way.

        A response to such an experiment may as well be an indirect one, or a side effect.
        """
        readings, batches = self.model.readings, self.model.batches
        largest = (batches.forced * batches.sizes).max(axis=1)
        of_term = np.eye(len(self.columns), dtype=np.bool_)[readings.variable]
        related = of_term.T @ self.model.shifts.goes_with @ of_term
        lone = (largest > 0) & (largest < _ROWS_FOR_A_SLOPE) & readings.real
        return (lone & ~related) @ (1 << np.arange(len(lone)))

    def _misfit_costs(self) -> Floats:
        """No curve is fitted perfectly, and two misfits can go together."""
        most = self._curved.max(axis=1)
        return np.sqrt(_MISFIT**2 * most[:, None] * most)

    def _idle_costs(self) -> Floats:
        """For a setting that did not move the child's mean, and may change only its noise."""
        readings = self.model.readings
        of_term = np.eye(len(self.columns), dtype=np.bool_)[readings.variable]
        return _IDLE_NATS * (~(of_term.T @ ~self.model.idle @ of_term) & readings.steady)

    def _sparsity_costs(self) -> Floats:
        """What an edge pays because weak edges are less common than the priors expect.

        Among few variables the prior on graphs expects every other pair to be linked. And where
        all the relations that show are strong, one that hardly shows is more likely chance.
        """
        readings, rows = self.model.readings, len(self.model.batches.rows)
        crowded = np.clip(math.log(_SPARSE_FROM / len(self.data.variables)), 0, _CROWDING_NATS)
        crowded *= (len(self.columns) > 2) * rows / (rows + _SPARSE_FROM)
        strong = math.log(USUAL_WEAK_SHARE / self.model.shifts.weak_share)
        costs = np.maximum(crowded, strong * np.outer(~readings.steady, ~readings.steady))
        return costs * (readings.real[:, None] | readings.real)

    def _gap_costs(self) -> Floats:
        """Chance patterns in the rows that are there are copied into the drawn ones."""
        present = self.model.readings.present
        return (
            _GAP_NATS
            * self.model.gap_weight
            * (1 / np.maximum(np.outer(present, present), 0.02) - 1)
        )


def _fits(model: Model, arrays: Arrays, children: Keys, masks: Keys) -> Floats:
    """As [family, (straight, with shapes)]: the sum over the child's terms.

    A setting gets 0 whatever its parents: nothing that varies within a batch can be its cause.
    """
    readings = model.readings
    starts = np.searchsorted(readings.variable, np.arange(len(readings.steady) + 1))
    counts = (np.diff(starts) * ~readings.steady)[children]
    family = np.repeat(np.arange(len(children)), counts)
    term = (starts[children] - counts.cumsum() + counts)[family] + np.arange(len(family))
    masks, fits = masks[family], np.empty((len(family), 2))

    def fit(first: int) -> None:
        part = slice(first, first + _FAMILIES_PER_JOB)
        fit_terms(term[part], masks[part], *arrays, Room.of(len(model.means)), fits[part])

    list(in_threads(fit, range(0, len(family), _FAMILIES_PER_JOB)))
    return np.transpose([np.bincount(family, each, len(children)) for each in fits.T]).astype(float)
