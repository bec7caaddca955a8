"""What the batches show when they are set side by side: their drift, and whether forcing took.

A forcing took if the variable moved, or changed its spread or its ties to the others. One that did
not is a failure, and its batch counts as observed. A stated label, as in `Mek=low`, is an activity
that the reading need not show: an inhibitor can block a protein and leave its reading high.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from csilcsl_core.data.conditions import Condition

from . import priors
from .batches import Flags, Floats, unrest
from .columns import Columns
from .drift import Means, drift_sizes, treatment_numbers

_CLEAR = 2.5  # standard errors
_LEAST_DRIFT = 0.02
_BATCHES_FOR_DRIFT = 60


class Forcing(NamedTuple):
    """Arrays of [node, batch], but for the drift of each node."""

    took: Flags
    cut: Flags  # it took, and the rows' covariance is another for that
    held: Flags  # to one value
    seen: Flags  # its readings say how it varied
    unshown: Flags  # its readings do not show the stated level
    counts: Floats  # of its readings
    means: Floats
    errors: Floats  # of the means, beyond those of complete and calm rows
    drift: Floats

    @classmethod
    def of(cls, columns: Columns, treatments: Sequence[Condition]) -> "Forcing":
        """`treatments` are the batches' conditions, which may force more than these columns."""
        batches, nodes = columns.batches, columns.variable[: columns.nodes]
        read = np.where(columns.gaps, np.nan, columns.terms)[: len(nodes)]
        counts, forced, levels = (
            batches.sums(~np.isnan(read)),
            batches.forced[nodes],
            batches.levels[nodes],
        )
        means = np.where(counts > 0, batches.means(columns.terms[: len(nodes)]), np.nan)
        restless = np.where(forced, 1, unrest(*batches.variances(read)))
        # The independent rows that each mean is worth.
        worth = counts / batches.sizes / columns.errors.clip(1e-9)
        drift = _drift(columns, means, worth, restless, forced, treatments)
        if columns.knockouts:  # Cells share their dish, so a gene that moves often is no drifter.
            drift = np.minimum(drift, np.median(drift))
        drifts = np.outer(drift, columns.exposure) ** 2

        free = np.where(forced, 0, counts)
        # Each node is held against a batch that forces nothing, or else the one least like its own.
        untreated = np.array([not each.untargeted for each in treatments])
        control = (free > 1) & ~batches.forced.any(axis=0) & untreated
        own = np.nansum(means * forced, axis=1, keepdims=True) / forced.sum(
            axis=1, keepdims=True
        ).clip(1)
        apart = np.nan_to_num(abs(means - own) + 1e-9) * np.sqrt(free)
        base = np.where(control.any(axis=1, keepdims=True), free * control, apart).argmax(axis=1)[
            :, None
        ]
        usual = np.take_along_axis(means, base, axis=1)
        rows = 1 / worth.clip(1) + 1 / np.take_along_axis(worth * ~forced, base, axis=1).clip(1e-9)
        chance = np.sqrt(rows + drifts + np.take_along_axis(drifts, base, axis=1))
        moved, meant = (means - usual) / chance, np.hypot(chance, priors.SHIFT / 2)
        # The log odds of a shift of the usual size, in either direction, against none.
        pushed = moved**2 / 2 - ((abs(means - usual) - priors.SHIFT) / meant) ** 2 / 2
        pushed += np.log(chance / meant / 2)
        spreads, scatter = _log_distances(columns)
        usual_spreads, scatter = (
            np.take_along_axis(each, base[None], axis=2) for each in (spreads, scatter)
        )
        doubt = np.sqrt(scatter * rows + (priors.MISFIT_SHARE / 2) ** 2)
        changed = (abs(spreads - usual_spreads) / doubt).max(axis=0)
        # A guide only pushes its gene. How the cells then scatter is a matter of which escaped.
        cuts = (counts > 1) & ~columns.genes[:, None]
        held = forced & ~batches.varies(read) & cuts
        took = forced & (held | (pushed > 0) | (changed > _CLEAR) & cuts)
        # A series has one response curve, which is only flat at its low doses.
        took |= forced & (took @ series(treatments))
        took |= forced & (free.max(axis=1, keepdims=True) < 2)
        unshown = forced & (abs(levels) > 0) & ~((pushed > 0) & (moved * levels > 0))
        unshown &= free.max(axis=1, keepdims=True) > 1
        took |= unshown | forced & (counts == 0)
        errors = (restless / worth.clip(1e-9) - columns.errors).clip(0)
        errors = np.sqrt(errors + (restless - 1) * drifts)
        return cls(
            took,
            took & ~columns.genes[:, None],
            held & ~unshown,
            (counts > 0) & ~held & ~unshown,
            unshown,
            counts,
            np.where(unshown, usual + priors.SHIFT * levels, means),
            np.where(unshown, priors.SHIFT / 2, errors),
            drift,
        )

    def uncut(self, terms: int) -> Floats:
        """For each term, the chance that its causes still acted where it was forced.

        Soft forcing is a push, and so seldom leaves the mean where it was.
        """
        pushed = (self.took & (abs(np.nan_to_num(self.means)) > priors.SHIFT / 3)).any(axis=1)
        chances = priors.SOFT_FORCING ** (self.took.any(axis=1) * (3 - 2 * pushed))
        return np.append(chances, np.full(terms - len(self.took), priors.SOFT_FORCING))


