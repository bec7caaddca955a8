"""Feedback on labels: pairs in which forcing each end moves the other directly.

The sums are over graphs without loops. But forcing X cuts every loop through X, so those rows give
a Bayes factor b for X → Y whatever leads back, and the rows that force Y give b′ for Y → X. Among N
variables, X ⇄ Y weighs SECOND_LINK · b · b′, against b and b′ for either edge and N for neither.
"""

import math
from functools import cache

import numpy as np

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model.priors import SECOND_LINK
from csilcsl_core.posterior import Posterior
from csilcsl_core.posterior.knowledge import Knowledge
from csilcsl_core.posterior.result import posterior_of
from csilcsl_core.scores.components import Floats, mixed
from csilcsl_core.scores.keys import Keys, child_of, key_of, unpack_masks
from csilcsl_core.scores.score import Score

from .causes import with_edge
from .thresholds import SELDOM


def with_feedback(
    posterior: Posterior, data: Dataset, filled: Dataset, score: Score, knowledge: Knowledge
) -> Posterior:
    """`posterior` with its loops of two. `filled` is `data`, perhaps with its gaps filled."""
    names, n = (*posterior.nodes, *posterior.outside), len(posterior.nodes)
    columns, bits = np.array([*map(data.index, names)]), 1 << np.arange(len(names))
    needed, allowed = knowledge.masks(names)
    keys = np.append(bits, 0)[posterior.parents].sum(axis=1)
    keys |= key_of(np.repeat(np.arange(n), np.diff(posterior.offsets)), 0)
    probabilities, mutual = posterior.probabilities, np.zeros((n, n))
    usable = score.rows_for_sum(filled, columns.tolist())
    scorer = cache(lambda: score.scorer(filled if usable.all() else filled.take(usable), columns))
    forced = data.forced_mask(columns[:n])
    free = ~forced & (data.codes[columns[:n]] >= 0)

    def effect(x: int, y: int) -> tuple[float, Keys, Floats]:
        """ln b for X → Y. Then Y's likely causes, and how likely each is needless beside X."""
        rows, before = forced[x] & free[y], ~forced.any(axis=0) & free[y]
        # At a single level, X shows its effect only against the observed rows.
        one_level = np.ptp(filled.codes[columns[x], rows]) == 0
        there, *others = (
            scorer().within(np.bincount(data.condition_of_row, part, len(data.conditions)) > 0)
            for part in ([rows, before, rows | before] if one_level else [rows])
        )
        own = child_of(keys) == y
        likely = bits @ (probabilities[own] @ unpack_masks(keys[own], len(bits)) > 0.5)
        # Y alone and with its likely causes, each also with any one more that X may act through.
        given = np.array([[0], [likely]]) | np.append(0, bits)
        given = key_of(y, np.unique(given & ~(bits[x] | bits[y])))
        fits = [mixed(each.log_likelihoods(given), each.shares) for each in (there, *others)]
        acts = fits[0] if one_level else mixed(there.log_likelihoods(given | bits[x]), there.shares)
        idle = fits[2] - fits[1] if one_level else fits[0]
        # Holding a common effect fixed makes a dependence, so it must also show with nothing held.
        direct = min(acts[0] - idle[0], np.logaddexp.reduce(acts) - np.logaddexp.reduce(idle))
        causes, family = np.flatnonzero(bits & likely & ~(bits[x] | needed[y])), likely | bits[x]
        fewer = key_of(y, family ^ np.append(0, bits[causes]))
        whole, *less = mixed(there.log_likelihoods(fewer), there.shares)
        return direct, causes, np.exp(less - np.logaddexp(less, whole))

    linked = posterior.matrix + posterior.matrix.T + posterior.confounded_matrix
    effects: dict[tuple[int, int], tuple[float, Keys, Floats]] = {}
    for x, y in np.argwhere(np.triu(linked) > SELDOM).tolist():
        ways = (x, y), (y, x)
        if all(allowed[b] >> a & 1 and (forced[a] & free[b]).any() for a, b in ways):
            effects |= {way: effect(*way) for way in ways}
            there, back = (effects[way][0] for way in ways)
            loop, neither = math.log(SECOND_LINK) + there + back, math.log(len(data.variables))
            total = np.logaddexp.reduce([loop, there, back, neither])
            mutual[x, y] = mutual[y, x] = math.exp(loop - total)
    # Without the loop, the causes of one end had to pass for causes of the other.
    for (x, y), (_, causes, needless) in effects.items():
        for cause, chance in zip(causes, needless * mutual[x, y], strict=True):
            keys, probabilities = with_edge(keys, probabilities, cause, y, chance, held=False)
    for x, y in effects:
        keys, probabilities = with_edge(keys, probabilities, x, y, mutual[x, y])
    sharing = posterior.sharing
    if sharing is not None:
        sharing = sharing * np.pad(1 - mutual, [(0, len(names) - n), (0, 0)], constant_values=1)
    return posterior_of(names, [*range(n)], keys, probabilities, posterior.rows, sharing, mutual)
