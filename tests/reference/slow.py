"""Slow, obvious versions of the score and the sums, for the kernels to be held against."""

import itertools
import math
from collections import Counter
from functools import cache

import numpy as np
import pandas as pd

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.scores import Families


def dataset(codes, states, forced=None):
    """Variables v0, v1, ... from codes as [variable, row]; `forced` has the same shape."""
    names = [f"v{v}" for v in range(len(states))]
    frame = pd.DataFrame(
        {
            name: pd.Categorical.from_codes(np.asarray(column, int), [f"s{k}" for k in range(r)])
            for name, column, r in zip(names, codes, states, strict=True)
        }
    )
    if forced is None:
        return Dataset.from_frame(frame)
    patterns, which = np.unique((1 << np.arange(len(names))) @ forced, return_inverse=True)
    cells = [";".join(names[v] for v in bits(pattern)) for pattern in patterns]
    frame["do"] = pd.Categorical.from_codes(which, cells)
    return Dataset.from_frame(frame, intervention_column="do")


def bits(mask):
    return [v for v in range(int(mask).bit_length()) if mask >> v & 1]


def families(candidates):
    """Families from a list, for each child, of (mask, log weight)."""
    flat = [candidate for own in candidates for candidate in own]
    return Families(
        np.cumsum([0, *map(len, candidates)]),
        np.array([mask for mask, _ in flat], np.int64),
        np.array([weight for _, weight in flat], np.float64),
    )


def bdeu(rows, states, child, parents, ess):
    """The textbook formula. `rows` counts (values, forced flags) pairs."""
    q, r = math.prod(states[parent] for parent in parents), states[child]
    n_j, n_jk = Counter(), Counter()
    for (values, forced), count in rows.items():
        if not forced[child]:
            j = tuple(values[parent] for parent in parents)
            n_j[j] += count
            n_jk[j, values[child]] += count
    return math.fsum(
        [math.lgamma(ess / q) - math.lgamma(ess / q + n) for n in n_j.values()]
        + [math.lgamma(ess / q / r + n) - math.lgamma(ess / q / r) for n in n_jk.values()]
    )


def bdeu_families(data, columns, ess, max_parents):
    n, states = len(columns), data.cardinalities[columns].tolist()
    values = zip(*data.codes[columns].tolist(), strict=True)
    forced = zip(*data.forced_mask(columns).tolist(), strict=True)
    rows = Counter(zip(values, forced, strict=True))
    rows = {row: count for row, count in rows.items() if min(row[0]) >= 0}
    masks = [mask for mask in range(1 << n) if mask.bit_count() <= max_parents]
    return families(
        [
            [(mask, bdeu(rows, states, v, bits(mask), ess)) for mask in masks if not mask >> v & 1]
            for v in range(n)
        ]
    )


@cache
def orders_that_fit(masks, placed=0):
    if placed.bit_count() == len(masks):
        return 1
    return sum(
        orders_that_fit(masks, placed | 1 << v)
        for v, mask in enumerate(masks)
        if not placed >> v & 1 and not mask & ~placed
    )


def enumerate_graphs(given, prior):
    """Each candidate's posterior by trying every choice, or None if no graph has weight."""
    masks, weights = given.masks.tolist(), given.log_weights.tolist()
    graphs = []
    for choice in itertools.product(*itertools.starmap(range, itertools.pairwise(given.offsets))):
        count = orders_that_fit(tuple(masks[f] for f in choice))
        if count and all(weights[f] > -math.inf for f in choice):
            graphs.append((list(choice), count if prior == "order" else 1))
    orders_that_fit.cache_clear()
    if not graphs:
        return None
    best = max(graphs, key=lambda graph: math.fsum(weights[f] for f in graph[0]))[0]
    shares = np.zeros(len(masks))
    for choice, count in graphs:
        below_best = math.fsum([weights[f] for f in choice] + [-weights[f] for f in best])
        shares[choice] += count * math.exp(below_best)
    return shares / shares[: given.offsets[1]].sum()


def edge_matrix(given, probabilities):
    matrix = np.zeros((len(given.offsets) - 1,) * 2)
    for child, mask, p in zip(given.children, given.masks, probabilities, strict=True):
        matrix[bits(mask), child] += p
    return matrix
