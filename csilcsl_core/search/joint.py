"""The posterior of the joint system around the target, from a few Markov chains.

The search over acyclic graphs says which variables matter, and gives the chains their start. They
burn in by stages. After each, the model's misfit is measured anew, and a chain that is stuck far
below the others gives way to a copy of one of them. Chains that disagree and fit alike count alike.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import cast

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model import priors
from csilcsl_core.model.batches import Flags, Floats, Ints
from csilcsl_core.model.draws import Equations
from csilcsl_core.model.mirrors import Graphs
from csilcsl_core.model.moments import Moments, Summary
from csilcsl_core.model.parameters import NOISE, Layout, Rules
from csilcsl_core.model.remarks import remarks
from csilcsl_core.model.system import Fit, System, unfitted, usual_effect
from csilcsl_core.posterior import Posterior
from csilcsl_core.posterior.knowledge import Knowledge
from csilcsl_core.progress import report
from csilcsl_core.scores.families import members
from csilcsl_core.scores.keys import unpack_masks
from csilcsl_core.scores.regression import Auto, RegressionScorer
from csilcsl_core.support.kernels import in_threads

from .chain import Chain
from .moves import INTO, OUT_OF, SHARED, Moves
from .search import Search

import os
USUAL_NODES, ALL_NODES, MOST_NODES = int(os.environ.get("NODES", 16)), 20, 30
CHAINS, STAGES = int(os.environ.get("CHAINS", 4)), int(os.environ.get("STAGES", 2))
WORK = float(os.environ.get("WORK", 50))
STUCK = float(os.environ.get("STUCK", 15))
WARM = int(os.environ.get('WARM', 3))
_DRAWS, _MOST_PARENTS = 1000, 10


class Joint:
    """Its variables are those of `search`, by their places. The first `kept` are in the system."""

    def __init__(
        self,
        search: Search,
        summary: Summary,
        knowledge: Knowledge,
        kept: int,
        hidden_causes: bool,
        feedback: bool,
        memory: Mapping[str, NDArray],
    ) -> None:
        self.search, self.summary, self.names, self.n = search, summary, search.names, search.n
        self.data, self.hidden_causes, self.feedback = search.data, hidden_causes, feedback
        needed, allowed = (unpack_masks(each, self.n).T for each in knowledge.masks(self.names))
        self.required = needed
        self.nodes = _nearest(search, summary.moments, needed, kept)
        moments = summary.straightened(unpack_masks(search.graph(), self.n).T).among(self.nodes)
        self.variables = moments.variables
        self.inside = np.isin(np.arange(self.n), self.variables) | summary.columns.settings
        self._cells = np.ix_(self.variables, self.variables[: moments.nodes])
        count = max(int((self.data.cardinalities > 1).sum()), self.n)
        rules = Rules(needed[self._cells], allowed[self._cells], hidden_causes, feedback, count)
        self.layout = Layout(moments, rules)
        self.chains = self._sampled(memory) if moments.nodes else []
        self.fits = [fit for chain in self.chains for fit in chain.visited]
        spaced = [self.fits[k * len(self.fits) // _DRAWS].free for k in range(_DRAWS * bool(self.fits))]
        free = np.reshape(spaced, (-1, len(self.layout.always))).astype(np.bool_)
        self._graphs = Graphs.drawn(self.layout, free, search.rng)
        self.cases = self._tallied(Graphs.of(self.layout, free))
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
        found[:, *self._cells] = graphs.arrows * np.uint8(INTO)
        found |= found.mT * np.uint8(OUT_OF)
        found[:, nodes[:, None], nodes] |= graphs.shared * np.uint8(SHARED)
        return np.where(found == 7, np.uint8(INTO | OUT_OF), found)

    def posterior(self, local: list[int]) -> Posterior:
        """The chains' parent sets, each changed by as few parents as make them fit the tally."""
        rng = np.random.default_rng(0)
        wanted, drawn = np.rint(self.edges[:, local] * _DRAWS), np.zeros((_DRAWS, self.n, len(local)), np.bool_)
        if (some := wanted > 0).any():
            had = self.cases_of(self._graphs)[:, :, local][:, some] & INTO
            drawn[:, some] = (rng.random(had.shape) - had).argsort(axis=0).argsort(axis=0) < wanted[some]
        related = some | (self._chance(SHARED)[:, local] * _DRAWS > 1)
        outside = [v for v in related.any(axis=1).nonzero()[0].tolist() if v not in local]
        named = local + outside
        sets = [np.unique(own, return_counts=True) for own in (1 << np.arange(len(named))) @ drawn[:, named].T]
        sharing = np.array([self.cases[SHARED] / 2, self.cases[SHARED | INTO]])
        sharing[0, outside] = 2 * sharing[0, outside] + self.cases[SHARED | OUT_OF][outside]
        return Posterior.from_families(
            [self.names[v] for v in local],
            np.cumsum([0, *(len(own) for own, _ in sets)]),
            members(np.concatenate([own for own, _ in sets])),
            np.concatenate([counts for _, counts in sets]) / _DRAWS,
            len(self.data),
            [self.names[v] for v in outside],
            sharing[:, named][:, :, local] if self.hidden_causes else None,
            self.cases[INTO | OUT_OF][np.ix_(local, local)] if self.feedback else None,
        )

    def memory(self) -> dict[str, NDArray]:
        """The search's, and where each chain ended: its links as (chain, kind, column, column)."""
        places, names = self._links
        rows = [
            np.column_stack([np.full(own.sum(), k), names[own], chain.fit.values[places[own]]])
            for k, chain in enumerate(self.chains)
            for own in [chain.fit.free[places]]
        ]
        return self.search.memory() | {"links": np.vstack([np.zeros((0, 5)), *rows])}

    def remarks(self) -> Iterable[str]:
        return remarks(self.data, self.names, self.summary, self.nodes, self.layout, self.fits)

    def _tallied(self, plain: Graphs) -> Floats:
        """The chains' tally, with each pair's cases changed as often as mirrors change them."""
        tally = np.zeros((self.n, self.n, 8))
        for chain in self.chains:
            np.add.at(tally, self._cells, chain.tally.swapaxes(0, 1))
        tally += tally.swapaxes(0, 1)[:, :, [0, 2, 1, 3, 4, 6, 5, 7]]
        tally /= tally.sum(axis=2, keepdims=True).clip(1e-9)
        if self._graphs.mirrors.any():
            before, after = self.cases_of(plain), self.cases_of(self._graphs)
            some = (before != after).any(axis=0)
            cells = 64 * np.arange(some.sum()) + 8 * before[:, some] + after[:, some]
            counts = np.bincount(cells.ravel(), minlength=64 * some.sum()).reshape(-1, 8, 8)
            counts = counts + 1e-9 * np.eye(8)
            tally[some] = np.einsum("pb,pba->pa", tally[some] / counts.sum(axis=2), counts)
        return np.moveaxis(tally, 2, 0)

    def _chance(self, bit: int) -> Floats:
        return self.cases[np.arange(8) & bit > 0].sum(axis=0).clip(0, 1)

    @cached_property
    def _links(self) -> tuple[Ints, Ints]:
        """The parameters that outlast a round, and their kinds and ends as columns of the table."""
        kind, first, second = self.layout.parameters[:3]
        columns = np.append(self.search.columns[self.variables[: self.layout.nodes]], [-1, -2])
        places = np.flatnonzero(kind <= NOISE)
        return places, np.column_stack([kind[places], columns[first[places]], columns[second[places]]])

    def _sampled(self, memory: Mapping[str, NDArray]) -> list[Chain]:
        layout, system = self.layout, System.of(self.layout)
        moves = [Moves.at(layout, node) for node in range(layout.nodes)]
        links = memory.get("links", np.zeros((0, 5)))
        fits = [self._start(system, links[links[:, 0] == k + CHAINS * (k >= WARM), 1:]) for k in range(CHAINS)]
        if not len(links) and layout.has_factors:
            fits[-2:] = (_sceptical(layout, system, fit, k) for k, fit in enumerate(fits[-2:], 1))
        own = self.variables[: layout.nodes]
        linked = (self.search.edges[0] + self.search.edges[:, 0])[own] > 0.5
        everyone, target = np.arange(layout.nodes), np.flatnonzero(own == 0)
        sweep = np.concatenate([everyone, target, target, everyone[linked]])
        sweeps = int(np.clip(WORK * (16 / layout.nodes) ** 0.5 / len(sweep), 1, 12))
        stages = range(int(len(links) > 0), STAGES + 1)
        for stage in stages:
            report("Weighing loops and hidden causes", stages.index(stage) / len(stages))
            best = max(fits, key=lambda fit: fit.score)
            self.dispersions = system.dispersions(layout, best)
            system = System.of(layout, self.dispersions, usual_effect(layout, best))
            rngs = self.search.rng.spawn(CHAINS)
            chains = [Chain(layout, system, moves, *each) for each in zip(fits, rngs, strict=True)]
            burning = stage < STAGES
            run = partial(Chain.sweeps, nodes=everyone if burning else sweep, count=1 if burning else sweeps, greedy=burning)
            heights = np.array([*in_threads(run, chains)])
            if os.environ.get("TRACE"): print(stage, heights.round(0), self.dispersions.round(1))
            chains = [chains[k] for k in np.flatnonzero((heights > heights.max() - STUCK) | (stage == 0))]
            fits = [chains[k % len(chains)].fit for k in range(CHAINS)]
        return chains

    def _start(self, system: System, links: Floats) -> Fit:
        """Where a chain ended last round, with a graph from the search for whatever is new."""
        layout, (places, names) = self.layout, self._links
        known = np.isin(self.search.columns[self.variables], links[:, 1])
        arrows = layout.edges
        graph = unpack_masks(self.search.graph(), self.n).T[self._cells] & (arrows >= 0)
        fresh, resumed = layout.always.copy(), layout.always.copy()
        fresh[arrows[graph]] = resumed[arrows[graph & ~np.outer(known, known[: layout.nodes])]] = True
        had = {tuple(row[:3]): row[3] for row in links.tolist()}
        values = np.array([had.get(tuple(row), np.nan) for row in names.tolist()] if had else [])
        old = places[: len(values)][np.isfinite(values)]
        resumed[old] = True
        start, like = unfitted(layout, resumed)
        start.values[old] = values[np.isfinite(values)]
        starts = (start, like), unfitted(layout, fresh), unfitted(layout, layout.always)
        hard = next(filter(None, (system.fitted(*each) for each in starts)))
        soft = np.isin(range(layout.nodes), layout.softenable)
        pushed = soft.any() and system.under(layout, soft).fitted(hard._replace(soft=soft), hard)
        return pushed if pushed and pushed.score > hard.score else hard


