"""How much forcing a cause moves its effect: P(Y | do(X = x)), with an interval.

Each draw takes from the posterior how X and Y are related, then a parent set for each, then the
probabilities that those parents need. So the spread covers the structure and the parameters.

- If Y is a parent of X, forcing X does nothing.
- If X moves none of Y's other parents, adjust for those. Y's own table is the same under every
  experiment that leaves Y alone, so nearly all rows count.
- Otherwise adjust for X's parents, in rows where no experiment can have shifted Y except on X.

Rows where X was forced measure the answer with no graph at all. They are pooled with the rest as
far as the two agree, and take over where they do not.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from csilcsl_core import progress
from csilcsl_core.blanket.g2 import g2_of_rows
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.posterior import Posterior
from csilcsl_core.scores import complete_rows
from csilcsl_core.study.study import Study

from .adjustment import Adjustment, dirichlet
from .latest import latest_posterior
from .pairs import LIKELY, likely_pairs
from .strata import tables

DRAWS = 1000
INTERVAL = (0.025, 0.975)
DECIMALS = 4  # The draws are not good for more.
SURE = 0.95
MOVED_ALPHA = 0.01
COLUMNS = (
    *("cause", "effect", "probability", "cause_state", "effect_state"),
    *("estimate", "low", "high", "forced_rows"),
)

Names = tuple[str, ...]


def effects(study: Study) -> pd.DataFrame:
    """The size of each likely edge at the target.

    Parameters
    ----------
    study : Study
        Its last round is read.

    Returns
    -------
    DataFrame
        One row for each edge and pair of states. `estimate` is P(effect = effect_state |
        do(cause = cause_state)), by all paths, and `low` to `high` is its 95% interval.
        `probability` is that of the edge. `forced_rows` counts the rows that measured the
        estimate directly. A link whose direction is open is listed both ways.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> study = cl.Study(cl.load_network("asia"), "either", cl.Settings.paper())
    >>> _ = study.run()
    >>> table = effects(study).set_index(["cause", "cause_state", "effect", "effect_state"])
    >>> print(round(table.estimate["lung", "yes", "either", "yes"], 1))
    1.0
    """
    posterior, data = latest_posterior(study), study.data
    edges = []
    for pair in likely_pairs(posterior):
        if study.target in (pair.cause, pair.effect):
            edges.append((pair.cause, pair.effect))
            if not pair.oriented:
                edges.append((pair.effect, pair.cause))
    rows = []
    for done, (cause, effect) in enumerate(sorted(edges, key=lambda e: e[0] == study.target)):
        progress.report("Sizing the effects", done / len(edges))
        rng = np.random.default_rng([study.settings.seed, data.index(cause), data.index(effect)])
        question = _Question(data, posterior, cause, effect, rng)
        draws = question.draws()
        figures = np.round([draws.mean(axis=0), *np.quantile(draws, INTERVAL, axis=0)], DECIMALS)
        edge = (cause, effect, posterior.probability(cause, effect))
        rows += [
            (*edge, cause_state, effect_state, *figures[:, i, j], question.direct[i].sum())
            for i, cause_state in enumerate(data.states[cause])
            for j, effect_state in enumerate(data.states[effect])
        ]
    return pd.DataFrame(rows, columns=list(COLUMNS))


class _Question:
    """What forcing `cause` does to `effect`, and the rows that bear on it."""

    def __init__(
        self, data: Dataset, posterior: Posterior, cause: str, effect: str, rng: np.random.Generator
    ) -> None:
        self.data, self.posterior, self.rng = data, posterior, rng
        self.cause, self.effect = cause, effect
        self.x, self.y = data.index(cause), data.index(effect)
        self.forced_x, self.forced_y = data.forced_mask([self.x, self.y])
        # With no cycles, forcing what lies below the effect cannot shift it.
        harmless = {cause} | _below(posterior, effect, SURE)
        quiet = np.array([harmless.issuperset(each.forced) for each in data.conditions])
        self.undisturbed = quiet[data.condition_of_row]
        self.downstream = _below(posterior, cause, LIKELY)
        self._moved: dict[tuple[str, Names], bool] = {}

        rows = self.undisturbed & self.forced_x & complete_rows(data, [self.x, self.y])
        x, y = data.codes[[self.x, self.y]][:, rows]
        shape = (1, len(data.states[cause]), len(data.states[effect]))
        self.direct = tables(np.zeros(len(x), np.int64), x, y, shape)[0]

    def draws(self) -> NDArray[np.float64]:
        """P(effect | do(cause)) as [draw, state of the cause, state of the effect]."""
        routes = Counter(self._route(*parents) for parents in self._parent_sets())
        pooled = self._adjusted(routes, np.ones(len(self.data), np.bool_))
        if not self.direct.any():
            return pooled
        # Which foretells the forced rows better: the other rows, or knowing nothing?
        foretold = self._adjusted(routes, ~(self.undisturbed & self.forced_x))
        agreeing = np.logaddexp.reduce((np.log(foretold) * self.direct).sum(axis=2)) - np.log(DRAWS)
        prior = np.full(self.direct.shape, 1 / self.direct.shape[1])
        unrelated = _log_beta(self.direct + prior) - _log_beta(prior)
        log_odds = (agreeing - unrelated).sum()
        agrees = (self.rng.logistic(size=(DRAWS, 1)) < log_odds) | ~self.direct.any(axis=1)
        return np.where(agrees[..., None], pooled, dirichlet(self.direct + prior, DRAWS, self.rng))

    def _parent_sets(self) -> Iterator[tuple[Names, Names]]:
        """Parents of the cause and of the effect, drawn so that they agree on the pair itself."""
        forward = self.posterior.probability(self.cause, self.effect)
        backward = self.posterior.probability(self.effect, self.cause)
        chances = np.array([forward, backward, max(1 - forward - backward, 0)])
        along, against, apart = self.rng.multinomial(DRAWS, chances / chances.sum())
        yield from [((self.effect,), ())] * against
        for count, linked in (along, True), (apart, False):
            yield from zip(
                self._some(self.cause, lambda names: self.effect not in names, count),
                self._some(self.effect, lambda names: (self.cause in names) == linked, count),  # noqa: B023
                strict=True,
            )

    def _some(self, name: str, fits: Callable[[Names], bool], count: int) -> list[Names]:
        if not count:
            return []
        sets = {names: p for names, p in self.posterior.parent_sets(name).items() if fits(names)}
        choices, weights = list(sets), np.array([*sets.values()])
        return [choices[i] for i in self.rng.choice(len(choices), count, p=weights / weights.sum())]

    def _route(self, of_cause: Names, of_effect: Names) -> tuple[str, Names]:
        """Whose parents to adjust for, and which they are."""
        others = tuple(name for name in of_effect if name != self.cause)
        if self.effect in of_cause:
            return "none", ()
        if any(self._moves(name, of_cause) for name in others):
            return "cause", of_cause
        return ("effect", others) if self.cause in of_effect else ("none", ())

    def _moves(self, name: str, of_cause: Names) -> bool:
        """Whether the cause may move `name`. The test sees paths that leave the local set."""
        if name in of_cause:
            return False
        if name in self.downstream:
            return True
        if (name, of_cause) not in self._moved:
            columns = [self.x, *map(self.data.index, (name, *of_cause))]
            free = ~self.data.forced_mask(columns[1:2])[0]
            test = g2_of_rows(self.data.codes[columns], self.data.cardinalities[columns], free)
            self._moved[name, of_cause] = test.dependent(MOVED_ALPHA)
        return self._moved[name, of_cause]

    def _adjusted(self, routes: Counter[tuple[str, Names]], rows: NDArray[np.bool_]) -> NDArray:
        undisturbed, parts = self.undisturbed & rows, []
        for (route, names), count in routes.items():
            outcome_rows = rows & ~self.forced_y if route == "effect" else undisturbed
            given = [*map(self.data.index, names)]
            adjustment = Adjustment(given, outcome_rows, undisturbed, acts=route != "none")
            parts.append(adjustment.draw(self.data, self.x, self.y, count, self.rng))
        return np.concatenate(parts)


def _below(posterior: Posterior, name: str, probability: float) -> set[str]:
    """The variables that `name` reaches by edges more probable than this."""
    graph = nx.from_numpy_array(posterior.matrix > probability, create_using=nx.DiGraph)
    return {posterior.nodes[i] for i in nx.descendants(graph, posterior.nodes.index(name))}


def _log_beta(counts: NDArray) -> NDArray[np.float64]:
    log_gamma = np.vectorize(math.lgamma)
    return log_gamma(counts).sum(axis=-1) - log_gamma(counts.sum(axis=-1))
