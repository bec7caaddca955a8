"""How far forcing a cause moves a measured effect: E[Y | do(X = x)], in Y's own units.

For each choice of what to adjust for (see `routes.py`), Y is regressed on a spline of X, splines of
those other variables, and an offset for each condition:

    Y = f(X) + Σ g(S) + offset + noise         or the same for ln Y, where that fits better

The offsets are drift, of a size that is averaged over. So a cause that varies within conditions
gets its curve from there, and one that varies only between them gets a wider band. The curve is
then the mean of the undisturbed rows, each moved along f from its own X to x.

Rows where X was forced need no graph. Where they contradict the others, they alone give f.
They do so too where a hidden cause is in the way, and without them f is then unknown.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from csilcsl_core.blanket.chi_square import upper_tail
from csilcsl_core.model.columns import is_numeric
from csilcsl_core.model.drift import DRIFT_PRIOR, DRIFTS, Floats
from csilcsl_core.model.mechanisms.real import log_offset, price_of_scale
from csilcsl_core.scores import complete_rows
from csilcsl_core.study.study import Study

from .effect_sizes import DRAWS, INTERVAL, MOST_STATES
from .latest import latest_posterior
from .routes import Routes, routes_at_target
from .terms import Terms

Rows = NDArray[np.bool_]

COLUMNS = {
    **{"cause": str, "effect": str, "probability": float, "cause_value": float, "cause_state": str},
    **{"estimate": float, "low": float, "high": float, "forced_rows": int},
}
POINTS = 25
# The curve spans the cause's values between these quantiles.
SEEN = (0.01, 0.99)
CONTRADICTION_ALPHA = 0.01
FEWEST_ROWS = 30
MOST_ROWS = 20_000
# Rarer choices of what to adjust for are not fitted, and the others stand for them.
MOST_ROUTES = 8


def effect_curves(study: Study) -> pd.DataFrame:
    """The size of each likely edge at the target whose effect is measured in real values.

    Parameters
    ----------
    study : Study
        Its last round is read.

    Returns
    -------
    DataFrame
        One row for each edge and point of its curve. `estimate` is the mean of the effect, in its
        own units and by all paths, if the cause were forced to `cause_value`. `low` to `high` is
        its 95% band. The points span the range that was seen. A cause with labels or few numbers
        has a point for each `cause_state`. `probability` is that of the edge, and `forced_rows`
        counts the rows that forced the cause near that point. A link whose direction is open is
        listed both ways. Where the pair also shares a hidden cause, only forced rows count, and
        without them the figures are unknown: NaN.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> dose, noise = np.random.default_rng(0).uniform(0, 10, (2, 500))
    >>> data = cl.Dataset.from_frame(pd.DataFrame({"dose": dose, "growth": 3 * dose + noise}))
    >>> curve = cl.effect_curves(cl.Study(data, "growth", cl.Settings(required="dose -> growth")))
    >>> round(np.polyfit(curve.cause_value, curve.estimate, 1)[0])  # growth for each unit of dose
    3
    """
    posterior, parts = latest_posterior(study), [pd.DataFrame(columns=list(COLUMNS))]
    data = study.data
    measured = [name for name, real in zip(data.variables, data.real, strict=True) if real]
    for routes in routes_at_target(study, data, "Drawing the effects' curves", measured):
        edge = {"cause": routes.cause, "effect": routes.effect}
        probability = posterior.probability(routes.cause, routes.effect)
        parts.append(_Curve(routes).table().assign(**edge, probability=probability))
    return pd.concat(parts[1:] or parts, ignore_index=True)[list(COLUMNS)].astype(COLUMNS)


class _Fit(NamedTuple):
    draws: Floats
    """The coefficients of the cause's terms, as [draw, term]."""
    log_likelihood: float
    offsets: Floats
    """Draws of one condition's offset."""


