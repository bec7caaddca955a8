"""A search of the graphs around the target, by several chains over orders.

The chains choose among a pool of families. Each pass moves them on, and then scores the
neighbours of the families that they use, so the pool grows where the posterior is. The passes
cool from flattened weights to the true ones, which lets a chain leave a poor optimum.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.posterior.knowledge import Knowledge
from csilcsl_core.progress import report
from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.counting import evenly_sampled
from csilcsl_core.scores.keys import (
    PARENTS,
    WIDTH,
    Keys,
    child_of,
    key_of,
    offsets_of,
    one_parent_fewer,
    unpack_masks,
)
from csilcsl_core.scores.score import Score

from .causes import likely_causes
from .orders import draw_families, given_orders, per_child, walk
from .pool import Pool
from .proxies import Proxies
from .thresholds import CHAINS, DOUBTFUL_SIZE, POSSIBLE, SELDOM, WINDOW

SWEEPS = 4  # of each pass, and of the sample at the end
OUTSIDE_PARENTS = 2
HOTTEST = 0.1  # the power to which a pass raises the weights, at the start of a cooling
_COOLING = HOTTEST, HOTTEST**0.5, 1


class Search:
    """Graphs on `columns`, of which the first is the target. Its variables are places in it.

    `as_read` has the rows before their gaps were filled.
    """

    def __init__(
        self,
        data: Dataset,
        columns: Keys,
        score: Score,
        max_parents: int,
        knowledge: Knowledge,
        memory: Mapping[str, NDArray],
        rng: np.random.Generator,
        hidden_causes: bool = False,
        as_read: Dataset | None = None,
    ) -> None:
        self.columns, self.n, self.rng = columns, len(columns), rng
        self.names = [data.variables[column] for column in columns]
        self.hidden_causes, self._knowledge = hidden_causes, knowledge
        self.as_read = data if as_read is None else as_read
        needed, allowed = knowledge.masks(self.names)
        self.required = unpack_masks(needed, self.n).T
        variables = max(int((data.cardinalities > 1).sum()), self.n)
        most = max_parents + OUTSIDE_PARENTS
        self.data, self.score, self.sampled = data, score, len(data) > score.rows_for_search(data)
        rows = evenly_sampled(data, score.rows_for_search(data)) if self.sampled else data
        scorer = score.scorer(rows, columns)
        pool = Pool(scorer, (needed, allowed), variables, most, memory.get("shares", scorer.shares))
        if hidden_causes:
            self._measured = _measured(self.as_read, columns)
            proxies = Proxies(scorer, knowledge, pool.shares, self._measured)
            pool = Pool(proxies, (needed, proxies.allowed), variables, most, pool.shares)
        self.pool = pool
        everyone = np.arange(self.n)
        self.pool.add(key_of(everyone[:, None], np.append(1 << everyone, 0)).ravel())
        self._promising = self._best_single_parents()
        self._expanded = self.pool.keys[:0]
        self.chains = self._resume(memory)
        self._passes = (*_COOLING, 1) if memory else (1, *_COOLING, *_COOLING, 1)
        self.orders = self.chains

    def run(self, focus: Sequence[int], passes: Sequence[float] | None = None) -> None:
        """Search, most widely for the parents of `focus`. Leaves a sample in `orders`."""
        passes = passes or self._passes
        for number, heat in enumerate(passes):
            report("Searching the graphs around the target", number / len(passes))
            keys, weights = self.contenders()
            walk(self.chains, keys, heat * weights, SWEEPS, self.rng)
            probabilities = given_orders(self.chains, keys, weights)[0]
            new = self._neighbours(keys[probabilities.max(axis=0) > POSSIBLE], focus)
            self.pool.add(np.append(new, _with_an_edge_reversed(self._drawn(keys, probabilities))))
        self.pool.learn_shares(self.pool.find(keys), probabilities.mean(axis=0))
        self._cast_anew()
        keys, weights = self.contenders()
        samples = []
        for _ in range(SWEEPS):
            walk(self.chains, keys, weights, 1, self.rng)
            samples.append(self.chains.copy())
        self.orders = np.vstack(samples)

    def pool_of_all_rows(self) -> Pool:
        """An empty pool like the search's, which may have had only a sample of the rows."""
        scorer = self.score.scorer(self.data, self.columns)
        if isinstance(self.pool.scorer, Proxies):
            proxies = Proxies(scorer, self._knowledge, self.pool.shares, self._measured)
            scorer = proxies.knowing(self._causes)
        return self.pool.emptied(scorer)

    def contenders(self, widely: bool = False) -> tuple[Keys, Floats]:
        """The keys and log weights of the families that no smaller one clearly beats.

        The chains need only the close rivals. An estimate looks more `widely`.
        """
        kept = self.pool.shortfalls < (2 * WINDOW if widely else WINDOW / 2)
        return self.pool.keys[kept], self.pool.log_weights[kept]

    def _neighbours(self, keys: Keys, focus: Sequence[int]) -> Keys:
        """The families with one parent more, fewer or exchanged."""
        keys = keys[~np.isin(keys, self._expanded)]
        self._expanded = np.concatenate([self._expanded, keys])
        fewer = one_parent_fewer(keys)[1]
        children = child_of(keys)
        additions = np.where(np.isin(children, focus), PARENTS, self._promising[children])
        bases = np.concatenate([keys, fewer])
        additions = np.concatenate([additions, self._promising[child_of(fewer)]])
        base, added = np.nonzero(unpack_masks(additions & ~bases, self.n))
        return np.concatenate([fewer, bases[base] | 1 << added])

    @cached_property
    def belief(self) -> tuple[Keys, Floats]:
        """The families that matter, and their probabilities as [order, family]."""
        keys, weights = self.contenders(widely=True)
        probabilities = given_orders(self.orders, keys, weights)[0]
        matters = probabilities.max(axis=0) > 1e-6
        return keys[matters], probabilities[:, matters]

    @cached_property
    def edges(self) -> Floats:
        """P(row → column), as the search estimates it. A proxy counts as a parent here."""
        keys, probabilities = self.belief
        parents = unpack_masks(keys, self.n) * probabilities.mean(axis=0)[:, None]
        return np.add.reduceat(parents, offsets_of(keys, self.n)[:-1]).T.clip(0, 1)

    @property
    def spouses(self) -> Floats:
        """How many children each variable is expected to share with the target."""
        keys, given = self.belief
        return (given.mean(axis=0) * (keys & 1)) @ unpack_masks(keys, self.n)

    def graph(self, order: int = -1) -> Keys:
        """One graph drawn from the belief under one of `orders`: a family for each variable."""
        keys, given = self.belief
        return self._drawn(keys, per_child(given[[order]], keys))[0]

    def memory(self) -> dict[str, NDArray]:
        """All that the next round's search starts from."""
        keys, probabilities = self.belief
        return {
            "columns": self.columns,
            "chains": self.chains.astype(np.int8),
            "keys": keys[probabilities.max(axis=0) > SELDOM],
            "shares": self.pool.shares,
        }

    def _drawn(self, keys: Keys, probabilities: Floats) -> Keys:
        uniforms = self.rng.random((len(probabilities), self.n))
        return keys[draw_families(probabilities, offsets_of(keys, self.n), uniforms)]

    def _cast_anew(self) -> None:
        """Spouses and instruments are a proxy's own causes, which are known only now."""
        if isinstance(scorer := self.pool.scorer, Proxies):
            self._causes = likely_causes(scorer, self.chains, *self.contenders())
            kept = self.contenders(widely=True)[0]
            self.pool = self.pool.emptied(scorer.knowing(self._causes))
            self.pool.add(kept)

    def _best_single_parents(self) -> Keys:
        """For each child, the mask of the parents worth trying beside others."""
        everyone = np.arange(self.n)
        singles = key_of(everyone, self.pool.needed)[:, None] | 1 << everyone
        places = self.pool.find(singles)
        scores = np.where(places >= 0, self.pool.scores[places], -np.inf)
        best = np.argsort(-scores, axis=1, kind="stable")[:, :DOUBTFUL_SIZE]
        return (1 << best).sum(axis=1) | 1

    def _resume(self, memory: Mapping[str, NDArray]) -> Keys:
        """Take over the last search's families, and its orders, with newcomers at random places."""
        ranks = self.rng.random((CHAINS, self.n))
        if memory:
            place_of = {column: place for place, column in enumerate(self.columns.tolist())}
            places = np.array([place_of.get(column, -1) for column in memory["columns"].tolist()])
            stay = places >= 0
            ranks[:, places[stay]] = np.argsort(memory["chains"], axis=1)[:, stay] / len(places)
            keys = memory["keys"][stay[child_of(memory["keys"])]]
            masks = (unpack_masks(keys, len(places))[:, stay] << places[stay]).sum(axis=1)
            keys = key_of(places[child_of(keys)], masks)
            self.pool.add(np.concatenate([keys, one_parent_fewer(keys)[1]]))
        if not self.pool.needed.any():
            return np.argsort(ranks, axis=1, kind="stable")
        required = nx.DiGraph(self.required)
        return np.array([[*nx.lexicographical_topological_sort(required, r.item)] for r in ranks])


