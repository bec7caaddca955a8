"""Values for the gaps, and for readings stuck at a floor or a ceiling.

Each is drawn from what the rest of its row makes likely, under a normal law that is fitted in turn
(stochastic expectation-maximisation). Dropping such rows would lose most of a wide table, and a
plain mean would let a mediator's causes and effects seem linked past it.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from csilcsl_core.scores.components import Floats

from .batches import Batches

_MOST_SWEEPS = 15
_BORROWED_ROWS = 60  # a batch that forces something has its own law, leaning on the common one
_LEAST_PILE, _FEWEST_PILED = 0.02, 5


def stuck(values: Floats) -> NDArray[np.int8]:
    """-1 for each value at a floor, and 1 at a ceiling: an extreme far commoner than others."""
    sides = np.zeros(values.shape, np.int8)
    for side, extreme in (-1, np.fmin), (1, np.fmax):
        at = values == extreme.reduce(values, axis=1, keepdims=True)
        piles = at.sum(axis=1)
        for v in np.flatnonzero(piles >= max(_FEWEST_PILED, _LEAST_PILE * values.shape[1])):
            counts = np.unique(values[v, ~at[v] & ~np.isnan(values[v])], return_counts=True)[1]
            if len(counts) >= _FEWEST_PILED and piles[v] > 3 * counts[::-side][:3].max():
                sides[v, at[v]] = side
    return sides


def completed(values: Floats, sides: NDArray[np.int8], batches: Batches) -> Floats:
    """`values`, which have a spread of about 1, with a draw for each NaN and each stuck one."""
    gaps = np.isnan(values)
    unknown = gaps | (sides != 0)
    if not unknown.any():
        return values
    # The draws are part of the score, which gives the same rows the same result.
    rng = np.random.default_rng(0)
    count, of_row = len(values), batches.of_row
    filled = np.where(gaps, batches.spread(np.nan_to_num(batches.means(values))), values)
    rows_of = {v: np.flatnonzero(unknown[v]) for v in np.flatnonzero(unknown.any(axis=1))}
    own_law = np.flatnonzero(batches.forcing & (batches.sizes > _BORROWED_ROWS / 2))
    law_of = np.zeros(len(batches.sizes), np.int64)
    law_of[own_law] = 1 + np.arange(len(own_law))
    # Fewer rows than columns cannot tell their law, which then stays near independence.
    prior = np.eye(count) * max(1.0, count**2 / max(len(of_row), 1))
    for _ in range(int(min(_MOST_SWEEPS, 1 + 60 * unknown.mean(axis=1).max()))):
        means = batches.means(filled)
        centred = filled - batches.spread(means)
        common = (centred @ centred.T + prior) / (len(of_row) - len(batches.sizes) + prior[0, 0])
        laws = [common]
        for b in own_law:
            part = centred[:, batches.starts[b] : batches.starts[b + 1]]
            laws.append(
                (part @ part.T + _BORROWED_ROWS * common) / (part.shape[1] + _BORROWED_ROWS)
            )
        precisions = np.linalg.inv(laws)
        for v, rows in rows_of.items():
            weights = precisions[law_of[of_row[rows]], v]
            variance = 1 / weights[:, v]
            expected = filled[v, rows] - variance * np.einsum("rv,vr->r", weights, centred[:, rows])
            side, width = sides[v, rows], np.sqrt(variance)
            beyond = np.where(side, ndtr(side * (expected - values[v, rows]) / width), 1)
            draws = ndtri(np.maximum(rng.random(len(rows)) * beyond, 1e-9))
            drawn = expected - np.where(side, side, 1) * width * draws
            filled[v, rows] = np.where(side * (drawn - values[v, rows]) < 0, values[v, rows], drawn)
            centred[v, rows] = filled[v, rows] - means[v, of_row[rows]]
    return filled
