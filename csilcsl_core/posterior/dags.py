"""The sum over DAGs (Tian and He 2009), each counted once, in O(3ⁿ).

Every DAG has a sink, and inclusion–exclusion over the sets T of sinks counts it exactly once:

    dags(S) = Σ_{∅ ≠ T ⊆ S} dags(S − T) c(S − T, T),     c(U, T) = −Π_{v ∈ T} −α_v(U).

The same recursion run backwards, rest(U) = Σ_T c(U, T) rest(U + T), gives the derivatives of
Z = dags(V) by every α_v(U) in one pass, from which `subsets` gets every posterior.

Range. Each dags(S) is held in units of the best DAG on S, whose exponent the sum over orders
supplies. No term exceeds the sum it belongs to, so plain floats do, and underflow is harmless.

Cancellation. A rounding error in dags(U) reaches Z in proportion to the probability that U holds
all its own ancestors. The errors add up to about 3ⁿ roundings at worst, whatever the scores.

Skipping. Call it a step when an order begins with the set U and goes on with v. A term with v ∈ T
counts only DAGs that fit such an order, and an order stands for at most 2ⁿ products of terms. The
orders weigh at most n! Z in all, and there are n 2ⁿ steps. So leaving out every step whose share
of the orders is below ε / (4ⁿ n n!) moves Z by less than ε Z, and each halves the work for its U.

Layout. The supersets of U lie scattered in memory. A block of sets U that agree on their high bits
share theirs, so these are copied once into a tile: a row for each pattern of low bits, a column
for each choice of high variables to add. Every term is then part of a run along a row.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from csilcsl_core.progress import report
from csilcsl_core.support.kernels import add_in_any_order, kernel, popcount

from .orders import BLOCK_BITS, OrderSums
from .subsets import Candidates
from .wide import power_of_two

_EPSILON = 1e-13


class _Sums(NamedTuple):
    steps: NDArray[np.int64]  # for each set, the mask of the variables that may follow it
    alphas: NDArray[np.float64]
    units: NDArray[np.float64]
    dags: NDArray[np.float64]
    rest: NDArray[np.float64]
    slopes: NDArray[np.float64]  # ∂Z/∂α over Z


def dag_shares(candidates: Candidates) -> NDArray[np.float64] | None:
    """Each candidate's posterior when every DAG counts once, or None if none has weight."""
    n = len(candidates.offsets) - 1
    orders = OrderSums(candidates, n)
    if not orders.fill():
        return None
    alphas, steps = _likely_steps(orders)
    low = (n + 1) // 2
    in_block = np.bitwise_or.reduce(steps.reshape(-1, 1 << low), axis=1)
    # Each block's first set, and the high variables that may follow any set in it.
    blocks = np.column_stack([np.arange(0, 1 << n, 1 << low), in_block >> low << low])[in_block > 0]
    work = np.cumsum(3**low * 2.0 ** np.bitwise_count(blocks[:, 1]))
    jobs = np.split(blocks, np.flatnonzero(np.diff(work // 3**BLOCK_BITS)) + 1)

    dags, rest, slopes = np.zeros(1 << n), np.zeros(1 << n), np.zeros_like(alphas)
    np.negative(alphas[:, 1], out=slopes[:, 1], where=alphas[:, 0] > 0)
    sums = _Sums(steps, alphas, orders.heads[1], dags, rest, slopes)
    room = np.empty((2, 1 << n)), np.empty((3, 1 << low)), np.empty((3, 1 << n - low))
    dags[0] = 1.0
    for done, job in enumerate(jobs, 1):
        _sweep(job, True, sums, *room)
        report("Summing over graphs", done / len(jobs) / 2)
    rest[-1] = 1 / dags[-1]
    for done, job in enumerate(jobs[::-1], 1):
        _sweep(job[::-1].copy(), False, sums, *room)
        report("Summing over graphs", (1 + done / len(jobs)) / 2)
    shares = np.zeros(len(candidates.masks))
    for v in range(n):
        candidates.add_shares(v, 0, slopes[v], shares)
    return shares


def _likely_steps(orders: OrderSums) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """α with zero for each negligible step, and for each set the mask of those that are left."""
    n, alphas = orders.n, orders.alphas(0)
    least = _EPSILON / (4**n * n * math.factorial(n))
    steps, slopes = np.zeros(1 << n, np.int64), np.empty_like(alphas[0])
    for v, alpha in enumerate(alphas):
        report("Leaving out improbable graphs", (v + 1) / n)
        orders.slopes(0, v, slopes)
        likely = slopes[0] * alpha[0] * np.exp2(np.maximum(slopes[1] + alpha[1], -1000)) > least
        alpha[0] *= likely
        steps.reshape(-1, 2, 1 << v)[:, 0] |= likely.reshape(-1, 1 << v) << v
    return alphas, steps


@kernel
def _sweep(
    blocks: NDArray, forward: bool, sums: _Sums, tile: NDArray, rows: NDArray, columns: NDArray
) -> None:
    """Pass dags(U) on to every superset. Or gather rest(U) from them, with its slopes."""
    (steps, alphas, units, dags, rest, slopes), height = sums, rows.shape[1]
    for b in range(len(blocks)):
        block, high = blocks[b, 0], blocks[b, 1]
        width = _copy_tile(block, high, height, dags if forward else rest, units, tile, False)
        for turn in range(height):
            r = turn if forward else height - 1 - turn
            u = block + r
            if not steps[u]:
                continue
            low, own, added = steps[u] & (height - 1), tile[0, r * width], 0
            _products(u, high, alphas, columns)
            for i in range(_products(u, low, alphas, rows)):
                m, e, start = -rows[0, i], units[u] + rows[1, i], uint64((r + added) * width)
                total = 0.0
                for j in range(uint64(width)):
                    c = m * columns[0, j] * power_of_two(e + columns[1, j] - tile[1, start + j])
                    if forward:
                        tile[0, start + j] += c * own
                    else:
                        term = c * tile[0, start + j]
                        columns[2, j] += term
                        total = add_in_any_order(total, term)
                rows[2, i], added = total, (added - low) & low  # the next subset of `low`
            if forward:
                tile[0, r * width] = own  # the empty T is no term
            else:
                _fold(u, high, columns, dags[u], alphas, slopes)
                _fold(u, low, rows, dags[u], alphas, slopes)
                rest[u] = tile[0, r * width] = rows[2, 0]
        if forward:
            _copy_tile(block, high, height, dags, units, tile, True)


@kernel
def _copy_tile(
    block: int, high: int, height: int, sums: NDArray, units: NDArray, tile: NDArray, back: bool
) -> int:
    """Copy the sums and units of a block's supersets to the tile, or back. Returns its width."""
    width, added = 1 << popcount(high), 0
    for j in range(width):
        for r in range(height):
            s, place = uint64(block + added + r), uint64(r * width + j)
            if back:
                sums[s] = tile[0, place]
            else:
                tile[0, place], tile[1, place] = sums[s], units[s]
        added = (added - high) & high
    return width


@kernel
def _products(u: int, variables: int, alphas: NDArray, table: NDArray) -> int:
    """Π_T −α_v(u), wide, in `table[:2]`, for every subset T of a mask. Clears `table[2]`."""
    table[0, 0], table[1, 0], table[2, 0], size = 1.0, 0.0, 0.0, 1
    while variables:
        v = popcount((variables & -variables) - 1)
        variables -= 1 << v
        place = u - (u >> v << v >> 1)
        m, e = -alphas[v, 0, place], alphas[v, 1, place]
        for i in range(uint64(size)):
            j = uint64(size) + i
            table[0, j], table[1, j], table[2, j] = table[0, i] * m, table[1, i] + e, 0.0
        size *= 2
    return size


@kernel
def _fold(
    u: int, variables: int, table: NDArray, factor: float, alphas: NDArray, slopes: NDArray
) -> None:
    """Sum `table[2]` into its first entry. On the way, the terms that hold v give its slope."""
    half = 1 << popcount(variables)
    for v in range(len(alphas) - 1, -1, -1):
        if variables >> v & 1:
            half, total = half >> 1, 0.0
            for i in range(uint64(half)):
                term = table[2, uint64(half) + i]
                table[2, i] += term
                total = add_in_any_order(total, term)
            if total:
                place = u - (u >> v << v >> 1)
                slopes[v, 0, place] = factor * total / alphas[v, 0, place]
