"""Imagined batches of real values. They are drawn from the joint model's own fits, and judge them.

A batch matters only through its means and its sums of products, so these are drawn in place of its
rows (Bartlett's decomposition), and the cost does not grow with its size.
"""

from functools import cache

import numpy as np
from scipy.special import softmax

from csilcsl_core.model import priors
from csilcsl_core.model.draws import Equations
from csilcsl_core.model.projection import Graphs
from csilcsl_core.model.system import Fit
from csilcsl_core.progress import report
from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.forcings import FREE, SPREAD, Forcings
from csilcsl_core.scores.keys import Keys
from csilcsl_core.search.joint import Joint
from csilcsl_core.search.moves import INTO, OUT_OF, SHARED

from .worlds import FAINT, WORLDS, Worlds

_MOST_FITS = 2 * WORLDS
_MOST_JUDGED = 12  # With more readings, any batch tells the few fits apart, and promises too much.


class SystemWorlds(Worlds):
    def __init__(self, joint: Joint, count: int, rng: np.random.Generator) -> None:
        self.count, self._joint, layout = count, joint, joint.layout
        rivals = [fit for chain in joint.chains for fit in chain.rivals]
        fits = [*_spaced(joint.fits), *_spaced(rivals)]
        cases = joint.cases[:, :, 0]
        related = cases[1:].sum(axis=0)
        self.watched = np.union1d([0], np.flatnonzero(related > FAINT))
        nearest = sorted(self.watched[1:], key=lambda v: -related[v])[: _MOST_JUDGED - 1]
        self._judged = np.flatnonzero(np.isin(joint.variables[: layout.nodes], [0, *nearest]))
        if not fits:
            self._cases, self._weights = np.zeros((1, 1, len(self.watched))), np.ones(1)
            self._true = np.zeros(count, np.int64)
            return
        times = max(_MOST_FITS // len(fits), 1)
        graphs = Graphs.drawn(layout, fits, times, rng)
        values = np.repeat([fit.values for fit in fits], times, axis=0)
        self._equations = Equations.of(layout, values, graphs.mirrors)
        self._totals, own = self._equations.totals, joint.cases_of(graphs)[:, self.watched, 0]
        ways = own & ~np.uint8(SHARED)
        self._cases = 1.0 * np.array(
            [ways == INTO, ways == OUT_OF, own == SHARED, ways == INTO | OUT_OF]
        )
        chances = [cases[[bit, bit | SHARED]].sum(axis=0) for bit in (INTO, OUT_OF)]
        chances += [cases[SHARED], cases[INTO | OUT_OF]]
        self._weights = _raked(self._cases, np.array(chances)[:, self.watched])
        strata = (rng.permutation(count) + rng.random()) / count
        self._true = np.searchsorted(self._weights.cumsum(), strata).clip(max=len(values) - 1)
        self._soft = np.mean([fit.soft.sum() for fit in fits]) > len(layout.softenable) / 2
        self._level = cache(self._terms_at)

    def answers(
        self, forcings: Forcings, rng: np.random.Generator, count: int | None = None
    ) -> Floats:
        true, seed = self._true[:count], rng.integers(2**63)
        found = np.zeros((len(true), len(forcings.rows), len(self._weights)))
        levels = np.where(self._joint.inside, forcings.levels, FREE)
        for k, rows in enumerate(forcings.rows.tolist() if len(self._judged) else ()):
            report("Weighing experiments", k / len(levels))
            # The same random numbers for each experiment make their differences sharp.
            found[:, k] = self._answer(levels[k], rows, true, np.random.default_rng(seed))
        return found

    def _updated(self, evidence: Floats) -> Floats:
        return softmax(evidence + np.log(self._weights), axis=1)

    def _answer(self, levels: Keys, rows: int, true: Keys, rng: np.random.Generator) -> Floats:
        joint, nodes = self._joint, self._joint.layout.nodes
        terms = np.flatnonzero(levels[joint.variables] != FREE)
        laws = [self._level(t, int(levels[joint.variables[t]])) for t in terms.tolist()]
        (means, spreads), is_node = np.reshape(laws, (-1, 2)).T, terms < nodes
        mean, covariance = self._equations.law(
            terms[is_node], means[is_node], spreads[is_node], self._soft, self._totals
        )
        pushed = means[~is_node] @ self._equations.inputs[:, terms[~is_node] - nodes]
        mean = mean + (pushed[:, None] @ self._totals)[:, 0]
        seen = np.union1d(self._judged, terms[is_node])
        mean, covariance = mean[:, seen], covariance[:, seen[:, None], seen]
        # As in the fit, detail below a share of a spread is blurred.
        covariance += priors.MISFIT_SHARE**2 * np.eye(len(seen))
        within = _deviances(covariance, rows - 1, true, rng) / (1 + rows / priors.MISFIT_ROWS)
        drift = 2 * joint.drift[joint.nodes[seen]] ** 2 + (priors.MISFIT_SHARE * mean) ** 2
        errors = covariance / rows + drift[:, None] * np.eye(len(seen))
        noise = np.linalg.cholesky(errors[true]) @ rng.normal(size=(len(true), len(seen), 1))
        gaps = mean[true] + noise[..., 0] - mean[:, None]
        between = (gaps @ np.linalg.inv(errors) * gaps).sum(axis=2).T
        # A shift that a fit does not foresee may be a side effect.
        side_effect = np.log(priors.SIDE_EFFECTS / (joint.layout.rules.variables + 10) / 10)
        return np.logaddexp(-between / 2, side_effect - len(seen) / 2) - within / 2

    def _terms_at(self, term: int, level: int) -> tuple[float, float]:
        """The mean and the spread of a term of the system, in the rows that show this level."""
        joint, columns = self._joint, self._joint.summary.columns
        nodes, column = joint.layout.nodes, joint.search.columns[joint.variables[term]]
        term = joint.nodes[term] if term < nodes else term - nodes + columns.nodes
        if level == SPREAD:
            return -priors.SHIFT * (joint.data.real[column] or term >= columns.nodes), 1.0
        values = joint.data.values([column])[0, joint.data.codes[column] == level]
        scores = columns.mechanisms[term].scores(values[~np.isnan(values)])
        scores = (scores - columns.origins[term]) / columns.spreads[term]
        return (scores.mean(), scores.std()) if len(scores) else (priors.SHIFT, 0.0)


def _spaced(fits: list[Fit]) -> list[Fit]:
    distinct = [*{id(fit): fit for fit in fits}.values()]
    return distinct[:: len(distinct) // _MOST_FITS + 1]


def _raked(cases: Floats, chances: Floats) -> Floats:
    """Weights that give each pair's cases their chances, if some fit has them.

    This is raking (Deming and Stephan 1940).
    """
    cases = np.concatenate([cases, 1 - cases.sum(axis=0, keepdims=True)])
    chances = np.vstack([chances, 1 - chances.sum(axis=0)]).clip(1e-3)
    weights = np.ones(cases.shape[1])
    for pair in [*range(cases.shape[2])] * 10:
        own = cases[:, :, pair]
        weights *= chances[:, pair] / (own @ weights + 1e-300).clip(1e-12) @ own
    return weights / weights.sum()


def _deviances(covariances: np.ndarray, rows: int, true: Keys, rng: np.random.Generator) -> Floats:
    """Of centred rows drawn from each `true` covariance, under every one: [true, covariance]."""
    count, size = len(true), covariances.shape[-1]
    diagonal = np.arange(min(size, rows))
    factors = np.tril(rng.standard_normal((count, size, len(diagonal))))
    factors[:, diagonal, diagonal] = rng.chisquare(rows - diagonal, (count, len(diagonal))) ** 0.5
    factors = np.linalg.cholesky(covariances[true]) @ factors
    squares = np.tensordot(factors @ factors.mT, np.linalg.inv(covariances), ((1, 2), (1, 2)))
    return rows * np.linalg.slogdet(covariances)[1] + squares
