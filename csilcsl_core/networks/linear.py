"""A continuous network, in which each variable is a weighted sum of its parents plus noise:

    X = Σ_i w_i · parent_i + σ · ε,    ε ~ N(0, 1)

Those that this package makes give every variable mean 0 and variance 1. Otherwise variances grow
from cause to effect, and give the causal order away (Reisach, Seiler and Weichwald, 2021).
"""

import os
from collections.abc import Callable, Mapping, Sequence
from statistics import NormalDist
from typing import Any, BinaryIO, NoReturn

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from csilcsl_core import limits
from csilcsl_core.data.coding.columns import Coding
from csilcsl_core.data.coding.scheme import Scheme, code_table
from csilcsl_core.data.coding.table import Column, Table
from csilcsl_core.data.conditions import Condition
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.errors import InputError, real_number

from .checks import acyclic_graph
from .network import Forced, Network

Values = NDArray[np.float64]
Weights = Mapping[str, Mapping[str, float]]

LEVELS = ("low", "medium", "high")
# The mean and the standard deviation of a variable forced to each level, or with none named.
FORCING = {None: (-1.5, 1.0), "low": (-1.5, 0.1), "medium": (0.0, 0.1), "high": (1.5, 0.1)}
_THIRD = round(NormalDist().inv_cdf(2 / 3), 4)


class LinearNetwork(Network):
    """A `Network` of real values. Its states are the levels that a variable can be forced to.

    `weights` holds each variable's parents with their weights, and `noise` each one's σ.
    """

    continuous = True

    def __init__(
        self,
        weights: Weights,
        noise: Mapping[str, float],
        name: str = "network",
        description: str = "",
        *,
        hidden: str | Sequence[str] = (),
    ) -> None:
        parents = {variable: tuple(of_parent) for variable, of_parent in weights.items()}
        self._set_structure(dict.fromkeys(noise, LEVELS), parents, name, description, hidden)
        self._noise = {v: real_number(f"The noise of {v!r}", noise[v], 0, 1e6) for v in noise}
        self._weights = {
            v: {p: real_number(f"A weight of {v!r}", weights[v][p], -1e6, 1e6) for p in its_parents}
            for v, its_parents in self._parents.items()
        }

    def weights(self, name: str) -> dict[str, float]:
        """How far `name` rises when each of its parents rises by 1."""
        return dict(self._weights[self._known(name)])

    def noise(self, name: str) -> float:
        """The standard deviation of `name` when its parents are held still."""
        return self._noise[self._known(name)]

    def table(self, name: str) -> NoReturn:
        raise InputError(
            f"{self._name} is continuous, so it has no tables. Use weights(name) and noise(name)."
        )

    def save(self, file: str | os.PathLike[str] | BinaryIO) -> NoReturn:
        raise InputError(
            f"{self._name} is continuous, and a BIF file holds only tables. Save a study of it "
            "instead, which holds the network too."
        )

    def _sample(self, rows: int, forced: Forced, rng: np.random.Generator) -> Dataset:
        def draw(variable: str, values: Mapping[str, Values]) -> Values:
            if variable in forced:
                return rng.normal(*FORCING[forced[variable]], rows)
            pull = sum(weight * values[p] for p, weight in self._weights[variable].items())
            return pull + rng.normal(0, self._noise[variable], rows)

        return real_rows(self._drawn(draw), dict.fromkeys(self._variables, THIRDS), forced)

    def _drawn(self, draw: Callable[[str, Mapping[str, Values]], Values]) -> dict[str, Values]:
        """The visible variables' values, each drawn given those of its parents."""
        values: dict[str, Values] = {}
        for variable in self._order:
            values[variable] = draw(variable, values)
        return {variable: values[variable] for variable in self._variables}

    def _numbers(self) -> tuple[Any, ...]:
        return self._weights, self._noise


THIRDS = (-_THIRD, _THIRD)
"""The cut points that give each level a third of a standard normal variable."""


def real_rows(
    readings: Mapping[str, Values], cuts: Mapping[str, tuple[float, ...]], forced: Forced
) -> Dataset:
    """One batch, with its values as read. Joined to others, it stays a condition of its own."""
    columns = {name: Column.of_numbers(values) for name, values in readings.items()}
    rows = len(next(iter(readings.values())))
    table = Table(columns, (Condition(tuple(sorted(forced.items()))),), np.zeros(rows, np.int32))
    coded = code_table(table, Scheme({name: Coding(LEVELS, cuts[name]) for name in readings}))
    # The notes are advice on a user's file, and these rows come from none.
    return Dataset(*coded._replace(notes=[]))


Equation = Callable[[str, Values, Values], tuple[Values, float]]
"""From a variable's name, and its parents' covariances and former scales, to its weights and σ."""


def standardised(
    parents: Mapping[str, Sequence[str]], equation: Equation
) -> tuple[Weights, dict[str, float]]:
    """The weights and noise of a network in which every variable has variance 1.

    Parents first, each variable gets its equation and is divided by its standard deviation.
    """
    if len(parents) > limits.MAX_CONTINUOUS_VARIABLES:
        raise InputError(
            f"A continuous network may have {limits.MAX_CONTINUOUS_VARIABLES:,} variables at most."
        )
    place = {variable: number for number, variable in enumerate(parents)}
    covariance, scales = np.eye(len(place)), np.ones(len(place))
    weights, noise = {}, {}
    graph = acyclic_graph({variable: tuple(each) for variable, each in parents.items()})
    for variable in nx.lexicographical_topological_sort(graph, place.get):
        own, causes = place[variable], [place[parent] for parent in parents[variable]]
        among = covariance[np.ix_(causes, causes)]
        slopes, sigma = equation(variable, among, scales[causes])
        scales[own] = scale = float(np.sqrt(slopes @ among @ slopes + sigma**2))
        covariance[own] = covariance[:, own] = slopes @ covariance[causes] / scale
        covariance[own, own] = 1
        weights[variable] = dict(zip(parents[variable], (slopes / scale).tolist(), strict=True))
        noise[variable] = sigma / scale
    return weights, {variable: noise[variable] for variable in parents}
