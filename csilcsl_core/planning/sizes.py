"""What an experiment's rows are worth, as independent rows at the full dose.

Rows of one unit repeat each other: m rows with an intraclass correlation ρ count as
m / (1 + (m − 1)ρ), which is Kish's design effect. And what a shift teaches goes with its square, so
a dose that gives half the full response counts as a quarter of its rows.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from csilcsl_core.data.coding.numerals import number
from csilcsl_core.data.conditions import Condition
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.data.experiment import Experiment
from csilcsl_core.data.menu import intended_state
from csilcsl_core.data.treatments import rows_per_unit, units_of

Floats = NDArray[np.float64]


def effective_rows(
    experiments: Sequence[Experiment], data: Dataset, names: Sequence[str], batch_rows: int
) -> NDArray[np.int64]:
    """As the variables `names` show it. An experiment that states no size has `batch_rows`."""
    rows = np.array([each.rows or batch_rows for each in experiments], np.int64)
    worth = rows * _strengths(experiments, data, names) ** 2
    if data.unit_of_row is not None:
        per_unit = rows_per_unit(data)
        units = [units_of(each, n, per_unit) for each, n in zip(experiments, rows, strict=True)]
        worth /= 1 + (rows / units - 1).clip(0) * intraclass_correlation(data, names)
    return np.rint(worth).astype(np.int64).clip(np.minimum(rows, 2))


def intraclass_correlation(data: Dataset, names: Sequence[str]) -> float:
    """The usual share of a variable's variance that lies between units. Unknown: all of it."""
    assert data.unit_of_row is not None
    values = _within_blocks(data, names)
    conditions = data.condition_of_row
    shares = 1 - _variance(values, [conditions, data.unit_of_row]) / _variance(values, [conditions])
    return float(shares.fillna(1).clip(0, 1).median())


def _variance(values: pd.DataFrame, keys: list[NDArray[np.int32]]) -> pd.Series:
    groups = values.groupby([*keys])
    squares = ((values - groups.transform("mean")) ** 2).sum()
    return squares / (groups.count() - 1).clip(lower=0).sum()


def _within_blocks(data: Dataset, names: Sequence[str]) -> pd.DataFrame:
    """The readings less their block's shift, which is what is left beside their condition's."""
    values = pd.DataFrame(data.values([*map(data.index, names)]).T)
    if data.block_of_row is None:
        return values
    residuals = values - values.groupby(data.condition_of_row).transform("mean")
    return values - residuals.groupby(data.block_of_row).transform("mean")


def _strengths(experiments: Sequence[Experiment], data: Dataset, names: Sequence[str]) -> Floats:
    """Each experiment's response, as a share of the largest in its series."""
    strengths = np.ones(len(experiments))
    doses, levels = defaultdict(list), defaultdict(list)
    for place, each in enumerate(experiments):
        given = Condition(tuple(sorted(each.levels.items())), "", each.treatment, each.dose)
        if given.amount > 0:
            doses[given.name].append((place, given.amount))
        elif len(each.do) == 1:
            ((name, level),) = each.levels.items()
            if data.real[data.index(name)] and np.isfinite(value := number(level or "")):
                levels[name, intended_state(data, name, level)].append((place, value))
    for name, series in doses.items():
        places, amounts = map(np.array, zip(*series, strict=True))
        strengths[places] = _response_curve(data, names, name, amounts)
    # Imagined rows know only a level's bin. Within it, the further from the usual, the stronger.
    for (name, _), series in levels.items():
        places, values = map(np.array, zip(*series, strict=True))
        column = [data.index(name)]
        free = data.values(column)[~data.forced_mask(column)]
        if len(series) > 1 and np.isfinite(free).any():
            distances = np.abs(values - np.nanmedian(free))
            strengths[places] = distances / distances.max() if distances.any() else 1
    return strengths


def _response_curve(data: Dataset, names: Sequence[str], treatment: str, amounts: Floats) -> Floats:
    """Emax, with the half dose that fits the responses so far best, or else a middling one."""
    seen = np.array([c.amount if c.name == treatment else np.nan for c in data.conditions])
    seen[[each.is_control for each in data.conditions]] = 0
    dose_of_row = seen[data.condition_of_row]
    tried = np.unique(dose_of_row[dose_of_row > 0])
    every = np.append(tried, amounts)
    half = np.exp(np.log(every).mean())
    if len(np.unique(dose_of_row[dose_of_row >= 0])) > 2:
        values = _within_blocks(data, names)
        values /= np.sqrt(_variance(values, [data.condition_of_row]))
        values = values[dose_of_row >= 0].replace([-np.inf, np.inf], np.nan)
        groups = (values - values.mean()).groupby(dose_of_row[dose_of_row >= 0])
        sums, sizes = groups.sum().to_numpy(), groups.size()
        halves = np.geomspace(tried[0] / 10, tried[-1] * 10, 60)
        shapes = sizes.index.to_numpy() / (sizes.index.to_numpy() + halves[:, None])
        shapes -= np.average(shapes, axis=1, weights=sizes)[:, None]
        explained = ((shapes @ sums) ** 2).sum(axis=1) / (shapes**2 @ sizes.to_numpy())
        half = halves[explained.argmax()] if explained.any() else half
    return amounts / (amounts + half) / (every.max() / (every.max() + half))