def series(treatments: Sequence[Condition]) -> Flags:
    """As [batch, batch]: whether both had the same named treatment, at whatever dose."""
    names = [
        (each.treatment, each.do) if each.treatment and not each.is_control else k
        for k, each in enumerate(treatments)
    ]
    number = pd.factorize(pd.Series(names))[0]
    return np.equal.outer(number, number)


def _log_distances(columns: Columns) -> tuple[Floats, Floats]:
    """Mean distances from the batch's mean, which tails sway less than variances (Levene 1960).

    They are as [(by itself, given the other nodes by the reference's slopes), node, batch], in
    twice their logarithms. Then comes the variance that one row would give to each of these.
    """
    batches = columns.batches
    x = given = batches.centred(columns.terms[: columns.nodes])
    if (precision := _inverse_covariance(x[:, batches.rows(columns.reference)])) is not None:
        given = precision @ x
    freedom = np.sqrt(batches.sizes * np.maximum(batches.sizes - 1, 1))
    distances = abs(np.array([x, given]))
    means = batches.sums(distances) / freedom + 1e-6
    scatter = (batches.sums(distances**2) / freedom / means**2 - 1).clip(np.pi / 2 - 1)
    return 2 * np.log(means), 4 * scatter


def _log_variances(columns: Columns) -> Floats:
    """The same by each batch's own slopes, or NaN where its rows are too few for those."""
    batches = columns.batches
    x = batches.centred(columns.terms[: columns.nodes])
    found = np.full((2, len(x), len(batches.sizes)), np.nan)
    for b in range(len(batches.sizes)):
        if (precision := _inverse_covariance(own := x[:, batches.rows(b)])) is not None:
            found[..., b] = own.var(axis=1, ddof=1), 1 / np.diag(precision)
    return np.log(found + 1e-12)


def _inverse_covariance(centred: Floats) -> Floats | None:
    nodes, rows = centred.shape
    if rows <= 5 * nodes + 10:
        return None
    return np.linalg.inv(centred @ centred.T + 1e-3 * np.eye(nodes)) * (rows - nodes)


