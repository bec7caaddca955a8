"""The score at work on some columns.

A child of labels keeps its table over its parents of labels, under the mixture score. Real parents
add what they gain in a regression of its states (Andrews, Ramsey and Cooper 2019), which equals
the gain the other way round: so the kinds of two variables do not decide a direction.
"""

import copy
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.scores.components import Floats, mixed
from csilcsl_core.scores.keys import (
    PARENTS,
    Keys,
    child_of,
    distinct,
    key_of,
    mask_of,
    unpack_masks,
)
from csilcsl_core.scores.mixture import Mixture
from csilcsl_core.scores.score import Predictive, Score, Scorer
from csilcsl_core.support.kernels import in_threads

from .costs import doubtful_costs, edge_costs
from .fit import Room, fit_terms
from .imagined import NormalPredictive
from .model import Arrays, Model
from .remarks import remarks
from .symmetry import SetGains

_FAMILIES_PER_JOB = 4000
_EVEN = np.full(2, 0.5)
_REFUTED_NATS, _TELLING_CURVE = 10.0, 4.0
# In a weak relation, a curve's better fit one way round is chance or tails, up to this much.
_WEAK_NATS_PER_ROW, _CHANCE_LEANING = 0.12, 30.0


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
        self._edge_costs = edge_costs(self.model, self._curved, len(data.variables))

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
            scores -= self._regressions(child_of(tables), tables & PARENTS)
            found[labels] += scores[of_key]
        found -= _REFUTED_NATS * np.bitwise_count(masks & self._refuted[children])
        return (found - self._summed(self._edge_costs, children, masks))[:, None]

    def second_opinion(self, keys: Keys) -> Floats | None:
        children, masks = child_of(keys), keys & PARENTS
        members = np.unique(children)
        found = -self._summed(doubtful_costs(self.model), children, masks)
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
        fits[:, 1] -= self._summed(self._leanings, children, masks)
        return fits

    def _pair_curves(self) -> tuple[Floats, Floats]:
        """As [child, parent]: a curve's gain, and how much of it only seems to favour this way."""
        n, readings = len(self.columns), self.model.readings
        children, parents = np.divmod(np.arange(n * n), n)
        fits = _fits(self.model, self._as_observed, children, 1 << parents & ~(1 << children))
        straight, shaped = fits.T.reshape(2, n, n)
        curved, straight = (shaped - straight).clip(0), straight - np.diag(straight)[:, None]
        seeming = readings.of_variables(self.model.shapes.backwards)
        weak = np.maximum(straight, straight.T) < _WEAK_NATS_PER_ROW * self.arrays[1].rows[0]
        leanings = (curved - curved.T).clip(0, np.where(seeming, np.inf, _CHANCE_LEANING * weak))
        return curved, leanings * (not self._labels_curve)

    def _summed(self, costs: Floats, children: Keys, masks: Keys) -> Floats:
        """Over each family's parents, from [child, parent]."""
        return (unpack_masks(masks, len(self.columns)) * costs[children]).sum(axis=1)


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
