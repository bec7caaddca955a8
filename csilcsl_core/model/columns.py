"""Some columns of a table as the model's numbers: on their scales, in spreads, and complete."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander

from csilcsl_core.data.coding.numerals import number
from csilcsl_core.data.conditions import Condition
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.screens.focus import Focus

from . import priors
from .batches import (
    MANY_ROWS,
    Batches,
    Flags,
    Floats,
    Ints,
    design,
    levelled,
    robust_scores,
    unrest,
)
from .blocks import Blocks
from .gaps import completed
from .knockouts import Knockouts, adjusted, agreement
from .mechanisms import Mechanism
from .mechanisms.count import count_scale, counting_noise
from .mechanisms.label import MOST_STATES, Label, common_states
from .mechanisms.real import AS_READ, Real, best_scales, codes_for_missing, glitches, outliers
from .pairing import Pairing
from .units import Units, filled_within

ROWS_TO_CHOOSE = 3000  # scales and shapes are chosen on so many
_ROWS_FOR_A_SCALE = 100


class Columns(NamedTuple):
    """A node is one term. A setting has a term for each level but its commonest, if it has few."""

    batches: Batches
    rows: Ints  # of the dataset, in the batches' order
    values: Floats  # [variable, row], as read. Counts are over their sizes.
    settings: Flags
    variable: Ints  # of each term. The nodes come first.
    terms: Floats  # [term, row], with each gap's expectation in its place
    gaps: Flags
    calm: Flags  # the rows that are no glitch
    doubt: dict[int, Floats]  # by batch: what the gaps add to the terms' sums of products
    mechanisms: list[Mechanism]  # of each term
    origins: Floats  # a term is (score − origin) / spread
    spreads: Floats
    reference: int  # the batch that the others are set against
    units: Units | None
    worth: float  # the share of the rows' degrees of freedom that units and blocks leave
    errors: Floats  # [node, batch]: the variance of a mean of complete rows
    exposure: Floats  # how much of the drift each batch's mean has
    knockouts: Knockouts | None
    treatments: list[Condition]  # of each batch

    @classmethod
    def of(cls, data: Dataset, columns: Ints, by_lot: Collection[str] = ()) -> "Columns":
        data, kept, covariates, state = Focus.of(data, columns)
        batches, rows, values, settings = design(data, columns, by_lot)
        counts, genes = data.counts[columns] & ~settings, data._is_gene[columns] & ~settings
        sizes = 1.0 if data.size_of_row is None else data.size_of_row[rows]
        values[counts] = np.where(values[counts] < 0, np.nan, values[counts]) / sizes
        numbers = np.array([is_numeric(data, column) for column in columns])
        measured, sides = data.real[columns] & ~settings & ~genes, data.censored(columns)[:, rows]
        coded = codes_for_missing(values[measured]) & (sides[measured] == 0)
        values[measured] = np.where(coded, np.nan, values[measured])
        treatments = [data.conditions[c] for c in batches.condition]
        treated = np.array([not each.is_control for each in treatments])
        reference = int(np.lexsort((-batches.sizes, treated, batches.forced.any(axis=0)))[0])
        nodes = np.flatnonzero(~settings)
        given = [
            (v, mechanism)
            for v in np.flatnonzero(settings)
            for mechanism in _setting(values[v], numbers[v])
        ]
        terms = np.array([each.scores(values[v]) for v, each in given]).reshape(-1, values.shape[1])
        known = {
            k: count_scale(values[v]) if counts[v] else Real.forms(values[v])[AS_READ]
            for k, v in enumerate(nodes)
            if genes[v]
        }
        own = _mechanisms(values[nodes], numbers[nodes], measured[nodes], terms, batches, known)
        scores = [each.scores(values[v]) for v, each in zip(nodes, own, strict=True)]
        terms, variable = np.vstack([*scores, terms]), np.append(nodes, [v for v, _ in given])
        variable, n = variable.astype(np.int64), len(nodes)
        real, sides = np.flatnonzero(measured[nodes]), sides[variable] * measured[variable, None]
        terms[real] = np.where(
            outliers(terms[real], batches) & (sides[real] == 0), np.nan, terms[real]
        )
        squares: Floats = np.zeros(len(terms))
        blocks = units = None
        if data.block_of_row is not None:
            blocks = Blocks(data.block_of_row[rows], batches, reference)
            terms, squares = blocks.removed(terms)
        stayed = np.zeros((n, len(batches.sizes)))
        if known and len(covariates) + len(state):
            others = np.vstack([covariates, state])[:, rows]
            others, cut = blocks.removed(others)[0] if blocks else others, len(covariates)
            terms[[*known]], stayed[[*known]] = adjusted(
                terms[[*known]], others[:cut], others[cut:], batches, reference
            )
        if data.unit_of_row is not None:
            terms = filled_within(terms, data.unit_of_row[rows], batches)
        origins, spreads = _standards(terms, n, batches, reference)
        if data.is_screen:  # A rare gene may not show in the controls at all.
            spreads[[*known]] = np.nanstd(batches.centred(terms[[*known]]), axis=1).clip(1e-9)
        terms = (terms - origins[:, None]) / spreads[:, None]
        filled, doubt = completed(terms, sides, batches)
        calm, paired = ~glitches(filled, measured[variable], batches), None
        if data.unit_of_row is not None and np.bincount(data.unit_of_row[rows]).max() > 1:
            if pairing := Pairing.of(data.unit_of_row[rows], batches, blocks):
                means, paired = pairing.fitted(filled[:n], np.array([reference]))
                moves = means - batches.means(filled[:n])
                filled[:n] += batches.spread(moves - moves[:, [reference]])
            units = Units(data.unit_of_row[rows], batches, filled, n, blocks)
        worth, errors, exposure = _precision(
            batches, units, paired, blocks, (squares / spreads**2)[:n]
        )
        # Of a mean of values past a limit, little more is known than its side.
        errors += (batches.means(1.0 * (sides[:n] != 0)) * priors.SHIFT / 2) ** 2
        knockouts = None
        if data.is_screen:
            noise = np.zeros(n)
            noise[counts[nodes]] = np.nanmean(counting_noise(values[counts], sizes), axis=1)
            errors += stayed / spreads[:n, None] ** 2 / batches.sizes
            guides = None if data.guide_of_row is None else data.guide_of_row[rows]
            aimed = batches.forced[nodes].T
            agreed = agreement(filled[:n], aimed, guides, batches, reference)
            knockouts = Knockouts(genes[nodes], noise / spreads[:n] ** 2, aimed, agreed)
        return cls(
            batches, kept[rows], values, settings, variable, filled, np.isnan(terms),
            calm, doubt, [*own, *(each for _, each in given)], origins, spreads,
            reference, units, worth, errors, exposure, knockouts, treatments,
        )  # fmt: skip

    @property
    def nodes(self) -> int:
        return int((~self.settings).sum())

    @property
    def genes(self) -> Flags:
        """Which nodes are a screen's transcripts."""
        return self.knockouts.is_gene if self.knockouts else np.zeros(self.nodes, np.bool_)

    def readings(self, term: int, values: Floats) -> Floats:
        """A term's values in the column's own units. Labels are the numbers of their states."""
        return self.mechanisms[term].readings(self.origins[term] + self.spreads[term] * values)

    def bends(self, term: int, rows: Ints | slice) -> Floats:
        return self.mechanisms[term].bends(self.readings(term, self.terms[term, rows]))

    def sample(self, among: Flags) -> tuple[Batches, Ints]:
        return self.batches.sample(levelled(self.batches.sizes * among, ROWS_TO_CHOOSE), self.terms)


