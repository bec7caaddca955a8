"""How one variable follows its causes: a curve for each, and a product for each pair.

    y = Σ f(x) + Σ c·x·x′ + the batch's offset + noise

A curve is a line and a Gaussian process on a grid over the range seen. Its sine waves have
variances s/k⁴ + r/k²: a smoothing spline's, and a Brownian motion's, which can take a step. The
marginal likelihood chooses s and r (MacKay 1992). The doubt allows for uneven noise (White 1980).
"""

from itertools import combinations

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from . import priors
from .batches import Flags, Floats, Ints
from .blocks import members

GRID = 33
"""The points of a curve. The first and the last are the ends of the range seen."""

_PLACES, _WAVES = np.linspace(0, 1, GRID), np.arange(1.0, GRID - 1)
_SINES = np.sin(np.pi * np.outer(_PLACES, _WAVES))
_STEPS, _WIDE, _BENDS = 12, 1e4, 3.0  # the last in nats


class Curves:
    """`x` is [cause, row], in spreads. Only the `supple` causes may curve and interact.

    `tilts` are the rows that forced a confounded cause. `ranges` is [cause, 2].
    For each batch, `errors` is the variance of its mean in that of the
    noise, and `offsets` that of its own offset. A share `worth` of the rows is independent.
    """

    def __init__(
        self,
        x: Floats,
        y: Floats,
        ranges: Floats,
        supple: Flags,
        tilts: Flags,
        batch: Ints,
        errors: Floats,
        offsets: Floats,
        worth: float,
    ) -> None:
        self._ranges, count = ranges, len(x)
        self._curved = [v for v in np.flatnonzero(supple) if len(np.unique(x[v])) > 2]
        self.pairs = [*combinations(np.flatnonzero(supple).tolist(), 2)]
        waves = [_waves((x[v] - ranges[v, 0]) / np.ptp(ranges[v])) for v in self._curved]
        products = [x[a] * x[b] for a, b in self.pairs]
        # A hidden cause tilts the line where a cause was left alone, which is no curve.
        terms = np.vstack([x, *waves, *products, x * tilts, np.ones(len(y)), y])
        lines, bits = np.arange(count), 1 << np.arange(count)
        owners = [
            bits,
            bits[self._curved].repeat(len(_WAVES)),
            [bits[[*p]].sum() for p in self.pairs],
        ]
        self._owners = np.concatenate([*owners, bits, [0]]).astype(np.int64)
        self._tilts = np.isin(np.arange(len(self._owners)), len(self._owners) - 2 - lines)
        present, batch = np.unique(batch, return_inverse=True)
        means = terms @ members(batch) / np.bincount(batch)
        terms -= means[:, batch]
        self._squares, self._means = terms @ terms.T, means
        self._errors, self._offsets, self._worth = errors[present], offsets[present], worth
        self._freedom, self._terms = max(len(y) - len(present), 0), terms

    def fit(self, between: bool) -> None:
        """Choose the curves' sizes. `between` says whether the batches' means count too."""
        count, size = len(self._ranges), len(self._owners)
        shapes = np.zeros((2 * len(self._curved) + len(self.pairs), size))
        for k in range(len(self._curved)):
            shapes[2 * k : 2 * k + 2, self._columns(k)] = _WAVES**-4, _WAVES**-2
        self._products = count + len(self._curved) * len(_WAVES) + np.arange(len(self.pairs))
        shapes[2 * len(self._curved) + np.arange(len(self.pairs)), self._products] = 1
        fixed, sizes = _WIDE * ~shapes.any(axis=0), np.full(len(shapes), priors.EFFECT**2)
        self.noise = (self._squares[-1, -1] + 1) / (self._freedom + 1)
        for _ in range(_STEPS):
            self._prior = fixed + sizes @ shapes + 1e-12
            used = self._used(-1, between)
            mean, doubt, evidence = self._solved(used, between)
            prior, own = self._prior[used], shapes[:, used]
            learned = (1 - np.diag(doubt) / prior).clip(1e-12)
            sizes *= (own @ (mean / prior) ** 2 / (own @ (learned / prior))).clip(0.01, 100)
            left = np.append(-mean, 1)
            cells = np.ix_(*[np.append(used, size)] * 2)
            spent = learned.sum() * self._freedom / (self._freedom + len(self._errors))
            self.noise = (left @ self._squares[cells] @ left + 1e-2) / max(self._freedom - spent, 1)
            self.noise += (self._freedom < 1) * 1.0
        evidence, residuals = (
            self._solved(used, between)[2],
            left @ self._terms[np.append(used, size)],
        )
        # No line is exact, so some curve is always left for the rows to rule out.
        least = np.zeros(len(shapes))
        slopes = mean[self._curved] * np.ptp(self._ranges[self._curved], axis=1)
        least[: 2 * len(self._curved) : 2] = (priors.MISFIT_SHARE * slopes / 2) ** 2
        self._prior = fixed + least @ shapes + 1e-12
        self.bends = evidence - self._solved(used, between)[2] > _BENDS
        """Whether the rows show any curve or product."""
        self._prior = fixed + np.maximum(least, sizes * self.bends) @ shapes + 1e-12
        uneven = (residuals**2 / self.noise - 1) * (1 - priors.MISFIT_SHARE)
        self._uneven = self._terms[:-1] * uneven @ self._terms[:-1].T * self._worth / self.noise
        self.fitted = self._terms[-1] - residuals
        """The rows' fitted values, less their batch's mean."""

    def drawn(
        self, causes: int, between: bool, count: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Given a mask of the causes: curves as [draw, cause, point], and products as [draw, pair].

        Without `between`, each curve is what is left beside its own best line.
        """
        used, found = self._used(causes, between), np.zeros((count, len(self._owners)))
        mean, doubt, _ = self._solved(used, between)
        middle = doubt + doubt @ self._uneven[np.ix_(used, used)] @ doubt
        found[:, used] = rng.multivariate_normal(mean, middle, count, "ignore", method="eigh")
        lines = found[:, : len(self._ranges)] * between
        tables = np.zeros((*lines.shape, GRID))
        for k, v in enumerate(self._curved):
            own = found[:, self._columns(k)]
            tables[:, v] = own @ _SINES.T
            lines[:, v] -= (
                own
                @ self._squares[v, self._columns(k)]
                / (self._squares[v, v] + 1e-9)
                * (not between)
            )
        return tables + lines[..., None] * np.linspace(
            self._ranges[:, 0], self._ranges[:, 1], GRID
        ).T, found[:, self._products]

    def _columns(self, curve: int) -> slice:
        start = len(self._ranges) + curve * len(_WAVES)
        return slice(start, start + len(_WAVES))

    def _used(self, causes: int, between: bool) -> Ints:
        matters = (self._owners & ~causes == 0) & ~(self._tilts & between)
        return np.flatnonzero(matters)

    def _solved(self, used: Ints, between: bool) -> tuple[Floats, Floats, float]:
        """The coefficients' mean and covariance, and the log marginal likelihood."""
        both = np.append(used, len(self._owners))
        means = self._means[both] / np.sqrt(self.noise * self._errors + self._offsets) * between
        squares = self._squares[np.ix_(both, both)] * self._worth / self.noise + means @ means.T
        root = np.sqrt(self._prior[used])
        factor = cho_factor(squares[:-1, :-1] * np.outer(root, root) + np.eye(len(used)))
        doubt = cho_solve(factor, np.eye(len(used))) * np.outer(root, root)
        mean = doubt @ squares[-1, :-1]
        return mean, doubt, float(mean @ squares[-1, :-1] / 2 - np.log(np.diag(factor[0])).sum())


def _waves(places: Floats) -> Floats:
    """As [wave, row], straight between the grid's points."""
    at = places.clip(0, 1) * (GRID - 1)
    below = np.minimum(at.astype(np.int64), GRID - 2)
    return (_SINES[below] + np.diff(_SINES, axis=0)[below] * (at - below)[:, None]).T
