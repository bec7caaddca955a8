"""Further terms for relations that are no straight line: curves, and products of two parents.

A child is offered such terms only where the rows hint at them. So on straight relations the score
stays fast, and gives the same to graphs that observation cannot tell apart.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.keys import WIDTH, Keys

from .batches import Batches
from .readings import Readings
from .splines import KNOTS, entropy, knots_of, splines, whitening

_FEWEST_ROWS, _ROWS_FOR_PRODUCTS = 40, 1000
CURVE_NATS, PRODUCT_NATS = 8.0, 16.0  # the gain in fit that makes a hint
FAINT_NATS = 3.0
_CLEAR_LEAD = 0.01  # nats in each row
_ROWS_FOR_ENTROPIES, _LEAST_CORRELATION = 1500, 0.1
_PRODUCTS_TRIED, _MOST_PRODUCTS = 40, 24


class Shapes(NamedTuple):
    terms: Floats  # [term, row], with a spread of 1 within batches and no straight part
    parents: Keys  # the mask of the variables that each is made from
    offered: NDArray[np.bool_]  # [straight term as a child, term]
    backwards: NDArray[np.bool_]  # [child, parent]: the rows' shapes speak for the reverse edge

    @classmethod
    def of(cls, readings: Readings, weights: Floats) -> "Shapes":
        """Hints are sought in as many rows of each batch as it weighs."""
        sample, rows = readings.batches.thinned(readings.batches.sizes * weights)
        straight = readings.terms
        if len(rows) - len(sample.sizes) < _FEWEST_ROWS:
            return cls(
                straight[:0],
                readings.variable[:0],
                np.zeros((len(straight), 0), np.bool_),
                np.zeros((len(straight),) * 2, np.bool_),
            )
        seen = straight[:, rows]
        centred = sample.centred(seen)
        curves, spurious = _curves(readings, sample, seen, centred)
        terms, parents, offered = _products(readings, sample, seen, centred, spurious)
        return cls(
            np.vstack([curves.terms, terms]),
            np.concatenate([curves.parents, parents]),
            np.hstack([curves.offered, offered]),
            curves.backwards,
        )

    def of_labels(self, readings: Readings) -> bool:
        """Whether the chance of some label follows a curve. It does so whichever is the cause, so
        shapes then say nothing of directions, and the second opinion is the only one.
        """
        return bool(self.offered[readings.state >= 0][:, np.bitwise_count(self.parents) == 1].any())

    def has_products(self, among: int) -> bool:
        return bool(((np.bitwise_count(self.parents) > 1) & (self.parents & ~among == 0)).any())


def _curves(
    readings: Readings, sample: Batches, seen: Floats, centred: Floats
) -> tuple[Shapes, NDArray[np.bool_]]:
    """Also gives the (child, parent) pairs that are only a straight relation read backwards."""
    own = np.flatnonzero((readings.state < 0) & ~readings.steady[readings.variable])
    (straight, rows), count = seen.shape, len(KNOTS) - 2
    knots = knots_of(seen[own])
    basis = sample.centred(splines(seen[own], knots))
    mixes = whitening(basis)[:, 1:]
    bends = (mixes @ basis).reshape(-1, rows)

    # A hint may show beside the parent alone, or only once all other straight terms are in.
    moments, crossed = centred @ centred.T + np.eye(straight), bends @ centred.T
    alone = np.diag(moments) - moments[own] ** 2 / np.diag(moments)[own, None] + 1
    shares = (crossed**2).reshape(len(own), count, straight).sum(axis=1) / rows / alone
    marginal = np.zeros((straight, straight))
    marginal[:, own] = rows * shares.T / 2
    if rows > 5 * straight:
        precision = np.linalg.inv(moments)
        slopes = crossed @ precision
        partial = slopes**2 / np.diag(precision)
        rest = (bends**2).sum(axis=1) - (slopes * crossed).sum(axis=1) + 1
        given_all = partial / (rest[:, None] + partial)
        shares = np.maximum(shares, given_all.reshape(len(own), count, straight).sum(axis=1))
    gains = rows * shares / 2 * (own[:, None] != np.arange(straight))
    # Where one relation of a child clearly curves, its others get the benefit of the doubt.
    hinted = gains > np.where(gains.max(axis=0, initial=0) > 2 * CURVE_NATS, FAINT_NATS, CURVE_NATS)
    backwards = _backwards(own, centred, bends.reshape(len(own), count, rows), crossed, hinted)
    backwards &= not hinted[:, readings.state >= 0].any()  # see `of_labels`
    # A straight relation with skewed or heavy-tailed noise looks curved when read backwards.
    spurious = backwards & (CURVE_NATS + marginal / 8 > marginal.T)
    # Given such an effect, its cause seems to curve with others too.
    doubtful = spurious | spurious.any(axis=1, keepdims=True) & (marginal < FAINT_NATS)
    hinted &= ~doubtful[:, own].T
    used = hinted.any(axis=1)
    terms = mixes[used] @ splines(readings.terms[own[used]], knots[:, used])
    return Shapes(
        terms.reshape(-1, readings.terms.shape[1]),
        np.repeat(1 << readings.variable[own[used]], count),
        np.repeat(hinted[used], count, axis=0).T,
        backwards,
    ), spurious


def _backwards(
    own: Keys, centred: Floats, bends: Floats, crossed: Floats, hinted: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """As [child, parent]: where the reverse edge fits better once errors need not be normal.

    The fit of u → v is the entropy of u plus that of v's errors (Hyvärinen and Smith 2013).
    """
    found, rows = np.zeros((len(centred), len(centred)), np.bool_), centred.shape[1]
    moments = centred[own] @ centred[own].T
    related = moments**2 > _LEAST_CORRELATION**2 * np.outer(np.diag(moments), np.diag(moments))
    first, second = np.nonzero(np.triu((hinted[:, own] | hinted[:, own].T) & related, 1))
    step = 1 + rows // _ROWS_FOR_ENTROPIES
    x, curves = centred[own, ::step].astype(np.float32), bends[:, :, ::step].astype(np.float32)
    weights = (crossed.reshape(len(own), -1, len(centred))[:, :, own] / rows).astype(np.float32)
    slopes, alone = (moments / (np.diag(moments)[:, None] + 1)).astype(np.float32), entropy(x)

    def misfit(u: Keys, v: Keys) -> Floats:
        fitted = slopes[u, v, None] * x[u] + np.einsum("ps,psr->pr", weights[u, :, v], curves[u])
        return alone[u] + entropy(x[v] - fitted)

    lead = misfit(first, second) - misfit(second, first)
    found[own[second], own[first]], found[own[first], own[second]] = (
        lead > _CLEAR_LEAD,
        lead < -_CLEAR_LEAD,
    )
    return found


def _products(
    readings: Readings, sample: Batches, seen: Floats, centred: Floats, spurious: NDArray[np.bool_]
) -> tuple[Floats, Keys, NDArray[np.bool_]]:
    """Those that explain most of a child, beyond their two factors and the factors' squares."""
    variable, rows, found = readings.variable, seen.shape[1], []
    squares = (centred**2).sum(axis=1)
    for i, j in _likely_products(readings, centred):
        a, b = seen[i], seen[j]
        parts = sample.centred(np.array([a, b, a * a, b * b, a * b]))
        fitted = (whitening(parts) @ (parts @ centred.T)) ** 2 / rows
        gains = rows * fitted[-1] / (squares - fitted[:-1].sum(axis=0) + 1) / 2
        gains[
            (variable == variable[i]) | (variable == variable[j]) | spurious[:, i] | spurious[:, j]
        ] = 0
        if gains.max() > PRODUCT_NATS:
            found.append((i, j, whitening(parts[[0, 1, 4]])[-1], gains))
    found = sorted(found, key=lambda each: -each[-1].max())[:_MOST_PRODUCTS]
    x = readings.terms
    return (
        np.reshape([mix @ [x[i], x[j], x[i] * x[j]] for i, j, mix, _ in found], (-1, x.shape[1])),
        np.array([1 << variable[i] | 1 << variable[j] for i, j, _, _ in found], np.int64),
        np.array([gains > CURVE_NATS for *_, gains in found], np.bool_).reshape(-1, len(x)).T,
    )


