"""Columns that say the same thing twice, such as one measurement in two units.

Given its copy, a variable is independent of all else, so the two would share its causes between
them. Real columns are copies if they put the rows in one order, or in opposite orders. Columns of
labels are copies if each label of one goes with a single label of the other.
"""

from collections.abc import Callable, Iterator, Sequence
from math import lgamma

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .coding.numerals import FEW
from .coding.wording import listed

_PAIRS_OF_ROWS = 512
_RANK_CORRELATION = 0.99
"""Rounding ties a few values that its copy keeps apart. A floor or a threshold ties many."""
_TELLING_NATS = 40
"""What about 60 tosses of a coin tell. In fewer rows, a strong cause may look like a copy."""
_MOST_NOTES = 20


def find_copies(
    codes: NDArray[np.int16],
    real: NDArray[np.bool_],
    overwritten: NDArray[np.bool_],
    condition_of_row: NDArray[np.int32],
    values: Callable[[Sequence[int]], NDArray[np.float64]],
) -> list[list[int]]:
    """The groups of copies, as places in `codes`.

    `overwritten` is [variable, condition], and true where an intended level replaced the reading.
    """
    if codes.shape[1] < FEW:
        return []
    rows = np.random.default_rng(0).integers(codes.shape[1], size=2 * _PAIRS_OF_ROWS)
    sample = np.where(overwritten.take(condition_of_row[rows], 1), -1, codes.take(rows, 1))
    groups, grouped = [], set()
    for first, others in _suspects(sample, real):
        if first in grouped:
            continue
        others = [k for k in others if k not in grouped]
        if real[first]:
            found = [k for k in others if _same_order(*values([first, k]))]
        else:
            found = [k for k in others if _same_classes(codes[first], codes[k])]
        if found:
            groups.append([first, *found])
            grouped.update(found)
    return groups


def _suspects(
    sample: NDArray[np.int16], real: NDArray[np.bool_]
) -> Iterator[tuple[int, list[int]]]:
    """Each column with the later ones that no pair of sampled rows tells apart from it."""
    before, after = np.hsplit(sample, 2)
    known = (before >= 0) & (after >= 0)
    # For each pair of rows: whether a bin rose or fell, or whether a label stayed or changed.
    one = _packed(np.where(real[:, None], before < after, before == after) & known)
    other = _packed(np.where(real[:, None], before > after, before != after) & known)
    varying = other.any(axis=1)
    for first in np.flatnonzero(varying).tolist():
        left = first + 1 + np.flatnonzero((varying & (real == real[first]))[first + 1 :])
        for words in slice(1), slice(None):  # the first 64 pairs settle nearly all
            if len(left):
                a, b = one[first, words], other[first, words]
                c, d = one[left, words], other[left, words]
                fits = ~(a & d | b & c).any(axis=1)
                left = left[fits | ~(a & c | b & d).any(axis=1) if real[first] else fits]
        if len(left):
            yield first, left.tolist()


def _packed(bits: NDArray[np.bool_]) -> NDArray[np.uint64]:
    return np.ascontiguousarray(np.packbits(bits, axis=1)).view(np.uint64)


def _share_most_rows(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> bool:
    return 2 * np.count_nonzero(first & second) > min(first.sum(), second.sum())


def _same_order(first: NDArray[np.float64], second: NDArray[np.float64]) -> bool:
    known = ~np.isnan(first), ~np.isnan(second)
    ranks = pd.DataFrame({0: first, 1: second}).dropna().rank()
    if not _share_most_rows(*known) or ranks.nunique().min() < FEW:
        return False
    x, y = ranks.to_numpy().T
    correlation = np.corrcoef(x, y)[0, 1]
    y = y * np.sign(correlation)
    return abs(correlation) >= _RANK_CORRELATION and bool(
        (np.diff(y[np.lexsort((y, x))]) >= 0).all()
    )


def _same_classes(first: NDArray[np.int16], second: NDArray[np.int16]) -> bool:
    if not _share_most_rows(first >= 0, second >= 0):
        return False
    both = (first >= 0) & (second >= 0)
    first, second = first[both], second[both]
    partner = np.zeros(first.max() + 1, np.int16)
    partner[first] = second
    counts = np.bincount(first)
    counts = counts[counts > 0]
    if (partner[first] != second).any() or np.count_nonzero(np.bincount(second)) != len(counts):
        return False
    arrangements = lgamma(len(first) + 1) - sum(map(lgamma, counts + 1)) - lgamma(len(counts) + 1)
    return bool(arrangements >= _TELLING_NATS)


def copy_notes(groups: Sequence[Sequence[str]]) -> list[str]:
    notes = [
        f"{listed(group)} are copies: each fixes the other in every row. The adaptive method "
        "counts them as one until an experiment separates them."
        for group in groups[:_MOST_NOTES]
    ]
    more = len(groups) - len(notes)
    return notes + [f"More groups of columns are copies: {more:,}."] * bool(more)
