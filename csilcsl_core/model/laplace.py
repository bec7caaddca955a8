"""A structure's marginal likelihood, by Laplace's approximation around its best fit.

The prior on what the covariances inform is a unit-information one (Kass and Wasserman 1995). So
structures that no rows could tell apart get the same score, and only their prior odds part them.
"""

import math

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.support.kernels import add_in_any_order, kernel

from .likelihood import IMPOSSIBLE, Rows, Workspace, derivatives, differentiate, log_density
from .parameters import INPUT, Parameters

_MOST_STEPS, _CONVERGED = 20, 0.3


@kernel
def maximise(
    free: NDArray,
    values: NDArray,
    height: float,
    parameters: Parameters,
    rows: Rows,
    unit: float,
    needed: float,
    room: Workspace,
    factor: NDArray,
) -> tuple[float, float]:
    """Fisher's scoring, in place. Gives the peak's height and its Occam factor.

    `log_density` has just given `height` for these `values`.

    It gives up once the height `needed` is out of reach. `unit` is the share of the covariances'
    information that the prior has. `factor` gets the information's Cholesky factor.
    """
    count, before = len(free), IMPOSSIBLE
    gradient, step, information = np.empty(count), np.empty(count), np.empty((2, count, count))
    precision, varied = parameters.precision, 0
    for p in free:
        varied += int(parameters.kind[p] < INPUT)
    for turn in range(_MOST_STEPS):
        if turn:
            height = log_density(free, values, parameters, rows, room)
        for _ in range(8 * int(turn > 0)):
            if height > before:
                break
            for a in range(count):
                step[a] /= 3
                values[free[a]] -= 2 * step[a]
            height = log_density(free, values, parameters, rows, room)
        if height <= IMPOSSIBLE:
            break
        differentiate(rows, room)
        derivatives(free, 0, parameters, rows, room, gradient, information)
        for a, p in enumerate(free):
            gradient[a] -= precision[p] * values[p]
            for b in range(a + 1):
                factor[a, b] = information[0, a, b] + information[1, a, b]
            factor[a, a] += precision[p]
            step[a] = gradient[a]
        occam, hope = -factorise(factor, count), _forward(factor, step, 0, count) / 2
        backward(factor, step, count)
        # Scoring can promise more than it keeps, where the model does not fit.
        if hope < _CONVERGED or height - before < _CONVERGED / 3 or turn == _MOST_STEPS - 1:
            prior = information[0]
            for a, p in enumerate(free):
                for b in range(a + 1):
                    prior[a, b] *= unit
                prior[a, a] += precision[p]
                occam += math.log(precision[p]) / 2 * (a >= varied)
            occam += factorise(prior, varied) + _positive(free, values, parameters, factor, step)
            return height + min(hope, _CONVERGED), occam
        if height + (2 if turn else 5) * hope < needed:
            break
        before = height
        for a in range(count):
            values[free[a]] += step[a]
    return IMPOSSIBLE, 0.0


@kernel
def _positive(
    free: NDArray, values: NDArray, parameters: Parameters, factor: NDArray, room: NDArray
) -> float:
    """The fit lets variances be negative. This is ln P(none is), which the prior demands."""
    total, count = 0.0, len(free)
    for a, p in enumerate(free):
        if parameters.mean[p] > 0:  # Only a variance is expected to be.
            for b in range(a, count):
                room[b] = a == b
            total += log_above_zero(values[p] / math.sqrt(_forward(factor, room, a, count)))
    return total


@kernel
def log_above_zero(z: float) -> float:
    return math.log(math.erfc(-z / 2**0.5) / 2) if z > -20 else -z * z / 2 - 4


@kernel
def factorise(matrix: NDArray, count: int) -> float:
    """Cholesky's, in the lower triangle. Gives half of ln det."""
    total = 0.0
    for i in range(count):
        for j in range(i + 1):
            product = 0.0
            for k in range(j):
                product = add_in_any_order(product, matrix[i, k] * matrix[j, k])
            left = matrix[i, j] - product
            matrix[i, j] = left / matrix[j, j] if j < i else math.sqrt(max(left, 1e-9))
        total += math.log(matrix[i, i])
    return total


@kernel
def _forward(factor: NDArray, vector: NDArray, start: int, count: int) -> float:
    """`vector`, which is 0 before `start`, becomes L⁻¹ times it. Gives its squared length."""
    total = 0.0
    for i in range(start, count):
        product = 0.0
        for k in range(np.uint64(start), np.uint64(i)):
            product = add_in_any_order(product, factor[i, k] * vector[k])
        vector[i] = (vector[i] - product) / factor[i, i]
        total += vector[i] ** 2
    return total


@kernel
def backward(factor: NDArray, vector: NDArray, count: int) -> None:
    """`vector` becomes L⁻ᵀ times it."""
    for i in range(count - 1, -1, -1):
        value = vector[i] = vector[i] / factor[i, i]
        for k in range(i):
            vector[k] -= value * factor[i, k]


@kernel
def solve(matrix: NDArray, vector: NDArray, count: int) -> None:
    """In place, for a positive definite matrix."""
    factorise(matrix, count)
    _forward(matrix, vector, 0, count)
    backward(matrix, vector, count)
