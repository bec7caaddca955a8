"""A forcing that did not take tests nothing, so its rows count as observed."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model.priors import JEFFREYS, ODD_FORCING


def failed_forcings(data: Dataset) -> list[tuple[int, str]]:
    """Each condition, by its place, and variable that most probably kept its observed law there.

    Otherwise the states were drawn evenly, or by a law of their own. A named state is believed.
    """

    def counts(name: str, rows: NDArray[np.bool_]) -> NDArray:
        codes = data.codes[data.index(name), rows]
        return np.bincount(codes + 1, minlength=len(data.states[name]) + 1)[1:]

    def log_beta(counts: NDArray) -> float:
        alphas = counts + JEFFREYS
        return sum(map(math.lgamma, alphas)) - math.lgamma(alphas.sum())

    failed: list[tuple[int, str]] = []
    observed = np.array([each.is_control for each in data.conditions])[data.condition_of_row]
    for place, condition in enumerate(data.conditions):
        for name in (name for name, level in condition.do if level is None):
            before, now = counts(name, observed), counts(name, data.condition_of_row == place)
            same = log_beta(before + now) - log_beta(before)
            own = log_beta(now) - log_beta(0 * now)
            even = -now.sum() * math.log(len(now)) + math.log(1 / ODD_FORCING - 2)
            failed += [(place, name)] * bool(observed.any() and same > max(own, even))
    return failed


def as_taken(data: Dataset) -> Dataset:
    """The same rows, with only the forcings that took."""
    if not (failed := failed_forcings(data)):
        return data
    conditions = [
        replace(each, do=tuple(pair for pair in each.do if (place, pair[0]) not in failed))
        for place, each in enumerate(data.conditions)
    ]
    rows = data.condition_of_row
    return Dataset(data.states, data.codes, conditions, rows, (), data._source, data._picked)
