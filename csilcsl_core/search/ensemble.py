"""Several searches, where one would hide a doubt. The posterior is then the mean of theirs.

**Gaps.** A search needs complete rows, since families that are scored on different rows do not
compare. So searching and filling take turns (data augmentation, Tanner and Wong 1987). Filled cells
echo the graph that they were drawn from, and one such run would be too sure of it. Several run
apart. Each picks its graph by the score's wary form, and from only as many rows as the gaps leave
complete for a typical family. The last keeps that form to the end, so an edge is sure only if both
forms find it.

**Many rows.** These dig valleys between graphs that no chain crosses. The chains of one search
share their families, and so end on the same peak, which the seed picks. Searches that start afresh
show whether there are others. Those that fit about as well count alike, since on real data a lead
of a hundredth of a nat in each row says more about the model's misfit than about the graph.
"""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.scores.keys import Keys
from csilcsl_core.scores.score import Score

from .search import STUCK_NATS, Search

Memory = Mapping[str, NDArray]
Searching = Callable[[Dataset, Score, Memory], Search]

SEARCHES = 5
TYPICAL_FAMILY = 4  # variables
FEW_GAPS = 0.01  # of each column. Up to here one filling will do.
MANY_ROWS, AS_GOOD_PER_ROW = 5000, 0.02
_FEW_VARIABLES = 9  # the exact sum lists all families of so few, and needs no search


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
        rows = rows.take(rng.random(len(rows)) < present.mean() ** TYPICAL_FAMILY)
        first = searched(rows, score.wary(), memory)
        return searched(score.filled(data, columns, first.graph(), rng), last, first.memory())

    if present.min() < 1 - FEW_GAPS:
        return [*map(filled_and_searched, [score] * (SEARCHES - 1) + [score.wary()])]
    search = filled_and_searched(score) if present.min() < 1 else searched(data, score, memory)
    return _with_rivals(search) if len(data) > MANY_ROWS and search.n > _FEW_VARIABLES else [search]


def in_fixed_order(data: Dataset) -> Dataset:
    """The rows sorted by what they hold, so that their order has no say in how gaps are filled."""
    ranks = np.argsort(np.argsort([each.title for each in data.conditions], kind="stable"))
    return data.take(np.lexsort([*data.codes, ranks[data.condition_of_row]]))


def shares_present(data: Dataset, columns: Keys, score: Score) -> NDArray[np.float64]:
    """For each column, the share of rows that the score can use without filling."""
    if score.rows_for_sum(data, columns.tolist()).all():
        return np.ones(len(columns))
    return np.array([score.rows_for_sum(data, [v]).mean() for v in columns])


def _with_rivals(search: Search) -> list[Search]:
    """The best first. If a second search ends on the same peak, two are enough."""
    searches = [search, search.afresh()]
    first, second = (np.append(each.edges[0], each.edges[:, 0]) for each in searches)
    if abs(search.height - searches[1].height) > STUCK_NATS or abs(first - second).max() > 0.5:
        searches += [search.afresh() for _ in range(SEARCHES - 2)]
    searches.sort(key=lambda each: -each.height)
    lowest = searches[0].height - AS_GOOD_PER_ROW * len(search.pool.scorer.data)
    return [each for each in searches if each.height >= lowest]
