"""Which variables make the local set: likely neighbours, then spouses and near misses."""

from collections.abc import Sequence

import numpy as np

from .joint import Joint
from .search import Search

USUAL_SIZE, DOUBTFUL_SIZE = 9, 12
# A variable's claim is its probability of being a neighbour, plus these shares of its
# probability of being a spouse, and a neighbour's neighbour.
SPOUSE, TWO_STEPS = 0.15, 0.005
LIKELY, POSSIBLE, FAINT = 0.2, 0.08, 0.04
INCUMBENCY = 3


def choose_local_set(
    searches: Sequence[Search | Joint], members: int, largest: int
) -> tuple[list[int], list[int]]:
    """The new local set, and the likely neighbours that found no room in it.

    The search's first `members` variables are the old local set.
    """
    search = searches[0]
    spouses = np.mean([each.spouses for each in searches], axis=0)
    linked = np.mean([each.edges + each.edges.T for each in searches], axis=0)
    claims = linked[0] + SPOUSE * spouses.clip(0, 1) + TWO_STEPS * (linked @ linked[0]).clip(0, 1)
    claims += search.required[0] | search.required[:, 0]
    claims[0] = np.inf
    # Members are favoured, so that the set changes only for a reason.
    member = np.arange(search.n) < members
    favoured = np.where(member, INCUMBENCY, 1) * claims
    if search.n <= largest:
        return list(range(search.n)), []
    ranks = np.maximum(favoured, FAINT * member) + 1e-3 * claims
    ranks = np.where(claims >= LIKELY, 10 + claims + 0.1 * member, ranks)
    ranked = np.argsort(-ranks, kind="stable").tolist()
    likely = int((claims >= LIKELY).sum())
    possible = int((favoured >= POSSIBLE).sum())
    size = min(largest, max(likely, min(max(possible, members), DOUBTFUL_SIZE), USUAL_SIZE))
    return sorted(ranked[:size]), ranked[size:likely]