class _Curve:
    def __init__(self, routes: Routes) -> None:
        self.routes, self.data, self.rng = routes, routes.data, routes.rng
        data, pair = self.data, [routes.x, routes.y]
        self._values = cache(lambda column: data.values([column])[0])
        self.x, self.y = map(self._values, pair)
        self.forced_x, forced_y = data.forced_mask(pair)
        self.usable = complete_rows(data, pair) & ~forced_y & ~np.isnan(self.x + self.y)
        self.usable[self.rng.permutation(np.flatnonzero(self.usable))[MOST_ROWS:]] = False
        self.undisturbed = self._enough(self.usable & routes.undisturbed, self.usable)
        self.baseline = self._enough(self.undisturbed & ~self.forced_x, self.undisturbed)
        self.direct = self.undisturbed & self.forced_x

    def table(self) -> pd.DataFrame:
        if self.usable.sum() < 3:
            return pd.DataFrame(columns=list(COLUMNS))
        points, states = self._points()
        self.terms = Terms(self.data, self.routes.x, self.x[self.usable])
        is_number = is_numeric(self.data, self.routes.x)
        nearest = np.abs(self.x[self.usable & self.forced_x, None] - points).argmin(axis=1)
        return pd.DataFrame(
            {"cause_value": points if is_number else np.nan, "cause_state": states}
            | dict(zip(("estimate", "low", "high"), self._figures(points), strict=True))
            | {"forced_rows": np.bincount(nearest, minlength=len(points))}
        )

    def _figures(self, points: Floats) -> tuple[Floats, ...]:
        """The estimate and its band."""
        drawn, measured = self.routes.drawn(DRAWS), self.direct.sum() >= FEWEST_ROWS
        if self.routes.is_confounded:
            if not measured:
                return (np.full(len(points), np.nan),) * 3
            drawn, self.baseline = Counter({("forced", ()): DRAWS}), self.direct
        elif not measured:
            del drawn["forced", ()]
        chosen = drawn.most_common(MOST_ROUTES)
        # The scale is chosen once, where the cause acts.
        acting = next((route for route, _ in chosen if route[0] != "none"), ("cause", ()))
        offset = self._log_offset(*acting)
        y = self.y if offset is None else np.log(np.where(self.usable, self.y + offset, 1))
        draws = np.vstack([self._coefficients(y, *route, count) for route, count in chosen])

        seen, wanted = self.terms.at(self.x[self.baseline]), self.terms.at(points)
        rest = y[self.baseline] - seen @ draws.mean(axis=0)
        moved = draws @ wanted.T - ((draws - draws.mean(axis=0)) @ seen.mean(axis=0))[:, None]
        # The baseline's own batches drifted too.
        batches = len(np.unique(self.data.condition_of_row[self.baseline]))
        rows = self._rows("effect", acting[1])
        moved += self._fit(y, rows, acting[1], len(draws)).offsets[:, None] / batches**0.5
        rest = rest if offset is None else np.exp(rest)
        level = self.rng.normal(rest.mean(), rest.std() / len(rest) ** 0.5, (len(draws), 1))
        curves = level + moved if offset is None else level * np.exp(moved) - offset
        low, high = np.quantile(curves, INTERVAL, axis=0)
        return curves.mean(axis=0).clip(low, high), low, high

    def _points(self) -> tuple[Floats, Sequence[str]]:
        x = self.x[self.usable]
        if self.data.real[self.routes.x]:
            lowest, highest = np.quantile(x, SEEN)
            return np.linspace(lowest, highest, POINTS), [""] * POINTS
        codes = self.data.codes[self.routes.x, self.usable]
        codes, first, counts = np.unique(codes, return_index=True, return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[:MOST_STATES])
        return x[first[kept]], [self.data.states[self.routes.cause][k] for k in codes[kept]]

    def _log_offset(self, route: str, given: Sequence[str]) -> float | None:
        """What to add to the effect before taking logarithms, or None if they fit no better."""
        offset = log_offset(self.y[self.usable])
        if np.isnan(offset):
            return None
        rows, logs = self._rows(route, given), np.log(np.where(self.usable, self.y + offset, 1))
        plain, logged = (self._fit(y, rows, given, 1).log_likelihood for y in (self.y, logs))
        return offset if logged - logs[rows].sum() - plain > price_of_scale(rows.sum()) else None

    def _coefficients(self, y: Floats, route: str, given: Sequence[str], count: int) -> Floats:
        if route == "none":
            return np.zeros((count, self.terms.count))
        rows, direct = self._rows(route, given), self.direct
        if min(direct.sum(), (rows & ~direct).sum()) >= FEWEST_ROWS:
            # Compared as slopes, over the values that were forced.
            at = self.terms.at(self.x[direct])
            slope = (at - at.mean(axis=0)).T @ (self.x[direct] - self.x[direct].mean())
            forced = self._fit(y, direct, (), DRAWS).draws
            gap = (forced - self._fit(y, rows & ~direct, given, DRAWS).draws) @ slope
            if gap.var() and upper_tail(gap.mean() ** 2 / gap.var(), 1) < CONTRADICTION_ALPHA:
                return forced[:count]
        return self._fit(y, rows, given, count).draws

    def _rows(self, route: str, given: Sequence[str]) -> Rows:
        rows = {"effect": self.usable, "forced": self.direct}.get(route, self.undisturbed)
        whole = rows.copy()
        for column in map(self.data.index, given):
            whole &= ~np.isnan(self._values(column))
        return whole if whole.any() else rows

    def _fit(self, y: Floats, rows: Rows, given: Sequence[str], count: int) -> _Fit:
        blocks = [self.terms.at(self.x[rows])]
        for column in map(self.data.index, given):
            values = self._values(column)[rows]
            if not np.isnan(values).any():
                blocks.append(Terms(self.data, column, values).at(values))
        fit = _regression(
            np.hstack(blocks), y[rows], self.data.condition_of_row[rows], count, self.rng
        )
        return fit._replace(draws=fit.draws[:, : self.terms.count])

    @staticmethod
    def _enough(rows: Rows, otherwise: Rows) -> Rows:
        return rows if rows.sum() >= min(FEWEST_ROWS, otherwise.sum() / 2) else otherwise


