"""The changes that the sampler may make to a structure, listed for one node at a time.

A switch frees or fixes some parameters together. A block is a few switches that compete, such as
→, ← and ↔ of one pair, and the side effects that could pass for the arrow. Its moves are all the
ways to flip them, so a draw among those is a Gibbs step.
"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from csilcsl_core.model.batches import Flags, Ints
from csilcsl_core.model.parameters import Layout
from csilcsl_core.model.system import Fit

INTO, OUT_OF, SHARED = 1, 2, 4
"""The bits of a pair's case, as seen from the node."""
_FLIPS = np.arange(1, 16)[:, None] >> np.arange(4) & 1 == 1
_FEW_BATCHES = 4


class Moves(NamedTuple):
    chosen: Ints  # the parameters that any of them touches
    switches: Ints  # [switch, place in `chosen`], padded with -1. The last is empty.
    exchangeable: Flags  # for each switch
    owner: Ints  # each switch's block, or -1
    blocks: Ints  # [block, 4]: switches. The first blocks are the node's pairs.
    partners: Ints  # the term at the other end of each pair
    fixed: Ints  # the bits of each pair's case that the user's knowledge sets
    block: Ints  # of each move
    bits: Ints  # which of its block's switches each move flips
    places: Ints  # [move, place in `chosen`]

    @classmethod
    def at(cls, layout: Layout, node: int) -> "Moves":
        moments, n = layout.moments, layout.nodes
        contrasts, hits = moments.contrasts, layout.hits[:, node]
        lists: list[list[int]] = []
        exchangeable = []

        def switch(*places: int, alone: bool = True) -> int:
            if not (own := [p for p in places if p >= 0 and not layout.always[p]]):
                return -1
            lists.append(own)
            exchangeable.append(alone)
            return len(lists) - 1

        def side_effects(altered: Flags) -> int:
            own = hits[altered].tolist()
            return switch(*own, alone=False) if len(own) <= _FEW_BATCHES else -1

        partners, blocks, fixed = [], [], []
        for other in np.unique(moments.variables, return_index=True)[1].tolist():
            if other < n:
                ways = [layout.arrows[other, node], layout.arrows[node, other]]
                own = [*map(switch, (*ways, layout.shared[other, node]))]
                altered = contrasts.forced[:, other]
            else:
                terms = moments.variables[n:] == moments.variables[other]
                own, ways = (
                    [switch(*layout.inputs[terms, node]), -1, -1],
                    [layout.inputs[other - n, node], -1],
                )
                altered = np.count_nonzero(contrasts.design[:, terms], axis=1) > 0
            if other != node:
                partners.append(other)
                blocks.append([*own, side_effects(altered)])
                fixed.append(
                    sum(
                        bit
                        for bit, p in zip((INTO, OUT_OF), ways, strict=True)
                        if p >= 0 and layout.always[p]
                    )
                )
        for place in layout.noises[node], *layout.arrows[n:, node], *hits, *layout.spreads[:, node]:
            if (single := switch(place)) >= 0:
                blocks.append([single, -1, -1, -1])
        # A noisy mediator can take the place of an arrow that bypasses it.
        for place in np.delete(layout.noises, node).tolist():
            switch(place)
        chosen, places = np.unique([*chain(*lists)], return_inverse=True)
        table = np.array(blocks, np.int64)
        switches = np.full((len(lists) + 1, max(map(len, lists))), -1)
        filled = np.arange(switches.shape[1]) < np.array([*map(len, lists), 0])[:, None]
        switches[filled] = places
        block, way = np.nonzero(~(_FLIPS & (table[:, None] < 0)).any(axis=2))
        places = switches[np.where(_FLIPS[way], table[block], -1)].reshape(len(block), -1)
        ends, known = np.array(partners, np.int64), np.array(fixed, np.int64)
        owner = np.full(len(switches), -1)
        owner[table] = np.arange(len(table))[:, None]
        alone = np.array([*exchangeable, False])
        return cls(chosen, switches, alone, owner, table, ends, known, block, way + 1, places)


def bypass_moves(layout: Layout, fit: Fit) -> Iterator[Fit]:
    """Starting points in which an arrow gives way to a hidden cause, and to its cause's causes.

    Those are tried whose cause is noisy, or has a cause in common with the effect.
    """
    n, variables = layout.nodes, layout.moments.variables
    edges = _entering(layout)
    has, slopes = np.append(fit.free, False)[layout.edges], np.append(fit.values, 0)[edges]
    alike = np.equal.outer(*[np.append(variables, ~np.arange(len(edges) - len(variables)))] * 2)
    doubtful = has[:n] & (has.T @ has | fit.free[layout.noises, None]) & (layout.shared >= 0)
    for cause, effect in np.argwhere(doubtful & ~layout.always[edges[:n]]):
        free, values = np.append(fit.free, False), np.append(fit.values, 0)
        through = slopes[:, cause] * slopes[cause, effect]
        total = slopes[:, effect] + through
        # Two paths that cancel are the sign of such an arrow.
        kept = alike @ total**2 > alike @ through**2 / 9
        kept[cause] = False
        free[edges[:, effect]], values[edges[:, effect]] = kept, total
        free[layout.shared[cause, effect]] = True
        free[layout.noises[cause]] &= has[cause].sum() > 1
        yield fit._replace(free=free[:-1] | layout.always, values=(values * free)[:-1])


