"""Some columns as numbers that a regression can use: complete, well scaled and in batches.

A real variable is one term. A variable of labels has a term for each state but its commonest,
which is 1 in the rows that show that state.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.coding.numerals import number
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.keys import Keys

from .batches import Batches, quantiles, robust_scores
from .completion import completed, stuck
from .scales import rescaled

_MOST_STATES, _FEWEST_OF_A_STATE = 12, 5  # rarer ones count as the commonest
_STATES_OF_A_SCALE = 6
_WILD = 10  # robust standard deviations from the rest of a batch: a slip, which counts as a gap
_ROWS_TO_JUDGE, _ROWS_FOR_SLIPS = 20, 500
_LOST_WHEN_STUCK = 0.8  # of what a value would have told
_FOLLOWED = 0.25  # the share of the way to its stated level that a reading must go


class Readings(NamedTuple):
    batches: Batches
    terms: Floats  # [term, row]: in units of the spread within batches, from the reference's mean
    variable: Keys  # of each term, ascending
    state: Keys  # the state that each term stands for, or -1 for a real value
    codes: NDArray[np.int16]  # [variable, row], without gaps in the labels
    real: NDArray[np.bool_]  # the variables that are taken as numbers
    steady: NDArray[np.bool_]  # the variables that never vary within a batch: settings
    present: Floats  # the share of each variable's values that were really there
    assumed: NDArray[np.bool_]  # [variable, batch]: the stated level took the readings' place

    @classmethod
    def of(cls, data: Dataset, columns: Keys) -> "Readings":
        values, real = data.values(columns), measured_among(data, columns)
        values /= np.fmax.reduce(abs(values), axis=1, keepdims=True, initial=1e-300)
        batches = Batches.of(data, columns, values)
        values, codes = values[:, batches.rows], data.codes[columns][:, batches.rows]
        assumed = _follow_levels(values, codes, real, data, columns, batches)
        steady = _steady(np.where(real[:, None] | (codes < 0), values, codes), batches)

        real &= data.real[columns] | ~steady
        variable, state = _terms(codes, real, steady)
        terms = np.where(codes[variable] < 0, np.nan, codes[variable] == state[:, None])
        measured, varying = state < 0, (state < 0) & ~steady[variable]
        terms[measured] = values[real]
        sides = np.zeros(terms.shape, np.int8)
        sides[varying] = stuck(
            np.where(batches.spread(batches.forced), np.nan, values)[real & ~steady]
        )
        terms[varying] = rescaled(
            _without_slips(terms[varying]), abs(sides[varying]).sum(axis=1) > 0, batches
        )
        terms[varying] = _without_wild(terms[varying], batches)
        present = np.ones(len(columns))
        present[variable] = (
            1 - np.isnan(terms).mean(axis=1) - _LOST_WHEN_STUCK * (sides != 0).mean(axis=1)
        )

        terms = _standardised(terms, measured, batches)
        still = terms[steady[variable]]
        fill = batches.spread(np.nan_to_num(batches.means(still)))
        terms[steady[variable]] = np.where(np.isnan(still), fill, still)
        moving = ~steady[variable]
        terms[moving] = completed(terms[moving], sides[moving], batches)
        _fill_labels(codes, terms, variable, state)
        return cls(batches, terms, variable, state, codes, real, steady, present, assumed)

    def of_variables(self, of_terms: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """From what holds of pairs of terms to whether it holds of any pair of two variables'."""
        owned = np.eye(len(self.real), dtype=np.bool_)[self.variable]
        return owned.T @ of_terms @ owned

    def at_level(self, v: int, level: int) -> tuple[Floats, Floats]:
        """The mean and the spread of a variable's terms, in the rows that show this state."""
        terms = self.terms[self.variable == v][:, self.codes[v] == level]
        return (terms.mean(axis=1), terms.std(axis=1)) if terms.size else (terms.sum(axis=1),) * 2


def measured_among(data: Dataset, columns: Keys) -> NDArray[np.bool_]:
    """The real variables, and those whose states are many numbers, such as small counts."""
    states = (data.states[data.variables[column]] for column in columns)
    scales = [len(s) >= _STATES_OF_A_SCALE and np.isfinite([*map(number, s)]).all() for s in states]
    return data.real[columns] | np.array(scales, np.bool_)


