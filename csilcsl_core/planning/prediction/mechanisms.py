"""For each draw of the joint system, how each variable follows its causes.

The system's slopes allow for hidden causes, loops and noisy readings, and `Curves` adds what lines
leave out. Where none of those three is in the way and the rows do bend, the curves alone are the
mechanism. Variables beyond the system only follow: they take their causes from the search.
"""

from typing import NamedTuple

import numpy as np

from csilcsl_core.model import priors
from csilcsl_core.model.batches import Flags, Floats, Ints, levelled, quantiles
from csilcsl_core.model.curves import GRID, Curves
from csilcsl_core.model.draws import Equations
from csilcsl_core.model.projection import Graphs
from csilcsl_core.scores.keys import unpack_masks
from csilcsl_core.search.joint import Joint
from csilcsl_core.search.thresholds import LIKELY

from .inverse_links import InverseLink
from .predictor import DRAWS

_MOST_ROWS, _MOST_CAUSES, _MOST_SUPPLE = 20_000, 24, 6


class Terms(NamedTuple):
    """Of one variable's mechanism. A term is a curve of one cause, or the product of two."""

    causes: Ints  # [term, 2]. A curve's second is -1.
    present: Flags  # [draw, term]
    tables: Floats  # [draw, term, point], with a point beyond each end. A product uses the first.

    @classmethod
    def none(cls) -> "Terms":
        return cls(
            np.zeros((0, 2), np.int64),
            np.zeros((DRAWS, 0), np.bool_),
            np.zeros((DRAWS, 0, GRID + 2)),
        )


