"""The design of some columns: their rows in batches, what each batch forced, and the settings.

A batch is the rows of one condition in one file or round. They share their drift. A setting is a
variable that the experimenter chose, whether constant within a batch, drawn by lot or unbalanced.
It has no causes. Every other variable is a node of the system.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.coding.binning import height
from csilcsl_core.data.coding.numerals import number
from csilcsl_core.data.dataset import Dataset

Floats = NDArray[np.floating]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

FEW_ROWS = 4  # or units. A condition with fewer has nothing to compare within, and joins its like.
ROWS_FOR_A_SPREAD, MANY_ROWS = 10, 30  # to tell one at all, and to tell it well
MOST_STEPS = 40  # of a fit that goes on until it settles
_MOST_ROWS = 200_000


class Batches(NamedTuple):
    """Batch b has the columns `starts[b]:starts[b + 1]` of any array of values."""

    starts: Ints
    condition: Ints  # one of the dataset's conditions that each batch is drawn from
    forced: Flags  # [variable, batch]
    levels: Floats  # [variable, batch]: a stated label of a real variable, from -1 (low) to 1
    pooled: Flags  # whether it joins conditions of few rows

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    @property
    def of_row(self) -> Ints:
        return self.spread(np.arange(len(self.sizes)))

    def some(self, starts: Ints, kept: NDArray) -> "Batches":
        return Batches._make([starts, *(each[..., kept] for each in self[1:])])

    def rows(self, batch: int) -> slice:
        return slice(self.starts[batch], self.starts[batch + 1])

    def sums(self, values: NDArray) -> Floats:
        return np.add.reduceat(values, self.starts[:-1], axis=-1, dtype=np.float64)

    def means(self, values: Floats) -> Floats:
        """As [variable, batch], over the values that are there."""
        if not np.isnan(sums := self.sums(values)).any():
            return sums / self.sizes
        gaps = np.isnan(values)
        counts = self.sums(~gaps)
        return self.sums(np.where(gaps, 0, values)) / np.where(counts > 0, counts, np.nan)

    def spread(self, per_batch: NDArray) -> NDArray:
        """From a value for each batch to one for each row."""
        return np.repeat(per_batch, self.sizes, axis=-1)

    def centred(self, values: Floats) -> Floats:
        return values - self.spread(self.means(values))

    def variances(self, values: Floats) -> tuple[Floats, Floats]:
        """As [variable, batch], over the values that are there, and their degrees of freedom."""
        freedom = (self.sums(~np.isnan(values)) - 1).clip(0)
        return self.sums(np.nan_to_num(self.centred(values)) ** 2) / freedom.clip(1), freedom

    def varies(self, values: Floats) -> Flags:
        """As [variable, batch]."""
        ends = self.starts[:-1]
        return np.fmax.reduceat(values, ends, axis=1) > np.fmin.reduceat(values, ends, axis=1)

    def sample(self, sizes: NDArray, values: Floats | None = None) -> tuple["Batches", Ints]:
        """At most these numbers of rows, evenly spaced, and their places.

        Given `values`, the spacing follows those, so that the rows' order does not matter.
        """
        kept = np.minimum(np.ceil(sizes), self.sizes).astype(np.int64)
        starts, batch = np.append(0, kept.cumsum()), np.repeat(np.arange(len(kept)), kept)
        steps = (np.arange(starts[-1]) - starts[batch] + 0.5) * self.sizes[batch] / kept[batch]
        places, some = self.starts[batch] + steps.astype(np.int64), kept > 0
        if values is not None and len(places) < values.shape[1]:
            places = np.lexsort((np.sin(np.nansum(values, axis=0) * 1e3), self.of_row))[places]
        return self.some(np.unique(starts), some), places


def design(
    data: Dataset, columns: Ints, by_lot: Collection[str]
) -> tuple[Batches, Ints, Floats, Flags]:
    """The batches, their rows of `data`, their values, and which of `columns` are settings."""
    names, values = [data.variables[column] for column in columns], data.values(columns)
    place = {name: v for v, name in enumerate(names)}
    # Three doses may fall in one bin, and only the table as read has them apart.
    table = data if data.is_screen else data._as_read()[0]
    typed, typed_of_row = table.conditions, table.condition_of_row
    pairs = data.condition_of_row.astype(np.int64) * len(typed) + typed_of_row
    pairs, of_row = np.unique(pairs, return_inverse=True)
    forced, stated = np.zeros((len(names), len(pairs)), np.bool_), {}
    levels = np.full(forced.shape, np.nan)
    for b, (coded, read) in enumerate(zip(*np.divmod(pairs, len(typed)), strict=True)):
        for name, state in (pair for pair in data.conditions[coded].do if pair[0] in place):
            forced[place[name], b] = True
            if state and data.real[data.index(name)]:
                if np.isfinite(value := number(dict(typed[read].do).get(name) or "")):
                    stated[place[name], b] = value  # a stated number is the value
                else:
                    levels[place[name], b] = 2 * (height(state) or 0) - 1
    units = np.arange(len(data)) if data.unit_of_row is None else data.unit_of_row
    rows = np.lexsort((units, of_row))
    starts = np.append(0, np.bincount(of_row).cumsum())
    batches = Batches(starts, pairs // len(typed), forced, levels, np.zeros(len(pairs), np.bool_))
    values = values[:, rows]
    for (v, b), value in stated.items():
        values[v, batches.rows(b)] = value
    settings = _settings(batches, values) | np.isin(names, [*by_lot])
    batches = batches._replace(forced=forced & ~settings[:, None])
    new_unit = np.diff(units[rows], prepend=-1) != 0
    new_unit[batches.starts[:-1]] = True
    batches = batches._replace(pooled=batches.sums(new_unit) < FEW_ROWS)
    treatments = [
        data.conditions[c].untargeted * data.conditions[c].treatment for c in batches.condition
    ]
    batches, order = _pooled(batches, settings, np.unique(treatments, return_inverse=True)[1])
    batches, places = batches.sample(levelled(batches.sizes, _MOST_ROWS))
    return batches, rows[order[places]], values[:, order[places]], settings


def _settings(batches: Batches, values: Floats) -> Flags:
    """Those that keep one value unless they are forced, or one value in each batch.

    The first is the target, which may be an outcome that all rows of a batch share.
    """
    free = np.where(batches.spread(batches.forced), np.nan, values)
    one_value = ~(np.fmax.reduce(free, axis=1) > np.fmin.reduce(free, axis=1))
    freedom = (batches.sums(~np.isnan(values)) - 1).clip(0).sum(axis=1)
    freedom[0] *= batches.forced[0].any()
    return one_value | ~batches.varies(values).any(axis=1) & (freedom > FEW_ROWS)


def _pooled(batches: Batches, settings: Flags, treatments: Ints) -> tuple[Batches, Ints]:
    """With the small batches joined that are treated alike, and the rows' new order."""
    alone = np.where(batches.pooled, -1 - treatments, np.arange(len(batches.sizes)))
    kinds = np.vstack([alone, batches.forced, np.nan_to_num(batches.levels[~settings], nan=2)])
    _, first, joined = np.unique(kinds, axis=1, return_index=True, return_inverse=True)
    of_row = batches.spread(joined.ravel())
    starts = np.append(0, np.bincount(of_row).cumsum())
    return batches.some(starts, first), np.argsort(of_row, kind="stable")


