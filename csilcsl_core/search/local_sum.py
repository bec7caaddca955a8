"""The exact sum over the local set, with the graph outside it held fixed.

Each member may take any four parents inside the local set, or any number where the set is small.
It may also take any family that the search has scored: larger ones, and those with outside
parents, so that an outside cause of two members makes no false edge between them. An outside
parent may itself descend from members. These must then precede the child as well, which rules
out a cycle through the outside.

Each chain draws one outside graph, and the result is the mean of their exact sums.
"""

import math

import numpy as np

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.posterior import Families, Posterior, family_probabilities
from csilcsl_core.posterior.exact import check_size
from csilcsl_core.posterior.result import NEGLIGIBLE
from csilcsl_core.scores.families import members
from csilcsl_core.scores.keys import (
    PARENTS,
    Keys,
    all_families,
    child_of,
    mask_of,
    offsets_of,
    size_of,
    unpack_masks,
)

from .orders import draw_families, per_child
from .search import KEPT_SHORTFALL, Search

_ALWAYS_LISTED, _AFFORDABLE_FAMILIES = 4, 3000


def local_posterior(
    data: Dataset, search: Search, local: list[int], prior: str, max_parents: int
) -> Posterior:
    """The posterior over `local`, from the rows that the score counts."""
    n, inside, pool = len(local), mask_of(local), search.pool
    check_size(n, prior)
    complete = search.score.rows_for_sum(data, search.columns[local].tolist())
    if not complete.all() or search.sampled:
        found = search.contenders(KEPT_SHORTFALL)[0]
        pool = pool.emptied(search.score.scorer(data.take(complete), search.columns))
        pool.add(found[np.isin(child_of(found), local)])
    pool.add(all_families(local, _listed_in_full(n, max_parents)))
    fits = size_of(pool.keys & inside) <= max_parents
    chosen = np.flatnonzero(np.isin(child_of(pool.keys), local) & fits)
    places = np.zeros(search.n, np.int64)
    places[local] = np.arange(n)
    chosen = chosen[np.argsort(places[child_of(pool.keys[chosen])], kind="stable")]
    keys = pool.keys[chosen]
    charged = keys if prior == "order" else keys & ~inside
    weights = pool.scores[chosen] - pool.size_costs[size_of(charged)]

    children = places[child_of(keys)]
    offsets = np.searchsorted(children, np.arange(n + 1))
    parents = members(keys & PARENTS)
    ancestors = _inside_ancestors(search, local)
    ancestors, counts = np.unique(ancestors, axis=0, return_counts=True)
    probabilities = np.zeros(len(keys))
    for inherited, share in zip(ancestors, counts / counts.sum(), strict=True):
        before = np.bitwise_or.reduce(np.append(inherited, 0)[parents], axis=1)
        acyclic = before >> children & 1 == 0
        families = Families(offsets, before * acyclic, np.where(acyclic, weights, -np.inf))
        probabilities += share * family_probabilities(families, prior)

    kept = np.flatnonzero(probabilities >= NEGLIGIBLE)
    outside = [v for v in np.unique(parents[kept]).tolist() if v >= 0 and v not in local]
    renumbered = np.full(search.n + 1, -1)
    renumbered[local + outside] = np.arange(n + len(outside))
    return Posterior.from_families(
        [search.names[v] for v in local],
        np.searchsorted(kept, offsets),
        renumbered[parents[kept]],
        probabilities[kept],
        int(complete.sum()),
        [search.names[v] for v in outside],
    )


def _listed_in_full(n: int, max_parents: int) -> int:
    """The size up to which every parent set inside the local set is scored."""
    counts = n * np.cumsum([math.comb(n - 1, size) for size in range(n)])
    return min(max_parents, max(_ALWAYS_LISTED, int((counts <= _AFFORDABLE_FAMILIES).sum()) - 1))


def _inside_ancestors(search: Search, local: list[int]) -> Keys:
    """As [graph, variable]: a member's own bit, or the members that an outsider descends from."""
    keys, given = search.belief
    count, n = search.chains.shape
    orders, given = search.orders[-count:], per_child(given[-count:], keys)
    drawn = draw_families(given, offsets_of(keys, n), search.rng.random((count, n)))
    parents = unpack_masks(keys[drawn].ravel(), n).reshape(count, n, n)
    parents[:, local] = False
    inherited = np.zeros((count, n), np.int64)
    inherited[:, local] = 1 << np.arange(len(local))
    graphs = np.arange(count)
    for v in orders.T:
        inherited[graphs, v] |= np.bitwise_or.reduce(inherited * parents[graphs, v], axis=1)
    return inherited