class Mechanisms:
    """Variables are places in the joint's region. `x` has them in spreads, as [variable, row]."""

    def __init__(self, joint: Joint, rng: np.random.Generator) -> None:
        self.columns = columns = joint.summary.columns
        self._rng, n, layout = rng, joint.n, joint.layout
        self._rngs = rng.spawn(n)  # One each, so that no answer depends on earlier questions.
        self.term = np.full(n, -1)
        """Each node's place among the terms of `columns`."""
        self.term[columns.variable[: columns.nodes]] = np.arange(columns.nodes)
        values = np.ma.masked_invalid(columns.values)
        self.centres, self.widths = (
            values.mean(axis=1).filled(0),
            values.std(axis=1).filled(0) + 1e-12,
        )
        self.x = np.nan_to_num((columns.values - self.centres[:, None]) / self.widths[:, None])
        self.x[self.term >= 0] = columns.terms[: columns.nodes]
        self.ranges = quantiles(self.x, [0.001, 0.999])[..., 0].T + np.array([-1e-6, 1e-6])
        self.drift = np.zeros(n)
        self.drift[self.term >= 0] = joint.summary.forcing.drift
        self._worth = joint.summary.worth * (
            columns.units.raw_worth if columns.units else columns.worth
        )
        self._links: dict[int, tuple[InverseLink, Floats, Floats] | None] = {}
        self._inside, self._known = joint.inside, dict[int, Terms]()

        graphs = np.array([joint.search.graph(d) for d in range(len(joint.search.orders))])
        parents = unpack_masks(graphs.ravel(), n).reshape(-1, n, n).mT
        self._parents = np.resize(parents, (DRAWS, n, n)) & ~joint.inside
        forced = columns.batches.forced.any(axis=1) | columns.settings
        lots = rng.random(self._parents.shape) * (1 + priors.HIDDEN_CAUSE * joint.hidden_causes)
        self.arrows = self._parents & ((lots < 1) | forced[:, None])
        self._is_plain = np.ones((DRAWS, n), np.bool_)
        self._is_tilted = np.zeros((n, n), np.bool_)  # [cause, effect]: its line is often biased
        self.mirrors, self._needs_curves = np.zeros((2, DRAWS, n), np.bool_)
        self.hits = np.zeros((DRAWS, len(columns.batches.sizes), n), np.bool_)
        self._nodes, self._terms = joint.variables[: layout.nodes], joint.variables
        if joint.fits:
            self._take_from_the_system(joint)

    def _take_from_the_system(self, joint: Joint) -> None:
        layout, nodes, count = joint.layout, self._nodes, len(self._nodes)
        fits, values = joint.drawn(DRAWS)
        free = np.array([fit.free for fit in fits])
        plain, drawn = Graphs.of(layout, free), Graphs.drawn(layout, fits, 1, self._rng)
        self._equations = equations = Equations.of(layout, values)
        self.mirrors[:, nodes] = drawn.mirrors
        behind_mirror = (plain.arrows[:, :count] & drawn.mirrors[..., None]).sum(1, keepdims=True)
        far = drawn.arrows & ~plain.arrows & (behind_mirror == 0)
        for term, cause in enumerate(self._terms):
            self._parents[:, cause, nodes] |= (plain.arrows | far)[:, term]
        self.arrows[..., nodes] = self._parents[..., nodes]
        self._needs_curves[:, nodes] = far.any(axis=1)
        biases = (
            abs(equations.totals.mT @ equations.disturbances) + abs(equations.noises)[..., None]
        )
        biased = plain.arrows[:, :count] & (biases > priors.MISFIT_SHARE**2)
        self._is_plain[:, nodes] = ~biased.any(axis=1)
        self._is_tilted[np.ix_(nodes, nodes)] = biased.mean(axis=0) > LIKELY
        batch, hits = layout.moments.contrasts.batch, np.pad(free, ((0, 0), (0, 1)))[:, layout.hits]
        self.hits[np.ix_(np.arange(DRAWS), batch[batch >= 0], nodes)] = hits[:, batch >= 0]

    def of(self, v: int) -> Terms:
        if v not in self._known:
            self._known[v] = self._fitted(v)
        return self._known[v]

    def link(self, v: int) -> tuple[InverseLink, Floats, Floats] | None:
        """If it has a pile at a bound: its link, a and b by draw, and each row's score."""
        if v not in self._links:
            self._links[v] = None
            if link := self._link_of(v):
                values, known = self.columns.values[v], ~np.isnan(self.columns.values[v])
                scores = self.fitted_scores(v)
                law = link.fitted(scores[known], values[known])
                self._links[v] = link, self._rng.multivariate_normal(*law, DRAWS, "ignore"), scores
        return self._links[v]

    def fitted_scores(self, v: int) -> Floats:
        return self._scores(v, self._contributions(self.of(v)))

    def _contributions(self, terms: Terms) -> Floats:
        """The mean mechanism's value, and the likely causes, which also stand for hidden ones."""
        tables, total = (terms.tables * terms.present[..., None]).mean(axis=0), 0 * self.x[0]
        for (a, b), table in zip(terms.causes, tables, strict=True):
            grid = np.linspace(self.ranges[a, 0], self.ranges[a, 1], GRID)
            total += (
                np.interp(self.x[a], grid, table[1:-1])
                if b < 0
                else table[0] * self.x[a] * self.x[b]
            )
        return np.vstack(
            [total, self.x[np.unique(terms.causes[terms.present.mean(axis=0) > LIKELY, 0])]]
        )

    def _link_of(self, v: int) -> InverseLink | None:
        if self.term[v] < 0:
            return None
        return InverseLink.of(self.columns.values[v], self.columns.mechanisms[self.term[v]])

    def _scores(self, v: int, given: Floats) -> Floats:
        """What its batch and these terms make of a variable, in each row."""
        batches = self.columns.batches
        x = batches.centred(given) * batches.spread(~batches.forced[v])
        return batches.spread(batches.means(self.x[v])) + np.linalg.lstsq(x.T, self.x[v])[0] @ x

    def _fitted(self, v: int) -> Terms:
        shares = self._parents[:, :, v].mean(axis=0)
        causes = np.argsort(-shares, kind="stable")[: min(np.count_nonzero(shares), _MOST_CAUSES)]
        supple = (shares[causes] > LIKELY) & (np.arange(len(causes)) < _MOST_SUPPLE)
        tables = (
            self._lines_into(v, causes) if self._inside[v] else np.zeros((DRAWS, len(causes), GRID))
        )
        pairs: list[tuple[int, int]] = []
        products: Floats = np.zeros((DRAWS, 0))
        if curves := self._curves(v, causes, supple):
            curves.fit(self._is_plain[:, v].mean() > 1 / 2)
            bends, products = curves.drawn(-1, False, DRAWS, self._rngs[v])
            tables += bends * ~self.columns.settings[causes, None]
            alone = self._is_plain[:, v] & (curves.bends | ~self._inside[v])
            alone |= self._needs_curves[:, v]
            masks, pairs = self._parents[:, causes, v] @ (1 << np.arange(len(causes))), curves.pairs
            for mask in np.unique(masks[alone]).tolist():
                own = alone & (masks == mask)
                tables[own], products[own] = curves.drawn(mask, True, own.sum(), self._rngs[v])
        # Past the range seen a curve goes on as it ended, or half as steeply again either way.
        steps = (tables[..., [0, -1]] - tables[..., [GRID // 4, -1 - GRID // 4]]) / (GRID // 4)
        # One that ended flat may yet take up its earlier course.
        doubt = np.maximum(abs(steps), np.ptp(tables, axis=2, keepdims=True) / GRID / 2) / 2
        beyond = tables[..., [0, -1]] + self._rngs[v].normal(steps, doubt)
        tables = np.concatenate([beyond[..., :1], tables, beyond[..., 1:]], axis=2)
        ends = np.array(
            [*((c, -1) for c in causes), *(causes[[*p]] for p in pairs)], np.int64
        ).reshape(-1, 2)
        present = self.arrows[:, ends[:, 0], v] & (self.arrows[:, ends[:, 1], v] | (ends[:, 1] < 0))
        present[:, len(causes) :] &= abs(products) > 1e-4
        return Terms(
            ends, present, np.hstack([tables, products[..., None].repeat(GRID + 2, axis=2)])
        )

    def _lines_into(self, v: int, causes: Ints) -> Floats:
        """What the system has each cause add, as [draw, cause, point]."""
        columns, count, found = self.columns, len(self._nodes), np.zeros((DRAWS, len(causes), GRID))
        for k, cause in enumerate(causes.tolist()):
            node, grid = (
                np.flatnonzero(self._nodes == v)[0],
                np.linspace(self.ranges[cause, 0], self.ranges[cause, 1], GRID),
            )
            if self.term[cause] >= 0:
                # A slope that had to be told from a hidden cause, a loop or noise is never exact.
                misfit = self._rngs[v].normal(1, priors.MISFIT_SHARE * ~self._is_plain[:, [v]])
                found[:, k] = self._equations.slopes[:, self._nodes == cause, node] * misfit * grid
                continue
            levels, rows = np.unique(self.x[cause], return_index=True)
            for t in np.flatnonzero(self._terms[count:] == cause) + columns.nodes:
                scores = np.nan_to_num(columns.mechanisms[t].scores(columns.values[cause, rows]))
                term = np.interp(grid, levels, scores / columns.spreads[t])
                found[:, k] += np.outer(self._equations.inputs[:, t - columns.nodes, node], term)
        return found

    def _curves(self, v: int, causes: Ints, supple: Flags) -> Curves | None:
        columns, batches = self.columns, self.columns.batches
        # Many batches that leave the causes alike must not crowd out one that moved them.
        places = np.vstack([np.rint(batches.means(self.x[causes[supple]])), batches.forced[v]])
        kind = np.unique(places, axis=1, return_inverse=True)[1].ravel()
        free = batches.sizes * ~batches.forced[v]
        totals = np.bincount(kind, free)
        sizes = free * (levelled(totals, _MOST_ROWS) / totals.clip(1))[kind]
        rows = batches.sample(sizes, self.x[[v]])[1]
        rows = rows[~columns.gaps[self.term[v], rows]]
        if not len(causes) or len(rows) < 2:
            return None
        batch = batches.of_row[rows]
        # A batch that forced a cause shows what that does, so no side effect explains it away.
        hit = self.hits[:, :, v].mean(axis=0) + ~self._inside[v] * priors.SIDE_EFFECTS / len(self.x)
        hit *= ~batches.forced[causes[supple]].any(axis=0)
        offsets = 2 * (self.drift[v] * columns.exposure) ** 2 + hit * priors.SHIFT**2
        errors = columns.errors[self.term[v]] * batches.sizes / sizes.clip(1)
        y, link = self.x[v], self._link_of(v)
        if link and link.width:  # The link's own bend is none of the causes'.
            scores, values = self._scores(v, self.x[causes[supple]]), columns.values[v]
            a, b = link.fitted(scores[rows], values[rows])[0]
            y = scores + (values - link.mean(a + b * scores)) * np.ptp(y[rows]) / link.width
        x, ranges = self.x[np.ix_(causes, rows)], self.ranges[causes]
        tilts = batches.forced[np.ix_(causes, batch)] & self._is_tilted[causes, v, None]
        return Curves(x, y[rows], ranges, supple, tilts, batch, errors, offsets, self._worth)
