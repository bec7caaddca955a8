"""The posterior of the joint system around the target.

The search over acyclic graphs says which variables matter, and gives the sampler its starts.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model.batches import Flags, Floats, Ints
from csilcsl_core.model.moments import Moments
from csilcsl_core.model.parameters import Layout, Rules
from csilcsl_core.model.projection import Graphs, arrow_chances
from csilcsl_core.model.remarks import remarks
from csilcsl_core.model.system import Fit
from csilcsl_core.posterior import Posterior
from csilcsl_core.posterior.knowledge import Knowledge
from csilcsl_core.posterior.result import posterior_of
from csilcsl_core.scores.keys import key_of, unpack_masks
from csilcsl_core.scores.regression import Auto, RegressionScorer
from csilcsl_core.screens.focus import OTHERS

from .moves import INTO, OUT_OF, SHARED
from .sampler import Effort, Sampler
from .search import Search
from .thresholds import DOUBTFUL_SIZE

USUAL_NODES, ALL_NODES, MOST_NODES = 16, 20, 30
_DRAWS, _FITS = 1000, 100


class Joint:
    """Around the first of `columns`. Its variables are places among them.

    The first `kept` are in the system.
    """

    def __init__(
        self,
        data: Dataset,
        columns: Ints,
        kept: int,
        knowledge: Knowledge,
        hidden_causes: bool,
        feedback: bool,
        memory: Mapping[str, NDArray],
        rng: np.random.Generator,
        effort: Effort = Effort.USUAL,
    ) -> None:
        acyclic = replace(knowledge, required=()) if knowledge.cycle else knowledge
        score = Auto(by_lot=knowledge.randomised, curved=True)
        self.search = search = Search(data, columns, score, DOUBTFUL_SIZE, acyclic, memory, rng)
        search.run(range(kept), (1, 1) if memory else None)
        self.summary = summary = cast(RegressionScorer, search.pool.scorer).summary
        self.data, self.names, self.n = data, search.names, search.n
        self.hidden_causes = hidden_causes
        self.required, allowed = (unpack_masks(m, self.n).T for m in knowledge.masks(self.names))
        self.nodes = _nearest(search, summary.moments, self.required, kept)
        moments = summary.straightened(unpack_masks(search.graph(), self.n).T, self.nodes)
        self.variables = moments.variables
        self.inside = np.isin(np.arange(self.n), self.variables) | summary.columns.settings
        self._cells = cells = np.ix_(self.variables, self.variables[: moments.nodes])
        count = max(int((data.cardinalities > 1).sum()), self.n)
        rules = Rules(self.required[cells], allowed[cells], hidden_causes, feedback, count)
        self.layout = Layout(moments, rules)
        self._sampler = Sampler(self.layout, search)
        self.chains = self._sampler.run(memory.get("links"), effort) if moments.nodes else []
        self.drift = summary.forcing.drift * np.mean([each.drift for each in self.chains] or 1)
        self.fits = [fit for chain in self.chains for fit in chain.visited]
        self.cases = self._tallied() if self.fits else np.zeros((8, self.n, self.n))
        """As [case, row, column]. Its bits are row → column, column → row, and ↔."""

    @cached_property
    def edges(self) -> Floats:
        """P(row → column)."""
        return self._chance(INTO)

    @cached_property
    def spouses(self) -> Floats:
        """How many children each variable is expected to share with the target."""
        return self.edges @ self.edges[0] + self._chance(SHARED)[0]

    def cases_of(self, graphs: Graphs) -> NDArray[np.uint8]:
        """As [graph, row, column]."""
        found, nodes = np.zeros((len(graphs.arrows), self.n, self.n), np.uint8), self._cells[1][0]
        found[:, self._cells[0], nodes] = graphs.arrows * np.uint8(INTO)
        found |= found.mT * np.uint8(OUT_OF)
        found[:, nodes[:, None], nodes] |= graphs.shared * np.uint8(SHARED)
        return np.where(found == 7, np.uint8(INTO | OUT_OF), found)

    def posterior(self, local: list[int]) -> Posterior:
        """The chains' parent sets, each changed by as few parents as make them fit the tally."""
        wanted = np.rint(self.edges[:, local] * _DRAWS)
        drawn = np.zeros((_DRAWS, *wanted.shape), np.bool_)
        if (some := wanted > 0).any():
            had = self._graphs[1][:, :, local][:, some] & INTO
            ranks = (np.random.default_rng(0).random(had.shape) - had).argsort(0).argsort(0)
            drawn[:, some] = ranks < wanted[some]
        keys = key_of(np.array(local), (1 << np.arange(self.n)) @ drawn)
        keys, counts = np.unique(keys, return_counts=True)
        # A member's pair is split over its two cells. One with an outsider has only one.
        sharing = np.array([self.cases[SHARED] / 2, self.cases[SHARED | INTO]])
        outside = ~np.isin(range(self.n), local)
        sharing[0, outside] = self.cases[[SHARED, SHARED | OUT_OF]].sum(axis=0)[outside]
        related = some | (self._chance(SHARED)[:, local] * _DRAWS > 1)
        sharing[:, outside & ~related.any(axis=1)] = 0
        return posterior_of(
            self.names,
            local,
            keys,
            counts / _DRAWS,
            len(self.data),
            sharing if self.hidden_causes else None,
            self.cases[INTO | OUT_OF] if self.layout.rules.feedback else None,
        )

    def drawn(self, count: int) -> tuple[list[Fit], Floats]:
        """A sample of the structures, in a random order, and values for each."""
        visits = [(chain, fit) for chain in self.chains for fit in chain.visited]
        some = [visits[k * len(visits) // count] for k in self.search.rng.permutation(count)]
        return [fit for _, fit in some], np.array([chain.drawn(fit) for chain, fit in some])

    def memory(self) -> dict[str, NDArray]:
        return self.search.memory() | {"links": self._sampler.links(self.chains)}

    def hits(self) -> dict[str, dict[str, float]]:
        """For each knock-out of a gene outside the system, P(it acts directly on a node)."""
        contrasts, knockouts = self.layout.moments.contrasts, self.layout.moments.knockouts
        if not knockouts or not self.fits:
            return {}
        free = np.mean([fit.free for fit in self.fits], axis=0)
        chances = np.append(free, 0)[self.layout.hits] * arrow_chances(self.layout)[0]
        outside = contrasts.elsewhere & ~knockouts.aimed[contrasts.batch].any(axis=1)
        return {
            name: {self.names[self.variables[v]]: float(chances[c, v]) for v in some}
            for c in np.flatnonzero(outside & (contrasts.batch >= 0))
            if (name := self.summary.treatments[contrasts.batch[c]].name) != OTHERS
            if len(some := np.flatnonzero(chances[c] > 0.01))
        }

    def remarks(self) -> Iterable[str]:
        return remarks(
            self.data, self.names, self.summary, self.nodes, self.layout, self.fits, self.drift
        )

    @cached_property
    def _graphs(self) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """The cases of a sample of the fits, before and after their mirrors are drawn."""
        fits = [self.fits[k * len(self.fits) // _FITS] for k in range(_FITS)]
        plain = self.cases_of(Graphs.of(self.layout, np.array([fit.free for fit in fits])))
        drawn = Graphs.drawn(self.layout, fits, _DRAWS // _FITS, self.search.rng)
        return plain.repeat(_DRAWS // _FITS, axis=0), self.cases_of(drawn)

    def _tallied(self) -> Floats:
        """The chains' tally, with each pair's cases changed as often as mirrors change them."""
        tally = np.zeros((self.n, self.n, 8))
        for chain in self.chains:
            np.add.at(tally, self._cells, chain.tally.swapaxes(0, 1))
        tally += tally.swapaxes(0, 1)[:, :, [0, 2, 1, 3, 4, 6, 5, 7]]
        tally /= tally.sum(axis=2, keepdims=True).clip(1e-9)
        before, after = self._graphs
        some = (before != after).any(axis=0)
        cells = 64 * np.arange(some.sum()) + 8 * before[:, some] + after[:, some]
        counts = np.bincount(cells.ravel(), None, 64 * some.sum()).reshape(
            -1, 8, 8
        ) + 1e-9 * np.eye(8)
        tally[some] = np.einsum("pb,pba->pa", tally[some] / counts.sum(axis=2), counts)
        return np.moveaxis(tally, 2, 0)

    def _chance(self, bit: int) -> Floats:
        return self.cases[np.arange(8) & bit > 0].sum(axis=0).clip(0, 1)


def _nearest(search: Search, moments: Moments, needed: Flags, kept: int) -> Ints:
    """The nodes of the joint system: the target's likely neighbours, and then theirs."""
    near = np.minimum(search.edges + search.edges.T + needed + needed.T, 1)[0]
    variables, contrasts = moments.variables[: moments.nodes], moments.contrasts
    if moments.nodes <= ALL_NODES:
        return np.arange(moments.nodes)
    if variables[0] == 0:
        # What moves the target or is moved by it may be next to it, whatever the search made of it.
        variances = np.diag(moments.covariance)
        squares = contrasts.shifts**2 / (np.outer(contrasts.shared, variances) + contrasts.own)
        moved = np.minimum(squares / 25, 1) ** 2 * ~contrasts.forced
        aimed = moments.knockouts.aimed[contrasts.batch] if moments.knockouts else contrasts.forced
        # A gene whose knock-out moves the target can be named only from within the system.
        causes = moved[:, :1] * aimed * (3 if moments.knockouts else 1)
        responses = np.vstack([moved[aimed[:, 0]], causes])
        near[variables] += 0.3 * responses.max(axis=0, initial=0)
        near[variables] += 0.1 * abs(moments.covariance[0]) / np.sqrt(variances * variances[0])
    near[0] = 2
    # A neighbour's causes tell more than its effects: they are instruments, or confounders.
    steps = search.edges + search.edges.T / 2
    claims = near + 0.2 * np.minimum(steps @ near, 1.5) + 0.02 * np.minimum(steps @ steps @ near, 2)
    sure = ((near > 0.5) | (np.arange(search.n) < kept))[variables]
    size = np.clip(sure.sum() + 3, USUAL_NODES, MOST_NODES)
    # A real screen ties all its genes together, and a large system would take minutes.
    size = max(USUAL_NODES, kept) if moments.knockouts else size
    return np.sort(np.argsort(-claims[variables] - 10 * (variables < kept), kind="stable")[:size])
