"""The model's acyclic part, family by family, for the sums over graphs.

Without hidden causes, feedback or noisy readings, the model of `csilcsl_core.model` falls apart
into one regression for each variable. Within batches, its score is the same for graphs that
observation cannot tell apart. Between batches, each contrast is predicted from the slopes and then
updates them, unless a side effect explains it better.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model import priors
from csilcsl_core.model.batches import Floats
from csilcsl_core.model.laplace import factorise
from csilcsl_core.model.moments import Summary
from csilcsl_core.model.system import effective_rows
from csilcsl_core.support.kernels import kernel

from .association import correlations
from .batch_effects import BatchScorer
from .keys import PARENTS, Keys, child_of, size_of, unpack_masks
from .mixture import Mixture
from .score import Scorer

_RULED_OUT = 1e4  # nats
_MOST_TERMS = 48


@dataclass(frozen=True)
class Auto(Mixture):
    """Regressions for a table with real values, and else the mixture with batch effects."""

    by_lot: tuple[str, ...] = ()
    curved: bool = False  # whether a curve's fit counts, which may choose a direction wrongly
    along: tuple[tuple[int, int], ...] = ()  # the edges among the columns that may curve

    def scorer(self, data: Dataset, columns: Keys) -> Scorer:
        return (RegressionScorer if needs_the_model(data) else BatchScorer)(self, data, columns)

    def rows_for_search(self, data: Dataset) -> float:
        return math.inf if needs_the_model(data) else super().rows_for_search(data)

    def rows_for_sum(self, data: Dataset, columns: Sequence[int]) -> NDArray[np.bool_]:
        if needs_the_model(data):
            return np.ones(len(data), np.bool_)
        return super().rows_for_sum(data, columns)

    def association(self, data: Dataset) -> Callable[[int], NDArray]:
        return correlations(data) if needs_the_model(data) else super().association(data)


def needs_the_model(data: Dataset) -> bool:
    """Whether a table has real values, units, blocks or a treatment of unknown target."""
    is_designed = data.unit_of_row is not None or data.block_of_row is not None
    is_designed |= any(each.untargeted for each in data.conditions)
    return bool(len(data) and (data.real.any() or is_designed))


class _Sums(NamedTuple):
    variables: Keys  # of each term
    rows: Floats  # of each group
    covariances: Floats
    unseen: Keys  # masks of variables
    forced: Keys
    shifts: Floats  # [contrast, term, and then 1 for a batch's means]
    shared: Floats
    own: Floats
    moved: Keys  # the mask of what each contrast forces
    covariance: Floats
    side_effect: float


class RegressionScorer(Scorer):
    def __init__(self, score: Auto, data: Dataset, columns: Keys) -> None:
        super().__init__(score, data, columns)
        self.summary, graph = (
            Summary(data, columns, score.by_lot),
            np.zeros((len(columns),) * 2, bool),
        )
        for edge in score.along:
            graph[edge] = True
        moments = self.summary.straightened(graph) if score.along else self.summary.moments
        variables, groups, contrasts, covariance, links, arrows, coarse = moments[:7]
        contrasts = contrasts.thinned().drifting(1)
        bits = 1 << variables[: moments.nodes]
        rows = effective_rows(groups.rows)
        floor = np.eye(moments.nodes) / (1 + rows.sum())
        shifts = np.hstack([contrasts.shifts, contrasts.design, contrasts.batch[:, None] >= 0])
        # The quiet contrasts come first, and show where the baseline is.
        order = np.argsort(abs(contrasts.shifts).max(axis=1, initial=0), kind="stable")
        system = len(data.variables) - 1 + 4 * priors.NEIGHBOURS
        self._sums = _Sums(
            variables, rows, groups.covariance + floor, ~(groups.seen | groups.held) @ bits,
            groups.forced @ bits, shifts[order], contrasts.shared[order], contrasts.own[order],
            contrasts.forced[order] @ bits, covariance, priors.SIDE_EFFECTS / system,
        )  # fmt: skip
        self._curves, self._coarse = None, (bits @ (coarse > 0), coarse.max(initial=0))
        if score.curved and moments.nodes:
            squares, owners, worth = self.summary.shapes.curves()
            self._curves = (squares, owners, len(variables), worth) if worth else None
        self._credit = np.zeros((len(columns), len(columns)))
        np.add.at(self._credit, np.ix_(variables, variables[: moments.nodes]), links)
        self._credit = np.maximum(self._credit, self._credit.T)
        np.add.at(self._credit, np.ix_(variables, variables[: moments.nodes]), arrows)

    def log_likelihoods(self, keys: Keys) -> NDArray:
        children, (coarse, share) = child_of(keys), self._coarse
        found = _scores(children, keys & PARENTS, self._sums)
        if (own := coarse >> children & 1 == 1).any():
            within = self._sums._replace(shifts=self._sums.shifts[:0])
            fewer = within._replace(rows=within.rows * (1 - share))
            among = children[own], keys[own] & coarse
            found[own] += _scores(*among, fewer) - _scores(*among, within)
        if self._curves:
            _bend(children, keys & PARENTS, *self._curves, found)
        found += (unpack_masks(keys, len(self.columns)) * self._credit.T[children]).sum(axis=1)
        found -= _RULED_OUT * size_of(keys) * self.summary.columns.settings[children]
        return found[:, None]


def _scores(children: Keys, masks: Keys, sums: _Sums) -> Floats:
    found, size = np.zeros(len(children)), len(sums.variables) + 2
    room = np.empty(size, np.int64), np.empty((2, size, size)), np.empty((2, size))
    _score(children, masks, sums, *room, found)
    return found


@kernel
def _score(
    children: NDArray,
    masks: NDArray,
    sums: _Sums,
    terms: NDArray,
    squares: NDArray,
    vectors: NDArray,
    found: NDArray,
) -> None:
    nodes = len(sums.covariance)
    for f in range(len(children)):
        count, varying, child = 0, 0, -1
        for t, v in enumerate(sums.variables):
            if masks[f] >> v & 1:
                terms[count], count, varying = t, count + 1, varying + (t < nodes)
            if v == children[f] and t < nodes:
                child = t
        if child < 0:
            continue
        terms[count] = len(sums.variables)
        family, soft, is_forced = masks[f] | 1 << children[f], 0.0, False
        for forced in sums.forced:
            is_forced |= forced >> children[f] & 1 == 1
        if is_forced:
            soft = _within(child, family, 0, terms[:varying], sums, squares[0])
        found[f] = _within(child, family, 1 << children[f], terms[:varying], sums, squares[0])
        if is_forced:
            found[f] = np.logaddexp(found[f], soft + math.log(priors.SOFT_FORCING))
        found[f] += _between(child, varying, terms[: count + 1], sums, squares, vectors)


@kernel
def _bend(
    children: NDArray,
    masks: NDArray,
    squares: NDArray,
    owners: NDArray,
    straight: int,
    rows: float,
    found: NDArray,
) -> None:
    """Add what each family gains by its parents' shapes. The `straight` terms come first."""
    terms, factor = np.empty(len(owners) + 1, np.int64), np.empty((_MOST_TERMS, _MOST_TERMS))
    for f in range(len(children)):
        count, lines, child = 0, 0, 0
        for t, v in enumerate(owners):
            if v & masks[f] == v and count < _MOST_TERMS - 1:
                terms[count], count, lines = t, count + 1, lines + (t < straight)
            if v == 1 << children[f] and t < straight:
                child = t
        terms[count] = child
        for i in range(count + 1):
            for j in range(i + 1):
                factor[i, j] = squares[terms[i], terms[j]]
            factor[i, i] += 1e-6 * factor[i, i] + 1e-6
        factorise(factor, count + 1)
        gain, own = 0.0, 0.0
        for j in range(lines, count):
            own += factor[count, j] ** 2 / factor[count, count] ** 2
            if j == count - 1 or owners[terms[j]] != owners[terms[j + 1]]:
                gain, own = gain + max(rows * math.log1p(own) / 2 - math.log(rows) * 1.5, 0), 0.0
        found[f] += gain


