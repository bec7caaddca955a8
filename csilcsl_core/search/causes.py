"""From families whose parents may be stand-ins to sets of true causes, and confounded pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.keys import Keys, child_of, unpack_masks
from csilcsl_core.scores.score import Scorer

from .orders import given_orders
from .stand_ins import BOTH, CAUSE, ESCORTED, STAND_IN, StandIns

_FAINTEST, _SELDOM, _LIKELY = 1e-8, 0.01, 0.3
_BARRED = 1e9  # nats


class Causes(NamedTuple):
    keys: Keys  # each variable's possible sets of true causes
    probabilities: Floats
    sharing: Floats | None  # as in `Posterior`, but over the search's variables


def mean_of(several: Sequence[Causes]) -> Causes:
    keys, same = np.unique(np.concatenate([each.keys for each in several]), return_inverse=True)
    probabilities = np.bincount(same, np.concatenate([each.probabilities for each in several]))
    shared = [each.sharing for each in several if each.sharing is not None]
    return Causes(keys, probabilities / len(several), np.mean(shared, axis=0) if shared else None)


def true_causes(scorer: Scorer, keys: Keys, probabilities: Floats) -> Causes:
    if not isinstance(scorer, StandIns):
        return Causes(keys, probabilities, None)
    kept, n = probabilities > _FAINTEST, len(scorer.columns)
    keys, probabilities = keys[kept], probabilities[kept]
    roles = scorer.roles(keys)
    chances = roles.probabilities
    weights = probabilities[roles.families] * (1 - roles.as_escort(len(keys), n))
    sharing = np.zeros((2, n, n))
    cells = roles.parents, child_of(keys)[roles.families]
    np.add.at(sharing[0], cells, weights * (chances[:, STAND_IN] + chances[:, ESCORTED]))
    np.add.at(sharing[1], cells, weights * chances[:, BOTH])

    bits = 1 << roles.parents
    dropped = np.column_stack([0 * bits, bits, bits | roles.escorts])
    odds = np.column_stack([chances[:, CAUSE] + chances[:, BOTH], chances[:, [STAND_IN, ESCORTED]]])
    _, keys, probabilities = branch(keys, probabilities, roles.families, dropped, odds)
    keys, same = np.unique(keys, return_inverse=True)
    probabilities = np.bincount(same, probabilities).astype(float)
    totals = np.bincount(child_of(keys), probabilities)
    return Causes(keys, probabilities / totals[child_of(keys)], sharing)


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


def likely_causes(scorer: StandIns, orders: Keys, keys: Keys, log_weights: Floats) -> Keys:
    """As [Y, X]: the mask of X's likely true causes, supposing that Y is not its parent.

    Were Y its parent, Y's own causes would come along, and pass for causes of X.
    """
    n = orders.shape[1]
    holds = unpack_masks(keys, n)
    probabilities = np.array(
        [given_orders(orders, keys, log_weights - _BARRED * own)[0].mean(axis=0) for own in holds.T]
    )
    used = np.flatnonzero(probabilities.max(axis=0) > _SELDOM)
    families, parents, idle = not_causes(scorer, keys[used])
    edges = np.zeros((n, n, n))
    cells = np.arange(n)[:, None], child_of(keys[used])[families], parents
    np.add.at(edges, cells, probabilities[:, used[families]] * (1 - idle))
    return (edges > _LIKELY) @ (1 << np.arange(n))


def not_causes(scorer: StandIns, keys: Keys) -> tuple[Keys, Keys, Floats]:
    """Each parent of these families: its family's place, itself, and P(it is no true cause)."""
    roles = scorer.roles(keys)
    acts = roles.probabilities[:, [CAUSE, BOTH]].sum(axis=1)
    acts *= 1 - roles.as_escort(len(keys), len(scorer.columns))
    return roles.families, roles.parents, (1 - acts).clip(0, 1)
