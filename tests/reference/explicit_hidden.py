"""Every graph on a few binary variables, each with no hidden variable or with one.

It drives a pair of them, or all. No variable has more than two visible parents.

The hidden variable is binary, and the highest bit of a joint state. A graph's tables are fitted by
expectation-maximisation, and its marginal likelihood is Cheeseman and Stutz's (1996) estimate,
which is exact where nothing is hidden.
"""

import itertools
import math

import numpy as np

from .slow import orders_that_fit

HIDDEN_ODDS = 0.15  # for each child of the hidden variable after the first


def graphs(n):
    """As [graph, variable]: the masks of parents."""
    choices = [
        [mask for mask in range(1 << n) if not mask >> v & 1 and mask.bit_count() < 3]
        for v in range(n)
    ]
    dags = np.array([each for each in itertools.product(*choices) if orders_that_fit(each)])
    orders_that_fit.cache_clear()
    children = np.array([mask for mask in range(1 << n) if mask.bit_count() in (0, 2, n)])
    masks = dags[:, None] | (children[:, None] >> np.arange(n) & 1) << n
    return np.pad(masks.reshape(-1, n), [(0, 0), (0, 1)])


def margin(counts, masks):
    """Each joint state's count, summed over the variables outside its graph's mask."""
    states, found = np.arange(counts.shape[1]), np.empty(counts.shape)
    for mask in np.unique(masks):
        found[masks == mask] = counts[masks == mask] @ (states[:, None] & mask == states & mask)
    return found


def posterior(data, steps=25):
    """P(row → column) and P(the pair shares the hidden cause)."""
    n, masks = len(data.variables), graphs(len(data.variables))
    seen = np.zeros((len(data.conditions), 1 << n))
    np.add.at(seen, (data.condition_of_row, (1 << np.arange(n)) @ data.codes), 1)
    free = np.array([[v not in c.forced for v in (*data.variables, None)] for c in data.conditions])
    # The hidden variable starts as a blurred copy of its first child. Without one, it stays at 0.
    children = masks[:, :n] >> n
    used = children.any(axis=1)
    start = used[:, None] * (
        0.2 + 0.6 * (np.arange(1 << n) >> children.argmax(axis=1)[:, None] & 1)
    )
    split = np.hstack([1 - start, start])[:, None]
    for _ in range(steps):
        completed = split * np.tile(seen, 2)
        own = [free[:, v] @ completed for v in range(n + 1)]
        cells = [margin(own[v], masks[:, v] | 1 << v) for v in range(n + 1)]
        totals = [margin(own[v], masks[:, v]) for v in range(n + 1)]
        tables = np.log((np.array(cells) + 1) / (np.array(totals) + 2)).transpose(1, 0, 2)
        tables[~used, n] = np.repeat([0, -100], 1 << n)
        joint = np.exp(free @ tables)
        visible = joint[..., : 1 << n] + joint[..., 1 << n :]
        split = joint / np.tile(visible, 2)
    logs = (seen * np.log(visible)).sum(axis=(1, 2)) - (completed * np.log(joint)).sum(axis=(1, 2))
    log_gamma = np.vectorize(math.lgamma)
    for v in range(n + 1):
        repeats = 2.0 ** (n - np.bitwise_count(masks[:, v]))  # joint states that share a cell
        terms = (log_gamma(cells[v] + 1) - log_gamma(totals[v] + 2) / 2).sum(axis=1) / repeats
        logs += terms * (used | (v < n))
    logs += math.log(HIDDEN_ODDS) * (children.sum(axis=1) - 1).clip(0)
    weights = np.exp(logs - logs.max())
    weights /= weights.sum()
    edges = np.array([weights @ (masks[:, :n] >> v & 1) for v in range(n)])
    return edges, (children.T * weights) @ children * (1 - np.eye(n))
