"""A first filling of gaps that takes no side about the graph: chained equations (van Buuren 2007).

Cells that were drawn from a graph favour that graph for good, so the first graph must come from
cells that were not. Here each variable has a multinomial logistic regression on all the others.
Row by row, the gaps are drawn from the regressions, which then take a gradient step on the rest.
"""

import math

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.model.priors import MISFIT_ROWS
from csilcsl_core.progress import report
from csilcsl_core.support.kernels import kernel

from .components import Floats
from .counting import MANY_STATES

SWEEPS = 12  # over all gaps, until a filling has forgotten its start
FIRST_STEP = 0.3


def fill_by_regression(
    codes: NDArray[np.int16], gaps: NDArray, frequencies: list[Floats], rng: np.random.Generator
) -> None:
    """Draw the gaps anew, in place. Both are [row, variable], and each gap has some state.

    A variable with many states takes no part, and keeps the draws that it came with.
    """
    taking_part = np.flatnonzero([len(own) <= MANY_STATES for own in frequencies])
    starts = np.cumsum([0, *(len(frequencies[v]) for v in taking_part)])
    # The last line is the intercept.
    weights = np.zeros((starts[-1] + 1, starts[-1]), np.float32)
    weights[-1] = np.log(np.concatenate([[], *(frequencies[v] for v in taking_part)]))
    passes = 2 + int(SWEEPS * min(MISFIT_ROWS / len(codes), 1))  # Many rows teach in few passes.
    for done in range(passes):
        report("Filling in missing values", done / passes)
        step = np.float32(FIRST_STEP * (1 - done / passes) / math.sqrt(len(starts)))
        order, uniforms = rng.permutation(len(codes)), rng.random(gaps.sum())
        _pass(codes, gaps, order, taking_part, starts, weights, step, uniforms)


@kernel
def _pass(
    codes: NDArray,
    gaps: NDArray,
    order: NDArray,
    variables: NDArray,
    starts: NDArray,
    weights: NDArray,
    step: float,
    uniforms: NDArray,
) -> None:
    n, width, drawn = len(variables), starts[-1], 0
    logits, errors = np.empty(width, np.float32), np.empty(width, np.float32)
    for row in order:
        for k in range(width):
            logits[k] = weights[width, k]
        for i in range(n):
            shown = starts[i] + codes[row, variables[i]]
            for k in range(width):
                logits[k] += weights[shown, k]
        for drawing in (True, False):
            for i in range(n):
                v, first, end = variables[i], starts[i], starts[i + 1]
                if gaps[row, v] != drawing:
                    continue
                top, total, shown = logits[first], 0.0, first + codes[row, v]
                for k in range(first, end):
                    top = max(top, logits[k])
                for k in range(first, end):
                    errors[k] = math.exp(logits[k] - top)
                    total += errors[k]
                new, rest = first, uniforms[drawn] * total if drawing else 0.0
                for k in range(first, end):
                    rest -= errors[k]
                    new += rest > 0 and k < end - 1
                    errors[k] = 0.0 if drawing else step * ((k == shown) - errors[k] / total)
                if drawing:
                    codes[row, v], drawn = new - first, drawn + 1
                    for k in range(width if new != shown else 0):
                        logits[k] += weights[new, k] - weights[shown, k]
        for k in range(width):
            weights[width, k] += errors[k]
        for i in range(n):
            shown = starts[i] + codes[row, variables[i]]
            for k in range(width):
                weights[shown, k] += errors[k]
            for k in range(starts[i], starts[i + 1]):
                weights[shown, k] = 0  # no variable foretells itself
