"""A Markov chain over orders of the variables (Friedman and Koller 2003).

Given an order, each child chooses among the families whose parents all come before it, so the
order weighs Π_v α_v, with α_v the sum of those families' weights. A step takes one variable out
and puts it back at a place drawn by that weight.
"""

import math

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.posterior import wide
from csilcsl_core.posterior.wide import power_of_two
from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.keys import PARENTS, Keys, child_of, offsets_of
from csilcsl_core.support.kernels import kernel

from .thresholds import SELDOM

BARRED = -1e9
"""The log weight of what may not be. It is finite, so that differences are numbers."""
_FAINT_BITS = math.log2(SELDOM**2)


def walk(
    orders: Keys, keys: Keys, log_weights: Floats, sweeps: int, rng: np.random.Generator
) -> None:
    """Move each of `orders` on, in place, by `sweeps` steps for every variable."""
    chains, n = orders.shape
    heaviest_first = np.lexsort((-log_weights, child_of(keys)))
    offsets, masks = offsets_of(keys, n), keys[heaviest_first] & PARENTS
    weights = wide.from_logs(log_weights[heaviest_first])
    possible_parents = np.bitwise_or.reduceat(masks, offsets[:-1])
    for order, uniforms in zip(orders, rng.random((chains, sweeps * n)), strict=True):
        _walk(order, offsets, masks, weights, possible_parents, uniforms, np.empty((3, n)))


def given_orders(orders: Keys, keys: Keys, log_weights: Floats) -> tuple[Floats, Floats]:
    """Each family's probability as [order, family], and ln α as [order, child]."""
    probabilities, logs = np.zeros((len(orders), len(keys))), np.zeros(orders.shape)
    offsets = offsets_of(keys, orders.shape[1])
    _given(np.ascontiguousarray(orders), offsets, keys & PARENTS, log_weights, probabilities, logs)
    return probabilities, logs


def per_child(weights: Floats, keys: Keys) -> Floats:
    """`weights` [order, family], scaled so that each child's sum to 1."""
    children = child_of(keys)
    return (
        weights / np.add.reduceat(weights, offsets_of(keys, children[-1] + 1)[:-1], 1)[:, children]
    )


def draw_families(probabilities: Floats, offsets: Keys, uniforms: Floats) -> Keys:
    """One family for each child, as [row of `probabilities`, child]: a graph for each order."""
    children = np.arange(len(offsets) - 1)
    running = probabilities.cumsum(axis=1)  # reaches v + 1 at the end of child v's families
    inner = children + uniforms.clip(1e-9, 1 - 1e-9)
    return np.array([*map(np.searchsorted, running, inner)])


@kernel
def _given(
    orders: NDArray, offsets: NDArray, masks: NDArray, logs: NDArray, out: NDArray, alphas: NDArray
) -> None:
    for k in range(len(orders)):
        later = np.int64(-1)
        for v in orders[k]:
            best, total, own = -np.inf, 0.0, range(offsets[v], offsets[v + 1])
            for f in own:
                best = best if masks[f] & later else max(best, logs[f])
            for f in own:
                out[k, f] = 0.0 if masks[f] & later else math.exp(max(logs[f] - best, -100.0))
                total += out[k, f]
            for f in own:
                out[k, f] /= total
            alphas[k, v], later = best + np.log(total), later ^ 1 << v


@kernel
def _walk(
    order: NDArray,
    offsets: NDArray,
    masks: NDArray,
    weights: NDArray,
    possible_parents: NDArray,
    uniforms: NDArray,
    room: NDArray,
) -> None:
    # Each child's ln α as the order stands, and with the moving variable on its other side.
    n, places, now, passed, before = len(order), room[0], room[1], room[2], np.int64(0)
    for u in order:
        now[u] = _log_alpha(masks, weights, offsets[u], offsets[u + 1], before)
        before |= 1 << u
    for step in range(len(uniforms)):
        v, kept, old = step % n, 0, 0
        for i in range(n):
            old = i if order[i] == v else old
            order[kept] = order[i]
            kept += order[i] != v
        # places[i] is the log weight with v before order[i], up to a constant.
        before, others = np.int64(0), 0.0
        own = _log_alpha(masks, weights, offsets[v], offsets[v + 1], before)
        places[0] = top = own
        for i in range(n - 1):
            u = order[i]
            passed[u] = now[u]
            if possible_parents[u] >> v & 1:
                other = before | 1 << v if i < old else before
                passed[u] = _log_alpha(masks, weights, offsets[u], offsets[u + 1], other)
                others += now[u] - passed[u] if i < old else passed[u] - now[u]
            before |= 1 << u
            if possible_parents[v] >> u & 1:
                own = _log_alpha(masks, weights, offsets[v], offsets[v + 1], before)
            places[i + 1] = own + others
            if own + others > top:
                top = own + others
        total, last, weight = 0.0, np.inf, 0.0
        for i in range(n):
            if places[i] != last:
                last, weight = places[i], math.exp(places[i] - top)
            total += weight
            places[i] = total
        place = n - 1
        while place and places[place - 1] > uniforms[step] * total:
            order[place] = order[place - 1]
            before ^= 1 << order[place]
            place -= 1
        order[place] = v
        now[v] = _log_alpha(masks, weights, offsets[v], offsets[v + 1], before)
        for i in range(min(old, place), max(old, place) + 1):
            now[order[i]] = now[v] if i == place else passed[order[i]]


@kernel
def _log_alpha(masks: NDArray, weights: NDArray, first: int, last: int, before: int) -> float:
    """ln of the weight of the families within `before`. They come heaviest first."""
    while first < last and masks[first] & ~before:
        first += 1
    if first == last:
        return BARRED
    top, total = weights[1, first], 0.0
    for f in range(first, last):
        if weights[1, f] < top + _FAINT_BITS:
            break
        total += weights[0, f] * power_of_two(weights[1, f] - top) * (masks[f] & ~before == 0)
    return top * math.log(2) + math.log(total)