def spread_changes(columns: Columns, forcing: Forcing) -> Floats:
    """As [term, node]: the nats for a setting's changing a node's gain or its noise.

    The node's spread must change by itself, which that of its causes does not, and also given the
    other nodes, which that of its effects does not.
    """
    nodes, batches = columns.nodes, columns.batches
    found = np.zeros((len(columns.terms), nodes))
    steady = nodes + np.flatnonzero(~batches.varies(columns.terms[nodes:]).any(axis=1))
    if not len(steady) or not nodes:
        return found
    spreads = _log_variances(columns)
    used = ~np.isnan(spreads[0, 0]) & ~forcing.took.any(axis=0) & forcing.seen.all(axis=0)
    if used.sum() < 2:
        return found
    design = np.column_stack([np.ones(used.sum()), batches.means(columns.terms[steady]).T[used]])
    errors = np.sqrt(4 / batches.sizes[used] + (priors.MISFIT_SHARE / 2) ** 2)
    x, y = design / errors[:, None], spreads[:, :, used] / errors
    covariance = np.linalg.inv(x.T @ x + np.diag([1e-6, *[priors.SHIFT**-2] * len(steady)]))
    slopes = y @ x @ covariance
    misfit = ((y - slopes @ x.T) ** 2).sum(axis=2) / max(len(x) - len(covariance), 1)
    for setting in np.unique(columns.variable[steady]):
        own = 1 + np.flatnonzero(columns.variable[steady] == setting)
        block = covariance[np.ix_(own, own)]
        squares = np.einsum(
            "kni,ij,knj->kn", slopes[..., own], np.linalg.inv(block), slopes[..., own]
        )
        nats = (squares / misfit.clip(1)).min(axis=0) + np.linalg.slogdet(block / priors.SHIFT**2)[
            1
        ]
        # Each batch that changes the setting might have been an odd one instead.
        changed = (design[:, own] != np.median(design[:, own], axis=0)).any(axis=1).sum()
        odd = changed * np.log(priors.ODD_BATCH / nodes)
        found[steady[own[0] - 1]] = np.logaddexp(0, nats / 2) - np.logaddexp(0, nats / 2 + odd)
    return found


def drift_of_slopes(slopes: Floats, errors: Floats, forced: Flags) -> Floats:
    """From the slopes on settings that differ only between small batches, as [term, node].

    Each level was a preparation of its own, so its rows may drift together.
    """
    values = np.vstack([np.zeros(len(forced)), slopes])
    votes = np.ones((1, len(forced)))
    parts = np.broadcast_arrays(values, np.append(0, errors)[:, None], np.inf, forced)
    return drift_sizes(Means._make([*parts, votes]), np.arange(len(values)) - 1)


def _drift(
    columns: Columns,
    means: Floats,
    worth: Floats,
    restless: Floats,
    forced: Flags,
    treatments: Sequence[Condition],
) -> Floats:
    """Of what the settings leave of the means. A batch with a setting of its own says nothing."""
    batches = columns.batches
    design = batches.means(columns.terms[columns.nodes :]).T
    design -= design[columns.reference]
    altered = (abs(design) > 1e-9).any(axis=1)
    kinds = treatment_numbers(treatments)
    used, errors = np.arange(len(design)), 1 / worth.clip(1)
    if altered.any():
        weights = np.where(forced.any(axis=0), 1e-3, 1) / np.sqrt(restless)
        design = np.column_stack([np.ones(len(design)), design])
        slopes = np.linalg.pinv(design * weights[..., None], 1e-9) * weights[:, None]
        free = np.where(altered, 1 - (design * slopes.mT).sum(axis=2), 1)
        fitted = (design @ (slopes @ np.nan_to_num(means)[..., None]))[..., 0]
        means = (means - fitted) / np.sqrt(free.clip(1e-9) * restless)
        used, kinds = used[(free > 0.1).all(axis=0)], np.where(altered, -1, kinds)
    used = used[np.argsort(-batches.sizes[used], kind="stable")[:_BATCHES_FOR_DRIFT]]
    if not len(means) or len(batches.sizes) < 2 or not columns.exposure.any():
        return np.zeros(len(means))
    df, votes = np.full(means.shape, np.inf), np.ones((1, len(means)))
    found = Means._make([*(each.T[used] for each in (means, errors, df, forced)), votes])
    return np.maximum(drift_sizes(found, kinds[used]), _LEAST_DRIFT)