def _likely_products(readings: Readings, centred: Floats) -> Keys:
    """A quick look at every pair of terms. Gives those whose product goes with some third."""
    moving = np.flatnonzero(~readings.steady[readings.variable])[: 2 * WIDTH]
    variable = readings.variable[moving]
    z = centred[moving, :: 1 + centred.shape[1] // _ROWS_FOR_PRODUCTS].astype(np.float32)
    z = (z / (z.std(axis=1, keepdims=True) + 1e-6)).clip(-4, 4)
    first, second = np.nonzero(variable[:, None] < variable)
    r, halves = (z @ z.T / z.shape[1])[first, second, None], z * z / 2
    # Where two factors go together, part of their product is only their squares.
    products = z[first] * z[second] - r * (halves[first] + halves[second])
    products -= products.mean(axis=1, keepdims=True)
    hints = abs(products @ z.T) / np.sqrt(np.einsum("pr,pr->p", products, products) + 1e-6)[:, None]
    hints[(variable[first, None] == variable) | (variable[second, None] == variable)] = 0
    strongest = hints.max(axis=1, initial=0)
    likeliest = np.argsort(-strongest, kind="stable")[: min(_PRODUCTS_TRIED, (strongest > 4).sum())]
    return moving[np.column_stack([first, second])[likeliest]]
