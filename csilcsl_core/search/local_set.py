"""Which variables make the local set: likely neighbours, then spouses and near misses."""

from collections.abc import Sequence

import numpy as np

from .joint import Joint
from .search import Search
from .thresholds import DOUBTFUL_SIZE, LIKELY, POSSIBLE, SELDOM, USUAL_SIZE


def choose_local_set(
    searches: Sequence[Search | Joint], members: int, largest: int
) -> tuple[list[int], list[int]]:
    """The new local set, and the likely neighbours that found no room in it.

    The search's first `members` variables are the old local set.
    """
    search = searches[0]
    if search.n <= largest:
        return list(range(search.n)), []
    spouses = np.mean([each.spouses for each in searches], axis=0)
    linked = np.mean([each.edges + each.edges.T for each in searches], axis=0)
    near = linked[0] + (search.required[0] | search.required[:, 0])
    near[0] = np.inf
    # A sure spouse ranks with a neighbour that is just likely. A neighbour's neighbour breaks ties.
    claims = near + LIKELY * spouses.clip(0, 1) + SELDOM * (linked @ linked[0]).clip(0, 1)
    # Members get a head start, so that the set changes only for a reason.
    claims[:members] += POSSIBLE / 2
    ranked = np.lexsort((-claims, near < LIKELY)).tolist()
    likely, possible = int((near >= LIKELY).sum()), int((claims >= POSSIBLE).sum())
    size = min(largest, max(likely, min(max(possible, members), DOUBTFUL_SIZE), USUAL_SIZE))
    return sorted(ranked[:size]), ranked[size:likely]
