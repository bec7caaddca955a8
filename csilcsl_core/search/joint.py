"""The posterior of the joint system around the target, from a few Markov chains.

The search over acyclic graphs says which variables matter, and gives each chain its start.
"""

import os
from functools import cached_property

import numpy as np

from csilcsl_core.model.batches import Floats, Ints
from csilcsl_core.model.moments import Moments, Summary
from csilcsl_core.model.parameters import Layout, Rules, Structure
from csilcsl_core.model.system import Fit, System
from csilcsl_core.posterior import Posterior
from csilcsl_core.posterior.knowledge import Knowledge
from csilcsl_core.progress import report
from csilcsl_core.scores.families import members
from csilcsl_core.scores.keys import unpack_masks
from csilcsl_core.support.kernels import in_threads

from .chain import Chain
from .moves import INTO, OUT_OF, SHARED, Moves
from .search import Search

MOST_NODES = int(os.environ.get("NODES", 20))
CHAINS, STAGES = int(os.environ.get("CHAINS", 4)), int(os.environ.get("STAGES", 2))
SWEEPS = int(os.environ.get("SWEEPS", 3))
STUCK = float(os.environ.get("STUCK", 15))
_DRAWS = 1000


class Joint:
    """Its variables are those of `search`, as places in its columns. The target is the first."""

    def __init__(
        self,
        search: Search,
        summary: Summary,
        knowledge: Knowledge,
        kept: int,
        hidden_causes: bool,
        feedback: bool,
    ) -> None:
        self.search, self.summary, self.names, self.n = search, summary, search.names, search.n
        self.hidden_causes, self.feedback = hidden_causes, feedback
        needed, allowed = (unpack_masks(each, self.n).T for each in knowledge.masks(self.names))
        self.nodes = _nearest(search, summary.moments, needed, kept)
        moments = summary.moments.among(self.nodes)
        self.variables = moments.variables
        cells = np.ix_(self.variables, self.variables[: moments.nodes])
        count = max(int((search.data.cardinalities > 1).sum()), self.n)
        self.layout = Layout(
            moments, Rules(needed[cells], allowed[cells], hidden_causes, feedback, count)
        )
        self.fits: list[Fit] = []
        self.cases = np.zeros((8, self.n, self.n))
        """As [case, other, node]: bit 1 is other → node, bit 2 node → other, and bit 4 ↔."""
        if moments.nodes:
            self._sample()

    @cached_property
    def edges(self) -> Floats:
        """P(row → column). Beyond the system's nodes, it is the search's estimate."""
        inside = np.isin(np.arange(self.n), self.variables) | self.summary.columns.settings
        found = np.where(np.outer(inside, inside), self._chance(INTO), self.search.edges)
        found[0, ~inside] = found[~inside, 0] = 0
        return found

    @cached_property
    def confounded(self) -> Floats:
        return self._chance(SHARED)

    def posterior(self, local: list[int]) -> Posterior:
        """The chains' parent sets, each changed by as few parents as make them fit the tally."""
        layout, edges, rng = self.layout, self._chance(INTO), np.random.default_rng(0)
        drawn = np.zeros((_DRAWS, self.n, self.n), np.bool_)
        if self.fits:
            places = np.vstack([layout.arrows[: layout.nodes], layout.inputs])
            graphs = np.array([np.append(fit.structure.free, False)[places] for fit in self.fits])
            drawn[:, self.variables[:, None], self.variables[: layout.nodes]] = graphs[
                np.arange(_DRAWS) % len(graphs)
            ]
        drawn, wanted = drawn[:, :, local], np.rint(edges[:, local] * _DRAWS)
        some = wanted > 0
        ranks = np.argsort(
            np.argsort(rng.random((_DRAWS, some.sum())) - drawn[:, some], axis=0), axis=0
        )
        drawn[:] = False
        drawn[:, some] = ranks < wanted[some]
        outside = [
            v
            for v in np.flatnonzero(
                some.any(axis=1) | (self.confounded[:, local] > 0.01).any(axis=1)
            ).tolist()
            if v not in local
        ]
        masks = drawn[:, local + outside].swapaxes(1, 2) @ (1 << np.arange(len(local + outside)))
        sets = [np.unique(own, return_counts=True) for own in masks.T]
        sharing = np.array([self.cases[SHARED] / 2, self.cases[SHARED | INTO]])
        sharing[0, outside] = 2 * sharing[0, outside] + self.cases[SHARED | OUT_OF][outside]
        return Posterior.from_families(
            [self.names[v] for v in local],
            np.cumsum([0, *(len(own) for own, _ in sets)]),
            members(np.concatenate([own for own, _ in sets])),
            np.concatenate([counts for _, counts in sets]) / _DRAWS,
            len(self.search.data),
            [self.names[v] for v in outside],
            sharing[:, local + outside][:, :, local] if self.hidden_causes else None,
            self.cases[INTO | OUT_OF][np.ix_(local, local)] if self.feedback else None,
        )

    def _chance(self, bit: int) -> Floats:
        return self.cases[np.arange(8) & bit > 0].sum(axis=0).clip(0, 1)

    def _sample(self) -> None:
        layout, rng = self.layout, self.search.rng
        moves, everyone = (
            [Moves.at(layout, node) for node in range(layout.nodes)],
            np.arange(layout.nodes),
        )
        system = System(layout)
        fits = [self._start(system) for _ in range(CHAINS)]
        sweeps = max(SWEEPS, min(30, 60 // layout.nodes))
        near = np.flatnonzero(self.variables[: layout.nodes] == 0)
        for stage in range(STAGES + 1):
            report("Weighing loops and hidden causes", stage / (STAGES + 1))
            self.dispersions = system.dispersions(max(fits, key=lambda fit: fit.score))

            def run(job: tuple[Fit, np.random.Generator]) -> Chain:
                own = System(layout, self.dispersions)
                chain = Chain(own, moves, own.fit(job[0].structure, job[0]) or job[0], job[1])
                for _ in range(sweeps if stage == STAGES else 1):
                    chain.sweep(np.concatenate([everyone, near, near]), greedy=stage < STAGES)
                return chain

            chains = [*in_threads(run, [*zip(fits, rng.spawn(CHAINS), strict=True)])]
            heights = np.array(
                [np.mean([fit.score for fit in c.visited[-layout.nodes // 2 :]]) for c in chains]
            )
            if os.environ.get("TRACE"):
                print(stage, heights.round(0), self.dispersions.round(1))
            chains = [
                c
                for c, height in zip(chains, heights, strict=True)
                if height > heights.max() - STUCK or stage == 0
            ]
            fits = [chains[k % len(chains)].fit for k in range(CHAINS)]
        self.fits = [fit for chain in chains for fit in chain.visited]
        tally = np.zeros((self.n, self.n, 8))
        np.add.at(
            tally,
            np.ix_(self.variables[: layout.nodes], self.variables),
            sum(c.tally for c in chains),
        )
        tally += tally.swapaxes(0, 1)[:, :, [0, 2, 1, 3, 4, 6, 5, 7]]
        self.cases = (tally / tally.sum(axis=2, keepdims=True).clip(1e-9)).T

    def _start(self, system: System) -> Fit:
        layout = self.layout
        graph = unpack_masks(self.search.graph(), self.n).T
        places = np.vstack([layout.arrows[: layout.nodes], layout.inputs])
        drawn = places[
            graph[np.ix_(self.variables, self.variables[: layout.nodes])] & (places >= 0)
        ]
        free, soft = layout.always.copy(), np.zeros(layout.nodes, np.bool_)
        free[drawn] = True
        fit = system.fit(Structure(free, soft), None) or system.fit(
            Structure(layout.always, soft), None
        )
        assert fit, "With only the required arrows, a system is always at rest."
        return fit


def _nearest(search: Search, moments: Moments, needed: np.ndarray, kept: int) -> Ints:
    """The nodes of the joint system: the target's likely neighbours, and then theirs."""
    linked = np.minimum(search.edges + search.edges.T + needed + needed.T, 1)
    variables, contrasts = moments.variables[: moments.nodes], moments.contrasts
    near = linked[0].copy()
    if moments.nodes and variables[0] == 0:
        spreads = np.sqrt(np.diag(moments.covariance))
        moved = (
            contrasts.shifts**2 / (np.outer(contrasts.shared, spreads**2) + contrasts.own) / 25
        ).clip(max=1)
        responses = contrasts.forced.T[:, :, None] * moved * ~contrasts.forced
        responses = np.maximum(
            responses[0].max(axis=0, initial=0), responses[:, :, 0].max(axis=1, initial=0)
        )
        near[variables] += (
            0.3 * responses**2 + 0.1 * abs(moments.covariance[0]) / spreads / spreads[0]
        )
    near[0] = 2
    # A neighbour's causes tell more than its effects: they are instruments, or confounders.
    steps = search.edges + 0.5 * search.edges.T
    claims = (
        near
        + 0.2 * (steps @ near).clip(max=1.5)
        + 0.02 * (steps @ steps @ near).clip(max=2)
        + 0.1 * (np.arange(search.n) < kept)
    )
    return np.sort(np.argsort(-claims[variables], kind="stable")[:MOST_NODES])
