"""Which variables the search looks at, where there are too many to look at all.

Each pair has a length that grows as its association weakens, and the region is the variables
nearest to the target by such paths (Dijkstra's algorithm). Paths matter because a spouse is not
associated with the target, only with its child.
"""

from collections.abc import Callable, Sequence

import numpy as np

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.progress import report
from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.keys import WIDTH, Keys
from csilcsl_core.scores.score import Score

HUBS = 20  # the nearest variables, from which paths go on
HOP = 1.0  # added for each step, so that a long strong chain does not crowd out weak neighbours


def choose_region(
    data: Dataset, score: Score, kept: Sequence[int], without: Sequence[int] = ()
) -> Keys:
    """Up to WIDTH columns that vary: `kept`, of which the first is the target, and those near."""
    varies = data.cardinalities > 1
    varies[[*kept, *without]] = False
    others = np.flatnonzero(varies)
    if len(kept) + len(others) > WIDTH:
        distances = _distances(score.association(data), kept[0], len(varies))
        others = others[np.argsort(distances[others], kind="stable")]
    return np.array([*kept, *others][:WIDTH], np.int64)


def _distances(association: Callable[[int], Floats], target: int, count: int) -> Floats:
    distances = np.full(count, np.inf)
    distances[target] = 0
    waiting = np.ones(count, np.bool_)
    for hub in range(HUBS):
        report("Looking for related variables", hub / HUBS)
        nearest = int(np.argmin(np.where(waiting, distances, np.inf)))
        waiting[nearest] = False
        # −ln of a squared correlation adds up along a chain.
        lengths = -np.log(np.clip(association(nearest), 1e-9, 1))
        np.minimum(distances, distances[nearest] + lengths + HOP, out=distances)
    return distances
