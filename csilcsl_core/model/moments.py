"""All that the likelihood needs of the rows: covariances within batches, and contrasts of means."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from csilcsl_core.data.conditions import Condition
from csilcsl_core.data.dataset import Dataset

from . import priors
from .autocorrelation import frequency_weights, inflation, weighed
from .batches import Flags, Floats, Ints
from .columns import Columns
from .forcing import Forcing, drift_of_slopes, series, spread_changes
from .knockouts import Knockouts
from .shapes import Shapes

_TIERS = 0.8, 0.5, 0.2, 0.0  # shares of a variable's values that are there
_FEWEST_CELLS = 256  # of a covariance, over which a change is spread
_FEW_CONTRASTS, _MOST_CONTRASTS = 48, 150


class Groups(NamedTuple):
    """Batches that force the same nodes, pooled. Each array starts with the group."""

    rows: Floats
    covariance: Floats
    forced: Flags
    held: Flags  # forced to one value
    seen: Flags

    def among(self, nodes: Ints) -> "Groups":
        covariance = self.covariance[:, nodes][:, :, nodes]
        return Groups(self.rows, covariance, *(each[:, nodes] for each in self[2:])).pooled()

    def pooled(self) -> "Groups":
        kinds = np.hstack([self.forced, self.held, self.seen])
        _, first, same = np.unique(kinds, axis=0, return_index=True, return_inverse=True)
        weights = (same.ravel() == np.arange(len(first))[:, None]) * self.rows
        rows = weights.sum(axis=1)
        covariance = np.tensordot(weights / rows[:, None], self.covariance, 1)
        return Groups(rows, covariance, *(each[first] for each in self[2:]))


class Contrasts(NamedTuple):
    """A batch's means, or the slopes on a setting within batches. Arrays start with the contrast.

    The covariance of a contrast is `shared` times that of the rows, with `own` on its diagonal.
    """

    shifts: Floats
    shared: Floats
    own: Floats
    design: Floats  # [contrast, term of a setting]
    forced: Flags
    batch: Ints  # or -1 for slopes
    elsewhere: Flags  # it forces something that is not among the nodes
    drift: Floats  # the part of `own` that would go if the batches proved steady

    def among(self, nodes: Ints) -> "Contrasts":
        shifts, own, forced = self.shifts[:, nodes], self.own[:, nodes], self.forced[:, nodes]
        elsewhere = self.elsewhere | (self.forced.sum(axis=1) > forced.sum(axis=1))
        some = self._replace(shifts=shifts, own=own, forced=forced, drift=self.drift[:, nodes])
        return some._replace(elsewhere=elsewhere).thinned()

    def drifting(self, share: float) -> "Contrasts":
        """With this share of the drift, which may also come in through the system's own inputs."""
        inputs = np.median(self.drift, axis=1) / 2 if self.drift.size else 0
        own = self.own - (1 - share**2) * self.drift
        return self._replace(own=own, shared=self.shared + share**2 * inputs)

    def merged(self, weights: Floats) -> "Contrasts":
        """Means of batches, by weights [new, old]. Each goes by the heaviest of them."""
        squares, heaviest = weights**2, weights.argmax(axis=1)
        return Contrasts(
            weights @ self.shifts, squares @ self.shared, squares @ self.own, weights @ self.design,
            weights @ self.forced > 0, self.batch[heaviest], self.elsewhere[heaviest],
            squares @ self.drift,
        )  # fmt: skip

    def thinned(self) -> "Contrasts":
        """Of very many, the best measured of each kind, taken in turns."""
        kinds = np.column_stack([self.forced, self.design != 0, self.batch < 0])
        kind, order = (
            np.unique(kinds, axis=0, return_inverse=True)[1].ravel(),
            np.argsort(self.shared),
        )
        turn = pd.Series(order).groupby(kind[order]).cumcount()
        most = np.clip(kind.max(initial=0) + _FEW_CONTRASTS // 3, _FEW_CONTRASTS, _MOST_CONTRASTS)
        kept = order[np.argsort(turn.to_numpy(), kind="stable")][
            : _MOST_CONTRASTS if self.design.any() else most
        ]
        return Contrasts._make(each[np.sort(kept)] for each in self)


class Moments(NamedTuple):
    variables: Ints  # the place among the columns of each node, and then of each setting's terms
    groups: Groups
    contrasts: Contrasts
    covariance: Floats  # of the rows
    links: Floats  # [term, node]: see `Shapes`
    arrows: Floats
    coarse: Floats  # the share of the rows that do not count for what these nodes say of each other
    knockouts: Knockouts | None = None

    @property
    def nodes(self) -> int:
        return len(self.covariance)

    @property
    def varied(self) -> Flags:
        """For each term, whether the experimenter varied it."""
        forced = self.groups.forced.any(axis=0) | self.contrasts.forced.any(axis=0)
        return np.append(forced, np.ones(len(self.variables) - self.nodes, np.bool_))

    def among(self, nodes: Ints) -> "Moments":
        """For some of the nodes, and all settings."""
        terms = np.append(nodes, np.arange(self.nodes, len(self.variables)))
        contrasts, knockouts = self.contrasts, self.knockouts and self.knockouts.among(nodes)
        if knockouts:  # Of the knock-outs of other genes, those that move these most.
            moved = (contrasts.shifts**2 / (contrasts.own + contrasts.shared[:, None]))[:, nodes]
            is_own = knockouts.aimed[contrasts.batch].any(axis=1) | ~contrasts.elsewhere
            kept = np.lexsort((-moved.max(axis=1, initial=0), ~is_own))
            kept = np.sort(kept[: is_own.sum() + _FEW_CONTRASTS // 3])
            contrasts = Contrasts._make(each[kept] for each in contrasts)
        return Moments(
            self.variables[terms],
            self.groups.among(nodes),
            contrasts.among(nodes),
            self.covariance[np.ix_(nodes, nodes)],
            self.links[np.ix_(terms, nodes)],
            self.arrows[np.ix_(terms, nodes)],
            self.coarse[nodes],
            knockouts,
        )


class Summary:
    """The rows of some columns, reduced to their `moments`, with what was learned on the way."""

    def __init__(self, data: Dataset, columns: Ints, by_lot: Collection[str] = ()) -> None:
        self.columns = own = Columns.of(data, columns, by_lot)
        batches, nodes = own.batches, own.nodes
        centred = batches.centred(own.terms)
        each = [*map(batches.rows, range(len(batches.sizes)))]
        self._weights = [
            None if own.units or own.knockouts else frequency_weights(centred[:, rows], nodes)
            for rows in each
        ]
        self.worth = (batches.sizes / [*map(inflation, self._weights)]).sum() / batches.starts[-1]
        """The share of the rows that count as independent."""
        self.treatments = own.treatments
        self.forcing = forcing = Forcing.of(own, self.treatments)
        self._variances, self._coarse = np.ones(nodes), np.zeros(nodes)
        if units := own.units:
            self._variances, self._coarse = units.variances, units.coarse * (1 - units.coarse_worth)
        kinds = np.vstack([forcing.cut, forcing.held, forcing.seen]).T
        _, kind = np.unique(kinds, axis=0, return_inverse=True)
        self._alike = [np.flatnonzero(kind.ravel() == k) for k in range(kind.max() + 1)]
        self._trust, grams = np.ones(len(each)), self._grams(centred)
        fine = np.flatnonzero(self._coarse == 0)
        for members in self._alike:
            freedom = (batches.sizes[members] - 1) * own.worth
            self._trust[members] = _agreement(
                grams[np.ix_(members, fine, fine)] * own.worth, freedom
            )
        worth = self.worth * (units.raw_worth if units else own.worth)
        self.shapes = Shapes(
            own, *own.sample(self._trust > 1 / 3), worth, forcing.uncut(len(own.terms))
        )
        self._arrows = self.shapes.links.arrows + spread_changes(own, forcing)
        self._contrasts, self._series = (
            self._means(),
            _series_weights(self.treatments, batches.sizes),
        )
        self.moments = self._moments(grams, self._contrasts)

    def straightened(self, graph: Flags, kept: Ints | None = None) -> Moments:
        """The moments without the shapes along an acyclic graph, which is [column, column].

        The graph may be wrong, so all that it changes among the nodes `kept` counts as misfit.
        """
        variable = self.columns.variable
        along = graph[np.ix_(variable, variable[: self.columns.nodes])]
        terms, batches, nodes = self.shapes.straightened(along), self.columns.batches, len(along.T)
        moved = batches.means((terms - self.columns.terms)[:nodes]).T[self._contrasts.batch]
        contrasts = self._contrasts._replace(shifts=self._contrasts.shifts + moved)
        kept = np.arange(nodes) if kept is None else kept
        found = self._moments(self._grams(batches.centred(terms)), contrasts).among(kept)
        groups, eye = found.groups, np.eye(len(kept))
        raw = self.moments.groups.among(kept).covariance
        change = np.linalg.solve(raw + priors.MISFIT_SHARE**2 * eye, raw - groups.covariance)
        misfit = np.einsum("gij,gji->g", change, change) / max(eye.size, _FEWEST_CELLS)
        return found._replace(groups=groups._replace(rows=1 / (1 / groups.rows + misfit)))

    def _grams(self, centred: Floats) -> Floats:
        columns, units, grams = self.columns, self.columns.units, []
        centred = centred * columns.calm
        centred, kept = (
            (units.weighed(centred), units.row_weight)
            if units
            else (centred / columns.worth**0.5, 1)
        )
        for b, weights in enumerate(self._weights):
            own = weighed(centred[:, columns.batches.rows(b)], weights)
            grams.append(own @ own.T + kept * columns.doubt.get(b, 0))
        return np.array(grams)

    def _moments(self, grams: Floats, means: Contrasts) -> Moments:
        parts = [self._group(members, grams[members]) for members in self._alike]
        groups = Groups(*map(np.concatenate, zip(*(part for part, _ in parts), strict=True)))
        groups = Groups._make(each[groups.rows > 0] for each in groups)
        means = means.merged(self._series) if len(self._series) < len(means.batch) else means
        shifts = abs(means.shifts)
        if self.columns.knockouts:  # A knock-out that moves some genes far moves all a little.
            shifts = np.maximum(shifts, (shifts * ~means.forced).max(axis=1, initial=0)[:, None])
        means = means._replace(own=means.own + (priors.MISFIT_SHARE * shifts) ** 2)
        contrasts = zip(means, *(part for _, part in parts), strict=True)
        return Moments(
            self.columns.variable,
            groups.pooled(),
            Contrasts(*map(np.concatenate, contrasts)),
            _usual_covariance(groups, self.columns.nodes),
            self.shapes.links.links,
            self._arrows,
            self._coarse,
            self.columns.knockouts,
        )

    def _group(self, members: Ints, grams: Floats) -> tuple[Groups, Contrasts]:
        columns, nodes, first = self.columns, self.columns.nodes, members[0]
        weights, sizes = self._trust[members], columns.batches.sizes[members]
        gram, freedom = np.tensordot(weights, grams, 1), float(weights @ (sizes - 1))
        gram, root, given = _regressed(whole := gram, nodes)
        freedom -= given
        forcing = self.forcing
        cut, held, seen = (each[:, first] for each in (forcing.cut, forcing.held, forcing.seen))
        present = np.where(seen, forcing.counts[:, members].sum(axis=1) / sizes.sum(), 0)
        tiers, worth = _tiers(present)
        groups = Groups(
            max(freedom - given * (1 / columns.worth - 1), 0) * columns.worth * worth,
            np.tile(gram / max(freedom, 1e-9), (len(tiers), 1, 1)),
            np.tile(cut, (len(tiers), 1)),
            np.tile(held, (len(tiers), 1)),
            tiers,
        )
        # The slopes on each setting that varies here, in directions that are independent.
        root = root[root.any(axis=1)]
        scale = 1 / np.linalg.norm(root, axis=1, keepdims=True)
        doubt = np.linalg.pinv(whole[nodes:, nodes:], 1e-9)
        slopes = doubt @ whole[nodes:, :nodes]
        shifts = root @ slopes * scale
        own = (priors.MISFIT_SHARE * shifts) ** 2 + scale**2 * (1 / present.clip(1e-9) - 1)
        shared = scale[:, 0] ** 2 / columns.worth
        if columns.units:
            own += (scale**2 * columns.units.slope_errors - np.outer(shared, self._variances)).clip(
                0
            )
        is_exposed = columns.batches.pooled[members].any() and columns.exposure.any()
        if is_exposed and (varies := np.diag(doubt) > 1e-12).any():
            own += drift_of_slopes(slopes[varies], np.diag(doubt)[varies], cut) ** 2
        forced, none = np.tile(cut, (len(root), 1)), np.zeros(len(root), np.bool_)
        return groups, Contrasts(shifts, shared, own, root * scale, forced, none - 1, none, 0 * own)

    def _means(self) -> Contrasts:
        columns, forcing, nodes = self.columns, self.forcing, self.columns.nodes
        means = columns.batches.means(columns.terms).T
        design = means[:, nodes:] - means[columns.reference, nodes:]
        design *= abs(design) > 1e-9
        shifts = np.nan_to_num(forcing.means.T)
        # As much as can be of the means' errors goes together as the rows do.
        errors, variances = columns.errors.T, self._variances.clip(1e-9)
        shared = np.median(errors / variances, axis=1) if nodes else np.ones(len(means))
        drift = np.outer(columns.exposure, forcing.drift) ** 2
        own = forcing.errors.T**2 + (errors - np.outer(shared, variances)).clip(0) + drift
        known = columns.batches.forced.sum(axis=0) + design.any(axis=1)
        elsewhere = np.array([bool(each.do) for each in self.treatments]) & (known == 0)
        elsewhere |= [
            bool(each.untargeted or (each.do and columns.knockouts)) for each in self.treatments
        ]
        # What one variable drifts beyond the others is its own affair, and stays.
        level = np.minimum(drift, np.median(drift, axis=1, keepdims=True) if nodes else 0)
        shared *= [*map(inflation, self._weights)]
        batch = np.arange(len(means))
        found = Contrasts(shifts, shared, own, design, forcing.took.T, batch, elsewhere, level)
        return Contrasts._make(each[: None if len(means) > 1 else 0] for each in found)


def _series_weights(treatments: Sequence[Condition], sizes: Ints) -> Floats:
    """As [series, batch]. A treatment has the same targets at every dose, so it is one contrast.

    In a linear system any weights will do. These follow a response that rises with the dose's rank.
    """
    same, amounts = series(treatments), np.nan_to_num([each.amount for each in treatments])
    ranks = (same & (amounts[:, None] >= amounts)).sum(axis=1)
    weights = same[np.unique(same.argmax(axis=1))] * sizes * ranks**2.0
    return weights / weights.sum(axis=1, keepdims=True)


def dispersion(sample: Floats, expected: Floats, rows: Floats) -> Floats:
    """How many times further covariances lie from `expected` than chance puts them (Nagao 1973).

    It is 1 unless that is more than chance too. Arrays may start with further axes.
    """
    size = sample.shape[-1]
    gap = np.linalg.solve(expected, sample) - np.eye(size)
    freedom = np.maximum(size * (size + 1) / 2, 1)
    ratio = rows * np.einsum("...ij,...ji->...", gap, gap) / 2 / freedom
    return np.maximum(ratio - 2 * np.sqrt(2 / freedom), 1)


def _agreement(grams: Floats, freedom: Floats) -> Floats:
    """The weight of each batch in a pool. One that is unlike the largest counts for less."""
    weights, size = (freedom == freedom.max()) * 1.0, grams.shape[-1]
    for _ in range(3 * (len(grams) > 1)):
        total = weights @ freedom
        usual = (np.tensordot(weights, grams, 1) + np.eye(size) * size**2 / (total + 1)) / (
            total + 1
        )
        rows = 1 / (1 / freedom.clip(1) + 1 / (total + 1))
        weights = 1 / dispersion(grams / freedom.clip(1)[:, None, None], usual, rows)
    return weights


def _regressed(gram: Floats, kept: int) -> tuple[Floats, Floats, int]:
    """The first terms' sums of products given the others; the others' square root; its rank."""
    sizes, directions = np.linalg.eigh(gram[kept:, kept:])
    real = sizes > 1e-9 * sizes.max(initial=1)
    sizes, directions = np.sqrt(sizes[real]), directions[:, real]
    part = gram[:kept, kept:] @ directions / sizes
    root = directions * sizes @ directions.T
    return gram[:kept, :kept] - part @ part.T, root * (abs(root) > 1e-6), len(sizes)


def _tiers(present: Floats) -> tuple[Flags, Floats]:
    """Nested sets of variables, each with the share of the rows that speak of it alone.

    So a column that is mostly missing costs the others nothing.
    """
    tiers = np.unique(present > np.array(_TIERS)[:, None], axis=0)
    tiers = tiers[tiers.any(axis=1)]
    worth = [present[each].min() * present[each].mean() ** 2 for each in tiers]
    return tiers, -np.diff(worth, append=0)


def _usual_covariance(groups: Groups, nodes: int) -> Floats:
    """Of the rows, drawn towards its diagonal by as many rows as there are variables."""
    free = groups.seen & ~groups.forced
    both = (free[:, :, None] & free[:, None]) * groups.rows[:, None, None]
    pooled = (both * groups.covariance).sum(axis=0) / (both.sum(axis=0) + 1e-9)
    variances = np.diag(
        (np.diag(pooled) * np.diag(both.sum(axis=0)) + 1) / (np.diag(both.sum(axis=0)) + 1)
    )
    share = nodes / (nodes + groups.rows.sum() + 1e-9)
    sizes, directions = np.linalg.eigh(pooled - np.diag(np.diag(pooled)) + variances)
    return (1 - share) * (directions * sizes.clip(0) @ directions.T) + share * variances
