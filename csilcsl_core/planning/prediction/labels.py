"""Predictions in a table of labels. Each draw has a graph, its parents' roles, and their tables.

A proxy of a hidden cause keeps the state that it would have had. A cause that shares a hidden one
with its effect, or a loop, has a second table, from the rows that forced it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, gammaln, logit, logsumexp, softmax

from csilcsl_core.model import priors
from csilcsl_core.model.batches import Flags, Floats, Ints
from csilcsl_core.posterior import Posterior
from csilcsl_core.scores.keys import unpack_masks
from csilcsl_core.scores.mixture import cell_priors
from csilcsl_core.search.proxies import COLLIDER, PROXY, Proxies
from csilcsl_core.search.search import Search
from csilcsl_core.support.kernels import kernel

from .predictor import DRAWS, ROUGH, Outcome, Predictor, causes_first, observed_rows
from .questions import Question

_ROWS, _MOST_CELLS = 500, 8191  # past a prime of cells, some configurations share a row
_FREE, _HELD = -1, -2


class _Tables(NamedTuple):
    """Arrays start with [draw, variable]. A next axis is for the usual table and the second."""

    parents: Ints  # masks
    starts: Ints
    sizes: Ints  # of configurations
    proxies: Ints
    through: Ints  # the cause whose forcing calls for the second table, or -1
    order: Ints
    chances: Floats  # all tables in a row
    states: Ints  # for each variable


class LabelPredictor(Predictor):
    def __init__(self, search: Search, posterior: Posterior, rng: np.random.Generator) -> None:
        super().__init__(search.as_read, search.names)
        data, n, self.inside = search.data, search.n, self.names
        places = [np.append(self.states(name)[1], -1) for name in self.names]
        self._codes = np.array(
            [own[data.codes[c]] for own, c in zip(places, search.columns, strict=True)]
        )
        self._forced, self._rng = data.forced_mask(search.columns), rng
        self._sizes = np.array([own.max() + 1 for own in places])
        keys = np.array([search.graph(d % len(search.orders)) for d in range(DRAWS)])
        parents, proxies = keys & ((1 << n) - 1), _proxies(search, keys, rng)
        back = np.zeros((n, n))
        local = [k for k, name in enumerate(posterior.nodes) if name in self.names]
        own = [self.names.index(posterior.nodes[k]) for k in local]
        back[np.ix_(own, own)] = posterior.feedback_matrix[np.ix_(local, local)]
        through = np.full((DRAWS, n), -1)
        masks, starts, sizes = np.zeros((3, DRAWS, n, 2), np.int64)
        chances: list[Floats] = []

        def add(draws: Ints, v: int, which: int, mask: int, rows: Flags) -> None:
            tables = self._drawn(v, self._counts(v, mask, rows), len(draws))
            first = sum(map(len, chances)) + np.arange(len(draws)) * tables[0].size
            at = draws, v, slice(which, None)
            masks[at], starts[at], sizes[at] = mask, first[:, None], tables.shape[1]
            chances.append(tables.ravel())

        for v in range(n):
            families = np.column_stack([parents[:, v], proxies[:, v]])
            for mask, idle in np.unique(families, axis=0).tolist():
                draws = np.flatnonzero((families == (mask, idle)).all(axis=1))
                rows = ~self._forced[v] & ~self._forced[_members(idle)].any(axis=0)
                rows |= ~rows.any()  # What was always forced has the law that it was given.
                for x in np.flatnonzero(self._forced[:, rows].any(axis=1)).tolist():
                    chance = self._differs(v, mask, rows, x) if mask >> x & 1 else 0
                    drawn = draws[rng.random(len(draws)) < max(chance, back[x, v])]
                    through[drawn, v] = x
                for x in np.unique(through[draws, v]).tolist():
                    some = draws[through[draws, v] == x]
                    add(some, v, 0, mask, rows & ~self._forced[x] if x >= 0 else rows)
                    if x >= 0:
                        add(some, v, 1, mask | 1 << x, rows & self._forced[x])
        order = causes_first(unpack_masks(parents.ravel(), n).reshape(DRAWS, n, n).mT)
        causes = masks[..., 1] & ~proxies
        self.arrows = unpack_masks(causes.ravel(), n).reshape(DRAWS, n, n).mT
        flat = np.concatenate(chances)
        self._tables = _Tables(masks, starts, sizes, proxies, through, order, flat, self._sizes)
        usual = observed_rows(data, data.condition_of_row)
        self._rows = np.maximum(self._codes, 0).astype(np.int8)[
            :, rng.choice(usual, (DRAWS, _ROWS))
        ]
        self._rows = np.ascontiguousarray(self._rows.swapaxes(0, 1))
        self._lots = rng.random((n, _ROWS))
        self._usual = [
            _dirichlet(np.bincount(own[usual] + 1, None, size + 1)[1:] + 1 / size, DRAWS, rng)
            for own, size in zip(self._codes, self._sizes, strict=True)
        ]

    def outcomes(
        self, question: Question, wanted: Sequence[str], by_state: bool = False, rough: bool = False
    ) -> list[Outcome]:
        levels = np.full((len(self.names), _ROWS), _FREE)
        levels[[*map(self.names.index, question.held)]] = _HELD
        for name, codes in self._forced_codes(question).items():
            levels[self.names.index(name)] = self.states(name)[1][np.resize(codes, _ROWS)]
        draws = ROUGH if rough else DRAWS
        found = np.zeros((2, draws, len(self.names), self._sizes.max()))
        _follow(self._tables, self._rows, levels, self._lots, np.empty_like(self._rows[0]), found)
        outcomes = []
        for name in wanted:
            v = self.names.index(name)
            usual, (old, new) = self._usual[v][:draws], found[:, :, v, : self._sizes[v]]
            old, new = (np.where(each.any(axis=1)[:, None], each, usual) for each in (old, new))
            outcomes.append(self._as_asked(name, Outcome(old, new), by_state))
        return outcomes

    def _forced_codes(self, question: Question) -> dict[str, Ints]:
        data, found = self.data, {}
        for name, values in question.levels.items():
            found[name] = abs(values[:, None] - data._state_values(data.index(name))).argmin(axis=1)
        for own, dose in question.given:
            amounts = np.nan_to_num([each.amount for each in data.conditions])
            gaps = np.where(own, -amounts if np.isnan(dose) else abs(amounts - dose), np.inf)
            for name in data.conditions[gaps.argmin()].forced if dose else ():
                codes = data.codes[data.index(name), (gaps == gaps.min())[data.condition_of_row]]
                found |= {name: codes[codes >= 0]} if (codes >= 0).any() else {}
        return found

    def _counts(self, child: int, mask: int, rows: Flags) -> Floats:
        """As [configuration, state]."""
        size, cells, count = self._sizes[child], np.zeros(len(rows), np.int64), 1
        for v in _members(mask):
            cells, count = cells * self._sizes[v] + self._codes[v], count * int(self._sizes[v])
        count = min(count, _MOST_CELLS // size | 1)
        rows = rows & (self._codes[[child, *_members(mask)]] >= 0).all(axis=0)
        cells = cells[rows] % count * size + self._codes[child, rows]
        return np.bincount(cells, None, count * size).reshape(count, size) * 1.0

    def _differs(self, child: int, mask: int, rows: Flags, cause: int) -> float:
        """The chance that the child follows this cause otherwise where it was forced."""
        forced, free = (
            self._counts(child, mask, rows & each)
            for each in (self._forced[cause], ~self._forced[cause])
        )
        alphas = cell_priors((forced + free).sum(axis=0))
        apart, *others = (
            logsumexp(_evidence(each, alphas), b=1 / alphas.shape[1])
            for each in (forced, free, forced + free)
        )
        return float(expit(logit(priors.SECOND_LINK) + apart + others[0] - others[1]) * free.any())

    def _drawn(self, child: int, counts: Floats, draws: int) -> Floats:
        alphas = cell_priors(counts.sum(axis=0))
        chosen = self._rng.choice(alphas.shape[1], draws, p=softmax(_evidence(counts, alphas)))
        return _dirichlet(counts + alphas.T[chosen, None], 1, self._rng)[0]


def _members(mask: int) -> list[int]:
    return [v for v in range(mask.bit_length()) if mask >> v & 1]


def _evidence(counts: Floats, alphas: Floats) -> Floats:
    """The log marginal likelihood under each prior. `alphas` is [state, prior]."""
    counts, totals = counts[counts.any(axis=1), :, None], alphas.sum(axis=0)
    cells = (gammaln(counts + alphas) - gammaln(alphas)).sum(axis=(0, 1))
    return cells - (gammaln(counts.sum(axis=1) + totals) - gammaln(totals)).sum(axis=0)


def _dirichlet(alphas: Floats, draws: int, rng: np.random.Generator) -> Floats:
    """Over the last axis, with a new first one. In logarithms, since a tiny prior gives only 0."""
    shape = (draws, *alphas.shape)
    return softmax(
        np.log(rng.standard_gamma(alphas + 1, shape)) - rng.exponential(size=shape) / alphas,
        axis=-1,
    )


def _proxies(search: Search, keys: Ints, rng: np.random.Generator) -> Ints:
    """As [draw, child]: the mask of its parents that only stand for a hidden cause."""
    found = np.zeros(keys.shape, np.int64)
    if isinstance(scorer := search.pool.scorer, Proxies):
        distinct, which = np.unique(keys, return_inverse=True)
        for family, parent, chances, spouses in zip(*scorer.roles(distinct), strict=True):
            own = which == family
            role = rng.choice(len(chances), own.sum(), p=chances / chances.sum())
            found[own] |= np.select(
                [role == PROXY, role == COLLIDER], [1 << parent, 1 << parent | spouses]
            )
    return found


@kernel
def _follow(
    tables: _Tables, rows: NDArray, levels: NDArray, lots: NDArray, now: NDArray, found: NDArray
) -> None:
    """`found` gets the shares as [(left alone, forced), draw, variable, state], where they change.

    A row keeps its place in each variable's law, so it stays as it was where its causes do.
    """
    parents, starts, sizes, proxies, through, order, chances, states = tables
    n, count = now.shape
    cells = np.empty((2, count), np.int64)
    for d in range(found.shape[1]):
        then, moved = rows[d], np.int64(0)
        for v in range(n):
            for r in range(count if levels[v, 0] >= 0 else 0):
                now[v, r] = levels[v, r]
                found[1, d, v, levels[v, r]] += 1 / count
                moved |= 1 << v
        for v in order[d]:
            second = int(through[d, v] >= 0 and levels[through[d, v], 0] >= 0)
            causes = parents[d, v, second] & ~proxies[d, v] & moved
            if levels[v, 0] != _FREE or not causes:
                continue
            moved |= 1 << v
            for world in range(2):
                for r in range(count):
                    cells[world, r] = 0
                for p in range(n):
                    source = now if world and causes >> p & 1 else then
                    for r in range(count if parents[d, v, second * world] >> p & 1 else 0):
                        cells[world, r] = cells[world, r] * states[p] + source[p, r]
            for r in range(count):
                old = starts[d, v, 0] + cells[0, r] % sizes[d, v, 0] * states[v]
                new = starts[d, v, second] + cells[1, r] % sizes[d, v, second] * states[v]
                place, state = lots[v, (r + d) % count] * chances[old + then[v, r]], 0
                for k in range(states[v]):
                    place += chances[old + k] * (k < then[v, r])
                    found[0, d, v, k] += chances[old + k] / count
                    found[1, d, v, k] += chances[new + k] / count
                for k in range(states[v] - 1):
                    place -= chances[new + k]
                    state += place >= 0
                now[v, r] = then[v, r] if old == new else state
