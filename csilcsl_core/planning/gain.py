"""Expected information gain of an experiment, after Tong and Koller (2001).

Draw a graph from the posterior and let it answer the experiment with an imagined batch. Weigh the
families anew by how well they predict that batch, and see how far the probabilities of the
target's pairs have moved (their Kullback–Leibler divergence). The mean over many graphs estimates
the entropy that the experiment will remove from those pairs.

All experiments are tried on the same graphs and the same random numbers, so their differences
are sharper than their values.
"""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.progress import report
from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.forcings import FREE, Forcings
from csilcsl_core.scores.keys import Keys, child_of, offsets_of, unpack_masks
from csilcsl_core.search.joint import Joint
from csilcsl_core.search.orders import draw_families, per_child
from csilcsl_core.search.search import Search

from .systems import SystemWorlds
from .versions import versions
from .worlds import Worlds

WORLDS = 32
FAINTEST_AT_TARGET, FAINTEST_ELSEWHERE = 2e-3, 0.03
_OPEN = 0.01
_RANGE = 300  # nats, well within a float's


class _Block(NamedTuple):
    """Some of one child's families, with their probabilities under some of the orders."""

    orders: Keys | slice
    families: Keys | slice
    weights: Floats


class FamilyWorlds(Worlds):
    """Graphs drawn from the search's belief. Their answers judge families.

    A `rough` one leaves out the variables beyond the target's possible neighbours.
    """

    def __init__(
        self, search: Search, count: int, rng: np.random.Generator, rough: bool = False
    ) -> None:
        self.count, self._rough, n = count, rough, search.n
        keys, true, before, self._predictive = versions(search.pool, *_families_that_matter(search))
        children, offsets = child_of(keys), offsets_of(keys, n)
        causes = unpack_masks(keys, n) & (children == 0)[:, None]
        effects = unpack_masks(keys, 1) & (children[:, None] == np.arange(n))
        self.watched = np.flatnonzero(np.append(True, (causes | effects).any(axis=0)[1:]))
        """The target, and the variables that may be its neighbours."""
        heard = self.watched if rough else _entangled(self.watched, keys, before, n)
        judged = self._judged = np.flatnonzero(np.isin(children, heard))
        ends = np.searchsorted(children[judged], [*heard, n])
        self._orders = len(before)
        self._blocks = [_blocks(before[:, judged], slice(*pair)) for pair in pairwise(ends)]
        acting = unpack_masks(true, n)
        arrows = [causes & acting, effects & acting[:, :1]]
        cases = (
            [*arrows, (causes | effects) & ~arrows[0] & ~arrows[1]]
            if search.hidden_causes
            else arrows
        )
        self._cases = np.array([each[np.ix_(judged, self.watched)] for each in cases], float)

        # Forcing what no judged family descends from is as good as observing.
        self._upstream = _reached(heard, _parents(keys, before, n) > 0)

        orders = np.arange(count) % len(before)
        # Latin hypercube draws show each child's families in their true proportions.
        strata = rng.permuted(np.tile(np.arange(count), (n, 1)), axis=1).T
        graphs = draw_families(before[orders], offsets, (strata + rng.random(strata.shape)) / count)
        self._graphs = np.take_along_axis(graphs, search.orders[orders], axis=1)

    def answers(
        self, forcings: Forcings, rng: np.random.Generator, count: int | None = None
    ) -> Floats:
        """One imagined batch for each of the first `count` worlds: [world, experiment, family]."""
        levels = np.where(self._upstream, forcings.levels, FREE)
        both = np.column_stack([levels, forcings.rows])
        distinct, places = np.unique(both, axis=0, return_inverse=True)
        forcings = Forcings(distinct[:, :-1].copy(), distinct[:, -1].copy())
        graphs = self._graphs[:count]
        found: list[Floats] = []
        for graph in graphs:
            report("Weighing experiments", len(found) / len(graphs))
            logs = self._predictive.log_probabilities(graph, self._judged, forcings, rng)
            found.append(logs[:, self._judged])
        return np.array(found)[:, places.ravel()]

    def _updated(self, evidence: Floats) -> Floats:
        """Bayes's rule for each batch: from its log likelihoods to the families' probabilities.

        Given an order, children are independent.
        """
        evidence = np.ascontiguousarray(evidence.T)  # whole rows are quicker to pick
        logs, terms = np.zeros((self._orders, evidence.shape[1])), []
        for whole, *parts in self._blocks:
            wide = np.ptp(evidence[whole.families], axis=0).max() > _RANGE
            for block in parts if wide else [whole]:
                ratio, top = _relative(evidence[block.families])
                alpha = block.weights @ ratio
                logs[block.orders] += np.log(alpha) + top
                terms.append((block, ratio, alpha))
        shares = _relative(logs)[0]
        shares /= shares.sum(axis=0)
        after = np.zeros(evidence.shape)
        for (orders, families, weights), ratio, alpha in terms:
            after[families] += ratio * (weights.T @ (shares[orders] / alpha))
        return after.T