def _regression(
    terms: Floats, y: Floats, conditions: NDArray, count: int, rng: np.random.Generator
) -> _Fit:
    """Draws of the coefficients, with a normal offset for each condition integrated out."""
    conditions = pd.factorize(conditions)[0]
    sizes, scale = np.bincount(conditions), y.std() or 1.0
    table = np.column_stack([np.ones(len(y)), terms - terms.mean(axis=0), (y - y.mean()) / scale])
    means = np.array([np.bincount(conditions, column) for column in table.T]).T / sizes[:, None]
    within = table - means[conditions]
    # As [drift, term, term]. The slight ridge keeps a term that no row informs finite.
    weights = 1 / (1 / sizes + DRIFTS[:, None] ** 2)
    grams = within.T @ within + np.einsum("dc,ci,cj->dij", weights, means, means, optimize=True)
    ridge = np.append(1e-6, np.full(terms.shape[1], 1e-2))
    precisions = grams[:, :-1, :-1] + np.diag(ridge) * min(1, within[:, -1].var() + 1e-6)
    best = np.linalg.solve(precisions, grams[:, :-1, -1:])[..., 0]
    left = (grams[:, -1, -1] - (best * grams[:, :-1, -1]).sum(axis=1)).clip(min=1e-12)
    df = max(len(y) - len(ridge), 1)
    evidence = np.log(weights).sum(axis=1) - np.linalg.slogdet(precisions)[1] - df * np.log(left)
    drift = rng.choice(len(DRIFTS), count, p=softmax(evidence / 2 + np.log(DRIFT_PRIOR)))
    roots = np.linalg.cholesky(np.linalg.inv(precisions))[drift]
    noise = (roots @ rng.normal(size=(count, len(ridge), 1)))[..., 0]
    draws = best[drift] + noise * np.sqrt(left[drift] / rng.chisquare(df, count))[:, None]
    likeliest = left[np.argmax(evidence / 2 + np.log(DRIFT_PRIOR))]
    # Fewer conditions than this would give back only the prior.
    offsets = rng.normal(0, DRIFTS[drift] * np.sqrt(left[drift] / df)) * (len(sizes) >= 3)
    return _Fit(scale * draws[:, 1:], -len(y) / 2 * np.log(likeliest * scale**2), scale * offsets)