@kernel
def _within(
    child: int, family: int, cut: int, parents: NDArray, sums: _Sums, factor: NDArray
) -> float:
    """The parents' gain, on the groups that show them all. It leaves their Cholesky factor."""
    count, rows = len(parents), 0.0
    for i in range(count + 1):
        for j in range(i + 1):
            factor[i, j] = 1e-3 * (i == j)
    for g in range(len(sums.rows)):
        if not (family & sums.unseen[g] or sums.forced[g] & cut):
            rows += sums.rows[g]
            for i in range(count + 1):
                own = sums.covariances[g, parents[i] if i < count else child]
                for j in range(i + 1):
                    factor[i, j] += sums.rows[g] * own[parents[j] if j < count else child]
    before = factor[count, count]
    factorise(factor, count + 1)
    gain = rows * math.log(before / factor[count, count] ** 2)
    factor[count, count] = (factor[count, count] ** 2 + 1) / (rows + 1)
    return (gain - count * math.log1p(rows * priors.EFFECT**2)) / 2


@kernel
def _between(
    child: int, varying: int, terms: NDArray, sums: _Sums, squares: NDArray, vectors: NDArray
) -> float:
    """The first `varying` of `terms` are nodes, and the last is the baseline.

    The slopes are kept in coordinates in which the doubt about them starts out as the identity.
    """
    factor, doubt, slopes, x = squares[0], squares[1], vectors[0], vectors[1]
    count, total, noise = len(terms), 0.0, factor[varying, varying]
    wide = priors.SHIFT**2
    for c in range(len(sums.shifts)):
        wide = max(
            wide, sums.shifts[c, child] ** 2 * (1 - (sums.moved[c] >> sums.variables[child] & 1))
        )
    for i in range(count):
        slopes[i] = factor[varying, i] if i < varying else 0.0
        for j in range(count):
            doubt[i, j] = (i == j) * (noise if i < varying else wide)
        if i < varying:  # The prior's rows.
            doubt[i, i] = min(noise, factor[i, i] ** 2)
    for c in range(len(sums.shifts)):
        if sums.moved[c] >> sums.variables[child] & 1:
            continue
        error, variance = sums.shifts[c, child], noise * sums.shared[c] + sums.own[c, child]
        for i in range(count):
            x[i] = sums.shifts[c, terms[i]]
            for j in range(i if i < varying else 0):
                x[i] -= factor[i, j] * x[j]
            if i < varying:
                x[i] /= factor[i, i]
                variance += (factor[varying, i] / factor[i, i]) ** 2 * min(
                    sums.own[c, terms[i]], wide
                )
            error -= slopes[i] * x[i]
        spread, pull = variance, doubt[count]
        for i in range(count):
            pull[i] = 0
            for j in range(count):
                pull[i] += doubt[i, j] * x[j]
            spread += pull[i] * x[i]
        regular = math.exp(-error * error / spread / 2) * math.sqrt(variance / spread)
        hit = sums.side_effect * math.sqrt(variance / (wide + spread))
        total += math.log(regular + hit)
        if regular > hit:
            for i in range(count):
                slopes[i] += pull[i] * error / spread
                for j in range(count):
                    doubt[i, j] -= pull[i] * pull[j] / spread
    return total
