"""The prior on structures: on arrows, loops, hidden causes, noisy readings and side effects."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.support.kernels import kernel, popcount

from . import priors
from .batches import Floats, Ints
from .likelihood import IMPOSSIBLE
from .parameters import ARROW, SHARED, Layout, Parameters

_HABITS = 4


class GraphPrior(NamedTuple):
    odds: Floats  # of each parameter's being free, as a logarithm
    habit: Ints  # the kind of case that it is, where the share of such cases is learned, or -1
    habits: Floats  # [kind of case, how many are free]
    softness: Floats  # by the number of nodes that are softly forced
    links: Floats  # [node, node]: the evidence of shapes for any link
    hidden_cause: float
    factor: float
    loop: float

    @classmethod
    def of(cls, layout: Layout) -> "GraphPrior":
        moments, n, others = layout.moments, layout.nodes, layout.rules.variables - 1
        arrow = math.log(priors.NEIGHBOURS / 2 / (others + priors.NEIGHBOURS))
        odds, habit = np.zeros(len(layout.always) + 1), np.full(len(layout.always) + 1, -1)
        odds[layout.arrows] = arrow
        odds[layout.arrows[:n]] += moments.arrows[:n]
        for setting in np.unique(moments.variables[n:]):
            own = np.flatnonzero(moments.variables == setting)
            odds[layout.inputs[own[0] - n]] = arrow + (moments.arrows + moments.links)[own].sum(0)
        forcing, elsewhere = moments.contrasts.forced.any(axis=1), moments.contrasts.elsewhere
        # A table of few variables is a part of a larger system, which takes most side effects.
        system = others + 4 * priors.NEIGHBOURS
        shares = (
            (layout.noises, priors.NOISY_READING, 1),
            (layout.hits[forcing & ~elsewhere], priors.SIDE_EFFECTS / system, system),
            (layout.hits[~forcing & ~elsewhere], priors.ODD_BATCH / system, system),
            (layout.hits[elsewhere], math.exp(arrow), system),
        )
        habits = np.zeros((_HABITS, len(odds)))
        for kind, (places, share, cases) in enumerate(shares):
            habit[places], count = kind, int((places >= 0).sum())
            habits[kind, : count + 1] = _beta_binomial(count, share, cases * priors.HABIT)
        return cls(
            odds,
            habit,
            habits,
            _beta_binomial(len(layout.softenable), priors.SOFT_FORCING, priors.HABIT),
            np.maximum(moments.links[:n], moments.links[:n].T),
            arrow + math.log(priors.HIDDEN_CAUSE),
            # A factor looks like a noisy reading that has an arrow to each of its other effects.
            math.log(priors.HIDDEN_CAUSE * priors.NOISY_READING) - arrow,
            math.log(priors.FEEDBACK) if layout.rules.feedback else IMPOSSIBLE,
        )


def _beta_binomial(cases: int, share: float, worth: float) -> Floats:
    """The log prior of a choice of 0, 1, … of these cases, whose share is to be learned."""
    before = np.arange(cases)
    odds = (share * worth + before) / ((1 - share) * worth + cases - 1 - before)
    return np.append(0, np.log(odds).cumsum())


@kernel
def log_prior(
    listed: NDArray, free: NDArray, parameters: Parameters, prior: GraphPrior, room: NDArray
) -> float:
    """Of the structure `free`, whose parameters are all among `listed`. Softness is left out.

    `room` has four integers for each node and factor.
    """
    kinds, firsts, seconds = parameters.kind, parameters.first, parameters.second
    odds, habit, habits, _, links, hidden_cause, factor, loop = prior
    n, total = len(links), 0.0
    effects, mates, causes, counts = 0, 1, 2, 3  # the rows of `room`: three of masks
    for i in range(room.shape[1]):
        room[effects, i] = room[mates, i] = room[causes, i] = room[counts, i] = 0
    for p in listed:
        if free[p]:
            total += odds[p]
            if habit[p] >= 0:
                room[counts, habit[p]] += 1
            elif kinds[p] <= SHARED:
                room[kinds[p], firsts[p]] |= 1 << seconds[p]
            if habit[p] < 0 and kinds[p] != SHARED and odds[p] != 0:
                room[causes, seconds[p]] |= 1 << (firsts[p] if kinds[p] == ARROW else 63 - firsts[p] % 31)
    for kind in range(_HABITS):
        total += habits[kind, room[counts, kind]]
    for f in range(n, room.shape[1]):
        loaded = room[effects, f]
        if loaded:  # A hidden cause of fewer than three is a pair's.
            loaded &= loaded - 1
            total += factor if loaded & loaded - 1 else IMPOSSIBLE
    for i in range(n):
        room[counts, i] = i
    for i in range(n):
        for j in range(i + 1, n):
            forth, back = room[effects, i] >> j & 1, room[effects, j] >> i & 1
            shared = room[mates, i] >> j & 1
            if forth | back | shared:
                total += links[i, j] if not forth & back & shared else IMPOSSIBLE
            if shared:
                old, new = room[counts, j], room[counts, i]
                alike = popcount(room[causes, i] & room[causes, j]) * math.log(priors.SIBLINGS)
                most = math.log(priors.SAME_HIDDEN_CAUSE)
                total += min(hidden_cause + alike, most) if old != new else most
                for k in range(n):
                    room[counts, k] = new if room[counts, k] == old else room[counts, k]
    for k in range(n):
        reached = room[effects, k]
        for i in range(n if reached else 0):
            room[effects, i] |= reached * (room[effects, i] >> k & 1)
    for i in range(n):
        starts_tangle = room[effects, i] >> i & 1
        for j in range(i if starts_tangle else 0):
            starts_tangle &= ~(room[effects, i] >> j & room[effects, j] >> i)
        total += loop * starts_tangle
    return max(total, IMPOSSIBLE)
