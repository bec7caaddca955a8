"""What the model knows of a screen: transcripts are noisy, and a guide aims at one gene."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from . import priors
from .batches import Batches, Flags, Floats, Ints

ONE_GUIDE = priors.NEIGHBOURS / 2 / priors.SIDE_EFFECTS
"""The odds that what a single guide hits is an effect of its gene, and not off its target."""


class Knockouts(NamedTuple):
    """Arrays end with the node."""

    is_gene: Flags
    noise: Floats  # what counting alone gives each reading, as a variance
    aimed: Flags  # [batch, node], whether or not the transcript shows it
    agreed: Floats  # [batch, node]: the odds that a shift is the gene's doing, by its guides

    def among(self, nodes: Ints) -> "Knockouts":
        return Knockouts._make(each[..., nodes] for each in self)


def adjusted(
    terms: Floats, covariates: Floats, state: Floats, batches: Batches, reference: int
) -> tuple[Floats, Floats]:
    """The terms less what the others explain within batches, and what that leaves in their means.

    Where a batch clearly moved a factor, that is an effect, and stays. The second result is the
    variance of the factors that stayed, as [term, batch].
    """
    means, spreads = batches.means(state), batches.centred(state).std(axis=1, keepdims=True) + 1e-9
    means -= means[:, [reference]]
    errors = spreads**2 * (1 / batches.sizes + 1 / batches.sizes[reference])
    nats = (means**2 / errors - np.log1p((priors.SHIFT * spreads) ** 2 / errors)) / 2
    moved = expit(nats + np.log(priors.RESPONDS))
    given = np.vstack([covariates, state - batches.spread(moved * means)])
    within = batches.centred(given)
    slopes = np.nan_to_num(batches.centred(terms)) @ within.T
    slopes = slopes @ np.linalg.pinv(within @ within.T, 1e-9, hermitian=True)
    given -= batches.means(given)[:, [reference]]
    return terms - slopes @ given, slopes[:, len(covariates) :] ** 2 @ (moved * spreads**2)


def agreement(
    terms: Floats, aimed: Flags, guides: NDArray | None, batches: Batches, reference: int
) -> Floats:
    """`Knockouts.agreed`. The guide that shows most is held against the gene's other guides.

    Those show about as much, unless the first is off its target, or they failed. That is the less
    likely the more clearly they lowered the transcript.
    """
    odds = np.full((len(batches.sizes), len(terms)), ONE_GUIDE)
    baseline, nodes = batches.means(terms)[:, [reference]], np.arange(len(terms))
    for b in range(len(odds) if guides is not None else 0):
        own = guides[batches.rows(b)]  # type: ignore[index]
        _, guide, cells = np.unique(own[own >= 0], return_inverse=True, return_counts=True)
        if len(cells) < 2:
            continue
        shifts = terms[:, batches.rows(b)][:, own >= 0] - baseline
        sums = np.array([np.bincount(guide, each) for each in shifts])
        best = (sums**2 / cells).argmax(axis=1)
        first, others = sums[nodes, best] / cells[best], cells.sum() - cells[best]
        rest = (sums.sum(axis=1) - sums[nodes, best]) / others
        error = 1 / others + 1 / batches.sizes[reference]
        wide = error + (first / 3) ** 2
        nats = (rest**2 / error - (rest - 2 * first / 3) ** 2 / wide - np.log(wide / error)) / 2
        fall = (sums[aimed[b]].sum() - sums[aimed[b]].sum(axis=0)[best]) / others
        failed = priors.SOFT_FORCING ** (len(cells) - 1) / borne_out(fall.clip(max=0), error)
        odds[b] *= np.maximum(failed + (1 - failed) * np.exp(nats.clip(max=50)), 1e-6)
    return odds


def borne_out(shifts: Floats, variances: Floats) -> Floats:
    """The Bayes factor for a shift of the size that was seen, against none. It is 1 at least."""
    squares = (shifts**2 / variances).clip(1, 100)
    return np.exp((squares - 1) / 2) / np.sqrt(squares)
