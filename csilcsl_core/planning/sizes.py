"""What an experiment's rows are worth, as independent rows at the full dose.

Rows of one unit repeat each other: m rows with an intraclass correlation ρ count as
m / (1 + (m − 1)ρ), which is Kish's design effect. And what a shift teaches goes with its square, so
a dose that gives half the full response counts as a quarter of its rows.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from csilcsl_core.data.coding.numerals import number
from csilcsl_core.data.conditions import Condition
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.data.experiment import Experiment
from csilcsl_core.data.menu import intended_state
from csilcsl_core.data.treatments import rows_per_unit, units_of
from csilcsl_core.model.batches import Floats, Ints
from csilcsl_core.model.replicates import as_typed
from csilcsl_core.model.responses import Responses


def effective_rows(
    experiments: Sequence[Experiment], data: Dataset, names: Sequence[str], batch_rows: int
) -> Ints:
    """As the variables `names` show it. An experiment that states no size has `batch_rows`."""
    rows = np.array([each.rows or batch_rows for each in experiments], np.int64)
    columns = [*map(data.index, names)]
    worth = rows * _strengths(experiments, data, columns) ** 2
    if data.unit_of_row is not None:
        per_unit = rows_per_unit(data)
        units = [units_of(each, n, per_unit) for each, n in zip(experiments, rows, strict=True)]
        worth /= 1 + (rows / units - 1).clip(0) * _intraclass_correlation(data, columns)
    return np.rint(worth).astype(np.int64).clip(np.minimum(rows, 2))


def _intraclass_correlation(data: Dataset, columns: list[int]) -> float:
    """The usual share of a variable's variance that lies between units. Unknown: all of it."""
    values, conditions = pd.DataFrame(data.values(columns).T), data.condition_of_row

    def centred(*keys: np.ndarray | None) -> pd.DataFrame:
        return values - values.groupby([*keys]).transform("mean")

    def variance(*keys: np.ndarray | None) -> pd.Series:
        return (centred(*keys) ** 2).sum() / (values.groupby([*keys]).count() - 1).clip(0).sum()

    if data.block_of_row is not None:
        values -= centred(conditions).groupby(data.block_of_row).transform("mean")
    shares = 1 - variance(conditions, data.unit_of_row) / variance(conditions)
    return float(shares.fillna(1).clip(0, 1).median())


def _strengths(experiments: Sequence[Experiment], data: Dataset, columns: list[int]) -> Floats:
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
        strengths[places] = _response_curve(data, columns, name, amounts)
    # Imagined rows know only a level's bin. Within it, the further from the usual, the stronger.
    for (name, _), series in levels.items():
        places, values = map(np.array, zip(*series, strict=True))
        column = [data.index(name)]
        free = data.values(column)[~data.forced_mask(column)]
        if len(series) > 1 and np.isfinite(free).any():
            distances = np.abs(values - np.nanmedian(free))
            strengths[places] = distances / distances.max() if distances.any() else 1
    return strengths


def _response_curve(data: Dataset, columns: list[int], treatment: str, amounts: Floats) -> Floats:
    """Emax, with the half dose that fits the responses so far best, or else a middling one."""
    doses = np.array([each.amount if each.name == treatment else 0 for each in as_typed(data)[0]])
    tried = doses[doses > 0]
    every = np.append(tried, amounts)
    half = np.exp(np.log(every).mean())
    if len(set(tried)) > 1:
        sizes = Responses(data, columns).table["size"].fillna(0).to_numpy().reshape(len(doses), -1)
        halves = np.geomspace(tried.min() / 10, tried.max() * 10, 60)
        shapes = tried / (tried + halves[:, None])
        explained = ((shapes @ sizes[doses > 0]) ** 2).sum(axis=1) / (shapes**2).sum(axis=1)
        half = halves[explained.argmax()] if explained.any() else half
    return amounts / (amounts + half) / (every.max() / (every.max() + half))
