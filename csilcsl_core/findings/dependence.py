"""Plain tests of whether two variables go together, which owe nothing to any score.

Two readings that both drift from batch to batch look linked once the batches are pooled. So a test
can hold the condition fixed, as it does any other variables that it is given.

Labels get the test of `mantel_haenszel.py`. Real values are ranked, and the ranks turned into
normal scores. What the other variables explain is taken out by regression. Then come three score
tests, n·R² against χ²: for a straight line, for a curve, and for a change of spread. Either way
the least p-value is multiplied by their number. A table with units or blocks gets these too,
within its blocks and with its units as the evidence.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from csilcsl_core.blanket.chi_square import upper_tail
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.planning.thresholds import FEW
from csilcsl_core.scores import complete_rows
from csilcsl_core.scores.components import Floats
from csilcsl_core.screens.state import depth
from csilcsl_core.screens.survey import survey

from .mantel_haenszel import of_labels

LEVEL = 0.01
"""The p-value at which a plain test, or a response, counts."""
# The rarest states past this number count as one, since the work grows as (states × states)².
MOST_STATES = 8
# Real values are thinned to this many rows. More would only find the regression's own misfit.
MOST_ROWS = 12_000
_TURNS = 10  # of centring by conditions and by blocks


class Dependence(NamedTuple):
    p_value: float
    excess: float
    """How far the statistic passes what chance gives: the amount of evidence."""


class PlainTests:
    """Tests among the variables of one dataset, in the rows where the second was not forced."""

    def __init__(self, data: Dataset) -> None:
        self.data, self._real = data, data.real
        self._thinned = np.ones(len(data), np.bool_)
        self._thinned[np.random.default_rng(0).permutation(len(data))[MOST_ROWS:]] = False
        self._terms = cache(self._terms_of)
        # Counts go together through their rows' sizes, and genes through the cells' state.
        state = [survey(data).state.scores] if data.is_screen else []
        self._always = np.vstack([depth(data), *state])[:, self._thinned]

    def test(
        self, cause: str, effect: str, given: Sequence[str] = (), *, pooled: bool = False
    ) -> Dependence:
        """Within conditions, unless they are `pooled`."""
        data = self.data
        columns = [*map(data.index, (cause, effect, *given))]
        rows = complete_rows(data, columns) & ~data.forced_mask(columns[1:2])[0]
        conditions = data.condition_of_row * (not pooled)
        units, blocks = data.unit_of_row, data.block_of_row
        if not rows.any():
            tests = []
        elif self._real[columns].any() or units is not None or blocks is not None:
            terms = [self._terms(column)[:, rows[self._thinned]] for column in columns]
            terms += [self._always[:, rows[self._thinned]]] * bool(len(self._always))
            rows &= self._thinned
            groups = [each[rows] for each in (conditions, blocks) if each is not None]
            units = None if units is None else units[rows]
            tests = _of_values(terms, groups, units, self._real[columns[1]])
        else:
            codes = data.codes[columns][:, rows]
            codes[:2] = [*map(_commonest, codes[:2])]
            tests = of_labels(codes, conditions[rows])
        if not tests:
            return Dependence(1.0, 0.0)
        least = min(upper_tail(q, max(math.ceil(df - 1e-6), 1)) for q, df in tests)
        return Dependence(min(least * len(tests), 1.0), max(0, *(q - df for q, df in tests)))

    def _terms_of(self, column: int) -> Floats:
        """As [term, thinned row]: the normal score first, then what bends it."""
        values = pd.Series(self.data.values([column])[0, self._thinned])
        scores = ndtri((values.rank().to_numpy() - 0.5) / max(values.count(), 1))
        scores = np.nan_to_num(scores)
        if self._real[column]:
            return np.array([scores, *(np.hypot(scores - knot, 0.7) for knot in (-1, 0, 1))])
        codes = self.data.codes[column, self._thinned]
        counts = np.bincount(codes[codes >= 0], minlength=1)
        states = np.argsort(-counts, kind="stable")[1:MOST_STATES]
        return np.array([scores, *(codes == s for s in states if counts[s] >= FEW)])


def _commonest(codes: NDArray[np.int16]) -> NDArray[np.int64]:
    ranks = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    return np.minimum(ranks, MOST_STATES - 1)[codes]


def _of_values(
    terms: list[Floats], groups: list[NDArray], units: NDArray | None, is_real: bool
) -> list[tuple[float, float]]:
    """Within each of `groups`. If the effect is not real, the third test is of all its states."""
    x, y, *others = terms
    groups = [pd.factorize(each)[0] for each in groups]
    spent = 1 + sum(each.max(initial=0) for each in groups)
    if x.shape[1] < spent + 3:
        return []

    def centred(rows: Floats) -> Floats:
        for group in groups * (1 if len(groups) == 1 else _TURNS):
            sizes = np.bincount(group)
            rows = np.array([row - (np.bincount(group, row) / sizes)[group] for row in rows])
        return rows

    given = _orthonormal(centred(np.vstack(others))) if others else np.empty((0, x.shape[1]))

    def unexplained(rows: Floats) -> Floats:
        rows = centred(rows)
        return rows - (rows @ given.T) @ given

    x, y = unexplained(x), unexplained(y)
    line, curve, level = _orthonormal(x[:1]), _orthonormal(x), _orthonormal(y[:1])
    # In units of each condition's own spread, which may differ for reasons of its own.
    distance = np.abs(y[:1])
    spread = unexplained(distance / (distance - centred(distance) + 1e-9))
    shape = _orthonormal(spread if is_real else y)

    def tested(first: Floats, second: Floats) -> tuple[float, float]:
        shared, df = first @ second.T, max(x.shape[1] - spent - len(given), 0)
        if units is not None:  # Kish's design effect
            parts = (first[:, None] * (second - shared.T @ first)).reshape(-1, len(units))
            of_units = sum((np.bincount(units, each) ** 2).sum() for each in parts)
            of_rows = (parts**2).sum() + 1e-12
            df /= max(of_units / of_rows, 1) * (1 + FEW / len(np.unique(units)))
        return df * float((shared**2).sum()), shared.size

    return [tested(line, level), tested(curve, level), tested(curve, shape)]


def _orthonormal(rows: Floats) -> Floats:
    """A basis of the rows' span, without what is only rounding."""
    squares, axes = np.linalg.eigh(rows @ rows.T)
    kept = squares > 1e-9 * rows.shape[1]
    return (axes[:, kept] / np.sqrt(squares[kept])).T @ rows