def is_numeric(data: Dataset, column: int) -> bool:
    """Whether a variable's values are numbers, whether binned or few enough to be its states."""
    states = data.states[data.variables[column]]
    return bool(data.real[column] or np.isfinite([*map(number, states)]).all())


def _precision(
    batches: Batches,
    units: Units | None,
    paired: Floats | None,
    blocks: Blocks | None,
    squares: Floats,
) -> tuple[float, Floats, Floats]:
    """The last three fields of `Columns`. `squares` are those of the blocks' effects."""
    spent, extra = (blocks.freedom, blocks.errors) if blocks else (0, 0)
    worth = max(1 - spent / max(batches.starts[-1] - len(batches.sizes), 1), 1e-3)
    errors = np.tile((1 / batches.sizes + extra) / worth, (len(squares), 1))
    if units:
        worth, errors = units.worth, units.mean_errors if paired is None else paired[:, 0]
    if not blocks:
        return worth, errors, np.ones(len(batches.sizes))
    # Blocks differ as they are seen to, and drift stands in for one more of them.
    exposure = blocks.apart / (1 + spent)
    return (
        worth,
        errors + np.outer(squares * (spent + 3) / (spent + 1), exposure),
        np.sqrt(exposure),
    )


def _setting(values: Floats, is_number: bool) -> list[Mechanism]:
    levels = np.unique(values[~np.isnan(values)])
    if is_number and len(levels) > 2 * MOST_STATES:
        return [Real.forms(values)[AS_READ]]
    if is_number and len(levels) > MOST_STATES / 2:  # A dose series: a cubic in the ranks.
        return [Label(levels, own) for own in legvander(np.linspace(-1, 1, len(levels)), 3).T[1:]]
    states = common_states(values)
    return [Label(np.array([states[0], state]), np.arange(2.0)) for state in states[1:]]


