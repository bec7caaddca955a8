"""Several searches of a table with gaps. The posterior is the mean of theirs.

A search needs complete rows, since families that are scored on different rows do not compare. So
searching and filling take turns (data augmentation, Tanner and Wong 1987). Filled cells echo the
graph that they were drawn from, and one such run would be too sure of it. Several run apart. Each
picks its graph by the score's wary form, and from only as many rows as the gaps leave complete for
a typical family. The last keeps that form to the end, so a sure edge needs both forms.
"""

import math
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model.priors import NEIGHBOURS
from csilcsl_core.scores.keys import Keys
from csilcsl_core.scores.score import Score

from .search import Search
from .thresholds import SELDOM

Memory = Mapping[str, NDArray]
Searching = Callable[[Dataset, Score, Memory], Search]

SEARCHES = 5


def ensemble(
    data: Dataset,
    columns: Keys,
    score: Score,
    searched: Searching,
    memory: Memory,
    rng: np.random.Generator,
) -> list[Search]:
    """`searched` runs one search of these columns, on complete rows."""
    present = shares_present(data, columns, score)

    def filled_and_searched(last: Score) -> Search:
        rows = score.filled(data, columns, None, rng)
        rows = rows.take(rng.random(len(rows)) < present.mean() ** math.ceil(1 + NEIGHBOURS))
        first = searched(rows, score.wary(), memory)
        return searched(score.filled(data, columns, first.graph(), rng), last, first.memory())

    if present.min() < 1 - SELDOM:  # For fewer gaps one filling will do.
        return [*map(filled_and_searched, [score] * (SEARCHES - 1) + [score.wary()])]
    return [filled_and_searched(score) if present.min() < 1 else searched(data, score, memory)]


def in_fixed_order(data: Dataset) -> Dataset:
    """The rows sorted by what they hold, so that their order has no say in how gaps are filled."""
    ranks = np.argsort(np.argsort([each.title for each in data.conditions], kind="stable"))
    return data.take(np.lexsort([*data.codes, ranks[data.condition_of_row]]))


def shares_present(data: Dataset, columns: Keys, score: Score) -> NDArray[np.float64]:
    """For each column, the share of rows that the score can use without filling."""
    if score.rows_for_sum(data, columns.tolist()).all():
        return np.ones(len(columns))
    return np.array([score.rows_for_sum(data, [v]).mean() for v in columns])
