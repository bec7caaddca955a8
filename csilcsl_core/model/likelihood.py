"""The system's likelihood, with its gradient and Fisher information.

With A = (I − B)⁻¹, a group's readings have the covariance Σ = AᵀΩA + Ψ, and a contrast with the
design z has the mean zGA plus the baseline. Every derivative of Σ has the form uvᵀ + vuᵀ, where u
and v are rows of U = [AᵀΩA; A; I]. So all the information is read from UΣ⁻¹Uᵀ.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.support.kernels import add_in_any_order, kernel

from .batches import Flags, Floats
from .parameters import ARROW, INPUT, NOISE, NOISIER, OFFSET, Parameters

IMPOSSIBLE = -1e300
_LEAST_PIVOT = 0.02  # of I − B: a loop that returns nearly all of a push never comes to rest


class Rows(NamedTuple):
    """`Moments` as the kernels take them, with room for the factors, which are never seen."""

    weights: Floats  # of each group, in rows
    covariances: Floats
    seen: Flags
    acts: Flags  # [group, parameter], and a last group in which nothing is forced
    shifts: Floats
    precisions: Floats  # of each contrast
    design: Floats  # its last column is 1 for a batch's means
    floor: Floats  # the noise that every reading has, which keeps an exact relation finite
    nodes: int


class Workspace(NamedTuple):
    """What one evaluation leaves. The contrasts use the last of `u`."""

    u: Floats
    precisions: Floats
    q: Floats  # U Σ⁻¹ Uᵀ for each group, and then for each contrast
    pulls: Floats  # U (Σ⁻¹ S Σ⁻¹ − Σ⁻¹)
    means: Floats  # [2, contrast, node]: without the baseline, and precision times residual
    spare: Floats
    places: NDArray[np.uint64]
    scales: Floats

    @classmethod
    def of(cls, rows: Rows) -> "Workspace":
        (groups, n), contrasts = rows.seen.shape, len(rows.shifts)
        return cls(
            np.tile(np.eye(n), (groups + 1, 3, 1)),
            np.zeros((groups, n, n)),
            np.zeros((groups + contrasts, 9 * n * n)),
            np.zeros((groups, 3 * n, n)),
            np.zeros((2, contrasts, n)),
            np.zeros((3 * n, n)),
            np.zeros((3, rows.acts.shape[1]), np.uint64),
            np.zeros(rows.acts.shape[1]),
        )


@kernel
def log_density(
    free: NDArray, values: NDArray, parameters: Parameters, rows: Rows, room: Workspace
) -> float:
    """The log likelihood and the normal prior of the parameters `free`, up to a constant."""
    kinds, firsts, seconds = parameters.kind, parameters.first, parameters.second
    weights, covariances, seen, acts, shifts, precisions, design, floor, nodes = rows
    n, groups, total = seen.shape[1], len(weights), 0.0
    omega, product, means = room.spare[:n], room.spare[n : 2 * n], room.means
    for p in free:
        total -= parameters.precision[p] * (values[p] - parameters.mean[p]) ** 2 / 2
    for g in range(groups + 1):
        true, a = room.u[g, :n], room.u[g, n : 2 * n]
        for i in range(n):
            for j in range(n):
                a[i, j] = omega[i, j] = 0
            a[i, i], omega[i, i] = 1, i >= nodes
        for p in free:
            if acts[g, p] and kinds[p] == ARROW:
                a[firsts[p], seconds[p]] = -values[p]
            elif acts[g, p] and not _is_noise(kinds[p]):
                omega[firsts[p], seconds[p]] = omega[seconds[p], firsts[p]] = values[p]
        if _invert(a, _LEAST_PIVOT) == IMPOSSIBLE:
            return IMPOSSIBLE
        np.dot(omega, a, product)
        np.dot(a.T, product, true)
        if g == groups:
            break
        sigma = room.precisions[g]
        for i in range(n):
            for j in range(n):
                sigma[i, j] = true[i, j] * (seen[g, i] & seen[g, j])
            sigma[i, i] += floor[i] if seen[g, i] else 1.0
        for p in free:
            if _is_noise(kinds[p]) and acts[g, p] and seen[g, firsts[p]]:
                sigma[firsts[p], firsts[p]] += values[p]
        deviance = _invert(sigma, 1e-12)
        if deviance == IMPOSSIBLE:
            return IMPOSSIBLE
        for i in range(n):
            sigma[i, i] *= seen[g, i]
            for j in range(n):
                deviance = add_in_any_order(deviance, sigma[i, j] * covariances[g, i, j])
        total -= weights[g] * deviance / 2
    left, a = product[0], room.u[groups, n : 2 * n]
    for c in range(len(shifts)):
        for j in range(n):
            means[0, c, j], left[j] = 0, shifts[c, j]
        for p in free:
            if kinds[p] == OFFSET:
                left[seconds[p]] -= values[p] * design[c, -1]
            elif kinds[p] == INPUT and design[c, firsts[p]] != 0:
                push = design[c, firsts[p]] * values[p]
                for k in range(n):
                    means[0, c, k] += push * a[seconds[p], k]
        for i in range(n):
            left[i] -= means[0, c, i]
        for i in range(n):
            pull = 0.0
            for j in range(n):
                pull = add_in_any_order(pull, precisions[c, i, j] * left[j])
            means[1, c, i] = pull
            total -= pull * left[i] / 2
    return total


@kernel
def differentiate(rows: Rows, room: Workspace) -> None:
    """After `log_density`, prepare for `derivatives`."""
    n, groups, spare = rows.seen.shape[1], len(rows.weights), room.spare
    for g in range(groups):
        u, precision, first, second = room.u[g], room.precisions[g], spare[:n], spare[n : 2 * n]
        np.dot(u, precision, spare)
        np.dot(spare, u.T, room.q[g].reshape(3 * n, 3 * n))
        np.dot(precision, rows.covariances[g], first)
        np.dot(first, precision, second)
        for i in range(n):
            for j in range(n):
                second[i, j] -= precision[i, j]
        np.dot(u, second, room.pulls[g])
    u = room.u[groups, n:]
    for c in range(len(rows.shifts)):
        np.dot(u, rows.precisions[c], spare[n:])
        np.dot(spare[n:], u.T, room.q[groups + c, : 4 * n * n].reshape(2 * n, 2 * n))


@kernel
def derivatives(
    chosen: NDArray,
    start: int,
    parameters: Parameters,
    rows: Rows,
    room: Workspace,
    gradient: NDArray,
    information: NDArray,
) -> None:
    """The gradient and the lower triangle of the information, for `chosen[start:]`.

    `information[0]` gets that of the groups, and `information[1]` that of the contrasts.
    """
    kinds, firsts, seconds = parameters.kind, parameters.first, parameters.second
    u, _, q, pulls, means, _, places, scales = room
    n, groups, acts, design = u.shape[2], len(rows.weights), rows.acts, rows.design
    at, us, vs = places[0], places[1], places[2]
    for a in range(start, len(chosen)):
        gradient[a] = parameters.precision[chosen[a]] * parameters.mean[chosen[a]]
        for b in range(a + 1):
            information[0, a, b] = information[1, a, b] = 0
    for g in range(len(q)):
        count, c = 0, g - groups
        for a, p in enumerate(chosen):
            i, j, kind = firsts[p], seconds[p], kinds[p]
            if c < 0:
                scale = acts[g, p] * (0.5 if i == j else 1.0)
                us[count] = i + n * (int(kind != ARROW) + _is_noise(kind))
                vs[count] = j + n * (1 + _is_noise(kind))
            else:
                scale, vs[count] = 0.0, j + n * int(kind == OFFSET)
                if kind == ARROW:
                    scale = means[0, c, i]
                elif kind >= INPUT:
                    scale = design[c, i if kind == INPUT else -1]
            at[count], scales[count] = a, scale
            count += int(abs(scale) > 1e-9)
        for k in range(count):
            a, uk, vk, pull = at[k], us[k], vs[k], 0.0
            if np.int64(a) < start:
                continue
            if c < 0:
                weight, qu, qv = (
                    rows.weights[g] * scales[k],
                    uk * np.uint64(3 * n),
                    vk * np.uint64(3 * n),
                )
                for i in range(n):
                    pull = add_in_any_order(pull, pulls[g, uk, i] * u[g, vk, i])
                for m in range(k + 1):
                    both = q[g, qu + us[m]] * q[g, qv + vs[m]] + q[g, qu + vs[m]] * q[g, qv + us[m]]
                    information[0, a, at[m]] += weight * scales[m] * both
            else:
                weight, qv = scales[k], vk * np.uint64(2 * n)
                for i in range(n):
                    pull = add_in_any_order(pull, u[groups, np.uint64(n) + vk, i] * means[1, c, i])
                for m in range(k + 1):
                    information[1, a, at[m]] += weight * scales[m] * q[g, qv + vs[m]]
            gradient[a] += weight * pull


@kernel
def _is_noise(kind: int) -> int:
    return int(kind == NOISE) + int(kind == NOISIER)


@kernel
def _invert(matrix: NDArray, least: float) -> float:
    """In place, by Gauss and Jordan. Gives ln det, unless a pivot is below `least`."""
    n, product = len(matrix), 1.0
    for k in range(n):
        pivot = matrix[k, k]
        if not pivot > least:
            return IMPOSSIBLE
        product, matrix[k, k], pivot = product * pivot, 1, 1 / pivot
        for j in range(n):
            matrix[k, j] *= pivot
        for i in range(n):
            factor = matrix[i, k]
            if i != k and factor:
                matrix[i, k] = 0
                for j in range(n):
                    matrix[i, j] -= factor * matrix[k, j]
    return math.log(product)
