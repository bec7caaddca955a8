"""From families whose parents may be proxies to sets of true causes, and confounded pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.keys import Keys, child_of, unpack_masks
from csilcsl_core.scores.score import Scorer

from .orders import BARRED, given_orders
from .proxies import BOTH, CAUSE, COLLIDER, PROXY, Proxies
from .thresholds import LIKELY, SELDOM

_FAINTEST = SELDOM**4  # too little to show in any sum


class Causes(NamedTuple):
    keys: Keys  # each variable's possible sets of true causes
    probabilities: Floats
    sharing: Floats | None  # as in `Posterior`, but over the search's variables


def mean_of(several: Sequence[Causes]) -> Causes:
    keys = np.concatenate([each.keys for each in several])
    keys, probabilities = merged(keys, np.concatenate([each.probabilities for each in several]))
    shared = [each.sharing for each in several if each.sharing is not None]
    return Causes(keys, probabilities / len(several), np.mean(shared, axis=0) if shared else None)


def true_causes(scorer: Scorer, keys: Keys, probabilities: Floats) -> Causes:
    if not isinstance(scorer, Proxies):
        return Causes(keys, probabilities, None)
    kept, n = probabilities > _FAINTEST, len(scorer.columns)
    keys, probabilities = keys[kept], probabilities[kept]
    roles = scorer.roles(keys)
    chances = roles.probabilities
    weights = probabilities[roles.families] * roles.in_own_right(len(keys), n)
    shared = weights * (chances[:, PROXY] + chances[:, COLLIDER])
    some, effects = np.flatnonzero(shared > _FAINTEST), np.zeros(len(shared))
    effects[some] = shared[some] * scorer.as_effects(
        keys[roles.families[some]], roles.parents[some]
    )
    cells = roles.parents * n + child_of(keys)[roles.families]
    parts = shared - effects, weights * chances[:, BOTH], effects
    *sharing, reverse = (np.bincount(cells, part, n * n).reshape(n, n) for part in parts)

    bits = 1 << roles.parents
    dropped = np.column_stack([0 * bits, bits, bits | roles.spouses])
    odds = np.column_stack([chances[:, CAUSE] + chances[:, BOTH], chances[:, [PROXY, COLLIDER]]])
    _, keys, probabilities = branch(keys, probabilities, roles.families, dropped, odds)
    probabilities /= np.bincount(child_of(keys), probabilities)[child_of(keys)]
    keys, probabilities = merged(keys, probabilities)
    for child, parent in np.argwhere(reverse > SELDOM**2):
        lacking = probabilities[(child_of(keys) == child) & (keys >> parent & 1 == 0)].sum()
        chance = reverse[child, parent] / max(lacking, reverse[child, parent])
        keys, probabilities = with_edge(keys, probabilities, parent, child, chance)
    return Causes(keys, probabilities, np.array(sharing))


def merged(keys: Keys, probabilities: Floats) -> tuple[Keys, Floats]:
    keys, same = np.unique(keys, return_inverse=True)
    return keys, np.bincount(same, probabilities).astype(float)


def with_edge(
    keys: Keys, probabilities: Floats, parent: int, child: int, chance: float, held: bool = True
) -> tuple[Keys, Floats]:
    """The families after each of the child's has, by this chance, gained the parent or lost it."""
    own = child_of(keys) == child
    changed = keys[own] | 1 << parent if held else keys[own] & ~(1 << parent)
    weights = probabilities * (1 - chance * own), probabilities[own] * chance
    return merged(np.concatenate([keys, changed]), np.concatenate(weights))


def branch(
    keys: Keys,
    weights: Floats,
    families: Keys,
    dropped: Keys,
    odds: Floats,
    least: float = _FAINTEST,
) -> tuple[Keys, Keys, Floats]:
    """Each family in all its versions: where each came from, what is left of it, and its weight.

    Family `families[i]` loses the parents `dropped[i, k]` with probability `odds[i, k]`. Versions
    below `least` are left out, but never a family's likeliest.
    """
    origins = np.arange(len(keys))
    firsts = np.searchsorted(families, np.arange(len(keys) + 1))
    for turn in range(np.diff(firsts).max(initial=0)):
        slots = firsts[origins] + turn
        has = slots < firsts[origins + 1]
        chances = np.where(has[:, None], odds[slots * has], np.eye(odds.shape[1])[0])
        likeliest = chances == chances.max(axis=1, keepdims=True)
        version, way = np.nonzero(likeliest | (weights[:, None] * chances > least))
        keys = keys[version] & ~(dropped[(slots * has)[version], way] * has[version])
        origins, weights = origins[version], weights[version] * chances[version, way]
    return origins, keys, weights


def likely_causes(scorer: Proxies, orders: Keys, keys: Keys, log_weights: Floats) -> Keys:
    """As [Y, X]: the mask of X's likely true causes, supposing that Y is not its parent.

    Were Y its parent, Y's own causes would come along, and pass for causes of X.
    """
    n = orders.shape[1]
    holds = unpack_masks(keys, n)
    probabilities = np.tile(given_orders(orders, keys, log_weights)[0].mean(axis=0), (n, 1))
    for y, own in enumerate(holds.T):
        # Only the children that may have Y as a parent need weighing again.
        some = (np.bincount(child_of(keys), probabilities[y] * own) > SELDOM)[child_of(keys)]
        barred = log_weights[some] + BARRED * own[some]
        probabilities[y, some] = given_orders(orders, keys[some], barred)[0].mean(axis=0)
    used = np.flatnonzero(probabilities.max(axis=0) > SELDOM)
    families, parents, idle = not_causes(scorer, keys[used])
    edges = np.zeros((n, n, n))
    cells = np.arange(n)[:, None], child_of(keys[used])[families], parents
    np.add.at(edges, cells, probabilities[:, used[families]] * (1 - idle))
    return (edges > LIKELY) @ (1 << np.arange(n))


def not_causes(scorer: Proxies, keys: Keys) -> tuple[Keys, Keys, Floats]:
    """Each parent of these families: its family's place, itself, and P(it is no true cause)."""
    roles = scorer.roles(keys)
    acts = roles.probabilities[:, [CAUSE, BOTH]].sum(axis=1)
    acts *= roles.in_own_right(len(keys), len(scorer.columns))
    return roles.families, roles.parents, (1 - acts).clip(0, 1)
