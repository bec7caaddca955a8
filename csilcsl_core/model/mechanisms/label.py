"""A column of labels. Each state gets the score that goes best with the other columns.

This is optimal scaling (Gifi 1990). What one score cannot say of three states or more is left to
an indicator for each.
"""

from typing import NamedTuple

import numpy as np

from csilcsl_core.model.batches import FEW_ROWS, Floats, Ints

MOST_STATES = 12  # rarer ones count as the commonest


class Label(NamedTuple):
    states: Floats  # the commonest first
    of_state: Floats

    @classmethod
    def fitted(cls, values: Floats, rows: Ints, others: Floats) -> "Label":
        """`others` are standardised and complete, as [term, one of `rows`]."""
        states = common_states(values, FEW_ROWS)
        if len(states) < 3:
            return cls(states, np.arange(len(states), dtype=np.float64))
        shown = values[rows] == states[:, None]
        weights = np.sqrt(shown.sum(axis=1).clip(1))
        between = shown @ others.T / weights[:, None]
        best = np.linalg.eigh(between @ between.T)[1][:, -1] / weights
        # No two states have quite the same score, so that a score can be undone.
        best = (best - best[0]) * weights.max() + 1e-6 * np.arange(len(states))
        return cls(states, best / best[abs(best).argmax()])

    def scores(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), np.nan, self.of_state @ (values == self.states[:, None]))

    def bends(self, values: Floats) -> Floats:
        return (values == self.states[1:, None])[: None if len(self.states) > 2 else 0] * 1.0

    def readings(self, scores: Floats) -> Floats:
        return self.states[abs(scores[:, None] - self.of_state).argmin(axis=1)]


def common_states(values: Floats, fewest: int = 1) -> Floats:
    """The commonest first: two at least, and others that so many rows show."""
    states, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    ranked = states[np.argsort(-counts, kind="stable")]
    return ranked[: np.clip((counts >= fewest).sum(), 2, MOST_STATES)]