def _sceptical(layout: Layout, system: System, fit: Fit, factors: int) -> Fit:
    """Another kind of start, in which only what the experimenter varied causes anything.

    It acts directly on all that it reached in `fit`, and factors take what is left.
    """
    n, varied = layout.nodes, layout.moments.varied
    places = layout.edges
    graph = fit.free[places] & (places >= 0)
    for node in np.flatnonzero(~varied):
        graph |= np.outer(graph[:, node], graph[node])
    free = layout.always.copy()
    free[places[graph & varied[:, None] & (places >= 0)]] = True
    if not (plain := system.fitted(*unfitted(layout, free))):
        return fit
    left = np.eye(n) - Equations.of(layout, plain.values).slopes
    left = left.T @ layout.moments.covariance @ left
    spreads, start = np.sqrt(np.diag(left)), plain.copy()
    sizes, directions = np.linalg.eigh(left / np.outer(spreads, spreads) - np.eye(n))
    for k, own in enumerate(layout.arrows[n : n + factors], 1):
        loadings = directions[:, -k] * max(sizes[-k], 0) ** 0.5
        if (some := abs(loadings) > priors.EFFECT / 2).sum() > 2:
            start.free[own[some]], start.values[own[some]] = True, (loadings * spreads)[some]
            start.values[layout.variances[some]] *= 1 - loadings[some] ** 2
    return system.fitted(start, start) or plain


