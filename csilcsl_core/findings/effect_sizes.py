"""How much forcing a cause moves its effect: P(Y | do(X = x)), with an interval.

Each draw takes from the posterior what to adjust for (see `routes.py`), and then the probabilities
that this needs. So the spread covers both the structure and the parameters.

Rows where X was forced measure the answer with no graph at all. They are pooled with the rest as
far as the two agree, and take over where they do not.
"""

from collections import Counter

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaln

from csilcsl_core.scores import complete_rows
from csilcsl_core.study.study import Study

from .adjustment import Adjustment, dirichlet
from .latest import latest_posterior
from .routes import Names, Routes, routes_at_target
from .strata import tables, with_few_states

DRAWS = 1000
INTERVAL = (0.025, 0.975)
DECIMALS = 4  # The draws are not good for more.
# Past this many states the rarest count as one, or a table would have more rows than anyone reads.
MOST_STATES = 40
COLUMNS = (
    *("cause", "effect", "probability", "cause_state", "effect_state"),
    *("estimate", "low", "high", "forced_rows"),
)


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
        estimate directly. A link whose direction is open is listed both ways. A variable with
        over 40 states keeps its 39 commonest, and the rest count as one. Where a hidden cause
        or a loop is in the way, only forced rows count, and a state with none is unknown: NaN.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> study = cl.Study(cl.load_network("asia"), "either", cl.Settings.paper())
    >>> _ = study.run()
    >>> table = effects(study).set_index(["cause", "cause_state", "effect", "effect_state"])
    >>> print(round(table.estimate["lung", "yes", "either", "yes"], 1))
    1.0
    """
    posterior, rows = latest_posterior(study), []
    data = with_few_states(study.data, MOST_STATES)
    for routes in routes_at_target(study, data, "Sizing the effects", data.variables):
        cause, effect, question = routes.cause, routes.effect, _Question(routes)
        draws = question.draws()
        figures = np.round([draws.mean(axis=0), *np.quantile(draws, INTERVAL, axis=0)], DECIMALS)
        if routes.is_confounded:
            figures[:, ~question.direct.any(axis=1)] = np.nan
        edge = (cause, effect, posterior.probability(cause, effect))
        rows += [
            (*edge, cause_state, effect_state, *figures[:, i, j], question.direct[i].sum())
            for i, cause_state in enumerate(data.states[cause])
            for j, effect_state in enumerate(data.states[effect])
        ]
    return pd.DataFrame(rows, columns=list(COLUMNS))


class _Question:
    """What forcing the cause does to the effect, and the rows that bear on it."""

    def __init__(self, routes: Routes) -> None:
        self.routes, self.data, self.rng = routes, routes.data, routes.rng
        data, cause, effect = routes.data, routes.cause, routes.effect
        self.x, self.y, self.undisturbed = routes.x, routes.y, routes.undisturbed
        self.forced_x, self.forced_y = data.forced_mask([self.x, self.y])
        rows = self.undisturbed & self.forced_x & complete_rows(data, [self.x, self.y])
        x, y = data.codes[[self.x, self.y]][:, rows]
        shape = (1, len(data.states[cause]), len(data.states[effect]))
        self.direct = tables(np.zeros(len(x), np.int64), x, y, shape)[0]

    def draws(self) -> NDArray[np.float64]:
        """P(effect | do(cause)) as [draw, state of the cause, state of the effect]."""
        prior = np.full(self.direct.shape, 1 / self.direct.shape[1])
        if self.routes.is_confounded:
            return dirichlet(self.direct + prior, DRAWS, self.rng)
        routes = self.routes.drawn(DRAWS)
        pooled = self._adjusted(routes, np.ones(len(self.data), np.bool_))
        if not self.direct.any():
            return pooled
        # Which foretells the forced rows better: the other rows, or knowing nothing?
        foretold = self._adjusted(routes, ~(self.undisturbed & self.forced_x))
        agreeing = np.logaddexp.reduce((np.log(foretold) * self.direct).sum(axis=2)) - np.log(DRAWS)
        unrelated = _log_beta(self.direct + prior) - _log_beta(prior)
        log_odds = (agreeing - unrelated).sum()
        agrees = (self.rng.logistic(size=(DRAWS, 1)) < log_odds) | ~self.direct.any(axis=1)
        return np.where(agrees[..., None], pooled, dirichlet(self.direct + prior, DRAWS, self.rng))

    def _adjusted(self, routes: Counter[tuple[str, Names]], rows: NDArray[np.bool_]) -> NDArray:
        undisturbed, parts = self.undisturbed & rows, []
        for (route, names), count in routes.items():
            outcome_rows = rows & ~self.forced_y if route == "effect" else undisturbed
            if route == "forced":
                outcome_rows = undisturbed & self.forced_x
            given = [*map(self.data.index, names)]
            adjustment = Adjustment(given, outcome_rows, undisturbed, acts=route != "none")
            parts.append(adjustment.draw(self.data, self.x, self.y, count, self.rng))
        return np.concatenate(parts)


def _log_beta(counts: NDArray) -> NDArray[np.float64]:
    return gammaln(counts).sum(axis=-1) - gammaln(counts.sum(axis=-1))
