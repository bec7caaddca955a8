"""What changing a structure would gain, were the log likelihood quadratic around its fit.

Freeing a parameter is rated by Rao's score test, and fixing one by Wald's. One table holds both,
so that any few changes together are rated by eliminating a small matrix.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.support.kernels import kernel

from .batches import Floats, Ints
from .graph_prior import log_prior, room_for
from .laplace import backward, factorise, log_above_zero
from .likelihood import IMPOSSIBLE, derivatives, differentiate, log_density
from .parameters import INPUT, NOISE
from .system import Fit, System, listed

# Nats: a move's prior is not worked out if even the usual odds of its parameters leave it hopeless.
_HOPELESS, _FREEING, _FIXING = -8.0, -2.0, 6.0


class Tests(NamedTuple):
    chosen: Ints  # the parameters that may change. A move lists places in it, padded with -1.
    both: Ints  # the free parameters, and then the fixed ones of `chosen`
    factor: Floats  # Cholesky's, of the free parameters' information
    directions: Floats  # [free parameter, place]
    table: Floats
    pulls: Floats


@kernel
def tabulate(fit: Fit, chosen: NDArray, system: System, factor: NDArray, at_hand: bool) -> Tests:
    """`at_hand` says that the workspace and `factor` are still those of this fit."""
    parameters, rows, room, free = system.parameters, system.rows, system.room, listed(fit.free)
    count, size = len(free), len(chosen)
    both, places, end = np.empty(count + size, np.int64), np.empty(size, np.int64), count
    for a in range(count):
        both[a] = free[a]
    for k, p in enumerate(chosen):
        if not fit.free[p]:
            both[end], places[end - count], end = p, k, end + 1
    gradient, information = np.empty(end), np.empty((2, end, end))
    if not at_hand:
        log_density(free, fit.values, parameters, rows, room)
        differentiate(rows, room)
    derivatives(both[:end], count * at_hand, parameters, rows, room, gradient, information)
    if not at_hand:
        factor = np.empty((count, count))
        for a in range(count):
            for b in range(a + 1):
                factor[a, b] = information[0, a, b] + information[1, a, b]
            factor[a, a] += parameters.precision[free[a]]
        factorise(factor, count)
    directions, table, pulls, row = (
        np.empty((count, size)),
        np.empty((size, size)),
        np.empty(size),
        np.empty(size),
    )
    for a in range(count):
        for k in range(size):
            row[k], pulls[k] = chosen[k] == free[a], fit.values[chosen[k]]
        for c in range(count, end):
            row[places[c - count]] = information[0, c, a] + information[1, c, a]
        for b in range(a):
            weight = factor[a, b]
            for k in range(size if abs(weight) > 1e-9 else 0):
                row[k] -= weight * directions[b, k]
        for k in range(size):
            directions[a, k] = row[k] / factor[a, a]
    np.dot(directions.T, directions, table)
    for c in range(count, end):
        k = places[c - count]
        for b in range(count, c + 1):
            table[k, places[b - count]] -= information[0, c, b] + information[1, c, b]
            table[places[b - count], k] = table[k, places[b - count]]
        table[k, k] -= parameters.precision[both[c]]
        pulls[k] = -gradient[c]
    return Tests(chosen, both[:end], factor, directions, table, pulls)


@kernel
def rate(moves: NDArray, fit: Fit, tests: Tests, system: System) -> NDArray:
    """What each move would add to the score."""
    kinds, precision, means = (
        system.parameters.kind,
        system.parameters.precision,
        system.parameters.mean,
    )
    chosen, free, gains = tests.chosen, fit.free, np.empty(len(moves))
    order, room = np.empty(moves.shape[1], np.int64), np.empty((moves.shape[1], moves.shape[1] + 1))
    masks = room_for(system.prior)
    now = log_prior(tests.both, free, system.parameters, system.prior, masks)
    for m in range(len(moves)):
        size, total = _eliminate(moves, m, free, chosen, tests.table, tests.pulls, order, room), 0.0
        usual = 0.0
        for a in range(size):
            p, pull, pivot = chosen[order[a]], room[a, size], room[a, a]
            information = 1 / pivot if free[p] else max(-pivot, precision[p])
            prior = precision[p] + system.unit * information * (kinds[p] < INPUT)
            cost = (math.log(information / prior) + precision[p] * means[p] ** 2) / 2
            total += (cost if free[p] else -cost) - pull * pull / pivot / 2
            usual += _FIXING if free[p] else _FREEING
            if kinds[p] == NOISE and not free[p]:
                total += log_above_zero(-pull / math.sqrt(information))
        if total + usual < _HOPELESS:
            total += 2 * min(usual, 0)
        else:
            for a in range(size):
                free[chosen[order[a]]] ^= True
            total += log_prior(tests.both, free, system.parameters, system.prior, masks) - now
            for a in range(size):
                free[chosen[order[a]]] ^= True
        gains[m] = max(total, IMPOSSIBLE)
    return gains


@kernel
def take(move: NDArray, fit: Fit, tests: Tests, moved: Fit) -> None:
    """Give `moved` the structure after a move, and the values that the tests foresee."""
    width, count = len(move), len(tests.directions)
    order, room, step = np.empty(width, np.int64), np.empty((width, width + 1)), np.zeros(count)
    size = _eliminate(
        move.reshape(1, width), 0, fit.free, tests.chosen, tests.table, tests.pulls, order, room
    )
    for a in range(size - 1, -1, -1):
        for b in range(a + 1, size):
            room[a, size] -= room[a, b] * room[b, size]
        room[a, size] /= room[a, a]
        for b in range(count):
            step[b] += room[a, size] * tests.directions[b, order[a]]
    backward(tests.factor, step, count)
    for p in range(len(fit.free)):
        moved.free[p], moved.values[p] = fit.free[p], 0
    for b in range(count):
        moved.values[tests.both[b]] = fit.values[tests.both[b]] - step[b]
    for a in range(size):
        p = tests.chosen[order[a]]
        moved.free[p], moved.values[p] = not fit.free[p], 0.0 if fit.free[p] else room[a, size]


@kernel
def _eliminate(
    moves: NDArray,
    m: int,
    free: NDArray,
    chosen: NDArray,
    table: NDArray,
    pulls: NDArray,
    order: NDArray,
    room: NDArray,
) -> int:
    """Gauss's elimination on a move's part of the table, with those that it fixes first."""
    size = 0
    for turn in range(2):
        for k in range(moves.shape[1]):
            if moves[m, k] >= 0 and free[chosen[moves[m, k]]] != turn:
                order[size], size = moves[m, k], size + 1
    for a in range(size):
        room[a, size] = pulls[order[a]]
        for b in range(size):
            room[a, b] = table[order[a], order[b]]
    for a in range(size):
        room[a, a] = max(room[a, a], 1e-12) if free[chosen[order[a]]] else min(room[a, a], -1e-4)
        for b in range(a + 1, size):
            for c in range(a + 1, size + 1):
                room[b, c] -= room[b, a] * room[a, c] / room[a, a]
    return size