def joint_system(
    data: Dataset,
    columns: Ints,
    kept: int,
    knowledge: Knowledge,
    hidden_causes: bool,
    feedback: bool,
    memory: Mapping[str, NDArray],
    rng: np.random.Generator,
    brief: bool = False,
) -> Joint:
    """Around the first of `columns`."""
    acyclic = replace(knowledge, required=()) if knowledge.cycle else knowledge
    search = Search(data, columns, Auto(knowledge.randomised), _MOST_PARENTS, acyclic, memory, rng)
    search.run(range(kept), (1, 1) if memory else None)
    summary = cast(RegressionScorer, search.pool.scorer).summary
    return Joint(search, summary, knowledge, kept, hidden_causes, feedback, memory)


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
        responses = np.vstack([moved[contrasts.forced[:, 0]], moved[:, :1] * contrasts.forced])
        near[variables] += 0.3 * responses.max(axis=0, initial=0)
        near[variables] += 0.1 * abs(moments.covariance[0]) / np.sqrt(variances * variances[0])
    near[0] = 2
    # A neighbour's causes tell more than its effects: they are instruments, or confounders.
    steps = search.edges + search.edges.T / 2
    claims = near + 0.2 * np.minimum(steps @ near, 1.5) + 0.02 * np.minimum(steps @ steps @ near, 2)
    sure = ((near > 0.5) | (np.arange(search.n) < kept))[variables]
    size = np.clip(sure.sum() + 3, USUAL_NODES, MOST_NODES)
    return np.sort(np.argsort(-claims[variables] - 10 * (variables < kept), kind="stable")[:size])
