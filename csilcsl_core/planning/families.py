"""Imagined batches of labels. They are drawn from the search's graphs, and judge its families.

Where a parent may be a proxy, a family comes in versions, by which of its parents are true causes.
A version answers as its whole family does, less a proxy that is forced, or all if several are.
"""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.special import softmax

from csilcsl_core.progress import report
from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.forcings import FREE, Forcings
from csilcsl_core.scores.keys import (
    Keys,
    child_of,
    distinct,
    offsets_of,
    one_parent_fewer,
    unpack_masks,
)
from csilcsl_core.search.causes import branch, not_causes
from csilcsl_core.search.orders import draw_families, per_child
from csilcsl_core.search.proxies import Proxies
from csilcsl_core.search.search import Search

from .worlds import FAINT, Worlds

_FAINTEST = 2e-3  # at the target, where a family counts even if it would seldom be drawn
_RANGE = 300  # nats, well within a float's


class _Block(NamedTuple):
    """Some of one child's families, with their probabilities under some of the orders."""

    orders: Keys | slice
    families: Keys | slice
    weights: Floats


class FamilyWorlds(Worlds):
    def __init__(self, search: Search, count: int, rng: np.random.Generator) -> None:
        self.count, n = count, search.n
        keys, true, before = _versions(search)
        self._keys, self._proxies = keys, keys ^ true
        origins, fewer = one_parent_fewer(self._proxies)
        answering = np.concatenate([keys, true, true[origins] | fewer])
        self._families, first = np.unique(answering, return_index=True)
        whole = np.concatenate([keys, keys, keys[origins]])[first]
        self._predictive = search.pool.predictive(self._families, whole)
        children, offsets = child_of(keys), offsets_of(keys, n)
        parents, acting = unpack_masks(keys, n), unpack_masks(true, n)

        causes = parents & (children == 0)[:, None]
        effects = parents[:, :1] & (children[:, None] == np.arange(n))
        self.watched = np.union1d([0], np.flatnonzero((causes | effects).any(axis=0)))
        edges = np.add.reduceat(parents * before.mean(axis=0)[:, None], offsets[:-1])
        # An edge's strength counts at whichever end is the child, so both ends of an open one are
        # judged. If only one were, any batch would seem to show that it is the child.
        heard = np.flatnonzero(_reached(self.watched, np.minimum(edges, edges.T) > _FAINTEST))
        # Forcing what no judged family descends from is as good as observing.
        self._upstream = _reached(heard, edges > 0)
        judged = self._judged = np.flatnonzero(np.isin(children, heard))
        ends = np.searchsorted(children[judged], [*heard, n])
        self._orders = len(before)
        self._blocks = [_blocks(before[:, judged], slice(*pair)) for pair in pairwise(ends)]
        hidden = causes & ~acting | effects & ~acting[:, :1]
        cases = np.array([causes & ~hidden, effects & ~hidden, hidden])
        self._cases = 1.0 * cases[:, judged][..., self.watched]

        orders = np.arange(count) % len(before)
        # Latin hypercube draws show each child's families in their true proportions.
        strata = rng.permuted(np.tile(np.arange(count), (n, 1)), axis=1).T
        graphs = draw_families(before[orders], offsets, (strata + rng.random(strata.shape)) / count)
        self._graphs = np.take_along_axis(graphs, search.orders[orders], axis=1)

    def answers(
        self, forcings: Forcings, rng: np.random.Generator, count: int | None = None
    ) -> Floats:
        levels, graphs = np.where(self._upstream, forcings.levels, FREE), self._graphs[:count]
        lost = self._proxies & (levels != FREE) @ (1 << np.arange(levels.shape[1]))[:, None]
        lost = np.where(np.bitwise_count(lost) > 1, self._proxies, lost)
        places = np.searchsorted(self._families, self._keys ^ lost)
        found = np.zeros((len(graphs), len(levels), len(self._judged)))
        for world, graph in enumerate(graphs):
            report("Weighing experiments", world / len(graphs))
            # Experiments that leave this world the same families are imagined together.
            for own, alike in _distinct_rows(places[:, graph]):
                asked = places[alike][:, self._judged]
                some = Forcings(levels[alike], forcings.rows[alike])
                logs = self._predictive.log_probabilities(own, distinct(asked.ravel()), some, rng)
                found[world, alike] = np.take_along_axis(logs, asked, axis=1)
        return found

    def _updated(self, evidence: Floats) -> Floats:
        """Given an order, children are independent."""
        evidence = np.ascontiguousarray(evidence.T)  # whole rows are quicker to pick
        logs, terms = np.zeros((self._orders, evidence.shape[1])), []
        for whole, *parts in self._blocks:
            wide = np.ptp(evidence[whole.families], axis=0).max() > _RANGE
            for block in parts if wide else [whole]:
                top = evidence[block.families].max(axis=0)
                ratio = np.exp(np.maximum(evidence[block.families] - top, -_RANGE))
                alpha = block.weights @ ratio
                logs[block.orders] += np.log(alpha) + top
                terms.append((block, ratio, alpha))
        shares, after = softmax(logs, axis=0), np.zeros(evidence.shape)
        for (orders, families, weights), ratio, alpha in terms:
            after[families] += ratio * (weights.T @ (shares[orders] / alpha))
        return after.T


def _versions(search: Search) -> tuple[Keys, Keys, Floats]:
    """Of the families that an imagined batch could make likely.

    Each version's key, that key without its proxies, and its probability under each order.
    """
    keys, given = search.belief
    children = child_of(keys)
    at_target = (children == 0) | (keys & 1 == 1)
    best = np.maximum.reduceat(given, offsets_of(keys, search.n)[:-1], axis=1)[:, children]
    kept = (given.mean(axis=0) > np.where(at_target, _FAINTEST, FAINT)) | (given == best).any(0)
    keys, given = keys[kept], per_child(given[:, kept], keys[kept])
    if not isinstance(search.pool.scorer, Proxies):
        return keys, keys, given
    families, parents, idle = not_causes(search.pool.scorer, keys)
    # Away from the target's pairs, each parent takes its likelier role.
    idle = np.where((child_of(keys)[families] == 0) | (parents == 0), idle, idle.round())
    dropped, odds = np.column_stack([0 * parents, 1 << parents]), np.column_stack([1 - idle, idle])
    origins, causes, weights = branch(keys, given.mean(axis=0), families, dropped, odds, _FAINTEST)
    shares = weights / np.bincount(origins, weights)[origins]
    return keys[origins], causes, given[:, origins] * shares


def _reached(starts: Keys, steps: np.ndarray) -> np.ndarray:
    return np.isfinite(dijkstra(steps, indices=starts, min_only=True))


def _blocks(before: Floats, span: slice) -> list[_Block]:
    """One child's families as a whole, and then in parts, by which of them an order allows.

    Many rows put families thousands of nats apart, which no one scale can hold, and an order that
    rules out the best must still tell the others apart.
    """
    weights = before[:, span]
    blocks = [_Block(slice(None), span, weights)]
    for allowed, orders in _distinct_rows(weights > 0):
        own = np.flatnonzero(allowed)
        blocks.append(_Block(orders, span.start + own, weights[np.ix_(orders, own)]))
    return blocks


def _distinct_rows(table: np.ndarray) -> list[tuple[np.ndarray, Keys]]:
    """Each with its places. This is many times faster than `np.unique` on a small table."""
    places = defaultdict(list)
    for place, row in enumerate(table):
        places[row.tobytes()].append(place)
    return [(table[own[0]].copy(), np.array(own)) for own in places.values()]