def unrest(variances: Floats, freedom: Floats) -> Floats:
    """How many times these exceed 1, as far as that is clearly more than chance and misfit."""
    return np.maximum(variances / (2 + 4 * np.sqrt(2 / freedom.clip(1e-9))), 1)


def levelled(sizes: NDArray, total: float) -> Floats:
    """`sizes` with the largest cut to one level, so that they sum to `total`.

    >>> levelled(np.array([10, 100, 50]), 90).tolist()
    [10.0, 40.0, 40.0]
    """
    ascending = np.sort(sizes)
    below = ascending.cumsum() - ascending
    return np.minimum(sizes, ((total - below) / np.arange(len(sizes), 0, -1)).max())


def quantiles(values: Floats, shares: Collection[float]) -> Floats:
    """As [share, variable, 1], over the values that are there. Far faster than `nanquantile`."""
    ordered = np.sort(values, axis=1)
    last = np.maximum((~np.isnan(ordered)).sum(axis=1) - 1, 0)
    places = np.rint(np.outer(last, [*shares])).astype(int)
    return np.nan_to_num(np.take_along_axis(ordered, places, axis=1)).T[:, :, None]


def robust_scores(values: Floats) -> Floats:
    """Each variable less its median, in units that outliers do not stretch."""
    lowest, low, median, high, highest = quantiles(values, [0, 0.16, 0.5, 0.84, 1])
    scale = np.where(high > low, (high - low) / 2, (highest - lowest) / 2)
    return (values - median) / np.where(scale > 0, scale, 1)
