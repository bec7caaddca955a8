"""A few Markov chains over the structures of the joint system, and where they start.

They burn in by stages. After each, the model's misfit is measured anew, and a chain that is stuck
far below the others gives way to a copy of one. Chains that disagree and fit alike count alike.
"""

from collections.abc import Callable
from enum import Enum, auto

import numpy as np

from csilcsl_core.model import priors
from csilcsl_core.model.batches import Floats
from csilcsl_core.model.draws import Equations
from csilcsl_core.model.graph_prior import GraphPrior
from csilcsl_core.model.parameters import FACTORS, NOISE, Layout
from csilcsl_core.model.system import Fit, System, unfitted, usual_effect
from csilcsl_core.progress import report
from csilcsl_core.scores.keys import unpack_masks
from csilcsl_core.support.kernels import in_threads

from .chain import Chain
from .moves import Moves
from .search import Search
from .thresholds import CHAINS

STUCK_NATS = 30
_FEW_NODES = 10
_VISITS, _MOST_SWEEPS = 800, 6  # of all chains to a single node, where there is only one
_DRIFTS = 1.0, 0.5, 0.1  # shares of the drift that was estimated without a graph


class Effort(Enum):
    BRIEF = auto()  # only takes up an earlier search
    USUAL = auto()
    THOROUGH = auto()  # for the edges far from the target too, which a prediction passes along


class Sampler:
    def __init__(self, layout: Layout, search: Search) -> None:
        self._layout, self._search = layout, search
        kind, first, second = layout.parameters[:3]
        self._terms = layout.moments.variables
        columns = np.append(search.columns[self._terms[: layout.nodes]], ~np.arange(FACTORS))
        # The parameters that outlast a round, by their kinds and their ends' columns.
        self._lasting = own = np.flatnonzero(kind <= NOISE)
        self._names = np.column_stack([kind[own], columns[first[own]], columns[second[own]]])

    def links(self, chains: list[Chain]) -> Floats:
        """Where the chains ended, best first, as rows of (chain, kind, column, column, value)."""
        rows = [np.zeros((0, 5))]
        for k, fit in enumerate(sorted((each.fit for each in chains), key=lambda f: -f.score)):
            own, values = fit.free[self._lasting], fit.values[self._lasting]
            rows.append(np.column_stack([np.full(own.sum(), k), self._names[own], values[own]]))
        return np.vstack(rows)

    def run(self, links: Floats | None, effort: Effort) -> list[Chain]:
        """Some of the chains take up earlier `links`. The others start from the search's graphs."""
        layout, search, prior = self._layout, self._search, GraphPrior.of(self._layout)
        links, system = np.zeros((0, 5)) if links is None else links, System.of(layout, prior)
        brief, is_thorough = effort is Effort.BRIEF, effort is Effort.THOROUGH
        is_rough = bool(layout.genes.any())  # A screen's best chain may not overrule the others.
        # With no earlier round to go by, one chain of few may stand out by luck, and be too sure.
        needs_more = is_thorough or is_rough or not len(links) or layout.nodes <= _FEW_NODES
        count = 2 if brief else CHAINS if needs_more else CHAINS // 2
        fits = [self._start(system, ~k, links[links[:, 0] == k / 2, 1:]) for k in range(count)]
        if not len(links) and layout.has_factors:
            fits[-2:] = (_sceptical(layout, system, fit, k) for k, fit in enumerate(fits[-2:], 1))
        stages = self._stages(count, bool(len(links)), brief)
        drifts = layout.moments.contrasts.drift.max(initial=0) > (priors.MISFIT_SHARE / 2) ** 2
        shares = _DRIFTS if drifts else _DRIFTS[:1]
        moves = [Moves.at(layout, node) for node in range(layout.nodes)]
        for number, stage in enumerate(stages):
            report("Weighing loops and hidden causes", number / len(stages))
            best = max(fits, key=lambda fit: fit.score)
            # Misfit is what the chains could not explain, so at first there is none.
            misfit = system.dispersions(layout, best) if number else 1.0
            effect = usual_effect(layout, best)
            systems = [System.of(layout, prior, misfit, effect, share) for share in shares]
            system, chains = systems[0], []
            for k, rng in enumerate(search.rng.spawn(count)):
                # Among few nodes, effects may have passed for drift, so some begin without it.
                sceptical = not number and k % 2 and layout.nodes <= _FEW_NODES
                chains.append(
                    Chain(layout, systems[-1:] if sceptical else systems, moves, fits[k], rng)
                )
            heights = np.array([*in_threads(stage, chains)])
            if number >= len(stages) - 2:
                stuck = min(2 * layout.nodes + 4, STUCK_NATS)  # Small systems settle sooner.
                if is_rough:  # Only those go that are far below what the others differ by.
                    stuck = 3 * (heights.max() - np.median(heights) + 1)
                chains = [chains[k] for k in np.flatnonzero(heights > heights.max() - stuck)]
            fits = [chains[k % len(chains)].fit for k in range(count)]
        return chains

    def _stages(self, chains: int, resumed: bool, brief: bool) -> list[Callable[[Chain], float]]:
        """Those that burn in, and then the one that samples."""
        nodes, edges = self._layout.nodes, self._search.edges
        everyone, own = np.arange(nodes), self._terms[:nodes]
        linked = (edges[0] + edges[:, 0])[own] > 0.5
        focus = np.append(everyone[own == 0].repeat(2), everyone[linked])
        sweep = focus if brief and len(focus) else np.append(everyone, focus)
        sweeps = int(np.clip(_VISITS / chains / nodes**0.5 // len(sweep), 1, _MOST_SWEEPS))
        return [
            *[lambda chain: chain.sweeps(everyone, focus if resumed else everyone, 1, True)]
            * (1 if resumed else 2),
            lambda chain: chain.sweeps(sweep, focus, 1 if brief else sweeps, False),
        ]

    def _start(self, system: System, chain: int, links: Floats) -> Fit:
        """Where a chain ended last round, with a graph from the search for whatever is new."""
        layout, terms, edges = self._layout, self._terms, self._layout.edges
        known = np.isin(self._search.columns[terms], links[:, 1])
        graph = unpack_masks(self._search.graph(chain), self._search.n).T
        graph = graph[np.ix_(terms, terms[: layout.nodes])] & (edges >= 0)
        fresh, resumed = layout.always.copy(), layout.always.copy()
        fresh[edges[graph]] = resumed[edges[graph & ~np.outer(known, known[: layout.nodes])]] = True
        had = {tuple(row[:3]): row[3] for row in links.tolist()}
        values = np.array([had.get(tuple(row), np.nan) for row in self._names.tolist() if had])
        old = self._lasting[np.flatnonzero(np.isfinite(values))]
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
    n, varied, edges = layout.nodes, layout.moments.varied, layout.edges
    graph, free = fit.free[edges] & (edges >= 0), layout.always.copy()
    for node in np.flatnonzero(~varied):
        graph |= np.outer(graph[:, node], graph[node])
    free[edges[graph & varied[:, None] & (edges >= 0)]] = True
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
