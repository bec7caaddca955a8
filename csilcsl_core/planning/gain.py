"""Expected information gain of an experiment, after Tong and Koller (2001).

Draw a graph from the posterior and let it answer the experiment with an imagined batch. Weigh the
families anew by how well they predict that batch, and see how far the probabilities of the
target's pairs have moved (their Kullback–Leibler divergence). The mean over many graphs estimates
the entropy that the experiment will remove from those pairs.

All experiments are tried on the same graphs and the same random numbers, so their differences
are sharper than their values.
"""

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.progress import report
from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.forcings import Forcings
from csilcsl_core.scores.keys import Keys, child_of, offsets_of, unpack_masks
from csilcsl_core.search.orders import draw_families, per_child
from csilcsl_core.search.search import Search

WORLDS = 32
FAINTEST_AT_TARGET, FAINTEST_ELSEWHERE = 2e-3, 0.03


def expected_gains(search: Search, forcings: Forcings, rng: np.random.Generator) -> Floats:
    """The nats that a batch should teach, as [experiment, other end of the target's pair]."""
    n = search.n
    keys, before = _families_that_matter(search)
    children, offsets = child_of(keys), offsets_of(keys, n)
    causes = unpack_masks(keys, n) & (children == 0)[:, None]
    effects = unpack_masks(keys, 1) & (children[:, None] == np.arange(n))
    watched = np.flatnonzero(np.append(True, (causes | effects).any(axis=0)[1:]))
    judged = np.flatnonzero(np.isin(children, watched))

    orders = np.arange(WORLDS) % len(before)
    # Latin hypercube draws show each child's families in their true proportions.
    strata = rng.permuted(np.tile(np.arange(WORLDS), (n, 1)), axis=1).T
    graphs = draw_families(before[orders], offsets, (strata + rng.random(strata.shape)) / WORLDS)
    predictive = search.pool.predictive(keys)
    evidence: list[Floats] = []
    for graph, order in zip(graphs, search.orders[orders], strict=True):
        report("Weighing experiments", len(evidence) / WORLDS)
        evidence.append(predictive.log_probabilities(graph[order], judged, forcings, rng))

    spans = [slice(*offsets[v : v + 2]) for v in watched]
    now = _cases(before.mean(axis=0, keepdims=True), causes, effects)
    then = _cases(_updated(before, np.vstack(evidence), spans), causes, effects)
    divergences = (then * np.log(then / now)).sum(axis=0)
    return divergences.reshape(WORLDS, len(forcings.rows), n).mean(axis=0).clip(0)


def _families_that_matter(search: Search) -> tuple[Keys, Floats]:
    """The search's belief, cut to the families that an imagined batch could make likely."""
    keys, given = search.belief
    children = child_of(keys)
    best = np.maximum.reduceat(given, offsets_of(keys, search.n)[:-1], axis=1)[:, children]
    faintest = np.where((children == 0) | (keys & 1 == 1), FAINTEST_AT_TARGET, FAINTEST_ELSEWHERE)
    kept = (given.mean(axis=0) > faintest) | (given == best).any(axis=0)
    return keys[kept], per_child(given[:, kept], keys[kept])


def _updated(before: Floats, evidence: Floats, spans: list[slice]) -> Floats:
    """Bayes's rule for each batch: from [order, family] and [batch, family] to [batch, family].

    Each of `spans` is one child's families. Given an order, children are independent.
    """
    ratios = [_relative(evidence[:, span]) for span in spans]
    alphas = [ratio @ before[:, span].T for ratio, span in zip(ratios, spans, strict=True)]
    orders = _relative(np.log(alphas).sum(axis=0))
    orders /= orders.sum(axis=1, keepdims=True)
    after = np.zeros(evidence.shape)
    for span, ratio, alpha in zip(spans, ratios, alphas, strict=True):
        after[:, span] = ratio * ((orders / alpha) @ before[:, span])
    return after


def _relative(logs: Floats) -> Floats:
    """exp(logs) over each row's largest, and never 0."""
    return np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -300))


def _cases(probabilities: Floats, causes: NDArray[np.bool_], effects: NDArray[np.bool_]) -> Floats:
    """P(cause of the target), P(its effect) and P(neither), as [case, batch, variable]."""
    cause, effect = probabilities @ causes.astype(float), probabilities @ effects.astype(float)
    return np.array([cause, effect, 1 - cause - effect]).clip(1e-12, 1)
