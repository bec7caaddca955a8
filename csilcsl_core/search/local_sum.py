"""The exact sum over the local set, with the graph outside it held fixed.

Each member may take any four parents inside the local set, or any number where the set is small.
It may also take any family that the search has scored: larger ones, and those with outside
parents, so that an outside cause of two members makes no false edge between them. An outside
parent may itself descend from members. These must then precede the child as well, which rules
out a cycle through the outside.

Each chain draws one outside graph, and the result is the mean of their exact sums.
"""

from collections.abc import Sequence

import numpy as np

from csilcsl_core.posterior import Families, Posterior, family_probabilities
from csilcsl_core.posterior.exact import check_size
from csilcsl_core.posterior.result import NEGLIGIBLE, posterior_of
from csilcsl_core.scores.keys import (
    PARENTS,
    Keys,
    all_families,
    child_of,
    members,
    size_of,
    unpack_masks,
)

from .causes import Causes, mean_of, true_causes
from .search import Search
from .thresholds import LIKELY, USUAL_SIZE

_LISTED = 4  # parents inside the local set


def local_posterior(
    searches: Sequence[Search], local: list[int], prior: str, max_parents: int
) -> tuple[Posterior, list[str]]:
    """The mean posterior over `local`, and whose pair with the target the searches dispute."""
    check_size(len(local), prior)
    sums = [_summed(search, local, prior, max_parents) for search in searches]
    names, rows = searches[0].names, len(searches[0].data)
    mean, *apart = (
        posterior_of(names, local, keys, probabilities, rows, sharing)
        for keys, probabilities, sharing in ([mean_of(sums), *sums] if sums[1:] else sums)
    )
    edges = np.array([each.matrix for each in (mean, *apart)])
    disputed = (edges.min(axis=0) < LIKELY) & (edges.max(axis=0) > 1 - LIKELY)
    return mean, [mean.nodes[v] for v in np.flatnonzero(disputed[0] | disputed[:, 0])]


def _summed(search: Search, local: list[int], prior: str, max_parents: int) -> Causes:
    """The members' sets of causes that are not negligible, and their probabilities."""
    n, inside, pool = len(local), sum(1 << v for v in local), search.pool
    if search.sampled:
        found = search.contenders(widely=True)[0]
        pool = search.pool_of_all_rows()
        pool.add(found[np.isin(child_of(found), local)])
    fewer = _LISTED // 2 * search.hidden_causes  # Roles make each family dearer.
    listed = n if n <= USUAL_SIZE - fewer else _LISTED - fewer
    pool.add(all_families(local, min(listed, max_parents)))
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
    kept = probabilities >= NEGLIGIBLE
    return true_causes(pool.scorer, keys[kept], probabilities[kept])


def _inside_ancestors(search: Search, local: list[int]) -> Keys:
    """As [graph, variable]: a member's own bit, or the members that an outsider descends from."""
    count, n = search.chains.shape
    inherited = np.zeros((count, n), np.int64)
    inherited[:, local] = 1 << np.arange(len(local))
    for own, k in zip(inherited, range(-count, 0), strict=True):
        parents = unpack_masks(search.graph(k), n)
        for v in search.orders[k][~np.isin(search.orders[k], local)]:
            own[v] = np.bitwise_or.reduce(own[parents[v]])
    return inherited