def _mechanisms(
    values: Floats,
    numbers: Flags,
    real: Flags,
    given: Floats,
    batches: Batches,
    known: dict[int, Real],
) -> list[Mechanism]:
    # Another setting may change a reading's gain, and forcing its spread. So other batches choose.
    means = batches.means(given)
    usual = np.isclose(means, means[:, [batches.sizes.argmax()]], atol=0.2).all(axis=0)
    calm = batches.sizes * (usual & ~batches.forced.any(axis=0))
    sizes = calm if calm.sum() >= _ROWS_FOR_A_SCALE else batches.sizes
    some, rows = batches.sample(levelled(sizes, ROWS_TO_CHOOSE), values)
    forms = [Real.forms(x) for x in values[real]]
    read = values[real][:, rows]
    read[:, glitches(robust_scores(read), real[real], some)] = np.nan
    scaled = iter(best_scales(forms, read, given[:, rows], some))
    few = [
        known[v].scores(x)[None] if v in known else x == common_states(x)[:, None]
        for v, x in zip(np.flatnonzero(~real).tolist(), values[~real][:, rows], strict=True)
    ]
    others = [np.arcsinh(robust_scores(values[real][:, rows])), given[:, rows], *few]
    owner = np.repeat([-1, -1, *np.flatnonzero(~real)], [*map(len, others)])
    centred = np.nan_to_num(some.centred(np.vstack(others)))
    centred /= centred.std(axis=1, keepdims=True) + 1e-9

    def mechanism(v: int) -> Mechanism:
        if real[v] or v in known:
            return known.get(v) or next(scaled)
        if numbers[v] and len(np.unique(values[v])) > MOST_STATES / 2:
            return Real.forms(values[v])[AS_READ]
        return Label.fitted(values[v], rows, centred[owner != v])

    return [*map(mechanism, range(len(values)))]


def _standards(
    terms: Floats, nodes: int, batches: Batches, reference: int
) -> tuple[Floats, Floats]:
    """Each term's origin and spread. A node's spread is taken where the settings stay put."""
    means = batches.means(terms)
    first = np.where(
        np.isnan(means), -1, batches.sizes + (np.arange(means.shape[1]) == reference) * 1e9
    )
    origins = np.nan_to_num(np.take_along_axis(means, first.argmax(axis=1)[:, None], 1)[:, 0])
    left = batches.centred(terms)
    if (given := np.nan_to_num(left[nodes:])).any():
        left[:nodes] -= (
            np.nan_to_num(left[:nodes]) @ given.T @ np.linalg.pinv(given @ given.T) @ given
        )
    variances, freedom = batches.variances(left)
    # Another batch may have had the gain turned up, or have been restless.
    trusted = (freedom[:, [reference]] < MANY_ROWS) | (np.arange(means.shape[1]) == reference)
    weights = np.where(trusted, 1, 1e-6) * batches.varies(terms) * freedom + 1e-300
    middle = np.quantile(
        variances, 0.5, axis=1, keepdims=True, weights=weights, method="inverted_cdf"
    )
    weights *= unrest(variances / middle.clip(1e-150), freedom) == 1
    within = np.average(variances, axis=1, weights=weights)
    overall = np.nansum((terms - origins[:, None]) ** 2, axis=1) / (~np.isnan(terms)).sum(
        axis=1
    ).clip(1)
    spreads = np.sqrt(np.where(within > 1e-12 * overall, within, overall))
    spreads[nodes:] = np.sqrt(np.maximum(overall[nodes:], 1))
    return origins, np.where(spreads > 1e-9, spreads, 1)