def _with_an_edge_reversed(graphs: Keys) -> Keys:
    """The families that reversing any edge of these graphs [graph, child] would need.

    Each end may inherit the other's parents. One parent at a time would never get there, and a
    near copy of a variable could then take its place for good.
    """
    (count, n), graphs = graphs.shape, graphs & PARENTS
    graph, child, parent = np.nonzero(unpack_masks(graphs.ravel(), n).reshape(count, n, n))
    others, grandparents = graphs[graph, child] ^ 1 << parent, graphs[graph, parent]
    return np.concatenate(
        [
            key_of(child, others | grandparents),
            key_of(parent, others | 1 << child),
            key_of(parent, others | grandparents | 1 << child),
        ]
    )


def is_memory(memory: Mapping[str, NDArray], variables: int) -> bool:
    """Whether a search on this many variables can start from these arrays."""
    if set(memory) - {"links"} != {"columns", "chains", "keys", "shares"}:
        return False
    if "links" in memory and memory["links"].shape[1:] != (5,):
        return False
    columns, chains, keys, shares = (memory[k] for k in ("columns", "chains", "keys", "shares"))
    return bool(
        columns.dtype == keys.dtype == np.int64
        and columns.ndim == keys.ndim == 1
        and 0 < len(columns) == len(set(columns.tolist())) <= WIDTH
        and 0 <= columns.min() <= columns.max() < variables
        and chains.shape == (CHAINS, len(columns))
        and ((keys >= 0) & (child_of(keys) < len(columns))).all()
        and shares.ndim == 1
        and ((shares > 0) & (shares <= 1)).all()
    )


def _measured(data: Dataset, columns: Keys) -> NDArray[np.bool_]:
    """Whether each column has any value in each condition, as [variable, condition]."""
    rows = (data.condition_of_row[data.codes[column] >= 0] for column in columns)
    return np.array([np.bincount(own, minlength=len(data.conditions)) > 0 for own in rows])