def softness_moves(layout: Layout, fit: Fit, node: int) -> Iterator[Fit]:
    """The node's forcing turned from hard to soft or back: alone, and then with links changed.

    What still goes with a forced node is its effect if the forcing was hard, and else need not be.
    """
    turned = fit._replace(soft=fit.soft ^ (np.arange(layout.nodes) == node))
    yield turned
    hits = layout.hits[layout.moments.contrasts.forced[:, node]]
    spreads = layout.spreads[layout.moments.groups.forced[:, node] & fit.soft[node]]
    for links in layout.arrows[: layout.nodes, node], layout.shared[node]:
        old, new = (links, layout.arrows[node])[:: 1 if fit.soft[node] else -1]
        ends = np.flatnonzero((fit.free & ~layout.always)[old] & ~fit.free[new] & (old >= 0))
        ends = ends[new[ends] >= 0]
        for some in [*ends[:, None], *[ends] * (len(ends) > 1)]:
            # Side effects may have made up for the old links, and a hidden cause stood for noise.
            free = np.append(fit.free, False)
            free[old[some]], free[new[some]], free[hits[:, some]] = False, True, False
            yield turned._replace(free=free[:-1].copy(), values=fit.values * free[:-1])
            if (spreads[:, some] >= 0).any():
                free[spreads[:, some]] = True
                yield turned._replace(free=free[:-1], values=fit.values * free[:-1])


def swap_moves(layout: Layout, fit: Fit) -> Iterator[Fit]:
    """Starting points in which the ends of an arrow change places, causes and all.

    Those are tried that explain most of their effect's variance.
    """
    edges, variances = _entering(layout), np.diag(fit.covariance).clip(1e-9)[: layout.nodes]
    slopes = np.append(fit.values, 0)[edges[: layout.nodes]]
    for cause, effect in np.argwhere(slopes**2 * variances[:, None] > variances / 2):
        free, values = np.append(fit.free, False), np.append(fit.values, 0)
        rows, ends = np.arange(len(edges)), [cause, effect]
        for first in 0, len(edges) - layout.nodes:
            rows[first + cause], rows[first + effect] = first + effect, first + cause
        old, slope = edges[rows][:, ends[::-1]], slopes[cause, effect]
        free[edges[:, ends]] = free[old]
        values[edges[:, ends]] = values[old] * [-1 / slope, slope]
        yield fit._replace(free=free[:-1] | layout.always, values=values[:-1])


def _entering(layout: Layout) -> Ints:
    """The places of all that may enter each node's equation, with its hidden causes last."""
    return np.vstack([layout.edges, layout.hits, layout.arrows[layout.nodes :], layout.shared])


def factor_moves(layout: Layout, fit: Fit) -> Iterator[Fit]:
    """Starting points that trade a noisy cause of several nodes for a factor, or the reverse.

    Until it is forced, such a cause may itself be only a proxy of what drives them all.
    """
    n, arrows = layout.nodes, layout.arrows
    free, values = np.append(fit.free, False), np.append(fit.values, 0)
    has = free[arrows]
    spare = [f for f in range(n, layout.size) if arrows[f, 0] >= 0 and not has[f].any()]
    for node in range(n):
        noise, variance, factors = (
            layout.noises[node],
            layout.variances[node],
            np.flatnonzero(has[n:, node]),
        )
        on, new = free.copy(), values.copy()
        if len(factors) and not free[noise] and not has[node].any():
            old = arrows[n + factors[0]]
            others = has[n + factors[0]] & (np.arange(n) != node)
            loading = np.copysign(max(abs(values[old[node]]), 0.1), values[old[node]])
            on[old], on[noise], on[arrows[node, others]] = False, True, True
            new[arrows[node, others]] = values[old[others]] / loading
            new[noise], new[variance] = values[variance], loading**2
            possible = (arrows[node, others] >= 0).all()
        elif spare and free[noise] and has[node].sum() > 1:
            children, own = has[node], arrows[spare[0]]
            spread = max(values[variance], 0.01) ** 0.5
            on[arrows[node]], on[noise], on[own[children]], on[own[node]] = False, False, True, True
            new[own[children]], new[own[node]] = spread * values[arrows[node, children]], spread
            new[variance] = max(values[noise], 0.01)
            possible = (
                has[has[:, node]][:, children].all()
                and not layout.always[arrows[node, children]].any()
            )
        else:
            continue
        if possible:
            yield fit._replace(free=on[:-1], values=(new * on)[:-1])
