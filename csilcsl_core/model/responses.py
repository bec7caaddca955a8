"""What moved under each condition: the model's means, set against the control's.

`replicates.py` reduces the rows to sums, `sums.py` gives each mean its error, and `drift.py` holds
it against the baseline. A treatment that was run beside a control is compared with that one.
"""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from csilcsl_core import progress
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.support.discoveries import q_values

from . import priors
from .batches import MANY_ROWS, ROWS_FOR_A_SPREAD, Flags, Floats
from .drift import LEVEL, Departures, Means, departures, treatment_numbers
from .mechanisms.real import Real
from .replicates import Replicates, Terms, as_typed
from .sums import Sums, tails_of

# The part of a p-value's allowance that goes to the spread. The rest goes to the mean.
SPREAD_SHARE = 0.2
_COLUMNS_AT_ONCE = 40
_CLOSE = 5
_known: "WeakKeyDictionary[Dataset, Responses]" = WeakKeyDictionary()


class Responses:
    """Of rows under two conditions or more. `table` is by `batch`, and `column` of the dataset."""

    @classmethod
    def of(cls, data: Dataset) -> "Responses":
        """Worked out once, for a round's notes, the checks and every front end."""
        if data not in _known:
            _known[data] = cls(data)
        return _known[data]

    def __init__(self, data: Dataset, columns: Sequence[int] | None = None) -> None:
        """Of all columns, or of some. Those alone then show how far batches drift."""
        design, parts, scales = Replicates(data), [], list[Real]()
        columns = range(len(data.variables)) if columns is None else sorted(columns)
        forced = design.forced[:, columns]
        for first in range(0, len(columns), _COLUMNS_AT_ONCE):
            progress.report("Finding what moved", first / len(columns))
            part, own = design.terms(np.array(columns[first : first + _COLUMNS_AT_ONCE]))
            parts.append(part)
            scales += own
        terms = Terms._make(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
        tests = _Tests(design, terms, scales)
        cells = tests.among(np.ones(len(design.numbers), np.bool_), 0)
        for k, reference in enumerate(design.references):
            beside = design.group == design.group[reference]
            treated = beside & ~design.control
            if design.control[reference] and treated.any() and not beside.all():
                for name, found in tests.among(beside, k).items():
                    cells[name][treated] = found[treated[beside]]
        # Of a variable's labels, the one that gained most is given, and the surest is tested.
        column = terms.column
        starts = np.flatnonzero(np.diff(column, prepend=-1))
        gains = np.split(np.nan_to_num(cells["shift"]), starts[1:], axis=1)
        gainer = np.array([each.argmax(axis=1) for each in gains]).T + starts
        least = np.fmin.reduceat(cells["p_value"], starts, axis=1)
        cells = {name: np.take_along_axis(each, gainer, axis=1) for name, each in cells.items()}
        cells["p_value"] = _of_a_share(least, 1 / np.bincount(column)[columns])
        # Whether a forcing took is asked beforehand, and pays nothing for the other questions.
        families = (np.where(own, cells["p_value"], np.nan) for own in (forced, ~forced))
        cells["q_value"] = np.fmin(*map(q_values, families))
        cells |= {"state": terms.state[gainer], "is_forced": forced}
        cells["number"], cells["column"] = np.broadcast_arrays(
            design.numbers[:, None], column[starts]
        )
        cells["batch"], order = design.places[:, None] + 0 * gainer, np.argsort(design.places)
        self.table = pd.DataFrame({name: each[order].ravel() for name, each in cells.items()})
        self._batches = design.places[design.shown.of_row]
        self._points = {column[t]: terms.points[:, t] for t in np.flatnonzero(terms.state == "")}

    def points(self, column: int) -> pd.Series:
        """Some replicates of a column of numbers, by their `batch`."""
        return pd.Series(self._points.get(column, np.nan), self._batches).dropna()


def seen_to_move(data: Dataset, names: Sequence[str]) -> dict[str, list[int]]:
    """For each variable, the conditions that force it, and under which the table has it move.

    The whole table takes long if it is wide, and the other columns can only decide a close call.
    """
    columns = [*map(data.index, names)]
    if len(as_typed(data)[0]) < 2 or not data.forced_mask(columns).any():
        return {name: [] for name in names}
    own = Responses(data, columns).table.query("is_forced")
    if own.groupby("column").q_value.min().between(LEVEL / _CLOSE, LEVEL * _CLOSE).any():
        own = Responses.of(data).table.query("is_forced")
    moved = own[own.q_value < LEVEL]
    return {name: moved.number[moved.column == data.index(name)].tolist() for name in names}


class _Tests:
    def __init__(self, design: Replicates, term: Terms, scales: list[Real]) -> None:
        self.design, self.term, self.scales = design, term, scales
        forced, tails = design.forced[:, term.column], tails_of(np.moveaxis(term.tails, -1, 0))
        means, spread = Sums(*term.sums).means(
            design.control, forced, term.tied, tails, design.spent
        )
        # A label needs no calibrating, so its share drifts half as much as a mean.
        self.steadiness = 1 + term.is_share * term.tied
        self.unit = spread / self.steadiness
        self.means = Means(
            means.value * self.steadiness,
            means.variance * self.steadiness**2,
            np.minimum(means.df, design.paired_df),
            forced,
            means.votes / np.bincount(term.column)[term.column],
        )

    def among(self, kept: Flags, k: int) -> dict[str, NDArray]:
        """These conditions by themselves, with the k-th reference."""
        design, term = self.design, self.term
        treatments = treatment_numbers(design.conditions)[kept]
        drifts = 1.0
        if len(set(design.group[kept])) == 1:
            # Two arms alone cannot show drift: it would look just like a response.
            can_show = len(set(treatments)) > 2 or (treatments < 0).sum() > 1
            drifts = priors.BATCH_EFFECT * (can_show and not design.blocks)
        # In a large screen of single replicates, most treatments are as good as controls.
        spare = design.batches.sizes[kept] == 1
        spare &= len(set(treatments[spare])) > MANY_ROWS
        unbalanced, apart = design.block_errors(design.references[k])
        factor = (term.pairing[k] + unbalanced[:, None])[kept]
        of_blocks = np.outer(apart[kept], term.block_squares / self.unit**2)
        means = Means._make([*(each[kept] for each in self.means[:4]), self.means.votes])
        variance = means.variance * factor + of_blocks
        # Few blocks tell little of how much blocks differ (Satterthwaite 1946).
        share, blocks = (
            of_blocks / variance.clip(1e-300),
            max(design.blocks.freedom, 1) if design.blocks else 1,
        )
        means = means._replace(
            variance=variance, df=1 / ((1 - share) ** 2 / means.df + share**2 / blocks)
        )
        found, sums = departures(means, treatments, drifts, spare), Sums(*term.sums[:, kept])
        shares = found.weight / found.weight.max(axis=0).clip(min=1e-300)
        by_lot = sums.permutation_p(shares, 1 / term.pairing[k].mean(axis=0).clip(max=1))
        of_mean = np.maximum(found.p_value, np.where(term.tied, by_lot, 0))
        cells = self._as_read(found, kept, factor)
        # Where only the permutation test doubts a shift, its interval must reach 0 too.
        cells["low"] = np.where(of_mean > LEVEL, np.minimum(cells["low"], 0), cells["low"])
        cells["high"] = np.where(of_mean > LEVEL, np.maximum(cells["high"], 0), cells["high"])
        spread = departures(self._spreads(kept), treatments, drifts, spare)
        of_mean = _of_a_share(of_mean, np.where(np.isnan(spread.p_value), 1, 1 - SPREAD_SHARE))
        of_spread = _of_a_share(spread.p_value, SPREAD_SHARE)
        return cells | {
            "p_value": np.fmin(of_mean, of_spread),
            "size": found.shift / self.steadiness,
            "spread": np.where(of_spread < of_mean, np.exp(spread.shift / 2), np.nan),
            "replicates": sums.rows,
            "censored": term.censored.sum(axis=0)[kept],
        }

    def _as_read(self, found: Departures, kept: Flags, factor: Floats) -> dict[str, NDArray]:
        """The plain means. Each has a part of the margin, on its scale (Zou and Donner 2008)."""
        count, mean, squares, _ = self.term.as_read[:, kept]
        # A long tail makes a mean less sure than the mean of the scores.
        least = 2 * np.sqrt(factor * squares / (count * (count - 1)).clip(min=1))
        # The more that lies past a limit, the less is known of how far.
        past = self.term.censored[:, kept]
        past = priors.SHIFT * past**2 / (1 - past).clip(min=1e-300)
        margins = found.margin * np.sqrt([found.own_part, 1 - found.own_part])
        of_baseline = found.of_baseline(mean), found.of_baseline(least**2, 2) ** 0.5
        sides = [(mean, least, past), (*of_baseline, np.array([*map(found.of_baseline, past)]))]
        reaches = []
        for (centre, least, past), margin in zip(sides, margins, strict=True):
            steps = (margin + np.where(past > 1e100, np.inf, past)) * self.unit
            steps[0] *= -1
            ends = np.empty(steps.shape)
            with np.errstate(over="ignore"):
                for t, scale in enumerate(self.scales):
                    ends[..., t] = scale.readings(scale.scores(centre[:, t]) + steps[..., t])
            ends = np.where(self.term.is_positive & np.isinf(ends), ends.clip(min=0), ends)
            reaches.append(np.maximum(abs(ends - centre), least))
        baseline, (below, above) = of_baseline[0], np.hypot(reaches[0], reaches[1][::-1])
        shift = np.where(found.shift == 0, 0, mean - baseline) + 0 * found.shift
        has_fold = self.term.is_positive & (baseline > 0) & (mean >= 0)
        return {
            **{"mean": mean, "baseline": baseline, "shift": shift},
            **{"low": shift - below, "high": shift + above},
            "fold": mean / np.where(has_fold, baseline, np.nan),
        }

    def _spreads(self, kept: Flags) -> Means:
        """Levene's figure, the mean distance from the mean, as twice its logarithm."""
        rows, mean, squares, _ = self.term.distances[:, kept]
        usable = (rows >= ROWS_FOR_A_SPREAD) & ~self.term.tied & (self.means.votes > 0)
        rows = np.where(usable & ~self.term.censored[:, kept].any(axis=0), rows, np.nan)
        mean = mean + self.unit / rows
        # A normal law's figure stands in while the rows are few.
        variance = (squares / mean**2 + MANY_ROWS * (np.pi / 2 - 1)) / (rows + MANY_ROWS)
        value = 2 * np.log(mean / self.unit - 0.25 / rows)
        forced, votes = self.means.forced[kept], self.means.votes
        return Means(value, 4 * variance / rows, rows + MANY_ROWS, forced, votes)


def _of_a_share(p_value: Floats, share: Floats | float) -> Floats:
    """Šidák's correction of a test that has this share of the allowance for error."""
    return -np.expm1(np.log1p(-p_value.clip(max=1 - 1e-16)) / share)
