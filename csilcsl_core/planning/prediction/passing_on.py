"""A forcing's changes pass from causes to effects until they come to rest (Gauss and Seidel)."""

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.model import priors
from csilcsl_core.model.batches import MOST_STEPS
from csilcsl_core.support.kernels import kernel

from .mechanisms import Terms

_AT_REST = 3e-3
_SHORT_STRIDE = 0.3  # for a loop that overshoots


@kernel
def pass_on(
    x: NDArray,
    ranges: NDArray,
    order: NDArray,
    starts: NDArray,
    terms: Terms,
    fixed: NDArray,
    changes: NDArray,
) -> NDArray:
    """Fill in the `changes` that are not `fixed`, as [draw, variable, row].

    Variable v has the terms `starts[v]:starts[v + 1]`. Gives the draws that came to rest.
    """
    rests = np.zeros(len(changes), np.bool_)
    for d in range(len(changes)):
        for stride in 1.0, _SHORT_STRIDE:
            if not rests[d]:
                rests[d] = _settle(
                    d, stride, x[d], ranges, order[d], starts, terms, fixed[d], changes[d]
                )
    return rests


@kernel
def _settle(
    d: int,
    stride: float,
    x: NDArray,
    ranges: NDArray,
    order: NDArray,
    starts: NDArray,
    terms: Terms,
    fixed: NDArray,
    changes: NDArray,
) -> bool:
    """False if a loop makes far more of the push than its first pass did, or never tires."""
    (causes, present, tables), (n, rows) = terms, changes.shape
    # When each variable last changed, and was last worked out. A curve's second cause is the last.
    changed, seen, new = np.zeros(n + 1, np.int64), np.zeros(n, np.int64), np.empty(rows)
    clock, push = 1, 0.0
    for v in range(n):
        size, changed[v] = 0.0, fixed[v]
        for r in range(rows):
            changes[v, r] *= fixed[v]
            size += abs(changes[v, r])
        push = max(push, size)
    for _ in range(MOST_STEPS):
        began = clock
        for v in order:
            stale = seen[v] < 0
            for t in range(starts[v], starts[v + 1]):
                stale |= (
                    present[d, t] and max(changed[causes[t, 0]], changed[causes[t, 1]]) > seen[v]
                )
            if fixed[v] or not stale:
                continue
            for r in range(rows):
                new[r] = 0
            for t in range(starts[v], starts[v + 1]):
                a, b = causes[t, 0], causes[t, 1]
                if present[d, t] and (changed[a] or changed[b]):
                    _add_term(
                        tables[d, t], ranges[a], x[a], changes[a], x[b], changes[b], b >= 0, new
                    )
            moved, size = 0.0, 0.0
            for r in range(rows):
                moved, size = moved + abs(new[r] - changes[v, r]), size + abs(new[r])
                changes[v, r] += stride * (new[r] - changes[v, r])
            push = push if changed[v] else max(push, size)
            if size * stride > priors.FAR * push:
                return False
            is_moving = moved > _AT_REST * rows or not changed[v]
            seen[v] = -1 if is_moving and stride < 1 else clock
            clock += is_moving
            changed[v] = clock if is_moving else changed[v]
        if clock == began:
            return True
    return False


@kernel
def _add_term(
    table: NDArray,
    ends: NDArray,
    x: NDArray,
    change: NDArray,
    other: NDArray,
    other_change: NDArray,
    is_product: bool,
    total: NDArray,
) -> None:
    scale = (len(table) - 3) / (ends[1] - ends[0])
    for r in range(len(total)):
        then, now = x[r], x[r] + change[r]
        if is_product:
            total[r] += table[0] * (now * (other[r] + other_change[r]) - then * other[r])
        else:
            total[r] += _at(table, (now - ends[0]) * scale) - _at(table, (then - ends[0]) * scale)


@kernel
def _at(table: NDArray, place: float) -> float:
    """`place` counts from the table's second point. Past its ends it goes straight on."""
    k = min(max(int(place + 1), 0), len(table) - 2)
    return table[k] + (table[k + 1] - table[k]) * (place + 1 - k)
