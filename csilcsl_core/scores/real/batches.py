"""The rows in batches, and how much each batch's rows weigh.

Rows of one batch share their drift, so they are compared with each other. A condition of very few
rows has nothing to compare within, and joins the others that force the same variables.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.keys import Keys

# However many rows there are, they count as no more than this. A partial correlation under about
# 0.06 then makes no edge: on real data, a model's misfit leaves that much.
MOST_WEIGHT = 4000
_MOST_ROWS = 30_000  # more would hardly sharpen the sums, at that weight
_FEWEST_ROWS = 4
_UNUSUAL = 3.5  # robust standard deviations


class Batches(NamedTuple):
    """Batch b has the rows `rows[starts[b]:starts[b + 1]]`. Arrays of values follow `rows`."""

    rows: Keys
    starts: Keys
    condition: Keys  # one of the dataset's conditions that each batch is drawn from
    forced: NDArray[np.bool_]  # [variable, batch]

    @classmethod
    def of(cls, data: Dataset, columns: Keys, values: Floats) -> "Batches":
        """`values` are those of `columns`, as [variable, row of the dataset]."""
        place = {data.variables[column]: v for v, column in enumerate(columns)}
        of_row = data.condition_of_row
        alone = np.bincount(of_row, minlength=len(data.conditions)) >= _FEWEST_ROWS
        if not alone[of_row].all():
            # Something happened in these, which the quiet ones are there to show.
            unusual = (abs(robust_scores(values[data.real[columns]])) > _UNUSUAL).any(axis=0)
            alone[of_row[unusual]] = True
        numbers: dict[object, int] = {}
        kinds = (tuple(pair for pair in each.do if pair[0] in place) for each in data.conditions)
        joined = [
            numbers.setdefault(c if alone[c] else k, len(numbers)) for c, k in enumerate(kinds)
        ]
        batch = np.unique(np.array(joined, np.int64)[of_row], return_inverse=True)[1]
        rows, sizes = np.argsort(batch, kind="stable"), np.bincount(batch)
        starts = np.cumsum([0, *sizes], dtype=np.int64)
        condition = of_row[rows[starts[:-1]]].astype(np.int64)
        forced = np.zeros((len(columns), len(condition)), np.bool_)
        for b, c in enumerate(condition):
            forced[[place[name] for name in data.conditions[c].forced if name in place], b] = True
        whole = cls(rows, starts, condition, forced)
        kept = levelled(sizes, _MOST_ROWS)
        # The others are set against the reference, so it keeps more.
        kept[whole.reference] = max(kept[whole.reference], MOST_WEIGHT)
        return whole.thinned(kept)[0]

    def thinned(self, sizes: NDArray) -> tuple["Batches", Keys]:
        """With at most these numbers of rows, evenly spaced, and where they are in `rows`."""
        kept = np.minimum(np.ceil(sizes), self.sizes).astype(np.int64)
        starts = np.append(0, kept.cumsum())
        batch = np.repeat(np.arange(len(kept)), kept)
        steps = (np.arange(starts[-1]) - starts[batch]) * self.sizes[batch] // kept[batch]
        places, some = self.starts[batch] + steps, kept > 0
        return Batches(
            self.rows[places], np.unique(starts), self.condition[some], self.forced[:, some]
        ), places

    @property
    def sizes(self) -> Keys:
        return np.diff(self.starts)

    @property
    def of_row(self) -> Keys:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @property
    def forcing(self) -> NDArray[np.bool_]:
        """Which batches force any of the variables."""
        return self.forced.sum(axis=0) > 0

    @property
    def reference(self) -> int:
        """The batch that the others are set against: the largest of those that force least."""
        return int(np.lexsort((-self.sizes, self.forcing))[0])

    @property
    def weights(self) -> Floats:
        """What one row of each batch counts for. Large batches give way first."""
        freedom = np.maximum(self.sizes - 1, 1)
        total = float(freedom.sum())
        return levelled(freedom, total / (1 + (total / MOST_WEIGHT) ** 4) ** 0.25) / freedom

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


def levelled(sizes: NDArray, total: float) -> Floats:
    """`sizes` with the largest cut to one level, so that they sum to `total`.

    >>> levelled(np.array([10, 100, 50]), 90).tolist()
    [10.0, 40.0, 40.0]
    """
    ascending = np.sort(sizes)
    below = ascending.cumsum() - ascending
    return np.minimum(sizes, ((total - below) / np.arange(len(sizes), 0, -1)).max())


def quantiles(values: Floats, shares: list[float]) -> Floats:
    """As [share, variable, 1], over the values that are there. Far faster than `nanquantile`."""
    ordered = np.sort(values[:, :: max(1, values.shape[1] // 4000)], axis=1)
    last = np.maximum((~np.isnan(ordered)).sum(axis=1) - 1, 0)
    places = np.rint(np.outer(last, shares)).astype(int)
    return np.nan_to_num(np.take_along_axis(ordered, places, axis=1)).T[:, :, None]


def robust_scores(values: Floats) -> Floats:
    """Each variable less its median, in units that outliers do not stretch."""
    lowest, low, median, high, highest = quantiles(values, [0, 0.16, 0.5, 0.84, 1])
    scale = np.where(high > low, (high - low) / 2, (highest - lowest) / 2)
    return (values - median) / np.where(scale > 0, scale, 1)