def worlds_of(
    search: Search | Joint, count: int, rng: np.random.Generator, rough: bool = False
) -> Worlds:
    if isinstance(search, Joint):
        return SystemWorlds(search, count, rng)
    return FamilyWorlds(search, count, rng, rough)


def expected_gains(
    search: Search | Joint, forcings: Forcings, rng: np.random.Generator, rough: bool = False
) -> Floats:
    """The nats that a batch should teach, as [experiment, other end of the target's pair]."""
    worlds = worlds_of(search, WORLDS, rng, rough)
    gains = np.zeros((len(forcings.rows), search.n))
    gains[:, worlds.watched] = worlds.gains(worlds.answers(forcings, rng), worlds.silence())
    return gains


def _families_that_matter(search: Search) -> tuple[Keys, Floats]:
    """The search's belief, cut to the families that an imagined batch could make likely."""
    keys, given = search.belief
    children = child_of(keys)
    best = np.maximum.reduceat(given, offsets_of(keys, search.n)[:-1], axis=1)[:, children]
    faintest = np.where((children == 0) | (keys & 1 == 1), FAINTEST_AT_TARGET, FAINTEST_ELSEWHERE)
    kept = (given.mean(axis=0) > faintest) | (given == best).any(axis=0)
    return keys[kept], per_child(given[:, kept], keys[kept])


def _entangled(watched: Keys, keys: Keys, before: Floats, n: int) -> Keys:
    """`watched`, and all that edges of open direction join to them.

    An edge's strength counts at whichever end is the child. If only one end were judged, any
    batch would seem to show that it is the child.
    """
    edges = _parents(keys, before, n)
    return np.flatnonzero(_reached(watched, np.minimum(edges, edges.T) > _OPEN))


def _parents(keys: Keys, before: Floats, n: int) -> Floats:
    """The probability of each edge, as [child, parent]."""
    parents = unpack_masks(keys, n) * before.mean(axis=0)[:, None]
    return np.add.reduceat(parents, offsets_of(keys, n)[:-1])


def _reached(starts: Keys, steps: NDArray[np.bool_]) -> NDArray[np.bool_]:
    reached = np.isin(np.arange(len(steps)), starts)
    while (more := steps[reached].any(axis=0) & ~reached).any():
        reached |= more
    return reached


def _blocks(before: Floats, span: slice) -> list[_Block]:
    """One child's families as a whole, and then in parts, by which of them an order allows.

    Many rows put families thousands of nats apart, which no one scale can hold, and an order that
    rules out the best must still tell the others apart.
    """
    weights, alike = before[:, span], defaultdict(list)
    for order, allowed in enumerate(weights > 0):
        alike[allowed.tobytes()].append(order)
    blocks = [_Block(slice(None), span, weights)]
    for orders in map(np.array, alike.values()):
        own = np.flatnonzero(weights[orders[0]])
        blocks.append(_Block(orders, span.start + own, weights[np.ix_(orders, own)]))
    return blocks


def _relative(logs: Floats) -> tuple[Floats, Floats]:
    """exp(logs) over each column's largest, and never 0. Then the logarithm of that largest."""
    top = logs.max(axis=0)
    return np.exp(np.maximum(logs - top, -_RANGE)), top
