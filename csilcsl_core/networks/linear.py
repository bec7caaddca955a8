"""A continuous network, in which each variable is a weighted sum of its parents plus noise:

    X = Σ_i w_i · parent_i + σ · ε,    ε ~ N(0, 1)

The arcs may form loops, and a row is then the equilibrium of these equations: see `loops.py`.

Those that this package makes give every variable mean 0 and variance 1. Otherwise variances grow
from cause to effect, and give the causal order away (Reisach, Seiler and Weichwald, 2021).
"""

import os
from collections.abc import Callable, Mapping, Sequence
from statistics import NormalDist
from typing import Any, BinaryIO, NoReturn

import numpy as np

from csilcsl_core import limits
from csilcsl_core.data.coding.columns import Coding
from csilcsl_core.data.coding.scheme import Scheme, code_table
from csilcsl_core.data.coding.table import Column, Table
from csilcsl_core.data.conditions import Condition
from csilcsl_core.data.dataset import Dataset
from csilcsl_core.errors import InputError, real_number

from .checks import graph_of
from .loops import Mechanism, Values, check_stable, gain, settle, stages
from .network import Forced, Network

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
        self._stages = stages(self._graph, self._column)
        for stage in self._stages:
            check_stable(stage, self._weights)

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
        def draw(name: str) -> Mechanism:
            weights = {} if name in forced else self._weights[name]
            mean, spread = FORCING[forced[name]] if name in forced else (0, self._noise[name])
            own = rng.normal(mean, spread, rows)
            return lambda values: sum(weight * values[p] for p, weight in weights.items()) + own

        return real_rows(self._drawn(draw, rows), dict.fromkeys(self._variables, THIRDS), forced)

    def _drawn(self, draw: Callable[[str], Mechanism], rows: int) -> dict[str, Values]:
        """The visible variables' values. `draw` draws a variable's noise, once for each."""
        values: dict[str, Values] = {}
        for stage in self._stages:
            settle({name: draw(name) for name in stage}, values, rows)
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

    Parents first, each variable gets its equation and is divided by its standard deviation. The
    members of a loop get theirs together, with its gain g damped to g / √(1 + g²), which is stable.
    """
    if len(parents) > limits.MAX_CONTINUOUS_VARIABLES:
        raise InputError(
            f"A continuous network may have {limits.MAX_CONTINUOUS_VARIABLES:,} variables at most."
        )
    place = {variable: number for number, variable in enumerate(parents)}
    covariance, scales = np.eye(len(place)), np.ones(len(place))
    weights, noise = {}, {}
    for stage in stages(graph_of(parents), place):
        own = [place[variable] for variable in stage]
        slopes, sigmas = np.zeros((len(place), len(stage))), np.empty(len(stage))
        for k, variable in enumerate(stage):
            causes = [place[parent] for parent in parents[variable]]
            among = covariance[np.ix_(causes, causes)]
            slopes[causes, k], sigmas[k] = equation(variable, among, scales[causes])
        slopes[own] /= np.hypot(1, gain(slopes[own]))
        # The stage is (what comes in from earlier ones, plus its noise) times `echo`.
        echo = np.linalg.inv(np.eye(len(stage)) - slopes[own])
        earlier = np.setdiff1d(np.flatnonzero(slopes.any(axis=1)), own)
        with_input = covariance[:, earlier] @ slopes[earlier]
        within = echo.T @ (slopes[earlier].T @ with_input[earlier] + np.diag(sigmas**2)) @ echo
        scales[own] = scale = np.sqrt(within.diagonal())
        covariance[:, own] = with_input @ echo / scale
        covariance[own] = covariance[:, own].T
        covariance[np.ix_(own, own)] = within / np.outer(scale, scale)
        slopes[own] *= scale[:, None]
        for k, variable in enumerate(stage):
            weights[variable] = {
                p: float(slopes[place[p], k] / scale[k]) for p in parents[variable]
            }
            noise[variable] = float(sigmas[k] / scale[k])
    return weights, {variable: noise[variable] for variable in parents}