def _follow_levels(
    values: Floats, codes: NDArray, real: NDArray, data: Dataset, columns: Keys, batches: Batches
) -> NDArray[np.bool_]:
    """Where readings did not go to their stated level, write a value that is typical of it.

    An inhibitor can block a protein and leave its reading high.
    """
    assumed = np.zeros(batches.forced.shape, np.bool_)
    for v in np.flatnonzero(real & batches.forced.any(axis=1)):
        name = data.variables[columns[v]]
        free = ~batches.spread(batches.forced[v]) & ~np.isnan(values[v])
        for b in np.flatnonzero(batches.forced[v]):
            own = values[v, batches.starts[b] : batches.starts[b + 1]]
            level = dict(data.conditions[batches.condition[b]].do)[name]
            like = values[v, free & (codes[v] == data.states[name].index(level))] if level else ()
            if len(like):
                usual, typical = np.median(values[v, free]), np.median(like)
                read = np.nan if np.isnan(own).all() else np.nanmedian(own)
                followed = (read - usual) * (typical - usual) >= _FOLLOWED * (typical - usual) ** 2
                assumed[v, b] = not (followed or np.min(like) <= read <= np.max(like))
                own[np.isnan(own) | assumed[v, b]] = typical
    return assumed


def _steady(values: Floats, batches: Batches) -> NDArray[np.bool_]:
    highest = np.fmax.reduceat(values, batches.starts[:-1], axis=1)
    varies = (highest > np.fmin.reduceat(values, batches.starts[:-1], axis=1)).sum(axis=1)
    return (varies == 0) & (len(batches.rows) - len(batches.sizes) >= 5)


def _terms(
    codes: NDArray[np.int16], real: NDArray[np.bool_], steady: NDArray[np.bool_]
) -> tuple[Keys, Keys]:
    pairs: list[tuple[int, int]] = []
    for v, column in enumerate(codes):
        counts = np.bincount(column[column >= 0]) if not real[v] else np.zeros(0)
        commonest = np.argsort(-counts, kind="stable")[
            : min((counts >= (1 if steady[v] else _FEWEST_OF_A_STATE)).sum(), _MOST_STATES)
        ]
        pairs += [(v, -1)] if real[v] else [(v, state) for state in commonest[1:]]
    variable, state = np.array(pairs, np.int64).reshape(-1, 2).T
    return variable.copy(), state.copy()


def _without_slips(values: Floats) -> Floats:
    """Lone values so far out that they would decide the scale. A long tail is no slip."""
    low, middle, high = quantiles(values, [0.015, 0.5, 0.985])
    return np.where(
        (abs(values - middle) > 3 * _WILD * (high - low))
        & (high > low)
        & (values.shape[1] > _ROWS_FOR_SLIPS),
        np.nan,
        values,
    )


def _without_wild(values: Floats, batches: Batches) -> Floats:
    for b in np.flatnonzero(batches.sizes >= _ROWS_TO_JUDGE):
        own = values[:, batches.starts[b] : batches.starts[b + 1]]
        if (suspects := np.flatnonzero(_far_out(own))).size:
            part = own[suspects]
            part[abs(robust_scores(part)) > _WILD] = np.nan
            own[suspects] = part
    return values


def _far_out(values: Floats) -> NDArray[np.bool_]:
    """A quick look for the variables that may have a wild value."""
    distances = abs(np.nan_to_num(values - quantiles(values[:, :200], [0.5])[0]))
    return distances.max(axis=1) > _WILD * distances.mean(axis=1)


def _standardised(terms: Floats, measured: NDArray[np.bool_], batches: Batches) -> Floats:
    means = batches.means(terms)
    origin = means[:, batches.reference, None]
    terms = terms - np.where(np.isnan(origin), quantiles(terms, [0.5])[0], origin)
    # The reference counts most: another batch may have had the gain turned up.
    calm = np.where(np.arange(means.shape[1]) == batches.reference, 1.0, 0.05)
    squares = np.nansum(batches.centred(terms) ** 2 * batches.spread(calm), axis=1)
    freedom = np.maximum(batches.sums(~np.isnan(terms)) - 1, 0) @ calm
    low, high = quantiles(terms, [0.16, 0.84])[:, :, 0]
    overall = np.nansum(terms**2, axis=1) / terms.shape[1]
    across = np.where(measured & (high > low), (high - low) ** 2 / 4, overall)
    variance = np.where(
        (freedom >= 20) & (squares > 1e-18 * across), squares / (freedom + 1e-9), across
    )
    return terms / np.sqrt(np.where(variance > 0, variance, 1))[:, None]


def _fill_labels(codes: NDArray[np.int16], terms: Floats, variable: Keys, state: Keys) -> None:
    """Give each gap the state whose terms lie nearest to those that were drawn for it."""
    for v in np.unique(variable[state >= 0]):
        if (gaps := codes[v] < 0).any():
            own = terms[variable == v]
            states, examples = np.unique(codes[v], return_index=True)
            states, examples = states[1 : _MOST_STATES + 1], examples[1 : _MOST_STATES + 1]
            distances = [((own[:, gaps] - own[:, [row]]) ** 2).sum(axis=0) for row in examples]
            codes[v, gaps] = states[np.argmin(distances, axis=0)]
