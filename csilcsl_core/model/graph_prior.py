"""The prior on structures: on arrows, loops, hidden causes, noisy readings and side effects."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from csilcsl_core.support.kernels import kernel, popcount

from . import priors
from .batches import Floats, Ints
from .likelihood import IMPOSSIBLE
from .parameters import FACTORS, SHARED, Layout, Parameters


class GraphPrior(NamedTuple):
    odds: Floats  # of each parameter's being free, as a logarithm
    habit: Ints  # the kind of case that it is, where the share of such cases is learned, or -1
    habits: Floats  # [kind of case, how many are free]
    cause: Ints  # a bit for the measured cause of each arrow, or 0
    softness: Floats  # by the number of nodes that are softly forced
    links: Floats  # [node, node]: the evidence of shapes for any link
    hidden_cause: float
    loop: float

    @classmethod
    def of(cls, layout: Layout) -> "GraphPrior":
        moments, n, others = layout.moments, layout.nodes, layout.rules.variables - 1
        arrow, size = layout.rules.arrow, len(layout.always) + 1
        # An arrow out of a setting frees all its terms, and the first stands for them.
        firsts = np.sort(np.unique(moments.variables, return_index=True)[1])
        arrows = layout.edges[firsts]
        evidence = moments.arrows + moments.links * (np.arange(len(moments.links)) >= n)[:, None]
        odds, habit, cause = np.zeros(size), np.full(size, -1), np.zeros(size, np.int64)
        odds[arrows] = math.log(arrow) + np.add.reduceat(evidence, firsts)
        cause[arrows] = 1 << np.arange(len(firsts))[:, None]

        forcing, elsewhere = moments.contrasts.forced.any(axis=1), moments.contrasts.elsewhere
        # A table of few variables is a part of a larger system, which takes most side effects.
        system = others + 4 * priors.NEIGHBOURS
        # A knock-out acts on what it hits, as a setting does.
        knocks = layout.hits[elsewhere & bool(moments.knockouts)]
        odds[knocks] = math.log(arrow)
        shares = (
            (layout.noises[~layout.genes], priors.NOISY_READING, 1),
            (layout.spreads, priors.SIDE_EFFECTS / system, system),
            (layout.hits[forcing & ~elsewhere], priors.SIDE_EFFECTS / system, system),
            (layout.hits[~forcing & ~elsewhere], priors.ODD_BATCH / system, system),
            (layout.hits[elsewhere & (not moments.knockouts)], arrow, system),
        )
        kinds = [
            (places, _beta_binomial(places.size, share, cases * priors.HABIT))
            for own, share, cases in shares
            for places in [own[own >= 0]]
        ]
        # A factor is as likely to act on any number of variables as on any other.
        loaded = _beta_binomial(others + 1, 1 / 2, 2)[: n + 1]
        loaded += math.log(priors.HIDDEN_CAUSE / (others + 2))
        kinds += [(own, np.append(0, loaded[1:])) for own in layout.arrows[n:]]
        # A setting that acts on much is likely to act on more (Pólya's urn).
        kinds += [(own, gammaln(1 + np.arange(n + 1))) for own in (*arrows[n:], *knocks)]
        habits = np.zeros((len(kinds), max(len(table) for _, table in kinds)))
        for kind, (places, table) in enumerate(kinds):
            habit[places], habits[kind, : len(table)] = kind, table
        return cls(
            odds,
            habit,
            habits,
            cause,
            _beta_binomial(len(layout.softenable), priors.SOFT_FORCING, priors.HABIT),
            np.maximum(moments.links[:n], moments.links[:n].T),
            # Most of what drives two genes is among the thousands that the system leaves out.
            math.log(arrow * (1 if moments.knockouts else priors.HIDDEN_CAUSE)),
            math.log(priors.FEEDBACK) if layout.rules.feedback else IMPOSSIBLE,
        )


def _beta_binomial(cases: int, share: float, worth: float) -> Floats:
    """The log prior of a choice of 0, 1, … of these cases, whose share is to be learned."""
    before = np.arange(cases)
    odds = (share * worth + before) / ((1 - share) * worth + cases - 1 - before)
    return np.append(0, np.log(odds).cumsum())


@kernel
def room_for(prior: GraphPrior) -> NDArray:
    return np.empty((4, max(len(prior.links) + FACTORS, len(prior.habits) + 1)), np.int64)


@kernel
def log_prior(
    listed: NDArray, free: NDArray, parameters: Parameters, prior: GraphPrior, room: NDArray
) -> float:
    """Of the structure `free`, whose parameters are all among `listed`. Softness is left out.

    `room` is from `room_for`.
    """
    kinds, firsts, seconds = parameters.kind, parameters.first, parameters.second
    odds, habit, habits, cause, _, links, hidden_cause, loop = prior
    n, total = len(links), 0.0
    effects, mates, causes, counts = 0, 1, 2, 3  # the rows of `room`: three of masks
    for i in range(room.shape[1]):
        room[effects, i] = room[mates, i] = room[causes, i] = room[counts, i] = 0
    for p in listed:
        if free[p]:
            total += float(odds[p])
            room[counts, habit[p]] += 1
            room[causes, seconds[p]] |= cause[p]
            if kinds[p] <= SHARED:
                room[kinds[p], firsts[p]] |= 1 << seconds[p]
    for kind in range(len(habits)):
        total += habits[kind, room[counts, kind]]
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
